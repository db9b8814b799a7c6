//! The cost model: what each layout of a schedule is expected to take, in cycles and in code.
//!
//! A layout's *score* is the cycles that one run of the loop is expected to take, and the lowest score wins:
//!
//! ```text
//! score = fixed + per_iteration * trips + instructions / issue_width
//! ```
//!
//! Each term counts cycles of the model, so none needs a weight:
//!
//! - `per_iteration` is first guessed, to choose the layouts that are worth building, and then simulated on the kernel.
//! - `fixed` is what the tests, the filling and draining of the pipeline, and the remainder take beyond that.
//!   A loop in another one pays it in each of several short runs.
//! - Code costs the time to fetch it, as each run is taken to find it in the second cache. That delivers it at half
//!   the rate of issue, so each instruction costs one more slot.

use mir_core::{Function, VReg};

use crate::model::{Class, FREE};
use crate::source::{Certainty, Origin, Trips};
use crate::{Issue, Layout, LayoutKind, Model, Schedule, SourceLoop};

/// Beyond this, a kernel's steps and branch are already a small part of it, while the remainder keeps growing.
const MAX_UNROLLING: u32 = 8;
/// The most instructions in a kernel that is unrolled more than twice.
const MAX_KERNEL: usize = 128;

/// The instructions of a test: a sum, a comparison and a branch.
const TEST_INSTRUCTIONS: u32 = 3;
/// The unrolled layout tests the count twice on entry, and once for a remainder.
const ENTRY_TESTS: u32 = 2;
const COUNT_TESTS: u32 = ENTRY_TESTS + 1;
/// The issue slots of a kernel's comparison and branch.
const BRANCH_SLOTS: u32 = 2;
/// The issue slots of a copy on the back edge: its own, and one for the wait that it causes.
pub(crate) const COPY_SLOTS: u32 = 2;
/// The issue slots of a value that finds no register: a store and a load, and as many for the waits that they cause.
pub(crate) const SPILL_SLOTS: u32 = 4;

/// The cycles of `n` iterations are `fixed + per_iteration * n`.
#[derive(Clone, Copy)]
pub(crate) struct Cost {
    pub(crate) fixed: f64,
    pub(crate) per_iteration: f64,
}

/// A layout that has not been built yet.
pub(crate) struct Candidate {
    pub(crate) layout: Layout,
    /// The cycles of an iteration in its kernel.
    pub(crate) guessed_cycles: f64,
    pub(crate) guessed_score: f64,
}

/// Scores the layouts of one schedule.
pub(crate) struct Estimator<'a> {
    pub(crate) source: &'a SourceLoop,
    pub(crate) schedule: &'a Schedule,
    /// The cycles of one iteration of the loop as it is.
    pub(crate) source_cycles: f64,
    pub(crate) trips: Trips,
}

