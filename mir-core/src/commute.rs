//! Exchanging two inputs of an instruction, which several passes do to save a copy.

use crate::{Function, Inst, Operand};

/// Which inputs of a target's instructions can be exchanged. The defaults follow the instruction table.
pub trait Commute {
    /// The indexes of two register inputs of `inst` that [`Self::commute`] can exchange.
    fn commutable(&self, function: &Function, inst: Inst) -> Option<(usize, usize)> {
        function.info(inst).commutes.map(|(a, b)| (a.into(), b.into()))
    }

    /// Changes what else must change when those inputs are exchanged, such as the condition of a conditional move.
    /// It adds, removes and moves no register operand.
    fn compensate(&self, _function: &mut Function, _inst: Inst) {}

    /// Exchanges the inputs that [`Self::commutable`] names. A tie stays with its operand index.
    fn commute(&self, function: &mut Function, inst: Inst) {
        let (a, b) = self.commutable(function, inst).expect("the instruction commutes");
        let operands = function.operands_mut(inst);
        let (Operand::Reg(first), Operand::Reg(second)) = (operands[a], operands[b]) else {
            panic!("only registers commute")
        };
        operands[a] = second.with_tie(first.tied_to()).into();
        operands[b] = first.with_tie(second.tied_to()).into();
        self.compensate(function, inst);
    }
}

impl Commute for () {}
