//! All that the pipeliner asks of a target: to read and to write a sum and a conditional branch.
//!
//! The rest comes from the rows of its instruction table: `Base` and `Offset` shapes, flags, and the `timing` name.

use mir_core::{Block, Condition, Function, Inst, Location, VReg};

/// The second input of a [`Sum`] or a [`Test`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    /// A register.
    Reg(VReg),
    /// A number.
    Imm(i64),
}

/// `left + right` or `left - right`, modulo two to the power `bits`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sum {
    /// A register plus a number, which may be negative or zero.
    Increment {
        /// The register.
        left: VReg,
        /// The number.
        right: i64,
        /// The width.
        bits: u32,
    },
    /// A register minus another.
    Difference {
        /// The register that is subtracted from.
        left: VReg,
        /// The register that is subtracted.
        right: VReg,
        /// The width.
        bits: u32,
    },
}

/// A comparison of the low `bits` bits of two integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Test {
    /// What is tested.
    pub condition: Condition,
    /// The first input.
    pub left: VReg,
    /// The second input.
    pub right: Term,
    /// The width.
    pub bits: u32,
}

/// A target, as the pipeliner sees it. Each `as_` method must read back what its `insert_` method wrote.
pub trait PipelinerHooks: Send + Sync {
    /// The sum that is the first operand of `inst`, if it computes one.
    fn as_sum(&self, function: &Function, inst: Inst) -> Option<Sum>;

    /// Appends one instruction that computes `sum` to `block`, and returns its new result. An increment writes no
    /// flags. Returns `None` if no one instruction will do, or for a kind of sum that it does not know.
    fn insert_sum(&self, function: &mut Function, block: Block, sum: Sum, location: Location) -> Option<VReg>;

    /// The two addresses of which `inst` picks one as its result, if it is such a select. Without this, an access
    /// through a selected address stays in order with all others that it may alias.
    fn as_choice(&self, _function: &Function, _inst: Inst) -> Option<[VReg; 2]> {
        None
    }

    /// The register that is the whole address of the load or store `inst`, if its row has no `Base` and `Offset`.
    /// Without that, such an access stays in order with all that it may alias.
    fn as_plain_address(&self, _function: &Function, _inst: Inst) -> Option<VReg> {
        None
    }

    /// The largest number that the offset of some load or store must be a multiple of; 1 if any offset will do.
    /// A kernel tries to keep its pointers where their offsets are such multiples.
    fn offset_multiple(&self) -> u32 {
        1
    }

    /// The test under which the conditional branch `branch` is taken, if it compares integers. The comparison may be
    /// an earlier instruction of its block.
    fn as_test(&self, function: &Function, branch: Inst) -> Option<Test>;

    /// Appends to `block` a comparison and a branch to `target` that is taken if `test` holds. The caller adds the
    /// jump that follows, and the edges. Returns false if the number does not encode.
    fn insert_branch(
        &self,
        function: &mut Function,
        block: Block,
        test: Test,
        target: Block,
        location: Location,
    ) -> bool;
}
