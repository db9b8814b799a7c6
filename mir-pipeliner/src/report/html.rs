//! A report as one page, with no script and no other file.

use super::{LoopReport, ScheduleReport, rounded};

const HEAD: &str = "<!DOCTYPE html>\n<html lang=en><meta charset=utf-8><title>Pipelined loops</title><style>\
    body{font:15px/1.4 system-ui,sans-serif;margin:1.5em;color:#1b1f24;background:#fff}\
    h2{margin:1.4em 0 .3em;font-size:1.15em}h2 span{font-weight:400}h3{font-size:1em;margin:.8em 0 .3em}\
    th{text-align:left;padding-right:1em;vertical-align:top}.scroll{overflow-x:auto}\
    .units{border-collapse:collapse}.units td,.units th{border:1px solid #c8ced6;padding:1px 7px;font-size:13px}\
    text{font:11px ui-monospace,monospace}</style>\n<h1>Pipelined loops</h1>\n";
/// The colours of Okabe and Ito, which colour-blind readers can tell apart.
const COLOURS: [&str; 6] = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"];
/// The most iterations that are drawn.
const MAX_DRAWN: u32 = 18;
// The measures of the drawing, in pixels.
const ROW: usize = 16;
const LABEL_MARGIN: f64 = 12.0;
const CHARACTER_WIDTH: f64 = 6.7;
const MAX_CHART_WIDTH: f64 = 860.0;
const MAX_CYCLE_WIDTH: f64 = 28.0;

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

pub(super) fn render(reports: &[LoopReport]) -> String {
    let mut out = String::from(HEAD);
    for report in reports {
        out += &format!("<h2>{}: <span>{}</span></h2>\n<table>", escape(&report.title()), escape(&report.summary()));
        for (label, fact) in report.facts() {
            out += &format!("<tr><th>{label}<td>{}", escape(&fact));
        }
        out += "</table>\n";
        if let Some(schedule) = report.schedule.as_ref().filter(|_| report.left_alone.is_none()) {
            out += &iterations(schedule);
            out += &reservations(schedule);
        }
    }
    out + "</html>\n"
}

/// A row for each operation and a colour for each iteration, with one pass through the kernel shaded.
fn iterations(schedule: &ScheduleReport) -> String {
    let mut operations: Vec<_> = schedule.operations.iter().collect();
    operations.sort_by(|a, b| a.time.total_cmp(&b.time));
    // Enough iterations to fill the pipeline, and one more.
    let count = (schedule.stages + 1).min(MAX_DRAWN);
    let cycles = f64::from(count + schedule.stages - 1) * schedule.interval;
    let longest_name = operations.iter().map(|operation| operation.name.chars().count()).max().unwrap_or(0);
    let left = LABEL_MARGIN + CHARACTER_WIDTH * longest_name as f64;
    let scale = (MAX_CHART_WIDTH / cycles).min(MAX_CYCLE_WIDTH);
    let height = ROW * (operations.len() + 1);
    let x = |cycle: f64| left + cycle * scale;
    let mut out = format!(
        "<h3>Overlapping iterations, a colour each; the kernel is shaded</h3><div class=scroll>\
         <svg width={:.0} height={} role=img><rect x={:.1} y={ROW} width={:.1} height={} fill=\"#e4e8ee\"/>",
        x(cycles) + 30.0,
        height + 4,
        x(f64::from(schedule.stages - 1) * schedule.interval),
        schedule.interval * scale,
        height - ROW,
    );
    // A line and a label at the start of each interval.
    for cycle in (0..count + schedule.stages).map(|stage| f64::from(stage) * schedule.interval) {
        out += &format!(
            "<path d=\"M{:.1} {ROW}V{height}\" stroke=\"#c8ced6\"/><text x={0:.1} y=11>{1}</text>",
            x(cycle),
            rounded(cycle)
        );
    }
    for (row, operation) in operations.iter().enumerate() {
        let (top, name) = (ROW * (row + 1) + 2, escape(&operation.name));
        out += &format!("\n<text y={}>{name}</text>", top + 10);
        for iteration in 0..count {
            let cycle = rounded(operation.time + f64::from(iteration) * schedule.interval);
            out += &format!(
                "<rect x={:.1} y={top} width={:.1} height=12 rx=2 fill=\"{}\"><title>iteration {iteration}, cycle {cycle}</title></rect>",
                x(cycle),
                (scale / f64::from(schedule.ticks_per_cycle)).max(2.0),
                COLOURS[iteration as usize % COLOURS.len()],
            );
        }
    }
    out + "</svg></div>\n"
}

/// The modulo reservation table: a row for each tick, and a column for each unit.
fn reservations(schedule: &ScheduleReport) -> String {
    let mut out = String::from("<h3>Reservation table</h3><div class=scroll><table class=units><tr><th>cycle");
    schedule.reservations.iter().for_each(|unit| out += &format!("<th>{}", escape(&unit.unit)));
    for tick in 0..schedule.reservations.first().map_or(0, |unit| unit.rows.len()) {
        out += &format!("\n<tr><th>{}", rounded(tick as f64 / f64::from(schedule.ticks_per_cycle)));
        for unit in &schedule.reservations {
            let mut holders: Vec<_> =
                unit.rows[tick].iter().map(|&holder| escape(&schedule.operations[holder].name)).collect();
            holders.dedup();
            out += &format!("<td>{}", holders.join(", "));
        }
    }
    out + "</table></div>\n"
}
