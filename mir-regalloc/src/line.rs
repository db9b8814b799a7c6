//! The function as a line of points, and its edges as bundles.
//!
//! Each block has one step for its label, one for each ordinary instruction and one for all its terminators. A step
//! has three points: inputs are read, a call clobbers, results are written. Moves go into the gap before a step.
//! Edges that share a block's entry or exit form a bundle. A value has one place in a whole bundle, so no edge ever
//! needs a move, and none has to be split.

use mir_core::{Block, DisjointSets, Function, IdMap, Inst};

pub(crate) type Point = u32;

pub(crate) const STEP: Point = 3;
pub(crate) const CLOBBER: Point = 1;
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
pub(crate) struct Segment {
    pub(crate) start: Point,
    pub(crate) end: Point,
}

/// The one of the ascending `segments` that holds `point`.
pub(crate) fn segment_at(segments: &[Segment], point: Point) -> Option<Segment> {
    segments.get(segments.partition_point(|segment| segment.end <= point)).copied().filter(|at| at.start <= point)
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct LineBlock {
    pub(crate) block: Block,
    pub(crate) start: Point,
    pub(crate) end: Point,
    pub(crate) frequency: f32,
    pub(crate) entry_bundle: u32,
    pub(crate) exit_bundle: u32,
    /// Whether it is meant to run without a prologue.
    pub(crate) is_frameless: bool,
}

impl LineBlock {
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
    rank: u32,
}

#[derive(Default)]
pub(crate) struct Line {
    /// In layout order.
    pub(crate) blocks: Vec<LineBlock>,
    /// How often callee-saved registers are saved.
    pub(crate) prologue_frequency: f32,
    steps: Vec<Step>,
    rank_for_block: IdMap<Block, u32>,
    point_for_inst: IdMap<Inst, Point>,
    borders: DisjointSets,
    has_bundles: bool,
}

impl Line {
    pub(crate) fn compute(&mut self, function: &Function) {
        // Code that never runs still has a size, and sums of frequencies must stay finite.
        const COST_OF_SIZE: f32 = 0.005;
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
            let mut is_open = true;
            for inst in function.insts(block) {
                if is_open {
                    self.steps.push(Step { inst: Some(inst), rank });
                    is_open = Some(inst) != first_terminator;
                }
                self.point_for_inst[inst] = self.end() - STEP;
            }
            let given = function.block(block).frequency;
            let frequency = if given.is_nan() { 1.0 } else { given.clamp(0.0, MAX_FREQUENCY) + COST_OF_SIZE };
            self.blocks.push(LineBlock {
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
        self.borders.clear();
        for (rank, block) in (0..).zip(&self.blocks) {
            for &successor in function.successors(block.block) {
                self.borders.union(2 * rank + 1, 2 * self.rank_for_block[successor]);
            }
        }
        for (rank, block) in (0..).zip(&mut self.blocks) {
            block.entry_bundle = self.borders.find(2 * rank);
            block.exit_bundle = self.borders.find(2 * rank + 1);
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

    /// The place in [`Self::blocks`] of the block around `point`.
    #[inline]
    pub(crate) fn rank_at(&self, point: Point) -> usize {
        self.steps[(point / STEP) as usize].rank as usize
    }

    #[inline]
    pub(crate) fn block_at(&self, point: Point) -> &LineBlock {
        &self.blocks[self.rank_at(point)]
    }

    #[inline]
    pub(crate) fn rank_of(&self, block: Block) -> usize {
        self.rank_for_block[block] as usize
    }

    #[inline]
    pub(crate) fn block(&self, block: Block) -> &LineBlock {
        &self.blocks[self.rank_of(block)]
    }

    /// The instruction, or the first terminator, at a point that is no label's.
    #[inline]
    pub(crate) fn inst_at(&self, point: Point) -> Inst {
        self.steps[(point / STEP) as usize].inst.expect("the point is no label's")
    }

    /// The instruction, or all the terminators, at a point that is no label's.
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
