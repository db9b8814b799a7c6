//! Splits a piece around the region in which some register is free and worth having, and around its dense uses.
//!
//! Each connected part becomes a piece of its own. The moves land in the least frequent blocks that separate the uses
//! from the interference: outside hot loops, and next to cold calls.

use mir_core::{DisjointSets, Function};

use super::Cutter;
use super::placement::Placement;
use super::shortlist::{crosses_frequent_call, shortlist};
use super::spans::{Span, Spans};
use crate::choices::Choice;
use crate::line::{Point, STEP, Segment, gap_after, gap_before};
use crate::pieces::{Mention, PieceId, Stage};
use crate::plan::Plan;

/// A piece with more steps than this would use up the budget of all others.
const LONGEST: u32 = 1 << 15;
/// One saved register is not worth a search over a piece with more steps than this.
const LONGEST_TO_UNDERCUT: u32 = 512;
/// The memory accesses for each step of a spilled piece, as a share of the mean frequency, from which several
/// registers are tried.
const HEAVY: f32 = 0.01;
/// Those for each of its blocks, below which none is: the search takes time in the number of blocks.
const LIGHT: f32 = 0.05;

/// What a split is to achieve.
#[derive(Clone, Copy)]
pub(crate) enum Goal {
    /// The best that can be had, as no register is free throughout.
    Relieve,
    /// Moves that cost less than this, without saving one more register.
    Undercut(f32),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Zone {
    Outside,
    /// The chosen register is free here.
    Free,
    /// The uses are dense here, so this part may be heavy enough to evict others.
    Dense,
}

#[derive(Default)]
pub(crate) struct RegionSplitter {
    spans: Spans,
    placement: Placement,
    zone_for_node: Vec<Zone>,
    best_region: Vec<u32>,
    parts: DisjointSets,
    child_for_node: Vec<Option<u32>>,
    spans_for_child: Vec<u32>,
    /// The steps that are left for this function.
    budget: usize,
    /// How often the function's average instruction runs.
    mean_frequency: f32,
}

/// How often `piece` would access memory if it were spilled, for each block that it reaches into.
fn accesses_per_block(plan: &Plan, piece: PieceId) -> f32 {
    let blocks = |segment: &Segment| plan.line.rank_at(segment.end - 1) + 1 - plan.line.rank_at(segment.start);
    let accesses: f32 = plan.pieces.mentions(piece).iter().map(Mention::spill_cost).sum();
    accesses / plan.pieces.segments(piece).iter().map(blocks).sum::<usize>() as f32
}

impl RegionSplitter {
    pub(crate) fn begin_function(&mut self, plan: &Plan) {
        self.budget = 2_000_000 + 8 * plan.line.step_count();
        let total: f32 = plan.line.blocks.iter().map(|block| block.frequency * (block.end - block.start) as f32).sum();
        self.mean_frequency = total / plan.line.end() as f32;
    }

    /// For how many registers a region is worked out. That takes time in the size of the piece, and can gain no more
    /// than its spill cost, so the effort follows its weight. Most of the gain comes with the first register.
    fn effort(&self, plan: &Plan, piece: PieceId, goal: Goal) -> usize {
        let share = plan.piece(piece).weight * STEP as f32 / self.mean_frequency;
        match goal {
            _ if self.budget == 0 || plan.piece(piece).size > LONGEST * STEP => 0,
            Goal::Undercut(cost) => {
                let is_short = plan.piece(piece).size <= LONGEST_TO_UNDERCUT * STEP;
                if is_short && !crosses_frequent_call(plan, piece, cost / 2.0) { 2 } else { 0 }
            }
            Goal::Relieve if accesses_per_block(plan, piece) < LIGHT * self.mean_frequency => 0,
            Goal::Relieve if share >= HEAVY => 3,
            Goal::Relieve => 1,
        }
    }

    pub(crate) fn split(
        &mut self,
        function: &Function,
        plan: &mut Plan,
        cutter: &mut Cutter,
        piece: PieceId,
        goal: Goal,
    ) -> bool {
        let effort = self.effort(plan, piece, goal);
        if effort == 0 {
            return false;
        }
        plan.line.bundle_edges(function);
        self.spans.compute(plan, piece);
        self.placement.prepare(&self.spans);
        self.placement.steps = 4 * self.spans.all.len();
        let choice = self.choose(plan, piece, goal, effort);
        self.budget = self.budget.saturating_sub(self.placement.steps);
        if self.zone_for_node.iter().all(|&zone| zone == Zone::Outside) {
            return false;
        }
        self.mark_cuts(plan, cutter, choice.map(|place| plan.choice(piece, place)));
        cutter.finish(plan, piece)
    }

