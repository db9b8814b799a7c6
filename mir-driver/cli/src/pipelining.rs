//! The pipeliner's flags and report, and the command `mirc schedule`.

use std::path::{Path, PathBuf};

use annotate_snippets::Level;
use clap::Args;
use clap::builder::{PathBufValueParser, TypedValueParser};
use mir_core::Error;
use mir_pipeliner::{Graph, LayoutKind, LoopReport, Mode, PipelinerOptions, ReportFormat, SearchOptions};

use crate::arguments::Arguments;
use crate::input::{name_of, read_text};
use crate::output::{Destination, check_clashes};
use crate::{REFUSED, diagnostics};

#[derive(Args)]
pub(crate) struct Flags {
    /// Which loops are software-pipelined; `auto` takes those that the processor's model finds faster
    #[arg(long, value_name = "WHEN", default_value = "auto", value_parser = ["auto", "always", "never"], help_heading = "Loops")]
    pipeline: String,
    /// The layout of pipelined loops [default: the cheapest for each]
    #[arg(long, value_name = "KIND", value_parser = ["staged", "peeled", "unrolled"], help_heading = "Loops")]
    expander: Option<String>,
    /// Schedule for the processor that this JSON file describes
    #[arg(long, value_name = "FILE", help_heading = "Loops")]
    pub(crate) pipeline_model: Option<PathBuf>,
    /// Report on each innermost loop: as text, json or html to standard error, or to a file with such an extension
    #[arg(long, value_name = "FORM|FILE", num_args = 0..=1, require_equals = true, default_missing_value = "text", value_parser = PathBufValueParser::new().try_map(Report::named), help_heading = "Loops")]
    pub(crate) pipeline_report: Option<Report>,
}

impl Flags {
    pub(crate) fn report_file(&self) -> Option<&Path> {
        self.pipeline_report.as_ref()?.1.as_deref()
    }

    pub(crate) fn options(&self) -> PipelinerOptions {
        let mut options = PipelinerOptions::default();
        options.mode = match self.pipeline.as_str() {
            "always" => Mode::Always,
            "never" => Mode::Never,
            _ => Mode::Auto,
        };
        options.expander = self.expander.as_deref().map(|name| match name {
            "staged" => LayoutKind::Staged,
            "peeled" => LayoutKind::Peeled,
            _ => LayoutKind::Unrolled,
        });
        options.report = self.pipeline_report.is_some();
        options
    }
}

/// The form of a report, and its file if it has one.
#[derive(Clone, Default)]
pub(crate) struct Report(ReportFormat, Option<PathBuf>);

impl Report {
    fn named(given: PathBuf) -> Result<Self, &'static str> {
        let format = match given.extension().unwrap_or(given.as_os_str()).to_str() {
            Some("text" | "txt") => ReportFormat::Text,
            Some("json") => ReportFormat::Json,
            Some("html") => ReportFormat::Html,
            _ => return Err("it takes text, json, html, or a file that ends in .txt, .json or .html"),
        };
        Ok(Self(format, given.extension().is_some().then_some(given)))
    }

    /// Without a file, it goes to standard output if it `is_the_output`, and otherwise to standard error.
    pub(crate) fn write(&self, loops: &[LoopReport], is_the_output: bool) -> Result<(), String> {
        let text = LoopReport::render(loops, self.0);
        match self.1.clone().map(Destination::File).or(is_the_output.then_some(Destination::Standard)) {
            Some(destination) => crate::write(&destination, |out| out.write_all(text.as_bytes()))?,
            None => diagnostics::print(&text),
        }
        Ok(())
    }
}

/// What `parse` makes of a file. If it fails, the reason has been printed.
pub(crate) fn read<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T, Error>) -> Option<T> {
    let parsed = read_text(path).map_err(|message| diagnostics::plain(&message)).and_then(|text| {
        parse(&text).map_err(|error| diagnostics::located(Level::ERROR, &error, &name_of(path), text.as_bytes()))
    });
    parsed.map_err(|complaint| diagnostics::print(&complaint)).ok()
}

/// Schedules each of `graphs`, and writes one report.
pub(crate) fn schedule(arguments: &Arguments, graphs: &[PathBuf]) -> Result<u8, String> {
    let report = arguments.pipelining.pipeline_report.clone().unwrap_or_default();
    check_clashes(arguments, &[])?;
    let search = |path: &PathBuf| {
        read(path, |text| {
            let graph = Graph::from_json(text)?;
            Ok(LoopReport::of_search(&name_of(path), &graph, &graph.schedule(&SearchOptions::default())?))
        })
    };
    let loops: Vec<LoopReport> = graphs.iter().filter_map(search).collect();
    if !loops.is_empty() {
        report.write(&loops, true)?;
    }
    Ok(if loops.len() == graphs.len() { 0 } else { REFUSED })
}
