//! Scalar floats: fused products, and the negations that instructions take in.

use mir_core::{Inst, Opcode as O, VReg};
use mir_target_api::selection_helpers::fused_factors;
use mir_target_api::{Selector, Tree, emit};

use super::tree_with;
use crate::table::*;

/// The float or vector that `value` is or negates, and whether it negates it.
pub(super) fn without_negation(s: &Selector<'_>, value: VReg) -> (VReg, bool) {
    s.defined_by(value, O::G_FNEG).map_or((value, false), |negation| (s.value(negation, 1), true))
}

/// `a * b + addend`, rounded once, with either term perhaps negated.
struct Fused {
    factors: [VReg; 2],
    addend: VReg,
    negates_product: bool,
    negates_addend: bool,
}

impl Fused {
    fn of(s: &Selector<'_>, inst: Inst) -> Option<Self> {
        let (opcode, [a, b]) = (s.opcode(inst), s.pair(inst));
        let subtracts = opcode == O::G_FSUB;
        Some(match opcode {
            O::G_FMA | O::G_FMULADD => {
                Self { factors: [a, b], addend: s.value(inst, 3), negates_product: false, negates_addend: false }
            }
            _ if let Some(factors) = fused_factors(s, inst, b) => {
                Self { factors, addend: a, negates_product: subtracts, negates_addend: false }
            }
            _ => Self {
                factors: fused_factors(s, inst, a)?,
                addend: b,
                negates_product: false,
                negates_addend: subtracts,
            },
        })
    }

    fn emit(self, s: &mut Selector<'_>, result: VReg) {
        let [(a, is_a_negated), (b, is_b_negated)] = self.factors.map(|factor| without_negation(s, factor));
        let (addend, is_addend_negated) = without_negation(s, self.addend);
        let family = match (self.negates_product ^ is_a_negated ^ is_b_negated, self.negates_addend ^ is_addend_negated)
        {
            (false, false) => FMADD,
            (true, false) => FMSUB,
            (false, true) => FNMSUB,
            (true, true) => FNMADD,
        };
        emit!(s, family.by_width(s.ty(result)), result, a, b, addend);
    }
}

/// Selects `inst`, unless it is one row with the same operands.
pub(super) fn select(s: &mut Selector<'_>, inst: Inst) -> bool {
    let (result, input) = (s.value(inst, 0), s.value(inst, 1));
    let ty = s.ty(result);
    match s.opcode(inst) {
        O::G_FADD | O::G_FSUB | O::G_FMA | O::G_FMULADD if let Some(fused) = Fused::of(s, inst) => {
            fused.emit(s, result)
        }
        O::G_FNEG if let Some(&Tree::Fmul(_, a, b)) = tree_with(s, input, &[O::G_FMUL], 1) => {
            emit!(s, FNMUL.by_width(ty), result, a, b);
        }
        O::G_FABS if let Some(&Tree::Fsub(_, a, b)) = tree_with(s, input, &[O::G_FSUB], 1) => {
            emit!(s, FABD.by_width(ty), result, a, b);
        }
        _ => return false,
    }
    true
}
