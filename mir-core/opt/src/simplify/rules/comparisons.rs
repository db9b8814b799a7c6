//! Rules for comparisons of integers.

use mir_core::Condition::{self, Eq, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
use mir_core::{InstFlags, Opcode as O, Type, VReg, fold};

use super::conditions::{Interval, Outcomes};
use crate::simplify::Simplifier;
use crate::simplify::operation::{NO_FLAGS, NSW, NUW, Operation, exact_log2, signed_min};

pub(super) fn without_sign(condition: Condition) -> Condition {
    match condition {
        Slt => Ult,
        Sle => Ule,
        Sgt => Ugt,
        Sge => Uge,
        unsigned => unsigned,
    }
}

/// The flag of a sum that keeps the order which `condition` tests.
fn order_keeping_flag(condition: Condition) -> InstFlags {
    match condition {
        Eq | Ne => NO_FLAGS,
        _ if condition.is_signed() => NSW,
        _ => NUW,
    }
}

impl Simplifier<'_, '_> {
    /// Both sides are one value, but for constants that are added.
    #[inline]
    pub(super) fn compare_with_itself(&mut self, test: &Operation) -> Option<VReg> {
        if self.function.constant(test.b).is_some() {
            return None;
        }
        let (a, b) = (self.displaced(test.a), self.displaced(test.b));
        let keeps_order = test.a == test.b || (a.flags & b.flags).contains(order_keeping_flag(test.condition));
        (a.base == b.base && keeps_order).then(|| self.truth(fold::holds(test.condition, a.offset, b.offset)))
    }

    pub(super) fn known_comparison(&mut self, test: &Operation) -> Option<VReg> {
        let holds = self.facts(test.a).decides(test.condition, self.facts(test.b))?;
        Some(self.truth(holds))
    }

    /// A comparison with a constant is an equality if it can be, and else strict.
    #[inline]
    pub(super) fn usual_condition(&mut self, test: &Operation) -> Option<VReg> {
        let ty = self.ty(test.a);
        let number = self.int(test.b).filter(|_| !test.condition.is_equality())?;
        let (condition, bound) = Interval::of(ty, test.condition, number)?.as_comparison()?;
        (condition != test.condition).then(|| self.compare_with(condition, test.a, bound))
    }

    #[inline]
    pub(super) fn compare_truth(&mut self, test: &Operation) -> Option<VReg> {
        let number = self.int(test.b).filter(|_| self.ty(test.a) == Type::I1)?;
        Some(if fold::holds(test.condition, -1, number) { test.a } else { self.not(test.a) })
    }

    /// Extended values are compared as they were before.
    pub(super) fn compare_narrow(&mut self, test: &Operation) -> Option<VReg> {
        let mask = self.sole_source_if(test.a, O::G_AND).filter(|_| self.int(test.b).is_some());
        let left = match mask {
            Some(mask) => self.sole_source_if(mask.a, O::G_ZEXT).filter(|_| self.int(mask.b).is_some())?,
            None => self.extension(test.a)?,
        };
        let narrow = self.ty(left.a);
        let (right, extension) = match self.int(test.b) {
            Some(number) => {
                let extended = fold::unary(left.opcode, left.ty, narrow, narrow.sign_extend(number));
                (extended == Some(number)).then(|| (self.number(narrow, number), left.opcode))?
            }
            None => {
                let right = self.extension(test.b).filter(|right| self.ty(right.a) == narrow)?;
                let keeps_sign = |side: &Operation| side.opcode == O::G_SEXT || side.has(InstFlags::NON_NEGATIVE);
                match left.opcode == right.opcode {
                    true => (right.a, left.opcode),
                    false => (keeps_sign(&left) && keeps_sign(&right)).then_some((right.a, O::G_SEXT))?,
                }
            }
        };
        let left = match mask {
            Some(mask) => self.with_number(O::G_AND, NO_FLAGS, left.a, self.int(mask.b)?),
            None => left.a,
        };
        let condition = if extension == O::G_ZEXT { without_sign(test.condition) } else { test.condition };
        Some(self.compare(condition, left, right))
    }

    /// A constant moves from the left side to the constant on the right.
    pub(super) fn compare_moved(&mut self, test: &Operation) -> Option<VReg> {
        let (number, condition) = (self.int(test.b)?, test.condition);
        if !matches!(self.source_opcode(test.a)?, O::G_ADD | O::G_SUB | O::G_XOR) || !self.is_used_once(test.a) {
            return None;
        }
        let inner = self.source(test.a)?;
        let (value, moved) = match inner.opcode {
            O::G_XOR if condition.is_equality() => (inner.a, self.int(inner.b)? ^ number),
            O::G_SUB if condition.is_equality() => (inner.b, self.int(inner.a)?.wrapping_sub(number)),
            O::G_ADD if inner.has(order_keeping_flag(condition)) => {
                let checked = if condition.is_signed() { O::G_SSUBO } else { O::G_USUBO };
                let moved = fold::overflowing(checked, inner.ty, number, self.int(inner.b)?)?;
                (condition.is_equality() || !moved.overflows).then_some((inner.a, moved.number))?
            }
            _ => return None,
        };
        Some(self.compare_with(condition, value, moved))
    }

    /// `x - y` against zero is `x` against `y`, and what both sides of an equality share drops out.
    pub(super) fn compare_difference(&mut self, test: &Operation) -> Option<VReg> {
        if !matches!(self.source_opcode(test.a)?, O::G_ADD | O::G_SUB | O::G_XOR) {
            return None;
        }
        let (left, condition) = (self.source(test.a)?, test.condition);
        if let Some(number) = self.int(test.b) {
            let is_exact = left.opcode == O::G_SUB && left.has(NSW);
            let condition = match (condition, number) {
                (Eq | Ne, 0) if left.opcode != O::G_ADD => condition,
                (Slt | Sgt, 0) if is_exact => condition,
                (Slt, 1) if is_exact => Sle,
                (Sgt, -1) if is_exact => Sge,
                _ => return None,
            };
            // A difference that is computed anyway sets the flags for its own test.
            return self.is_used_once(test.a).then(|| self.compare(condition, left.a, left.b));
        }
        if !condition.is_equality() || !self.is_used_once(test.a) {
            return None;
        }
        if let Some(rest) = self.without_term(test.a, test.b) {
            return Some(self.compare_with(condition, rest, 0));
        }
        let right = self.source_if(test.b, left.opcode)?;
        match (self.are_same(left.a, right.a), self.are_same(left.b, right.b)) {
            (true, _) => Some(self.compare(condition, left.b, right.b)),
            (_, true) => Some(self.compare(condition, left.a, right.a)),
            _ => None,
        }
    }

    /// Scaling that loses no bit does not change whether a value is zero.
    pub(super) fn compare_scaled(&mut self, test: &Operation) -> Option<VReg> {
        if !test.condition.is_equality() || self.int(test.b) != Some(0) {
            return None;
        }
        let is_lossless = |scaling: &Operation| match scaling.opcode {
            O::G_SHL => scaling.flags.intersects(NSW | NUW),
            O::G_MUL => scaling.flags.intersects(NSW | NUW) && self.int(scaling.b).is_some_and(|factor| factor != 0),
            O::G_LSHR | O::G_ASHR | O::G_SDIV | O::G_UDIV => scaling.has(InstFlags::EXACT),
            _ => false,
        };
        let scaling = self.source(test.a).filter(is_lossless)?;
        Some(self.compare(test.condition, scaling.a, test.b))
    }

    /// Tests of some bits.
    pub(super) fn compare_masked(&mut self, test: &Operation) -> Option<VReg> {
        let (condition, number) = (test.condition, self.int(test.b)?);
        if !condition.is_equality() || !matches!(self.source_opcode(test.a)?, O::G_AND | O::G_SREM) {
            return None;
        }
        let inner = self.source(test.a)?;
        let (ty, mask) = (inner.ty, self.int(inner.b)?);
        let is_one_bit = exact_log2(ty, mask).is_some();
        if inner.opcode == O::G_AND && is_one_bit && number == mask {
            return Some(self.compare_with(condition.inverse(), test.a, 0));
        }
        if number != 0 || !self.is_used_once(test.a) {
            return None;
        }
        let (value, mask) = match inner.opcode {
            O::G_SREM => is_one_bit.then_some((inner.a, mask.wrapping_sub(1)))?,
            _ if mask == signed_min(ty) => {
                return Some(self.compare_with(if condition == Ne { Slt } else { Sge }, inner.a, 0));
            }
            _ => {
                let shift = self.source(inner.a).filter(|shift| matches!(shift.opcode, O::G_LSHR | O::G_ASHR))?;
                let count = self.count(&shift).filter(|_| self.is_used_once(inner.a))?;
                let moved = mask << count;
                (ty.zero_extend(moved) >> count == ty.zero_extend(mask)).then_some((shift.a, moved))?
            }
        };
        let masked = self.with_number(O::G_AND, NO_FLAGS, value, mask);
        Some(self.compare(condition, masked, test.b))
    }

    /// A test of `(x > y) - (x < y)` is a test of `x` and `y`.
    pub(super) fn compare_three_way(&mut self, test: &Operation) -> Option<VReg> {
        let (number, difference) = (self.int(test.b)?, self.source_if(test.a, O::G_SUB)?);
        let side = |value| self.source_if(self.source_if(value, O::G_ZEXT)?.a, O::G_ICMP);
        let (greater, less) = (side(difference.a)?, side(difference.b)?);
        let is_three_way = matches!(greater.condition, Sgt | Ugt)
            && less.condition == greater.condition.swapped()
            && less.a == greater.a
            && self.are_same(less.b, greater.b);
        let outcomes = Outcomes::for_orders(|order| fold::holds(test.condition, order, number));
        is_three_way.then(|| self.test_outcomes(outcomes, greater.condition.is_signed(), greater.a, greater.b))
    }

    /// A test of a select that has a constant arm moves into the arms.
    pub(super) fn compare_selected(&mut self, test: &Operation) -> Option<VReg> {
        let select = self.source_if(test.a, O::G_SELECT).filter(|_| self.int(test.b).is_some())?;
        let constant_arms = [select.b, select.c].iter().filter(|&&arm| self.function.constant(arm).is_some()).count();
        (constant_arms == 2 || constant_arms == 1 && self.is_used_once(test.a)).then(|| {
            let [then, otherwise] = [select.b, select.c].map(|arm| self.compare(test.condition, arm, test.b));
            self.select(select.flags, select.a, then, otherwise)
        })
    }

    pub(super) fn compare_without_sign(&mut self, test: &Operation) -> Option<VReg> {
        let lacks_signs =
            test.condition.is_signed() && self.facts(test.b).is_non_negative() && self.facts(test.a).is_non_negative();
        lacks_signs.then(|| self.compare(without_sign(test.condition), test.a, test.b))
    }
}
