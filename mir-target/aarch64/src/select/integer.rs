//! Scalar integers: which pattern each operation goes to, and those that are a short fixed sequence.

use mir_core::{Inst, InstFlags, Opcode, Opcode as O, Type, VReg};
use mir_target_api::{Selector, emit};

use super::{arithmetic, bits, or_zero};
use crate::registers::ZR;
use crate::table::*;

/// Selects `inst`, unless it is one row with the same operands.
pub(super) fn select(s: &mut Selector<'_>, inst: Inst) -> bool {
    let result = s.value(inst, 0);
    let ty = s.ty(result);
    match s.opcode(inst) {
        O::G_ADD => arithmetic::add(s, result.into(), ty, s.pair_with_constant_last(inst)),
        // More numbers fit an addition than a mask.
        O::G_OR if ty != Type::I1 && adds_constant(s, inst) => arithmetic::add(s, result.into(), ty, s.pair(inst)),
        O::G_SUB => arithmetic::subtract(s, result, s.pair(inst)),
        O::G_MUL => arithmetic::multiply(s, result, s.pair_with_constant_last(inst)),
        O::G_SREM => remainder(s, result, SDIV, s.pair(inst)),
        O::G_UREM => remainder(s, result, UDIV, s.pair(inst)),
        O::G_AND | O::G_OR | O::G_XOR => bits::logic(s, inst),
        O::G_SHL | O::G_LSHR | O::G_ASHR | O::G_ROTL | O::G_ROTR => bits::shift(s, inst),
        O::G_ZEXT => bits::extend(s, result, s.value(inst, 1), false),
        O::G_SEXT => bits::extend(s, result, s.value(inst, 1), true),
        // Any other truncation is a copy.
        O::G_TRUNC => _ = emit!(s, ANDWri, result, s.value(inst, 1), 1),
        O::G_SADDO => with_overflow(s, inst, ADDSrr, cc::VS),
        O::G_UADDO => with_overflow(s, inst, ADDSrr, cc::HS),
        O::G_SSUBO => with_overflow(s, inst, SUBSrr, cc::VS),
        O::G_USUBO => with_overflow(s, inst, SUBSrr, cc::LO),
        O::G_ADD_WIDE => with_carry(s, inst, ADDSXrr, ADCXrr),
        O::G_SUB_WIDE => with_carry(s, inst, SUBSXrr, SBCXrr),
        O::G_ABS => {
            let input = s.register(s.value(inst, 1));
            emit!(s, CMPri.by_width(ty), input, 0);
            emit!(s, CSNEG.by_width(ty), result, input, input, cc::PL);
        }
        O::G_CTPOP => count_ones(s, result, s.value(inst, 1)),
        O::G_CTTZ => {
            let reversed = s.compute(RBIT.by_width(ty), ty, &[s.value(inst, 1).into()]);
            emit!(s, CLZ.by_width(ty), result, reversed);
        }
        _ => return false,
    }
    true
}

fn adds_constant(s: &Selector<'_>, or: Inst) -> bool {
    s.flags(or).contains(InstFlags::DISJOINT) && s.int(s.value(or, 2)).is_some()
}

fn remainder(s: &mut Selector<'_>, result: VReg, divide: [Opcode; 2], inputs: [VReg; 2]) {
    let ty = s.ty(result);
    let [dividend, divisor] = inputs.map(|value| s.register(value));
    let quotient = s.compute(divide.by_width(ty), ty, &[dividend.into(), divisor.into()]);
    emit!(s, MSUB.by_width(ty), result, quotient, divisor, dividend);
}

/// The operation overflows if the condition `code` holds after it.
fn with_overflow(s: &mut Selector<'_>, inst: Inst, family: [Opcode; 2], code: i64) {
    let [result, overflows, a, b] = [0, 1, 2, 3].map(|index| s.value(inst, index));
    emit!(s, family.by_width(s.ty(result)), result, a, b);
    emit!(s, CSINCW, overflows, ZR, ZR, cc::inverse(code));
}

/// An operation on two words: `on_low` sets the carry, and `on_high` reads it.
fn with_carry(s: &mut Selector<'_>, inst: Inst, on_low: Opcode, on_high: Opcode) {
    let [low, high] = [0, 1].map(|index| s.value(inst, index));
    let [a_low, a_high, b_low, b_high] = [2, 3, 4, 5].map(|index| or_zero(s, s.value(inst, index)));
    emit!(s, on_low, low, a_low, b_low);
    emit!(s, on_high, high, a_high, b_high);
}

/// Only the vector unit counts ones, byte by byte.
fn count_ones(s: &mut Selector<'_>, result: VReg, input: VReg) {
    let word = if s.ty(input) == Type::I64 { input } else { s.compute(MOVWr, Type::I64, &[input.into()]) };
    let bytes = s.compute(FMOVXD, Type::F64, &[word.into()]);
    let counts = s.compute(CNT8B, Type::F64, &[bytes.into()]);
    let sum = s.compute(ADDV8B, Type::F32, &[counts.into()]);
    emit!(s, FMOVSW, result, sum);
}
