//! The pass `pipeline-loops`: analyses, schedules, expands and validates each innermost loop, or leaves it as it was.
//!
//! It needs selected SSA form and keeps it.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use mir_core::{Block, Context, Error, ErrorKind, Function, FunctionFlags, Loops, Pass, Properties, Transform};

use crate::cost::{ASSUMED_TRIPS, Cost, Estimator};
use crate::expand::remove;
use crate::source::{check_shape, escaping_values};
use crate::{
    BlockScheduler, Expansion, Issue, Layout, LoopReport, Model, PipelinerHooks, Schedule, SearchOptions, SourceLoop,
};

const PIPELINE: Transform = Transform::new("pipeline-loops.pipeline", "loops pipelined");
const CHECK_OVERLAP: Transform = Transform::new("pipeline-loops.check-overlap", "loops guarded by a check for overlap");
/// The share of its cycles that a loop must be expected to save.
const LEAST_GAIN: f64 = 0.08;
/// The most layouts that are built, which is more than one only if the first fails or disappoints.
const MAX_TRIES: usize = 4;
/// A loop that is likely to run fewer times is not even scheduled.
const LEAST_TRIPS: f64 = 10.0;
const EXACT_BUDGET: u64 = 2000;
const MAX_STAGES: u32 = 16;

/// Which loops are pipelined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// Those for which the model predicts a gain, or whose source asks for an interval.
    #[default]
    Auto,
    /// All that can be.
    Always,
    /// None.
    Never,
}

/// A kind of [`Layout`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LayoutKind {
    /// [`Layout::Staged`].
    Staged,
    /// [`Layout::Peeled`].
    Peeled,
    /// [`Layout::Unrolled`], as often as the cost model likes best.
    Unrolled,
}

/// The settings of a [`Pipeliner`].
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct PipelinerOptions {
    /// Which loops are pipelined.
    pub mode: Mode,
    /// The only expander to use; by default the cost model chooses.
    pub expander: Option<LayoutKind>,
    /// Whether to [publish](Context::publish) a [`LoopReport`] for each innermost loop.
    pub report: bool,
    /// Whether a loop that fails validation is an error, rather than a warning.
    pub strict: bool,
}

/// The pass `pipeline-loops`.
pub struct Pipeliner {
    hooks: Arc<dyn PipelinerHooks>,
    model: Arc<Model>,
    options: PipelinerOptions,
    /// What reports say if no loop is tried.
    why_off: &'static str,
    scheduler: BlockScheduler,
    /// Computed for the first loop of a function that needs it. Pipelining other loops does not change it.
    escaping: Option<FixedBitSet>,
    /// Replaced loops and rejected expansions, which are removed in one sweep.
    dead: Vec<Block>,
}

impl Pipeliner {
    /// The pass for that target and processor.
    pub fn new(hooks: Arc<dyn PipelinerHooks>, model: Arc<Model>, options: PipelinerOptions) -> Self {
        let scheduler = BlockScheduler::new(hooks.clone(), model.clone());
        Self { hooks, model, options, scheduler, why_off: "pipelining is off", escaping: None, dead: Vec::new() }
    }

    /// The pass for a processor that has no model. Only [`Mode::Always`] pipelines, and with the generic model.
    pub fn without_model(hooks: Arc<dyn PipelinerHooks>, options: PipelinerOptions) -> Self {
        let mut pass = Self::new(hooks, Model::bundled("generic").expect("the generic model is bundled"), options);
        if options.mode == Mode::Auto {
            pass.options.mode = Mode::Never;
            pass.why_off = "the processor has no scheduling model";
        }
        pass
    }

    fn check_wishes(&self, function: &Function, block: Block, context: &Context<'_>) -> Result<(), Error> {
        let flags = function.attributes.flags;
        Err(Error::input(match () {
            () if !context.is_optimising() => "its function is not optimised",
            () if self.options.mode == Mode::Never || !context.allows(PIPELINE) => self.why_off,
            () if function.block(block).loop_hints.no_pipelining => "it is marked not to be pipelined",
            () if flags.intersects(FunctionFlags::OPTIMISE_SIZE | FunctionFlags::COLD) => {
                "its function is marked for size"
            }
            () if flags.contains(FunctionFlags::STRICT_FLOAT) => {
                "its function depends on the floating-point environment"
            }
            () => return Ok(()),
        }))
    }

