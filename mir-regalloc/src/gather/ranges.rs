//! Translates the live ranges of `mir-liveness` into the allocator's intervals and fixed interference.

use mir_core::{Function, RegOperand, UnitSet, VReg};
use mir_liveness::{Clobber, LiveRange, Liveness};

use super::Gatherer;
use super::remat::{Remat, rematerialisability};
use crate::bitmap::Word;
use crate::candidates::partial_clobber_row;
use crate::intervals::{IntervalId, NewInterval, Stage};
use crate::numbering::{CLOBBER, PointRange, STEP, WRITE, gap_before};
use crate::occurrence::Role;
use crate::plan::Plan;
use crate::pool::PoolRange;

/// A tuple that is written once and lives no longer than this, such as a condition, gains nothing from lending a free
/// lane to another value, so its lanes are not tracked apart.
const MAX_BRIEF_TUPLE_SIZE: u32 = 4 * STEP;

impl Gatherer {
    /// Makes the first interval of each value, and finds the values that can be rematerialised.
    pub(super) fn add_intervals(
        &mut self,
        function: &Function,
        live: &Liveness,
        plan: &mut Plan,
        may_rematerialise: bool,
    ) {
        let reserved = function.reserved_units();
        for index in 0..self.tallies.len() {
            let (tally, intervals) = (self.tallies[index], &mut plan.intervals);
            let occurrences = PoolRange { start: tally.last - tally.count, end: tally.last };
            let value = &mut intervals.values[index];
            if may_rematerialise
                && value.definitions == 1
                && !tally.roles.contains(Role::ANYWHERE)
                && let Some(inst) = tally.definition
                && let Some(remat) = rematerialisability(function, inst, reserved)
            {
                value.remat_def = Some(inst);
                let mut own = intervals.occurrence_pool[occurrences.range()].iter_mut();
                if let Some(definition) = own.find(|occurrence| occurrence.role.contains(Role::WRITES)) {
                    definition.role.set(Role::REMATERIALISED, remat == Remat::Anywhere);
                }
            }
            let (vreg, first) = (value.vreg, intervals.segment_pool.len());
            let class = function.class(vreg);
            for segment in self.to_points(live, live.range(vreg)) {
                append(&mut intervals.segment_pool, first, segment);
            }
            let segments = PoolRange::new(first, intervals.segment_pool.len());
            let lane_count = plan.candidates.lane_count(class);
            let stage = Stage::Assign;
            let interval = intervals.add(NewInterval {
                value: index as u32,
                class,
                lane_count,
                stage,
                depth: 0,
                segments,
                occurrences,
            });
            let is_brief =
                intervals.values[index].definitions == 1 && intervals.all[interval].size <= MAX_BRIEF_TUPLE_SIZE;
            if lane_count > 1 && !is_brief {
                self.add_lanes(function, live, plan, interval, vreg);
            }
        }
    }

    /// A lane is needed where it is live, and where an operand names it though it is undefined.
    fn add_lanes(&mut self, function: &Function, live: &Liveness, plan: &mut Plan, interval: IntervalId, vreg: VReg) {
        let all = function.isa().registers().class(function.class(vreg)).lanes();
        plan.intervals.all[interval].first_lane = Some(plan.intervals.lane_pool.len() as u32);
        let mut segments = std::mem::take(&mut self.lane);
        for lane in all.iter() {
            segments.clear();
            segments.extend(self.to_points(live, live.lane(vreg, lane)));
            for occurrence in plan.intervals.occurrences(interval) {
                let operands =
                    plan.numbering.insts_at(function, occurrence.point).flat_map(|inst| function.reg_operands(inst));
                let names_lane = |operand: RegOperand| {
                    operand.reg == vreg.into() && operand.is_use() && operand.sub.lanes(all).contains(lane)
                };
                if operands.map(|(_, operand)| operand).any(names_lane) {
                    segments.push(PointRange { start: occurrence.point, end: occurrence.point + CLOBBER });
                }
            }
            segments.sort_unstable();
            let first = plan.intervals.segment_pool.len();
            segments.iter().for_each(|&segment| append(&mut plan.intervals.segment_pool, first, segment));
            plan.intervals.lane_pool.push(PoolRange::new(first, plan.intervals.segment_pool.len()));
        }
        self.lane = segments;
    }

    /// Enters the physical registers that the code names, and those that its calls clobber.
    pub(super) fn add_fixed(&self, function: &Function, live: &Liveness, plan: &mut Plan) {
        let (registers, matrix) = (function.isa().registers(), &mut plan.matrix);
        matrix.saved = UnitSet::EMPTY;
        for unit in live.tracked_units().iter().filter(|&unit| !live.unit(unit).is_empty()) {
            matrix.saved.insert(unit);
            self.to_points(live, live.unit(unit))
                .for_each(|segment| matrix.fixed.set_segment(unit.index() as u16, segment));
        }
        // Calls that share a word of the matrix are entered together.
        let point = |at| self.point_for_ordinal[live.indexes().ordinal(at)] + CLOBBER;
        let share_a_word = |a: &Clobber, b: &Clobber| a.set == b.set && point(a.point) / 64 == point(b.point) / 64;
        for calls in live.clobbers().chunk_by(share_a_word) {
            let (first, set) = (point(calls[0].point), calls[0].set);
            let mask = calls.iter().fold(0, |mask, call| mask | 1 << (point(call.point) % 64));
            let units = (registers.clobber_sets()[set].whole() & live.tracked_units()).iter();
            for row in units.map(|unit| unit.index() as u16).chain([partial_clobber_row(registers, set.index())]) {
                matrix.fixed.set(Word { row, column: first as usize / 64 }, mask);
            }
        }
    }

    /// Translates a live range from slot indexes to points.
    fn to_points(&self, live: &Liveness, range: LiveRange<'_>) -> impl Iterator<Item = PointRange> {
        let step = |point| self.point_for_ordinal[live.indexes().ordinal(point)];
        range.segments().iter().map(move |&mir_liveness::Segment { start, end, .. }| {
            // An early clobber starts with its step, and so meets the inputs.
            let first = step(start) + if start >= start.register() { WRITE } else { 0 };
            // The range ends with a block, or is a result that nothing reads, or ends at a read.
            let length = if end == end.base() {
                0
            } else if end == end.dead() {
                STEP
            } else {
                CLOBBER
            };
            PointRange { start: first, end: (step(end) + length).max(first + 1) }
        })
    }
}

/// Adds `segment` to the run that starts at `first`. Segments that touch or share a step become one.
#[inline]
fn append(pool: &mut Vec<PointRange>, first: usize, segment: PointRange) {
    match pool[first..].last_mut() {
        Some(last) if last.end >= segment.start || last.end > gap_before(segment.start) => {
            last.end = last.end.max(segment.end);
        }
        _ => pool.push(segment),
    }
}
