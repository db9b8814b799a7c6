//! Numbers for the places in a function, ascending in layout order, with room to insert.

use std::fmt;

use mir_core::{Block, Function, IdMap, Inst, Position};

/// A place in a function. A block's start has one, and an instruction has four: base, early, register and dead.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Point(u32);

const SLOT_BITS: u32 = 2;
const SLOT_MASK: u32 = (1 << SLOT_BITS) - 1;

impl Point {
    /// Just before the instruction: all its inputs are live here, and none of its results.
    #[inline]
    pub const fn base(self) -> Self {
        Self(self.0 & !SLOT_MASK)
    }

    /// Where its early clobbers are written.
    #[inline]
    pub const fn early(self) -> Self {
        Self(self.base().0 + 1)
    }

    /// Where its inputs die, a call clobbers, and its other results are written.
    #[inline]
    pub const fn register(self) -> Self {
        Self(self.base().0 + 2)
    }

    /// Where its unread results die. What is live here outlives the instruction.
    #[inline]
    pub const fn dead(self) -> Self {
        Self(self.base().0 + 3)
    }

    /// The point just before this one. What is live just before a block's end is live out of it.
    #[inline]
    pub const fn previous(self) -> Self {
        Self(self.0 - 1)
    }
}

impl fmt::Debug for Point {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:#x}{}", self.0 >> SLOT_BITS, ["B", "e", "r", "d"][(self.0 & SLOT_MASK) as usize])
    }
}

/// The points from one evenly numbered block or instruction up to the next.
#[derive(Clone, Copy)]
struct Cell {
    /// The place in the layout of the block that it is in.
    rank: u32,
    first: Option<Inst>,
}

/// The [`Point`] of each instruction and block.
#[derive(Clone, Default)]
pub struct SlotIndexes {
    point_for_inst: IdMap<Inst, Point>,
    rank_for_block: IdMap<Block, u32>,
    layout: Vec<Block>,
    /// One more than there are blocks: the last is the end of the function.
    start_for_rank: Vec<Point>,
    cells: Vec<Cell>,
    /// A cell has two to this power points.
    shift: u32,
}

impl SlotIndexes {
    /// The base point of `inst`.
    #[inline]
    pub fn point(&self, inst: Inst) -> Point {
        self.point_for_inst[inst]
    }

    /// The start of `block`, before all points of its first instruction.
    #[inline]
    pub fn block_start(&self, block: Block) -> Point {
        self.start_for_rank[self.rank_for_block[block] as usize]
    }

    /// The end of `block`, which is the start of the next in the layout.
    #[inline]
    pub fn block_end(&self, block: Block) -> Point {
        self.start_for_rank[self.rank_for_block[block] as usize + 1]
    }

    /// The block that holds `point`, which is before the end of the function.
    #[inline]
    pub fn block_at(&self, point: Point) -> Block {
        self.layout[self.rank_at(point) as usize]
    }

    /// The instruction that `point` belongs to, if any.
    #[inline]
    pub fn inst_at(&self, function: &Function, point: Point) -> Option<Inst> {
        let mut inst = self.cells.get(self.ordinal(point))?.first?;
        while self.point(inst) < point.base() {
            inst = function.next_inst(inst)?;
        }
        (self.point(inst) == point.base()).then_some(inst)
    }

    /// How many block starts and instructions precede the one at `point`, not counting edits since the last numbering.
    #[inline]
    pub fn ordinal(&self, point: Point) -> usize {
        (point.0 >> self.shift) as usize
    }

    /// The end of the function.
    #[inline]
    pub fn end(&self) -> Point {
        self.start_for_rank[self.layout.len()]
    }

    #[inline]
    pub(crate) fn rank(&self, block: Block) -> u32 {
        self.rank_for_block[block]
    }

    #[inline]
    pub(crate) fn rank_at(&self, point: Point) -> u32 {
        self.cells[self.ordinal(point)].rank
    }

    #[inline]
    pub(crate) fn start_of_rank(&self, rank: u32) -> Point {
        self.start_for_rank[rank as usize]
    }

