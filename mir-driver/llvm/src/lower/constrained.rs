//! `llvm.experimental.constrained.*`: float operations that heed the rounding mode, and whose exceptions may be read.
//!
//! They become plain operations in a function whose float operations no pass moves. Where exceptions count, each result
//! also passes through empty assembly, so that selection neither drops the operation nor repeats it at a later use.

use mir_core::{
    AsmOperand, AsmRole, Condition, Constant, FunctionFlags, InlineAsm, InstFlags, Opcode, Operand, Type, VReg,
};

use super::Lowerer;
use super::arithmetic::float_condition;
use super::calls::Call;
use super::values::Value;
use crate::intrinsics::{Intrinsic, Lowering};
use crate::types::Ty;
use crate::{Result, refuse};

impl Lowerer<'_> {
    pub(super) fn constrained_call(&mut self, call: &mut Call, intrinsic: &Intrinsic) -> Result<Value> {
        let (mut condition, mut ignores_exceptions) = (None, false);
        while call.arguments.pop_if(|last| last.value.ty == Ty::METADATA).is_some() {
            let word = call.strings[call.arguments.len()].unwrap_or_default();
            ignores_exceptions |= word == b"fpexcept.ignore";
            condition = condition.or(float_condition(word));
        }
        if condition.is_some() != (intrinsic.lowering == Lowering::Plain(Opcode::G_FCMP)) {
            return refuse(self.start, "the metadata does not fit the constrained operation");
        }
        self.check_intrinsic(call, intrinsic)?;
        self.function.attributes.flags |= FunctionFlags::STRICT_FLOAT;
        let ty = call.result.ty;
        if ignores_exceptions {
            return self.emit_intrinsic(call, intrinsic, condition);
        } else if !ty.is_vector() {
            return self.strict_call(call, intrinsic, condition);
        }
        // A target's vector instructions may compute spare lanes, or signal where the scalar ones do not.
        let mut vector = self.function.new_constant(ty.mir, Constant::Undef);
        for lane in 0..ty.mir.lanes() {
            let (mut scalar, lane) = (call.clone(), self.function.new_int(self.address_type(), lane.into()));
            scalar.result.ty = ty.element();
            for value in
                scalar.arguments.iter_mut().map(|argument| &mut argument.value).filter(|value| value.ty.is_vector())
            {
                let element = value.ty.element();
                *value = Value::of(element, self.apply(Opcode::G_EXTRACT_LANE, element.mir, [value.leaf(), lane]));
            }
            let result = self.strict_call(&scalar, intrinsic, condition)?.leaf();
            vector = self.apply(Opcode::G_INSERT_LANE, ty.mir, [vector, result, lane]);
        }
        Ok(Value::of(ty, vector))
    }

    fn strict_call(&mut self, call: &Call, intrinsic: &Intrinsic, condition: Option<Condition>) -> Result<Value> {
        let result = self.emit_intrinsic(call, intrinsic, condition)?;
        let result = Value::of(result.ty, self.pin(result.leaf()));
        if intrinsic.name.of(self.strings) == b"fcmps" {
            self.signal_if_unordered([0, 1].map(|index| call.arguments[index].value.leaf()));
        }
        Ok(result)
    }

    /// Subtracts infinity from itself, which is an invalid operation, or else zero from zero.
    fn signal_if_unordered(&mut self, [a, b]: [VReg; 2]) {
        let inputs = [Condition::FUno.into(), a.into(), b.into()];
        let is_unordered = self.compute(Opcode::G_FCMP, InstFlags::empty(), Type::I1, inputs);
        let [infinity, zero] =
            [f32::INFINITY, 0.0].map(|number| self.function.new_int(Type::F32, number.to_bits().into()));
        let operand = self.apply(Opcode::G_SELECT, Type::F32, [is_unordered, infinity, zero]);
        let difference = self.apply(Opcode::G_FSUB, Type::F32, [operand, operand]);
        self.pin(difference);
    }

    /// The same value, which must have been computed by now.
    fn pin(&mut self, value: VReg) -> VReg {
        let (ty, mut asm) = (self.function.ty(value), InlineAsm::default());
        asm.operands = vec![AsmOperand::new(AsmRole::Output, "X", ty), AsmOperand::new(AsmRole::Input, "0", ty)];
        let text = Operand::Asm(self.function.add_inline_asm(asm));
        self.compute(Opcode::G_INLINE_ASM, InstFlags::empty(), ty, [text, value.into()])
    }
}
