//! The compiler: its settings, its threads, and the workers that it keeps between calls.

use std::num::NonZeroUsize;
use std::sync::{Mutex, OnceLock};

use mir_core::{Attributes, Error, Module, Pass, Pipeline, Properties};
use mir_target::Target;

use crate::queue::{Queue, lock};
use crate::worker::Worker;
use crate::{Batch, Compiled, Input, Options, Statistics, Targets, passes};

type Edit = dyn Fn(&mut Vec<Box<dyn Pass>>, &Target) + Send + Sync;

/// Compiles modules, and their functions in parallel. The output is the same at any number of threads.
pub struct Compiler {
    pub(crate) options: Options,
    pub(crate) targets: Targets,
    edit: Option<Box<Edit>>,
    threads: NonZeroUsize,
    /// The threads beside the caller's, started when first needed; none if the system refuses them.
    pool: OnceLock<Option<rayon::ThreadPool>>,
    idle_workers: Mutex<Vec<Worker>>,
    pub(crate) statistics: Mutex<Statistics>,
}

impl Compiler {
    /// A compiler for the built-in targets that uses all cores.
    pub fn new(options: Options) -> Self {
        Self {
            options,
            targets: Targets::default(),
            edit: None,
            threads: std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            pool: OnceLock::new(),
            idle_workers: Mutex::default(),
            statistics: Mutex::default(),
        }
    }

    /// The compiler with at most that many threads, the caller's included.
    pub fn with_threads(self, threads: NonZeroUsize) -> Self {
        const MOST: NonZeroUsize = NonZeroUsize::new(1024).expect("it is not zero");
        Self { threads: threads.min(MOST), pool: OnceLock::new(), ..self }
    }

    /// The compiler for `targets`.
    pub fn with_targets(self, targets: Targets) -> Self {
        Self { targets, idle_workers: Mutex::default(), ..self }
    }

    /// The compiler whose list of passes `edit` changes, once for each worker and processor.
    pub fn with_passes(self, edit: impl Fn(&mut Vec<Box<dyn Pass>>, &Target) + Send + Sync + 'static) -> Self {
        Self { edit: Some(Box::new(edit)), idle_workers: Mutex::default(), ..self }
    }

    /// Compiles one module. Of several faulty functions, the first is reported.
    pub fn compile(&self, input: impl Into<Input>) -> Result<Compiled, Error> {
        let single = Single { input: Mutex::new(Some(input.into())), outcome: Mutex::new(None) };
        self.compile_batch(&single);
        lock(&single.outcome).take().expect("a batch finishes each input that it reads")
    }

    /// Compiles every input of `batch`, and returns when all are finished.
    pub fn compile_batch(&self, batch: &dyn Batch) {
        let queue = Queue::new(self, batch);
        let work = || {
            let mut worker = lock(&self.idle_workers).pop().unwrap_or_else(|| Worker::new(&self.options));
            queue.work(&mut worker);
            lock(&self.idle_workers).push(worker);
        };
        let helpers = self.threads.get() - 1;
        let start = || {
            let builder = rayon::ThreadPoolBuilder::new().num_threads(helpers).stack_size(8 << 20);
            (helpers > 0).then(|| builder.thread_name(|index| format!("mirc-{}", index + 1)).build().ok())?
        };
        let Some(pool) = self.pool.get_or_init(start) else { return work() };
        pool.in_place_scope(|scope| {
            (0..helpers).for_each(|_| scope.spawn(|_| batch.with_core(&work)));
            work();
            batch.end();
        });
    }

    /// The counts and times of all that was compiled so far, as far as the options ask for them.
    pub fn statistics(&self) -> Statistics {
        let mut statistics = lock(&self.statistics).clone();
        lock(&self.idle_workers).iter().for_each(|worker| worker.add_to(&mut statistics));
        statistics
    }

    /// The passes for a target's default processor. It fails if the options name a pass or a transformation that the
    /// pipeline does not have.
    pub fn pipeline(&self, triple: &str) -> Result<Pipeline, Error> {
        self.pipeline_for(&self.targets.configure(triple, "", "")?)
    }

    pub(crate) fn pipeline_for(&self, target: &Target) -> Result<Pipeline, Error> {
        let mut passes = passes::list(target, &self.options);
        self.edit.iter().for_each(|edit| edit(&mut passes, target));
        let pipeline = Pipeline::new(Properties::SSA, passes)?.with_options(&self.options.run)?;
        let is_unknown = |name: &&String| pipeline.transforms().all(|transform| transform.name() != *name);
        match self.options.disabled.iter().find(is_unknown) {
            Some(name) => Err(Error::input(format!("there is no transformation `{name}` to switch off"))),
            None => Ok(pipeline),
        }
    }

    pub(crate) fn triple_of<'a>(&'a self, module: &'a Module) -> &'a str {
        let named = self.options.triple.as_deref().unwrap_or(&module.triple);
        if named.is_empty() { Targets::host_triple() } else { named }
    }

    /// The target of `module` as a whole, whose triple is settled.
    pub(crate) fn target_of(&self, module: &Module) -> Result<Target, Error> {
        let [cpu, features] = [&self.options.cpu, &self.options.features].map(|given| given.as_deref().unwrap_or(""));
        self.targets.configure(&module.triple, cpu, features).map_err(|error| error.at_offset(0))
    }

    pub(crate) fn override_processor(&self, attributes: &mut Attributes) {
        if let Some(cpu) = &self.options.cpu {
            attributes.cpu = cpu.as_str().into();
        }
        if let Some(added) = self.options.features.as_ref().filter(|added| !attributes.features.ends_with(*added)) {
            attributes.features = format!("{},{added}", attributes.features).trim_start_matches(',').into();
        }
    }
}

struct Single {
    input: Mutex<Option<Input>>,
    outcome: Mutex<Option<Result<Compiled, Error>>>,
}

impl Batch for Single {
    fn count(&self) -> usize {
        1
    }

    fn read(&self, _: usize) -> Option<Input> {
        lock(&self.input).take()
    }

    fn finish(&self, _: usize, _: &[u8], outcome: Result<Compiled, Error>) {
        *lock(&self.outcome) = Some(outcome);
    }
}
