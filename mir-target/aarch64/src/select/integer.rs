//! Integer arithmetic, with bit fields and multiply-adds.

use mir_core::{Inst, InstFlags, Opcode, Operand, Reg, Type, VReg};
use smallvec::smallvec;

use super::operands::{EXTENDED, SHIFTED, arithmetic_operand, emit_modified, extension, shifted};
use super::{by_width, compare, or_zero};
use crate::immediates::logical;
use crate::registers::ZR;
use crate::table::*;
use mir_target_api::{Selector, emit};

/// How far the logic rows for an inverted operand and for a mask stand after the plain one.
const INVERTED: usize = 4;
const MASK: usize = 8;

pub(super) fn select(s: &mut Selector<'_>, inst: Inst) -> bool {
    use Opcode as O;
    let (opcode, result) = (s.opcode(inst), s.value(inst, 0));
    let (ty, input) = (s.ty(result), s.value(inst, 1));
    match opcode {
        O::G_ADD => add(s, result.into(), ty, s.pair_with_constant_last(inst)),
        O::G_OR
            if ty != Type::I1 && s.flags(inst).contains(InstFlags::DISJOINT) && s.int(s.value(inst, 2)).is_some() =>
        {
            add(s, result.into(), ty, s.pair(inst));
        }
        O::G_SUB => subtract(s, result, s.pair(inst)),
        O::G_AND | O::G_OR | O::G_XOR => logic(s, inst),
        O::G_MUL => multiply(s, result, s.pair_with_constant_last(inst)),
        O::G_SDIV | O::G_UDIV | O::G_SREM | O::G_UREM => {
            let [a, b] = s.pair(inst).map(|value| s.register(value));
            let is_remainder = matches!(opcode, O::G_SREM | O::G_UREM);
            let quotient = if is_remainder { s.temporary(ty) } else { result };
            emit!(s, by_width(if matches!(opcode, O::G_SDIV | O::G_SREM) { SDIVW } else { UDIVW }, ty), quotient, a, b);
            if is_remainder {
                emit!(s, by_width(MSUBW, ty), result, quotient, b, a);
            }
        }
        O::G_SHL | O::G_LSHR | O::G_ASHR | O::G_ROTL | O::G_ROTR => shift(s, inst),
        O::G_ZEXT | O::G_SEXT => extend(s, result, input, opcode == O::G_SEXT),
        O::G_TRUNC => _ = emit!(s, ANDWri, result, input, 1),
        O::G_SMULH | O::G_UMULH => {
            _ = emit!(s, if opcode == O::G_SMULH { SMULH } else { UMULH }, result, input, s.value(inst, 2))
        }
        O::G_SADDO | O::G_UADDO | O::G_SSUBO | O::G_USUBO => {
            let (row, code) = match opcode {
                O::G_SADDO => (ADDSWrr, cc::VS),
                O::G_UADDO => (ADDSWrr, cc::HS),
                O::G_SSUBO => (SUBSWrr, cc::VS),
                _ => (SUBSWrr, cc::LO),
            };
            emit!(s, by_width(row, ty), result, s.value(inst, 2), s.value(inst, 3));
            emit!(s, CSINCW, input, ZR, ZR, code ^ 1);
        }
        O::G_ADD_WIDE | O::G_SUB_WIDE => {
            let [first, second] = if opcode == O::G_ADD_WIDE { [ADDSXrr, ADCXrr] } else { [SUBSXrr, SBCXrr] };
            let [a_low, a_high, b_low, b_high] = [2, 3, 4, 5].map(|index| or_zero(s, s.value(inst, index)));
            emit!(s, first, result, a_low, b_low);
            emit!(s, second, input, a_high, b_high);
        }
        O::G_ABS => {
            let input = s.register(input);
            emit!(s, by_width(CMPWri, ty), input, 0);
            emit!(s, by_width(CSNEGW, ty), result, input, input, cc::PL);
        }
        O::G_BSWAP => _ = emit!(s, if ty == Type::I16 { REV16W } else { by_width(REVW, ty) }, result, input),
        O::G_BITREVERSE => _ = emit!(s, by_width(RBITW, ty), result, input),
        O::G_CTPOP => {
            let input = if ty == Type::I64 { input } else { s.compute(MOVWr, Type::I64, &[input.into()]) };
            let steps = [(FMOVXD, Type::F64), (CNT8B, Type::F64), (ADDV8B, Type::F32)];
            let sum = steps.into_iter().fold(input, |value, (row, ty)| s.compute(row, ty, &[value.into()]));
            emit!(s, FMOVSW, result, sum);
        }
        O::G_CTLZ => _ = emit!(s, by_width(CLZW, ty), result, input),
        O::G_CTTZ => _ = emit!(s, by_width(CLZW, ty), result, s.compute(by_width(RBITW, ty), ty, &[input.into()])),
        _ => return false,
    }
    true
}

