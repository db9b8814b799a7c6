//! Integer arithmetic and logic.

use mir_core::{Inst, InstFlags, Opcode, Reg, Type, VReg};

use super::{by_width, compare, rotate};
use crate::table::*;
use crate::target::Power;
use mir_target_api::{Selector, emit};

impl Power {
    pub(super) fn select_integer(&self, s: &mut Selector<'_>, inst: Inst) -> bool {
        use Opcode as O;
        let (opcode, result) = (s.opcode(inst), s.value(inst, 0));
        let (ty, input) = (s.ty(result), s.value(inst, 1));
        match opcode {
            O::G_ZEXT if s.ty(input) == Type::I1 => _ = emit!(s, O::COPY, mir_core::Operand::def(result), input),
            O::G_SEXT if s.ty(input).bits() >= 16 && s.extend_in_load(result, input) => {}
            O::G_SEXT => sign_extend(s, result, input),
            O::G_TRUNC => _ = emit!(s, RLDICL, result, input, 0, 63),
            O::G_SHL if let Some((word, count)) = self.shifted_word(s, inst) => {
                _ = emit!(s, EXTSWSLI, result, word, count)
            }
            _ if rotate::select(s, inst) => {}
            O::G_ADD => self.add(s, result.into(), s.pair_with_constant_last(inst)),
            O::G_OR
                if ty != Type::I1
                    && s.flags(inst).contains(InstFlags::DISJOINT)
                    && s.int(s.value(inst, 2)).is_some() =>
            {
                self.add(s, result.into(), s.pair(inst));
            }
            O::G_SUB => match (s.int(input), s.value(inst, 2)) {
                (Some(0), b) => _ = emit!(s, NEG, result, b),
                (Some(number), b) if is_short(number) => _ = emit!(s, SUBFIC, result, b, number),
                (_, b) => _ = emit!(s, SUBF, result, b, input),
            },
            O::G_AND | O::G_OR | O::G_XOR => logic(s, inst),
            O::G_MUL => match s.pair_with_constant_last(inst) {
                [a, b] if let Some(factor) = s.int(b).filter(|&factor| is_short(factor)) => {
                    _ = emit!(s, MULLI, result, a, factor)
                }
                [a, b] => _ = emit!(s, by_width(MULLW, ty), result, a, b),
            },
            O::G_SMULH => _ = s.emit_in_place_of(inst, by_width(MULHW, ty)),
            O::G_UMULH => _ = s.emit_in_place_of(inst, by_width(MULHWU, ty)),
            O::G_SDIV | O::G_UDIV | O::G_SREM | O::G_UREM => self.divide(s, inst),
            O::G_ASHR if let Some(count) = s.int(s.value(inst, 2)) => {
                emit!(s, by_width(SRAWI, ty), result, input, count & i64::from(ty.bits() - 1));
            }
            O::G_SHL => _ = s.emit_in_place_of(inst, by_width(SLW, ty)),
            O::G_LSHR => _ = s.emit_in_place_of(inst, by_width(SRW, ty)),
            O::G_ASHR => _ = s.emit_in_place_of(inst, by_width(SRAW, ty)),
            O::G_ROTL | O::G_ROTR => {
                let count = s.low_bits_of_count(s.value(inst, 2), ty.bits());
                let count = if opcode == O::G_ROTL { count } else { s.compute(NEG, ty, &[count.into()]) };
                emit!(s, by_width(ROTLW, ty), result, input, count);
            }
            O::G_ADD_WIDE | O::G_SUB_WIDE => {
                let [first, second] = if opcode == O::G_ADD_WIDE { [ADDC, ADDE] } else { [SUBFC, SUBFE] };
                let [a_low, a_high, b_low, b_high] = [2, 3, 4, 5].map(|index| s.register(s.value(inst, index)));
                emit!(s, first, result, b_low, a_low);
                emit!(s, second, input, b_high, a_high);
            }
            O::G_BSWAP if self.load_reversed(s, result, input) => {}
            O::G_BSWAP => rotate::swap_bytes(s, result, input),
            O::G_CTLZ => _ = s.emit_in_place_of(inst, by_width(CNTLZW, ty)),
            O::G_CTTZ => _ = s.emit_in_place_of(inst, by_width(CNTTZW, ty)),
            O::G_CTPOP => _ = s.emit_in_place_of(inst, by_width(POPCNTW, ty)),
            _ => return false,
        }
        true
    }

    /// The word whose sign extension the shift `inst` moves, and by how much.
    fn shifted_word(&self, s: &Selector<'_>, inst: Inst) -> Option<(VReg, i64)> {
        let word = s.value(s.foldable(s.value(inst, 1), Opcode::G_SEXT)?, 1);
        let count = s.int(s.value(inst, 2))? & 63;
        (self.is_power9 && s.ty(word) == Type::I32 && s.defined_by(word, Opcode::G_LOAD).is_none())
            .then_some((word, count))
    }

