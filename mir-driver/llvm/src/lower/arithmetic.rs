//! Arithmetic, comparisons, conversions and selects.

use mir_core::{Condition, InstFlags, Opcode, Type, VReg};

use super::Lowerer;
use super::hints::Odds;
use super::values::{Parts, Value};
use crate::types::Ty;
use crate::{Result, refuse};

pub(crate) const WRAPS: InstFlags = InstFlags::NO_SIGNED_WRAP.union(InstFlags::NO_UNSIGNED_WRAP);
pub(crate) const FAST_MATH: InstFlags = InstFlags::NO_NANS.union(InstFlags::CONTRACT).union(InstFlags::REASSOCIATE);

/// What a comparison asks.
#[derive(Clone, Copy)]
pub(crate) enum Predicate {
    Of(Condition),
    /// The `true` and `false` of `fcmp`.
    Always(bool),
}

impl Lowerer<'_> {
    /// The operands have one type.
    #[inline(always)]
    pub(crate) fn binary(&mut self, opcode: Opcode, flags: InstFlags, left: Value, right: Value) -> Value {
        Value::of(left.ty, self.combine(opcode, flags, left.ty.mir, left.leaf(), right.leaf()))
    }

    pub(crate) fn negate(&mut self, flags: InstFlags, input: Value) -> Value {
        Value::of(input.ty, self.compute(Opcode::G_FNEG, flags, input.ty.mir, [input.leaf().into()]))
    }

    /// The operands have one type.
    #[inline(always)]
    pub(crate) fn compare(&mut self, predicate: Predicate, flags: InstFlags, left: Value, right: Value) -> Value {
        let ty = left.ty.with_element(Ty::I1);
        let opcode = if left.ty.has_floats() { Opcode::G_FCMP } else { Opcode::G_ICMP };
        match predicate {
            Predicate::Of(condition) => {
                let inputs = [condition.into(), left.leaf().into(), right.leaf().into()];
                Value::of(ty, self.compute_inline(opcode, flags, ty.mir, inputs))
            }
            Predicate::Always(holds) => self.number(ty, holds.into()),
        }
    }

    pub(crate) fn select(
        &mut self,
        mut flags: InstFlags,
        [condition, then, otherwise]: [Value; 3],
        odds: Odds,
    ) -> Value {
        flags.set(InstFlags::UNPREDICTABLE, odds.is_unpredictable);
        flags |= match odds.probabilities(2).as_deref() {
            Some(&[if_true, _]) if if_true < InstFlags::RARE_PROBABILITY => InstFlags::RARELY_TRUE,
            Some(&[_, if_false]) if if_false < InstFlags::RARE_PROBABILITY => InstFlags::RARELY_FALSE,
            _ => InstFlags::empty(),
        };
        let choose = |this: &mut Self, a: VReg, b: VReg| {
            this.compute(Opcode::G_SELECT, flags, this.function.ty(a), [condition.leaf().into(), a.into(), b.into()])
        };
        if !then.ty.is_leaf() {
            let pairs = self.parts(then).into_iter().zip(self.parts(otherwise));
            let parts: Parts = pairs.map(|(a, b)| choose(self, a, b)).collect();
            return self.gather(then.ty, &parts);
        }
        let chosen = choose(self, then.leaf(), otherwise.leaf());
        if then.ty.is_pointer() {
            self.origins.merge(self.function, chosen, [then.leaf(), otherwise.leaf()]);
        }
        Value::of(then.ty, chosen)
    }

    pub(crate) fn freeze(&mut self, input: Value) -> Value {
        let mut parts = self.parts(input);
        for part in &mut parts {
            let ty = self.function.ty(*part);
            *part = match self.function.constant(*part) {
                Some(mir_core::Constant::Undef) => self.function.new_int(ty, 0),
                Some(_) => *part,
                None => self.apply(Opcode::G_FREEZE, ty, [*part]),
            };
        }
        self.gather(input.ty, &parts)
    }

    /// The cast `opcode` of `input` to the type `to`, which stands at byte `at`.
    #[inline(always)]
    pub(crate) fn convert(
        &mut self,
        opcode: Opcode,
        flags: InstFlags,
        input: Value,
        to: Ty,
        at: usize,
    ) -> Result<Value> {
        if !to.is_leaf() || !can_convert(opcode, input.ty, to) {
            return self.cannot_convert(input.ty, to, at);
        }
        if input.ty.mir == to.mir {
            return Ok(Value { ty: to, ..input });
        }
        Ok(Value::of(to, self.compute_inline(opcode, flags, to.mir, [input.leaf().into()])))
    }

    /// `inttoptr` if `makes_pointer`, and else `ptrtoint`.
    pub(crate) fn convert_pointer(&mut self, makes_pointer: bool, input: Value, to: Ty, at: usize) -> Result<Value> {
        let (integer, pointer) = if makes_pointer { (input.ty, to) } else { (to, input.ty) };
        if !integer.has_ints() || !pointer.has_pointers() || !integer.has_lanes_of(pointer) {
            return self.cannot_convert(input.ty, to, at);
        }
        Ok(Value::of(to, self.resize(input.leaf(), to.mir, Opcode::G_ZEXT)))
    }

    #[cold]
    fn cannot_convert(&self, from: Ty, to: Ty, at: usize) -> Result<Value> {
        let (from, to) = (self.types.show(from), self.types.show(to));
        refuse(at, format_args!("this instruction cannot convert `{from}` to `{to}`"))
    }

    /// The integer `value` cut to `to`, or made that wide by the opcode `extension`.
    #[inline(always)]
    pub(super) fn resize(&mut self, value: VReg, to: Type, extension: Opcode) -> VReg {
        if self.function.ty(value) == to { value } else { self.change_width(value, to, extension) }
    }

    fn change_width(&mut self, value: VReg, to: Type, extension: Opcode) -> VReg {
        let from = self.function.ty(value);
        match self.function.int(value) {
            Some(bits) if extension == Opcode::G_SEXT || bits >= 0 => self.function.new_int(to, bits),
            _ if to.bits() < from.bits() => self.apply(Opcode::G_TRUNC, to, [value]),
            _ => self.apply(extension, to, [value]),
        }
    }
}

#[inline]
pub(super) fn can_convert(opcode: Opcode, from: Ty, to: Ty) -> bool {
    let (narrow, wide) = (from.mir.bits() < to.mir.bits(), from.mir.bits() > to.mir.bits());
    let fits = match opcode {
        Opcode::G_ZEXT | Opcode::G_SEXT => from.has_ints() && to.has_ints() && narrow,
        Opcode::G_TRUNC => from.has_ints() && to.has_ints() && wide,
        Opcode::G_FPEXT => from.has_floats() && to.has_floats() && narrow,
        Opcode::G_FPTRUNC => from.has_floats() && to.has_floats() && wide,
        Opcode::G_FPTOSI | Opcode::G_FPTOUI => from.has_floats() && to.has_ints(),
        Opcode::G_SITOFP | Opcode::G_UITOFP => from.has_ints() && to.has_floats(),
        _ => return from.has_pointers() == to.has_pointers() && !narrow && !wide,
    };
    fits && from.has_lanes_of(to)
}

/// MIR's names of these are LLVM's after an `f`.
pub(crate) fn float_condition(word: &[u8]) -> Option<Condition> {
    let &[a, b, c] = word else { return None };
    Condition::from_name(str::from_utf8(&[b'f', a, b, c]).ok()?)
}
