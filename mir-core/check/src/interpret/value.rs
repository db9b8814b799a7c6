//! A value of up to 128 bits, some of which may be undefined or poison.

use std::fmt;

use mir_core::Type;

/// A scalar or a vector, without its type. A vector's first lane is in the low bits.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Value {
    /// They are clear where they are undefined or poison.
    pub(super) bits: u128,
    /// The bits that may be anything, and may differ at each use.
    pub(super) undefined: u128,
    /// The bits of the lanes that are poison.
    pub(super) poison: u128,
}

/// The lowest `width` bits.
pub(super) fn mask(width: u32) -> u128 {
    !u128::MAX.unbounded_shl(width)
}

/// The signed number that the lowest `width` of `bits` stand for.
pub(super) fn signed(bits: u128, width: u32) -> i128 {
    (bits << (128 - width)) as i128 >> (128 - width)
}

impl Value {
    /// The low bits of `bits`, as many as `ty` has.
    pub fn new(ty: Type, bits: u128) -> Self {
        Self::exactly(bits & mask(ty.bits()))
    }

    /// Any value of that type.
    pub fn undefined(ty: Type) -> Self {
        Self { undefined: mask(ty.bits()), ..Self::default() }
    }

    /// The result of an operation that has broken the promise of a flag.
    pub fn poison(ty: Type) -> Self {
        Self { poison: mask(ty.bits()), ..Self::default() }
    }

    /// Its bits, if none is undefined or poison.
    pub fn known(self) -> Option<u128> {
        (self.undefined | self.poison == 0).then_some(self.bits)
    }

    /// Whether it may stand for `original`. Anything may stand for poison, and all but poison for an undefined bit.
    pub fn refines(self, original: Self) -> bool {
        let differences = (self.bits ^ original.bits) | self.undefined;
        (self.poison | differences & !original.undefined) & !original.poison == 0
    }

    pub(super) fn exactly(bits: u128) -> Self {
        Self { bits, ..Self::default() }
    }

    /// Moves all three masks alike.
    pub(super) fn map(self, moved: impl Fn(u128) -> u128) -> Self {
        Self { bits: moved(self.bits), undefined: moved(self.undefined), poison: moved(self.poison) }
    }

    /// The lane at `index`, where each has `width` bits.
    pub(super) fn lane(self, width: u32, index: u32) -> Self {
        self.map(|bits| bits >> (width * index) & mask(width))
    }

    /// The value whose lanes of `width` bits are `lanes`.
    pub(super) fn from_lanes(width: u32, lanes: impl IntoIterator<Item = Self>) -> Self {
        let mut whole = Self::default();
        for (index, lane) in (0..).zip(lanes) {
            let moved = lane.map(|bits| bits << (width * index));
            whole.bits |= moved.bits;
            whole.undefined |= moved.undefined;
            whole.poison |= moved.poison;
        }
        whole
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:#x}", self.bits)?;
        for (name, bits) in [("undefined", self.undefined), ("poison", self.poison)] {
            if bits != 0 {
                write!(out, " ({name} {bits:#x})")?;
            }
        }
        Ok(())
    }
}
