//! Reads the function and its liveness into a plan in which each value is one interval and nothing is assigned.
//!
//! One walk over the code lists the occurrences. The analysis knows how often each value is named, so they go straight
//! to their places, grouped by value. The live ranges are then translated from slot indexes to points. Last, the
//! registers that the code itself names, and those that calls clobber, are entered in the matrix as fixed interference.

mod ranges;
mod remat;

use mir_core::{Function, Id, Inst, Opcode, Operand, Reg, RegFlags, RegOperand, StatepointCall, SubReg, UnitSet, VReg};
use mir_liveness::{Liveness, Mentions};

use crate::intervals::{IntervalId, ValueInfo};
use crate::numbering::{CLOBBER, Point, PointRange, STEP};
use crate::occurrence::{Occurrence, Partner, Role};
use crate::plan::Plan;
use crate::pool::PoolRange;
use crate::rewrite::CopyInst;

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
    /// Its occurrences so far, in the pool.
    occurrences: PoolRange,
    /// The point of the latest of those; 0, which is a label's, if there is none.
    point: Point,
    /// Its latest definition.
    definition: Option<Inst>,
    /// The roles of all its occurrences.
    roles: Role,
}

/// The step at hand.
#[derive(Clone, Copy)]
struct Step {
    inst: Inst,
    point: Point,
    frequency: f32,
}

