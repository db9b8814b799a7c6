//! Known bits and ranges of integers of up to 64 bits, and what each operation makes of them.

use mir_core::{Condition, Opcode as O, Type};

use super::operation::{NSW, NUW, Operation, all_bits, signed_max, signed_min};

/// What holds of an integer, unless it is poison.
#[derive(Clone, Copy, Debug)]
pub(super) struct Facts {
    pub(super) ty: Type,
    /// The bits that are clear, and those that are set. Both masks have the width of the type.
    pub(super) zeros: u64,
    pub(super) ones: u64,
    /// The bounds of the signed number.
    pub(super) min: i64,
    pub(super) max: i64,
}

/// The mask of the lowest `count` bits.
pub(super) fn low_bits(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}

impl Facts {
    pub(super) fn unknown(ty: Type) -> Self {
        Self { ty, zeros: 0, ones: 0, min: signed_min(ty), max: signed_max(ty) }
    }

    pub(super) fn exactly(ty: Type, number: i64) -> Self {
        Self { ty, zeros: ty.zero_extend(!number), ones: ty.zero_extend(number), min: number, max: number }
    }

    pub(super) fn of_bits(ty: Type, zeros: u64, ones: u64) -> Self {
        let (zeros, ones) = (zeros & all_bits(ty), ones & all_bits(ty));
        let sign = ty.zero_extend(signed_min(ty));
        let min = ty.sign_extend((ones | sign & !zeros) as i64);
        let max = ty.sign_extend((!zeros & !(sign & !ones)) as i64);
        Self { ty, zeros, ones, min, max }
    }

    /// These facts, and that the signed number lies in `min..=max`.
    pub(super) fn within(self, min: i128, max: i128) -> Self {
        let (min, max) = (min.max(self.min.into()), max.min(self.max.into()));
        if min > max {
            // The value is always poison.
            return Self::unknown(self.ty);
        }
        let (min, max) = (min as i64, max as i64);
        let common = !low_bits(64 - (min ^ max).leading_zeros()) & all_bits(self.ty);
        let (zeros, ones) = (self.zeros | common & !min as u64, self.ones | common & min as u64);
        Self { ty: self.ty, zeros, ones, min, max }
    }

    /// These facts, and that the unsigned number is `bound` at most.
    pub(super) fn at_most(self, bound: u64) -> Self {
        if bound <= signed_max(self.ty) as u64 { self.within(0, bound.into()) } else { self }
    }

    /// As [`Self::within`], for the bounds of a result before it wraps.
    fn before_wrapping(self, min: i128, max: i128, cannot_wrap: bool) -> Self {
        let fits = min >= signed_min(self.ty).into() && max <= signed_max(self.ty).into();
        if fits || cannot_wrap { self.within(min, max) } else { self }
    }