    /// Numbers everything evenly.
    pub(crate) fn number(&mut self, function: &Function) {
        self.layout.clear();
        self.layout.extend_from_slice(function.layout());
        self.rank_for_block.reset(function.block_count(), 0);
        self.cells.clear();
        for (rank, &block) in (0..).zip(function.layout()) {
            self.rank_for_block[block] = rank;
            self.cells.push(Cell { rank, first: None });
            function.insts(block).for_each(|inst| self.cells.push(Cell { rank, first: Some(inst) }));
        }
        self.shift = (self.cells.len() as u32).leading_zeros().min(20);
        assert!(self.shift > SLOT_BITS, "a function has fewer than 2^29 instructions");
        self.point_for_inst.reset(function.inst_count(), Point(0));
        self.start_for_rank.clear();
        for (ordinal, cell) in (0u32..).zip(&self.cells) {
            match cell.first {
                Some(inst) => self.point_for_inst[inst] = Point(ordinal << self.shift),
                None => self.start_for_rank.push(Point(ordinal << self.shift)),
            }
        }
        self.start_for_rank.push(Point((self.cells.len() as u32) << self.shift));
    }

    /// An unused base point at `position`, if one is left.
    pub(crate) fn free_point(&self, function: &Function, position: Position) -> Option<Point> {
        let (block, previous, next) = match position {
            Position::Before(next) => (function.block_of(next), function.previous_inst(next), Some(next)),
            Position::After(previous) => (function.block_of(previous), Some(previous), function.next_inst(previous)),
            Position::Start(block) => (block, None, function.first_inst(block)),
            Position::End(block) => (block, function.last_inst(block), None),
        };
        let low = previous.map_or(self.block_start(block), |inst| self.point(inst));
        let high = next.map_or(self.block_end(block), |inst| self.point(inst));
        // Less than half of a wide gap, so that a long run of insertions before one instruction fits.
        let step = ((high.0 - low.0) / 2).min(1 << (self.shift / 2 + 1));
        Some(Point(low.0 + step).base()).filter(|&point| point > low)
    }

    pub(crate) fn enter(&mut self, inst: Inst, point: Point) {
        self.point_for_inst.grow(inst.index() + 1, Point(0));
        self.point_for_inst[inst] = point;
        let ordinal = self.ordinal(point);
        if self.cells[ordinal].first.is_none_or(|first| self.point(first) > point) {
            self.cells[ordinal].first = Some(inst);
        }
    }

    /// Forgets `inst`, which is still in its block.
    #[inline]
    pub(crate) fn leave(&mut self, function: &Function, inst: Inst) {
        let ordinal = self.ordinal(self.point(inst));
        if self.cells[ordinal].first == Some(inst) {
            self.cells[ordinal].first =
                function.next_inst(inst).filter(|&next| self.ordinal(self.point(next)) == ordinal);
        }
    }
}

/// Translates the points of one numbering into those of the next.
#[derive(Clone, Default)]
pub(crate) struct Translation {
    old: SlotIndexes,
    old_for_ordinal: Vec<Point>,
    ordinal_for_old_cell: Vec<u32>,
    shift: u32,
}

impl Translation {
    /// Numbers `indexes` evenly again, and remembers how the points moved.
    pub(crate) fn renumber(&mut self, indexes: &mut SlotIndexes, function: &Function) {
        std::mem::swap(&mut self.old, indexes);
        indexes.number(function);
        self.shift = indexes.shift;
        let old = &self.old;
        let old_point = |cell: &Cell| cell.first.map_or_else(|| old.start_of_rank(cell.rank), |inst| old.point(inst));
        self.old_for_ordinal.clear();
        self.old_for_ordinal.extend(indexes.cells.iter().map(old_point));
        self.old_for_ordinal.push(old.end());
        self.ordinal_for_old_cell.clear();
        for (ordinal, &point) in (0..).zip(&self.old_for_ordinal) {
            while self.ordinal_for_old_cell.len() <= old.ordinal(point) {
                self.ordinal_for_old_cell.push(ordinal);
            }
        }
    }

    /// The new number of `point`. A point of a removed instruction goes to the next one.
    #[inline]
    pub(crate) fn apply(&self, point: Point) -> Point {
        let mut ordinal = self.ordinal_for_old_cell[self.old.ordinal(point)];
        while self.old_for_ordinal[ordinal as usize] < point.base() {
            ordinal += 1;
        }
        Point(ordinal << self.shift | point.0 & SLOT_MASK)
    }
}
