//! Reads the function and its liveness into a plan in which each value is one interval and nothing is assigned.
//!
//! One walk over the code lists the occurrences in layout order. A counting sort then groups them by value, and the
//! live ranges are translated from slot indexes to points. Last, the registers that the code itself names, and those
//! that calls clobber, are entered in the matrix as fixed interference.

use mir_core::{Function, Id, Inst, Opcode, OpcodeFlags, Operand, Reg, RegFlags, RegOperand, SubReg, UnitSet, VReg};
use mir_liveness::{Clobber, LiveRange, Liveness};

use crate::bitmap::Word;
use crate::candidates::partial_clobber_row;
use crate::intervals::{IntervalId, NewInterval, Occurrence, Partner, PoolRange, Role, Stage, ValueInfo};
use crate::numbering::{CLOBBER, Point, PointRange, STEP, WRITE, gap_before};
use crate::plan::Plan;

/// A tuple that is written once and lives no longer than this, such as a condition, gains nothing from lending a free
/// lane to another value, so its lanes are not tracked apart.
const MAX_BRIEF_TUPLE_SIZE: u32 = 4 * STEP;

/// An operand that names a virtual register.
#[derive(Clone, Copy)]
pub(crate) struct OperandSite {
    pub(crate) inst: Inst,
    pub(crate) operand: u32,
    /// None for a use whose value does not matter.
    pub(crate) occurrence: Option<u32>,
}

/// What the walk has seen of one value.
#[derive(Clone, Copy)]
struct Tally {
    /// The number of its occurrences.
    count: u32,
    /// During the walk, its latest occurrence. After sorting, the end of its group.
    last: u32,
    /// Its latest definition.
    definition: Option<Inst>,
    /// The roles of all its occurrences.
    roles: Role,
}

/// An occurrence before sorting.
#[derive(Clone, Copy)]
struct Found {
    value: u32,
    occurrence: Occurrence,
}

/// How an instruction can be run again for its one result.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Remat {
    Anywhere,
    /// It also writes a register such as the flags.
    WhereFlagsAreDead,
}

#[derive(Default)]
pub(crate) struct Gatherer {
    /// In layout order.
    pub(crate) sites: Vec<OperandSite>,
    pub(crate) statepoints: Vec<Inst>,
    /// In layout order.
    occurrences: Vec<Found>,
    tallies: Vec<Tally>,
    /// Translates slot indexes, by way of their ordinals, into points.
    point_for_ordinal: Vec<Point>,
    lane: Vec<PointRange>,
}

impl Gatherer {
    pub(crate) fn gather(&mut self, function: &Function, live: &Liveness, plan: &mut Plan, may_rematerialise: bool) {
        let registers = function.isa().registers();
        plan.numbering.compute(function);
        plan.intervals.clear(function.vreg_count());
        plan.matrix.fixed.reset(registers.unit_count() + registers.clobber_sets().len(), plan.numbering.end());
        plan.is_folded.clear();
        plan.is_folded.resize(plan.numbering.step_count(), false);
        self.sites.clear();
        self.statepoints.clear();
        self.occurrences.clear();
        self.tallies.clear();
        self.point_for_ordinal.clear();
        for rank in 0..plan.numbering.blocks.len() {
            let block = plan.numbering.blocks[rank];
            self.point_for_ordinal.push(block.start);
            for inst in function.insts(block.block) {
                let point = plan.numbering.point_of(inst);
                self.point_for_ordinal.push(point);
                self.note_operands(function, plan, inst, point, block.frequency);
            }
        }
        self.point_for_ordinal.push(plan.numbering.end());
        self.sort_occurrences(plan);
        self.add_intervals(function, live, plan, may_rematerialise);
        self.add_fixed(function, live, plan);
        plan.matrix.open();
    }

    #[inline]
    fn note_operands(&mut self, function: &Function, plan: &mut Plan, inst: Inst, point: Point, frequency: f32) {
        let (opcode, first_site) = (function.opcode(inst), self.sites.len());
        let operands = function.operands(inst);
        self.statepoints.extend((opcode == Opcode::STATEPOINT).then_some(inst));
        for (index, operand) in (0..).zip(operands) {
            let &Operand::Reg(operand @ RegOperand { reg: Reg::Virtual(vreg), .. }) = operand else { continue };
            let mut role = Role::empty();
            role.set(Role::READS, operand.reads());
            role.set(Role::WRITES, operand.is_def());
            role.set(Role::EARLY, operand.flags.contains(RegFlags::EARLY_CLOBBER));
            let occurrence = if role.is_empty() {
                // An undefined input needs no register of its own, but shares that of a tied result.
                let known = plan.intervals.value_for_vreg[vreg].map(|value| self.tallies[value as usize].last);
                known.filter(|&last| self.occurrences[last as usize].occurrence.point == point)
            } else {
                // A statepoint can name a slot in place of a register, but not a part of a slot.
                let names_part = |other: RegOperand| other.reg == operand.reg && !other.sub.is_whole();
                if opcode == Opcode::STATEPOINT
                    && (plan.candidates.lane_count(function.class(vreg)) == 1
                        || !operands.iter().filter_map(Operand::as_reg).any(names_part))
                {
                    role |= Role::ANYWHERE;
                }
                Some(self.note_occurrence(plan, vreg, inst, point, frequency, role))
            };
            self.sites.push(OperandSite { inst, operand: index, occurrence });
        }
        if self.sites.len() == first_site {
            return;
        }
        if let (Opcode::COPY, [Operand::Reg(to), Operand::Reg(from), ..]) = (opcode, operands) {
            self.note_copy([*to, *from], first_site);
        } else if plan.numbering.inst_at(point) != inst {
            // Terminators share a step, so what an earlier one writes must not hold the inputs of a later one.
            for earlier in function.insts_before(inst).take_while(|&earlier| plan.numbering.point_of(earlier) == point)
            {
                for unit in function.written_units(earlier).iter() {
                    plan.matrix
                        .fixed
                        .set_segment(unit.index() as u16, PointRange { start: point, end: point + CLOBBER });
                }
            }
        }
    }

