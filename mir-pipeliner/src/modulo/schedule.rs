//! A modulo schedule, what it needs in registers, and a check of it that shares nothing with the schedulers.

use mir_core::{Error, Location};

use super::Graph;
use super::table::Table;
use crate::model::{ISSUE_SLOTS, Resource, in_range};

/// The most ticks in an interval.
pub(super) const MAX_INTERVAL: u32 = 1 << 14;
/// The latest time, which keeps sums of times, latencies and intervals within 32 bits.
const MAX_TIME: u32 = 1 << 28;

/// For each row of the reservation table, the operations that hold one kind of unit.
type Holders = Vec<Vec<usize>>;

/// An operation that finds no free unit of that kind.
pub(crate) struct Oversubscribed {
    operation: usize,
    unit: usize,
}

/// When each operation of an iteration starts, and how often iterations start, in
/// [ticks](Graph::ticks_per_cycle).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Schedule {
    interval: u32,
    times: Vec<u32>,
    /// The choice of units for each operation; empty if that is left open.
    ways: Vec<usize>,
}

impl Schedule {
    /// A schedule written by hand, with a time for each operation.
    pub fn new(interval: u32, times: Vec<u32>) -> Result<Self, Error> {
        in_range("the interval", interval, 1, MAX_INTERVAL)?;
        in_range("a time", times.iter().copied().max().unwrap_or(0), 0, MAX_TIME)?;
        Ok(Self { interval, times, ways: Vec::new() })
    }

    pub(super) fn from_table(table: &Table<'_>) -> Self {
        let start = table.times.iter().copied().min().unwrap_or(0);
        let times = table.times.iter().map(|time| (time - start) as u32).collect();
        Self { interval: table.interval as u32, times, ways: table.ways.iter().flatten().copied().collect() }
    }

    /// The same schedule, `ticks` later, so that stages begin elsewhere.
    pub(crate) fn delayed(&self, ticks: u32) -> Self {
        Self { times: self.times.iter().map(|time| time + ticks).collect(), ..self.clone() }
    }

    /// The initiation interval.
    pub fn interval(&self) -> u32 {
        self.interval
    }

    /// The time of each operation.
    pub fn times(&self) -> &[u32] {
        &self.times
    }

    /// The number of intervals that one iteration spans.
    pub fn stages(&self) -> u32 {
        self.times.iter().max().map_or(1, |last| last / self.interval + 1)
    }

    /// The ticks for which each value of `graph` holds a register.
    pub(crate) fn lifetimes(&self, graph: &Graph) -> Vec<u32> {
        let mut lifetimes = vec![0; graph.values.len()];
        for edge in &graph.edges {
            if let Some(value) = edge.value {
                let read = self.times[edge.to] + edge.distance * self.interval;
                lifetimes[value] = lifetimes[value].max(read.saturating_sub(self.times[edge.from]));
            }
        }
        lifetimes
    }

    /// The most registers of each class that are live at once.
    pub(crate) fn pressure(&self, graph: &Graph) -> Vec<u32> {
        let interval = self.interval as usize;
        let mut live = vec![0; graph.banks.len() * interval];
        for (value, lifetime) in graph.values.iter().zip(self.lifetimes(graph)) {
            // Counted from its producer's row, a value covers every row once for each whole interval that it lives, and
            // the first few rows once more.
            let rows = &mut live[value.bank * interval..][..interval];
            rows.rotate_left(self.times[value.producer] as usize % interval);
            for (row, live) in rows.iter_mut().enumerate() {
                *live += value.weight * (lifetime / self.interval + u32::from(row < lifetime as usize % interval));
            }
            rows.rotate_right(self.times[value.producer] as usize % interval);
        }
        live.chunks(interval).map(|rows| rows.iter().copied().max().unwrap_or(0)).collect()
    }

    /// Checks it against the dependences, units and register limits of `graph`.
    pub fn check(&self, graph: &Graph) -> Result<(), Error> {
        self.check_with_locations(graph, |_| Location::default())
    }

    /// Like [`Self::check`], but an error that one operation causes has that operation's location.
    pub(crate) fn check_with_locations(
        &self,
        graph: &Graph,
        location: impl Fn(usize) -> Location,
    ) -> Result<(), Error> {
        if self.times.len() != graph.len() {
            return Err(Error::input(format!("{} times for {} operations", self.times.len(), graph.len())));
        }
        let scale = graph.ticks_per_cycle();
        for edge in &graph.edges {
            let ready = self.times[edge.from].saturating_add_signed(edge.latency * scale as i32);
            if self.times[edge.to] + edge.distance * self.interval < ready {
                let (from, to) = (&graph.names[edge.from], &graph.names[edge.to]);
                return Err(Error::input(format!("`{to}` starts too soon after `{from}`")).at(location(edge.to)));
            }
        }
        if let Err(Oversubscribed { operation, unit }) = self.occupancy(graph) {
            let (name, unit) = (&graph.names[operation], &graph.model.units[unit].name);
            return Err(Error::input(format!("`{name}` finds no free `{unit}` unit")).at(location(operation)));
        }
        for (live, Resource { name, count }) in self.pressure(graph).into_iter().zip(&graph.banks) {
            if live > *count {
                return Err(Error::input(format!("{live} `{name}` registers are live; {count} may be")));
            }
        }
        Ok(())
    }

    /// The holders of each unit. Where the choice of units is open, each operation takes the first way that is free.
    pub(crate) fn occupancy(&self, graph: &Graph) -> Result<Vec<Holders>, Oversubscribed> {
        let (model, scale) = (&graph.model, graph.ticks_per_cycle());
        let mut table = vec![vec![Vec::new(); self.interval as usize]; model.units.len()];
        let capacity = |unit: usize| (model.units[unit].count / if unit == ISSUE_SLOTS { scale } else { 1 }) as usize;
        for (operation, (&time, &class)) in self.times.iter().zip(&graph.classes).enumerate() {
            let class = &model.classes[class];
            let ways = self.ways.get(operation).map_or(0..class.alternatives.len(), |&way| way..way + 1);
            let mut overused = Some(ISSUE_SLOTS);
            for claims in class.alternatives.get(ways).unwrap_or_default() {
                // Each unit that this way holds, with the tick after issue at which it does.
                let slots = (0..class.slots).map(|slot| (ISSUE_SLOTS, if scale > 1 { slot } else { 0 }));
                let held = claims.iter().flat_map(|claim| {
                    (claim.start * scale..(claim.start + claim.cycles) * scale).map(|tick| (claim.unit, tick))
                });
                let cells = slots.chain(held).map(|(unit, tick)| (unit, ((time + tick) % self.interval) as usize));
                // Enter it, and take it out again if any cell overflows.
                cells.clone().for_each(|(unit, row)| table[unit][row].push(operation));
                let overflows = |&(unit, row): &(usize, usize)| table[unit][row].len() > capacity(unit);
                overused = cells.clone().find(overflows).map(|(unit, _)| unit);
                if overused.is_none() {
                    break;
                }
                cells.for_each(|(unit, row)| _ = table[unit][row].pop());
            }
            if let Some(unit) = overused {
                return Err(Oversubscribed { operation, unit });
            }
        }
        Ok(table)
    }
}
