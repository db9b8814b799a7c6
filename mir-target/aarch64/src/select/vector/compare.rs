//! Comparisons of vectors, and what is done with their masks, whose lanes are all ones or all zeros.

use mir_core::{Condition, Constant, Inst, Opcode, Opcode as O, Type, VReg};
use mir_target_api::{Selector, Tree, emit};

use crate::select::operands::is_low_mask;
use crate::select::tree_with;
use crate::table::*;

pub(super) fn select(s: &mut Selector<'_>, inst: Inst) {
    let (condition, inputs) = s.compared(inst);
    emit(s, s.value(inst, 0), condition, inputs);
}

/// Whether the instructions have only the inverse of `condition`.
fn needs_inversion(condition: Condition) -> bool {
    use Condition::*;
    matches!(condition, Ne | FUne | FUeq | FUno | FUlt | FUle | FUgt | FUge)
}

pub(super) fn emit(s: &mut Selector<'_>, result: VReg, condition: Condition, [a, b]: [VReg; 2]) {
    use Condition::*;
    let ty = s.ty(result);
    let row = |family: &[Opcode]| for_lanes(family, ty).expect("the comparison is legal");
    let against_zero: Option<&[Opcode]> = match (condition, s.int(b)) {
        (Ne, Some(0)) => {
            let [bits, mask] = match tree_with(s, a, &[O::G_AND], 1) {
                Some(&Tree::And(_, bits, mask)) => [bits.value(), mask.value()],
                _ => [a, a],
            };
            emit!(s, row(&CMTSTv), result, bits, mask);
            return;
        }
        (Eq, Some(0)) => Some(&CMEQzv),
        (Sgt, Some(0)) => Some(&CMGTzv),
        (Sge, Some(0)) | (Sgt, Some(-1)) => Some(&CMGEzv),
        (Slt, Some(0)) => Some(&CMLTzv),
        (Sle, Some(0)) | (Slt, Some(1)) => Some(&CMLEzv),
        (FOeq, Some(0)) => Some(&FCMEQzv),
        (FOgt, Some(0)) => Some(&FCMGTzv),
        (FOge, Some(0)) => Some(&FCMGEzv),
        (FOlt, Some(0)) => Some(&FCMLTzv),
        (FOle, Some(0)) => Some(&FCMLEzv),
        _ => None,
    };
    if let Some(family) = against_zero {
        emit!(s, row(family), result, a);
        return;
    }
    let family: &[Opcode] = match condition {
        Eq => &CMEQv,
        Sgt => &CMGTv,
        Sge => &CMGEv,
        Ugt => &CMHIv,
        Uge => &CMHSv,
        FOeq => &FCMEQv,
        FOgt => &FCMGTv,
        FOge => &FCMGEv,
        Slt | Sle | Ult | Ule | FOlt | FOle => return emit(s, result, condition.swapped(), [b, a]),
        FOne | FOrd => {
            let above = mask_of(s, ty, if condition == FOne { FOgt } else { FOge }, [a, b]);
            let below = mask_of(s, ty, FOlt, [a, b]);
            emit!(s, ORRv, result, above, below);
            return;
        }
        Ne | FUne | FUeq | FUno | FUlt | FUle | FUgt | FUge => {
            emit!(s, NOTv, result, mask_of(s, ty, condition.inverse(), [a, b]));
            return;
        }
    };
    emit!(s, row(family), result, a, b);
}

fn mask_of(s: &mut Selector<'_>, ty: Type, condition: Condition, inputs: [VReg; 2]) -> VReg {
    let mask = s.temporary(ty);
    emit(s, mask, condition, inputs);
    mask
}

/// Selects a `G_SELECT` by a mask. Exchanging its arms saves an inversion.
pub(super) fn blend(s: &mut Selector<'_>, inst: Inst) {
    let [result, mask, then, otherwise] = [0, 1, 2, 3].map(|index| s.value(inst, index));
    match (tree_with(s, mask, &[O::G_ICMP, O::G_FCMP], 1), s.without_negation(mask)) {
        (Some(&Tree::Compare(node, condition, a, b)), _)
            if needs_inversion(condition) && !(condition == Condition::Ne && matches!(b, Tree::Int(_, 0))) =>
        {
            let inverse = mask_of(s, node.ty, condition.inverse(), [a.value(), b.value()]);
            emit!(s, BSLv, result, inverse, otherwise, then);
        }
        (_, (inverse, true)) => emit_blend(s, result, inverse, [otherwise, then]),
        _ => emit_blend(s, result, mask, [then, otherwise]),
    }
}

