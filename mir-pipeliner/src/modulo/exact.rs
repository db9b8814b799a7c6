//! A complete search at one interval, within a budget of steps.
//!
//! It chooses only each operation's row of the reservation table. Stages follow: every time is kept at the least
//! value that the dependences and the chosen rows allow. If raising an operation comes back to raise it again, the
//! same would happen one interval later, for ever, so those rows have no schedule.

use std::cmp::Reverse;
use std::collections::VecDeque;

use super::problem::Problem;
use super::table::{Table, round_up_to};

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
    let mut trail: Vec<(usize, i64)> = Vec::new();
    let mut queue = VecDeque::new();
    // For each operation being tried: its next choice, and the length of the trail before it.
    let mut frames = vec![(0, 0)];
    while let Some((choice, mark)) = frames.pop() {
        let Some(&operation) = order.get(frames.len()) else {
            let mut finished = table.clone();
            if finish(&mut finished) {
                return Exact::Found(finished);
            }
            budget = budget.saturating_sub(16 * problem.len() as u64);
            continue;
        };
        table.remove(operation);
        trail.drain(mark..).rev().for_each(|(raised, time)| table.times[raised] = time);
        let ways = problem.ways(operation).len();
        // A schedule can be shifted, so the first operation needs only one row.
        if choice == ways * if frames.is_empty() { 1 } else { interval as usize } {
            continue;
        }
        if budget == 0 {
            return Exact::OutOfBudget;
        }
        budget -= 1;
        frames.push((choice + 1, mark));
        let least = table.times[operation];
        if !table.place_way(operation, least + (choice / ways) as i64, choice % ways) {
            continue;
        }
        trail.push((operation, least));
        queue.clear();
        queue.push_back(operation);
        let mut is_consistent = true;
        while let Some(from) = queue.pop_front().filter(|_| is_consistent) {
            if budget == 0 {
                return Exact::OutOfBudget;
            }
            budget -= 1;
            for arc in problem.outgoing(from) {
                let (needed, old) = (table.times[from] + arc.gap(interval), table.times[arc.to]);
                if needed > old && arc.to == operation {
                    is_consistent = false;
                } else if needed > old {
                    trail.push((arc.to, old));
                    table.times[arc.to] =
                        if table.is_placed(arc.to) { round_up_to(needed, old, interval) } else { needed };
                    queue.push_back(arc.to);
                }
            }
        }
        if is_consistent {
            frames.push((0, trail.len()));
        }
    }
    Exact::Exhausted
}
