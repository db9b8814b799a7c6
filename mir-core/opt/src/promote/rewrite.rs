//! Replaces the accesses to pieces by the values that they hold, in one walk of the dominator tree.
//!
//! An access that covers several pieces puts them together with shifts, or takes its value apart. Memory is
//! little-endian, so the first piece is the lowest.

use std::ops::Range;

use mir_core::{
    Block, Constant, Dominators, Function, Inst, InstFlags, Location, Memory, MemoryFlags, Opcode, Operand, Position,
    Replacements, Type, VReg,
};
use smallvec::SmallVec;

use super::merges::{Held, Merges};
use super::pieces::{Piece, Pieces};
use super::survey::{Access, Event, Span, Survey};
use super::variables::Tenants;
use crate::emit::Emitter;

/// A block whose subtree the walk is in.
struct Scope {
    block: Block,
    /// The length of the log when the walk entered it.
    logged: usize,
}

pub(super) struct Rewriter<'a> {
    function: &'a mut Function,
    pieces: &'a Pieces,
    merges: &'a mut Merges,
    replacements: &'a mut Replacements,
    /// Each piece that was written, with what it held before.
    log: SmallVec<[(usize, Held); 64]>,
    /// The merges that have been read and have no phi yet.
    needed: SmallVec<[u32; 32]>,
    reveals_address: bool,
}

impl<'a> Rewriter<'a> {
    pub(super) fn new(
        function: &'a mut Function,
        pieces: &'a Pieces,
        merges: &'a mut Merges,
        replacements: &'a mut Replacements,
    ) -> Self {
        Self {
            function,
            pieces,
            merges,
            replacements,
            log: SmallVec::new(),
            needed: SmallVec::new(),
            reveals_address: false,
        }
    }

    /// Returns whether a piece has held the address of a slot.
    pub(super) fn run(mut self, dominators: &Dominators, survey: &Survey, mut tenants: Option<&mut Tenants>) -> bool {
        let mut events = survey.events.iter().peekable();
        let mut scopes = SmallVec::<[Scope; 32]>::new();
        for &block in dominators.preorder() {
            while let Some(scope) = scopes.last().filter(|scope| !dominators.dominates(scope.block, block)) {
                for (piece, held) in self.log.drain(scope.logged..).rev() {
                    self.merges.held[piece] = held;
                }
                scopes.pop();
            }
            scopes.push(Scope { block, logged: self.log.len() });
            self.enter(block);
            while let Some(&event) = events.next_if(|event| self.function.block_of(event.inst) == block) {
                match &mut tenants {
                    None => self.rewrite(survey, event),
                    Some(tenants) => self.rewrite_for(tenants, survey, event),
                }
            }
            self.leave(block);
        }
        self.make_phis();
        self.reveals_address
    }

    fn enter(&mut self, block: Block) {
        let mut next = self.merges.first_of(block);
        while let Some(number) = next {
            let merge = &self.merges.all[number as usize];
            next = merge.next;
            self.write(merge.piece as usize, Held::Merge(number));
        }
    }

    /// Hands what the pieces hold to the merges of the successors.
    fn leave(&mut self, block: Block) {
        for &successor in self.function.successors(block) {
            let mut next = self.merges.first_of(successor);
            if next.is_none() {
                continue;
            }
            let place = self.function.predecessors(successor).partition_point(|&other| other < block);
            while let Some(merge) = next.map(|number| &self.merges.all[number as usize]) {
                self.merges.inputs[merge.first_input as usize + place] = self.merges.held[merge.piece as usize];
                next = merge.next;
            }
        }
    }

    fn make_phis(&mut self) {
        let mut operands = SmallVec::<[Operand; 16]>::new();
        while let Some(number) = self.needed.pop() {
            let merge = &self.merges.all[number as usize];
            let (block, first_input) = (merge.block, merge.first_input as usize);
            let result = merge.value.expect("a merge that was read has a value");
            operands.clear();
            operands.push(Operand::def(result));
            for place in 0..self.function.predecessors(block).len() {
                let input = self.value_of(self.merges.inputs[first_input + place], self.function.ty(result));
                operands.extend([Operand::from(input), self.function.predecessors(block)[place].into()]);
            }
            self.function.insert(Position::Start(block), Opcode::PHI, &operands, Location::default());
        }
    }

    #[inline]
    fn write(&mut self, piece: usize, held: Held) {
        self.log.push((piece, std::mem::replace(&mut self.merges.held[piece], held)));
    }

    #[inline]
    fn value_of(&mut self, held: Held, ty: Type) -> VReg {
        match held {
            Held::Value(value) => value,
            Held::Nothing => self.function.new_constant(ty, Constant::Undef),
            Held::Merge(number) => *self.merges.all[number as usize].value.get_or_insert_with(|| {
                self.needed.push(number);
                self.function.new_value(ty)
            }),
        }
    }

