//! The intrinsics of SSE that generic operations express.

use mir_core::Condition::FUne;
use mir_core::{Condition, Opcode as O, Type, VReg};
use mir_target_api::legalise::{Emitter, Intrinsic, Values};

use super::{are_all, is_negative};
use crate::target::X86;
use crate::vectors::{in_low_lane, shift_all};

impl X86 {
    /// `name` is without `x86.`.
    pub(super) fn rewrite_sse(&self, e: &Emitter<'_>, name: &str, call: &Intrinsic<'_>) -> Option<Values> {
        let (_, name) = name.split_once('.')?;
        let &[ty] = call.results else { return None };
        let stem = name.split('.').next()?;
        let is_register = |value: VReg| self.is_vector_register(e.ty(value));
        let value = match (stem, call.arguments) {
            ("pslli" | "psrli" | "psrai", &[value, count])
                if is_register(value)
                    && e.ty(value) == ty
                    && !ty.has_floats()
                    && ty.element_bits() > 8
                    && e.ty(count) == Type::I32 =>
            {
                let opcode = match stem {
                    "pslli" => O::G_SHL,
                    "psrli" => O::G_LSHR,
                    _ => O::G_ASHR,
                };
                match e.int_of(count).map(|count| count as u32) {
                    Some(count) if count < ty.element_bits() => e.apply(opcode, &[value, e.like(value, count)]),
                    _ => shift_all(e, opcode, value, in_low_lane(e, count)),
                }
            }
            ("pblendvb" | "blendvps" | "blendvpd", &[otherwise, then, signs])
                if is_register(then) && are_all(e, ty, call.arguments) =>
            {
                e.select(is_negative(e, signs), then, otherwise)
            }
            // `comieq` and its like compare the first lanes.
            (_, &[a, b]) if is_register(a) && e.ty(a).has_floats() && e.ty(a) == e.ty(b) && ty == Type::I32 => {
                let relation = stem.trim_start_matches('u').strip_prefix("comi")?;
                let condition = if relation == "neq" { FUne } else { Condition::from_name(&format!("fo{relation}"))? };
                e.zext(ty, e.compare(condition, e.extract_lane(a, 0), e.extract_lane(b, 0)))
            }
            _ => return None,
        };
        Some(Values::from([value]))
    }
}
