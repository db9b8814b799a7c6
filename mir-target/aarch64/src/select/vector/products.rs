//! Products of vectors: widening, accumulating, and by one lane of a register.

use mir_core::{Inst, Opcode, Opcode as O, Operand, Type, VReg};
use mir_target_api::selection_helpers::fused_factors;
use mir_target_api::{Selector, Tree, emit};
use smallvec::SmallVec;

use super::gather::Splat;
use super::widening::{BySign, Narrow, NarrowPair, on_half};
use super::{narrower, rows, with_lanes};
use crate::select::float::without_negation;
use crate::select::tree_with;
use crate::table::*;

/// Each family of products, and the one that takes a lane for its second factor.
const BY_ELEMENT: [(&[Opcode], [Opcode; 2]); 14] = [
    (&MULv, MUL_LANEv),
    (&MLAv, MLA_LANEv),
    (&MLSv, MLS_LANEv),
    (&FMULv, FMUL_LANEv),
    (&FMLAv, FMLA_LANEv),
    (&FMLSv, FMLS_LANEv),
    (&SMULLv, SMULL_LANEv),
    (&UMULLv, UMULL_LANEv),
    (&SMLALv, SMLAL_LANEv),
    (&UMLALv, UMLAL_LANEv),
    (&SMLSLv, SMLSL_LANEv),
    (&UMLSLv, UMLSL_LANEv),
    (&SQDMULHv, SQDMULH_LANEv),
    (&SQRDMULHv, SQRDMULH_LANEv),
];

const MULTIPLY_LONG: BySign = BySign { signed: SMULLv, unsigned: UMULLv };

/// The form of `row` whose second factor is one lane. Products of bytes have none.
fn by_element(row: Opcode) -> Option<Opcode> {
    let (_, family) = BY_ELEMENT.iter().find(|(family, _)| family.contains(&row))?;
    for_lanes(family, with_lanes(8 << isa().info(row).format))
}

pub(super) fn has_form_by_element(row: Opcode) -> bool {
    by_element(row).is_some()
}

/// The operands that name what `splat` repeats, if that is in a vector register.
fn element(s: &Selector<'_>, splat: Splat) -> Option<[Operand; 2]> {
    match splat {
        Splat::Lane { vector, lane } => Some([vector.into(), lane.into()]),
        Splat::Scalar(scalar) => s.ty(scalar).is_float().then_some([scalar.into(), 0.into()]),
    }
}

fn emit_with(s: &mut Selector<'_>, row: Opcode, result: VReg, accumulator: Option<VReg>, a: VReg, b: &[Operand]) {
    let mut operands: SmallVec<[Operand; 5]> = smallvec::smallvec![result.into()];
    operands.extend(accumulator.map(Operand::from));
    operands.push(a.into());
    operands.extend_from_slice(b);
    s.emit(row, &operands);
}

/// Emits the product `row`, by element if a factor is a splat.
pub(super) fn emit_product(
    s: &mut Selector<'_>,
    row: Opcode,
    result: VReg,
    accumulator: Option<VReg>,
    [a, b]: [VReg; 2],
) {
    // A splat from outside a loop costs nothing inside it.
    let as_element = |value: VReg| {
        let has_lanes_of_row = s.ty(value).element_bits() == 8 << isa().info(row).format;
        s.definition(value).filter(|&inst| has_lanes_of_row && s.is_no_colder(inst))?;
        Some((element(s, Splat::of(s, value)?)?, by_element(row)?))
    };
    match (as_element(a), as_element(b)) {
        (_, Some((lane, row))) => emit_with(s, row, result, accumulator, a, &lane),
        (Some((lane, row)), None) => emit_with(s, row, result, accumulator, b, &lane),
        (None, None) => emit_with(s, row, result, accumulator, a, &[b.into()]),
    }
}

/// What a product is added to or subtracted from.
#[derive(Clone, Copy)]
pub(super) struct Accumulator {
    pub(super) value: VReg,
    pub(super) subtracts: bool,
}

/// The whole product of narrow lanes.
#[derive(Clone, Copy)]
pub(super) struct LongProduct {
    factors: NarrowPair,
    narrow: Type,
}

