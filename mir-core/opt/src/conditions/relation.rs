//! How two integers may compare.

use std::ops::{BitAnd, BitOr};

use mir_core::Condition;

/// A set of the five outcomes of comparing two integers: they are equal, or the first is less or greater with sign,
/// and below or above without. Each condition is such a set, and two facts combine by intersection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Relation(u8);

const LESS_BELOW: u8 = 2;
const LESS_ABOVE: u8 = 4;
const GREATER_BELOW: u8 = 8;
const GREATER_ABOVE: u8 = 16;

impl Relation {
    pub(super) const NEVER: Self = Self(0);
    pub(super) const EQUAL: Self = Self(1);
    pub(super) const LESS: Self = Self(LESS_BELOW | LESS_ABOVE);
    pub(super) const GREATER: Self = Self(GREATER_BELOW | GREATER_ABOVE);
    pub(super) const BELOW: Self = Self(LESS_BELOW | GREATER_BELOW);
    pub(super) const ABOVE: Self = Self(LESS_ABOVE | GREATER_ABOVE);
    pub(super) const UNEQUAL: Self = Self(Self::LESS.0 | Self::GREATER.0);
    pub(super) const ANY: Self = Self::UNEQUAL.or_equal();
    /// The outcomes for two numbers of the same sign.
    pub(super) const SAME_SIGN: Self = Self(LESS_BELOW | GREATER_ABOVE).or_equal();
    /// The four strict orders.
    pub(super) const ORDERS: [Self; 4] = [Self::LESS, Self::GREATER, Self::BELOW, Self::ABOVE];

    /// The outcomes for which an integer condition holds.
    pub(super) fn of(condition: Condition) -> Self {
        match condition {
            Condition::Eq => Self::EQUAL,
            Condition::Ne => Self::UNEQUAL,
            Condition::Slt => Self::LESS,
            Condition::Sle => Self::LESS.or_equal(),
            Condition::Sgt => Self::GREATER,
            Condition::Sge => Self::GREATER.or_equal(),
            Condition::Ult => Self::BELOW,
            Condition::Ule => Self::BELOW.or_equal(),
            Condition::Ugt => Self::ABOVE,
            Condition::Uge => Self::ABOVE.or_equal(),
            _ => unreachable!("integers are not compared as floats"),
        }
    }

    pub(super) const fn or_equal(self) -> Self {
        Self(self.0 | Self::EQUAL.0)
    }

    pub(super) fn complement(self) -> Self {
        Self(Self::ANY.0 & !self.0)
    }

    /// The relation of the second number to the first.
    pub(super) fn swapped(self) -> Self {
        let moved = |from, to| if self.0 & from != 0 { to } else { 0 };
        let same_sign = moved(LESS_BELOW, GREATER_ABOVE) | moved(GREATER_ABOVE, LESS_BELOW);
        let other_sign = moved(LESS_ABOVE, GREATER_BELOW) | moved(GREATER_BELOW, LESS_ABOVE);
        Self(self.0 & Self::EQUAL.0 | same_sign | other_sign)
    }

    /// Whether each of its outcomes is one of `other`.
    pub(super) fn implies(self, other: Self) -> bool {
        self & other == self
    }

    /// Whether `tested` is sure to hold, or sure to fail.
    pub(super) fn decides(self, tested: Self) -> Option<bool> {
        if self.implies(tested) { Some(true) } else { (self & tested == Self::NEVER).then_some(false) }
    }

    /// The relation of `a` to `c`, where this is that of `a` to `b`, and `next` that of `b` to `c`.
    pub(super) fn then(self, next: Self) -> Self {
        let mut result = Self::ANY;
        for order in Self::ORDERS {
            if (self | next).implies(order.or_equal()) {
                let is_strict = self.implies(order) || next.implies(order);
                result = result & if is_strict { order } else { order.or_equal() };
            }
        }
        result
    }
}

impl BitAnd for Relation {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Relation {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
