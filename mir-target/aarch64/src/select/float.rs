//! Scalar floats.

use mir_core::{Inst, Opcode as O};
use mir_target_api::common::fused_factors;
use mir_target_api::{Selector, emit};

use crate::table::*;

/// Selects a sum together with a product, if both allow that.
pub(super) fn select(s: &mut Selector<'_>, inst: Inst) -> bool {
    let opcode = s.opcode(inst);
    if !matches!(opcode, O::G_FADD | O::G_FSUB) {
        return false;
    }
    let (result, [a, b]) = (s.value(inst, 0), s.pair(inst));
    let (family, [left, right], addend) = match (opcode, fused_factors(s, inst, a), fused_factors(s, inst, b)) {
        (O::G_FSUB, _, Some(factors)) => (FMSUB, factors, a),
        (O::G_FADD, _, Some(factors)) => (FMADD, factors, a),
        (O::G_FADD, Some(factors), None) => (FMADD, factors, b),
        _ => return false,
    };
    emit!(s, family.by_width(s.ty(result)), result, left, right, addend);
    true
}
