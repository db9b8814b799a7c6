//! Shortens a complete schedule: first to the fewest stages that its rows allow, then in its values' lifetimes.
//!
//! The first step moves operations by whole intervals, which leaves the reservation table as it is. The second moves
//! one operation at a time, within what its dependences allow and to a row that has room. So the schedule stays valid.

use super::problem::TimedEdge;
use super::table::{Table, round_up_to};

/// One move can make room for another, but few are left after this many rounds.
const MAX_ROUNDS: usize = 3;

pub(super) fn shorten(table: &mut Table<'_>) {
    let start = table.times.iter().copied().min().unwrap_or(0);
    pull_stages_up(table, start);
    let end = table.times.iter().copied().max().unwrap_or(0);
    let mut order: Vec<usize> = (0..table.problem.len()).collect();
    for _ in 0..MAX_ROUNDS {
        order.sort_by_key(|&operation| std::cmp::Reverse(table.times[operation]));
        // The latest go first, so that each operation's readers have already settled.
        let mut has_moved = false;
        for &operation in &order {
            has_moved |= slide(table, operation, start, end);
        }
        if !has_moved {
            break;
        }
    }
}

/// Puts every operation into the first stage, and then delays each by as few stages as its dependences need.
fn pull_stages_up(table: &mut Table<'_>, start: i64) {
    let (interval, times) = (table.interval, &mut table.times);
    times.iter_mut().for_each(|time| *time = round_up_to(start, *time, interval));
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for edge in &table.problem.edges {
            let needed = times[edge.from] + edge.gap(interval);
            if needed > times[edge.to] {
                times[edge.to] = round_up_to(needed, times[edge.to], interval);
                changed = true;
            }
        }
    }
}

/// Moves `operation` toward its readers unless that lengthens more values than it shortens, or else toward its
/// inputs. Returns whether it moved.
fn slide(table: &mut Table<'_>, operation: usize, start: i64, end: i64) -> bool {
    let (problem, interval, time) = (table.problem, table.interval, table.times[operation]);
    let read_at = |edge: &TimedEdge| table.times[edge.to] + edge.distance * interval;
    let has_result = problem.outgoing(operation).any(|edge| edge.value.is_some() && edge.to != operation);
    // To move later shortens its result, but lengthens each input of which it is the last reader.
    let ends_value = |edge: &&TimedEdge| {
        let is_later = |other: &TimedEdge| other.value == edge.value && read_at(other) > read_at(edge);
        edge.value.is_some() && edge.from != operation && !problem.outgoing(edge.from).any(is_later)
    };
    let ended = problem.incoming(operation).filter(ends_value).count();
    let earliest = table.earliest(operation).unwrap_or(start).max(start);
    let latest = table.latest(operation).unwrap_or(end).min(end);
    let way = table.ways[operation].expect("the schedule is complete");
    table.remove(operation);
    let moved = if has_result && ended <= 1 {
        table.place(operation, (time + 1..=latest).rev())
    } else {
        table.place(operation, earliest..time)
    };
    if !moved {
        let is_back = table.place_way(operation, time, way);
        debug_assert!(is_back, "its old place is still free");
    }
    moved
}
