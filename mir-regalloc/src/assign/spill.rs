//! Sends an interval to the stack.
//!
//! Each of its instructions either takes the slot as an operand, which is called folding, or gets a *spill temporary*:
//! an interval that holds the value in a register for that one step. The rewriter reloads it before and stores it
//! after.
//!
//! ```text
//!                        x = MUL ..      ADD y, x       STORE x
//! interval of x            [------------------------------)
//! after spilling           [)            ADD y, [slot]   [)
//! ```
//!
//! The temporaries of one step are assigned one by one like any interval. With tuples or narrow classes an early one
//! can take the only register that would do for a later one, and then all of them are placed again by a search.

use mir_core::{Error, Function, Inst, Opcode, OpcodeFlags, Operand, Reg, RegFlags, Slot, UnitSet};

use super::Job;
use super::evict::unassign_interference;
use crate::candidates::CandidateIndex;
use crate::intervals::{IntervalId, Stage};
use crate::numbering::{CLOBBER, Point, PointRange, STEP, WRITE, gap_before};
use crate::occurrence::{Occurrence, Partner, Role};
use crate::plan::Plan;
use crate::pool::PoolRange;
use crate::{Fold, transforms};

/// The search is exponential in the number of operands, so it gives up after this many placements.
const MAX_SEARCH_STEPS: usize = 100_000;

/// The units that the temporaries of one step take. An input and a result may share a register.
#[derive(Clone, Copy)]
struct Taken {
    when_reading: UnitSet,
    when_writing: UnitSet,
}

/// One level of the search.
struct Decision {
    index: CandidateIndex,
    taken_before: Taken,
}

#[derive(Default)]
pub(super) struct Spiller {
    operands: Vec<usize>,
    folded: Vec<Operand>,
    temps: Vec<IntervalId>,
    /// The decision for each temporary that the search has placed so far.
    trail: Vec<Decision>,
}

impl Spiller {
    /// Puts `id` on the stack, and adds the temporaries that its instructions need. The caller queues those.
    pub(super) fn spill(&mut self, plan: &mut Plan, job: &Job<'_, '_>, id: IntervalId) {
        plan.intervals.mark_spilled(id);
        for index in plan.interval(id).occurrences.range() {
            let occurrence = plan.intervals.occurrence_pool[index];
            // These need no register: a split copy becomes the spill or the reload itself.
            if occurrence.role.intersects(Role::SPLIT_COPY | Role::ANYWHERE | Role::REMATERIALISED) {
                continue;
            }
            if !*plan.is_folded_at(occurrence.point) && self.can_fold(plan, job, id, &occurrence) {
                *plan.is_folded_at(occurrence.point) = true;
            } else {
                add_temp(plan, id, index);
            }
        }
    }

    /// Whether the instruction at `occurrence` can work on the slot in index of every operand that names the value.
    fn can_fold(&mut self, plan: &Plan, job: &Job<'_, '_>, id: IntervalId, occurrence: &Occurrence) -> bool {
        const UNFOLDABLE: RegFlags = RegFlags::IMPLICIT.union(RegFlags::UNDEF).union(RegFlags::EARLY_CLOBBER);
        let (function, class, value) = (job.function, plan.interval(id).class, plan.intervals.value_of(id));
        let names_value =
            |&inst: &Inst| function.operands(inst).iter().any(|operand| operand.vreg() == Some(value.vreg));
        let mut insts = plan.numbering.insts_at(function, occurrence.point).filter(names_value);
        // Of a block's terminators, only one may name it.
        let (Some(inst), None) = (insts.next(), insts.next()) else { return false };
        self.operands.clear();
        for (index, operand) in
            function.reg_operands(inst).filter(|(_, operand)| operand.reg == Reg::Virtual(value.vreg))
        {
            if !operand.sub.is_whole() || operand.flags.intersects(UNFOLDABLE) {
                return false;
            }
            self.operands.push(index);
        }
        match function.opcode(inst) {
            Opcode::COPY => can_fold_copy(plan, function, id, occurrence),
            Opcode::IMPLICIT_DEF => true,
            opcode => {
                self.folded.clear();
                let fold = Fold { inst, operands: &self.operands, slot: Slot::new(0), class };
                // A value that can be rematerialised may never get a slot, and an instruction has one memory operand.
                opcode.target_row().is_some()
                    && value.remat_def.is_none()
                    && function.memory(inst).is_none()
                    && !function.effects(inst).intersects(OpcodeFlags::LOADS | OpcodeFlags::STORES)
                    && job.context.allows(transforms::FOLD)
                    && job.hooks.fold(function, fold, &mut self.folded).is_some()
            }
        }
    }

