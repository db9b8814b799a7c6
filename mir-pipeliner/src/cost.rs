//! The cost model: what each layout of a schedule is expected to take, in cycles and in code.
//!
//! A layout's *score* is its expected cycles times a factor that grows with its size, and the lowest score wins:
//!
//! ```text
//! score = (fixed + per_iteration * trips) * (1 + instructions / CODE_WORTH)
//! ```
//!
//! `per_iteration` is first guessed, to choose the layouts that are worth building, and then simulated on the built
//! kernel. The weights are estimates that were tuned on the kernels in `xtask/workloads`. They decide only which
//! correct code is emitted.

use mir_core::VReg;

use crate::model::FREE;
use crate::source::Origin;
use crate::{Issue, Layout, LayoutKind, Schedule, SourceLoop};

/// The iterations assumed of a loop whose count is not known.
pub(crate) const ASSUMED_TRIPS: f64 = 100.0;
/// Beyond this, a kernel's steps and branch are already a small part of it, while the remainder keeps growing.
const MAX_UNROLLING: u32 = 8;
/// The most instructions in a kernel that is unrolled more than twice.
const MAX_KERNEL: usize = 128;
/// This many more instructions must halve the loop's cycles to be worth their room.
const CODE_WORTH: f64 = 700.0;
/// A core that issues out of order has the larger instruction cache, so code is this many times cheaper there.
const OUT_OF_ORDER_ROOM: f64 = 3.0;
/// A layout that needs more registers than another is likely to spill, which is taken to double its cycles.
const SPILL_PENALTY: f64 = 2.0;

/// The instructions of the unrolled layout's guards and of its way into the remainder.
const GUARD_INSTRUCTIONS: u32 = 16;
/// The instructions that each stage adds to the other layouts: a step, a comparison, a branch and a jump.
const INSTRUCTIONS_PER_STAGE: u32 = 4;
/// The unrolled layout tests the count twice on entry, and once for a remainder.
const COUNT_TESTS: usize = 3;
/// The cycles of a sum, a comparison and a branch that wait for each other. Other cores overlap them with the rest.
const IN_ORDER_TEST_CYCLES: f64 = 3.0;

/// The issue slots of a kernel's comparison and branch.
const BRANCH_SLOTS: u32 = 2;
/// The issue slots that a copy on the back edge is taken to cost: its own, and one for the wait that it causes.
pub(crate) const COPY_SLOTS: u32 = 2;
/// The cycles that a core which issues in order loses at the end of each pass through a kernel.
const IN_ORDER_BRANCH_STALL: f64 = 1.5;
/// One part in this many of a kernel's bookkeeping finds no idle slot in the schedule.
const EXPOSED_ONE_IN: f64 = 3.0;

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
    pub(crate) trips: f64,
}

