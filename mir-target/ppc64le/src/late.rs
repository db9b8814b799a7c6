//! PowerPC after allocation: copies, spills, and the pseudo-instructions that were kept whole.

use mir_core::{Error, Function, Inst, Memory, Opcode, OpcodeFlags, Operand, PReg, RegClass, Slot};

use super::registers::*;
use super::table::*;
use super::target::Power;
use super::{atomics, frame, loops, pair_atomics, pseudos};
use mir_target_api::common::guard_variable;
use mir_target_api::{Expander, Finishing, FramePlan, Inserter, Zeroing, emit};

/// Makes `number` in at most five instructions.
pub(super) fn move_number(out: &mut Inserter<'_>, to: PReg, number: i64) {
    let (zeros, leading) = (i64::from(number.trailing_zeros()), i64::from(number.leading_zeros()));
    let is_word = |number: i64| i32::try_from(number).is_ok();
    let pieces: &[(Opcode, i64)] = if is_short(number) {
        emit!(out, LI, to, number);
        return;
    } else if is_word(number) {
        emit!(out, LIS, to, number >> 16);
        &[(ORI, 0)]
    } else if let Some(core) = Some(number << leading >> leading >> zeros).filter(|&core| is_word(core)) {
        // The mask clears what the sign of the bits between the outer zeros has set.
        move_number(out, to, core);
        emit!(out, RLDIC, to, to, zeros, leading);
        return;
    } else {
        move_number(out, to, number >> 32);
        emit!(out, RLDICR, to, to, 32, 31);
        &[(ORIS, 16), (ORI, 0)]
    };
    for &(row, shift) in pieces.iter().filter(|(_, shift)| (number >> shift) as u16 != 0) {
        emit!(out, row, to, to, number >> shift & 0xffff);
    }
}

/// Puts the bits of a condition bit or field at the low end of `to`.
fn read_condition(out: &mut Inserter<'_>, to: PReg, from: PReg) {
    let (field, count) = if class_of(from) == BIT { (field_of(from), 1) } else { (from, 4) };
    emit!(out, MFOCRF, to, field);
    emit!(out, RLWINM, to, to, (i64::from(number(from)) + 1) * count % 32, 32 - count, 31);
}

/// The reverse, from r0.
fn write_condition(out: &mut Inserter<'_>, to: PReg) {
    let place = i64::from(number(to));
    if class_of(to) == BIT {
        emit!(out, MFOCRF, SCRATCH, field_of(to));
        emit!(out, RLWIMI, SCRATCH, SCRATCH, R0, 31 - place, place, place);
        emit!(out, MTOCRF, field_of(to), SCRATCH);
    } else {
        emit!(out, RLWINM, R0, R0, 28 - 4 * place, 0, 31);
        emit!(out, MTOCRF, to, R0);
    }
}

impl Power {
    /// Emits the store of `register`, or if `distance` is [`LOADS`] its load.
    fn transfer(&self, out: &mut Inserter<'_>, distance: usize, register: PReg, slot: Slot, class: RegClass) {
        let (row, bytes) = [(STD, 8), (STFD, 8), (STXV, 16), (STB, 1), (STB, 1)][class.index()];
        let inst = if class == VECTOR && !self.is_power9 {
            emit!(out, ADDI, SCRATCH, slot, 0);
            emit!(out, if distance == LOADS { LVX } else { STVX }, register, ZERO, SCRATCH)
        } else {
            emit!(out, row.after(distance), register, 0, slot)
        };
        out.function.set_memory(inst, Some(Memory::of_slot(slot, bytes, bytes.into())));
    }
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

    fn spill(&self, out: &mut Inserter<'_>, mut register: PReg, slot: Slot, class: RegClass) {
        if matches!(class, BIT | FIELD) {
            read_condition(out, R0, std::mem::replace(&mut register, R0));
        }
        self.transfer(out, 0, register, slot, class);
    }

