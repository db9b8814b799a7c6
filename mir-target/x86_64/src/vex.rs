//! The VEX forms of SSE's instructions, on 128 and on 256 bits. They follow from the rows of the table.
//!
//! ```text
//! PADDDrr     d:vec128 = t(tied), r       paddd  %xmm2, %xmm0
//! VPADDDrr    d:vec128 = r, r             vpaddd %xmm2, %xmm1, %xmm0
//! VPADDDYrr   d:vec256 = r, r             vpaddd %ymm2, %ymm1, %ymm0
//! ```
//!
//! All three have the same list of operands, so a pattern names only the first.

use mir_core::{Opcode, Shape, Type};

use crate::rows::table;

/// The VEX form of `opcode` on 128 bits, or `opcode` itself if it has none.
pub(crate) fn vex(opcode: Opcode) -> Opcode {
    opcode.target_row().map_or(opcode, |row| table().vex_for_row[row])
}

/// The form of `opcode` on 256 bits.
pub(crate) fn ymm(opcode: Opcode) -> Opcode {
    try_ymm(opcode).expect("the instruction has a form on 256 bits")
}

pub(crate) fn try_ymm(opcode: Opcode) -> Option<Opcode> {
    table().ymm_for_row[opcode.target_row()?]
}

/// The form of `opcode` for registers as wide as `ty`.
pub(crate) fn at_width(opcode: Opcode, ty: Type) -> Opcode {
    if ty.bits() == 256 { ymm(opcode) } else { opcode }
}

/// The opcode that the table names for `opcode`: the one that it is a VEX form of, or else itself.
#[inline]
pub(crate) fn written(opcode: Opcode) -> Opcode {
    opcode.target_row().map_or(opcode, |row| table().written_for_row[row])
}

/// Whether `opcode` overwrites an input, which its VEX form would not.
pub(crate) fn has_tied_input(opcode: Opcode) -> bool {
    table().isa.info(opcode).operands.iter().any(|shape| matches!(shape, Shape::Tied(..)))
}
