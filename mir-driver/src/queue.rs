//! Shares the functions of many files among threads.
//!
//! A thread takes the largest function left in the oldest open file. Only when there is none does it open the next
//! file, so no more files are in memory than there are threads, and fewer if they are large. Whoever compiles a
//! file's last function finishes the file, or starts its next [phase](crate::inlining). If the file has
//! several units of debug information, the threads share those too.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError, RwLock};

use mir_core::Error;
use mir_target::emit::{self, EmittedFunction};

use crate::batch::Batch;
use crate::compiled::Compiled;
use crate::guards::{caught, lock};
use crate::inlining::{Phase, Store};
use crate::options::Format;
use crate::outcome::{Notes, Outcome, Product};
use crate::setup::Setup;
use crate::source::Source;
use crate::worker::{Request, Worker};

/// No further file is opened while the open ones hold this much text.
const MAX_BYTES_IN_FLIGHT: usize = 256 << 20;

/// One phase of one open file.
#[derive(Clone)]
struct Work {
    /// The file's place in the batch.
    index: usize,
    text: Arc<Vec<u8>>,
    source: Arc<Source>,
    format: Format,
    phase: Phase,
    /// Its functions, in the phase in which they see each other.
    store: Option<Arc<Store>>,
}

/// Work that the threads share.
struct Job {
    work: Work,
    /// The functions; `taken` of them have been handed out.
    order: Vec<usize>,
    taken: AtomicUsize,
    unfinished: AtomicUsize,
    /// The first function that is known to fail. Later ones need not be compiled.
    first_failed: AtomicUsize,
    /// Whether the module is known to need the assembler, and so has to start again as text.
    restarts: AtomicBool,
    /// What was said in the phases before.
    earlier: Mutex<Notes>,
    /// By the function's place in the input.
    outcomes: Mutex<Vec<Option<Outcome>>>,
}

/// A file whose functions are compiled, and whose units of debug information the threads share.
struct Description {
    work: Work,
    /// Whoever prepares the last unit takes it.
    compiled: RwLock<Option<Compiled>>,
    unit_count: usize,
    taken: AtomicUsize,
    unfinished: AtomicUsize,
}

#[derive(Default)]
struct State {
    next_file: usize,
    /// The files that are read or compiled now.
    active: usize,
    bytes_in_flight: usize,
    jobs: VecDeque<Arc<Job>>,
    descriptions: VecDeque<Arc<Description>>,
    is_abandoned: bool,
    /// The threads that wait for a change.
    waiting: usize,
}

