//! Atomics: single instructions with LSE, and otherwise exclusive loops that are expanded after allocation.

use mir_core::{AtomicOp, Inst, Memory, MemoryFlags, Operand, Type, VReg};

use super::registers::ZR;
use super::select::{extend, or_zero};
use super::table::*;
use mir_target_api::plain;
use mir_target_api::widths::by_size;
use mir_target_api::{Expander, Selector, emit};

/// The first nine stand in the order of LSE's codes, in which the second clears the operand's bits.
pub(super) const OPERATIONS: [AtomicOp; 11] = {
    use AtomicOp::*;
    [Add, And, Xor, Or, SMax, SMin, UMax, UMin, Swap, Sub, Nand]
};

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
    s.emit_access(by_size(LDARB, ty), &[bits.into(), address.into()], inst);
    if bits != result {
        emit!(s, sized(FMOVWS, ty.bits()), result, bits);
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
        s.compute(sized(FMOVSW, ty.bits()), ty.as_int(), &[value.into()]).into()
    };
    s.emit_access(by_size(STLRB, ty), &[bits, address.into()], inst);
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
        let (operation, value) = match operation {
            AtomicOp::Sub => (AtomicOp::Add, s.compute(sized(SUBWrr, ty.bits()), ty, &[ZR.into(), value.into()])),
            AtomicOp::And => (operation, s.compute(sized(ORNWrr, ty.bits()), ty, &[ZR.into(), value.into()])),
            _ => (operation, value),
        };
        s.emit_access(
            by_size(LDOPB, ty),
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
    s.emit_access(by_size(RMW_LOOPB, ty), &operands, inst);
}

pub(super) fn select_compare_and_swap(s: &mut Selector<'_>, inst: Inst, has_lse: bool) {
    let [old, success, address, expected, new] = [0, 1, 2, 3, 4].map(|index| s.value(inst, index));
    let (ty, order) = (s.ty(old), ordering(s, inst));
    let expected = extended(s, expected, false);
    let expected = s.register(expected);
    if has_lse {
        s.emit_access(
            by_size(CASB, ty),
            &[old.into(), order.into(), expected.into(), new.into(), address.into()],
            inst,
        );
    } else {
        let status = s.temporary(Type::I32);
        let operands = [old.into(), status.into(), address.into(), expected.into(), new.into(), order.into()];
        s.emit_access(by_size(CAS_LOOPB, ty), &operands, inst);
    }
    if s.is_needed(success) {
        emit!(s, sized(CMPWrr, ty.bits()), old, expected);
        emit!(s, CSINCW, success, ZR, ZR, cc::NE);
    }
}

pub(super) fn expand_read_modify_write(expander: &mut Expander<'_>, inst: Inst, size: usize) {
    use AtomicOp::*;
    let &[old, new, status, address, value, Operand::Imm(code), Operand::Imm(order), ..] =
        expander.function.operands(inst)
    else {
        return;
    };
    let Some(&operation) = OPERATIONS.get(code as usize) else { return };
    let (bits, (head, tail)) = (8 << size, expander.split_at(inst));
    let again = expander.add_block(tail, 1.1);
    expander.at_end(head).jump(again, 1.0);
    let (mut out, [old, new, status, address, value]) =
        (expander.at_end(again), [old, new, status, address, value].map(plain));
    emit!(out, LDXRB.after(size), old, order & ACQUIRES, address);
    if let Some(place) = [Add, Sub, And, Nand, Or, Xor].iter().position(|&known| known == operation) {
        emit!(out, sized([ADDWrr, SUBWrr, ANDWrr, ANDWrr, ORRWrr, EORWrr][place], bits), new, old, value);
        if operation == Nand {
            emit!(out, sized(ORNWrr, bits), new, ZR, new);
        }
    } else if operation != Swap {
        let is_narrow_and_signed = bits < 32 && matches!(operation, SMax | SMin);
        if is_narrow_and_signed {
            emit!(out, SBFMW, new, old, 0, i64::from(bits - 1));
        }
        emit!(out, sized(CMPWrr, bits), if is_narrow_and_signed { new } else { old }, value);
        emit!(out, sized(CSELW, bits), new, old, value, [cc::GT, cc::LT, cc::HI, cc::LO][code as usize - 4]);
    }
    emit!(out, STXRB.after(size), status, order / RELEASES, if operation == Swap { value } else { new }, address);
    emit!(out, CBNZW, status, again);
    out.function.add_edge(again, again, 0.1);
    out.jump(tail, 0.9);
}

pub(super) fn expand_compare_and_swap(expander: &mut Expander<'_>, inst: Inst, size: usize) {
    let &[old, status, address, expected, new, Operand::Imm(order), ..] = expander.function.operands(inst) else {
        return;
    };
    let [old, status, address, expected, new] = [old, status, address, expected, new].map(plain);
    let (head, tail) = expander.split_at(inst);
    let (again, store) = (expander.add_block(tail, 1.1), expander.add_block(tail, 1.0));
    expander.at_end(head).jump(again, 1.0);
    let mut out = expander.at_end(again);
    emit!(out, LDXRB.after(size), old, order & ACQUIRES, address);
    emit!(out, sized(CMPWrr, 8 << size), old, expected);
    emit!(out, BCC, cc::NE, tail);
    out.function.add_edge(again, tail, 0.1);
    out.jump(store, 0.9);
    let mut out = expander.at_end(store);
    emit!(out, STXRB.after(size), status, order / RELEASES, new, address);
    emit!(out, CBNZW, status, again);
    out.function.add_edge(store, again, 0.1);
    out.jump(tail, 0.9);
}
