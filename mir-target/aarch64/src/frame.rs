//! Prologue and epilogue of AArch64. The saved registers lie in pairs, with the frame record lowest.
//!
//! ```text
//! the caller's arguments
//! x0 to x7 of a variadic win64cc function
//! other saved registers
//! x29, x30                                  <- the frame pointer, if there is one
//! slots
//! outgoing arguments                        <- the stack pointer
//! ```
//!
//! The first save makes room for all saved registers by a pre-indexed store, and the last restore frees it.

use mir_core::{Function, FunctionFlags, Inst, Opcode, Operand, PReg, RegFlags, RegOperand, SlotKind};

use super::immediates::{HIGH_REACH, LOW_REACH};
use super::late::move_number;
use super::registers::*;
use super::table::*;
use mir_target_api::emit::Cfi;
use mir_target_api::{FramePlan, Inserter, StackStep, emit};

/// How much of its frame a caller with stack probes may leave untouched. GCC and LLVM keep to the same.
const UNTOUCHED_AT_CALL: u64 = 1024;

pub(super) fn plan(function: &Function, plan: &mut FramePlan) {
    // The first save also makes the room above it.
    let home_bytes = home_bytes(function);
    if plan.has_calls || plan.has_frame_pointer || home_bytes != 0 {
        plan.saved.push(LR);
    }
    let flags = function.attributes.flags;
    plan.signs_return_address = flags.contains(FunctionFlags::SIGN_EVERY_RETURN_ADDRESS)
        || flags.contains(FunctionFlags::SIGN_RETURN_ADDRESS) && plan.saved.contains(&LR);
    plan.saved.sort_by_key(|&register| (!matches!(register, FP | LR), register));
    plan.save_bytes = (8 * plan.saved.len() as u64).next_multiple_of(16) + home_bytes;
    (plan.leaf_bytes, plan.frame_pointer_distance) = (plan.save_bytes, Some(plan.save_bytes));
}

/// The bytes at the top of the frame in which a variadic `win64cc` function stores its argument registers.
fn home_bytes(function: &Function) -> u64 {
    let incoming = function.frame.slots.values().iter().filter(|slot| slot.kind == SlotKind::Incoming);
    incoming.map(|slot| slot.offset.min(0).unsigned_abs()).max().unwrap_or(0).next_multiple_of(16)
}

/// The rows that save and restore one kind of register, alone and in pairs.
struct SaveRows {
    push: [Opcode; 2],
    store: [Opcode; 2],
    pop: [Opcode; 2],
    load: [Opcode; 2],
}

impl SaveRows {
    fn for_register(register: PReg) -> Self {
        if is_vector(register) {
            Self { push: [STRDpre, STPDpre], store: [STRDui, STPD], pop: [LDRDpost, LDPDpost], load: [LDRDui, LDPD] }
        } else {
            Self { push: [STRXpre, STPXpre], store: [STRXui, STPX], pop: [LDRXpost, LDPXpost], load: [LDRXui, LDPX] }
        }
    }
}

/// The saved registers in runs of one or two of a kind, each with its offset in the save area.
fn runs(saved: &[PReg]) -> impl DoubleEndedIterator<Item = (i64, &[PReg])> {
    let (integers, vectors) = saved.split_at(saved.partition_point(|&register| !is_vector(register)));
    let placed = |start: usize| move |(index, run)| (8 * (start + 2 * index) as i64, run);
    integers.chunks(2).enumerate().map(placed(0)).chain(vectors.chunks(2).enumerate().map(placed(integers.len())))
}

pub(super) fn prologue(out: &mut Inserter<'_>, plan: &FramePlan) {
    let area = plan.save_bytes as i64;
    if plan.signs_return_address {
        emit!(out, HINT, hint::PACIASP);
        out.describe(Cfi::ToggleSigned);
    }
    for (offset, run) in runs(&plan.saved) {
        let SaveRows { push: [push_one, push_two], store: [store_one, store_two], .. } = SaveRows::for_register(run[0]);
        // What the caller left there is no value of this function.
        let [first, second] = [run[0], run[run.len() - 1]].map(|register| RegOperand::new(register, RegFlags::UNDEF));
        match (offset, run.len()) {
            (0, 1) => emit!(out, push_one, SP, first, SP, -area),
            (0, _) => emit!(out, push_two, SP, first, second, SP, -area),
            (_, 1) => emit!(out, store_one, first, SP, offset),
            _ => emit!(out, store_two, first, second, SP, offset),
        };
        if offset == 0 {
            out.describe(Cfi::DefCfaOffset(area as i32));
        }
    }
    for (index, &register) in plan.saved.iter().enumerate() {
        out.describe(Cfi::Offset(register, (8 * index as i64 - area) as i32));
    }
    if plan.has_frame_pointer {
        emit!(out, ADDXri, FP, SP, 0);
        out.describe(Cfi::DefCfaRegister(FP));
    }
    lower_stack(out, plan);
}

