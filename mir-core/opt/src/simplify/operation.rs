//! The view of an instruction that rules match on, and their means to make new ones.

use mir_core::{Condition, Constant, Inst, InstFlags, Opcode as O, Operand, Type, VReg};
use smallvec::{SmallVec, smallvec};

use super::Simplifier;

pub(super) const NO_FLAGS: InstFlags = InstFlags::empty();
pub(super) const NSW: InstFlags = InstFlags::NO_SIGNED_WRAP;
pub(super) const NUW: InstFlags = InstFlags::NO_UNSIGNED_WRAP;

/// A computation of one value from one to three others. It need not be an instruction yet.
#[derive(Clone, Copy)]
pub(super) struct Operation {
    pub(super) opcode: O,
    /// The type of the result.
    pub(super) ty: Type,
    pub(super) flags: InstFlags,
    /// What it tests, if it is a comparison.
    pub(super) condition: Condition,
    /// The inputs. Those that it lacks repeat the last.
    pub(super) a: VReg,
    pub(super) b: VReg,
    pub(super) c: VReg,
    pub(super) input_count: u8,
}

impl Operation {
    #[inline]
    pub(super) fn new(opcode: O, ty: Type, inputs: &[VReg]) -> Self {
        let [a, b, c] = [0, 1, 2].map(|index| inputs[index.min(inputs.len() - 1)]);
        Self { opcode, ty, flags: NO_FLAGS, condition: Condition::Eq, a, b, c, input_count: inputs.len() as u8 }
    }

    pub(super) fn with_flags(self, flags: InstFlags) -> Self {
        Self { flags, ..self }
    }

    pub(super) fn has(&self, flags: InstFlags) -> bool {
        self.flags.contains(flags)
    }

    /// Its first two inputs in both orders, for an operation that commutes.
    pub(super) fn both_orders(&self) -> [(VReg, VReg); 2] {
        [(self.a, self.b), (self.b, self.a)]
    }

    /// If `input` is one of its first two inputs, the other one.
    pub(super) fn other_than(&self, input: VReg) -> Option<VReg> {
        self.both_orders().into_iter().find_map(|(one, other)| (one == input).then_some(other))
    }

    pub(super) fn is_comparison(&self) -> bool {
        matches!(self.opcode, O::G_ICMP | O::G_FCMP)
    }

    pub(super) fn is_extension(&self) -> bool {
        matches!(self.opcode, O::G_ZEXT | O::G_SEXT)
    }

    /// The operands that follow its result.
    pub(super) fn input_operands(&self) -> SmallVec<[Operand; 4]> {
        match self.input_count {
            1 => smallvec![self.a.into()],
            2 if self.is_comparison() => smallvec![self.condition.into(), self.a.into(), self.b.into()],
            2 => smallvec![self.a.into(), self.b.into()],
            _ => smallvec![self.a.into(), self.b.into(), self.c.into()],
        }
    }
}

/// Whether `ty` is an integer that an `i64` holds. Most rules are for those alone.
#[inline]
pub(super) fn is_word(ty: Type) -> bool {
    ty.is_int() && ty.element_bits() <= 64
}

/// All bits of a type for which [`is_word`] holds.
#[inline]
pub(super) fn all_bits(ty: Type) -> u64 {
    ty.zero_extend(-1)
}

#[inline]
pub(super) fn signed_min(ty: Type) -> i64 {
    i64::MIN >> (64 - ty.element_bits())
}

#[inline]
pub(super) fn signed_max(ty: Type) -> i64 {
    !signed_min(ty)
}

/// The logarithm of `number`, if as an unsigned `ty` it is a power of two.
pub(super) fn exact_log2(ty: Type, number: i64) -> Option<i64> {
    ty.zero_extend(number).is_power_of_two().then(|| number.trailing_zeros().into())
}

/// Looking at values.
impl Simplifier<'_, '_> {
    #[inline(always)]
    pub(super) fn decode(&self, inst: Inst) -> Option<Operation> {
        let opcode = self.function.opcode(inst);
        if !opcode.is_operation() || matches!(opcode, O::G_LOAD | O::G_STORE) {
            return None;
        }
        let operands = self.function.operands(inst);
        let ty = self.ty(operands.first()?.vreg()?);
        let operation = match &operands[1..] {
            [a] => Operation::new(opcode, ty, &[a.vreg()?]),
            [a, b] => Operation::new(opcode, ty, &[a.vreg()?, b.vreg()?]),
            &[Operand::Condition(condition), a, b] => {
                Operation { condition, ..Operation::new(opcode, ty, &[a.vreg()?, b.vreg()?]) }
            }
            [a, b, c] if !a.is_def() => Operation::new(opcode, ty, &[a.vreg()?, b.vreg()?, c.vreg()?]),
            _ => return None,
        };
        Some(operation.with_flags(self.function.flags(inst)))
    }

    #[inline]
    pub(super) fn ty(&self, value: VReg) -> Type {
        self.function.ty(value)
    }

    #[inline]
    pub(super) fn int(&self, value: VReg) -> Option<i64> {
        self.function.int(value)
    }

    pub(super) fn is_undef(&self, value: VReg) -> bool {
        self.function.constant(value) == Some(Constant::Undef)
    }

    /// Whether two values of one type are one value, or equal constants.
    #[inline]
    pub(super) fn are_same(&self, a: VReg, b: VReg) -> bool {
        a == b || self.function.constant(a).is_some_and(|constant| self.function.constant(b) == Some(constant))
    }

