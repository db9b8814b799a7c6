//! Picks the few registers for which a region is worth working out, as that takes time in the size of the interval.
//!
//! Registers are ranked by samples of fixed size: first by how much they are blocked in the hottest blocks with uses,
//! then by how crowded they are along the interval.

use smallvec::SmallVec;

use super::Goal;
use super::spans::Spans;
use crate::bitmap::Bounds;
use crate::candidates::CandidateIndex;
use crate::intervals::IntervalId;
use crate::numbering::PointRange;
use crate::plan::Plan;

/// So many callee-saved registers are tried, and so many others.
const PER_KIND: usize = 2;
/// Registers are ranked by so many of the most frequent blocks with uses.
const SAMPLE: usize = 16;
/// How crowded a register is, is judged by so many short stretches of the interval.
const PROBES: usize = 12;
/// The length of such a stretch: one word of the matrix.
const PROBE_POINTS: u32 = 64;
/// Interference inside a block counts for this share of interference at its border, as a copy can avoid it.
const AVOIDABLE_SHARE: f32 = 0.5;

/// How promising a register is. Lower is better.
struct Score {
    /// The frequency with which it is taken next to the uses.
    blocked: f32,
    /// The number of probed points at which it is taken.
    crowding: u32,
    index: CandidateIndex,
}

/// Stretches of at most a word of the matrix, spread evenly over the interval.
fn probes(plan: &Plan, interval: IntervalId) -> SmallVec<[PointRange; PROBES]> {
    let stride = plan.interval(interval).size.div_ceil(PROBES as u32).max(PROBE_POINTS);
    let (mut probes, mut skipped) = (SmallVec::new(), 0);
    for segment in plan.intervals.segments(interval) {
        let mut start = segment.start + skipped;
        while start < segment.end {
            probes.push(PointRange { start, end: segment.end.min(start + PROBE_POINTS) });
            start += stride;
        }
        skipped = start - segment.end;
    }
    probes
}

/// The indexes of the candidates that are least often taken next to the uses, and of those the least crowded.
pub(super) fn shortlist(
    plan: &Plan,
    spans: &Spans,
    interval: IntervalId,
    goal: Goal,
) -> SmallVec<[CandidateIndex; 2 * PER_KIND]> {
    let mut sample = SmallVec::<[u32; 64]>::from_slice(&spans.use_spans);
    if sample.len() > SAMPLE {
        let frequency = |span: u32| spans.all[span as usize].frequency;
        sample.select_nth_unstable_by(SAMPLE, |&a, &b| frequency(b).total_cmp(&frequency(a)).then(a.cmp(&b)));
        sample.truncate(SAMPLE);
        sample.sort_unstable();
    }
    let probes = probes(plan, interval);
    let mut ranked = SmallVec::<[Score; 32]>::new();
    for (index, candidate) in (0..).zip(plan.candidates.of(plan.interval(interval).class)) {
        if matches!(goal, Goal::AvoidCalleeSaved(_)) && plan.matrix.needs_saving(candidate) {
            continue;
        }
        // It may be free in a block that is not sampled.
        let (mut blocked, mut is_ever_free) = (0.0, sample.len() < spans.use_spans.len());
        for span in sample.iter().map(|&span| &spans.all[span as usize]) {
            let Some(Bounds { first, last }) = plan.matrix.taken_in(candidate, span.extent) else {
                is_ever_free = true;
                continue;
            };
            let borders = [span.entry.map(|_| first < span.first_gap), span.exit.map(|_| last >= span.last_gap)];
            for is_taken in borders.into_iter().flatten() {
                blocked += if is_taken { span.frequency } else { AVOIDABLE_SHARE * span.frequency };
                is_ever_free |= !is_taken;
            }
        }
        if is_ever_free {
            ranked.push(Score { blocked, crowding: plan.matrix.taken_points(candidate, &probes), index });
        }
    }
    ranked.sort_unstable_by(|a, b| {
        a.blocked.total_cmp(&b.blocked).then((a.crowding, a.index).cmp(&(b.crowding, b.index)))
    });
    // Two that are as crowded in every count have the same occupants, such as only calls.
    ranked.dedup_by_key(|score| (score.blocked, score.crowding));
    let (mut caller_saved, mut callee_saved) = (0, 0);
    let has_room = |&index: &CandidateIndex| {
        let count =
            if plan.candidate(interval, index).callee_saved.is_empty() { &mut caller_saved } else { &mut callee_saved };
        *count += 1;
        *count <= PER_KIND
    };
    ranked.iter().map(|score| score.index).filter(has_room).collect()
}

/// Whether the interval meets a call, in a block of at least `frequency`, that no register but a callee-saved one
/// survives.
pub(super) fn crosses_frequent_call(plan: &Plan, interval: IntervalId, frequency: f32) -> bool {
    // The last of the others is the least likely to be named by the code itself.
    let candidates = plan.candidates.of(plan.interval(interval).class);
    let Some(candidate) = candidates.iter().rfind(|candidate| candidate.callee_saved.is_empty()) else { return true };
    for mut segment in plan.intervals.segments(interval).iter().copied() {
        while let Some(point) = plan.matrix.fixed.first(candidate.rows[0], segment) {
            let block = plan.numbering.block_at(point);
            if block.frequency >= frequency {
                return true;
            }
            if block.end >= segment.end {
                break;
            }
            segment.start = block.end;
        }
    }
    false
}