    /// Pipelines one loop. An error of kind `Input` says why it is left alone.
    fn pipeline(
        &mut self,
        function: &mut Function,
        block: Block,
        context: &mut Context<'_>,
        report: &mut Option<LoopReport>,
    ) -> Result<(), Error> {
        self.check_wishes(function, block, context)?;
        let exit = check_shape(function, block)?;
        let info = function.block(block);
        let is_forced = self.options.mode == Mode::Always || info.loop_hints.initiation_interval.is_some();
        if !is_forced && info.frequency < 1.0 {
            return Err(Error::input("it is expected to run less than one iteration in each call of its function"));
        }
        let mut source = SourceLoop::outline(function, [block, exit], self.hooks.clone(), self.model.clone())?;
        let trips = source.likely_trips(function).map_or(ASSUMED_TRIPS, |trips| trips as f64);
        match () {
            () if is_forced => {}
            () if trips < LEAST_TRIPS => return Err(too_little_gain(trips)),
            () if source.is_remainder(function) => return Err(Error::input("it only finishes a vectorised loop")),
            () => {}
        }
        let checks =
            context.allows(CHECK_OVERLAP) && matches!(self.options.expander, None | Some(LayoutKind::Unrolled));
        source.analyse(function, checks, self.escaping.get_or_insert_with(|| escaping_values(function)))?;
        let before = self.scheduler.loop_cycles(function, block);
        let schedule =
            source.align_stages(&self.schedule(function, &source, (!is_forced).then_some(before), report)?)?;
        let estimator = Estimator { source: &source, schedule: &schedule, before, trips };
        let to_beat = if is_forced { f64::INFINITY } else { estimator.source_score() * (1.0 - LEAST_GAIN) };
        let (layout, cost, expansion) = self.best_expansion(function, &estimator, to_beat)?;
        if let Some(report) = report {
            report.describe_expansion(&source, &schedule, layout, cost, before);
        }
        if !is_forced && trips < f64::from(expansion.least_trips + expansion.unrolling)
            || estimator.score(layout, cost.each) > to_beat
        {
            return Err(too_little_gain(trips));
        }
        expansion.validate(function)?;
        let location = function.location(source.nodes[0].inst);
        context.record(PIPELINE, function, location);
        if !source.hazards(&schedule).is_empty() {
            context.record(CHECK_OVERLAP, function, location);
        }
        self.dead.push(expansion.attach(function));
        Ok(())
    }

    /// The schedule that is written in the loop, or else the best that beats `cycles`.
    fn schedule(
        &self,
        function: &Function,
        source: &SourceLoop,
        cycles: Option<f64>,
        report: &mut Option<LoopReport>,
    ) -> Result<Schedule, Error> {
        if let Some(written) = source.written_schedule(function) {
            return written.and_then(|schedule| schedule.check(source.graph()).map(|()| schedule));
        }
        let scale = source.graph().ticks_per_cycle();
        let requested = function.block(source.block).loop_hints.initiation_interval;
        let mut options = SearchOptions { budget: EXACT_BUDGET, max_stages: MAX_STAGES, ..SearchOptions::default() };
        options.is_hurried = true;
        options.interval = requested.map(|cycles| cycles.saturating_mul(scale));
        // Out of order, an interval is rounded up to whole cycles that the processor does not wait for.
        let slack = if self.model.kind == Issue::OutOfOrder { 1.0 } else { 0.0 };
        options.max_interval =
            cycles.map_or(u32::MAX, |cycles| ((cycles * (1.0 - LEAST_GAIN) + slack) * f64::from(scale)) as u32);
        let search = source.graph().schedule(&options)?;
        if let Some(report) = report {
            report.describe_search(source.graph(), &search);
        }
        search.schedule.ok_or_else(|| match (requested, cycles) {
            (Some(cycles), _) => Error::input(format!("no schedule was found at the requested interval of {cycles}")),
            (_, Some(cycles)) => {
                Error::input(format!("no schedule was found that clearly beats its {cycles:.1} cycles"))
            }
            _ => Error::input("no schedule was found within the limits on registers and stages"),
        })
    }

