//! The idioms that end in a shift to the right: averages, high halves of products, and rounding.

use mir_core::{Inst, InstFlags, Opcode as O, VReg};

use super::range::Range;
use super::range::Sign::{self, Signed, Unsigned};
use super::rewriter::Rewriter;
use super::{AVERAGE, HIGH_HALF, ROUND, widths_below, with_bits};
use crate::Tree::{self, *};
use crate::legalise::Action;

/// A shift to the right by a constant that is more than zero and less than the width.
#[derive(Clone, Copy)]
pub(super) struct Shift<'t> {
    pub(super) input: &'t Tree<'t>,
    pub(super) count: u32,
    /// Whether signs or zeros enter.
    pub(super) sign: Sign,
}

impl<'t> Shift<'t> {
    pub(super) fn of(tree: &Tree<'t>) -> Option<Self> {
        let (input, count, sign) = match *tree {
            Ashr(_, input, &Int(_, count)) => (input, count, Signed),
            Lshr(_, input, &Int(_, count)) => (input, count, Unsigned),
            _ => return None,
        };
        (1..input.ty().element_bits().into()).contains(&count).then_some(Self { input, count: count as u32, sign })
    }

    fn bits(&self) -> u32 {
        self.input.ty().element_bits()
    }

    /// What is shifted, if half of the last place is added to it first.
    fn rounded(&self) -> Option<&'t Tree<'t>> {
        match *self.input {
            Add(_, value, &Int(_, half)) if half == 1 << (self.count - 1) => Some(value),
            _ => None,
        }
    }
}

/// Whether `tree` is a sum, however nested, with `number` among its terms.
fn has_term(tree: &Tree<'_>, number: i64) -> bool {
    match *tree {
        Add(_, _, &Int(_, own)) if own == number => true,
        Add(_, a, b) => has_term(a, number) || has_term(b, number),
        _ => false,
    }
}

impl<'t> Rewriter<'_, '_, 't> {
    /// The shift `inst` as an idiom, if it ends one.
    pub(super) fn right_shift(&mut self, inst: Inst) -> Option<VReg> {
        let input = self.function.definition(self.function.value(inst, 1))?;
        if !matches!(self.function.opcode(input), O::G_ADD | O::G_SUB | O::G_MUL) {
            return None;
        }
        let shift = Shift::of(self.tree(self.function.value(inst, 0)))?;
        (self.attempt(AVERAGE, |this| this.average(shift)))
            .or_else(|| self.attempt(HIGH_HALF, |this| this.high_half(shift)))
            .or_else(|| self.attempt(HIGH_HALF, |this| this.rounded_product(shift)))
            .or_else(|| self.attempt(ROUND, |this| this.rounding_shift(shift)))
            .or_else(|| self.attempt(ROUND, |this| this.round_last(shift)))
    }

    /// `(a + 8 + b) >> 4` as `(a + b + 8) >> 4`, which a target can round. A front end adds constants first.
    fn round_last(&mut self, shift: Shift<'t>) -> Option<VReg> {
        let half = 1 << (shift.count - 1);
        if shift.rounded().is_some() || !has_term(shift.input, half) || !self.has(O::G_LSHR_ROUND, shift.bits()) {
            return None;
        }
        let others = self.without_term(shift.input, half);
        let sum = self.emit_with(O::G_ADD, others, half);
        Some(self.emit_with(shift.sign.pick(O::G_ASHR, O::G_LSHR), sum, shift.count.into()))
    }

    /// Emits `sum` less the `number` that is [one of its terms](has_term).
    fn without_term(&mut self, sum: &Tree<'t>, number: i64) -> VReg {
        let terms = match *sum {
            Add(_, other, &Int(_, own)) if own == number => return other.value(),
            Add(_, inner, other) | Add(_, other, inner) if has_term(inner, number) => {
                [self.without_term(inner, number), other.value()]
            }
            _ => unreachable!("the sum has that term"),
        };
        self.emit(O::G_ADD, sum.ty(), &terms)
    }

