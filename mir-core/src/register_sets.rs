//! Sets of a tuple's lanes and of register units, one bit for each.

use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Not};

use crate::Unit;

/// A set of a tuple's lanes, one bit each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LaneMask(pub u16);

impl LaneMask {
    /// The most lanes that a tuple has.
    pub const MAX_LANES: u32 = 16;
    /// No lane.
    pub const NONE: Self = Self(0);

    /// The first `count` lanes.
    #[inline]
    pub const fn first(count: u32) -> Self {
        Self(((1u32 << count) - 1) as u16)
    }

    /// Whether there is no lane.
    #[inline]
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Only `lane`.
    #[inline]
    pub const fn single(lane: u32) -> Self {
        Self(1 << lane)
    }

    /// Whether it has `lane`.
    #[inline]
    pub const fn contains(self, lane: u32) -> bool {
        self.0 >> lane & 1 != 0
    }

    /// The numbers of the lanes, ascending.
    pub fn iter(self) -> impl Iterator<Item = u32> {
        set_bits(self.0.into())
    }
}

/// A set of register units.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct UnitSet([u64; 4]);

impl UnitSet {
    /// No unit.
    pub const EMPTY: Self = Self([0; 4]);

    /// Adds `unit`.
    #[inline]
    pub fn insert(&mut self, unit: Unit) {
        self.0[unit.index() / 64] |= 1 << (unit.index() % 64);
    }

    /// Removes `unit`.
    #[inline]
    pub fn remove(&mut self, unit: Unit) {
        self.0[unit.index() / 64] &= !(1 << (unit.index() % 64));
    }

    /// Whether `unit` is in the set.
    #[inline]
    pub fn contains(&self, unit: Unit) -> bool {
        self.0[unit.index() / 64] >> (unit.index() % 64) & 1 != 0
    }

    /// Whether there is no unit.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0[0] | self.0[1] | self.0[2] | self.0[3] == 0
    }

    /// Whether the sets share a unit.
    #[inline]
    pub fn intersects(&self, other: Self) -> bool {
        !(*self & other).is_empty()
    }

    /// The units, ascending.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Unit> {
        let (mut word, mut rest) = (0, self.0[0]);
        std::iter::from_fn(move || {
            while rest == 0 {
                word += 1;
                rest = *self.0.get(word)?;
            }
            let bit = rest.trailing_zeros() as usize;
            rest &= rest - 1;
            Some(Unit::new(word * 64 + bit))
        })
    }
}

impl FromIterator<Unit> for UnitSet {
    fn from_iter<I: IntoIterator<Item = Unit>>(units: I) -> Self {
        let mut set = Self::EMPTY;
        units.into_iter().for_each(|unit| set.insert(unit));
        set
    }
}

fn set_bits(mut word: u64) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros())?;
        word &= word - 1;
        Some(bit)
    })
}

macro_rules! set_operators {
    ($($binary:ident $method:ident $assign:ident $assign_method:ident;)*) => {$(
        impl $assign for LaneMask {
            #[inline]
            fn $assign_method(&mut self, other: Self) {
                self.0.$assign_method(other.0);
            }
        }

        impl $binary for LaneMask {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        }

        impl $assign for UnitSet {
            #[inline]
            fn $assign_method(&mut self, other: Self) {
                *self = self.$method(other);
            }
        }

        impl $binary for UnitSet {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                Self(std::array::from_fn(|word| self.0[word].$method(other.0[word])))
            }
        }
    )*};
}

set_operators! {
    BitAnd bitand BitAndAssign bitand_assign;
    BitOr bitor BitOrAssign bitor_assign;
}

impl Not for LaneMask {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        Self(!self.0)
    }
}

impl Not for UnitSet {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        Self(self.0.map(|word| !word))
    }
}
