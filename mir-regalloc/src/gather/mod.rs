//! Reads the function and its liveness into a plan in which each value is one interval and nothing is assigned.
//!
//! One walk over the code lists the occurrences in layout order. A counting sort then groups them by value, and the
//! live ranges are translated from slot indexes to points. Last, the registers that the code itself names, and those
//! that calls clobber, are entered in the matrix as fixed interference.

mod ranges;
mod remat;

use mir_core::{Function, Id, Inst, Opcode, Operand, Reg, RegFlags, RegOperand, SubReg, VReg};
use mir_liveness::Liveness;

use crate::intervals::{IntervalId, ValueInfo};
use crate::numbering::{CLOBBER, Point, PointRange};
use crate::occurrence::{Occurrence, Partner, Role};
use crate::plan::Plan;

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
    /// A buffer for the segments of one lane.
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
            let reading = PointRange { start: point, end: point + CLOBBER };
            let is_in_step = |&earlier: &Inst| plan.numbering.point_of(earlier) == point;
            for earlier in function.insts_before(inst).take_while(is_in_step) {
                for unit in function.written_units(earlier).iter() {
                    plan.matrix.fixed.set_segment(unit.index() as u16, reading);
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
}
