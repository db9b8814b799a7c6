//! GNU inline assembly.

use crate::Type;
use crate::named_enum::named_enum;

named_enum! {
    /// What an operand of inline assembly is for.
    #[non_exhaustive]
    AsmRole {
        /// It is written after all inputs are read.
        Output = "output",
        /// It is written before all inputs are read.
        EarlyOutput = "early-output",
        /// It is read.
        Input = "input",
        /// It is a block that the assembly may jump to.
        Label = "label",
    }
}

/// One operand that a template can name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AsmOperand {
    /// What it is for.
    pub role: AsmRole,
    /// Its constraint without `=`, `&` and `*`: letters such as `rm`, a register such as `{ax}`, or the number of
    /// the output that it matches.
    pub constraint: String,
    /// Whether an argument gives its address. If not, an input is an argument and an output is a result, in order.
    pub is_indirect: bool,
    /// The type of its value; `Type::NONE` for an aggregate in memory.
    pub ty: Type,
}

impl AsmOperand {
    /// An operand that is passed as a value.
    pub fn new(role: AsmRole, constraint: impl Into<String>, ty: Type) -> Self {
        Self { role, constraint: constraint.into(), is_indirect: false, ty }
    }

    /// Whether the assembly writes it.
    pub fn is_output(&self) -> bool {
        matches!(self.role, AsmRole::Output | AsmRole::EarlyOutput)
    }

    /// Whether it is a result of its instruction: an output that is not written through an address.
    pub fn is_result(&self) -> bool {
        self.is_output() && !self.is_indirect
    }

    /// Whether the template names memory for it, not a register or a constant. This is known once it is selected:
    /// the target then has said what its letters mean, and only an operand in memory is still indirect.
    pub fn is_memory(&self) -> bool {
        self.is_indirect || self.constraint == "m"
    }
}

/// One piece of inline assembly.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct InlineAsm {
    /// The text, in LLVM's notation: `$0`, `${1:w}`, `$$`.
    pub template: String,
    /// The operands, in the template's numbering.
    pub operands: Vec<AsmOperand>,
    /// The names of what it overwrites, without `~{}`: registers, `memory`, `cc`.
    pub clobbers: Vec<String>,
    /// Whether the text is in Intel syntax.
    pub is_intel_syntax: bool,
}
