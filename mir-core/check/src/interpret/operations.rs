//! The instructions that only compute: lane by lane, and on inputs that may be undefined or poison.

use mir_core::{Condition, Inst, InstFlags, Opcode as O, OpcodeGroup, Operand, Type};

use super::run::{Frame, Run};
use super::value::{Value, mask, signed};
use super::{End, floats, integers};

/// The flags whose promise some input breaks.
const PROMISES: InstFlags = InstFlags::NO_SIGNED_WRAP
    .union(InstFlags::NO_UNSIGNED_WRAP)
    .union(InstFlags::EXACT)
    .union(InstFlags::DISJOINT)
    .union(InstFlags::NON_NEGATIVE)
    .union(InstFlags::ZERO_IS_POISON);

/// What is done to each lane.
#[derive(Clone, Copy)]
struct Operation {
    opcode: O,
    flags: InstFlags,
    condition: Option<Condition>,
    /// The types of a lane of the first input, and of the result.
    from: Type,
    to: Type,
}

impl Operation {
    fn apply(self, inputs: [Value; 3]) -> Result<Value, End> {
        let [a, b, c] = inputs;
        if self.opcode == O::G_SELECT {
            return Ok(select(self.to, a, b, c));
        }
        if self.opcode.is_division() && self.may_trap(a, b) {
            return Err(End::Undefined("a division by zero, or one that overflows"));
        }
        if a.poison | b.poison | c.poison != 0 {
            return Ok(Value::poison(self.to));
        }
        if a.undefined | b.undefined | c.undefined != 0 {
            return self.on_undefined(a, b);
        }
        self.on_known(inputs.map(|input| input.bits))
    }

    fn may_trap(self, dividend: Value, divisor: Value) -> bool {
        let width = self.from.bits();
        let may_be = |value: Value, bits: u128| value.poison != 0 || value.bits == bits & !value.undefined;
        let may_overflow = may_be(divisor, mask(width)) && may_be(dividend, 1 << (width - 1));
        may_be(divisor, 0) || may_overflow && matches!(self.opcode, O::G_SDIV | O::G_SREM)
    }

    fn on_known(self, inputs: [u128; 3]) -> Result<Value, End> {
        let Self { opcode, flags, from, to, .. } = self;
        let [a, b, _] = inputs;
        if let Some(condition) = self.condition {
            let holds = match opcode {
                O::G_ICMP => integers::compare(condition, from.bits(), a, b),
                _ => floats::compare(condition, from, a, b)?,
            };
            return Ok(Value::new(to, if holds { u128::MAX } else { 0 }));
        }
        match opcode.group() {
            OpcodeGroup::Float => floats::compute(opcode, to, inputs),
            OpcodeGroup::FloatConversion => floats::convert(opcode, flags, from, to, a),
            _ => {
                let bits = integers::compute(opcode, flags, from.bits(), to.bits(), inputs)?;
                Ok(bits.map_or(Value::poison(to), |bits| Value::new(to, bits)))
            }
        }
    }

    /// A value that covers every result. It is exact for what takes words apart and puts them together.
    fn on_undefined(self, a: Value, b: Value) -> Result<Value, End> {
        let Self { opcode, from, to, .. } = self;
        let may_be_poison = self.flags.intersects(PROMISES)
            || matches!(opcode, O::G_FPTOSI | O::G_FPTOUI)
            || opcode.group() == OpcodeGroup::Shift && (b.bits | b.undefined) >= to.bits().into();
        let either = a.undefined | b.undefined;
        let result = match opcode {
            _ if may_be_poison => Value::poison(to),
            O::G_AND => {
                let undefined = either & (a.bits | a.undefined) & (b.bits | b.undefined);
                Value { bits: a.bits & b.bits, undefined, poison: 0 }
            }
            O::G_OR => Value { bits: a.bits | b.bits, undefined: either & !(a.bits | b.bits), poison: 0 },
            O::G_XOR => Value { bits: (a.bits ^ b.bits) & !either, undefined: either, poison: 0 },
            O::G_SHL if b.undefined == 0 => a.map(|bits| bits << b.bits),
            O::G_LSHR if b.undefined == 0 => a.map(|bits| bits >> b.bits),
            O::G_ZEXT | O::G_TRUNC => a,
            O::G_SEXT => a.map(|bits| signed(bits, from.bits()) as u128),
            _ => Value::undefined(to),
        };
        Ok(result.map(|bits| bits & mask(to.bits())))
    }
}

/// The arm that is not taken does not matter, even if it is poison.
fn select(ty: Type, condition: Value, then: Value, otherwise: Value) -> Value {
    match condition.known() {
        Some(0) => otherwise,
        Some(_) => then,
        None if condition.poison != 0 => Value::poison(ty),
        None => {
            let poison = then.poison | otherwise.poison;
            let undefined = then.undefined | otherwise.undefined | (then.bits ^ otherwise.bits);
            Value { bits: then.bits & !undefined & !poison, undefined: undefined & !poison, poison }
        }
    }
}