/// Emits the bits of `then` where `mask` has ones, and else those of `otherwise`. Each of three instructions overwrites
/// another input, so one is chosen that needs no copy.
pub(super) fn emit_blend(s: &mut Selector<'_>, result: VReg, mask: VReg, [then, otherwise]: [VReg; 2]) {
    let dies = |value: VReg| s.use_count(value) == 1 && s.definition(value).is_some_and(|inst| s.is_here(inst));
    // A value that a loop carries should stay in its register.
    let is_carried = |value: VReg| {
        s.defined_by(value, O::PHI).is_some_and(|phi| s.is_here(phi) && s.inputs(phi).any(|input| input == result))
    };
    let best = [otherwise, then].into_iter().find(|&arm| is_carried(arm));
    match best.or([mask, otherwise, then].into_iter().find(|&value| dies(value))) {
        Some(kept) if kept == otherwise => emit!(s, BITv, result, otherwise, then, mask),
        Some(kept) if kept == then => emit!(s, BIFv, result, then, otherwise, mask),
        _ => emit!(s, BSLv, result, mask, then, otherwise),
    };
}

/// Whether each lane of `value` is plainly all ones or all zeros.
fn is_mask(s: &Selector<'_>, value: VReg) -> bool {
    fn holds(tree: &Tree<'_>) -> bool {
        use Tree::*;
        match *tree {
            Compare(..) | Int(_, 0 | -1) => true,
            And(_, a, b) | Or(_, a, b) | Xor(_, a, b) | TruncPair(_, a, b) => holds(a) && holds(b),
            _ => false,
        }
    }
    holds(s.shared_tree(value, 4))
}

/// The mask of the lanes of `vector` that are negative.
fn signs(s: &mut Selector<'_>, vector: VReg) -> VReg {
    let ty = s.ty(vector).as_int();
    if is_mask(s, vector) { vector } else { s.compute(CMLTzv.by_size(ty), ty, &[vector.into()]) }
}

/// Selects `G_MASK_BITS`: each lane keeps the bit of its own number, and the lanes are added up.
pub(super) fn mask_bits(s: &mut Selector<'_>, inst: Inst) {
    let (result, vector) = (s.value(inst, 0), s.value(inst, 1));
    let ty = s.ty(vector).as_int();
    let lane_bytes = ty.element().bytes() as usize;
    let weights: [u8; 16] =
        std::array::from_fn(|place| if place % lane_bytes == 0 { 1 << (place / lane_bytes % 8) } else { 0 });
    let weights = s.add_bytes(&weights);
    let weights = s.new_constant(ty, Constant::Bytes(weights));
    let mask = signs(s, vector);
    let mut bits = s.compute(ANDv, ty, &[mask.into(), weights.into()]);
    // A byte holds only eight bits, so those of the upper half become the high bytes of wider lanes.
    if ty == Type::V16I8 {
        let upper = s.compute(EXTv, ty, &[bits.into(), bits.into(), 8.into()]);
        bits = s.compute(ZIP1vB, ty, &[bits.into(), upper.into()]);
    }
    let sum = s.compute(ADDVvH, Type::V8I16, &[bits.into()]);
    emit!(s, UMOVvH, result, sum, 0);
}

/// A comparison of gathered sign bits that asks whether none or all of them are set, and so need not gather them.
#[derive(Clone, Copy)]
pub(crate) struct WholeMaskTest {
    vector: VReg,
    /// Whether only the lower half of the lanes counts.
    is_short: bool,
    asks_for_all: bool,
}

impl WholeMaskTest {
    /// The test that `bits == expected` is.
    #[inline]
    pub(crate) fn of(s: &Selector<'_>, mut bits: VReg, expected: i64) -> Option<Self> {
        // A narrow integer is cut out of the bits and extended again to be compared.
        let mut kept = s.ty(bits).bits();
        let expected = s.ty(bits).zero_extend(expected);
        let vector = loop {
            let inst = s.definition(bits).filter(|_| s.use_count(bits) == 1)?;
            kept = kept.min(match s.opcode(inst) {
                O::G_MASK_BITS => break s.value(inst, 1),
                O::G_ZEXT | O::G_TRUNC => s.ty(s.value(inst, 1)).bits(),
                O::G_AND => s.int(s.value(inst, 2)).filter(|&mask| is_low_mask(mask as u64))?.count_ones(),
                _ => return None,
            });
            bits = s.value(inst, 1);
        };
        let lanes = s.ty(vector).lanes();
        let counted = kept.min(lanes);
        let is_whole = (counted == lanes || 2 * counted == lanes) && [0, (1 << counted) - 1].contains(&expected);
        is_whole.then_some(Self { vector, is_short: counted < lanes, asks_for_all: expected != 0 })
    }

    /// Emits a doubleword, and gives it with the number that it equals just if the test holds.
    pub(crate) fn emit(self, s: &mut Selector<'_>) -> (VReg, i64) {
        let mut mask = signs(s, self.vector);
        if !self.is_short {
            let row = if self.asks_for_all { UMINPvB } else { UMAXPvB };
            mask = s.compute(row, Type::V16I8, &[mask.into(), mask.into()]);
        }
        (s.compute(FMOVDX, Type::I64, &[mask.into()]), if self.asks_for_all { -1 } else { 0 })
    }
}
