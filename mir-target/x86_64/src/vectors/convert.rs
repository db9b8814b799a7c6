//! Conversions that change the width of lanes, and those of `half`.

use mir_core::{Condition, InstFlags, Opcode as O, Type, VReg};
use mir_target_api::legalise::{Emitter, Operation};

use super::compare::mask;
use crate::features::Features;
use crate::target::X86;

/// The immediate of `vcvtps2ph` that asks for the current rounding mode.
const ROUND_AS_SET: i64 = 4;

/// 2^31, the least float that no `i32` holds.
const PAST_SIGNED: f32 = 2_147_483_648.0;

/// The intrinsic for a conversion between two doubles and two lanes of 32 bits.
fn conversion_of_pair(opcode: O, ty: Type, from: Type) -> Option<&'static str> {
    Some(match (opcode, ty.element(), from.element()) {
        _ if ty.lanes() != 2 => return None,
        (O::G_FPEXT, Type::F64, Type::F32) => "x86.sse2.cvtps2pd",
        (O::G_SITOFP, Type::F64, Type::I32) => "x86.sse2.cvtdq2pd",
        (O::G_FPTRUNC, Type::F32, Type::F64) => "x86.sse2.cvtpd2ps",
        (O::G_FPTOSI, Type::I32, Type::F64) => "x86.sse2.cvttpd2dq",
        _ => return None,
    })
}

/// Emits a conversion for which [`X86::converts_itself`] holds.
pub(super) fn convert(e: &Emitter<'_>, opcode: O, ty: Type, value: VReg) -> VReg {
    let from = e.ty(value);
    if let Some(name) = conversion_of_pair(opcode, ty, from) {
        let register = ty.vector(128 / ty.element_bits());
        return e.join(ty, &e.intrinsic(name, &[register], &[value]));
    }
    // A scalar is converted beside zeros, which signal nothing.
    let in_register = |value: VReg, register: Type| match e.ty(value).is_vector() {
        true => e.parts(value)[0],
        false => e.insert_lane(e.int(register, 0), value, 0),
    };
    let first_lanes =
        |register: VReg| if ty.is_vector() { e.slice(register, 0, ty.lanes()) } else { e.extract_lane(register, 0) };
    if opcode == O::G_FPEXT {
        let halves = in_register(e.as_int(value), Type::V8I16);
        first_lanes(e.intrinsic("x86.f16c.widen", &[Type::F32.vector(ty.lanes().max(4))], &[halves])[0])
    } else {
        let arguments = [in_register(value, Type::V4F32), e.int(Type::I32, ROUND_AS_SET)];
        e.bitcast(ty, first_lanes(e.intrinsic("x86.f16c.narrow", &[Type::V8I16], &arguments)[0]))
    }
}

/// Both halves of a doubleword convert exactly, so only their sum is rounded.
pub(super) fn unsigned_to_floats(e: &Emitter<'_>, ty: Type, value: VReg) -> VReg {
    if e.leading_zeros(value) > 0 {
        return e.convert(O::G_SITOFP, ty, value);
    }
    let [high, low] = [e.lshr(value, 16), e.and(value, 0xffff)].map(|half| e.convert(O::G_SITOFP, ty, half));
    e.apply(O::G_FADD, &[e.apply(O::G_FMUL, &[high, e.like(high, 65536f32.to_bits())]), low])
}

/// Numbers from 2^31 up are lowered by that, which is exact, and get their top bit back after the signed conversion.
pub(super) fn floats_to_unsigned(e: &Emitter<'_>, ty: Type, value: VReg) -> VReg {
    let is_large = mask(e, Condition::FOge, value, e.like(value, PAST_SIGNED.to_bits()));
    let excess = e.bitcast(e.ty(value), e.and(is_large, PAST_SIGNED.to_bits()));
    e.xor(e.convert(O::G_FPTOSI, ty, e.apply(O::G_FSUB, &[value, excess])), e.shl(is_large, 31))
}

/// What is out of range converts to the least integer. That is inverted for large numbers, and cleared for NaNs.
pub(super) fn floats_to_saturated(e: &Emitter<'_>, ty: Type, value: VReg) -> VReg {
    let converted = e.intrinsic("x86.sse2.cvttps2dq", &[ty], &[value])[0];
    let is_too_large = mask(e, Condition::FOge, value, e.like(value, PAST_SIGNED.to_bits()));
    e.and(e.xor(converted, is_too_large), mask(e, Condition::FOrd, value, value))
}

impl X86 {
    /// Whether that is a conversion on a type that no register holds, and that an instruction does all the same.
    pub(crate) fn converts_itself(&self, opcode: O, ty: Type, from: Type) -> bool {
        let is_of_halves = matches!(
            (opcode, ty.element(), from.element()),
            (O::G_FPEXT, Type::F32, Type::F16) | (O::G_FPTRUNC, Type::F16, Type::F32)
        );
        let fills_a_register = !ty.is_vector() || matches!(ty.lanes(), 4 | 8);
        is_of_halves && fills_a_register && self.has(Features::F16C) || conversion_of_pair(opcode, ty, from).is_some()
    }

    /// `G_TRUNC_PAIR` as a packing, if there is one. Those saturate, so the lanes must fit or be made to.
    pub(super) fn pack(&self, e: &Emitter<'_>, operation: &Operation) -> Option<VReg> {
        let (ty, inputs) = (operation.ty(), operation.inputs());
        let bits = ty.element_bits();
        if bits > 16 {
            return None;
        }
        let fits_signed = operation.flags.contains(InstFlags::NO_SIGNED_WRAP)
            || inputs.iter().all(|&input| e.sign_bits(input) > bits);
        if fits_signed {
            return Some(e.emit(Operation::new(O::G_PACK_SSAT, ty, inputs)));
        }
        if !self.lowers_idiom(O::G_PACK_SUSAT, ty, e.ty(inputs[0])) {
            return Some(e.emit(Operation::new(O::G_PACK_SSAT, ty, &[0, 1].map(|at| low_word_signed(e, inputs[at])))));
        }
        let fits = operation.flags.contains(InstFlags::NO_UNSIGNED_WRAP);
        let cleared = [inputs[0], inputs[1]].map(|input| if fits { input } else { e.and(input, (1i64 << bits) - 1) });
        Some(e.emit(Operation::new(O::G_PACK_SUSAT, ty, &cleared)))
    }
}

/// The low word of each doubleword, extended by its sign. A shift to the right that made `value` is taken in.
fn low_word_signed(e: &Emitter<'_>, value: VReg) -> VReg {
    let shifted = {
        let function = e.function();
        let shift = function.defined_by(value, O::G_LSHR).or(function.defined_by(value, O::G_ASHR));
        shift.and_then(|shift| Some((function.value(shift, 1), function.int(function.value(shift, 2))?)))
    };
    let (source, count) = shifted.filter(|(_, count)| (0..=16).contains(count)).unwrap_or((value, 0));
    e.ashr(e.shl(source, 16 - count), 16)
}
