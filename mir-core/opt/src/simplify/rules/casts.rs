//! Rules for truncations, extensions, bit casts and freezes.

use mir_core::{InstFlags, Opcode as O, Type, VReg};

use crate::simplify::Simplifier;
use crate::simplify::operation::{NO_FLAGS, NSW, NUW, Operation, all_bits, is_word};

/// How many operations deep a truncation moves.
const MAX_NARROWED_DEPTH: u32 = 4;

impl Simplifier<'_, '_> {
    #[inline]
    pub(super) fn resize_twice(&mut self, resize: &Operation) -> Option<VReg> {
        let extension = match (self.source_opcode(resize.a)?, resize.opcode) {
            (O::G_TRUNC, O::G_TRUNC) | (O::G_ZEXT, _) => O::G_ZEXT,
            (O::G_SEXT, O::G_SEXT | O::G_TRUNC) => O::G_SEXT,
            _ => return None,
        };
        let inner = self.source(resize.a)?;
        if resize.ty.element_bits() > self.ty(inner.a).element_bits() {
            return Some(self.emit(Operation { ty: resize.ty, ..inner }));
        }
        Some(self.resize(extension, resize.ty, inner.a))
    }

    pub(super) fn extend_truncated(&mut self, extension: &Operation) -> Option<VReg> {
        let cut = self.source_if(extension.a, O::G_TRUNC).filter(|cut| is_word(self.ty(cut.a)))?;
        let lossless = if extension.opcode == O::G_SEXT { NSW } else { NUW };
        if cut.has(lossless) || self.facts(cut.a).fits(extension.opcode, cut.ty) {
            return Some(self.resize(extension.opcode, extension.ty, cut.a));
        }
        let is_mask = extension.opcode == O::G_ZEXT && self.ty(cut.a) == extension.ty && self.is_used_once(extension.a);
        is_mask.then(|| self.with_number(O::G_AND, NO_FLAGS, cut.a, all_bits(cut.ty) as i64))
    }

    #[inline]
    pub(super) fn extend_without_sign(&mut self, extension: &Operation) -> Option<VReg> {
        let lacks_sign = extension.opcode == O::G_SEXT && self.facts(extension.a).is_non_negative();
        lacks_sign.then(|| self.emit(Operation { opcode: O::G_ZEXT, flags: InstFlags::NON_NEGATIVE, ..*extension }))
    }

    /// Steps over what changes only the bits that are cut off.
    pub(super) fn drop_truncated_work(&mut self, cut: &Operation) -> Option<VReg> {
        let earlier = self.without_idle_work(cut.a, all_bits(cut.ty))?;
        Some(self.convert(O::G_TRUNC, cut.ty, earlier))
    }

    /// Undoes C's promotions: what is computed from extended values and then cut is computed narrow.
    pub(super) fn narrow_arithmetic(&mut self, cut: &Operation) -> Option<VReg> {
        let wide = self.source(cut.a).filter(|wide| self.is_used_once(cut.a) && !wide.opcode.is_resize())?;
        if cut.ty == Type::I1 && !wide.opcode.is_logic() {
            return None;
        }
        if self.can_narrow(cut.a, cut.ty, MAX_NARROWED_DEPTH) {
            return Some(self.narrowed(cut.a, cut.ty));
        }
        // With one input that is extended from this type, the truncation just moves to the other.
        let is_extended = |input| self.extension(input).is_some_and(|extension| self.ty(extension.a) == cut.ty);
        (keeps_low_bits(wide.opcode) && (is_extended(wide.a) || is_extended(wide.b))).then(|| {
            let [a, b] = [wide.a, wide.b].map(|input| self.convert(O::G_TRUNC, cut.ty, input));
            self.binary(wide.opcode, NO_FLAGS, a, b)
        })
    }

