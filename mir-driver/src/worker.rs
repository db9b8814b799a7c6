//! One thread's buffers and pipelines, and the way of one function through them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use mir_core::{Attributes, Error, Function, Module, Pipeline, Properties, Session, text};
use mir_llvm::BodyReader;
use mir_target::Target;
use mir_target::emit::FunctionEmitter;
use mir_target::legalise::Legalise;

use crate::blame::GivenCode;
use crate::checker::{Checker, LatePasses};
use crate::dot;
use crate::guards::caught;
use crate::inlining::{Held, Phase, Store};
use crate::options::{Format, Options};
use crate::outcome::{Notes, Outcome, Product};
use crate::setup::{Setup, encoder_of};
use crate::source::Source;
use crate::statistics::Statistics;

/// A worker keeps the passes of this many processors. An input may name any number of them.
const MAX_PROCESSORS: usize = 32;
/// For a larger function the passes are made anew after each has run, so that the next reuses the memory of its buffers.
/// Together they would hold hundreds of megabytes, all of which the system must clear first.
const MAX_INSTS_FOR_KEPT_BUFFERS: usize = 100_000;

/// One function to compile.
pub(crate) struct Request<'a> {
    pub(crate) source: &'a Source,
    /// The text that `source` was read from.
    pub(crate) text: &'a [u8],
    pub(crate) index: usize,
    pub(crate) format: Format,
    pub(crate) phase: Phase,
    /// The module's functions, while they are being optimised.
    pub(crate) store: Option<&'a Store>,
}

/// A worker's passes for one triple, processor and list of features.
struct Processor {
    triple: String,
    cpu: Arc<str>,
    features: Arc<str>,
    target: Target,
    pipeline: Pipeline,
    /// The legaliser alone, for a function that is given as legal.
    legaliser: Pipeline,
    late_passes: Option<LatePasses>,
}

impl Processor {
    fn new(setup: &Setup, triple: &str, attributes: &Attributes) -> Result<Self, Error> {
        let target = setup.targets.configure(triple, &attributes.cpu, &attributes.features)?;
        Ok(Self {
            triple: triple.into(),
            cpu: attributes.cpu.clone(),
            features: attributes.features.clone(),
            pipeline: setup.pipeline_for(&target)?,
            legaliser: Pipeline::new(Properties::SSA, vec![Box::new(Legalise::new(target.legality.clone()))])?,
            late_passes: LatePasses::of(&target),
            target,
        })
    }

    fn serves(&self, triple: &str, attributes: &Attributes) -> bool {
        self.cpu == attributes.cpu && self.features == attributes.features && self.triple == triple
    }
}

/// The times of what is no pass, and the figures of passes that a worker no longer has.
#[derive(Default)]
struct Ledger {
    is_timed: bool,
    statistics: Statistics,
}

impl Ledger {
    fn timed<T>(&mut self, phase: &'static str, work: impl FnOnce() -> T) -> T {
        let _span = tracing::info_span!("phase", name = phase).entered();
        let start = self.is_timed.then(Instant::now);
        let result = work();
        self.statistics.add_times(start.map(|start| (phase, start.elapsed())));
        result
    }

    /// The times of the passes of `processor`, if times are wanted.
    fn times_of<'a>(&self, processor: &'a Processor) -> impl Iterator<Item = (&'a str, Duration)> + use<'a> {
        self.is_timed.then(|| processor.pipeline.times()).into_iter().flatten()
    }
}

#[derive(Default)]
pub(crate) struct Worker {
    reader: BodyReader,
    function: Function,
    session: Session,
    processors: Vec<Processor>,
    emitter: FunctionEmitter,
    ledger: Ledger,
}

impl Worker {
    pub(crate) fn new(options: &Options) -> Self {
        let mut worker = Self::default();
        worker.ledger.is_timed = options.run.time;
        options.disabled.iter().for_each(|name| worker.session.disable(name));
        if options.counts {
            worker.session.enable_counts();
        }
        worker
    }

    /// Does `work`, which traces and times know as `phase`.
    pub(crate) fn timed<T>(&mut self, phase: &'static str, work: impl FnOnce() -> T) -> T {
        self.ledger.timed(phase, work)
    }

    /// Adds the counts and times of all that this worker has done.
    pub(crate) fn add_to(&self, statistics: &mut Statistics) {
        statistics.add_counts(self.ledger.statistics.counts().chain(self.session.counts()));
        statistics.add_times(self.ledger.statistics.times());
        statistics.add_times(self.processors.iter().flat_map(|processor| self.ledger.times_of(processor)));
    }

    pub(crate) fn compile(&mut self, setup: &Setup, request: &Request<'_>) -> Outcome {
        let mut target_warnings = Vec::new();
        let product = caught(|| self.run(setup, request, &mut target_warnings));
        let notes = self.take_notes(request.source.module());
        if product.is_err() {
            // A pass that stopped half way may have left anything in its buffers.
            let mut fresh = Self::new(&setup.options);
            self.add_to(&mut fresh.ledger.statistics);
            *self = fresh;
        }
        Outcome { product, notes, target_warnings }
    }

    fn take_notes(&mut self, module: &Module) -> Notes {
        let mut warnings = self.reader.take_warnings();
        let of_passes = self.session.take_warnings().into_iter();
        warnings.extend(of_passes.map(|warning| warning.with_source_position(&self.function, module)));
        let dumps = self.session.take_published();
        let loops = self.session.take_published();
        Notes { warnings, dumps, loops, published: self.session.take_all_published() }
    }

