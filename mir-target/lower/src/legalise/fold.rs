//! Finds operations whose result is at hand: constants, identities, and extensions that change nothing.

use mir_core::{Constant, Opcode as O, OpcodeGroup, Type, VReg, fold};

use super::{Emitter, Operation};

impl Emitter<'_> {
    /// The result of `operation`, if it takes no instruction or a simpler one.
    pub(super) fn fold(&self, operation: &Operation) -> Option<VReg> {
        let (opcode, ty, [a, b, c]) = (operation.opcode, operation.ty(), operation.first());
        match opcode {
            O::G_FREEZE => Some(self.freeze(a)),
            O::G_BITCAST => self.fold_bitcast(ty, a),
            O::G_SELECT if b == c => Some(b),
            O::G_SELECT => self.int_of(a).map(|condition| if condition != 0 { b } else { c }),
            O::G_ICMP => {
                let (a, b) = self.int_of(a).zip(self.int_of(b))?;
                Some(self.int(ty, -i64::from(fold::holds(operation.condition(), a, b))))
            }
            O::G_SPLAT => self.constant_of(a).and_then(|constant| match constant {
                Constant::Int(_) | Constant::Undef => Some(self.constant(ty, constant)),
                _ => None,
            }),
            O::G_SHUFFLE | O::G_EXTRACT_LANE | O::G_INSERT_LANE => self.fold_lanes(operation),
            _ if opcode.is_resize() => self.fold_resize(opcode, ty, a),
            O::G_EXTRACT_HALF | O::G_CONCAT => self.fold_halves(operation),
            O::G_ADD | O::G_SUB | O::G_MUL | O::G_AND | O::G_OR | O::G_XOR | O::G_SHL | O::G_LSHR | O::G_ASHR => {
                self.fold_binary(opcode, ty, a, b)
            }
            _ => None,
        }
    }

    fn fold_binary(&self, opcode: O, ty: Type, a: VReg, b: VReg) -> Option<VReg> {
        let bits = ty.element_bits();
        let commutes = matches!(opcode, O::G_ADD | O::G_MUL | O::G_AND | O::G_OR | O::G_XOR);
        let (x, y) = (self.int_of(a), self.int_of(b));
        let Some(y) = y else {
            return match x? {
                _ if commutes => Some(self.apply(opcode, &[b, a])),
                0 if opcode.group() == OpcodeGroup::Shift => Some(a),
                _ => None,
            };
        };
        if opcode.group() == OpcodeGroup::Shift && ty.zero_extend(y) >= bits.into() {
            return Some(self.int(ty, 0));
        }
        if let Some(folded) = x.and_then(|x| fold::binary(opcode, ty, x, y)) {
            return Some(self.int(ty, folded));
        }
        match (opcode, y) {
            (O::G_ADD | O::G_SUB | O::G_OR | O::G_XOR | O::G_SHL | O::G_LSHR | O::G_ASHR, 0) => Some(a),
            (O::G_MUL, 1) | (O::G_AND, -1) => Some(a),
            (O::G_MUL | O::G_AND, 0) | (O::G_OR, -1) => Some(b),
            (O::G_MUL, 2..) if y.count_ones() == 1 => Some(self.shl(a, y.trailing_zeros())),
            (O::G_AND, 1..) if y.trailing_ones() + self.leading_zeros(a) >= bits => Some(a),
            (O::G_ADD, _) => self.fold_offset(a, y),
            _ => None,
        }
    }

    /// `base + offset`, if `base` is a constant address or has a constant added to it already.
    fn fold_offset(&self, base: VReg, offset: i64) -> Option<VReg> {
        let ty = self.ty(base);
        match self.constant_of(base) {
            Some(address) => Some(self.constant(ty, fold::displaced(address, offset)?)),
            None => {
                let sum = self.function().defined_by(base, O::G_ADD).filter(|_| ty.element_bits() <= 64)?;
                let [inner, own] = [1, 2].map(|place| self.function().value(sum, place));
                Some(self.add(inner, self.int_of(own)?.wrapping_add(offset)))
            }
        }
    }

    /// The first input and the opcode of the instruction whose only result is `value`.
    pub(super) fn source(&self, value: VReg) -> Option<(VReg, O)> {
        let function = self.function();
        let inst = function.definition(value)?;
        Some((function.operands(inst).get(1)?.vreg()?, function.opcode(inst)))
    }

    /// A resize of a constant, or of another resize.
    fn fold_resize(&self, opcode: O, ty: Type, value: VReg) -> Option<VReg> {
        let from = self.ty(value);
        match self.constant_of(value) {
            Some(Constant::Int(bits)) => return Some(self.int(ty, fold::unary(opcode, ty, from, bits)?)),
            Some(Constant::Undef) if matches!(opcode, O::G_TRUNC | O::G_ANYEXT) => return Some(self.undef(ty)),
            Some(Constant::Undef) => return Some(self.int(ty, 0)),
            _ => {}
        }
        let (inner, first) = self.source(value).filter(|&(_, first)| first.is_resize())?;
        let cut = self.ty(inner).element_bits().saturating_sub(from.element_bits());
        let extension = match (first, opcode) {
            // An extension undoes a truncation only if it puts back the bits that were cut.
            (O::G_TRUNC, O::G_ZEXT) if self.leading_zeros(inner) < cut => return None,
            (O::G_TRUNC, O::G_SEXT) if self.sign_bits(inner) <= cut => return None,
            (O::G_TRUNC, _) => opcode,
            (_, O::G_TRUNC | O::G_ANYEXT) | (O::G_ZEXT, _) | (O::G_SEXT, O::G_SEXT) => first,
            _ => return None,
        };
        // A target may lower one long extension as two short ones, which must not be joined again.
        let is_direct = self.ty(inner) == ty || self.is_legal_resize(extension, ty, self.ty(inner));
        is_direct.then(|| self.resize(extension, ty, inner))
    }

    fn is_legal_resize(&self, extension: O, ty: Type, from: Type) -> bool {
        let opcode = if ty.element_bits() < from.element_bits() { O::G_TRUNC } else { extension };
        self.target.action(opcode, ty, from) == super::Action::Legal
    }

    fn fold_bitcast(&self, ty: Type, value: VReg) -> Option<VReg> {
        let from = self.ty(value);
        match self.constant_of(value) {
            _ if from == ty => Some(value),
            Some(Constant::Undef) => Some(self.undef(ty)),
            Some(Constant::Bytes(_)) => Some(self.constant_field(value, 0, ty)),
            Some(Constant::Int(bits)) if fold::unary(O::G_BITCAST, ty, from, bits).is_some() => {
                Some(self.int(ty, bits))
            }
            Some(Constant::Int(bits)) if from.element_bits().is_multiple_of(8) => {
                let size = from.element().bytes();
                let byte = |index: u32| (bits >> (index % size * 8).min(63)) as u8;
                Some(self.constant_of_bytes(ty, &(0..ty.bytes()).map(byte).collect::<Vec<_>>()))
            }
            _ => {
                let (inner, _) = self.source(value).filter(|&(_, opcode)| opcode == O::G_BITCAST)?;
                let source = self.ty(inner);
                (source == ty || source.is_vector() && ty.is_vector()).then(|| self.bitcast(ty, inner))
            }
        }
    }

    /// `value` with all but its low `bits` bits replaced as by that extension.
    pub(super) fn extend_in_place(&self, extension: O, value: VReg, bits: u32) -> VReg {
        let spare = self.ty(value).element_bits() - bits;
        match extension {
            _ if spare == 0 => value,
            O::G_ZEXT => self.and(value, u64::MAX >> (64 - bits)),
            O::G_SEXT if self.sign_bits(value) <= spare => self.ashr(self.shl(value, spare), spare),
            _ => value,
        }
    }
}
