//! Sums and differences of vectors, with the products, extensions and shifts that they can take in.

use mir_core::{Inst, InstFlags, Opcode as O, Type, VReg};
use mir_target_api::{Selector, Tree, emit};

use super::products::{self, Accumulator};
use super::widening::{BySign, ExtendedHalf, NarrowPair};
use super::{rows, with_lanes};
use crate::select::tree_with;
use crate::table::*;

const ADD_PAIRS: BySign = BySign { signed: SADDLPv, unsigned: UADDLPv };
const ACCUMULATE_PAIRS: BySign = BySign { signed: SADALPv, unsigned: UADALPv };

/// Tries `pattern` on a sum and its term, in both orders.
fn either_way(
    s: &mut Selector<'_>,
    [a, b]: [VReg; 2],
    pattern: impl Fn(&mut Selector<'_>, VReg, VReg) -> bool,
) -> bool {
    pattern(s, a, b) || pattern(s, b, a)
}

/// The patterns are tried in the order of the work that they save.
pub(super) fn add(s: &mut Selector<'_>, inst: Inst, has_dot_products: bool) -> bool {
    let (result, terms @ [a, b]) = (s.value(inst, 0), s.pair(inst));
    for (sum, term) in [(a, b), (b, a)] {
        let groups = s.foldable(term, O::G_UADD_GROUPS).or(s.foldable(term, O::G_SADD_GROUPS));
        if let Some(groups) = groups.filter(|&groups| s.int(s.value(groups, 2)) == Some(0)) {
            add_groups(s, groups, [result, sum], has_dot_products);
            return true;
        }
    }
    either_way(s, terms, |s, value, term| {
        products::accumulate(s, result, Accumulator { value, subtracts: false }, term)
    }) || either_way(s, terms, |s, sum, term| accumulate_extended_difference(s, result, sum, term))
        || widen_both(s, result, terms, BySign { signed: SADDLv, unsigned: UADDLv })
        || either_way(s, terms, |s, sum, term| {
            widen_second(s, result, [sum, term], BySign { signed: SADDWv, unsigned: UADDWv })
        })
        || either_way(s, terms, |s, sum, term| {
            accumulate(s, result, sum, term) || accumulate_pairs(s, result, sum, term)
        })
}

/// An or of bits that do not overlap is a sum.
pub(super) fn add_disjoint(s: &mut Selector<'_>, inst: Inst, has_dot_products: bool) -> bool {
    s.flags(inst).contains(InstFlags::DISJOINT) && add(s, inst, has_dot_products)
}

pub(super) fn subtract(s: &mut Selector<'_>, inst: Inst) -> bool {
    let (result, terms @ [a, b]) = (s.value(inst, 0), s.pair(inst));
    if s.int(a) == Some(0) {
        emit!(s, NEGv.by_size(s.ty(result)), result, b);
        return true;
    }
    products::accumulate(s, result, Accumulator { value: a, subtracts: true }, b)
        || widen_both(s, result, terms, BySign { signed: SSUBLv, unsigned: USUBLv })
        || widen_second(s, result, terms, BySign { signed: SSUBWv, unsigned: USUBWv })
}

fn widen_both(s: &mut Selector<'_>, result: VReg, terms: [VReg; 2], families: BySign) -> bool {
    let has_extension = terms.iter().any(|&term| ExtendedHalf::of(s, term).is_some());
    let pair = has_extension.then(|| NarrowPair::of(s, terms)).flatten();
    pair.map(|pair| pair.emit(s, families, result, None)).is_some()
}

fn widen_second(s: &mut Selector<'_>, result: VReg, [wide, term]: [VReg; 2], families: BySign) -> bool {
    let Some(half) = ExtendedHalf::of(s, term) else { return false };
    emit!(s, half.row(families, s.ty(result)), result, wide, half.vector);
    true
}

fn accumulate_extended_difference(s: &mut Selector<'_>, result: VReg, sum: VReg, term: VReg) -> bool {
    let inputs = NarrowPair::of_difference(s, term).filter(|_| s.use_count(term) == 1);
    inputs.map(|inputs| inputs.emit(s, BySign { signed: SABALv, unsigned: UABALv }, result, Some(sum))).is_some()
}

/// Adds a shift to the right or an absolute difference.
fn accumulate(s: &mut Selector<'_>, result: VReg, sum: VReg, term: VReg) -> bool {
    use Tree::*;
    let ty = s.ty(result);
    let is_count = |count: i64| (1..ty.element_bits().into()).contains(&count);
    match tree_with(s, term, &[O::G_LSHR, O::G_ASHR, O::G_UABD, O::G_SABD], 1) {
        Some(&Lshr(_, input, &Int(_, count))) if is_count(count) => {
            emit!(s, USRAv.by_size(ty), result, sum, input, count)
        }
        Some(&Ashr(_, input, &Int(_, count))) if is_count(count) => {
            emit!(s, SSRAv.by_size(ty), result, sum, input, count)
        }
        Some(&Uabd(_, a, b)) if let Some(row) = for_lanes(&UABAv, ty) => emit!(s, row, result, sum, a, b),
        Some(&Sabd(_, a, b)) if let Some(row) = for_lanes(&SABAv, ty) => emit!(s, row, result, sum, a, b),
        _ => return false,
    };
    true
}

/// Adds the result of the intrinsic for `saddlp` or `uaddlp`.
fn accumulate_pairs(s: &mut Selector<'_>, result: VReg, sum: VReg, term: VReg) -> bool {
    let Some((row, groups)) = s.foldable(term, O::G_INTRINSIC).and_then(|inst| rows::row_of(s, inst)) else {
        return false;
    };
    let narrow = SADDLPv.place_of(row).or(UADDLPv.place_of(row)).map(|size| with_lanes(8 << size));
    let Some(narrow) = narrow.filter(|narrow| 2 * narrow.element_bits() == s.ty(result).element_bits()) else {
        return false;
    };
    emit!(s, ACCUMULATE_PAIRS.row(SADDLPv.contains(&row), narrow), result, sum, groups[1][0]);
    true
}

pub(super) fn dot_product(s: &mut Selector<'_>, inst: Inst) {
    let [result, a, b, sum] = [0, 1, 2, 3].map(|index| s.value(inst, index));
    emit!(s, if s.opcode(inst) == O::G_SDOT { SDOTvS } else { UDOTvS }, result, sum, a, b);
}

/// Emits the `G_SADD_GROUPS` or `G_UADD_GROUPS` `inst` with that result and sum. Pairs are added until the lanes are as
/// wide as the sum's.
pub(super) fn add_groups(s: &mut Selector<'_>, inst: Inst, [result, sum]: [VReg; 2], has_dot_products: bool) {
    let mut terms = s.value(inst, 1);
    let (ty, is_signed) = (s.ty(result), s.opcode(inst) == O::G_SADD_GROUPS);
    if has_dot_products && (ty, s.ty(terms)) == (Type::V4I32, Type::V16I8) {
        let ones = s.new_int(Type::V16I8, 1);
        emit!(s, if is_signed { SDOTvS } else { UDOTvS }, result, sum, terms, ones);
        return;
    }
    while 2 * s.ty(terms).element_bits() < ty.element_bits() {
        let narrow = s.ty(terms);
        terms = s.compute(ADD_PAIRS.row(is_signed, narrow), with_lanes(2 * narrow.element_bits()), &[terms.into()]);
    }
    if s.int(sum) == Some(0) {
        emit!(s, ADD_PAIRS.row(is_signed, s.ty(terms)), result, terms);
    } else {
        emit!(s, ACCUMULATE_PAIRS.row(is_signed, s.ty(terms)), result, sum, terms);
    }
}

/// Selects a `G_FABS` together with the difference that it reads.
pub(super) fn float_difference(s: &mut Selector<'_>, inst: Inst) -> bool {
    let result = s.value(inst, 0);
    let Some(&Tree::Fsub(_, a, b)) = tree_with(s, s.value(inst, 1), &[O::G_FSUB], 1) else { return false };
    emit!(s, FABDv.by_width(s.ty(result).element()), result, a, b);
    true
}