impl Run<'_> {
    /// Executes an instruction that only computes.
    pub(super) fn compute(&mut self, frame: &mut Frame<'_>, inst: Inst) -> Result<(), End> {
        let function = frame.function;
        let (opcode, result) = (function.opcode(inst), function.value(inst, 0));
        let ty = function.ty(result);
        let mut inputs = [Value::default(); 3];
        let mut types = [Type::I1; 3];
        for (place, input) in function.inputs(inst).take(3).enumerate() {
            let value = self.read(frame, input)?;
            inputs[place] = self.settled(value);
            types[place] = function.ty(input);
        }
        if ty.bits() > 128 {
            return Err(End::TOO_WIDE);
        }

        let [a, b, _] = inputs;
        let width = ty.element_bits();
        let value = match opcode {
            O::COPY => a,
            O::G_FREEZE => self.settled(Value { bits: a.bits, undefined: a.undefined | a.poison, poison: 0 }),
            O::G_BITCAST => {
                let lanes = (0..ty.lanes()).map(|index| a.lane(width, index));
                let whole = |lane: Value| if lane.poison != 0 { Value::poison(ty.element()) } else { lane };
                Value::from_lanes(width, lanes.map(whole))
            }
            _ if opcode.group() == OpcodeGroup::Lanes => move_lanes(frame, inst, types[0], inputs),
            _ if opcode.group() == OpcodeGroup::Overflow && ty.is_int() => {
                let [value, report] = with_overflow(opcode, ty, a, b);
                frame.set(function.value(inst, 1), report);
                value
            }
            _ => {
                let condition = (opcode.group() == OpcodeGroup::Comparison).then(|| function.condition(inst));
                let (from, to) = (types[0].element(), ty.element());
                let operation = Operation { opcode, flags: function.flags(inst), condition, from, to };
                self.on_each_lane(operation, ty, types, inputs)?
            }
        };
        frame.set(result, value);
        Ok(())
    }

    fn on_each_lane(&self, operation: Operation, ty: Type, types: [Type; 3], inputs: [Value; 3]) -> Result<Value, End> {
        let apply = |inputs| operation.apply(inputs).map(|lane| self.with_usual_nan(operation.to, lane));
        if !ty.is_vector() {
            return apply(inputs);
        }
        let lanes = (0..ty.lanes()).map(|index| {
            // A scalar serves every lane.
            apply(std::array::from_fn(|place| match types[place].is_vector() {
                true => inputs[place].lane(types[place].element_bits(), index),
                false => inputs[place],
            }))
        });
        Ok(Value::from_lanes(ty.element_bits(), lanes.collect::<Result<Vec<_>, _>>()?))
    }

    /// In a single execution, the only lane with undefined bits that an operation gives is a NaN. It gets a payload.
    fn with_usual_nan(&self, ty: Type, lane: Value) -> Value {
        if self.is_single_execution() && lane.undefined != 0 { Value::exactly(mask(ty.bits() - 1)) } else { lane }
    }
}

fn with_overflow(opcode: O, ty: Type, a: Value, b: Value) -> [Value; 2] {
    let Some((x, y)) = a.known().zip(b.known()) else {
        return [ty, Type::I1].map(if a.poison | b.poison != 0 { Value::poison } else { Value::undefined });
    };
    let plain = match opcode {
        O::G_SADDO | O::G_UADDO => O::G_ADD,
        O::G_SSUBO | O::G_USUBO => O::G_SUB,
        _ => O::G_MUL,
    };
    let wrapped = integers::wrapping(plain, ty.bits(), x, y);
    let is_signed = matches!(opcode, O::G_SADDO | O::G_SSUBO | O::G_SMULO);
    let overflows = if is_signed { wrapped.wraps_signed } else { wrapped.wraps_unsigned };
    [wrapped.bits, overflows.into()].map(Value::exactly)
}

/// An instruction of the group `Lanes`, whose first input is of type `from`.
fn move_lanes(frame: &Frame<'_>, inst: Inst, from: Type, [a, b, c]: [Value; 3]) -> Value {
    let function = frame.function;
    let ty = function.ty(function.value(inst, 0));
    let width = ty.element_bits();
    let as_index = |index: Value| index.known().filter(|&index| index < from.lanes().into()).map(|index| index as u32);
    match (function.opcode(inst), function.operands(inst).last()) {
        (O::G_EXTRACT_LANE, _) => as_index(b).map_or(Value::poison(ty), |index| a.lane(width, index)),
        (O::G_INSERT_LANE, _) => as_index(c).map_or(Value::poison(ty), |inserted| {
            let lanes = (0..ty.lanes()).map(|index| if index == inserted { b } else { a.lane(width, index) });
            Value::from_lanes(width, lanes)
        }),
        (_, Some(&Operand::Mask(picks))) => {
            let lanes = function.shuffle_mask(picks).map(|pick| match pick {
                Some(index) if index < from.lanes() => a.lane(width, index),
                Some(index) => b.lane(width, index - from.lanes()),
                None => Value::poison(ty.element()),
            });
            Value::from_lanes(width, lanes)
        }
        _ => Value::from_lanes(width, (0..ty.lanes()).map(|_| a)),
    }
}
