//! Rules that serve many opcodes: constants, undefined inputs and identities.

use mir_core::{Constant, InstFlags, Opcode as O, OpcodeGroup, VReg, fold};

use crate::simplify::Simplifier;
use crate::simplify::operation::{NO_FLAGS, Operation};

impl Simplifier<'_, '_> {
    /// What `operation` gives if its first input is the constant `a`.
    pub(in crate::simplify) fn evaluate_with(&self, operation: &Operation, a: VReg) -> Option<Constant> {
        let inputs = Operation { a, ..*operation }.input_operands();
        self.function.evaluate_operation(operation.opcode, operation.ty, &inputs, |value| self.function.constant(value))
    }

    pub(super) fn compute(&mut self, operation: &Operation) -> Option<VReg> {
        self.function.constant(operation.b)?;
        let constant = self.evaluate_with(operation, operation.a)?;
        Some(self.function.new_constant(operation.ty, constant))
    }

    /// An undefined input is taken to be the number that gives the simplest result.
    pub(super) fn undefined_input(&mut self, operation: &Operation) -> Option<VReg> {
        let &Operation { opcode, ty, a, b, .. } = operation;
        let (undefined, other) = operation.both_orders().into_iter().find(|&(input, _)| self.is_undef(input))?;
        match opcode {
            O::G_ADD | O::G_SUB | O::G_XOR => Some(undefined),
            O::G_OR => Some(other),
            O::G_TRUNC | O::G_BITCAST => Some(self.function.new_constant(ty, Constant::Undef)),
            O::G_AND | O::G_MUL | O::G_ZEXT | O::G_SEXT | O::G_FREEZE => Some(self.number(ty, 0)),
            O::G_SHL | O::G_LSHR | O::G_ASHR => Some(if undefined == b { a } else { self.number(ty, 0) }),
            O::G_ICMP => Some(self.number(ty, -i64::from(fold::holds(operation.condition, 0, 0)))),
            _ => None,
        }
    }

    /// A constant address stays on the left of a sum, where it is the pointer.
    pub(super) fn constant_to_the_right(&mut self, operation: &Operation) -> Option<VReg> {
        let &Operation { a, b, condition, flags, .. } = operation;
        let commutes = self.function.isa().info(operation.opcode).commutes.is_some() && operation.input_count == 2;
        let should_move = match self.function.constant(a)? {
            Constant::Int(_) => self.int(b).is_none(),
            Constant::Bytes(_) => self.function.constant(b).is_none(),
            _ => operation.is_comparison() && self.function.constant(b).is_none(),
        };
        (should_move && (commutes || operation.is_comparison())).then(|| {
            let flags = flags - InstFlags::FROM_POINTER;
            self.emit(Operation { a: b, b: a, c: a, condition: condition.swapped(), flags, ..*operation })
        })
    }

    #[inline]
    pub(super) fn identity(&mut self, operation: &Operation) -> Option<VReg> {
        let &Operation { opcode, ty, a, b, .. } = operation;
        if opcode.group() == OpcodeGroup::Shift && self.int(a) == Some(0) {
            return Some(a);
        }
        match (opcode, self.int(b)?) {
            (O::G_MUL | O::G_AND, 0) | (O::G_OR, -1) => Some(b),
            (_, 0) | (O::G_AND, -1) => Some(a),
            (O::G_MUL, factor) if factor == ty.sign_extend(1) => Some(a),
            _ => None,
        }
    }

    #[inline]
    pub(super) fn same_inputs(&mut self, operation: &Operation) -> Option<VReg> {
        match operation.opcode {
            _ if operation.a != operation.b => None,
            O::G_SUB | O::G_XOR => Some(self.number(operation.ty, 0)),
            O::G_AND | O::G_OR | O::G_SMIN | O::G_SMAX | O::G_UMIN | O::G_UMAX => Some(operation.a),
            _ => None,
        }
    }

    /// `(x op A) op B` is `x op (A op B)`, for an associative operation.
    #[inline]
    pub(super) fn combine_constants(&mut self, operation: &Operation) -> Option<VReg> {
        let outer = self.int(operation.b)?;
        let inner = self.source_if(operation.a, operation.opcode)?;
        let combined = fold::binary(operation.opcode, operation.ty, self.int(inner.b)?, outer)?;
        Some(self.with_number(operation.opcode, NO_FLAGS, inner.a, combined))
    }

    /// All bits of the result are known.
    pub(super) fn known_result(&mut self, operation: &Operation) -> Option<VReg> {
        let number = self.result_facts(operation).number()?;
        Some(self.number(operation.ty, number))
    }

    /// An operation on a choice of two constants is a choice of two results.
    #[inline]
    pub(super) fn move_into_select(&mut self, operation: &Operation) -> Option<VReg> {
        let select = self.sole_source_if(operation.a, O::G_SELECT)?;
        if operation.input_count != 1 {
            self.int(operation.b)?;
        }
        let results = [self.evaluate_with(operation, select.b)?, self.evaluate_with(operation, select.c)?];
        let [then, otherwise] = results.map(|constant| self.function.new_constant(operation.ty, constant));
        Some(self.select(select.flags, select.a, then, otherwise))
    }
}
