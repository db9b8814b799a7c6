//! One run of a pass: what it needs and changes, and what may be done around it.

use std::time::{Duration, Instant};

use super::{Dump, Observer};
use crate::{Context, Error, Function, Pass, Properties};

/// What a pass says of itself. It is asked once, and not for each function.
#[derive(Clone, Copy)]
pub(super) struct Contract {
    requires: Properties,
    pub(super) precedes: Properties,
    establishes: Properties,
    breaks: Properties,
    pub(super) is_optional: bool,
}

impl Contract {
    pub(super) fn of(pass: &dyn Pass) -> Self {
        Self {
            requires: pass.requires(),
            precedes: pass.precedes(),
            establishes: pass.establishes(),
            breaks: pass.breaks(),
            is_optional: pass.is_optional(),
        }
    }

    #[inline]
    pub(super) fn admits(self, holding: Properties) -> bool {
        holding.contains(self.requires) && !holding.intersects(self.precedes)
    }

    /// Why the pass cannot run where `holding` holds.
    #[cold]
    pub(super) fn objection(self, holding: Properties) -> String {
        let first_name = |properties: Properties| properties.iter_names().next().map(|(name, _)| name);
        match first_name(self.requires - holding) {
            Some(missing) => format!("it needs the property {missing}, which does not hold"),
            None => format!("it must run before {} holds", first_name(self.precedes & holding).unwrap_or_default()),
        }
    }

    #[inline]
    pub(super) fn properties_after(self, before: Properties) -> Properties {
        (before - self.breaks) | self.establishes
    }
}

/// One run of a pass in the list.
pub(super) struct Step {
    pub(super) pass: Box<dyn Pass>,
    pub(super) contract: Contract,
    /// Its name, with the number of earlier runs if there are any.
    pub(super) label: String,
    /// The properties that hold for the first time after it.
    pub(super) first_established: Properties,
    pub(super) is_printed: bool,
    pub(super) is_disabled: bool,
    pub(super) time: Duration,
}

/// What is done around each pass.
#[derive(Clone, Copy)]
pub(super) struct Watch {
    pub(super) verifies: bool,
    pub(super) is_timed: bool,
    pub(super) is_traced: bool,
}

impl Step {
    #[inline]
    pub(super) fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        if self.is_disabled || (!context.is_optimising && self.contract.is_optional) {
            self.pass.skip(function, context)?;
        } else {
            self.pass.run(function, context)?;
        }
        function.properties = self.contract.properties_after(function.properties);
        function.settle_variables();
        Ok(())
    }

    /// As [`Self::run`], with all that may be asked for around a pass.
    #[inline(never)]
    pub(super) fn run_watched(
        &mut self,
        function: &mut Function,
        context: &mut Context<'_>,
        observer: &mut dyn Observer,
        Watch { verifies, is_timed, is_traced }: Watch,
    ) -> Result<(), Error> {
        observer.before(&*self.pass, function, context)?;

        let span = is_traced.then(|| tracing::info_span!("pass", name = self.pass.name()).entered());
        let start = is_timed.then(Instant::now);
        let outcome = self.run(function, context);
        if let Some(start) = start {
            self.time += start.elapsed();
        }
        drop(span);
        outcome?;

        // The dump comes before the verifier, so that a broken function can still be seen.
        if self.is_printed {
            let text = format!("; after {}{}", self.label, crate::text::print_function(function, context.module()));
            context.publish(Dump { pass: self.pass.name(), text });
        }
        if verifies {
            function.verify(context.module())?;
        }
        observer.after(&*self.pass, function, context)
    }
}
