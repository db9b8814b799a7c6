//! One thread's buffers and pipelines, and the way of one function through them.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Instant;

use mir_check::Snapshot;
use mir_core::{
    Context, Error, ErrorKind, Function, FunctionFlags, Module, Observer, Pass, Pipeline, Properties, Session, text,
};
use mir_llvm::BodyReader;
use mir_target::Target;
use mir_target::emit::FunctionEmitter;

use crate::compiled::{Notes, Product, emit_options, encoder_of};
use crate::queue::{Job, lock};
use crate::{Compiler, Format, Level, Options, Statistics, dot};

/// The pipeline for one processor.
struct Line {
    triple: String,
    cpu: Arc<str>,
    features: Arc<str>,
    target: Target,
    pipeline: Pipeline,
}

#[derive(Default)]
pub(crate) struct Worker {
    reader: BodyReader,
    function: Function,
    session: Session,
    lines: Vec<Line>,
    emitter: FunctionEmitter,
    /// The times of what is no pass, if times are wanted.
    phases: Option<Statistics>,
}

/// Runs `work`, and turns its panic into an internal error.
pub(crate) fn caught<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| Err(Error::of_panic(&*payload)))
}

fn timed<T>(phases: &mut Option<Statistics>, phase: &'static str, work: impl FnOnce() -> T) -> T {
    let _span = tracing::info_span!("phase", name = phase).entered();
    let Some(phases) = phases else { return work() };
    let start = Instant::now();
    let result = work();
    phases.add_time(phase, start.elapsed());
    result
}

impl Worker {
    pub(crate) fn new(options: &Options) -> Self {
        let mut worker = Self { phases: options.run.time.then(Statistics::default), ..Self::default() };
        options.disabled.iter().for_each(|name| worker.session.disable(name));
        if options.counts {
            worker.session.enable_counts();
        }
        worker
    }

    pub(crate) fn timed<T>(&mut self, phase: &'static str, work: impl FnOnce() -> T) -> T {
        timed(&mut self.phases, phase, work)
    }

    pub(crate) fn add_to(&self, statistics: &mut Statistics) {
        self.session.counts().for_each(|(transform, count)| statistics.add_count(transform, count));
        if let Some(phases) = &self.phases {
            let passes = self.lines.iter().flat_map(|line| line.pipeline.times());
            phases.times().chain(passes).for_each(|(name, time)| statistics.add_time(name, time));
        }
    }

    pub(crate) fn compile(&mut self, compiler: &Compiler, job: &Job, index: usize) -> (Result<Product, Error>, Notes) {
        let mut target_warnings = Vec::new();
        let product = caught(|| self.run(compiler, job, index, &mut target_warnings));
        let mut notes = Notes::take(&mut self.session);
        notes.warnings.append(&mut self.reader.take_warnings());
        notes.target_warnings = target_warnings;
        if product.is_err() {
            // A pass that stopped half way may have left anything in its buffers.
            self.add_to(&mut lock(&compiler.statistics));
            *self = Self::new(&compiler.options);
        }
        (product, notes)
    }

    /// The place in `lines` of the pipeline for the current function.
    fn find_line(&mut self, compiler: &Compiler, module: &Module) -> Result<usize, Error> {
        let (cpu, features) = (&self.function.attributes.cpu, &self.function.attributes.features);
        let fits = |line: &Line| line.cpu == *cpu && line.features == *features && line.triple == module.triple;
        if let Some(place) = self.lines.iter().position(fits) {
            return Ok(place);
        }
        const MOST_LINES: usize = 32;
        if self.lines.len() == MOST_LINES
            && let (evicted, Some(phases)) = (self.lines.remove(0), &mut self.phases)
        {
            evicted.pipeline.times().for_each(|(name, time)| phases.add_time(name, time));
        }
        let target = compiler.targets.configure(&module.triple, cpu, features)?;
        let pipeline = compiler.pipeline_for(&target)?;
        self.lines.push(Line {
            triple: module.triple.clone(),
            cpu: cpu.clone(),
            features: features.clone(),
            target,
            pipeline,
        });
        Ok(self.lines.len() - 1)
    }

