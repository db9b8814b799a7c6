//! The pass `pipeline-loops`: software pipelining of innermost loops. It needs selected SSA form and keeps it.
//!
//! Each loop goes through these steps, the cheap ones first, and any of them may decline it:
//!
//! 1. [`SourceLoop`] finds its induction variables and exit test, and builds its dependence graph.
//! 2. [`Graph::schedule`](crate::Graph::schedule) finds a modulo schedule.
//! 3. The [`Estimator`] ranks the layouts, and the best few are expanded beside the loop.
//! 4. The validator runs the chosen expansion against the loop.
//!
//! Only then do the edges move to the expansion. So a loop that is declined, or that fails validation, is unchanged.

mod search;
mod uncounted;

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use mir_core::{Block, Context, Error, ErrorKind, Function, FunctionFlags, Loops, Pass, Properties, Transform};

use crate::cost::{Cost, Estimator};
use crate::expand::remove_blocks;
use crate::source::{Certainty, Trips, chain_at, check_shape, escaping_values, why_no_chain};
use crate::{
    BlockScheduler, Declined, Expansion, Layout, LayoutKind, LoopReport, Mode, Model, NotPipelined, PipelinerHooks,
    PipelinerOptions, Printer, SourceLoop,
};

const PIPELINE: Transform = Transform::new("pipeline-loops.pipeline", "loops pipelined");
const CHECK_OVERLAP: Transform = Transform::new("pipeline-loops.check-overlap", "loops guarded by a check for overlap");
const IS_OFF: &str = "pipelining is off";
/// The share of its cycles that a loop must be expected to save, which allows for what the model leaves out.
const MIN_GAIN: f64 = 0.05;
/// The most layouts that are built, which is more than one only if the first fails or disappoints.
const MAX_TRIES: usize = 4;
/// A loop that is likely to run fewer times is not even scheduled.
const MIN_TRIPS: f64 = 10.0;
/// The same if the count is no mere bound.
const MIN_KNOWN_TRIPS: f64 = 6.0;
/// More stages would need long loops to pay for their prolog and epilog.
const MAX_STAGES: u32 = 16;

/// An expansion that has been built, and whose kernel has been simulated.
struct Built {
    expansion: Expansion,
    layout: Layout,
    cost: Cost,
    score: f64,
}

/// A loop to look at.
struct Candidate {
    header: Block,
    /// Why its blocks rule it out, if they do. Only a report lists such a loop.
    unfit: Option<Declined>,
}

