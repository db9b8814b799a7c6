//! The numbers that an integer of at most 64 bits may be.

use mir_core::Type;

use super::relation::Relation;

/// Bounds on an integer, read both with and without sign. They may cross in code that never runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Range {
    pub(super) min: i64,
    pub(super) max: i64,
    pub(super) unsigned_min: u64,
    pub(super) unsigned_max: u64,
}

impl Range {
    pub(super) fn full(ty: Type) -> Self {
        let unsigned_max = ty.zero_extend(-1);
        let max = (unsigned_max >> 1) as i64;
        Self { min: !max, max, unsigned_min: 0, unsigned_max }
    }

    /// Only `number`, cut to the width of `ty`.
    pub(super) fn single(ty: Type, number: i64) -> Self {
        let (signed, unsigned) = (ty.sign_extend(number), ty.zero_extend(number));
        Self { min: signed, max: signed, unsigned_min: unsigned, unsigned_max: unsigned }
    }

    pub(super) fn unsigned(ty: Type, unsigned_min: u64, unsigned_max: u64) -> Self {
        Self { unsigned_min, unsigned_max, ..Self::full(ty) }.tightened(ty)
    }

    pub(super) fn signed(ty: Type, min: i64, max: i64) -> Self {
        Self { min, max, ..Self::full(ty) }.tightened(ty)
    }

    /// The one number in it, extended by its sign.
    pub(super) fn number(self) -> Option<i64> {
        (self.min == self.max).then_some(self.min)
    }

    pub(super) fn contains(self, ty: Type, number: i64) -> bool {
        (self.min..=self.max).contains(&number)
            && (self.unsigned_min..=self.unsigned_max).contains(&ty.zero_extend(number))
    }

    /// Lets each pair of bounds narrow the other. That is possible if it does not span both signs.
    fn tightened(mut self, ty: Type) -> Self {
        let (low, high) = (ty.sign_extend(self.unsigned_min as i64), ty.sign_extend(self.unsigned_max as i64));
        if low <= high {
            self.min = self.min.max(low);
            self.max = self.max.min(high);
        }
        if (self.min < 0) == (self.max < 0) {
            self.unsigned_min = self.unsigned_min.max(ty.zero_extend(self.min));
            self.unsigned_max = self.unsigned_max.min(ty.zero_extend(self.max));
        }
        self
    }

    pub(super) fn union(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            unsigned_min: self.unsigned_min.min(other.unsigned_min),
            unsigned_max: self.unsigned_max.max(other.unsigned_max),
        }
    }

    /// The part of it that can stand in `relation` to a number of `other`.
    pub(super) fn restricted(mut self, ty: Type, relation: Relation, other: Self) -> Self {
        let gap = relation.implies(Relation::UNEQUAL);
        if relation.implies(Relation::LESS.or_equal()) {
            self.max = self.max.min(other.max.saturating_sub(gap.into()));
        }
        if relation.implies(Relation::GREATER.or_equal()) {
            self.min = self.min.max(other.min.saturating_add(gap.into()));
        }
        if relation.implies(Relation::BELOW.or_equal()) {
            self.unsigned_max = self.unsigned_max.min(other.unsigned_max.saturating_sub(gap.into()));
        }
        if relation.implies(Relation::ABOVE.or_equal()) {
            self.unsigned_min = self.unsigned_min.max(other.unsigned_min.saturating_add(gap.into()));
        }
        if let Some(excluded) = other.number().filter(|_| gap) {
            let unsigned = ty.zero_extend(excluded);
            self.min = self.min.saturating_add((self.min == excluded).into());
            self.max = self.max.saturating_sub((self.max == excluded).into());
            self.unsigned_min = self.unsigned_min.saturating_add((self.unsigned_min == unsigned).into());
            self.unsigned_max = self.unsigned_max.saturating_sub((self.unsigned_max == unsigned).into());
        }
        self.tightened(ty)
    }

    /// How a number of it may compare with one of `other`.
    pub(super) fn relation(self, other: Self) -> Relation {
        let unless =
            |is_ruled_out: bool, relation: Relation| if is_ruled_out { relation.complement() } else { Relation::ANY };
        let are_apart = self.max < other.min
            || other.max < self.min
            || self.unsigned_max < other.unsigned_min
            || other.unsigned_max < self.unsigned_min;
        let have_one_sign = self.min.min(other.min) >= 0 || self.max.max(other.max) < 0;
        unless(are_apart, Relation::EQUAL)
            & unless(self.min >= other.max, Relation::LESS)
            & unless(self.max <= other.min, Relation::GREATER)
            & unless(self.unsigned_min >= other.unsigned_max, Relation::BELOW)
            & unless(self.unsigned_max <= other.unsigned_min, Relation::ABOVE)
            & unless(have_one_sign, Relation::SAME_SIGN.complement())
    }

    /// The bounds of the sums, with sign, if none of them wraps.
    pub(super) fn signed_sums(self, ty: Type, other: Self) -> Option<(i64, i64)> {
        let fits = |sum: &i64| ty.sign_extend(*sum) == *sum;
        self.min.checked_add(other.min).filter(fits).zip(self.max.checked_add(other.max).filter(fits))
    }

    /// The same without sign.
    pub(super) fn unsigned_sums(self, ty: Type, other: Self) -> Option<(u64, u64)> {
        let max = self.unsigned_max.checked_add(other.unsigned_max).filter(|&sum| sum <= ty.zero_extend(-1))?;
        Some((self.unsigned_min.saturating_add(other.unsigned_min), max))
    }

    /// The sums with a number of `other`. If `never_wraps`, those that overflow with sign are poison, and left out.
    pub(super) fn plus(self, ty: Type, other: Self, never_wraps: bool) -> Self {
        if let Some((a, b)) = self.number().zip(other.number()) {
            return Self::single(ty, a.wrapping_add(b));
        }
        let mut sum = Self::full(ty);
        if never_wraps || self.signed_sums(ty, other).is_some() {
            sum.min = sum.min.max(self.min.saturating_add(other.min));
            sum.max = sum.max.min(self.max.saturating_add(other.max));
        }
        if let Some(bounds) = self.unsigned_sums(ty, other) {
            (sum.unsigned_min, sum.unsigned_max) = bounds;
        }
        sum.tightened(ty)
    }

    /// Its numbers, cut to the narrower type `ty`.
    pub(super) fn truncated(self, ty: Type) -> Self {
        let full = Self::full(ty);
        match self.number() {
            Some(number) => Self::single(ty, number),
            None if self.unsigned_max <= full.unsigned_max => Self::unsigned(ty, self.unsigned_min, self.unsigned_max),
            None if self.min >= full.min && self.max <= full.max => Self::signed(ty, self.min, self.max),
            None => full,
        }
    }
}

