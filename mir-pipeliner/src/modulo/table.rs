//! The modulo reservation table, and the times and units of the operations that are in it.

use super::problem::{Need, Problem};

#[derive(Clone)]
pub(super) struct Table<'a> {
    pub(super) problem: &'a Problem<'a>,
    pub(super) interval: i64,
    /// The time of each operation; the last one that it had, if it is not placed.
    pub(super) times: Vec<i64>,
    /// The way in which each placed operation runs.
    pub(super) ways: Vec<Option<usize>>,
    /// How much is taken of each cell. There is a cell for each unit and each row, by unit.
    used: Vec<u32>,
    /// The operation that last took each cell. It may have left since.
    takers: Vec<u32>,
}

impl<'a> Table<'a> {
    pub(super) fn new(problem: &'a Problem<'a>, interval: i64) -> Self {
        let used = vec![0; interval as usize * problem.capacities.len()];
        Self {
            problem,
            interval,
            times: vec![0; problem.len()],
            ways: vec![None; problem.len()],
            takers: used.clone(),
            used,
        }
    }

    #[inline]
    pub(super) fn is_placed(&self, operation: usize) -> bool {
        self.ways[operation].is_some()
    }

    /// The cells that `need` takes if its operation starts at `time`. A long reservation wraps round the table.
    #[inline]
    fn cells(&self, need: Need, time: i64) -> impl Iterator<Item = usize> + use<> {
        let (interval, first) = (self.interval as usize, (time + need.start).rem_euclid(self.interval) as usize);
        (first..first + need.ticks as usize)
            .map(move |row| need.unit * interval + if row < interval { row } else { row % interval })
    }

    /// Places `operation` at `time` in that way, if its units are free.
    pub(super) fn place_way(&mut self, operation: usize, time: i64, way: usize) -> bool {
        let problem = self.problem;
        let needs = &problem.ways(operation)[way];
        if needs.iter().any(|&need| self.cells(need, time).any(|cell| self.lacks(need, cell))) {
            return false;
        }
        // It can still collide with itself, where a reservation wraps round onto one of its own rows.
        let mut fits = true;
        for &need in needs {
            for cell in self.cells(need, time) {
                fits &= !self.lacks(need, cell);
                self.used[cell] += need.amount;
                self.takers[cell] = operation as u32;
            }
        }
        if fits {
            self.times[operation] = time;
            self.ways[operation] = Some(way);
        } else {
            self.release(needs, time);
        }
        fits
    }

    /// Whether `cell` has too little left for `need`.
    #[inline]
    fn lacks(&self, need: Need, cell: usize) -> bool {
        self.used[cell] + need.amount > self.problem.capacities[need.unit]
    }

    fn release(&mut self, needs: &[Need], time: i64) {
        for &need in needs {
            self.cells(need, time).for_each(|cell| self.used[cell] -= need.amount);
        }
    }

    /// Places `operation` at the first of `times` at which some way is free.
    pub(super) fn place(&mut self, operation: usize, times: impl Iterator<Item = i64>) -> bool {
        let ways = self.problem.ways(operation);
        // Every way starts with the same need for issue slots. After one interval the rows only repeat.
        let slots = ways[0][0];
        times.take(self.interval as usize).any(|time| {
            // Most times fail for want of an issue slot, which is quickly seen.
            (slots.ticks == 0 || !self.lacks(slots, time.rem_euclid(self.interval) as usize))
                && (0..ways.len()).any(|way| self.place_way(operation, time, way))
        })
    }

    pub(super) fn remove(&mut self, operation: usize) {
        if let Some(way) = self.ways[operation].take() {
            self.release(&self.problem.ways(operation)[way], self.times[operation]);
        }
    }

    /// A placed operation that keeps the first way of `operation` from `time`.
    pub(super) fn conflicting(&self, operation: usize, time: i64) -> Option<usize> {
        let needs = &self.problem.ways(operation)[0];
        let wanted = || needs.iter().flat_map(|&need| self.cells(need, time).map(move |cell| (need, cell)));
        let holder = |cell: usize| {
            std::iter::once(self.takers[cell] as usize).chain(0..self.problem.len()).find(|&other| {
                let needs = self.ways[other].map_or(&[][..], |way| &self.problem.ways(other)[way]);
                needs.iter().any(|&need| need.amount > 0 && self.cells(need, self.times[other]).any(|own| own == cell))
            })
        };
        // If no cell is full yet, the operation needs one of them twice, and any holder is in its way.
        let full = wanted().find(|&(need, cell)| self.lacks(need, cell));
        full.into_iter().chain(wanted()).find_map(|(_, cell)| holder(cell))
    }

    /// The earliest time that the placed predecessors of `operation` allow.
    pub(super) fn earliest(&self, operation: usize) -> Option<i64> {
        let edges = self.problem.incoming(operation).filter(|edge| edge.from != operation && self.is_placed(edge.from));
        edges.map(|edge| self.times[edge.from] + edge.gap(self.interval)).max()
    }

    /// The latest time that the placed successors of `operation` allow.
    pub(super) fn latest(&self, operation: usize) -> Option<i64> {
        let edges = self.problem.outgoing(operation).filter(|edge| edge.to != operation && self.is_placed(edge.to));
        edges.map(|edge| self.times[edge.to] - edge.gap(self.interval)).min()
    }
}

/// The least number that is at least `value` and a multiple of `step` away from `base`.
pub(super) fn round_up_to(value: i64, base: i64, step: i64) -> i64 {
    value + (base - value).rem_euclid(step)
}
