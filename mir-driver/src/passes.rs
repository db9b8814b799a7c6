//! The pipeline. One list serves both levels, as a function marked `NO_OPTIMISATION` may stand among optimised ones.

use mir_core::{Context, Error, Function, FunctionFlags, Pass, Properties, Transform};
use mir_opt::{
    CommonSubexpressions, DuplicateReturns, DuplicateTails, ForwardBlocks, Frequencies, Hoist, Layout, MergeTails,
    ReduceStrength, ReuseCompared, Sink, SplitBranches,
};
use mir_pipeliner::{BlockScheduler, Mode, Model, Pipeliner};
use mir_regalloc::coalescer::Coalescer;
use mir_regalloc::two_address::{PhiElimination, TwoAddress};
use mir_regalloc::{Allocator, AllocatorOptions};
use mir_target::Target;
use mir_target::legalise::Legalise;

use crate::Options;

pub(crate) fn list(target: &Target, options: &Options) -> Vec<Box<dyn Pass>> {
    let mut allocation = AllocatorOptions::default();
    allocation.register_limit = options.register_limit;
    let [pipeliner, scheduler] = schedulers(target, options);
    vec![
        // Generic SSA.
        Box::new(Idle("input", &[])),
        optional(SplitBranches::default()),
        optional(DuplicateReturns::default()),
        optional(ReuseCompared::default()),
        optional(Frequencies::default()),
        optional(ReduceStrength::new(target.addressing)),
        optional(Sink::default()),
        Box::new(Legalise::new(target.legality.clone())),
        by_level(target.select(true), target.select(false)),
        // Target SSA.
        target.expand_pseudos(),
        optional(CommonSubexpressions::default()),
        optional(Hoist::default()),
        pipeliner,
        scheduler,
        // Virtual registers.
        Box::new(PhiElimination::new()),
        Box::new(TwoAddress::new(target.two_address.clone())),
        optional(Coalescer::new(target.coalescer.clone())),
        Box::new(Allocator::new(target.spilling.clone(), allocation)),
        // Physical registers.
        target.expand_late(),
        by_level(target.frame(true), target.frame(false)),
        optional(ForwardBlocks::default()),
        optional(MergeTails::default()),
        optional(Layout::aligning_loops(target.loop_align_log2)),
        optional(DuplicateTails::default()),
    ]
}

/// The pipeliner and the block scheduler. A processor without a model gets only the first, and only on request.
fn schedulers(target: &Target, options: &Options) -> [Box<dyn Pass>; 2] {
    let idle = |name| Box::new(Idle(name, &[])) as Box<dyn Pass>;
    let Some(hooks) = &target.pipelining else { return ["pipeline-loops", "schedule-blocks"].map(idle) };
    let (model, mut settings) = (options.model.clone().or(target.model.clone()), options.pipelining);
    settings.strict |= options.run.verify;
    if model.is_none() && settings.mode == Mode::Auto {
        settings.mode = Mode::Never;
    }
    let has_model = model.is_some();
    let model = model.or_else(|| Model::bundled("generic")).expect("the generic model is bundled");
    let scheduler = BlockScheduler::new(hooks.clone(), model.clone());
    let scheduler =
        if has_model { optional(scheduler) } else { Box::new(Idle(scheduler.name(), scheduler.transforms())) };
    [Box::new(Pipeliner::new(hooks.clone(), model, settings)), scheduler]
}

/// Does nothing. It gives flags a name for the input, or the names of a pass that a processor lacks.
struct Idle(&'static str, &'static [Transform]);

impl Pass for Idle {
    fn name(&self) -> &'static str {
        self.0
    }

    fn transforms(&self) -> &'static [Transform] {
        self.1
    }

    fn run(&mut self, _: &mut Function, _: &mut Context<'_>) -> Result<(), Error> {
        Ok(())
    }
}

/// A pass, and what a function that is not optimised gets in its place.
struct ByLevel {
    full: Box<dyn Pass>,
    quick: Option<Box<dyn Pass>>,
}

fn by_level(full: Box<dyn Pass>, quick: Box<dyn Pass>) -> Box<dyn Pass> {
    Box::new(ByLevel { full, quick: Some(quick) })
}

fn optional(pass: impl Pass + 'static) -> Box<dyn Pass> {
    Box::new(ByLevel { full: Box::new(pass), quick: None })
}

impl Pass for ByLevel {
    fn name(&self) -> &'static str {
        self.full.name()
    }

    fn requires(&self) -> Properties {
        self.full.requires()
    }

    fn precedes(&self) -> Properties {
        self.full.precedes()
    }

    fn establishes(&self) -> Properties {
        self.full.establishes()
    }

    fn breaks(&self) -> Properties {
        self.full.breaks()
    }

    fn transforms(&self) -> &'static [Transform] {
        self.full.transforms()
    }

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        match &mut self.quick {
            _ if !function.attributes.flags.contains(FunctionFlags::NO_OPTIMISATION) => {
                self.full.run(function, context)
            }
            Some(quick) => quick.run(function, context),
            None => Ok(()),
        }
    }
}
