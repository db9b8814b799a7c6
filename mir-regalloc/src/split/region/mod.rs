//! Region splitting: cuts out the part of an interval in which some register is free and worth having.
//!
//! `placement` sorts the interval's edge bundles into zones. Bundles of one zone that blocks connect become one child,
//! and the split copies go into the blocks between zones. They land in the least frequent blocks that separate the uses
//! from the interference: outside hot loops, and next to cold calls.
//!
//! ```text
//!         x = ..                        x1 = ..
//!           |                             |
//!       +-> use x                     +-> use x1           x1 is in the free zone, and gets the register
//!       |   |  \  rarely              |   |  \
//!       |   |  call f        =>       |   |  x2 = x1       x2 is the remainder, and is spilled: a store
//!       |   |  /                      |   |  call f        and a reload, on the cold path only
//!       +-- use x                     |   |  x1 = x2
//!                                     |   |  /
//!                                     +-- use x1
//! ```
//!
//! A second, *compact* zone covers the places where uses are dense, whatever the interference. Its children are short
//! and heavy, and may evict others.

mod cuts;

use mir_core::{DisjointSets, Function};

use super::SplitEditor;
use super::placement::Placement;
use super::shortlist::{crosses_frequent_call, shortlist};
use super::spans::Spans;
use crate::candidates::CandidateIndex;
use crate::intervals::IntervalId;
use crate::numbering::{PointRange, STEP};
use crate::occurrence::Occurrence;
use crate::plan::Plan;

/// An interval with more steps than this would use up the budget of all others.
const MAX_STEPS: u32 = 1 << 15;
/// One saved register is not worth a search over an interval with more steps than this.
const MAX_STEPS_FOR_CALLEE_SAVED: u32 = 512;
/// An interval is heavy if, when spilled, it would access memory this often for each step, as a share of the
/// function's mean frequency. More registers are tried for it.
const HEAVY: f32 = 0.01;
/// It is too light to split if it would do so less often than this for each block: the search takes time in the number
/// of blocks.
const LIGHT: f32 = 0.05;

/// How many registers are tried for a heavy interval, and to avoid a callee-saved register. Otherwise it is one.
const TRIES_IF_HEAVY: usize = 3;
const TRIES_FOR_CALLEE_SAVED: usize = 2;

/// The steps that all region splits of a function may take: this many, and some more for each of its instructions.
const BASE_BUDGET: usize = 2_000_000;
const BUDGET_PER_STEP: usize = 8;
/// What listing and cutting one span is charged.
const COST_PER_SPAN: usize = 4;

/// What a split is to achieve.
#[derive(Clone, Copy)]
pub(crate) enum Goal {
    /// The best that can be had, as no register is free throughout.
    AvoidSpill,
    /// Moves that cost less than this, without saving one more register.
    AvoidCalleeSaved(f32),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Zone {
    /// The remainder, which is spilled unless a register happens to be free.
    Outside,
    /// The chosen register is free here.
    Free,
    /// The uses are dense here, so this part may be heavy enough to evict others.
    Compact,
}

#[derive(Default)]
pub(crate) struct RegionSplitter {
    spans: Spans,
    placement: Placement,
    zone_for_node: Vec<Zone>,
    best_region: Vec<u32>,
    /// The nodes that go to one child.
    parts: DisjointSets,
    child_for_node: Vec<Option<u32>>,
    spans_for_child: Vec<u32>,
    /// The steps that are left for this function.
    budget: usize,
    /// How often the function's average instruction runs.
    mean_frequency: f32,
}

/// How often `interval` would access memory if it were spilled, for each block that it reaches into.
fn accesses_per_block(plan: &Plan, interval: IntervalId) -> f32 {
    let blocks =
        |segment: &PointRange| plan.numbering.rank_at(segment.end - 1) + 1 - plan.numbering.rank_at(segment.start);
    let accesses: f32 = plan.intervals.occurrences(interval).iter().map(Occurrence::spill_cost).sum();
    accesses / plan.intervals.segments(interval).iter().map(blocks).sum::<usize>() as f32
}

impl RegionSplitter {
    pub(crate) fn begin_function(&mut self, plan: &Plan) {
        self.budget = BASE_BUDGET + BUDGET_PER_STEP * plan.numbering.step_count();
        let total: f32 =
            plan.numbering.blocks.iter().map(|block| block.frequency * (block.end - block.start) as f32).sum();
        self.mean_frequency = total / plan.numbering.end() as f32;
    }

