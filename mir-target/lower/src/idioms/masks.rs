//! The results of comparisons as numbers. In a register, each lane of one is all ones or all zeros.

use mir_core::{Function, Inst, Opcode as O, Type, VReg};

use super::range::Sign::Signed;
use super::rewriter::Rewriter;
use crate::Tree::*;

/// How many logical operations are looked through for the comparison that a mask comes from.
const LOGIC_DEPTH: u32 = 4;

fn is_mask(ty: Type) -> bool {
    ty.is_vector() && ty.element() == Type::I1
}

/// Whether `inst` may be what [`Rewriter::test_of_whole_mask`] looks for. None of its operands is a vector.
pub(super) fn tests_whole_mask(function: &Function, inst: Inst) -> bool {
    function.opcode(inst) == O::G_ICMP && function.defined_by(function.value(inst, 2), O::G_BITCAST).is_some()
}

impl Rewriter<'_, '_, '_> {
    /// The width that the lanes of `mask` have in a register: that of what was compared, or the greatest if unknown.
    pub(super) fn compared_bits(&self, mut mask: VReg) -> u32 {
        for _ in 0..LOGIC_DEPTH {
            let Some(inst) = self.function.definition(mask) else { break };
            match self.function.opcode(inst) {
                O::G_ICMP | O::G_FCMP => return self.ty(self.function.value(inst, 2)).element_bits(),
                opcode if opcode.is_logic() => mask = self.function.value(inst, 1),
                _ => break,
            }
        }
        64
    }

    /// `a + zext(mask)` as `a - sext(mask)`, and the other way around.
    pub(super) fn count_by_mask(&mut self, result: VReg) -> Option<VReg> {
        let inst = self.function.definition(result)?;
        let counted = |place: usize| {
            let extension = self.function.defined_by(self.function.value(inst, place), O::G_ZEXT)?;
            Some(self.function.value(extension, 1)).filter(|&mask| is_mask(self.ty(mask)))
        };
        let (opposite, other, mask) = match self.function.opcode(inst) {
            O::G_SUB => (O::G_ADD, 1, counted(2)?),
            _ if let Some(mask) = counted(2) => (O::G_SUB, 1, mask),
            _ => (O::G_SUB, 2, counted(1)?),
        };
        let (ty, other) = (self.ty(result), self.function.value(inst, other));
        let negated = self.resize(mask, ty.element_bits(), Signed);
        Some(self.insert(opposite, ty, &[other.into(), negated.into()]))
    }

    /// `mask ? a + b : a` as `a + (b & mask)`, and likewise for the other operations to which zero makes no difference.
    pub(super) fn conditional_update(&mut self, result: VReg) -> Option<VReg> {
        let &Select(node, mask, then, otherwise) = self.tree(result) else { return None };
        let arms = [(then, otherwise.value(), false), (otherwise, then.value(), true)];
        let (opcode, kept, operand, is_inverted) = arms.into_iter().find_map(|(updated, kept, is_inverted)| {
            let (opcode, a, b) = match *updated {
                Add(_, a, b) => (O::G_ADD, a.value(), b.value()),
                Sub(_, a, b) => (O::G_SUB, a.value(), b.value()),
                Or(_, a, b) => (O::G_OR, a.value(), b.value()),
                Xor(_, a, b) => (O::G_XOR, a.value(), b.value()),
                _ => return None,
            };
            let operand = if a == kept { b } else { (b == kept && opcode != O::G_SUB).then_some(a)? };
            Some((opcode, kept, operand, is_inverted))
        })?;
        if !is_mask(mask.ty()) {
            return None;
        }
        let mut lanes = self.resize(mask.value(), node.ty.element_bits(), Signed);
        if is_inverted {
            lanes = self.emit_with(O::G_XOR, lanes, -1);
        }
        let masked = self.emit(O::G_AND, node.ty, &[lanes, operand]);
        Some(self.emit(opcode, node.ty, &[kept, masked]))
    }

    /// A test whether any or all lanes of a mask are set. Its registers are combined, so that only one is gathered.
    pub(super) fn test_of_whole_mask(&mut self, result: VReg) -> Option<VReg> {
        let &Compare(_, condition, &Bitcast(_, mask), &Int(_, expected @ (0 | -1))) = self.tree(result) else {
            return None;
        };
        if !condition.is_equality() || !is_mask(mask.ty()) || !mask.ty().lanes().is_power_of_two() {
            return None;
        }
        let lanes_in_register = self.target.widest_vector() / self.compared_bits(mask.value());
        if mask.ty().lanes() <= lanes_in_register || lanes_in_register < 2 {
            return None;
        }
        let mut mask = mask.value();
        while self.ty(mask).lanes() > lanes_in_register {
            let halves = self.halves(mask);
            mask = self.emit(if expected == 0 { O::G_OR } else { O::G_AND }, self.ty(halves[0]), &halves);
        }
        let integer = Type::int(self.ty(mask).lanes());
        let bits = self.insert(O::G_BITCAST, integer, &[mask.into()]);
        let expected = self.function.new_int(integer, expected);
        Some(self.insert(O::G_ICMP, Type::I1, &[condition.into(), bits.into(), expected.into()]))
    }
}
