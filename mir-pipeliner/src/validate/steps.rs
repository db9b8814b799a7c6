//! The few kinds of step that the validator runs, and the hash that stands for a result which it cannot compute.

use std::hash::Hasher;
use std::ops::Range;

use mir_core::Block;

use crate::Test;

/// The place of a value in a run's table.
pub(super) type Cell = usize;

pub(super) enum Step {
    Increment {
        to: Cell,
        from: Cell,
        by: u64,
    },
    Difference {
        to: Cell,
        left: Cell,
        right: Cell,
    },
    /// The hash of `seed` and of the cells in that part of `Code::inputs`.
    Hash {
        to: Cell,
        seed: u64,
        inputs: Range<usize>,
    },
    /// `cell` holds the hash of a select. If one of its `inputs` is the scratch slot, it stands for the other.
    Choice {
        cell: Cell,
        inputs: [Cell; 2],
    },
    /// `cell` holds the address of the scratch slot.
    Scratch {
        cell: Cell,
    },
    /// `cell` holds the hash of an instruction that may fault, and of its inputs.
    Risk {
        cell: Cell,
    },
    /// `cell` holds the hash of the instruction and its inputs, and gets that of the writes which it sees too.
    Access {
        cell: Cell,
        address: Option<Cell>,
        kind: AccessKind,
    },
}

/// What an access is known to touch.
#[derive(Clone, Copy)]
pub(super) struct AccessKind {
    /// Its place in `Code::memories`.
    pub(super) memory: usize,
    pub(super) size: u32,
    /// It stores, or keeps its place among all accesses.
    pub(super) writes: bool,
}

/// A test, with the cells of its two inputs.
#[derive(Clone, Copy)]
pub(super) struct Decision {
    pub(super) test: Test,
    pub(super) left: Cell,
    pub(super) right: Cell,
}

pub(super) struct DecodedBranch {
    /// A jump has none.
    pub(super) decision: Option<Decision>,
    pub(super) target: Block,
}

/// A branch on data, whose outcome the validator chooses.
#[derive(Clone, Copy)]
pub(super) struct Question {
    /// The hash of the branch and its inputs.
    pub(super) key: u64,
    /// Where it goes if it is taken.
    pub(super) target: Block,
}

/// Where a run finds a [`Question`].
#[derive(Clone, Copy)]
pub(super) struct DecodedQuestion {
    pub(super) key: Cell,
    pub(super) target: Block,
}

pub(super) struct PhiInput {
    /// The phi's place in its block.
    pub(super) phi: usize,
    pub(super) from: Block,
    pub(super) cell: Cell,
}

/// The code of one block.
#[derive(Default)]
pub(super) struct DecodedBlock {
    /// The cell of each phi.
    pub(super) phis: Vec<Cell>,
    pub(super) phi_inputs: Vec<PhiInput>,
    pub(super) steps: Vec<Step>,
    /// It is asked before the branches.
    pub(super) question: Option<DecodedQuestion>,
    pub(super) branches: Vec<DecodedBranch>,
}

/// A hash in which every input bit reaches every output bit. The constants are those of SplitMix64.
#[inline]
pub(super) fn mix(state: u64, word: u64) -> u64 {
    let mixed = (state.rotate_left(23) ^ word).wrapping_add(0x9e37_79b9_7f4a_7c15).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    (mixed ^ mixed >> 31).wrapping_mul(0x94d0_49bb_1331_11eb)
}

/// [`mix`] as a `Hasher`. The quick hash of the compiler's tables would collide too easily here.
pub(super) struct Mixer {
    pub(super) state: u64,
}

impl Hasher for Mixer {
    fn finish(&self) -> u64 {
        self.state
    }

    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
    }

    fn write_u32(&mut self, word: u32) {
        self.write_u64(word.into());
    }

    fn write_usize(&mut self, word: usize) {
        self.write_u64(word as u64);
    }

    fn write_u64(&mut self, word: u64) {
        self.state = mix(self.state, word);
    }
}
