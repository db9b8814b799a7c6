//! AArch64 after allocation: copies, spills, and the pseudo-instructions that were kept whole.

use mir_core::{Error, Function, Inst, Memory, Opcode, Operand, PReg, RegClass, Slot};
use smallvec::{SmallVec, smallvec};

use super::immediates::{logical, pieces_unlike};
use super::registers::*;
use super::table::*;
use super::target::Aarch64;
use super::{assemble, atomics, frame, pair_atomics, pairing};
use mir_target_api::common::guard_variable;
use mir_target_api::{Expander, Finishing, FramePlan, Inserter, Zeroing, emit};

/// The hints that mark where a call and a jump may arrive.
pub(super) const BTI_C: i64 = 34;
const BTI_J: i64 = 36;

/// The one instruction that makes `number` in `bits` bits, with its operands after the result.
pub(super) fn one_move(number: u64, bits: u32) -> Option<(Opcode, SmallVec<[Operand; 2]>)> {
    for (opcode, value, filler) in [(MOVZW, number, 0), (MOVNW, !number, u16::MAX)] {
        let mut pieces = pieces_unlike(number, bits, filler);
        if let (shift, None) = (pieces.next().unwrap_or(0), pieces.next()) {
            return Some((
                sized(opcode, bits),
                smallvec![i64::from((value >> shift) as u16).into(), i64::from(shift).into()],
            ));
        }
    }
    logical(number, bits).map(|_| (sized(MOVLW, bits), smallvec![(number as i64).into()]))
}

/// Makes `number` piece by piece, on a background of zeros or of ones.
pub(super) fn move_number(out: &mut Inserter<'_>, to: PReg, number: u64, bits: u32) {
    let is_on_ones = pieces_unlike(number, bits, u16::MAX).count() < pieces_unlike(number, bits, 0).count();
    let mut pieces = pieces_unlike(number, bits, if is_on_ones { u16::MAX } else { 0 });
    let piece = |value: u64, shift: u32| i64::from((value >> shift) as u16);
    let first = pieces.next().unwrap_or(0);
    let (opcode, value) = if is_on_ones { (MOVNW, !number) } else { (MOVZW, number) };
    emit!(out, sized(opcode, bits), to, piece(value, first), i64::from(first));
    for shift in pieces {
        emit!(out, sized(MOVKW, bits), to, to, piece(number, shift), i64::from(shift));
    }
}

fn transfer(out: &mut Inserter<'_>, distance: usize, register: PReg, slot: Slot, class: RegClass) {
    let (row, bytes) = (STRWui.after(class.index() + distance), isa().registers().class(class).bytes());
    let inst = emit!(out, row, register, slot, 0);
    out.function.set_memory(inst, Some(Memory::of_slot(slot, bytes, bytes.into())));
}

impl Finishing for Aarch64 {
    fn copy(&self, out: &mut Inserter<'_>, to: PReg, from: PReg, class: Option<RegClass>) {
        match (is_vector(to), is_vector(from), class) {
            (true, true, Some(FPR32 | FPR64)) => emit!(out, FMOVDr, to, from),
            (true, true, _) => emit!(out, ORRv, to, from, from),
            (true, false, _) => emit!(out, FMOVXD, to, from),
            (false, true, _) => emit!(out, FMOVDX, to, from),
            _ if to == SP || from == SP => emit!(out, ADDXri, to, from, 0),
            _ => emit!(out, if class == Some(GPR32) { MOVWr } else { MOVXr }, to, from),
        };
    }

    fn spill(&self, out: &mut Inserter<'_>, register: PReg, slot: Slot, class: RegClass) {
        transfer(out, 0, register, slot, class);
    }

    fn reload(&self, out: &mut Inserter<'_>, register: PReg, slot: Slot, class: RegClass) {
        transfer(out, LOADS, register, slot, class);
    }

    fn expand_late(&self, expander: &mut Expander<'_>, inst: Inst) {
        let opcode = expander.function.opcode(inst);
        if opcode == Opcode::INLINE_ASM {
            assemble::replace_by_row(expander.function, inst);
            return;
        } else if !expander.function.info(inst).flags.contains(mir_core::OpcodeFlags::PSEUDO) {
            return;
        } else if let Some(size) = opcode.place_after(RMW_LOOPB, 4) {
            return atomics::expand_read_modify_write(expander, inst, size);
        } else if let Some(size) = opcode.place_after(CAS_LOOPB, 4) {
            return atomics::expand_compare_and_swap(expander, inst, size);
        } else if opcode == CAS_LOOP_PAIR {
            return pair_atomics::expand_compare_and_swap(expander, inst);
        }
        let operands = expander.function.operands(inst);
        let (first, second) = (operands.first().and_then(Operand::preg), operands.get(1).copied());
        let mut out = expander.before(inst);
        match (opcode, first, second) {
            (MOVWi | MOVXi, Some(to), Some(Operand::Imm(number))) => {
                move_number(&mut out, to, number as u64, if opcode == MOVWi { 32 } else { 64 })
            }
            (ADDRESS | GOT_ADDRESS, Some(to), Some(Operand::Label { label, offset, .. })) => {
                let (page, low, row) = if opcode == ADDRESS {
                    (0, modifier::LO12, ADDXri)
                } else {
                    (modifier::GOT, modifier::GOT_LO12, LDRXui)
                };
                emit!(out, ADRP, to, Operand::Label { label, offset, modifier: page });
                emit!(out, row, to, to, Operand::Label { label, offset, modifier: low });
            }
            (LOAD_GUARD, Some(to), _) => {
                let label = guard_variable(out.function);
                emit!(out, ADRP, to, Operand::Label { label, offset: 0, modifier: modifier::GOT });
                emit!(out, LDRXui, to, to, Operand::Label { label, offset: 0, modifier: modifier::GOT_LO12 });
                emit!(out, LDRXui, to, to, 0);
            }
            (SLOT_ADDRESS, ..) => return out.function.set_opcode(inst, ADDXri),
            (READ_STACK, Some(to), _) => _ = emit!(out, ADDXri, to, SP, 0),
            (SET_STACK, Some(from), _) => _ = emit!(out, ADDXri, SP, from, 0),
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

    fn mark_branch_target(&self, out: &mut Inserter<'_>, is_entry: bool) {
        emit!(out, HINT, if is_entry { BTI_C } else { BTI_J });
    }

    fn zero_registers(&self, out: &mut Inserter<'_>, zeroing: &Zeroing) -> Result<(), Error> {
        for register in zeroing.registers(out.function) {
            if register < FP {
                emit!(out, MOVZX, register, 0, 0);
            } else if is_vector(register) && !zeroing.only_integers {
                emit!(out, VZERO, register);
            }
        }
        Ok(())
    }

    fn finish(&self, function: &mut Function) {
        pairing::merge_accesses(function);
    }

    fn address_far(&self, function: &mut Function, inst: Inst, base: PReg, offset: i64) -> Result<(), Error> {
        frame::address_far(function, inst, base, offset);
        Ok(())
    }
}
