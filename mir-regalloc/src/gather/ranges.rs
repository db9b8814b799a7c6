//! Translates the live ranges of `mir-liveness` into the allocator's intervals and fixed interference.

use mir_core::{Function, RegOperand, UnitSet, VReg};
use mir_liveness::{Liveness, Owner, Segment, SlotIndex, SlotIndexes};

use super::Gatherer;
use super::remat::{Remat, rematerialisability};
use crate::bitmap::{Patch, Word};
use crate::candidates::partial_clobber_row;
use crate::intervals::{IntervalId, NewInterval, Stage};
use crate::numbering::{CLOBBER, Numbering, Point, PointRange, STEP, WRITE, gap_before};
use crate::occurrence::Role;
use crate::plan::Plan;
use crate::pool::PoolRange;

/// A tuple that is written once and lives no longer than this, such as a condition, gains nothing from lending a free
/// lane to another value, so its lanes are not tracked apart.
const MAX_BRIEF_TUPLE_SIZE: u32 = 4 * STEP;

impl Gatherer {
    /// Makes the first interval of each value, and finds the values that can be rematerialised.
    #[inline(never)]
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
            let translator = Translator { function, indexes: live.indexes(), numbering: &plan.numbering };
            let occurrences = tally.occurrences;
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
            assert!(occurrences.range().len() <= live.mentions().count(vreg), "the mentions of {vreg} are outdated");
            for segment in live.range(vreg).segments() {
                append(&mut intervals.segment_pool, first, translator.segment(segment));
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
        let translator = Translator { function, indexes: live.indexes(), numbering: &plan.numbering };
        let mut segments = std::mem::take(&mut self.lane);
        for lane in all.iter() {
            segments.clear();
            segments.extend(live.lane(vreg, lane).segments().iter().map(|segment| translator.segment(segment)));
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
}

/// Enters the physical registers that the code names, and those that its calls clobber.
#[inline(never)]
pub(super) fn add_fixed(function: &Function, live: &Liveness, plan: &mut Plan) {
    let (registers, matrix) = (function.isa().registers(), &mut plan.matrix);
    let translator = Translator { function, indexes: live.indexes(), numbering: &plan.numbering };
    matrix.saved = UnitSet::EMPTY;
    for unit in live.named_units().iter() {
        for segment in live.unit(unit).segments() {
            matrix.saved.insert(unit);
            matrix.fixed.set_segment(unit.index() as u16, translator.segment(segment));
        }
    }
    // Calls that share a word of the matrix are entered together.
    let mut calls = live.clobbers().iter().map(|call| (call.set, translator.step(call.point) + CLOBBER)).peekable();
    while let Some((set, first)) = calls.next() {
        let (column, mut mask) = (first as usize / 64, 1 << (first % 64));
        while let Some((_, point)) = calls.next_if(|&(other, point)| other == set && point as usize / 64 == column) {
            mask |= 1 << (point % 64);
        }
        let units = registers.clobber_sets()[set].whole() & live.tracked_units();
        matrix.fixed.set_for_units(units, Patch { column, mask });
        matrix.fixed.set(Word { row: partial_clobber_row(registers, set.index()), column }, mask);
    }
}

/// Translates slot indexes to points.
struct Translator<'a> {
    function: &'a Function,
    indexes: &'a SlotIndexes,
    numbering: &'a Numbering,
}

impl Translator<'_> {
    /// The first point of the step that `index` belongs to.
    #[inline(always)]
    fn step(&self, index: SlotIndex) -> Point {
        match self.indexes.owner(self.function, index) {
            Owner::Inst(inst) => self.numbering.point_of(inst),
            Owner::BlockStart(rank) => {
                self.numbering.blocks.get(rank).map_or(self.numbering.end(), |block| block.start)
            }
        }
    }

    #[inline(always)]
    fn segment(&self, &Segment { start, end, .. }: &Segment) -> PointRange {
        // An early clobber starts with its step, and so meets the inputs.
        let first = self.step(start) + if start >= start.register() { WRITE } else { 0 };
        // The range ends with a block, or is a result that nothing reads, or ends at a read.
        let length = if end == end.base() {
            0
        } else if end == end.dead() {
            STEP
        } else {
            CLOBBER
        };
        PointRange { start: first, end: (self.step(end) + length).max(first + 1) }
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
