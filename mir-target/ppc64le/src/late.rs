//! PowerPC after allocation: copies, spills, and the pseudo-instructions that were kept whole.

use mir_core::{Error, Function, Inst, Label, Memory, Opcode, OpcodeFlags, Operand, PReg, RegClass, Slot};

use super::numbers::move_number;
use super::registers::*;
use super::table::*;
use super::target::Power;
use super::{frame, pair_atomics, pseudos, reservation_loops};
use mir_target_api::emit::Move;
use mir_target_api::selection_helpers::guard_variable;
use mir_target_api::{Expander, Finishing, FramePlan, Inserter, Zeroing, emit};

/// Puts the bits of a condition bit or field at the low end of `to`.
fn read_condition(out: &mut Inserter<'_>, to: PReg, from: PReg) {
    let (field, count) = if class_of(from) == BIT { (field_of(from), 1) } else { (from, 4) };
    emit!(out, MFOCRF, to, field);
    // Bits are numbered from the highest, so turning left by the number of the next one brings these to the bottom.
    let turn = (i64::from(number(from)) + 1) * count % 32;
    emit!(out, RLWINM, to, to, turn, 32 - count, 31);
}

/// The reverse, from r0.
fn write_condition(out: &mut Inserter<'_>, to: PReg) {
    let place = i64::from(number(to));
    if class_of(to) == BIT {
        // Only whole fields can be written, so the bit is inserted among the other three.
        emit!(out, MFOCRF, SCRATCH, field_of(to));
        emit!(out, RLWIMI, SCRATCH, SCRATCH, R0, 31 - place, place, place);
        emit!(out, MTOCRF, field_of(to), SCRATCH);
    } else {
        emit!(out, RLWINM, R0, R0, 28 - 4 * place, 0, 31);
        emit!(out, MTOCRF, to, R0);
    }
}

/// How a value of some class goes to and from a slot.
struct Transfer {
    store: Opcode,
    load: Opcode,
    bytes: u32,
}

impl Transfer {
    /// Emits `row`, which is its store or its load.
    fn emit(&self, out: &mut Inserter<'_>, row: Opcode, register: PReg, slot: Slot) {
        let inst = if matches!(row, LVX | STVX) {
            // These take no offset.
            emit!(out, ADDI, SCRATCH, slot, 0);
            emit!(out, row, register, ZERO, SCRATCH)
        } else {
            emit!(out, row, register, 0, slot)
        };
        out.function.set_memory(inst, Some(Memory::of_slot(slot, self.bytes, self.bytes.into())));
    }
}

impl Power {
    fn transfer(&self, class: RegClass) -> Transfer {
        match class {
            GPR => Transfer { store: STD, load: LD, bytes: 8 },
            FPR => Transfer { store: STFD, load: LFD, bytes: 8 },
            VECTOR if self.is_power9 => Transfer { store: STXV, load: LXV, bytes: 16 },
            VECTOR => Transfer { store: STVX, load: LVX, bytes: 16 },
            // Conditions pass through r0.
            _ => Transfer { store: STB, load: LBZ, bytes: 1 },
        }
    }
}

/// Emits a pseudo-instruction that gives the address of `label`, or the constant there, by way of the TOC pointer.
fn expand_label(out: &mut Inserter<'_>, opcode: Opcode, to: PReg, label: Label, offset: i32) {
    let [high, low] = halves(label, offset, if opcode == GOT_ADDRESS { modifier::GOT } else { modifier::IN_TOC });
    let base = if class_of(to) == GPR { to } else { SCRATCH };
    emit!(out, TOC_HIGH, base, high);
    match opcode {
        GOT_ADDRESS => emit!(out, LD, to, low, base),
        POOL_SINGLE => emit!(out, LFS, to, low, base),
        POOL_DOUBLE => emit!(out, LFD, to, low, base),
        POOL_VECTOR => {
            emit!(out, ADDI, base, base, low);
            emit!(out, LVX, to, ZERO, base)
        }
        _ => emit!(out, ADDI, to, base, low),
    };
}

/// Replaces a pseudo-instruction that needs no new block.
fn expand_in_place(expander: &mut Expander<'_>, inst: Inst) {
    let opcode = expander.function.opcode(inst);
    let operands = expander.function.operands(inst);
    let first = operands.first().and_then(Operand::preg);
    let second = operands.get(1).copied();
    let out = &mut expander.before(inst);
    match (opcode, first, second) {
        (NUMBER, Some(to), Some(Operand::Imm(number))) => move_number(out, to, number),
        (
            ADDRESS | GOT_ADDRESS | POOL_SINGLE | POOL_DOUBLE | POOL_VECTOR,
            Some(to),
            Some(Operand::Label { label, offset, .. }),
        ) => expand_label(out, opcode, to, label, offset),
        (LOAD_GUARD, Some(to), _) => {
            let guard = guard_variable(out.function);
            expand_label(out, GOT_ADDRESS, to, guard, 0);
            emit!(out, LD, to, 0, to);
        }
        (SLOT_ADDRESS, ..) => return out.function.set_opcode(inst, ADDI),
        (FLOAT_ZERO, Some(to), _) => _ = emit!(out, FLOAT_XOR, to, unknown(to), unknown(to)),
        (READ_FIELD, Some(to), Some(field)) => match field.preg() {
            Some(field) if class_of(to) == GPR && class_of(field) == FIELD => read_condition(out, to, field),
            // It stands for a copy that no instruction does.
            _ => return,
        },
        (READ_STACK, Some(to), _) => _ = emit!(out, OR, to, SP, SP),
        (SET_STACK, Some(new), _) => {
            // The back chain moves with the stack pointer, in one instruction.
            emit!(out, LD, R0, 0, SP);
            emit!(out, SUBF, SCRATCH, SP, new);
            emit!(out, STDUX, SP, R0, SP, SCRATCH);
        }
        (AWAIT_LOAD, Some(loaded), _) => {
            // The branch depends on the load, and nothing passes an `isync` before the branches ahead of it resolve.
            emit!(out, CMPD, CR7, loaded, loaded);
            emit!(out, BRANCH_TO_NEXT);
            emit!(out, ISYNC);
        }
        (ADD_TOWARD_ZERO, ..) => pseudos::add_toward_zero(out, inst),
        (COMPILER_FENCE, ..) => {}
        _ => return expander.refuse(inst, "it cannot be expanded after allocation with these operands"),
    }
    expander.function.remove(inst);
}

