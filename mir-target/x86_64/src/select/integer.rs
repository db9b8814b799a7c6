//! Integer sums, logic, extensions and bit counts.

use mir_core::{Inst, InstFlags, Opcode, Operand, Type, VReg};

use super::address::{Address, LARGEST_SHIFT, emit_folding};
use super::multiply::{divide, multiply, multiply_wide};
use super::shift::funnel_shift;
use super::{compare, exact_bits, immediate, register_bits};
use crate::features::Features;
use crate::sizes::*;
use crate::table::*;
use crate::target::X86;
use mir_target_api::opcode_families::Family;
use mir_target_api::{Selector, emit};

/// The instruction for a generic operation that takes a register, an immediate or memory.
fn arithmetic_family(opcode: Opcode) -> Option<Binary> {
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
            O::G_AND | O::G_XOR if self.select_with_mask(s, result) => {}
            O::G_AND | O::G_OR | O::G_XOR => logic(s, inst),
            O::G_MUL => multiply(s, result, s.pair_with_constant_last(inst)),
            O::G_SDIV | O::G_UDIV | O::G_SREM | O::G_UREM => divide(s, inst),
            O::G_SHL | O::G_LSHR | O::G_ASHR | O::G_ROTL | O::G_ROTR => self.shift(s, inst),
            O::G_FSHL | O::G_FSHR => funnel_shift(s, inst),
            O::G_ZEXT | O::G_SEXT => extend(s, inst),
            // Only a truncation to a truth value changes bits.
            O::G_TRUNC => _ = emit!(s, AND32ri, result, s.value(inst, 1), 1),
            O::G_SMULH | O::G_UMULH | O::G_UMUL_WIDE | O::G_UMULO => multiply_wide(s, inst),
            O::G_SADDO | O::G_UADDO | O::G_SSUBO | O::G_USUBO | O::G_SMULO => with_overflow(s, inst),
            O::G_ADD_WIDE | O::G_SUB_WIDE => {
                let [first, second] = if opcode == O::G_ADD_WIDE { [ADD, ADC] } else { [SUB, SBB] };
                arithmetic(s, first, 64, result, [s.value(inst, 2), s.value(inst, 4)]);
                arithmetic(s, second, 64, s.value(inst, 1), [s.value(inst, 3), s.value(inst, 5)]);
            }
            O::G_ABS => {
                // The negation sets the sign flag where the input was positive.
                let input = s.register(s.value(inst, 1));
                let negated = s.compute([NEG32r, NEG64r].by_width(ty), ty, &[input.into()]);
                emit!(s, [CMOV32rr, CMOV64rr].by_width(ty), result, negated, input, cc::S);
            }
            O::G_BSWAP => self.swap_bytes_of_integer(s, result, s.value(inst, 1)),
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
        // A scan gives the place of the bit, and sets the zero flag if there is none. The leading zeros are
        // `bits - 1 - place`, which is an exclusive or; that makes `bits` of `2 * bits - 1`.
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
    match (as_address(s, [a, b]).filter(Address::is_compound), s.int(b)) {
        (Some(address), _) => _ = address.emit(s, [LEA32r, LEA64r].by_width(ty), &[result.into()], &[], None),
        // Only their negations fit an immediate of 8 and of 32 bits.
        (None, Some(number @ (0x80 | 0x8000_0000))) if ty.bits() >= 32 => {
            emit!(s, [SUB32ri, SUB64ri].by_width(ty), result, a, -number);
        }
        (None, _) => arithmetic(s, ADD, register_bits(ty), result, [a, b]),
    }
}

/// The sum `a + b` as the operand of a `lea`, with the shifts and further terms that it can take in.
fn as_address(s: &mut Selector<'_>, [a, b]: [VReg; 2]) -> Option<Address> {
    // Repeating a shift in two sums saves the shift, but in more it keeps the input alive for too long.
    let scale = |s: &Selector<'_>, term: VReg| match s.use_count(term) {
        1 | 2 => s.scaled_here(term, LARGEST_SHIFT),
        _ => (term, 0),
    };
    let peel = |s: &Selector<'_>, term: VReg| match s.foldable_terms(term) {
        Some([inner, step]) if let Some(step) = immediate(s, step) => (inner, step),
        _ => (term, 0),
    };
    let Some(offset) = immediate(s, b) else {
        return s.int(b).is_none().then(|| Address::of_sum(s, [a, b], 0, scale, peel));
    };
    // A load is better folded into an `add`.
    let needs_register = |term: VReg| s.int(term).is_none() && s.foldable_load(term).is_none();
    match (s.foldable_terms(a), scale(s, a)) {
        (Some(terms), _) if terms.into_iter().all(needs_register) => {
            Some(Address::of_sum(s, terms, offset, scale, peel))
        }
        // An address without a base has an offset of four bytes.
        (_, (index, 1)) => Some(Address::new(index, Some(index), 0, offset)),
        (_, (index, shift @ 2..)) => Some(Address::new(Operand::None, Some(index), shift, offset)),
        _ => None,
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
        // A negated comparison is the opposite comparison.
        (Opcode::G_XOR, Some(1)) if ty == Type::I1 && s.use_count(a) == 1 && s.comparison(result).is_some() => {
            let test = compare::test(s, result);
            test.set(s, result);
        }
        _ if ty == Type::I1 => arithmetic(s, family, 32, result, [a, b]),
        (Opcode::G_XOR, _) if s.int(b) == Some(-1) => _ = emit!(s, [NOT32r, NOT64r].by_width(ty), result, a),
        // An extension needs no copy of its input, and no immediate.
        (Opcode::G_AND, Some(0xff)) => _ = emit_folding(s, MOVZX32rr8, &with_input, 1),
        (Opcode::G_AND, Some(0xffff)) => _ = emit_folding(s, MOVZX32rr16, &with_input, 1),
        (Opcode::G_AND, Some(0xffff_ffff)) => _ = emit_folding(s, MOV32rr, &with_input, 1),
        (Opcode::G_AND, Some(mask @ ..0x1_0000_0000)) if ty.bits() >= 32 || mask < 0x80 => {
            emit!(s, AND32ri, result, a, i64::from(mask as i32));
        }
        // Memory can be read only at its own width.
        _ if ty.bits() < 32 && (s.foldable_load(a).or(s.foldable_load(b))).is_some() && s.int(b).is_none() => {
            arithmetic(s, family, ty.bits(), result, [a, b]);
        }
        _ => arithmetic(s, family, register_bits(ty), result, [a, b]),
    }
}

fn with_overflow(s: &mut Selector<'_>, inst: Inst) {
    let [result, overflow, a, b] = [0, 1, 2, 3].map(|index| s.value(inst, index));
    let (opcode, ty) = (s.opcode(inst), s.ty(result));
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
