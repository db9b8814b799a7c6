//! What is done with a vector operation that is not simply one row of the processor.
//!
//! The same code serves 128 and 256 bits. Where AVX has a register but only AVX2 has the instruction, the legaliser
//! works on the two halves.

mod compare;
mod convert;
mod idioms;
mod multiply;
mod nibbles;
mod shift;

use mir_core::{Opcode as O, OpcodeGroup, Type, VReg};
use mir_target_api::legalise::{Action, Emitter, Lowered, Operation};
use mir_target_api::opcode_families::is_full_vector;

pub(crate) use self::shift::{in_low_lane, shift_all};
use crate::features::Features;
use crate::target::X86;

/// The vector of the size of `ty` whose lanes are `lane`.
fn viewed_as(ty: Type, lane: Type) -> Type {
    lane.vector(ty.bits() / lane.bits())
}

/// The bits of `value` as lanes of `lane`.
fn view(e: &Emitter<'_>, value: VReg, lane: Type) -> VReg {
    e.bitcast(viewed_as(e.ty(value), lane), value)
}

/// A shuffle that does the same in each 128 bits. `pattern` is its mask for inputs of that size.
fn in_each_128_bits<const N: usize>(e: &Emitter<'_>, a: VReg, b: VReg, pattern: [Option<u32>; N]) -> VReg {
    let (lanes, group) = (e.ty(a).lanes(), N as u32);
    let source =
        |at: u32| pattern[at as usize % N].map(|lane| lane / group * lanes + at / group * group + lane % group);
    e.shuffle(a, b, (0..lanes).map(source))
}

impl X86 {
    /// Whether `ty` fills an `xmm` or, with AVX, a `ymm` register.
    pub(crate) fn is_vector_register(&self, ty: Type) -> bool {
        is_full_vector(ty)
            || self.has(Features::AVX) && ty.bits() == 256 && is_full_vector(ty.vector(ty.lanes().div_ceil(2)))
    }

    fn has_row(&self, opcode: O, ty: Type) -> bool {
        self.rows.row(opcode, ty, ty).is_some()
    }

    pub(crate) fn vector_action(&self, opcode: O, ty: Type, from: Type) -> Option<Action> {
        let lacks_width = ty.bits() == 256 && !self.has(Features::AVX2);
        Some(match opcode {
            _ if self.converts_itself(opcode, ty, from) => Action::Custom,
            O::G_BITCAST | O::G_LOAD | O::G_STORE | O::G_CONCAT | O::G_EXTRACT_HALF => return None,
            _ if !self.is_vector_register(ty) || from != Type::I1 && !self.is_vector_register(from) => return None,
            O::G_MUL if ty.element_bits() != 16 && !lacks_width => Action::Custom,
            _ if let Some(action) = self.rows.action(opcode, ty, from) => action,
            O::G_SELECT if from == Type::I1 => Action::Legal,
            _ if ty.bits() != from.bits() => return None,
            O::G_ZEXT_LOW | O::G_SEXT_LOW => return None,
            O::G_EXTRACT_LANE | O::G_INSERT_LANE | O::G_ZEXT_HALF | O::G_SEXT_HALF if ty.bits() == 256 => Action::Split,
            O::G_MASK_BITS
                if ty.bits() == 256 && (ty.element_bits() == 16 || ty.element_bits() == 8 && lacks_width) =>
            {
                Action::Split
            }
            O::G_EXTRACT_LANE | O::G_INSERT_LANE | O::G_MASK_BITS => Action::Legal,
            O::G_FCMP => Action::Custom,
            O::G_SELECT if ty.has_floats() => Action::Custom,
            O::G_SELECT if self.has(Features::AVX) && (ty.element_bits() >= 32 || !lacks_width) => Action::Custom,
            O::G_SHUFFLE | O::G_SPLAT => {
                if lacks_width {
                    Action::Split
                } else {
                    Action::Legal
                }
            }
            _ if lacks_width && !(ty.has_floats() && from.has_floats()) => Action::Split,
            _ if opcode.group() == OpcodeGroup::Idiom && self.lowers_idiom(opcode, ty, from) => Action::Custom,
            O::G_ICMP | O::G_SHL | O::G_LSHR | O::G_ASHR | O::G_BSWAP => Action::Custom,
            O::G_ROTL | O::G_ROTR | O::G_FSHL | O::G_FSHR => Action::Custom,
            O::G_ZEXT_HALF | O::G_SEXT_HALF | O::G_TRUNC_PAIR => Action::Custom,
            O::G_UMIN | O::G_UMAX if ty.element_bits() == 16 => Action::Custom,
            O::G_UMULH | O::G_SMULH if matches!(ty.element(), Type::I8 | Type::I32) => Action::Custom,
            O::G_CTPOP | O::G_BITREVERSE if self.has(Features::SSSE3) => Action::Custom,
            O::G_FPTOSI_SAT | O::G_FPTOUI if from.element() == Type::F32 && ty.element() == Type::I32 => Action::Custom,
            O::G_UITOFP if ty.element() == Type::F32 => Action::Custom,
            O::G_SMULH | O::G_UMULH | O::G_CTLZ | O::G_CTTZ if ty.element() == Type::I64 => Action::Scalarise,
            _ if opcode.is_division() || opcode.is_float_conversion() => return None,
            _ => Action::Expand,
        })
    }

