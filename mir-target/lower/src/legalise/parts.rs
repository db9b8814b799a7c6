//! How a value of each type is kept in registers.

use std::ops::Range;

use mir_core::{Constant, IdMap, Type, VReg};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Emitter, Legality, Values};
use crate::opcode_families::VECTOR_BITS;

/// What the parts of a value are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    /// The value itself.
    Held,
    /// One wider integer, or words from the lowest up. The bits past the value's width are arbitrary.
    Integers,
    /// The integer with a float's bits.
    Soft,
    /// Two `f64`, the larger first.
    Pair,
    /// The elements.
    Lanes,
    /// Vector registers: one that is wide enough, or else the widest. The lanes past the value's last are arbitrary.
    Vectors,
    /// The same for lanes of `i1`, each all ones or all zeros in whatever width they were made in.
    Mask,
}

/// The types that a target's registers hold.
#[derive(Clone, Copy)]
pub(super) struct Registers {
    pub(super) word: Type,
    pub(super) allows_misaligned: bool,
    /// Bit `n - 1` is set if the integer of `n` bits is held.
    integers: u64,
    /// The floats and the vectors of 128 bits that are held. The word stands in for each that is not.
    others: [Type; 12],
    /// Whether integer lanes of every width are held, so that any comparison has a mask.
    has_masks: bool,
    widest_vector: u32,
}

impl Registers {
    pub(super) fn of(target: &dyn Legality) -> Self {
        use Type as T;
        let word = target.word();
        let integer_vectors = [T::V16I8, T::V8I16, T::V4I32, T::V2I64];
        let others = [
            T::F64,
            T::F32,
            T::V4I32,
            T::V16I8,
            T::V8I16,
            T::V2I64,
            T::V4F32,
            T::V2F64,
            T::F80,
            T::F128,
            T::F16,
            T::BF16,
        ];
        let held = |ty: Type| target.holds(ty) && (!ty.is_vector() || ty.element_bits() <= word.bits());
        Self {
            word,
            allows_misaligned: target.allows_misaligned(),
            integers: [1, 8, 16, 32, 64].iter().filter(|&&bits| bits <= word.bits()).map(|bits| 1 << (bits - 1)).sum(),
            others: others.map(|ty| if held(ty) { ty } else { word }),
            widest_vector: target.widest_vector(),
            has_masks: integer_vectors.into_iter().all(held),
        }
    }

    #[inline(always)]
    pub(super) fn holds(&self, ty: Type) -> bool {
        if ty.is_int() {
            self.integers.checked_shr(ty.element_bits() - 1).is_some_and(|bits| bits & 1 != 0)
        } else {
            self.others.contains(&ty) || ty.bits() > VECTOR_BITS && self.holds_wide(ty)
        }
    }

    #[inline(never)]
    fn holds_wide(&self, ty: Type) -> bool {
        let is_width = ty.bits().is_power_of_two() && ty.bits() <= self.widest_vector;
        is_width && ty.element_bits() <= 64 && self.others.contains(&full_vector(ty))
    }

    /// The register in which each part of the vector `ty` is kept.
    pub(super) fn vector_part(&self, ty: Type) -> Type {
        let bits = ty.bits().next_power_of_two().clamp(VECTOR_BITS, self.widest_vector);
        ty.vector(bits / ty.element_bits())
    }

    pub(super) fn form(&self, ty: Type) -> Form {
        match () {
            _ if self.holds(ty) => Form::Held,
            _ if ty.is_int() => Form::Integers,
            _ if ty == Type::PPCF128 => Form::Pair,
            _ if ty.is_float() => Form::Soft,
            _ if ty.lanes() == 1 || ty.element_bits() > 64 => Form::Lanes,
            _ if ty.element() == Type::I1 && self.has_masks => Form::Mask,
            _ if self.holds(full_vector(ty)) => Form::Vectors,
            _ => Form::Lanes,
        }
    }

    /// Whether the bytes of a value of type `ty` are those of its parts, one after another.
    pub(super) fn is_its_parts(&self, ty: Type) -> bool {
        !matches!(self.form(ty), Form::Held | Form::Mask)
    }

