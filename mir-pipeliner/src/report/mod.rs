//! What was found out about each loop, as text, JSON or one HTML page. All times are in cycles.

mod assembly;
mod html;
mod text;

use mir_core::{Block, Function, Module};
use serde::Serialize;

pub use assembly::Printer;

use crate::cost::Cost;
use crate::json::VERSION;
use crate::{Bounds, Graph, Layout, NotPipelined, Outcome, Schedule, Search, SourceLoop, Verdict};

/// How many carried dependences of the slowest recurrence are tried for advice.
const MAX_ADVICE: usize = 4;

/// The form of a report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReportFormat {
    /// A few lines for each loop.
    #[default]
    Text,
    /// One JSON object, with a format version.
    Json,
    /// One page that needs no other file, and draws the overlapping iterations and the reservation table.
    Html,
}

/// What became of one loop, and why.
#[derive(Clone, Debug, Default, Serialize)]
pub struct LoopReport {
    name: String,
    block: Option<usize>,
    file: Option<String>,
    line: Option<u32>,
    /// Why it is not pipelined.
    left_alone: Option<String>,
    search: Option<SearchReport>,
    schedule: Option<ScheduleReport>,
    expansion: Option<ExpansionReport>,
    advice: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
struct SearchReport {
    resource_bound: f64,
    busiest_units: Vec<String>,
    recurrence_bound: f64,
    recurrence: Vec<String>,
    attempts: Vec<AttemptReport>,
    verdict: Verdict,
}

#[derive(Clone, Debug, Serialize)]
struct AttemptReport {
    interval: f64,
    outcome: Outcome,
}

#[derive(Clone, Debug, Serialize)]
struct ScheduleReport {
    interval: f64,
    ticks_per_cycle: u32,
    stages: u32,
    operations: Vec<OperationReport>,
    registers: Vec<RegisterReport>,
    reservations: Vec<UnitReport>,
}

#[derive(Clone, Debug, Serialize)]
struct OperationReport {
    name: String,
    time: f64,
    stage: u32,
    latency: u32,
}

#[derive(Clone, Debug, Serialize)]
struct RegisterReport {
    class: String,
    live: u32,
    limit: u32,
}

#[derive(Clone, Debug, Serialize)]
struct UnitReport {
    unit: String,
    /// The operations that hold it in each tick.
    rows: Vec<Vec<usize>>,
}

#[derive(Clone, Debug, Serialize)]
struct ExpansionReport {
    layout: &'static str,
    unrolling: u32,
    overlap_checks: usize,
    fixed_cycles: f64,
    cycles_per_iteration: f64,
    source_cycles_per_iteration: f64,
    /// The fewest iterations for which it is faster.
    break_even: Option<u64>,
}

impl LoopReport {
    /// The report of a search on a graph alone.
    ///
    /// # Panics
    /// It may, if `search` is not of `graph`.
    pub fn of_search(name: &str, graph: &Graph, search: &Search) -> Self {
        let mut report = Self { name: name.into(), ..Self::default() };
        report.describe_search(graph, search);
        report.left_alone = search.schedule.is_none().then(|| "no schedule was found".into());
        report
    }

    /// Why the loop is not pipelined, if it is not.
    pub fn left_alone(&self) -> Option<&str> {
        self.left_alone.as_deref()
    }

    /// Writes out `reports`.
    pub fn render(reports: &[Self], format: ReportFormat) -> String {
        #[derive(Serialize)]
        struct File<'a> {
            version: u32,
            loops: &'a [LoopReport],
        }
        match format {
            ReportFormat::Text => text::render(reports),
            ReportFormat::Html => html::render(reports),
            ReportFormat::Json => {
                serde_json::to_string_pretty(&File { version: VERSION, loops: reports })
                    .expect("a report is plain data")
                    + "\n"
            }
        }
    }

    pub(crate) fn at(function: &Function, module: &Module, block: Block) -> Self {
        let line = function
            .block(block)
            .loop_hints
            .line
            .or_else(|| function.insts(block).find_map(|inst| function.location(inst).line));
        let line = line.map(|line| function.source_line(line));
        Self {
            name: module.symbols().get(function.symbol).map(|symbol| symbol.name().into()).unwrap_or_default(),
            block: Some(block.index()),
            file: line.and_then(|line| module.files.get(line.file)).map(|file| file.name.clone()),
            line: line.map(|line| line.line),
            ..Self::default()
        }
    }

