//! The two lower bounds on the initiation interval, each with its cause.

use mir_core::Error;

use super::Graph;
use super::problem::{Arc, Need, Problem};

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
}

pub(super) fn bounds(problem: &Problem<'_>) -> Result<Bounds, Error> {
    let within_iteration = |arc: &Arc| (arc.distance == 0).then_some(1);
    if let Some(cycle) = positive_cycle(problem, within_iteration) {
        let (graph, operation) = (problem.graph, problem.arcs[cycle[0]].from);
        let error = Error::input(format!("`{}` depends on itself within one iteration", graph.names[operation]));
        return Err(graph.offsets.get(operation).copied().into_iter().fold(error, Error::at_offset));
    }
    let (recurrence, cycle) = recurrence_bound(problem, |_| true);
    let (resource, units) = resource_bound(problem);
    let units = units.iter().map(|&unit| problem.graph.model.units[unit].0.clone()).collect();
    Ok(Bounds { resource, units, recurrence: recurrence as u32, cycle })
}

/// Judges each unit alone, and each set of units that some operation chooses from.
fn resource_bound(problem: &Problem<'_>) -> (u32, Vec<usize>) {
    let mut count_for_class = vec![(0, 0); problem.graph.model.classes.len()];
    for (operation, &class) in problem.graph.classes.iter().enumerate() {
        count_for_class[class] = (operation, count_for_class[class].1 + 1);
    }
    count_for_class.retain(|class| class.1 > 0);
    let mut sets = Vec::new();
    for ways in count_for_class.iter().map(|class| problem.ways(class.0)) {
        for place in 0..ways[0].len() {
            let mut set: Vec<usize> = ways.iter().map(|way| way[place].unit).collect();
            set.sort_unstable();
            set.dedup();
            sets.push(set);
        }
    }
    sets.sort_unstable();
    sets.dedup();
    let bound = |set: &[usize]| {
        let load = |needs: &[Need]| -> u32 {
            needs.iter().filter(|need| set.contains(&need.unit)).map(|need| need.ticks as u32 * need.amount).sum()
        };
        let least = |operation| problem.ways(operation).iter().map(|way| load(way)).min().unwrap_or(0);
        let demand: u32 = count_for_class.iter().map(|&(operation, count)| least(operation) * count).sum();
        demand.div_ceil(set.iter().map(|&unit| problem.capacities[unit]).sum())
    };
    sets.into_iter().map(|set| (bound(&set), set)).max_by_key(|found| found.0).unwrap_or_default()
}

/// The bound that the arcs which `counts` accepts set, and their slowest cycle.
pub(super) fn recurrence_bound(problem: &Problem<'_>, counts: impl Fn(&Arc) -> bool) -> (i64, Vec<usize>) {
    let mut slowest = (0, Vec::new());
    while let Some(cycle) = positive_cycle(problem, |arc| counts(arc).then(|| arc.gap(slowest.0))) {
        let total = |part: fn(&Arc) -> i64| cycle.iter().map(|&arc| part(&problem.arcs[arc])).sum::<i64>() as u64;
        slowest = (total(|arc| arc.latency).div_ceil(total(|arc| arc.distance)) as i64, cycle);
    }
    slowest
}

/// Bellman-Ford, which stops as soon as the arcs that last raised each operation form a cycle.
fn positive_cycle(problem: &Problem<'_>, weight: impl Fn(&Arc) -> Option<i64>) -> Option<Vec<usize>> {
    let mut lengths = vec![0; problem.len()];
    let mut raised_by = vec![None; problem.len()];
    let mut walk_for_operation = vec![0; problem.len()];
    loop {
        let mut changed = false;
        for (index, arc) in problem.arcs.iter().enumerate() {
            if let Some(length) = weight(arc).map(|weight| lengths[arc.from] + weight)
                && length > lengths[arc.to]
            {
                (lengths[arc.to], raised_by[arc.to], changed) = (length, Some(index), true);
            }
        }
        if !changed {
            return None;
        }
        walk_for_operation.fill(usize::MAX);
        for walk in 0..problem.len() {
            let mut at = walk;
            while let (usize::MAX, Some(arc)) = (walk_for_operation[at], raised_by[at]) {
                walk_for_operation[at] = walk;
                at = problem.arcs[arc].from;
            }
            if walk_for_operation[at] == walk {
                let before = |&arc: &usize| {
                    Some(problem.arcs[arc].from).filter(|&from| from != at).and_then(|from| raised_by[from])
                };
                let mut cycle: Vec<usize> = std::iter::successors(raised_by[at], before).collect();
                cycle.reverse();
                return Some(cycle);
            }
        }
    }
}
