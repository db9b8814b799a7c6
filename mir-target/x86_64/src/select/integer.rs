//! Integer arithmetic, extensions and bit counts.

use mir_core::{Inst, InstFlags, Opcode, Operand, Type, VReg};

use super::address::{Address, emit_folding};
use super::shift::funnel_shift;
use super::{compare, exact_bits, immediate, register_bits};
use crate::features::Features;
use crate::registers::*;
use crate::sizes::*;
use crate::table::*;
use crate::target::X86;
use mir_target_api::widths::Family;
use mir_target_api::{Selector, emit};

/// The instruction for a generic operation that takes a register, an immediate or memory.
pub(super) fn arithmetic_family(opcode: Opcode) -> Option<Binary> {
    Some(match opcode {
        Opcode::G_ADD | Opcode::G_SADDO | Opcode::G_UADDO => ADD,
        Opcode::G_SUB | Opcode::G_SSUBO | Opcode::G_USUBO => SUB,
        Opcode::G_AND => AND,
        Opcode::G_OR => OR,
        Opcode::G_XOR => XOR,
        _ => return None,
    })
}

/// Emits `result = a op b` on `bits` bits, with `b` as an immediate or from memory if it can be.
fn arithmetic(s: &mut Selector<'_>, family: Binary, bits: u32, result: VReg, [a, b]: [VReg; 2]) {
    match immediate(s, b) {
        Some(number) => emit!(s, sized(family.on_immediate, bits), result, a, number),
        None => emit_folding(s, sized(family.on_register, bits), &[result.into(), a.into(), b.into()], 2),
    };
}

impl X86 {
    pub(super) fn select_integer(&self, s: &mut Selector<'_>, inst: Inst) -> bool {
        use Opcode as O;
        let (opcode, result) = (s.opcode(inst), s.value(inst, 0));
        let ty = s.ty(result);
        match opcode {
            O::G_ADD => add(s, result, s.pair_with_constant_last(inst)),
            O::G_OR if ty != Type::I1 && s.flags(inst).contains(InstFlags::DISJOINT) => {
                add(s, result, s.pair_with_constant_last(inst));
            }
            O::G_SUB => subtract(s, result, s.pair(inst)),
            O::G_AND | O::G_OR | O::G_XOR => logic(s, inst),
            O::G_MUL => multiply(s, result, s.pair_with_constant_last(inst)),
            O::G_SDIV | O::G_UDIV | O::G_SREM | O::G_UREM => divide(s, inst),
            O::G_SHL | O::G_LSHR | O::G_ASHR | O::G_ROTL | O::G_ROTR => self.shift(s, inst),
            O::G_FSHL | O::G_FSHR => funnel_shift(s, inst),
            O::G_ZEXT | O::G_SEXT => extend(s, inst),
            O::G_TRUNC => _ = emit!(s, AND32ri, result, s.value(inst, 1), 1),
            O::G_SMULH | O::G_UMULH | O::G_UMUL_WIDE | O::G_UMULO => multiply_wide(s, inst),
            O::G_SADDO | O::G_UADDO | O::G_SSUBO | O::G_USUBO | O::G_SMULO => with_overflow(s, inst),
            O::G_ADD_WIDE | O::G_SUB_WIDE => {
                let [first, second] = if opcode == O::G_ADD_WIDE { [ADD, ADC] } else { [SUB, SBB] };
                arithmetic(s, first, 64, result, [s.value(inst, 2), s.value(inst, 4)]);
                arithmetic(s, second, 64, s.value(inst, 1), [s.value(inst, 3), s.value(inst, 5)]);
            }
            O::G_ABS => {
                let input = s.register(s.value(inst, 1));
                let negated = s.compute([NEG32r, NEG64r].by_width(ty), ty, &[input.into()]);
                emit!(s, [CMOV32rr, CMOV64rr].by_width(ty), result, negated, input, cc::S);
            }
            O::G_BSWAP if ty == Type::I16 => _ = emit!(s, ROL16ri, result, s.value(inst, 1), 8),
            O::G_BSWAP => _ = emit!(s, [BSWAP32r, BSWAP64r].by_width(ty), result, s.value(inst, 1)),
            O::G_CTPOP | O::G_CTLZ | O::G_CTTZ => self.count_bits(s, inst),
            _ => return false,
        }
        true
    }

