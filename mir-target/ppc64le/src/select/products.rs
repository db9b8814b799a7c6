//! Products of vectors that are wider than their factors.
//!
//! One instruction multiplies the even lanes and another the odd ones, each into lanes of twice the width. A shuffle then
//! puts the wanted parts in order. The processor counts from the other end, so its odd lanes are the IR's even ones.

use mir_core::{Opcode, Type, VReg};
use smallvec::SmallVec;

use super::lanes;
use crate::table::*;
use mir_target_api::Selector;
use mir_target_api::Tree::{Mul, SextHalf, ZextHalf};
use mir_target_api::opcode_families::Family;

#[derive(Clone, Copy)]
pub(super) enum Sign {
    Signed,
    Unsigned,
}

/// Emits the whole products of the IR's even lanes, and those of its odd lanes.
fn even_and_odd(s: &mut Selector<'_>, factors: [VReg; 2], sign: Sign) -> [VReg; 2] {
    let ty = s.ty(factors[0]);
    let wide = Type::int(2 * ty.element_bits()).vector(ty.lanes() / 2);
    let rows = match sign {
        Sign::Signed => [[VMULOSB, VMULOSH, VMULOSW], [VMULESB, VMULESH, VMULESW]],
        Sign::Unsigned => [[VMULOUB, VMULOUH, VMULOUW], [VMULEUB, VMULEUH, VMULEUW]],
    };
    let [a, b] = factors.map(|factor| s.register(factor));
    rows.map(|family| s.compute(family.by_size(ty), wide, &[a.into(), b.into()]))
}

/// Emits the upper halves of the products of two vectors.
pub(super) fn high_halves(s: &mut Selector<'_>, result: VReg, factors: [VReg; 2], sign: Sign) {
    let count = s.ty(result).lanes();
    let products = even_and_odd(s, factors, sign);
    // In narrow lanes, the upper half of a product is the odd one of its two.
    let mask: SmallVec<[Option<u32>; 16]> = (0..count).map(|lane| Some(lane % 2 * count + (lane | 1))).collect();
    lanes::shuffle(s, result, products, &mask);
}

/// Emits the product `result`, if its factors extend the same half of two vectors. The other half then shares the
/// multiplications.
pub(super) fn widening(s: &mut Selector<'_>, result: VReg, first_factor: VReg) -> bool {
    let is_extension = |inst| matches!(s.opcode(inst), Opcode::G_SEXT_HALF | Opcode::G_ZEXT_HALF);
    if !s.is_optimising() || !s.definition(first_factor).is_some_and(is_extension) {
        return false;
    }
    let (sign, a, b, half) = match *s.tree(result, 2) {
        Mul(_, &SextHalf(_, a, half), &SextHalf(_, b, other)) if half == other => (Sign::Signed, a, b, half),
        Mul(_, &ZextHalf(_, a, half), &ZextHalf(_, b, other)) if half == other => (Sign::Unsigned, a, b, half),
        _ => return false,
    };
    let count = s.ty(result).lanes();
    let products = even_and_odd(s, [a.value(), b.value()], sign);
    let start = half as u32 * count / 2;
    let mask: SmallVec<[Option<u32>; 16]> = (0..count).map(|lane| Some(lane % 2 * count + start + lane / 2)).collect();
    lanes::shuffle(s, result, products, &mask);
    true
}
