//! Moves arithmetic to narrower lanes, of which a register holds more.
//!
//! ```text
//! %x = zext v16i8 %a to v16i32             %x = zext v16i8 %a to v16i16
//! %y = zext v16i8 %b to v16i32     =>      %y = zext v16i8 %b to v16i16
//! %d = sub v16i32 %x, %y                   %n = sub v16i16 %x, %y
//!                                          %d = sext v16i16 %n to v16i32
//! ```
//!
//! The low bits of a sum, a product or logic depend only on the low bits of the inputs, so it is enough that the result
//! fits. The other operations read all bits, so their inputs must fit.

use mir_core::{Inst, Opcode as O, Operand, Type, VReg};
use smallvec::SmallVec;

use super::constants::{from_lanes, lanes_of, splatted};
use super::range::Sign::{self, Signed, Unsigned};
use super::rewriter::Rewriter;
use super::{has_usual_lanes, widths_below, with_bits};
use crate::Tree::{self, *};
use crate::legalise::Action;

/// A result in narrower lanes, and the extension that gives the whole result.
struct Narrowed {
    value: VReg,
    sign: Sign,
}

/// The opcode and inputs of `tree`, if its low `bits` depend only on theirs.
fn modular_operation<'t>(tree: &Tree<'t>, bits: u32) -> Option<(O, [&'t Tree<'t>; 2])> {
    Some(match *tree {
        Add(_, a, b) => (O::G_ADD, [a, b]),
        Sub(_, a, b) => (O::G_SUB, [a, b]),
        Mul(_, a, b) => (O::G_MUL, [a, b]),
        And(_, a, b) => (O::G_AND, [a, b]),
        Or(_, a, b) => (O::G_OR, [a, b]),
        Xor(_, a, b) => (O::G_XOR, [a, b]),
        Shl(_, a, count @ &Int(_, number)) if (0..bits.into()).contains(&number) => (O::G_SHL, [a, count]),
        _ => return None,
    })
}

/// How an operation that reads all bits of its inputs reads them, and its signed and unsigned forms.
fn ordered_operation(opcode: O) -> Option<(Sign, [O; 2])> {
    let pairs = [
        [O::G_SMIN, O::G_UMIN],
        [O::G_SMAX, O::G_UMAX],
        [O::G_ASHR, O::G_LSHR],
        [O::G_SDIV, O::G_UDIV],
        [O::G_SREM, O::G_UREM],
    ];
    let pair @ [signed, _] = pairs.into_iter().find(|pair| pair.contains(&opcode))?;
    Some((if opcode == signed { Signed } else { Unsigned }, pair))
}

impl<'t> Rewriter<'_, '_, 't> {
    /// Whether the low `bits` of the lanes of `tree` can be had without truncating a vector.
    pub(super) fn can_narrow(&self, tree: &Tree<'_>, bits: u32) -> bool {
        let own_bits = tree.ty().element_bits();
        match *tree {
            _ if own_bits <= bits => true,
            Int(..) => true,
            Zext(_, mask) | Sext(_, mask) if mask.ty().element() == Type::I1 => {
                self.compared_bits(mask.value()) <= bits
            }
            Zext(_, inner) | Sext(_, inner) => has_usual_lanes(inner.ty()) && self.can_narrow(inner, bits),
            Select(_, mask, a, b) => {
                self.compared_bits(mask.value()) <= bits && self.can_narrow(a, bits) && self.can_narrow(b, bits)
            }
            _ if let Some((opcode, inputs)) = modular_operation(tree, bits) => {
                self.is_no_slower(opcode, bits, own_bits) && inputs.iter().all(|input| self.can_narrow(input, bits))
            }
            _ => lanes_of(self.function, tree.value()).is_some() || splatted(self.function, tree.value()).is_some(),
        }
    }

