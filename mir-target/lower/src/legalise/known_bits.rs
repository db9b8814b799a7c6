//! What is known of the upper bits of a value, from the few instructions that lead to it.
//!
//! The ranges of `vector-idioms` are more exact, but need a table that a walk fills. Known bits need none, so they
//! serve any value as soon as it is emitted, and at every level of optimisation.

use mir_core::{Function, Opcode as O, VReg};

use super::Emitter;

/// How many definitions are looked through.
const DEPTH: u32 = 4;

impl Emitter<'_> {
    /// How many of the upper bits of each lane are known to be zero.
    pub fn leading_zeros(&self, value: VReg) -> u32 {
        leading_zeros(&self.function(), value, DEPTH)
    }

    /// How many of the upper bits of each lane are known to equal the sign, itself included.
    pub fn sign_bits(&self, value: VReg) -> u32 {
        sign_bits(&self.function(), value, DEPTH)
    }
}

fn leading_zeros(function: &Function, value: VReg, depth: u32) -> u32 {
    let bits = function.ty(value).element_bits();
    if let Some(number) = function.int(value) {
        return if number < 0 { 0 } else { bits + number.leading_zeros() - 64 };
    }
    let Some(inst) = function.definition(value).filter(|_| depth > 0) else { return 0 };
    let of = |index| leading_zeros(function, function.value(inst, index), depth - 1);
    let input_bits = || function.ty(function.value(inst, 1)).element_bits();
    let count = || function.int(function.value(inst, 2)).map_or(0, |count| count.clamp(0, bits.into()) as u32);
    match function.opcode(inst) {
        O::G_EXTRACT_HALF => of(1),
        O::G_CONCAT => of(1).min(of(2)),
        O::G_ZEXT | O::G_ZEXT_LOW | O::G_TRUNC => (of(1) + bits).saturating_sub(input_bits()),
        O::G_ZEXT_HALF => bits / 2 + of(1),
        O::G_AND | O::G_UMIN => of(1).max(of(2)),
        O::G_OR | O::G_XOR | O::G_UMAX => of(1).min(of(2)),
        O::G_SELECT => of(2).min(of(3)),
        O::G_LSHR => (of(1) + count()).min(bits),
        O::G_UDIV | O::G_UREM => of(1),
        // A sum of vectors carries into at most one more bit.
        O::G_ADD if function.ty(value).is_vector() => of(1).min(of(2)).saturating_sub(1),
        _ => 0,
    }
}

fn sign_bits(function: &Function, value: VReg, depth: u32) -> u32 {
    let ty = function.ty(value);
    let bits = ty.element_bits();
    if let Some(number) = function.int(value) {
        return bits + (number ^ number >> 63).leading_zeros() - 64;
    }
    let Some(inst) = function.definition(value).filter(|_| depth > 0) else { return 1 };
    let of = |index| sign_bits(function, function.value(inst, index), depth - 1);
    let input_bits = || function.ty(function.value(inst, 1)).element_bits();
    let count = || function.int(function.value(inst, 2)).map_or(0, |count| count.clamp(0, bits.into()) as u32);
    let known = match function.opcode(inst) {
        O::G_EXTRACT_HALF => of(1),
        O::G_CONCAT => of(1).min(of(2)),
        O::G_SEXT | O::G_SEXT_LOW | O::G_TRUNC => (of(1) + bits).saturating_sub(input_bits()),
        O::G_SEXT_HALF => bits / 2 + of(1),
        O::G_ICMP | O::G_FCMP => bits,
        O::G_OR | O::G_XOR | O::G_SMIN | O::G_SMAX => of(1).min(of(2)),
        O::G_SELECT => of(2).min(of(3)),
        O::G_ASHR => (of(1) + count()).min(bits),
        O::G_ADD | O::G_SUB if ty.is_vector() => of(1).min(of(2)) - 1,
        _ => leading_zeros(function, value, depth),
    };
    known.max(1)
}
