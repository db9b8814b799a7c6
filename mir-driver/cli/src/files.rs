//! The batch of files on the command line: reading them, writing their outputs, and reporting in their order.

use std::io;
use std::sync::Mutex;

use annotate_snippets::Level;
use indicatif::{ProgressBar, ProgressStyle};
use mir_core::{Error, ErrorKind};
use mir_driver::{Batch, Compiled, Format, Input, Language};
use mir_pipeliner::LoopReport;

use crate::arguments::Arguments;
use crate::cores::Cores;
use crate::input::{MOST_IR_BYTES, name_of, read_bytes};
use crate::output::Destination;
use crate::{FAULT, REFUSED, assembler, diagnostics};

/// What is to be said about each finished file, from the first that has not been reported.
struct Reports {
    texts: Vec<Option<String>>,
    loops: Vec<Vec<LoopReport>>,
    printed: usize,
    status: u8,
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
        progress
            .set_style(ProgressStyle::with_template("{bar:32} {pos}/{len} {wide_msg}").expect("the template is valid"));
        let reports =
            Mutex::new(Reports { texts: vec![None; count], loops: vec![Vec::new(); count], printed: 0, status: 0 });
        Self { arguments, format, destinations, cores, progress, reports }
    }

    /// The exit status and the reports on loops, once all files are finished.
    pub(crate) fn into_outcome(self) -> (u8, Vec<LoopReport>) {
        self.progress.finish_and_clear();
        self.reports.into_inner().map_or((FAULT, Vec::new()), |reports| (reports.status, reports.loops.concat()))
    }

    fn name(&self, index: usize) -> String {
        name_of(&self.arguments.inputs[index])
    }

    fn report(&self, index: usize, text: String, status: u8) {
        let mut reports = self.reports.lock().expect("no thread panics while it reports");
        reports.texts[index] = Some(text);
        reports.status = reports.status.max(status);
        while let place = reports.printed
            && let Some(text) = reports.texts.get_mut(place).and_then(Option::take)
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
        let refuse = |message: String| self.report(index, diagnostics::plain(&message), REFUSED);
        let text = read_bytes(path, MOST_IR_BYTES).map_err(refuse).ok()?;
        Some(Input::Text(Language::detect(path, &text), text))
    }

    fn finish(&self, index: usize, text: &[u8], outcome: Result<Compiled, Error>) {
        let locate = |level, error: &Error| diagnostics::located(level, error, &self.name(index), text);
        let mut said = String::new();
        let written = outcome.map_err(io::Error::other).and_then(|compiled| {
            said.extend(compiled.dumps().iter().map(|dump| dump.text.as_str()));
            said.extend(compiled.warnings().iter().map(|warning| locate(Level::WARNING, warning)));
            self.reports.lock().expect("no thread panics while it reports").loops[index] =
                compiled.loop_reports().to_vec();
            self.write(index, &compiled)
        });
        let (complaint, status) = match written.map_err(io::Error::downcast::<Error>) {
            Ok(()) => (String::new(), 0),
            Err(Ok(error)) => {
                (locate(Level::ERROR, &error), if error.kind() == ErrorKind::Input { REFUSED } else { FAULT })
            }
            Err(Err(error)) if error.kind() == io::ErrorKind::BrokenPipe => (String::new(), REFUSED),
            Err(Err(error)) => {
                (diagnostics::plain(&format!("cannot write {}: {error}", self.destinations[index].name())), REFUSED)
            }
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