impl Estimator<'_> {
    /// The layouts that can be built, the most promising first. `expander` limits them to one kind.
    pub(crate) fn candidates(&self, function: &Function, expander: Option<LayoutKind>) -> Vec<Candidate> {
        let needs_guard = !self.source.hazards(self.schedule).is_empty();
        let stages = self.schedule.stages();
        let unguarded = [Layout::Staged, Layout::Peeled].into_iter().filter(|_| !needs_guard);
        let is_sensible = |&copies: &u32| {
            let is_source_loop = stages == 1 && copies == 1;
            !is_source_loop && (copies <= 2 || copies as usize * self.source.nodes.len() <= MAX_KERNEL)
        };
        let unrolled = (1..=MAX_UNROLLING).filter(is_sensible).map(Layout::Unrolled);
        let allowed = unguarded.chain(unrolled).filter(|layout| expander.is_none_or(|only| only == layout.kind()));

        let lifetimes = self.holds(function);
        let pressure = self.schedule.pressure(&self.source.graph);
        let candidate = |layout| {
            let spills = self.excess_registers(layout, &lifetimes, &pressure);
            let per_iteration = self.guess_per_iteration(layout, &lifetimes, spills);
            Candidate { layout, guessed_cycles: per_iteration, guessed_score: self.score(layout, per_iteration) }
        };
        let mut candidates: Vec<_> = allowed.map(candidate).collect();
        candidates.sort_by(|a, b| a.guessed_score.total_cmp(&b.guessed_score));
        candidates
    }

    fn model(&self) -> &Model {
        &self.source.graph.model
    }

    /// The classes of the loop's operations that take time.
    fn classes(&self) -> impl Iterator<Item = &Class> {
        let timed = self.source.graph.classes.iter().filter(|&&class| class != FREE);
        timed.map(|&class| &self.model().classes[class])
    }

    fn fetch_cycles(&self, instructions: f64) -> f64 {
        instructions / f64::from(self.model().issue_width())
    }

    /// The score of the loop as it is.
    pub(crate) fn source_score(&self) -> f64 {
        self.source_cycles * self.trips.count + self.fetch_cycles(self.classes().count() as f64)
    }

    /// The score of `layout` if its kernel takes that many cycles for each iteration.
    pub(crate) fn score(&self, layout: Layout, per_iteration: f64) -> f64 {
        let stages = self.schedule.stages();
        // Prolog and epilog together hold `stages - 1` copies of the loop's body.
        let bodies = match layout {
            Layout::Staged => f64::from(stages),
            // The early exits run some stages by themselves, each about half a body.
            Layout::Peeled => f64::from(stages) + f64::from(stages.saturating_sub(2)) / 2.0,
            // The remainder loop is one more body.
            Layout::Unrolled(copies) => f64::from(stages + copies),
        };
        let instructions = bodies * self.classes().count() as f64 + f64::from(TEST_INSTRUCTIONS * self.tests(layout));
        self.expected_cycles(layout, per_iteration) + self.fetch_cycles(instructions)
    }

    /// The cycles of the assumed iterations, shared evenly among the assumed lengths of a run.
    pub(crate) fn expected_cycles(&self, layout: Layout, per_iteration: f64) -> f64 {
        let fixed = self.cost(layout, per_iteration).fixed;
        let of_run = |length: f64| match layout {
            // The guards send so short a run to the remainder loop.
            Layout::Unrolled(copies) if length < f64::from(self.schedule.stages() - 1 + copies) => {
                f64::from(ENTRY_TESTS) * self.test_cycles() + self.source_cycles * length
            }
            _ => fixed + per_iteration * length,
        };
        let share = self.trips.count / self.trips.lengths().len() as f64;
        self.trips.lengths().map(|length| of_run(length) * share / length).sum()
    }

    /// The cost of `layout` if its kernel takes that many cycles for each iteration.
    pub(crate) fn cost(&self, layout: Layout, per_iteration: f64) -> Cost {
        // The prolog keeps the kernel's pace. What is lost is the time in which the last iterations finish: all at
        // once in an interleaved epilog, and one after another in the staged layout.
        let draining = match layout {
            Layout::Staged => (1..self.schedule.stages()).map(|done| self.cycles_after(done)).sum(),
            Layout::Peeled | Layout::Unrolled(_) => self.cycles_after(1),
        };
        let testing = f64::from(self.tests(layout)) * self.test_cycles();
        let in_remainder = self.remainder(layout) * (self.source_cycles - per_iteration).max(0.0);
        Cost { fixed: testing + draining + in_remainder, per_iteration }
    }

    /// How many tests `layout` makes outside its kernel.
    fn tests(&self, layout: Layout) -> u32 {
        match layout {
            Layout::Staged | Layout::Peeled => self.schedule.stages() - 1,
            Layout::Unrolled(_) => COUNT_TESTS + self.source.hazards(self.schedule).len() as u32,
        }
    }

    /// The cycles of one test. In order, the comparison waits for the sum, and the branch for the comparison.
    fn test_cycles(&self) -> f64 {
        let model = self.model();
        let issuing = f64::from(TEST_INSTRUCTIONS.div_ceil(model.issue_width()));
        match model.class_named("default") {
            Some(plain) if model.is_in_order() => {
                issuing.max(f64::from(model.latency(plain, plain, 1) + model.classes[plain].latency))
            }
            _ => issuing,
        }
    }

    /// The cycles that an iteration still needs after that many stages. Out of order, the source loop needs them too.
    fn cycles_after(&self, stages: u32) -> f64 {
        let end = self.schedule.times().iter().map(|&time| time + 1).max().unwrap_or(0);
        let ticks = if self.model().is_in_order() { end.saturating_sub(stages * self.schedule.interval()) } else { 0 };
        f64::from(ticks) / f64::from(self.source.graph.ticks_per_cycle())
    }

    /// The iterations that are left to the remainder loop; their mean, unless the count is constant.
    fn remainder(&self, layout: Layout) -> f64 {
        let copies = f64::from(layout.copies());
        if self.trips.certainty == Certainty::Constant {
            (self.trips.count - f64::from(self.schedule.stages() - 1)).max(0.0) % copies
        } else {
            (copies - 1.0) / 2.0
        }
    }

    /// For each value, the ticks for which it holds a register. A chain of tied operations holds one from end to end.
    pub(crate) fn holds(&self, function: &Function) -> Vec<u32> {
        let (nodes, graph, times) = (&self.source.nodes, &self.source.graph, self.schedule.times());
        let mut chain_starts = times.to_vec();
        for (place, node) in nodes.iter().enumerate() {
            let tied = function.reg_operands(node.inst).filter(|(_, operand)| operand.tied_to().is_some());
            for producer in tied.filter_map(|(_, operand)| function.definition(operand.reg.vreg()?)) {
                if let Some(earlier) = nodes[..place].iter().position(|earlier| earlier.inst == producer) {
                    chain_starts[place] = chain_starts[place].min(chain_starts[earlier]);
                }
            }
        }
        let values = graph.values.iter().zip(self.schedule.lifetimes(graph));
        values.map(|(value, lifetime)| times[value.producer] + lifetime - chain_starts[value.producer]).collect()
    }

    /// The copies on the back edge that a value with that lifetime needs. A value that outlives a whole pass through
    /// the kernel must be moved aside before the same instruction overwrites it.
    fn rotations(&self, layout: Layout, lifetime: u32) -> u32 {
        lifetime.div_ceil(self.schedule.interval()).saturating_sub(layout.copies())
    }

    /// By how many registers those copies exceed the limits of the banks.
    fn excess_registers(&self, layout: Layout, lifetimes: &[u32], pressure: &[u32]) -> u32 {
        let graph = &self.source.graph;
        let excess = |bank: usize| {
            let own = graph.values.iter().zip(lifetimes).filter(|(value, _)| value.bank == bank);
            let copies: u32 = own.map(|(value, &lifetime)| value.weight * self.rotations(layout, lifetime)).sum();
            (pressure[bank] + copies).saturating_sub(graph.banks[bank].count)
        };
        (0..graph.banks.len()).map(excess).sum()
    }

    /// The cycles of an iteration before the kernel is built: the interval, and its share of the rest of a pass.
    fn guess_per_iteration(&self, layout: Layout, lifetimes: &[u32], spills: u32) -> f64 {
        let source = self.source;
        let model = &source.graph.model;
        let copies = layout.copies();

        let rotations: u32 = lifetimes.iter().map(|&lifetime| self.rotations(layout, lifetime)).sum();
        // Phis that only pass values round in a ring need copies too, unless one pass turns the ring full circle.
        let in_rings = source.phis.iter().filter(|phi| source.behind_phis(phi.result).is_none());
        let moves = rotations + in_rings.filter(|phi| !self.returns_after(phi.result, copies)).count() as u32;
        let bookkeeping = source.inductions.len() as u32 + BRANCH_SLOTS + COPY_SLOTS * moves + SPILL_SLOTS * spills;
        let body = copies * self.classes().map(|class| class.slots).sum::<u32>();

        // A pass takes as long as it needs to issue, or as its schedule. In bundles, the bookkeeping finds the slots
        // that the schedule leaves idle. Elsewhere it competes for the units, or comes between the pairs that issue.
        let bookkeeping = f64::from(bookkeeping) * model.plain_cycles();
        let issue = f64::from(body) / f64::from(model.issue_width()) + bookkeeping;
        let scheduled = f64::from(copies * self.schedule.interval()) / f64::from(source.graph.ticks_per_cycle());
        let exposed = if model.kind == Issue::Vliw { 0.0 } else { bookkeeping };
        (issue.max(scheduled + exposed) + self.branch_stall()) / f64::from(copies)
    }

    /// The cycles for which a branch that finishes in order waits for the operations before it, on average.
    fn branch_stall(&self) -> f64 {
        let model = self.model();
        let Some(branch) = model.class_named("branch").map(|class| &model.classes[class]) else { return 0.0 };
        let waits = self.classes().filter(|class| class.writes_in_order && branch.writes_in_order);
        let total: u32 = waits.map(|class| class.latency.saturating_sub(branch.latency)).sum();
        f64::from(total) / self.classes().count().max(1) as f64
    }

    /// Whether following `steps` phis from `start` comes back to it.
    fn returns_after(&self, start: VReg, steps: u32) -> bool {
        let next = |value: &_| match self.source.origin_for_value.get(value) {
            Some(&Origin::Phi(phi)) => Some(self.source.phis[phi].next),
            _ => None,
        };
        std::iter::successors(Some(start), next).nth(steps as usize) == Some(start)
    }
}
