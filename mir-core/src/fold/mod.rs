//! The constant folder, which the builder, the optimiser and the legaliser share.
//!
//! [`Function::evaluate`] computes a whole instruction. The functions here work on the numbers of [`Constant::Int`],
//! which are extended by their signs. For a vector, such a number stands for every lane.
//!
//! Flags are ignored, as any result refines poison. There is no answer for what may trap, for what differs between
//! targets, such as the bits of a NaN, and for a number that a `Constant::Int` cannot hold.

mod floats;
mod integers;

pub use integers::{Overflowing, holds, overflowing};

use crate::{Condition, Constant, Function, FunctionFlags, Inst, Opcode, OpcodeGroup, Operand, Type, VReg};

/// The result, of type `ty`, of an operation on one number of type `from`.
pub fn unary(opcode: Opcode, ty: Type, from: Type, a: i64) -> Option<i64> {
    match opcode.group() {
        OpcodeGroup::Float => floats::arithmetic(opcode, ty, &[a]),
        OpcodeGroup::FloatConversion => floats::convert(opcode, ty, from, a),
        OpcodeGroup::Bitcast => (matches!(a, 0 | -1) || from.element_bits() == ty.element_bits()).then_some(a),
        _ => integers::unary(opcode, ty, from, a),
    }
}

/// The result of an operation on two numbers of type `ty`.
pub fn binary(opcode: Opcode, ty: Type, a: i64, b: i64) -> Option<i64> {
    match opcode.group() {
        OpcodeGroup::Float => floats::arithmetic(opcode, ty, &[a, b]),
        _ => integers::binary(opcode, ty, a, b),
    }
}

/// The address `offset` bytes past `address`, if that is a constant address and the offset fits.
pub fn displaced(address: Constant, offset: i64) -> Option<Constant> {
    let moved = |own: i32| own.checked_add(offset.try_into().ok()?);
    match address {
        Constant::Slot(slot, own) => Some(Constant::Slot(slot, moved(own)?)),
        Constant::Address(label, own) => Some(Constant::Address(label, moved(own)?)),
        _ => None,
    }
}

/// `a - b`, for two addresses of one slot or label.
pub fn distance(a: Constant, b: Constant) -> Option<i64> {
    match (a, b) {
        (Constant::Slot(first, a), Constant::Slot(second, b)) if first == second => Some(i64::from(a) - i64::from(b)),
        (Constant::Address(first, a), Constant::Address(second, b)) if first == second => {
            Some(i64::from(a) - i64::from(b))
        }
        _ => None,
    }
}

fn compare(condition: Condition, ty: Type, a: Constant, b: Constant) -> Option<bool> {
    match (a, b) {
        (Constant::Int(a), Constant::Int(b)) if condition.is_float() => floats::holds(condition, ty, a, b),
        (Constant::Int(a), Constant::Int(b)) => Some(holds(condition, a, b)),
        _ if condition.is_equality() => Some(holds(condition, ty.sign_extend(distance(a, b)?), 0)),
        _ => None,
    }
}

fn binary_on_constants(opcode: Opcode, ty: Type, a: Constant, b: Constant) -> Option<Constant> {
    use Constant::Int;
    match (opcode, a, b) {
        (_, Int(a), Int(b)) => binary(opcode, ty, a, b).map(Int),
        (Opcode::G_ADD, address, Int(offset)) | (Opcode::G_ADD, Int(offset), address) => displaced(address, offset),
        (Opcode::G_SUB, address, Int(offset)) => displaced(address, offset.checked_neg()?),
        (Opcode::G_SUB, ..) => Some(Int(ty.sign_extend(distance(a, b)?))),
        _ => None,
    }
}

impl Function {
    /// The constant that the generic instruction `inst` gives, if it has one result and its inputs are what
    /// `constant_of` says. With `|value| function.constant(value)` that is the instruction as it stands.
    ///
    /// ```
    /// # use mir_core::{Builder, Constant, Module, Signature, Type};
    /// # let symbol = Module::default().define_function("f");
    /// let mut b = Builder::new(symbol, Signature::new(&[Type::I32], &[]));
    /// let product = b.mul(b.param(0), 8);
    /// let function = b.function();
    /// let inst = function.definition(product).unwrap();
    /// let for_five = function.evaluate(inst, |value| function.constant(value).or(Some(Constant::Int(5))));
    /// assert_eq!(for_five, Some(Constant::Int(40)));
    /// ```
    pub fn evaluate(&self, inst: Inst, constant_of: impl Fn(VReg) -> Option<Constant>) -> Option<Constant> {
        let (result, inputs) = self.operands(inst).split_first()?;
        if !self.opcode(inst).is_operation() || !result.is_def() || inputs.first()?.is_def() {
            return None;
        }
        self.evaluate_operation(self.opcode(inst), self.ty(result.vreg()?), inputs, constant_of)
    }

    /// As [`Self::evaluate`], for an instruction that need not exist. `inputs` are the operands after its result.
    pub fn evaluate_operation(
        &self,
        opcode: Opcode,
        ty: Type,
        inputs: &[Operand],
        constant_of: impl Fn(VReg) -> Option<Constant>,
    ) -> Option<Constant> {
        let constant = |input: &Operand| constant_of(input.vreg()?).filter(|&constant| constant != Constant::Undef);
        let number = |input: &Operand| if let Constant::Int(number) = constant(input)? { Some(number) } else { None };
        // The rounding mode may be any, and the program may test for the exceptions that an operation raises.
        let is_strict = self.attributes.flags.contains(FunctionFlags::STRICT_FLOAT);
        let uses_floats = matches!(opcode.group(), OpcodeGroup::Float | OpcodeGroup::FloatConversion);
        if is_strict && (uses_floats || opcode == Opcode::G_FCMP) {
            return None;
        }
        match (opcode, inputs) {
            (Opcode::G_FREEZE, [a]) => constant(a),
            (Opcode::G_SPLAT, [a]) => number(a).map(Constant::Int),
            (Opcode::G_EXTRACT_LANE, [vector, _]) => number(vector).map(Constant::Int),
            (Opcode::G_SELECT, [condition, then, otherwise]) => {
                constant(if number(condition)? != 0 { then } else { otherwise })
            }
            (_, [Operand::Condition(condition), a, b]) => {
                let is_true = compare(*condition, self.ty(a.vreg()?), constant(a)?, constant(b)?)?;
                Some(Constant::Int(-i64::from(is_true)))
            }
            (_, [a]) => unary(opcode, ty, self.ty(a.vreg()?), number(a)?).map(Constant::Int),
            (_, [a, b]) => binary_on_constants(opcode, ty, constant(a)?, constant(b)?),
            (_, [a, b, c]) => {
                let numbers = [number(a)?, number(b)?, number(c)?];
                let result = match uses_floats {
                    true => floats::arithmetic(opcode, ty, &numbers),
                    false => integers::funnel_shift(opcode, ty, numbers),
                };
                result.map(Constant::Int)
            }
            _ => None,
        }
    }
}
