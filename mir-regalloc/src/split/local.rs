//! Splits around runs of uses inside blocks, so that one reload or one spill serves a whole run.
//!
//! ```text
//! parent      u--u-u------------------u-u--u
//! runs        u--u-u                  u-u--u      each may get a register of its own
//! remainder         ------------------            is spilled unless a register is free
//! ```

use std::ops::ControlFlow;

use super::SplitEditor;
use crate::candidates::Candidate;
use crate::intervals::{IntervalId, REMAT_DISCOUNT, SIZE_BIAS, Stage};
use crate::numbering::{Point, PointRange, STEP, gap_after, gap_before, segment_at};
use crate::plan::Plan;

/// Gives a child of its own to the uses from `first` to `last`, after which the child `rest` takes over again.
fn isolate(plan: &Plan, editor: &mut SplitEditor, rest: u32, first: Point, last: Point) {
    let block = plan.numbering.block_at(first);
    let child = editor.add_child(Stage::Assign);
    editor.cut(gap_before(first), child);
    editor.cut(gap_after(last).min(block.end), rest);
}

/// The points of the occurrences of `interval` that a local child can serve.
fn uses(plan: &Plan, interval: IntervalId) -> impl Iterator<Item = Point> {
    let wanting =
        plan.intervals.occurrences(interval).iter().filter(|occurrence| plan.intervals.wants_register(occurrence));
    wanting.map(|occurrence| occurrence.point).filter(move |&point| {
        let block = plan.numbering.block_at(point);
        // No copy can follow a terminator, so a use there is served only if the value ends with the block.
        point >= block.first_gap()
            && (point < block.last_gap() || segment_at(plan.intervals.segments(interval), block.end - 1).is_none())
    })
}

/// Isolates each block that uses `interval` more than once.
pub(crate) fn split_blocks(plan: &mut Plan, editor: &mut SplitEditor, interval: IntervalId) -> bool {
    editor.begin();
    let rest = editor.add_child(Stage::Spill);
    editor.cut(0, rest);
    let mut points = uses(plan, interval).peekable();
    while let Some(first) = points.next() {
        let end = plan.numbering.block_at(first).end;
        if let Some(last) = std::iter::from_fn(|| points.next_if(|&point| point < end)).last() {
            isolate(plan, editor, rest, first, last);
        }
    }
    drop(points);
    editor.finish(plan, interval)
}

#[derive(Default)]
pub(crate) struct LocalSplitter {
    points: Vec<Point>,
}

impl LocalSplitter {
    /// Cuts an interval that lies in one block into runs of uses, each as long as it outweighs all in some register.
    pub(crate) fn split(&mut self, plan: &mut Plan, editor: &mut SplitEditor, interval: IntervalId) -> bool {
        self.points.clear();
        self.points.extend(uses(plan, interval));
        if self.points.len() <= 2 {
            return false;
        }
        editor.begin();
        let rest = editor.add_child(Stage::Spill);
        editor.cut(0, rest);
        // A run of all the uses would be the interval again.
        let longest = self.points.len() - 1;
        let mut points = &self.points[..];
        while points.len() > 1 {
            // Greedily, the longest run from the first use that is left.
            let window = &points[..points.len().min(longest)];
            let candidates = plan.candidates.of(plan.interval(interval).class);
            let length =
                candidates.iter().map(|candidate| run_length(plan, interval, candidate, window)).max().unwrap_or(1);
            if length > 1 {
                isolate(plan, editor, rest, points[0], points[length - 1]);
            }
            let done = gap_after(points[length - 1]);
            points = &points[points.partition_point(|&point| point < done)..];
        }
        editor.finish(plan, interval)
    }
}

/// How many of `points` an interval can cover and still be heavier than whatever has `candidate` there.
fn run_length(plan: &Plan, interval: IntervalId, candidate: &Candidate, points: &[Point]) -> usize {
    /// The run must be clearly heavier, as this only estimates the weight that it will get.
    const MARGIN: f32 = 0.98;
    let discount = if plan.intervals.value_of(interval).remat_def.is_some() { REMAT_DISCOUNT } else { 1.0 };
    let frequency = MARGIN * discount * plan.numbering.block_at(points[0]).frequency;
    let mut heaviest = 0.0f32;
    for (count, pair) in (2..).zip(points.windows(2)) {
        // The split copies at the two ends count as one more use, and the last use adds its own step.
        let size = pair[1] - points[0] + STEP;
        let weight = frequency * (count + 1) as f32 / (size + SIZE_BIAS) as f32;
        // The value may start at the results of the first step, and end at the inputs of the last.
        let start = if count == 2 { gap_after(pair[0]) - 1 } else { pair[0] };
        let between = PointRange { start, end: (pair[1] + 1).max(start + 1) };
        let mut visit = |occupant: Option<IntervalId>| {
            heaviest = heaviest.max(occupant.map_or(f32::INFINITY, |occupant| plan.interval(occupant).weight));
            if heaviest < weight { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let is_blocked = |&row: &u16| plan.matrix.visit_occupants(row, between, &mut visit).is_break();
        if candidate.rows.iter().any(is_blocked) || heaviest >= weight {
            return count - 1;
        }
    }
    points.len()
}