/// The pass `pipeline-loops`.
pub struct Pipeliner {
    hooks: Arc<dyn PipelinerHooks>,
    model: Arc<Model>,
    /// Whether the model describes the processor. If not, its predictions do not justify pipelining.
    has_own_model: bool,
    options: PipelinerOptions,
    printer: Option<Printer>,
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
        Self { hooks, model, has_own_model: true, options, printer: None, scheduler, escaping: None, dead: Vec::new() }
    }

    /// The pass for a processor that has no model. It pipelines only with [`Mode::Always`], on the generic model.
    pub fn without_model(hooks: Arc<dyn PipelinerHooks>, options: PipelinerOptions) -> Self {
        let generic = Model::bundled("generic").expect("the generic model is bundled");
        Self { has_own_model: false, ..Self::new(hooks, generic, options) }
    }

    /// The same pass, whose reports name operations by the assembly that `printer` gives.
    pub fn with_printer(self, printer: Printer) -> Self {
        Self { printer: Some(printer), ..self }
    }

    fn name_operations(&self, function: &Function, source: &mut SourceLoop, context: &Context<'_>) {
        if let Some(printer) = self.printer.as_ref().filter(|_| self.options.report) {
            source.name_by_assembly(context.module(), function, printer);
        }
    }

    /// Why no loop at all is pipelined, if none is.
    fn why_idle(&self) -> Option<&'static str> {
        match self.options.mode {
            Mode::Never => Some(IS_OFF),
            Mode::Auto if !self.has_own_model => Some("the processor has no scheduling model"),
            Mode::Auto | Mode::Always => None,
        }
    }

    /// Declines a loop that the settings or the source's attributes exclude.
    fn check_allowed(&self, function: &Function, block: Block, context: &Context<'_>) -> Result<(), Declined> {
        let flags = function.attributes.flags;
        let reason = if !context.is_optimising() {
            "its function is not optimised"
        } else if let Some(reason) = self.why_idle() {
            reason
        } else if !context.allows(PIPELINE) {
            IS_OFF
        } else if function.block(block).loop_hints.no_pipelining {
            "it is marked not to be pipelined"
        } else if flags.intersects(FunctionFlags::OPTIMISE_SIZE | FunctionFlags::COLD) {
            "its function is marked for size"
        } else if flags.contains(FunctionFlags::STRICT_FLOAT) {
            "its function depends on the floating-point environment"
        } else {
            return Ok(());
        };
        Err(Declined::because(reason))
    }

    /// Pipelines one loop. On failure, the caller removes the blocks that were added.
    fn pipeline(
        &mut self,
        function: &mut Function,
        Candidate { header: block, unfit }: Candidate,
        context: &mut Context<'_>,
        report: &mut Option<LoopReport>,
    ) -> Result<(), NotPipelined> {
        self.check_allowed(function, block, context)?;
        let blocks = unfit.map_or_else(|| check_shape(function, block), Err)?;
        let info = function.block(block);
        let is_forced = self.options.mode == Mode::Always || info.loop_hints.initiation_interval.is_some();
        if !is_forced && info.frequency < 1.0 {
            let reason = "it is expected to run less than one iteration in each call of its function";
            return Err(Declined::because(reason).into());
        }
        if !is_forced && info.loop_hints.is_remainder {
            return Err(Declined::because("it only finishes a vectorised or unrolled loop").into());
        }

        // The induction variables alone tell the short loops, so no graph is built for those.
        let mut source = SourceLoop::outline(function, blocks, self.hooks.clone(), self.model.clone())?;
        if !source.is_counted() {
            return self.pipeline_uncounted(function, source, is_forced, context, report);
        }
        let trips = source.likely_trips(function);
        let least = if trips.certainty == Certainty::Constant { MIN_KNOWN_TRIPS } else { MIN_TRIPS };
        if !is_forced && trips.count < least {
            return Err(Declined::because(format!("it is likely to run only {trips}")).into());
        }
        let overlap_checks =
            context.allows(CHECK_OVERLAP) && matches!(self.options.expander, None | Some(LayoutKind::Unrolled));
        source.analyse(function, overlap_checks, self.escaping.get_or_insert_with(|| escaping_values(function)))?;
        self.name_operations(function, &mut source, context);

        let source_cycles = self.scheduler.loop_cycles(function, block);
        let schedule = self.schedule(function, &source, (!is_forced).then_some(source_cycles), MAX_STAGES, report)?;

        let estimator = Estimator { source: &source, schedule: &schedule, source_cycles, trips };
        let to_beat = if is_forced { f64::INFINITY } else { estimator.source_score() * (1.0 - MIN_GAIN) };
        let Built { expansion, layout, cost, score } = self.best_expansion(function, &estimator, to_beat)?;
        if let Some(report) = report {
            report.describe_expansion(&source, &schedule, layout, cost, source_cycles);
        }
        let kernel_repeats = trips.count >= f64::from(expansion.min_trips + expansion.unrolling);
        if !is_forced && !kernel_repeats || score > to_beat {
            return Err(
                too_little_gain(trips, source_cycles, estimator.expected_cycles(layout, cost.per_iteration)).into()
            );
        }

        // A written schedule has passed this check already, so a failure is the scheduler's fault.
        schedule.check(source.graph()).map_err(|error| error.with_kind(ErrorKind::Internal))?;
        expansion.validate(function)?;
        let location = function.location(source.nodes[0].inst);
        context.record(PIPELINE, function, location);
        if !source.hazards(&schedule).is_empty() {
            context.record(CHECK_OVERLAP, function, location);
        }
        self.dead.extend(expansion.attach(function));
        Ok(())
    }

    /// Builds the most promising layouts, and keeps the one whose kernel the model finds best.
    fn best_expansion(
        &mut self,
        function: &mut Function,
        estimator: &Estimator<'_>,
        mut to_beat: f64,
    ) -> Result<Built, NotPipelined> {
        let mut last_reason = Declined::because("the expander cannot lay out its schedule");
        let mut all = Vec::new();
        let candidates = estimator.fit_for_bundles(function, estimator.candidates(function, self.options.expander));
        for candidate in candidates.into_iter().take(MAX_TRIES) {
            if candidate.guessed_score > to_beat {
                let after = estimator.expected_cycles(candidate.layout, candidate.guessed_cycles);
                last_reason = too_little_gain(estimator.trips, estimator.source_cycles, after);
                break;
            }
            let layout = candidate.layout;
            match estimator.source.expand_aligned(function, estimator.schedule, layout) {
                Ok(expansion) => {
                    let per_pass = self.scheduler.schedule_loop(function, expansion.kernel);
                    let per_iteration = per_pass / f64::from(expansion.unrolling);
                    let score = estimator.score(layout, per_iteration);
                    // Another layout is built only if it promises to be clearly better still.
                    to_beat = to_beat.min(score * (1.0 - MIN_GAIN));
                    all.push(Built { expansion, layout, cost: estimator.cost(layout, per_iteration), score });
                }
                Err(NotPipelined::Declined(reason)) => last_reason = reason,
                Err(error) => return Err(error),
            }
        }
        all.sort_by(|a, b| b.score.total_cmp(&a.score));
        let best = all.pop().ok_or(last_reason)?;
        self.dead.extend(all.iter().flat_map(|rejected| &rejected.expansion.blocks));
        Ok(best)
    }

    /// The loops to look at, in the order of the layout. A report lists all innermost ones.
    fn candidates(&self, function: &Function, context: &mut Context<'_>) -> Vec<Candidate> {
        if !self.options.report && self.why_idle().is_some() {
            return Vec::new();
        }
        let loops = context.analysis::<Loops>(function);
        let as_candidate = |&header: &Block| {
            if function.successors(header).contains(&header) {
                return Some(Candidate { header, unfit: None });
            }
            let blocks = loops.blocks(loops.headed_by(header).filter(|&id| loops.is_innermost(id))?);
            if chain_at(function, header).is_some_and(|chain| chain.len() == blocks.len()) {
                return Some(Candidate { header, unfit: None });
            }
            self.options.report.then(|| Candidate { header, unfit: Some(why_no_chain(function, blocks)) })
        };
        function.layout().iter().filter_map(as_candidate).collect()
    }
}

