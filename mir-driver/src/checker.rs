//! The checks that the driver adds between passes.

use mir_check::Snapshot;
use mir_core::{Context, Error, Function, Observer, Pass, Properties};

pub(crate) struct Checker {
    /// Whether it proves that the allocated function reads the same values as the last SSA form of it.
    checks_allocation: bool,
    /// Whether it runs the verifier after each pass.
    verifies: bool,
    snapshot: Option<Snapshot>,
}

impl Checker {
    /// Code that was given with a target's instructions is verified even if the user does not ask for that: a flaw in
    /// it may show only in what a pass makes of it, and must not reach the encoder.
    pub(crate) fn new(user_verifies: bool, has_given_target_code: bool) -> Self {
        // If the user asks, the pipeline runs the verifier itself.
        Self { checks_allocation: user_verifies, verifies: has_given_target_code && !user_verifies, snapshot: None }
    }
}

impl Observer for Checker {
    fn before(&mut self, pass: &dyn Pass, function: &Function, _: &mut Context<'_>) -> Result<(), Error> {
        let ends_ssa = (pass.breaks() & function.properties).contains(Properties::SSA);
        if self.checks_allocation && ends_ssa {
            self.snapshot = Some(Snapshot::new(function));
        }
        Ok(())
    }

    fn after(&mut self, _: &dyn Pass, function: &Function, context: &mut Context<'_>) -> Result<(), Error> {
        if self.verifies {
            function.verify(context.module())?;
        }
        match self.snapshot.take_if(|_| function.properties.contains(Properties::ALLOCATED)) {
            Some(snapshot) => snapshot.check(function),
            None => Ok(()),
        }
    }
}
