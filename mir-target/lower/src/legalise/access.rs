//! Loads and stores that take several accesses, and block copies and fills.

use mir_core::{Condition, FunctionFlags, Memory, MemoryFlags, Opcode as O, OpcodeGroup, Ordering, Type, VReg};
use smallvec::SmallVec;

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
        for (index, part) in self.pieces(padded, self.accessed_parts(ty).0.bits()).into_iter().enumerate() {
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

    /// Replaces a `G_MEMCPY`, `G_MEMMOVE` or `G_MEMSET`.
    pub(super) fn lower_block_access(&self, operation: &Operation) {
        let (opcode, [to, source, length]) = (operation.opcode, operation.first());
        let memory = operation.memory.unwrap_or(Memory::new(0, 1));
        let must_inline = memory.flags.contains(MemoryFlags::ALWAYS_INLINE);
        let widest = self.block_access_type(opcode, source, &memory);
        let mut most = self.target.most_inline_stores();
        if opcode == O::G_MEMMOVE || self.function().attributes.flags.contains(FunctionFlags::OPTIMISE_SIZE) {
            most = most.div_ceil(2);
        }
        let bytes = self.int_of(length).and_then(|bytes| u32::try_from(bytes).ok());
        if let Some(bytes) = bytes.filter(|&bytes| bytes <= most * widest.bytes()) {
            let pieces = self.block_pieces(bytes, widest, &memory);
            if must_inline || pieces.len() <= most as usize {
                return self.access_block(operation, &pieces, &memory);
            }
        }
        let length = self.zext(self.registers.word, length);
        match (must_inline, bytes, opcode) {
            (true, Some(bytes), O::G_MEMCPY | O::G_MEMSET) => {
                self.access_block_in_loop(operation, bytes, widest, memory)
            }
            (true, ..) => _ = self.refuse(Type::I1, "an inline block copy or fill needs a constant length"),
            (.., O::G_MEMSET) => _ = self.call("memset", &[], &[to, self.zext(Type::I32, source), length]),
            (.., O::G_MEMCPY) => _ = self.call("memcpy", &[], &[to, source, length]),
            _ => _ = self.call("memmove", &[], &[to, source, length]),
        }
    }

    fn block_access_type(&self, opcode: O, source: VReg, memory: &Memory) -> Type {
        let (word, mut widest) = (self.registers.word, self.target.largest_access());
        let is_variable_fill = opcode == O::G_MEMSET && self.int_of(source).is_none();
        if self.function().attributes.flags.contains(FunctionFlags::NO_IMPLICIT_FLOAT)
            || is_variable_fill && !self.is_native(O::G_SPLAT, Type::V16I8, Type::V16I8)
        {
            widest = word;
        }
        match self.registers.allows_misaligned || memory.align() >= widest.bytes().into() {
            true => widest,
            false => Type::int((memory.align() as u32 * 8).min(word.bits())),
        }
    }

    /// The accesses that cover a block. The last may overlap the one before it.
    fn block_pieces(&self, bytes: u32, widest: Type, memory: &Memory) -> SmallVec<[(u32, Type); 16]> {
        let may_overlap = self.registers.allows_misaligned && !memory.is_ordered();
        let of_size = |size: u32| if size >= widest.bytes() { widest } else { Type::int(size * 8) };
        let mut pieces = SmallVec::new();
        let mut start = 0;
        while start < bytes {
            let covering = of_size((bytes - start).next_power_of_two());
            let ty =
                if may_overlap && covering.bytes() <= bytes { covering } else { of_size(1 << (bytes - start).ilog2()) };
            pieces.push((start.min(bytes - ty.bytes()), ty));
            start += ty.bytes();
        }
        pieces
    }

    fn access_block(&self, operation: &Operation, pieces: &[(u32, Type)], memory: &Memory) {
        let [to, source] = operation.first();
        // Loading ahead is what makes a move right, and lets a target pair the accesses of a copy.
        let run = if operation.opcode == O::G_MEMCPY { 2 } else { pieces.len().max(1) };
        let mut last_fill: Option<VReg> = None;
        for pieces in pieces.chunks(run) {
            let read = |&(offset, ty): &(u32, Type)| match operation.opcode {
                O::G_MEMSET => {
                    let fill = match last_fill {
                        Some(fill) if self.ty(fill) == ty || self.ty(fill).is_int() => self.trunc(ty, fill),
                        _ => self.repeat_byte(ty, source),
                    };
                    *last_fill.insert(fill)
                }
                _ => self.load(ty, source, offset, memory),
            };
            let values: Values = pieces.iter().map(read).collect();
            pieces.iter().zip(values).for_each(|(&(offset, _), value)| self.store(value, to, offset, memory));
        }
    }

    fn repeat_byte(&self, ty: Type, byte: VReg) -> VReg {
        match ty.is_vector() {
            true => self.bitcast(ty, self.convert(O::G_SPLAT, Type::I8.vector(ty.bytes()), byte)),
            false if ty.bits() > 64 => self.bitcast(ty, self.repeat_byte(Type::I8.vector(ty.bytes()), byte)),
            false => self.mul(self.zext(ty, byte), u64::MAX / 0xff),
        }
    }

    fn access_block_in_loop(&self, operation: &Operation, bytes: u32, widest: Type, mut memory: Memory) {
        let ([to, source], step) = (operation.first(), widest.bytes());
        let at = |offset: VReg| {
            let source = if operation.opcode == O::G_MEMSET { source } else { self.add(source, offset) };
            operation.with_inputs(&[self.add(to, offset), source])
        };
        memory = memory.part(step.into(), 0);
        memory.offset = None;
        let end = self.like(to, bytes - bytes % step);
        self.emit_loop([self.like(to, 0)], 0.95, |[offset]| {
            self.access_block(&at(offset), &[(0, widest)], &memory);
            let next = self.add(offset, step);
            ([next], self.compare(Condition::Ne, next, end))
        });
        self.access_block(&at(end), &self.block_pieces(bytes % step, widest, &memory), &memory);
    }
}
