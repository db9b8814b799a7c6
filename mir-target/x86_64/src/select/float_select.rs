//! A select between floats that a comparison of such floats decides, without a branch.
//!
//! No conditional move works on vector registers. But `cmpss` leaves its answer there, as all ones or all zeros:
//!
//! ```text
//! mask = cmpltss a, b        result = (mask & then) | (~mask & otherwise)
//! ```
//!
//! That costs a few cycles, where a branch on data would often be mispredicted. A select that is better as a branch has
//! become one already, in `select-to-branch`.

use mir_core::{Condition, FunctionFlags, Inst, Type, VReg};
use mir_target_api::opcode_families::Family;
use mir_target_api::{Selector, emit};

use super::vector::FLOAT_PREDICATES;
use crate::table::*;

/// The predicates below this number need no AVX.
const SSE_PREDICATES: i64 = 8;

/// Selects the `G_SELECT` `inst` of `f32` or `f64` by a mask, if it can.
pub(super) fn by_mask(s: &mut Selector<'_>, inst: Inst) -> bool {
    let [result, condition, then, otherwise] = [0, 1, 2, 3].map(|index| s.value(inst, index));
    let ty = s.ty(result);
    let Some((_, test, inputs)) = s.comparison(condition) else { return false };
    // Several selects on one condition share a branch. And the ordered predicates signal on any NaN.
    let is_strict = s.attributes.flags.contains(FunctionFlags::STRICT_FLOAT);
    if s.ty(inputs[0]) != ty || s.use_count(condition) != 1 || is_strict {
        return false;
    }
    let Some(mask) = compare(s, ty, test, inputs) else { return false };

    let (and, or) = ([ANDSSrr, ANDSDrr].by_width(ty), [ORSSrr, ORSDrr].by_width(ty));
    if s.int(otherwise) == Some(0) {
        emit!(s, and, result, mask, then);
    } else if s.int(then) == Some(0) {
        emit!(s, ANDNPSrr, result, mask, otherwise);
    } else {
        let if_true = s.compute(and, ty, &[then.into(), mask.into()]);
        let if_false = s.compute(ANDNPSrr, ty, &[mask.into(), otherwise.into()]);
        emit!(s, or, result, if_false, if_true);
    }
    true
}

/// Emits the mask for `test`, if SSE has a predicate for it with the inputs in either order.
fn compare(s: &mut Selector<'_>, ty: Type, test: Condition, [a, b]: [VReg; 2]) -> Option<VReg> {
    let predicate_for = |wanted: Condition| {
        let &(_, predicate) = FLOAT_PREDICATES.iter().find(|&&(known, _)| known == wanted)?;
        (predicate < SSE_PREDICATES).then_some(predicate)
    };
    let operands = match predicate_for(test) {
        Some(predicate) => [a.into(), b.into(), predicate.into()],
        None => [b.into(), a.into(), predicate_for(test.swapped())?.into()],
    };
    Some(s.compute([CMPSSrri, CMPSDrri].by_width(ty), ty, &operands))
}
