//! Picks the few registers for which a region is worth working out, as that takes time in the size of the piece.

use smallvec::SmallVec;

use super::Goal;
use super::spans::Spans;
use crate::line::Segment;
use crate::pieces::PieceId;
use crate::plan::Plan;

/// So many callee-saved registers are tried, and so many others.
const PER_KIND: usize = 2;
/// Registers are ranked by so many of the most frequent blocks with uses.
const SAMPLE: usize = 16;
/// How crowded a register is, is judged by so many short stretches of the piece.
const PROBES: usize = 12;

/// Stretches of at most a word of the matrix, spread evenly over the piece.
fn probes(plan: &Plan, piece: PieceId) -> SmallVec<[Segment; PROBES]> {
    let stride = plan.piece(piece).size.div_ceil(PROBES as u32).max(64);
    let (mut probes, mut skipped) = (SmallVec::new(), 0);
    for segment in plan.pieces.segments(piece) {
        let mut start = segment.start + skipped;
        while start < segment.end {
            probes.push(Segment { start, end: segment.end.min(start + 64) });
            start += stride;
        }
        skipped = start - segment.end;
    }
    probes
}

/// The places of the choices that are least often taken next to the uses, and of those the least crowded.
pub(super) fn shortlist(plan: &Plan, spans: &Spans, piece: PieceId, goal: Goal) -> SmallVec<[u16; 2 * PER_KIND]> {
    let mut sample = SmallVec::<[u32; 64]>::from_slice(&spans.busy);
    if sample.len() > SAMPLE {
        let frequency = |span: u32| spans.all[span as usize].frequency;
        sample.select_nth_unstable_by(SAMPLE, |&a, &b| frequency(b).total_cmp(&frequency(a)).then(a.cmp(&b)));
        sample.truncate(SAMPLE);
        sample.sort_unstable();
    }
    let probes = probes(plan, piece);
    let mut ranked = SmallVec::<[(f32, u32, u16); 32]>::new();
    for (place, choice) in (0..).zip(plan.choices.of(plan.piece(piece).class)) {
        if matches!(goal, Goal::Undercut(_)) && plan.matrix.needs_saving(choice) {
            continue;
        }
        let (mut blocked, mut is_ever_free) = (0.0, sample.len() < spans.busy.len());
        for span in sample.iter().map(|&span| &spans.all[span as usize]) {
            let Some((first, last)) = plan.matrix.taken_in(choice, span.extent) else {
                is_ever_free = true;
                continue;
            };
            let borders = [span.entry.map(|_| first < span.first_gap), span.exit.map(|_| last >= span.last_gap)];
            for is_taken in borders.into_iter().flatten() {
                blocked += if is_taken { span.frequency } else { 0.5 * span.frequency };
                is_ever_free |= !is_taken;
            }
        }
        if is_ever_free {
            ranked.push((blocked, plan.matrix.taken_points(choice, &probes), place));
        }
    }
    ranked.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then((a.1, a.2).cmp(&(b.1, b.2))));
    // Two that are as crowded in every count have the same tenants, such as only calls.
    ranked.dedup_by_key(|entry| (entry.0, entry.1));
    let mut taken = [0; 2];
    let has_room = |&place: &u16| {
        let taken = &mut taken[usize::from(plan.choice(piece, place).callee_saved.is_empty())];
        *taken += 1;
        *taken <= PER_KIND
    };
    ranked.iter().map(|entry| entry.2).filter(has_room).collect()
}

/// Whether the piece meets a call, in a block of at least `frequency`, that no register but a callee-saved one survives.
pub(super) fn crosses_frequent_call(plan: &Plan, piece: PieceId, frequency: f32) -> bool {
    // The last of the others is the least likely to be named by the code itself.
    let choices = plan.choices.of(plan.piece(piece).class);
    let Some(choice) = choices.iter().rfind(|choice| choice.callee_saved.is_empty()) else { return true };
    for mut segment in plan.pieces.segments(piece).iter().copied() {
        while let Some(point) = plan.matrix.fixed.first(choice.rows[0], segment) {
            let block = plan.line.block_at(point);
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
