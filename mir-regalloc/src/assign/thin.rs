//! Spills beforehand the lightest of the long values, if there are far more of them than registers.
//!
//! Trying a register takes time in an interval's length. With thousands of values live across one huge function that
//! would be quadratic, and nearly all of them end up on the stack anyway.

use std::cmp::Ordering;

use super::evict::LONG;
use crate::intervals::{Assignment, IntervalId};
use crate::plan::Plan;

/// The long intervals of a class that stay could fill its registers this many times.
const MAX_OVERSUBSCRIPTION: u64 = 2;
/// They may have this many points besides, so that only huge functions are affected.
const FREE_POINTS: u64 = 1 << 23;

/// The intervals to spill.
pub(super) fn surplus(plan: &Plan) -> Vec<IntervalId> {
    if plan.numbering.end() <= LONG {
        return Vec::new();
    }
    let is_long =
        |&id: &IntervalId| plan.interval(id).size > LONG && plan.interval(id).assignment == Assignment::Unassigned;
    let mut long = Vec::from_iter(plan.intervals.all.keys().filter(is_long));
    let heaviest_first = |&a: &IntervalId, &b: &IntervalId| -> Ordering {
        let (a, b) = (plan.interval(a), plan.interval(b));
        a.class.cmp(&b.class).then(b.weight.total_cmp(&a.weight))
    };
    long.sort_by(heaviest_first);
    // The heaviest of each class stay out of the list until they have used up the class's allowance.
    let (mut class, mut total) = (None, 0);
    long.retain(|&id| {
        let interval = plan.interval(id);
        if class.replace(interval.class) != Some(interval.class) {
            total = 0;
        }
        total += u64::from(interval.size);
        let room = plan.candidates.of(interval.class).len() as u64 * u64::from(plan.numbering.end());
        total > MAX_OVERSUBSCRIPTION * room + FREE_POINTS
    });
    // In the order of the code, as their spill temporaries are then placed in that order.
    long.sort_unstable();
    long
}
