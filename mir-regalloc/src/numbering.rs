//! The allocator's numbering of a function, and its edge bundles.
//!
//! Each block has one *step* for its label, one for each ordinary instruction and one for all its terminators, between
//! which nothing can be inserted. A step has three *points*: inputs are read, a call clobbers, results are written.
//! Copies, spills and reloads go into the *gap* before a step, which is named by that step's first point.
//!
//! ```text
//! step     | label   | a = LOAD p  | b = ADD a, 1 | BRANCH b; JUMP |
//! points   | 0  1  2 | 3   4   5   | 6   7   8    | 9   10   11    |
//! a                            [-------)
//! b                                          [--------)
//!                    ^ first gap                  ^ last gap
//! ```
//!
//! The slot indexes of `mir-liveness` are sparse, so that passes can insert instructions. The allocator inserts none
//! until it has finished, so its points are dense, and can index the bits of the interference matrix.
//!
//! Edges that share a block's entry or exit form a *bundle*. A value has one location in a whole bundle, so no edge
//! ever needs a copy, and none has to be split.
//!
//! ```text
//!   A     B        The edges A-C, A-D and B-D are one bundle: A's exit ties the first two together,
//!   | \   |        and D's entry the last two.
//!   C   D-+
//! ```

use mir_core::{Block, DisjointSets, Function, IdMap, Inst};

/// A position in the function. See the module's description.
pub(crate) type Point = u32;

/// The number of points in a step. Inputs are read at the first.
pub(crate) const STEP: Point = 3;
/// The offset in a step at which its inputs are dead, and a call clobbers registers.
pub(crate) const CLOBBER: Point = 1;
/// The offset in a step at which its results are written.
pub(crate) const WRITE: Point = 2;

/// The gap before the step of `point`.
#[inline]
pub(crate) fn gap_before(point: Point) -> Point {
    point - point % STEP
}

/// The gap after the step of `point`.
#[inline]
pub(crate) fn gap_after(point: Point) -> Point {
    gap_before(point) + STEP
}

/// The points from `start` up to `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct PointRange {
    pub(crate) start: Point,
    pub(crate) end: Point,
}

/// The one of the ascending `segments` that holds `point`.
pub(crate) fn segment_at(segments: &[PointRange], point: Point) -> Option<PointRange> {
    let first_not_over = segments.partition_point(|segment| segment.end <= point);
    segments.get(first_not_over).copied().filter(|segment| segment.start <= point)
}

/// A block and its points.
#[derive(Clone, Copy, Debug)]
pub(crate) struct NumberedBlock {
    pub(crate) block: Block,
    pub(crate) start: Point,
    pub(crate) end: Point,
    pub(crate) frequency: f32,
    pub(crate) entry_bundle: u32,
    pub(crate) exit_bundle: u32,
    /// Whether it is meant to run without a prologue.
    pub(crate) is_frameless: bool,
}

impl NumberedBlock {
    /// The gap after the label.
    #[inline]
    pub(crate) fn first_gap(&self) -> Point {
        self.start + STEP
    }

    /// The gap before the terminators.
    #[inline]
    pub(crate) fn last_gap(&self) -> Point {
        self.end - STEP
    }
}

#[derive(Clone, Copy)]
struct Step {
    /// The instruction, or the first terminator; none for a label.
    inst: Option<Inst>,
    /// The position of its block in the layout.
    rank: u32,
}

#[derive(Default)]
pub(crate) struct Numbering {
    /// In layout order.
    pub(crate) blocks: Vec<NumberedBlock>,
    /// How often callee-saved registers are saved.
    pub(crate) prologue_frequency: f32,
    steps: Vec<Step>,
    rank_for_block: IdMap<Block, u32>,
    point_for_inst: IdMap<Inst, Point>,
    /// The entries and exits of the blocks, joined by edges. Each set is a bundle.
    borders: DisjointSets,
    has_bundles: bool,
}

