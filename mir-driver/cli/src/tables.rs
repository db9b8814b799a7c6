//! The tables that the command prints: passes, counts and times.

use std::time::Duration;

use mir_core::Pipeline;
use mir_driver::Statistics;

pub(crate) fn passes(pipeline: &Pipeline) -> String {
    let mut transforms: Vec<_> = pipeline.transforms().collect();
    transforms.sort_unstable();
    transforms.dedup();
    let mut table = String::from("Passes, in order:\n");
    table.extend(pipeline.names().map(|name| format!("  {name}\n")));
    table.push_str("\nTransformations, which --stats counts and --disable switches off:\n");
    table
        .extend(transforms.iter().map(|transform| format!("  {:<34} {}\n", transform.name(), transform.description())));
    table
}

pub(crate) fn counts(statistics: &Statistics) -> String {
    let rows = statistics.counts();
    rows.map(|(transform, count)| format!("{count:>9}  {:<34} {}\n", transform.name(), transform.description()))
        .collect()
}

pub(crate) fn times(statistics: &Statistics) -> String {
    let total: Duration = statistics.times().map(|(_, time)| time).sum();
    let row = |(name, time): (&str, Duration)| {
        let share = time.as_secs_f64() / total.as_secs_f64().max(f64::MIN_POSITIVE);
        format!("{:>10.2} ms {:>5.1}%  {name}\n", time.as_secs_f64() * 1e3, share * 100.0)
    };
    statistics.times().chain([("total", total)]).map(row).collect()
}
