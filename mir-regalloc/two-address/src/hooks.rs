//! What the two-address pass asks of a target.

use mir_core::{Commute, Function, Inst, Opcode, Operand};

/// A target's alternatives to a copy before a tied instruction. The defaults offer none but commuting.
pub trait TwoAddressHooks: Commute + Send + Sync {
    /// An opcode without a tie that computes the first result of `inst`. Its explicit operands, that result first, are
    /// pushed on the empty `operands`; they name the registers that `inst` names, each with its part.
    ///
    /// The pass checks that the implicit definitions of `inst` are dead, and narrows classes to fit the new row.
    fn three_address(&self, _function: &Function, _inst: Inst, _operands: &mut Vec<Operand>) -> Option<Opcode> {
        None
    }

    /// For an opcode that reads memory: the load `d = load address...`, and the opcode that takes `d` in place of the
    /// address, which starts at the row's base operand.
    fn unfold_load(&self, _opcode: Opcode) -> Option<(Opcode, Opcode)> {
        None
    }
}

impl TwoAddressHooks for () {}
