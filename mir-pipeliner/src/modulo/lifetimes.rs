//! Shortens a complete schedule: first to the fewest stages that its rows allow, then in its values' lifetimes.

use super::problem::Arc;
use super::table::{Table, round_up_to};

const ROUNDS: usize = 3;

pub(super) fn shorten(table: &mut Table<'_>) {
    let start = table.times.iter().copied().min().unwrap_or(0);
    pull_stages_up(table, start);
    let end = table.times.iter().copied().max().unwrap_or(0);
    let mut order: Vec<usize> = (0..table.problem.len()).collect();
    for _ in 0..ROUNDS {
        order.sort_by_key(|&operation| std::cmp::Reverse(table.times[operation]));
        if order.iter().filter(|&&operation| slide(table, operation, start, end)).count() == 0 {
            break;
        }
    }
}

fn pull_stages_up(table: &mut Table<'_>, start: i64) {
    let (interval, times) = (table.interval, &mut table.times);
    times.iter_mut().for_each(|time| *time = round_up_to(start, *time, interval));
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for arc in &table.problem.arcs {
            let needed = times[arc.from] + arc.gap(interval);
            if needed > times[arc.to] {
                (times[arc.to], changed) = (round_up_to(needed, times[arc.to], interval), true);
            }
        }
    }
}

/// Moves `operation` toward its readers unless that lengthens more values than it shortens, or else toward its
/// inputs. Returns whether it moved.
fn slide(table: &mut Table<'_>, operation: usize, start: i64, end: i64) -> bool {
    let (problem, interval, time) = (table.problem, table.interval, table.times[operation]);
    let read_at = |arc: &Arc| table.times[arc.to] + arc.distance * interval;
    let has_result = problem.outgoing(operation).any(|arc| arc.value.is_some() && arc.to != operation);
    let ends_value = |arc: &&Arc| {
        let is_later = |other: &Arc| other.value == arc.value && read_at(other) > read_at(arc);
        arc.value.is_some() && arc.from != operation && !problem.outgoing(arc.from).any(is_later)
    };
    let ended = problem.incoming(operation).filter(ends_value).count();
    let (earliest, latest) = (table.earliest(operation), table.latest(operation));
    let (earliest, latest) = (earliest.unwrap_or(start).max(start), latest.unwrap_or(end).min(end));
    let way = table.ways[operation].expect("the schedule is complete");
    table.remove(operation);
    let moved = if has_result && ended <= 1 {
        table.place(operation, (time + 1..=latest).rev())
    } else {
        table.place(operation, earliest..time)
    };
    moved || !table.place_way(operation, time, way)
}
