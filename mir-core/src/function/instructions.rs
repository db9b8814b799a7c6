//! The header of an instruction, and changing it.

use std::num::NonZeroU32;
use std::ops::Range;

use bitflags::bitflags;

use super::Function;
use super::values::Origin;
use crate::ids::out_of_range;
use crate::{Block, Inst, Line, Memory, Opcode, OpcodeFlags, Operand, Reg};

bitflags! {
    /// Facts about one instruction.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct InstFlags: u32 {
        /// The result does not wrap as a signed number.
        const NO_SIGNED_WRAP = 1;
        /// The result does not wrap as an unsigned number.
        const NO_UNSIGNED_WRAP = 1 << 1;
        /// A division leaves no remainder, or a shift drops no set bit.
        const EXACT = 1 << 2;
        /// The inputs of an or share no set bit.
        const DISJOINT = 1 << 3;
        /// The input of an extension or conversion is not negative.
        const NON_NEGATIVE = 1 << 4;
        /// A count of zeros may give anything for zero.
        const ZERO_IS_POISON = 1 << 5;
        /// No input and no result is a NaN.
        const NO_NANS = 1 << 6;
        /// It may be fused with another float operation that has this flag.
        const CONTRACT = 1 << 7;
        /// A float reduction may take its lanes in any order.
        const REASSOCIATE = 1 << 8;
        /// A branch or select whose condition the processor cannot predict.
        const UNPREDICTABLE = 1 << 9;
        /// An intrinsic or inline assembly that only computes its results from its operands.
        const PURE = 1 << 10;
        /// A call that may become a jump if a return of its results follows.
        const TAIL = 1 << 11;
        /// A call that must become a jump.
        const MUST_TAIL = 1 << 12;
        /// A call that never returns.
        const NO_RETURN = 1 << 13;
        /// A selected call that may unwind to its block operand. It is its block's first terminator, and a `JUMP`
        /// follows. Until allocation, both successors have no other predecessor.
        const UNWINDS = 1 << 14;
        /// A call of a function that is rarely called.
        const COLD = 1 << 15;
        /// A select whose condition holds with less than [`Self::RARE_PROBABILITY`].
        const RARELY_TRUE = 1 << 16;
        /// A select whose condition fails with less than [`Self::RARE_PROBABILITY`].
        const RARELY_FALSE = 1 << 17;
        /// A sum whose first input is a pointer. It may be used to access only the object that that one points into.
        /// A pass that swaps the inputs drops this flag.
        const FROM_POINTER = 1 << 18;
        /// A call or a trap that never stands for another as well, so that its address tells which one ran.
        const NO_MERGE = 1 << 19;
        /// A call that is never copied, unless its function is marked to be inlined.
        const NO_DUPLICATE = 1 << 20;
        /// It issues in one cycle with the instructions before it; a branch, with those before its delay slots.
        /// See [`Function::bundles`].
        const BUNDLED = 1 << 24;
        /// It runs in a delay slot of the next branch or call in its block, and so issues after that.
        const DELAY_SLOT = 1 << 25;
        /// A jump to the next block of a packed function, which takes no code.
        const FALLS_THROUGH = 1 << 26;
    }
}

impl InstFlags {
    /// The probability below which a select is [`Self::RARELY_TRUE`] or [`Self::RARELY_FALSE`].
    pub const RARE_PROBABILITY: f32 = 0.01;
}

/// Where an instruction comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Location {
    /// Its position in the source program, for debug information and reports.
    pub line: Option<Line>,
    offset_plus_one: Option<NonZeroU32>,
}

impl Location {
    /// The location at that byte of the file being compiled.
    #[inline]
    pub fn at_offset(offset: usize) -> Self {
        Self { line: None, offset_plus_one: u32::try_from(offset + 1).ok().and_then(NonZeroU32::new) }
    }

    /// The same location with that position in the source program.
    #[inline]
    pub fn with_line(self, line: Option<Line>) -> Self {
        Self { line, ..self }
    }

    /// The byte of the file being compiled, for errors. It is not saved.
    #[inline]
    pub fn input_offset(self) -> Option<u32> {
        self.offset_plus_one.map(|offset| offset.get() - 1)
    }
}

/// A place for an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    /// Just before that instruction.
    Before(Inst),
    /// Just after that instruction.
    After(Inst),
    /// First in that block, before its phis too.
    Start(Block),
    /// Last in that block, after its terminators too.
    End(Block),
}