    /// Builds the most promising layouts, and keeps the one whose kernel the model finds best.
    fn best_expansion(
        &mut self,
        function: &mut Function,
        estimator: &Estimator<'_>,
        mut to_beat: f64,
    ) -> Result<(Layout, Cost, Expansion), Error> {
        let mut failure = Error::input("the expander cannot lay out its schedule");
        let mut built = Vec::new();
        for (guess, layout) in estimator.layouts(self.options.expander).into_iter().take(MAX_TRIES) {
            if guess > to_beat {
                failure = too_little_gain(estimator.trips);
                break;
            }
            match estimator.source.expand(function, estimator.schedule, layout) {
                Ok(expansion) => {
                    let each =
                        self.scheduler.schedule_loop(function, expansion.kernel) / f64::from(expansion.unrolling);
                    let score = estimator.score(layout, each);
                    to_beat = to_beat.min(score * (1.0 - LEAST_GAIN));
                    built.push((score, layout, estimator.cost(layout, each), expansion));
                }
                Err(error) if error.kind() == ErrorKind::Input => failure = error,
                Err(error) => return Err(error),
            }
        }
        built.sort_by(|a, b| b.0.total_cmp(&a.0));
        let (_, layout, cost, expansion) = built.pop().ok_or(failure)?;
        self.dead.extend(built.iter().flat_map(|built| &built.3.blocks));
        Ok((layout, cost, expansion))
    }
}

fn too_little_gain(trips: f64) -> Error {
    let plural = if trips == 1.0 { "" } else { "s" };
    Error::input(format!("over {trips} iteration{plural}, the gain is not worth the code"))
}

impl Pass for Pipeliner {
    fn name(&self) -> &'static str {
        "pipeline-loops"
    }

    fn is_optional(&self) -> bool {
        true
    }

    fn requires(&self) -> Properties {
        Properties::SSA | Properties::SELECTED
    }

    fn transforms(&self) -> &'static [Transform] {
        &[PIPELINE, CHECK_OVERLAP]
    }

    /// A report still lists each loop, as left alone.
    fn skip(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        if !self.options.report {
            return Ok(());
        }
        let mode = std::mem::replace(&mut self.options.mode, Mode::Never);
        let outcome = self.run(function, context);
        self.options.mode = mode;
        outcome
    }

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        let mut headers = function.layout().to_vec();
        if self.options.report {
            let loops = context.analysis::<Loops>(function);
            headers.retain(|&block| {
                function.successors(block).contains(&block)
                    || loops.headed_by(block).is_some_and(|id| loops.is_innermost(id))
            });
        } else {
            headers.retain(|&block| self.options.mode != Mode::Never && function.successors(block).contains(&block));
        }
        self.escaping = None;
        self.dead.clear();
        let mut reports = Vec::new();
        // The last loop goes first, while those that it may finish the work of are still as they were.
        for block in headers.into_iter().rev() {
            let location = function.last_inst(block).map(|last| function.location(last)).unwrap_or_default();
            let mut report = self.options.report.then(|| LoopReport::at(function, context.module(), block));
            let (blocks, vregs, dead) = (function.block_count(), function.vreg_count(), self.dead.len());
            if let Err(reason) = self.pipeline(function, block, context, &mut report) {
                self.dead.truncate(dead);
                if function.block_count() > blocks {
                    function.discard_since(blocks, vregs);
                }
                tracing::debug!(target: "remark", transform = PIPELINE.name(), %block, declined = %reason);
                report.iter_mut().for_each(|report| report.leave_alone(&reason));
                if reason.kind() == ErrorKind::Internal {
                    let fault = reason
                        .within(format!("the loop at {block} failed validation and is not pipelined"))
                        .at(location);
                    if self.options.strict {
                        return Err(fault);
                    }
                    context.warn(fault);
                }
            }
            reports.extend(report);
        }
        reports.into_iter().rev().for_each(|report| context.publish(report));
        remove(function, std::mem::take(&mut self.dead));
        Ok(())
    }
}
