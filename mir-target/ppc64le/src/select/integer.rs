//! Integer arithmetic.

use mir_core::{Inst, InstFlags, Opcode, Operand, Reg, Type, VReg};

use super::{inputs_of, logic, rotate, tree_if};
use crate::table::*;
use crate::target::Power;
use mir_target_api::Tree::{Mul, Sext};
use mir_target_api::opcode_families::Family;
use mir_target_api::{Selector, emit};

impl Power {
    pub(super) fn select_integer(&self, s: &mut Selector<'_>, inst: Inst) -> bool {
        use Opcode as O;
        let (result, input) = (s.value(inst, 0), s.value(inst, 1));
        let ty = s.ty(result);
        match s.opcode(inst) {
            O::G_ZEXT if s.ty(input) == Type::I1 => _ = emit!(s, O::COPY, Operand::def(result), input),
            // No load extends the sign of a byte.
            O::G_SEXT if s.ty(input).bits() >= 16 && s.extend_in_load(result, input) => {}
            O::G_SEXT if s.ty(input) == Type::I1 => _ = emit!(s, NEG, result, input),
            O::G_SEXT => _ = emit!(s, [EXTSB, EXTSH, EXTSW].by_size(s.ty(input)), result, input),
            // Only a truncation to a truth value arrives here. It keeps the lowest bit.
            O::G_TRUNC => _ = emit!(s, RLDICL, result, input, 0, 63),
            O::G_SHL if self.is_power9 && shift_extended_word(s, inst) => {}
            _ if rotate::select(s, inst) => {}
            O::G_ADD => self.add(s, result.into(), s.pair_with_constant_last(inst)),
            // `addi` takes a negative number, and an address can take it in.
            O::G_OR if ty != Type::I1 && is_disjoint_with_number(s, inst) => self.add(s, result.into(), s.pair(inst)),
            O::G_SUB => subtract(s, result, s.pair(inst)),
            O::G_AND | O::G_OR | O::G_XOR => logic::select(s, inst),
            O::G_MUL => multiply(s, result, s.pair_with_constant_last(inst)),
            O::G_SREM if !self.is_power9 => remainder(s, inst, [DIVW, DIVD].by_width(ty)),
            O::G_UREM if !self.is_power9 => remainder(s, inst, [DIVWU, DIVDU].by_width(ty)),
            O::G_ASHR if let Some(count) = s.int(s.value(inst, 2)) => {
                emit!(s, [SRAWI, SRADI].by_width(ty), result, input, count & i64::from(ty.bits() - 1));
            }
            O::G_ROTL | O::G_ROTR => rotate::by_register(s, inst),
            O::G_ADD_WIDE => with_carry(s, inst, ADDC, ADDE),
            O::G_SUB_WIDE => with_carry(s, inst, SUBFC, SUBFE),
            O::G_BSWAP if self.load_reversed(s, result, input) => {}
            O::G_BSWAP => rotate::swap_bytes(s, result, input),
            _ => return self.select_direct(s, inst),
        }
        true
    }

    /// Emits `a + b`. If one is a constant, it is `b`.
    pub(super) fn add(&self, s: &mut Selector<'_>, result: Reg, [a, b]: [VReg; 2]) {
        match s.int(b).map(split_offset) {
            Some((0, low)) => emit!(s, ADDI, result, a, low),
            Some((high, 0)) if is_short(high) => emit!(s, ADDIS, result, a, high),
            Some((high, low)) if is_short(high) => {
                let partial = s.compute(ADDIS, Type::I64, &[a.into(), high.into()]);
                emit!(s, ADDI, result, partial, low)
            }
            _ if !self.is_power9 => emit!(s, ADD, result, a, b),
            _ => match [a, b].map(|term| (term, tree_if(s, term, &[Opcode::G_MUL]))) {
                [(_, Some(Mul(product, ..))), (addend, _)] | [(addend, _), (_, Some(Mul(product, ..)))] => {
                    let [x, y] = inputs_of(s, product);
                    emit!(s, MADDLD, result, x, y, addend)
                }
                _ => emit!(s, ADD, result, a, b),
            },
        };
    }
}

fn is_disjoint_with_number(s: &Selector<'_>, or: Inst) -> bool {
    s.flags(or).contains(InstFlags::DISJOINT) && s.int(s.value(or, 2)).is_some()
}

/// Emits the left shift `inst` as `extswsli`, if it moves a word that is extended by its sign.
fn shift_extended_word(s: &mut Selector<'_>, inst: Inst) -> bool {
    let [shifted, count] = s.pair(inst);
    let (Some(&Sext(_, word)), Some(count)) = (tree_if(s, shifted, &[Opcode::G_SEXT]), s.int(count)) else {
        return false;
    };
    // A load extends for nothing.
    let gains = word.ty() == Type::I32 && s.defined_by(word.value(), Opcode::G_LOAD).is_none();
    if gains {
        emit!(s, EXTSWSLI, s.value(inst, 0), word, count & 63);
    }
    gains
}

/// Emits `a - b`. The instructions subtract their first input from their second.
fn subtract(s: &mut Selector<'_>, result: VReg, [a, b]: [VReg; 2]) {
    match s.int(a) {
        Some(0) => emit!(s, NEG, result, b),
        Some(number) if is_short(number) => emit!(s, SUBFIC, result, b, number),
        _ => emit!(s, SUBF, result, b, a),
    };
}

fn multiply(s: &mut Selector<'_>, result: VReg, [a, b]: [VReg; 2]) {
    match s.int(b) {
        Some(factor) if is_short(factor) => emit!(s, MULLI, result, a, factor),
        _ => emit!(s, [MULLW, MULLD].by_width(s.ty(result)), result, a, b),
    };
}

/// Emits the remainder `inst` as `a - a / b * b`.
fn remainder(s: &mut Selector<'_>, inst: Inst, divide: Opcode) {
    let result = s.value(inst, 0);
    let ty = s.ty(result);
    let [a, b] = s.pair(inst).map(|value| s.register(value));
    let quotient = s.compute(divide, ty, &[a.into(), b.into()]);
    let product = s.compute([MULLW, MULLD].by_width(ty), ty, &[quotient.into(), b.into()]);
    emit!(s, SUBF, result, product, a);
}

/// Emits a sum or a difference of two words, by the rows that set the carry and that take it.
fn with_carry(s: &mut Selector<'_>, inst: Inst, on_low: Opcode, on_high: Opcode) {
    let [low, high] = [0, 1].map(|index| s.value(inst, index));
    // Constants are made first, so that nothing comes between the two.
    let [a_low, a_high, b_low, b_high] = [2, 3, 4, 5].map(|index| s.register(s.value(inst, index)));
    emit!(s, on_low, low, b_low, a_low);
    emit!(s, on_high, high, b_high, a_high);
}
