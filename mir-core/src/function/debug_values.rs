//! References to values that last outside SSA form.

use super::Function;
use crate::{Block, Inst, PReg, Reg, Slot, SubReg};

/// Where a value is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DebugSource {
    /// It is what a definition writes. If the instruction is in no block, the value is lost.
    Def {
        /// The instruction.
        inst: Inst,
        /// The definition's operand index.
        operand: u32,
        /// The part of what is written.
        sub: SubReg,
    },
    /// It is what a register holds on entry to a block, as after a phi is eliminated.
    BlockEntry {
        /// The block.
        block: Block,
        /// The register.
        reg: Reg,
        /// The part of it.
        sub: SubReg,
    },
    /// It is what a spill slot holds on entry to a block.
    InSlot {
        /// The block.
        block: Block,
        /// The slot.
        slot: Slot,
    },
    /// In allocated code, it is what a register holds just before an instruction.
    Before {
        /// The instruction.
        inst: Inst,
        /// The register.
        reg: PReg,
    },
    /// In allocated code, it is what an instruction writes to a register.
    After {
        /// The instruction.
        inst: Inst,
        /// The register.
        reg: PReg,
    },
    /// It is no longer computed.
    Lost,
}

/// A reference to a value that lasts outside SSA form. It is no instruction and no use, so it never changes the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DebugValue {
    /// The number by which [terms](crate::TermKind::Tracked) name the value, or any that a front end chooses. If code
    /// is copied, several have one number.
    pub variable: u32,
    /// Where the value is made.
    pub source: DebugSource,
}

impl DebugValue {
    /// The value with the number `variable`, which is made at `source`.
    pub const fn new(variable: u32, source: DebugSource) -> Self {
        Self { variable, source }
    }
}

impl Function {
    /// The references to values.
    #[inline]
    pub fn debug_values(&self) -> &[DebugValue] {
        &self.tables.debug_values
    }

    /// The references to values, to change.
    pub fn debug_values_mut(&mut self) -> &mut Vec<DebugValue> {
        &mut self.tables.debug_values
    }
}