    fn run(
        &mut self,
        compiler: &Compiler,
        job: &Job,
        index: usize,
        warnings: &mut Vec<Error>,
    ) -> Result<Product, Error> {
        let (module, options) = (job.source.module(), &compiler.options);
        timed(&mut self.phases, "read", || job.source.load(&job.text, index, &mut self.reader, &mut self.function))?;
        compiler.override_processor(&mut self.function.attributes);
        if options.level == Level::Quick {
            self.function.attributes.flags.insert(FunctionFlags::NO_OPTIMISATION);
        }
        let line = self.find_line(compiler, module).map_err(|error| error.at(self.function.location))?;
        let (Line { target, pipeline, .. }, function) = (&mut self.lines[line], &mut self.function);
        warnings.extend(target.warnings.iter().map(|warning| warning.clone().at(function.location)));
        if !Arc::ptr_eq(function.isa(), &target.isa) {
            if function.properties.contains(Properties::SELECTED) && function.isa().name() != target.isa.name() {
                let message = format!("the function is for `{}`, not for `{}`", function.isa().name(), module.triple);
                return Err(Error::input(message).at(function.location));
            }
            function.set_isa(target.isa.clone());
        }
        let came_selected = job.source.has_target_code(index);
        let blame = |error| if came_selected { blame_selected_input(error) } else { error };
        let verifies = came_selected && !options.run.verify;
        let mut checker = Checker { is_on: options.run.verify, verifies, snapshot: None };
        pipeline.run_observed(function, &mut self.session.context(module), &mut checker).map_err(blame)?;

        let emit = || match job.format {
            Format::Object | Format::Assembly if !function.properties.contains(Properties::FRAMED) => {
                Err(Error::input("only IR can be written before the last pass has run"))
            }
            Format::Object | Format::Assembly => {
                let options = emit_options(options, job.format);
                self.emitter.emit(encoder_of(target)?, module, function, &options).map(Box::new).map(Product::Emitted)
            }
            Format::Mir => Ok(Product::Text(text::print_function(function, module))),
            Format::Dot => Ok(Product::Text(dot::draw(function, module))),
            Format::Json => Ok(Product::Function(Box::new(function.clone()))),
        };
        timed(&mut self.phases, "emit", || caught(emit)).map_err(|error| {
            blame(error).at(function.location).within(format_args!("in function `{}`", module[function.symbol].name()))
        })
    }
}

/// A target has rules for its code that no table states, such as which registers it can copy between. A function that
/// was selected elsewhere may break them, which shows only in what a pass or the encoder makes of it.
fn blame_selected_input(error: Error) -> Error {
    if error.kind() == ErrorKind::Input || error.is_panic() {
        return error;
    }
    error.with_kind(ErrorKind::Input).within("the given instructions do not lead to valid code")
}

/// Proves that the allocated function reads the same values as the last SSA form of it.
struct Checker {
    is_on: bool,
    /// Whether it runs the verifier, which the pipeline does not.
    verifies: bool,
    snapshot: Option<Snapshot>,
}

impl Observer for Checker {
    fn before(&mut self, pass: &dyn Pass, function: &Function, _: &mut Context<'_>) -> Result<(), Error> {
        if self.is_on && (pass.breaks() & function.properties).contains(Properties::SSA) {
            self.snapshot = Some(Snapshot::new(function));
        }
        Ok(())
    }

    fn after(&mut self, _: &dyn Pass, function: &Function, context: &mut Context<'_>) -> Result<(), Error> {
        if self.verifies {
            function.verify(context.module())?;
        }
        let snapshot = self.snapshot.take_if(|_| function.properties.contains(Properties::ALLOCATED));
        snapshot.map_or(Ok(()), |snapshot| snapshot.check(function))
    }
}