#[derive(Default)]
pub(crate) struct Gatherer {
    /// In layout order.
    pub(crate) sites: Vec<OperandSite>,
    /// The copies that name a virtual register, in layout order.
    pub(crate) copies: Vec<CopyInst>,
    pub(crate) statepoints: Vec<Inst>,
    tallies: Vec<Tally>,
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
        self.list_occurrences(function, live.mentions(), plan);
        self.add_intervals(function, live, plan, may_rematerialise);
        ranges::add_fixed(function, live, plan);
        plan.matrix.open();
    }

    #[inline(never)]
    fn list_occurrences(&mut self, function: &Function, mentions: &Mentions, plan: &mut Plan) {
        self.sites.clear();
        self.copies.clear();
        self.statepoints.clear();
        self.tallies.clear();
        for rank in 0..plan.numbering.blocks.len() {
            let block = plan.numbering.blocks[rank];
            // The terminators all have the last step.
            let mut point = block.start;
            for inst in function.insts(block.block) {
                let follows_terminator = point == block.last_gap();
                point += if follows_terminator { 0 } else { STEP };
                let (step, first_site) = (Step { inst, point, frequency: block.frequency }, self.sites.len());
                let operands = function.operands(inst);
                for (index, operand) in (0..).zip(operands) {
                    if let Operand::Reg(operand @ RegOperand { reg: Reg::Virtual(vreg), .. }) = operand {
                        let occurrence = self.note_operand(mentions, plan, step, *vreg, operand);
                        self.sites.push(OperandSite { inst, operand: index, occurrence });
                    }
                }
                let names_value = self.sites.len() > first_site;
                match (function.opcode(inst), operands) {
                    (Opcode::COPY, [Operand::Reg(to), Operand::Reg(from), ..]) if names_value => {
                        self.copies.push(CopyInst::of(function, inst));
                        self.note_copy(plan, [to, from], first_site);
                    }
                    (Opcode::STATEPOINT, _) => self.note_statepoint(function, plan, inst, first_site),
                    _ => {}
                }
                if follows_terminator && names_value {
                    protect_inputs(function, plan, step);
                }
            }
        }
        plan.intervals.interval_for_occurrence.resize(plan.intervals.occurrence_pool.len(), IntervalId::new(0));
    }

    /// Adds `operand` to the occurrence of `vreg` in this step, which may be new, and returns the id of that.
    #[inline(always)]
    fn note_operand(
        &mut self,
        mentions: &Mentions,
        plan: &mut Plan,
        step: Step,
        vreg: VReg,
        operand: &RegOperand,
    ) -> Option<u32> {
        let intervals = &mut plan.intervals;
        let role = if operand.flags.is_empty() { Role::READS } else { role_of(operand) };
        if role.is_empty() {
            // An undefined input needs no register of its own, but shares that of a tied result.
            let tally = &self.tallies[intervals.value_for_vreg[vreg]? as usize];
            return (tally.point == step.point).then(|| tally.occurrences.end - 1);
        }
        let value = *intervals.value_for_vreg[vreg].get_or_insert_with(|| {
            let first = intervals.occurrence_pool.len();
            // Operands that share a step leave some of these places unused.
            intervals.occurrence_pool.resize(first + mentions.count(vreg), Occurrence::UNUSED);
            intervals.values.push(ValueInfo { vreg, definitions: 0, remat_def: None, is_spilled: false });
            let occurrences = PoolRange::new(first, first);
            self.tallies.push(Tally { occurrences, point: 0, definition: None, roles: Role::empty() });
            intervals.values.len() as u32 - 1
        });
        let tally = &mut self.tallies[value as usize];
        tally.roles |= role;
        if role.contains(Role::WRITES) {
            tally.definition = Some(step.inst);
            intervals.values[value as usize].definitions += 1;
        }
        if tally.point != step.point {
            tally.point = step.point;
            tally.occurrences.end += 1;
        }
        let id = tally.occurrences.end - 1;
        let occurrence = &mut intervals.occurrence_pool[id as usize];
        (occurrence.id, occurrence.point, occurrence.frequency) = (id, step.point, step.frequency);
        occurrence.role |= role;
        Some(id)
    }

    /// Makes the two sides of a copy each other's partners, from which hints are derived.
    #[inline]
    fn note_copy(&self, plan: &mut Plan, [to, from]: [&RegOperand; 2], first_site: usize) {
        let mut sites = self.sites[first_site..].iter();
        let mut partner = |side: &RegOperand| match side.reg {
            Reg::Physical(register) => Partner::Fixed(register),
            Reg::Virtual(_) => sites.next().and_then(|site| site.occurrence).map_or(Partner::None, Partner::Occurrence),
        };
        let (destination, source) = (partner(to), partner(from));
        let mut link = |own: Partner, own_part: SubReg, partner: Partner, partner_part: SubReg| {
            if let Partner::Occurrence(id) = own
                && own != partner
            {
                let occurrence = &mut plan.intervals.occurrence_pool[id as usize];
                (occurrence.partner, occurrence.own_part, occurrence.partner_part) = (partner, own_part, partner_part);
            }
        };
        link(destination, to.sub, source, from.sub);
        link(source, from.sub, destination, to.sub);
    }

    /// A collector could find a register only by unwinding. So during a call that keeps values, their classes have no
    /// register to give, and the splitter deals with that as with any other clobber.
    fn keep_out_of_registers(&self, function: &Function, plan: &mut Plan, inst: Inst, first_site: usize) {
        let (registers, point) = (function.isa().registers(), plan.numbering.point_of(inst));
        let units_of =
            |site: &OperandSite| registers.class(function.class(function.value(inst, site.operand as usize))).units();
        let units = self.sites[first_site..].iter().map(units_of).fold(UnitSet::EMPTY, |all, units| all | units);
        for unit in units.iter() {
            plan.matrix.fixed.set_segment(unit.index() as u16, PointRange { start: point, end: point + STEP });
        }
    }

    /// A statepoint can name a slot in place of a register, but not a part of a slot.
    #[cold]
    fn note_statepoint(&mut self, function: &Function, plan: &mut Plan, inst: Inst, first_site: usize) {
        if StatepointCall::is_in(function, inst) {
            self.keep_out_of_registers(function, plan, inst, first_site);
        } else {
            self.statepoints.push(inst);
        }
        let operands = function.operands(inst);
        for site in &self.sites[first_site..] {
            let (vreg, Some(id)) = (function.value(inst, site.operand as usize), site.occurrence) else { continue };
            let names_part = |other: RegOperand| other.reg == vreg.into() && !other.sub.is_whole();
            if let Some(value) = plan.intervals.value_for_vreg[vreg]
                && (plan.candidates.lane_count(function.class(vreg)) == 1
                    || !operands.iter().filter_map(Operand::as_reg).any(names_part))
            {
                plan.intervals.occurrence_pool[id as usize].role |= Role::ANYWHERE;
                self.tallies[value as usize].roles |= Role::ANYWHERE;
            }
        }
    }
}

#[inline]
fn role_of(operand: &RegOperand) -> Role {
    let mut role = Role::empty();
    role.set(Role::READS, operand.reads());
    role.set(Role::WRITES, operand.is_def());
    role.set(Role::EARLY, operand.flags.contains(RegFlags::EARLY_CLOBBER));
    role
}

/// Terminators share a step, so what an earlier one writes must not hold the inputs of the one at hand.
#[cold]
fn protect_inputs(function: &Function, plan: &mut Plan, step: Step) {
    let reading = PointRange { start: step.point, end: step.point + CLOBBER };
    let is_in_step = |&earlier: &Inst| plan.numbering.point_of(earlier) == step.point;
    for earlier in function.insts_before(step.inst).take_while(is_in_step) {
        for unit in function.written_units(earlier).iter() {
            plan.matrix.fixed.set_segment(unit.index() as u16, reading);
        }
    }
}
