//! Shares the functions of many files among threads.
//!
//! A thread takes the largest function left in the oldest open file. Only when there is none does it open the next
//! file, so no more files are in memory than there are threads, and fewer if they are large. Whoever compiles a
//! file's last function finishes the file.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use mir_core::Error;
use mir_target::emit::{self, EmittedFunction};

use crate::compiled::{Parts, Product};
use crate::source::Source;
use crate::worker::{Worker, caught};
use crate::{Compiled, Compiler, Format, Input};

/// No further file is opened while the open ones hold this much text.
const MOST_BYTES_IN_FLIGHT: usize = 256 << 20;

/// The inputs of [`Compiler::compile_batch`], and where their results go. Any thread may call it, for any input.
pub trait Batch: Sync {
    /// The number of inputs.
    fn count(&self) -> usize;

    /// Fetches an input when a thread is free for it. If there is none, that input is skipped.
    fn read(&self, index: usize) -> Option<Input>;

    /// Takes the result of an input, with its text, into which errors and warnings point.
    fn finish(&self, index: usize, text: &[u8], outcome: Result<Compiled, Error>);

    /// Called on each thread but the caller's. It may wait for leave to use a core, and need not call `work` at all.
    fn with_core(&self, work: &dyn Fn()) {
        work();
    }

    /// Called when no work is left for the threads that still wait in [`Self::with_core`].
    fn end(&self) {}
}

/// A worker's panic is caught before it can leave shared state half changed, so poison means nothing.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// One open file.
pub(crate) struct Job {
    index: usize,
    pub(crate) text: Arc<Vec<u8>>,
    pub(crate) source: Arc<Source>,
    pub(crate) format: Format,
    /// The functions; `taken` of them have been handed out.
    order: Vec<usize>,
    taken: AtomicUsize,
    unfinished: AtomicUsize,
    /// The first function that is known to fail. Later ones need not be compiled.
    first_failed: AtomicUsize,
    /// Whether the module is known to need the assembler, and so has to start again as text.
    restarts: AtomicBool,
    parts: Mutex<Parts>,
}

#[derive(Default)]
struct State {
    next_file: usize,
    /// The files that are read or compiled now.
    active: usize,
    bytes_in_flight: usize,
    jobs: VecDeque<Arc<Job>>,
    is_abandoned: bool,
}

enum Task {
    Open(usize),
    Help(Arc<Job>),
}

pub(crate) struct Queue<'a> {
    compiler: &'a Compiler,
    batch: &'a dyn Batch,
    state: Mutex<State>,
    changed: Condvar,
}

/// Releases the other threads if the batch's own code panics.
struct AbandonOnPanic<'a>(&'a Queue<'a>);

impl Drop for AbandonOnPanic<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.update(|state| state.is_abandoned = true);
            self.0.batch.end();
        }
    }
}

impl<'a> Queue<'a> {
    pub(crate) fn new(compiler: &'a Compiler, batch: &'a dyn Batch) -> Self {
        Self { compiler, batch, state: Mutex::default(), changed: Condvar::new() }
    }

    /// Works until every file is finished.
    pub(crate) fn work(&self, worker: &mut Worker) {
        let _guard = AbandonOnPanic(self);
        while let Some(task) = self.next_task() {
            match task {
                Task::Open(index) => self.open(worker, index),
                Task::Help(job) => self.help(worker, &job),
            }
        }
    }

    fn update(&self, change: impl FnOnce(&mut State)) {
        change(&mut lock(&self.state));
        self.changed.notify_all();
    }

    fn next_task(&self) -> Option<Task> {
        let mut state = lock(&self.state);
        while !state.is_abandoned {
            state.jobs.retain(|job| job.taken.load(Ordering::Relaxed) < job.order.len());
            if let Some(job) = state.jobs.front() {
                return Some(Task::Help(job.clone()));
            }
            if state.next_file < self.batch.count() && state.bytes_in_flight < MOST_BYTES_IN_FLIGHT {
                state.next_file += 1;
                state.active += 1;
                return Some(Task::Open(state.next_file - 1));
            }
            if state.active == 0 {
                break;
            }
            state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
        None
    }

    fn open(&self, worker: &mut Worker, index: usize) {
        let span = tracing::info_span!("open", index).entered();
        let Some(input) = self.batch.read(index) else { return self.update(|state| state.active -= 1) };
        let mut text = Vec::new();
        let source = worker.timed("scan", || caught(|| Source::open(self.compiler, input, &mut text)));
        lock(&self.state).bytes_in_flight += text.len();
        drop(span);
        match source {
            Ok(source) => self.start(worker, index, Arc::new(text), Arc::new(source), self.compiler.options.format),
            Err(error) => self.close(index, &text, Err(error)),
        }
    }

    /// Whether assembly has to be written in place of `format`, for the sake of the module or of those `functions`.
    fn falls_back(&self, format: Format, source: &Source, functions: &[EmittedFunction]) -> bool {
        format == Format::Object
            && self.compiler.options.falls_back_to_assembly
            && emit::needs_assembler(source.module(), functions)
    }

    fn start(&self, worker: &mut Worker, index: usize, text: Arc<Vec<u8>>, source: Arc<Source>, format: Format) {
        let format = if self.falls_back(format, &source, &[]) { Format::Assembly } else { format };
        let order = source.order(&text);
        let count = order.len();
        let job = Job {
            index,
            text,
            source,
            format,
            order,
            taken: AtomicUsize::new(0),
            unfinished: AtomicUsize::new(count),
            first_failed: AtomicUsize::new(usize::MAX),
            restarts: AtomicBool::new(false),
            parts: Mutex::new(Parts::new(count)),
        };
        if count == 0 { self.finish(worker, &job) } else { self.update(|state| state.jobs.push_back(Arc::new(job))) }
    }

    fn help(&self, worker: &mut Worker, job: &Job) {
        while let Some(&function) = job.order.get(job.taken.fetch_add(1, Ordering::Relaxed)) {
            if function < job.first_failed.load(Ordering::Relaxed) && !job.restarts.load(Ordering::Relaxed) {
                let (product, notes) = worker.compile(self.compiler, job, function);
                match &product {
                    Err(_) => _ = job.first_failed.fetch_min(function, Ordering::Relaxed),
                    Ok(Product::Emitted(code))
                        if self.falls_back(job.format, &job.source, std::slice::from_ref(code)) =>
                    {
                        job.restarts.store(true, Ordering::Relaxed);
                    }
                    Ok(_) => {}
                }
                lock(&job.parts).add(function, product, notes);
            }
            if job.unfinished.fetch_sub(1, Ordering::AcqRel) == 1 {
                self.finish(worker, job);
            }
        }
    }

    fn finish(&self, worker: &mut Worker, job: &Job) {
        let _span = tracing::info_span!("finish", index = job.index).entered();
        if job.restarts.load(Ordering::Relaxed) {
            return self.start(worker, job.index, job.text.clone(), job.source.clone(), Format::Assembly);
        }
        let outcome = Compiled::new(self.compiler, job, std::mem::take(&mut *lock(&job.parts)));
        worker.timed("write", || self.close(job.index, &job.text, outcome));
    }

    fn close(&self, index: usize, text: &[u8], outcome: Result<Compiled, Error>) {
        self.batch.finish(index, text, outcome);
        self.update(|state| {
            state.active -= 1;
            state.bytes_in_flight -= text.len();
        });
    }
}