    /// For how many registers a region is worked out. That takes time in the size of the interval, and can gain no more
    /// than its spill cost, so the effort follows its weight. Most of the gain comes with the first register.
    fn effort(&self, plan: &Plan, interval: IntervalId, goal: Goal) -> usize {
        let share = plan.interval(interval).weight * STEP as f32 / self.mean_frequency;
        match goal {
            _ if self.budget == 0 || plan.interval(interval).size > MAX_STEPS * STEP => 0,
            Goal::AvoidCalleeSaved(cost) => {
                let is_short = plan.interval(interval).size <= MAX_STEPS_FOR_CALLEE_SAVED * STEP;
                // Each call that it is split around costs a spill and a reload.
                if is_short && !crosses_frequent_call(plan, interval, cost / 2.0) { TRIES_FOR_CALLEE_SAVED } else { 0 }
            }
            Goal::AvoidSpill if accesses_per_block(plan, interval) < LIGHT * self.mean_frequency => 0,
            Goal::AvoidSpill if share >= HEAVY => TRIES_IF_HEAVY,
            Goal::AvoidSpill => 1,
        }
    }

    /// Splits `interval` if some region serves `goal`. The children are left in `editor`.
    pub(crate) fn split(
        &mut self,
        function: &Function,
        plan: &mut Plan,
        editor: &mut SplitEditor,
        interval: IntervalId,
        goal: Goal,
    ) -> bool {
        let effort = self.effort(plan, interval, goal);
        if effort == 0 {
            return false;
        }
        plan.numbering.bundle_edges(function);
        self.spans.compute(plan, interval);
        self.placement.prepare(&self.spans);
        self.placement.steps = COST_PER_SPAN * self.spans.all.len();
        let candidate = self.choose(plan, interval, goal, effort);
        self.budget = self.budget.saturating_sub(self.placement.steps);
        if self.zone_for_node.iter().all(|&zone| zone == Zone::Outside) {
            return false;
        }
        self.mark_cuts(plan, editor, candidate.map(|index| plan.candidate(interval, index)));
        editor.finish(plan, interval)
    }

    /// Sets the zone of each node, and returns the register of the free zone.
    fn choose(&mut self, plan: &Plan, interval: IntervalId, goal: Goal, effort: usize) -> Option<CandidateIndex> {
        let Self { spans, placement, zone_for_node, best_region, .. } = self;
        zone_for_node.clear();
        zone_for_node.resize(spans.node_count(), Zone::Outside);
        let has_through_spans = spans.use_spans.len() < spans.all.len();
        let mut bound = match goal {
            Goal::AvoidCalleeSaved(cost) => cost,
            Goal::AvoidSpill => {
                if has_through_spans && placement.solve(spans, &plan.matrix, None, f32::INFINITY).is_some() {
                    placement.region().for_each(|node| zone_for_node[node as usize] = Zone::Compact);
                }
                spans.isolation_cost()
            }
        };
        // Each register must beat the best so far. Where the two zones overlap, the free one wins.
        let mut best = None;
        best_region.clear();
        for index in shortlist(plan, spans, interval, goal).into_iter().take(effort) {
            let candidate = plan.candidate(interval, index);
            if let Some(cost) = placement.solve(spans, &plan.matrix, Some(candidate), bound) {
                (best, bound) = (Some(index), cost);
                best_region.clear();
                best_region.extend(placement.region());
            }
        }
        best_region.iter().for_each(|&node| zone_for_node[node as usize] = Zone::Free);
        best
    }
}
