//! Operands in a register of the other bank: an integer in a float register, or a float in an integer one.
//!
//! Such an operand is cast to the type of that bank with the same bits, its *register type*.

use mir_core::{Opcode, Operand, PReg, RegisterFile, Type, VReg};

use crate::{Inserter, Selection};

/// The type as which `register` holds a value of type `ty`, if it can hold it.
pub(super) fn register_type_of(
    hooks: &dyn Selection,
    registers: &RegisterFile,
    ty: Type,
    register: PReg,
) -> Option<Type> {
    let twin = match ty {
        Type::I1 | Type::I8 | Type::I16 | Type::I32 => Some(Type::F32),
        Type::I64 => Some(Type::F64),
        Type::F32 => Some(Type::I32),
        Type::F64 => Some(Type::I64),
        Type::NONE => return None,
        _ => None,
    };
    [ty].into_iter()
        .chain(twin)
        .find(|&register_type| registers.class(hooks.class_for(register_type)).contains(register))
}

/// `value` as a value of type `register_type`.
pub(super) fn cast_input(out: &mut Inserter<'_>, mut value: VReg, register_type: Type) -> VReg {
    let ty = out.function.ty(value);
    if ty == register_type {
        return value;
    }
    if ty.bits() < register_type.bits() {
        value = out.compute(Opcode::G_ANYEXT, Type::int(register_type.bits()), &[value.into()]);
    }
    out.compute(Opcode::G_BITCAST, register_type, &[value.into()])
}

/// Defines `value` from `in_register`, which has its register type.
pub(super) fn cast_output(out: &mut Inserter<'_>, value: VReg, in_register: VReg) {
    let bits = out.function.ty(in_register).bits();
    if out.function.ty(value).bits() < bits {
        let wide = out.compute(Opcode::G_BITCAST, Type::int(bits), &[in_register.into()]);
        out.emit(Opcode::G_TRUNC, &[Operand::def(value), wide.into()]);
    } else {
        out.emit(Opcode::G_BITCAST, &[Operand::def(value), in_register.into()]);
    }
}
