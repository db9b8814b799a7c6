//! Comparisons, and the truth values and selects that come from flags.

use mir_core::{Condition, Inst, Opcode, Operand, Type, VReg};

use super::operands::arithmetic_operand;
use super::{by_width, or_zero};
use crate::immediates::logical;
use crate::registers::ZR;
use crate::table::*;
use mir_target_api::{Selector, emit};

/// What the flags say once a truth value has been tested: it holds if either code does.
#[derive(Clone, Copy)]
pub(super) struct Test(pub(super) i64, pub(super) Option<i64>);

impl Test {
    /// Emits the truth value.
    pub(super) fn set(self, s: &mut Selector<'_>, result: VReg) {
        let otherwise: Operand = match self.1 {
            Some(code) => s.compute(CSINCW, Type::I1, &[ZR.into(), ZR.into(), (code ^ 1).into()]).into(),
            None => ZR.into(),
        };
        emit!(s, CSINCW, result, otherwise, ZR, self.0 ^ 1);
    }
}

/// Emits what sets the flags by the truth value `value`.
pub(super) fn test(s: &mut Selector<'_>, value: VReg) -> Test {
    if let Some((_, condition, inputs)) = s.comparison(value) {
        return compare(s, condition, inputs);
    }
    let (value, is_negated) = s.without_negation(value);
    emit!(s, TSTWri, s.foldable(value, Opcode::G_TRUNC).map_or(value, |def| s.value(def, 1)), 1);
    Test(if is_negated { cc::EQ } else { cc::NE }, None)
}

pub(super) fn set(s: &mut Selector<'_>, inst: Inst) -> bool {
    let (condition, inputs) = s.compared(inst);
    compare(s, condition, inputs).set(s, s.value(inst, 0));
    true
}

fn compare(s: &mut Selector<'_>, mut condition: Condition, [a, b]: [VReg; 2]) -> Test {
    let ty = s.ty(a);
    let tested =
        s.foldable(a, Opcode::G_AND).filter(|_| condition.is_equality()).map(|and| s.pair_with_constant_last(and));
    match (s.int(b), tested) {
        (Some(0), _) if condition.is_float() => _ = emit!(s, by_width(FCMPSz, ty), a),
        _ if condition.is_float() => _ = emit!(s, by_width(FCMPS, ty), a, b),
        (Some(0), Some([bits, mask])) => {
            match s.int(mask).map(|mask| ty.zero_extend(mask)).filter(|&mask| logical(mask, ty.bits()).is_some()) {
                Some(mask) => _ = emit!(s, by_width(TSTWri, ty), bits, mask as i64),
                None => _ = emit!(s, by_width(TSTWrr, ty), bits, mask),
            }
        }
        (Some(number @ -4095..=4095), _) => _ = emit!(s, by_width(CMPWri, ty), a, number),
        (Some(number), _) if number % 4096 == 0 && number.unsigned_abs() < 1 << 24 => {
            _ = emit!(s, by_width(CMPWrh, ty), a, number)
        }
        _ => {
            let (first, (distance, rest)) = match (arithmetic_operand(s, b), arithmetic_operand(s, a)) {
                (None, Some(operand)) => {
                    condition = condition.swapped();
                    (b, operand)
                }
                (operand, _) => (a, operand.unwrap_or((0, smallvec::smallvec![b.into()]))),
            };
            s.emit(by_width(CMPWrr, ty).after(distance), &[&[first.into()], &rest[..]].concat());
        }
    }
    codes_for(condition)
}

/// An unordered comparison sets the carry and overflow flags.
fn codes_for(condition: Condition) -> Test {
    use Condition::*;
    let code = match condition {
        FOne => return Test(cc::MI, Some(cc::GT)),
        FUeq => return Test(cc::EQ, Some(cc::VS)),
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
    };
    Test(code, None)
}

/// The row that changes its second input into `value`, and that input: it can add one, invert or negate.
fn changed_arm(s: &Selector<'_>, value: VReg) -> Option<(Opcode, Operand)> {
    let pair = |opcode| s.foldable(value, opcode).map(|def| s.pair(def));
    match s.int(value) {
        Some(-1) if s.ty(value) == Type::I1 => Some((CSINCW, ZR.into())),
        _ if s.ty(value) == Type::I1 => None,
        Some(1) => Some((CSINCW, ZR.into())),
        Some(-1) => Some((CSINVW, ZR.into())),
        _ if let Some([a, _]) = pair(Opcode::G_ADD).filter(|[_, b]| s.int(*b) == Some(1)) => Some((CSINCW, a.into())),
        _ if let Some([a, _]) = pair(Opcode::G_XOR).filter(|[_, b]| s.int(*b) == Some(-1)) => Some((CSINVW, a.into())),
        _ => pair(Opcode::G_SUB).filter(|[a, _]| s.int(*a) == Some(0)).map(|[_, b]| (CSNEGW, b.into())),
    }
}

pub(super) fn select(s: &mut Selector<'_>, inst: Inst) {
    let [result, condition, then, otherwise] = [0, 1, 2, 3].map(|index| s.value(inst, index));
    let ty = s.ty(result);
    let (plain, arms) = match ty {
        _ if ty.is_int() => (by_width(CSELW, ty), [or_zero(s, then), or_zero(s, otherwise)]),
        Type::F32 | Type::F64 => (by_width(FCSELS, ty), [then.into(), otherwise.into()]),
        // Nothing may come between a run of these, so their constants are made first.
        _ => (SELECT_V, [s.register(then).into(), s.register(otherwise).into()]),
    };
    match test(s, condition) {
        Test(code, Some(second)) => {
            let inner = s.compute(plain, ty, &[arms[0], arms[1], second.into()]);
            emit!(s, plain, result, arms[0], inner, code)
        }
        Test(code, None)
            if ty.is_int()
                && let Some((row, input)) = changed_arm(s, otherwise) =>
        {
            emit!(s, by_width(row, ty), result, arms[0], input, code)
        }
        Test(code, None)
            if ty.is_int()
                && let Some((row, input)) = changed_arm(s, then) =>
        {
            emit!(s, by_width(row, ty), result, arms[1], input, code ^ 1)
        }
        Test(code, None) => emit!(s, plain, result, arms[0], arms[1], code),
    };
}
