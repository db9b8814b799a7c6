//! The checks that the driver adds between passes.

use std::sync::Arc;

use mir_check::{Semantics, Snapshot, check_rewrite};
use mir_core::{Context, Error, Function, Observer, Pass, Properties};
use mir_target::{Stage, Target};

/// A target's own passes on allocated code, and what is needed to check them.
pub(crate) struct LatePasses {
    names: Vec<&'static str>,
    semantics: Arc<dyn Semantics>,
}

impl LatePasses {
    /// There are none to check if the target does not explain its instructions.
    pub(crate) fn of(target: &Target) -> Option<Self> {
        let passes = [Stage::Allocated, Stage::Framed].into_iter().flat_map(|stage| target.passes(stage));
        Some(Self { semantics: target.semantics.clone()?, names: passes.map(|pass| pass.name()).collect() })
    }
}

pub(crate) struct Checker<'a> {
    /// Whether it proves that the allocated function reads the same values as the last SSA form of it.
    checks_allocation: bool,
    /// Whether it runs the verifier after each pass.
    verifies: bool,
    snapshot: Option<Snapshot>,
    /// The passes that must keep the meaning of allocated code.
    late_passes: Option<&'a LatePasses>,
    /// The function as it was before the one of them that is running.
    before_late_pass: Option<Function>,
}

impl<'a> Checker<'a> {
    /// Code that was given with a target's instructions is verified even if the user does not ask for that: a flaw in
    /// it may show only in what a pass makes of it, and must not reach the encoder.
    pub(crate) fn new(user_verifies: bool, has_given_target_code: bool, late_passes: Option<&'a LatePasses>) -> Self {
        // If the user asks, the pipeline runs the verifier itself.
        Self {
            checks_allocation: user_verifies,
            verifies: has_given_target_code && !user_verifies,
            snapshot: None,
            late_passes: late_passes.filter(|_| user_verifies),
            before_late_pass: None,
        }
    }
}

impl Observer for Checker<'_> {
    fn is_idle(&self) -> bool {
        !self.checks_allocation && !self.verifies
    }

    fn before(&mut self, pass: &dyn Pass, function: &Function, _: &mut Context<'_>) -> Result<(), Error> {
        if !self.checks_allocation {
            return Ok(());
        }
        let ends_ssa = (pass.breaks() & function.properties).contains(Properties::SSA);
        if ends_ssa {
            self.snapshot = Some(Snapshot::new(function));
        }
        let is_late = self.late_passes.is_some_and(|late| late.names.contains(&pass.name()));
        if is_late && function.properties.contains(Properties::ALLOCATED) {
            self.before_late_pass = Some(function.clone());
        }
        Ok(())
    }

    fn after(&mut self, _: &dyn Pass, function: &Function, context: &mut Context<'_>) -> Result<(), Error> {
        if self.verifies {
            function.verify(context.module())?;
        }
        // Both are large, and this runs after every pass, so they are read in place.
        if let (Some(old), Some(late)) = (&self.before_late_pass, self.late_passes) {
            let outcome = check_rewrite(old, function, context.module(), &*late.semantics);
            self.before_late_pass = None;
            outcome?;
        }
        if let Some(snapshot) = self.snapshot.as_ref().filter(|_| function.properties.contains(Properties::ALLOCATED)) {
            let outcome = snapshot.check(function);
            self.snapshot = None;
            outcome?;
        }
        Ok(())
    }
}
