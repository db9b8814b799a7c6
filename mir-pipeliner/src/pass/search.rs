//! The pass's step that gets a loop's schedule: the one written in it, or the best that a short search finds.

use mir_core::{Error, ErrorKind, Function};

use super::{MIN_GAIN, Pipeliner};
use crate::{Declined, Issue, LoopReport, NotPipelined, Schedule, SearchOptions, SourceLoop};

/// The steps of the exact search for one loop. It settles small loops and costs little beside the heuristics.
const EXACT_BUDGET: u64 = 2000;

impl Pipeliner {
    /// The schedule that is written in the loop, or else the one that the search finds, ready to expand.
    pub(super) fn schedule(
        &self,
        function: &Function,
        source: &SourceLoop,
        cycles_to_beat: Option<f64>,
        max_stages: u32,
        report: &mut Option<LoopReport>,
    ) -> Result<Schedule, NotPipelined> {
        let wrong = |error: Error| error.within(format!("the schedule of the loop at {} is wrong", source.block));
        let schedule = match source.written_schedule(function).map_err(wrong)? {
            Some(written) => written,
            None => self.search(function, source, cycles_to_beat, max_stages, report)?,
        };
        Ok(source.align_stages(&schedule)?)
    }

    /// The best schedule at the requested interval, or else the best that clearly beats `cycles_to_beat`.
    fn search(
        &self,
        function: &Function,
        source: &SourceLoop,
        cycles_to_beat: Option<f64>,
        max_stages: u32,
        report: &mut Option<LoopReport>,
    ) -> Result<Schedule, NotPipelined> {
        let ticks_per_cycle = source.graph().ticks_per_cycle();
        let requested = function.block(source.block).loop_hints.initiation_interval;
        // Out of order, an interval is rounded up to whole cycles that the processor does not wait for.
        let slack = if self.model.kind == Issue::OutOfOrder { 1.0 } else { 0.0 };
        let worthwhile = |cycles: f64| ((cycles * (1.0 - MIN_GAIN) + slack) * f64::from(ticks_per_cycle)) as u32;
        let options = SearchOptions {
            budget: EXACT_BUDGET,
            max_stages,
            max_interval: cycles_to_beat.map_or(u32::MAX, worthwhile),
            interval: requested.map(|cycles| cycles.saturating_mul(ticks_per_cycle)),
            is_hurried: true,
        };
        // The graph is the analysis's work and not the user's.
        let search = source.graph().schedule(&options).map_err(|error| error.with_kind(ErrorKind::Internal))?;
        if let Some(report) = report {
            report.describe_search(source.graph(), &search);
        }
        search.schedule.ok_or_else(|| {
            let reason = match (requested, cycles_to_beat) {
                (Some(cycles), _) => format!("no schedule was found at the requested interval of {cycles}"),
                (_, Some(cycles)) => format!("no schedule was found that clearly beats {cycles:.1} cycles"),
                _ => "no schedule was found within the limits on registers and stages".into(),
            };
            Declined::because(reason).into()
        })
    }
}
