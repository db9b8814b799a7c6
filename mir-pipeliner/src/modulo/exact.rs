//! A complete search at one interval, by backtracking, within a budget of steps.
//!
//! It chooses only each operation's row of the reservation table, and its way. Stages follow: every time is kept at the
//! least value that the dependences and the chosen rows allow. If raising an operation comes back to raise it again,
//! the same would happen one interval later, for ever, so those rows have no schedule.
//!
//! There are finitely many choices of rows, so a search that runs out of them has proven that the interval is
//! impossible.

use std::cmp::Reverse;
use std::collections::VecDeque;

use super::problem::Problem;
use super::table::{Table, round_up_to};

/// What it costs for each operation, in steps, to shorten and judge a complete schedule.
const STEPS_TO_FINISH: u64 = 16;

/// The state of the search at one operation.
struct Frame {
    /// The next choice to try: `choice / ways` ticks after the operation's least time, in the way `choice % ways`.
    choice: usize,
    /// The length of the trail before the operation was placed.
    mark: usize,
}

/// A time that was raised, and is restored on backtracking.
struct Undo {
    operation: usize,
    time: i64,
}

pub(super) enum Exact<'a> {
    Found(Table<'a>),
    Exhausted,
    OutOfBudget,
}

/// Looks for a schedule that `finish` accepts, placing operations in `order`.
pub(super) fn search<'a>(
    problem: &'a Problem<'a>,
    interval: i64,
    order: &[usize],
    mut budget: u64,
    finish: impl Fn(&mut Table<'a>) -> bool,
) -> Exact<'a> {
    // Operations that hold units for long go first, while there is room.
    let mut order = order.to_vec();
    order.sort_by_key(|&operation| Reverse(problem.ways(operation)[0].iter().map(|need| need.ticks).max()));
    let mut table = Table::new(problem, interval);
    table.times = problem.depths(interval);
    let mut trail: Vec<Undo> = Vec::new();
    let mut queue = VecDeque::new();
    // One frame for each operation of `order` that is placed or being tried.
    let mut frames = vec![Frame { choice: 0, mark: 0 }];
    while let Some(Frame { choice, mark }) = frames.pop() {
        let Some(&operation) = order.get(frames.len()) else {
            // All are placed. If the schedule breaks a limit, the search goes on with the last operation's next choice.
            let mut finished = table.clone();
            if finish(&mut finished) {
                return Exact::Found(finished);
            }
            budget = budget.saturating_sub(STEPS_TO_FINISH * problem.len() as u64);
            continue;
        };
        // Take back the previous choice, and all that followed from it.
        table.remove(operation);
        trail.drain(mark..).rev().for_each(|undo| table.times[undo.operation] = undo.time);
        let ways = problem.ways(operation).len();
        // A schedule can be shifted, so the first operation needs only one row.
        let rows = if frames.is_empty() { 1 } else { interval as usize };
        if choice == ways * rows {
            continue;
        }
        if budget == 0 {
            return Exact::OutOfBudget;
        }
        budget -= 1;
        frames.push(Frame { choice: choice + 1, mark });
        let least = table.times[operation];
        if !table.place_way(operation, least + (choice / ways) as i64, choice % ways) {
            continue;
        }
        trail.push(Undo { operation, time: least });
        // Raise what depends on it. An operation that has its row can only move by whole stages.
        queue.clear();
        queue.push_back(operation);
        let mut is_consistent = true;
        while let Some(from) = queue.pop_front().filter(|_| is_consistent) {
            if budget == 0 {
                return Exact::OutOfBudget;
            }
            budget -= 1;
            for edge in problem.outgoing(from) {
                let (needed, old) = (table.times[from] + edge.gap(interval), table.times[edge.to]);
                if needed > old && edge.to == operation {
                    is_consistent = false;
                } else if needed > old {
                    trail.push(Undo { operation: edge.to, time: old });
                    table.times[edge.to] =
                        if table.is_placed(edge.to) { round_up_to(needed, old, interval) } else { needed };
                    queue.push_back(edge.to);
                }
            }
        }
        if is_consistent {
            frames.push(Frame { choice: 0, mark: trail.len() });
        }
    }
    Exact::Exhausted
}
