//! Vector operations: split or widened to fill registers, then written with those that the target has.
//!
//! ```text
//! v10i32    | 0 1 2 3 | 4 5 6 7 | 8 9 . . |    three operations on v4i32; the last has two idle lanes
//! ```
//!
//! What has no vector form on the target is computed lane by lane.

use mir_core::{Condition, Opcode as O, OpcodeGroup, Type, VReg};
use smallvec::SmallVec;

use super::operation::Results;
use super::parts::Form;
use super::{Action, Emitter, Operation, Values};

impl Emitter<'_> {
    /// Replaces an operation of which some vector is in no one register.
    pub(super) fn split_vectors(&self, operation: &Operation) -> Results {
        let (opcode, ty, [a]) = (operation.opcode, operation.ty(), operation.first());
        let from = self.ty(a);
        let is_mask = |ty| self.registers.form(ty) == Form::Mask;
        let is_native = |ty: Type| ty.is_vector() && self.registers.form(ty) != Form::Lanes;
        let value = match opcode {
            O::G_EXTRACT_LANE | O::G_INSERT_LANE => self.access_lane_of_parts(operation),
            O::G_SHUFFLE => self.shuffle_parts(operation),
            O::G_SPLAT => {
                let (part, count) = self.registers.split(ty);
                let each = self.convert(O::G_SPLAT, part, self.convert(O::G_SEXT, part.element(), a));
                self.join(ty, &Values::repeating(each, count))
            }
            O::G_EXTRACT_HALF | O::G_CONCAT | O::G_ZEXT_LOW | O::G_SEXT_LOW => self.halves_as_shuffle(operation),
            _ if opcode.group() == OpcodeGroup::Regrouping => self.resize_by_lanes(operation),
            _ if !is_native(ty) || !is_native(from) || opcode == O::G_SELECT && !is_mask(from) => {
                return self.scalarise(operation);
            }
            _ if opcode.is_resize() => self.resize_vector(operation),
            O::G_SELECT if is_mask(ty) => self.blend(a, operation.inputs()[1], operation.inputs()[2]),
            O::G_ICMP if is_mask(from) && operation.condition().is_equality() => {
                let differs = self.xor(a, operation.inputs()[1]);
                if operation.condition() == Condition::Ne { differs } else { self.not(differs) }
            }
            _ if is_mask(from) && !opcode.is_logic() && opcode != O::G_SELECT => return self.scalarise(operation),
            _ if opcode.group() == OpcodeGroup::Overflow => return self.expand_integer(operation),
            _ if opcode.is_float_conversion() && ty.element_bits() != from.element_bits() => {
                return self.convert_across_widths(operation);
            }
            _ => return self.apply_to_parts(operation),
        };
        [value; 2]
    }

    /// The same operation on each register of the inputs.
    fn apply_to_parts(&self, operation: &Operation) -> Results {
        let ty = operation.ty();
        // Masks take the width of the other operands, or else of the first one that is no constant.
        let leading = match operation.opcode {
            O::G_SELECT => operation.inputs()[1],
            _ => *operation
                .inputs()
                .iter()
                .find(|&&input| self.constant_of(input).is_none())
                .unwrap_or(&operation.inputs()[0]),
        };
        let piece = self.ty(self.parts(leading)[0]);
        let split = |&input: &VReg| match self.form(input) {
            Form::Mask => self.mask_parts(input, piece.element_bits()),
            _ => self.parts(input),
        };
        let inputs: SmallVec<[Values; 3]> = operation.inputs().iter().map(split).collect();
        let result = if ty.element() == Type::I1 { piece.as_int() } else { piece.with_element(ty) };
        let on_part = |index: usize| operation.with_type(result).map_inputs(|place, _| inputs[place][index]);
        let (key, from) = self.key_types(&on_part(0));
        let action = self.target.action(operation.opcode, key, from);
        // Spare lanes would be work for nothing, and a division could trap on them.
        let has_spare_lanes = !ty.lanes().is_multiple_of(piece.lanes());
        let is_slow = matches!(action, Action::Scalarise | Action::Library) || operation.opcode.is_division();
        if has_spare_lanes && is_slow || operation.results[1] != Type::NONE {
            return self.scalarise(operation);
        }
        let count = inputs[0].len();
        let emit_part = |index: usize| match has_spare_lanes && index + 1 == count {
            true => self.emit_on_live_lanes(on_part(index), ty.lanes() % piece.lanes()),
            false => self.emit(on_part(index)),
        };
        [self.join(ty, &(0..count).map(emit_part).collect::<Values>()); 2]
    }

    /// An extension or a truncation. In registers, a mask is extended by its sign already.
    fn resize_vector(&self, operation: &Operation) -> VReg {
        let (opcode, ty, [value]) = (operation.opcode, operation.ty(), operation.first());
        if self.form(value) == Form::Mask {
            let extended = self.join(ty, &self.mask_parts(value, ty.element_bits()));
            return if opcode == O::G_ZEXT { self.and(extended, 1) } else { extended };
        }
        if ty.element() == Type::I1 {
            return self.test(Condition::Eq, self.and(value, 1), 1);
        }
        let pieces = match opcode {
            O::G_TRUNC => self.truncate_lanes(self.parts(value), ty, operation.flags),
            _ => self.extend_lanes(self.parts(value), ty, opcode == O::G_SEXT),
        };
        self.join_pieces(ty, &pieces)
    }

    /// Replaces an operation on vectors in registers that the target lacks.
    pub(super) fn expand_vector(&self, operation: &Operation, action: Action) -> Results {
        let (opcode, ty, [a, b, c]) = (operation.opcode, operation.ty(), operation.first());
        let expands = action == Action::Expand;
        let value = match opcode {
            O::G_EXTRACT_LANE => self.access_lane_in_memory(operation, b),
            O::G_INSERT_LANE => self.access_lane_in_memory(operation, c),
            O::G_SHUFFLE => self.shuffle_lanes(operation),
            O::G_SPLAT if expands => {
                self.shuffle(self.insert_lane(self.undef(ty), a, 0), self.undef(ty), (0..ty.lanes()).map(|_| Some(0)))
            }
            O::G_SPLAT => self.build(ty, &Values::repeating(a, ty.lanes() as usize)),
            O::G_ZEXT_HALF | O::G_SEXT_HALF | O::G_TRUNC_PAIR if expands => self.resize_by_shuffle(operation),
            O::G_ZEXT_HALF | O::G_SEXT_HALF | O::G_TRUNC_PAIR | O::G_MASK_BITS => self.resize_by_lanes(operation),
            O::G_ZEXT_LOW | O::G_SEXT_LOW => self.resize_by_lanes(operation),
            O::G_EXTRACT_HALF | O::G_CONCAT => return self.unsupported(operation),
            _ if !expands => return self.scalarise(operation),
            O::G_SELECT => {
                let mask = match self.ty(a).is_vector() {
                    true => a,
                    false => self.convert(O::G_SPLAT, ty.as_int(), self.convert(O::G_SEXT, ty.as_int().element(), a)),
                };
                self.bitcast(ty, self.blend(mask, self.as_int(b), self.as_int(c)))
            }
            O::G_FMULADD | O::G_FNEG | O::G_FABS => self.expand_float(operation),
            O::G_FCOPYSIGN | O::G_FMINNUM | O::G_FMAXNUM | O::G_FMINIMUM | O::G_FMAXIMUM => {
                self.expand_float(operation)
            }
            O::G_FROUND if self.rounds_by_truncating(ty) => self.expand_float(operation),
            _ if ty.has_floats() => return self.scalarise(operation),
            _ => return self.try_expand_integer(operation).unwrap_or_else(|| self.scalarise(operation)),
        };
        [value; 2]
    }
}
