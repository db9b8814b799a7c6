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
    Hash {
        to: Cell,
        seed: u64,
        inputs: Range<usize>,
    },
    /// `cell` holds the hash of the instruction and its inputs, and gets that of the writes which it sees too.
    Access {
        cell: Cell,
        address: Option<Cell>,
        kind: Kind,
    },
}

/// What an access is known to touch.
#[derive(Clone, Copy)]
pub(super) struct Kind {
    /// Its place in `Code::memories`.
    pub(super) memory: usize,
    pub(super) size: u32,
    /// It stores, or keeps its place among all accesses.
    pub(super) writes: bool,
}

/// A test, with the cells of its two inputs.
pub(super) type Decision = (Test, [Cell; 2]);

/// The code of one block.
#[derive(Default)]
pub(super) struct Piece {
    /// The cell of each phi.
    pub(super) phis: Vec<Cell>,
    /// The predecessor and the cell of each input of each phi, with the phi's place.
    pub(super) entering: Vec<(Block, Cell, usize)>,
    pub(super) steps: Vec<Step>,
    /// Its branches in order. A jump has no test.
    pub(super) branches: Vec<(Option<Decision>, Block)>,
}

/// A hash in which every input bit reaches every output bit.
#[inline]
pub(super) fn mix(state: u64, word: u64) -> u64 {
    let mixed = (state.rotate_left(23) ^ word).wrapping_add(0x9e37_79b9_7f4a_7c15).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    (mixed ^ mixed >> 31).wrapping_mul(0x94d0_49bb_1331_11eb)
}

pub(super) struct Mixer(pub(super) u64);

impl Hasher for Mixer {
    fn finish(&self) -> u64 {
        self.0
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
        self.0 = mix(self.0, word);
    }
}