#[cfg(test)]
mod tests {
    use mir_core::Condition::{self, *};

    use super::*;

    const TY: Type = Type::int(3);
    const CONDITIONS: [Condition; 10] = [Eq, Ne, Slt, Sle, Sgt, Sge, Ult, Ule, Ugt, Uge];

    fn all_ranges() -> impl Iterator<Item = Range> + Clone {
        let signed = (-4..4).flat_map(|min| (min..4).map(move |max| Range::signed(TY, min, max)));
        signed.chain((0..8).flat_map(|min| (min..8).map(move |max| Range::unsigned(TY, min, max))))
    }

    fn members(range: Range) -> impl Iterator<Item = i64> {
        (-4..4).filter(move |&number| range.contains(TY, number))
    }

    fn outcome(a: i64, b: i64) -> Relation {
        let signed = if a < b { Relation::LESS } else { Relation::GREATER };
        let unsigned = if TY.zero_extend(a) < TY.zero_extend(b) { Relation::BELOW } else { Relation::ABOVE };
        if a == b { Relation::EQUAL } else { signed & unsigned }
    }

    #[test]
    fn no_operation_loses_a_number() {
        for (left, right) in all_ranges().flat_map(|left| all_ranges().map(move |right| (left, right))) {
            for (a, b) in members(left).flat_map(|a| members(right).map(move |b| (a, b))) {
                let sum = TY.sign_extend(a + b);
                assert!(outcome(a, b).implies(left.relation(right)));
                assert!(left.plus(TY, right, false).contains(TY, sum));
                assert!(sum != a + b || left.plus(TY, right, true).contains(TY, sum));
                assert!(left.truncated(Type::int(2)).contains(Type::int(2), Type::int(2).sign_extend(a)));
                for relation in CONDITIONS.map(Relation::of).into_iter().filter(|&it| outcome(a, b).implies(it)) {
                    assert!(left.restricted(TY, relation, right).contains(TY, a));
                }
            }
        }
    }

    #[test]
    fn relations_swap_and_chain_as_numbers_do() {
        for (a, b) in (-4..4).flat_map(|a| (-4..4).map(move |b| (a, b))) {
            assert_eq!(outcome(a, b).swapped(), outcome(b, a));
            let holding = |a, b| CONDITIONS.map(Relation::of).into_iter().filter(move |&it| outcome(a, b).implies(it));
            for c in -4..4 {
                for first in holding(a, b) {
                    assert!(holding(b, c).all(|second| outcome(a, c).implies(first.then(second))));
                }
            }
        }
    }
}
