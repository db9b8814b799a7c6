//! The cost model: what each layout of a schedule is expected to take, in cycles and in code.

use mir_core::VReg;

use crate::model::FREE;
use crate::source::Origin;
use crate::{Issue, Layout, LayoutKind, Schedule, SourceLoop};

/// The iterations assumed of a loop whose count is not known.
pub(crate) const ASSUMED_TRIPS: f64 = 100.0;
const MAX_UNROLLING: u32 = 8;
/// The most instructions in a kernel that is unrolled.
const MAX_KERNEL: usize = 128;
/// The code, in instructions, that is taken to cost as much as all the loop's cycles.
const CODE_WORTH: f64 = 700.0;

/// The cycles of `n` iterations are `fixed + each * n`.
#[derive(Clone, Copy)]
pub(crate) struct Cost {
    pub(crate) fixed: f64,
    pub(crate) each: f64,
}

impl Cost {
    pub(crate) fn at(self, trips: f64) -> f64 {
        self.fixed + self.each * trips
    }
}

/// A schedule of a loop that takes `before` cycles an iteration as it is.
pub(crate) struct Estimator<'a> {
    pub(crate) source: &'a SourceLoop,
    pub(crate) schedule: &'a Schedule,
    pub(crate) before: f64,
    pub(crate) trips: f64,
}

impl Estimator<'_> {
    /// The layouts that `expander` allows, each with a guess at its score, the best first.
    pub(crate) fn layouts(&self, expander: Option<LayoutKind>) -> Vec<(f64, Layout)> {
        let needs_guard = !self.source.hazards(self.schedule).is_empty();
        let stages = self.schedule.stages();
        let plain = [(LayoutKind::Staged, Layout::Staged), (LayoutKind::Peeled, Layout::Peeled)]
            .into_iter()
            .filter(|_| !needs_guard);
        let fits = |&copies: &u32| {
            stages + copies > 2 && (copies <= 2 || copies as usize * self.source.nodes.len() <= MAX_KERNEL)
        };
        let unrolled = (1..=MAX_UNROLLING).filter(fits).map(|copies| (LayoutKind::Unrolled, Layout::Unrolled(copies)));
        let allowed = plain.chain(unrolled).filter(|layout| expander.is_none_or(|only| only == layout.0));
        let lifetimes = self.schedule.lifetimes(&self.source.graph);
        let pressure = self.schedule.pressure(&self.source.graph);
        let excess = |layout| self.excess_registers(layout, &lifetimes, &pressure);
        let unavoidable = allowed.clone().map(|(_, layout)| excess(layout)).min().unwrap_or(0);
        let guess = |layout| {
            let penalty = if excess(layout) > unavoidable { 2.0 } else { 1.0 };
            self.score(layout, penalty * self.guess_each(layout, &lifetimes))
        };
        let mut scored: Vec<_> = allowed.map(|(_, layout)| (guess(layout), layout)).collect();
        scored.sort_by(|a, b| a.0.total_cmp(&b.0));
        scored
    }

    /// A core that issues out of order has the larger instruction cache, and less to gain from any one loop.
    fn code_worth(&self) -> f64 {
        CODE_WORTH * if self.source.graph.model.kind == Issue::OutOfOrder { 3.0 } else { 1.0 }
    }

    /// The score of the loop as it is.
    pub(crate) fn source_score(&self) -> f64 {
        self.before * self.trips * (1.0 + self.source.nodes.len() as f64 / self.code_worth())
    }

    /// The expected cycles, weighted by the size of the code.
    pub(crate) fn score(&self, layout: Layout, each: f64) -> f64 {
        let stages = self.schedule.stages();
        let bodies = match layout {
            Layout::Staged => f64::from(stages),
            Layout::Peeled => f64::from(stages) + f64::from(stages.saturating_sub(2)) / 2.0,
            Layout::Unrolled(copies) => f64::from(stages + copies),
        };
        let bookkeeping = if let Layout::Unrolled(_) = layout { 16 } else { 4 * stages };
        self.cost(layout, each).at(self.trips)
            * (1.0 + (bodies * self.source.nodes.len() as f64 + f64::from(bookkeeping)) / self.code_worth())
    }

    /// The cost of `layout` if its kernel takes `each` cycles an iteration.
    pub(crate) fn cost(&self, layout: Layout, each: f64) -> Cost {
        let (graph, stages) = (&self.source.graph, f64::from(self.schedule.stages()));
        let latency =
            f64::from(self.schedule.times().iter().copied().max().unwrap_or(0)) / f64::from(graph.ticks_per_cycle());
        // Out of order, the source loop too waits for its last iteration.
        let latency = if graph.model.kind == Issue::OutOfOrder { 0.0 } else { latency };
        let test = if graph.model.kind == Issue::InOrder { 3.0 } else { 1.0 };
        let fixed = match layout {
            // Each iteration in flight finishes alone.
            Layout::Staged => (stages - 1.0) * test + latency * (stages - 1.0).max(2.0) / 4.0,
            Layout::Peeled => (stages - 1.0) * test + latency / 2.0,
            Layout::Unrolled(copies) => {
                let guards = 3 + self.source.hazards(self.schedule).len();
                guards as f64 * test + latency / 2.0 + f64::from(copies - 1) / 2.0 * (self.before - each).max(0.0)
            }
        };
        Cost { fixed, each }
    }

    /// The copies that a value with that lifetime needs: one for each instance that is still live a whole pass later.
    fn rotations(&self, layout: Layout, lifetime: u32) -> u32 {
        lifetime.div_ceil(self.schedule.interval()).saturating_sub(layout.copies())
    }

    /// How far the copies of rotating values eat into the registers that are kept in reserve.
    fn excess_registers(&self, layout: Layout, lifetimes: &[u32], pressure: &[u32]) -> u32 {
        let graph = &self.source.graph;
        let excess = |(bank, ((_, limit), live)): (usize, (&(String, u32), &u32))| {
            let own = graph.values.iter().zip(lifetimes).filter(|(value, _)| value.bank == bank);
            let copies: u32 = own.map(|(value, &lifetime)| value.weight * self.rotations(layout, lifetime)).sum();
            (live + copies).saturating_sub(*limit)
        };
        graph.banks.iter().zip(pressure).enumerate().map(excess).sum()
    }

    /// The cycles of an iteration before the kernel is built: the interval, and a share of steps, branch and copies.
    fn guess_each(&self, layout: Layout, lifetimes: &[u32]) -> f64 {
        let (source, model) = (self.source, &self.source.graph.model);
        let copies = layout.copies();
        let pass = copies * self.schedule.interval();
        let rotations: u32 = lifetimes.iter().map(|&lifetime| self.rotations(layout, lifetime)).sum();
        // A ring that does not close needs copies too.
        let rings = source.phis.iter().filter(|phi| source.behind_phis(phi.result).is_none());
        let moves = rotations + rings.filter(|phi| !self.returns_after(phi.result, copies)).count() as u32;
        let width = f64::from(model.issue_width());
        let slots: u32 =
            source.graph.classes.iter().filter(|&&class| class != FREE).map(|&class| model.classes[class].slots).sum();
        let stall = if model.kind == Issue::InOrder { 1.5 } else { 0.0 };
        let issue = f64::from(slots * copies + source.inductions.len() as u32 + 2 + 2 * moves) / width + stall;
        let scheduled = f64::from(pass) / f64::from(source.graph.ticks_per_cycle());
        // Idle slots hide much of the bookkeeping, but not all.
        let overhead = issue - f64::from(slots * copies) / width;
        issue.max(scheduled + overhead / 3.0) / f64::from(copies)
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
