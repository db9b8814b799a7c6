//! Computes an operation in a wider type, and truncates the result.
//!
//! What matters is how each input is extended. The low bits of a sum, a product or a left shift depend only on the low
//! bits of the inputs, so any extension does. Division, right shifts and comparisons read the upper bits too, and need
//! the extension that matches their signedness.

use mir_core::{InstFlags, Opcode as O, Type, VReg};

use super::operation::Results;
use super::{Action, Emitter, Operation};

impl Emitter<'_> {
    /// Carries out [`Action::Promote`].
    pub(super) fn promote_held(&self, operation: &Operation) -> Results {
        let (opcode, (ty, from)) = (operation.opcode, self.key_types(operation));
        let narrow = if matches!(opcode, O::G_SITOFP | O::G_UITOFP) { from } else { ty };
        if narrow.has_floats() {
            return [self.expand_float(operation); 2];
        }
        // The narrowest integer that the target does not promote in turn.
        let mut wider = narrow;
        while wider.bits() < self.registers.word.bits() {
            wider = Type::int((wider.bits() * 2).max(8));
            let swap = |ty| if ty == narrow { wider } else { ty };
            if self.target.action(opcode, swap(ty), swap(from)) != Action::Promote {
                break;
            }
        }
        if wider == narrow || opcode.is_resize() { self.unsupported(operation) } else { self.promote(operation, wider) }
    }

    /// Computes `operation` with `wider` in place of its integer type.
    pub(super) fn promote(&self, operation: &Operation, wider: Type) -> Results {
        let (ty, [a, b]) = (operation.ty(), operation.first());
        let spare = wider.element_bits() - self.ty(a).element_bits().min(wider.element_bits());
        // With arbitrary upper bits, the wider operation may wrap where the narrow one did not.
        let kept = InstFlags::EXACT | InstFlags::ZERO_IS_POISON | InstFlags::UNPREDICTABLE;
        let widened = operation.with_type(wider).with_flags(operation.flags & kept);
        let extended = |first: O, rest: O| {
            widened.map_inputs(|index, input| self.convert(if index == 0 { first } else { rest }, wider, input))
        };
        let result = match operation.opcode {
            O::G_ADD | O::G_SUB | O::G_MUL | O::G_AND | O::G_OR | O::G_XOR => {
                self.emit(extended(O::G_ANYEXT, O::G_ANYEXT))
            }
            O::G_SELECT => {
                self.emit(widened.map_inputs(|index, input| if index == 0 { input } else { self.trunc(wider, input) }))
            }
            O::G_SHL => self.emit(extended(O::G_ANYEXT, O::G_ZEXT)),
            O::G_ASHR => self.emit(extended(O::G_SEXT, O::G_ZEXT)),
            O::G_LSHR | O::G_UDIV | O::G_UREM | O::G_UMIN | O::G_UMAX | O::G_USUBSAT | O::G_CTPOP => {
                self.emit(extended(O::G_ZEXT, O::G_ZEXT))
            }
            O::G_SDIV | O::G_SREM | O::G_SMIN | O::G_SMAX | O::G_ABS => self.emit(extended(O::G_SEXT, O::G_SEXT)),
            O::G_ICMP => {
                // Extension by the sign keeps the unsigned order too, so it serves whenever it is free.
                let is_signed = operation.condition().is_signed() || [a, b].iter().all(|&x| self.is_sign_extended(x));
                let extension = if is_signed { O::G_SEXT } else { O::G_ZEXT };
                self.emit(extended(extension, extension).with_type(ty))
            }
            O::G_CTLZ => self.sub(self.emit(extended(O::G_ZEXT, O::G_ZEXT)), spare),
            // A one just above the value stops the count at its width.
            O::G_CTTZ => {
                let stopped = self.or(self.trunc(wider, a), self.bit(wider, ty.element_bits()));
                self.emit(widened.with_inputs(&[stopped]).with_flags(InstFlags::ZERO_IS_POISON))
            }
            O::G_BSWAP | O::G_BITREVERSE => self.lshr(self.emit(extended(O::G_ANYEXT, O::G_ANYEXT)), spare),
            O::G_SITOFP => self.convert(O::G_SITOFP, ty, self.convert(O::G_SEXT, wider, a)),
            // The wider signed type holds every unsigned value, and more targets convert it.
            O::G_UITOFP => self.convert(O::G_SITOFP, ty, self.zext(wider, a)),
            O::G_FPTOSI | O::G_FPTOUI => self.convert(O::G_FPTOSI, wider, a),
            O::G_FPTOSI_SAT | O::G_FPTOUI_SAT => self.expand_float(operation),
            _ => return self.expand_integer(operation),
        };
        [if ty.has_floats() { result } else { self.trunc(ty, result) }; 2]
    }

    /// Whether `value` is a constant, or the low part of a value that extends it by its sign.
    fn is_sign_extended(&self, value: VReg) -> bool {
        match self.source(value) {
            Some((inner, O::G_TRUNC)) => self.sign_bits(inner) > self.ty(inner).bits() - self.ty(value).bits(),
            _ => self.int_of(value).is_some(),
        }
    }
}
