//! An operand in a register of the other bank travels as a value of that bank's type with the same bits: its *carrier*.

use mir_core::{Opcode, Operand, PReg, RegisterFile, Type, VReg};

use crate::{Inserter, Selection};

/// The type as which `register` holds a value of type `ty`, if it can hold it.
pub(super) fn carrier_of(hooks: &dyn Selection, registers: &RegisterFile, ty: Type, register: PReg) -> Option<Type> {
    let twin = match ty {
        Type::I1 | Type::I8 | Type::I16 | Type::I32 => Some(Type::F32),
        Type::I64 => Some(Type::F64),
        Type::F32 => Some(Type::I32),
        Type::F64 => Some(Type::I64),
        Type::NONE => return None,
        _ => None,
    };
    [ty].into_iter().chain(twin).find(|&carrier| registers.class(hooks.class_for(carrier)).contains(register))
}

/// `value` as a value of type `carrier`.
pub(super) fn load(out: &mut Inserter<'_>, mut value: VReg, carrier: Type) -> VReg {
    let ty = out.function.ty(value);
    if ty == carrier {
        return value;
    }
    if ty.bits() < carrier.bits() {
        value = out.compute(Opcode::G_ANYEXT, Type::int(carrier.bits()), &[value.into()]);
    }
    out.compute(Opcode::G_BITCAST, carrier, &[value.into()])
}

/// Defines `value` from `carried`, which has the type of its carrier.
pub(super) fn unload(out: &mut Inserter<'_>, value: VReg, carried: VReg) {
    let bits = out.function.ty(carried).bits();
    if out.function.ty(value).bits() < bits {
        let wide = out.compute(Opcode::G_BITCAST, Type::int(bits), &[carried.into()]);
        out.emit(Opcode::G_TRUNC, &[Operand::def(value), wide.into()]);
    } else {
        out.emit(Opcode::G_BITCAST, &[Operand::def(value), carried.into()]);
    }
}
