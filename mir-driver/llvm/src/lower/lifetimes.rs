//! `llvm.lifetime.start` and `llvm.lifetime.end`.

use mir_core::{Constant, Inst, Opcode, Operand};

use super::Lowerer;
use super::calls::Call;
use super::values::Value;

impl Lowerer<'_> {
    /// Emits the marker `opcode` for the variable that `call` names. Before LLVM 22, a size precedes the pointer.
    pub(super) fn lifetime_marker(&mut self, call: &Call, opcode: Opcode) -> Value {
        let Some(pointer) = call.arguments.last().map(|last| last.value).filter(|value| value.ty.is_pointer()) else {
            return Value::VOID;
        };
        match self.function.constant(pointer.leaf()) {
            Some(Constant::Slot(slot, 0)) => _ = self.emit(opcode, &[Operand::Slot(slot)]),
            // Only a pointer to the first byte of a variable means anything.
            Some(_) => {}
            None => {
                let is_dynamic = self.function.defined_by(pointer.leaf(), Opcode::G_ALLOCA).is_some();
                self.starts_unknown_lifetime |= opcode == Opcode::G_LIFETIME_START && !is_dynamic;
            }
        }
        Value::VOID
    }

    /// Older IR may start a lifetime through a phi or a select. Any variable may then be alive anywhere.
    pub(super) fn drop_unreliable_lifetimes(&mut self) {
        if !self.starts_unknown_lifetime {
            return;
        }
        for inst in (0..self.function.inst_count()).map(Inst::new) {
            if matches!(self.function.opcode(inst), Opcode::G_LIFETIME_START | Opcode::G_LIFETIME_END) {
                self.function.remove(inst);
            }
        }
    }
}
