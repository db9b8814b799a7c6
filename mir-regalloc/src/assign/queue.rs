//! The order in which intervals get their turn.
//!
//! 1. Spill temporaries, the widest tuples first, as they must have a register.
//! 2. Intervals on their first turn. Tuples, which are hard to place, come before single registers. Among those, the
//!    ones hinted to a physical register come first, then long ones by length, then short local ones in code order.
//! 3. Intervals that wait to be split, longest first.
//!
//! A priority is one number, with the most important criterion in the highest bit.

use std::collections::BinaryHeap;

use mir_core::Id;

use crate::intervals::{IntervalId, Stage};
use crate::numbering::STEP;
use crate::occurrence::Partner;
use crate::plan::Plan;

/// Gives out the interval of highest priority, and of those the oldest.
#[derive(Default)]
pub(super) struct Queue {
    /// The keys of the first intervals, ascending. Sorting them once is quicker than a heap.
    sorted: Vec<u64>,
    /// The keys of those that were queued later.
    heap: BinaryHeap<u64>,
}

/// The low bits of a priority hold a size, or a distance from the end of the function.
const MAX_AMOUNT: u32 = (1 << 27) - 1;
const NOT_LOCAL: u32 = 1 << 27;
const HINTED: u32 = 1 << 28;
const TUPLE: u32 = 1 << 29;
const NOT_DEFERRED: u32 = 1 << 30;
/// Leaves room for adding the number of lanes.
const SPILL_TEMP: u32 = u32::MAX - 16;

/// An interval in one block counts as short up to this many steps for each register of its class. A longer one is
/// likely to be split or spilled, which should happen early.
const SHORT_STEPS_PER_REGISTER: u32 = 2;

fn priority(plan: &Plan, id: IntervalId) -> u32 {
    let interval = plan.interval(id);
    match interval.stage {
        Stage::SpillTemp => SPILL_TEMP + u32::from(interval.lane_count),
        Stage::Split => interval.size.min(MAX_AMOUNT),
        _ => {
            // Taking local intervals by their starts colours a block with the fewest registers.
            let is_short =
                interval.size <= SHORT_STEPS_PER_REGISTER * STEP * plan.candidates.of(interval.class).len() as u32;
            let is_local = interval.stage == Stage::Assign && is_short && plan.is_local(id);
            let amount = if is_local { plan.numbering.end() - plan.intervals.extent(id).start } else { interval.size };
            let is_hinted = plan.intervals.copies(id).any(|occurrence| match occurrence.partner {
                Partner::Fixed(register) => plan.candidates.index_of(interval.class, register).is_some(),
                _ => false,
            });
            let bit_if = |holds: bool, bit: u32| if holds { bit } else { 0 };
            NOT_DEFERRED
                | bit_if(interval.lane_count > 1, TUPLE)
                | bit_if(is_hinted, HINTED)
                | bit_if(!is_local, NOT_LOCAL)
                | amount.min(MAX_AMOUNT)
        }
    }
}

/// The priority, and below it the complement of the id, so that the older of two equals is the greater.
fn key(plan: &Plan, id: IntervalId) -> u64 {
    u64::from(priority(plan, id)) << 32 | u64::from(!(id.index() as u32))
}

impl Queue {
    pub(super) fn fill(&mut self, plan: &Plan) {
        self.heap.clear();
        self.sorted.clear();
        self.sorted.extend(plan.intervals.all.keys().map(|id| key(plan, id)));
        self.sorted.sort_unstable();
    }

    pub(super) fn push(&mut self, plan: &Plan, id: IntervalId) {
        self.heap.push(key(plan, id));
    }

    pub(super) fn pop(&mut self) -> Option<IntervalId> {
        let key = if self.heap.peek() > self.sorted.last() { self.heap.pop() } else { self.sorted.pop() }?;
        Some(IntervalId::new(!(key as u32) as usize))
    }
}