    pub(crate) fn lower_custom(&self, e: &Emitter<'_>, operation: &Operation) -> Lowered {
        let (opcode, ty, inputs) = (operation.opcode, operation.ty(), operation.inputs());
        let (a, b) = (inputs[0], inputs[inputs.len() - 1]);
        let or_else = |value: Option<VReg>, action: Action| value.map_or(Lowered::As(action), Lowered::Value);
        match opcode {
            _ if self.converts_itself(opcode, ty, e.ty(a)) => Lowered::Value(convert::convert(e, opcode, ty, a)),
            _ if opcode.group() == OpcodeGroup::Idiom => or_else(self.lower_idiom(e, operation), Action::Expand),
            O::G_ICMP => or_else(self.compare_integers(e, operation.condition(), a, b), Action::Legal),
            O::G_FCMP => or_else(self.compare_floats(e, operation.condition(), a, b), Action::Legal),
            O::G_SELECT if let Some(extreme) = compare::float_extreme(e, operation) => Lowered::Value(extreme),
            O::G_SELECT if !self.has(Features::AVX) => Lowered::As(Action::Expand),
            // With all zeros or all ones on one side, logic is quicker than a blend.
            O::G_SELECT if inputs[1..].iter().any(|&arm| matches!(e.int_of(arm), Some(0 | -1))) => {
                Lowered::As(Action::Expand)
            }
            O::G_SELECT => Lowered::As(Action::Legal),
            O::G_SHL | O::G_LSHR | O::G_ASHR if let Some(words) = self.shift_words_by_lane(e, opcode, a, b) => {
                Lowered::Value(words)
            }
            O::G_SHL | O::G_LSHR | O::G_ASHR => or_else(shift::shift(e, opcode, a, b), Action::Legal),
            O::G_ROTL | O::G_ROTR | O::G_FSHL | O::G_FSHR => or_else(self.rotate_bytes(e, operation), Action::Expand),
            O::G_BSWAP => Lowered::Value(self.swap_bytes(e, a)),
            O::G_MUL => or_else(self.multiply(e, a, b), Action::Legal),
            O::G_UMULH | O::G_SMULH => Lowered::Value(self.multiply_high(e, opcode == O::G_SMULH, a, b)),
            // What `a` exceeds `b` by is a saturating difference.
            O::G_UMIN => Lowered::Value(e.sub(a, e.apply(O::G_USUBSAT, &[a, b]))),
            O::G_UMAX => Lowered::Value(e.add(b, e.apply(O::G_USUBSAT, &[a, b]))),
            O::G_UITOFP => Lowered::Value(convert::unsigned_to_floats(e, ty, a)),
            O::G_FPTOSI_SAT => Lowered::Value(convert::floats_to_saturated(e, ty, a)),
            O::G_FPTOUI => Lowered::Value(convert::floats_to_unsigned(e, ty, a)),
            O::G_BITREVERSE => Lowered::Value(nibbles::reverse_bits(e, a)),
            O::G_CTPOP => Lowered::Value(nibbles::count_ones(e, a)),
            O::G_TRUNC_PAIR => or_else(self.pack(e, operation), Action::Expand),
            // Only `G_ZEXT_HALF` and `G_SEXT_HALF` are left.
            _ if operation.detail.imm() == Some(0) && self.has(Features::SSE4_1) => {
                let extension = if opcode == O::G_SEXT_HALF { O::G_SEXT_LOW } else { O::G_ZEXT_LOW };
                Lowered::Value(e.emit(Operation::new(extension, ty, &[a])))
            }
            _ => Lowered::As(Action::Legal),
        }
    }
}