impl LongProduct {
    fn of_factors(s: &Selector<'_>, factors @ [a, b]: [VReg; 2]) -> Option<Self> {
        let ty = s.ty(a);
        let pair = NarrowPair::of(s, factors).or_else(|| {
            // No instruction multiplies doublewords, so there it pays to narrow them first.
            let word = |value| {
                Narrow::of(s, value, false)
                    .filter(|narrow| narrow.is_upper() != Some(true))
                    .or_else(|| word_of(s, value))
            };
            (ty == Type::V2I64).then(|| NarrowPair::new([word(a)?, word(b)?], false))?
        })?;
        Some(Self { factors: pair, narrow: narrower(ty) })
    }

    /// The intrinsic `inst`, if it is `smull` or `umull`.
    pub(super) fn of_intrinsic(s: &Selector<'_>, inst: Inst) -> Option<Self> {
        let (row, groups) = rows::row_of(s, inst)?;
        let is_signed = SMULLv.contains(&row);
        let narrow = with_lanes(8 << SMULLv.place_of(row).or(UMULLv.place_of(row))?);
        let [a, b] = [1, 2].map(|place| groups[place][0]);
        let looked_through = [a, b].map(|vector| Narrow::factor(s, vector, false));
        let as_given = [a, b].map(|vector| Narrow::Half { vector, is_upper: false });
        let factors = NarrowPair::new(looked_through, is_signed).filter(|_| s.ty(a) == narrow && s.ty(b) == narrow);
        Some(Self { factors: factors.or(NarrowPair::new(as_given, is_signed))?, narrow })
    }

    pub(super) fn emit(self, s: &mut Selector<'_>, result: VReg, accumulator: Option<Accumulator>) {
        let families = match accumulator {
            None => MULTIPLY_LONG,
            Some(Accumulator { subtracts: false, .. }) => BySign { signed: SMLALv, unsigned: UMLALv },
            Some(Accumulator { subtracts: true, .. }) => BySign { signed: SMLSLv, unsigned: UMLSLv },
        };
        let NarrowPair { inputs, is_signed, is_upper } = self.factors;
        let row = families.row(is_signed, self.narrow);
        let accumulator = accumulator.map(|accumulator| accumulator.value);
        match (inputs, by_element(row)) {
            (
                [whole, Narrow::Splat(Splat::Lane { vector, lane })]
                | [Narrow::Splat(Splat::Lane { vector, lane }), whole],
                Some(row),
            ) => {
                let whole = whole.register(s, self.narrow);
                emit_with(s, on_half(row, is_upper), result, accumulator, whole, &[vector.into(), lane.into()]);
            }
            _ => {
                let [a, b] = inputs.map(|input| input.register(s, self.narrow));
                emit_with(s, on_half(row, is_upper), result, accumulator, a, &[b.into()]);
            }
        }
    }
}

/// The words of which the doublewords `value` are the extension by zeros, if a mask or a shift says so.
fn word_of(s: &Selector<'_>, value: VReg) -> Option<Narrow> {
    use Tree::*;
    match *s.shared_tree(value, 1) {
        And(_, input, Int(_, 0xffff_ffff)) => Some(Narrow::Bits { vector: input.value(), shift: 0 }),
        Lshr(_, input, Int(_, 32)) => Some(Narrow::Bits { vector: input.value(), shift: 32 }),
        And(_, _, Int(_, 0..=0xffff_ffff)) | Lshr(_, _, Int(_, 33..64)) | ZextHalf(..) => {
            Some(Narrow::Bits { vector: value, shift: 0 })
        }
        _ => None,
    }
}

/// Emits the sum or difference of `accumulator` and `product` as one instruction, if that is a product to be folded.
pub(super) fn accumulate(s: &mut Selector<'_>, result: VReg, accumulator: Accumulator, product: VReg) -> bool {
    let ty = s.ty(result);
    let long = match tree_with(s, product, &[O::G_MUL], 1) {
        Some(&Tree::Mul(_, a, b)) => {
            let factors = [a.value(), b.value()];
            let long = LongProduct::of_factors(s, factors);
            if let (None, Some(row)) = (long, for_lanes(if accumulator.subtracts { &MLSv } else { &MLAv }, ty)) {
                emit_product(s, row, result, Some(accumulator.value), factors);
                return true;
            }
            long
        }
        _ => s.foldable(product, O::G_INTRINSIC).and_then(|inst| LongProduct::of_intrinsic(s, inst)),
    };
    let long = long.filter(|long| 2 * long.narrow.element_bits() == ty.element_bits());
    long.map(|long| long.emit(s, result, Some(accumulator))).is_some()
}

