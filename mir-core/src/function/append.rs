//! The quick way to build a function from its start to its end, as a reader does.

use super::Function;
use crate::{Block, Inst, InstFlags, Location, Opcode, Operand, Position};

impl Function {
    /// Adds an instruction with exactly these operands at the end of `block`.
    ///
    /// It does what [`Self::create`] and [`Self::place`] do. It is always inlined, so that a caller who spells out
    /// the operands pays for no loop over them.
    #[inline(always)]
    pub fn append(
        &mut self,
        block: Block,
        opcode: Opcode,
        flags: InstFlags,
        operands: &[Operand],
        location: Location,
    ) -> Inst {
        let inst = self.insert_exact(Position::End(block), opcode, operands, location);
        if !flags.is_empty() {
            self.set_flags(inst, flags);
        }
        inst
    }
}
