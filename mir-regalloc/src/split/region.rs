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

use mir_core::{DisjointSets, Function};

use super::SplitEditor;
use super::placement::Placement;
use super::shortlist::{crosses_frequent_call, shortlist};
use super::spans::{Span, Spans};
use crate::bitmap::Bounds;
use crate::candidates::{Candidate, CandidateIndex};
use crate::intervals::{IntervalId, Occurrence, Stage};
use crate::numbering::{Point, PointRange, STEP, gap_after, gap_before};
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
                // Each call that it is split around costs a spill and a reload.
                let is_short = plan.interval(interval).size <= MAX_STEPS_FOR_CALLEE_SAVED * STEP;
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

    #[inline]
    fn zone(&self, node: Option<u32>) -> Zone {
        node.map_or(Zone::Outside, |node| self.zone_for_node[node as usize])
    }

    /// The first and last point of `span` at which the register of `zone` is taken.
    #[inline(always)]
    fn taken(plan: &Plan, candidate: Option<&Candidate>, zone: Zone, span: &Span) -> Option<Bounds> {
        plan.matrix.taken_in(candidate.filter(|_| zone == Zone::Free)?, span.extent)
    }

    /// Groups the nodes into children, and tells `editor` which child has each stretch of the interval.
    fn mark_cuts(&mut self, plan: &Plan, editor: &mut SplitEditor, candidate: Option<&Candidate>) {
        self.parts.clear();
        for span in &self.spans.all {
            let zone = self.zone(span.entry);
            if let Some((entry, exit)) = span.entry.zip(span.exit)
                && zone == self.zone(span.exit)
                && Self::taken(plan, candidate, zone, span).is_none()
            {
                self.parts.union(entry, exit);
            }
        }
        self.child_for_node.clear();
        self.child_for_node.resize(self.spans.node_count(), None);
        self.spans_for_child.clear();
        editor.begin();
        for index in 0..self.spans.all.len() {
            let span = self.spans.all[index];
            // Most spans only pass by, far from the register.
            if let Some((entry, exit)) = span.through_ends()
                && [entry, exit].map(|node| self.zone_for_node[node as usize]) == [Zone::Outside; 2]
            {
                let child = self.child_at(editor, entry);
                editor.cut(span.extent.start, child);
                continue;
            }
            let children = [span.entry, span.exit].map(|node| node.map(|node| self.child_at(editor, node)));
            self.cut_span(plan, editor, candidate, &span, children);
        }
    }

    /// The child that has the value at `node`.
    #[inline]
    fn child_at(&mut self, editor: &mut SplitEditor, node: u32) -> u32 {
        let stage = if self.zone(Some(node)) == Zone::Outside { Stage::Spill } else { Stage::Assign };
        *self.child_for_node[self.parts.find(node) as usize].get_or_insert_with(|| editor.add_child(stage))
    }

    /// Cuts one span. `children` are those at its entry and exit, if it reaches them.
    ///
    /// ```text
    /// entry                                                            exit
    ///   | use  use |      ####   use   ####        | use |              #: the chosen register is taken
    ///   | entering |            middle             |    leaving        |
    ///            from                            until
    /// ```
    fn cut_span(
        &mut self,
        plan: &Plan,
        editor: &mut SplitEditor,
        candidate: Option<&Candidate>,
        span: &Span,
        [at_entry, at_exit]: [Option<u32>; 2],
    ) {
        let (entry_zone, exit_zone) = (self.zone(span.entry), self.zone(span.exit));
        // These are the children that are meant to have a register.
        let entering = at_entry.filter(|_| entry_zone != Zone::Outside);
        let leaving = at_exit.filter(|_| exit_zone != Zone::Outside);
        if let Some(child) = entering.or(leaving) {
            self.count_span(editor, child);
        }
        let (start, end) = (gap_before(span.extent.start), span.extent.end);
        let first_taken = Self::taken(plan, candidate, entry_zone, span).map(|taken| gap_before(taken.first));
        let last_taken = Self::taken(plan, candidate, exit_zone, span).map(|taken| gap_after(taken.last));
        let mut uses = self.spans.uses_of(span);
        // One child keeps the whole block, unless it is a remainder with several uses, which one reload could serve.
        if let Some(child) = at_entry.filter(|_| at_entry == at_exit)
            && first_taken.is_none()
            && (entering.is_some() || uses.len() < 2)
        {
            return editor.cut(start, child);
        }

        // The entering child keeps the uses before its interference, and the leaving child those after its own.
        let free_until = first_taken.unwrap_or(Point::MAX);
        let free_from = last_taken.unwrap_or(0);
        // A value that lives on must change hands before the terminators.
        let latest_cut = if span.exit.is_some() { span.last_gap } else { Point::MAX };
        let (mut from, mut until) = (start, end);
        if let Some(child) = entering {
            let kept = uses.partition_point(|&point| gap_after(point) <= free_until.min(latest_cut));
            from = uses[..kept].last().map_or(span.first_gap, |&point| gap_after(point));
            uses = &uses[kept..];
            editor.cut(start, child);
        }
        if leaving.is_some() {
            let left = uses.partition_point(|&point| point < free_from);
            until = uses.get(left).map_or(span.last_gap, |&point| gap_before(point));
            uses = &uses[..left];
            // If both can have their registers at one gap, a single copy there does, and there is no middle.
            if entering.is_some() && uses.is_empty() && free_from <= free_until {
                from = from.max(free_from);
                until = from;
            }
        }

        // The middle goes to the remainder, except that its uses get a local child if there are several, or if one lies
        // next to a child in a register.
        if from < until {
            let remainder_at_entry = at_entry.filter(|_| entering.is_none());
            let remainder_at_exit = at_exit.filter(|_| leaving.is_none());
            let cut_to_remainder = |editor: &mut SplitEditor, point: Point, remainder: Option<u32>| {
                let child = remainder.unwrap_or_else(|| editor.add_child(Stage::Spill));
                editor.cut(point, child);
            };
            let min_uses = if entering.is_some() || leaving.is_some() { 1 } else { 2 };
            if uses.len() >= min_uses {
                let first = if entering.is_some() { from } else { gap_before(uses[0]) };
                let last = if leaving.is_some() { until } else { gap_after(uses[uses.len() - 1]) };
                let last = last.min(latest_cut);
                if from < first {
                    cut_to_remainder(editor, from, remainder_at_entry.or(remainder_at_exit));
                }
                let local = editor.add_child(Stage::Assign);
                editor.cut(first, local);
                if last < until {
                    cut_to_remainder(editor, last, remainder_at_exit.or(remainder_at_entry));
                }
            } else {
                cut_to_remainder(editor, from, remainder_at_entry.or(remainder_at_exit));
            }
        }
        if let Some(child) = leaving {
            editor.cut(until, child);
        }
    }

    /// A child that reaches into every block of its parent is not split by regions again.
    fn count_span(&mut self, editor: &mut SplitEditor, child: u32) {
        self.spans_for_child.resize(self.spans_for_child.len().max(child as usize + 1), 0);
        self.spans_for_child[child as usize] += 1;
        if self.spans_for_child[child as usize] as usize == self.spans.all.len() {
            editor.set_stage(child, Stage::SplitBlocks);
        }
    }
}
