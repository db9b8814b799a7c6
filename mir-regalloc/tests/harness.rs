//! Takes a function of a generated machine from SSA to registers, with every check on.

use std::sync::Arc;

use mir_check::{Machine, Snapshot};
use mir_core::{Commute, Error, Function, Module, Opcode, Operand, Pass, Pipeline, Properties, RunOptions, Session};
use mir_regalloc::coalescer::{Coalescer, CoalescerHooks};
use mir_regalloc::two_address::{PhiElimination, TwoAddress, TwoAddressHooks};
use mir_regalloc::{Allocator, AllocatorOptions, Fold, SpillHooks};

struct Hooks(Machine);

impl Commute for Hooks {}
impl TwoAddressHooks for Hooks {}
impl CoalescerHooks for Hooks {}

impl SpillHooks for Hooks {
    fn fold(&self, function: &Function, fold: Fold<'_>, folded: &mut Vec<Operand>) -> Option<Opcode> {
        self.0.fold(function, fold.inst, fold.operands, fold.slot, fold.class, folded)
    }
}

pub(crate) fn options(quick: bool, register_limit: Option<usize>) -> AllocatorOptions {
    let mut options = AllocatorOptions::default();
    (options.quick, options.register_limit) = (quick, register_limit);
    options
}

/// The passes up to `last`. A function enters after those that its properties show to be done.
pub(crate) fn pipeline(machine: &Machine, options: AllocatorOptions, coalesces: bool, last: &str) -> Pipeline {
    let hooks = Arc::new(Hooks(machine.clone()));
    let mut passes: Vec<Box<dyn Pass>> =
        vec![Box::new(PhiElimination::new()), Box::new(TwoAddress::new(hooks.clone()))];
    if coalesces {
        passes.push(Box::new(Coalescer::new(hooks.clone())));
    }
    passes.push(Box::new(Allocator::new(hooks, options)));
    let mut run = RunOptions::default();
    (run.verify, run.stop_after) = (true, Some(last.into()));
    let pipeline = Pipeline::new(Properties::SSA | Properties::SELECTED, passes);
    pipeline.and_then(|pipeline| pipeline.with_options(&run)).expect("the passes are in order")
}

/// Runs `pipeline` on a copy of the SSA `function`, and proves the result equal to it.
pub(crate) fn prove(
    pipeline: &mut Pipeline,
    function: &Function,
    module: &Module,
    session: &mut Session,
) -> Result<Function, Error> {
    let mut result = function.clone();
    session.enable_counts();
    pipeline.run(&mut result, &mut session.context(module))?;
    let printed = || mir_core::text::print_function(&result, module);
    Snapshot::new(function).check(&result).map_err(|error| error.within(printed()))?;
    Ok(result)
}

pub(crate) fn count(session: &Session, name: &str) -> u64 {
    session.counts().find(|(transform, _)| transform.name() == name).map_or(0, |(_, count)| count)
}