    pub(crate) fn leave_alone(&mut self, reason: &NotPipelined) {
        self.left_alone = Some(reason.to_string());
    }

    pub(crate) fn describe_search(&mut self, graph: &Graph, search: &Search) {
        let bounds = &search.bounds;
        let cycles = |ticks| in_cycles(graph, ticks);
        self.search = Some(SearchReport {
            resource_bound: cycles(bounds.resource),
            busiest_units: bounds.units.clone(),
            recurrence_bound: cycles(bounds.recurrence),
            recurrence: bounds.cycle.iter().map(|&edge| graph.names[graph.edges[edge].from].clone()).collect(),
            attempts: search
                .attempts
                .iter()
                .map(|at| AttemptReport { interval: cycles(at.interval), outcome: at.outcome })
                .collect(),
            verdict: search.verdict,
        });
        self.advise(graph, &search.bounds);
        if let Some(schedule) = &search.schedule {
            self.describe_schedule(graph, schedule);
        }
    }

    /// Names the carried dependences without which the loop could be faster, by taking each out of the graph.
    fn advise(&mut self, graph: &Graph, bounds: &Bounds) {
        let carried = bounds.cycle.iter().map(|&edge| graph.edges[edge]).filter(|edge| edge.distance > 0);
        for edge in carried.take(MAX_ADVICE) {
            let mut freed = graph.clone();
            freed.edges.retain(|other| other.from != edge.from || other.distance == 0 || other.value != edge.value);
            if let Ok(lower) = freed.bounds()
                && lower.interval() < bounds.interval()
            {
                let name = &graph.names[edge.from];
                let (from, to) =
                    (rounded(in_cycles(graph, bounds.interval())), rounded(in_cycles(graph, lower.interval())));
                self.advice.push(format!(
                    "without the carried dependence from {name}, the bound on II falls from {from} to {to}"
                ));
            }
        }
    }

    fn describe_schedule(&mut self, graph: &Graph, schedule: &Schedule) {
        let cycles = |ticks| in_cycles(graph, ticks);
        let operation = |(index, &time): (usize, &u32)| OperationReport {
            name: graph.names[index].clone(),
            time: cycles(time),
            stage: time / schedule.interval(),
            latency: graph.model.classes[graph.classes[index]].latency,
        };
        let banks = graph.banks.iter().zip(schedule.pressure(graph));
        let units = graph.model.units.iter().zip(schedule.occupancy(graph).unwrap_or_default());
        let used = units.filter(|(_, rows)| rows.iter().any(|row| !row.is_empty()));
        self.schedule = Some(ScheduleReport {
            interval: cycles(schedule.interval()),
            ticks_per_cycle: graph.ticks_per_cycle(),
            stages: schedule.stages(),
            operations: schedule.times().iter().enumerate().map(operation).collect(),
            registers: banks
                .map(|(bank, live)| RegisterReport { class: bank.name.clone(), live, limit: bank.count })
                .collect(),
            reservations: used.map(|(unit, rows)| UnitReport { unit: unit.name.clone(), rows }).collect(),
        });
    }

    pub(crate) fn describe_expansion(
        &mut self,
        source: &SourceLoop,
        schedule: &Schedule,
        layout: Layout,
        cost: Cost,
        source_cycles: f64,
    ) {
        self.describe_schedule(source.graph(), schedule);
        let (layout, unrolling) = match layout {
            Layout::Staged => ("staged", 1),
            Layout::Peeled => ("peeled", 1),
            Layout::Unrolled(copies) => ("unrolled", copies),
        };
        let min_trips = schedule.stages() - 1 + unrolling;
        self.expansion = Some(ExpansionReport {
            layout,
            unrolling,
            overlap_checks: source.hazards(schedule).len(),
            fixed_cycles: cost.fixed,
            cycles_per_iteration: cost.per_iteration,
            source_cycles_per_iteration: source_cycles,
            break_even: (cost.per_iteration < source_cycles)
                .then(|| ((cost.fixed / (source_cycles - cost.per_iteration)) as u64 + 1).max(min_trips.into())),
        });
    }
}

fn in_cycles(graph: &Graph, ticks: u32) -> f64 {
    f64::from(ticks) / f64::from(graph.ticks_per_cycle())
}

/// `cycles` to two places, for people to read. A tick may be a third of a cycle.
fn rounded(cycles: f64) -> f64 {
    (cycles * 100.0).round() / 100.0
}
