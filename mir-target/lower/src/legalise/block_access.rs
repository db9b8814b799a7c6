//! Copies and fills of blocks of memory: a few loads and stores if the length is a small constant, else a call.

use mir_core::{Condition, FunctionFlags, Memory, MemoryFlags, Opcode as O, Type, VReg};
use smallvec::SmallVec;

use super::{Emitter, Operation, Values};

/// The guess of how often the loop over a long block goes on.
const REPEAT_PROBABILITY: f32 = 0.95;

/// One access within a block.
#[derive(Clone, Copy)]
struct Piece {
    offset: u32,
    ty: Type,
}

impl Emitter<'_> {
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

    /// The widest type in which the block may be accessed.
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
    fn block_pieces(&self, bytes: u32, widest: Type, memory: &Memory) -> SmallVec<[Piece; 16]> {
        let may_overlap = self.registers.allows_misaligned && !memory.is_ordered();
        let of_size = |size: u32| if size >= widest.bytes() { widest } else { Type::int(size * 8) };
        let mut pieces = SmallVec::new();
        let mut start = 0;
        while start < bytes {
            let covering = of_size((bytes - start).next_power_of_two());
            let ty =
                if may_overlap && covering.bytes() <= bytes { covering } else { of_size(1 << (bytes - start).ilog2()) };
            pieces.push(Piece { offset: start.min(bytes - ty.bytes()), ty });
            start += ty.bytes();
        }
        pieces
    }

    fn access_block(&self, operation: &Operation, pieces: &[Piece], memory: &Memory) {
        let [to, source] = operation.first();
        // Loading ahead is what makes a move right, and lets a target pair the accesses of a copy.
        let run = if operation.opcode == O::G_MEMCPY { 2 } else { pieces.len().max(1) };
        let mut last_fill: Option<VReg> = None;
        for pieces in pieces.chunks(run) {
            let read = |&Piece { offset, ty }: &Piece| match operation.opcode {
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
            pieces.iter().zip(values).for_each(|(piece, value)| self.store(value, to, piece.offset, memory));
        }
    }

    /// A value of type `ty` with `byte` in each of its bytes.
    fn repeat_byte(&self, ty: Type, byte: VReg) -> VReg {
        match ty.is_vector() {
            true => self.bitcast(ty, self.convert(O::G_SPLAT, Type::I8.vector(ty.bytes()), byte)),
            false if ty.bits() > 64 => self.bitcast(ty, self.repeat_byte(Type::I8.vector(ty.bytes()), byte)),
            false => self.mul(self.zext(ty, byte), u64::MAX / 0xff),
        }
    }

    /// A loop over whole accesses, and then the rest, for a long block that must not become a call.
    fn access_block_in_loop(&self, operation: &Operation, bytes: u32, widest: Type, mut memory: Memory) {
        let ([to, source], step) = (operation.first(), widest.bytes());
        let at = |offset: VReg| {
            let source = if operation.opcode == O::G_MEMSET { source } else { self.add(source, offset) };
            operation.with_inputs(&[self.add(to, offset), source])
        };
        memory = memory.part(step.into(), 0);
        memory.offset = None;
        let end = self.like(to, bytes - bytes % step);
        self.emit_loop([self.like(to, 0)], REPEAT_PROBABILITY, |[offset]| {
            self.access_block(&at(offset), &[Piece { offset: 0, ty: widest }], &memory);
            let next = self.add(offset, step);
            ([next], self.compare(Condition::Ne, next, end))
        });
        self.access_block(&at(end), &self.block_pieces(bytes % step, widest, &memory), &memory);
    }
}
