//! The runner of a list of passes: it owns tracing, timing, dumps, verification and the context of errors.
//!
//! Each pass states the [`Properties`] that it requires, establishes and breaks. Building a pipeline plays those
//! through the list, so a pass that is out of order is refused before any function is compiled. A saved function
//! carries its properties, which tell the runner where to resume it.

mod step;

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use crate::{Context, Error, Function, FunctionFlags, Pass, Properties, Transform};
use step::{Contract, Step, Watch};

/// Which passes of a [`Pipeline`] run, and what happens around each.
///
/// A pass that is listed several times is told apart as in llc: `name` is its first run, and `name,1` its second.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RunOptions {
    /// Begin after this pass. If unset, a function begins after the last pass that its properties show to be done.
    pub start_after: Option<String>,
    /// End after this pass.
    pub stop_after: Option<String>,
    /// Run only these passes, in this order.
    pub run_passes: Vec<String>,
    /// Publish a [`Dump`] after each run of these passes; `all` stands for every pass.
    pub print_after: Vec<String>,
    /// Run the verifier after each pass.
    pub verify: bool,
    /// Measure [`Pipeline::times`].
    pub time: bool,
}

/// A function's text after one pass. [`Session::take_published`](crate::Session::take_published) hands them out.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dump {
    /// The pass.
    pub pass: &'static str,
    /// A comment that names the pass, then the function.
    pub text: String,
}

/// Looks at a function between passes. An error ends the run, and is reported as the pass's.
pub trait Observer {
    /// Whether it would do nothing around any pass, and so need not be called. It is asked once for each function.
    fn is_idle(&self) -> bool {
        false
    }

    /// Called just before `pass` runs.
    fn before(&mut self, _pass: &dyn Pass, _function: &Function, _context: &mut Context<'_>) -> Result<(), Error> {
        Ok(())
    }

    /// Called after `pass` has run, with the function's properties updated and, if asked for, the function verified.
    fn after(&mut self, _pass: &dyn Pass, _function: &Function, _context: &mut Context<'_>) -> Result<(), Error> {
        Ok(())
    }
}

impl Observer for () {
    fn is_idle(&self) -> bool {
        true
    }
}

/// A list of passes whose order has been checked. Each worker has its own, as passes own their buffers.
pub struct Pipeline {
    steps: Vec<Step>,
    /// The places in `steps` of the passes to run.
    chosen: Vec<usize>,
    /// Whether a function starts where its properties say, and not at a pass that the options name.
    skips_what_is_done: bool,
    verifies: bool,
    is_timed: bool,
}

impl Pipeline {
    /// The pipeline of `passes`, for functions of which `initial` holds. It fails if a pass is out of order.
    pub fn new(initial: Properties, passes: Vec<Box<dyn Pass>>) -> Result<Self, Error> {
        let mut steps = Vec::<Step>::with_capacity(passes.len());
        let mut holding = initial;
        let mut ever_held = initial;
        for pass in passes {
            let contract = Contract::of(&*pass);
            if !contract.admits(holding) {
                return Err(Error::internal(format!("{}: {}", pass.name(), contract.objection(holding))));
            }
            holding = contract.properties_after(holding);
            let label = match steps.iter().filter(|step| step.pass.name() == pass.name()).count() {
                0 => pass.name().into(),
                earlier => format!("{},{earlier}", pass.name()),
            };
            let first_established = holding - ever_held;
            ever_held |= holding;
            steps.push(Step {
                pass,
                contract,
                label,
                first_established,
                is_printed: false,
                is_disabled: false,
                time: Duration::ZERO,
            });
        }
        let chosen = (0..steps.len()).collect();
        Ok(Self { steps, chosen, skips_what_is_done: true, verifies: false, is_timed: false })
    }

    /// The pipeline with `options` in force. It fails if they name a pass that it does not have.
    pub fn with_options(mut self, options: &RunOptions) -> Result<Self, Error> {
        self.chosen = if options.run_passes.is_empty() {
            self.span(options)?.collect()
        } else if options.start_after.is_some() || options.stop_after.is_some() {
            return Err(Error::input("a list of passes to run cannot be combined with a pass to start or stop after"));
        } else {
            options.run_passes.iter().map(|label| self.find(label)).collect::<Result<_, _>>()?
        };
        for label in options.print_after.iter().filter(|&label| label != "all") {
            self.find(label)?;
        }
        for step in &mut self.steps {
            let names_it = |label: &String| ["all", step.pass.name(), &step.label].contains(&label.as_str());
            step.is_printed = options.print_after.iter().any(names_it);
        }
        self.skips_what_is_done = options.start_after.is_none() && options.run_passes.is_empty();
        self.verifies = options.verify;
        self.is_timed = options.time;
        Ok(self)
    }