enum Task {
    Open(usize),
    Help(Arc<Job>),
    Describe(Arc<Description>),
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
                Task::Describe(description) => self.describe(worker, &description),
            }
        }
    }

    fn update(&self, change: impl FnOnce(&mut State)) {
        let mut state = lock(&self.state);
        change(&mut state);
        // Notifying is a system call, even if nobody listens.
        if state.waiting != 0 {
            self.changed.notify_all();
        }
    }

    /// Waits until there is something to do. There is nothing once all files are finished.
    fn next_task(&self) -> Option<Task> {
        let mut state = lock(&self.state);
        while !state.is_abandoned {
            state.descriptions.retain(|shared| shared.taken.load(Ordering::Relaxed) < shared.unit_count);
            if let Some(description) = state.descriptions.front() {
                return Some(Task::Describe(description.clone()));
            }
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
            state.waiting += 1;
            state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
            state.waiting -= 1;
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
            Ok((source, phase)) => {
                let (text, source, format) = (Arc::new(text), Arc::new(source), self.setup.options.format);
                self.start(worker, Work { index, text, source, format, phase, store: None }, Notes::default());
            }
            Err(error) => self.close(index, &text, Err(error)),
        }
    }

    /// Whether assembly has to be written in place of the format of `work`, for the sake of the module or of those
    /// `functions`.
    fn falls_back(&self, work: &Work, functions: &[EmittedFunction]) -> bool {
        work.format == Format::Object
            && self.setup.options.falls_back_to_assembly
            && emit::needs_assembler(work.source.module(), functions)
    }

    /// Offers the functions of a file to all threads.
    fn start(&self, worker: &mut Worker, mut work: Work, earlier: Notes) {
        if self.falls_back(&work, &[]) {
            work.format = Format::Assembly;
        }
        let order = work.store.as_ref().map_or_else(|| work.source.order(&work.text), |store| store.order.clone());
        let count = work.store.as_ref().map_or(order.len(), |store| store.len());
        let job = Job {
            work,
            unfinished: AtomicUsize::new(order.len()),
            order,
            taken: AtomicUsize::new(0),
            first_failed: AtomicUsize::new(usize::MAX),
            restarts: AtomicBool::new(false),
            earlier: Mutex::new(earlier),
            outcomes: Mutex::new((0..count).map(|_| None).collect()),
        };
        if job.order.is_empty() {
            return self.finish(worker, &job);
        }
        self.update(|state| state.jobs.push_back(Arc::new(job)));
    }

    /// Compiles functions of `job` until none is left to take.
    fn help(&self, worker: &mut Worker, job: &Job) {
        while let Some(&function) = job.order.get(job.taken.fetch_add(1, Ordering::Relaxed)) {
            let is_wanted =
                function < job.first_failed.load(Ordering::Relaxed) && !job.restarts.load(Ordering::Relaxed);
            // While functions see each other, the callers of this one may be waiting for it.
            if is_wanted || job.work.store.is_some() {
                self.compile(worker, job, function);
            }
            // This ordering shows the thread that finishes the file all that the others did to the job.
            if job.unfinished.fetch_sub(1, Ordering::AcqRel) == 1 {
                self.finish(worker, job);
            }
        }
    }

    fn compile(&self, worker: &mut Worker, job: &Job, function: usize) {
        let Work { source, text, format, phase, store, .. } = &job.work;
        let request =
            Request { source, text, index: function, format: *format, phase: *phase, store: store.as_deref() };
        let mut outcome = worker.compile(self.setup, &request);
        match &outcome.product {
            Err(_) => {
                job.first_failed.fetch_min(function, Ordering::Relaxed);
            }
            Ok(Product::Emitted(code)) if self.falls_back(&job.work, std::slice::from_ref(code)) => {
                job.restarts.store(true, Ordering::Relaxed);
            }
            Ok(_) => {}
        }
        if let Some(store) = store {
            store.publish(function, outcome.take_held());
        }
        lock(&job.outcomes)[function] = Some(outcome);
    }

    /// Starts the next phase of the file, or writes it.
    fn finish(&self, worker: &mut Worker, job: &Job) {
        let work = &job.work;
        let _span = tracing::info_span!("finish", index = work.index).entered();
        let mut earlier = std::mem::take(&mut *lock(&job.earlier));
        if job.restarts.load(Ordering::Relaxed) {
            return self.start(worker, Work { format: Format::Assembly, ..work.clone() }, earlier);
        }
        let outcomes = std::mem::take(&mut *lock(&job.outcomes)).into_iter().flatten();
        if matches!(work.phase, Phase::Whole | Phase::Finish) {
            let outcome = Compiled::gather(self.setup, &work.source, work.format, earlier, outcomes);
            return match outcome {
                Ok(compiled) if compiled.debug_unit_count() > 1 => self.start_description(work, compiled),
                _ => worker.timed("write", || self.close(work.index, &work.text, outcome)),
            };
        }
        match worker.timed("call-graph", || caught(|| self.next_phase(work, outcomes, &mut earlier))) {
            Ok(next) => self.start(worker, next, earlier),
            Err(error) => self.close(work.index, &work.text, Err(error)),
        }
    }

    fn start_description(&self, work: &Work, compiled: Compiled) {
        let unit_count = compiled.debug_unit_count();
        let description = Description {
            work: work.clone(),
            compiled: RwLock::new(Some(compiled)),
            unit_count,
            taken: AtomicUsize::new(0),
            unfinished: AtomicUsize::new(unit_count),
        };
        self.update(|state| state.descriptions.push_back(Arc::new(description)));
    }

    /// Prepares units of `description` until none is left to take. The last one finishes the file.
    fn describe(&self, worker: &mut Worker, description: &Description) {
        let Description { work, compiled, unit_count, taken, unfinished } = description;
        while let Some(unit) = Some(taken.fetch_add(1, Ordering::Relaxed)).filter(|unit| unit < unit_count) {
            if let Some(compiled) = &*compiled.read().unwrap_or_else(PoisonError::into_inner) {
                worker.timed("write", || compiled.prepare_debug_unit(unit));
            }
            if unfinished.fetch_sub(1, Ordering::AcqRel) == 1 {
                let compiled = compiled.write().unwrap_or_else(PoisonError::into_inner).take();
                let compiled = compiled.expect("only one thread prepares the last unit");
                worker.timed("write", || self.close(work.index, &work.text, Ok(compiled)));
            }
        }
    }

    /// What follows the first or the second phase of inlining. The notes of the `outcomes` are added to `said`.
    fn next_phase(
        &self,
        work: &Work,
        outcomes: impl Iterator<Item = Outcome>,
        said: &mut Notes,
    ) -> Result<Work, Error> {
        let mut prepared = Vec::new();
        for mut outcome in outcomes {
            prepared.extend(outcome.take_held());
            outcome.product.map_err(|error| outcome.notes.add_last_dump(error))?;
            said.append(outcome.notes);
        }
        Ok(match &work.store {
            None => {
                let store = Store::new(work.source.module(), prepared, self.setup.options.level);
                Work { phase: Phase::Optimise, store: Some(Arc::new(store)), ..work.clone() }
            }
            Some(store) => {
                let source = Arc::new(Source::inlined(&work.source, store, work.format));
                Work { phase: Phase::Finish, source, store: None, ..work.clone() }
            }
        })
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
