//! Runs passes with every check on.

use std::sync::Arc;

use mir_core::{Context, Error, Function, Module, Observer, Pass, Pipeline, Properties, RunOptions, Session};
use mir_regalloc::coalescer::{Coalescer, CoalescerHooks};
use mir_regalloc::liveness::Liveness;
use mir_regalloc::two_address::{PhiElimination, TwoAddress, TwoAddressHooks};

use crate::toy::Hooks;

/// Compares the intervals that a pass has maintained with fresh ones.
struct Intervals;

impl Observer for Intervals {
    fn after(&mut self, _: &dyn Pass, function: &Function, context: &mut Context<'_>) -> Result<(), Error> {
        if !context.is_current::<Liveness>(function) {
            return Ok(());
        }
        context.analysis::<Liveness>(function).verify(function, context)
    }
}

/// The passes from SSA form up to the allocator.
pub(crate) fn passes(hooks: Arc<impl TwoAddressHooks + CoalescerHooks + 'static>) -> Vec<Box<dyn Pass>> {
    vec![Box::new(PhiElimination::new()), Box::new(TwoAddress::new(hooks.clone())), Box::new(Coalescer::new(hooks))]
}

/// The passes before the allocator for the toy machine, ending after `last`.
pub fn toy_pipeline(last: &str) -> Pipeline {
    pipeline(passes(Arc::new(Hooks)), last)
}

/// A pipeline of `passes` that verifies, and ends after `last`.
pub fn pipeline(passes: Vec<Box<dyn Pass>>, last: &str) -> Pipeline {
    let mut options = RunOptions::default();
    options.verify = true;
    options.stop_after = Some(last.into());
    let pipeline = Pipeline::new(Properties::SSA | Properties::SELECTED, passes);
    pipeline.and_then(|pipeline| pipeline.with_options(&options)).expect("the passes are in order")
}

/// Runs `pipeline` on a copy of `function`, and compares the live intervals with fresh ones after each pass.
pub fn run(
    pipeline: &mut Pipeline,
    function: &Function,
    module: &Module,
    session: &mut Session,
) -> Result<Function, Error> {
    let mut function = function.clone();
    session.enable_counts();
    pipeline.run_observed(&mut function, &mut session.context(module), &mut Intervals)?;
    Ok(function)
}

/// How often the transformation `name` has fired.
pub fn count(session: &Session, name: &str) -> u64 {
    session.counts().find(|(transform, _)| transform.name() == name).map_or(0, |(_, count)| count)
}

/// Fails if there are `faults`, and shows the shortest, which is the easiest to study.
#[track_caller]
pub fn assert_no_faults(faults: &[String]) {
    if let Some(shortest) = faults.iter().min_by_key(|fault| fault.len()) {
        panic!("{} faults; the shortest is {shortest}", faults.len());
    }
}
