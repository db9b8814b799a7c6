//! What a target says about the meaning of its instructions. It describes the machine, and knows nothing of any pass.

use bitflags::bitflags;
use mir_core::{Block, Function, Inst, Opcode, Operand, PReg};

bitflags! {
    /// Parts of a register that an instruction can spoil, or read, without the others.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub struct Parts: u8 {
        /// The bytes that a call overwrites if it clobbers the register in part.
        const UPPER = 1;
        /// The carry, in a register of flags.
        const CARRY = 2;
        /// All else.
        const REST = 4;
    }
}

/// Where an access goes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Address {
    /// That many bytes from a register.
    Offset(PReg, i64),
    /// Any other form, by its operands. Two are the same if their operands have the same values.
    Operands(Vec<Operand>),
}

/// One thing that an instruction does. All steps of an instruction read the registers as they were before it.
///
/// A register that a step names must have one unit. Arithmetic is in the width of an address.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Step {
    /// What its row and operands say, for an instruction of which further steps say more.
    AsWritten,
    /// What `row` does with `operands`, which include the implicit ones.
    Like { row: Opcode, operands: Vec<Operand> },
    /// The same, with `bytes` bytes from `address` for the input at `place`.
    LikeWithLoad { row: Opcode, operands: Vec<Operand>, place: usize, address: Address, bytes: u32 },
    /// Leaves `parts` of `register` arbitrary, once the other steps have written.
    Spoil { register: PReg, parts: Parts },
    /// `to = from + amount`
    Add { to: PReg, from: PReg, amount: i64 },
    /// `to = -from`
    Negate { to: PReg, from: PReg },
    /// `to` gets the low `bits` bits of `from`, and zeros above.
    ZeroExtend { to: PReg, from: PReg, bits: u32 },
    /// `to` gets the 64 bits of `from`, rotated to the right.
    RotateRight { to: PReg, from: PReg, count: u32 },
    /// The condition bit `to` gets whether the low `bits` bits of `from` are zero.
    TestZero { to: PReg, from: PReg, bits: u32 },
    /// A load. `format` is a row that converts or extends as it does, or none if it only puts zeros above the bytes.
    Load { to: PReg, address: Address, bytes: u32, format: Option<Opcode> },
    /// A store. `format` is a row that converts as it does, or none if it stores the low bytes.
    Store { from: PReg, address: Address, bytes: u32, format: Option<Opcode> },
    /// Goes to `target` if the condition bit is as `if_set` says.
    Branch { bit: PReg, if_set: bool, target: Block },
    /// Takes 1 from the 64 bits of `counter`, and goes to `target` if being zero is then as `if_zero` says.
    CountDown { counter: PReg, if_zero: bool, target: Block },
}

/// The facts about a target's instructions that [`check_rewrite`](crate::check_rewrite) trusts.
///
/// Only the rows that a late pass makes, removes or changes need steps. Of any other, the checker knows that it gives
/// the same results for the same inputs.
pub trait Semantics: Send + Sync {
    /// The steps of `inst`, or none if it is only what its row and operands say.
    fn steps(&self, function: &Function, inst: Inst) -> Vec<Step>;

    /// The parts of the register `operands[index]` that an instruction of `row` reads.
    fn parts_read(&self, _function: &Function, _row: Opcode, _operands: &[Operand], _index: usize) -> Parts {
        Parts::all()
    }

    /// The reserved registers that neither a callee nor the caller reads, unless an operand names them.
    fn scratch_registers(&self) -> &[PReg] {
        &[]
    }
}
