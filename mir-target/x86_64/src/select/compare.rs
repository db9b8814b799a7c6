//! Comparisons, and the truth values and selects that come from flags.

use mir_core::{Condition, Inst, InstFlags, Opcode, Type, VReg};

use super::address::{Address, emit_folding, try_folding};
use super::{exact_bits, immediate, x87};
use crate::sizes::{CMP, TEST, sized};
use crate::table::*;
use mir_target_api::Tree::{And, Int, Lshr, Shl};
use mir_target_api::opcode_families::Family;
use mir_target_api::{Selector, Tree, emit};

/// What the flags say once a truth value has been tested.
#[derive(Clone, Copy)]
pub(super) enum Test {
    /// It holds if that condition code does.
    Code(i64),
    /// It holds if two floats were equal and ordered, or, if the flag is false, if they were not.
    FloatsEqual(bool),
}

impl Test {
    /// Emits the truth value.
    pub(super) fn set(self, s: &mut Selector<'_>, result: VReg) {
        match self {
            Self::Code(code) => emit!(s, SETCCr, result, code),
            Self::FloatsEqual(holds) => {
                let [equal, ordered] =
                    [cc::E, cc::NP].map(|code| s.compute(SETCCr, Type::I1, &[(code ^ i64::from(!holds)).into()]));
                emit!(s, if holds { AND32rr } else { OR32rr }, result, equal, ordered)
            }
        };
    }
}

/// Emits what sets the flags by the truth value `value`.
pub(super) fn test(s: &mut Selector<'_>, value: VReg) -> Test {
    if let Some((comparison, condition, inputs)) = s.comparison(value) {
        let is_only_user = s.use_count(value) == 1 && s.use_count(s.value(comparison, 0)) == 1;
        return compare(s, comparison, condition, inputs, is_only_user);
    }
    let (value, is_negated) = s.without_negation(value);
    if let Some(narrowing) = s.foldable(value, Opcode::G_TRUNC) {
        let operands = [s.value(narrowing, 1).into(), 1.into()];
        emit_folding(s, TEST8ri, &operands, 0);
    } else {
        let value = s.register(value);
        emit!(s, TEST8rr, value, value);
    }
    Test::Code(if is_negated { cc::E } else { cc::NE })
}

pub(super) fn set(s: &mut Selector<'_>, inst: Inst) -> bool {
    let (condition, inputs) = s.compared(inst);
    compare(s, inst, condition, inputs, true).set(s, s.value(inst, 0));
    true
}

/// With `may_fold`, nothing else repeats the comparison, so it may take over what only it reads.
fn compare(s: &mut Selector<'_>, comparison: Inst, condition: Condition, [a, b]: [VReg; 2], may_fold: bool) -> Test {
    if condition.is_float() {
        return compare_floats(s, condition, [a, b], s.flags(comparison).contains(InstFlags::NO_NANS), may_fold);
    }
    let bits = exact_bits(s.ty(a));
    // A comparison with zero is a `test`, which an earlier instruction may make needless.
    let (condition, number) = match (condition, immediate(s, b)) {
        (Condition::Sgt, Some(-1)) => (Condition::Sge, Some(0)),
        (Condition::Slt, Some(1)) => (Condition::Sle, Some(0)),
        other => other,
    };
    let Some(number) = number else {
        let operands = [a.into(), b.into()];
        let opcode = sized(CMP.on_register, bits);
        if !may_fold || try_folding(s, opcode, &operands, 1).or_else(|| try_folding(s, opcode, &operands, 0)).is_none()
        {
            s.emit(opcode, &operands);
        }
        return Test::Code(code_for(condition));
    };
    let code = match (condition, number) {
        (Condition::Slt, 0) => cc::S,
        (Condition::Sge, 0) => cc::NS,
        _ => code_for(condition),
    };
    if number == 0 && may_fold && s.foldable(a, Opcode::G_AND).is_some() {
        return test_bits(s, s.tree(a, 2), code);
    }
    let operands = [a.into(), number.into()];
    if !may_fold || try_folding(s, sized(CMP.on_immediate, bits), &operands, 0).is_none() {
        let a = s.register(a);
        if number == 0 {
            emit!(s, sized(TEST.on_register, bits), a, a)
        } else {
            emit!(s, sized(CMP.on_immediate, bits), a, number)
        };
    }
    Test::Code(code)
}

