//! Families of opcodes that differ only in their width, and the widths of numbers and types by which one is chosen.
//!
//! A family is an array that names its members, so their rows may stand anywhere in the table:
//!
//! ```
//! use mir_core::{Opcode, Type};
//! use mir_lower::opcode_families::Family;
//!
//! let (add32, add64) = (Opcode::target(7), Opcode::target(2));
//! assert_eq!([add32, add64].by_width(Type::I64), add64);
//! ```

use mir_core::{Opcode, Type};

/// The width of the narrowest vector register.
pub(crate) const VECTOR_BITS: u32 = 128;

/// The place of the lanes of `ty` among those of 8, 16, 32 and 64 bits.
#[inline]
pub fn lane_size(ty: Type) -> usize {
    ty.element().bytes().ilog2() as usize
}

/// The bits that `number` needs, and at least one.
#[inline]
pub fn width_of(number: i64) -> u8 {
    (64 - number.leading_zeros()).max(1) as u8
}

/// Whether `ty` is 128 bits of integers, singles or doubles, as the vector registers of all built-in targets hold.
#[inline]
pub fn is_full_vector(ty: Type) -> bool {
    matches!(ty, Type::V16I8 | Type::V8I16 | Type::V4I32 | Type::V2I64 | Type::V4F32 | Type::V2F64)
}

/// Opcodes that differ only in the width that they work on, the narrowest first.
pub trait Family {
    /// Of the opcodes for 32 and 64 bits, the one for `bits`; for fewer than 32, the first.
    fn by_bits(&self, bits: u32) -> Opcode;

    /// The same for the width of `ty`.
    #[inline]
    fn by_width(&self, ty: Type) -> Opcode {
        self.by_bits(ty.bits())
    }

    /// Of the opcodes for 8, 16, 32 and perhaps 64 bits, the one for `ty`, or for its lanes.
    fn by_size(&self, ty: Type) -> Opcode;

    /// The place of `opcode` in the family, if it is a member.
    fn place_of(&self, opcode: Opcode) -> Option<usize>;
}

impl<const N: usize> Family for [Opcode; N] {
    #[inline]
    fn by_bits(&self, bits: u32) -> Opcode {
        debug_assert_eq!(N, 2);
        self[usize::from(bits == 64)]
    }

    #[inline]
    fn by_size(&self, ty: Type) -> Opcode {
        self[lane_size(ty)]
    }

    #[inline]
    fn place_of(&self, opcode: Opcode) -> Option<usize> {
        self.iter().position(|&member| member == opcode)
    }
}
