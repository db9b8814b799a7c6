//! The pass's steps for a loop with an early exit, or whose count is not known on entry.

use mir_core::{Context, ErrorKind, Function};

use super::{CHECK_OVERLAP, MAX_STAGES, MIN_GAIN, MIN_KNOWN_TRIPS, PIPELINE, Pipeliner, too_little_gain};
use crate::cost::{Cost, Estimator};
use crate::source::{Certainty, Trips};
use crate::{Declined, Expansion, Issue, Layout, LayoutKind, LoopReport, NotPipelined, Schedule, SourceLoop};

/// The iterations that are assumed. A search ends sooner than a walk over a whole array.
const ASSUMED_TRIPS: f64 = 32.0;
/// The same in another loop, where it is mostly a comparison of keys or a walk along a short chain.
const ASSUMED_INNER_TRIPS: f64 = 8.0;
/// With no weights, the frequencies give a loop with three exits this many iterations. Fewer are taken as known.
const GUESSED_TRIPS: f64 = 10.0;
/// The kernel is not unrolled, so each stage costs it copies. Schedules with at most this many are tried too.
const FEW_STAGES: [u32; 2] = [3, 2];

/// What all schedules of one loop are judged by.
#[derive(Clone, Copy)]
struct Task<'a> {
    source: &'a SourceLoop,
    layout: Layout,
    source_cycles: f64,
    trips: Trips,
    is_forced: bool,
}

/// One schedule, expanded and simulated.
struct Trial {
    schedule: Schedule,
    expansion: Expansion,
    cost: Cost,
    score: f64,
    pays: bool,
    report: Option<LoopReport>,
}

fn likely_trips(function: &Function, source: &SourceLoop) -> Trips {
    let frequent = f64::from(function.block(source.block).frequency / source.entries(function).max(f32::MIN_POSITIVE));
    let assumed = if source.is_nested(function) { ASSUMED_INNER_TRIPS } else { ASSUMED_TRIPS };
    let count = if frequent < GUESSED_TRIPS { frequent.round().clamp(1.0, assumed) } else { assumed };
    Trips { count, certainty: Certainty::Assumed }
}

impl Pipeliner {
    /// Pipelines the outline `source`. On failure, the caller removes the blocks that were added.
    pub(super) fn pipeline_uncounted(
        &mut self,
        function: &mut Function,
        mut source: SourceLoop,
        is_forced: bool,
        context: &mut Context<'_>,
        report: &mut Option<LoopReport>,
    ) -> Result<(), NotPipelined> {
        let shape = source.why_uncounted(function);
        let in_shape = |failure| match failure {
            NotPipelined::Declined(why) => Declined::because(format!("{shape}, and {why}")).into(),
            error => error,
        };
        if !is_forced && self.model.kind == Issue::OutOfOrder {
            return Err(in_shape(Declined::because("the processor runs ahead of exits by itself").into()));
        }
        let trips = likely_trips(function, &source);
        if !is_forced && trips.count < MIN_KNOWN_TRIPS {
            return Err(in_shape(Declined::because(format!("it is likely to run only {trips}")).into()));
        }
        source.analyse_uncounted(function, context.allows(CHECK_OVERLAP)).map_err(|why| in_shape(why.into()))?;
        self.name_operations(function, &mut source, context);

        let layout = match self.options.expander {
            None | Some(LayoutKind::Peeled) => Layout::Peeled,
            Some(LayoutKind::Staged) => Layout::Staged,
            Some(LayoutKind::Unrolled) => Layout::Unrolled(1),
        };
        let source_cycles = self.scheduler.chain_cycles(function, &source.blocks);
        let task = Task { source: &source, layout, source_cycles, trips, is_forced };
        let best = self.best_trial(function, task, report).map_err(in_shape)?;
        *report = best.report;
        if !is_forced && !best.pays {
            let after = best.cost.fixed + best.cost.per_iteration * trips.count;
            return Err(in_shape(too_little_gain(trips, source_cycles, after).into()));
        }

        best.schedule.check(source.graph()).map_err(|error| error.with_kind(ErrorKind::Internal))?;
        best.expansion.validate(function)?;
        let location = function.location(source.nodes[0].inst);
        context.record(PIPELINE, function, location);
        if !source.hazards(&best.schedule).is_empty() {
            context.record(CHECK_OVERLAP, function, location);
        }
        self.dead.extend(best.expansion.attach(function));
        Ok(())
    }

    /// The best of the schedule with the least interval, and of those with few stages.
    fn best_trial(
        &mut self,
        function: &mut Function,
        task: Task<'_>,
        report: &mut Option<LoopReport>,
    ) -> Result<Trial, NotPipelined> {
        let blank = report.clone();
        let mut best = self.trial(function, task, MAX_STAGES, report)?;
        for max_stages in FEW_STAGES {
            if best.schedule.stages() <= max_stages
                || function.block(task.source.block).loop_hints.initiation_interval.is_some()
            {
                continue;
            }
            let mut other = match self.trial(function, task, max_stages, &mut blank.clone()) {
                Err(NotPipelined::Declined(_)) => break,
                outcome => outcome?,
            };
            if other.score < best.score {
                std::mem::swap(&mut best, &mut other);
            }
            self.dead.extend(&other.expansion.blocks);
        }
        Ok(best)
    }

    fn trial(
        &mut self,
        function: &mut Function,
        Task { source, layout, source_cycles, trips, is_forced }: Task<'_>,
        max_stages: u32,
        report: &mut Option<LoopReport>,
    ) -> Result<Trial, NotPipelined> {
        // The source loop runs the last iteration once more, which the others must make up for.
        let to_beat = source_cycles * (1.0 - 1.0 / trips.count);
        let schedule = self.schedule(function, source, (!is_forced).then_some(to_beat), max_stages, report)?;
        let expansion = source.expand_aligned(function, &schedule, layout)?;
        let kernel = &expansion.resumption.as_ref().expect("the loop is not counted").kernel;
        let per_iteration =
            self.scheduler.schedule_chain(function, kernel) + source.cycles_of_kept_values(function, &schedule);

        let estimator = Estimator { source, schedule: &schedule, source_cycles, trips };
        let mut cost = estimator.cost(layout, per_iteration);
        cost.fixed += source_cycles;
        let score = estimator.score(layout, per_iteration + source_cycles / trips.count);
        let pays = score <= estimator.source_score() * (1.0 - MIN_GAIN);
        let mut report = report.clone();
        if let Some(report) = &mut report {
            report.describe_expansion(source, &schedule, layout, cost, source_cycles);
        }
        Ok(Trial { schedule, expansion, cost, score, pays, report })
    }
}
