//! Rules for and, or and exclusive or.

use mir_core::{Opcode as O, Type, VReg};

use crate::simplify::Simplifier;
use crate::simplify::facts::low_bits;
use crate::simplify::operation::{NO_FLAGS, Operation, all_bits};

/// How many operations in a row [`Simplifier::without_idle_work`] steps over.
const MAX_SKIPPED: usize = 4;

impl Simplifier<'_, '_> {
    /// An and or an or whose result is a constant or one of its inputs, by what is known of their bits.
    pub(super) fn known_logic(&mut self, logic: &Operation) -> Option<VReg> {
        let (a, b) = (self.facts(logic.a), self.facts(logic.b));
        let a_is_subset = a.possible_ones() & !b.ones == 0;
        let b_is_subset = b.possible_ones() & !a.ones == 0;
        let is_and = logic.opcode == O::G_AND;
        if a_is_subset || b_is_subset {
            return Some(if a_is_subset == is_and { logic.a } else { logic.b });
        }
        let number = a.through_binary(logic, b).number()?;
        Some(self.number(logic.ty, number))
    }

    /// An earlier value that has the same `wanted` bits as `value`, if the work since then changes only others.
    pub(super) fn without_idle_work(&mut self, value: VReg, wanted: u64) -> Option<VReg> {
        let mut earlier = None;
        for _ in 0..MAX_SKIPPED {
            let Some(input) = self.input_with_same_bits(earlier.unwrap_or(value), wanted) else { break };
            earlier = Some(input);
        }
        earlier
    }

    fn input_with_same_bits(&mut self, value: VReg, wanted: u64) -> Option<VReg> {
        if !matches!(self.source_opcode(value)?, O::G_AND | O::G_OR | O::G_XOR | O::G_ADD | O::G_SUB) {
            return None;
        }
        let source = self.source(value)?;
        // A carry moves only upwards.
        let wanted_and_below = low_bits(64 - wanted.leading_zeros());
        source.both_orders().into_iter().find_map(|(kept, other)| {
            let facts = self.facts(other);
            let is_idle = match source.opcode {
                O::G_AND => wanted & !facts.ones == 0,
                O::G_OR | O::G_XOR => wanted & facts.possible_ones() == 0,
                O::G_SUB if other != source.b => false,
                // A rounded address must stay based on its own object.
                _ => wanted_and_below & facts.possible_ones() == 0 && self.function.constant(kept).is_none(),
            };
            is_idle.then_some(kept)
        })
    }

    /// Steps over what changes only the bits that an and clears or an or sets.
    pub(super) fn drop_masked_work(&mut self, logic: &Operation) -> Option<VReg> {
        let mask = logic.ty.zero_extend(self.int(logic.b)?);
        let wanted = if logic.opcode == O::G_AND { mask } else { !mask & all_bits(logic.ty) };
        let earlier = self.without_idle_work(logic.a, wanted).or_else(|| {
            let extension = self.sole_source_if(logic.a, O::G_SEXT)?;
            (wanted <= all_bits(self.ty(extension.a))).then(|| self.convert(O::G_ZEXT, logic.ty, extension.a))
        })?;
        Some(self.binary(logic.opcode, NO_FLAGS, earlier, logic.b))
    }

    /// One input is computed from the other.
    pub(super) fn absorb(&mut self, logic: &Operation) -> Option<VReg> {
        for (value, other) in logic.both_orders() {
            if !self.source_opcode(other).is_some_and(O::is_logic) {
                continue;
            }
            let inner = self.source(other)?;
            let Some(third) = inner.other_than(value) else { continue };
            match (logic.opcode, inner.opcode) {
                (O::G_XOR, O::G_XOR) => return Some(third),
                (O::G_AND, O::G_AND) | (O::G_OR, O::G_OR) => return Some(other),
                (O::G_AND, O::G_OR) | (O::G_OR, O::G_AND) => return Some(value),
                (O::G_AND, O::G_XOR) if self.int(third) == Some(-1) => return Some(self.number(logic.ty, 0)),
                (O::G_OR, O::G_XOR) if self.int(third) == Some(-1) => return Some(third),
                _ => {}
            }
        }
        None
    }

    pub(super) fn de_morgan(&mut self, logic: &Operation) -> Option<VReg> {
        let (a, b) = (self.complemented(logic.a)?, self.complemented(logic.b)?);
        (self.is_used_once(logic.a) && self.is_used_once(logic.b)).then(|| {
            let dual = if logic.opcode == O::G_AND { O::G_OR } else { O::G_AND };
            let joined = self.binary(dual, NO_FLAGS, a, b);
            self.not(joined)
        })
    }

    /// `x & A | x & B`.
    pub(super) fn join_masks(&mut self, or: &Operation) -> Option<VReg> {
        let (left, right) = (self.source_if(or.a, O::G_AND)?, self.source_if(or.b, O::G_AND)?);
        let mask = self.int(left.b)? | self.int(right.b)?;
        (left.a == right.a).then(|| self.with_number(O::G_AND, NO_FLAGS, left.a, mask))
    }

    /// Logic on two like extensions is done before them. So is logic on an extended truth value and 1.
    pub(super) fn narrow_logic(&mut self, logic: &Operation) -> Option<VReg> {
        let left = self.extension(logic.a).filter(|_| self.is_used_once(logic.a))?;
        let narrow = self.ty(left.a);
        let right = match self.int(logic.b) {
            Some(1) if narrow == Type::I1 && left.opcode == O::G_ZEXT => self.truth(true),
            _ => self.sole_source_if(logic.b, left.opcode).filter(|right| self.ty(right.a) == narrow)?.a,
        };
        let result = self.binary(logic.opcode, NO_FLAGS, left.a, right);
        Some(self.convert(left.opcode, logic.ty, result))
    }

    /// A complement that the operation before it can take over.
    pub(super) fn complement(&mut self, xor: &Operation) -> Option<VReg> {
        if self.int(xor.b) != Some(-1) || !self.is_used_once(xor.a) {
            return None;
        }
        let inner = self.source(xor.a)?;
        match inner.opcode {
            O::G_ICMP | O::G_FCMP => self.inverted(xor.a),
            O::G_ADD => Some(self.subtract_from(!self.int(inner.b)?, inner.a)),
            O::G_SUB => Some(self.with_number(O::G_ADD, NO_FLAGS, inner.b, !self.int(inner.a)?)),
            _ => None,
        }
    }

    /// The opposite of `condition`, if it is a comparison that nothing else reads.
    pub(super) fn inverted(&mut self, condition: VReg) -> Option<VReg> {
        let test = self.source(condition).filter(|test| test.is_comparison() && self.is_used_once(condition))?;
        // A strict comparison must stay where it is, and raise what it raises.
        let is_strict = self.function.attributes.flags.contains(mir_core::FunctionFlags::STRICT_FLOAT);
        (test.opcode == O::G_ICMP || !is_strict)
            .then(|| self.emit(Operation { condition: test.condition.inverse(), ..test }))
    }
}
