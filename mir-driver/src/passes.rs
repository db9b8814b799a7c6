//! The list of passes. It serves every level: the runner skips the optional ones for a function that is not optimised.

use std::sync::Arc;

use mir_core::{Context, Error, Function, Pass, Transform};
use mir_opt::{
    CommonSubexpressions, DuplicateReturns, DuplicateTails, ForwardBlocks, Frequencies, Hoist, Layout, MergeTails,
    ReduceStrength, ReuseCompared, SelectToBranch, ShareSlots, Sink, SplitBranches,
};
use mir_pipeliner::{BlockScheduler, HintLoops, IfConversion, Mode, Model, Pipeliner};
use mir_regalloc::coalescer::Coalescer;
use mir_regalloc::two_address::{PhiElimination, TwoAddress};
use mir_regalloc::{Allocator, AllocatorOptions};
use mir_target::emit::Text;
use mir_target::legalise::Legalise;
use mir_target::{Stage, Target, VectorIdioms};

use crate::mid_level;
use crate::options::Options;

pub(crate) type Passes = Vec<Box<dyn Pass>>;

pub(crate) fn list(target: &Target, options: &Options) -> Passes {
    let parts = [
        vec![Idle::named("input")],
        mid_level::list(target, options),
        on_generic_code(target, options),
        target.passes(Stage::Generic),
        lowering(target),
        on_selected_code(target),
        target.passes(Stage::Selected),
        scheduling(target, options),
        allocation(target, options),
        target.passes(Stage::Allocated),
        vec![target.frame()],
        target.passes(Stage::Framed),
        block_placement(target, options),
        target.passes(Stage::Final),
    ];
    parts.into_iter().flatten().collect()
}

fn on_generic_code(target: &Target, options: &Options) -> Passes {
    let mut branch_policy = target.branch_policy;
    let has_model = options.model.is_some() || target.model.is_some();
    branch_policy.keeps_simple_loops |= has_model;
    vec![
        Box::new(ShareSlots::default()),
        Box::new(SplitBranches::default()),
        Box::new(DuplicateReturns::default()),
        Box::new(ReuseCompared::default()),
        Box::new(Frequencies::default()),
        if_conversion(target, options),
        if has_model { Box::new(HintLoops::default()) } else { Idle::named("hint-loops") },
        Box::new(ReduceStrength::new(target.addressing).with_budget(target.pointer_budget)),
        Box::new(SelectToBranch::new(branch_policy)),
        Box::new(Sink::default()),
    ]
}

/// It only serves the pipeliner, so it is idle wherever that is.
fn if_conversion(target: &Target, options: &Options) -> Box<dyn Pass> {
    let mode = options.pipelining.mode;
    let model = options.model.clone().or_else(|| target.model.clone());
    let model = model.or_else(|| if mode == Mode::Always { Model::bundled("generic") } else { None });
    match model.filter(|_| target.pipelining.is_some()) {
        Some(model) => Box::new(IfConversion::new(model, mode)),
        None => Box::new(Idle { name: IfConversion::NAME, transforms: IfConversion::TRANSFORMS }),
    }
}

/// Lets the report of `pipeliner` show the target's assembly.
fn with_assembly(pipeliner: Pipeliner, target: &Target) -> Box<dyn Pass> {
    let Some(encoder) = target.encoder.clone() else { return Box::new(pipeliner) };
    Box::new(pipeliner.with_printer(Arc::new(move |module, function, opcode, operands| {
        Text::of_instruction(&*encoder, module, function, opcode, operands).ok()
    })))
}

fn lowering(target: &Target) -> Passes {
    vec![
        Box::new(VectorIdioms::new(target.legality.clone())),
        Box::new(Legalise::new(target.legality.clone())),
        target.select(true),
    ]
}

fn on_selected_code(target: &Target) -> Passes {
    vec![target.expand_pseudos(), Box::new(CommonSubexpressions::default()), Box::new(Hoist::default())]
}

/// The pipeliner and the block scheduler. A processor without a model gets only the first, and only on request.
fn scheduling(target: &Target, options: &Options) -> Passes {
    let Some(hooks) = &target.pipelining else {
        return vec![Idle::named("pipeline-loops"), Idle::named("schedule-blocks")];
    };
    let mut settings = options.pipelining;
    settings.strict |= options.run.verify;
    match options.model.as_ref().or(target.model.as_ref()) {
        Some(model) => vec![
            with_assembly(Pipeliner::new(hooks.clone(), model.clone(), settings), target),
            Box::new(BlockScheduler::new(hooks.clone(), model.clone())),
        ],
        None => {
            let generic = Model::bundled("generic").expect("the generic model is bundled");
            let scheduler = BlockScheduler::new(hooks.clone(), generic);
            vec![
                with_assembly(Pipeliner::without_model(hooks.clone(), settings), target),
                Idle::in_place_of(&scheduler),
            ]
        }
    }
}

/// From SSA form to physical registers.
fn allocation(target: &Target, options: &Options) -> Passes {
    let mut settings = AllocatorOptions::default();
    settings.register_limit = options.register_limit;
    vec![
        Box::new(PhiElimination::new()),
        Box::new(TwoAddress::new(target.two_address.clone())),
        Box::new(Coalescer::new(target.coalescer.clone())),
        Box::new(Allocator::new(target.spilling.clone(), settings)),
        target.expand_late(),
    ]
}

fn block_placement(target: &Target, options: &Options) -> Passes {
    vec![
        Box::new(ForwardBlocks::default()),
        Box::new(MergeTails::default()),
        Box::new(Layout::aligning_loops(options.loop_align_log2.unwrap_or(target.loop_align_log2))),
        Box::new(DuplicateTails::default()),
    ]
}

/// Does nothing. It gives flags a name for the input, or the names of a pass that a processor lacks.
struct Idle {
    name: &'static str,
    transforms: &'static [Transform],
}

impl Idle {
    fn named(name: &'static str) -> Box<dyn Pass> {
        Box::new(Self { name, transforms: &[] })
    }

    fn in_place_of(pass: &dyn Pass) -> Box<dyn Pass> {
        Box::new(Self { name: pass.name(), transforms: pass.transforms() })
    }
}

impl Pass for Idle {
    fn name(&self) -> &'static str {
        self.name
    }

    fn is_optional(&self) -> bool {
        true
    }

    fn transforms(&self) -> &'static [Transform] {
        self.transforms
    }

    fn run(&mut self, _: &mut Function, _: &mut Context<'_>) -> Result<(), Error> {
        Ok(())
    }
}