    /// The place in `processors` of the one for the current function.
    fn find_processor(&mut self, setup: &Setup, triple: &str) -> Result<usize, Error> {
        let attributes = &self.function.attributes;
        if let Some(place) = self.processors.iter().position(|processor| processor.serves(triple, attributes)) {
            return Ok(place);
        }
        if self.processors.len() == MAX_PROCESSORS {
            let oldest = self.processors.remove(0);
            let times = self.ledger.times_of(&oldest);
            self.ledger.statistics.add_times(times);
        }
        self.processors.push(Processor::new(setup, triple, attributes)?);
        Ok(self.processors.len() - 1)
    }

    /// Reads the function, runs the passes on it and emits it.
    fn run(
        &mut self,
        setup: &Setup,
        request: &Request<'_>,
        target_warnings: &mut Vec<Error>,
    ) -> Result<Product, Error> {
        let Request { source, text, index, format, phase, store } = *request;
        let module = source.module();
        match store {
            Some(store) => self.function.copy_from(&store.take_prepared(index)),
            None => self.ledger.timed("read", || source.load(text, index, &mut self.reader, &mut self.function))?,
        }
        setup.apply_options(&mut self.function.attributes);

        let place =
            self.find_processor(setup, &module.triple).map_err(|error| locate(error, &self.function, module))?;
        let Processor { target, pipeline, legaliser, late_passes, .. } = &mut self.processors[place];
        let function = &mut self.function;
        target_warnings.extend(target.warnings.iter().map(|warning| locate(warning.clone(), function, module)));
        adopt_isa(function, module, target)?;

        let given = source.given_function(index).and_then(|given| GivenCode::new(given, module, target));
        let mut checker = Checker::new(setup.options.run.verify, given.is_some(), late_passes.as_ref());
        let bodies = store.map(|store| store.seen_from(index));
        let mut context = self.session.context(module);
        if let Some(bodies) = &bodies {
            context = context.with_bodies(bodies);
        }
        // A copy that is there only to be inlined is never compiled.
        let is_copy = phase == Phase::Finish && !module[function.symbol].is_defined();
        let passes = if is_copy { 0..0 } else { phase.passes(pipeline, &setup.options) };
        let mut run_passes = || {
            // The selector trusts a claim to be legal, and the verifier cannot test it without a target. So such a
            // function is legalised once more, which changes nothing if the claim is true.
            if function.properties.contains(Properties::LEGAL) && !function.properties.contains(Properties::SELECTED) {
                function.properties.remove(Properties::LEGAL);
                legaliser.run(function, &mut context)?;
            }
            if function.inst_count() <= MAX_INSTS_FOR_KEPT_BUFFERS || !setup.can_renew_passes() {
                return pipeline.run_part(passes.clone(), function, &mut context, &mut checker);
            }
            for place in passes.clone() {
                pipeline.run_part(place..place + 1, function, &mut context, &mut checker)?;
                let used = std::mem::replace(pipeline, setup.pipeline_for(target)?);
                self.ledger.statistics.add_times(used.times().filter(|_| self.ledger.is_timed));
            }
            Ok(())
        };
        run_passes().map_err(|error| match &given {
            Some(given) => given.explain(error),
            None => error,
        })?;

        if matches!(phase, Phase::Prepare | Phase::Optimise) {
            return Ok(Product::Held(Some(Box::new(self.ledger.timed("hold", || Held::of(function, module))))));
        }
        let emit = || match format {
            Format::Object | Format::Assembly if !function.properties.contains(Properties::FRAMED) => {
                Err(Error::input("only IR can be written before the last pass has run"))
            }
            Format::Object | Format::Assembly => {
                let emitted = self.emitter.emit(encoder_of(target)?, module, function, &setup.emit_options(format))?;
                Ok(Product::Emitted(Box::new(emitted)))
            }
            Format::Mir => Ok(Product::Text(text::print_function(function, module))),
            Format::Dot => Ok(Product::Text(dot::draw(function, module))),
            Format::Json => Ok(Product::Function(Box::new(function.clone()))),
        };
        self.ledger.timed("emit", || caught(emit)).map_err(|error| {
            let name = module[function.symbol].name();
            let error = locate(error, function, module).within(format_args!("in function `{name}`"));
            match &given {
                Some(given) => given.explain_emission(error, function),
                None => error,
            }
        })
    }
}

/// `error` with the place of `function` unless it has one of its own, and with the source line of that place.
fn locate(error: Error, function: &Function, module: &Module) -> Error {
    error.at(function.location).with_source_position(function, module)
}

/// Gives `function` the tables of `target`. It fails if the function was selected for another architecture.
fn adopt_isa(function: &mut Function, module: &Module, target: &Target) -> Result<(), Error> {
    if Arc::ptr_eq(function.isa(), &target.isa) {
        return Ok(());
    }
    if function.properties.contains(Properties::SELECTED) && function.isa().name() != target.isa.name() {
        let message = format!("the function is for `{}`, not for `{}`", function.isa().name(), module.triple);
        return Err(locate(Error::input(message), function, module));
    }
    function.set_isa(target.isa.clone());
    Ok(())
}
