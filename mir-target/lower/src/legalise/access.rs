//! Loads and stores that take several accesses.
//!
//! No byte past the end of a value is touched, so the last part of one is accessed in ever smaller integers: seven bytes
//! as four, two and one.

use mir_core::{Memory, Opcode as O, OpcodeGroup, Ordering, Type, VReg};

use super::operation::Results;
use super::parts::{Form, full_vector};
use super::{Emitter, Operation, Values};

impl Emitter<'_> {
    /// The type that `operation` accesses, its address, and what is known of the access.
    pub(super) fn access(&self, operation: &Operation) -> (Type, VReg, Memory) {
        let (ty, _) = self.key_types(operation);
        let address = operation.inputs()[usize::from(operation.opcode == O::G_STORE)];
        (ty, address, operation.memory.unwrap_or(Memory::new(ty.bytes(), 1)))
    }

    /// Replaces an access whose ordering or alignment the target cannot give it.
    pub(super) fn lower_access(&self, operation: &Operation) -> Option<Results> {
        if !matches!(operation.opcode.group(), OpcodeGroup::Access | OpcodeGroup::Atomic) {
            return None;
        }
        let (ty, _, memory) = self.access(operation);
        if operation.opcode.group() == OpcodeGroup::Atomic || memory.ordering != Ordering::NotAtomic {
            return self.lower_atomic(operation);
        }
        let is_misaligned = !self.registers.allows_misaligned && memory.align() < ty.bytes().into();
        (is_misaligned && self.registers.holds(ty)).then(|| self.access_parts(operation))
    }

    pub(super) fn access_parts(&self, operation: &Operation) -> Results {
        let (ty, address, memory) = self.access(operation);
        if operation.opcode == O::G_LOAD {
            return [self.load_parts(ty, address, &memory); 2];
        }
        self.store_parts(operation.inputs()[0], address, &memory);
        operation.first()
    }

    /// The offsets and integer types of the accesses that cover the bytes from `start` to `end`.
    fn integer_accesses(&self, mut start: u32, end: u32, memory: &Memory) -> impl Iterator<Item = (u32, Type)> {
        let word = u64::from(self.registers.word.bytes());
        let largest = if self.registers.allows_misaligned { word } else { word.min(memory.align()) } as u32;
        std::iter::from_fn(move || {
            let bytes = (1 << (end - start).checked_ilog2()?).min(largest);
            start += bytes;
            Some((start - bytes, Type::int(bytes * 8)))
        })
    }

    /// Whether `ty` is accessed as the integer with its bits, and not part by part.
    fn is_accessed_whole(&self, ty: Type) -> bool {
        match self.registers.form(ty) {
            Form::Pair | Form::Vectors => false,
            Form::Lanes => !ty.element_bits().is_multiple_of(8),
            _ => true,
        }
    }

    /// The type and number of the parts in which `ty` is accessed. A wide register is accessed whole or not at all.
    fn accessed_parts(&self, ty: Type) -> (Type, usize) {
        match self.registers.split(ty) {
            (part, _) if part.is_vector() && !ty.lanes().is_multiple_of(part.lanes()) => {
                (full_vector(part), ty.lanes().div_ceil(full_vector(part).lanes()) as usize)
            }
            parts => parts,
        }
    }

    /// The integers with the bits of `ty`, if it has floats that are kept lane by lane and registers hold those.
    fn as_integer_vector(&self, ty: Type) -> Option<Type> {
        let is_by_lanes = ty.has_floats() && self.registers.form(ty) == Form::Lanes;
        Some(ty.as_int()).filter(|&integers| is_by_lanes && self.registers.is_in_vectors(integers))
    }

    fn load_parts(&self, ty: Type, address: VReg, memory: &Memory) -> VReg {
        let (part, count) = if ty == Type::I1 { (Type::I8, 1) } else { self.accessed_parts(ty) };
        if let Some(integers) = self.as_integer_vector(ty) {
            return self.bitcast(ty, self.load(integers, address, 0, memory));
        }
        if !ty.is_int() && self.is_accessed_whole(ty) {
            return self.bitcast(ty, self.load(self.wider(Type::I1, ty.bits()), address, 0, memory));
        }
        let load_part = |start: u32| {
            let end = ty.bytes().min(start + part.bytes());
            if end - start == part.bytes() && !ty.is_int() {
                return self.load(part, address, start, memory);
            }
            // The pieces of a part are inserted as lanes, or shifted to their places in an integer.
            let blank = if part.is_vector() { self.undef(part) } else { self.int(part, 0) };
            self.integer_accesses(start, end, memory).fold(blank, |whole, (offset, piece)| {
                let (loaded, bit) = (self.load(piece, address, offset, memory), (offset - start) * 8);
                if !part.is_vector() {
                    return self.or(whole, self.shl(self.zext(part, loaded), bit));
                }
                self.bitcast(
                    part,
                    self.insert_lane(self.bitcast(full_vector(piece), whole), loaded, bit / piece.bits()),
                )
            })
        };
        let parts: Values = (0..count as u32).map(|index| load_part(index * part.bytes())).collect();
        match ty {
            Type::I1 => self.trunc(ty, parts[0]),
            _ if part.is_vector() => self.join_pieces(ty, &parts),
            _ => self.join(ty, &parts),
        }
    }

    fn store_parts(&self, value: VReg, address: VReg, memory: &Memory) {
        let ty = self.ty(value);
        if self.as_integer_vector(ty).is_some() && self.table.borrow().bits_for_value.contains_key(&value) {
            return self.store(self.as_int(value), address, 0, memory);
        }
        if !ty.is_int() && self.is_accessed_whole(ty) {
            return self.store(self.bitcast(self.wider(Type::I1, ty.bits()), value), address, 0, memory);
        }
        let padded = if ty.is_int() { self.zext(Type::int(ty.bytes() * 8), value) } else { value };
        let (part_type, _) = self.accessed_parts(ty);
        for (index, part) in self.pieces(padded, part_type.bits()).into_iter().enumerate() {
            let size = self.ty(part).bytes();
            let (start, end) = (index as u32 * size, ty.bytes().min((index as u32 + 1) * size));
            if end - start == size && !ty.is_int() {
                self.store(part, address, start, memory);
                continue;
            }
            for (offset, piece) in self.integer_accesses(start, end, memory) {
                let bit = (offset - start) * 8;
                let stored = match self.ty(part).is_vector() {
                    true => self.extract_lane(self.bitcast(full_vector(piece), part), bit / piece.bits()),
                    false => self.trunc(piece, self.lshr(part, bit)),
                };
                self.store(stored, address, offset, memory);
            }
        }
    }
}
