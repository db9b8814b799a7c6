//! A graph prepared for the schedulers: latencies and reservations in ticks, and edges by their ends.

use smallvec::SmallVec;

use super::Graph;
use crate::model::ISSUE_SLOTS;

/// An edge with its latency in ticks.
#[derive(Clone, Copy)]
pub(super) struct TimedEdge {
    pub(super) from: usize,
    pub(super) to: usize,
    pub(super) latency: i64,
    pub(super) distance: i64,
    pub(super) value: Option<usize>,
}

impl TimedEdge {
    /// The least that the time of `to` may exceed that of `from`.
    pub(super) fn gap(&self, interval: i64) -> i64 {
        self.latency - self.distance * interval
    }
}

/// `amount` of a unit, from `start` for `ticks`.
#[derive(Clone, Copy)]
pub(super) struct Need {
    pub(super) unit: usize,
    pub(super) start: i64,
    pub(super) ticks: i64,
    pub(super) amount: u32,
}

/// A graph in the form that the schedulers read.
pub(super) struct Problem<'a> {
    pub(super) graph: &'a Graph,
    pub(super) edges: Vec<TimedEdge>,
    /// How much of each unit one row of the reservation table has.
    pub(super) capacities: Vec<u32>,
    /// What each way of running a class needs. The first need is for issue slots.
    ways_for_class: Vec<Vec<SmallVec<[Need; 3]>>>,
    incoming: Vec<SmallVec<[u32; 4]>>,
    outgoing: Vec<SmallVec<[u32; 4]>>,
}

impl<'a> Problem<'a> {
    pub(super) fn new(graph: &'a Graph) -> Self {
        let scale = i64::from(graph.ticks_per_cycle());
        let mut capacities: Vec<u32> = graph.model.units.iter().map(|unit| unit.count).collect();
        capacities[ISSUE_SLOTS] /= graph.ticks_per_cycle();
        let mut ways_for_class = vec![Vec::new(); graph.model.classes.len()];
        for &index in &graph.classes {
            let class = &graph.model.classes[index];
            let ways = &mut ways_for_class[index];
            // Where a tick is one slot, an instruction that needs several takes them one after another.
            let (ticks, amount) = if scale > 1 { (class.slots.into(), 1) } else { (1, class.slots) };
            // This is empty if an earlier operation had the same class.
            for claims in &class.alternatives[ways.len()..] {
                let needs = claims.iter().map(|claim| Need {
                    unit: claim.unit,
                    start: i64::from(claim.start) * scale,
                    ticks: i64::from(claim.cycles) * scale,
                    amount: 1,
                });
                ways.push(std::iter::once(Need { unit: ISSUE_SLOTS, start: 0, ticks, amount }).chain(needs).collect());
            }
        }
        let (mut incoming, mut outgoing) = (vec![SmallVec::new(); graph.len()], vec![SmallVec::new(); graph.len()]);
        let mut edges = Vec::with_capacity(graph.edges.len());
        for (index, edge) in graph.edges.iter().enumerate() {
            incoming[edge.to].push(index as u32);
            outgoing[edge.from].push(index as u32);
            let (latency, distance) = (i64::from(edge.latency) * scale, edge.distance.into());
            edges.push(TimedEdge { from: edge.from, to: edge.to, latency, distance, value: edge.value });
        }
        Self { graph, edges, capacities, ways_for_class, incoming, outgoing }
    }

    pub(super) fn len(&self) -> usize {
        self.graph.len()
    }

    /// Each way of running `operation`.
    pub(super) fn ways(&self, operation: usize) -> &[SmallVec<[Need; 3]>] {
        &self.ways_for_class[self.graph.classes[operation]]
    }

    pub(super) fn incoming(&self, operation: usize) -> impl Iterator<Item = &TimedEdge> {
        self.incoming[operation].iter().map(|&edge| &self.edges[edge as usize])
    }

    pub(super) fn outgoing(&self, operation: usize) -> impl Iterator<Item = &TimedEdge> {
        self.outgoing[operation].iter().map(|&edge| &self.edges[edge as usize])
    }

    /// The longest path to each operation. `interval` is at least the recurrence bound.
    pub(super) fn depths(&self, interval: i64) -> Vec<i64> {
        self.longest_paths(self.edges.iter().map(|edge| (edge.from, edge.to, edge.gap(interval))))
    }

    /// The longest path from each operation. `interval` is at least the recurrence bound.
    pub(super) fn heights(&self, interval: i64) -> Vec<i64> {
        self.longest_paths(self.edges.iter().rev().map(|edge| (edge.to, edge.from, edge.gap(interval))))
    }

    /// Bellman-Ford on edges given as `(from, to, length)`. It ends because no cycle has a positive length.
    fn longest_paths(&self, edges: impl Iterator<Item = (usize, usize, i64)> + Clone) -> Vec<i64> {
        let mut lengths = vec![0; self.len()];
        loop {
            let mut changed = false;
            for (from, to, gap) in edges.clone() {
                if lengths[from] + gap > lengths[to] {
                    (lengths[to], changed) = (lengths[from] + gap, true);
                }
            }
            if !changed {
                return lengths;
            }
        }
    }
}
