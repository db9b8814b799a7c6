//! Decides at which edge bundles a piece should be in one given register.
//!
//! Each bundle is pulled toward the register by the uses next to it, away from it by interference, and toward its
//! neighbours by the blocks between them, all in proportion to frequency. Bundles follow their pull until none moves.
//! The network grows outward from the uses, so blocks that the register never reaches cost nothing.

use super::spans::{Span, Spans};
use crate::choices::Choice;
use crate::line::gap_after;
use crate::matrix::Matrix;

/// A smaller pull decides nothing.
const DEAD_ZONE: f64 = 1.0 / 8192.0;

#[derive(Clone, Copy, Default)]
struct Node {
    pull: f64,
    round: u32,
    /// 1 in the register, -1 out of it, 0 undecided.
    side: i8,
    is_pending: bool,
    has_grown: bool,
    /// Whether a passage in which the register is free joins it to another node.
    is_linked: bool,
}

impl Node {
    #[inline]
    fn wanted_side(&self) -> i8 {
        i8::from(self.pull >= DEAD_ZONE) - i8::from(self.pull <= -DEAD_ZONE)
    }
}

#[derive(Clone, Copy, Default)]
struct Visit {
    round: u32,
    /// Whether it is a passage in which the register is free.
    is_link: bool,
    /// Whether it is cheaper with the register at its entry, and at its exit.
    wants: [bool; 2],
}

#[derive(Default)]
pub(super) struct Placement {
    round: u32,
    nodes: Vec<Node>,
    visits: Vec<Visit>,
    touched: Vec<u32>,
    passed: Vec<u32>,
    pending: Vec<u32>,
    growing: Vec<u32>,
    /// Counts the work done.
    pub(super) steps: usize,
}

impl Placement {
    pub(super) fn prepare(&mut self, spans: &Spans) {
        self.round = 0;
        self.nodes.clear();
        self.nodes.resize(spans.node_count(), Node::default());
        self.visits.clear();
        self.visits.resize(spans.all.len(), Visit::default());
    }

    /// Finds the region for `choice` and returns the frequency of the moves that it needs, if that is below `bound`.
    /// Without a choice it finds where the uses are dense.
    pub(super) fn solve(&mut self, spans: &Spans, matrix: &Matrix, choice: Option<&Choice>, bound: f32) -> Option<f32> {
        self.round += 1;
        self.touched.clear();
        self.passed.clear();
        self.pending.clear();
        self.growing.clear();
        let mut cost = 0.0;
        for &index in &spans.busy {
            self.steps += 1;
            cost += self.add_busy(spans, index, matrix, choice);
            if cost >= bound {
                return None;
            }
        }
        let limit = self.steps + 6 * spans.all.len();
        loop {
            self.settle(spans, limit);
            if self.growing.is_empty() {
                break;
            }
            while let Some(node) = self.growing.pop() {
                for &(index, far) in spans.passages(node) {
                    if self.visits[index as usize].round != self.round {
                        self.add_passage(&spans.all[index as usize], index, [node, far], matrix, choice);
                    }
                }
            }
        }
        self.region().next()?;
        Some(cost + self.border_cost(spans)).filter(|&cost| cost < bound)
    }

    /// The nodes that are in the register.
    pub(super) fn region(&self) -> impl Iterator<Item = u32> {
        self.touched.iter().copied().filter(|&node| self.nodes[node as usize].side > 0)
    }

    #[inline]
    fn is_inside(&self, node: u32) -> bool {
        let node = &self.nodes[node as usize];
        node.round == self.round && node.side > 0
    }

    #[inline(always)]
    fn pull(&mut self, index: u32, force: f64) -> &mut Node {
        let node = &mut self.nodes[index as usize];
        if node.round != self.round {
            *node = Node { round: self.round, ..Node::default() };
            self.touched.push(index);
        }
        node.pull += force;
        if node.wanted_side() != node.side && !std::mem::replace(&mut node.is_pending, true) {
            self.pending.push(index);
        }
        node
    }

