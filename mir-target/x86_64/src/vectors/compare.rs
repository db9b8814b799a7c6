//! Comparisons of vectors. Integers have only "equal" and "signed greater".

use mir_core::Condition::{Eq, FOeq, FOne, FUeq, FUno, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
use mir_core::{Condition, Opcode as O, Type, VReg};
use mir_target_api::legalise::Emitter;

use super::view;
use crate::features::Features;
use crate::target::X86;

/// A comparison with lanes as wide as its inputs'.
pub(super) fn mask(e: &Emitter<'_>, condition: Condition, a: VReg, b: VReg) -> VReg {
    e.convert(O::G_SEXT, e.ty(a).as_int(), e.compare(condition, a, b))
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
            (Ugt, _) => mask(e, Sgt, e.xor(a, e.sign_bit(ty)), e.xor(b, e.sign_bit(ty))),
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