/// Compares the result of `and` with zero.
fn test_bits(s: &mut Selector<'_>, and: &Tree<'_>, code: i64) -> Test {
    let And(_, a, b) = *and else { unreachable!("the caller has found an `and`") };
    let single_bit = match (*a, *b) {
        (bits, Shl(_, Int(_, 1), place)) | (Shl(_, Int(_, 1), place), bits) => Some([bits.value(), place.value()]),
        (Lshr(_, bits, place), Int(_, 1)) if !matches!(place, Int(..)) => Some([bits.value(), place.value()]),
        _ => None,
    };
    let (a, b, ty) = (a.value(), b.value(), and.ty());
    let is_equality = matches!(code, cc::E | cc::NE);
    // `bt` puts the bit in the carry.
    let by_carry = Test::Code(if code == cc::E { cc::AE } else { cc::B });
    if let Some([bits, place]) = single_bit.filter(|_| is_equality) {
        emit!(s, [BT32rr, BT64rr].by_width(ty), bits, s.low_bits_of_count(place, ty.bits().max(32)));
        return by_carry;
    }
    // Only the zero flag is the same for a narrower test.
    match (s.int(b).map(|mask| ty.zero_extend(mask)).filter(|_| is_equality), immediate(s, b)) {
        (Some(mask @ ..0x100), _) => emit_folding(s, TEST8ri, &[a.into(), (mask as i64).into()], 0),
        (Some(mask @ ..0x1_0000_0000), _) => test_mask(s, a, mask as u32),
        (Some(mask), _) if mask.is_power_of_two() => {
            emit!(s, BT64ri, a, i64::from(mask.ilog2()));
            return by_carry;
        }
        (_, Some(mask)) => emit_folding(s, sized(TEST.on_immediate, exact_bits(ty)), &[a.into(), mask.into()], 0),
        _ => emit_folding(s, sized(TEST.on_register, exact_bits(ty)), &[a.into(), b.into()], 0),
    };
    Test::Code(code)
}

/// Tests a mask beyond the low byte. In memory, one that lies in a single byte needs only that byte.
fn test_mask(s: &mut Selector<'_>, value: VReg, mask: u32) -> Inst {
    let byte = mask.trailing_zeros() / 8;
    if let Some(load) = s.foldable_load(value).filter(|_| mask >> (8 * byte) < 0x100) {
        let memory = s.memory(load).map(|memory| memory.part(byte.into(), 1));
        if let Some(address) = Address::of_access(s, load).plus(byte as i32) {
            return address.emit(s, TEST8mi, &[], &[i64::from(mask >> (8 * byte)).into()], memory);
        }
    }
    emit_folding(s, TEST32ri, &[value.into(), i64::from(mask).into()], 0)
}

fn code_for(condition: Condition) -> i64 {
    use Condition::*;
    match condition {
        Eq | FUeq | FOeq => cc::E,
        Ne | FOne | FUne => cc::NE,
        Slt => cc::L,
        Sge => cc::GE,
        Sgt => cc::G,
        Sle => cc::LE,
        Ult | FUlt | FOlt => cc::B,
        Uge | FOge | FUge => cc::AE,
        Ugt | FOgt | FUgt => cc::A,
        Ule | FUle | FOle => cc::BE,
        FOrd => cc::NP,
        FUno => cc::P,
    }
}

