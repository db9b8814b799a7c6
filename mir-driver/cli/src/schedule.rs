//! The command `mirc schedule`, which modulo-schedules dependence graphs.

use std::path::{Path, PathBuf};

use mir_pipeliner::{Graph, LoopReport, SearchOptions};

use crate::arguments::Arguments;
use crate::input::{name_of, parse_file};
use crate::outputs::check_clashes;
use crate::status::Status;

/// The report on one graph. If there is none, the reason has been printed.
fn schedule_one(path: &Path) -> Option<LoopReport> {
    parse_file(path, |text| {
        let graph = Graph::from_json(text)?;
        let search = graph.schedule(&SearchOptions::default())?;
        Ok(LoopReport::of_search(&name_of(path), &graph, &search))
    })
}

/// Schedules each of `graphs`, and writes one report.
pub(crate) fn run(arguments: &Arguments, graphs: &[PathBuf]) -> Result<Status, String> {
    check_clashes(arguments, &[])?;
    let loops: Vec<LoopReport> = graphs.iter().filter_map(|path| schedule_one(path)).collect();
    if !loops.is_empty() {
        arguments.loops.pipeline_report.clone().unwrap_or_default().write(&loops, true)?;
    }
    Ok(if loops.len() == graphs.len() { Status::Done } else { Status::Refused })
}
