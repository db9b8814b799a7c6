//! Functions of a byte that are two look-ups with `pshufb`, one for each nibble.

use mir_core::{Opcode as O, Type, VReg};
use mir_target_api::legalise::{Emitter, Operation};

use super::view;

/// `function` of each of `nibbles`, which are bytes below 16.
fn look_up(e: &Emitter<'_>, nibbles: VReg, function: impl Fn(u8) -> u8) -> VReg {
    let ty = e.ty(nibbles);
    let table: Vec<u8> = (0..ty.bytes()).map(|at| function(at as u8 % 16)).collect();
    e.intrinsic("x86.ssse3.pshuf.b.128", &[ty], &[e.constant_of_bytes(ty, &table), nibbles])[0]
}

/// For each byte, the sum of `function` of its low nibble and of its high one, each in its place in the byte.
fn sum_over_nibbles(e: &Emitter<'_>, bytes: VReg, function: fn(u8) -> u8) -> VReg {
    e.add(look_up(e, e.and(bytes, 0xf), function), look_up(e, e.lshr(bytes, 4), |nibble| function(nibble << 4)))
}

pub(super) fn reverse_bits(e: &Emitter<'_>, value: VReg) -> VReg {
    let bytes = view(e, e.apply(O::G_BSWAP, &[value]), Type::I8);
    e.bitcast(e.ty(value), sum_over_nibbles(e, bytes, u8::reverse_bits))
}

/// Counts the ones of each byte, and adds up the counts of a lane.
pub(super) fn count_ones(e: &Emitter<'_>, value: VReg) -> VReg {
    let (ty, bytes) = (e.ty(value), view(e, value, Type::I8));
    let in_bytes = sum_over_nibbles(e, bytes, |byte| byte.count_ones() as u8);
    let in_words = || {
        let words = Type::I16.vector(ty.bits() / 16);
        e.intrinsic("x86.ssse3.pmadd.ub.sw.128", &[words], &[in_bytes, e.like(bytes, 1)])[0]
    };
    match ty.element_bits() {
        8 => in_bytes,
        16 => in_words(),
        32 => {
            let words = in_words();
            e.emit(Operation::new(O::G_SDOT, ty, &[words, e.like(words, 1), e.int(ty, 0)]))
        }
        _ => e.emit(Operation::new(O::G_UADD_GROUPS, ty, &[in_bytes, e.int(ty, 0)])),
    }
}
