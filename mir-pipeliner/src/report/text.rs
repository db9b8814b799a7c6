//! A report in words. The HTML page uses the same ones.

use super::{LoopReport, rounded};
use crate::{Outcome, Verdict};

pub(super) fn render(reports: &[LoopReport]) -> String {
    let mut out = String::new();
    for report in reports {
        out += &format!("{}: {}\n", plain(&report.title()), plain(&report.summary()));
        for (label, fact) in report.facts() {
            out += &format!("  {label:<11}{}\n", plain(&fact));
        }
        // The schedule is listed only for a graph alone. For a loop, the generated code shows it.
        if let Some(schedule) = report.schedule.as_ref().filter(|_| report.block.is_none()) {
            for operation in &schedule.operations {
                out += &format!(
                    "  cycle {:<5}stage {:<3}{}\n",
                    rounded(operation.time),
                    operation.stage,
                    plain(&operation.name)
                );
            }
        }
    }
    out
}

/// `text` without characters that a terminal would act on.
fn plain(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

impl LoopReport {
    pub(super) fn title(&self) -> String {
        match (&self.file, self.line, self.block) {
            (Some(file), Some(line), _) => format!("{}, {file}:{line}", self.name),
            (_, _, Some(block)) => format!("{}, block {block}", self.name),
            _ => self.name.clone(),
        }
    }

    pub(super) fn summary(&self) -> String {
        match (&self.left_alone, &self.schedule) {
            (None, Some(schedule)) => {
                format!(
                    "II {}, {} stage{}",
                    rounded(schedule.interval),
                    schedule.stages,
                    if schedule.stages == 1 { "" } else { "s" }
                )
            }
            (reason, _) => format!("left alone: {}", reason.as_deref().unwrap_or_default()),
        }
    }

    /// The lines below the summary, each as a label and a text.
    pub(super) fn facts(&self) -> Vec<(&'static str, String)> {
        let mut facts = Vec::new();
        if let Some(search) = &self.search {
            facts.push((
                "resources",
                format!("II >= {}, set by {}", rounded(search.resource_bound), search.busiest_units.join(" or ")),
            ));
            if !search.recurrence.is_empty() {
                facts.push((
                    "recurrence",
                    format!("II >= {}, set by {}", rounded(search.recurrence_bound), search.recurrence.join(" -> ")),
                ));
            }
            let attempts: Vec<_> =
                search.attempts.iter().map(|at| format!("{} {}", rounded(at.interval), outcome(at.outcome))).collect();
            if !attempts.is_empty() {
                facts.push(("tried", format!("{}: {}", attempts.join(", "), verdict(search.verdict))));
            }
        }
        if let Some(schedule) = self.schedule.as_ref().filter(|schedule| !schedule.registers.is_empty()) {
            let classes: Vec<_> =
                schedule.registers.iter().map(|at| format!("{} of {} {}", at.live, at.limit, at.class)).collect();
            facts.push(("registers", classes.join(", ")));
        }
        if let Some(at) = &self.expansion {
            let unrolling = if at.unrolling > 1 { format!(" {} times", at.unrolling) } else { String::new() };
            let checks =
                if at.overlap_checks > 0 { format!(", overlap checks: {}", at.overlap_checks) } else { String::new() };
            facts.push(("layout", format!("{}{unrolling}{checks}", at.layout)));
            let gain = at.break_even.map_or("never faster".into(), |trips| format!("faster from N = {trips}"));
            let (fixed, each, before) = (at.fixed_cycles, at.cycles_per_iteration, at.source_cycles_per_iteration);
            facts.push(("cycles", format!("{fixed:.0} + {each:.2} N, against {before:.2} N; {gain}")));
        }
        facts.extend(self.advice.iter().map(|advice| ("advice", advice.clone())));
        facts
    }
}

fn outcome(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Swing => "(found by swing)",
        Outcome::Iterative => "(found iteratively)",
        Outcome::Exact => "(found by exact search)",
        Outcome::Impossible => "(impossible)",
        Outcome::TooManyRegisters => "(too many registers)",
        Outcome::TooManyStages => "(too many stages)",
        Outcome::BudgetRanOut => "(budget ran out)",
    }
}

fn verdict(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Optimal => "optimal",
        Verdict::Impossible => "impossible",
        Verdict::BudgetRanOut => "budget ran out",
        Verdict::Limited => "limited by registers or stages",
        Verdict::Requested => "as requested",
    }
}