/// What an instruction moves, if it is one that a copy, a spill or a reload becomes.
pub(super) fn plain_move(opcode: Opcode, operands: &[Operand]) -> Option<Move> {
    let register = |index: usize| operands.get(index)?.preg();
    let bytes = if matches!(opcode, XXLOR | LXV | LVX | STXV | STVX) { 16 } else { 8 };
    Some(match opcode {
        OR | XXLOR if register(1) != register(2) => return None,
        OR | XXLOR | FMR => Move::Copy { to: register(0)?, from: register(1)?, bytes },
        LD | LFD | LXV | LVX => Move::Load { to: register(0)?, bytes },
        STD | STFD | STXV | STVX => Move::Store { from: register(0)?, bytes },
        _ => return None,
    })
}

impl Finishing for Power {
    fn copy(&self, out: &mut Inserter<'_>, to: PReg, from: PReg, _: Option<RegClass>) {
        match (class_of(to), class_of(from)) {
            (GPR, GPR) if from == ZERO => _ = emit!(out, LI, to, 0),
            (GPR, GPR) => _ = emit!(out, OR, to, from, from),
            (FPR, FPR) => _ = emit!(out, FMR, to, from),
            (VECTOR, VECTOR) => _ = emit!(out, XXLOR, to, from, from),
            (BIT, BIT) => _ = emit!(out, CROR, to, from, from),
            (FIELD, FIELD) => _ = emit!(out, MCRF, to, from),
            (FPR, GPR) => _ = emit!(out, MTVSRD, to, from),
            (GPR, FPR) => _ = emit!(out, MFVSRD, to, from),
            (GPR, BIT | FIELD) => read_condition(out, to, from),
            // No instruction does it, so the encoder will refuse this.
            _ => _ = emit!(out, READ_FIELD, to, from),
        }
    }

    fn spill(&self, out: &mut Inserter<'_>, register: PReg, slot: Slot, class: RegClass) {
        let transfer = self.transfer(class);
        if matches!(class, BIT | FIELD) {
            read_condition(out, R0, register);
            transfer.emit(out, transfer.store, R0, slot);
        } else {
            transfer.emit(out, transfer.store, register, slot);
        }
    }

    fn reload(&self, out: &mut Inserter<'_>, register: PReg, slot: Slot, class: RegClass) {
        let transfer = self.transfer(class);
        if matches!(class, BIT | FIELD) {
            transfer.emit(out, transfer.load, R0, slot);
            write_condition(out, register);
        } else {
            transfer.emit(out, transfer.load, register, slot);
        }
    }

    fn expands_only_pseudos(&self) -> bool {
        true
    }

    fn expand_late(&self, expander: &mut Expander<'_>, inst: Inst) {
        if !expander.function.info(inst).flags.contains(OpcodeFlags::PSEUDO) {
            return;
        }
        match expander.function.opcode(inst) {
            RMW_LOOP8 | RMW_LOOP16 | RMW_LOOP32 | RMW_LOOP64 | RMW_LOOP_MASKED => {
                reservation_loops::expand_read_modify_write(expander, inst);
            }
            CAS_LOOP8 | CAS_LOOP16 | CAS_LOOP32 | CAS_LOOP64 | CAS_LOOP_MASKED => {
                reservation_loops::expand_compare_and_swap(expander, inst);
            }
            CAS_LOOP_PAIR => pair_atomics::expand_compare_and_swap(expander, inst),
            _ => expand_in_place(expander, inst),
        }
    }

    fn plan_frame(&self, function: &Function, plan: &mut FramePlan) {
        frame::plan(function, plan);
    }

    fn prologue(&self, out: &mut Inserter<'_>, plan: &FramePlan) {
        frame::prologue(out, plan);
    }

    fn epilogue(&self, out: &mut Inserter<'_>, plan: &FramePlan) {
        frame::epilogue(out, plan);
    }

    fn zero_registers(&self, out: &mut Inserter<'_>, zeroing: &Zeroing) -> Result<(), Error> {
        for register in zeroing.registers(out.function) {
            match class_of(register) {
                GPR if register <= FP && ![SP, TOC, THREAD].contains(&register) => _ = emit!(out, LI, register, 0),
                _ if zeroing.only_integers => {}
                FPR => _ = emit!(out, FLOAT_XOR, register, unknown(register), unknown(register)),
                VECTOR => _ = emit!(out, XXLXOR, register, unknown(register), unknown(register)),
                _ => {}
            }
        }
        Ok(())
    }

    fn address_far(&self, function: &mut Function, inst: Inst, base: PReg, offset: i64) -> Result<(), Error> {
        frame::address_far(function, inst, base, offset)
            .ok_or_else(|| Error::input("an offset from a frame slot is too large").at(function.location(inst)))
    }
}