    fn count_bits(&self, s: &mut Selector<'_>, inst: Inst) {
        let (opcode, result, input) = (s.opcode(inst), s.value(inst, 0), s.value(inst, 1));
        let (ty, may_be_zero) = (s.ty(result), !s.flags(inst).contains(InstFlags::ZERO_IS_POISON));
        let direct = match opcode {
            Opcode::G_CTPOP => Some([POPCNT32rr, POPCNT64rr]),
            Opcode::G_CTLZ => self.has(Features::LZCNT).then_some([LZCNT32rr, LZCNT64rr]),
            // An older processor reads this encoding as `bsf`, which differs only for zero.
            _ => (self.has(Features::BMI) || !may_be_zero).then_some([TZCNT32rr, TZCNT64rr]),
        };
        if let Some(direct) = direct {
            emit_folding(s, direct.by_width(ty), &[result.into(), input.into()], 1);
            return;
        }
        let (is_leading, bits) = (opcode == Opcode::G_CTLZ, i64::from(ty.bits()));
        let search = if is_leading { [BSR32rr, BSR64rr] } else { [BSF32rr, BSF64rr] };
        let mut place = s.compute(search.by_width(ty), ty, &[input.into()]);
        if may_be_zero {
            let for_zero = s.new_int(ty, if is_leading { 2 * bits - 1 } else { bits });
            place = s.compute(CMOV32rr, ty, &[for_zero.into(), place.into(), cc::NE.into()]);
        }
        if is_leading { _ = emit!(s, XOR32ri, result, place, bits - 1) } else { s.copy(result, place) }
    }
}

fn add(s: &mut Selector<'_>, result: VReg, [a, b]: [VReg; 2]) {
    let ty = s.ty(result);
    let scale = |s: &Selector<'_>, term: VReg| match s.use_count(term) {
        1 | 2 => s.scaled_here(term, 3),
        _ => (term, 0),
    };
    let peel = |s: &Selector<'_>, term: VReg| {
        let step = s.foldable_terms(term).and_then(|[inner, step]| Some((inner, immediate(s, step)?)));
        step.unwrap_or((term, 0))
    };
    let is_plain = |s: &Selector<'_>, terms: &[VReg; 2]| {
        terms.iter().all(|&term| s.int(term).is_none() && s.foldable_load(term).is_none())
    };
    let address = match immediate(s, b) {
        Some(offset) => match (s.foldable_terms(a).filter(|terms| is_plain(s, terms)), scale(s, a)) {
            (Some(terms), _) => Some(Address::of_sum(s, terms, offset, scale, peel)),
            (None, (index, 1)) => Some(Address::new(index, Some(index), 0, offset)),
            (None, (index, shift @ 2..)) => Some(Address::new(Operand::None, Some(index), shift, offset)),
            _ => None,
        },
        None if s.int(b).is_some() => None,
        None => Some(Address::of_sum(s, [a, b], 0, scale, peel)),
    };
    match address.filter(Address::is_compound) {
        Some(address) => _ = address.emit(s, [LEA32r, LEA64r].by_width(ty), &[result.into()], &[], None),
        None if matches!(s.int(b), Some(128 | 0x8000_0000)) && ty.bits() >= 32 => {
            emit!(s, [SUB32ri, SUB64ri].by_width(ty), result, a, -s.int(b).unwrap_or_default());
        }
        None => arithmetic(s, ADD, register_bits(ty), result, [a, b]),
    }
}