    fn reload(&self, out: &mut Inserter<'_>, register: PReg, slot: Slot, class: RegClass) {
        let is_condition = matches!(class, BIT | FIELD);
        self.transfer(out, LOADS, if is_condition { R0 } else { register }, slot, class);
        if is_condition {
            write_condition(out, register);
        }
    }

    fn expand_late(&self, expander: &mut Expander<'_>, inst: Inst) {
        let opcode = expander.function.opcode(inst);
        if !expander.function.info(inst).flags.contains(OpcodeFlags::PSEUDO) {
            return;
        } else if let Some(size) = opcode.place_after(RMW_LOOP8, 5) {
            return atomics::expand_read_modify_write(expander, inst, size);
        } else if let Some(size) = opcode.place_after(CAS_LOOP8, 5) {
            return atomics::expand_compare_and_swap(expander, inst, size);
        } else if opcode == CAS_LOOP_PAIR {
            return pair_atomics::expand_compare_and_swap(expander, inst);
        }
        let operands = expander.function.operands(inst);
        let (first, second) = (operands.first().and_then(Operand::preg), operands.get(1).copied());
        let out = &mut expander.before(inst);
        match (opcode, first, second) {
            (NUMBER, Some(to), Some(Operand::Imm(number))) => move_number(out, to, number),
            (_, Some(to), Some(Operand::Label { label, offset, .. })) => {
                let part = if opcode == GOT_ADDRESS { modifier::GOT } else { modifier::IN_TOC };
                let ([high, low], base) = (halves(label, offset, part), if class_of(to) == GPR { to } else { SCRATCH });
                emit!(out, TOC_HIGH, base, high);
                match opcode {
                    GOT_ADDRESS => emit!(out, LD, to, low, base),
                    POOL_SINGLE => emit!(out, LFS, to, low, base),
                    POOL_DOUBLE => emit!(out, LFD, to, low, base),
                    _ => emit!(out, ADDI, base, base, low),
                };
                if opcode == POOL_VECTOR {
                    emit!(out, LVX, to, ZERO, base);
                }
            }
            (LOAD_GUARD, Some(to), _) => {
                let [high, low] = halves(guard_variable(out.function), 0, modifier::GOT);
                emit!(out, TOC_HIGH, to, high);
                emit!(out, LD, to, low, to);
                emit!(out, LD, to, 0, to);
            }
            (SLOT_ADDRESS, ..) => return out.function.set_opcode(inst, ADDI),
            (FLOAT_ZERO, Some(to), _) => _ = emit!(out, FLOAT_XOR, to, unknown(to), unknown(to)),
            (READ_FIELD, Some(to), Some(field))
                if let Some(field) = field.preg().filter(|&field| (class_of(to), class_of(field)) == (GPR, FIELD)) =>
            {
                read_condition(out, to, field)
            }
            (READ_STACK, Some(to), _) => _ = emit!(out, OR, to, SP, SP),
            (SET_STACK, Some(new), _) => {
                emit!(out, LD, R0, 0, SP);
                emit!(out, SUBF, SCRATCH, SP, new);
                emit!(out, STDUX, SP, R0, SP, SCRATCH);
            }
            (AWAIT_LOAD, Some(loaded), _) => {
                emit!(out, CMPD, CR7, loaded, loaded);
                emit!(out, BRANCH_TO_NEXT);
                emit!(out, ISYNC);
            }
            (ADD_TOWARD_ZERO, ..) => pseudos::add_toward_zero(out, inst),
            (COMPILER_FENCE, ..) => {}
            _ => return,
        }
        expander.function.remove(inst);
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

    fn finish(&self, function: &mut Function) {
        if !function.attributes.flags.contains(mir_core::FunctionFlags::NO_OPTIMISATION) {
            loops::improve(function);
        }
    }

    fn address_far(&self, function: &mut Function, inst: Inst, base: PReg, offset: i64) -> Result<(), Error> {
        frame::address_far(function, inst, base, offset)
            .ok_or_else(|| Error::input("an offset from a frame slot is too large").at(function.location(inst)))
    }
}
