//! Moves between scalars and lanes.

use mir_core::{Constant, Inst, Opcode, Opcode as O, Type, VReg};
use mir_target_api::{Selector, emit};

use crate::select::memory;
use crate::table::*;

/// The row that moves a scalar of type `ty` to or from a lane.
fn for_scalar(integers: [Opcode; 4], floats: [Opcode; 2], ty: Type) -> Opcode {
    if ty.is_float() { floats.by_width(ty) } else { integers.by_size(ty) }
}

/// The vector and the lane that `scalar` is read from, whatever else reads it.
fn extracted(s: &Selector<'_>, scalar: VReg) -> Option<(VReg, i64)> {
    let [vector, lane] = s.pair(s.defined_by(scalar, O::G_EXTRACT_LANE)?);
    Some((vector, s.int(lane)?))
}

pub(super) fn splat(s: &mut Selector<'_>, result: VReg, scalar: VReg) {
    let ty = s.ty(scalar);
    if let Some(load) = s.foldable_load(scalar).filter(|&load| s.extra_result(load).is_none()) {
        s.emit_access(LD1Rv.by_size(ty), &[result.into(), s.value(load, 1).into()], load);
    } else if let Some((vector, lane)) = extracted(s, scalar) {
        emit!(s, DUP_LANEv.by_size(ty), result, vector, lane);
    } else {
        emit!(s, for_scalar(DUPv, DUP_FLOATv, ty), result, scalar);
    }
}

/// A move from an integer register is slow, so a scalar is loaded or kept in a vector register where that can be.
pub(super) fn insert(s: &mut Selector<'_>, inst: Inst) -> bool {
    let [result, vector, scalar, lane] = [0, 1, 2, 3].map(|index| s.value(inst, index));
    let Some(lane) = s.int(lane) else { return false };
    let ty = s.ty(scalar);
    let is_alone = lane == 0 && s.constant(vector) == Some(Constant::Undef);
    let float = match s.foldable_load(scalar) {
        _ if is_alone && ty.is_float() => s.register(scalar),
        None if let Some((source, from)) = extracted(s, scalar) => {
            emit!(s, INS_LANEv.by_size(ty), result, vector, lane, source, from);
            return true;
        }
        _ if ty.is_float() => s.register(scalar),
        Some(load) if ty.bits() >= 32 => memory::load_as_float(s, load),
        Some(load) => {
            let operands = [result.into(), vector.into(), lane.into(), s.value(load, 1).into()];
            s.emit_access(LD1_LANEv.by_size(ty), &operands, load);
            return true;
        }
        None if is_alone && ty == Type::I64 => s.compute(FMOVXD, Type::F64, &[scalar.into()]),
        None if is_alone => s.compute(FMOVWS, Type::F32, &[scalar.into()]),
        None => {
            emit!(s, INSv.by_size(ty), result, vector, lane, scalar);
            return true;
        }
    };
    // A float is the first lane of its register.
    if is_alone {
        s.copy(result, float);
    } else {
        emit!(s, INS_FLOATv.by_width(ty), result, vector, lane, float);
    }
    true
}

pub(super) fn extract(s: &mut Selector<'_>, inst: Inst) -> bool {
    let (result, [vector, lane]) = (s.value(inst, 0), s.pair(inst));
    match (s.ty(result), s.int(lane)) {
        (Type::F32 | Type::F64, Some(0)) => s.copy(result, vector),
        (Type::I64, Some(0)) => _ = emit!(s, FMOVDX, result, vector),
        (ty, Some(lane)) => _ = emit!(s, for_scalar(UMOVv, EXTRACT_FLOATv, ty), result, vector, lane),
        (_, None) => return false,
    }
    true
}
