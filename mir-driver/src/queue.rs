//! Shares the functions of many files among threads.
//!
//! A thread takes the largest function left in the oldest open file. Only when there is none does it open the next
//! file, so no more files are in memory than there are threads, and fewer if they are large. Whoever compiles a
//! file's last function finishes the file.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use mir_core::Error;
use mir_target::emit::{self, EmittedFunction};

use crate::batch::Batch;
use crate::compiled::Compiled;
use crate::guards::{caught, lock};
use crate::options::Format;
use crate::outcome::{Outcome, Product};
use crate::setup::Setup;
use crate::source::Source;
use crate::worker::{Request, Worker};

/// No further file is opened while the open ones hold this much text.
const MAX_BYTES_IN_FLIGHT: usize = 256 << 20;

/// One open file.
struct Job {
    /// Its place in the batch.
    index: usize,
    text: Arc<Vec<u8>>,
    source: Arc<Source>,
    format: Format,
    /// The functions; `taken` of them have been handed out.
    order: Vec<usize>,
    taken: AtomicUsize,
    unfinished: AtomicUsize,
    /// The first function that is known to fail. Later ones need not be compiled.
    first_failed: AtomicUsize,
    /// Whether the module is known to need the assembler, and so has to start again as text.
    restarts: AtomicBool,
    /// By the function's place in the input.
    outcomes: Mutex<Vec<Option<Outcome>>>,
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
    setup: &'a Setup,
    batch: &'a dyn Batch,
    state: Mutex<State>,
    changed: Condvar,
}

/// Releases the other threads if the batch's own code panics.
struct AbandonOnPanic<'a> {
    queue: &'a Queue<'a>,
}

impl Drop for AbandonOnPanic<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.queue.update(|state| state.is_abandoned = true);
            self.queue.batch.end();
        }
    }
}

impl<'a> Queue<'a> {
    pub(crate) fn new(setup: &'a Setup, batch: &'a dyn Batch) -> Self {
        Self { setup, batch, state: Mutex::default(), changed: Condvar::new() }
    }

    /// Works until every file is finished.
    pub(crate) fn work(&self, worker: &mut Worker) {
        let _guard = AbandonOnPanic { queue: self };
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

    /// Waits until there is something to do. There is nothing once all files are finished.
    fn next_task(&self) -> Option<Task> {
        let mut state = lock(&self.state);
        while !state.is_abandoned {
            state.jobs.retain(|job| job.taken.load(Ordering::Relaxed) < job.order.len());
            if let Some(job) = state.jobs.front() {
                return Some(Task::Help(job.clone()));
            }
            if state.next_file < self.batch.count() && state.bytes_in_flight < MAX_BYTES_IN_FLIGHT {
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
        let source = worker.timed("scan", || caught(|| Source::open(self.setup, input, &mut text)));
        lock(&self.state).bytes_in_flight += text.len();
        drop(span);
        match source {
            Ok(source) => self.start(worker, index, Arc::new(text), Arc::new(source), self.setup.options.format),
            Err(error) => self.close(index, &text, Err(error)),
        }
    }

    /// Whether assembly has to be written in place of `format`, for the sake of the module or of those `functions`.
    fn falls_back(&self, format: Format, source: &Source, functions: &[EmittedFunction]) -> bool {
        format == Format::Object
            && self.setup.options.falls_back_to_assembly
            && emit::needs_assembler(source.module(), functions)
    }

    /// Offers the functions of a file to all threads.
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
            outcomes: Mutex::new((0..count).map(|_| None).collect()),
        };
        if count == 0 { self.finish(worker, &job) } else { self.update(|state| state.jobs.push_back(Arc::new(job))) }
    }

    /// Compiles functions of `job` until none is left to take.
    fn help(&self, worker: &mut Worker, job: &Job) {
        while let Some(&function) = job.order.get(job.taken.fetch_add(1, Ordering::Relaxed)) {
            let is_wanted =
                function < job.first_failed.load(Ordering::Relaxed) && !job.restarts.load(Ordering::Relaxed);
            if is_wanted {
                self.compile(worker, job, function);
            }
            // This ordering shows the thread that finishes the file all that the others did to the job.
            if job.unfinished.fetch_sub(1, Ordering::AcqRel) == 1 {
                self.finish(worker, job);
            }
        }
    }

    fn compile(&self, worker: &mut Worker, job: &Job, function: usize) {
        let request = Request { source: &job.source, text: &job.text, index: function, format: job.format };
        let outcome = worker.compile(self.setup, &request);
        match &outcome.product {
            Err(_) => {
                job.first_failed.fetch_min(function, Ordering::Relaxed);
            }
            Ok(Product::Emitted(code)) if self.falls_back(job.format, &job.source, std::slice::from_ref(code)) => {
                job.restarts.store(true, Ordering::Relaxed);
            }
            Ok(_) => {}
        }
        lock(&job.outcomes)[function] = Some(outcome);
    }

    fn finish(&self, worker: &mut Worker, job: &Job) {
        let _span = tracing::info_span!("finish", index = job.index).entered();
        if job.restarts.load(Ordering::Relaxed) {
            return self.start(worker, job.index, job.text.clone(), job.source.clone(), Format::Assembly);
        }
        let outcomes = std::mem::take(&mut *lock(&job.outcomes));
        let outcome = Compiled::gather(self.setup, &job.source, job.format, outcomes.into_iter().flatten());
        worker.timed("write", || self.close(job.index, &job.text, outcome));
    }

    /// Hands a file's result to the batch, which makes room for another file.
    fn close(&self, index: usize, text: &[u8], outcome: Result<Compiled, Error>) {
        self.batch.finish(index, text, outcome);
        self.update(|state| {
            state.active -= 1;
            state.bytes_in_flight -= text.len();
        });
    }
}
