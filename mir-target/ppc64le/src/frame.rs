//! Prologue and epilogue of PowerPC.
//!
//! The return address and the condition register are saved in the caller's frame. Integers and floats are saved just
//! below it, which the red zone allows before the stack pointer moves, and vectors below those. The word at the stack
//! pointer, the back chain, always holds the caller's, so both change in one instruction.
//!
//! ```text
//! caller's r1 + 16   the return address
//! caller's r1 + 8    the condition register
//! caller's r1        the caller's back chain
//!                    saved integers and floats, saved vectors, then the slots
//! r1 + 32            outgoing arguments
//! r1                 the back chain, and the words in which a callee saves
//! ```

use mir_core::{Function, Inst, Operand, PReg, SlotKind};

use super::numbers::move_number;
use super::registers::*;
use super::table::*;
use mir_target_api::emit::Cfi;
use mir_target_api::{FramePlan, Inserter, emit};

/// The bytes below the stack pointer that signal handlers leave alone.
const RED_ZONE: u64 = 288;
/// Offsets from the caller's stack pointer.
const CONDITION_SAVE: i64 = 8;
pub(super) const LINK_SAVE: i64 = 16;

pub(super) fn plan(function: &Function, plan: &mut FramePlan) {
    // Condition bits are saved and restored by fields.
    for register in plan.saved.iter_mut().filter(|register| class_of(**register) == BIT) {
        *register = field_of(*register);
    }
    plan.saved.dedup();
    let slots = function.frame.slots.values();
    let reads_return_address = slots.iter().any(|slot| slot.kind == SlotKind::Incoming && slot.offset == LINK_SAVE);
    if plan.has_calls || reads_return_address {
        plan.saved.push(LR);
    }
    plan.save_bytes = places(plan).map(|(_, offset)| -offset).fold(0, i64::max) as u64;
    // A frame pointer is there to be followed, which takes a frame.
    plan.red_zone = if plan.has_frame_pointer { 0 } else { RED_ZONE };
}

/// Each saved register, and its offset from the caller's stack pointer.
fn places(plan: &FramePlan) -> impl Iterator<Item = (PReg, i64)> {
    plan.saved.iter().scan(0, |lowest: &mut i64, &register| {
        let bytes = match class_of(register) {
            _ if register == LR => return Some((LR, LINK_SAVE)),
            FIELD => return Some((register, CONDITION_SAVE)),
            VECTOR => 16,
            _ => 8,
        };
        *lowest = (*lowest - bytes) & -bytes;
        Some((register, *lowest))
    })
}

fn places_of(plan: &FramePlan, class: mir_core::RegClass) -> impl Iterator<Item = (PReg, i64)> {
    places(plan).filter(move |&(register, _)| register != LR && class_of(register) == class)
}

pub(super) fn prologue(out: &mut Inserter<'_>, plan: &FramePlan) {
    let bytes = plan.bytes as i64;
    let saves_link = plan.saved.contains(&LR);
    if saves_link {
        emit!(out, MFLR, R0);
    }
    if places_of(plan, FIELD).next().is_some() {
        emit!(out, MFCR, SCRATCH);
        emit!(out, STW, SCRATCH, CONDITION_SAVE, SP);
    }
    for (class, row) in [(GPR, STD), (FPR, STFD)] {
        for (register, offset) in places_of(plan, class) {
            emit!(out, row, unknown(register), offset, SP);
        }
    }
    if saves_link {
        emit!(out, STD, R0, LINK_SAVE, SP);
    }
    if bytes != 0 {
        grow_stack(out, bytes, plan.probe_interval.map(|interval| interval as i64));
    }
    // The vectors may lie beyond the red zone, so they wait until the stack has grown.
    for (register, offset) in places_of(plan, VECTOR) {
        add_offset(out, SCRATCH, SP, bytes + offset);
        emit!(out, STVX, unknown(register), ZERO, SCRATCH);
    }
    places(plan).for_each(|(register, offset)| out.describe(Cfi::Offset(register, offset as i32)));
    if plan.has_frame_pointer {
        emit!(out, OR, FP, SP, SP);
        out.describe(Cfi::DefCfaRegister(FP));
    }
}

