//! Lists what must be moved, stored and loaded in each gap.

use mir_core::{Context, Function, Opcode, Operand, PReg};

use super::stores::StorePlacer;
use crate::line::{Point, STEP, segment_at};
use crate::pieces::{Mention, Partner, Place, Role, Stage};
use crate::plan::Plan;
use crate::transforms;

/// In the order in which they happen in one gap, so that each reads its register before another overwrites it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Action {
    Store,
    /// From that register. All moves of a gap happen at once.
    Move(PReg),
    Load,
    Remake,
    /// The step after the gap is a copy from the value, and is replaced.
    LoadForCopy,
    RemakeForCopy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Transfer {
    pub(super) gap: Point,
    pub(super) action: Action,
    pub(super) register: PReg,
    pub(super) value: u32,
}

#[derive(Default)]
pub(super) struct Transfers {
    /// Ascending.
    pub(super) all: Vec<Transfer>,
    /// For each value: whether it needs a slot.
    pub(super) uses_slot: Vec<bool>,
    /// The joints at which a value leaves for the stack.
    departures: Vec<Transfer>,
    placer: StorePlacer,
}

impl Transfers {
    pub(super) fn collect(&mut self, function: &Function, context: &mut Context<'_>, plan: &Plan) {
        let pieces = &plan.pieces;
        self.all.clear();
        self.departures.clear();
        self.uses_slot.clear();
        self.uses_slot.resize(pieces.values.len(), false);
        for joint in &pieces.joints {
            let (from, to) = (pieces.owner(joint.leaving), pieces.owner(joint.leaving + 1));
            let (gap, value) = (joint.gap, from.value);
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
        for value in (0..).zip(&pieces.values).filter(|value| value.1.is_spilled).map(|value| value.0) {
            self.serve_mentions(function, plan, value);
        }
        self.departures.retain(|departure| self.uses_slot[departure.value as usize]);
        self.departures.sort_unstable_by_key(|departure| (departure.value, departure.gap));
        self.placer.begin_function(plan, context.allows(transforms::HOIST_SPILL));
        for departures in self.departures.chunk_by(|a, b| a.value == b.value) {
            self.placer.place(function, context, plan, departures, &mut self.all);
        }
        self.all.sort_unstable();
    }

    fn serve_mentions(&mut self, function: &Function, plan: &Plan, value: u32) {
        let (pieces, whole) = (&plan.pieces, Plan::whole(value));
        let can_be_remade = pieces.values[value as usize].remake.is_some();
        for mention in pieces.mentions(whole) {
            let piece = pieces.owner(mention.id);
            let reads = mention.role.contains(Role::READS);
            match piece.place {
                Place::Register(register, _) if reads && piece.stage == Stage::Carrier => {
                    self.load(function, plan, mention.point, register, value, false);
                }
                Place::Stack if reads && function.opcode(plan.line.inst_at(mention.point)) == Opcode::COPY => {
                    self.load(function, plan, mention.point, copy_destination(function, plan, mention), value, true);
                }
                Place::Stack if !can_be_remade => self.uses_slot[value as usize] = true,
                _ => {}
            }
        }
        if !self.uses_slot[value as usize] {
            return;
        }
        for mention in pieces.mentions(whole).iter().filter(|mention| mention.role.contains(Role::WRITES)) {
            let (piece, gap) = (pieces.owner(mention.id), mention.point + STEP);
            if let Some(register) = piece.register().filter(|_| piece.stage == Stage::Carrier)
                && segment_at(pieces.segments(whole), gap).is_some()
            {
                self.all.push(Transfer { gap, action: Action::Store, register, value });
            }
        }
    }

    fn load(&mut self, function: &Function, plan: &Plan, gap: Point, register: PReg, value: u32, is_for_copy: bool) {
        let is_remade = plan.pieces.values[value as usize].remake.is_some_and(|original| {
            let written = function.operands(original).iter().filter(|operand| operand.is_def());
            !written.filter_map(Operand::preg).any(|flags| function.may_be_live_before(plan.line.inst_at(gap), flags))
        });
        self.uses_slot[value as usize] |= !is_remade;
        let action = match (is_remade, is_for_copy) {
            (false, false) => Action::Load,
            (true, false) => Action::Remake,
            (false, true) => Action::LoadForCopy,
            (true, true) => Action::RemakeForCopy,
        };
        self.all.push(Transfer { gap, action, register, value });
    }
}

fn copy_destination(function: &Function, plan: &Plan, source: &Mention) -> PReg {
    let register = match source.partner {
        Partner::Fixed(register) => Some(register),
        Partner::Mention(other) => plan.pieces.owner(other).register(),
        Partner::None => None,
    };
    let part = register.and_then(|register| function.isa().registers().sub_register(register, source.subs[1]));
    part.expect("only one side of a copy is folded")
}
