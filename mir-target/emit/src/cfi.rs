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
    /// The caller's value of the first register is saved at the address in the second plus that offset.
    Based(PReg, PReg, i32),
    /// The caller's value of the first register is in the second.
    Register(PReg, PReg),
    /// That register holds the caller's value again.
    Restore(PReg),
    /// The return address is signed if it was not, and the other way round.
    ToggleSigned,
}

// The first operand says which step it is. These numbers are in saved files.
const DEF_CFA: i64 = 0;
const DEF_CFA_REGISTER: i64 = 1;
const DEF_CFA_OFFSET: i64 = 2;
const OFFSET: i64 = 3;
const REGISTER: i64 = 4;
const RESTORE: i64 = 5;
const TOGGLE_SIGNED: i64 = 6;
const BASED: i64 = 7;

impl Cfi {
    /// The operands of its instruction. Registers are marked undefined, so that they keep nothing alive.
    pub fn operands(self) -> SmallVec<[Operand; 3]> {
        let named = |register: PReg| Operand::Reg(RegOperand::new(register, RegFlags::UNDEF));
        let number = |value: i32| Operand::Imm(value.into());
        match self {
            Self::DefCfa(register, offset) => smallvec![Operand::Imm(DEF_CFA), named(register), number(offset)],
            Self::DefCfaRegister(register) => smallvec![Operand::Imm(DEF_CFA_REGISTER), named(register)],
            Self::DefCfaOffset(offset) => smallvec![Operand::Imm(DEF_CFA_OFFSET), number(offset)],
            Self::Offset(register, offset) => smallvec![Operand::Imm(OFFSET), named(register), number(offset)],
            Self::Based(register, base, offset) => {
                smallvec![Operand::Imm(BASED), named(register), named(base), number(offset)]
            }
            Self::Register(register, holder) => smallvec![Operand::Imm(REGISTER), named(register), named(holder)],
            Self::Restore(register) => smallvec![Operand::Imm(RESTORE), named(register)],
            Self::ToggleSigned => smallvec![Operand::Imm(TOGGLE_SIGNED)],
        }
    }

    /// The step that has those operands, if there is one.
    pub(crate) fn from_operands(operands: &[Operand]) -> Option<Self> {
        let number = |operand: &Operand| i32::try_from(operand.imm()?).ok();
        let (kind, rest) = operands.split_first()?;
        Some(match (kind.imm()?, rest) {
            (DEF_CFA, [register, offset]) => Self::DefCfa(register.preg()?, number(offset)?),
            (DEF_CFA_REGISTER, [register]) => Self::DefCfaRegister(register.preg()?),
            (DEF_CFA_OFFSET, [offset]) => Self::DefCfaOffset(number(offset)?),
            (OFFSET, [register, offset]) => Self::Offset(register.preg()?, number(offset)?),
            (BASED, [register, base, offset]) => Self::Based(register.preg()?, base.preg()?, number(offset)?),
            (REGISTER, [register, holder]) => Self::Register(register.preg()?, holder.preg()?),
            (RESTORE, [register]) => Self::Restore(register.preg()?),
            (TOGGLE_SIGNED, []) => Self::ToggleSigned,
            _ => return None,
        })
    }
}
