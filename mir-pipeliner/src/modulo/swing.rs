//! Swing modulo scheduling (Llosa and others): places each operation once, next to its neighbours, so that lifetimes
//! stay short.
//!
//! The work is in the order. Recurrences go first, the slowest first, as they have the least slack. From what is
//! ordered, the order then swings: up through the predecessors, down through the successors, and so on. So when an
//! operation's turn comes, usually only one side of it is placed, and it can go as close to that side as the table
//! allows.
//!
//! ```text
//! a   b        c reads its own result, so it is a recurrence and goes first.
//!  \ /         The order swings up to a and b, which are placed as late as they can be,
//!   c          and then down to d, which is placed as early as it can be.
//!   |
//!   d
//! ```
//!
//! Every time is chosen between the bounds that the placed neighbours set, so a complete schedule is valid.

use std::cmp::Reverse;

use fixedbitset::FixedBitSet;

use super::bounds::recurrence_bound;
use super::problem::{Problem, TimedEdge};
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
            // The longest path that lies ahead goes first, then the least slack, then the earlier operation.
            let key = |direction, &operation: &usize| {
                let path = if direction == DOWN { heights[operation] } else { depths[operation] };
                (path, depths[operation] + heights[operation], Reverse(operation))
            };
            let best = |direction: usize| frontiers[direction].intersection(&left).max_by_key(|at| key(direction, at));
            // Keep the direction while it has a candidate, and then turn. If neither has, start afresh from the bottom.
            let next;
            (direction, next) = [direction, if direction == UP { DOWN } else { UP }]
                .into_iter()
                .find_map(|direction| Some((direction, best(direction)?)))
                .unwrap_or_else(|| (UP, left.ones().max_by_key(|at| key(UP, at)).expect("one is left")));
            left.remove(next);
            order.push(next);
            // A carried value ties its ends together as much as any other does.
            let binds = |edge: &&TimedEdge| edge.distance == 0 || edge.value.is_some();
            problem.outgoing(next).filter(binds).for_each(|edge| frontiers[DOWN].insert(edge.to));
            problem.incoming(next).filter(binds).for_each(|edge| frontiers[UP].insert(edge.from));
        }
    }
    order
}

/// The recurrences, slowest first, each with the operations on paths between it and earlier ones; then the rest.
fn sets(problem: &Problem<'_>) -> Vec<FixedBitSet> {
    let size = problem.len();
    // Warshall's transitive closure: `reach[a]` holds all that a path from `a` leads to.
    let mut reach = vec![FixedBitSet::with_capacity(size); size];
    problem.edges.iter().for_each(|edge| reach[edge.from].insert(edge.to));
    for middle in 0..size {
        let onward = std::mem::take(&mut reach[middle]);
        reach.iter_mut().filter(|row| row.contains(middle)).for_each(|row| row.union_with(&onward));
        reach[middle] = onward;
    }
    // A recurrence is a strongly connected component: operations that all reach each other.
    let mut recurrences = Vec::new();
    let mut seen = FixedBitSet::with_capacity(size);
    for first in 0..size {
        if reach[first].contains(first) && !seen.contains(first) {
            let members: FixedBitSet = reach[first].ones().filter(|&other| reach[other].contains(first)).collect();
            seen.union_with(&members);
            let (bound, _) = recurrence_bound(problem, |edge| members.contains(edge.from) && members.contains(edge.to));
            recurrences.push((bound, members));
        }
    }
    recurrences.sort_by_key(|&(bound, _)| Reverse(bound));
    let mut sets = Vec::new();
    // `below` is what the recurrences so far reach. If such an operation also reaches one, it lies between two.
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

/// Places the operations in `order`, and gives up at the first that finds no room.
pub(super) fn schedule<'a>(problem: &'a Problem<'a>, interval: i64, order: &[usize]) -> Option<Table<'a>> {
    let depths = problem.depths(interval);
    let mut table = Table::new(problem, interval);
    for &operation in order {
        // Between two placed neighbours, it stays near an input whose register it may free, or else near its readers.
        let placed_input = |edge: &TimedEdge| edge.value.is_some() && table.is_placed(edge.from);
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
