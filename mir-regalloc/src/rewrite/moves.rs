//! Fills the gaps: stores, then the moves in an order that overwrites no source, then loads.

use mir_core::{Function, Inst, Location, Opcode, Operand, PReg, Position, RegClass, Slot};

use super::Editor;
use super::slots::{Slots, access, add_slot_for};
use super::transfers::{Action, Transfer};
use crate::line::{Point, Segment};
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

    fn access(&mut self, opcode: Opcode, register: Operand, slot: Slot, class: RegClass) {
        let inst = self.insert(opcode, &[register, slot.into(), Operand::Class(class)]);
        self.function.set_memory(inst, access(self.function, slot));
    }
}

impl Mover {
    pub(super) fn insert(&mut self, editor: &mut Editor<'_, '_>, plan: &Plan, transfers: &[Transfer], slots: &Slots) {
        self.spare_slots.clear();
        for (index, &Transfer { gap: point, action, register, value }) in transfers.iter().enumerate() {
            let (next, class) = (plan.line.inst_at(point), plan.piece(Plan::whole(value)).class);
            let location = editor.function.location(next);
            let mut gap = Gap { function: editor.function, next, location };
            match action {
                Action::Store => gap.access(Opcode::SPILL, register.into(), slots.of(value), class),
                Action::Load => gap.access(Opcode::RELOAD, Operand::def(register), slots.of(value), class),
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
                    function.set_memory(next, access(function, slot));
                }
                Action::Remake | Action::RemakeForCopy => {
                    let original = plan.pieces.values[value as usize].remake.expect("the value can be remade");
                    let remade = editor.function.duplicate(original);
                    editor.function.operands_mut(remade)[0] = Operand::def(register);
                    editor.function.set_location(remade, location);
                    editor.function.place(remade, Position::Before(next));
                    editor.debug.note_remade(original, remade);
                    editor.record(transforms::REMATERIALISE, next);
                    if action == Action::RemakeForCopy {
                        editor.remove_move(next);
                    }
                }
            }
        }
    }

    fn order_moves(&mut self, gap: &mut Gap<'_>, plan: &Plan, point: Point) {
        let isa = gap.function.isa().clone();
        let registers = isa.registers();
        while !self.pending.is_empty() {
            let is_ready = |index: usize| {
                let mut others = self.pending.iter().enumerate().filter(|other| other.0 != index);
                !others.any(|other| registers.overlap(other.1.from, self.pending[index].to))
            };
            if let Some(ready) = (0..self.pending.len()).find(|&index| is_ready(index)) {
                gap.copy(self.pending.remove(ready));
                continue;
            }
            // A cycle: take one of its sources out of the way.
            let blocks = |blocker: &Move| self.pending.iter().any(|other| registers.overlap(blocker.from, other.to));
            let blocker = self.pending.remove(self.pending.iter().position(blocks).unwrap_or(0));
            let scratch = plan.choices.of(blocker.class).iter().find(|choice| {
                !plan.matrix.needs_saving(choice)
                    && plan.matrix.is_free_in(choice, Segment { start: point - 1, end: point + 1 })
                    && !self.pending.iter().any(|other| registers.overlap(other.from, choice.register))
            });
            if let Some(scratch) = scratch {
                gap.copy(Move { to: scratch.register, ..blocker });
                self.pending.push(Move { from: scratch.register, ..blocker });
            } else {
                let slot = self.spare_slot(gap.function, blocker.class);
                gap.access(Opcode::SPILL, blocker.from.into(), slot, blocker.class);
                self.parked.push((blocker, slot));
            }
        }
        for (parked, slot) in self.parked.drain(..) {
            gap.access(Opcode::RELOAD, Operand::def(parked.to), slot, parked.class);
            self.spare_slots.push((parked.class, slot));
        }
    }

    fn spare_slot(&mut self, function: &mut Function, class: RegClass) -> Slot {
        match self.spare_slots.iter().position(|spare| spare.0 == class) {
            Some(place) => self.spare_slots.swap_remove(place).1,
            None => add_slot_for(function, class),
        }
    }
}