    /// Whether the parts of `ty` are vectors of its own element.
    pub(super) fn is_in_vectors(&self, ty: Type) -> bool {
        ty.is_vector() && matches!(self.form(ty), Form::Held | Form::Vectors)
    }

    /// The type and number of the parts. For a mask, those in which it crosses phis and calls.
    pub(super) fn split(&self, ty: Type) -> (Type, usize) {
        let (part, count) = match self.form(ty) {
            Form::Held => (ty, 1),
            Form::Integers => {
                let bits = ty.bits().next_power_of_two().clamp(8, self.word.bits());
                (Type::int(bits), ty.bits().div_ceil(bits))
            }
            Form::Soft => (ty.as_int(), 1),
            Form::Pair => (Type::F64, 2),
            Form::Lanes => (ty.element(), ty.lanes()),
            Form::Vectors => (self.vector_part(ty), ty.lanes().div_ceil(self.vector_part(ty).lanes())),
            Form::Mask => {
                let bits = (VECTOR_BITS / ty.lanes().next_power_of_two()).max(8);
                return self.split(ty.with_element(Type::int(bits)));
            }
        };
        (part, count as usize)
    }

    /// The type and number of the registers that hold a value of type `ty`.
    pub(super) fn flatten(&self, mut ty: Type) -> (Type, usize) {
        let mut total = 1;
        while !self.holds(ty) {
            let (part, count) = self.split(ty);
            (ty, total) = (part, total * count);
        }
        (ty, total)
    }
}

/// The vector of 128 bits with the element of `ty`.
pub(super) fn full_vector(ty: Type) -> Type {
    ty.vector(VECTOR_BITS / ty.element_bits())
}

/// The parts of values that no register holds, and the lanes that held vectors were built from.
#[derive(Default)]
pub(super) struct PartTable {
    /// Where the parts of each value lie in `pool`. The range is empty if it has none.
    range_for_value: IdMap<VReg, Range<u32>>,
    pool: Vec<VReg>,
    /// For a held vector, the number of lanes after which it is known to repeat.
    period_for_value: IdMap<VReg, Option<u8>>,
    /// For a vector that is kept lane by lane, the vector in registers that it is a bitcast of.
    pub(super) bits_for_value: FxHashMap<VReg, VReg>,
}

impl PartTable {
    pub(super) fn clear(&mut self) {
        self.range_for_value.clear();
        self.pool.clear();
        self.period_for_value.clear();
        self.bits_for_value.clear();
    }

    pub(super) fn period(&self, vector: VReg) -> Option<u32> {
        self.period_for_value.get(vector).copied().flatten().map(u32::from)
    }

    pub(super) fn set_period(&mut self, vector: VReg, lanes: u32) {
        self.period_for_value.grow(vector.index() + 1, None);
        self.period_for_value[vector] = u8::try_from(lanes).ok();
    }

    pub(super) fn get(&self, value: VReg) -> Option<&[VReg]> {
        let range = self.range_for_value.get(value).filter(|range| !range.is_empty())?;
        Some(&self.pool[range.start as usize..range.end as usize])
    }

    pub(super) fn set(&mut self, value: VReg, parts: &[VReg]) {
        self.range_for_value.grow(value.index() + 1, 0..0);
        self.range_for_value[value] = self.pool.len() as u32..(self.pool.len() + parts.len()) as u32;
        self.pool.extend_from_slice(parts);
    }
}

