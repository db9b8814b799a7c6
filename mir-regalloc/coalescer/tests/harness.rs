//! Runs the three passes with every check on.

use std::sync::Arc;

use mir_coalescer::{Coalescer, CoalescerHooks};
use mir_core::{Context, Error, Function, Module, Observer, Pass, Pipeline, Properties, RunOptions, Session};
use mir_liveness::Liveness;
use mir_two_address::{PhiElimination, TwoAddress, TwoAddressHooks};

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

pub(crate) fn passes(hooks: Arc<impl TwoAddressHooks + CoalescerHooks + 'static>) -> Vec<Box<dyn Pass>> {
    vec![Box::new(PhiElimination::new()), Box::new(TwoAddress::new(hooks.clone())), Box::new(Coalescer::new(hooks))]
}

/// A pipeline of `passes` that verifies, and ends after `last`.
pub(crate) fn pipeline(passes: Vec<Box<dyn Pass>>, last: &str) -> Pipeline {
    let mut options = RunOptions::default();
    options.verify = true;
    options.stop_after = Some(last.into());
    let pipeline = Pipeline::new(Properties::SSA | Properties::SELECTED, passes);
    pipeline.and_then(|pipeline| pipeline.with_options(&options)).expect("the passes are in order")
}

pub(crate) fn run(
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

pub(crate) fn count(session: &Session, name: &str) -> u64 {
    session.counts().find(|(transform, _)| transform.name() == name).map_or(0, |(_, count)| count)
}

#[track_caller]
pub(crate) fn assert_no_faults(faults: &[String]) {
    if let Some(shortest) = faults.iter().min_by_key(|fault| fault.len()) {
        panic!("{} faults; the shortest is {shortest}", faults.len());
    }
}
