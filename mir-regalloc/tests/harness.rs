//! Takes a function of a generated machine from SSA to registers, with every check on.

use std::sync::Arc;

use mir_check::{Machine, Snapshot};
use mir_core::{Error, Function, Module, Pass, Pipeline, Session};
use mir_regalloc::coalescer::Coalescer;
use mir_regalloc::two_address::{PhiElimination, TwoAddress};
use mir_regalloc::{Allocator, AllocatorOptions};
use mir_regalloc_testing::MachineHooks;

pub(crate) fn options(quick: bool, register_limit: Option<usize>) -> AllocatorOptions {
    let mut options = AllocatorOptions::default();
    (options.quick, options.register_limit) = (quick, register_limit);
    options
}

/// The passes up to `last`. A function enters after those that its properties show to be done.
pub(crate) fn pipeline(machine: &Machine, options: AllocatorOptions, coalesces: bool, last: &str) -> Pipeline {
    let hooks = Arc::new(MachineHooks { machine: machine.clone() });
    let mut passes: Vec<Box<dyn Pass>> = vec![Box::new(PhiElimination::new()), Box::new(TwoAddress::default())];
    if coalesces {
        passes.push(Box::new(Coalescer::default()));
    }
    passes.push(Box::new(Allocator::new(hooks, options)));
    mir_regalloc_testing::pipeline(passes, last)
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
