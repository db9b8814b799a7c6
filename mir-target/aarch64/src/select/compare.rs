//! Comparisons, and the truth values and selects that come from flags.

use mir_core::{Condition, Inst, Opcode, Opcode as O, Operand, Type, VReg};
use mir_target_api::{Selector, Tree, emit};

use super::operands::{COMPARISON, Second};
use super::vector::WholeMaskTest;
use super::{or_zero, tree_with};
use crate::immediates::{is_high_addend, is_low_addend, logical};
use crate::registers::ZR;
use crate::table::*;

/// What the flags say once a truth value has been tested: it holds if either code does.
#[derive(Clone, Copy)]
pub(super) struct Test {
    pub(super) code: i64,
    /// Only two conditions on floats need a second code.
    pub(super) alternative: Option<i64>,
}

impl Test {
    fn on(code: i64) -> Self {
        Self { code, alternative: None }
    }

    /// Emits the truth value. `csinc d, n, zr, code` gives `n` if the code holds, and else 1.
    pub(super) fn set(self, s: &mut Selector<'_>, result: VReg) {
        let otherwise: Operand = match self.alternative {
            Some(code) => s.compute(CSINCW, Type::I1, &[ZR.into(), ZR.into(), cc::inverse(code).into()]).into(),
            None => ZR.into(),
        };
        emit!(s, CSINCW, result, otherwise, ZR, cc::inverse(self.code));
    }
}

/// The register whose lowest bit is the truth value `value`.
pub(super) fn holder_of_bit(s: &Selector<'_>, value: VReg) -> VReg {
    s.foldable(value, O::G_TRUNC).map_or(value, |truncation| s.value(truncation, 1))
}

/// Emits what sets the flags by the truth value `value`.
pub(super) fn test(s: &mut Selector<'_>, value: VReg) -> Test {
    if let Some((_, condition, inputs)) = s.comparison(value) {
        return compare(s, condition, inputs);
    }
    let (value, is_negated) = s.without_negation(value);
    emit!(s, TSTWri, holder_of_bit(s, value), 1);
    Test::on(if is_negated { cc::EQ } else { cc::NE })
}

/// Selects a comparison whose result is needed in a register.
pub(super) fn set(s: &mut Selector<'_>, inst: Inst) -> bool {
    let (condition, inputs) = s.compared(inst);
    compare(s, condition, inputs).set(s, s.value(inst, 0));
    true
}

fn compare(s: &mut Selector<'_>, condition: Condition, [a, b]: [VReg; 2]) -> Test {
    let ty = s.ty(a);
    match s.int(b) {
        Some(expected)
            if condition.is_equality()
                && let Some(test) = WholeMaskTest::of(s, a, expected) =>
        {
            let (summary, expected) = test.emit(s);
            emit!(s, CMPXri, summary, expected)
        }
        Some(0) if condition.is_float() => emit!(s, FCMPz.by_width(ty), a),
        _ if condition.is_float() => emit!(s, FCMP.by_width(ty), a, b),
        Some(0)
            if condition.is_equality()
                && let Some(&Tree::And(_, bits, mask)) = tree_with(s, a, &[O::G_AND], 1) =>
        {
            match *mask {
                Tree::Int(_, mask) if logical(ty.zero_extend(mask), ty.bits()).is_some() => {
                    emit!(s, TSTri.by_width(ty), bits, ty.zero_extend(mask) as i64)
                }
                _ => emit!(s, TSTrr.by_width(ty), bits, mask),
            }
        }
        Some(number) if is_low_addend(number) => emit!(s, CMPri.by_width(ty), a, number),
        Some(number) if is_high_addend(number) => emit!(s, CMPrh.by_width(ty), a, number),
        _ => {
            let (first, second, is_swapped) = Second::of_either(s, [a, b]);
            COMPARISON.emit(s, ty.bits(), &[first.into()], second);
            return codes_for(if is_swapped { condition.swapped() } else { condition });
        }
    };
    codes_for(condition)
}

/// An unordered comparison sets the carry and overflow flags.
fn codes_for(condition: Condition) -> Test {
    use Condition::*;
    Test::on(match condition {
        FOne => return Test { code: cc::MI, alternative: Some(cc::GT) },
        FUeq => return Test { code: cc::EQ, alternative: Some(cc::VS) },
        Eq | FOeq => cc::EQ,
        Ne | FUne => cc::NE,
        Slt | FUlt => cc::LT,
        Sge | FOge => cc::GE,
        Sgt | FOgt => cc::GT,
        Sle | FUle => cc::LE,
        Ult => cc::LO,
        Uge => cc::HS,
        Ugt | FUgt => cc::HI,
        Ule | FOle => cc::LS,
        FOlt => cc::MI,
        FUge => cc::PL,
        FOrd => cc::VC,
        FUno => cc::VS,
    })
}

/// A select can add one to its second input, invert it or negate it. This gives the rows that so make `value`, and
/// that input.
fn changed_arm(s: &Selector<'_>, value: VReg) -> Option<([Opcode; 2], Operand)> {
    use Tree::*;
    match (s.ty(value), s.int(value)) {
        (Type::I1, Some(-1)) => Some((CSINC, ZR.into())),
        (ty, _) if ty == Type::I1 || !ty.is_int() => None,
        (_, Some(1)) => Some((CSINC, ZR.into())),
        (_, Some(-1)) => Some((CSINV, ZR.into())),
        _ => match *tree_with(s, value, &[O::G_ADD, O::G_XOR, O::G_SUB], 1)? {
            Add(_, input, Int(_, 1)) => Some((CSINC, input.into())),
            Xor(_, input, Int(_, -1)) => Some((CSINV, input.into())),
            Sub(_, Int(_, 0), input) => Some((CSNEG, input.into())),
            _ => None,
        },
    }
}

/// Selects a `G_SELECT` on a truth value.
pub(super) fn select(s: &mut Selector<'_>, inst: Inst) {
    let [result, condition, then, otherwise] = [0, 1, 2, 3].map(|index| s.value(inst, index));
    let ty = s.ty(result);
    let (plain, [if_true, if_false]) = match ty {
        _ if ty.is_int() => (CSEL.by_width(ty), [or_zero(s, then), or_zero(s, otherwise)]),
        Type::F32 | Type::F64 => (FCSEL.by_width(ty), [then.into(), otherwise.into()]),
        // Nothing may come between a run of these, so their constants are made first.
        _ => (SELECT_V, [s.register(then).into(), s.register(otherwise).into()]),
    };
    let Test { code, alternative } = test(s, condition);
    if let Some(alternative) = alternative {
        let inner = s.compute(plain, ty, &[if_true, if_false, alternative.into()]);
        emit!(s, plain, result, if_true, inner, code);
    } else if let Some((family, input)) = changed_arm(s, otherwise) {
        emit!(s, family.by_width(ty), result, if_true, input, code);
    } else if let Some((family, input)) = changed_arm(s, then) {
        emit!(s, family.by_width(ty), result, if_false, input, cc::inverse(code));
    } else {
        emit!(s, plain, result, if_true, if_false, code);
    }
}
