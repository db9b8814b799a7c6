//! The walk over a function, and the bookkeeping of replaced and dead instructions.

use mir_core::{Inst, Opcode as O, OpcodeGroup, Operand, Position, Transform, VReg};

use super::{BRANCH, Simplifier};

/// How many new operations may go through the rules for one instruction. It bounds the recursion too.
const MAX_STEPS: u32 = 48;

impl Simplifier<'_, '_> {
    pub(super) fn walk(&mut self) {
        for &block in self.order.blocks() {
            self.upcoming = self.function.first_inst(block);
            while let Some(inst) = self.upcoming {
                self.upcoming = self.function.next_inst(inst);
                self.state.replacements.apply_to(self.function, inst);
                self.visit(inst);
                if !self.state.fresh.is_empty() {
                    self.delete_unused_fresh();
                }
            }
        }
        let has_late_replacements = self.close_phis();
        let has_unreachable_blocks = self.order.blocks().len() != self.function.layout().len();
        if has_late_replacements || has_unreachable_blocks {
            self.state.replacements.apply(self.function);
        } else if !self.state.replacements.is_empty() {
            self.state.replacements.apply_to_debug_values(self.function);
        }
    }

    fn visit(&mut self, inst: Inst) {
        self.position = Position::Before(inst);
        self.location = self.function.location(inst);
        self.steps_left = MAX_STEPS;
        let opcode = self.function.opcode(inst);
        match opcode {
            O::JUMP => {}
            O::PHI => self.visit_phi(inst),
            O::G_BRANCH => self.visit_branch(inst),
            O::G_LOAD => self.visit_load(inst),
            O::G_STORE => self.visit_store(inst),
            O::G_MEMCPY | O::G_MEMMOVE | O::G_MEMSET => self.visit_block_operation(inst),
            O::G_CALL => _ = self.visit_call(inst),
            _ if opcode.group() == OpcodeGroup::Overflow => self.visit_overflow(inst),
            _ => self.visit_operation(inst),
        }
    }

    fn visit_operation(&mut self, inst: Inst) {
        let Some(operation) = self.decode(inst) else { return };
        let result = self.function.value(inst, 0);
        if self.state.uses.of(result) == 0 {
            self.delete(inst);
        } else if let Some(value) = self.simplify(&operation) {
            self.replace(inst, value);
        } else if let Some(flag) = self.provable_flag(&operation) {
            self.function.set_flags(inst, operation.flags | flag);
        }
    }

    fn visit_branch(&mut self, branch: Inst) {
        let negated = self.function.value(branch, 0);
        let Some(condition) = self.complemented(negated) else { return };
        if self.applies(BRANCH) {
            self.state.uses.add(condition);
            self.function.set_reg(branch, 0, condition);
            self.function.operands_mut(branch).swap(1, 2);
            self.release(negated);
            self.delete_pending();
        }
    }

    /// Whether `transform` may be applied. If so, it is counted.
    pub(super) fn applies(&mut self, transform: Transform) -> bool {
        let is_allowed = self.context.allows(transform);
        if is_allowed {
            self.context.record(transform, self.function, self.location);
        }
        is_allowed
    }

    /// Adds an instruction in front of the current one.
    pub(super) fn insert(&mut self, opcode: O, operands: &[Operand]) -> Inst {
        let inst = self.function.create(opcode, operands, self.location);
        self.function.place(inst, self.position);
        self.function.inputs(inst).for_each(|input| self.state.uses.add(input));
        self.state.fresh.push(inst);
        inst
    }

    /// Lets `new` stand for `old` in all that reads it.
    pub(super) fn redirect(&mut self, old: VReg, new: VReg) {
        self.state.replacements.add(old, new);
        self.state.uses.transfer(old, new);
    }

    /// Lets `value` stand for the only result of `inst`, which is deleted.
    pub(super) fn replace(&mut self, inst: Inst, value: VReg) {
        self.redirect(self.function.value(inst, 0), value);
        self.delete(inst);
    }

    /// Deletes `inst`, and all that only it has kept alive.
    pub(super) fn delete(&mut self, inst: Inst) {
        self.state.dead.push(inst);
        self.delete_pending();
    }

    fn delete_pending(&mut self) {
        while let Some(inst) = self.state.dead.pop() {
            if !self.function.is_placed(inst) {
                continue;
            }
            // Through a phi, the deletion can get ahead of the walk.
            if self.upcoming == Some(inst) {
                self.upcoming = self.function.next_inst(inst);
            }
            self.function.remove(inst);
            for index in 0..self.function.operands(inst).len() {
                let operand = self.function.operands(inst)[index];
                if let Some(input) = operand.vreg().filter(|_| !operand.is_def()) {
                    self.release(self.state.replacements.resolve(input));
                }
            }
        }
    }

    /// Takes away one use of `value`.
    fn release(&mut self, value: VReg) {
        if self.state.uses.remove(value) == 0
            && let Some(definition) = self.function.definition(value)
            && self.is_unused(definition)
        {
            self.state.dead.push(definition);
        }
    }

    fn is_unused(&self, inst: Inst) -> bool {
        !self.function.has_effects(inst) && self.function.results(inst).all(|result| self.state.uses.of(result) == 0)
    }

    fn delete_unused_fresh(&mut self) {
        while let Some(inst) = self.state.fresh.pop() {
            if self.is_unused(inst) {
                self.delete(inst);
            }
        }
    }
}
