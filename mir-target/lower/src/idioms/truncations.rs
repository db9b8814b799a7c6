//! Truncations: what they make needless above them, and those that saturate.

use mir_core::{Constant, Inst, InstFlags, Opcode as O, VReg};

use super::range::Range;
use super::range::Sign::{self, Signed, Unsigned};
use super::rewriter::Rewriter;
use super::shifts::Shift;
use super::{HIGH_HALF, NARROW, SATURATE, has_usual_lanes, widths_below, with_bits};
use crate::Tree::{self, *};
use crate::opcode_families::VECTOR_BITS;

/// A value that is brought into a range.
struct Clamp {
    input: VReg,
    /// How the input is read.
    sign: Sign,
    least: Option<i64>,
    most: Option<i64>,
}

impl Clamp {
    fn of(tree: &Tree<'_>) -> Option<Self> {
        let (input, sign, least, most) = match *tree {
            Smin(_, &Smax(_, input, &Int(_, least)), &Int(_, most))
            | Smax(_, &Smin(_, input, &Int(_, most)), &Int(_, least))
            | Umin(_, &Smax(_, input, &Int(_, least @ 0)), &Int(_, most)) => (input, Signed, Some(least), Some(most)),
            Smin(_, input, &Int(_, most)) => (input, Signed, None, Some(most)),
            Smax(_, input, &Int(_, least)) => (input, Signed, Some(least), None),
            Umin(_, input, &Int(_, most)) => (input, Unsigned, None, Some(most)),
            _ => return None,
        };
        Some(Self { input: input.value(), sign, least, most })
    }

    /// Whether it gives what saturating to `bounds` would, for an input in `range`.
    fn saturates_to(&self, bounds: Range, range: Range) -> bool {
        self.least.map_or(range.least >= bounds.least, |least| i128::from(least) == bounds.least)
            && self.most.map_or(range.most <= bounds.most, |most| i128::from(most) == bounds.most)
    }
}

impl<'t> Rewriter<'_, '_, 't> {
    /// A cheaper form of the truncation `inst`. If there is none, it is marked with what it is known not to lose.
    pub(super) fn truncation(&mut self, inst: Inst) -> Option<VReg> {
        let [result, input] = [0, 1].map(|place| self.function.value(inst, place));
        if !has_usual_lanes(self.ty(input)) {
            return None;
        }
        let (tree, bits) = (self.operand_tree(input), self.ty(result).element_bits());
        let cheaper = (self.attempt(SATURATE, |this| this.saturation(tree, bits)))
            .or_else(|| self.attempt(HIGH_HALF, |this| this.truncated_product(tree, bits)))
            .or_else(|| self.attempt(NARROW, |this| this.low_bits(tree, bits)));
        if cheaper.is_none() {
            let mut flags = self.function.flags(inst);
            for (sign, flag) in [(Signed, InstFlags::NO_SIGNED_WRAP), (Unsigned, InstFlags::NO_UNSIGNED_WRAP)] {
                flags.set(flag, flags.contains(flag) || self.fits(input, bits, sign));
            }
            self.function.set_flags(inst, flags);
        }
        cheaper
    }

    fn truncated_product(&mut self, tree: &Tree<'t>, bits: u32) -> Option<VReg> {
        let product = self.wrapping_rounded_product(Shift::of(tree)?)?;
        Some(self.resize(product, bits, Unsigned))
    }

    /// The low `bits` of `tree`, computed in narrower lanes than its own.
    fn low_bits(&mut self, tree: &Tree<'t>, bits: u32) -> Option<VReg> {
        let own_bits = tree.ty().element_bits();
        if let Some(enough) = widths_below(own_bits).find(|&width| width >= bits && self.can_narrow(tree, width)) {
            let narrowed = self.narrow(tree, enough);
            return Some(self.resize(narrowed, bits, Unsigned));
        }
        // The bits that enter are cut off. A front end lets zeros enter then, which hides that the number is signed.
        let shift = Shift::of(tree).filter(|shift| shift.sign == Unsigned && shift.count + bits <= own_bits)?;
        let is_signed_and_small = self.range(shift.input.value(), Signed).least < 0
            && self.fits(shift.input.value(), shift.count + bits, Signed);
        is_signed_and_small.then(|| {
            let shifted = self.emit_with(O::G_ASHR, shift.input.value(), shift.count.into());
            self.resize(shifted, bits, Signed)
        })
    }

    /// A clamp to the range of `bits`, as packings. Each halves the lanes, and all but the last keep the input's sign.
    fn saturation(&mut self, tree: &Tree<'t>, bits: u32) -> Option<VReg> {
        let (clamp, own_bits) = (Clamp::of(tree)?, tree.ty().element_bits());
        let range = self.range(clamp.input, clamp.sign);
        let to = [Signed, Unsigned].into_iter().find(|&to| clamp.saturates_to(Range::all(bits, to), range))?;
        let packing = |from: Sign, step_bits: u32| match (from, step_bits == bits && to == Unsigned) {
            (Signed, true) => O::G_PACK_SUSAT,
            (Signed, false) => O::G_PACK_SSAT,
            (Unsigned, _) => O::G_PACK_USAT,
        };
        let steps = || widths_below(own_bits).rev().filter(move |&step_bits| step_bits >= bits);
        let from = [clamp.sign, Signed].into_iter().find(|&from| {
            let reads_alike = range.fits(own_bits, from) && (from == Signed || to == Unsigned);
            reads_alike && steps().all(|step| self.has_conversion(packing(from, step), step, 2 * step))
        })?;
        let pack = |value, step_bits| self.pack(packing(from, step_bits), value);
        tree.ty().lanes().is_power_of_two().then(|| steps().fold(clamp.input, pack))
    }

    /// `value` with lanes of half the width.
    fn pack(&mut self, packing: O, value: VReg) -> VReg {
        let from = self.ty(value);
        let ty = with_bits(from, from.element_bits() / 2);
        if from.bits() > VECTOR_BITS {
            let halves = self.halves(value);
            return self.emit(packing, ty, &halves);
        }
        let register = self.slice(value, 0, VECTOR_BITS / from.element_bits(), Constant::Undef);
        let twice = self.emit(packing, ty.vector(VECTOR_BITS / ty.element_bits()), &[register; 2]);
        self.slice(twice, 0, ty.lanes(), Constant::Undef)
    }
}
