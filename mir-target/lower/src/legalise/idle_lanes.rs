//! Keeps the idle lanes of a register, those past the end of a short vector, from raising float exceptions.
//!
//! Idle lanes are arbitrary. Before an operation that can signal they get copies of the live lanes, and so raise only
//! what those do. The result of an operation on such registers repeats in the same way, so a chain of operations
//! fills only its inputs.

use mir_core::{Constant, Opcode as O, VReg};

use super::parts::full_vector;
use super::{Emitter, Operation, Values};

impl Emitter<'_> {
    /// A vector register that holds `value`, a scalar or a vector of at most 128 bits, again and again.
    pub fn fill_register(&self, value: VReg) -> VReg {
        let ty = self.ty(value);
        let first = self.parts(value)[0];
        match self.ty(first).is_vector() {
            true => self.repeat_lanes(first, ty.lanes()),
            false => self.convert(O::G_SPLAT, full_vector(ty), first),
        }
    }

    /// Emits `operation` on vector registers of which only the first `live` lanes matter.
    pub(super) fn emit_on_live_lanes(&self, mut operation: Operation, live: u32) -> VReg {
        if self.can_signal(&operation) {
            let original = operation;
            let mut filled = Values::new();
            for (place, input) in original.inputs().iter().enumerate() {
                let earlier = original.inputs()[..place].iter().position(|other| other == input);
                filled.push(earlier.map_or_else(|| self.repeat_lanes(*input, live), |earlier| filled[earlier]));
            }
            operation = original.with_inputs(&filled);
        }
        let result = self.emit(operation);
        if operation.inputs().iter().all(|&input| self.repeats_lanes(input, live)) {
            self.table.borrow_mut().set_period(result, live);
        }
        result
    }

    fn can_signal(&self, operation: &Operation) -> bool {
        let only_moves_bits = matches!(operation.opcode, O::G_FNEG | O::G_FABS | O::G_FCOPYSIGN | O::G_SELECT);
        let has_floats = operation.ty().has_floats() || self.ty(operation.inputs()[0]).has_floats();
        has_floats && !only_moves_bits
    }

    /// Whether `register` is known to hold its first `live` lanes again and again.
    fn repeats_lanes(&self, register: VReg, live: u32) -> bool {
        live >= self.ty(register).lanes()
            || self.int_of(register).is_some()
            || matches!(self.source(register), Some((_, O::G_SPLAT)))
            || self.table.borrow().period(register) == Some(live)
    }

    /// `register` with its first `live` lanes repeated in all the others.
    pub(super) fn repeat_lanes(&self, register: VReg, live: u32) -> VReg {
        if self.repeats_lanes(register, live) {
            return register;
        }
        let ty = self.ty(register);
        let sources = (0..ty.lanes()).map(|lane| lane % live);
        let filled = match self.constant_of(register) {
            Some(Constant::Undef) => self.int(ty, 0),
            Some(_) => self.build(ty, &sources.map(|lane| self.extract_lane(register, lane)).collect::<Values>()),
            None => self.shuffle(register, self.undef(ty), sources.map(Some)),
        };
        self.table.borrow_mut().set_period(filled, live);
        filled
    }
}
