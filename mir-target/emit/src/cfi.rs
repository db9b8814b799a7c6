//! The steps that describe a frame to unwinders, as operands of [`Opcode::CFI`](mir_core::Opcode::CFI).

use mir_core::{Operand, PReg, RegFlags, RegOperand};
use smallvec::{SmallVec, smallvec};

/// A change to the description of the frame, which holds from the next instruction on.
///
/// The *canonical frame address* (CFA) is the stack pointer as it was before the call. A step holds along the edges
/// of the control-flow graph, whatever the order of the blocks, so all predecessors of a block must agree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cfi {
    /// The CFA is that register plus that offset.
    DefCfa(PReg, i32),
    /// The CFA is that register plus the same offset as before.
    DefCfaRegister(PReg),
    /// The CFA is the same register as before plus that offset.
    DefCfaOffset(i32),
    /// The caller's value of that register is saved at the CFA plus that offset, a multiple of 4.
    Offset(PReg, i32),
    /// The caller's value of the first register is in the second.
    Register(PReg, PReg),
    /// That register holds the caller's value again.
    Restore(PReg),
    /// The return address is signed if it was not, and the other way round.
    ToggleSigned,
}

impl Cfi {
    /// The operands of its instruction. Registers are marked undefined, so that they keep nothing alive.
    pub fn operands(self) -> SmallVec<[Operand; 3]> {
        let named = |register: PReg| Operand::Reg(RegOperand::new(register, RegFlags::UNDEF));
        let number = |value: i32| Operand::Imm(value.into());
        match self {
            Self::DefCfa(register, offset) => smallvec![number(0), named(register), number(offset)],
            Self::DefCfaRegister(register) => smallvec![number(1), named(register)],
            Self::DefCfaOffset(offset) => smallvec![number(2), number(offset)],
            Self::Offset(register, offset) => smallvec![number(3), named(register), number(offset)],
            Self::Register(register, holder) => smallvec![number(4), named(register), named(holder)],
            Self::Restore(register) => smallvec![number(5), named(register)],
            Self::ToggleSigned => smallvec![number(6)],
        }
    }

    /// The step that has those operands, if there is one.
    pub(crate) fn from_operands(operands: &[Operand]) -> Option<Self> {
        let number = |operand: &Operand| i32::try_from(operand.imm()?).ok();
        let (kind, rest) = operands.split_first()?;
        Some(match (kind.imm()?, rest) {
            (0, [register, offset]) => Self::DefCfa(register.preg()?, number(offset)?),
            (1, [register]) => Self::DefCfaRegister(register.preg()?),
            (2, [offset]) => Self::DefCfaOffset(number(offset)?),
            (3, [register, offset]) => Self::Offset(register.preg()?, number(offset)?),
            (4, [register, holder]) => Self::Register(register.preg()?, holder.preg()?),
            (5, [register]) => Self::Restore(register.preg()?),
            (6, []) => Self::ToggleSigned,
            _ => return None,
        })
    }
}