fn subtract(s: &mut Selector<'_>, result: VReg, [a, b]: [VReg; 2]) {
    let ty = s.ty(result);
    match s.int(a) {
        Some(0) => _ = emit!(s, [NEG32r, NEG64r].by_width(ty), result, b),
        _ => arithmetic(s, SUB, register_bits(ty), result, [a, b]),
    }
}

fn logic(s: &mut Selector<'_>, inst: Inst) {
    let (opcode, result, [a, b]) = (s.opcode(inst), s.value(inst, 0), s.pair_with_constant_last(inst));
    let ty = s.ty(result);
    let family = arithmetic_family(opcode).expect("logic has a family");
    let with_input = [result.into(), a.into()];
    match (opcode, s.int(b).map(|mask| ty.zero_extend(mask))) {
        (Opcode::G_XOR, Some(1)) if ty == Type::I1 && s.use_count(a) == 1 && s.comparison(result).is_some() => {
            let test = compare::test(s, result);
            test.set(s, result);
        }
        _ if ty == Type::I1 => arithmetic(s, family, 32, result, [a, b]),
        (Opcode::G_XOR, _) if s.int(b) == Some(-1) => _ = emit!(s, [NOT32r, NOT64r].by_width(ty), result, a),
        (Opcode::G_AND, Some(0xff)) => _ = emit_folding(s, MOVZX32rr8, &with_input, 1),
        (Opcode::G_AND, Some(0xffff)) => _ = emit_folding(s, MOVZX32rr16, &with_input, 1),
        (Opcode::G_AND, Some(0xffff_ffff)) => _ = emit_folding(s, MOV32rr, &with_input, 1),
        (Opcode::G_AND, Some(mask @ ..0x1_0000_0000)) if ty.bits() >= 32 || mask < 0x80 => {
            emit!(s, AND32ri, result, a, i64::from(mask as i32));
        }
        _ if ty.bits() < 32 && (s.foldable_load(a).or(s.foldable_load(b))).is_some() && s.int(b).is_none() => {
            arithmetic(s, family, ty.bits(), result, [a, b]);
        }
        _ => arithmetic(s, family, register_bits(ty), result, [a, b]),
    }
}

fn multiply(s: &mut Selector<'_>, result: VReg, [a, b]: [VReg; 2]) {
    let ty = s.ty(result);
    let Some(factor) = immediate(s, b) else {
        emit_folding(s, [IMUL32rr, IMUL64rr].by_width(ty), &[result.into(), a.into(), b.into()], 2);
        return;
    };
    let doublings = factor.trailing_zeros() % 64;
    match factor >> doublings {
        1 if doublings > 0 => _ = emit!(s, [SHL32ri, SHL64ri].by_width(ty), result, a, i64::from(doublings)),
        3 | 5 | 9 if doublings == 0 => {
            let a = s.register(a);
            Address::new(a, Some(a), factor.ilog2(), 0).emit(
                s,
                [LEA32r, LEA64r].by_width(ty),
                &[result.into()],
                &[],
                None,
            );
        }
        _ => _ = emit_folding(s, [IMUL32rri, IMUL64rri].by_width(ty), &[result.into(), a.into(), factor.into()], 1),
    }
}