    /// Emits the low `bits` of the lanes of `tree`, for which [`Self::can_narrow`] holds.
    pub(super) fn narrow(&mut self, tree: &Tree<'_>, bits: u32) -> VReg {
        let (value, ty) = (tree.value(), with_bits(tree.ty(), bits));
        let narrowed = match *tree {
            _ if tree.ty() == ty => return value,
            Int(_, number) => return self.function.new_int(ty, number),
            Zext(_, inner) | Sext(_, inner) if inner.ty().element_bits() > bits => self.narrow(inner, bits),
            Zext(_, inner) => self.resize(inner.value(), bits, Unsigned),
            Sext(_, inner) => self.resize(inner.value(), bits, Signed),
            Select(_, mask, a, b) => {
                let [a, b] = [a, b].map(|arm| self.narrow(arm, bits));
                self.emit(O::G_SELECT, ty, &[mask.value(), a, b])
            }
            _ if let Some((opcode, inputs)) = modular_operation(tree, bits) => {
                let inputs = inputs.map(|input| self.narrow(input, bits));
                self.emit(opcode, ty, &inputs)
            }
            _ if let Some(scalar) = splatted(self.function, value) => {
                let scalar = self.insert(O::G_TRUNC, ty.element(), &[scalar.into()]);
                self.emit(O::G_SPLAT, ty, &[scalar])
            }
            _ => {
                let lanes: Vec<i64> = lanes_of(self.function, value).expect("only constants are left").collect();
                return from_lanes(self.function, ty, &lanes);
            }
        };
        self.ranges.inherit(self.function, narrowed, value);
        narrowed
    }

    /// Whether `tree` is an extension by `sign` of lanes of `bits` that are at hand.
    pub(super) fn is_narrow(&self, tree: &Tree<'_>, bits: u32, sign: Sign) -> bool {
        self.fits(tree.value(), bits, sign) && self.can_narrow(tree, bits)
    }

    /// Whether `opcode` on a register of narrow lanes is about as quick as on one of wide lanes.
    fn is_no_slower(&self, opcode: O, bits: u32, wide_bits: u32) -> bool {
        match opcode {
            _ if opcode.is_division() => bits > 8,
            // A target that lacks these on bytes makes them of wider lanes again.
            O::G_MUL | O::G_SHL | O::G_LSHR | O::G_ASHR if bits == 8 => self.action(opcode, 8, 8) == Action::Legal,
            _ => self.has(opcode, bits) || !self.has(opcode, wide_bits),
        }
    }

    /// The operation `inst` on narrower lanes, extended again, if that takes fewer registers.
    pub(super) fn narrow_operation(&mut self, inst: Inst) -> Option<VReg> {
        let (opcode, result) = (self.function.opcode(inst), self.function.value(inst, 0));
        let ty = self.ty(result);
        if !self.spans_registers(ty) {
            return None;
        }
        let narrowed = widths_below(ty.element_bits()).find_map(|bits| match opcode {
            O::G_ADD | O::G_SUB | O::G_MUL | O::G_AND | O::G_OR | O::G_XOR | O::G_SHL | O::G_SELECT => {
                self.narrow_modular(result, bits)
            }
            O::G_ABS => self.narrow_magnitude(inst, bits),
            _ => self.narrow_ordered(inst, bits),
        })?;
        Some(self.resize(narrowed.value, ty.element_bits(), narrowed.sign))
    }

    /// `result` in lanes of `bits`, if it fits them. Its low bits depend only on those of its inputs.
    fn narrow_modular(&mut self, result: VReg, bits: u32) -> Option<Narrowed> {
        let sign = [Unsigned, Signed].into_iter().find(|&sign| self.fits(result, bits, sign))?;
        let tree = self.tree(result);
        self.can_narrow(tree, bits).then(|| Narrowed { value: self.narrow(tree, bits), sign })
    }

    /// The `G_ABS` `inst` in lanes of `bits`. The magnitude of the least number is right as an unsigned one.
    fn narrow_magnitude(&mut self, inst: Inst, bits: u32) -> Option<Narrowed> {
        let value = self.apply_narrow(inst, O::G_ABS, bits, Signed)?;
        Some(Narrowed { value, sign: Unsigned })
    }

    /// `inst` in lanes of `bits`, if it has a signed and an unsigned form and its inputs fit.
    fn narrow_ordered(&mut self, inst: Inst, bits: u32) -> Option<Narrowed> {
        let (own_sign, [signed, unsigned]) = ordered_operation(self.function.opcode(inst))?;
        // Numbers that are not negative are the same in both readings.
        let is_natural = self.function.inputs(inst).all(|input| self.range(input, Signed).least >= 0);
        let signs: &[Sign] = if is_natural { &[Unsigned, Signed] } else { &[own_sign] };
        signs.iter().find_map(|&sign| {
            let value = self.apply_narrow(inst, sign.pick(signed, unsigned), bits, sign)?;
            Some(Narrowed { value, sign })
        })
    }

