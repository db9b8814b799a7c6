//! Eviction: taking a register from lighter intervals, which go back into the queue.
//!
//! ```text
//! wanted        [--- x: 5 ---)
//! r0        [- a: 2 -)   [- b: 3 -)       costs 3, the weight of the heaviest that must go
//! r1           [------ c: 4 ------)       costs 4
//! r2        [- d: 1 -) [- e: 9 -)         impossible: e is heavier than x
//! ```
//!
//! Here `x` takes `r0`. An interval may also evict a heavier one from a register that it is hinted to, so weights
//! alone would let two intervals evict each other for ever. *Cascade numbers* prevent that. An interval gets a new,
//! highest number when it first evicts, and its victims inherit it. It may evict only intervals with a lower number,
//! so a victim never evicts what evicted it.
//!
//! A spill temporary must have a register, and so evicts anything but another temporary.

use std::ops::ControlFlow;

use super::hints::Hints;
use crate::candidates::CandidateIndex;
use crate::intervals::{Interval, IntervalId, Stage};
use crate::matrix::Footprint;
use crate::plan::Plan;

/// Among more interfering intervals than this, one is almost surely too heavy.
const MAX_INTERFERING: usize = 10;
/// Moving an interval costs time in its size, so one with more points than this gives way only to a clearly heavier
/// one.
pub(super) const LONG: u32 = 4096;
/// How many times heavier that one must be.
const LONG_MARGIN: f32 = 1.1;

/// Why an interval would evict.
#[derive(Clone, Copy)]
enum Reason {
    NoFreeRegister,
    /// Another register is free, but this one would make a copy vanish.
    Hint,
}

#[derive(Default)]
pub(super) struct Evictor {
    next_cascade: u32,
    /// The intervals that were last evicted.
    pub(super) victims: Vec<IntervalId>,
}

fn outweighs(interval: &Interval, interfering: &Interval) -> bool {
    interval.weight > interfering.weight * if interfering.size > LONG { LONG_MARGIN } else { 1.0 }
}

impl Evictor {
    pub(super) fn begin_function(&mut self) {
        self.next_cascade = 1;
    }

    /// A hinted candidate whose occupants can be evicted, or else the one whose occupants are lightest.
    pub(super) fn cheapest(
        &mut self,
        plan: &Plan,
        id: IntervalId,
        footprint: &Footprint,
        hints: &Hints,
    ) -> Option<CandidateIndex> {
        let mut bound = f32::INFINITY;
        if let Some(hint) =
            hints.indexes().find(|&index| self.cost(plan, id, index, Reason::NoFreeRegister, bound).is_some())
        {
            return Some(hint);
        }
        let mut best = None;
        for (index, candidate) in (0..).zip(plan.candidates.of(plan.interval(id).class)) {
            if !plan.matrix.is_surely_fixed(footprint, candidate)
                && let Some(cost) = self.cost(plan, id, index, Reason::NoFreeRegister, bound)
            {
                (best, bound) = (Some(index), cost);
            }
        }
        best
    }

    /// Whether the occupants of a hinted register should make room, though another register is free.
    pub(super) fn can_clear_hint(&mut self, plan: &Plan, id: IntervalId, index: CandidateIndex) -> bool {
        plan.interval(id).stage != Stage::SpillTemp && self.cost(plan, id, index, Reason::Hint, f32::INFINITY).is_some()
    }

    /// The weight of the heaviest interfering interval, if all can be evicted and it is below `bound`.
    fn cost(&mut self, plan: &Plan, id: IntervalId, index: CandidateIndex, reason: Reason, bound: f32) -> Option<f32> {
        let (interval, candidate) = (plan.interval(id), plan.candidate(id, index));
        let cascade = if interval.cascade == 0 { self.next_cascade } else { interval.cascade };
        let mut cost = 0.0f32;
        self.victims.clear();
        let outcome = plan.matrix.visit_interference(&plan.intervals, interval, candidate, |other| {
            if self.victims.contains(&other) {
                return ControlFlow::Continue(());
            }
            self.victims.push(other);
            let interfering = plan.interval(other);
            cost = cost.max(interfering.weight);
            let gives_way = match reason {
                Reason::NoFreeRegister => outweighs(interval, interfering),
                // One that can still be split loses little, whatever its weight, unless it is in its own best register.
                Reason::Hint => {
                    let can_be_split = interfering.stage < Stage::Spill && interfering.size <= LONG;
                    !interfering.has_best_hint && (outweighs(interval, interfering) || can_be_split)
                }
            };
            let is_allowed = gives_way && interfering.cascade < cascade && self.victims.len() <= MAX_INTERFERING;
            let can_evict = interfering.stage != Stage::SpillTemp && (interval.stage == Stage::SpillTemp || is_allowed);
            if can_evict && cost < bound { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        outcome.is_continue().then_some(cost)
    }

    /// Clears the candidate at `index` for `id`.
    pub(super) fn evict(&mut self, plan: &mut Plan, id: IntervalId, index: CandidateIndex) {
        if plan.interval(id).cascade == 0 {
            plan.intervals.all[id].cascade = self.next_cascade;
            self.next_cascade += 1;
        }
        self.victims.clear();
        unassign_interference(plan, id, index, &mut self.victims);
        for &victim in &self.victims {
            plan.intervals.all[victim].cascade = plan.interval(victim).cascade.max(plan.interval(id).cascade);
        }
    }
}

/// Takes their register from the intervals that keep `id` from the candidate at `index`, and appends them to `victims`.
pub(super) fn unassign_interference(
    plan: &mut Plan,
    id: IntervalId,
    index: CandidateIndex,
    victims: &mut Vec<IntervalId>,
) {
    let first = victims.len();
    let _ =
        plan.matrix.visit_interference(&plan.intervals, plan.interval(id), plan.candidate(id, index), |interfering| {
            if !victims[first..].contains(&interfering) {
                victims.push(interfering);
            }
            ControlFlow::Continue(())
        });
    victims[first..].iter().for_each(|&victim| plan.unassign(victim));
}
