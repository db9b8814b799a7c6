//! Reductions: all lanes of a vector combined into one scalar.
//!
//! Each step combines the upper half of what is left with the lower, first across registers and then within one.
//!
//! ```text
//! a b c d   ->   a+c b+d . .   ->   a+c+b+d . . .
//! ```

use mir_core::{Condition, Opcode as O, Type, VReg};

use super::parts::{Form, full_vector};
use super::{Action, Emitter};
use crate::opcode_families::VECTOR_BITS;

impl Emitter<'_> {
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

        // Down to one register of the least width.
        vector = self.parts(vector).into_iter().reduce(combine).expect("a vector has a part");
        while self.ty(vector).bits() > VECTOR_BITS {
            vector = combine(self.half(vector, 0), self.half(vector, 1));
        }

        // Within that register.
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