/// An unordered comparison sets the zero, parity and carry flags, so it looks like both less and equal.
fn compare_floats(
    s: &mut Selector<'_>,
    condition: Condition,
    [a, b]: [VReg; 2],
    has_no_nans: bool,
    may_fold: bool,
) -> Test {
    use Condition::*;
    let (condition, a, b) = match condition {
        FOlt | FOle | FUgt | FUge => (condition.swapped(), b, a),
        _ => (condition, a, b),
    };
    let opcode = if s.ty(a) == Type::F32 { UCOMISSrr } else { UCOMISDrr };
    if s.ty(a) == Type::F80 {
        x87::compare(s, a, b);
    } else if may_fold {
        emit_folding(s, opcode, &[a.into(), b.into()], 1);
    } else {
        emit!(s, opcode, a, b);
    }
    match condition {
        FOeq | FUne if !has_no_nans => Test::FloatsEqual(condition == FOeq),
        _ => Test::Code(code_for(condition)),
    }
}

pub(super) fn select(s: &mut Selector<'_>, inst: Inst) {
    let [result, condition, then, otherwise] = [0, 1, 2, 3].map(|index| s.value(inst, index));
    let ty = s.ty(result);
    match (ty, s.int(then), s.int(otherwise)) {
        (Type::I1, _, Some(0)) => {
            emit!(s, AND32rr, result, condition, then);
            return;
        }
        (Type::I1, Some(-1), _) => {
            emit!(s, OR32rr, result, condition, otherwise);
            return;
        }
        (Type::F32 | Type::F64, ..) if minimum_or_maximum(s, result, condition, [then, otherwise]) => return,
        (Type::F32 | Type::F64, ..) if super::float_select::by_mask(s, inst) => return,
        _ => {}
    }
    // Constants come before the comparison, where a zero may be made by an exclusive or.
    let (then, otherwise) = (s.register(then), s.register(otherwise));
    let choose = |s: &mut Selector<'_>, result: VReg, code: i64, then: VReg, otherwise: VReg| match ty {
        _ if ty.is_int() => emit!(s, [CMOV32rr, CMOV64rr].by_width(ty), result, otherwise, then, code),
        Type::F32 => emit!(s, SELECT_SS, result, then, otherwise, code),
        Type::F64 => emit!(s, SELECT_SD, result, then, otherwise, code),
        _ => emit!(s, SELECT_V, result, then, otherwise, code),
    };
    match test(s, condition) {
        Test::Code(code) => choose(s, result, code, then, otherwise),
        Test::FloatsEqual(holds) => {
            let (equal, unequal) = if holds { (then, otherwise) } else { (otherwise, then) };
            let if_ordered = s.temporary(ty);
            choose(s, if_ordered, cc::NE, unequal, equal);
            choose(s, result, cc::P, unequal, if_ordered)
        }
    };
}

/// `minsd a, b` is `a < b ? a : b`, and `maxsd a, b` is `a > b ? a : b`, for NaNs and zeros too.
fn minimum_or_maximum(s: &mut Selector<'_>, result: VReg, test: VReg, mut arms: [VReg; 2]) -> bool {
    let Some((_, mut condition, inputs)) = s.comparison(test) else { return false };
    if matches!(condition, Condition::FUge | Condition::FUle) {
        condition = condition.inverse();
        arms.reverse();
    }
    let same = |a: VReg, b: VReg| a == b || s.ty(a) == s.ty(b) && s.int(a).is_some() && s.int(a) == s.int(b);
    if same(inputs[0], arms[1]) && same(inputs[1], arms[0]) {
        condition = condition.swapped();
    } else if !(same(inputs[0], arms[0]) && same(inputs[1], arms[1])) {
        return false;
    }
    let rows = match condition {
        // They signal on any NaN.
        _ if s.attributes.flags.contains(mir_core::FunctionFlags::STRICT_FLOAT) => return false,
        Condition::FOlt => [MINSSrr, MINSDrr],
        Condition::FOgt => [MAXSSrr, MAXSDrr],
        _ => return false,
    };
    let opcode = rows.by_width(s.ty(result));
    emit_folding(s, opcode, &[result.into(), arms[0].into(), arms[1].into()], 2);
    true
}