impl Emitter<'_> {
    pub(super) fn form(&self, value: VReg) -> Form {
        self.registers.form(self.ty(value))
    }

    /// The parts of `value`: the words of a wide integer from the lowest up, the two doubles of a `ppcf128`, the
    /// registers of a vector, or the value itself if a register holds it.
    pub fn parts(&self, value: VReg) -> Values {
        let ty = self.ty(value);
        if self.registers.holds(ty) {
            return Values::from([value]);
        }
        if let Some(parts) = self.table.borrow().get(value) {
            return parts.into();
        }
        let (part, count) = self.registers.split(ty);
        // Only the parts of constants are not in the table.
        match (self.constant_of(value), self.registers.form(ty)) {
            (Some(Constant::Bytes(_)), Form::Mask) => {
                let lanes: Values = (0..ty.lanes()).map(|lane| self.constant_field(value, lane, Type::I1)).collect();
                self.parts(self.build(ty, &lanes))
            }
            (Some(Constant::Bytes(_)), _) => {
                (0..count as u32).map(|index| self.constant_field(value, index * part.bits(), part)).collect()
            }
            (Some(Constant::Int(bits)), Form::Integers | Form::Pair) => {
                (0..count as u32).map(|index| self.int(part, bits >> (index * part.bits()).min(63))).collect()
            }
            (Some(Constant::Int(bits)), _) => Values::repeating(self.int(part, bits), count),
            (Some(Constant::Undef), _) => Values::repeating(self.undef(part), count),
            (Some(address), _) if ty.is_int() => self.parts(self.zext(ty, self.constant(self.registers.word, address))),
            _ => Values::repeating(
                self.refuse(part, format!("a value of type {ty} is used where it is not defined")),
                count,
            ),
        }
    }

    /// The value of type `ty` that has these parts.
    pub fn join(&self, ty: Type, parts: &[VReg]) -> VReg {
        match (self.registers.form(ty), self.constant_of(parts[0])) {
            (Form::Held, _) => return parts[0],
            (Form::Integers | Form::Soft, Some(constant @ (Constant::Int(_) | Constant::Undef)))
                if parts.len() == 1 =>
            {
                return self.constant(ty, constant);
            }
            _ => {}
        }
        let value = self.new_value(ty);
        self.table.borrow_mut().set(value, parts);
        value
    }

    /// The values in registers that make up `value`.
    pub(super) fn registers_of(&self, value: VReg) -> Values {
        let ty = self.ty(value);
        match self.registers.form(ty) {
            Form::Mask => {
                let (part, _) = self.registers.split(ty);
                self.mask_parts(value, part.element_bits())
            }
            Form::Soft | Form::Pair | Form::Lanes => {
                self.parts(value).into_iter().flat_map(|part| self.registers_of(part)).collect()
            }
            _ => self.parts(value),
        }
    }

    /// The value of type `ty` that the next of `registers` make up.
    pub(super) fn join_registers(&self, ty: Type, registers: &mut dyn Iterator<Item = VReg>) -> VReg {
        if self.registers.holds(ty) {
            return registers.next().expect("there is a register for each part");
        }
        let (part, count) = self.registers.split(ty);
        self.join(ty, &(0..count).map(|_| self.join_registers(part, registers)).collect::<Values>())
    }

    /// New values for an instruction to define, which together make up one of type `ty`.
    pub(super) fn new_registers(&self, ty: Type) -> Values {
        let (register, count) = self.registers.flatten(ty);
        (0..count).map(|_| self.new_value(register)).collect()
    }

    /// The constant of type `ty` that starts at bit `offset` of `value`, which is a [`Constant::Bytes`].
    pub(super) fn constant_field(&self, value: VReg, offset: u32, ty: Type) -> VReg {
        let Some(Constant::Bytes(id)) = self.constant_of(value) else { unreachable!("the constant is given in bytes") };
        let field: SmallVec<[u8; 16]> = {
            let function = self.function();
            let byte = |index: u32| u16::from(function.bytes(id).get(index as usize).copied().unwrap_or(0));
            let shifted = |index| ((byte(index) | byte(index + 1) << 8) >> (offset % 8)) as u8;
            (offset / 8..offset / 8 + ty.bytes()).map(shifted).collect()
        };
        self.constant_of_bytes(ty, &field)
    }

    /// The constant with these little-endian bytes.
    pub fn constant_of_bytes(&self, ty: Type, bytes: &[u8]) -> VReg {
        let size = ty.element().bytes() as usize;
        let is_uniform =
            || ty.element_bits().is_multiple_of(8) && bytes.chunks(size).all(|lane| lane == &bytes[..size]);
        if size <= 8 && (!ty.is_vector() || is_uniform()) {
            return self.int(ty, bytes[..size].iter().rev().fold(0, |bits, &byte| bits << 8 | i64::from(byte)));
        }
        let id = self.function_mut().add_bytes(bytes);
        self.constant(ty, Constant::Bytes(id))
    }
}
