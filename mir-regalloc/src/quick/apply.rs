//! Edits the code: registers go into the operands, and spills and reloads next to them.

use mir_core::{Block, Function, IdMap, Inst, Opcode, Operand, PReg, Position, RegClass, Slot, VReg};

use super::Value;
use super::survey::{Mention, Role, Survey};
use crate::candidates::Candidates;
use crate::rewrite::{DebugValues, add_slot_for, name_register, slot_memory};

/// The slot of a value that is reloaded, and what the backward walk over the mentions has seen of it.
#[derive(Clone, Copy)]
struct Stored {
    slot: Slot,
    /// A block whose last definition of the value has been passed, with no reload since. An earlier one is not stored.
    overwritten_in: Option<Block>,
}

#[derive(Default)]
pub(super) struct Applier {
    stored_for_vreg: IdMap<VReg, Option<Stored>>,
    debug: DebugValues,
}

impl Applier {
    pub(super) fn run(
        &mut self,
        function: &mut Function,
        candidates: &Candidates,
        survey: &Survey,
        values: &IdMap<VReg, Value>,
    ) {
        let isa = function.isa().clone();
        self.debug.begin_without_residents(function);
        self.stored_for_vreg.clear();
        for mention in &survey.mentions {
            let (value, mut register) = (&values[mention.value], mention.register);
            if value.is_reloaded {
                register = self.serve_slot(function, candidates, mention, value);
            }
            if !mention.role.contains(Role::KEEPS_LANES) {
                let operand = &mut function.operands_mut(mention.inst)[mention.operand as usize];
                name_register(isa.registers(), operand, register);
            }
        }
        // These go last, as spills and reloads are positioned by their neighbours.
        for copy in survey.copies.iter().rev() {
            if !copy.finish(function) {
                self.debug.trace_back(function, copy.inst, 0);
                function.remove(copy.inst);
            }
        }
        self.debug.finish(function);
    }

    /// Inserts the spill or reload that `mention` needs, if any, and returns the register that it is to name.
    fn serve_slot(
        &mut self,
        function: &mut Function,
        candidates: &Candidates,
        mention: &Mention,
        value: &Value,
    ) -> PReg {
        let &Mention { inst, role, mut register, .. } = mention;
        if !role.intersects(Role::WRITES | Role::RELOADS) {
            return register;
        }
        let class = function.class(mention.value);
        self.stored_for_vreg.grow(function.vreg_count(), None);
        let stored = self.stored_for_vreg[mention.value]
            .get_or_insert_with(|| Stored { slot: add_slot_for(function, class), overwritten_in: None });
        let (block, access) = (function.block_of(inst), SlotAccess { neighbour: inst, slot: stored.slot, class });
        if role.contains(Role::RELOADS) {
            stored.overwritten_in = None;
            let position =
                if function.is_terminator(inst) { function.before_terminators(block) } else { Position::Before(inst) };
            access.insert(function, position, Opcode::RELOAD, Operand::def(register));
        } else if stored.overwritten_in.replace(block) != Some(block) {
            // A copy whose result is only ever read from the slot becomes a spill of its source.
            let fits = |&source: &PReg| !value.is_found_in_register && candidates.index_of(class, source).is_some();
            register = mention.hint.filter(fits).unwrap_or(register);
            access.insert(function, Position::After(inst), Opcode::SPILL, register.into());
        }
        register
    }
}

struct SlotAccess {
    /// The instruction that it serves.
    neighbour: Inst,
    slot: Slot,
    class: RegClass,
}

impl SlotAccess {
    #[inline(always)]
    fn insert(self, function: &mut Function, position: Position, opcode: Opcode, register: Operand) {
        let operands = [register, self.slot.into(), Operand::Class(self.class)];
        let inst = function.create(opcode, &operands, function.location(self.neighbour));
        function.place(inst, position);
        function.set_memory(inst, slot_memory(function, self.slot));
    }
}