    /// Finds registers for `id` and the other spill temporaries of its step together, by search, and evicts all else.
    pub(super) fn rearrange_temps(
        &mut self,
        plan: &mut Plan,
        job: &Job<'_, '_>,
        id: IntervalId,
        victims: &mut Vec<IntervalId>,
    ) -> Result<(), Error> {
        let gap = gap_before(plan.intervals.extent(id).start);
        let registers = job.function.isa().registers();
        self.temps.clear();
        self.temps.push(id);
        for row in 0..registers.unit_count() as u16 {
            let _ = plan.matrix.visit_occupants(row, PointRange { start: gap, end: gap + STEP }, &mut |occupant| {
                let temp = occupant.filter(|&occupant| plan.interval(occupant).stage == Stage::SpillTemp);
                self.temps.extend(temp.filter(|temp| !self.temps.contains(temp)));
                std::ops::ControlFlow::Continue(())
            });
        }
        // The most constrained go first.
        self.temps.sort_by_key(|&temp| (plan.candidates.all_of(plan.interval(temp).class).len(), temp));
        if !self.search(plan, job.function, gap) {
            let (inst, class) = (plan.numbering.inst_at(gap), registers.class(plan.interval(id).class).name());
            let name = job.function.info(inst).name;
            let message = format!("{name} needs more registers of class {class} than are available at that point");
            return Err(Error::input(message).at(job.function.location(inst)));
        }
        self.temps.iter().for_each(|&temp| plan.unassign(temp));
        victims.clear();
        for (&temp, &Decision { index, .. }) in self.temps.iter().zip(&self.trail) {
            unassign_interference(plan, temp, index, victims);
            plan.assign(temp, index);
        }
        Ok(())
    }

    /// Backtracks over all registers, those beyond a stress test's limit too. On success, the trail has the answer.
    fn search(&mut self, plan: &Plan, function: &Function, gap: Point) -> bool {
        self.trail.clear();
        let mut first_untried = 0;
        let mut taken = Taken { when_reading: UnitSet::EMPTY, when_writing: UnitSet::EMPTY };
        for _ in 0..MAX_SEARCH_STEPS {
            let Some(&temp) = self.temps.get(self.trail.len()) else { return true };
            let (interval, extent) = (plan.interval(temp), plan.intervals.extent(temp));
            let is_read = extent.start == gap;
            let is_written = extent.end == gap + STEP;
            let mut untried = (0..).zip(plan.candidates.all_of(interval.class)).skip(first_untried);
            let fitting = untried.find_map(|(index, candidate)| {
                let units = function.isa().registers().unit_set(candidate.register);
                let is_taken = is_read && taken.when_reading.intersects(units)
                    || is_written && taken.when_writing.intersects(units);
                (!is_taken && !plan.matrix.meets_fixed(&plan.intervals, interval, candidate)).then_some((index, units))
            });
            if let Some((index, units)) = fitting {
                self.trail.push(Decision { index, taken_before: taken });
                if is_read {
                    taken.when_reading |= units;
                }
                if is_written {
                    taken.when_writing |= units;
                }
                first_untried = 0;
            } else if let Some(undone) = self.trail.pop() {
                first_untried = usize::from(undone.index) + 1;
                taken = undone.taken_before;
            } else {
                break;
            }
        }
        false
    }
}

/// Whether a spill or reload of the interval's class can name whatever register the other side of a copy gets.
fn can_fold_copy(plan: &Plan, function: &Function, id: IntervalId, occurrence: &Occurrence) -> bool {
    let class = plan.interval(id).class;
    match occurrence.partner {
        Partner::Fixed(register) => function.isa().registers().class(class).contains(register),
        Partner::Occurrence(other) => {
            let part =
                function.isa().registers().class_of_part(plan.intervals.owner(other).class, occurrence.partner_part);
            part.is_some_and(|part| plan.candidates.includes(class, part))
        }
        Partner::None => false,
    }
}

/// Adds a spill temporary for the occurrence at `index` in the pool.
fn add_temp(plan: &mut Plan, parent: IntervalId, index: usize) {
    let intervals = &mut plan.intervals;
    let (Occurrence { point, role, .. }, first) = (intervals.occurrence_pool[index], intervals.segment_pool.len());
    // A write to some lanes of a tuple keeps the others, so the register is needed throughout the step.
    let keeps_lanes = intervals.all[parent].lane_count > 1 && role.contains(Role::READS | Role::WRITES);
    if role.contains(Role::EARLY) || keeps_lanes {
        intervals.segment_pool.push(PointRange { start: point, end: point + STEP });
    } else {
        let reading = role.contains(Role::READS).then_some(PointRange { start: point, end: point + CLOBBER });
        let writing = role.contains(Role::WRITES).then_some(PointRange { start: point + WRITE, end: point + STEP });
        intervals.segment_pool.extend(reading.into_iter().chain(writing));
    }
    let segments = PoolRange::new(first, intervals.segment_pool.len());
    let temp = intervals.add_child(parent, Stage::SpillTemp, segments, PoolRange::new(index, index + 1));
    intervals.all[temp].weight = f32::INFINITY;
}
