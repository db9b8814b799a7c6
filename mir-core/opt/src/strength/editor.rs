//! Edits to generic code that keep the number of uses of each value, and so can remove what they leave unused.

use mir_core::{Function, Inst, Location, Opcode, Operand, Position, Type, UseCounts, VReg};

use super::Site;
use super::affine::{Affine, Invariant, Stride, Term};

/// An induction variable before and after its step.
pub(super) struct Stepped {
    pub(super) value: VReg,
    pub(super) next: VReg,
}

#[derive(Default)]
pub(super) struct Editor {
    pub(super) uses: UseCounts,
    /// Values that have just lost a use.
    released: Vec<VReg>,
}

impl Editor {
    /// Makes operand `index` of `inst` read `value`, and removes the arithmetic that only the old one needed.
    pub(super) fn replace(&mut self, function: &mut Function, inst: Inst, index: usize, value: VReg) {
        self.uses.add(value);
        self.released.push(function.value(inst, index));
        function.set_reg(inst, index, value);
        while let Some(value) = self.released.pop() {
            let is_arithmetic = |&definition: &Inst| {
                use Opcode as O;
                matches!(
                    function.opcode(definition),
                    O::G_ADD | O::G_SUB | O::G_OR | O::G_XOR | O::G_SHL | O::G_MUL | O::PHI
                )
            };
            if self.uses.remove(value) == 0
                && let Some(definition) = function.definition(value).filter(is_arithmetic)
            {
                self.released.extend(function.inputs(definition));
                function.remove(definition);
            }
        }
    }

    /// `a opcode b`, computed at `at` unless it is known.
    pub(super) fn binary(&mut self, function: &mut Function, at: Position, opcode: Opcode, a: VReg, b: VReg) -> VReg {
        let ty = function.ty(a);
        let known = match (opcode, function.int(a), function.int(b)) {
            (Opcode::G_ADD, Some(a), Some(b)) => Some(a.wrapping_add(b)),
            (Opcode::G_SUB, Some(a), Some(b)) => Some(a.wrapping_sub(b)),
            (Opcode::G_MUL, Some(a), Some(b)) => Some(a.wrapping_mul(b)),
            (Opcode::G_ADD | Opcode::G_SUB, _, Some(0)) | (Opcode::G_MUL, _, Some(1)) => return a,
            (Opcode::G_MUL, _, Some(0)) => return b,
            (Opcode::G_ADD | Opcode::G_MUL, Some(_), None) => return self.binary(function, at, opcode, b, a),
            (Opcode::G_MUL, _, Some(by)) if by > 0 && by.count_ones() == 1 => {
                return self.with_number(function, at, Opcode::G_SHL, a, by.trailing_zeros().into());
            }
            _ => None,
        };
        if let Some(bits) = known {
            return function.new_int(ty, bits);
        }
        let result = function.new_value(ty);
        self.insert(function, at, opcode, &[Operand::def(result), a.into(), b.into()]);
        result
    }

    /// [`Self::binary`] with a constant as its second input.
    pub(super) fn with_number(
        &mut self,
        function: &mut Function,
        at: Position,
        opcode: Opcode,
        a: VReg,
        b: i64,
    ) -> VReg {
        let b = function.new_int(function.ty(a), b);
        self.binary(function, at, opcode, a, b)
    }

    /// `value` times the scale and the factor of `stride`.
    pub(super) fn times_stride(&mut self, function: &mut Function, at: Position, value: VReg, stride: Stride) -> VReg {
        let scaled = self.with_number(function, at, Opcode::G_MUL, value, stride.scale);
        stride.factor.map_or(scaled, |factor| self.binary(function, at, Opcode::G_MUL, factor, scaled))
    }

    fn insert(&mut self, function: &mut Function, at: Position, opcode: Opcode, operands: &[Operand]) {
        let location = if let Position::Before(next) = at { function.location(next) } else { Location::default() };
        function.insert(at, opcode, operands, location);
        operands[1..].iter().filter_map(Operand::vreg).for_each(|input| self.uses.add(input));
    }

    /// The sum of the invariant terms of `form`.
    pub(super) fn sum_of_terms(&mut self, function: &mut Function, at: Position, ty: Type, form: &Affine) -> VReg {
        let mut sum = function.new_int(ty, 0);
        // Subtractions come last, so that the sum does not start with a negation.
        let added = form.terms.iter().filter(|term| term.multiplier > 0);
        let subtracted = form.terms.iter().filter(|term| term.multiplier < 0);
        for &Term { invariant, multiplier } in added.chain(subtracted) {
            let value = match invariant {
                Invariant::Value(value) => value,
                Invariant::Constant(constant) => function.new_constant(ty, constant),
            };
            let product = self.with_number(function, at, Opcode::G_MUL, value, multiplier.wrapping_abs());
            sum = self.binary(function, at, if multiplier < 0 { Opcode::G_SUB } else { Opcode::G_ADD }, sum, product);
        }
        sum
    }

    /// A new induction variable of the loop, which is stepped at `at`.
    pub(super) fn add_variable(
        &mut self,
        function: &mut Function,
        &Site { preheader, header, latch, .. }: &Site<'_>,
        at: Position,
        start: VReg,
        step: VReg,
    ) -> Stepped {
        let (value, next) = (function.new_vreg_like(start), function.new_vreg_like(start));
        self.insert(function, at, Opcode::G_ADD, &[Operand::def(next), value.into(), step.into()]);
        let operands = [Operand::def(value), start.into(), preheader.into(), next.into(), latch.into()];
        self.insert(function, function.after_phis(header), Opcode::PHI, &operands);
        Stepped { value, next }
    }
}