    /// Whether the low bits of `value` can be computed as a `ty` with no more instructions.
    fn can_narrow(&mut self, value: VReg, ty: Type, depth: u32) -> bool {
        let Some(source) = self.source(value) else { return self.int(value).is_some() };
        if source.is_extension() {
            return self.ty(source.a) == ty || self.is_used_once(value);
        }
        let Some(depth) = depth.checked_sub(1).filter(|_| self.is_used_once(value)) else { return false };
        match source.opcode {
            O::G_SELECT => self.can_narrow(source.b, ty, depth) && self.can_narrow(source.c, ty, depth),
            O::G_SHL | O::G_LSHR | O::G_ASHR => {
                let shifts_in_same_bits = |this: &mut Self| match source.opcode {
                    O::G_LSHR => this.facts(source.a).fits(O::G_ZEXT, ty),
                    O::G_ASHR => this.facts(source.a).fits(O::G_SEXT, ty),
                    _ => true,
                };
                self.count(&source).is_some_and(|count| count < ty.bits().into())
                    && self.can_narrow(source.a, ty, depth)
                    && shifts_in_same_bits(self)
            }
            opcode => {
                keeps_low_bits(opcode) && self.can_narrow(source.a, ty, depth) && self.can_narrow(source.b, ty, depth)
            }
        }
    }

    fn narrowed(&mut self, value: VReg, ty: Type) -> VReg {
        match self.source(value) {
            Some(source) if source.is_extension() => self.resize(source.opcode, ty, source.a),
            Some(source) if source.opcode == O::G_SELECT => {
                let [then, otherwise] = [source.b, source.c].map(|arm| self.narrowed(arm, ty));
                self.select(source.flags, source.a, then, otherwise)
            }
            Some(source) => {
                let [a, b] = [source.a, source.b].map(|input| self.narrowed(input, ty));
                self.binary(source.opcode, NO_FLAGS, a, b)
            }
            None => self.convert(O::G_TRUNC, ty, value),
        }
    }

    /// A part of a long integer that was put together from parts, as a pair of registers is in memory.
    pub(super) fn split_long_integer(&mut self, cut: &Operation) -> Option<VReg> {
        if cut.opcode != O::G_TRUNC || !cut.ty.is_int() {
            return None;
        }
        let (whole, start) = match self.source_if(cut.a, O::G_LSHR) {
            Some(shift) => (shift.a, self.count(&shift)?),
            None => (cut.a, 0),
        };
        self.source_if(whole, O::G_OR)?.both_orders().into_iter().find_map(|(upper, lower)| {
            let shift = self.source_if(upper, O::G_SHL)?;
            let (high, low) = (self.source_if(shift.a, O::G_ZEXT)?.a, self.source_if(lower, O::G_ZEXT)?.a);
            let boundary = self.count(&shift).filter(|&count| count >= self.ty(low).bits().into())?;
            let end = start + i64::from(cut.ty.bits());
            match start {
                0 if end <= boundary => Some(self.resize(O::G_ZEXT, cut.ty, low)),
                _ if start == boundary && end <= shift.ty.bits().into() => Some(self.resize(O::G_ZEXT, cut.ty, high)),
                _ => None,
            }
        })
    }

    pub(super) fn bitcast_twice(&mut self, cast: &Operation) -> Option<VReg> {
        if self.ty(cast.a) == cast.ty {
            return Some(cast.a);
        }
        let inner = self.source_if(cast.a, O::G_BITCAST)?;
        Some(self.convert(O::G_BITCAST, cast.ty, inner.a))
    }

    pub(super) fn freeze_twice(&mut self, freeze: &Operation) -> Option<VReg> {
        self.source_if(freeze.a, O::G_FREEZE).map(|_| freeze.a)
    }
}

/// Whether the low bits of the result depend only on the low bits of both inputs.
fn keeps_low_bits(opcode: O) -> bool {
    matches!(opcode, O::G_ADD | O::G_SUB | O::G_MUL) || opcode.is_logic()
}