    /// Switches off every run of the pass `name`, or one run such as `name,1`. It fails if there is no such pass, or
    /// if the pass is not [optional](Pass::is_optional).
    pub fn disable(&mut self, name: &str) -> Result<(), Error> {
        let named = self.find(name)?;
        for (place, step) in self.steps.iter_mut().enumerate() {
            if place != named && step.pass.name() != name {
                continue;
            }
            if !step.contract.is_optional {
                let reason = match step.first_established.iter_names().next() {
                    Some((property, _)) => format!("what follows needs the property {property}, which it establishes"),
                    None => "it is no optimisation, and the code would not be complete without it".into(),
                };
                return Err(Error::input(format!("the pass `{name}` cannot be switched off: {reason}")));
            }
            step.is_disabled = true;
        }
        Ok(())
    }

    fn span(&self, options: &RunOptions) -> Result<Range<usize>, Error> {
        let place_after = |label: &String| self.find(label).map(|place| place + 1);
        let start = options.start_after.as_ref().map_or(Ok(0), place_after)?;
        let end = options.stop_after.as_ref().map_or(Ok(self.steps.len()), place_after)?;
        if start > end {
            return Err(Error::input("the pass to stop after comes before the pass to start after"));
        }
        Ok(start..end)
    }

    fn find(&self, label: &str) -> Result<usize, Error> {
        let wanted = label.strip_suffix(",0").unwrap_or(label);
        self.names().position(|name| name == wanted).ok_or_else(|| {
            let known = self.names().collect::<Vec<_>>().join(" ");
            Error::input(format!("there is no pass `{label}`; the passes are: {known}"))
        })
    }

    /// The names by which [`RunOptions`] knows the passes, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.steps.iter().map(|step| step.label.as_str())
    }

    /// The passes, in the order of [`Self::names`].
    pub fn passes(&self) -> impl Iterator<Item = &dyn Pass> {
        self.steps.iter().map(|step| &*step.pass)
    }

    /// The transformations of all passes. Those of a pass that is listed twice come twice.
    pub fn transforms(&self) -> impl Iterator<Item = Transform> {
        self.steps.iter().flat_map(|step| step.pass.transforms()).copied()
    }

    /// The time spent in each pass so far, in order.
    pub fn times(&self) -> impl Iterator<Item = (&str, Duration)> {
        self.steps.iter().map(|step| (step.label.as_str(), step.time))
    }

    /// Runs the passes on `function`. A pass that panics gives an internal error that names it and the function.
    pub fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        self.run_observed(function, context, &mut ())
    }

    /// As [`Self::run`], and shows the function to `observer` around each pass.
    pub fn run_observed(
        &mut self,
        function: &mut Function,
        context: &mut Context<'_>,
        observer: &mut dyn Observer,
    ) -> Result<(), Error> {
        self.run_part(0..self.steps.len(), function, context, observer)
    }

    /// As [`Self::run_observed`], for only the passes at those places of [`Self::names`].
    pub fn run_part(
        &mut self,
        places: Range<usize>,
        function: &mut Function,
        context: &mut Context<'_>,
        observer: &mut dyn Observer,
    ) -> Result<(), Error> {
        let name = context.module().symbols().get(function.symbol).map_or("", |symbol| symbol.name());
        let _span = tracing::info_span!("function", name).entered();
        // The one place that decides between -O0 and -O2: passes are skipped here, or ask the context.
        context.is_optimising = !function.attributes.flags.contains(FunctionFlags::NO_OPTIMISATION);
        let start = if self.skips_what_is_done { self.first_undone(function.properties) } else { 0 };
        let is_traced = tracing::Level::INFO <= tracing::level_filters::LevelFilter::current();
        let watch = Watch { verifies: self.verifies, is_timed: self.is_timed, is_traced };
        let is_watched = self.verifies || self.is_timed || is_traced || !observer.is_idle();
        let places = places.start.max(start)..places.end;
        let mut current = 0;
        let run_all = AssertUnwindSafe(|| {
            for &place in self.chosen.iter().filter(|place| places.contains(place)) {
                current = place;
                let step = &mut self.steps[place];
                // The order of the list was checked, so a mismatch comes from the input or from the choice of passes.
                if !step.contract.admits(function.properties) {
                    return Err(Error::input(step.contract.objection(function.properties)));
                }
                if is_watched || step.is_printed {
                    step.run_watched(function, context, observer, watch)?;
                } else {
                    step.run(function, context)?;
                }
            }
            Ok(())
        });
        // A panic may leave the function half edited, which is safe because the error ends its compilation.
        let outcome = catch_unwind(run_all).unwrap_or_else(|payload| Err(Error::of_panic(&*payload)));
        outcome.map_err(|error| {
            let error = error.at(function.location).with_source_position(function, context.module());
            error.within(format_args!("in function `{name}`, pass {}", self.steps[current].label))
        })
    }

    /// The place of the first pass that a function with those properties has still to go through. A pass lies behind
    /// it if the pass can no longer run, or if all that the pass brings about holds already.
    fn first_undone(&self, properties: Properties) -> usize {
        let is_done = |step: &Step| {
            properties.intersects(step.contract.precedes)
                || !step.first_established.is_empty() && properties.contains(step.first_established)
        };
        self.steps.iter().rposition(is_done).map_or(0, |place| place + 1)
    }
}
