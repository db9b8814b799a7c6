//! Two comparisons of the same values that are joined by an and or an or.

use mir_core::Condition::{self, Eq, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
use mir_core::{Opcode as O, Type, VReg, fold};

use super::comparisons::without_sign;
use crate::simplify::Simplifier;
use crate::simplify::operation::{NO_FLAGS, Operation, all_bits, is_word, signed_max, signed_min};

/// The numbers from `first` up to `last`, perhaps around the end of their type. It has some numbers, and lacks some.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Interval {
    ty: Type,
    first: i64,
    last: i64,
}

impl Interval {
    fn new(ty: Type, first: i64, last: i64) -> Self {
        Self { ty, first: ty.sign_extend(first), last: ty.sign_extend(last) }
    }

    /// The numbers for which `condition` holds against `number`, unless those are all or none.
    pub(super) fn of(ty: Type, condition: Condition, number: i64) -> Option<Self> {
        let (least, greatest) = if condition.is_signed() { (signed_min(ty), signed_max(ty)) } else { (0, -1) };
        match condition {
            Eq => Some(Self::new(ty, number, number)),
            Slt | Ult => (number != least).then(|| Self::new(ty, least, number.wrapping_sub(1))),
            Sgt | Ugt => (number != greatest).then(|| Self::new(ty, number.wrapping_add(1), greatest)),
            _ => Self::of(ty, condition.inverse(), number).map(Self::complement),
        }
    }

    fn complement(self) -> Self {
        Self::new(self.ty, self.last.wrapping_add(1), self.first.wrapping_sub(1))
    }

    /// The distance from its first number up to `number`.
    fn distance_to(self, number: i64) -> u64 {
        self.ty.zero_extend(number.wrapping_sub(self.first))
    }

    /// The one comparison with a constant that tests for it.
    pub(super) fn as_comparison(self) -> Option<(Condition, i64)> {
        let rest = self.complement();
        match (self.first, self.last) {
            (first, last) if first == last => Some((Eq, first)),
            _ if rest.first == rest.last => Some((Ne, rest.first)),
            (first, _) if first == signed_min(self.ty) => Some((Slt, rest.first)),
            (_, last) if last == signed_max(self.ty) => Some((Sgt, rest.last)),
            (0, _) => Some((Ult, rest.first)),
            (_, -1) => Some((Ugt, rest.last)),
            _ => None,
        }
    }

    /// Both together, if `other` starts in this one or just after it.
    fn extended_by(self, other: Self) -> Option<Union> {
        let own_end = u128::from(self.distance_to(self.last));
        let start = u128::from(self.distance_to(other.first));
        let end = own_end.max(start + u128::from(other.distance_to(other.last)));
        (start <= own_end + 1).then(|| match end >= all_bits(self.ty).into() {
            true => Union::Everything,
            false => Union::Interval(Self::new(self.ty, self.first, self.first.wrapping_add(end as i64))),
        })
    }
}

enum Union {
    Everything,
    Interval(Interval),
}

/// For which of the three orders of two numbers a test holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Outcomes {
    less: bool,
    equal: bool,
    greater: bool,
}

impl Outcomes {
    /// `holds` is asked about -1, 0 and 1.
    pub(super) fn for_orders(holds: impl Fn(i64) -> bool) -> Self {
        Self { less: holds(-1), equal: holds(0), greater: holds(1) }
    }
}

fn holds_for_order(condition: Condition, order: i64) -> bool {
    fold::holds(condition, 1 + order, 1)
}

impl Simplifier<'_, '_> {
    pub(super) fn test_outcomes(&mut self, outcomes: Outcomes, is_signed: bool, a: VReg, b: VReg) -> VReg {
        let fits = |&condition: &Condition| Outcomes::for_orders(|order| holds_for_order(condition, order)) == outcomes;
        match [Eq, Ne, Slt, Sle, Sgt, Sge].into_iter().find(fits) {
            Some(condition) => self.compare(if is_signed { condition } else { without_sign(condition) }, a, b),
            None => self.truth(outcomes.equal),
        }
    }

    /// A select may stand for the and or the or. It would hide poison in the second test, but the joined test reads
    /// only what the first one reads.
    #[inline]
    pub(super) fn join_conditions(&mut self, join: &Operation) -> Option<VReg> {
        let (is_and, second) = match join.opcode {
            _ if join.ty != Type::I1 => return None,
            O::G_SELECT if self.int(join.c) == Some(0) => (true, join.b),
            O::G_SELECT if self.int(join.b) == Some(-1) => (false, join.c),
            O::G_SELECT => return None,
            opcode => (opcode == O::G_AND, join.b),
        };
        let tests = [self.source_if(join.a, O::G_ICMP)?, self.source_if(second, O::G_ICMP)?];
        let both_die = self.is_used_once(join.a) && self.is_used_once(second);
        match self.int(tests[0].b) {
            Some(_) => self.join_intervals(is_and, tests, both_die),
            None => self.join_orders(is_and, tests),
        }
    }

    fn join_orders(&mut self, is_and: bool, [first, second]: [Operation; 2]) -> Option<VReg> {
        let (one, other) = match (second.a, second.b) {
            inputs if inputs == (first.a, first.b) => (first.condition, second.condition),
            inputs if inputs == (first.b, first.a) => (first.condition, second.condition.swapped()),
            _ => return None,
        };
        let is_signed = one.is_signed() || other.is_signed();
        if is_signed && [one, other].iter().any(|condition| matches!(condition, Ult | Ule | Ugt | Uge)) {
            return None;
        }
        let outcomes = Outcomes::for_orders(|order| match is_and {
            true => holds_for_order(one, order) && holds_for_order(other, order),
            false => holds_for_order(one, order) || holds_for_order(other, order),
        });
        Some(self.test_outcomes(outcomes, is_signed, first.a, first.b))
    }

    fn join_intervals(&mut self, is_and: bool, tests: [Operation; 2], both_die: bool) -> Option<VReg> {
        let ty = Some(self.ty(tests[0].a)).filter(|&ty| is_word(ty))?;
        let sides = tests.map(|test| self.displaced(test.a));
        if sides[0].base != sides[1].base {
            return None;
        }
        // An and is the complement of an or of complements.
        let interval_of = |index: usize| {
            let condition = if is_and { tests[index].condition.inverse() } else { tests[index].condition };
            let tested = Interval::of(ty, condition, self.int(tests[index].b)?)?;
            let offset = sides[index].offset;
            Some(Interval::new(ty, tested.first.wrapping_sub(offset), tested.last.wrapping_sub(offset)))
        };
        let (one, other) = (interval_of(0)?, interval_of(1)?);
        let interval = match one.extended_by(other).or_else(|| other.extended_by(one))? {
            Union::Everything => return Some(self.truth(!is_and)),
            Union::Interval(union) if is_and => union.complement(),
            Union::Interval(union) => union,
        };
        if let Some((condition, number)) = interval.as_comparison() {
            return Some(self.compare_with(condition, sides[0].base, number));
        }
        both_die.then(|| {
            // The shorter of the interval and its complement gives the smaller constant.
            let is_long = interval.distance_to(interval.last) > all_bits(ty) / 2;
            let (tested, condition) = if is_long { (interval.complement(), Ugt) } else { (interval, Ule) };
            let distance = self.with_number(O::G_ADD, NO_FLAGS, sides[0].base, tested.first.wrapping_neg());
            self.compare_with(condition, distance, tested.distance_to(tested.last) as i64)
        })
    }
}