/// Emits `product + addend`, or `addend - product`, in one instruction if `product` is one.
fn multiply_add(s: &mut Selector<'_>, result: Reg, product: VReg, addend: VReg, subtracts: bool) -> bool {
    let Some(factors) = s.foldable(product, Opcode::G_MUL).map(|def| s.pair_with_constant_last(def)) else {
        return false;
    };
    if s.int(factors[1]).is_some_and(|factor| shift_and_add(factor).is_some()) {
        return false;
    }
    emit_product(s, result, factors, addend.into(), subtracts);
    true
}

fn emit_product(s: &mut Selector<'_>, result: Reg, [a, b]: [VReg; 2], addend: Operand, subtracts: bool) {
    let ty = s.ty(a);
    let half = |value: VReg, is_signed: bool| {
        let opcode = if is_signed { Opcode::G_SEXT } else { Opcode::G_ZEXT };
        let extended = s.defined_by(value, opcode).map(|def| s.value(def, 1)).filter(|&input| s.ty(input) == Type::I32);
        let fits = |number: i64| if is_signed { i32::try_from(number).is_ok() } else { u32::try_from(number).is_ok() };
        extended.or(s.int(value).filter(|&number| fits(number)).map(|_| value))
    };
    let long =
        [false, true].into_iter().find_map(|is_signed| Some((is_signed, half(a, is_signed)?, half(b, is_signed)?)));
    match long.filter(|_| ty == Type::I64 && !subtracts) {
        Some((is_signed, a, b)) => emit!(s, if is_signed { SMADDL } else { UMADDL }, result, a, b, addend),
        None => emit!(s, by_width(if subtracts { MSUBW } else { MADDW }, ty), result, a, b, addend),
    };
}

pub(super) fn add(s: &mut Selector<'_>, result: Reg, ty: Type, [a, b]: [VReg; 2]) {
    match s.int(b) {
        Some(number @ -4095..=4095) => _ = emit!(s, by_width(ADDWri, ty), result, a, number),
        Some(number) if number % 4096 == 0 && number.unsigned_abs() < 1 << 24 => {
            _ = emit!(s, by_width(ADDWrh, ty), result, a, number)
        }
        _ if multiply_add(s, result, a, b, false) || multiply_add(s, result, b, a, false) => {}
        _ if let Some(operand) = arithmetic_operand(s, b) => {
            emit_modified(s, by_width(ADDWrr, ty), result, a.into(), operand)
        }
        _ if let Some(operand) = arithmetic_operand(s, a) => {
            emit_modified(s, by_width(ADDWrr, ty), result, b.into(), operand)
        }
        _ => _ = emit!(s, by_width(ADDWrr, ty), result, a, b),
    }
}

fn subtract(s: &mut Selector<'_>, result: VReg, [a, b]: [VReg; 2]) {
    let ty = s.ty(result);
    match arithmetic_operand(s, b) {
        _ if multiply_add(s, result.into(), b, a, true) => {}
        // With an extended operand, register 31 is the stack pointer.
        Some(operand @ (EXTENDED, _)) => emit_modified(s, by_width(SUBWrr, ty), result.into(), a.into(), operand),
        operand => emit_modified(
            s,
            by_width(SUBWrr, ty),
            result.into(),
            or_zero(s, a),
            operand.unwrap_or((0, smallvec![b.into()])),
        ),
    }
}

/// If `factor` is one more than a power of two, that power's exponent.
fn shift_and_add(factor: i64) -> Option<i64> {
    (factor > 2 && (factor - 1).count_ones() == 1).then(|| factor.ilog2().into())
}

fn multiply(s: &mut Selector<'_>, result: VReg, [a, b]: [VReg; 2]) {
    if let Some(count) = s.int(b).and_then(shift_and_add) {
        let a = s.register(a);
        emit!(s, by_width(ADDWrs, s.ty(result)), result, a, a, 0, count);
    } else {
        emit_product(s, result.into(), [a, b], ZR.into(), false);
    }
}

