//! Schedules a loop of one block in the fewest cycles for each pass. A result may be in flight on the back edge.
//!
//! A pipelined kernel is listed in the order of its schedule's cycles, and registers were allocated in that order. So
//! if each operation takes, in that order, the first cycle that it can, none is later than the schedule had it, and the
//! kernel keeps its interval. That is tried first, at each length from the lower bound up.
//!
//! The steps of induction variables, the branch and any copies were not in that schedule, and need room beside it. If
//! the bound is missed, the modulo scheduler searches the lengths between. Two dependences keep each operation within
//! one pass, for a branch with `d` delay slots:
//!
//! ```text
//! operation -> branch     latency -d                   it is no later than the last slot
//! branch -> operation     latency d + 1, distance 1    the next pass starts after that slot
//! ```

use std::sync::Arc;

use mir_core::Function;

use super::pointers::is_step;
use super::reservations::Reservations;
use super::run::{Dependences, Run};
use crate::modulo::Edge;
use crate::{Graph, Model, SearchOptions};

/// The modulo scheduler gets no larger loop, as there is a dependence for many of its pairs of operations.
const MAX_SEARCHED: usize = 128;
/// The steps of its exact search.
const EXACT_BUDGET: u64 = 20_000;

struct Kernel<'a> {
    model: &'a Model,
    run: &'a Run,
    delay_slots: u32,
    within_pass: Dependences,
    /// The dependences on the pass before.
    carried: Vec<Edge>,
}

/// Schedules `run`, which [can repeat](Run::can_repeat).
pub(super) fn schedule(function: &Function, model: &Arc<Model>, run: &mut Run) {
    let kernel = Kernel {
        model,
        run,
        delay_slots: run.delay_slots().expect("a loop ends in a branch"),
        within_pass: run.dependences(function, model),
        carried: carried(function, model, run),
    };
    let graph = kernel.graph(model.clone());
    let bounds = graph.bounds().expect("dependences within a pass lead forward");
    let least = (bounds.interval() / graph.ticks_per_cycle()).max(kernel.delay_slots + 1);

    let orders = [kernel.steps_last(function), (0..run.operations.len()).collect(), kernel.within_pass.by_height(run)];
    let fit = |length| orders.iter().find_map(|order| kernel.place(order, length)).map(|times| (length, times));
    let (mut length, mut times) = (least..).find_map(fit).expect("in a long pass, nothing wraps round");
    if length > least
        && let Some(better) = kernel.search(&graph, length - 1)
    {
        (length, times) = better;
    }
    run.length = length;
    run.times = times;
}

fn carried(function: &Function, model: &Model, run: &Run) -> Vec<Edge> {
    let mut edges = Vec::new();
    for (from, earlier) in run.operations.iter().enumerate() {
        // What is finished after one cycle is finished when its pass ends.
        if earlier.span == 1 && earlier.delay_slots().is_none() {
            continue;
        }
        let earlier = earlier.seen_from_afar();
        for (to, later) in run.operations.iter().enumerate() {
            if let Some(latency) = earlier.gap(later, function, model).filter(|&gap| gap > 0) {
                edges.push(Edge { from, to, latency, distance: 1, value: None });
            }
        }
    }
    edges
}

impl Kernel<'_> {
    fn graph(&self, model: Arc<Model>) -> Graph {
        let mut graph = Graph::new(model);
        for (to, operation) in self.run.operations.iter().enumerate() {
            graph.names.push(String::new());
            graph.classes.push(operation.class);
            for input in &self.within_pass.inputs[to] {
                graph.edges.push(Edge { from: input.from, to, latency: input.gap, distance: 0, value: None });
            }
        }
        graph.edges.extend(&self.carried);
        graph
    }

    /// The order of the program, but the steps for which only the branch waits come last, and take what is left.
    fn steps_last(&self, function: &Function) -> Vec<usize> {
        let operations = &self.run.operations;
        let branch = operations.len() - 1;
        let mut can_wait: Vec<bool> = operations.iter().map(|operation| is_step(function, operation.inst)).collect();
        for input in self.within_pass.inputs[..branch].iter().flatten() {
            can_wait[input.from] = false;
        }
        can_wait[branch] = true;
        let mut order: Vec<usize> = (0..operations.len()).collect();
        order.sort_by_key(|&index| can_wait[index]);
        order
    }

    /// The times in a pass of `length` cycles, if each operation in `order` takes the first that it can. Where one is
    /// too early for the pass before, it is held back and all are placed again.
    fn place(&self, order: &[usize], length: u32) -> Option<Vec<u32>> {
        let operations = &self.run.operations;
        let branch = operations.len() - 1;
        let mut not_before = vec![0; operations.len()];
        let mut times = vec![0; operations.len()];
        times[branch] = length - self.delay_slots - 1;
        loop {
            let mut reservations = Reservations::repeating(self.model, length);
            if !reservations.take(operations[branch].class, times[branch]) {
                return None;
            }
            for &index in order {
                let earliest = self.within_pass.earliest(index, &times).max(not_before[index]);
                if index != branch {
                    times[index] = (earliest..length).find(|&time| reservations.take(operations[index].class, time))?;
                } else if earliest > times[branch] {
                    return None;
                }
            }

            let mut is_steady = true;
            for edge in &self.carried {
                let needed = times[edge.from].saturating_add_signed(edge.latency).saturating_sub(length);
                if needed > times[edge.to] {
                    not_before[edge.to] = not_before[edge.to].max(needed);
                    is_steady = false;
                }
            }
            if is_steady {
                return Some(times);
            }
        }
    }

    /// The length and the times of a pass of at most `longest` cycles, if the modulo scheduler finds one.
    fn search(&self, graph: &Graph, longest: u32) -> Option<(u32, Vec<u32>)> {
        if graph.len() > MAX_SEARCHED || graph.ticks_per_cycle() != 1 {
            return None;
        }
        let options = SearchOptions { budget: EXACT_BUDGET, max_interval: longest, ..SearchOptions::default() };
        let schedule = graph.schedule(&options).ok()?.schedule?;
        // The earliest operation is at time 0, but the pass may start with empty cycles.
        let length = schedule.interval();
        let lead = length - self.delay_slots - 1 - schedule.times().last()?;
        Some((length, schedule.times().iter().map(|time| time + lead).collect()))
    }
}
