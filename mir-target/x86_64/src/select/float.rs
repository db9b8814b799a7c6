//! Scalar floats in SSE registers, and the operations on floats and vectors that are one row.

use mir_core::{Constant, Inst, Opcode, Operand, Type, VReg};
use mir_target_api::{Selector, emit};
use smallvec::SmallVec;

use super::address::emit_folding;
use super::{fused, x87};
use crate::features::Features;
use crate::table::*;
use crate::target::X86;

impl X86 {
    pub(super) fn select_float(&self, s: &mut Selector<'_>, inst: Inst) -> bool {
        let (to, from) = s.result_and_input_types(inst);
        match s.opcode(inst) {
            Opcode::G_FNEG | Opcode::G_FABS | Opcode::G_FCOPYSIGN => change_sign(s, inst),
            _ if to == Type::F80 || from == Type::F80 => x87::select(s, inst),
            _ => self.select_direct(s, inst),
        }
    }

    /// Selects `inst` as the row that the processor's table has for it, if it has one.
    pub(super) fn select_direct(&self, s: &mut Selector<'_>, inst: Inst) -> bool {
        let (opcode, result) = (s.opcode(inst), s.value(inst, 0));
        let (ty, from) = s.result_and_input_types(inst);
        let Some(row) = self.rows.row(opcode, ty, from) else { return false };
        let may_be_fused = matches!(opcode, Opcode::G_FMA | Opcode::G_FMULADD | Opcode::G_FADD | Opcode::G_FSUB);
        if may_be_fused && self.has(Features::FMA) && fused::select(s, result) {
            return true;
        }
        if opcode == Opcode::G_FADD && fused::select_as_difference(s, result, s.pair(inst)) {
            return true;
        }
        let mut operands: SmallVec<[Operand; 4]> = smallvec::smallvec![result.into()];
        operands.extend(s.inputs(inst).map(Operand::from));
        let last_input = operands.len() - 1;
        match rounding_mode(opcode) {
            // With memory for its input, a scalar rounding would wait for the old value of its result.
            Some(mode) if !ty.is_vector() => emit!(s, row, result, operands[1], mode),
            mode => {
                operands.extend(mode.map(Operand::Imm));
                emit_folding(s, row, &operands, last_input)
            }
        };
        true
    }
}

/// The immediate of `roundsd` for `opcode`.
fn rounding_mode(opcode: Opcode) -> Option<i64> {
    const TO_NEAREST: i64 = 0;
    const DOWN: i64 = 1;
    const UP: i64 = 2;
    const TOWARD_ZERO: i64 = 3;
    const AS_SET: i64 = 4;
    /// An inexact result is not signalled.
    const QUIET: i64 = 8;
    Some(match opcode {
        Opcode::G_FROUNDEVEN => TO_NEAREST | QUIET,
        Opcode::G_FFLOOR => DOWN | QUIET,
        Opcode::G_FCEIL => UP | QUIET,
        Opcode::G_FTRUNC => TOWARD_ZERO | QUIET,
        Opcode::G_FRINT => AS_SET,
        Opcode::G_FNEARBYINT => AS_SET | QUIET,
        _ => return None,
    })
}

/// Negation, magnitude and sign copying are logic on the sign bit, in every format.
fn change_sign(s: &mut Selector<'_>, inst: Inst) -> bool {
    let (result, input) = (s.value(inst, 0), s.value(inst, 1));
    let ty = s.ty(result);
    let sign = 1u128 << (ty.bits() - 1);
    let [and, or, xor] = match ty {
        Type::F32 => [ANDSSrr, ORSSrr, XORSSrr],
        Type::F64 => [ANDSDrr, ORSDrr, XORSDrr],
        _ => [ANDPSrr, ORPSrr, XORPSrr],
    };
    let masked = |s: &mut Selector<'_>, row: Opcode, result: VReg, input: VReg, mask: u128| {
        let bytes = s.add_bytes(&mask.to_le_bytes()[..ty.bytes() as usize]);
        let mask = s.new_constant(ty, Constant::Bytes(bytes));
        emit_folding(s, row, &[result.into(), input.into(), mask.into()], 2);
    };
    match s.opcode(inst) {
        Opcode::G_FNEG => masked(s, xor, result, input, sign),
        Opcode::G_FABS => masked(s, and, result, input, sign - 1),
        _ => {
            let (magnitude, only_sign) = (s.temporary(ty), s.temporary(ty));
            masked(s, and, magnitude, input, sign - 1);
            masked(s, and, only_sign, s.value(inst, 2), sign);
            emit!(s, or, result, magnitude, only_sign);
        }
    }
    true
}
