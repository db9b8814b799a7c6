//! The numbers that the lanes of a vector can hold.
//!
//! Lanes have no sign, and arithmetic wraps. So a range says only that each lane equals one of its numbers modulo
//! 2^width. Sums, products and truncations keep that true with no case for overflow. An operation that depends on the
//! sign first reads the range as signed or unsigned, which gives all numbers if the range wraps in that reading.
//!
//! The legaliser's known bits do not serve here. They only count upper bits through a few definitions, while a clamp or
//! a sum of many products needs exact bounds along a whole chain.

use mir_core::{Function, IdMap, Inst, Opcode as O, VReg};

use super::constants::{lanes_of, splatted};

/// How many definitions of a scalar are looked through. A vector's range is noted when its definition is visited.
const SCALAR_DEPTH: u32 = 3;

/// How the bits of a lane are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sign {
    Signed,
    Unsigned,
}

use Sign::{Signed, Unsigned};

impl Sign {
    /// The one of two things that is for this reading.
    pub(super) fn pick<T>(self, signed: T, unsigned: T) -> T {
        if self == Signed { signed } else { unsigned }
    }
}

/// The numbers from `least` to `most`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Range {
    pub(super) least: i128,
    pub(super) most: i128,
}

impl Range {
    pub(super) fn only(number: impl Into<i128>) -> Self {
        let number = number.into();
        Self { least: number, most: number }
    }

    /// All numbers of `bits` bits, which are at most 64.
    pub(super) fn all(bits: u32, sign: Sign) -> Self {
        let least = sign.pick(-1 << (bits - 1), 0);
        Self { least, most: least + (1 << bits) - 1 }
    }

    pub(super) fn fits(self, bits: u32, sign: Sign) -> bool {
        let all = Self::all(bits, sign);
        all.least <= self.least && self.most <= all.most
    }

    /// The numbers that lanes of `bits` with this range are in that reading.
    fn read_as(self, bits: u32, sign: Sign) -> Self {
        let all = Self::all(bits, sign);
        let wraps = (self.least - all.least) >> bits;
        let moved = self.plus(Self::only(-wraps << bits));
        if moved.most <= all.most { moved } else { all }
    }

    /// The reading that says more.
    fn normalised(self, bits: u32) -> Self {
        self.read_as(bits, Signed).or_tighter(self.read_as(bits, Unsigned))
    }

    fn or_tighter(self, other: Self) -> Self {
        if other.most - other.least < self.most - self.least { other } else { self }
    }

    fn union(self, other: Self) -> Self {
        Self { least: self.least.min(other.least), most: self.most.max(other.most) }
    }

    pub(super) fn plus(self, other: Self) -> Self {
        Self { least: self.least + other.least, most: self.most + other.most }
    }

    pub(super) fn minus(self, other: Self) -> Self {
        Self { least: self.least - other.most, most: self.most - other.least }
    }

    /// The range of the products, unless they are too large to be of use.
    pub(super) fn times(self, other: Self) -> Option<Self> {
        let product = |a: i128, b: i128| a.checked_mul(b).filter(|product| product.unsigned_abs() < 1 << 100);
        let row = |a: i128| Some(Self::only(product(a, other.least)?).union(Self::only(product(a, other.most)?)));
        Some(row(self.least)?.union(row(self.most)?))
    }

    /// The range of a function that never falls when either argument rises.
    fn monotone(self, other: Self, function: impl Fn(i128, i128) -> i128) -> Self {
        Self { least: function(self.least, other.least), most: function(self.most, other.most) }
    }

    fn from_zero_to(most: i128) -> Self {
        Self { least: 0, most }
    }
}

/// The ranges of the vectors that have been visited.
#[derive(Default)]
pub(super) struct Ranges {
    range_for_value: IdMap<VReg, Option<Range>>,
}

impl Ranges {
    pub(super) fn clear(&mut self) {
        self.range_for_value.clear();
    }

    /// The numbers in the lanes of `value`, in that reading. The lanes have at most 64 bits.
    pub(super) fn of(&self, function: &Function, value: VReg, sign: Sign) -> Range {
        self.wrapping(function, value, SCALAR_DEPTH).read_as(function.ty(value).element_bits(), sign)
    }

