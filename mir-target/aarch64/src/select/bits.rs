//! Logic, shifts, bit fields and extensions of scalar integers.
//!
//! Constant shifts and most extensions are `ubfm` or `sbfm d, n, rotation, top`. If `rotation <= top`, it extracts
//! the bits from `rotation` to `top`. If not, it moves the bits up to `top` left by `width - rotation`.

use mir_core::{Inst, Opcode, Opcode as O, Type, VReg};
use mir_target_api::{Selector, Tree, emit};

use super::operands::{Extension, Shifted, is_low_mask};
use super::{compare, tree_with};
use crate::immediates::logical;
use crate::registers::ZR;
use crate::table::*;

/// The rows of a logical operation for each form of its second operand.
struct Logic {
    plain: [Opcode; 2],
    shifted: [Opcode; 2],
    inverted: [Opcode; 2],
    inverted_shifted: [Opcode; 2],
    masked: [Opcode; 2],
}

const AND: Logic = Logic { plain: ANDrr, shifted: ANDrs, inverted: BICrr, inverted_shifted: BICrs, masked: ANDri };
const OR: Logic = Logic { plain: ORRrr, shifted: ORRrs, inverted: ORNrr, inverted_shifted: ORNrs, masked: ORRri };
const XOR: Logic = Logic { plain: EORrr, shifted: EORrs, inverted: EONrr, inverted_shifted: EONrs, masked: EORri };

/// The width of the register that an integer of type `ty` is computed in.
fn register_bits(ty: Type) -> u32 {
    ty.bits().max(32)
}

pub(super) fn logic(s: &mut Selector<'_>, inst: Inst) {
    let (opcode, result, [a, b]) = (s.opcode(inst), s.value(inst, 0), s.pair_with_constant_last(inst));
    let ty = s.ty(result);
    let rows = match opcode {
        O::G_AND => &AND,
        O::G_OR => &OR,
        _ => &XOR,
    };
    match (opcode, s.int(b)) {
        (O::G_XOR, Some(-1)) if ty == Type::I1 && s.use_count(a) == 1 && s.comparison(result).is_some() => {
            compare::test(s, result).set(s, result);
        }
        (O::G_XOR, Some(-1)) if ty != Type::I1 => _ = emit!(s, ORNrr.by_width(ty), result, ZR, a),
        (O::G_AND, Some(mask)) if keep_low_bits(s, result, a, ty.zero_extend(mask)) => {}
        (_, Some(mask)) if let Some(mask) = encodable_mask(ty, mask) => {
            emit!(s, rows.masked.by_width(ty), result, a, mask);
        }
        _ if fold_second(s, rows, result, a, b) || fold_second(s, rows, result, b, a) => {}
        _ => _ = emit!(s, rows.plain.by_width(ty), result, a, b),
    }
}

/// Emits `input & mask` as a bit field or an extension, if it is one.
fn keep_low_bits(s: &mut Selector<'_>, result: VReg, input: VReg, mask: u64) -> bool {
    if mask == 0 || !is_low_mask(mask) {
        return false;
    }
    let ty = s.ty(result);
    let bits = i64::from(register_bits(ty));
    match (tree_with(s, input, &[O::G_LSHR], 1), mask) {
        (Some(&Tree::Lshr(_, source, &Tree::Int(_, count))), _) => {
            let low = count & (bits - 1);
            let end = (low + i64::from(mask.count_ones())).min(bits);
            emit!(s, UBFM.by_width(ty), result, source, low, end - 1)
        }
        (_, 0xff) => emit!(s, UXTB, result, input),
        (_, 0xffff) => emit!(s, UXTH, result, input),
        (_, 0xffff_ffff) => emit!(s, MOVWr, result, input),
        _ => return false,
    };
    true
}

/// The immediate that does the work of `mask` on a `ty`, if there is one.
fn encodable_mask(ty: Type, mask: i64) -> Option<i64> {
    let with_zeros = ty.zero_extend(mask);
    if logical(with_zeros, register_bits(ty)).is_some() {
        return Some(with_zeros as i64);
    }
    // The bits above a narrow integer are arbitrary, so they may as well be copies of its sign.
    let is_narrow = matches!(ty, Type::I8 | Type::I16);
    (is_narrow && logical(mask as u64, 32).is_some()).then_some((mask as u32).into())
}

