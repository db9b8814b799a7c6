//! Slot indexes: numbers for the points of a function, ascending in layout order, with room to insert.
//!
//! Each instruction has four slots, so that a live range can say exactly what it meets there.
//!
//! ```text
//! d, e(early clobber), z(unread) = OP a, b         b is read again later
//!
//! slot      base   early   register   dead
//! a      ----------------------)
//! b      ----------------------------------------
//! e                  [---------------------------     meets a, so it cannot have a's register
//! d                            [-----------------     may have a's register
//! z                            [--------)
//! ```
//!
//! An even numbering spreads the instructions far apart, one to a *bucket*. An inserted instruction takes a free number
//! in the bucket of the one before it, so no other changes. The high bits of an index are its bucket, which makes
//! finding its block one look-up.

use std::fmt;

use mir_core::{Block, Function, IdMap, Inst, Position};

/// A point in a function. A block's start has one, and an instruction has four: base, early, register and dead.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SlotIndex(u32);

const SLOT_BITS: u32 = 2;
const SLOT_MASK: u32 = (1 << SLOT_BITS) - 1;
/// A bucket has at most two to this power points, however small the function is.
const MAX_BUCKET_BITS: u32 = 20;

impl SlotIndex {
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

impl fmt::Debug for SlotIndex {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:#x}{}", self.0 >> SLOT_BITS, ["B", "e", "r", "d"][(self.0 & SLOT_MASK) as usize])
    }
}

/// The points from one evenly numbered block or instruction up to the next.
#[derive(Clone, Copy)]
struct Bucket {
    /// The position in the layout of the block that it is in.
    rank: u32,
    /// Its first instruction. The bucket of a block's start has none, until one is inserted there.
    first: Option<Inst>,
}

/// What a point belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    /// That instruction.
    Inst(Inst),
    /// The start of the block at that position in the layout. The end of the function counts as one more.
    BlockStart(usize),
}

/// The [`SlotIndex`] of each instruction and block.
#[derive(Clone, Default)]
pub struct SlotIndexes {
    point_for_inst: IdMap<Inst, SlotIndex>,
    rank_for_block: IdMap<Block, u32>,
    layout: Vec<Block>,
    /// One more than there are blocks: the last is the end of the function.
    start_for_rank: Vec<SlotIndex>,
    buckets: Vec<Bucket>,
    /// A bucket has two to this power points.
    shift: u32,
    is_crowded: bool,
}

impl SlotIndexes {
    /// The base point of `inst`.
    #[inline]
    pub fn point(&self, inst: Inst) -> SlotIndex {
        self.point_for_inst[inst]
    }

    /// The start of `block`, before all points of its first instruction.
    #[inline]
    pub fn block_start(&self, block: Block) -> SlotIndex {
        self.start_for_rank[self.rank_for_block[block] as usize]
    }

    /// The end of `block`, which is the start of the next in the layout.
    #[inline]
    pub fn block_end(&self, block: Block) -> SlotIndex {
        self.start_for_rank[self.rank_for_block[block] as usize + 1]
    }

    /// The block that holds `point`, which is before the end of the function.
    #[inline]
    pub fn block_at(&self, point: SlotIndex) -> Block {
        self.layout[self.rank_at(point) as usize]
    }

    /// The instruction that `point` belongs to, if any.
    #[inline]
    pub fn inst_at(&self, function: &Function, point: SlotIndex) -> Option<Inst> {
        let mut inst = self.buckets.get(self.ordinal(point))?.first?;
        while self.point(inst) < point.base() {
            inst = function.next_inst(inst)?;
        }
        (self.point(inst) == point.base()).then_some(inst)
    }

    /// What `point` belongs to. A point of a removed instruction goes to whatever follows it.
    #[inline(always)]
    pub fn owner(&self, function: &Function, point: SlotIndex) -> Owner {
        match self.buckets.get(self.ordinal(point)) {
            Some(&Bucket { first: Some(inst), .. }) if self.point(inst) == point.base() => Owner::Inst(inst),
            Some(&Bucket { rank, .. }) if self.start_of_rank(rank) == point.base() => Owner::BlockStart(rank as usize),
            _ => self.search_owner(function, point.base()),
        }
    }

    fn search_owner(&self, function: &Function, base: SlotIndex) -> Owner {
        let buckets = &self.buckets[self.ordinal(base)..];
        let Some(&Bucket { rank, .. }) = buckets.first() else { return Owner::BlockStart(self.layout.len()) };
        let first = buckets.iter().take_while(|bucket| bucket.rank == rank).find_map(|bucket| bucket.first);
        let found = first.and_then(|first| function.insts_from(first).find(|&inst| self.point(inst) >= base));
        found.map_or(Owner::BlockStart(rank as usize + 1), Owner::Inst)
    }

    /// Whether insertions have used up more than half of some gap of the even numbering.
    pub fn is_crowded(&self) -> bool {
        self.is_crowded
    }

    /// How many block starts and instructions precede the one at `point`, not counting edits since the last numbering.
    #[inline]
    pub fn ordinal(&self, point: SlotIndex) -> usize {
        (point.0 >> self.shift) as usize
    }

    /// The end of the function.
    #[inline]
    pub fn end(&self) -> SlotIndex {
        self.start_for_rank[self.layout.len()]
    }

    /// The position of `block` in the layout.
    #[inline]
    pub(crate) fn rank(&self, block: Block) -> u32 {
        self.rank_for_block[block]
    }

