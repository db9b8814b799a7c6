//! Logic, shifts and rotations of vectors.

use mir_core::{Inst, Opcode, Opcode as O, VReg};
use mir_target_api::{Selector, Tree, emit};

use super::gather::{Byte, Gather};
use super::widening::{BySign, ExtendedHalf};
use super::{compare, shuffle};
use crate::table::*;

/// Selects an and, an or or an exclusive or, if it takes in more.
pub(super) fn select(s: &mut Selector<'_>, inst: Inst) -> bool {
    use Tree::*;
    let (result, inputs) = (s.value(inst, 0), s.pair(inst));
    let is_promising = |&input: &VReg| match s.definition(input) {
        Some(inner) => s.opcode(inner).is_logic() || s.opcode(inner) == O::G_SHL,
        None => s.int(input) == Some(-1),
    };
    if !inputs.iter().any(is_promising) {
        return false;
    }
    let tree = s.tree(result, 3);
    if let &Xor(_, input, Int(_, -1)) = tree {
        match *input {
            Compare(_, condition, a, b) => compare::emit(s, result, condition.inverse(), [a.value(), b.value()]),
            _ => _ = emit!(s, NOTv, result, input),
        }
        return true;
    }
    let (And(_, a, b) | Or(_, a, b) | Xor(_, a, b)) = *tree else { return false };
    fold(s, s.opcode(inst), result, a, b) || fold(s, s.opcode(inst), result, b, a)
}

/// The vector that `value` inverts, whatever else reads it.
fn inverted(s: &Selector<'_>, value: VReg) -> Option<VReg> {
    let (input, is_inverted) = s.without_negation(value);
    is_inverted.then_some(input)
}

/// Emits `opcode` on `first` and `second` as one instruction, if they have a shape for one in this order.
fn fold(s: &mut Selector<'_>, opcode: Opcode, result: VReg, first: &Tree<'_>, second: &Tree<'_>) -> bool {
    use Tree::*;
    let ty = s.ty(result);
    let bits = i64::from(ty.element_bits());
    let both_ways = |a: &Tree<'_>, b: &Tree<'_>| [(a.value(), b.value()), (b.value(), a.value())];
    match (opcode, *first, *second) {
        // `(a & mask) | (b & !mask)`
        (O::G_OR, And(_, a, b), And(_, c, d))
            if let Some((mask, arms)) = both_ways(a, b).into_iter().find_map(|(then, mask)| {
                let (otherwise, _) =
                    both_ways(c, d).into_iter().find(|&(_, other)| inverted(s, other) == Some(mask))?;
                Some((mask, [then, otherwise]))
            }) =>
        {
            compare::emit_blend(s, result, mask, arms);
        }
        // `((a ^ b) & mask) ^ b`
        (O::G_XOR, And(_, &Xor(_, a, b), mask) | And(_, mask, &Xor(_, a, b)), _)
            if let Some((then, otherwise)) =
                both_ways(a, b).into_iter().find(|&(_, other)| other == second.value()) =>
        {
            compare::emit_blend(s, result, mask.value(), [then, otherwise]);
        }
        // The right shift fills just the bits that the left shift empties.
        (O::G_OR, Shl(_, _, &Int(_, left)), Lshr(_, low, &Int(_, right)))
            if (1..bits).contains(&left) && right == bits - left =>
        {
            emit!(s, SRIv.by_size(ty), result, first, low, right);
        }
        (O::G_AND, ..) if let Some(input) = inverted(s, second.value()) => _ = emit!(s, BICv, result, first, input),
        (O::G_OR, ..) if let Some(input) = inverted(s, second.value()) => _ = emit!(s, ORNv, result, first, input),
        _ => return false,
    }
    true
}

pub(super) fn shift(s: &mut Selector<'_>, inst: Inst) {
    let (opcode, result, [input, count]) = (s.opcode(inst), s.value(inst, 0), s.pair(inst));
    let ty = s.ty(result);
    let bits = i64::from(ty.element_bits());
    let (by_number, by_register) = match opcode {
        O::G_SHL => (SHLv, USHLv),
        O::G_LSHR => (USHRv, USHLv),
        _ => (SSHRv, SSHLv),
    };
    match (opcode, s.int(count).map(|count| count & (bits - 1))) {
        (_, Some(0)) => s.copy(result, input),
        (O::G_SHL, Some(count))
            if count < bits / 2
                && let Some(half) = ExtendedHalf::of(s, input) =>
        {
            emit!(s, half.row(BySign { signed: SSHLLv, unsigned: USHLLv }, ty), result, half.vector, count);
        }
        // More units add and compare than shift.
        (O::G_SHL, Some(1)) => _ = emit!(s, ADDv.by_size(ty), result, input, input),
        (O::G_ASHR, Some(count)) if count == bits - 1 => _ = emit!(s, CMLTzv.by_size(ty), result, input),
        (_, Some(count)) => _ = emit!(s, by_number.by_size(ty), result, input, count),
        (_, None) => {
            // A shift by a register goes right if the count is negative.
            let count = if opcode == O::G_SHL { count } else { s.compute(NEGv.by_size(ty), ty, &[count.into()]) };
            emit!(s, by_register.by_size(ty), result, input, count);
        }
    }
}

/// Selects a rotation by a constant.
pub(super) fn rotate(s: &mut Selector<'_>, inst: Inst) -> bool {
    let (result, [input, count]) = (s.value(inst, 0), s.pair(inst));
    let ty = s.ty(result);
    let bits = i64::from(ty.element_bits());
    let Some(count) = s.int(count) else { return false };
    let right = if s.opcode(inst) == O::G_ROTR { count } else { count.wrapping_neg() } & (bits - 1);
    // Whole bytes are a shuffle: a reversal for half of the lane, and else a look-up, which pays in a loop.
    if right % 8 == 0 && (right % (bits / 2) == 0 || s.is_in_hot_loop()) {
        let (lane_bytes, turn) = (bits as u8 / 8, right as u8 / 8);
        let moved = |place: u8| place - place % lane_bytes + (place + turn) % lane_bytes;
        let bytes = std::array::from_fn(|place| Some(Byte { source: input, place: moved(place as u8) }));
        shuffle::gather(s, result, Gather { bytes });
    } else {
        let input = s.register(input);
        let high = s.compute(SHLv.by_size(ty), ty, &[input.into(), (bits - right).into()]);
        emit!(s, SRIv.by_size(ty), result, high, input, right);
    }
    true
}