    pub(super) fn add(&self, s: &mut Selector<'_>, result: Reg, [a, b]: [VReg; 2]) {
        let fused = |product, other| Some((s.pair(s.foldable(product, Opcode::G_MUL)?), other));
        match s.int(b).map(split_offset) {
            Some((0, low)) => emit!(s, ADDI, result, a, low),
            Some((high, 0)) if is_short(high) => emit!(s, ADDIS, result, a, high),
            Some((high, low)) if is_short(high) => {
                emit!(s, ADDI, result, s.compute(ADDIS, Type::I64, &[a.into(), high.into()]), low)
            }
            _ if let Some(([x, y], addend)) = fused(a, b).or(fused(b, a)).filter(|_| self.is_power9) => {
                emit!(s, MADDLD, result, x, y, addend)
            }
            _ => emit!(s, ADD, result, a, b),
        };
    }

    fn divide(&self, s: &mut Selector<'_>, inst: Inst) {
        let (kind, result) = (s.opcode(inst).index() - Opcode::G_SDIV.index(), s.value(inst, 0));
        let (ty, is_remainder) = (s.ty(result), kind >= 2);
        let [a, b] = s.pair(inst).map(|value| s.register(value));
        if is_remainder && !self.is_power9 {
            let quotient = s.compute(by_width([DIVW, DIVWU][kind - 2], ty), ty, &[a.into(), b.into()]);
            emit!(s, SUBF, result, s.compute(by_width(MULLW, ty), ty, &[quotient.into(), b.into()]), a);
        } else {
            emit!(s, by_width([DIVW, DIVWU, MODSW, MODUW][kind], ty), result, a, b);
        }
    }
}

/// The value of which `value` is the complement, if nothing else needs that.
fn complemented(s: &Selector<'_>, value: VReg) -> Option<VReg> {
    let [inner, ones] = s.pair_with_constant_last(s.foldable(value, Opcode::G_XOR)?);
    (s.int(ones) == Some(-1)).then_some(inner)
}

fn logic(s: &mut Selector<'_>, inst: Inst) {
    let (result, [a, b]) = (s.value(inst, 0), s.pair_with_constant_last(inst));
    let (ty, kind) = (s.ty(result), s.opcode(inst).index() - Opcode::G_AND.index());
    let (plain, with_number) = (AND.after(kind), [ANDI_RECORD, ORI, XORI][kind]);
    let keeps_truth = plain == AND || ty != Type::I1;
    let with_complement = |kept, other| Some((kept, complemented(s, other).filter(|_| keeps_truth)?));
    if plain == XOR
        && ty == Type::I1
        && s.use_count(a) == 1
        && let Some((_, condition, inputs)) = s.comparison(result)
    {
        compare::set(s, result, (condition, inputs));
        return;
    }
    match s.int(b).map(|mask| ty.zero_extend(mask) as i64) {
        _ if plain == XOR && ty != Type::I1 && s.int(b) == Some(-1) => {
            let rows = [(Opcode::G_AND, NAND), (Opcode::G_OR, NOR), (Opcode::G_XOR, EQV)];
            let inner = rows.into_iter().find_map(|(opcode, row)| Some((row, s.pair(s.foldable(a, opcode)?))));
            let (row, [x, y]) = inner.unwrap_or((NOR, [a, a]));
            emit!(s, row, result, x, y)
        }
        Some(mask @ 0..=0xffff) => emit!(s, with_number, result, a, mask),
        Some(mask @ 0..=0xffff_ffff) if mask as u16 == 0 => emit!(s, with_number.after(1), result, a, mask >> 16),
        _ if let Some((x, y)) = with_complement(a, b).or(with_complement(b, a)) => {
            emit!(s, [ANDC, ORC, EQV][kind], result, x, y)
        }
        _ => emit!(s, plain, result, a, b),
    };
}

fn sign_extend(s: &mut Selector<'_>, result: VReg, input: VReg) {
    let bits = s.ty(input).bits();
    emit!(s, if bits == 1 { NEG } else { EXTSB.after(bits.ilog2() as usize - 3) }, result, input);
}

/// `value`, extended if it has fewer than 32 bits.
pub(crate) fn extended(s: &mut Selector<'_>, value: VReg, is_signed: bool) -> VReg {
    let first = if is_signed { EXTSB } else { KEEP_8 };
    match s.ty(value).bytes() {
        bytes @ (1 | 2) => s.compute(first.after(bytes as usize - 1), Type::I32, &[value.into()]),
        _ => value,
    }
}
