//! Atomics: fences as the C++ mapping for Power places them, and reservation loops that are expanded after allocation.
//!
//! - `old = RMW_LOOP address, operand, operation`. A narrow minimum or maximum gets its operand extended.
//! - `old = CAS_LOOP address, expected, is_weak, new`. A narrow expected value is extended with zeros. The equal bit
//!   of field 0 says whether it stored.
//! - The masked loops work on a part of an aligned word, and give the whole old word. Their last operand is the mask,
//!   and their values are shifted to its place. `expected` has in its high word the bits that the swap flips.
//!
//! Their scratch registers are the two that are never allocated.

use mir_core::{AtomicOp, Block, Inst, Memory, MemoryFlags, Opcode, Operand, Ordering, Type, VReg};

use super::registers::*;
use super::select::{Test, extended};
use super::table::*;
use mir_target_api::plain;
use mir_target_api::widths::by_size;
use mir_target_api::{Expander, Inserter, Selector, emit};

pub(super) const OPERATIONS: [AtomicOp; 11] = {
    use AtomicOp::*;
    [Add, Sub, And, Or, Xor, Nand, SMax, SMin, UMax, UMin, Swap]
};
/// The place of the masked loop after those for 8 to 64 bits.
const MASKED: usize = 4;

/// The ordering of `inst` as other processors see it.
fn ordering(s: &Selector<'_>, inst: Inst) -> Ordering {
    match s.memory(inst) {
        Some(memory) if memory.flags.contains(MemoryFlags::SINGLE_THREAD) => Ordering::Relaxed,
        memory => memory.map_or(Ordering::Sequential, |memory| memory.ordering),
    }
}

/// Emits the fence that goes before the access `inst`.
pub(super) fn fence_before(s: &mut Selector<'_>, inst: Inst) {
    match ordering(s, inst) {
        Ordering::Sequential => _ = emit!(s, SYNC),
        order if order.releases() => _ = emit!(s, LWSYNC),
        _ => {}
    }
}

/// Emits what keeps later accesses behind the load `inst`.
pub(super) fn fence_after_load(s: &mut Selector<'_>, inst: Inst) {
    if ordering(s, inst).acquires() {
        emit!(s, AWAIT_LOAD, s.value(inst, 0));
    }
}

/// A loop ends in a branch on what it loaded, which `isync` then waits for.
pub(super) fn fence_after_loop(s: &mut Selector<'_>, inst: Inst) {
    if ordering(s, inst).acquires() {
        emit!(s, ISYNC);
    }
}

pub(super) fn select_fence(s: &mut Selector<'_>, inst: Inst) {
    let row = match ordering(s, inst) {
        Ordering::Sequential => SYNC,
        Ordering::NotAtomic | Ordering::Relaxed => COMPILER_FENCE,
        _ => LWSYNC,
    };
    emit!(s, row);
}

/// A byte or a halfword within its aligned word.
struct Part {
    word: VReg,
    shift: VReg,
    mask: VReg,
    memory: Option<Memory>,
}

impl Part {
    fn new(s: &mut Selector<'_>, inst: Inst, address: VReg, ty: Type) -> Self {
        let address = s.register(address);
        let word = s.compute(RLDICR, Type::I64, &[address.into(), 0.into(), 61.into()]);
        let shift = s.compute(RLWINM, Type::I32, &[address.into(), 3.into(), 27.into(), 28.into()]);
        let ones = s.new_int(Type::I32, ty.zero_extend(-1) as i64);
        let mask = s.compute(SLW, Type::I32, &[ones.into(), shift.into()]);
        // The word may hold other objects too.
        let memory = s.memory(inst).map(|part| {
            let mut whole = Memory::new(4, 4);
            (whole.flags, whole.ordering) = (part.flags, part.ordering);
            whole
        });
        Self { word, shift, mask, memory }
    }

    fn placed(&self, s: &mut Selector<'_>, value: VReg) -> VReg {
        let value = extended(s, value, false);
        s.compute(SLW, Type::I32, &[value.into(), self.shift.into()])
    }

