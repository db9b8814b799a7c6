//! AArch64 after allocation: copies, spills, and the pseudo-instructions that were kept whole.

use mir_core::{Error, Function, Inst, Label, Memory, Opcode, OpcodeFlags, Operand, PReg, RegClass, Slot};

use super::immediates::pieces_unlike;
use super::registers::*;
use super::table::*;
use super::target::Aarch64;
use super::{assemble, atomics, frame, pair_atomics};
use mir_target_api::emit::Move;
use mir_target_api::opcode_families::Family;
use mir_target_api::selection_helpers::guard_variable;
use mir_target_api::{Expander, Finishing, FramePlan, Inserter, Zeroing, emit};

/// Makes `number` piece by piece, on a background of zeros or of ones.
pub(super) fn move_number(out: &mut Inserter<'_>, to: PReg, number: u64, bits: u32) {
    let is_on_ones = pieces_unlike(number, bits, u16::MAX).count() < pieces_unlike(number, bits, 0).count();
    let mut pieces = pieces_unlike(number, bits, if is_on_ones { u16::MAX } else { 0 });
    let piece = |value: u64, shift: u32| i64::from((value >> shift) as u16);
    let first = pieces.next().unwrap_or(0);
    let (family, value) = if is_on_ones { (MOVN, !number) } else { (MOVZ, number) };
    emit!(out, family.by_bits(bits), to, piece(value, first), i64::from(first));
    for shift in pieces {
        emit!(out, MOVK.by_bits(bits), to, to, piece(number, shift), i64::from(shift));
    }
}

/// The rows that store and load a register of `class`.
fn store_and_load(class: RegClass) -> (Opcode, Opcode) {
    match class {
        GPR32 => (STRWui, LDRWui),
        GPR64 => (STRXui, LDRXui),
        FPR32 => (STRSui, LDRSui),
        FPR64 => (STRDui, LDRDui),
        _ => (STRQui, LDRQui),
    }
}

fn access_slot(out: &mut Inserter<'_>, row: Opcode, register: PReg, slot: Slot, class: RegClass) {
    let parts = parts_of(register);
    let total = isa().registers().class(class).bytes();
    let bytes = total / parts.len() as u32;
    for (part, offset) in parts.zip((0i64..).step_by(bytes as usize)) {
        let inst = emit!(out, row, part, slot, offset);
        out.function.set_memory(inst, Some(Memory::of_slot(slot, total, bytes.into()).part(offset, bytes)));
    }
}

/// Copies a tuple register by register. If the two overlap, each is read before it is overwritten.
fn copy_tuple(out: &mut Inserter<'_>, to: PReg, from: PReg) {
    let moves = parts_of(to).zip(parts_of(from));
    let copy = |(to, from): (PReg, PReg)| _ = emit!(out, ORRv, to, from, from);
    if parts_of(to).next() < parts_of(from).next() { moves.for_each(copy) } else { moves.rev().for_each(copy) }
}

/// Replaces a pseudo-instruction that needs no new blocks.
fn expand_in_line(function: &mut Function, inst: Inst) {
    let (opcode, operands) = (function.opcode(inst), function.operands(inst));
    let (register, source) = (operands.first().and_then(Operand::preg), operands.get(1).copied());
    let mut out = Inserter::before(function, inst);
    match (opcode, register, source) {
        (MOVWi, Some(to), Some(Operand::Imm(number))) => move_number(&mut out, to, number as u64, 32),
        (MOVXi, Some(to), Some(Operand::Imm(number))) => move_number(&mut out, to, number as u64, 64),
        (ADDRESS, Some(to), Some(Operand::Label { label, offset, .. })) => {
            emit!(out, ADRP, to, Operand::Label { label, offset, modifier: 0 });
            emit!(out, ADDXri, to, to, Operand::Label { label, offset, modifier: modifier::LO12 });
        }
        (GOT_ADDRESS, Some(to), Some(Operand::Label { label, offset, .. })) => {
            load_from_got(&mut out, to, label, offset)
        }
        (LOAD_GUARD, Some(to), _) => {
            let label = guard_variable(out.function);
            load_from_got(&mut out, to, label, 0);
            emit!(out, LDRXui, to, to, 0);
        }
        (READ_STACK, Some(to), _) => _ = emit!(out, ADDXri, to, SP, 0),
        (SET_STACK, Some(from), _) => _ = emit!(out, ADDXri, SP, from, 0),
        (COMPILER_FENCE, ..) => {}
        _ => return,
    }
    function.remove(inst);
}

