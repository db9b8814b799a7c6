//! The intrinsics of SSE that generic operations express.

use mir_core::Condition::*;
use mir_core::{Condition, Opcode as O, Type, VReg};
use mir_target_api::legalise::{Emitter, Intrinsic, Values};

use super::{are_all, is_negative};
use crate::features::Features;
use crate::target::X86;
use crate::vectors::{in_low_lane, shift_all};

/// The conditions that SSE's `cmpps` has. AVX's has 32.
const SSE_CONDITIONS: i64 = 8;

impl X86 {
    /// `name` is without `x86.`.
    pub(super) fn rewrite_sse(&self, e: &Emitter<'_>, name: &str, call: &Intrinsic<'_>) -> Option<Values> {
        let (_, name) = name.split_once('.')?;
        let (&[ty], stem) = (call.results, name.split('.').next()?) else { return None };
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
            ("cmp", &[a, b, code])
                if !self.has(Features::AVX) && is_register(a) && ty.has_floats() && are_all(e, ty, &[a, b]) =>
            {
                let all = e.bitcast(ty, compare(e, e.int_of(code).filter(|&code| code >= SSE_CONDITIONS)?, a, b));
                if name.starts_with("cmp.p") { all } else { e.insert_lane(a, e.extract_lane(all, 0), 0) }
            }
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

/// The mask of the lanes for which AVX's condition of that number holds. The second sixteen differ only in signalling.
fn compare(e: &Emitter<'_>, code: i64, a: VReg, b: VReg) -> VReg {
    const NEVER: i64 = 11;
    const ALWAYS: i64 = 15;
    let ty = e.ty(a).as_int();
    let condition = match code % 16 {
        NEVER => return e.int(ty, 0),
        ALWAYS => return e.int(ty, -1),
        code @ ..NEVER => [FOeq, FOlt, FOle, FUno, FUne, FUge, FUgt, FOrd, FUeq, FUlt, FUle][code as usize],
        code => [FOne, FOge, FOgt][(code - NEVER - 1) as usize],
    };
    e.convert(O::G_SEXT, ty, e.compare(condition, a, b))
}
