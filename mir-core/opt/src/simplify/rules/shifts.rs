//! Rules for shifts and rotations.

use mir_core::{InstFlags, Opcode as O, OpcodeGroup, VReg};

use crate::simplify::Simplifier;
use crate::simplify::operation::{NO_FLAGS, NSW, NUW, Operation, all_bits};

const EXACT: InstFlags = InstFlags::EXACT;

impl Simplifier<'_, '_> {
    /// Two shifts in one direction.
    pub(super) fn shift_twice(&mut self, shift: &Operation) -> Option<VReg> {
        let (outer, last_bit) = (self.count(shift)?, i64::from(shift.ty.bits()) - 1);
        let inner = match (shift.opcode, self.source_opcode(shift.a)?) {
            (O::G_SHL, O::G_SHL | O::G_MUL) => return self.multiply_constants(shift),
            (O::G_LSHR, O::G_LSHR | O::G_ASHR) | (O::G_ASHR, O::G_ASHR) => self.source(shift.a)?,
            _ => return None,
        };
        let total = self.count(&inner)? + outer;
        if inner.opcode != shift.opcode {
            return (outer == last_bit).then(|| self.binary(O::G_LSHR, NO_FLAGS, inner.a, shift.b));
        }
        match shift.opcode {
            _ if total <= last_bit => Some(self.with_number(shift.opcode, shift.flags & inner.flags, inner.a, total)),
            O::G_ASHR => Some(self.with_number(O::G_ASHR, NO_FLAGS, inner.a, last_bit)),
            _ => None,
        }
    }

    /// Two shifts in opposite directions.
    pub(super) fn shift_back(&mut self, shift: &Operation) -> Option<VReg> {
        let outer = self.count(shift)?;
        if self.source_opcode(shift.a)?.group() != OpcodeGroup::Shift {
            return None;
        }
        let inner = self.source(shift.a).filter(|inner| (inner.opcode == O::G_SHL) != (shift.opcode == O::G_SHL))?;
        let own = self.count(&inner)?;
        let lossless = match shift.opcode {
            O::G_SHL => EXACT,
            O::G_LSHR => NUW,
            _ => NSW,
        };
        if inner.has(lossless) {
            return Some(match own > outer {
                true => self.with_number(inner.opcode, lossless, inner.a, own - outer),
                false => self.with_number(shift.opcode, shift.flags & EXACT, inner.a, outer - own),
            });
        }
        match shift.opcode {
            _ if own != outer => None,
            O::G_SHL => Some(self.with_number(O::G_AND, NO_FLAGS, inner.a, -1 << own)),
            O::G_LSHR => Some(self.with_number(O::G_AND, NO_FLAGS, inner.a, (all_bits(shift.ty) >> own) as i64)),
            _ => {
                let narrow = self.extension(inner.a)?.a;
                let fills = i64::from(shift.ty.bits() - self.ty(narrow).bits()) == own;
                fills.then(|| self.convert(O::G_SEXT, shift.ty, narrow))
            }
        }
    }

    /// Steps over what changes only the bits that are shifted out.
    pub(super) fn drop_shifted_out_work(&mut self, shift: &Operation) -> Option<VReg> {
        let (count, all) = (self.count(shift)?, all_bits(shift.ty));
        let wanted = if shift.opcode == O::G_SHL { all >> count } else { all << count & all };
        let earlier = self.without_idle_work(shift.a, wanted)?;
        Some(self.binary(shift.opcode, NO_FLAGS, earlier, shift.b))
    }

    pub(super) fn shift_without_sign(&mut self, shift: &Operation) -> Option<VReg> {
        let lacks_sign = shift.opcode == O::G_ASHR && self.facts(shift.a).is_non_negative();
        lacks_sign.then(|| self.emit(Operation { opcode: O::G_LSHR, ..*shift }))
    }

    /// A left and a right shift of one value, whose counts add up to its width.
    #[inline]
    pub(super) fn rotation(&mut self, join: &Operation) -> Option<VReg> {
        let (left, right) = match (self.source_opcode(join.a)?, self.source_opcode(join.b)?) {
            (O::G_SHL, O::G_LSHR) => (self.source(join.a)?, self.source(join.b)?),
            (O::G_LSHR, O::G_SHL) => (self.source(join.b)?, self.source(join.a)?),
            _ => return None,
        };
        let bits = join.ty.bits();
        if left.a != right.a {
            return None;
        }
        if let Some((up, down)) = self.count(&left).zip(self.count(&right)) {
            return (up + down == i64::from(bits)).then(|| self.binary(O::G_ROTL, NO_FLAGS, left.a, left.b));
        }
        // With masked counts both shifts may be by zero, where only an or gives the value back.
        if join.opcode != O::G_OR {
            return None;
        }
        let (opcode, count) = match self.rotation_count(left.b, right.b, bits) {
            Some(count) => (O::G_ROTL, count),
            None => (O::G_ROTR, self.rotation_count(right.b, left.b, bits)?),
        };
        let count = self.resize(O::G_ZEXT, join.ty, count);
        Some(self.binary(opcode, NO_FLAGS, left.a, count))
    }

    /// If `opposite` is minus `count`, modulo `bits`: a value that equals `count` modulo `bits`.
    fn rotation_count(&self, count: VReg, opposite: VReg, bits: u32) -> Option<VReg> {
        let modulo_mask = i64::from(bits) - 1;
        // Each step keeps the low bits. A count that differs from those makes its shift poison.
        let peel = |mut value: VReg| {
            for _ in 0..3 {
                value = match self.source(value) {
                    Some(step) if step.is_extension() && self.ty(step.a).bits() >= bits.ilog2() => step.a,
                    Some(step) if step.opcode == O::G_AND && self.int(step.b) == Some(modulo_mask) => step.a,
                    _ => break,
                };
            }
            value
        };
        let difference = self.source_if(peel(opposite), O::G_SUB)?;
        let is_opposite = self.int(difference.a)? & modulo_mask == 0 && peel(difference.b) == peel(count);
        (bits.is_power_of_two() && is_opposite).then(|| peel(count))
    }

    pub(super) fn funnel_of_one_value(&mut self, funnel: &Operation) -> Option<VReg> {
        let opcode = if funnel.opcode == O::G_FSHL { O::G_ROTL } else { O::G_ROTR };
        (funnel.a == funnel.b).then(|| self.binary(opcode, NO_FLAGS, funnel.a, funnel.c))
    }

    pub(super) fn reverse_twice(&mut self, reversal: &Operation) -> Option<VReg> {
        Some(self.source_if(reversal.a, reversal.opcode)?.a)
    }
}