impl Numbering {
    pub(crate) fn compute(&mut self, function: &Function) {
        /// Added to every frequency: code that never runs still has a size.
        const COST_OF_SIZE: f32 = 0.005;
        /// Keeps sums of frequencies finite.
        const MAX_FREQUENCY: f32 = 1e20;
        self.blocks.clear();
        self.steps.clear();
        self.rank_for_block.reset(function.block_count(), 0);
        self.point_for_inst.reset(function.inst_count(), 0);
        for (rank, &block) in (0..).zip(function.layout()) {
            let start = self.end();
            self.rank_for_block[block] = rank;
            self.steps.push(Step { inst: None, rank });
            let first_terminator = function.first_terminator(block);
            let mut point = start;
            let mut needs_own_step = true;
            for inst in function.insts(block) {
                if needs_own_step {
                    self.steps.push(Step { inst: Some(inst), rank });
                    point += STEP;
                    needs_own_step = Some(inst) != first_terminator;
                }
                self.point_for_inst[inst] = point;
            }
            let given = function.block(block).frequency;
            let frequency = if given.is_nan() { 1.0 } else { given.clamp(0.0, MAX_FREQUENCY) + COST_OF_SIZE };
            self.blocks.push(NumberedBlock {
                block,
                start,
                end: self.end(),
                frequency,
                entry_bundle: 0,
                exit_bundle: 0,
                is_frameless: false,
            });
        }
        self.prologue_frequency = self.blocks[0].frequency;
        self.has_bundles = false;
    }

    /// Sets the bundles of the blocks, which only splitting by regions needs.
    pub(crate) fn bundle_edges(&mut self, function: &Function) {
        if std::mem::replace(&mut self.has_bundles, true) {
            return;
        }
        let entry_of = |rank: u32| 2 * rank;
        let exit_of = |rank: u32| 2 * rank + 1;
        self.borders.clear();
        for (rank, block) in (0..).zip(&self.blocks) {
            for &successor in function.successors(block.block) {
                self.borders.union(exit_of(rank), entry_of(self.rank_for_block[successor]));
            }
        }
        for (rank, block) in (0..).zip(&mut self.blocks) {
            block.entry_bundle = self.borders.find(entry_of(rank));
            block.exit_bundle = self.borders.find(exit_of(rank));
        }
    }

    /// One more than the greatest number of a bundle.
    pub(crate) fn bundle_count(&self) -> usize {
        2 * self.blocks.len()
    }

    #[inline]
    pub(crate) fn end(&self) -> Point {
        self.steps.len() as Point * STEP
    }

    #[inline]
    pub(crate) fn step_count(&self) -> usize {
        self.steps.len()
    }

    /// The index in [`Self::blocks`] of the block around `point`.
    #[inline]
    pub(crate) fn rank_at(&self, point: Point) -> usize {
        self.steps[(point / STEP) as usize].rank as usize
    }

    #[inline]
    pub(crate) fn block_at(&self, point: Point) -> &NumberedBlock {
        &self.blocks[self.rank_at(point)]
    }

    #[inline]
    pub(crate) fn rank_of(&self, block: Block) -> usize {
        self.rank_for_block[block] as usize
    }

    #[inline]
    pub(crate) fn block(&self, block: Block) -> &NumberedBlock {
        &self.blocks[self.rank_of(block)]
    }

    /// The instruction, or the first terminator, at a point that is not a label's.
    #[inline]
    pub(crate) fn inst_at(&self, point: Point) -> Inst {
        self.steps[(point / STEP) as usize].inst.expect("the point is no label's")
    }

    /// The instruction, or all the terminators, at a point that is not a label's.
    pub(crate) fn insts_at(&self, function: &Function, point: Point) -> impl Iterator<Item = Inst> {
        let is_last = point >= self.block_at(point).last_gap();
        std::iter::successors(Some(self.inst_at(point)), move |&inst| function.next_inst(inst).filter(|_| is_last))
    }

    /// The gap before `inst`.
    #[inline]
    pub(crate) fn point_of(&self, inst: Inst) -> Point {
        self.point_for_inst[inst]
    }
}
