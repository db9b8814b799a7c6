//! Rules for floats. Each gives the very same number; only the bits of a NaN may differ.

use mir_core::{Opcode as O, Type, VReg, fold};

use crate::simplify::Simplifier;
use crate::simplify::operation::Operation;

impl Simplifier<'_, '_> {
    /// The number that `value` is, if it is a constant `f32` or `f64`, or a vector of one.
    fn float(&self, value: VReg) -> Option<f64> {
        match self.ty(value).element() {
            Type::F32 => Some(f32::from_bits(self.int(value)? as u32).into()),
            Type::F64 => Some(f64::from_bits(self.int(value)? as u64)),
            _ => None,
        }
    }

    fn is_float(&self, value: VReg, number: f64) -> bool {
        self.float(value).is_some_and(|own| own.to_bits() == number.to_bits())
    }

    pub(super) fn float_identity(&mut self, operation: &Operation) -> Option<VReg> {
        let &Operation { opcode, ty, a, b, .. } = operation;
        match opcode {
            O::G_FADD if self.is_float(b, -0.0) => Some(a),
            O::G_FSUB if self.is_float(b, 0.0) => Some(a),
            O::G_FSUB if self.is_float(a, -0.0) => Some(self.convert(O::G_FNEG, ty, b)),
            O::G_FMUL | O::G_FDIV if self.is_float(b, 1.0) => Some(a),
            O::G_FMUL | O::G_FDIV if self.is_float(b, -1.0) => Some(self.convert(O::G_FNEG, ty, a)),
            _ => None,
        }
    }

    /// A power of two has an exact reciprocal.
    pub(super) fn multiply_by_reciprocal(&mut self, division: &Operation) -> Option<VReg> {
        const FRACTION: u64 = (1 << (f64::MANTISSA_DIGITS - 1)) - 1;
        let divisor = self.float(division.b).filter(|_| division.opcode == O::G_FDIV)?;
        let is_normal = |number: f64| match division.ty.element() {
            Type::F32 => (number as f32).is_normal(),
            _ => number.is_normal(),
        };
        if divisor.to_bits() & FRACTION != 0 || !is_normal(divisor) || !is_normal(divisor.recip()) {
            return None;
        }
        let reciprocal = fold::unary(O::G_FPTRUNC, division.ty, Type::F64, divisor.recip().to_bits() as i64)?;
        Some(self.with_number(O::G_FMUL, division.flags, division.a, reciprocal))
    }

    pub(super) fn add_negated(&mut self, operation: &Operation) -> Option<VReg> {
        let opposite = match operation.opcode {
            O::G_FADD => O::G_FSUB,
            O::G_FSUB => O::G_FADD,
            _ => return None,
        };
        let negation = self.source_if(operation.b, O::G_FNEG)?;
        Some(self.binary(opposite, operation.flags, operation.a, negation.a))
    }

    pub(super) fn change_sign_twice(&mut self, operation: &Operation) -> Option<VReg> {
        let inner = self.source(operation.a)?;
        match (operation.opcode, inner.opcode) {
            (O::G_FNEG, O::G_FNEG) => Some(inner.a),
            (O::G_FABS, O::G_FNEG | O::G_FABS) => Some(self.convert(O::G_FABS, operation.ty, inner.a)),
            _ => None,
        }
    }

    /// The `f32` that the `f64` `value` equals, if one is at hand.
    fn as_single(&mut self, value: VReg) -> Option<VReg> {
        if self.ty(value) != Type::F64 {
            return None;
        }
        match self.float(value) {
            Some(number) => {
                let single = number as f32;
                (f64::from(single) == number).then(|| self.number(Type::F32, single.to_bits().into()))
            }
            None => Some(self.source_if(value, O::G_FPEXT)?.a).filter(|&single| self.ty(single) == Type::F32),
        }
    }

    /// An `f64` has more than twice the digits of an `f32`, so rounding one operation twice gives what once does.
    pub(super) fn narrow_float_arithmetic(&mut self, rounding: &Operation) -> Option<VReg> {
        let wide = self.source(rounding.a)?;
        if wide.opcode == O::G_FPEXT {
            return (self.ty(wide.a) == rounding.ty).then_some(wide.a);
        }
        let is_simple =
            matches!(wide.opcode, O::G_FADD | O::G_FSUB | O::G_FMUL | O::G_FDIV | O::G_FNEG | O::G_FABS | O::G_FSQRT);
        if !is_simple || rounding.ty != Type::F32 || !self.is_used_once(rounding.a) {
            return None;
        }
        let (a, b) = (self.as_single(wide.a)?, self.as_single(wide.b)?);
        Some(self.emit(Operation { ty: Type::F32, a, b, c: b, ..wide }))
    }

    pub(super) fn compare_narrow_floats(&mut self, test: &Operation) -> Option<VReg> {
        self.source_if(test.a, O::G_FPEXT)?;
        let (a, b) = (self.as_single(test.a)?, self.as_single(test.b)?);
        Some(self.emit(Operation { a, b, c: b, ..*test }))
    }
}
