//! Iterative modulo scheduling (Rau): tallest first, and what is in the way is taken out and placed again.

use std::cmp::Reverse;

use super::problem::Problem;
use super::table::Table;

const PLACEMENTS_PER_OPERATION: usize = 6;

pub(super) fn schedule<'a>(problem: &'a Problem<'a>, interval: i64) -> Option<Table<'a>> {
    let heights = problem.heights(interval);
    let mut order: Vec<usize> = (0..problem.len()).collect();
    order.sort_by_key(|&operation| Reverse(heights[operation]));
    let mut table = Table::new(problem, interval);
    table.times.fill(-1);
    for _ in 0..=PLACEMENTS_PER_OPERATION * problem.len() {
        let Some(&operation) = order.iter().find(|&&operation| !table.is_placed(operation)) else {
            return Some(table);
        };
        let earliest = table.earliest(operation).unwrap_or(0).max(0);
        if !table.place(operation, earliest..) {
            // Later than last time, so that two operations do not evict each other for ever.
            let time = earliest.max(table.times[operation] + 1);
            while !table.place(operation, time..=time) {
                table.remove(table.rival(operation, time)?);
            }
        }
        for arc in problem.outgoing(operation) {
            if table.times[arc.to] < table.times[operation] + arc.gap(interval) {
                table.remove(arc.to);
            }
        }
    }
    None
}
