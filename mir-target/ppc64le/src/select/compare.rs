//! Comparisons, and the truth values and selects that come from condition bits.

use mir_core::{Condition, Inst, Opcode, Operand, Type, VReg};
use smallvec::SmallVec;

use super::{inputs_of, rotate, tree_if};
use crate::registers::*;
use crate::table::*;
use mir_target_api::Tree::{And, Int, Or, Trunc};
use mir_target_api::opcode_families::Family;
use mir_target_api::{Selector, emit};

/// A condition bit, and whether a truth value holds when it is set or when it is clear.
#[derive(Clone, Copy)]
pub(super) struct Test {
    pub(super) bit: Operand,
    pub(super) if_set: bool,
}

impl Test {
    /// The equal bit of field 0, as the last instruction left it.
    pub(super) fn of_record(s: &mut Selector<'_>, if_set: bool) -> Self {
        let bit = s.new_vreg(BIT);
        s.copy(bit, condition_bit(EQUAL));
        Self { bit: bit.into(), if_set }
    }

    fn negated_if(self, is_negated: bool) -> Self {
        Self { if_set: self.if_set != is_negated, ..self }
    }

    /// Emits the truth value.
    pub(super) fn set(self, s: &mut Selector<'_>, result: VReg) {
        let arms = [1, 0].map(|number| s.new_int(Type::I64, number));
        self.choose(s, result, arms);
    }

    /// The arms of a select, the one for a set bit first.
    fn ordered(self, [then, otherwise]: [VReg; 2]) -> [VReg; 2] {
        if self.if_set { [then, otherwise] } else { [otherwise, then] }
    }

    /// Emits a select between integers.
    fn choose(self, s: &mut Selector<'_>, result: VReg, arms: [VReg; 2]) {
        let [if_set, if_clear] = self.ordered(arms);
        // The first arm of `isel` can be zero without a register.
        let if_set = if s.int(if_set) == Some(0) { ZERO.into() } else { Operand::from(if_set) };
        emit!(s, ISEL, result, if_set, if_clear, self.bit);
    }

    /// Emits the test that both hold. The instructions take in a negation of their second input, or of both.
    fn and(self, s: &mut Selector<'_>, other: Self) -> Self {
        let (row, first, second) = match (self.if_set, other.if_set) {
            (true, true) => (CRAND, self, other),
            (true, false) => (CRANDC, self, other),
            (false, true) => (CRANDC, other, self),
            (false, false) => (CRNOR, other, self),
        };
        let bit = s.new_vreg(BIT);
        emit!(s, row, bit, first.bit, second.bit);
        Self { bit: bit.into(), if_set: true }
    }
}

/// Emits what puts the truth value `value` into a condition bit.
pub(super) fn test(s: &mut Selector<'_>, value: VReg) -> Test {
    const DEEPEST_LOGIC: u32 = 3;
    test_within(s, value, DEEPEST_LOGIC)
}

/// The same, with at most `depth` levels of logic done on condition bits.
fn test_within(s: &mut Selector<'_>, value: VReg, depth: u32) -> Test {
    if let Some((_, condition, inputs)) = s.comparison(value) {
        return compare(s, condition, inputs);
    }
    let (value, is_negated) = s.without_negation(value);
    let source = match tree_if(s, value, &[Opcode::G_AND, Opcode::G_OR, Opcode::G_TRUNC]) {
        Some(logic @ (And(node, ..) | Or(node, ..))) if depth > 0 => {
            // `a | b` is `!(!a & !b)`.
            let is_or = matches!(logic, Or(..));
            let [a, b] = inputs_of(s, node).map(|input| test_within(s, input, depth - 1).negated_if(is_or));
            return a.and(s, b).negated_if(is_or != is_negated);
        }
        // Only the low bit is tested, so a truncation need not clear the others.
        Some(Trunc(_, wide)) => wide.value(),
        _ => value,
    };
    let bit = s.new_vreg(BIT);
    emit!(s, LOW_BIT, bit, source, 1);
    Test { bit: bit.into(), if_set: !is_negated }
}

/// The bits of a field of which one is set if `condition` holds. Of two opposite conditions, only one has such bits.
fn bits_for(condition: Condition) -> Option<&'static [usize]> {
    use Condition::*;
    Some(match condition {
        Eq | FOeq => &[EQUAL],
        Slt | Ult | FOlt => &[LESS],
        Sgt | Ugt | FOgt => &[GREATER],
        FUno => &[UNORDERED],
        FOne => &[LESS, GREATER],
        FOle => &[LESS, EQUAL],
        FOge => &[GREATER, EQUAL],
        _ => return None,
    })
}

