//! Rules for selects, minima and maxima.
//!
//! A select hides poison in the arm that it does not take. So `select(c, d, false)` stays, and never becomes an and.

use mir_core::Condition::{self, Eq, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
use mir_core::{InstFlags, Opcode as O, Type, VReg};

use super::conditions::Interval;
use crate::simplify::Simplifier;
use crate::simplify::operation::{NO_FLAGS, Operation};

/// The flags of a select once its arms have changed places.
fn with_swapped_odds(flags: InstFlags) -> InstFlags {
    let odds = InstFlags::RARELY_TRUE | InstFlags::RARELY_FALSE;
    if flags.intersects(odds) { flags ^ odds } else { flags }
}

/// What `x condition y ? x : y` is.
fn extreme(condition: Condition) -> Option<O> {
    match condition {
        Slt | Sle => Some(O::G_SMIN),
        Sgt | Sge => Some(O::G_SMAX),
        Ult | Ule => Some(O::G_UMIN),
        Ugt | Uge => Some(O::G_UMAX),
        _ => None,
    }
}

impl Simplifier<'_, '_> {
    pub(super) fn known_choice(&mut self, select: &Operation) -> Option<VReg> {
        let (then, otherwise) = (select.b, select.c);
        if let Some(condition) = self.int(select.a) {
            return Some(if condition != 0 { then } else { otherwise });
        }
        // Only a constant can stand for an undefined arm, as another value may be poison.
        let stands_for = |arm, other| self.is_undef(other) && self.function.constant(arm).is_some();
        if self.are_same(then, otherwise) || stands_for(then, otherwise) {
            return Some(then);
        }
        stands_for(otherwise, then).then_some(otherwise)
    }

    pub(super) fn choose_on_negation(&mut self, select: &Operation) -> Option<VReg> {
        let condition = self.complemented(select.a)?;
        Some(self.select(with_swapped_odds(select.flags), condition, select.c, select.b))
    }

    /// An arm that chooses on the same condition.
    pub(super) fn choose_again(&mut self, select: &Operation) -> Option<VReg> {
        let inner = |arm| self.source_if(arm, O::G_SELECT).filter(|inner| inner.a == select.a);
        let then = inner(select.b).map_or(select.b, |inner| inner.b);
        let otherwise = inner(select.c).map_or(select.c, |inner| inner.c);
        ((then, otherwise) != (select.b, select.c)).then(|| self.select(select.flags, select.a, then, otherwise))
    }

    /// A choice of zero and 1 or -1 is an extension.
    pub(super) fn choose_numbers(&mut self, select: &Operation) -> Option<VReg> {
        let (condition, number) = match (self.int(select.b)?, self.int(select.c)?) {
            (number @ (1 | -1), 0) => (select.a, number),
            (0, number @ (1 | -1)) => (self.not(select.a), number),
            _ => return None,
        };
        Some(self.resize(if number == 1 { O::G_ZEXT } else { O::G_SEXT }, select.ty, condition))
    }

    /// A choice of truth values takes the form of `c && d` or `c || d`.
    pub(super) fn choose_truth(&mut self, select: &Operation) -> Option<VReg> {
        let &Operation { flags, a: condition, b: then, c: otherwise, .. } = select;
        if select.ty != Type::I1 {
            return None;
        }
        if then == condition || otherwise == condition {
            let [then, otherwise] = [(then, true), (otherwise, false)]
                .map(|(arm, is_true)| if arm == condition { self.truth(is_true) } else { arm });
            return Some(self.select(flags, condition, then, otherwise));
        }
        if self.int(then) != Some(0) && self.int(otherwise) != Some(-1) {
            return None;
        }
        let opposite = self.inverted(condition)?;
        Some(self.select(with_swapped_odds(flags), opposite, otherwise, then))
    }

    /// `x == 5 ? 5 : x` is `x`. Two variables would not do, as equal pointers may be based on different objects.
    pub(super) fn choose_equal(&mut self, select: &Operation) -> Option<VReg> {
        let test = self.source_if(select.a, O::G_ICMP).filter(|test| self.int(test.b).is_some())?;
        let (if_equal, otherwise) = match test.condition {
            Eq => (select.b, select.c),
            Ne => (select.c, select.b),
            _ => return None,
        };
        let is_side = |arm| self.ty(test.a) == select.ty && (arm == test.a || self.are_same(arm, test.b));
        (is_side(if_equal) && is_side(otherwise)).then_some(otherwise)
    }

    /// The comparison of `select` as one that holds when it takes the comparison's first input, and its other arm.
    fn test_for_own_input(&self, select: &Operation) -> Option<(Operation, VReg)> {
        let test = self.source_if(select.a, O::G_ICMP)?;
        match test.a {
            input if input == select.b => Some((test, select.c)),
            input if input == select.c => Some((Operation { condition: test.condition.inverse(), ..test }, select.b)),
            _ => None,
        }
    }

    pub(super) fn choose_extreme(&mut self, select: &Operation) -> Option<VReg> {
        let (test, other) = self.test_for_own_input(select)?;
        let condition = match self.int(test.b).zip(self.int(other)) {
            // The usual form of `x >= 5 ? x : 5` compares with 4.
            Some((compared, bound)) => {
                let taken = Interval::of(select.ty, test.condition, compared)?;
                let fits = |&condition: &Condition| Interval::of(select.ty, condition, bound) == Some(taken);
                [Slt, Sle, Sgt, Sge, Ult, Ule, Ugt, Uge].into_iter().find(fits)?
            }
            None => (other == test.b).then_some(test.condition)?,
        };
        Some(self.binary(extreme(condition)?, NO_FLAGS, test.a, other))
    }

    pub(super) fn choose_magnitude(&mut self, select: &Operation) -> Option<VReg> {
        let (test, other) = self.test_for_own_input(select)?;
        let takes_positive = matches!((test.condition, self.int(test.b)?), (Sgt, 0 | -1) | (Sge, 0 | 1));
        (takes_positive && self.negated(other) == Some(test.a)).then(|| self.convert(O::G_ABS, select.ty, test.a))
    }

    /// `c ? x + 1 : x` is `x + c`.
    pub(super) fn choose_step(&mut self, select: &Operation) -> Option<VReg> {
        let step_from = |arm, base| {
            let sum = self.sole_source_if(arm, O::G_ADD).filter(|sum| sum.a == base)?;
            Some((sum, self.int(sum.b).filter(|step| matches!(step, 1 | -1))?))
        };
        let ((sum, step), condition) = match step_from(select.b, select.c) {
            Some(found) => (found, select.a),
            None => (step_from(select.c, select.b)?, self.inverted(select.a)?),
        };
        let step = self.resize(if step == 1 { O::G_ZEXT } else { O::G_SEXT }, select.ty, condition);
        // A step of zero never wraps.
        Some(self.binary(O::G_ADD, sum.flags, sum.a, step))
    }

    pub(super) fn known_extreme(&mut self, extreme: &Operation) -> Option<VReg> {
        let takes_first = match extreme.opcode {
            O::G_SMIN => Sle,
            O::G_SMAX => Sge,
            O::G_UMIN => Ule,
            _ => Uge,
        };
        let (a, b) = (self.facts(extreme.a), self.facts(extreme.b));
        match (a.decides(takes_first, b), b.decides(takes_first, a)) {
            (Some(true), _) => Some(extreme.a),
            (_, Some(true)) => Some(extreme.b),
            _ => None,
        }
    }

    /// As with a comparison, the unsigned form is the usual one where neither input is negative.
    pub(super) fn extreme_without_sign(&mut self, extreme: &Operation) -> Option<VReg> {
        let opcode = match extreme.opcode {
            O::G_SMIN => O::G_UMIN,
            O::G_SMAX => O::G_UMAX,
            _ => return None,
        };
        let lacks_signs = self.facts(extreme.b).is_non_negative() && self.facts(extreme.a).is_non_negative();
        lacks_signs.then(|| self.emit(Operation { opcode, ..*extreme }))
    }
}