    /// Emits a masked loop, and takes `old` out of the word that it gives.
    fn emit_loop(&self, s: &mut Selector<'_>, row: Opcode, old: VReg, value: VReg, detail: i64) {
        let word = s.temporary(Type::I32);
        let operands = [word.into(), self.word.into(), value.into(), detail.into(), self.mask.into()];
        s.emit_with_memory(row, &operands, self.memory);
        if s.is_needed(old) {
            emit!(s, SRW, old, word, self.shift);
        }
    }
}

pub(super) fn select_read_modify_write(s: &mut Selector<'_>, inst: Inst, has_partword: bool) {
    let (old, Operand::Atomic(operation), address) = (s.value(inst, 0), s.operands(inst)[1], s.value(inst, 2)) else {
        unreachable!("the verifier checks the operands")
    };
    let (ty, value) = (s.ty(old), s.value(inst, 3));
    let code = OPERATIONS.iter().position(|&known| known == operation).expect("the operation is legal") as i64;
    fence_before(s, inst);
    if ty.bits() < 32 && !has_partword {
        let part = Part::new(s, inst, address, ty);
        let value = part.placed(s, value);
        part.emit_loop(s, RMW_LOOP_MASKED, old, value, code);
    } else {
        let value = match operation {
            AtomicOp::SMax | AtomicOp::SMin => extended(s, value, true),
            AtomicOp::UMax | AtomicOp::UMin => extended(s, value, false),
            _ => value,
        };
        let row = by_size(RMW_LOOP8, ty);
        s.emit_access(row, &[old.into(), address.into(), value.into(), code.into()], inst);
    }
    fence_after_loop(s, inst);
}

pub(super) fn select_compare_and_swap(s: &mut Selector<'_>, inst: Inst, has_partword: bool) {
    let [old, success, address, expected, new] = [0, 1, 2, 3, 4].map(|index| s.value(inst, index));
    let ty = s.ty(old);
    let is_weak = i64::from(s.memory(inst).is_some_and(|memory| memory.flags.contains(MemoryFlags::WEAK)));
    fence_before(s, inst);
    if ty.bits() < 32 && !has_partword {
        let part = Part::new(s, inst, address, ty);
        let [expected, new] = [expected, new].map(|value| part.placed(s, value));
        let flipped = s.compute(XOR, Type::I32, &[expected.into(), new.into()]);
        let both = s.compute(RLDIMI, Type::I64, &[expected.into(), flipped.into(), 32.into(), 0.into()]);
        part.emit_loop(s, CAS_LOOP_MASKED, old, both, is_weak);
    } else {
        let operands = [old.into(), address.into(), extended(s, expected, false).into(), is_weak.into(), new.into()];
        s.emit_access(by_size(CAS_LOOP8, ty), &operands, inst);
    }
    let stored = s.is_needed(success).then(|| Test::of_record(s, true));
    fence_after_loop(s, inst);
    if let Some(stored) = stored {
        stored.set(s, success);
    }
}

/// The blocks and operands that all loops have.
struct Loop {
    again: Block,
    tail: Block,
    old: Operand,
    address: Operand,
    value: Operand,
    /// The place of the width among 8 to 64 bits.
    size: usize,
}

impl Loop {
    /// Replaces `inst` with a block that so far takes the reservation.
    fn start(expander: &mut Expander<'_>, inst: Inst, size: usize) -> Self {
        let [old, address, value] = [0, 1, 2].map(|index| plain(expander.function.operands(inst)[index]));
        let (size, (head, tail)) = (if size == MASKED { 2 } else { size }, expander.split_at(inst));
        let again = expander.add_block(tail, 1.1);
        expander.at_end(head).jump(again, 1.0);
        emit!(expander.at_end(again), LBARX.after(size), old, address);
        Self { again, tail, old, address, value, size }
    }