    /// `opcode` on the inputs of `inst` as lanes of `bits`, if they are extensions of such lanes by `sign`.
    fn apply_narrow(&mut self, inst: Inst, opcode: O, bits: u32, sign: Sign) -> Option<VReg> {
        let ty = self.ty(self.function.value(inst, 0));
        let inputs: SmallVec<[VReg; 2]> = self.function.inputs(inst).collect();
        let last = self.function.int(inputs[inputs.len() - 1]);
        let is_defined = match opcode {
            O::G_LSHR | O::G_ASHR => last.is_some_and(|count| (0..bits.into()).contains(&count)),
            _ => !opcode.is_division() || last.is_some_and(|divisor| divisor > 0),
        };
        if !is_defined || !self.is_no_slower(opcode, bits, ty.element_bits()) {
            return None;
        }
        let inputs = self.narrow_all(&inputs, bits, sign)?;
        Some(self.emit(opcode, with_bits(ty, bits), &inputs))
    }

    /// The lanes of `bits` of which `values` are extensions by `sign`, if all are.
    pub(super) fn narrow_all(&mut self, values: &[VReg], bits: u32, sign: Sign) -> Option<SmallVec<[VReg; 2]>> {
        if !values.iter().all(|&value| self.fits(value, bits, sign)) {
            return None;
        }
        let trees: SmallVec<[&Tree<'_>; 2]> = values.iter().map(|&value| self.operand_tree(value)).collect();
        let can_narrow = trees.iter().all(|tree| self.can_narrow(tree, bits));
        can_narrow.then(|| trees.iter().map(|tree| self.narrow(tree, bits)).collect())
    }

    /// The comparison `inst` on narrower lanes. Extending by the sign keeps both orders, and by zeros the unsigned one.
    pub(super) fn narrow_comparison(&mut self, inst: Inst) -> Option<VReg> {
        let [result, a, b] = [0, 2, 3].map(|place| self.function.value(inst, place));
        let (condition, ty) = (self.function.condition(inst), self.ty(a));
        if !has_usual_lanes(ty) || !self.spans_registers(ty) {
            return None;
        }
        let inputs = widths_below(ty.element_bits()).find_map(|bits| {
            let by_sign = self.narrow_all(&[a, b], bits, Signed);
            by_sign.or_else(|| (!condition.is_signed()).then(|| self.narrow_all(&[a, b], bits, Unsigned))?)
        })?;
        Some(self.insert(O::G_ICMP, self.ty(result), &[Operand::from(condition), inputs[0].into(), inputs[1].into()]))
    }

    /// `abs(a - b)` or `max(a, b) - min(a, b)` as one operation, on the narrowest lanes that hold `a` and `b`.
    pub(super) fn absolute_difference(&mut self, result: VReg) -> Option<VReg> {
        let inst = self.function.definition(result)?;
        let first = self.function.definition(self.function.value(inst, 1))?;
        if !matches!(self.function.opcode(first), O::G_SUB | O::G_SMAX | O::G_UMAX) {
            return None;
        }
        let (ty, own_bits) = (self.ty(result), self.ty(result).element_bits());
        let are_same = |a: [&Tree<'_>; 2], b: [&Tree<'_>; 2]| {
            let [[a, b], [c, d]] = [a, b].map(|pair| pair.map(Tree::value));
            [a, b] == [c, d] || [a, b] == [d, c]
        };
        let (inputs, own_sign) = match *self.tree(result) {
            Abs(_, &Sub(_, a, b)) => {
                let difference = self.range(a.value(), Signed).minus(self.range(b.value(), Signed));
                difference.fits(own_bits, Signed).then_some(([a, b], Signed))?
            }
            Sub(_, &Smax(_, a, b), &Smin(_, c, d)) if are_same([a, b], [c, d]) => ([a, b], Signed),
            Sub(_, &Umax(_, a, b), &Umin(_, c, d)) if are_same([a, b], [c, d]) => ([a, b], Unsigned),
            _ => return None,
        };
        let inputs = inputs.map(Tree::value);
        let is_natural = inputs.iter().all(|&input| self.range(input, Signed).least >= 0);
        let signs: &[Sign] = if is_natural { &[Unsigned, Signed] } else { &[own_sign] };
        for bits in widths_below(own_bits) {
            for &sign in signs {
                let opcode = sign.pick(O::G_SABD, O::G_UABD);
                if self.has(opcode, bits)
                    && let Some(inputs) = self.narrow_all(&inputs, bits, sign)
                {
                    let difference = self.emit(opcode, with_bits(ty, bits), &inputs);
                    return Some(self.resize(difference, own_bits, Unsigned));
                }
            }
        }
        let opcode = own_sign.pick(O::G_SABD, O::G_UABD);
        (self.action(opcode, own_bits, own_bits) == Action::Legal).then(|| self.emit(opcode, ty, &inputs))
    }
}