    /// What holds of a value that is one of the two.
    pub(super) fn either(self, other: Self) -> Self {
        let (zeros, ones) = (self.zeros & other.zeros, self.ones & other.ones);
        Self { ty: self.ty, zeros, ones, min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub(super) fn number(self) -> Option<i64> {
        (self.min == self.max).then_some(self.min)
    }

    pub(super) fn is_non_negative(self) -> bool {
        self.min >= 0
    }

    /// The bits that may be set.
    pub(super) fn possible_ones(self) -> u64 {
        !self.zeros & all_bits(self.ty)
    }

    fn has_one_sign(self) -> bool {
        self.min >= 0 || self.max < 0
    }

    pub(super) fn unsigned_min(self) -> u64 {
        if self.has_one_sign() { self.ty.zero_extend(self.min) } else { self.ones }
    }

    pub(super) fn unsigned_max(self) -> u64 {
        if self.has_one_sign() { self.ty.zero_extend(self.max) } else { self.possible_ones() }
    }

    /// Whether cutting it to `narrow` and applying `extension` gives it back.
    pub(super) fn fits(self, extension: O, narrow: Type) -> bool {
        match extension {
            O::G_SEXT => self.min >= signed_min(narrow) && self.max <= signed_max(narrow),
            _ => self.unsigned_max() <= all_bits(narrow),
        }
    }

    /// Whether `condition` holds between this value and `other`, if that is certain.
    pub(super) fn decides(self, condition: Condition, other: Self) -> Option<bool> {
        let certain = |always: bool, never: bool| (always || never).then_some(always);
        match condition {
            Condition::Eq => {
                let bits_differ = self.zeros & other.ones | self.ones & other.zeros != 0;
                let is_equal = self.number().is_some() && self.number() == other.number();
                certain(is_equal, bits_differ || self.max < other.min || other.max < self.min)
            }
            Condition::Slt => certain(self.max < other.min, self.min >= other.max),
            Condition::Ult => {
                certain(self.unsigned_max() < other.unsigned_min(), self.unsigned_min() >= other.unsigned_max())
            }
            Condition::Sgt | Condition::Ugt => other.decides(condition.swapped(), self),
            _ => self.decides(condition.inverse(), other).map(|holds| !holds),
        }
    }

    /// The bounds of the exact sum, difference or product of two signed numbers.
    pub(super) fn exact_bounds(self, opcode: O, other: Self) -> [i128; 2] {
        let [a_min, a_max, b_min, b_max] = [self.min, self.max, other.min, other.max].map(i128::from);
        match opcode {
            O::G_ADD => [a_min + b_min, a_max + b_max],
            O::G_SUB => [a_min - b_max, a_max - b_min],
            _ => {
                let [p, q, r, s] = [a_min * b_min, a_min * b_max, a_max * b_min, a_max * b_max];
                [p.min(q).min(r).min(s), p.max(q).max(r).max(s)]
            }
        }
    }

    /// The low bits that are clear.
    pub(super) fn trailing_zeros(self) -> u32 {
        self.zeros.trailing_ones()
    }

    /// The facts of what `operation` makes of one input, of which these are the facts.
    pub(super) fn through_unary(self, operation: &Operation) -> Self {
        let (a, ty) = (self, operation.ty);
        match operation.opcode {
            O::G_ZEXT => {
                Self::of_bits(ty, !a.possible_ones(), a.ones).within(a.unsigned_min().into(), a.unsigned_max().into())
            }
            O::G_SEXT => {
                let [zeros, ones] = [a.zeros, a.ones].map(|mask| ty.zero_extend(a.ty.sign_extend(mask as i64)));
                Self { ty, zeros, ones, ..a }
            }
            O::G_TRUNC => {
                Self::of_bits(ty, a.zeros, a.ones).before_wrapping(a.min.into(), a.max.into(), operation.has(NSW))
            }
            O::G_ABS => Self::unknown(ty).at_most(a.min.unsigned_abs().max(a.max.unsigned_abs())),
            O::G_CTLZ | O::G_CTTZ | O::G_CTPOP => Self::unknown(ty).at_most(ty.bits().into()),
            _ => Self::unknown(ty),
        }
    }

    /// The same for two inputs.
    pub(super) fn through_binary(self, operation: &Operation, b: Self) -> Self {
        let (a, ty, opcode) = (self, operation.ty, operation.opcode);
        let unknown = Self::unknown(ty);
        match opcode {
            O::G_ADD | O::G_SUB | O::G_MUL => {
                let clear = match opcode {
                    O::G_MUL => a.trailing_zeros() + b.trailing_zeros(),
                    _ => a.trailing_zeros().min(b.trailing_zeros()),
                };
                let [min, max] = a.exact_bounds(opcode, b);
                let facts = Self::of_bits(ty, low_bits(clear), 0).before_wrapping(min, max, operation.has(NSW));
                if opcode == O::G_SUB && operation.has(NUW) { facts.at_most(a.unsigned_max()) } else { facts }
            }
            O::G_AND => {
                Self::of_bits(ty, a.zeros | b.zeros, a.ones & b.ones).at_most(a.unsigned_max().min(b.unsigned_max()))
            }
            O::G_OR => Self::of_bits(ty, a.zeros & b.zeros, a.ones | b.ones),
            O::G_XOR => Self::of_bits(ty, a.zeros & b.zeros | a.ones & b.ones, a.zeros & b.ones | a.ones & b.zeros),
            O::G_SHL | O::G_LSHR | O::G_ASHR => a.shifted(operation, b),
            O::G_UDIV => unknown.at_most(a.unsigned_max() / b.unsigned_min().max(1)),
            O::G_UREM => unknown.at_most(a.unsigned_max().min(b.unsigned_max().saturating_sub(1))),
            O::G_SDIV if b.min > 0 => unknown.within((a.min / b.min).min(0).into(), (a.max / b.min).max(0).into()),
            O::G_SREM => {
                let bound = i128::from(b.min.unsigned_abs().max(b.max.unsigned_abs())) - 1;
                unknown.within(if a.is_non_negative() { 0 } else { -bound }, bound)
            }
            O::G_SMIN => a.either(b).within(i128::MIN, a.max.min(b.max).into()),
            O::G_SMAX => a.either(b).within(a.min.max(b.min).into(), i128::MAX),
            O::G_UMIN => a.either(b).at_most(a.unsigned_max().min(b.unsigned_max())),
            O::G_UMAX => a.either(b),
            O::G_USUBSAT => unknown.at_most(a.unsigned_max()),
            _ => unknown,
        }
    }

    fn shifted(self, shift: &Operation, count: Self) -> Self {
        let (a, ty) = (self, shift.ty);
        let (min, max) = (i128::from(a.min), i128::from(a.max));
        let count = count.number().map(|count| ty.zero_extend(count)).filter(|&count| count < ty.bits().into());
        match (shift.opcode, count) {
            (O::G_SHL, Some(count)) => {
                let bits = Self::of_bits(ty, a.zeros << count | low_bits(count as u32), a.ones << count);
                bits.before_wrapping(min << count, max << count, shift.has(NSW))
            }
            (O::G_LSHR, Some(count)) => {
                Self::of_bits(ty, !(a.possible_ones() >> count), a.ones >> count).at_most(a.unsigned_max() >> count)
            }
            (O::G_ASHR, Some(count)) => {
                let [zeros, ones] = [a.zeros, a.ones].map(|mask| (ty.sign_extend(mask as i64) >> count) as u64);
                Self::of_bits(ty, zeros, ones).within(min >> count, max >> count)
            }
            (O::G_SHL, None) => {
                let bits = Self::of_bits(ty, low_bits(a.trailing_zeros()), 0);
                if shift.has(NSW) && a.is_non_negative() { bits.within(min, i128::MAX) } else { bits }
            }
            (O::G_LSHR, None) => Self::unknown(ty).at_most(a.unsigned_max()),
            _ => Self::unknown(ty).within(min.min(0), max.max(-1)),
        }
    }
}
