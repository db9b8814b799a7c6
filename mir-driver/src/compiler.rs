//! The compiler: its settings, its threads, and the workers that it keeps between calls.

use std::num::NonZeroUsize;
use std::sync::{Mutex, OnceLock};

use mir_core::{Error, Module, Pass, Pipeline};
use mir_target::Target;

use crate::batch::Batch;
use crate::compiled::Compiled;
use crate::guards::lock;
use crate::input::Input;
use crate::options::Options;
use crate::queue::Queue;
use crate::setup::Setup;
use crate::statistics::Statistics;
use crate::targets::Targets;
use crate::worker::Worker;

const MAX_THREADS: NonZeroUsize = NonZeroUsize::new(1024).expect("it is not zero");
/// As much as a main thread usually has, so that what compiles on one thread compiles on any.
const STACK_BYTES: usize = 8 << 20;

/// Compiles modules, and their functions in parallel. The output is the same at any number of threads.
pub struct Compiler {
    setup: Setup,
    threads: NonZeroUsize,
    /// The threads beside the caller's, started when first needed; none if the system refuses them.
    pool: OnceLock<Option<rayon::ThreadPool>>,
    #[expect(clippy::vec_box, reason = "a worker is large, and is taken out and put back for each call")]
    idle_workers: Mutex<Vec<Box<Worker>>>,
}

impl Compiler {
    /// A compiler for the built-in targets that uses all cores.
    pub fn new(options: Options) -> Self {
        Self {
            setup: Setup::new(options),
            threads: std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            pool: OnceLock::new(),
            idle_workers: Mutex::default(),
        }
    }

    /// The compiler with at most that many threads, the caller's included.
    pub fn with_threads(self, threads: NonZeroUsize) -> Self {
        Self { threads: threads.min(MAX_THREADS), pool: OnceLock::new(), ..self }
    }

    /// The compiler for `targets`.
    pub fn with_targets(self, targets: Targets) -> Self {
        Self { setup: self.setup.with_targets(targets), idle_workers: Mutex::default(), ..self }
    }

    /// The compiler whose list of passes `edit` changes, once for each worker and processor.
    pub fn with_passes(mut self, edit: impl Fn(&mut Vec<Box<dyn Pass>>, &Target) + Send + Sync + 'static) -> Self {
        self.setup.edit_passes = Some(Box::new(edit));
        Self { idle_workers: Mutex::default(), ..self }
    }

    /// The compiler that lets `edit` change or refuse each module before any of its functions is compiled. It may add
    /// symbols, and change how they are linked.
    pub fn with_module_edit(mut self, edit: impl Fn(&mut Module) -> Result<(), Error> + Send + Sync + 'static) -> Self {
        self.setup.edit_module = Some(Box::new(edit));
        self
    }

    /// Compiles one module. Of several faulty functions, the first is reported.
    pub fn compile(&self, input: impl Into<Input>) -> Result<Compiled, Error> {
        let input = input.into();
        let is_small = input.is_small();
        let single = Single { input: Mutex::new(Some(input)), outcome: Mutex::new(None) };
        if is_small {
            self.work(&Queue::new(&self.setup, &single));
        } else {
            self.compile_batch(&single);
        }
        lock(&single.outcome).take().expect("a batch finishes each input that it reads")
    }

    /// Compiles every input of `batch`, and returns when all are finished.
    pub fn compile_batch(&self, batch: &dyn Batch) {
        let queue = Queue::new(&self.setup, batch);
        let work = || self.work(&queue);
        let Some(pool) = self.pool.get_or_init(|| self.start_pool()) else { return work() };
        pool.in_place_scope(|scope| {
            for _ in 0..pool.current_num_threads() {
                scope.spawn(|_| batch.with_core(&work));
            }
            work();
            batch.end();
        });
    }

    fn work(&self, queue: &Queue<'_>) {
        let mut worker = lock(&self.idle_workers).pop().unwrap_or_else(|| Box::new(Worker::new(&self.setup.options)));
        queue.work(&mut worker);
        lock(&self.idle_workers).push(worker);
    }

    fn start_pool(&self) -> Option<rayon::ThreadPool> {
        let count = NonZeroUsize::new(self.threads.get() - 1)?;
        let builder = rayon::ThreadPoolBuilder::new().num_threads(count.get()).stack_size(STACK_BYTES);
        builder.thread_name(|index| format!("mirc-{}", index + 1)).build().ok()
    }

    /// The counts and times of all that was compiled so far, as far as the options ask for them.
    pub fn statistics(&self) -> Statistics {
        let mut statistics = Statistics::default();
        lock(&self.idle_workers).iter().for_each(|worker| worker.add_to(&mut statistics));
        statistics
    }

    /// The passes for a module that names `triple`, which may be empty, on the default processor. It fails if the
    /// options name a pass or a transformation that the pipeline does not have.
    pub fn pipeline(&self, triple: &str) -> Result<Pipeline, Error> {
        let target = self.setup.targets.configure(&self.setup.triple_for(triple), "", "")?;
        self.setup.pipeline_for(&target)
    }
}

/// The batch of one input.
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
