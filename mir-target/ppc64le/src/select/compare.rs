//! Comparisons, and the truth values and selects that come from condition bits.

use mir_core::{Condition, Inst, Opcode, Operand, Type, VReg};
use smallvec::SmallVec;

use super::{by_width, rotate};
use crate::registers::*;
use crate::table::*;
use mir_target_api::{Selector, emit};

/// A condition bit, and whether a truth value holds when it is set or when it is clear.
#[derive(Clone, Copy)]
pub(crate) struct Test {
    pub(super) bit: Operand,
    pub(super) if_set: bool,
}

impl Test {
    /// The equal bit of field 0, as the last instruction left it.
    pub(crate) fn of_record(s: &mut Selector<'_>, if_set: bool) -> Self {
        let bit = s.new_vreg(BIT);
        s.copy(bit, condition_bit(EQUAL));
        Self { bit: bit.into(), if_set }
    }

    fn negated_if(self, is_negated: bool) -> Self {
        Self { if_set: self.if_set != is_negated, ..self }
    }

    /// Emits the truth value.
    pub(crate) fn set(self, s: &mut Selector<'_>, result: VReg) {
        let arms = [1, 0].map(|number| s.new_int(Type::I64, number));
        self.choose(s, result, arms);
    }

    /// The arms of a select, the one for a set bit first.
    fn ordered(self, [then, otherwise]: [VReg; 2]) -> [VReg; 2] {
        if self.if_set { [then, otherwise] } else { [otherwise, then] }
    }

    fn choose(self, s: &mut Selector<'_>, result: VReg, arms: [VReg; 2]) {
        let [first, second] = self.ordered(arms);
        emit!(
            s,
            ISEL,
            result,
            if s.int(first) == Some(0) { ZERO.into() } else { Operand::from(first) },
            second,
            self.bit
        );
    }

    fn and(self, s: &mut Selector<'_>, other: Self) -> Self {
        let (a, b) = if self.if_set { (self, other) } else { (other, self) };
        let bit = s.new_vreg(BIT);
        emit!(
            s,
            if b.if_set {
                CRAND
            } else if a.if_set {
                CRANDC
            } else {
                CRNOR
            },
            bit,
            a.bit,
            b.bit
        );
        Self { bit: bit.into(), if_set: true }
    }
}

/// Emits what puts the truth value `value` into a condition bit.
pub(super) fn test(s: &mut Selector<'_>, value: VReg) -> Test {
    const DEEPEST_LOGIC: u32 = 3;
    test_within(s, value, DEEPEST_LOGIC)
}

fn test_within(s: &mut Selector<'_>, value: VReg, depth: u32) -> Test {
    if let Some((_, condition, inputs)) = s.comparison(value) {
        return compare(s, condition, inputs);
    }
    let (value, is_negated) = s.without_negation(value);
    if let Some(logic) = s.foldable(value, Opcode::G_AND).or(s.foldable(value, Opcode::G_OR)).filter(|_| depth > 0) {
        let is_or = s.opcode(logic) == Opcode::G_OR;
        let [a, b] = s.pair(logic).map(|input| test_within(s, input, depth - 1).negated_if(is_or));
        return a.and(s, b).negated_if(is_or != is_negated);
    }
    let bit = s.new_vreg(BIT);
    emit!(s, LOW_BIT, bit, s.foldable(value, Opcode::G_TRUNC).map_or(value, |def| s.value(def, 1)), 1);
    Test { bit: bit.into(), if_set: !is_negated }
}

fn compare(s: &mut Selector<'_>, condition: Condition, [a, b]: [VReg; 2]) -> Test {
    use Condition::*;
    let (ty, is_equality) = (s.ty(a), condition.is_equality());
    if let Some([bits, mask]) = s.foldable(a, Opcode::G_AND).map(|and| s.pair_with_constant_last(and))
        && let (true, Some(0), Some(mask @ 0..=0xffff)) = (is_equality, s.int(b), s.int(mask))
    {
        s.compute(ANDI_RECORD, ty, &[bits.into(), mask.into()]);
        return Test::of_record(s, condition == Eq);
    }
    let field = s.new_vreg(FIELD);
    match s.int(b) {
        _ if condition.is_float() => emit!(s, FCMPU, field, a, b),
        Some(number) if is_short(number) && (is_equality || condition.is_signed()) => {
            emit!(s, by_width(CMPWI, ty), field, a, number)
        }
        Some(number @ 0..=0xffff) if !condition.is_signed() => emit!(s, by_width(CMPLWI, ty), field, a, number),
        _ => emit!(s, by_width(if condition.is_signed() { CMPW } else { CMPLW }, ty), field, a, b),
    };
    let bits = |condition| match condition {
        Eq | FOeq => Some((EQUAL, None)),
        Slt | Ult | FOlt => Some((LESS, None)),
        Sgt | Ugt | FOgt => Some((GREATER, None)),
        FUno => Some((UNORDERED, None)),
        FOne => Some((LESS, Some(GREATER))),
        FOle => Some((LESS, Some(EQUAL))),
        FOge => Some((GREATER, Some(EQUAL))),
        _ => None,
    };
    let (first, second) = bits(condition).or(bits(condition.inverse())).expect("one of each opposite pair is listed");
    let bit = second.map_or(bit_of(field, first), |second| {
        let either = s.new_vreg(BIT);
        emit!(s, CROR, either, bit_of(field, first), bit_of(field, second));
        either.into()
    });
    Test { bit, if_set: bits(condition).is_some() }
}

/// Emits the truth value of a comparison.
pub(super) fn set(s: &mut Selector<'_>, result: VReg, (condition, [a, b]): (Condition, [VReg; 2])) -> bool {
    let ty = s.ty(a);
    match (condition, s.int(b)) {
        (Condition::Slt, Some(0)) => rotate::shift_right(s, result, a, ty.bits(), ty.bits() - 1),
        (Condition::Eq, number) => {
            let difference = if number == Some(0) { a } else { s.compute(XOR, ty, &[a.into(), b.into()]) };
            let zeros = s.compute(by_width(CNTLZW, ty), ty, &[difference.into()]);
            rotate::shift_right(s, result, zeros, 32, ty.bits().ilog2());
        }
        _ => compare(s, condition, [a, b]).set(s, result),
    }
    true
}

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
    let earlier = std::iter::successors(Some(inst), |&inst| s.previous_inst(inst));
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
        let ([first, second], is_scalar) = (test.ordered(arms), s.ty(result).bits() <= 64);
        emit!(s, if is_scalar { SELECT_FLOAT } else { SELECT_VECTOR }, result, first, second, test.bit);
    }
}
