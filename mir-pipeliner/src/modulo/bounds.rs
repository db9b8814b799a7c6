//! The two lower bounds on the initiation interval, each with its cause.
//!
//! The *resource bound* (ResMII): every iteration needs its units, so five accesses on two memory units take at least
//! three ticks.
//!
//! The *recurrence bound* (RecMII): round a cycle of dependences, an operation waits for its own result of some
//! iterations before. So II is at least the cycle's total latency divided by its total distance.

use mir_core::Error;

use super::Graph;
use super::problem::{Need, Problem, TimedEdge};

/// What no schedule can beat, in ticks.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Bounds {
    /// The interval that the busiest units need.
    pub resource: u32,
    /// Those units. The issue slots are called `issue`.
    pub units: Vec<String>,
    /// The interval that the slowest cycle of dependences needs; 0 if there is no cycle.
    pub recurrence: u32,
    /// That cycle, as the places of its dependences in the order in which they were added.
    pub cycle: Vec<usize>,
}

impl Bounds {
    /// The greater bound, and at least 1.
    pub fn interval(&self) -> u32 {
        self.resource.max(self.recurrence).max(1)
    }
}

impl Graph {
    /// Its resource and recurrence bounds. It is an error if an operation depends on itself within one iteration.
    pub fn bounds(&self) -> Result<Bounds, Error> {
        bounds(&Problem::new(self))
    }

    /// Whether its resource bound is at most `resource`, and its recurrence bound at most `recurrence`. That is far
    /// quicker to tell than the second bound itself.
    pub(crate) fn has_bounds_within(&self, resource: u32, recurrence: u32) -> bool {
        let problem = &Problem::new(self);
        resource_bound(problem).0 <= resource
            && positive_cycle(problem, |edge| Some(edge.gap(recurrence.into()))).is_none()
    }
}

pub(super) fn bounds(problem: &Problem<'_>) -> Result<Bounds, Error> {
    if let Some(edge) = cycle_within_iteration(problem) {
        return Err(depends_on_itself(problem.graph, edge));
    }
    let (recurrence, cycle) = recurrence_bound(problem, |_| true);
    let (resource, units) = resource_bound(problem);
    let units = units.iter().map(|&unit| problem.graph.model.units[unit].name.clone()).collect();
    Ok(Bounds { resource, units, recurrence: recurrence as u32, cycle })
}

/// An edge of a cycle whose distance is 0 and which no interval can satisfy: its latencies add up to more than 0, or
/// they are all 0, so that each operation must come before the next. One with a negative latency is a deadline.
pub(super) fn cycle_within_iteration(problem: &Problem<'_>) -> Option<usize> {
    let mut cycle = positive_cycle(problem, |edge| (edge.distance == 0 && edge.latency >= 0).then_some(1));
    if cycle.is_none() && problem.edges.iter().any(|edge| edge.latency < 0) {
        cycle = positive_cycle(problem, |edge| (edge.distance == 0).then_some(edge.latency));
    }
    cycle.map(|cycle| cycle[0])
}

pub(super) fn depends_on_itself(graph: &Graph, edge: usize) -> Error {
    let name = &graph.names[graph.edges[edge].from];
    Error::input(format!("`{name}` depends on itself within one iteration"))
}

/// The operations of one class.
#[derive(Clone, Copy, Default)]
struct Tally {
    /// Any one of them.
    example: usize,
    count: u32,
}

/// Judges each unit alone, and each set of units that some operation chooses from.
fn resource_bound(problem: &Problem<'_>) -> (u32, Vec<usize>) {
    let mut tallies = vec![Tally::default(); problem.graph.model.classes.len()];
    for (operation, &class) in problem.graph.classes.iter().enumerate() {
        tallies[class] = Tally { example: operation, count: tallies[class].count + 1 };
    }
    tallies.retain(|tally| tally.count > 0);
    let mut sets = Vec::new();
    for ways in tallies.iter().map(|tally| problem.ways(tally.example)) {
        for place in 0..ways[0].len() {
            let mut set: Vec<usize> = ways.iter().map(|way| way[place].unit).collect();
            set.sort_unstable();
            set.dedup();
            sets.push(set);
        }
    }
    sets.sort_unstable();
    sets.dedup();
    // Whichever way an operation runs, it loads a set at least as much as its lightest way does.
    let bound = |set: &[usize]| {
        let load = |needs: &[Need]| -> u32 {
            needs.iter().filter(|need| set.contains(&need.unit)).map(|need| need.ticks as u32 * need.amount).sum()
        };
        let least = |operation| problem.ways(operation).iter().map(|way| load(way)).min().unwrap_or(0);
        let demand: u32 = tallies.iter().map(|tally| least(tally.example) * tally.count).sum();
        demand.div_ceil(set.iter().map(|&unit| problem.capacities[unit]).sum())
    };
    sets.into_iter().map(|set| (bound(&set), set)).max_by_key(|&(bound, _)| bound).unwrap_or_default()
}

/// The bound that the edges which `counts` accepts set, and their slowest cycle.
///
/// An interval is too short exactly if some cycle's gaps add up to more than 0. Each such cycle raises the interval to
/// what it needs, until none is left.
pub(super) fn recurrence_bound(problem: &Problem<'_>, counts: impl Fn(&TimedEdge) -> bool) -> (i64, Vec<usize>) {
    let mut interval = 0;
    let mut slowest = Vec::new();
    while let Some(cycle) = positive_cycle(problem, |edge| counts(edge).then(|| edge.gap(interval))) {
        let total =
            |part: fn(&TimedEdge) -> i64| cycle.iter().map(|&edge| part(&problem.edges[edge])).sum::<i64>() as u64;
        interval = total(|edge| edge.latency).div_ceil(total(|edge| edge.distance)) as i64;
        slowest = cycle;
    }
    (interval, slowest)
}

/// A cycle of positive weight among the edges that have one. This is Bellman-Ford for longest paths, which stops as
/// soon as the edges that last raised each operation form a cycle.
fn positive_cycle(problem: &Problem<'_>, weight: impl Fn(&TimedEdge) -> Option<i64>) -> Option<Vec<usize>> {
    const UNVISITED: usize = usize::MAX;
    let mut lengths = vec![0; problem.len()];
    let mut raised_by = vec![None; problem.len()];
    let mut walk_for_operation = vec![0; problem.len()];
    loop {
        let mut changed = false;
        for (index, edge) in problem.edges.iter().enumerate() {
            if let Some(length) = weight(edge).map(|weight| lengths[edge.from] + weight)
                && length > lengths[edge.to]
            {
                lengths[edge.to] = length;
                raised_by[edge.to] = Some(index);
                changed = true;
            }
        }
        if !changed {
            return None;
        }
        // Walk back along those edges from each operation. A walk that meets its own trail has found a cycle.
        walk_for_operation.fill(UNVISITED);
        for walk in 0..problem.len() {
            let mut at = walk;
            while let (UNVISITED, Some(edge)) = (walk_for_operation[at], raised_by[at]) {
                walk_for_operation[at] = walk;
                at = problem.edges[edge].from;
            }
            if walk_for_operation[at] == walk {
                let before = |&edge: &usize| {
                    Some(problem.edges[edge].from).filter(|&from| from != at).and_then(|from| raised_by[from])
                };
                let mut cycle: Vec<usize> = std::iter::successors(raised_by[at], before).collect();
                cycle.reverse();
                return Some(cycle);
            }
        }
    }
}