/// Where an instruction stands. By default it is in no block.
#[derive(Clone, Copy, Default)]
pub(super) struct Links {
    pub(super) block: Option<Block>,
    pub(super) previous: Option<Inst>,
    pub(super) next: Option<Inst>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct InstData {
    pub(super) opcode: Opcode,
    pub(super) flags: InstFlags,
    /// Its row's flags, adjusted by its own. Nearly every walk asks for them.
    pub(super) effects: OpcodeFlags,
    pub(super) first_operand: u32,
    pub(super) operand_count: u32,
    pub(super) block: Option<Block>,
    pub(super) previous: Option<Inst>,
    pub(super) next: Option<Inst>,
    /// One more than the index of its memory operand, which clones share; 0 for none.
    pub(super) memory: u32,
    pub(super) location: Location,
}

impl InstData {
    #[inline]
    pub(super) fn operand_range(&self) -> Range<usize> {
        self.first_operand as usize..self.first_operand as usize + self.operand_count as usize
    }

    /// Its run of `pool`.
    #[inline]
    pub(super) fn operands<'a>(&self, pool: &'a [Operand]) -> &'a [Operand] {
        let Some(operands) = pool.get(self.operand_range()) else { out_of_range() };
        operands
    }

    #[inline]
    pub(super) fn operands_mut<'a>(&self, pool: &'a mut [Operand]) -> &'a mut [Operand] {
        let Some(operands) = pool.get_mut(self.operand_range()) else { out_of_range() };
        operands
    }
}

/// The flags of an instruction that change its effects.
const ADJUST_EFFECTS: InstFlags = InstFlags::PURE.union(InstFlags::UNWINDS);

impl Function {
    /// Brings the effects of `inst` up to date with its opcode and its flags.
    #[inline]
    pub(super) fn update_effects(&mut self, inst: Inst) {
        let data = &mut self.insts[inst];
        let traps = data.effects.contains(OpcodeFlags::TRAPS);
        data.effects = self.isa.flags(data.opcode);
        if data.flags.intersects(ADJUST_EFFECTS) {
            if data.flags.contains(InstFlags::PURE) {
                data.effects.remove(OpcodeFlags::LOADS | OpcodeFlags::STORES | OpcodeFlags::SIDE_EFFECTS);
            }
            if data.flags.contains(InstFlags::UNWINDS) {
                data.effects.insert(OpcodeFlags::TERMINATOR);
            }
        }
        if traps {
            data.effects |= OpcodeFlags::TRAPS | OpcodeFlags::SIDE_EFFECTS;
        }
        self.effects_seen |= data.effects;
    }

    /// Brings the effects of `inst` up to date with whether its memory operand has a trap code.
    #[cold]
    #[inline(never)]
    fn update_trapping(&mut self, inst: Inst) {
        let traps = self.trap_code(inst).is_some();
        self.insts[inst].effects.set(OpcodeFlags::TRAPS, traps);
        self.update_effects(inst);
    }

    /// Gives `inst` exactly these operands.
    pub fn set_operands(&mut self, inst: Inst, operands: &[Operand]) {
        self.code_revision += 1;
        let data = &mut self.insts[inst];
        let has_room = operands.len() <= data.operand_count as usize;
        data.operand_count = operands.len() as u32;
        if has_room {
            self.operands[data.operand_range()].copy_from_slice(operands);
        } else {
            data.first_operand = self.operands.len() as u32;
            self.operands.extend_from_slice(operands);
        }
        self.note_definitions(inst);
    }

    /// Appends operands. Unless `inst` was the last to grow, this copies all that it has.
    pub fn push_operands(&mut self, inst: Inst, operands: &[Operand]) {
        self.code_revision += 1;
        let data = &mut self.insts[inst];
        let range = data.operand_range();
        // Only the last run of the pool can grow in place.
        if range.end != self.operands.len() {
            data.first_operand = self.operands.len() as u32;
            self.operands.extend_from_within(range);
        }
        data.operand_count += operands.len() as u32;
        self.operands.extend_from_slice(operands);
        if operands.iter().any(Operand::is_def) {
            self.note_definitions(inst);
        }
    }

    /// Keeps only the first `count` operands.
    pub fn truncate_operands(&mut self, inst: Inst, count: usize) {
        self.code_revision += 1;
        let data = &mut self.insts[inst];
        data.operand_count = data.operand_count.min(count as u32);
    }

    /// Makes `inst` the [definition](Self::definition) of the virtual registers that it writes.
    #[inline]
    fn note_definitions(&mut self, inst: Inst) {
        for operand in &self.operands[self.insts[inst].operand_range()] {
            if let Operand::Reg(def) = operand
                && let Reg::Virtual(vreg) = def.reg
                && def.is_def()
            {
                self.vregs[vreg].origin = Origin::Inst(inst);
            }
        }
    }

