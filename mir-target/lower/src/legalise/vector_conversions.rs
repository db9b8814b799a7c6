//! Conversions of vectors to or from floats that also change the width of the lanes.

use mir_core::{Condition, InstFlags, Opcode as O, Type, VReg};

use super::operation::Results;
use super::parts::full_vector;
use super::{Action, Emitter, Operation};

impl Emitter<'_> {
    /// Converts a register at a time if the target can, or else through the integers of the floats' width.
    pub(super) fn convert_across_widths(&self, operation: &Operation) -> Results {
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
                [self.convert_in_range(operation.opcode == O::G_FPTOSI, ty, value); 2]
            }
            // Below the bits of 2^52, an integer is the lowest bits of the fraction.
            O::G_UITOFP if from.element() == Type::I32 && ty.element() == Type::F64 && self.rounds_to_nearest() => {
                let bias = 2f64.powi(52).to_bits();
                let biased = self.bitcast(ty, self.or(self.zext(ty.as_int(), value), bias));
                [self.apply(O::G_FSUB, &[biased, self.like(biased, bias)]); 2]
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
        self.convert_in_range(is_signed, ty, clamped)
    }

    /// Converts to integers of the floats' width and truncates those. What does not fit gives an arbitrary value.
    fn convert_in_range(&self, is_signed: bool, ty: Type, value: VReg) -> VReg {
        let is_exact = if is_signed { InstFlags::NO_SIGNED_WRAP } else { InstFlags::NO_UNSIGNED_WRAP };
        let integers = self.convert(O::G_FPTOSI, self.ty(value).as_int(), value);
        self.emit(Operation::new(O::G_TRUNC, ty, &[integers]).with_flags(is_exact))
    }
}
