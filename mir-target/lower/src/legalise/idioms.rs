//! The opcodes of vector idioms: split into registers, or written out where the target lacks them.

use mir_core::{Opcode as O, Type, VReg};
use smallvec::SmallVec;

use super::{Action, Emitter, Operation, Values};

impl Emitter<'_> {
    /// The replacement of an idiom, or none if it is legal.
    pub(super) fn lower_idiom(&self, operation: &Operation, action: Action) -> Option<VReg> {
        let (ty, from) = self.key_types(operation);
        let is_held = self.registers.holds(ty) && self.registers.holds(from);
        let is_in_vectors = self.registers.is_in_vectors(ty) && self.registers.is_in_vectors(from);
        Some(match action {
            Action::Legal | Action::Custom if is_held => return None,
            Action::Split if is_held => self.split_in_halves(operation)[0],
            _ if is_held || !is_in_vectors => self.expand_idiom(operation),
            _ => self.idiom_on_parts(operation),
        })
    }

    /// All operands of an idiom have the same size, and so the same number of parts.
    fn idiom_on_parts(&self, operation: &Operation) -> VReg {
        let ty = operation.ty();
        let part = self.registers.vector_part(ty);
        let inputs: SmallVec<[Values; 3]> = operation.inputs().iter().map(|&input| self.parts(input)).collect();
        let on_part = operation.with_type(part);
        let parts: Values = if !matches!(operation.opcode, O::G_PACK_SSAT | O::G_PACK_SUSAT | O::G_PACK_USAT) {
            (0..inputs[0].len()).map(|index| self.emit(on_part.map_inputs(|place, _| inputs[place][index]))).collect()
        } else if ty.lanes().is_multiple_of(part.lanes()) {
            let in_a_row: Values = inputs.into_iter().flatten().collect();
            in_a_row.chunks(2).map(|pair| self.emit(on_part.with_inputs(pair))).collect()
        } else {
            return self.expand_idiom(operation);
        };
        self.join(ty, &parts)
    }

    fn expand_idiom(&self, operation: &Operation) -> VReg {
        let (opcode, ty, [a, b, c]) = (operation.opcode, operation.ty(), operation.first());
        let bits = ty.element_bits();
        let is_signed = matches!(opcode, O::G_SAVG_FLOOR | O::G_SAVG_CEIL | O::G_ASHR_ROUND);
        let shift = |value: VReg, count: i64| if is_signed { self.ashr(value, count) } else { self.lshr(value, count) };
        let widen = |extension: O, value: VReg| self.convert(extension, self.ty(value).with_element(ty), value);
        let dot = |for_a: O, for_b: O| self.add_groups(self.mul(widen(for_a, a), widen(for_b, b)), c);
        match opcode {
            // `a + b` is `2 * (a & b) + (a ^ b)`, and also `2 * (a | b) - (a ^ b)`.
            O::G_SAVG_FLOOR | O::G_UAVG_FLOOR => self.add(self.and(a, b), shift(self.xor(a, b), 1)),
            O::G_SAVG_CEIL | O::G_UAVG_CEIL => self.sub(self.or(a, b), shift(self.xor(a, b), 1)),
            O::G_SABD => self.sub(self.apply(O::G_SMAX, &[a, b]), self.apply(O::G_SMIN, &[a, b])),
            O::G_UABD => self.sub(self.apply(O::G_UMAX, &[a, b]), self.apply(O::G_UMIN, &[a, b])),
            // The last bit that is shifted out rounds up.
            O::G_ASHR_ROUND | O::G_LSHR_ROUND => {
                let count = operation.detail.imm().expect("the count is an immediate");
                self.add(shift(a, count), self.and(shift(a, count - 1), 1))
            }
            O::G_SMULH_ROUND => {
                let product = self.multiply_widened(true, a, b);
                self.trunc(ty, self.lshr(self.add(product, 1i64 << (bits - 2)), bits - 1))
            }
            O::G_PACK_SSAT | O::G_PACK_SUSAT | O::G_PACK_USAT => {
                self.emit(Operation::new(O::G_TRUNC_PAIR, ty, &[a, b].map(|value| self.clamp_to_half(opcode, value))))
            }
            O::G_SADD_GROUPS => self.add_groups(widen(O::G_SEXT, a), b),
            O::G_UADD_GROUPS => self.add_groups(widen(O::G_ZEXT, a), b),
            O::G_UABD_GROUPS => self.emit(Operation::new(O::G_UADD_GROUPS, ty, &[self.apply(O::G_UABD, &[a, b]), c])),
            O::G_SDOT => dot(O::G_SEXT, O::G_SEXT),
            O::G_UDOT => dot(O::G_ZEXT, O::G_ZEXT),
            O::G_USDOT => dot(O::G_ZEXT, O::G_SEXT),
            _ => unreachable!("{opcode:?} is no idiom"),
        }
    }

    /// `value`, saturated as `packing` does it.
    fn clamp_to_half(&self, packing: O, value: VReg) -> VReg {
        let narrow_bits = self.ty(value).element_bits() / 2;
        let bound = |opcode: O, value: VReg, number: i64| self.apply(opcode, &[value, self.like(value, number)]);
        let (signed_limit, unsigned_limit) = (1i64 << (narrow_bits - 1), 1i64 << narrow_bits);
        match packing {
            O::G_PACK_SSAT => bound(O::G_SMIN, bound(O::G_SMAX, value, -signed_limit), signed_limit - 1),
            O::G_PACK_SUSAT => bound(O::G_SMIN, bound(O::G_SMAX, value, 0), unsigned_limit - 1),
            _ => bound(O::G_UMIN, value, unsigned_limit - 1),
        }
    }

    /// Adds each group of neighbouring lanes of `terms` to one lane of `sum`.
    fn add_groups(&self, terms: VReg, sum: VReg) -> VReg {
        let (from, ty): (Type, Type) = (self.ty(terms), self.ty(sum));
        let group = from.lanes() / ty.lanes();
        (0..group).fold(sum, |sum, place| {
            let of_each_group = (0..ty.lanes()).map(|lane| Some(lane * group + place));
            self.add(sum, self.shuffle(terms, self.undef(from), of_each_group))
        })
    }
}