fn too_little_gain(trips: Trips, source_cycles: f64, after: f64) -> Declined {
    let before = source_cycles * trips.count;
    Declined::because(format!(
        "over {trips}, the gain is not worth the code: {before:.0} cycles would become {after:.0}"
    ))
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
        self.escaping = None;
        self.dead.clear();
        let mut reports = Vec::new();
        for candidate in self.candidates(function, context).into_iter().rev() {
            let block = candidate.header;
            let location = function.last_inst(block).map(|last| function.location(last)).unwrap_or_default();
            let mut report = self.options.report.then(|| LoopReport::at(function, context.module(), block));
            let (blocks, vregs, dead) = (function.block_count(), function.vreg_count(), self.dead.len());
            if let Err(failure) = self.pipeline(function, candidate, context, &mut report) {
                self.dead.truncate(dead);
                if function.block_count() > blocks {
                    function.discard_since(blocks, vregs);
                }
                tracing::debug!(target: "remark", transform = PIPELINE.name(), %block, declined = %failure);
                if let Some(report) = &mut report {
                    report.leave_alone(&failure);
                }
                match failure {
                    NotPipelined::Declined(_) => {}
                    NotPipelined::Error(error) if error.kind() == ErrorKind::Input => return Err(error.at(location)),
                    // The source loop is still there and right, so a fault of the pipeliner need not stop the build.
                    NotPipelined::Error(error) => {
                        let context_of_fault = format!("the loop at {block} failed validation and is not pipelined");
                        let fault = error.within(context_of_fault).at(location);
                        if self.options.strict {
                            return Err(fault);
                        }
                        context.warn(fault);
                    }
                }
            }
            reports.extend(report);
        }
        reports.into_iter().rev().for_each(|report| context.publish(report));
        remove_blocks(function, std::mem::take(&mut self.dead));
        Ok(())
    }
}