    /// Computes the range of the result of `inst` from those of its inputs.
    pub(super) fn note(&mut self, function: &Function, inst: Inst) {
        if let Some(range) = self.of_result(function, inst, SCALAR_DEPTH) {
            let result = function.value(inst, 0);
            self.set(result, range.normalised(function.ty(result).element_bits()));
        }
    }

    /// Notes that `new` has the low bits of `old`, whose range may be known better.
    pub(super) fn inherit(&mut self, function: &Function, new: VReg, old: VReg) {
        let inherited = self.wrapping(function, old, 0).normalised(function.ty(new).element_bits());
        self.set(new, self.wrapping(function, new, 0).or_tighter(inherited));
    }

    fn set(&mut self, value: VReg, range: Range) {
        self.range_for_value.grow(value.index() + 1, None);
        self.range_for_value[value] = Some(range);
    }

    fn wrapping(&self, function: &Function, value: VReg, depth: u32) -> Range {
        let (ty, bits) = (function.ty(value), function.ty(value).element_bits());
        let of_constant = || match function.int(value) {
            Some(number) => Some(Range::only(number)),
            None => lanes_of(function, value)?.map(Range::only).reduce(Range::union),
        };
        let of_scalar = || {
            let definition = function.definition(value).filter(|_| depth > 0 && !ty.is_vector())?;
            Some(self.of_result(function, definition, depth - 1)?.normalised(bits))
        };
        let noted = self.range_for_value.get(value).copied().flatten();
        noted.or_else(of_constant).or_else(of_scalar).unwrap_or(Range::all(bits, Signed))
    }

    fn of_result(&self, function: &Function, inst: Inst, depth: u32) -> Option<Range> {
        let opcode = function.opcode(inst);
        let is_small_integer =
            |value: VReg| !function.ty(value).has_floats() && function.ty(value).element_bits() <= 64;
        if !opcode.is_operation() || !function.inputs(inst).all(is_small_integer) {
            return None;
        }
        let result = function.value(inst, 0);
        let bits = function.ty(result).element_bits();
        let input = |place: usize| self.wrapping(function, function.value(inst, place), depth);
        let read = |place: usize, sign: Sign| {
            input(place).read_as(function.ty(function.value(inst, place)).element_bits(), sign)
        };
        let both = |sign: Sign, combine: fn(i128, i128) -> i128| read(1, sign).monotone(read(2, sign), combine);
        let count = || function.int(function.value(inst, 2)).filter(|count| (0..bits.into()).contains(count));
        let divisor = || function.int(function.value(inst, 2)).filter(|&divisor| divisor > 0).map(i128::from);
        Some(match opcode {
            O::G_ZEXT => read(1, Unsigned),
            O::G_SEXT => read(1, Signed),
            O::G_TRUNC => input(1),
            O::G_SPLAT | O::G_SHUFFLE => self.wrapping(function, splatted(function, result)?, depth),
            O::G_SELECT => input(2).union(input(3)),
            O::G_ADD => input(1).plus(input(2)),
            O::G_SUB => input(1).minus(input(2)),
            O::G_MUL => input(1).times(input(2))?,
            O::G_SHL => input(1).times(Range::only(1i128 << count()?))?,
            O::G_LSHR => read(1, Unsigned).monotone(Range::only(count()?), |a, count| a >> count),
            O::G_ASHR => read(1, Signed).monotone(Range::only(count()?), |a, count| a >> count),
            O::G_UDIV => read(1, Unsigned).monotone(Range::only(divisor()?), |a, divisor| a / divisor),
            O::G_SDIV => read(1, Signed).monotone(Range::only(divisor()?), |a, divisor| a / divisor),
            O::G_UREM => Range::from_zero_to(divisor()? - 1),
            O::G_AND => Range::from_zero_to(both(Unsigned, i128::min).most),
            O::G_OR | O::G_XOR => {
                let greater = both(Unsigned, i128::max).most;
                Range::from_zero_to((1 << (i128::BITS - greater.leading_zeros())) - 1)
            }
            O::G_SMIN => both(Signed, i128::min),
            O::G_SMAX => both(Signed, i128::max),
            O::G_UMIN => both(Unsigned, i128::min),
            O::G_UMAX => both(Unsigned, i128::max),
            O::G_ABS => Range::from_zero_to(read(1, Signed).most.max(-read(1, Signed).least)),
            _ => return None,
        })
    }
}
