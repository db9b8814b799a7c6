//! Fills the gaps: stores, then the copies in an order that overwrites no source, then loads.
//!
//! The copies of one gap are a parallel move. One can be emitted when no other still reads its destination. If none
//! can, the rest form cycles, and one source is first moved to a free register or, failing that, to a slot.
//!
//! ```text
//! r0 <- r1, r1 <- r0      becomes      r2 = COPY r1;  r1 = COPY r0;  r0 = COPY r2
//! ```

use mir_core::{Function, Inst, Location, Opcode, Operand, PReg, Position, RegClass, Slot};

use super::Editor;
use super::action::{Action, Transfer};
use super::slots::{Slots, add_slot_for, slot_memory};
use crate::numbering::{Point, PointRange};
use crate::plan::Plan;
use crate::transforms;

#[derive(Clone, Copy)]
struct Move {
    to: PReg,
    from: PReg,
    class: RegClass,
}

#[derive(Default)]
pub(super) struct Mover {
    pending: Vec<Move>,
    /// Moves that broke a cycle by way of a slot, and end with a reload.
    parked: Vec<(Move, Slot)>,
    /// The slots for that, each with its class.
    spare_slots: Vec<(RegClass, Slot)>,
}

/// The place before one instruction.
struct Gap<'a> {
    function: &'a mut Function,
    next: Inst,
    location: Location,
}

impl Gap<'_> {
    fn insert(&mut self, opcode: Opcode, operands: &[Operand]) -> Inst {
        self.function.insert(Position::Before(self.next), opcode, operands, self.location)
    }

    fn copy(&mut self, Move { to, from, class }: Move) {
        self.insert(Opcode::COPY, &[Operand::def(to), from.into(), Operand::Class(class)]);
    }

    fn slot_access(&mut self, opcode: Opcode, register: Operand, slot: Slot, class: RegClass) {
        let inst = self.insert(opcode, &[register, slot.into(), Operand::Class(class)]);
        self.function.set_memory(inst, slot_memory(self.function, slot));
    }
}

impl Mover {
    pub(super) fn insert(&mut self, editor: &mut Editor<'_, '_>, plan: &Plan, transfers: &[Transfer], slots: &Slots) {
        self.spare_slots.clear();
        for (index, &Transfer { gap: point, action, register, value }) in transfers.iter().enumerate() {
            let (next, class) = (plan.numbering.inst_at(point), plan.interval(Plan::whole(value)).class);
            let location = editor.function.location(next);
            let mut gap = Gap { function: editor.function, next, location };
            match action {
                Action::Store => gap.slot_access(Opcode::SPILL, register.into(), slots.of(value), class),
                Action::Load => gap.slot_access(Opcode::RELOAD, Operand::def(register), slots.of(value), class),
                Action::Move(from) => {
                    self.pending.push(Move { to: register, from, class });
                    let is_parallel = |other: &Transfer| other.gap == point && matches!(other.action, Action::Move(_));
                    if !transfers.get(index + 1).is_some_and(is_parallel) {
                        self.order_moves(&mut gap, plan, point);
                    }
                }
                Action::LoadForCopy => {
                    let (function, slot) = (gap.function, slots.of(value));
                    function.rewrite(
                        next,
                        Opcode::RELOAD,
                        &[Operand::def(register), slot.into(), Operand::Class(class)],
                    );
                    function.set_memory(next, slot_memory(function, slot));
                }
                Action::Rematerialise | Action::RematerialiseForCopy => {
                    let original =
                        plan.intervals.values[value as usize].remat_def.expect("the value can be rematerialised");
                    let clone = editor.function.duplicate(original);
                    editor.function.operands_mut(clone)[0] = Operand::def(register);
                    editor.function.set_location(clone, location);
                    editor.function.place(clone, Position::Before(next));
                    editor.debug.note_clone(original, clone);
                    editor.record(transforms::REMATERIALISE, next);
                    if action == Action::RematerialiseForCopy {
                        editor.remove_move(next);
                    }
                }
            }
        }
    }

    /// Emits the pending parallel move.
    fn order_moves(&mut self, gap: &mut Gap<'_>, plan: &Plan, point: Point) {
        let isa = gap.function.isa().clone();
        let registers = isa.registers();
        while !self.pending.is_empty() {
            let is_ready = |index: usize| {
                let mut others = self.pending.iter().enumerate().filter(|&(other, _)| other != index);
                !others.any(|(_, other)| registers.overlap(other.from, self.pending[index].to))
            };
            if let Some(ready) = (0..self.pending.len()).find(|&index| is_ready(index)) {
                gap.copy(self.pending.remove(ready));
                continue;
            }
            // A cycle: take one of its sources out of the way.
            let blocks = |blocker: &Move| self.pending.iter().any(|other| registers.overlap(blocker.from, other.to));
            let blocker = self.pending.remove(self.pending.iter().position(blocks).unwrap_or(0));
            // The scratch register must be free on both sides of the gap, and must not add to the prologue.
            let scratch = plan.candidates.of(blocker.class).iter().find(|candidate| {
                !plan.matrix.needs_saving(candidate)
                    && plan.matrix.is_free_in(candidate, PointRange { start: point - 1, end: point + 1 })
                    && !self.pending.iter().any(|other| registers.overlap(other.from, candidate.register))
            });
            if let Some(scratch) = scratch {
                gap.copy(Move { to: scratch.register, ..blocker });
                self.pending.push(Move { from: scratch.register, ..blocker });
            } else {
                let slot = self.spare_slot(gap.function, blocker.class);
                gap.slot_access(Opcode::SPILL, blocker.from.into(), slot, blocker.class);
                self.parked.push((blocker, slot));
            }
        }
        for (parked, slot) in self.parked.drain(..) {
            gap.slot_access(Opcode::RELOAD, Operand::def(parked.to), slot, parked.class);
            self.spare_slots.push((parked.class, slot));
        }
    }

    fn spare_slot(&mut self, function: &mut Function, class: RegClass) -> Slot {
        let Some(index) = self.spare_slots.iter().position(|&(own, _)| own == class) else {
            return add_slot_for(function, class);
        };
        let (_, slot) = self.spare_slots.swap_remove(index);
        slot
    }
}
