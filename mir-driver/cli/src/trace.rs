//! Records tracing's spans in the Trace Event format, which Perfetto opens.

use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id};
use tracing::{Level, Subscriber};
use tracing_subscriber::filter::{Targets, filter_fn};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use tracing_subscriber::registry::LookupSpan;

use crate::arguments::Arguments;
use crate::input::name_of;

struct Span {
    name: String,
    category: &'static str,
    /// The input that it opens or finishes.
    index: Option<usize>,
    start: Instant,
}

impl Visit for Span {
    fn record_str(&mut self, field: &Field, value: &str) {
        if field.name() == "name" {
            self.name = value.into();
        }
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        if field.name() == "index" {
            self.index = Some(value as usize);
        }
    }

    fn record_debug(&mut self, _: &Field, _: &dyn std::fmt::Debug) {}
}

/// The finished spans, as JSON.
#[derive(Clone)]
pub(crate) struct Trace {
    start: Instant,
    inputs: Arc<[PathBuf]>,
    events: Arc<Mutex<Vec<String>>>,
}

impl Trace {
    /// Subscribes to spans if they are wanted, and prints remarks if they are.
    pub(crate) fn install(arguments: &Arguments) -> Self {
        let (wants_spans, wants_remarks) = (arguments.trace.is_some(), arguments.remarks);
        let trace = Self { start: Instant::now(), inputs: arguments.inputs[..].into(), events: Arc::default() };
        if wants_spans || wants_remarks {
            let spans = wants_spans.then(|| trace.clone().with_filter(filter_fn(|metadata| metadata.is_span())));
            let printer = tracing_subscriber::fmt::layer().without_time().with_level(false).with_writer(io::stderr);
            let remarks =
                wants_remarks.then(|| printer.with_filter(Targets::new().with_target("remark", Level::DEBUG)));
            let _ = tracing::subscriber::set_global_default(tracing_subscriber::registry().with(spans).with(remarks));
        }
        trace
    }

    pub(crate) fn to_json(&self) -> String {
        let events = self.events.lock().expect("no thread panics while it records");
        format!("{{\"traceEvents\":[\n{}\n]}}\n", events.join(",\n"))
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Trace {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        let category = attributes.metadata().name();
        let mut span = Span { name: category.into(), category, index: None, start: Instant::now() };
        attributes.record(&mut span);
        if let Some(input) = span.index.and_then(|index| self.inputs.get(index)) {
            span.name = format!("{category} {}", name_of(input));
        }
        if let Some(stored) = context.span(id) {
            stored.extensions_mut().insert(span);
        }
    }

    fn on_close(&self, id: Id, context: Context<'_, S>) {
        static THREADS: AtomicU32 = AtomicU32::new(1);
        thread_local!(static THREAD: u32 = THREADS.fetch_add(1, Ordering::Relaxed));
        let Some(span) = context.span(&id).and_then(|stored| stored.extensions_mut().remove::<Span>()) else { return };
        let event = serde_json::json!({
            "name": span.name, "cat": span.category, "ph": "X", "pid": 1, "tid": THREAD.with(|thread| *thread),
            "ts": (span.start - self.start).as_nanos() as f64 / 1e3,
            "dur": span.start.elapsed().as_nanos() as f64 / 1e3,
        });
        self.events.lock().expect("no thread panics while it records").push(event.to_string());
    }
}
