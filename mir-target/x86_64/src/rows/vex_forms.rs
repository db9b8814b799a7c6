//! Derives the rows of the [VEX forms](crate::vex) from those of SSE's instructions.

use mir_core::{OpcodeInfo, Shape};

use crate::registers::{VEC128, VEC256};
use crate::row::{self, Encoding, format};

/// Makes the row of an SSE instruction that of its VEX form. The tied input becomes an operand of its own.
pub(super) fn encode_with_vex(info: &mut OpcodeInfo, shapes: &mut [Shape]) {
    info.bits = info.bits & !row::ALIGNED | row::VEX | row::PREFIX_V;
    if let [_, tied @ Shape::Tied(..), ..] = shapes {
        *tied = Shape::Use(tied.class().expect("a tied operand is a register"));
        info.format = if info.format == format::RM { format::VVVV_RM } else { format::REG_VVVV_RM };
    }
}

/// Makes the row of a VEX instruction on 128 bits that on 256.
pub(super) fn widen(info: &mut OpcodeInfo, shapes: &mut [Shape]) {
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