/// Emits the operation with the inversion or the shift that computes `second`, if there is one to fold.
fn fold_second(s: &mut Selector<'_>, rows: &Logic, result: VReg, first: VReg, second: VReg) -> bool {
    let ty = s.ty(result);
    let inverted = match tree_with(s, second, &[O::G_XOR], 1) {
        Some(&Tree::Xor(_, input, &Tree::Int(_, -1))) if ty != Type::I1 => Some(input.value()),
        _ => None,
    };
    match (inverted, Shifted::of(s, inverted.unwrap_or(second))) {
        (_, Some(Shifted { input, kind, count })) => {
            let family = if inverted.is_some() { rows.inverted_shifted } else { rows.shifted };
            emit!(s, family.by_width(ty), result, first, input, kind, count)
        }
        (Some(input), None) => emit!(s, rows.inverted.by_width(ty), result, first, input),
        (None, None) => return false,
    };
    true
}

/// Selects a shift or a rotation.
pub(super) fn shift(s: &mut Selector<'_>, inst: Inst) {
    let (opcode, result, [input, count]) = (s.opcode(inst), s.value(inst, 0), s.pair(inst));
    let ty = s.ty(result);
    let bits = i64::from(register_bits(ty));
    let Some(count) = s.int(count).map(|count| count & (bits - 1)) else {
        return shift_by_register(s, opcode, result, input, count);
    };
    let from_the_other_end = -count & (bits - 1);
    if matches!(opcode, O::G_ROTL | O::G_ROTR) {
        let input = s.register(input);
        let to_the_right = if opcode == O::G_ROTL { from_the_other_end } else { count };
        emit!(s, EXTR.by_width(ty), result, input, input, to_the_right);
        return;
    }
    // A bit field ends where an extension starts. A right shift must fill in the same bits, and leave some of the field.
    let is_arithmetic = opcode == O::G_ASHR;
    let can_fold =
        |field: &Extension| opcode == O::G_SHL || field.is_signed == is_arithmetic && count < field.bits.into();
    let whole = Extension { input, bits: bits as u32, is_signed: is_arithmetic };
    let field = Extension::of(s, input).filter(can_fold).unwrap_or(whole);
    let row = if field.is_signed { SBFM } else { UBFM }.by_width(ty);
    let kept = i64::from(field.bits);
    if opcode == O::G_SHL {
        emit!(s, row, result, field.input, from_the_other_end, kept.min(bits - count) - 1);
    } else {
        emit!(s, row, result, field.input, count, kept - 1);
    }
}

fn shift_by_register(s: &mut Selector<'_>, opcode: Opcode, result: VReg, input: VReg, count: VReg) {
    let ty = s.ty(result);
    let mut count = s.low_bits_of_count(count, register_bits(ty));
    if opcode == O::G_ROTL {
        count = s.compute(SUBWrr, Type::I32, &[ZR.into(), count.into()]);
    }
    let family = match opcode {
        O::G_SHL => LSLV,
        O::G_LSHR => LSRV,
        O::G_ASHR => ASRV,
        _ => RORV,
    };
    emit!(s, family.by_width(ty), result, input, count);
}

pub(crate) fn extend(s: &mut Selector<'_>, result: VReg, input: VReg, is_signed: bool) {
    let (to, from) = (s.ty(result), s.ty(input));
    match (from.bits(), is_signed) {
        (1, false) if to != Type::I64 => s.copy(result, input),
        (1, true) => _ = emit!(s, SBFM.by_width(to), result, input, 0, 0),
        (_, true) if s.use_count(result) > 0 && s.extend_in_load(result, input) => {}
        (_, true) if to == Type::I64 => _ = emit!(s, SXT.by_size(from), result, input),
        (bits, true) => _ = emit!(s, SBFMW, result, input, 0, i64::from(bits - 1)),
        (8, false) => _ = emit!(s, UXTB, result, input),
        (16, false) => _ = emit!(s, UXTH, result, input),
        _ => _ = emit!(s, MOVWr, result, input),
    }
}
