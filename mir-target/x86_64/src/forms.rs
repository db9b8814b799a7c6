//! The commonest layouts of operands. The encoder has a copy of its code for each, without the tests that it settles.

use mir_core::{OpcodeInfo, Shape};

use crate::row::{self, Encoding, format};

/// The flags of an encoding that only [`Layout::Other`] has.
pub(crate) const RARE_FLAGS: u64 = row::VEX | row::FS | row::LOCK;

/// The operands that an instruction names, by the fields that hold them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    /// Registers in ModRM.reg and ModRM.rm.
    RegRm,
    /// Registers in ModRM.rm and ModRM.reg.
    RmReg,
    /// A register in ModRM.rm, and an immediate.
    RmImmediate,
    RegMemory,
    MemoryReg,
    MemoryImmediate,
    InOpcode,
    InOpcodeImmediate,
    /// The label of a call or a jump.
    Relative,
    Other,
}

/// How a row is encoded.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Form {
    pub(crate) layout: Layout,
    /// Whether a result comes before those operands, and the first of them is tied to it.
    pub(crate) is_tied: bool,
}

impl Form {
    pub(crate) fn of(row: &OpcodeInfo) -> Self {
        use Shape::{Base, Def, Imm, Label, Tied, Use};
        const OTHER: Form = Form { layout: Layout::Other, is_tied: false };
        if Encoding(row.bits).has(RARE_FLAGS) {
            return OTHER;
        }
        let is_tied = matches!(row.operands, [Def(_), Tied(_, 0), ..]);
        let (first, rest) = match &row.operands[usize::from(is_tied)..] {
            [Label] if row.format == format::RELATIVE => return Self { layout: Layout::Relative, is_tied },
            [Base(_), _, _, _, rest @ ..] => (First::Memory, rest),
            [Def(_) | Use(_), rest @ ..] => (First::Register, rest),
            [Tied(..), rest @ ..] if is_tied => (First::Register, rest),
            _ => return OTHER,
        };
        let layout = match (row.format, first, rest) {
            (format::REG_RM, First::Register, [Use(_)]) => Layout::RegRm,
            (format::RM_REG, First::Register, [Use(_)]) => Layout::RmReg,
            (format::RM, First::Register, [Imm { .. }]) => Layout::RmImmediate,
            (format::REG_RM, First::Register, [Base(_), _, _, _]) => Layout::RegMemory,
            (format::RM_REG, First::Memory, [Use(_)]) => Layout::MemoryReg,
            (format::RM, First::Memory, [Imm { .. }]) => Layout::MemoryImmediate,
            (format::IN_OPCODE, First::Register, []) => Layout::InOpcode,
            // An immediate of 64 bits has forms of its own.
            (format::IN_OPCODE, First::Register, [Imm { max, .. }]) if *max < i64::MAX => Layout::InOpcodeImmediate,
            _ => return OTHER,
        };
        Self { layout, is_tied }
    }
}

/// What the first named operand is.
enum First {
    Register,
    Memory,
}
