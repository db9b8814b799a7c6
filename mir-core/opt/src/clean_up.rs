//! What makes use of new constants: the answer to a late question, or the counter of an unrolled loop.
//!
//! Few functions get any, so the pass that makes them runs this list itself, and no other function pays for it.

use mir_core::{Context, Error, Function, Pass};

use crate::{DeadCode, NumberValues, PromoteSlots, Simplify, SimplifyFlow};

#[derive(Default)]
pub(crate) struct CleanUp {
    /// Empty until a function needs them.
    passes: Vec<Box<dyn Pass>>,
}

impl CleanUp {
    /// Like a pipeline, it skips a function that is not optimised, and the passes that are switched off.
    pub(crate) fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        if !context.is_optimising() {
            return Ok(());
        }
        if self.passes.is_empty() {
            self.passes = vec![
                Box::new(Simplify::default()),
                Box::new(SimplifyFlow::default()),
                Box::new(PromoteSlots::default()),
                Box::new(NumberValues::default()),
                Box::new(Simplify::default()),
                Box::new(SimplifyFlow::default()),
                Box::new(DeadCode::default()),
            ];
        }
        for pass in &mut self.passes {
            if context.allows_pass(&**pass) {
                pass.run(function, context)?;
            }
        }
        Ok(())
    }
}