    /// Adds `role` to the occurrence of `vreg` in this step, which may be new, and returns its index.
    #[inline]
    fn note_occurrence(
        &mut self,
        plan: &mut Plan,
        vreg: VReg,
        inst: Inst,
        point: Point,
        frequency: f32,
        role: Role,
    ) -> u32 {
        let intervals = &mut plan.intervals;
        let value = *intervals.value_for_vreg[vreg].get_or_insert_with(|| {
            intervals.values.push(ValueInfo { vreg, definitions: 0, remat_def: None, is_spilled: false });
            self.tallies.push(Tally { count: 0, last: u32::MAX, definition: None, roles: Role::empty() });
            intervals.values.len() as u32 - 1
        });
        let tally = &mut self.tallies[value as usize];
        tally.roles |= role;
        if role.contains(Role::WRITES) {
            tally.definition = Some(inst);
            intervals.values[value as usize].definitions += 1;
        }
        match self.occurrences.get_mut(tally.last as usize) {
            Some(Found { occurrence: known, .. }) if known.point == point => known.role |= role,
            _ => {
                tally.last = self.occurrences.len() as u32;
                tally.count += 1;
                let occurrence = Occurrence {
                    id: 0,
                    point,
                    frequency,
                    partner: Partner::None,
                    role,
                    own_part: SubReg::WHOLE,
                    partner_part: SubReg::WHOLE,
                };
                self.occurrences.push(Found { value, occurrence });
            }
        }
        tally.last
    }

    /// Makes the two sides of a copy each other's partners, from which hints are derived.
    fn note_copy(&mut self, sides: [RegOperand; 2], first_site: usize) {
        let mut sites = self.sites[first_site..].iter();
        let partners = sides.map(|side| match side.reg {
            Reg::Physical(register) => Partner::Fixed(register),
            Reg::Virtual(_) => sites.next().and_then(|site| site.occurrence).map_or(Partner::None, Partner::Occurrence),
        });
        for (own, other) in [(0, 1), (1, 0)] {
            if let Partner::Occurrence(index) = partners[own]
                && partners[own] != partners[other]
            {
                let occurrence = &mut self.occurrences[index as usize].occurrence;
                occurrence.partner = partners[other];
                occurrence.own_part = sides[own].sub;
                occurrence.partner_part = sides[other].sub;
            }
        }
    }

    /// Groups the occurrences by value. Each tally is left with the end of its group.
    fn sort_occurrences(&mut self, plan: &mut Plan) {
        let mut end = 0;
        for tally in &mut self.tallies {
            tally.last = end;
            end += tally.count;
        }
        for Found { value, occurrence } in &mut self.occurrences {
            let tally = &mut self.tallies[*value as usize];
            occurrence.id = tally.last;
            tally.last += 1;
        }
        let pool = &mut plan.intervals.occurrence_pool;
        pool.extend(self.occurrences.iter().map(|found| found.occurrence));
        // Partners and sites still hold indexes in layout order, which now become ids.
        for &Found { mut occurrence, .. } in &self.occurrences {
            if let Partner::Occurrence(other) = &mut occurrence.partner {
                *other = self.occurrences[*other as usize].occurrence.id;
            }
            pool[occurrence.id as usize] = occurrence;
        }
        for occurrence in self.sites.iter_mut().filter_map(|site| site.occurrence.as_mut()) {
            *occurrence = self.occurrences[*occurrence as usize].occurrence.id;
        }
        plan.intervals.interval_for_occurrence.resize(end as usize, IntervalId::new(0));
    }

    /// Makes the first interval of each value, and finds the values that can be rematerialised.
    fn add_intervals(&mut self, function: &Function, live: &Liveness, plan: &mut Plan, may_rematerialise: bool) {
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
    fn add_fixed(&self, function: &Function, live: &Liveness, plan: &mut Plan) {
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

/// How `inst` can be run again, if it can. It must read nothing that may change: no virtual register, no memory that is
/// written, and of the physical registers only reserved ones.
fn rematerialisability(function: &Function, inst: Inst, reserved: UnitSet) -> Option<Remat> {
    if !function.effects(inst).contains(OpcodeFlags::REMATERIALISABLE)
        || function.has_effects(inst)
        || function.reads_changeable_memory(inst)
    {
        return None;
    }
    let registers = function.isa().registers();
    let mut remat = Remat::Anywhere;
    for (index, operand) in function.reg_operands(inst) {
        let is_harmless = match operand.reg {
            Reg::Virtual(_) => index == 0 && operand.is_def() && operand.sub.is_whole(),
            Reg::Physical(register) if operand.is_def() => {
                remat = Remat::WhereFlagsAreDead;
                !registers.unit_set(register).intersects(registers.allocatable())
                    && function.next_inst(inst).is_some_and(|next| !function.may_be_live_before(next, register))
            }
            Reg::Physical(register) => registers.unit_set(register).intersects(reserved),
        };
        if !is_harmless {
            return None;
        }
    }
    Some(remat)
}
