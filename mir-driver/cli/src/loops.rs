//! The pipeliner's flags, and its report on loops.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use clap::builder::{PathBufValueParser, TypedValueParser};
use mir_pipeliner::{LayoutKind, LoopReport, Mode, Model, PipelinerOptions, ReportFormat};

use crate::destination::Destination;
use crate::diagnostics;

#[derive(Args)]
pub(crate) struct LoopFlags {
    /// Which loops are software-pipelined; `auto` takes those that the processor's model finds faster
    #[arg(long, value_name = "WHEN", default_value = "auto", value_parser = ["auto", "always", "never"], help_heading = "Loops")]
    pipeline: String,
    /// The layout of pipelined loops [default: the cheapest for each]
    #[arg(long, value_name = "KIND", value_parser = ["staged", "peeled", "unrolled"], help_heading = "Loops")]
    expander: Option<String>,
    /// Schedule for the processor that this JSON file describes, or for a bundled model such as cortex-a53
    #[arg(long, value_name = "FILE|NAME", help_heading = "Loops")]
    pub(crate) pipeline_model: Option<PathBuf>,
    /// Report on each innermost loop: as text, json or html to standard error, or to a file with such an extension
    #[arg(long, value_name = "FORM|FILE", num_args = 0..=1, require_equals = true, default_missing_value = "text", value_parser = PathBufValueParser::new().try_map(Report::named), help_heading = "Loops")]
    pub(crate) pipeline_report: Option<Report>,
}

impl LoopFlags {
    pub(crate) fn report_file(&self) -> Option<&Path> {
        self.pipeline_report.as_ref()?.file.as_deref()
    }

    /// The bundled model that `--pipeline-model` names. A file of that name comes first.
    pub(crate) fn bundled_model(&self) -> Option<Arc<Model>> {
        let name = self.pipeline_model.as_deref().filter(|path| !path.is_file())?;
        Model::bundled(name.to_str()?)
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

/// The form of a report, and where it goes.
#[derive(Clone, Default)]
pub(crate) struct Report {
    format: ReportFormat,
    file: Option<PathBuf>,
}

impl Report {
    fn named(given: PathBuf) -> Result<Self, &'static str> {
        let format = match given.extension().unwrap_or(given.as_os_str()).to_str() {
            Some("text" | "txt") => ReportFormat::Text,
            Some("json") => ReportFormat::Json,
            Some("html") => ReportFormat::Html,
            _ => return Err("it takes text, json, html, or a file that ends in .txt, .json or .html"),
        };
        Ok(Self { format, file: given.extension().is_some().then_some(given) })
    }

    /// Without a file, it goes to standard output if it `is_the_output`, and otherwise to standard error.
    pub(crate) fn write(&self, loops: &[LoopReport], is_the_output: bool) -> Result<(), String> {
        let text = LoopReport::render(loops, self.format);
        match &self.file {
            Some(file) => Destination::File(file.clone()).write_text(&text),
            None if is_the_output => Destination::Standard.write_text(&text),
            None => {
                diagnostics::print(&text);
                Ok(())
            }
        }
    }
}