    /// Returns the cost that the span has wherever its borders are.
    #[inline]
    fn add_busy(&mut self, spans: &Spans, index: u32, matrix: &Matrix, choice: Option<&Choice>) -> f32 {
        let span = &spans.all[index as usize];
        let (uses, frequency) = (spans.uses_of(span), f64::from(span.frequency));
        let taken = choice.and_then(|choice| matrix.taken_in(choice, span.extent));
        let (mut moves, mut wants) = (0.0, [false; 2]);
        let borders = [span.entry, span.exit];
        for (side, node) in borders.into_iter().enumerate().filter_map(|(side, node)| Some((side, node?))) {
            // Whether the register is taken at the border itself, before the nearest use, and before the farthest.
            let (at_border, before_near, before_far) = match (taken, uses.first().zip(uses.last())) {
                (None, used) => (false, used.is_none(), false),
                (Some((first, _)), used) if side == 0 => {
                    let before = |point| first < gap_after(point);
                    (first < span.first_gap, used.is_none_or(|used| before(*used.0)), used.is_some())
                }
                (Some((_, last)), used) => {
                    let after = |point| gap_after(last) > point;
                    (last >= span.last_gap, used.is_none_or(|used| after(*used.1)), used.is_some())
                }
            };
            let is_between_uses = |(first, last)| match side {
                0 => first < gap_after(uses[uses.len() - 1]),
                _ => gap_after(last) > uses[0],
            };
            wants[side] = !at_border && !before_near;
            moves += if before_far && (!wants[side] || taken.is_some_and(is_between_uses)) { 1.0 } else { 0.0 };
            let force = if wants[side] { frequency } else { -frequency };
            self.pull(node, if at_border { f64::NEG_INFINITY } else { force });
        }
        self.visits[index as usize] = Visit { round: self.round, is_link: false, wants };
        moves * span.frequency
    }

    #[inline]
    fn add_passage(&mut self, span: &Span, index: u32, ends: [u32; 2], matrix: &Matrix, choice: Option<&Choice>) {
        self.steps += 1;
        self.passed.push(index);
        let frequency = f64::from(span.frequency);
        let taken = choice.map(|choice| matrix.taken_in(choice, span.extent));
        self.visits[index as usize] = Visit { round: self.round, is_link: taken == Some(None), wants: [false; 2] };
        let forces = match taken {
            None => [-2.0 * frequency; 2],
            Some(Some((first, last))) => {
                let force = |at_border| if at_border { f64::NEG_INFINITY } else { -frequency };
                [force(first < span.first_gap), force(last >= span.last_gap)]
            }
            Some(None) if ends[0] == ends[1] => return,
            Some(None) => {
                let far = self.pull(ends[1], frequency * f64::from(self.nodes[ends[0] as usize].side));
                far.is_linked = true;
                let side = far.side;
                return self.pull(ends[0], frequency * f64::from(side)).is_linked = true;
            }
        };
        if let Some((entry, exit)) = span.entry.zip(span.exit) {
            self.pull(entry, forces[0]);
            self.pull(exit, forces[1]);
        }
    }

    fn settle(&mut self, spans: &Spans, limit: usize) {
        while let Some(index) = self.pending.pop() {
            let node = &mut self.nodes[index as usize];
            node.is_pending = false;
            let mut side = node.wanted_side();
            if self.steps > limit {
                // From here on nodes only leave the register, which ends soon and is always possible.
                side = side.min(node.side);
            }
            let change = f64::from(side - std::mem::replace(&mut node.side, side));
            if change == 0.0 {
                continue;
            }
            if side > 0 && !std::mem::replace(&mut node.has_grown, true) {
                self.growing.push(index);
            }
            if !node.is_linked {
                continue;
            }
            self.steps += spans.passages(index).len();
            for &(span, far) in spans.passages(index) {
                let visit = self.visits[span as usize];
                if visit.round == self.round && visit.is_link && far != index {
                    self.pull(far, change * f64::from(spans.all[span as usize].frequency));
                }
            }
        }
    }

    fn border_cost(&self, spans: &Spans) -> f32 {
        let cost = |&index: &u32| {
            let (span, visit) = (&spans.all[index as usize], self.visits[index as usize]);
            let inside = [span.entry, span.exit].map(|node| node.is_some_and(|node| self.is_inside(node)));
            let moves = if visit.is_link {
                u8::from(inside[0] != inside[1])
            } else {
                u8::from(inside[0] != visit.wants[0]) + u8::from(inside[1] != visit.wants[1])
            };
            span.frequency * f32::from(moves)
        };
        spans.busy.iter().map(cost).sum::<f32>() + self.passed.iter().map(cost).sum::<f32>()
    }
}
