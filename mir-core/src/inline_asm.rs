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

    /// Whether the template names memory for it, not a register or a constant.
    pub fn is_memory(&self) -> bool {
        let names_memory = |letter: char| "moVQZ".contains(letter);
        let letters = if self.constraint.starts_with('{') { "" } else { &self.constraint };
        if self.is_indirect { letters.contains(names_memory) || letters.contains(['g', 'X']) } else { letters == "m" }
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
