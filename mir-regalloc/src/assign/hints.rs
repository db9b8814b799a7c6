//! Register hints: the registers that would make an interval's copies and split copies vanish.
//!
//! A copy from or to a physical register suggests that register. A copy between two intervals suggests to each the
//! register of the other, once that has one. Hints are ranked by how often the copies that they remove would run.

use mir_core::{Function, IdMap, PReg};

use super::Job;
use crate::candidates::CandidateIndex;
use crate::intervals::{Assignment, IntervalId};
use crate::occurrence::{Occurrence, Partner};
use crate::plan::Plan;
use crate::transforms;

/// Recolouring may visit each occurrence and segment of the function this often, on average.
const RECOLOUR_VISITS: usize = 8;

struct Hint {
    index: CandidateIndex,
    /// The total frequency of the copies that vanish if the interval gets that candidate.
    gain: f32,
}

#[derive(Default)]
pub(super) struct Hints {
    /// The hints of the interval at hand, best first.
    ranked: Vec<Hint>,
    /// The intervals to which recolouring has yet to offer a register.
    pending: Vec<IntervalId>,
    /// The interval from which recolouring last reached each.
    visitor_for_interval: IdMap<IntervalId, Option<IntervalId>>,
}

/// The register that `id` would need for the copy or split copy at `occurrence` to do nothing.
#[inline(always)]
fn wanted(plan: &Plan, function: &Function, id: IntervalId, occurrence: &Occurrence) -> Option<PReg> {
    let other = match occurrence.partner {
        Partner::None => return None,
        Partner::Fixed(register) => register,
        Partner::Occurrence(other) => plan.intervals.owner(other).register()?,
    };
    let registers = function.isa().registers();
    // Following this hint would undo the split that keeps callee-saved registers off an early exit.
    if plan.numbering.blocks[0].is_frameless
        && registers.unit_set(other).intersects(registers.callee_saved())
        && plan.numbering.block_at(plan.intervals.extent(id).start).is_frameless
    {
        return None;
    }
    let part = registers.sub_register(other, occurrence.partner_part)?;
    if occurrence.own_part.is_whole() {
        Some(part)
    } else {
        registers.super_register(part, occurrence.own_part, plan.interval(id).class)
    }
}

/// The register that the hottest of the copies that are left in `id`, which has the register `own`, asks for.
#[inline]
fn hottest_unmet_hint(plan: &Plan, function: &Function, id: IntervalId, own: PReg) -> Option<PReg> {
    let (mut best, mut highest) = (None, 0.0);
    for occurrence in plan.intervals.copies(id) {
        if let Some(register) = wanted(plan, function, id, occurrence)
            && register != own
            && occurrence.frequency >= highest
        {
            (best, highest) = (Some(register), occurrence.frequency);
        }
    }
    best
}

impl Hints {
    /// Finds and ranks the hints of `id`.
    #[inline]
    pub(super) fn collect(&mut self, plan: &Plan, function: &Function, id: IntervalId) {
        self.ranked.clear();
        let class = plan.interval(id).class;
        for occurrence in plan.intervals.copies(id) {
            let register = wanted(plan, function, id, occurrence);
            let Some(index) = register.and_then(|register| plan.candidates.index_of(class, register)) else { continue };
            match self.ranked.iter_mut().find(|known| known.index == index) {
                Some(known) => known.gain += occurrence.frequency,
                None => self.ranked.push(Hint { index, gain: occurrence.frequency }),
            }
        }
        if self.ranked.len() > 1 {
            self.ranked.sort_by(|a, b| b.gain.total_cmp(&a.gain));
        }
    }

    pub(super) fn indexes(&self) -> impl Iterator<Item = CandidateIndex> {
        self.ranked.iter().map(|hint| hint.index)
    }

    fn gain(&self, index: CandidateIndex) -> f32 {
        self.ranked.iter().find(|hint| hint.index == index).map_or(0.0, |hint| hint.gain)
    }

    /// Removes copies that are left at the end. Evictions and splits free registers after other intervals were
    /// assigned, so a hint that could not be followed then may be free now.
    ///
    /// From each interval that has a copy left, this spreads the register of its hottest such copy along copies and
    /// split copies, as far as it is free and costs no more than it saves.
    pub(super) fn recolour(&mut self, plan: &mut Plan, job: &mut Job<'_, '_>) {
        self.visitor_for_interval.reset(plan.intervals.all.len(), None);
        let mut budget =
            RECOLOUR_VISITS * (plan.intervals.interval_for_occurrence.len() + plan.intervals.segment_pool.len());
        for id in plan.intervals.all.keys() {
            let Some(own) = plan.interval(id).register() else { continue };
            let Some(best) = hottest_unmet_hint(plan, job.function, id, own) else { continue };
            self.pending.clear();
            self.pending.push(id);
            self.visitor_for_interval[id] = Some(id);
            while let Some(interval) = self.pending.pop() {
                let work = plan.intervals.occurrences(interval).len() + plan.intervals.segments(interval).len();
                let Some(left) = budget.checked_sub(work) else { return };
                budget = left;
                if self.try_move(plan, job, interval, best) {
                    self.push_partners(plan, interval, id);
                }
            }
        }
    }

    /// Moves `id` to `register` if that is free, needs no new save, and leaves copies that are no hotter than before.
    fn try_move(&mut self, plan: &mut Plan, job: &mut Job<'_, '_>, id: IntervalId, register: PReg) -> bool {
        let interval = plan.interval(id);
        let (Assignment::Register(_, old), Some(new)) =
            (interval.assignment, plan.candidates.index_of(interval.class, register))
        else {
            return false;
        };
        let is_frameless = plan.numbering.block_at(plan.intervals.extent(id).start).is_frameless;
        if old == new
            || is_frameless && !plan.candidate(id, new).callee_saved.is_empty()
            || plan.matrix.needs_saving(plan.candidate(id, new))
            || !plan.is_free(id, new)
        {
            return false;
        }
        self.collect(plan, job.function, id);
        if self.gain(new) < self.gain(old) {
            return false;
        }
        plan.unassign(id);
        plan.assign(id, new);
        job.record(transforms::RECOLOUR, plan, id);
        true
    }

    /// Queues the intervals that copies connect to `id`, unless the search from `visitor` has reached them already.
    fn push_partners(&mut self, plan: &Plan, id: IntervalId, visitor: IntervalId) {
        for occurrence in plan.intervals.occurrences(id) {
            let Partner::Occurrence(other) = occurrence.partner else { continue };
            let partner = plan.intervals.interval_for_occurrence[other as usize];
            if self.visitor_for_interval[partner].replace(visitor) != Some(visitor) {
                self.pending.push(partner);
            }
        }
    }
}
