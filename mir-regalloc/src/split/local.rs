//! Splits around runs of uses inside blocks, so that one reload or one spill serves a whole run.

use std::ops::ControlFlow;

use super::Cutter;
use crate::choices::Choice;
use crate::line::{Point, STEP, Segment, gap_after, gap_before, segment_at};
use crate::pieces::{PieceId, Stage};
use crate::plan::Plan;

/// Gives a child of its own to the uses from `first` to `last`. A value that lives on leaves it before the terminators.
fn isolate(plan: &Plan, cutter: &mut Cutter, rest: u32, first: Point, last: Point) {
    let block = plan.line.block_at(first);
    let child = cutter.add_child(Stage::Assign);
    cutter.cut(gap_before(first), child);
    cutter.cut(gap_after(last).min(block.end), rest);
}

/// The points of the mentions of `piece` that a local child can serve.
fn uses(plan: &Plan, piece: PieceId) -> impl Iterator<Item = Point> {
    let wanting = plan.pieces.mentions(piece).iter().filter(|mention| plan.pieces.wants_register(mention));
    wanting.map(|mention| mention.point).filter(move |&point| {
        let block = plan.line.block_at(point);
        point >= block.first_gap()
            && (point < block.last_gap() || segment_at(plan.pieces.segments(piece), block.end - 1).is_none())
    })
}

/// Isolates each block that uses `piece` more than once.
pub(crate) fn split_blocks(plan: &mut Plan, cutter: &mut Cutter, piece: PieceId) -> bool {
    cutter.begin();
    let rest = cutter.add_child(Stage::Spill);
    cutter.cut(0, rest);
    let mut points = uses(plan, piece).peekable();
    while let Some(first) = points.next() {
        let end = plan.line.block_at(first).end;
        if let Some(last) = std::iter::from_fn(|| points.next_if(|&point| point < end)).last() {
            isolate(plan, cutter, rest, first, last);
        }
    }
    drop(points);
    cutter.finish(plan, piece)
}

#[derive(Default)]
pub(crate) struct LocalSplitter {
    points: Vec<Point>,
}

impl LocalSplitter {
    /// Cuts a piece that lies in one block into runs of uses, each as long as it outweighs all in some register.
    pub(crate) fn split(&mut self, plan: &mut Plan, cutter: &mut Cutter, piece: PieceId) -> bool {
        self.points.clear();
        self.points.extend(uses(plan, piece));
        if self.points.len() <= 2 {
            return false;
        }
        cutter.begin();
        let rest = cutter.add_child(Stage::Spill);
        cutter.cut(0, rest);
        // A run of all the uses would be the piece again.
        let longest = self.points.len() - 1;
        let mut points = &self.points[..];
        while points.len() > 1 {
            let window = &points[..points.len().min(longest)];
            let choices = plan.choices.of(plan.piece(piece).class);
            let length = choices.iter().map(|choice| run_length(plan, piece, choice, window)).max().unwrap_or(1);
            if length > 1 {
                isolate(plan, cutter, rest, points[0], points[length - 1]);
            }
            let done = gap_after(points[length - 1]);
            points = &points[points.partition_point(|&point| point < done)..];
        }
        cutter.finish(plan, piece)
    }
}

/// How many of `points` a piece can cover and still be heavier than whatever has `choice` there.
fn run_length(plan: &Plan, piece: PieceId, choice: &Choice, points: &[Point]) -> usize {
    const MARGIN: f32 = 0.98;
    let discount = if plan.pieces.value_of(piece).remake.is_some() { 0.5 } else { 1.0 };
    let frequency = MARGIN * discount * plan.line.block_at(points[0]).frequency;
    let mut heaviest = 0.0f32;
    for (count, pair) in (2..).zip(points.windows(2)) {
        let weight = frequency * (count + 1) as f32 / (pair[1] - points[0] + 26 * STEP) as f32;
        // The value may start at the results of the first step, and end at the inputs of the last.
        let start = if count == 2 { gap_after(pair[0]) - 1 } else { pair[0] };
        let between = Segment { start, end: (pair[1] + 1).max(start + 1) };
        let mut visit = |tenant: Option<PieceId>| {
            heaviest = heaviest.max(tenant.map_or(f32::INFINITY, |tenant| plan.piece(tenant).weight));
            if heaviest < weight { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let is_blocked = |&row: &u16| plan.matrix.visit_tenants(row, between, &mut visit).is_break();
        if choice.rows.iter().any(is_blocked) || heaviest >= weight {
            return count - 1;
        }
    }
    points.len()
}
