//! Rules for sums and differences.

use mir_core::{InstFlags, Opcode as O, Type, VReg, fold};

use crate::simplify::Simplifier;
use crate::simplify::operation::{NO_FLAGS, NSW, NUW, Operation, signed_min};

/// A value as `base + offset`.
#[derive(Clone, Copy)]
pub(super) struct Displaced {
    pub(super) base: VReg,
    pub(super) offset: i64,
    /// Those of the sum. An offset of zero never wraps.
    pub(super) flags: InstFlags,
}

impl Simplifier<'_, '_> {
    #[inline]
    pub(super) fn displaced(&self, value: VReg) -> Displaced {
        let sum = self.source_if(value, O::G_ADD);
        let displaced = sum.and_then(|sum| Some(Displaced { base: sum.a, offset: self.int(sum.b)?, flags: sum.flags }));
        displaced.unwrap_or(Displaced { base: value, offset: 0, flags: NSW | NUW })
    }

    #[inline]
    pub(super) fn add_constants(&mut self, sum: &Operation) -> Option<VReg> {
        let outer = self.int(sum.b)?;
        if !matches!(self.source_opcode(sum.a)?, O::G_ADD | O::G_SUB | O::G_XOR) {
            return None;
        }
        let inner = self.source(sum.a)?;
        match (inner.opcode, self.int(inner.a), self.int(inner.b)) {
            (O::G_ADD, _, Some(own)) => {
                // If neither step wraps, nor the sum of the constants, then the one step does not.
                let total = fold::overflowing(O::G_SADDO, sum.ty, own, outer)?;
                let lost = if total.overflows { NSW } else { NO_FLAGS };
                Some(self.with_number(O::G_ADD, (sum.flags & inner.flags) - lost, inner.a, total.number))
            }
            (O::G_SUB, Some(own), _) => Some(self.subtract_from(own.wrapping_add(outer), inner.b)),
            (O::G_XOR, _, Some(-1)) => Some(self.subtract_from(outer.wrapping_sub(1), inner.a)),
            _ => None,
        }
    }

    /// `x + (0 - y)` and `y + (x - y)`. A pointer keeps its object, so `p + (q - p)` is not `q`.
    #[inline]
    pub(super) fn add_of_difference(&mut self, sum: &Operation) -> Option<VReg> {
        if sum.has(InstFlags::FROM_POINTER) {
            return None;
        }
        for (term, other) in sum.both_orders() {
            let Some(difference) = self.source_if(term, O::G_SUB) else { continue };
            if difference.b == other {
                return Some(difference.a);
            }
            if self.int(difference.a) == Some(0) {
                return Some(self.binary(O::G_SUB, sum.flags & difference.flags & NSW, other, difference.b));
            }
        }
        None
    }

    #[inline]
    pub(super) fn double(&mut self, sum: &Operation) -> Option<VReg> {
        let doubles = sum.a == sum.b && sum.ty != Type::I1;
        doubles.then(|| self.with_number(O::G_SHL, sum.flags & (NSW | NUW), sum.a, 1))
    }

    #[inline]
    pub(super) fn subtract_constant(&mut self, difference: &Operation) -> Option<VReg> {
        let number = self.int(difference.b)?;
        // The least number is its own negation, so adding it wraps exactly where subtracting it does not.
        let flags = if number == signed_min(difference.ty) { NO_FLAGS } else { difference.flags & NSW };
        Some(self.with_number(O::G_ADD, flags, difference.a, number.wrapping_neg()))
    }

    pub(super) fn subtract_from_constant(&mut self, difference: &Operation) -> Option<VReg> {
        let number = self.int(difference.a)?;
        if number == -1 {
            return Some(self.not(difference.b));
        }
        let inner = self.source(difference.b)?;
        let is_negated_truth = number == 0 && self.ty(inner.a) == Type::I1;
        match inner.opcode {
            O::G_ADD => Some(self.subtract_from(number.wrapping_sub(self.int(inner.b)?), inner.a)),
            O::G_SUB => Some(self.with_number(O::G_ADD, NO_FLAGS, inner.b, number.wrapping_sub(self.int(inner.a)?))),
            O::G_ZEXT if is_negated_truth => Some(self.convert(O::G_SEXT, difference.ty, inner.a)),
            O::G_SEXT if is_negated_truth => Some(self.convert(O::G_ZEXT, difference.ty, inner.a)),
            _ => None,
        }
    }

    /// If `value` is `term + rest`, that rest.
    pub(super) fn without_term(&self, value: VReg, term: VReg) -> Option<VReg> {
        let sum = self.source_if(value, O::G_ADD)?;
        sum.both_orders().into_iter().find_map(|(one, rest)| self.are_same(one, term).then_some(rest))
    }

    pub(super) fn cancel_terms(&mut self, difference: &Operation) -> Option<VReg> {
        let &Operation { a, b, .. } = difference;
        if let Some(rest) = self.without_term(a, b) {
            return Some(rest);
        }
        if let Some(rest) = self.without_term(b, a) {
            return Some(self.subtract_from(0, rest));
        }
        if let Some(inner) = self.source_if(a, O::G_SUB).filter(|inner| inner.a == b) {
            return Some(self.subtract_from(0, inner.b));
        }
        if let Some(inner) = self.source_if(b, O::G_SUB) {
            return match (self.int(a), self.int(inner.a)) {
                _ if inner.a == a => Some(inner.b),
                (_, Some(0)) => Some(self.binary(O::G_ADD, NO_FLAGS, a, inner.b)),
                (Some(0), _) if self.is_used_once(b) => Some(self.binary(O::G_SUB, NO_FLAGS, inner.b, inner.a)),
                _ => None,
            };
        }
        let orders = self.source_if(a, O::G_ADD)?.both_orders();
        let (left, right) = orders.into_iter().find_map(|(term, rest)| Some((rest, self.without_term(b, term)?)))?;
        Some(self.binary(O::G_SUB, NO_FLAGS, left, right))
    }

    /// `(x + A) - (y + B)` is `(x - y) + (A - B)`, where that saves an operation.
    pub(super) fn subtract_offsets(&mut self, difference: &Operation) -> Option<VReg> {
        let (a, b) = (self.displaced(difference.a), self.displaced(difference.b));
        let both_die = [difference.a, difference.b].iter().all(|&input| self.is_used_once(input));
        let gains = match (a.offset, b.offset) {
            (0, 0) => false,
            _ if self.without_term(a.base, b.base).is_some() => true,
            (0, _) | (_, 0) => false,
            _ => both_die,
        };
        gains.then(|| {
            let distance = self.binary(O::G_SUB, NO_FLAGS, a.base, b.base);
            self.with_number(O::G_ADD, NO_FLAGS, distance, a.offset.wrapping_sub(b.offset))
        })
    }
}
