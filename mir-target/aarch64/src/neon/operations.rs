//! Generic operations on vectors that are a few instructions, which the legaliser writes as intrinsics for rows.

use mir_core::{InstFlags, Opcode as O, Type, VReg};
use mir_target_api::legalise::{Action, Emitter, Intrinsic, Lowered, Operation};

use super::{compute, emit_row, has_neon_size, start_of, whole, whole_type};
use crate::table::*;

/// Lowers an operation on vectors whose action is [`Action::Custom`].
pub(crate) fn lower(e: &Emitter<'_>, operation: &Operation) -> Lowered {
    let (ty, input) = (operation.ty(), operation.inputs()[0]);
    let on_bytes = |opcode: O| e.apply(opcode, &[e.bitcast(Type::V16I8, input)]);
    Lowered::Value(match operation.opcode {
        O::G_ROTL | O::G_ROTR if e.int_of(operation.inputs()[1]).is_some() => return Lowered::As(Action::Legal),
        // These two read only the lanes that they convert, so idle lanes raise nothing.
        O::G_FPEXT => emit_row(e, FCVTLvS, ty, &[whole(e, input)]),
        O::G_FPTRUNC => start_of(e, ty, emit_row(e, FCVTNvS, whole_type(ty), &[input])),
        O::G_FPTOSI | O::G_FPTOUI => e.convert(operation.opcode, ty, e.convert(O::G_FPEXT, Type::V2F64, input)),
        O::G_BITREVERSE => e.apply(O::G_BSWAP, &[e.bitcast(ty, on_bytes(O::G_BITREVERSE))]),
        O::G_CTPOP => e.emit(Operation::new(O::G_UADD_GROUPS, ty, &[on_bytes(O::G_CTPOP), e.int(ty, 0)])),
        _ => return Lowered::As(Action::Expand),
    })
}

/// Lowers `vector.reduce.KIND`, if an instruction goes across lanes for it.
pub(super) fn reduce(e: &Emitter<'_>, kind: &str, call: &Intrinsic<'_>) -> Option<VReg> {
    let (opcode, across, vector) = match (kind, call.arguments) {
        ("add", &[vector]) => (O::G_ADD, "uaddv", vector),
        ("smax", &[vector]) => (O::G_SMAX, "smaxv", vector),
        ("smin", &[vector]) => (O::G_SMIN, "sminv", vector),
        ("umax", &[vector]) => (O::G_UMAX, "umaxv", vector),
        ("umin", &[vector]) => (O::G_UMIN, "uminv", vector),
        ("fmax", &[vector]) => (O::G_FMAXNUM, "fmaxnmv", vector),
        ("fmin", &[vector]) => (O::G_FMINNUM, "fminnmv", vector),
        ("fmaximum", &[vector]) => (O::G_FMAXIMUM, "fmaxv", vector),
        ("fminimum", &[vector]) => (O::G_FMINIMUM, "fminv", vector),
        ("fadd", &[_, vector]) if call.flags.contains(InstFlags::REASSOCIATE) => (O::G_FADD, "faddv", vector),
        _ => return None,
    };
    let ty = e.ty(vector);
    let lane = ty.element();
    let is_native = match lane {
        Type::F32 | Type::F64 => kind.starts_with('f'),
        Type::I8 | Type::I16 | Type::I32 => !kind.starts_with('f'),
        _ => lane == Type::I64 && opcode == O::G_ADD,
    };
    let fills_registers = ty.lanes() > 1 && (has_neon_size(ty) || ty.bits().is_multiple_of(128));
    let start = call.arguments[..call.arguments.len() - 1].first();
    if !is_native || !fills_registers || call.results != [lane] || start.is_some_and(|&start| e.ty(start) != lane) {
        return None;
    }
    let combine = |a, b| e.apply(opcode, &[a, b]);
    let register = if ty.bits() > 128 { e.parts(vector).into_iter().reduce(combine)? } else { vector };
    let total = compute(e, across, lane, &[register])?;
    Some(start.map_or(total, |&start| combine(start, total)))
}
