//! Arithmetic and comparisons on vectors of 128 bits.
//!
//! The processor numbers lanes from the other end than the IR. So its "low" half has the IR's first lanes, and an
//! instruction that packs two vectors takes them in the other order.

use mir_core::{Condition, Inst, Opcode, Operand, Type, VReg};
use smallvec::SmallVec;

use super::lanes;
use super::products::{self, Sign};
use crate::table::*;
use crate::target::Power;
use mir_target_api::opcode_families::Family;
use mir_target_api::{Selector, emit};

impl Power {
    pub(super) fn select_vector(&self, s: &mut Selector<'_>, inst: Inst) -> bool {
        use Opcode as O;
        let result = s.value(inst, 0);
        let ty = s.ty(result);
        let inputs: SmallVec<[VReg; 3]> = s.inputs(inst).collect();
        match (s.opcode(inst), &inputs[..]) {
            (O::G_SPLAT, &[value]) => lanes::splat(self, s, result, value),
            (O::G_EXTRACT_LANE, &[vector, lane]) if let Some(lane) = s.int(lane) => {
                lanes::extract(s, result, vector, lane);
            }
            (O::G_INSERT_LANE, &[vector, value, lane]) if let Some(lane) = s.int(lane) => {
                lanes::insert(self, s, result, vector, value, lane);
            }
            (O::G_SHUFFLE, &[a, b]) if let Operand::Mask(id) = s.operands(inst)[3] => {
                let mask: SmallVec<[Option<u32>; 16]> = s.shuffle_mask(id).collect();
                lanes::shuffle(s, result, [a, b], &mask);
            }
            (O::G_ICMP | O::G_FCMP, &[a, b]) => compare(s, result, s.condition(inst), [a, b]),
            (O::G_SELECT, &[mask, then, otherwise]) => _ = emit!(s, XXSEL, result, otherwise, then, mask),
            (O::G_SEXT_HALF, &[a]) => {
                let unpack = if s.operands(inst)[2].imm() == Some(0) { VUPKL } else { VUPKH };
                emit!(s, unpack.by_size(s.ty(a)), result, a);
            }
            (O::G_ZEXT_HALF, &[a]) => {
                let from = s.ty(a);
                let merge = if s.operands(inst)[2].imm() == Some(0) { VMRGL } else { VMRGH };
                emit!(s, merge.by_size(from), result, s.new_int(from, 0), a);
            }
            (O::G_ZEXT_LOW, &[a]) => lanes::zero_extend(s, result, a),
            (O::G_PACK_SSAT, &[a, b]) => _ = emit!(s, [VPKSHSS, VPKSWSS, VPKSDSS].by_size(ty), result, b, a),
            (O::G_PACK_SUSAT, &[a, b]) => _ = emit!(s, [VPKSHUS, VPKSWUS, VPKSDUS].by_size(ty), result, b, a),
            (O::G_PACK_USAT, &[a, b]) => _ = emit!(s, [VPKUHUS, VPKUWUS, VPKUDUS].by_size(ty), result, b, a),
            (O::G_USDOT, &[unsigned, signed, sum]) => _ = emit!(s, VMSUMMBM, result, signed, unsigned, sum),
            (O::G_SMULH, &[a, b]) => products::high_halves(s, result, [a, b], Sign::Signed),
            (O::G_UMULH, &[a, b]) => products::high_halves(s, result, [a, b], Sign::Unsigned),
            (O::G_MUL, &[a, _]) if products::widening(s, result, a) => {}
            (O::G_TRUNC_PAIR, &[a, b]) => _ = emit!(s, VPACK.by_size(ty), result, b, a),
            (O::G_FMA | O::G_FMULADD, &[a, b, addend]) => multiply_add(s, result, [a, b], addend),
            // Halfwords have only a product with an addend.
            (O::G_MUL, &[a, b]) if ty == Type::V8I16 => _ = emit!(s, VMLADDUHM, result, a, b, s.new_int(ty, 0)),
            _ => return self.select_direct(s, inst),
        }
        true
    }
}

/// A fused multiplication overwrites its addend or a factor. One that nothing else reads needs no copy first.
fn multiply_add(s: &mut Selector<'_>, result: VReg, [a, b]: [VReg; 2], addend: VReg) {
    let (addend, [over_addend, over_factor]) = match s.foldable(addend, Opcode::G_FNEG) {
        Some(negation) => (s.value(negation, 1), [[XVMSUBASP, XVMSUBADP], [XVMSUBMSP, XVMSUBMDP]]),
        None => (addend, [[XVMADDASP, XVMADDADP], [XVMADDMSP, XVMADDMDP]]),
    };
    let ends_here = |value| s.use_count(value) == 1 && s.definition(value).is_some_and(|inst| s.is_no_colder(inst));
    let spare = [(a, b), (b, a)].into_iter().find(|&(factor, _)| ends_here(factor) && !ends_here(addend));
    let lane = s.ty(result).element();
    match spare {
        Some((factor, other)) => emit!(s, over_factor.by_width(lane), result, factor, other, addend),
        None => emit!(s, over_addend.by_width(lane), result, addend, a, b),
    };
}

/// How to compute a condition lane by lane.
struct Comparison {
    row: Opcode,
    /// Whether the row takes the inputs in the other order.
    is_swapped: bool,
    /// Whether the condition also holds where the first input is the lesser float.
    or_less: bool,
}

impl Comparison {
    /// The instructions test for equal, greater and at least. That serves one of each two opposite conditions.
    fn of(condition: Condition, ty: Type) -> Option<Self> {
        use Condition::*;
        let row = match condition {
            Eq => VCMPEQU.by_size(ty),
            Sgt | Slt => VCMPGTS.by_size(ty),
            Ugt | Ult => VCMPGTU.by_size(ty),
            FOeq => [XVCMPEQSP, XVCMPEQDP].by_width(ty.element()),
            FOgt | FOlt | FOne => float_greater(ty),
            FOge | FOle | FOrd => [XVCMPGESP, XVCMPGEDP].by_width(ty.element()),
            _ => return None,
        };
        let is_swapped = matches!(condition, Slt | Ult | FOlt | FOle);
        Some(Self { row, is_swapped, or_less: matches!(condition, FOne | FOrd) })
    }
}

fn float_greater(ty: Type) -> Opcode {
    [XVCMPGTSP, XVCMPGTDP].by_width(ty.element())
}

fn compare(s: &mut Selector<'_>, result: VReg, condition: Condition, inputs: [VReg; 2]) {
    let ty = s.ty(inputs[0]);
    let [a, b] = inputs.map(|input| s.register(input));
    let (comparison, is_inverse) = match Comparison::of(condition, ty) {
        Some(comparison) => (comparison, false),
        None => (Comparison::of(condition.inverse(), ty).expect("one of each opposite pair is listed"), true),
    };
    let [left, right] = if comparison.is_swapped { [b, a] } else { [a, b] };
    if !is_inverse && !comparison.or_less {
        emit!(s, comparison.row, result, left, right);
        return;
    }
    let first = s.compute(comparison.row, ty, &[left.into(), right.into()]);
    let second = if comparison.or_less { s.compute(float_greater(ty), ty, &[b.into(), a.into()]) } else { first };
    emit!(s, if is_inverse { XXLNOR } else { XXLOR }, result, first, second);
}
