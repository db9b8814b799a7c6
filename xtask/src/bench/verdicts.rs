//! What the pipeliner does with the innermost loops of the five programs, on Cortex-A55.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use super::corpus::{FrontEnd, PROGRAMS};
use crate::{Outcome, run};

/// The loops of each program that got one verdict.
type Counts = [usize; PROGRAMS.len()];

/// `reason` without the figures of one loop, so that those of a kind are equal.
fn kind_of(reason: &str) -> String {
    let is_figure = |word: &str| word.starts_with(|first: char| first.is_ascii_digit());
    let reason = if reason.contains("the gain is not worth") { "the gain is not worth the code" } else { reason };
    reason.split(' ').map(|word| if is_figure(word) { "N" } else { word }).collect::<Vec<_>>().join(" ")
}

pub(super) fn print_table(mirc: &Path, folder: &Path) -> Outcome {
    let mut counts_for_verdict = BTreeMap::<String, Counts>::new();
    for (place, program) in PROGRAMS.iter().enumerate() {
        eprintln!("Reading the loops of {}", program.name);
        let work = folder.join(program.name);
        fs::create_dir_all(&work)?;
        let (module, report) = (program.module(&work, FrontEnd::ForA55)?, work.join("loops.json"));
        let mut compile = Command::new(mirc);
        compile.arg(module).arg(format!("--pipeline-report={}", report.display()));
        run(compile.arg("-o").arg(work.join("loops.o")))?;
        let report: Value = serde_json::from_str(&fs::read_to_string(report)?)?;
        for each in report["loops"].as_array().into_iter().flatten() {
            let verdict = each["left_alone"].as_str().map_or("pipelined".into(), kind_of);
            counts_for_verdict.entry(verdict).or_default()[place] += 1;
        }
    }
    let total = |counts: &Counts| counts.iter().sum::<usize>();
    let all: usize = counts_for_verdict.values().map(total).sum();
    let mut rows: Vec<_> = counts_for_verdict.into_iter().collect();
    rows.sort_by_key(|(_, counts)| std::cmp::Reverse(total(counts)));
    let names = PROGRAMS.each_ref().map(|program| program.name).join(" | ");
    println!("| {all} innermost loops | {names} | Share |\n|---|{}", "---:|".repeat(PROGRAMS.len() + 1));
    for (verdict, counts) in rows {
        let share = 100.0 * total(&counts) as f64 / all as f64;
        println!("| {verdict} | {} | {share:.1}% |", counts.map(|count| count.to_string()).join(" | "));
    }
    println!();
    Ok(())
}