impl Estimator<'_> {
    /// The layouts that can be built, the most promising first. `expander` limits them to one kind.
    pub(crate) fn candidates(&self, expander: Option<LayoutKind>) -> Vec<Candidate> {
        let needs_guard = !self.source.hazards(self.schedule).is_empty();
        let stages = self.schedule.stages();
        let unguarded = [Layout::Staged, Layout::Peeled].into_iter().filter(|_| !needs_guard);
        let is_sensible = |&copies: &u32| {
            let is_source_loop = stages == 1 && copies == 1;
            !is_source_loop && (copies <= 2 || copies as usize * self.source.nodes.len() <= MAX_KERNEL)
        };
        let unrolled = (1..=MAX_UNROLLING).filter(is_sensible).map(Layout::Unrolled);
        let allowed = unguarded.chain(unrolled).filter(|layout| expander.is_none_or(|only| only == layout.kind()));

        let lifetimes = self.schedule.lifetimes(&self.source.graph);
        let pressure = self.schedule.pressure(&self.source.graph);
        let excess = |layout| self.excess_registers(layout, &lifetimes, &pressure);
        let unavoidable = allowed.clone().map(excess).min().unwrap_or(0);
        let candidate = |layout| {
            let penalty = if excess(layout) > unavoidable { SPILL_PENALTY } else { 1.0 };
            let per_iteration = penalty * self.guess_per_iteration(layout, &lifetimes);
            Candidate { layout, guessed_cycles: per_iteration, guessed_score: self.score(layout, per_iteration) }
        };
        let mut candidates: Vec<_> = allowed.map(candidate).collect();
        candidates.sort_by(|a, b| a.guessed_score.total_cmp(&b.guessed_score));
        candidates
    }

    /// The factor by which that much code weighs on a score.
    fn size_factor(&self, instructions: f64) -> f64 {
        let room = if self.source.graph.model.kind == Issue::OutOfOrder { OUT_OF_ORDER_ROOM } else { 1.0 };
        1.0 + instructions / (CODE_WORTH * room)
    }

    /// The score of the loop as it is.
    pub(crate) fn source_score(&self) -> f64 {
        self.source_cycles * self.trips * self.size_factor(self.source.nodes.len() as f64)
    }

    /// The score of `layout` if its kernel takes that many cycles for each iteration.
    pub(crate) fn score(&self, layout: Layout, per_iteration: f64) -> f64 {
        let stages = self.schedule.stages();
        // Prolog and epilog together hold `stages - 1` copies of the loop's body.
        let (bodies, bookkeeping) = match layout {
            Layout::Staged => (f64::from(stages), INSTRUCTIONS_PER_STAGE * stages),
            // Short loops have epilogs of their own, each about half a body.
            Layout::Peeled => {
                (f64::from(stages) + f64::from(stages.saturating_sub(2)) / 2.0, INSTRUCTIONS_PER_STAGE * stages)
            }
            // The remainder loop is one more body.
            Layout::Unrolled(copies) => (f64::from(stages + copies), GUARD_INSTRUCTIONS),
        };
        let cycles = self.cost(layout, per_iteration).fixed + per_iteration * self.trips;
        cycles * self.size_factor(bodies * self.source.nodes.len() as f64 + f64::from(bookkeeping))
    }

    /// The cost of `layout` if its kernel takes that many cycles for each iteration.
    pub(crate) fn cost(&self, layout: Layout, per_iteration: f64) -> Cost {
        let graph = &self.source.graph;
        let prologs = f64::from(self.schedule.stages()) - 1.0;
        // The cycles from the start of an iteration to its end. Out of order, the source loop too waits that long.
        let latency = if graph.model.kind == Issue::OutOfOrder {
            0.0
        } else {
            let last_tick = self.schedule.times().iter().copied().max().unwrap_or(0);
            f64::from(last_tick) / f64::from(graph.ticks_per_cycle())
        };
        let test = if graph.model.kind == Issue::InOrder { IN_ORDER_TEST_CYCLES } else { 1.0 };
        // An interleaved prolog and epilog run about half empty, which loses half of that latency.
        let fixed = match layout {
            // Each iteration in flight finishes alone, and loses a quarter.
            Layout::Staged => prologs * test + latency * prologs.max(2.0) / 4.0,
            Layout::Peeled => prologs * test + latency / 2.0,
            Layout::Unrolled(copies) => {
                let guards = COUNT_TESTS + self.source.hazards(self.schedule).len();
                let mean_remainder = f64::from(copies - 1) / 2.0;
                let loss_in_remainder = (self.source_cycles - per_iteration).max(0.0);
                guards as f64 * test + latency / 2.0 + mean_remainder * loss_in_remainder
            }
        };
        Cost { fixed, per_iteration }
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

    /// The cycles of an iteration before the kernel is built: the interval, and a share of steps, branch and copies.
    fn guess_per_iteration(&self, layout: Layout, lifetimes: &[u32]) -> f64 {
        let source = self.source;
        let model = &source.graph.model;
        let copies = layout.copies();

        let rotations: u32 = lifetimes.iter().map(|&lifetime| self.rotations(layout, lifetime)).sum();
        // Phis that only pass values round in a ring need copies too, unless one pass turns the ring full circle.
        let in_rings = source.phis.iter().filter(|phi| source.behind_phis(phi.result).is_none());
        let moves = rotations + in_rings.filter(|phi| !self.returns_after(phi.result, copies)).count() as u32;
        let bookkeeping_slots = source.inductions.len() as u32 + BRANCH_SLOTS + COPY_SLOTS * moves;
        let classes = source.graph.classes.iter().filter(|&&class| class != FREE);
        let body_slots = copies * classes.map(|&class| model.classes[class].slots).sum::<u32>();

        // A pass takes as long as it needs to issue, or as the schedule and the bookkeeping that it cannot hide.
        let width = f64::from(model.issue_width());
        let stall = if model.kind == Issue::InOrder { IN_ORDER_BRANCH_STALL } else { 0.0 };
        let issue = f64::from(body_slots + bookkeeping_slots) / width + stall;
        let scheduled = f64::from(copies * self.schedule.interval()) / f64::from(source.graph.ticks_per_cycle());
        let bookkeeping = issue - f64::from(body_slots) / width;
        issue.max(scheduled + bookkeeping / EXPOSED_ONE_IN) / f64::from(copies)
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