    /// `(a + b) >> 1` or `(a + b + 1) >> 1` on extended lanes, whose sum cannot wrap.
    fn average(&mut self, shift: Shift<'t>) -> Option<VReg> {
        let (a, b, rounds_up) = match *shift.input {
            _ if shift.count != 1 => return None,
            Add(_, &Add(_, a, b), Int(_, 1))
            | Add(_, &Add(_, a, Int(_, 1)), b)
            | Add(_, a, &Add(_, b, Int(_, 1)))
            // `!b` is `-b - 1`.
            | Sub(_, a, &Xor(_, b, Int(_, -1))) => (a, b, true),
            Add(_, a, b) => (a, b, false),
            _ => return None,
        };
        for bits in widths_below(shift.bits()) {
            // An unsigned sum leaves the top bit clear, so either shift suits it.
            for sign in [Unsigned, shift.sign] {
                let opcode = match rounds_up {
                    true => sign.pick(O::G_SAVG_CEIL, O::G_UAVG_CEIL),
                    false => sign.pick(O::G_SAVG_FLOOR, O::G_UAVG_FLOOR),
                };
                if self.has(opcode, bits)
                    && let Some(inputs) = self.narrow_all(&[a.value(), b.value()], bits, sign)
                {
                    let average = self.emit(opcode, with_bits(a.ty(), bits), &inputs);
                    return Some(self.resize(average, shift.bits(), sign));
                }
            }
        }
        None
    }

    /// A whole product, of which the shift drops at least the low half.
    fn high_half(&mut self, shift: Shift<'t>) -> Option<VReg> {
        let (&Mul(product, a, b), bits) = (shift.input, shift.bits() / 2) else { return None };
        if bits < 8 || shift.count < bits {
            return None;
        }
        let high = [Signed, Unsigned].into_iter().find_map(|sign| {
            let opcode = sign.pick(O::G_SMULH, O::G_UMULH);
            // A target's own sequence pays only if it replaces the products of several registers.
            let action = self.action(opcode, bits, bits);
            let pays = action == Action::Legal || action == Action::Custom && self.spans_registers(product.ty);
            let inputs = pays.then(|| self.narrow_all(&[a.value(), b.value()], bits, sign))??;
            Some(self.emit(opcode, with_bits(product.ty, bits), &inputs))
        })?;
        let shifted = match shift.count - bits {
            0 => high,
            rest => self.emit_with(shift.sign.pick(O::G_ASHR, O::G_LSHR), high, rest.into()),
        };
        Some(self.resize(shifted, shift.bits(), shift.sign))
    }

    /// A rounded product of fractions, if its result cannot overflow. Only -1 times -1 does.
    fn rounded_product(&mut self, shift: Shift<'t>) -> Option<VReg> {
        if shift.sign != Signed || !self.fits(shift.input.value(), shift.bits() - 1, Signed) {
            return None;
        }
        let product = self.wrapping_rounded_product(shift)?;
        Some(self.resize(product, shift.bits(), Signed))
    }

    /// The low half of `(a * b + 0x4000) >> 15`, or its like for other widths.
    pub(super) fn wrapping_rounded_product(&mut self, shift: Shift<'t>) -> Option<VReg> {
        let (&Mul(product, a, b), bits) = (shift.rounded()?, shift.bits() / 2) else { return None };
        if bits < 8 || shift.count != bits - 1 || !self.has(O::G_SMULH_ROUND, bits) {
            return None;
        }
        let inputs = self.narrow_all(&[a.value(), b.value()], bits, Signed)?;
        Some(self.emit(O::G_SMULH_ROUND, with_bits(product.ty, bits), &inputs))
    }

    /// `(a + 8) >> 4` where the sum cannot wrap, on the narrowest lanes that hold `a`.
    fn rounding_shift(&mut self, shift: Shift<'t>) -> Option<VReg> {
        let value = shift.rounded()?.value();
        let sum = self.range(value, shift.sign).plus(Range::only(1i128 << (shift.count - 1)));
        let cannot_wrap = shift.sign.pick(InstFlags::NO_SIGNED_WRAP, InstFlags::NO_UNSIGNED_WRAP);
        if !sum.fits(shift.bits(), shift.sign) && !shift.input.node().flags.contains(cannot_wrap) {
            return None;
        }
        let opcode = shift.sign.pick(O::G_ASHR_ROUND, O::G_LSHR_ROUND);
        let narrowed = widths_below(shift.bits()).find_map(|bits| {
            (shift.count < bits && self.has(opcode, bits)).then(|| self.narrow_all(&[value], bits, shift.sign))?
        });
        let input = narrowed.map(|inputs| inputs[0]).or(self.has(opcode, shift.bits()).then_some(value))?;
        let rounded = self.insert(opcode, self.ty(input), &[input.into(), i64::from(shift.count).into()]);
        Some(self.resize(rounded, shift.bits(), shift.sign))
    }
}
