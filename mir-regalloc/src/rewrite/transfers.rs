//! Lists what must be copied, stored and loaded in each gap.
//!
//! | source | transfer |
//! |---|---|
//! | a split copy between two registers | a copy |
//! | a split copy from the stack, or a spill temporary that is read | a reload, or the definition again |
//! | a split copy to the stack | a store, which `stores` may move or drop |
//! | a spill temporary that is written | a store |

use mir_core::{Context, Function, Opcode, Operand, PReg};

use super::action::{Action, Transfer};
use super::stores::StorePlacer;
use crate::intervals::{Assignment, Stage};
use crate::numbering::{Point, STEP, segment_at};
use crate::occurrence::{Occurrence, Partner, Role};
use crate::plan::Plan;
use crate::transforms;

#[derive(Default)]
pub(super) struct Transfers {
    /// Ascending.
    pub(super) all: Vec<Transfer>,
    /// For each value: whether it needs a slot.
    pub(super) uses_slot: Vec<bool>,
    /// The split copies at which a value leaves for the stack.
    departures: Vec<Transfer>,
    placer: StorePlacer,
}

impl Transfers {
    pub(super) fn collect(&mut self, function: &Function, context: &mut Context<'_>, plan: &Plan) {
        let intervals = &plan.intervals;
        self.all.clear();
        self.departures.clear();
        self.uses_slot.clear();
        self.uses_slot.resize(intervals.values.len(), false);
        for split_copy in &intervals.split_copies {
            let (from, to) = (intervals.owner(split_copy.leaving), intervals.owner(split_copy.entering));
            let (gap, value) = (split_copy.gap, from.value);
            match (from.register(), to.register()) {
                (Some(from), Some(register)) if from != register => {
                    self.all.push(Transfer { gap, action: Action::Move(from), register, value });
                }
                (Some(register), None) => {
                    self.departures.push(Transfer { gap, action: Action::Store, register, value })
                }
                (None, Some(register)) => self.load(function, plan, gap, register, value, false),
                _ => {}
            }
        }
        for value in (0..).zip(&intervals.values).filter_map(|(value, info)| info.is_spilled.then_some(value)) {
            self.serve_occurrences(function, plan, value);
        }
        // A value that is rematerialised for all its uses is never stored.
        self.departures.retain(|departure| self.uses_slot[departure.value as usize]);
        self.departures.sort_unstable_by_key(|departure| (departure.value, departure.gap));
        self.placer.begin_function(plan, context.allows(transforms::HOIST_SPILL));
        for departures in self.departures.chunk_by(|a, b| a.value == b.value) {
            self.placer.place(function, context, plan, departures, &mut self.all);
        }
        self.all.sort_unstable();
    }

    /// Adds the loads and stores for the instructions that name a spilled value.
    fn serve_occurrences(&mut self, function: &Function, plan: &Plan, value: u32) {
        let (intervals, whole) = (&plan.intervals, Plan::whole(value));
        let can_be_rematerialised = intervals.values[value as usize].remat_def.is_some();
        for occurrence in intervals.occurrences(whole) {
            let interval = intervals.owner(occurrence.id);
            let reads = occurrence.role.contains(Role::READS);
            match interval.assignment {
                Assignment::Register(register, _) if reads && interval.stage == Stage::SpillTemp => {
                    self.load(function, plan, occurrence.point, register, value, false);
                }
                Assignment::Stack
                    if reads && function.opcode(plan.numbering.inst_at(occurrence.point)) == Opcode::COPY =>
                {
                    self.load(
                        function,
                        plan,
                        occurrence.point,
                        copy_destination(function, plan, occurrence),
                        value,
                        true,
                    );
                }
                Assignment::Stack if !can_be_rematerialised => self.uses_slot[value as usize] = true,
                _ => {}
            }
        }
        if !self.uses_slot[value as usize] {
            return;
        }
        for occurrence in
            intervals.occurrences(whole).iter().filter(|occurrence| occurrence.role.contains(Role::WRITES))
        {
            let (interval, gap) = (intervals.owner(occurrence.id), occurrence.point + STEP);
            // A result that nothing reads is not stored.
            if let Some(register) = interval.register().filter(|_| interval.stage == Stage::SpillTemp)
                && segment_at(intervals.segments(whole), gap).is_some()
            {
                self.all.push(Transfer { gap, action: Action::Store, register, value });
            }
        }
    }

    /// Brings `value` into `register`: by rematerialising it, unless that would overwrite live flags, or from its slot.
    fn load(&mut self, function: &Function, plan: &Plan, gap: Point, register: PReg, value: u32, is_for_copy: bool) {
        let is_rematerialised = plan.intervals.values[value as usize].remat_def.is_some_and(|original| {
            let written = function.operands(original).iter().filter(|operand| operand.is_def());
            !written
                .filter_map(Operand::preg)
                .any(|flags| function.may_be_live_before(plan.numbering.inst_at(gap), flags))
        });
        self.uses_slot[value as usize] |= !is_rematerialised;
        let action = match (is_rematerialised, is_for_copy) {
            (false, false) => Action::Load,
            (true, false) => Action::Rematerialise,
            (false, true) => Action::LoadForCopy,
            (true, true) => Action::RematerialiseForCopy,
        };
        self.all.push(Transfer { gap, action, register, value });
    }
}

/// The register that a copy from a value on the stack writes.
fn copy_destination(function: &Function, plan: &Plan, source: &Occurrence) -> PReg {
    let register = match source.partner {
        Partner::Fixed(register) => Some(register),
        Partner::Occurrence(other) => plan.intervals.owner(other).register(),
        Partner::None => None,
    };
    let part = register.and_then(|register| function.isa().registers().sub_register(register, source.partner_part));
    part.expect("only one side of a copy is folded")
}