fn load_from_got(out: &mut Inserter<'_>, to: PReg, label: Label, offset: i32) {
    emit!(out, ADRP, to, Operand::Label { label, offset, modifier: modifier::GOT });
    emit!(out, LDRXui, to, to, Operand::Label { label, offset, modifier: modifier::GOT_LO12 });
}

/// What an instruction moves, if it is one that a copy, a spill or a reload becomes.
pub(super) fn plain_move(opcode: Opcode, operands: &[Operand]) -> Option<Move> {
    let register = |index: usize| operands.get(index)?.preg();
    let bytes = match opcode {
        MOVWr | STRWui | LDRWui | STRSui | LDRSui => 4,
        MOVXr | FMOVDr | STRXui | LDRXui | STRDui | LDRDui => 8,
        STRQui | LDRQui => 16,
        ORRv if register(1) == register(2) => 16,
        // Frame layout turns an access whose offset is negative into this form.
        _ => return plain_move(BY_SCALED_OFFSET[BY_BYTE_OFFSET.place_of(opcode)?], operands),
    };
    Some(match opcode {
        MOVWr | MOVXr | FMOVDr | ORRv => Move::Copy { to: register(0)?, from: register(1)?, bytes },
        _ if operands.first()?.is_def() => Move::Load { to: register(0)?, bytes },
        _ => Move::Store { from: register(0)?, bytes },
    })
}

impl Finishing for Aarch64 {
    fn copy(&self, out: &mut Inserter<'_>, to: PReg, from: PReg, class: Option<RegClass>) {
        if parts_of(to).len() > 1 {
            return copy_tuple(out, to, from);
        }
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
        let (store, _) = store_and_load(class);
        access_slot(out, store, register, slot, class);
    }

    fn reload(&self, out: &mut Inserter<'_>, register: PReg, slot: Slot, class: RegClass) {
        let (_, load) = store_and_load(class);
        access_slot(out, load, register, slot, class);
    }

    fn expands_only_pseudos(&self) -> bool {
        true
    }

    fn expand_late(&self, expander: &mut Expander<'_>, inst: Inst) {
        match expander.function.opcode(inst) {
            Opcode::INLINE_ASM => _ = assemble::replace_by_row(expander.function, inst),
            _ if !expander.function.info(inst).flags.contains(OpcodeFlags::PSEUDO) => {}
            CAS_LOOP_PAIR => pair_atomics::expand_compare_and_swap(expander, inst),
            SLOT_ADDRESS => expander.function.set_opcode(inst, ADDXri),
            opcode if let Some(size) = RMW_LOOP.place_of(opcode) => {
                atomics::expand_read_modify_write(expander, inst, size)
            }
            opcode if let Some(size) = CAS_LOOP.place_of(opcode) => {
                atomics::expand_compare_and_swap(expander, inst, size)
            }
            _ => expand_in_line(expander.function, inst),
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

    fn mark_branch_target(&self, out: &mut Inserter<'_>, is_entry: bool) {
        emit!(out, HINT, if is_entry { hint::BTI_C } else { hint::BTI_J });
    }

    fn zero_registers(&self, out: &mut Inserter<'_>, zeroing: &Zeroing) -> Result<(), Error> {
        for register in zeroing.registers(out.function) {
            if (x(0)..FP).contains(&register) {
                emit!(out, MOVZX, register, 0, 0);
            } else if is_vector(register) && !zeroing.only_integers {
                emit!(out, VZERO, register);
            }
        }
        Ok(())
    }

    fn address_far(&self, function: &mut Function, inst: Inst, base: PReg, offset: i64) -> Result<(), Error> {
        frame::address_far(function, inst, base, offset);
        Ok(())
    }
}
