//! Counts of the bits in lanes.

use mir_core::{Opcode as O, Type, VReg};
use mir_target_api::legalise::{Emitter, Operation};

use super::view;

/// Looks up the count of each nibble with `pshufb`, and adds up those of a lane.
pub(super) fn count_ones(e: &Emitter<'_>, value: VReg) -> VReg {
    let (ty, bytes) = (e.ty(value), view(e, value, Type::I8));
    let byte_type = e.ty(bytes);
    let ones_for_nibble: Vec<u8> = (0..ty.bytes()).map(|at| (at % 16).count_ones() as u8).collect();
    let table = e.constant_of_bytes(byte_type, &ones_for_nibble);
    let look_up = |nibbles: VReg| e.intrinsic("x86.ssse3.pshuf.b.128", &[byte_type], &[table, nibbles])[0];
    let in_bytes = e.add(look_up(e.and(bytes, 0xf)), look_up(e.lshr(bytes, 4)));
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
