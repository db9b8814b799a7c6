//! Iterative modulo scheduling (Rau): list scheduling that may take its decisions back.
//!
//! The unplaced operation with the longest path to the end goes to the first free time that its predecessors allow. If
//! no row has room, it evicts what is in its way. It also evicts the successors that are now too early. So the placed
//! operations are always a valid schedule among themselves, and when none is left over it is complete.

use std::cmp::Reverse;

use super::problem::Problem;
use super::table::Table;

/// It gives up after `tries` placements for each operation. With `is_spread` it goes in the order of the graph and at
/// an even pace, which takes longer for an iteration but holds fewer values at once.
pub(super) fn schedule<'a>(
    problem: &'a Problem<'a>,
    interval: i64,
    tries: usize,
    is_spread: bool,
) -> Option<Table<'a>> {
    let mut order: Vec<usize> = (0..problem.len()).collect();
    if !is_spread {
        let heights = problem.heights(interval);
        order.sort_by_key(|&operation| Reverse(heights[operation]));
    }
    let mut table = Table::new(problem, interval);
    // An operation keeps its last time when it is evicted. None has had one yet.
    table.times.fill(-1);
    for _ in 0..=tries * problem.len() {
        let Some(&operation) = order.iter().find(|&&operation| !table.is_placed(operation)) else {
            return Some(table);
        };
        let turn = if is_spread { operation as i64 * interval / problem.len() as i64 } else { 0 };
        let earliest = table.earliest(operation).unwrap_or(0).max(turn);
        if !table.place(operation, earliest..) {
            // Later than last time, so that two operations do not evict each other for ever.
            let time = earliest.max(table.times[operation] + 1);
            while !table.place(operation, time..=time) {
                table.remove(table.conflicting(operation, time)?);
            }
        }
        for edge in problem.outgoing(operation) {
            if table.times[edge.to] < table.times[operation] + edge.gap(interval) {
                table.remove(edge.to);
            }
        }
    }
    None
}
