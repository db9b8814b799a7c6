//! Merges blocks that follow each other, and bypasses empty ones.

use mir_core::{Block, BlockFlags, Function, Inst, Opcode, Position, VReg};
use smallvec::SmallVec;

use super::SimplifyFlow;
use crate::flow::edges::{
    body, drop_stale_inputs, edit_cost, end_with, input_from, is_address_taken, is_private, is_redirectable,
    is_weighted, rename_predecessor, terminator,
};
use crate::motion::is_same_value;

/// Replaces a terminator all of whose ways lead to one block by a jump.
pub(super) fn jump_to_only_successor(function: &mut Function, block: Block) -> bool {
    end_with(function, block, Some(function.successors(block)[0]));
    true
}

impl SimplifyFlow {
    /// The one value, other than its own, that `phi` takes.
    fn only_input(&mut self, function: &Function, phi: Inst) -> Option<VReg> {
        let result = function.value(phi, 0);
        let inputs = function.phi_inputs(phi).map(|(input, _)| self.replacements.resolve_and_compress(input));
        let mut others = inputs.filter(|&input| input != result);
        let first = others.next()?;
        others.all(|input| is_same_value(function, input, first)).then_some(first)
    }

    /// Replaces each phi of `block` that has only one value to take.
    pub(super) fn remove_trivial_phis(&mut self, function: &mut Function, block: Block) {
        let mut cursor = function.cursor(block);
        while let Some(phi) = cursor.next_phi(function) {
            if let Some(input) = self.only_input(function, phi) {
                self.replacements.add(function.value(phi, 0), input);
                function.remove(phi);
            }
        }
    }

    /// Appends `next` to `block`, which jumps there and is its only predecessor.
    pub(super) fn absorb(&mut self, function: &mut Function, block: Block, next: Block) -> bool {
        if !is_private(function, next) {
            return false;
        }
        let edge_cost: usize = function.successors(next).iter().map(|&target| edit_cost(function, target)).sum();
        if !self.budget.spend(edge_cost) || !self.budget.spend_on(function.insts(next)) {
            return false;
        }
        self.remove_trivial_phis(function, next);
        function.remove(terminator(function, block));
        while let Some(inst) = function.first_inst(next) {
            function.place(inst, Position::End(block));
        }

        function.clear_edges(block);
        for place in 0..function.successors(next).len() {
            let target = function.successors(next)[place];
            function.add_edge(block, target, function.probabilities(next)[place]);
            rename_predecessor(function, target, next, block);
        }
        let has_weights = is_weighted(function, next);
        function.block_mut(block).flags.set(BlockFlags::WEIGHTED, has_weights);
        self.discard(function, next);
        true
    }

    /// Whether bypassing the empty `block` leaves the loops as they are. Each keeps its own header and its preheader,
    /// and a latch is not split into several.
    fn is_outside_loop_structure(&self, function: &Function, block: Block, next: Block) -> bool {
        if self.states[block].is_header {
            return false;
        }
        let is_latch = self.states[block].rank >= self.states[next].rank;
        !self.states[next].is_header || is_latch && function.predecessors(block).len() == 1
    }

    /// Whether `from`, which leads to the empty `block`, can go straight to `next`.
    fn can_bypass(&mut self, function: &Function, from: Block, block: Block, next: Block) -> bool {
        const STEPS_PER_SUCCESSOR: usize = 4;
        let cost = STEPS_PER_SUCCESSOR * function.operands(terminator(function, from)).len();
        if !is_redirectable(function, from) || !self.budget.spend(cost) {
            return false;
        }
        // A phi has one input for each predecessor, so two ways from one block must bring the same value.
        function.predecessors(next).binary_search(&from).is_err()
            || self.budget.spend(edit_cost(function, next))
                && function.phis(next).all(|phi| {
                    let passed = self.input(function, phi, block);
                    let passed = self.passed_through(function, passed, from, block);
                    is_same_value(function, passed, self.input(function, phi, from))
                })
    }

    /// What `value` is at the end of the empty `block`, when that is entered from `from`.
    fn passed_through(&mut self, function: &Function, value: VReg, from: Block, block: Block) -> VReg {
        match function.defined_by(value, Opcode::PHI) {
            Some(phi) if function.block_of(phi) == block => self.input(function, phi, from),
            _ => value,
        }
    }

    /// Lets the predecessors of `block` go straight to `next`, if all that `block` does is to jump there.
    ///
    /// `next` is no loop header if `block` has phis, and it has other predecessors. So `block` dominates nothing, and
    /// only the phis of `next` read its own.
    pub(super) fn bypass(&mut self, function: &mut Function, block: Block, next: Block) -> bool {
        if body(function, block).next().is_some()
            || function.predecessors(next).len() == 1
            || is_address_taken(function, block)
            || !self.is_outside_loop_structure(function, block, next)
        {
            return false;
        }
        let count = function.predecessors(block).len();
        if !self.budget.spend(count * (edit_cost(function, block) + function.phis(next).count())) {
            return false;
        }
        self.remove_trivial_phis(function, block);
        let mut sources = SmallVec::<[Block; 8]>::from_slice(function.predecessors(block));
        sources.retain(|from| self.can_bypass(function, *from, block, next));
        if sources.is_empty() || !self.budget.spend(edit_cost(function, next)) {
            return false;
        }

        let is_emptied = sources.len() == count;
        let mut cursor = function.cursor(next);
        while let Some(phi) = cursor.next_phi(function) {
            let value = self.replacements.resolve_and_compress(input_from(function, phi, block));
            self.operands.clear();
            self.operands.push(function.operands(phi)[0]);
            for (input, from) in function.phi_inputs(phi).filter(|&(_, from)| from != block || !is_emptied) {
                self.operands.push(input.into());
                self.operands.push(from.into());
            }
            for &from in sources.iter().filter(|from| function.predecessors(next).binary_search(from).is_err()) {
                let passed = self.passed_through(function, value, from, block);
                self.operands.push(passed.into());
                self.operands.push(from.into());
            }
            function.set_operands(phi, &self.operands);
        }
        for &from in &sources {
            function.redirect_edges(from, |old| if old == block { next } else { old });
            self.enqueue(from);
        }
        if is_emptied {
            self.discard(function, block);
        } else {
            drop_stale_inputs(function, block);
            self.remove_trivial_phis(function, block);
        }
        true
    }
}