    #[inline]
    pub(crate) fn rank_at(&self, point: SlotIndex) -> u32 {
        self.buckets[self.ordinal(point)].rank
    }

    #[inline]
    pub(crate) fn start_of_rank(&self, rank: u32) -> SlotIndex {
        self.start_for_rank[rank as usize]
    }

    /// Numbers everything evenly.
    fn number(&mut self, function: &Function) {
        self.begin(function);
        for &block in function.layout() {
            self.push_block(block);
            function.insts(block).for_each(|inst| _ = self.push_inst(inst));
        }
        self.finish();
    }

    /// Starts an even numbering. The blocks and instructions are then pushed in layout order.
    pub(crate) fn begin(&mut self, function: &Function) {
        self.layout.clear();
        self.buckets.clear();
        self.start_for_rank.clear();
        self.rank_for_block.reset(function.block_count(), 0);
        self.point_for_inst.reset(function.inst_count(), SlotIndex(0));
        self.is_crowded = false;
        // The buckets are as wide as 32 bits allow.
        let most_buckets = (function.inst_count() + function.layout().len()) as u32;
        self.shift = most_buckets.leading_zeros().min(MAX_BUCKET_BITS);
        assert!(self.shift > SLOT_BITS, "a function has fewer than 2^29 instructions");
    }

    /// The point of what is pushed next.
    #[inline]
    pub(crate) fn next_point(&self) -> SlotIndex {
        SlotIndex((self.buckets.len() as u32) << self.shift)
    }

    #[inline]
    pub(crate) fn push_block(&mut self, block: Block) -> SlotIndex {
        let (rank, start) = (self.layout.len() as u32, self.next_point());
        self.layout.push(block);
        self.rank_for_block[block] = rank;
        self.start_for_rank.push(start);
        self.buckets.push(Bucket { rank, first: None });
        start
    }

    #[inline]
    pub(crate) fn push_inst(&mut self, inst: Inst) -> SlotIndex {
        let base = self.next_point();
        self.point_for_inst[inst] = base;
        self.buckets.push(Bucket { rank: self.layout.len() as u32 - 1, first: Some(inst) });
        base
    }

    pub(crate) fn finish(&mut self) {
        self.start_for_rank.push(self.next_point());
    }

    /// An unused base point at `position`, if one is left.
    pub(crate) fn free_point(&self, function: &Function, position: Position) -> Option<SlotIndex> {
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
        Some(SlotIndex(low.0 + step).base()).filter(|&point| point > low)
    }

    /// Gives `inst` the unused base point `point`.
    pub(crate) fn enter(&mut self, inst: Inst, point: SlotIndex) {
        self.point_for_inst.grow(inst.index() + 1, SlotIndex(0));
        self.point_for_inst[inst] = point;
        let is_in_upper_half = point.0 >> (self.shift - 1) & 1 != 0;
        self.is_crowded |= is_in_upper_half;
        let ordinal = self.ordinal(point);
        if self.buckets[ordinal].first.is_none_or(|first| self.point(first) > point) {
            self.buckets[ordinal].first = Some(inst);
        }
    }

    /// Forgets `inst`, which is still in its block.
    #[inline]
    pub(crate) fn leave(&mut self, function: &Function, inst: Inst) {
        let ordinal = self.ordinal(self.point(inst));
        if self.buckets[ordinal].first == Some(inst) {
            self.buckets[ordinal].first =
                function.next_inst(inst).filter(|&next| self.ordinal(self.point(next)) == ordinal);
        }
    }
}

/// Translates the points of one numbering into those of the next.
#[derive(Clone, Default)]
pub(crate) struct Translation {
    old: SlotIndexes,
    /// The old index of what now starts each bucket.
    old_for_ordinal: Vec<SlotIndex>,
    /// For each old bucket, the first new one that starts in it or later: where a search begins.
    ordinal_for_old_bucket: Vec<u32>,
    shift: u32,
}

impl Translation {
    /// Numbers `indexes` evenly again, and remembers how the points moved.
    pub(crate) fn renumber(&mut self, indexes: &mut SlotIndexes, function: &Function) {
        std::mem::swap(&mut self.old, indexes);
        indexes.number(function);
        self.shift = indexes.shift;
        let old = &self.old;
        let old_point =
            |bucket: &Bucket| bucket.first.map_or_else(|| old.start_of_rank(bucket.rank), |inst| old.point(inst));
        self.old_for_ordinal.clear();
        self.old_for_ordinal.extend(indexes.buckets.iter().map(old_point));
        self.old_for_ordinal.push(old.end());
        self.ordinal_for_old_bucket.clear();
        for (ordinal, &point) in (0..).zip(&self.old_for_ordinal) {
            while self.ordinal_for_old_bucket.len() <= old.ordinal(point) {
                self.ordinal_for_old_bucket.push(ordinal);
            }
        }
    }

    /// The new number of `point`. A point of a removed instruction goes to the next one.
    #[inline]
    pub(crate) fn apply(&self, point: SlotIndex) -> SlotIndex {
        let mut ordinal = self.ordinal_for_old_bucket[self.old.ordinal(point)];
        while self.old_for_ordinal[ordinal as usize] < point.base() {
            ordinal += 1;
        }
        SlotIndex(ordinal << self.shift | point.0 & SLOT_MASK)
    }
}