pub(super) fn multiply(s: &mut Selector<'_>, inst: Inst) {
    let (result, factors) = (s.value(inst, 0), s.pair(inst));
    let ty = s.ty(result);
    if ty.has_floats() {
        emit_product(s, FMULv.by_width(ty.element()), result, None, factors);
    } else if let Some(long) = LongProduct::of_factors(s, factors) {
        long.emit(s, result, None);
    } else if let Some(row) = for_lanes(&MULv, ty) {
        emit_product(s, row, result, None, factors);
    } else {
        multiply_doublewords(s, result, factors);
    }
}

/// By words: `a * b = a.low * b.low + ((a.low * b.high + a.high * b.low) << 32)`.
fn multiply_doublewords(s: &mut Selector<'_>, result: VReg, factors: [VReg; 2]) {
    let (words, doublewords) = (Type::V4I32, Type::V2I64);
    let [a, b] = factors.map(|factor| s.register(factor));
    let swapped = s.compute(REV64vS, words, &[b.into()]);
    let crossed = s.compute(MULvS, words, &[a.into(), swapped.into()]);
    let middle = s.compute(UADDLPvS, doublewords, &[crossed.into()]);
    let high = s.compute(SHLvD, doublewords, &[middle.into(), 32.into()]);
    let [a_low, b_low] = [a, b].map(|factor| s.compute(XTNvS, words, &[factor.into()]));
    emit!(s, UMLALvS, result, high, a_low, b_low);
}

/// Selects `G_SMULH`, `G_UMULH` or `G_SMULH_ROUND` from the whole products of both halves.
pub(super) fn high_half(s: &mut Selector<'_>, inst: Inst) {
    let (opcode, result, factors @ [_, b]) = (s.opcode(inst), s.value(inst, 0), s.pair_with_constant_last(inst));
    let ty = s.ty(result);
    let bits = ty.element_bits();
    // `sqrdmulh` saturates where the square of the least number would wrap.
    if opcode == O::G_SMULH_ROUND
        && s.int(b).is_some_and(|factor| factor != -1 << (bits - 1))
        && let Some(row) = for_lanes(&SQRDMULHv, ty)
    {
        return emit_product(s, row, result, None, factors);
    }
    let [a, b] = factors.map(|factor| s.register(factor));
    let row = MULTIPLY_LONG.row(opcode != O::G_UMULH, ty);
    let [low, high] =
        [false, true].map(|is_upper| s.compute(on_half(row, is_upper), with_lanes(2 * bits), &[a.into(), b.into()]));
    if opcode == O::G_SMULH_ROUND {
        let (row, count) = (RSHRNv.by_size(ty), i64::from(bits - 1));
        let rounded = s.compute(row, ty, &[low.into(), count.into()]);
        emit!(s, on_half(row, true), result, rounded, high, count);
    } else {
        emit!(s, UZP2v.by_size(ty), result, low, high);
    }
}

/// Emits `a * b + addend`, or with `subtracts` `addend - a * b`, rounded once. A negated factor changes which.
fn emit_fused(s: &mut Selector<'_>, result: VReg, factors: [VReg; 2], addend: VReg, subtracts: bool) {
    let [(a, is_a_negated), (b, is_b_negated)] = factors.map(|factor| without_negation(s, factor));
    let family = if subtracts ^ is_a_negated ^ is_b_negated { FMLSv } else { FMLAv };
    emit_product(s, family.by_width(s.ty(result).element()), result, Some(addend), [a, b]);
}

pub(super) fn fuse(s: &mut Selector<'_>, inst: Inst) {
    emit_fused(s, s.value(inst, 0), s.pair(inst), s.value(inst, 3), false);
}

/// Selects a sum of floats together with a product, if both allow that.
pub(super) fn contract(s: &mut Selector<'_>, inst: Inst) -> bool {
    let (result, [a, b], subtracts) = (s.value(inst, 0), s.pair(inst), s.opcode(inst) == O::G_FSUB);
    match (fused_factors(s, inst, a), fused_factors(s, inst, b)) {
        (_, Some(factors)) => emit_fused(s, result, factors, a, subtracts),
        (Some(factors), None) if !subtracts => emit_fused(s, result, factors, b, false),
        _ => return false,
    }
    true
}