    /// What `piece` holds, as a value of type `ty`.
    #[inline]
    fn read(&mut self, at: Inst, piece: usize, ty: Type) -> VReg {
        let value = self.value_of(self.merges.held[piece], self.pieces.get(piece).ty);
        self.before(at).reinterpret(value, ty)
    }

    /// Makes `piece` hold `value`, which may be of another type of the same size.
    #[inline]
    fn assign(&mut self, at: Inst, piece: usize, value: VReg) {
        let ty = self.pieces.get(piece).ty;
        let value = self.before(at).reinterpret(value, ty);
        self.write(piece, Held::Value(value));
    }

    #[inline]
    fn before(&mut self, inst: Inst) -> Emitter<'_> {
        Emitter::before(self.function, inst)
    }

    #[inline]
    fn rewrite(&mut self, survey: &Survey, Event { inst, access }: Event) {
        let is_promoted = |span: Span| !survey.usage[span.slot].is_pinned;
        match access {
            Access::Load(span) if is_promoted(span) => {
                let result = self.function.value(inst, 0);
                let value = self.load(inst, self.pieces.of_span(span), self.function.ty(result));
                self.replacements.add(result, value);
            }
            Access::Store(span) if is_promoted(span) => {
                let value = self.replacements.resolve(self.function.value(inst, 0));
                self.reveals_address |= matches!(self.function.constant(value), Some(Constant::Slot(..)));
                self.store(inst, self.pieces.of_span(span), value);
            }
            Access::Fill(span) if is_promoted(span) => self.fill(inst, span),
            Access::Copy { to, from } => match [to, from].map(|side| survey.promoted(side)) {
                [None, None] => return,
                [to, from] => self.copy(inst, to, from),
            },
            Access::Starts(slot) if !survey.usage[slot].is_pinned => {
                return self.pieces.of_slot(slot).for_each(|piece| self.write(piece, Held::Nothing));
            }
            _ => return,
        }
        self.function.remove(inst);
    }

    /// As [`Self::rewrite`], and tells `tenants` what is written.
    #[inline(never)]
    fn rewrite_for(&mut self, tenants: &mut Tenants, survey: &Survey, event: Event) {
        let (logged, block) = (self.log.len(), self.function.block_of(event.inst));
        let next = self.function.next_inst(event.inst).expect("a terminator follows");
        self.rewrite(survey, event);
        // What follows may be removed yet, but what goes before stays.
        let position = self.function.previous_inst(next).map_or(Position::Start(block), Position::After);
        for &(piece, _) in &self.log[logged..] {
            let value = if let Held::Value(value) = self.merges.held[piece] { Some(value) } else { None };
            tenants.note_write(position, piece, value);
        }
    }

    /// Whether each of `pieces` is one lane of `ty`.
    fn are_lanes(&self, mut pieces: Range<usize>, ty: Type) -> bool {
        ty.is_vector() && pieces.all(|piece| 8 * self.pieces.get(piece).bytes == ty.element_bits())
    }

    #[inline]
    fn load(&mut self, at: Inst, pieces: Range<usize>, ty: Type) -> VReg {
        if pieces.len() == 1 {
            return self.read(at, pieces.start, ty);
        }
        if self.are_lanes(pieces.clone(), ty) {
            let mut vector = self.function.new_constant(ty, Constant::Undef);
            for (lane, piece) in (0..).zip(pieces) {
                let (element, lane) = (self.read(at, piece, ty.element()), self.function.new_int(Type::I32, lane));
                vector = self.before(at).compute(Opcode::G_INSERT_LANE, ty, &[vector, element, lane]);
            }
            return vector;
        }
        let (whole_type, first_byte) = (Type::int(8 * ty.bytes()), self.pieces.get(pieces.start).start);
        let mut whole = None;
        for piece in pieces {
            if matches!(self.merges.held[piece], Held::Nothing) {
                continue;
            }
            let Piece { start, bytes, .. } = self.pieces.get(piece);
            let part = self.read(at, piece, Type::int(8 * bytes));
            let mut emitter = self.before(at);
            let part = emitter.reinterpret(part, whole_type);
            let part = emitter.shift(Opcode::G_SHL, part, 8 * (start - first_byte));
            whole = Some(whole.map_or(part, |whole| emitter.compute(Opcode::G_OR, whole_type, &[whole, part])));
        }
        match whole {
            Some(whole) => self.before(at).reinterpret(whole, ty),
            None => self.function.new_constant(ty, Constant::Undef),
        }
    }

    #[inline]
    fn store(&mut self, at: Inst, pieces: Range<usize>, value: VReg) {
        if pieces.len() == 1 {
            return self.assign(at, pieces.start, value);
        }
        let ty = self.function.ty(value);
        if self.are_lanes(pieces.clone(), ty) {
            for (lane, piece) in (0..).zip(pieces) {
                let lane = self.function.new_int(Type::I32, lane);
                let element = self.before(at).compute(Opcode::G_EXTRACT_LANE, ty.element(), &[value, lane]);
                self.assign(at, piece, element);
            }
            return;
        }
        let whole = self.before(at).reinterpret(value, Type::int(8 * ty.bytes()));
        let first_byte = self.pieces.get(pieces.start).start;
        for piece in pieces {
            let Piece { start, bytes, .. } = self.pieces.get(piece);
            let mut emitter = self.before(at);
            let part = emitter.shift(Opcode::G_LSHR, whole, 8 * (start - first_byte));
            let part = emitter.reinterpret(part, Type::int(8 * bytes));
            self.assign(at, piece, part);
        }
    }

    fn fill(&mut self, inst: Inst, span: Span) {
        let byte = self.function.int(self.function.value(inst, 1)).expect("the survey takes only known bytes") as u8;
        for number in self.pieces.of_span(span) {
            let piece = self.pieces.get(number);
            if piece.is_in_memory {
                self.repeat_for(inst, piece, piece.start - span.start);
                continue;
            }
            let element_bits = piece.ty.element_bits();
            let constant = if byte == 0 || (element_bits <= 64 && element_bits.is_multiple_of(8)) {
                Constant::Int(i64::from_le_bytes([byte; 8]))
            } else {
                Constant::Bytes(self.function.add_bytes(&vec![byte; piece.bytes as usize]))
            };
            let value = self.function.new_constant(piece.ty, constant);
            self.write(number, Held::Value(value));
        }
    }

    /// Copies piece by piece. A side that is not promoted is loaded or stored.
    fn copy(&mut self, inst: Inst, to: Option<Span>, from: Option<Span>) {
        let span = to.or(from).expect("one side is promoted");
        let first_source = from.map(|from| self.pieces.of_span(from).start);
        for (place, number) in self.pieces.of_span(span).enumerate() {
            let piece = self.pieces.get(number);
            let offset = piece.start - span.start;
            match (first_source.map(|first| first + place), to) {
                _ if piece.is_in_memory => self.repeat_for(inst, piece, offset),
                (Some(source), Some(_)) if matches!(self.merges.held[source], Held::Nothing) => {
                    self.write(number, Held::Nothing);
                }
                (Some(source), Some(_)) => {
                    let value = self.read(inst, source, piece.ty);
                    self.write(number, Held::Value(value));
                }
                // The destination may keep its bytes where the source has arbitrary ones.
                (Some(_), None) if matches!(self.merges.held[number], Held::Nothing) => {}
                (Some(_), None) => {
                    let value = self.read(inst, number, piece.ty);
                    let (address, memory) = self.part_of(inst, 0, piece, offset);
                    self.before(inst).access(Opcode::G_STORE, value.into(), address, memory);
                }
                (None, _) => {
                    let value = self.function.new_value(piece.ty);
                    let (address, memory) = self.part_of(inst, 1, piece, offset);
                    self.before(inst).access(Opcode::G_LOAD, Operand::def(value), address, memory);
                    self.write(number, Held::Value(value));
                }
            }
        }
    }

    /// The address and the memory operand for `piece`, which lies at `offset` from that operand of a block operation.
    fn part_of(&mut self, inst: Inst, operand: usize, piece: Piece, offset: u32) -> (VReg, Memory) {
        let start = self.replacements.resolve(self.function.value(inst, operand));
        let whole = self.function.memory(inst).expect("a block operation has a memory operand");
        let mut memory = whole.part(offset.into(), piece.bytes);
        memory
            .flags
            .set(MemoryFlags::ALWAYS_INLINE, piece.is_in_memory && whole.flags.contains(MemoryFlags::ALWAYS_INLINE));
        (self.before(inst).displace(start, offset as i32, InstFlags::FROM_POINTER), memory)
    }

    /// Does the block operation `inst` for just a piece that stays in memory.
    fn repeat_for(&mut self, inst: Inst, piece: Piece, offset: u32) {
        let (opcode, location) = (self.function.opcode(inst), self.function.location(inst));
        let (to, memory) = self.part_of(inst, 0, piece, offset);
        let from = match opcode {
            Opcode::G_MEMSET => self.function.value(inst, 1),
            _ => self.part_of(inst, 1, piece, offset).0,
        };
        let length = self.function.new_int(self.function.ty(to), piece.bytes.into());
        let part =
            self.function.insert(Position::Before(inst), opcode, &[to, from, length].map(Operand::from), location);
        self.function.set_memory(part, Some(memory));
    }
}
