//! Decides at which edge bundles an interval should be in one given register. LLVM calls this spill placement.
//!
//! Each bundle is a node that is in the register or out of it. Blocks pull on the nodes at their borders, each with its
//! frequency, which is what a copy in that block would cost:
//!
//! - A use pulls a border into the register, unless the register is taken between the two.
//! - Interference pulls it out, and without limit if no copy fits between the border and the interference.
//! - A through block in which the register is free *links* its two nodes: each pulls the other to its own side.
//!
//! ```text
//! [ def, 1 ]--(0)--[ call, 1 ]--(1)--[ loop with uses, 8 ]
//!              |                 |
//!           +1 -1 = 0         -1 +8 = 7       node 1 is in the register, and node 0 is not
//! ```
//!
//! Nodes follow their pull until none moves. This is a Hopfield network, so it settles in a local minimum of the cost.
//! It grows outward from the uses, so blocks that the register never reaches take no time.

use super::constraint::Constraint;
use super::spans::{Span, Spans, Through};
use crate::bitmap::Bounds;
use crate::candidates::Candidate;
use crate::matrix::Matrix;

/// A smaller pull decides nothing.
const DEAD_ZONE: f64 = 1.0 / 8192.0;
/// The network may take this many steps for each span to settle.
const STEPS_PER_SPAN: usize = 6;
/// In the search for a compact region, a through block pulls out of it with this many times its frequency, so that a
/// loop is inside only if it has uses.
const COMPACTNESS: f64 = 2.0;
/// The pull of interference that no copy can avoid.
const FORBIDDEN: f64 = f64::NEG_INFINITY;

#[derive(Clone, Copy, Default)]
struct Node {
    /// Positive toward the register.
    pull: f64,
    round: u32,
    /// 1 in the register, -1 out of it, 0 undecided.
    side: i8,
    is_pending: bool,
    /// Whether its through spans have been added to the network, or are queued for that.
    has_grown: bool,
    /// Whether a through span in which the register is free joins it to another node.
    is_linked: bool,
}

impl Node {
    #[inline]
    fn wanted_side(&self) -> i8 {
        i8::from(self.pull >= DEAD_ZONE) - i8::from(self.pull <= -DEAD_ZONE)
    }
}

/// What the network knows of a span, if `round` is the current one.
#[derive(Clone, Copy, Default)]
struct Visit {
    round: u32,
    /// Whether it is a through span in which the register is free.
    is_link: bool,
    /// Whether it is cheaper with the value in the register at its entry.
    wants_entry: bool,
    /// The same at its exit.
    wants_exit: bool,
}

#[derive(Default)]
pub(super) struct Placement {
    /// Counts the calls of `solve`. Nodes and visits of earlier rounds are stale, and need no clearing.
    round: u32,
    nodes: Vec<Node>,
    visits: Vec<Visit>,
    /// The nodes in the network.
    touched: Vec<u32>,
    /// The through spans in the network.
    passed: Vec<u32>,
    /// The nodes whose pull disagrees with their side.
    pending: Vec<u32>,
    /// The nodes that have just entered the register, and whose through spans are to be added.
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