fn compare(s: &mut Selector<'_>, condition: Condition, [a, b]: [VReg; 2]) -> Test {
    // `andi.` compares its own result with zero.
    if condition.is_equality()
        && s.int(b) == Some(0)
        && let Some(&And(node, bits, &Int(_, mask @ 0..=0xffff))) = tree_if(s, a, &[Opcode::G_AND])
    {
        s.compute(ANDI_RECORD, node.ty, &[bits.into(), mask.into()]);
        return Test::of_record(s, condition == Condition::Eq);
    }
    let field = compare_into_field(s, condition, [a, b]);
    let (bits, if_set) = match bits_for(condition) {
        Some(bits) => (bits, true),
        None => (bits_for(condition.inverse()).expect("one of each opposite pair is listed"), false),
    };
    if let &[first, second] = bits {
        let either = s.new_vreg(BIT);
        emit!(s, CROR, either, bit_of(field, first), bit_of(field, second));
        return Test { bit: either.into(), if_set };
    }
    Test { bit: bit_of(field, bits[0]), if_set }
}

/// Emits the instruction that compares as `condition` needs, and returns its field.
fn compare_into_field(s: &mut Selector<'_>, condition: Condition, [a, b]: [VReg; 2]) -> VReg {
    let ty = s.ty(a);
    let field = s.new_vreg(FIELD);
    match s.int(b) {
        _ if condition.is_float() => emit!(s, FCMPU, field, a, b),
        Some(number) if is_short(number) && (condition.is_equality() || condition.is_signed()) => {
            emit!(s, [CMPWI, CMPDI].by_width(ty), field, a, number)
        }
        _ if condition.is_signed() => emit!(s, [CMPW, CMPD].by_width(ty), field, a, b),
        Some(number @ 0..=0xffff) => emit!(s, [CMPLWI, CMPLDI].by_width(ty), field, a, number),
        _ => emit!(s, [CMPLW, CMPLD].by_width(ty), field, a, b),
    };
    field
}

/// Emits the truth value of a comparison. Two kinds need no condition bit.
pub(super) fn set(s: &mut Selector<'_>, result: VReg, condition: Condition, [a, b]: [VReg; 2]) {
    let ty = s.ty(a);
    match (condition, s.int(b)) {
        // That is the sign bit.
        (Condition::Slt, Some(0)) => rotate::shift_right(s, result, a, ty.bits(), ty.bits() - 1),
        // Only zero has as many leading zeros as bits, and only that count has its top bit set.
        (Condition::Eq, number) => {
            let difference = if number == Some(0) { a } else { s.compute(XOR, ty, &[a.into(), b.into()]) };
            let zeros = s.compute([CNTLZW, CNTLZD].by_width(ty), ty, &[difference.into()]);
            rotate::shift_right(s, result, zeros, 32, ty.bits().ilog2());
        }
        _ => compare(s, condition, [a, b]).set(s, result),
    }
}

/// Emits a `G_SELECT` on one truth value: `isel` for integers, and for others a pseudo-instruction that will branch.
pub(super) fn select(s: &mut Selector<'_>, inst: Inst) {
    const LONGEST_RUN: usize = 16;
    let (result, condition) = (s.value(inst, 0), s.value(inst, 1));
    if s.ty(result).is_int() {
        let arms = [2, 3].map(|index| s.value(inst, index));
        return test(s, condition).choose(s, result, arms);
    }
    // Selects on one condition share a branch if nothing comes between them, so all are emitted with the last.
    let shares = |&other: &Inst| {
        s.opcode(other) == Opcode::G_SELECT && s.value(other, 1) == condition && !s.ty(s.value(other, 0)).is_int()
    };
    let earlier = std::iter::once(inst).chain(s.insts_before(inst));
    let run: SmallVec<[Inst; 4]> = earlier.take_while(shares).take(LONGEST_RUN).collect();
    let mut selects = SmallVec::<[(VReg, [VReg; 2]); 4]>::new();
    for &select in run.iter().rev() {
        let [result, then, otherwise] = [0, 2, 3].map(|index| s.value(select, index));
        selects.push((result, [then, otherwise].map(|arm| s.register(arm))));
        if select != inst {
            // Without results it is dropped when its turn comes.
            s.rewrite(select, Opcode::IMPLICIT_DEF, &[]);
        }
    }
    let test = test(s, condition);
    for (result, arms) in selects {
        let [if_set, if_clear] = test.ordered(arms);
        let row = if s.ty(result).bits() <= 64 { SELECT_FLOAT } else { SELECT_VECTOR };
        emit!(s, row, result, if_set, if_clear, test.bit);
    }
}
