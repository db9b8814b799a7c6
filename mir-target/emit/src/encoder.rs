//! What a target tells the emitter.

use mir_core::{Error, Function, InlineAsm, Opcode, Operand, PReg};

use super::{Code, Platform, Text};

/// One encoding of a branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BranchForm {
    /// Its size.
    pub bytes: u8,
    /// The least distance that it reaches, from its first byte.
    pub min: i32,
    /// The greatest distance that it reaches, from its first byte.
    pub max: i32,
}

impl BranchForm {
    /// The form of that size which reaches from `min` to `max`.
    pub const fn new(bytes: u8, min: i32, max: i32) -> Self {
        Self { bytes, min, max }
    }
}

/// What an instruction does that only moves the low `bytes` of a register. The memory is that of its memory operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Move {
    Copy { to: PReg, from: PReg, bytes: u32 },
    Load { to: PReg, bytes: u32 },
    Store { from: PReg, bytes: u32 },
}

/// Turns a target's instructions into bytes and into assembly text.
///
/// The emitter itself deals with `CFI`, inline assembly, `IMPLICIT_DEF` and `UNREACHABLE`. A *branch* is a `JUMP`, or a
/// terminator with a block operand that is no call. A conditional branch that none of its forms can stretch far enough
/// becomes its inverse over a `JUMP`. Operands hold only physical registers, and no frame slot.
pub trait Encoder: Send + Sync {
    /// The facts about the platform.
    fn platform(&self) -> &Platform;

    /// Appends the bytes and fix-ups of an instruction that is no branch.
    fn encode(&self, opcode: Opcode, operands: &[Operand], code: &mut Code) -> Result<(), Error>;

    /// The encodings of a branch, shortest first.
    fn branch_forms(&self, opcode: Opcode) -> &'static [BranchForm];

    /// Appends a branch in the form at that index, to a target `distance` bytes from the branch's first byte.
    fn encode_branch(&self, opcode: Opcode, operands: &[Operand], form: usize, distance: i32, code: &mut Code);

    /// Turns a conditional branch into the one that is taken exactly when it is not: changes the operands other than
    /// the block, and returns the opcode. Returns `None` if there is no such branch.
    fn invert_branch(&self, opcode: Opcode, operands: &mut [Operand]) -> Option<Opcode>;

    /// Fills `padding` with instructions that do nothing.
    fn fill_with_nops(&self, padding: &mut [u8]);

    /// Marks `bytes`, the encoded instructions of one bundle, as a bundle: with a length, say, or with stop bits.
    /// It must not move them, as relocations may point into them.
    fn finish_bundle(&self, _bytes: &mut [u8]) {}

    /// Whether the instruction marks where an indirect call may arrive, so that no nops may stand before it.
    fn is_landing_mark(&self, _opcode: Opcode, _operands: &[Operand]) -> bool {
        false
    }

    /// The bytes of the call `opcode` that follow its return address, if it stands for several instructions.
    fn bytes_after_return(&self, _opcode: Opcode) -> u8 {
        0
    }

    /// The number by which unwind tables name `register`.
    fn dwarf_register(&self, register: PReg) -> u16;

    /// Whether a debugger finds a value in the low bytes of `register`, by that number.
    fn shows_register(&self, _register: PReg) -> bool {
        true
    }

    /// What the instruction moves, if it is one of those that copies, spills and reloads become. Source variables
    /// follow their values only through these.
    fn plain_move(&self, _opcode: Opcode, _operands: &[Operand]) -> Option<Move> {
        None
    }

    /// Appends any instruction, branches too, as GNU assembly. The emitter writes the tab before it and the newline
    /// after it; several statements are separated by `\n\t`.
    fn print(&self, opcode: Opcode, operands: &[Operand], text: &mut Text) -> Result<(), Error>;

    /// Appends the code that stands between a function's symbol and its entry block, such as a global entry point.
    /// Returns the bits to set in the symbol's `st_other`.
    fn encode_entry(&self, _function: &Function, _code: &mut Code) -> u8 {
        0
    }

    /// Appends whole lines between a function's symbol and its entry block: what [`Self::encode_entry`] encodes, and
    /// directives such as `.localentry`, `.machine` and `.arch`.
    fn print_entry(&self, _function: &Function, _text: &mut Text) {}

    /// Appends what `$index` or `${index:modifier}` stands for in `asm`. For a memory operand, `operand` is the
    /// register that holds its address. The emitter itself prints the labels of an `asm goto`.
    fn print_asm_operand(
        &self,
        _asm: &InlineAsm,
        _index: usize,
        _modifier: Option<char>,
        _operand: Operand,
        _text: &mut Text,
    ) -> Result<(), Error> {
        Err(Error::input("this target does not support operands in inline assembly"))
    }
}
