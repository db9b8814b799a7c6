//! Atomics: single instructions with LSE, and otherwise exclusive loops that are expanded after allocation.
//!
//! A store between an exclusive load and its store may clear the reservation, and the loop would then never end. So the
//! allocator, which might spill, sees each loop as one instruction.

use mir_core::{AtomicOp, Block, Inst, Memory, MemoryFlags, Operand, Type, VReg};

use super::registers::ZR;
use super::select::{extend, or_zero};
use super::table::*;
use mir_target_api::plain;
use mir_target_api::{Expander, Inserter, Selector, emit};

/// The first nine stand in the order of LSE's codes, in which the second clears the operand's bits.
pub(super) const OPERATIONS: [AtomicOp; 11] = {
    use AtomicOp::*;
    [Add, And, Xor, Or, SMax, SMin, UMax, UMin, Swap, Sub, Nand]
};

/// The bits of an ordering, as rows take it.
pub(super) const ACQUIRES: i64 = 1;
pub(super) const RELEASES: i64 = 2;

pub(super) fn ordering(s: &Selector<'_>, inst: Inst) -> i64 {
    let bits = |memory: &Memory| {
        i64::from(memory.ordering.acquires()) * ACQUIRES + i64::from(memory.ordering.releases()) * RELEASES
    };
    s.memory(inst).map_or(ACQUIRES | RELEASES, bits)
}

fn extended(s: &mut Selector<'_>, value: VReg, is_signed: bool) -> VReg {
    if s.ty(value).bits() >= 32 {
        return value;
    }
    let wide = s.temporary(Type::I32);
    extend(s, wide, value, is_signed);
    wide
}

pub(super) fn select_ordered_load(s: &mut Selector<'_>, inst: Inst) -> bool {
    let (result, address) = (s.value(inst, 0), s.value(inst, 1));
    let ty = s.ty(result);
    if ordering(s, inst) == 0 {
        return false;
    }
    let bits = if ty.is_int() { result } else { s.temporary(ty.as_int()) };
    s.emit_access(LDAR.by_size(ty), &[bits.into(), address.into()], inst);
    if bits != result {
        emit!(s, FMOV_FROM_INTEGER.by_width(ty), result, bits);
    }
    true
}

pub(super) fn select_ordered_store(s: &mut Selector<'_>, inst: Inst) -> bool {
    let (value, address) = (s.value(inst, 0), s.value(inst, 1));
    let ty = s.ty(value);
    if ordering(s, inst) == 0 {
        return false;
    }
    let bits = if ty.is_int() {
        or_zero(s, value)
    } else {
        s.compute(FMOV_TO_INTEGER.by_width(ty), ty.as_int(), &[value.into()]).into()
    };
    s.emit_access(STLR.by_size(ty), &[bits, address.into()], inst);
    true
}

pub(super) fn select_fence(s: &mut Selector<'_>, memory: Option<Memory>) {
    let opcode = match memory {
        Some(memory) if memory.flags.contains(MemoryFlags::SINGLE_THREAD) => COMPILER_FENCE,
        Some(memory) if !memory.ordering.releases() => DMB_ISHLD,
        _ => DMB_ISH,
    };
    emit!(s, opcode);
}

pub(super) fn select_read_modify_write(s: &mut Selector<'_>, inst: Inst, has_lse: bool) {
    let (old, Operand::Atomic(operation), address) = (s.value(inst, 0), s.operands(inst)[1], s.value(inst, 2)) else {
        unreachable!("the verifier checks the operands")
    };
    let (ty, value, order) = (s.ty(old), s.value(inst, 3), ordering(s, inst));
    let code =
        |operation| OPERATIONS.iter().position(|&known| known == operation).expect("the operation is legal") as i64;
    if has_lse && operation != AtomicOp::Nand {
        // LSE subtracts by adding the negation, and its `ldclr` clears the bits that are set in the operand.
        let (operation, value) = match operation {
            AtomicOp::Sub => (AtomicOp::Add, s.compute(SUBrr.by_bits(ty.bits()), ty, &[ZR.into(), value.into()])),
            AtomicOp::And => (operation, s.compute(ORNrr.by_bits(ty.bits()), ty, &[ZR.into(), value.into()])),
            _ => (operation, value),
        };
        s.emit_access(
            LDOP.by_size(ty),
            &[old.into(), code(operation).into(), order.into(), value.into(), address.into()],
            inst,
        );
        return;
    }
    let value = match operation {
        AtomicOp::SMax | AtomicOp::SMin => extended(s, value, true),
        AtomicOp::UMax | AtomicOp::UMin => extended(s, value, false),
        _ => value,
    };
    let (new, status) = (s.temporary(ty), s.temporary(Type::I32));
    let operands =
        [old.into(), new.into(), status.into(), address.into(), value.into(), code(operation).into(), order.into()];
    s.emit_access(RMW_LOOP.by_size(ty), &operands, inst);
}

