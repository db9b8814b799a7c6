//! Rules for addresses.

use mir_core::{Constant, Definition, InstFlags, Label, Linkage, Opcode as O, SlotKind, VReg, fold};

use crate::simplify::Simplifier;
use crate::simplify::operation::{NO_FLAGS, NSW, NUW, Operation};

/// How many operations may lie between an address and the constant in its index.
const MAX_DEPTH: u32 = 3;

impl Simplifier<'_, '_> {
    /// Moves the constants in an address to its last sum, where an access can take them: `(p + 8) + (i + 1) * 4` is
    /// `(p + i * 4) + 12`. Neighbouring elements then share the first sum. It may lie outside the object, so it may wrap.
    #[inline]
    pub(super) fn gather_offsets(&mut self, sum: &Operation) -> Option<VReg> {
        if !sum.has(InstFlags::FROM_POINTER) || self.function.constant(sum.b).is_some() {
            return None;
        }
        let pointer = self.displaced(sum.a);
        let moves_pointer = pointer.flags.contains(InstFlags::FROM_POINTER) && self.is_used_once(sum.a);
        let (base, offset) = if moves_pointer { (pointer.base, pointer.offset) } else { (sum.a, 0) };
        let (index, more) = self.split_index(sum.b, MAX_DEPTH).or(moves_pointer.then_some((sum.b, 0)))?;
        let element = self.binary(O::G_ADD, InstFlags::FROM_POINTER, base, index);
        Some(self.with_number(O::G_ADD, InstFlags::FROM_POINTER, element, offset.wrapping_add(more)))
    }

    /// `index` as a value and a constant that add up to it.
    fn split_index(&mut self, index: VReg, depth: u32) -> Option<(VReg, i64)> {
        let source = self.source(index).filter(|_| self.is_used_once(index))?;
        match source.opcode {
            O::G_ADD => Some((source.a, self.int(source.b)?)),
            O::G_SHL | O::G_MUL => {
                let factor = self.factor(&source)?;
                let (rest, offset) = self.split_index(source.a, depth.checked_sub(1)?)?;
                Some((self.binary(source.opcode, NO_FLAGS, rest, source.b), offset.wrapping_mul(factor)))
            }
            O::G_SEXT | O::G_ZEXT => {
                let narrow = self.sole_source_if(source.a, O::G_ADD)?;
                let offset = self.int(narrow.b)?;
                let keeps_sign = source.opcode == O::G_SEXT || source.has(InstFlags::NON_NEGATIVE);
                if keeps_sign && narrow.has(NSW) {
                    Some((self.convert(O::G_SEXT, source.ty, narrow.a), offset))
                } else if source.opcode == O::G_ZEXT && narrow.has(NUW) {
                    Some((self.convert(O::G_ZEXT, source.ty, narrow.a), narrow.ty.zero_extend(offset) as i64))
                } else {
                    None
                }
            }
            _ => None,
        }
    }

    /// A comparison of constant addresses with each other or with null.
    #[inline]
    pub(super) fn compare_addresses(&mut self, test: &Operation) -> Option<VReg> {
        let (a, b) = (self.function.constant(test.a)?, self.function.constant(test.b)?);
        if let Some(distance) = fold::distance(a, b) {
            // An object does not wrap around the end of memory, and neither does the address just past it.
            let is_ordered = !test.condition.is_signed() && self.bytes_left(a).and(self.bytes_left(b)).is_some();
            return is_ordered.then(|| self.truth(fold::holds(test.condition, 1 + distance.signum(), 1)));
        }
        let differ = match b {
            Constant::Int(0) => self.is_never_null(a),
            _ => self.is_inside_own_object(a) && self.is_inside_own_object(b),
        };
        (differ && test.condition.is_equality()).then(|| self.truth(fold::holds(test.condition, 0, 1)))
    }

    /// The bytes from `address` to the end of its variable, if it lies in that or just past it.
    fn bytes_left(&self, address: Constant) -> Option<u64> {
        let module = self.context.module();
        let (size, offset) = match address {
            Constant::Slot(slot, offset) => (self.function.frame.slots[slot].size, offset),
            Constant::Address(Label::Symbol(symbol), offset) if !module.is_interposable(symbol) => {
                let Definition::Data(data) = &module[symbol].definition else { return None };
                (data.size, offset)
            }
            _ => return None,
        };
        size.checked_sub(offset.try_into().ok()?)
    }

    fn is_never_null(&self, address: Constant) -> bool {
        match address {
            Constant::Address(Label::Symbol(symbol), 0) => {
                let info = &self.context.module()[symbol];
                match info.definition {
                    Definition::External => info.linkage != Linkage::Weak,
                    Definition::Code | Definition::Data(_) => true,
                    _ => false,
                }
            }
            _ => self.bytes_left(address).is_some(),
        }
    }

    /// Whether `address` lies in a variable that shares its bytes with no other that is alive.
    fn is_inside_own_object(&self, address: Constant) -> bool {
        let is_own = match address {
            Constant::Slot(slot, _) => {
                matches!(self.function.frame.slots[slot].kind, SlotKind::Local | SlotKind::Buffer)
            }
            Constant::Address(Label::Symbol(symbol), _) => !self.context.module()[symbol].is_mergeable,
            _ => false,
        };
        is_own && self.bytes_left(address).is_some_and(|left| left > 0)
    }
}
