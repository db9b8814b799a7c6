//! Takes the instructions with which both arms of a branch start or end out of them.

use mir_core::{Block, Function, Inst, Opcode, Operand, Position};

use super::SimplifyFlow;
use crate::emit::Emitter;
use crate::flow::edges::{Branch, is_address_taken, is_private, jump_target, terminator};
use crate::motion::{are_accesses_alike, are_identical, is_copyable, is_same_value, is_unique, keep_common_facts};
use crate::redundancy::address::Address;

/// The instruction before the jump that ends `block`, if it could move past that.
fn last_before_jump(function: &Function, block: Block) -> Option<Inst> {
    jump_target(function, block)?;
    function.previous_inst(terminator(function, block)).filter(|&inst| is_copyable(function, inst))
}

impl SimplifyFlow {
    fn are_twins(&self, function: &mut Function, a: Inst, b: Inst) -> bool {
        let may_merge = |inst| is_copyable(function, inst) && !is_unique(function, inst);
        if function.opcode(a) != function.opcode(b) || !may_merge(a) || !may_merge(b) {
            return false;
        }
        self.replacements.apply_to(function, a);
        self.replacements.apply_to(function, b);
        are_identical(function, a, b)
    }

    /// Moves the instruction with which both targets of `branch` start before it.
    pub(super) fn hoist_common_code(&mut self, function: &mut Function, branch: Branch) -> bool {
        let first_of = |block| function.first_inst(block).filter(|_| is_private(function, block));
        let Some((kept, twin)) = first_of(branch.then).zip(first_of(branch.otherwise)) else { return false };
        if !self.are_twins(function, kept, twin) {
            return false;
        }
        function.results(twin).zip(function.results(kept)).for_each(|(old, new)| self.replacements.add(old, new));
        keep_common_facts(function, kept, twin);
        function.remove(twin);
        function.place(kept, Position::Before(branch.inst));
        // The line of one arm would be wrong for the other.
        function.set_location(kept, function.location(branch.inst));
        self.enqueue(branch.then);
        self.enqueue(branch.otherwise);
        true
    }

    /// Moves the store, or other instruction without results, with which both predecessors of `join` end into it.
    pub(super) fn sink_common_code(&mut self, function: &mut Function, join: Block) -> bool {
        let [left, right] = *function.predecessors(join) else { return false };
        let Some((kept, twin)) = last_before_jump(function, left).zip(last_before_jump(function, right)) else {
            return false;
        };
        if self.states[join].is_header || is_address_taken(function, join) || function.results(kept).next().is_some() {
            return false;
        }
        if self.are_twins(function, kept, twin) {
            function.place(kept, function.after_phis(join));
        } else if !self.sink_stores(function, join, kept, twin) {
            return false;
        }
        keep_common_facts(function, kept, twin);
        function.merge_variables(kept, twin);
        function.remove(twin);
        for arm in [left, right] {
            self.enqueue(arm);
            if let [head] = *function.predecessors(arm) {
                self.enqueue(head);
            }
        }
        true
    }

    /// Moves `kept` into `join` as a store of either value, if it and `twin` store to one address.
    fn sink_stores(&mut self, function: &mut Function, join: Block, kept: Inst, twin: Inst) -> bool {
        let stores = [kept, twin];
        if stores.iter().any(|&store| function.opcode(store) != Opcode::G_STORE) {
            return false;
        }
        let [value, other_value] = stores.map(|store| function.value(store, 0));
        let [pointer, other_pointer] = stores.map(|store| function.value(store, 1));
        let address = Address::of(function, pointer);
        if function.ty(value) != function.ty(other_value)
            || address != Address::of(function, other_pointer)
            || !are_accesses_alike(function, kept, twin)
        {
            return false;
        }
        if !is_same_value(function, value, other_value) {
            let merged = function.new_value(function.ty(value));
            let [left, right] = stores.map(|store| function.block_of(store));
            let operands = [Operand::def(merged), value.into(), left.into(), other_value.into(), right.into()];
            function.insert(Position::Start(join), Opcode::PHI, &operands, function.location(kept));
            function.set_reg(kept, 0, merged);
        }
        function.place(kept, function.after_phis(join));
        if !is_same_value(function, pointer, other_pointer) {
            // Each arm has computed the address for itself.
            let pointer = address.compute(&mut Emitter::before(function, kept), pointer);
            function.set_reg(kept, 1, pointer);
        }
        true
    }
}
