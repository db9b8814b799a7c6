//! Phis that merge only one value, and operations that move into the inputs of a phi.

use mir_core::{Condition, Constant, Inst, Opcode as O, Operand, Position, Type, VReg};
use smallvec::{SmallVec, smallvec};

use super::operation::Operation;
use super::{PHI, Simplifier};

/// The most phis in a web, and the most inputs that are looked at in those that join it.
const MAX_WEB: usize = 16;
const MAX_WEB_INPUTS: usize = 64;
/// The most inputs of a phi into which an operation moves.
const MAX_FOLDED_INPUTS: usize = 16;

impl Simplifier<'_, '_> {
    pub(super) fn visit_phi(&mut self, phi: Inst) {
        if self.state.uses.of(self.function.value(phi, 0)) == 0 {
            self.delete(phi);
        } else if !self.replace_if_trivial(phi) {
            let rank = self.order.rank(self.function.block_of(phi));
            if self.function.phi_inputs(phi).any(|(_, from)| self.order.rank(from) >= rank) {
                self.state.open_phis.push(phi);
            }
        }
    }

    /// Renames the inputs that come round loops. Returns whether a phi has turned out trivial by that.
    pub(super) fn close_phis(&mut self) -> bool {
        let mut has_replaced = false;
        while let Some(phi) = self.state.open_phis.pop() {
            if self.function.is_placed(phi)
                && self.function.inputs(phi).any(|input| self.state.replacements.get(input).is_some())
            {
                self.state.replacements.apply_to(self.function, phi);
                self.location = self.function.location(phi);
                has_replaced |= self.replace_if_trivial(phi);
            }
        }
        has_replaced
    }

    fn replace_if_trivial(&mut self, phi: Inst) -> bool {
        let Some(value) = self.only_value(phi).filter(|_| self.applies(PHI)) else { return false };
        self.replace(phi, value);
        true
    }

    /// The one value that flows into `phi`, directly or through a web of the phis further on in its loop.
    fn only_value(&self, phi: Inst) -> Option<VReg> {
        let function = &*self.function;
        let rank = self.order.rank(function.block_of(phi));
        let mut web: SmallVec<[Inst; MAX_WEB]> = smallvec![phi];
        let (mut only, mut undefined) = (None, None);
        let mut done = 0;
        while let Some(&member) = web.get(done) {
            done += 1;
            for input in function.inputs(member).map(|input| self.state.replacements.resolve(input)) {
                let inner = function.defined_by(input, O::PHI);
                match inner.filter(|&inner| self.order.rank(function.block_of(inner)) >= rank) {
                    Some(inner) if web.contains(&inner) => {}
                    Some(inner) if web.len() == MAX_WEB || function.operands(inner).len() > 2 * MAX_WEB_INPUTS => {
                        return None;
                    }
                    Some(inner) => web.push(inner),
                    None if self.is_undef(input) => undefined = Some(input),
                    None if !self.are_same(*only.get_or_insert(input), input) => return None,
                    None => {}
                }
            }
        }
        // Only a constant can stand for an undefined input: another value may be poison, or not be computed there.
        match only {
            Some(value) if undefined.is_some() => function.constant(value).map(|_| value),
            _ => only.or(undefined),
        }
    }

    /// A resize or a comparison with a constant, of a phi that nothing else reads, as a phi of results that are at hand.
    /// It turns the bytes and integers that front ends make of truth values back into those.
    pub(super) fn move_into_phi(&mut self, operation: &Operation) -> Option<VReg> {
        let phi = self.function.defined_by(operation.a, O::PHI).filter(|_| self.is_used_once(operation.a))?;
        if operation.is_comparison() && self.int(operation.b).is_none()
            || self.function.operands(phi).len() / 2 > MAX_FOLDED_INPUTS
            || self.function.inputs(phi).any(|input| self.result_for(operation, input).is_none())
            || !self.applies(PHI)
        {
            return None;
        }
        let result = self.function.new_value(operation.ty);
        let mut operands: SmallVec<[Operand; 9]> = self.function.operands(phi).into();
        operands[0] = Operand::def(result);
        for operand in operands[1..].iter_mut().step_by(2) {
            *operand = match self.result_for(operation, operand.vreg()?)? {
                Outcome::Constant(constant) => self.function.new_constant(operation.ty, constant).into(),
                Outcome::Value(value) => value.into(),
            };
        }
        let moved = self.insert(O::PHI, &operands);
        self.function.place(moved, Position::Before(phi));
        self.function.set_location(moved, self.function.location(phi));
        self.state.open_phis.push(moved);
        Some(result)
    }

    /// What `operation` gives if its first input is `input`, where that takes no instruction.
    fn result_for(&self, operation: &Operation, input: VReg) -> Option<Outcome> {
        let input = self.state.replacements.resolve(input);
        if self.function.constant(input).is_some() {
            let constant_of = |value| self.function.constant(if value == operation.a { input } else { value });
            let inputs = operation.input_operands();
            let constant = self.function.evaluate_operation(operation.opcode, operation.ty, &inputs, constant_of);
            return constant.map(Outcome::Constant);
        }
        let narrow = self.state.replacements.resolve(self.extension(input)?.a);
        let undoes_extension = match operation.opcode {
            O::G_TRUNC => true,
            O::G_ICMP => operation.condition == Condition::Ne && self.int(operation.b) == Some(0),
            _ => false,
        };
        (undoes_extension && operation.ty == Type::I1 && self.ty(narrow) == Type::I1).then_some(Outcome::Value(narrow))
    }
}

enum Outcome {
    Constant(Constant),
    Value(VReg),
}
