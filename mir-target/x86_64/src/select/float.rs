//! Scalar floats in SSE registers.

use mir_core::{Constant, Inst, Opcode, Type, VReg};

use super::address::emit_folding;
use super::x87;
use crate::table::*;
use mir_target_api::{Selector, emit};

pub(super) fn select(s: &mut Selector<'_>, inst: Inst) -> bool {
    use Opcode as O;
    let (opcode, result, input) = (s.opcode(inst), s.value(inst, 0), s.value(inst, 1));
    let (to, from) = (s.ty(result), s.ty(input));
    let by_precision = |single: Opcode| single.after(if to == Type::F64 { 2 } else { 0 });
    let unary = match (opcode, from, to) {
        (O::G_FNEG | O::G_FABS | O::G_FCOPYSIGN, ..) => return change_sign(s, inst),
        (_, Type::F80, _) | (_, _, Type::F80) => return x87::select(s, inst),
        (O::G_FSQRT, ..) => by_precision(SQRTSSrr),
        (O::G_FPEXT, ..) => CVTSS2SDrr,
        (O::G_FPTRUNC, ..) => CVTSD2SSrr,
        (O::G_SITOFP, Type::I32, Type::F32) => CVTSI2SSrr,
        (O::G_SITOFP, Type::I64, Type::F32) => CVTSI642SSrr,
        (O::G_SITOFP, Type::I32, Type::F64) => CVTSI2SDrr,
        (O::G_SITOFP, Type::I64, Type::F64) => CVTSI642SDrr,
        (O::G_FPTOSI, Type::F32, Type::I32) => CVTTSS2SIrr,
        (O::G_FPTOSI, Type::F32, Type::I64) => CVTTSS2SI64rr,
        (O::G_FPTOSI, Type::F64, Type::I32) => CVTTSD2SIrr,
        (O::G_FPTOSI, Type::F64, Type::I64) => CVTTSD2SI64rr,
        (O::G_BITCAST, Type::I32, _) => MOVDI2SSrr,
        (O::G_BITCAST, Type::I64, _) => MOV64toSDrr,
        (O::G_BITCAST, Type::F32, _) => MOVSS2DIrr,
        (O::G_BITCAST, Type::F64, _) => MOVSDto64rr,
        (O::G_FADD | O::G_FSUB | O::G_FMUL | O::G_FDIV, ..) => {
            let single = [ADDSSrr, SUBSSrr, MULSSrr, DIVSSrr][opcode.index() - O::G_FADD.index()];
            emit_folding(s, by_precision(single), &[result.into(), input.into(), s.value(inst, 2).into()], 2);
            return true;
        }
        _ => {
            let Some(mode) = rounding_mode(opcode) else { return false };
            emit!(s, if to == Type::F32 { ROUNDSSrri } else { ROUNDSDrri }, result, input, mode);
            return true;
        }
    };
    emit_folding(s, unary, &[result.into(), input.into()], 1);
    true
}

/// The immediate of `roundsd`: a direction or, with 4, the current one; with 8, inexactness is not signalled.
pub(super) fn rounding_mode(opcode: Opcode) -> Option<i64> {
    Some(match opcode {
        Opcode::G_FROUNDEVEN => 8,
        Opcode::G_FFLOOR => 9,
        Opcode::G_FCEIL => 10,
        Opcode::G_FTRUNC => 11,
        Opcode::G_FRINT => 4,
        Opcode::G_FNEARBYINT => 12,
        _ => return None,
    })
}

/// Negation, magnitude and sign copying are logic on the sign bit, in every format.
fn change_sign(s: &mut Selector<'_>, inst: Inst) -> bool {
    let (result, input) = (s.value(inst, 0), s.value(inst, 1));
    let ty = s.ty(result);
    let sign = 1u128 << (ty.bits() - 1);
    let width = [Type::F32, Type::F64].iter().position(|&narrow| narrow == ty).unwrap_or(2);
    let masked = |s: &mut Selector<'_>, single: Opcode, result: VReg, input: VReg, mask: u128| {
        let bytes = s.add_bytes(&mask.to_le_bytes()[..ty.bytes() as usize]);
        let mask = s.new_constant(ty, Constant::Bytes(bytes));
        emit_folding(s, single.after(2 * width), &[result.into(), input.into(), mask.into()], 2);
    };
    match s.opcode(inst) {
        Opcode::G_FNEG => masked(s, XORSSrr, result, input, sign),
        Opcode::G_FABS => masked(s, ANDSSrr, result, input, sign - 1),
        _ => {
            let (magnitude, only_sign) = (s.temporary(ty), s.temporary(ty));
            masked(s, ANDSSrr, magnitude, input, sign - 1);
            masked(s, ANDSSrr, only_sign, s.value(inst, 2), sign);
            emit!(s, ORSSrr.after(2 * width), result, magnitude, only_sign);
        }
    }
    true
}