    /// Makes the register operand at `index` name `reg`, keeping its flags, part and tie.
    #[inline]
    pub fn set_reg(&mut self, inst: Inst, index: usize, reg: impl Into<Reg>) {
        let reg = reg.into();
        let Operand::Reg(operand) = &mut self.operands_mut(inst)[index] else {
            panic!("operand {index} is no register")
        };
        operand.reg = reg;
        if let (true, Reg::Virtual(vreg)) = (operand.is_def(), reg) {
            self.vregs[vreg].origin = Origin::Inst(inst);
        }
    }

    /// The operands, to change. In SSA form, rename a definition with [`Self::set_reg`] instead.
    #[inline]
    pub fn operands_mut(&mut self, inst: Inst) -> &mut [Operand] {
        self.code_revision += 1;
        self.insts[inst].operands_mut(&mut self.operands)
    }

    /// Changes the opcode alone.
    #[inline]
    pub fn set_opcode(&mut self, inst: Inst, opcode: Opcode) {
        self.code_revision += 1;
        self.insts[inst].opcode = opcode;
        self.update_effects(inst);
    }

    /// Changes the flags.
    #[inline]
    pub fn set_flags(&mut self, inst: Inst, flags: InstFlags) {
        let old = std::mem::replace(&mut self.insts[inst].flags, flags);
        if (old | flags).intersects(ADJUST_EFFECTS) {
            self.update_effects(inst);
        }
    }

    /// Changes the location.
    #[inline]
    pub fn set_location(&mut self, inst: Inst, location: Location) {
        self.insts[inst].location = location;
    }

    /// Changes the memory operand.
    #[inline]
    pub fn set_memory(&mut self, inst: Inst, memory: Option<Memory>) {
        self.insts[inst].memory = memory.map_or(0, |memory| {
            self.memories.push(memory);
            self.memories.len() as u32
        });
        if self.may_have(OpcodeFlags::TRAPS) || memory.is_some_and(|memory| memory.trap_code().is_some()) {
            self.update_trapping(inst);
        }
    }

    /// Gives `inst` the memory operand of `like`.
    #[inline]
    pub fn copy_memory(&mut self, inst: Inst, like: Inst) {
        self.insts[inst].memory = self.insts[like].memory;
        if self.may_have(OpcodeFlags::TRAPS) {
            self.update_trapping(inst);
        }
    }

    /// Puts `inst` at `position`, taking it from its block if it is in one.
    #[inline]
    pub fn place(&mut self, inst: Inst, position: Position) {
        debug_assert!(position != Position::Before(inst) && position != Position::After(inst));
        if self.is_placed(inst) {
            self.remove(inst);
        }
        let Links { block, previous, next } = self.link_neighbours(inst, position);
        let data = &mut self.insts[inst];
        (data.block, data.previous, data.next) = (block, previous, next);
    }

    /// Points the instructions around `position` at `inst`, and returns the links that `inst` must get. At an end of
    /// the list, the block stands in for the neighbour.
    #[inline(always)]
    pub(super) fn link_neighbours(&mut self, inst: Inst, position: Position) -> Links {
        self.code_revision += 1;
        let (block, next) = match position {
            Position::Before(next) => (self.block_of(next), Some(next)),
            Position::After(previous) => (self.block_of(previous), self.next_inst(previous)),
            Position::Start(block) => (block, self.first_inst(block)),
            Position::End(block) => (block, None),
        };
        let previous = match next {
            Some(next) => self.insts[next].previous.replace(inst),
            None => self.blocks[block].last.replace(inst),
        };
        match previous {
            Some(previous) => self.insts[previous].next = Some(inst),
            None => self.blocks[block].first = Some(inst),
        }
        Links { block: Some(block), previous, next }
    }

    /// Takes `inst` from its block. It can still be read, and placed again. Edges are not changed.
    #[inline(always)]
    pub fn remove(&mut self, inst: Inst) {
        self.code_revision += 1;
        let data = &mut self.insts[inst];
        if let Some(block) = data.block.take() {
            let (previous, next) = (data.previous.take(), data.next.take());
            self.link(block, previous, next);
        }
    }

    /// Makes `previous` and `next` neighbours in `block`. `None` stands for that end of the block.
    #[inline(always)]
    pub(super) fn link(&mut self, block: Block, previous: Option<Inst>, next: Option<Inst>) {
        match previous {
            Some(previous) => self.insts[previous].next = next,
            None => self.blocks[block].first = next,
        }
        match next {
            Some(next) => self.insts[next].previous = previous,
            None => self.blocks[block].last = previous,
        }
    }
}
