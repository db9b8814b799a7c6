//! Sums, differences and products of scalar integers.

use mir_core::{Opcode as O, Operand, Reg, Type, VReg};
use mir_target_api::{Selector, Tree, emit};

use super::operands::{ADDITION, SUBTRACTION, Second};
use super::{or_zero, tree_with};
use crate::immediates::{is_high_addend, is_low_addend};
use crate::registers::ZR;
use crate::table::*;

/// Emits `a + b`. Of the two, a constant is `b`.
pub(super) fn add(s: &mut Selector<'_>, result: Reg, ty: Type, [a, b]: [VReg; 2]) {
    match s.int(b) {
        Some(number) if is_low_addend(number) => _ = emit!(s, ADDri.by_width(ty), result, a, number),
        Some(number) if is_high_addend(number) => _ = emit!(s, ADDrh.by_width(ty), result, a, number),
        _ if let Some(factors) = foldable_factors(s, a) => multiply_add(s, result, factors, b.into()),
        _ if let Some(factors) = foldable_factors(s, b) => multiply_add(s, result, factors, a.into()),
        _ => {
            let (first, second, _) = Second::of_either(s, [a, b]);
            ADDITION.emit(s, ty.bits(), &[result.into(), first.into()], second);
        }
    }
}

pub(super) fn subtract(s: &mut Selector<'_>, result: VReg, [a, b]: [VReg; 2]) {
    let ty = s.ty(result);
    if let Some([left, right]) = foldable_factors(s, b) {
        emit!(s, MSUB.by_width(ty), result, left, right, a);
        return;
    }
    let second = Second::of(s, b);
    // With an extended operand, register 31 is the stack pointer.
    let first = if matches!(second, Second::Extended(..)) { a.into() } else { or_zero(s, a) };
    SUBTRACTION.emit(s, ty.bits(), &[result.into(), first], second);
}

pub(super) fn multiply(s: &mut Selector<'_>, result: VReg, [a, b]: [VReg; 2]) {
    if let Some(count) = s.int(b).and_then(shift_and_add) {
        let a = s.register(a);
        emit!(s, ADDrs.by_width(s.ty(result)), result, a, a, shift::LSL, count);
    } else {
        multiply_add(s, result.into(), [a, b], ZR.into());
    }
}

/// If `factor` is one more than a power of two, that power's exponent.
fn shift_and_add(factor: i64) -> Option<i64> {
    (factor > 2 && (factor - 1).count_ones() == 1).then(|| factor.ilog2().into())
}

/// The factors of `value`, if it is a product that a sum should take in.
fn foldable_factors(s: &Selector<'_>, value: VReg) -> Option<[VReg; 2]> {
    match *tree_with(s, value, &[O::G_MUL], 1)? {
        // Two additions are quicker than one multiplication.
        Tree::Mul(_, _, &Tree::Int(_, factor)) if shift_and_add(factor).is_some() => None,
        Tree::Mul(_, a, b) => Some([a.value(), b.value()]),
        _ => None,
    }
}

/// Emits `a * b + addend`, from words if both factors are extensions of words.
fn multiply_add(s: &mut Selector<'_>, result: Reg, [a, b]: [VReg; 2], addend: Operand) {
    let ty = s.ty(a);
    if ty == Type::I64 {
        for (row, is_signed) in [(UMADDL, false), (SMADDL, true)] {
            if let Some(a) = as_word(s, a, is_signed)
                && let Some(b) = as_word(s, b, is_signed)
            {
                emit!(s, row, result, a, b, addend);
                return;
            }
        }
    }
    emit!(s, MADD.by_width(ty), result, a, b, addend);
}

/// A value whose low 32 bits, extended, are `value`.
fn as_word(s: &Selector<'_>, value: VReg, is_signed: bool) -> Option<VReg> {
    if let Some(number) = s.int(value) {
        let fits = if is_signed { i32::try_from(number).is_ok() } else { u32::try_from(number).is_ok() };
        return fits.then_some(value);
    }
    let extension = s.defined_by(value, if is_signed { O::G_SEXT } else { O::G_ZEXT })?;
    Some(s.value(extension, 1)).filter(|&input| s.ty(input) == Type::I32)
}
