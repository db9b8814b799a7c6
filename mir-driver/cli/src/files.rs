//! The batch of files on the command line: reading them, writing their outputs, and reporting in their order.

use std::io;
use std::sync::{Mutex, MutexGuard};

use annotate_snippets::Level;
use indicatif::{ProgressBar, ProgressStyle};
use mir_core::{Error, ErrorKind};
use mir_driver::{Batch, Compiled, Format, Input, Language};
use mir_pipeliner::LoopReport;

use crate::arguments::Arguments;
use crate::cores::Cores;
use crate::destination::Destination;
use crate::input::{MAX_IR_BYTES, advice_on, name_of, read_bytes};
use crate::status::Status;
use crate::{assembler, diagnostics};

/// What is known of the finished files.
struct Reports {
    /// For each file, the messages that wait for an earlier file's.
    waiting: Vec<Option<String>>,
    /// The number of files whose messages have been printed.
    printed: usize,
    loops: Vec<Vec<LoopReport>>,
    status: Status,
}

pub(crate) struct Files<'a> {
    arguments: &'a Arguments,
    format: Format,
    destinations: Vec<Destination>,
    cores: Cores,
    progress: ProgressBar,
    reports: Mutex<Reports>,
}

impl<'a> Files<'a> {
    pub(crate) fn new(arguments: &'a Arguments, format: Format, destinations: Vec<Destination>, cores: Cores) -> Self {
        let count = destinations.len();
        // The bar hides itself unless standard error is a terminal.
        let progress = if count > 1 { ProgressBar::new(count as u64) } else { ProgressBar::hidden() };
        let style = ProgressStyle::with_template("{bar:32} {pos}/{len} {wide_msg}").expect("the template is valid");
        progress.set_style(style);
        let reports =
            Reports { waiting: vec![None; count], printed: 0, loops: vec![Vec::new(); count], status: Status::Done };
        Self { arguments, format, destinations, cores, progress, reports: Mutex::new(reports) }
    }

    /// The exit status and the reports on loops, once all files are finished.
    pub(crate) fn into_outcome(self) -> (Status, Vec<LoopReport>) {
        self.progress.finish_and_clear();
        let reports = self.reports();
        (reports.status, reports.loops.concat())
    }

    fn name(&self, index: usize) -> String {
        name_of(&self.arguments.inputs[index])
    }

    fn reports(&self) -> MutexGuard<'_, Reports> {
        self.reports.lock().expect("no thread panics while it reports")
    }

    /// Notes that a file is finished, and prints the messages that no unfinished file precedes.
    fn report(&self, index: usize, text: String, status: Status) {
        let mut reports = self.reports();
        reports.waiting[index] = Some(text);
        reports.status = reports.status.max(status);
        while let place = reports.printed
            && let Some(text) = reports.waiting.get_mut(place).and_then(Option::take)
        {
            reports.printed += 1;
            if !text.is_empty() {
                self.progress.suspend(|| diagnostics::print(&text));
            }
        }
        self.progress.inc(1);
    }

    fn write(&self, index: usize, compiled: &Compiled) -> io::Result<()> {
        self.destinations[index].write(|out| {
            if compiled.format() == self.format {
                compiled.write(out)
            } else {
                assembler::assemble(compiled, self.arguments.assembler.as_deref(), out)
            }
        })
    }
}

impl Batch for Files<'_> {
    fn count(&self) -> usize {
        self.destinations.len()
    }

    fn read(&self, index: usize) -> Option<Input> {
        let path = &self.arguments.inputs[index];
        self.progress.set_message(self.name(index).escape_debug().to_string());
        let refuse = |message: String| self.report(index, diagnostics::plain(&message), Status::Refused);
        let text = read_bytes(path, MAX_IR_BYTES).map_err(refuse).ok()?;
        Some(Input::Text(Language::detect(path, &text), text))
    }

    fn finish(&self, index: usize, text: &[u8], outcome: Result<Compiled, Error>) {
        let locate = |level, error: &Error| diagnostics::located(level, error, &self.name(index), text);
        let compiled = match outcome {
            Ok(compiled) => compiled,
            Err(error) => {
                // The reader's complaint about a file in another language would only confuse.
                let advice = advice_on(&self.arguments.inputs[index]).filter(|_| error.kind() == ErrorKind::Input);
                let error = advice.map_or(error, Error::input);
                return self.report(index, locate(Level::ERROR, &error), Status::after(&error));
            }
        };
        let mut said: String = compiled.dumps().iter().map(|dump| dump.text.as_str()).collect();
        said.extend(compiled.warnings().iter().map(|warning| locate(Level::WARNING, warning)));
        self.reports().loops[index] = compiled.loop_reports().to_vec();
        let (complaint, status) = match self.write(index, &compiled).map_err(io::Error::downcast::<Error>) {
            Ok(()) => (String::new(), Status::Done),
            Err(Ok(refusal)) => (locate(Level::ERROR, &refusal), Status::after(&refusal)),
            // Whoever closed the pipe has read enough, and needs no message.
            Err(Err(error)) if error.kind() == io::ErrorKind::BrokenPipe => (String::new(), Status::Refused),
            Err(Err(error)) => (diagnostics::plain(&self.destinations[index].complaint(&error)), Status::Refused),
        };
        self.report(index, said + &complaint, status);
    }

    fn with_core(&self, work: &dyn Fn()) {
        self.cores.with_one(work);
    }

    fn end(&self) {
        self.cores.stop_waiting();
    }
}
