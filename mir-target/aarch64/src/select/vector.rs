//! Vectors: comparisons, shifts and lanes.

use mir_core::{Condition, Constant, Inst, Opcode, Operand, Type, VReg};
use smallvec::SmallVec;

use mir_target_api::{Selector, emit};

use super::{memory, shuffle};
use crate::table::*;

/// Selects `inst`, unless it is one row with the same operands.
pub(super) fn select(s: &mut Selector<'_>, inst: Inst) -> bool {
    use Opcode as O;
    let (opcode, result, (ty, from)) = (s.opcode(inst), s.value(inst, 0), s.result_and_input_types(inst));
    let inputs: SmallVec<[VReg; 3]> = s.inputs(inst).collect();
    let last_number = inputs.last().and_then(|&last| s.int(last));
    match (opcode, &inputs[..], last_number) {
        (O::G_ICMP | O::G_FCMP, &[a, b], _) => compare(s, result, s.condition(inst), a, b),
        (O::G_SELECT, ..) => _ = s.emit_in_place_of(inst, BSLv),
        (O::G_SHL | O::G_LSHR | O::G_ASHR, &[a, count], _) => shift(s, opcode, result, a, count),
        (O::G_FMA | O::G_FMULADD, &[a, b, c], _) => _ = emit!(s, FMLAv.by_width(ty.element()), result, c, a, b),
        (O::G_XOR, &[a, _], Some(-1)) => _ = emit!(s, NOTv, result, a),
        (O::G_ZEXT_HALF | O::G_SEXT_HALF, &[a], _) => {
            let [of_lower, of_upper] = if opcode == O::G_ZEXT_HALF { [UXTLv, UXTL2v] } else { [SXTLv, SXTL2v] };
            let family = if s.operands(inst)[2] == Operand::Imm(0) { of_lower } else { of_upper };
            emit!(s, family.by_size(from), result, a);
        }
        (O::G_SPLAT, &[a], _) => _ = emit!(s, for_scalar(DUPv, DUP_FLOATv, from), result, a),
        (O::G_INSERT_LANE, &[vector, a, _], Some(lane)) => insert(s, result, vector, a, lane),
        (O::G_EXTRACT_LANE, &[vector, _], Some(0)) if ty.is_float() => s.copy(result, vector),
        (O::G_EXTRACT_LANE, &[vector, _], Some(lane)) => {
            emit!(s, for_scalar(UMOVv, EXTRACT_FLOATv, ty), result, vector, lane);
        }
        (O::G_SHUFFLE, ..) => shuffle::select(s, inst),
        _ => return false,
    }
    true
}

/// The row that moves a scalar of type `ty` to or from a lane.
fn for_scalar(integers: [Opcode; 4], floats: [Opcode; 2], ty: Type) -> Opcode {
    if ty.is_float() { floats.by_width(ty) } else { integers.by_size(ty) }
}

fn insert(s: &mut Selector<'_>, result: VReg, vector: VReg, value: VReg, lane: i64) {
    let ty = s.ty(value);
    if lane != 0 || s.constant(vector) != Some(Constant::Undef) || ty.bits() < 32 {
        emit!(s, for_scalar(INSv, INS_FLOATv, ty), result, vector, lane, value);
        return;
    }
    // A float is the first lane of its register.
    let first = match s.foldable_load(value) {
        _ if ty.is_float() => s.register(value),
        Some(load) => memory::load_as_float(s, load),
        None if ty == Type::I32 => s.compute(FMOVWS, Type::F32, &[value.into()]),
        None => s.compute(FMOVXD, Type::F64, &[value.into()]),
    };
    s.copy(result, first);
}

fn compare(s: &mut Selector<'_>, result: VReg, condition: Condition, a: VReg, b: VReg) {
    use Condition::*;
    let ty = s.ty(result);
    let family: &[Opcode] = match condition {
        Eq => &CMEQv,
        Sgt => &CMGTv,
        Sge => &CMGEv,
        Ugt => &CMHIv,
        Uge => &CMHSv,
        FOeq => &FCMEQv,
        FOgt => &FCMGTv,
        FOge => &FCMGEv,
        Slt | Sle | Ult | Ule | FOlt | FOle => return compare(s, result, condition.swapped(), b, a),
        FOne | FOrd => {
            let (above, below) = (s.temporary(ty), s.temporary(ty));
            compare(s, above, if condition == FOne { FOgt } else { FOge }, a, b);
            compare(s, below, FOlt, a, b);
            emit!(s, ORRv, result, above, below);
            return;
        }
        Ne | FUne | FUeq | FUno | FUlt | FUle | FUgt | FUge => {
            let opposite = s.temporary(ty);
            compare(s, opposite, condition.inverse(), a, b);
            emit!(s, NOTv, result, opposite);
            return;
        }
    };
    emit!(s, for_lanes(family, ty).expect("the comparison is legal"), result, a, b);
}

fn shift(s: &mut Selector<'_>, opcode: Opcode, result: VReg, input: VReg, count: VReg) {
    let ty = s.ty(result);
    let (by_number, by_register) = match opcode {
        Opcode::G_SHL => (SHLv, USHLv),
        Opcode::G_LSHR => (USHRv, USHLv),
        _ => (SSHRv, SSHLv),
    };
    match s.int(count).map(|count| count & i64::from(ty.element_bits() - 1)) {
        Some(0) => s.copy(result, input),
        Some(count) => _ = emit!(s, by_number.by_size(ty), result, input, count),
        None => {
            // A shift by a register goes right if the count is negative.
            let count = if opcode == Opcode::G_SHL { count } else { s.compute(NEGv.by_size(ty), ty, &[count.into()]) };
            emit!(s, by_register.by_size(ty), result, input, count);
        }
    }
}
