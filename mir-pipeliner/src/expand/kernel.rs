//! Plans a kernel: the order of its operations, where each induction variable steps, and what its register holds.
//!
//! The increments of the source loop are not copied. Each induction variable gets one register and one step for a whole
//! pass, and the operations make up the difference in their offsets. For `*q++ = *p++ * k` with 8-byte elements, three
//! stages and two copies:
//!
//! ```text
//! STORE [q - 16]   MUL   LOAD [p + 0]        the store is two iterations behind the load
//! STORE [q -  8]   MUL   LOAD [p + 8]
//! p += 16          q += 16
//! ```
//!
//! Two things are free to choose, and any choice is right. The step may stand anywhere in the pass. And the register
//! may hold the variable plus a constant *bias*: with a bias of -16 for `q`, those stores have the offsets 0 and 8.

use std::cmp::Reverse;

use mir_core::{Function, Shape};

use crate::{Layout, Schedule, SourceLoop};

/// This many instructions hide the latency of a step, or of a step and a comparison.
const COVER: usize = 8;

/// An operation of the graph, with its stage.
#[derive(Clone, Copy)]
pub(super) struct Scheduled {
    pub(super) node: usize,
    pub(super) stage: i64,
}

/// One execution of an operation. Iteration 0 is the first that the block starts.
#[derive(Clone, Copy)]
pub(super) struct Instance {
    pub(super) node: usize,
    pub(super) iteration: i64,
}

/// An operation of the kernel that reads an induction variable.
struct Reader {
    /// Its place among the kernel's operations.
    place: usize,
    /// By how much the value that it needs exceeds the variable's register, if that has no bias.
    offset: i64,
    /// The offsets that it can encode, if it reads the variable as an address.
    shape: Option<Shape>,
}

impl Reader {
    /// Whether it needs an addition of its own if the register has that bias.
    fn needs_sum(&self, bias: i64) -> bool {
        self.shape.map_or(self.offset != bias, |shape| !shape.accepts(self.offset - bias))
    }
}

pub(super) struct Plan {
    pub(super) stages: i64,
    pub(super) copies: i64,
    /// The operations of one copy, in order.
    pub(super) order: Vec<Scheduled>,
    /// For each induction variable: how many operations come before its step.
    pub(super) steps_after: Vec<usize>,
    /// For each induction variable: what its phi exceeds the first iteration of a pass by.
    pub(super) biases: Vec<i64>,
    /// What the register that the kernel tests exceeds the newest iteration's counter by.
    pub(super) lead: i64,
    /// Whether the kernel compares with a limit that is computed before it. If not, it repeats the source's test.
    has_limit: bool,
}

impl Plan {
    pub(super) fn new(source: &SourceLoop, function: &Function, schedule: &Schedule, layout: Layout) -> Self {
        let (interval, times) = (schedule.interval(), schedule.times());
        let scheduled = |(node, time): (usize, &u32)| Scheduled { node, stage: i64::from(time / interval) };
        let mut order: Vec<_> = times.iter().enumerate().map(scheduled).collect();
        // Within a tick, the older iteration goes first and then the earlier instruction. That is the source loop's
        // order, so dependences of latency 0 are kept.
        order.sort_by_key(|operation| (times[operation.node] % interval, Reverse(operation.stage)));
        // The last exit is the kernel's back edge, so it goes last among the operations of its tick.
        order.sort_by_key(|operation| source.exits.last() == Some(&operation.node));
        let mut plan = Self {
            stages: schedule.stages().into(),
            copies: layout.copies().into(),
            order,
            steps_after: Vec::new(),
            biases: Vec::new(),
            lead: 0,
            has_limit: matches!(layout, Layout::Unrolled(_)),
        };
        for induction in 0..source.inductions.len() {
            plan.place_induction(source, function, induction);
        }
        plan
    }

