//! Choosing among consecutive rows that differ only in their width.

use mir_core::{Opcode, Type};

/// Of two consecutive opcodes for 32 and 64 bits, the one for `bits`.
pub(crate) const fn sized(on_32_bits: Opcode, bits: u32) -> Opcode {
    on_32_bits.after((bits == 64) as usize)
}

/// Of two consecutive opcodes for 32 and 64 bits, the one for `ty`.
#[inline]
pub(crate) fn by_width(on_32_bits: Opcode, ty: Type) -> Opcode {
    sized(on_32_bits, ty.bits())
}

/// The place of the lanes of `ty` among those of 8, 16, 32 and 64 bits.
#[inline]
pub(crate) fn lane_size(ty: Type) -> usize {
    ty.element().bytes().ilog2() as usize
}