/// Moves the stack pointer from the saved registers to the end of the frame.
fn lower_stack(out: &mut Inserter<'_>, plan: &FramePlan) {
    // A call touches nothing, but the first save does.
    let untouched = if plan.saved.is_empty() { UNTOUCHED_AT_CALL } else { 0 };
    let may_leave = if plan.has_calls { UNTOUCHED_AT_CALL } else { u64::MAX };
    for step in plan.descent(untouched, may_leave) {
        match step {
            StackStep::Lower { from, to } => move_stack(out, plan, from, to),
            StackStep::LowerInLoop { from, to, interval } => {
                add_offset(out, SCRATCH, SP, from as i64 - to as i64);
                describe_distance(out, plan, SCRATCH, to);
                out.repeat(|out, again| {
                    emit!(out, ADDXrh, SP, SP, -(interval as i64));
                    emit!(out, STRXui, ZR, SP, 0);
                    emit!(out, CMP_WITH_STACK, SP, SCRATCH);
                    emit!(out, BCC, cc::NE, again);
                });
                describe_distance(out, plan, SP, to);
            }
            StackStep::Touch => _ = emit!(out, STRXui, ZR, SP, 0),
        }
    }
}

/// Tells unwinders that `base` lies `distance` below the caller's stack pointer, unless they follow the frame pointer.
fn describe_distance(out: &mut Inserter<'_>, plan: &FramePlan, base: PReg, distance: u64) {
    if !plan.has_frame_pointer {
        out.describe(Cfi::DefCfa(base, distance as i32));
    }
}

/// Moves the stack pointer from one distance to another. If that takes two additions, each is described.
fn move_stack(out: &mut Inserter<'_>, plan: &FramePlan, from: u64, to: u64) {
    let offset = from as i64 - to as i64;
    let first = if offset.unsigned_abs() < HIGH_REACH as u64 { offset / LOW_REACH * LOW_REACH } else { offset };
    let mut distance = from;
    for part in [first, offset - first].into_iter().filter(|&part| part != 0) {
        add_offset(out, SP, SP, part);
        distance = distance.wrapping_add_signed(-part);
        describe_distance(out, plan, SP, distance);
    }
}

pub(super) fn epilogue(out: &mut Inserter<'_>, plan: &FramePlan) {
    let area = plan.save_bytes as i64;
    if plan.is_dynamic {
        emit!(out, ADDXri, SP, FP, 0);
    } else {
        move_stack(out, plan, plan.bytes, plan.save_bytes);
    }
    if plan.has_frame_pointer {
        out.describe(Cfi::DefCfa(SP, area as i32));
    }
    for (offset, run) in runs(&plan.saved).rev() {
        let SaveRows { pop: [pop_one, pop_two], load: [load_one, load_two], .. } = SaveRows::for_register(run[0]);
        match (offset, run) {
            (0, &[alone]) => emit!(out, pop_one, alone, SP, SP, area),
            (0, _) => emit!(out, pop_two, run[0], run[1], SP, SP, area),
            (_, &[alone]) => emit!(out, load_one, alone, SP, offset),
            _ => emit!(out, load_two, run[0], run[1], SP, offset),
        };
    }
    if area != 0 {
        out.describe(Cfi::DefCfaOffset(0));
    }
    plan.saved.iter().for_each(|&register| out.describe(Cfi::Restore(register)));
    if plan.signs_return_address {
        emit!(out, HINT, hint::AUTIASP);
        out.describe(Cfi::ToggleSigned);
    }
}

/// Emits `to = from + offset`, where either may be the stack pointer.
fn add_offset(out: &mut Inserter<'_>, to: PReg, mut from: PReg, offset: i64) {
    if offset.unsigned_abs() >= HIGH_REACH as u64 {
        move_number(out, SCRATCH, offset as u64, 64);
        emit!(out, ADD_TO_STACK, to, from, SCRATCH);
        return;
    }
    let (high, low) = (offset / LOW_REACH * LOW_REACH, offset % LOW_REACH);
    if high != 0 {
        emit!(out, ADDXrh, to, from, high);
        from = to;
    }
    if low != 0 || from != to {
        emit!(out, ADDXri, to, from, low);
    }
}

/// Makes `inst` reach `base + offset`, which its own offset cannot.
pub(super) fn address_far(function: &mut Function, inst: Inst, base: PReg, offset: i64) {
    let (opcode, row) = (function.opcode(inst), *function.info(inst));
    if let (ADDXri, Some(to)) = (opcode, function.operands(inst)[0].preg()) {
        add_offset(&mut Inserter::before(function, inst), to, base, offset);
        return function.remove(inst);
    }
    let has_byte_form = Access::by_scaled_offset(opcode).is_some();
    let (opcode, base, offset) = if has_byte_form && (-256..256).contains(&offset) {
        (in_form(opcode, &BY_BYTE_OFFSET), base, offset)
    } else {
        // If the instruction takes the low 12 bits, one addition does the rest.
        let low = offset.rem_euclid(LOW_REACH);
        let kept = if row.operands[row.operands.len() - 1].accepts(low) { low } else { 0 };
        add_offset(&mut Inserter::before(function, inst), SCRATCH, base, offset - kept);
        (opcode, SCRATCH, kept)
    };
    function.set_opcode(inst, opcode);
    function.operands_mut(inst)[row.operands.len() - 2..][..2].copy_from_slice(&[base.into(), Operand::Imm(offset)]);
}
