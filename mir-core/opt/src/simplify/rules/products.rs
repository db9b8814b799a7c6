//! Rules for products, quotients and remainders.

use mir_core::{InstFlags, Opcode as O, Type, VReg, fold};

use crate::simplify::Simplifier;
use crate::simplify::operation::{NO_FLAGS, NSW, NUW, Operation, exact_log2, signed_min};

const EXACT: InstFlags = InstFlags::EXACT;

impl Simplifier<'_, '_> {
    /// The constant by which `operation`, a product or a left shift, multiplies its first input.
    pub(super) fn factor(&self, operation: &Operation) -> Option<i64> {
        match operation.opcode {
            O::G_MUL => self.int(operation.b),
            O::G_SHL => Some(operation.ty.sign_extend(1 << self.count(operation)?)),
            _ => None,
        }
    }

    /// `(x * A) * B`, where each may be a shift.
    pub(super) fn multiply_constants(&mut self, product: &Operation) -> Option<VReg> {
        let outer = self.factor(product)?;
        let inner = self.source(product.a)?;
        let own = self.factor(&inner)?;
        if inner.opcode == O::G_MUL && !self.is_used_once(product.a) {
            return None;
        }
        // Small positive factors mean the same with and without sign, and as a shift.
        let total = fold::overflowing(O::G_SMULO, product.ty, own, outer)?;
        let is_small = own > 0 && outer > 0 && !total.overflows;
        let flags = if is_small { product.flags & inner.flags & (NSW | NUW) } else { NO_FLAGS };
        Some(self.with_number(O::G_MUL, flags, inner.a, total.number))
    }

    /// The difference of two pointers is divided by the size of an element, and then often multiplied by it again.
    pub(super) fn undo_exact_division(&mut self, product: &Operation) -> Option<VReg> {
        let quotient = self.source(product.a)?;
        let is_exact = matches!(quotient.opcode, O::G_SDIV | O::G_UDIV) && quotient.has(EXACT);
        (is_exact && self.are_same(quotient.b, product.b)).then_some(quotient.a)
    }

    pub(super) fn multiply_by_constant(&mut self, product: &Operation) -> Option<VReg> {
        let factor = self.int(product.b)?;
        if factor == -1 {
            return Some(self.subtract_from(0, product.a));
        }
        let count = exact_log2(product.ty, factor)?;
        let kept = if factor == signed_min(product.ty) { NUW } else { NSW | NUW };
        Some(self.with_number(O::G_SHL, product.flags & kept, product.a, count))
    }

    pub(super) fn divide_by_constant(&mut self, division: &Operation) -> Option<VReg> {
        let &Operation { opcode, ty, a, flags, .. } = division;
        let divisor = self.int(division.b)?;
        match (opcode, divisor) {
            (O::G_SDIV, 1) => Some(a),
            (O::G_SDIV, -1) => Some(self.subtract_from(0, a)),
            (O::G_SREM, 1 | -1) => Some(self.number(ty, 0)),
            (O::G_SDIV, 2..) if division.has(EXACT) => {
                Some(self.with_number(O::G_ASHR, EXACT, a, exact_log2(ty, divisor)?))
            }
            (O::G_UDIV, _) => Some(self.with_number(O::G_LSHR, flags & EXACT, a, exact_log2(ty, divisor)?)),
            (O::G_UREM, _) => {
                exact_log2(ty, divisor).map(|_| self.with_number(O::G_AND, NO_FLAGS, a, divisor.wrapping_sub(1)))
            }
            _ => None,
        }
    }

    /// `x * 24 / 8` is `x * 3`, if the product does not wrap.
    pub(super) fn divide_product(&mut self, division: &Operation) -> Option<VReg> {
        let no_wrap = match division.opcode {
            O::G_SDIV => NSW,
            O::G_UDIV => NUW,
            _ => return None,
        };
        let divisor = self.int(division.b).filter(|&divisor| divisor > 0)?;
        let product = self.source(division.a).filter(|product| product.has(no_wrap))?;
        let factor = self.factor(&product).filter(|&factor| factor > 0 && factor % divisor == 0)?;
        Some(self.with_number(O::G_MUL, no_wrap, product.a, factor / divisor))
    }

    pub(super) fn divide_by_shifted_one(&mut self, division: &Operation) -> Option<VReg> {
        let power = self.source_if(division.b, O::G_SHL).filter(|power| self.int(power.a) == Some(1))?;
        match division.opcode {
            O::G_UDIV => Some(self.binary(O::G_LSHR, division.flags & EXACT, division.a, power.b)),
            O::G_UREM => {
                let mask = self.with_number(O::G_ADD, NO_FLAGS, division.b, -1);
                Some(self.binary(O::G_AND, NO_FLAGS, division.a, mask))
            }
            _ => None,
        }
    }

    pub(super) fn divide_without_sign(&mut self, division: &Operation) -> Option<VReg> {
        let opcode = match division.opcode {
            O::G_SDIV => O::G_UDIV,
            O::G_SREM => O::G_UREM,
            _ => return None,
        };
        let lacks_signs = self.facts(division.b).is_non_negative() && self.facts(division.a).is_non_negative();
        lacks_signs.then(|| self.emit(Operation { opcode, ..*division }))
    }

    /// The dividend is less than the divisor.
    pub(super) fn divide_small_number(&mut self, division: &Operation) -> Option<VReg> {
        let is_small = self.facts(division.a).unsigned_max() < self.facts(division.b).unsigned_min();
        match division.opcode {
            O::G_UDIV if is_small => Some(self.number(division.ty, 0)),
            O::G_UREM if is_small => Some(division.a),
            _ => None,
        }
    }

    /// A narrow division takes less time.
    pub(super) fn narrow_division(&mut self, division: &Operation) -> Option<VReg> {
        let (a, b) = (self.source_if(division.a, O::G_ZEXT)?.a, self.source_if(division.b, O::G_ZEXT)?.a);
        let fits = self.ty(a) == self.ty(b) && self.ty(a) != Type::I1;
        (fits && matches!(division.opcode, O::G_UDIV | O::G_UREM)).then(|| {
            let narrow = self.binary(division.opcode, division.flags, a, b);
            self.convert(O::G_ZEXT, division.ty, narrow)
        })
    }
}