    /// Finds the region for `candidate` and returns the frequency of the moves that it needs, if that is below `bound`.
    /// Without a candidate it finds the compact region: where the uses are dense.
    pub(super) fn solve(
        &mut self,
        spans: &Spans,
        matrix: &Matrix,
        candidate: Option<&Candidate>,
        bound: f32,
    ) -> Option<f32> {
        self.round += 1;
        self.touched.clear();
        self.passed.clear();
        self.pending.clear();
        self.growing.clear();
        let mut cost = 0.0;
        for &index in &spans.use_spans {
            self.steps += 1;
            cost += self.add_use_span(spans, index, matrix, candidate);
            // These copies are needed whatever the network decides.
            if cost >= bound {
                return None;
            }
        }
        let limit = self.steps + STEPS_PER_SPAN * spans.all.len();
        loop {
            self.settle(spans, limit);
            if self.growing.is_empty() {
                break;
            }
            while let Some(node) = self.growing.pop() {
                for &Through { span: index, far_node: far } in spans.through_spans(node) {
                    if self.visits[index as usize].round != self.round {
                        self.add_through_span(&spans.all[index as usize], index, [node, far], matrix, candidate);
                    }
                }
            }
        }
        // An empty region is no split.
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

    /// Adds `force` to the pull on a node, which thereby joins the network.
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

    /// Adds the pulls of a use span, and returns the cost that it has on whichever sides its borders end up.
    #[inline]
    fn add_use_span(&mut self, spans: &Spans, index: u32, matrix: &Matrix, candidate: Option<&Candidate>) -> f32 {
        let span = &spans.all[index as usize];
        let (uses, frequency) = (spans.uses_of(span), f64::from(span.frequency));
        let taken = candidate.and_then(|candidate| matrix.taken_in(candidate, span.extent));
        let mut copies = 0.0;
        let mut apply = |node: u32, constraint: Constraint| {
            copies += if constraint.needs_copy { 1.0 } else { 0.0 };
            let force = if constraint.wants_register { frequency } else { -frequency };
            self.pull(node, if constraint.is_forbidden { FORBIDDEN } else { force });
            constraint.wants_register
        };
        let wants_entry = span.entry.is_some_and(|node| apply(node, Constraint::at_entry(span, uses, taken)));
        let wants_exit = span.exit.is_some_and(|node| apply(node, Constraint::at_exit(span, uses, taken)));
        self.visits[index as usize] = Visit { round: self.round, is_link: false, wants_entry, wants_exit };
        copies * span.frequency
    }

    /// Adds a through span, which the network has reached at the node `near`.
    #[inline]
    fn add_through_span(
        &mut self,
        span: &Span,
        index: u32,
        [near, far]: [u32; 2],
        matrix: &Matrix,
        candidate: Option<&Candidate>,
    ) {
        self.steps += 1;
        self.passed.push(index);
        let frequency = f64::from(span.frequency);
        let taken = candidate.and_then(|candidate| matrix.taken_in(candidate, span.extent));
        let is_link = candidate.is_some() && taken.is_none();
        self.visits[index as usize] = Visit { round: self.round, is_link, wants_entry: false, wants_exit: false };
        if is_link {
            if near != far {
                // Each end is pulled to the side that the other is on now. `settle` passes on later changes.
                let far_node = self.pull(far, frequency * f64::from(self.nodes[near as usize].side));
                far_node.is_linked = true;
                let far_side = far_node.side;
                self.pull(near, frequency * f64::from(far_side)).is_linked = true;
            }
            return;
        }
        let repulsion = |is_forbidden| if is_forbidden { FORBIDDEN } else { -frequency };
        let (on_entry, on_exit) = match taken {
            Some(Bounds { first, last }) => (repulsion(first < span.first_gap), repulsion(last >= span.last_gap)),
            None => (-COMPACTNESS * frequency, -COMPACTNESS * frequency),
        };
        if let Some((entry, exit)) = span.entry.zip(span.exit) {
            self.pull(entry, on_entry);
            self.pull(exit, on_exit);
        }
    }

    /// Moves nodes to the side that they are pulled to, until none is pending.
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
            self.steps += spans.through_spans(index).len();
            for &Through { span, far_node: far } in spans.through_spans(index) {
                let visit = self.visits[span as usize];
                if visit.round == self.round && visit.is_link && far != index {
                    self.pull(far, change * f64::from(spans.all[span as usize].frequency));
                }
            }
        }
    }

    /// The frequency of the copies that are needed where a span's borders are not on the sides that it wants.
    fn border_cost(&self, spans: &Spans) -> f32 {
        let cost = |&index: &u32| {
            let (span, visit) = (&spans.all[index as usize], self.visits[index as usize]);
            let is_entry_inside = span.entry.is_some_and(|node| self.is_inside(node));
            let is_exit_inside = span.exit.is_some_and(|node| self.is_inside(node));
            let moves = if visit.is_link {
                u8::from(is_entry_inside != is_exit_inside)
            } else {
                u8::from(is_entry_inside != visit.wants_entry) + u8::from(is_exit_inside != visit.wants_exit)
            };
            span.frequency * f32::from(moves)
        };
        spans.use_spans.iter().map(cost).sum::<f32>() + self.passed.iter().map(cost).sum::<f32>()
    }
}