/// Lowers the stack pointer, and stores the back chain.
fn grow_stack(out: &mut Inserter<'_>, bytes: i64, probe_interval: Option<i64>) {
    if let Some(interval) = probe_interval.filter(|&interval| bytes > interval) {
        return grow_stack_by_probes(out, bytes, interval);
    }
    if is_short(-bytes) {
        emit!(out, STDU, SP, SP, -bytes, SP);
    } else {
        move_number(out, SCRATCH, -bytes);
        emit!(out, STDUX, SP, SP, SP, SCRATCH);
    }
    out.describe(Cfi::DefCfaOffset(bytes as i32));
}

/// The same in steps of `interval`, each of which touches the stack. Meanwhile r0 has the caller's stack pointer.
fn grow_stack_by_probes(out: &mut Inserter<'_>, bytes: i64, interval: i64) {
    emit!(out, OR, R0, SP, SP);
    out.describe(Cfi::DefCfaRegister(R0));
    // The short step comes last: as the first, it could store its back chain over a saved register.
    let rest = bytes % interval;
    add_offset(out, SCRATCH, SP, rest - bytes);
    out.repeat(|out, again| {
        emit!(out, STDU, SP, R0, -interval, SP);
        emit!(out, CMPD, CR0, SP, SCRATCH);
        emit!(out, BC_CLEAR, bit_of(CR0, EQUAL), again);
    });
    if rest != 0 {
        emit!(out, STDU, SP, R0, -rest, SP);
    }
    out.describe(Cfi::DefCfa(SP, bytes as i32));
}

pub(super) fn epilogue(out: &mut Inserter<'_>, plan: &FramePlan) {
    let bytes = plan.bytes as i64;
    let base = if plan.is_dynamic { FP } else { SP };
    for (register, offset) in places_of(plan, VECTOR) {
        add_offset(out, SCRATCH, base, bytes + offset);
        emit!(out, LVX, register, ZERO, SCRATCH);
        out.describe(Cfi::Restore(register));
    }
    if bytes != 0 {
        add_offset(out, SP, base, bytes);
        out.describe(Cfi::DefCfa(SP, 0));
    }
    let saves_link = plan.saved.contains(&LR);
    if saves_link {
        emit!(out, LD, R0, LINK_SAVE, SP);
    }
    for (class, row) in [(GPR, LD), (FPR, LFD)] {
        for (register, offset) in places_of(plan, class) {
            emit!(out, row, register, offset, SP);
        }
    }
    // One word holds all fields.
    for (place, (field, offset)) in places_of(plan, FIELD).enumerate() {
        if place == 0 {
            emit!(out, LWZ, SCRATCH, offset, SP);
        }
        emit!(out, MTOCRF, field, SCRATCH);
    }
    if saves_link {
        emit!(out, MTLR, R0);
    }
    let scalars = plan.saved.iter().filter(|&&register| class_of(register) != VECTOR);
    scalars.for_each(|&register| out.describe(Cfi::Restore(register)));
}

/// Emits `to = from + offset`, and writes `to` only once.
fn add_offset(out: &mut Inserter<'_>, to: PReg, from: PReg, offset: i64) {
    let (from, low) = add_high_half(out, from, offset);
    emit!(out, ADDI, to, from, low);
}

/// `base + offset` as a register and a short offset.
fn add_high_half(out: &mut Inserter<'_>, base: PReg, offset: i64) -> (PReg, i64) {
    let (high, low) = split_offset(offset);
    if high == 0 {
        return (base, low);
    }
    emit!(out, ADDIS, SCRATCH, base, high);
    (SCRATCH, low)
}

/// Makes `inst` address `base + offset` through the scratch register, unless the offset needs more than 32 bits.
pub(super) fn address_far(function: &mut Function, inst: Inst, base: PReg, offset: i64) -> Option<()> {
    let row = *function.info(inst);
    let (base_index, offset_index) = row.base_operand().zip(row.offset_operand())?;
    is_short(split_offset(offset).0).then_some(())?;
    let mut out = Inserter::before(function, inst);
    let (mut base, mut low) = add_high_half(&mut out, base, offset);
    if !row.operands[offset_index].accepts(low) {
        emit!(out, ADDI, SCRATCH, base, low);
        (base, low) = (SCRATCH, 0);
    }
    let operands = function.operands_mut(inst);
    (operands[base_index], operands[offset_index]) = (base.into(), Operand::Imm(low));
    Some(())
}