    /// The operations of one pass through the kernel, in order.
    pub(super) fn operations(&self) -> impl Iterator<Item = Instance> {
        (0..self.copies).flat_map(|copy| {
            self.order.iter().map(move |&Scheduled { node, stage }| Instance { node, iteration: copy - stage })
        })
    }

    /// The number of operations in one pass.
    pub(super) fn len(&self) -> usize {
        self.order.len() * self.copies as usize
    }

    /// Chooses the place of the step and the bias for one induction variable.
    fn place_induction(&mut self, source: &SourceLoop, function: &Function, induction: usize) {
        let step = source.inductions[induction].step;
        let counter = source.counter().filter(|counter| counter.induction == induction);
        let is_counter = counter.is_some();
        let mut readers = self.readers(source, function, induction);
        let steps_after = self.place_step(&readers, is_counter);
        // Behind the step, the register is a whole pass further on.
        for reader in readers.iter_mut().filter(|reader| reader.place >= steps_after) {
            reader.offset -= self.copies * step;
        }

        // With this bias, the stepped register is the newest iteration's counter, which the source's test reads.
        let exact_bias = counter.map_or(0, |counter| counter.offset) - step;
        // A limit may be compared with the counter of any older iteration that is sure to have run. That one had a
        // successor, so its counter is short of the bound and has not wrapped.
        let oldest = (self.stages + self.copies - 2).max(1);
        let (near, far) = if self.has_limit { (-step, -step * oldest) } else { (0, 0) };
        let nearest_testable = |bias: i64| bias.clamp(exact_bias + near.min(far), exact_bias + near.max(far));
        let added_sums = |&bias: &i64| {
            let for_test = is_counter && nearest_testable(bias) != bias;
            readers.iter().filter(|reader| reader.needs_sum(bias)).count() + usize::from(for_test)
        };
        // Many addresses take no negative offset, so the lowest reader is a good place for the register to point.
        let lowest = readers.iter().map(|reader| reader.offset).min().unwrap_or(0);
        let aligned = lowest - lowest.rem_euclid(source.hooks.offset_multiple().max(1).into());
        let candidates = [0, lowest, aligned, if is_counter { nearest_testable(lowest) } else { 0 }];
        let bias = candidates.into_iter().min_by_key(added_sums).unwrap_or(0);
        if is_counter {
            self.lead = nearest_testable(bias) - exact_bias;
        }
        self.steps_after.push(steps_after);
        self.biases.push(bias);
    }

    /// The operations of a pass that read `induction`, as if it were stepped at the end.
    fn readers(&self, source: &SourceLoop, function: &Function, induction: usize) -> Vec<Reader> {
        let step = source.inductions[induction].step;
        let as_reader = |(place, Instance { node, iteration })| {
            let node = source.nodes[node];
            let read = node.materialises.or(node.folded.map(|folded| folded.target));
            let read = read.filter(|read| read.induction == induction)?;
            let shape = node.folded.map(|folded| function.info(node.inst).operands[folded.address.offset_operand]);
            Some(Reader { place, offset: read.offset + iteration * step, shape })
        };
        self.operations().enumerate().filter_map(as_reader).collect()
    }

    /// How many operations come before the step. It follows the reader behind which its result is not needed for
    /// longest. Pauses of [`COVER`] or more are equally good, and the last of them wins.
    fn place_step(&self, readers: &[Reader], is_counter: bool) -> usize {
        let pause_after = |&(index, reader): &(usize, &Reader)| {
            // After the last reader comes the first of the next pass, and the branch between hides some latency too.
            let next_read = readers.get(index + 1).map_or(readers[0].place + self.len() + COVER / 2, |next| next.place);
            // The comparison at the end of the pass reads the counter.
            let next_read = if is_counter { next_read.min(self.len()) } else { next_read };
            (next_read - reader.place).min(COVER)
        };
        readers.iter().enumerate().max_by_key(pause_after).map_or(0, |(_, reader)| reader.place + 1)
    }
}