fn logic(s: &mut Selector<'_>, inst: Inst) {
    let (opcode, result, [a, b]) = (s.opcode(inst), s.value(inst, 0), s.pair_with_constant_last(inst));
    let (ty, bits) = (s.ty(result), s.ty(result).bits().max(32));
    let plain = by_width([ANDWrr, ORRWrr, EORWrr][opcode.index() - Opcode::G_AND.index()], ty);
    let mask = s.int(b).map(|mask| ty.zero_extend(mask));
    let field = s
        .foldable(a, Opcode::G_LSHR)
        .and_then(|shift| Some((s.value(shift, 1), s.int(s.value(shift, 2))? & i64::from(bits - 1))));
    let modified = |s: &Selector<'_>, value: VReg| {
        let inverted = s
            .foldable(value, Opcode::G_XOR)
            .map(|xor| s.pair(xor))
            .filter(|[_, ones]| s.int(*ones) == Some(-1) && ty != Type::I1);
        match inverted {
            Some([inner, _]) => Some(
                shifted(s, inner, true)
                    .map_or((INVERTED, smallvec![inner.into()]), |(_, rest)| (INVERTED + SHIFTED, rest)),
            ),
            None => shifted(s, value, true),
        }
    };
    match (opcode, mask) {
        (Opcode::G_XOR, Some(1)) if ty == Type::I1 && s.use_count(a) == 1 && s.comparison(result).is_some() => {
            compare::test(s, result).set(s, result)
        }
        (Opcode::G_XOR, _) if s.int(b) == Some(-1) && ty != Type::I1 => {
            _ = emit!(s, by_width(ORNWrr, ty), result, ZR, a)
        }
        (Opcode::G_AND, Some(mask @ 1..))
            if let Some((input, low)) = field.filter(|_| mask & mask.wrapping_add(1) == 0) =>
        {
            emit!(
                s,
                by_width(UBFMW, ty),
                result,
                input,
                low,
                (low + i64::from(mask.count_ones())).min(bits.into()) - 1
            );
        }
        (Opcode::G_AND, Some(0xff)) => _ = emit!(s, UXTB, result, a),
        (Opcode::G_AND, Some(0xffff)) => _ = emit!(s, UXTH, result, a),
        (Opcode::G_AND, Some(0xffff_ffff)) => _ = emit!(s, MOVWr, result, a),
        (_, Some(mask)) if logical(mask, bits).is_some() => _ = emit!(s, plain.after(MASK), result, a, mask as i64),
        (_, Some(_))
            if ty.bits() < 32
                && ty != Type::I1
                && let Some(mask) = s.int(b).filter(|&mask| logical(mask as u64, 32).is_some()) =>
        {
            emit!(s, plain.after(MASK), result, a, i64::from(mask as u32));
        }
        _ if let Some(operand) = modified(s, b) => emit_modified(s, plain, result.into(), a.into(), operand),
        _ if let Some(operand) = modified(s, a) => emit_modified(s, plain, result.into(), b.into(), operand),
        _ => _ = emit!(s, plain, result, a, b),
    }
}

fn shift(s: &mut Selector<'_>, inst: Inst) {
    let (opcode, result, [input, count]) = (s.opcode(inst), s.value(inst, 0), s.pair(inst));
    let (ty, bits) = (s.ty(result), i64::from(s.ty(result).bits().max(32)));
    let Some(count) = s.int(count).map(|count| count & (bits - 1)) else {
        let mut count = s.low_bits_of_count(count, bits as u32);
        if opcode == Opcode::G_ROTL {
            count = s.compute(SUBWrr, Type::I32, &[ZR.into(), count.into()]);
        }
        let row = [LSLVW, LSRVW, ASRVW, RORVW, RORVW][opcode.index() - Opcode::G_SHL.index()];
        emit!(s, by_width(row, ty), result, input, count);
        return;
    };
    let (input, kept, is_signed) = match extension(s, input) {
        Some((inner, from, is_signed))
            if opcode == Opcode::G_SHL
                || opcode == (if is_signed { Opcode::G_ASHR } else { Opcode::G_LSHR }) && count < from.into() =>
        {
            (inner, i64::from(from), is_signed)
        }
        _ => (input, bits, opcode == Opcode::G_ASHR),
    };
    let row = by_width(if is_signed { SBFMW } else { UBFMW }, ty);
    match opcode {
        Opcode::G_SHL => emit!(s, row, result, input, -count & (bits - 1), kept.min(bits - count) - 1),
        Opcode::G_LSHR | Opcode::G_ASHR => emit!(s, row, result, input, count, kept - 1),
        _ => {
            let input = s.register(input);
            emit!(
                s,
                by_width(EXTRW, ty),
                result,
                input,
                input,
                if opcode == Opcode::G_ROTL { -count & (bits - 1) } else { count }
            )
        }
    };
}

pub(crate) fn extend(s: &mut Selector<'_>, result: VReg, input: VReg, is_signed: bool) {
    let (to, from) = (s.ty(result), s.ty(input));
    match (from.bits(), is_signed) {
        (1, false) if to != Type::I64 => s.copy(result, input),
        (1, true) => _ = emit!(s, by_width(SBFMW, to), result, input, 0, 0),
        (_, true) if s.use_count(result) > 0 && s.extend_in_load(result, input) => {}
        (bits, true) if to == Type::I64 => _ = emit!(s, SXTB.after(bits.ilog2() as usize - 3), result, input),
        (bits, true) => _ = emit!(s, SBFMW, result, input, 0, i64::from(bits - 1)),
        (8, false) => _ = emit!(s, UXTB, result, input),
        (16, false) => _ = emit!(s, UXTH, result, input),
        _ => _ = emit!(s, MOVWr, result, input),
    }
}