/// One instruction gives quotient and remainder, so the later of such a pair hands its result to the earlier.
fn divide(s: &mut Selector<'_>, inst: Inst) {
    use Opcode as O;
    /// How many instructions back the other of the pair is looked for.
    const WINDOW: usize = 8;
    let (result, [a, b]) = (s.value(inst, 0), s.pair(inst));
    let (ty, other_result) = (s.ty(result), s.extra_result(inst));
    let (partner, is_signed, registers) = match s.opcode(inst) {
        O::G_SDIV => (O::G_SREM, true, [RAX, RDX]),
        O::G_SREM => (O::G_SDIV, true, [RDX, RAX]),
        O::G_UDIV => (O::G_UREM, false, [RAX, RDX]),
        _ => (O::G_UDIV, false, [RDX, RAX]),
    };
    let is_partner =
        |&other: &Inst| s.opcode(other) == partner && s.extra_result(other).is_none() && s.pair(other) == [a, b];
    let partner = s.insts_before(inst).take(WINDOW).find(is_partner);
    if let (Some(partner), None) = (partner, other_result) {
        s.ask_for_extra_result(partner, result);
        return;
    }
    let b = s.register(b);
    s.copy(RAX, a);
    if is_signed {
        emit!(s, [CDQ, CQO].by_width(ty));
    } else {
        emit!(s, MOV32ri, RDX, 0);
    }
    emit!(s, if is_signed { [IDIV32r, IDIV64r] } else { [DIV32r, DIV64r] }.by_width(ty), b);
    for (value, register) in [Some(result), other_result].into_iter().zip(registers) {
        if let Some(value) = value.filter(|&value| s.is_needed(value)) {
            s.copy(value, register);
        }
    }
}

fn multiply_wide(s: &mut Selector<'_>, inst: Inst) {
    let (opcode, first) = (s.opcode(inst), s.value(inst, 0));
    let inputs = s.operands(inst).len() - 2;
    let [a, b] = [s.value(inst, inputs), s.value(inst, inputs + 1)];
    let (a, b) = if s.constant(b).is_some() { (b, s.register(a)) } else { (a, b) };
    s.copy(RAX, a);
    emit!(s, if opcode == Opcode::G_SMULH { [IMUL32r, IMUL64r] } else { [MUL32r, MUL64r] }.by_width(s.ty(first)), b);
    if s.is_needed(first) {
        s.copy(first, if inputs == 1 { RDX } else { RAX });
    }
    match opcode {
        Opcode::G_UMUL_WIDE => s.copy(s.value(inst, 1), RDX),
        Opcode::G_UMULO => _ = emit!(s, SETCCr, s.value(inst, 1), cc::O),
        _ => {}
    }
}

fn with_overflow(s: &mut Selector<'_>, inst: Inst) {
    let (opcode, [result, overflow, a, b]) = (s.opcode(inst), [0, 1, 2, 3].map(|index| s.value(inst, index)));
    let ty = s.ty(result);
    match arithmetic_family(opcode) {
        Some(family) => arithmetic(s, family, ty.bits(), result, [a, b]),
        None => _ = emit_folding(s, [IMUL32rr, IMUL64rr].by_width(ty), &[result.into(), a.into(), b.into()], 2),
    }
    emit!(s, SETCCr, overflow, if matches!(opcode, Opcode::G_UADDO | Opcode::G_USUBO) { cc::B } else { cc::O });
}

fn extend(s: &mut Selector<'_>, inst: Inst) {
    let (result, input) = (s.value(inst, 0), s.value(inst, 1));
    let (to, from) = (s.ty(result), s.ty(input));
    let is_signed = s.opcode(inst) == Opcode::G_SEXT;
    if is_signed && from == Type::I1 {
        let one = s.compute(MOVZX32rr8, to, &[input.into()]);
        emit!(s, [NEG32r, NEG64r].by_width(to), result, one);
        return;
    }
    if !(is_signed && s.extend_in_load(result, input)) {
        emit_folding(s, extension(to, from, is_signed), &[result.into(), input.into()], 1);
    }
}

/// The row that extends a register.
pub(super) fn extension(to: Type, from: Type, is_signed: bool) -> Opcode {
    match (exact_bits(from), is_signed, to == Type::I64) {
        (8, false, _) => MOVZX32rr8,
        (16, false, _) => MOVZX32rr16,
        (_, false, _) => MOV32rr,
        (8, true, false) => MOVSX32rr8,
        (16, true, false) => MOVSX32rr16,
        (8, true, true) => MOVSX64rr8,
        (16, true, true) => MOVSX64rr16,
        _ => MOVSX64rr32,
    }
}
