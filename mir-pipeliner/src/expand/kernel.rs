//! Plans a kernel: the order of its operations, where each induction variable steps, and what its register holds.

use std::cmp::Reverse;

use mir_core::{Function, Shape};

use crate::{Schedule, SourceLoop};

/// The instructions that hide the latency of a step, or of a step and a comparison.
const COVER: usize = 8;

pub(super) struct Plan {
    pub(super) stages: i64,
    pub(super) copies: i64,
    /// One copy's operations, each with its stage.
    pub(super) order: Vec<(usize, i64)>,
    /// For each induction variable: how many operations come before its step.
    pub(super) steps_after: Vec<usize>,
    /// For each induction variable: what its phi exceeds the first iteration of a pass by.
    pub(super) biases: Vec<i64>,
    /// What the register that the kernel tests exceeds the newest iteration's counter by.
    pub(super) lead: i64,
}

impl Plan {
    /// With `is_exact`, the kernel repeats the source's exit test; otherwise it compares with a limit.
    pub(super) fn new(
        source: &SourceLoop,
        function: &Function,
        schedule: &Schedule,
        copies: u32,
        is_exact: bool,
    ) -> Self {
        let (interval, times) = (schedule.interval(), schedule.times());
        let mut order: Vec<_> = times.iter().map(|time| i64::from(time / interval)).enumerate().collect();
        order.sort_by_key(|&(node, stage)| (times[node] % interval, Reverse(stage)));
        let (stages, copies) = (schedule.stages().into(), copies.into());
        let mut plan = Self { stages, copies, order, steps_after: Vec::new(), biases: Vec::new(), lead: 0 };
        for induction in 0..source.inductions.len() {
            plan.place_induction(source, function, induction, is_exact);
        }
        plan
    }

    /// The kernel's operations, each with its iteration.
    pub(super) fn operations(&self) -> impl Iterator<Item = (usize, i64)> {
        (0..self.copies).flat_map(|copy| self.order.iter().map(move |&(node, stage)| (node, copy - stage)))
    }

    fn place_induction(&mut self, source: &SourceLoop, function: &Function, induction: usize, is_exact: bool) {
        let (step, counter) = (source.inductions[induction].step, source.control.counter);
        let (length, is_counter) = (self.order.len() * self.copies as usize, counter.induction == induction);
        // Each reader's place, what it adds to iteration 0, and the offsets that it can encode.
        let reader = |(place, (node, iteration)): (usize, (usize, i64))| {
            let node = source.nodes[node];
            let induced = node.makes.or(node.folds.map(|folds| folds.1)).filter(|at| at.induction == induction)?;
            let shape = node.folds.map(|folds| function.info(node.inst).operands[folds.0.offset_operand]);
            Some((place, induced.offset + iteration * step, shape))
        };
        let mut readers: Vec<(usize, i64, Option<Shape>)> = self.operations().enumerate().filter_map(reader).collect();
        // The step goes into the longest pause between readers, and early enough for the branch.
        let pauses = readers.iter().enumerate().map(|(index, reader)| {
            let next = readers.get(index + 1).map_or(readers[0].0 + length + COVER / 2, |next| next.0);
            ((next - reader.0).min(if is_counter { length - reader.0 } else { COVER }).min(COVER), reader.0 + 1)
        });
        let steps_after = pauses.max().map_or(0, |pause| pause.1);
        readers.iter_mut().filter(|reader| reader.0 >= steps_after).for_each(|reader| reader.1 -= self.copies * step);

        let lowest = readers.iter().map(|reader| reader.1).min().unwrap_or(0);
        // With this bias the stepped register is the newest iteration's counter.
        let level = counter.offset - step;
        // A limit is compared with a counter that is known not to wrap: one of an iteration that has a successor.
        let (near, far) = if is_exact { (0, 0) } else { (-step, -step * (self.stages + self.copies - 2).max(1)) };
        let testable = |bias: i64| bias.clamp(level + near.min(far), level + near.max(far));
        let cost = |&bias: &i64| {
            let needs_sum = |reader: &&(usize, i64, Option<Shape>)| {
                reader.2.map_or(reader.1 != bias, |shape| !shape.accepts(reader.1 - bias))
            };
            readers.iter().filter(needs_sum).count() + usize::from(is_counter && testable(bias) != bias)
        };
        let candidates = [0, lowest, lowest & !15, if is_counter { testable(lowest) } else { 0 }];
        let bias = candidates.into_iter().min_by_key(cost).unwrap_or(0);
        if is_counter {
            self.lead = testable(bias) - level;
        }
        self.steps_after.push(steps_after);
        self.biases.push(bias);
    }
}