pub(super) fn select_compare_and_swap(s: &mut Selector<'_>, inst: Inst, has_lse: bool) {
    let [old, success, address, expected, new] = [0, 1, 2, 3, 4].map(|index| s.value(inst, index));
    let (ty, order) = (s.ty(old), ordering(s, inst));
    let expected = extended(s, expected, false);
    let expected = s.register(expected);
    if has_lse {
        s.emit_access(CAS.by_size(ty), &[old.into(), order.into(), expected.into(), new.into(), address.into()], inst);
    } else {
        let status = s.temporary(Type::I32);
        let operands = [old.into(), status.into(), address.into(), expected.into(), new.into(), order.into()];
        s.emit_access(CAS_LOOP.by_size(ty), &operands, inst);
    }
    if s.is_needed(success) {
        emit!(s, CMPrr.by_bits(ty.bits()), old, expected);
        emit!(s, CSINCW, success, ZR, ZR, cc::NE);
    }
}

/// The guessed chances of a comparison or an exclusive store in a loop.
const FAILS: f32 = 0.1;
const SUCCEEDS: f32 = 0.9;

/// A loop that runs until its exclusive store succeeds.
pub(super) struct RetryLoop {
    pub(super) start: Block,
    exit: Block,
}

impl RetryLoop {
    /// Splits the block at the pseudo-instruction `inst`, and enters an empty loop there.
    pub(super) fn in_place_of(expander: &mut Expander<'_>, inst: Inst) -> Self {
        let (head, exit) = expander.split_at(inst);
        let start = expander.add_block(exit, 1.0 + FAILS);
        expander.at_end(head).jump(start, 1.0);
        Self { start, exit }
    }

    /// Ends the block `last`, whose store left its `status`.
    pub(super) fn close(&self, out: &mut Inserter<'_>, last: Block, status: Operand) {
        emit!(out, CBNZW, status, self.start);
        out.function.add_edge(last, self.start, FAILS);
        out.jump(self.exit, SUCCEEDS);
    }
}

/// Expands an update of two to the power `size` bytes.
pub(super) fn expand_read_modify_write(expander: &mut Expander<'_>, inst: Inst, size: usize) {
    use AtomicOp::*;
    let &[old, new, status, address, value, Operand::Imm(code), Operand::Imm(order), ..] =
        expander.function.operands(inst)
    else {
        return;
    };
    let Some(&operation) = OPERATIONS.get(code as usize) else { return };
    let [old, new, status, address, value] = [old, new, status, address, value].map(plain);
    let bits = 8 << size;
    let retry = RetryLoop::in_place_of(expander, inst);
    let mut out = expander.at_end(retry.start);
    emit!(out, LDXR[size], old, order & ACQUIRES, address);
    match operation {
        Add => _ = emit!(out, ADDrr.by_bits(bits), new, old, value),
        Sub => _ = emit!(out, SUBrr.by_bits(bits), new, old, value),
        And => _ = emit!(out, ANDrr.by_bits(bits), new, old, value),
        Or => _ = emit!(out, ORRrr.by_bits(bits), new, old, value),
        Xor => _ = emit!(out, EORrr.by_bits(bits), new, old, value),
        Nand => {
            emit!(out, ANDrr.by_bits(bits), new, old, value);
            emit!(out, ORNrr.by_bits(bits), new, ZR, new);
        }
        SMax | SMin | UMax | UMin => {
            // The load extends with zeros, and selection has extended the operand as the comparison needs.
            let needs_sign = bits < 32 && matches!(operation, SMax | SMin);
            if needs_sign {
                emit!(out, SBFMW, new, old, 0, i64::from(bits - 1));
            }
            let keeps_old = match operation {
                SMax => cc::GT,
                SMin => cc::LT,
                UMax => cc::HI,
                _ => cc::LO,
            };
            emit!(out, CMPrr.by_bits(bits), if needs_sign { new } else { old }, value);
            emit!(out, CSEL.by_bits(bits), new, old, value, keeps_old);
        }
        _ => {}
    }
    emit!(out, STXR[size], status, order / RELEASES, if operation == Swap { value } else { new }, address);
    retry.close(&mut out, retry.start, status);
}

pub(super) fn expand_compare_and_swap(expander: &mut Expander<'_>, inst: Inst, size: usize) {
    let &[old, status, address, expected, new, Operand::Imm(order), ..] = expander.function.operands(inst) else {
        return;
    };
    let [old, status, address, expected, new] = [old, status, address, expected, new].map(plain);
    let retry = RetryLoop::in_place_of(expander, inst);
    let store = expander.add_block(retry.exit, 1.0);
    let mut out = expander.at_end(retry.start);
    emit!(out, LDXR[size], old, order & ACQUIRES, address);
    emit!(out, CMPrr.by_bits(8 << size), old, expected);
    emit!(out, BCC, cc::NE, retry.exit);
    out.function.add_edge(retry.start, retry.exit, FAILS);
    out.jump(store, SUCCEEDS);
    let mut out = expander.at_end(store);
    emit!(out, STXR[size], status, order / RELEASES, new, address);
    retry.close(&mut out, store, status);
}