    /// Ends a block with the conditional store of `new`.
    fn finish(&self, out: &mut Inserter<'_>, new: Operand, retries: bool) {
        emit!(out, STBCX_RECORD.after(self.size), new, self.address);
        if retries {
            leave_unless_equal(out, self.again);
        }
        out.jump(self.tail, if retries { 0.9 } else { 1.0 });
    }
}

pub(super) fn leave_unless_equal(out: &mut Inserter<'_>, to: Block) {
    let branch = emit!(out, BC_CLEAR, bit_of(CR0, EQUAL), to);
    out.function.add_edge(out.function.block_of(branch), to, 0.1);
}

pub(super) fn expand_read_modify_write(expander: &mut Expander<'_>, inst: Inst, size: usize) {
    use AtomicOp::*;
    let operands = expander.function.operands(inst);
    let Some(&operation) = operands[3].imm().and_then(|code| OPERATIONS.get(code as usize)) else { return };
    let mask = (size == MASKED).then(|| plain(operands[4]));
    let body @ Loop { old, value, .. } = Loop::start(expander, inst, size);
    let out = &mut expander.at_end(body.again);
    if let Some(place) = OPERATIONS[..6].iter().position(|&known| known == operation) {
        emit!(out, [ADD, SUBF, AND, OR, XOR, NAND][place], R0, value, old);
    } else if operation != Swap {
        compare_for_extreme(out, &body, mask, matches!(operation, SMax | SMin));
        emit!(out, ISEL, R0, old, value, bit_of(CR0, if matches!(operation, SMax | UMax) { GREATER } else { LESS }));
    }
    let mut new = if operation == Swap { value } else { R0.into() };
    if let Some(mask) = mask {
        emit!(out, XOR, R0, new, old);
        emit!(out, AND, R0, R0, mask);
        emit!(out, XOR, R0, R0, old);
        new = R0.into();
    }
    body.finish(out, new, true);
}

/// Compares the old value with the operand, into field 0.
fn compare_for_extreme(out: &mut Inserter<'_>, body: &Loop, mask: Option<Operand>, is_signed: bool) {
    let Loop { old, value, size, .. } = *body;
    match (mask, is_signed) {
        (Some(mask), true) => {
            // With their sign bits flipped, the parts are in unsigned order.
            emit!(out, RLWINM, SCRATCH, mask, 31, 1, 31);
            emit!(out, ANDC, SCRATCH, mask, SCRATCH);
            emit!(out, AND, R0, old, mask);
            emit!(out, XOR, R0, R0, SCRATCH);
            emit!(out, XOR, SCRATCH, value, SCRATCH);
            emit!(out, CMPLW, CR0, R0, SCRATCH)
        }
        (Some(mask), false) => {
            emit!(out, AND, R0, old, mask);
            emit!(out, CMPLW, CR0, R0, value)
        }
        (None, true) if size < 2 => {
            emit!(out, EXTSB.after(size), R0, old);
            emit!(out, CMPW, CR0, R0, value)
        }
        (None, _) => emit!(out, sized(if is_signed { CMPW } else { CMPLW }, 8 << size), CR0, old, value),
    };
}

pub(super) fn expand_compare_and_swap(expander: &mut Expander<'_>, inst: Inst, size: usize) {
    let &[_, _, _, Operand::Imm(is_weak), last, ..] = expander.function.operands(inst) else { return };
    let (body @ Loop { old, value: expected, .. }, last) = (Loop::start(expander, inst, size), plain(last));
    let store = expander.add_block(body.tail, 1.0);
    let out = &mut expander.at_end(body.again);
    if size == MASKED {
        emit!(out, AND, R0, old, last);
    }
    emit!(out, sized(CMPW, 8 << body.size), CR0, if size == MASKED { R0.into() } else { old }, expected);
    leave_unless_equal(out, body.tail);
    out.jump(store, 0.9);
    let out = &mut expander.at_end(store);
    if size == MASKED {
        emit!(out, RLDICL, R0, expected, 32, 32);
        emit!(out, XOR, R0, R0, old);
    }
    body.finish(out, if size == MASKED { R0.into() } else { last }, is_weak == 0);
}
