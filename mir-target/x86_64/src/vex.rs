//! The VEX forms of SSE's instructions, on 128 and on 256 bits. They follow from the rows of the table.
//!
//! ```text
//! PADDDrr     d:vec128 = t(tied), r       paddd  %xmm2, %xmm0
//! VPADDDrr    d:vec128 = r, r             vpaddd %xmm2, %xmm1, %xmm0
//! VPADDDYrr   d:vec256 = r, r             vpaddd %ymm2, %ymm1, %ymm0
//! ```
//!
//! All three have the same list of operands, so a pattern names only the first.

use mir_core::{Opcode, OpcodeInfo, Shape, Type};

use crate::registers::{VEC128, VEC256};
use crate::row::{self, Encoding, format};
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
pub(crate) fn written(opcode: Opcode) -> Opcode {
    opcode.target_row().map_or(opcode, |row| table().written_for_row[row])
}

/// Whether `opcode` overwrites an input, which its VEX form would not.
pub(crate) fn has_tied_input(opcode: Opcode) -> bool {
    table().isa.info(opcode).operands.iter().any(|shape| matches!(shape, Shape::Tied(..)))
}

/// Makes the row of an SSE instruction that of its VEX form. The tied input becomes an operand of its own.
pub(crate) fn encode_with_vex(info: &mut OpcodeInfo, shapes: &mut [Shape]) {
    info.bits = info.bits & !row::ALIGNED | row::VEX | row::PREFIX_V;
    if let [_, tied @ Shape::Tied(..), ..] = shapes {
        *tied = Shape::Use(tied.class().expect("a tied operand is a register"));
        info.format = if info.format == format::RM { format::VVVV_RM } else { format::REG_VVVV_RM };
    }
}

/// Makes the row of a VEX instruction on 128 bits that on 256.
pub(crate) fn widen(info: &mut OpcodeInfo, shapes: &mut [Shape]) {
    let encoding = Encoding(info.bits);
    let last_register = shapes.iter().rposition(|shape| matches!(shape, Shape::Use(_) | Shape::Base(_)));
    for (place, shape) in shapes.iter_mut().enumerate() {
        let stays_narrow = if place == 0 && shape == &Shape::Def(VEC128) {
            encoding.has(row::NARROW_RESULT)
        } else {
            Some(place) == last_register && encoding.has(row::NARROW_INPUT | row::SCALAR_INPUT)
        };
        *shape = match *shape {
            _ if stays_narrow => continue,
            Shape::Def(VEC128) => Shape::Def(VEC256),
            Shape::Use(VEC128) => Shape::Use(VEC256),
            Shape::Tied(VEC128, definition) => Shape::Tied(VEC256, definition),
            other => other,
        };
    }
    info.bits |= row::LONG;
    if !encoding.has(row::SCALAR_INPUT) {
        info.bits = Encoding(info.bits).with_rm_size(encoding.rm_size() + 1).0;
    }
    // A mask of signs has a bit for each lane.
    info.zero_above *= 2;
}
