//! Vector operations: split or widened to fill registers, then written with those that the target has.

use mir_core::{Condition, InstFlags, Opcode as O, OpcodeGroup, Type, VReg};
use smallvec::SmallVec;

use super::operation::Results;
use super::parts::{Form, VECTOR_BITS, full_vector};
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

    /// Converts between floats and narrower integers through the integers of the floats' width.
    fn convert_across_widths(&self, operation: &Operation) -> Results {
        let ((ty, from), [value]) = (self.key_types(operation), operation.first());
        let has = |opcode, float: Type| {
            let (float, integer) = (full_vector(float), full_vector(float.as_int()));
            if opcode == O::G_SITOFP {
                self.is_native(opcode, float, integer)
            } else {
                self.is_native(opcode, integer, float)
            }
        };
        // The target may convert as many lanes as one register has on the wider side.
        let step = self.registers.vector_part(if ty.bits() > from.bits() { ty } else { from }).lanes();
        let converts_a_step = matches!(
            self.target.action(operation.opcode, ty.vector(step), from.vector(step)),
            Action::Legal | Action::Custom
        );
        match operation.opcode {
            _ if ty.lanes() > step && ty.lanes().is_power_of_two() && converts_a_step => {
                let half = ty.lanes() / 2;
                let convert =
                    |start: u32| operation.with_type(ty.vector(half)).with_inputs(&[self.slice(value, start, half)]);
                let [low, high] = [0, half].map(|start| self.emit(convert(start)));
                [self.shuffle(low, high, (0..ty.lanes()).map(Some)); 2]
            }
            O::G_SITOFP | O::G_UITOFP if from.bits() < ty.bits() && has(O::G_SITOFP, ty) => {
                let extension = if operation.opcode == O::G_SITOFP { O::G_SEXT } else { O::G_ZEXT };
                [self.convert(O::G_SITOFP, ty, self.convert(extension, ty.as_int(), value)); 2]
            }
            O::G_FPTOSI | O::G_FPTOUI if ty.bits() < from.bits() && has(O::G_FPTOSI, from) => {
                [self.trunc(ty, self.convert(O::G_FPTOSI, from.as_int(), value)); 2]
            }
            O::G_FPTOSI_SAT | O::G_FPTOUI_SAT
                if ty.element_bits() <= 16
                    && matches!(from.element(), Type::F32 | Type::F64)
                    && has(O::G_FPTOSI, from) =>
            {
                [self.clamp_then_convert(operation.opcode == O::G_FPTOSI_SAT, ty, value); 2]
            }
            _ => self.scalarise(operation),
        }
    }

    /// A saturating conversion to integers whose bounds the floats hold exactly.
    fn clamp_then_convert(&self, is_signed: bool, ty: Type, value: VReg) -> VReg {
        let (from, bits) = (self.ty(value), ty.element_bits());
        let float = |number: i32| match from.element() {
            Type::F32 => self.like(value, (number as f32).to_bits()),
            _ => self.like(value, f64::from(number).to_bits()),
        };
        let least = if is_signed { -1 << (bits - 1) } else { 0 };
        let (least, most) = (float(least), float(least + (1 << bits) - 1));
        let number = self.select(self.compare(Condition::FOrd, value, value), value, float(0));
        let raised = self.select(self.compare(Condition::FOgt, number, least), number, least);
        let clamped = self.select(self.compare(Condition::FOlt, raised, most), raised, most);
        let is_exact = if is_signed { InstFlags::NO_SIGNED_WRAP } else { InstFlags::NO_UNSIGNED_WRAP };
        let integers = self.convert(O::G_FPTOSI, from.as_int(), clamped);
        self.emit(Operation::new(O::G_TRUNC, ty, &[integers]).with_flags(is_exact))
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
            _ if ty.has_floats() => return self.scalarise(operation),
            _ => return self.try_expand_integer(operation).unwrap_or_else(|| self.scalarise(operation)),
        };
        [value; 2]
    }

    /// Combines the lanes of a vector by `opcode`, in any order.
    pub(super) fn reduce(&self, opcode: O, mut vector: VReg) -> VReg {
        let ty = self.ty(vector);
        if self.form(vector) == Form::Mask {
            return self.reduce_mask(opcode, vector);
        }
        let combine = |a, b| self.apply(opcode, &[a, b]);
        if !self.registers.is_in_vectors(ty)
            || !ty.lanes().is_power_of_two()
            || self.action(opcode, full_vector(ty)) == Action::Scalarise
        {
            return self.lanes(vector).into_iter().reduce(combine).expect("a vector has a lane");
        }
        vector = self.parts(vector).into_iter().reduce(combine).expect("a vector has a part");
        while self.ty(vector).bits() > VECTOR_BITS {
            vector = combine(self.half(vector, 0), self.half(vector, 1));
        }
        let piece = self.ty(vector);
        let live = ty.lanes().min(piece.lanes());
        if ty.has_floats() {
            vector = self.repeat_lanes(vector, live);
        }
        for half in (0..live.ilog2()).rev().map(|step| 1 << step) {
            // Only the lower lanes matter. With floats the others compute the same, so that they signal nothing new.
            let upper = (0..piece.lanes()).map(|lane| (lane < half || ty.has_floats()).then_some(lane ^ half));
            vector = combine(vector, self.shuffle(vector, self.undef(piece), upper));
        }
        self.extract_lane(vector, 0)
    }

    /// On lanes of `i1`, every reduction asks whether any, all or an odd number of them are set.
    fn reduce_mask(&self, opcode: O, mut mask: VReg) -> VReg {
        let logic = match opcode {
            O::G_OR | O::G_UMAX | O::G_SMIN => O::G_OR,
            O::G_XOR | O::G_ADD => O::G_XOR,
            _ => O::G_AND,
        };
        // Full registers are combined first, so that only one is gathered into an integer.
        let parts = self.parts(mask);
        let part = self.ty(parts[0]);
        if parts.len() > 1 && self.ty(mask).lanes().is_multiple_of(part.lanes()) {
            let combined = parts.into_iter().reduce(|a, b| self.apply(logic, &[a, b])).expect("there are several");
            mask = self.join(part.with_element(Type::I1), &[combined]);
        }
        let bits = self.bitcast(Type::int(self.ty(mask).lanes()), mask);
        match logic {
            O::G_OR => self.test(Condition::Ne, bits, 0),
            O::G_XOR => self.trunc(Type::I1, self.apply(O::G_CTPOP, &[bits])),
            _ => self.test(Condition::Eq, bits, -1),
        }
    }
}