    /// Sets the zone of each node, and returns the register of the free zone.
    fn choose(&mut self, plan: &Plan, piece: PieceId, goal: Goal, effort: usize) -> Option<u16> {
        let Self { spans, placement, zone_for_node, best_region, .. } = self;
        zone_for_node.clear();
        zone_for_node.resize(spans.node_count(), Zone::Outside);
        let has_passages = spans.busy.len() < spans.all.len();
        let mut bound = match goal {
            Goal::Undercut(cost) => cost,
            Goal::Relieve => {
                if has_passages && placement.solve(spans, &plan.matrix, None, f32::INFINITY).is_some() {
                    placement.region().for_each(|node| zone_for_node[node as usize] = Zone::Dense);
                }
                spans.isolation_cost()
            }
        };
        let mut best = None;
        best_region.clear();
        for place in shortlist(plan, spans, piece, goal).into_iter().take(effort) {
            let choice = plan.choice(piece, place);
            if let Some(cost) = placement.solve(spans, &plan.matrix, Some(choice), bound) {
                (best, bound) = (Some(place), cost);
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
    fn taken(plan: &Plan, choice: Option<&Choice>, zone: Zone, span: &Span) -> Option<(Point, Point)> {
        plan.matrix.taken_in(choice.filter(|_| zone == Zone::Free)?, span.extent)
    }

    fn mark_cuts(&mut self, plan: &Plan, cutter: &mut Cutter, choice: Option<&Choice>) {
        self.parts.clear();
        for span in &self.spans.all {
            let zone = self.zone(span.entry);
            if let Some((entry, exit)) = span.entry.zip(span.exit)
                && zone == self.zone(span.exit)
                && Self::taken(plan, choice, zone, span).is_none()
            {
                self.parts.union(entry, exit);
            }
        }
        self.child_for_node.clear();
        self.child_for_node.resize(self.spans.node_count(), None);
        self.spans_for_child.clear();
        cutter.begin();
        for index in 0..self.spans.all.len() {
            let span = self.spans.all[index];
            // Most spans only pass by, far from the register.
            if let Some((entry, exit)) = span.passage()
                && [entry, exit].map(|node| self.zone_for_node[node as usize]) == [Zone::Outside; 2]
            {
                let child = self.child_at(cutter, entry);
                cutter.cut(span.extent.start, child);
                continue;
            }
            let children = [span.entry, span.exit].map(|node| node.map(|node| self.child_at(cutter, node)));
            self.cut_span(plan, cutter, choice, &span, children);
        }
    }

    #[inline]
    fn child_at(&mut self, cutter: &mut Cutter, node: u32) -> u32 {
        let stage = if self.zone(Some(node)) == Zone::Outside { Stage::Spill } else { Stage::Assign };
        *self.child_for_node[self.parts.find(node) as usize].get_or_insert_with(|| cutter.add_child(stage))
    }

    fn cut_span(
        &mut self,
        plan: &Plan,
        cutter: &mut Cutter,
        choice: Option<&Choice>,
        span: &Span,
        children: [Option<u32>; 2],
    ) {
        let zones = [self.zone(span.entry), self.zone(span.exit)];
        let [entering, leaving] = [0, 1].map(|side| children[side].filter(|_| zones[side] != Zone::Outside));
        if let Some(child) = entering.or(leaving) {
            self.count_span(cutter, child);
        }
        let (start, end) = (gap_before(span.extent.start), span.extent.end);
        let first_taken = Self::taken(plan, choice, zones[0], span).map(|taken| gap_before(taken.0));
        let last_taken = Self::taken(plan, choice, zones[1], span).map(|taken| gap_after(taken.1));
        let mut uses = self.spans.uses_of(span);
        if let Some(child) = children[0].filter(|_| children[0] == children[1])
            && first_taken.is_none()
            && (entering.is_some() || uses.len() < 2)
        {
            return cutter.cut(start, child);
        }

        // The entering child keeps the uses before its interference, and the leaving child those after its own.
        let (mut from, mut until) = (start, end);
        if let Some(child) = entering {
            let limit =
                first_taken.unwrap_or(Point::MAX).min(if span.exit.is_some() { span.last_gap } else { Point::MAX });
            let kept = uses.partition_point(|&point| gap_after(point) <= limit);
            from = uses[..kept].last().map_or(span.first_gap, |&point| gap_after(point));
            uses = &uses[kept..];
            cutter.cut(start, child);
        }
        if leaving.is_some() {
            let left = uses.partition_point(|&point| point < last_taken.unwrap_or(0));
            until = uses.get(left).map_or(span.last_gap, |&point| gap_before(point));
            uses = &uses[..left];
            if entering.is_some() && uses.is_empty() && last_taken.unwrap_or(0) <= first_taken.unwrap_or(Point::MAX) {
                from = from.max(last_taken.unwrap_or(0));
                until = from;
            }
        }
        if from < until {
            let outside = |cutter: &mut Cutter, side: usize| {
                let own = children[side].filter(|_| zones[side] == Zone::Outside);
                let other = children[1 - side].filter(|_| zones[1 - side] == Zone::Outside);
                own.or(other).unwrap_or_else(|| cutter.add_child(Stage::Spill))
            };
            let is_beside_register = entering.is_some() || leaving.is_some();
            if uses.len() > usize::from(!is_beside_register) {
                let first = if entering.is_some() { from } else { gap_before(uses[0]) };
                let last = if leaving.is_some() { until } else { gap_after(uses[uses.len() - 1]) };
                let last = if span.exit.is_some() { last.min(span.last_gap) } else { last };
                if from < first {
                    let child = outside(cutter, 0);
                    cutter.cut(from, child);
                }
                let child = cutter.add_child(Stage::Assign);
                cutter.cut(first, child);
                if last < until {
                    let child = outside(cutter, 1);
                    cutter.cut(last, child);
                }
            } else {
                let child = outside(cutter, 0);
                cutter.cut(from, child);
            }
        }
        if let Some(child) = leaving {
            cutter.cut(until, child);
        }
    }

    /// A child that reaches into every block of its parent is not split by regions again.
    fn count_span(&mut self, cutter: &mut Cutter, child: u32) {
        self.spans_for_child.resize(self.spans_for_child.len().max(child as usize + 1), 0);
        self.spans_for_child[child as usize] += 1;
        if self.spans_for_child[child as usize] as usize == self.spans.all.len() {
            cutter.set_stage(child, Stage::SplitBlocks);
        }
    }
}
