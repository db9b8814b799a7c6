//! Swing modulo scheduling (Llosa and others): recurrences first, then sweeps up and down the graph, so that each
//! operation is placed next to its neighbours and lifetimes stay short.

use std::cmp::Reverse;

use fixedbitset::FixedBitSet;

use super::bounds::recurrence_bound;
use super::problem::{Arc, Problem};
use super::table::Table;

/// The order of placement, which does not depend on the interval tried.
pub(super) fn order(problem: &Problem<'_>, interval: i64) -> Vec<usize> {
    let (depths, heights) = (problem.depths(interval), problem.heights(interval));
    let size = problem.len();
    let mut order = Vec::with_capacity(size);
    // The operations that an ordered one feeds, and those that feed one.
    let mut frontiers = [FixedBitSet::with_capacity(size), FixedBitSet::with_capacity(size)];
    const DOWN: usize = 0;
    const UP: usize = 1;
    for mut left in sets(problem) {
        let mut direction = UP;
        while !left.is_clear() {
            let key = |direction, &operation: &usize| {
                let path = if direction == DOWN { heights[operation] } else { depths[operation] };
                (path, depths[operation] + heights[operation], Reverse(operation))
            };
            let best = |direction: usize| frontiers[direction].intersection(&left).max_by_key(|at| key(direction, at));
            let next;
            (direction, next) = [direction, 1 - direction]
                .into_iter()
                .find_map(|direction| Some((direction, best(direction)?)))
                .unwrap_or_else(|| (UP, left.ones().max_by_key(|at| key(UP, at)).expect("one is left")));
            left.remove(next);
            order.push(next);
            // A carried value ties its ends together as much as any other does.
            let binds = |arc: &&Arc| arc.distance == 0 || arc.value.is_some();
            problem.outgoing(next).filter(binds).for_each(|arc| frontiers[DOWN].insert(arc.to));
            problem.incoming(next).filter(binds).for_each(|arc| frontiers[UP].insert(arc.from));
        }
    }
    order
}

/// The recurrences, slowest first, each with the operations on paths between it and earlier ones; then the rest.
fn sets(problem: &Problem<'_>) -> Vec<FixedBitSet> {
    let size = problem.len();
    let mut reach = vec![FixedBitSet::with_capacity(size); size];
    problem.arcs.iter().for_each(|arc| reach[arc.from].insert(arc.to));
    for middle in 0..size {
        let onward = std::mem::take(&mut reach[middle]);
        reach.iter_mut().filter(|row| row.contains(middle)).for_each(|row| row.union_with(&onward));
        reach[middle] = onward;
    }
    let mut recurrences = Vec::new();
    let mut seen = FixedBitSet::with_capacity(size);
    for first in 0..size {
        if reach[first].contains(first) && !seen.contains(first) {
            let members: FixedBitSet = reach[first].ones().filter(|&other| reach[other].contains(first)).collect();
            seen.union_with(&members);
            let (bound, _) = recurrence_bound(problem, |arc| members.contains(arc.from) && members.contains(arc.to));
            recurrences.push((bound, members));
        }
    }
    recurrences.sort_by_key(|recurrence| Reverse(recurrence.0));
    let mut sets = Vec::new();
    let (mut taken, mut below) = (FixedBitSet::with_capacity(size), FixedBitSet::with_capacity(size));
    for (_, members) in recurrences {
        let earlier = taken.clone();
        taken.union_with(&members);
        members.ones().for_each(|member| below.union_with(&reach[member]));
        let between: FixedBitSet = below.ones().filter(|&other| !reach[other].is_disjoint(&taken)).collect();
        taken.union_with(&between);
        sets.push(taken.difference(&earlier).collect());
    }
    sets.push(taken.zeroes().collect());
    sets
}

pub(super) fn schedule<'a>(problem: &'a Problem<'a>, interval: i64, order: &[usize]) -> Option<Table<'a>> {
    let depths = problem.depths(interval);
    let mut table = Table::new(problem, interval);
    for &operation in order {
        let placed_input = |arc: &Arc| arc.value.is_some() && table.is_placed(arc.from);
        let follows = problem.incoming(operation).any(placed_input);
        let placed = match (table.earliest(operation), table.latest(operation)) {
            (Some(earliest), Some(latest)) if follows => table.place(operation, earliest..=latest),
            (Some(earliest), Some(latest)) => table.place(operation, (earliest..=latest).rev()),
            (Some(earliest), None) => table.place(operation, earliest..),
            (None, Some(latest)) => table.place(operation, (latest - interval..=latest).rev()),
            (None, None) => table.place(operation, depths[operation]..),
        };
        if !placed {
            return None;
        }
    }
    Some(table)
}