    /// Whether `value` dies with the operation that is being simplified.
    #[inline]
    pub(super) fn is_used_once(&self, value: VReg) -> bool {
        self.state.uses.of(value) <= 1
    }

    /// The operation that gives `value`.
    #[inline(never)]
    pub(super) fn source(&self, value: VReg) -> Option<Operation> {
        self.decode(self.function.definition(value)?)
    }

    #[inline]
    pub(super) fn source_opcode(&self, value: VReg) -> Option<O> {
        self.function.definition(value).map(|inst| self.function.opcode(inst))
    }

    /// The operation that gives `value`, if it has `opcode`.
    #[inline]
    pub(super) fn source_if(&self, value: VReg, opcode: O) -> Option<Operation> {
        if self.source_opcode(value)? == opcode { self.source(value) } else { None }
    }

    /// As [`Self::source_if`], if nothing else reads `value`.
    #[inline]
    pub(super) fn sole_source_if(&self, value: VReg, opcode: O) -> Option<Operation> {
        if self.is_used_once(value) { self.source_if(value, opcode) } else { None }
    }

    /// The extension that gives `value`.
    #[inline]
    pub(super) fn extension(&self, value: VReg) -> Option<Operation> {
        if matches!(self.source_opcode(value)?, O::G_ZEXT | O::G_SEXT) { self.source(value) } else { None }
    }

    /// The value whose complement `value` is.
    #[inline]
    pub(super) fn complemented(&self, value: VReg) -> Option<VReg> {
        self.source_if(value, O::G_XOR).filter(|xor| self.int(xor.b) == Some(-1)).map(|xor| xor.a)
    }

    /// The value whose negation `value` is.
    #[inline]
    pub(super) fn negated(&self, value: VReg) -> Option<VReg> {
        self.source_if(value, O::G_SUB).filter(|sub| self.int(sub.a) == Some(0)).map(|sub| sub.b)
    }

    /// The count of `shift`, if it is a constant below the width.
    #[inline]
    pub(super) fn count(&self, shift: &Operation) -> Option<i64> {
        let count = shift.ty.zero_extend(self.int(shift.b)?);
        (count < shift.ty.element_bits().into()).then_some(count as i64)
    }
}

/// Making values.
impl Simplifier<'_, '_> {
    /// The result of `operation`: a value that the rules find, or else that of a new instruction.
    #[inline(never)]
    pub(super) fn emit(&mut self, operation: Operation) -> VReg {
        if self.steps_left > 0 {
            self.steps_left -= 1;
            if let Some(value) = self.simplify(&operation) {
                return value;
            }
        }
        let flags = operation.flags | self.provable_flag(&operation).unwrap_or_default();
        let result = self.function.new_value(operation.ty);
        let mut operands = operation.input_operands();
        operands.insert(0, Operand::def(result));
        let inst = self.insert(operation.opcode, &operands);
        self.function.set_flags(inst, flags);
        result
    }

    pub(super) fn number(&mut self, ty: Type, number: i64) -> VReg {
        self.function.new_int(ty, number)
    }

    pub(super) fn truth(&mut self, is_true: bool) -> VReg {
        self.number(Type::I1, is_true.into())
    }

    pub(super) fn binary(&mut self, opcode: O, flags: InstFlags, a: VReg, b: VReg) -> VReg {
        self.emit(Operation::new(opcode, self.ty(a), &[a, b]).with_flags(flags))
    }

    pub(super) fn with_number(&mut self, opcode: O, flags: InstFlags, a: VReg, number: i64) -> VReg {
        let b = self.number(self.ty(a), number);
        self.binary(opcode, flags, a, b)
    }

    /// `number - value`.
    pub(super) fn subtract_from(&mut self, number: i64, value: VReg) -> VReg {
        let minuend = self.number(self.ty(value), number);
        self.binary(O::G_SUB, NO_FLAGS, minuend, value)
    }

    pub(super) fn not(&mut self, value: VReg) -> VReg {
        self.with_number(O::G_XOR, NO_FLAGS, value, -1)
    }

    pub(super) fn convert(&mut self, opcode: O, ty: Type, value: VReg) -> VReg {
        self.emit(Operation::new(opcode, ty, &[value]))
    }

    /// `value` cut to `ty`, or made that wide by `extension`.
    pub(super) fn resize(&mut self, extension: O, ty: Type, value: VReg) -> VReg {
        match ty.element_bits().cmp(&self.ty(value).element_bits()) {
            std::cmp::Ordering::Less => self.convert(O::G_TRUNC, ty, value),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.convert(extension, ty, value),
        }
    }

    pub(super) fn compare(&mut self, condition: Condition, a: VReg, b: VReg) -> VReg {
        let opcode = if condition.is_float() { O::G_FCMP } else { O::G_ICMP };
        self.emit(Operation { condition, ..Operation::new(opcode, self.ty(a).with_element(Type::I1), &[a, b]) })
    }

    pub(super) fn compare_with(&mut self, condition: Condition, a: VReg, number: i64) -> VReg {
        let b = self.number(self.ty(a), number);
        self.compare(condition, a, b)
    }

    pub(super) fn select(&mut self, flags: InstFlags, condition: VReg, then: VReg, otherwise: VReg) -> VReg {
        self.emit(Operation::new(O::G_SELECT, self.ty(then), &[condition, then, otherwise]).with_flags(flags))
    }
}
