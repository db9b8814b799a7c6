//! Answers `llvm.objectsize`: how many bytes lie between a pointer and the end of its object.
//!
//! Its arguments after the pointer ask for the least size in place of the greatest, say what null is, and allow an
//! answer that is computed at run time.

use mir_core::{
    Condition, Constant, Definition, Function, Inst, InstFlags, Label, Module, Opcode, Operand, ParamFlags, Type, VReg,
};
use smallvec::SmallVec;

use crate::call::Call;
use crate::emit::Emitter;

/// The most values that one question looks at.
const MAX_STEPS: usize = 64;

/// An object, whose size is the product of `factors` and `bytes`.
struct Object {
    factors: SmallVec<[VReg; 2]>,
    bytes: u64,
    start: Start,
}

/// The address of an object's first byte.
#[derive(Clone, Copy, PartialEq)]
enum Start {
    Constant(Constant),
    Value(VReg),
}

struct Question<'a> {
    function: &'a Function,
    module: &'a Module,
    wants_least: bool,
    steps_left: usize,
}

/// The value that answers the intrinsic `inst`. New instructions go before it.
pub(super) fn answer(function: &mut Function, module: &Module, inst: Inst) -> VReg {
    let ty = function.ty(function.value(inst, 0));
    let is_set = |place: usize| function.inputs(inst).nth(place).is_some_and(|flag| function.int(flag) != Some(0));
    let (pointer, wants_least, may_compute) = (function.value(inst, 2), is_set(1), is_set(3));
    let mut question = Question { function, module, wants_least, steps_left: MAX_STEPS };
    let known = question.bytes_left(pointer, 0);
    let object = question.only_object(pointer).filter(|_| may_compute && function.ty(pointer) == ty);
    match (known, object) {
        (Some(bytes), _) if ty.zero_extend(bytes as i64) == bytes => function.new_int(ty, bytes as i64),
        (_, Some(object)) => compute(Emitter::before(function, inst), pointer, &object),
        _ => function.new_int(ty, if wants_least { 0 } else { -1 }),
    }
}

impl Question<'_> {
    /// The object that `pointer` is a constant address in or the start of, and the offset in it.
    fn root(&self, pointer: VReg) -> Option<(Object, i64)> {
        let function = self.function;
        let fixed = |bytes, start, offset: i32| {
            Some((Object { factors: SmallVec::new(), bytes, start: Start::Constant(start) }, offset.into()))
        };
        match function.constant(pointer) {
            Some(Constant::Slot(slot, offset)) => {
                return fixed(function.frame.slots[slot].size, Constant::Slot(slot, 0), offset);
            }
            Some(Constant::Address(label @ Label::Symbol(symbol), offset)) if !self.module.is_interposable(symbol) => {
                let Definition::Data(data) = &self.module[symbol].definition else { return None };
                return fixed(data.size, Constant::Address(label, 0), offset);
            }
            _ => {}
        }
        let inst = function.definition(pointer)?;
        let factors: SmallVec<_> = match function.opcode(inst) {
            Opcode::G_ALLOCA => function.inputs(inst).collect(),
            Opcode::G_CALL | Opcode::G_INVOKE => {
                let call = Call::of(function, inst);
                let arguments = call.arguments(function).zip(function.call_site(call.site).params.iter());
                arguments
                    .filter(|(_, param)| param.flags.contains(ParamFlags::ALLOCATED_SIZE))
                    .map(|(size, _)| size)
                    .collect()
            }
            _ => return None,
        };
        (!factors.is_empty()).then_some((Object { factors, bytes: 1, start: Start::Value(pointer) }, 0))
    }

    /// The bytes after `pointer + offset`, if they are known now.
    fn bytes_left(&mut self, pointer: VReg, offset: i64) -> Option<u64> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        let function = self.function;
        if let Some((object, own_offset)) = self.root(pointer) {
            let number = |factor: VReg| Some(function.ty(factor).zero_extend(function.int(factor)?));
            let size =
                object.factors.iter().try_fold(object.bytes, |size, &factor| size.checked_mul(number(factor)?))?;
            return Some(u64::try_from(offset.checked_add(own_offset)?).map_or(0, |used| size.saturating_sub(used)));
        }
        let inst = function.definition(pointer)?;
        let conditions = match function.opcode(inst) {
            Opcode::G_ADD => {
                let offset = offset.checked_add(function.int(function.value(inst, 2))?)?;
                return self.bytes_left(function.value(inst, 1), offset);
            }
            Opcode::G_SELECT => 1,
            Opcode::PHI => 0,
            _ => return None,
        };
        let pick = if self.wants_least { u64::min } else { u64::max };
        let sizes = function.inputs(inst).skip(conditions).map(|input| self.bytes_left(input, offset));
        sizes.reduce(|a, b| Some(pick(a?, b?)))?
    }

    /// The object that `pointer` points into on every path.
    fn only_object(&self, pointer: VReg) -> Option<Object> {
        let function = self.function;
        let mut found = None::<Object>;
        let mut seen = vec![pointer];
        for place in 0..MAX_STEPS {
            let Some(&value) = seen.get(place) else { return found };
            if let Some((object, _)) = self.root(value) {
                let start = object.start;
                found.replace(object).is_none_or(|earlier| earlier.start == start).then_some(())?;
                continue;
            }
            let inst = function.definition(value)?;
            let (skipped, taken) = match function.opcode(inst) {
                Opcode::G_ADD if function.flags(inst).contains(InstFlags::FROM_POINTER) => (0, 1),
                Opcode::G_SELECT => (1, 2),
                Opcode::PHI if function.inputs(inst).count() <= MAX_STEPS => (0, MAX_STEPS),
                _ => return None,
            };
            for input in function.inputs(inst).skip(skipped).take(taken) {
                if !seen.contains(&input) {
                    seen.push(input);
                }
            }
        }
        None
    }
}

/// The size minus the distance from the start, or zero for a pointer outside the object.
fn compute(mut emitter: Emitter<'_>, pointer: VReg, object: &Object) -> VReg {
    let ty = emitter.function.ty(pointer);
    let mut size = emitter.function.new_int(ty, object.bytes as i64);
    for &factor in &object.factors {
        let factor = emitter.reinterpret(factor, ty);
        size = emitter.compute(Opcode::G_MUL, ty, &[factor, size]);
    }
    let start = match object.start {
        Start::Constant(constant) => emitter.function.new_constant(ty, constant),
        Start::Value(value) => value,
    };
    let used = emitter.compute(Opcode::G_SUB, ty, &[pointer, start]);
    let left = emitter.compute(Opcode::G_SUB, ty, &[size, used]);
    let comparison = [Operand::from(Condition::Ult), size.into(), used.into()];
    let is_outside = emitter.compute(Opcode::G_ICMP, Type::I1, &comparison);
    let zero = emitter.function.new_int(ty, 0);
    emitter.compute(Opcode::G_SELECT, ty, &[is_outside, zero, left])
}
