//! What makes use of new constants: the answer to a late question, or the counter of an unrolled loop.
//!
//! Few functions get any, so the pass that makes them runs this list itself, and no other function pays for it.

use mir_core::{BlockOrder, Context, Error, Function, Pass};

use crate::{DeadCode, NumberValues, PromoteSlots, Simplify, SimplifyFlow};

#[derive(Default)]
pub(crate) struct CleanUp {
    simplify: Simplify,
    flow: SimplifyFlow,
    promote: PromoteSlots,
    number: NumberValues,
    dead_code: DeadCode,
}

/// Like a pipeline, it skips a function that is not optimised, and the passes that are switched off.
fn run_all(passes: &mut [&mut dyn Pass], function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
    for pass in passes {
        if context.is_optimising() && context.allows_pass(&**pass) {
            pass.run(function, context)?;
        }
    }
    Ok(())
}

impl CleanUp {
    pub(crate) fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        self.spread_constants(function, context)?;
        self.tidy(function, context)
    }

    /// As [`Self::run`], but leaves the tidying of a function with loops to the passes on those.
    pub(crate) fn run_among_loops(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        self.spread_constants(function, context)?;
        if context.analysis::<BlockOrder>(function).has_loop() { Ok(()) } else { self.tidy(function, context) }
    }

    fn spread_constants(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        run_all(&mut [&mut self.simplify, &mut self.flow, &mut self.promote, &mut self.number], function, context)
    }

    fn tidy(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        run_all(&mut [&mut self.simplify, &mut self.flow, &mut self.dead_code], function, context)
    }
}
