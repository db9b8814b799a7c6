//! Comparisons of vectors. Integers have only "equal" and "signed greater".

use mir_core::Condition::*;
use mir_core::{Condition, FunctionFlags, Opcode as O, Type, VReg};
use mir_target_api::legalise::{Emitter, Operation};

use super::view;
use crate::features::Features;
use crate::target::X86;

/// A comparison with lanes as wide as its inputs'.
pub(super) fn mask(e: &Emitter<'_>, condition: Condition, a: VReg, b: VReg) -> VReg {
    e.convert(O::G_SEXT, e.ty(a).as_int(), e.compare(condition, a, b))
}

/// Maps unsigned lanes to signed ones in the same order. That is adding the sign bit, so a test of a range, which adds a
/// constant already, gets it for nothing.
fn with_sign_flipped(e: &Emitter<'_>, value: VReg) -> VReg {
    let sign = e.sign_bit(e.ty(value));
    let adds_constant = {
        let function = e.function();
        function.defined_by(value, O::G_ADD).is_some_and(|sum| function.int(function.value(sum, 2)).is_some())
    };
    if adds_constant { e.add(value, sign) } else { e.xor(value, sign) }
}

/// A choice of the lesser or greater of two floats as one instruction. `minps` is exactly `a < b ? a : b`.
pub(super) fn float_extreme(e: &Emitter<'_>, select: &Operation) -> Option<VReg> {
    let (ty, &[mask, then, otherwise]) = (select.ty(), select.inputs()) else { return None };
    let (condition, [a, b]) = {
        let function = e.function();
        // The instructions signal on any NaN.
        let may_signal = !function.attributes.flags.contains(FunctionFlags::STRICT_FLOAT);
        let comparison = function.defined_by(mask, O::G_FCMP).filter(|_| may_signal)?;
        (function.condition(comparison), [2, 3].map(|place| function.value(comparison, place)))
    };
    let ([lesser, greater], [then, otherwise]) = match condition {
        FOlt => ([a, b], [then, otherwise]),
        FOgt => ([b, a], [then, otherwise]),
        FUge => ([a, b], [otherwise, then]),
        FUle => ([b, a], [otherwise, then]),
        _ => return None,
    };
    let is_same = |x: VReg, y: VReg| x == y || e.int_of(x).is_some() && e.int_of(x) == e.int_of(y);
    let names = match () {
        _ if e.ty(a) != ty => return None,
        _ if is_same(then, lesser) && is_same(otherwise, greater) => ["x86.sse.min.ps", "x86.sse2.min.pd"],
        _ if is_same(then, greater) && is_same(otherwise, lesser) => ["x86.sse.max.ps", "x86.sse2.max.pd"],
        _ => return None,
    };
    Some(e.intrinsic(names[usize::from(ty.element() == Type::F64)], &[ty], &[then, otherwise])[0])
}

impl X86 {
    /// The mask of a comparison of integers, unless one instruction gives it.
    pub(super) fn compare_integers(&self, e: &Emitter<'_>, condition: Condition, a: VReg, b: VReg) -> Option<VReg> {
        let ty = e.ty(a);
        let halves = |value| view(e, value, Type::I32);
        let spread = |value, lanes: [u32; 4]| e.bitcast(ty, e.shuffle(value, value, lanes.map(Some)));
        let greatest = (1i128 << (ty.element_bits() - 1)) - 1;
        // A constant that can be stepped either way, as a signed or an unsigned number, without wrapping.
        let inner =
            e.int_of(b).filter(|&bound| !matches!(bound, 0 | -1) && (-greatest..greatest).contains(&bound.into()));
        Some(match (condition, inner) {
            (Eq, _) if ty == Type::V2I64 && !self.has(Features::SSE4_1) => {
                let equal = mask(e, Eq, halves(a), halves(b));
                e.and(e.bitcast(ty, equal), spread(equal, [1, 0, 3, 2]))
            }
            (Sgt, _) if ty == Type::V2I64 && !self.has(Features::SSE4_2) => {
                if e.int_of(a) == Some(0) {
                    return Some(e.sign_mask(b));
                }
                // Where the upper halves are equal, the borrow of the lower ones fills the difference's.
                let borrowed = e.and(halves(e.sub(b, a)), mask(e, Eq, halves(a), halves(b)));
                spread(e.or(borrowed, mask(e, Sgt, halves(a), halves(b))), [1, 1, 3, 3])
            }
            (Eq | Sgt, _) => return None,
            (Sge, Some(bound)) => mask(e, Sgt, a, e.int(ty, bound - 1)),
            (Sle, Some(bound)) => mask(e, Sgt, e.int(ty, bound + 1), a),
            (Slt | Ult | Uge, _) => mask(e, condition.swapped(), b, a),
            (Ule, _) if self.has_row(O::G_UMIN, ty) => mask(e, Eq, e.apply(O::G_UMIN, &[a, b]), a),
            (Ule, _) if self.has_row(O::G_USUBSAT, ty) => mask(e, Eq, e.apply(O::G_USUBSAT, &[a, b]), e.like(a, 0)),
            (Ugt, _) if e.leading_zeros(a) > 0 && e.leading_zeros(b) > 0 => mask(e, Sgt, a, b),
            (Ugt, _) => mask(e, Sgt, with_sign_flipped(e, a), with_sign_flipped(e, b)),
            (Ne | Sge | Sle | Ule, _) => e.not(mask(e, condition.inverse(), a, b)),
            _ => return None,
        })
    }

    /// The mask of a comparison of floats, unless one instruction gives it.
    pub(super) fn compare_floats(&self, e: &Emitter<'_>, condition: Condition, a: VReg, b: VReg) -> Option<VReg> {
        if !matches!(condition, FUeq | FOne) || self.has(Features::AVX) {
            return None;
        }
        let either = e.or(mask(e, FOeq, a, b), mask(e, FUno, a, b));
        Some(if condition == FUeq { either } else { e.not(either) })
    }
}
