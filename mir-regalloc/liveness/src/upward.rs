//! Finds the blocks that a register is live into, by walking up from those that read it first.
//!
//! Blocks are named by their rank in the layout. In a large function, many long ranges cross the same blocks, so what
//! a block leads up to among the 64 of its word is worked out once and then taken in one step.

use std::ops::Range;

use mir_core::Function;

use crate::SlotIndexes;

/// With fewer blocks, shortcuts cost more than they save.
const FEWEST_FOR_SHORTCUTS: usize = 1024;

/// What is known of a block, if the stamps are those of the range being built.
#[derive(Clone, Copy, Default)]
struct Stamps {
    live_out: u32,
    writes: u32,
}

/// The blocks of one word that lead to a block in it.
#[derive(Clone)]
struct Shortcut {
    blocks: u64,
    /// Their predecessors in other words, as a part of [`Upward::exits`].
    exits: Range<usize>,
    reaches_entry: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Upward {
    /// The predecessors of the block of rank `r` run from `predecessor_starts[r]` to the next start.
    predecessor_starts: Vec<u32>,
    predecessors: Vec<u32>,
    pub(crate) stamp: u32,
    stamps: Vec<Stamps>,
    /// For each word, the stamp of the last range that has an access in it.
    accessed_words: Vec<u32>,
    /// A bit for each rank; all clear between ranges.
    words: Vec<u64>,
    pending: Vec<u32>,
    /// Empty in a small function.
    shortcuts: Vec<Option<Shortcut>>,
    exits: Vec<u32>,
    /// The result: ascending runs of ranks.
    pub(crate) live_in: Vec<Range<u32>>,
}

impl Upward {
    pub(crate) fn start_function(&mut self, function: &Function, indexes: &SlotIndexes) {
        let count = function.layout().len();
        self.predecessor_starts.clear();
        self.predecessors.clear();
        self.predecessor_starts.push(0);
        for &block in function.layout() {
            function.predecessors(block).iter().for_each(|&block| self.predecessors.push(indexes.rank(block)));
            self.predecessor_starts.push(self.predecessors.len() as u32);
        }
        self.stamp = 0;
        self.stamps.clear();
        self.stamps.resize(count, Stamps::default());
        self.accessed_words.clear();
        self.accessed_words.resize(count.div_ceil(64), 0);
        self.words.clear();
        self.words.resize(count.div_ceil(64), 0);
        self.exits.clear();
        self.shortcuts.clear();
        self.shortcuts.resize(if count < FEWEST_FOR_SHORTCUTS { 0 } else { count }, None);
    }

    #[inline]
    pub(crate) fn predecessors(&self, rank: u32) -> &[u32] {
        &self.predecessors[self.places(rank)]
    }

    #[inline]
    fn places(&self, rank: u32) -> Range<usize> {
        self.predecessor_starts[rank as usize] as usize..self.predecessor_starts[rank as usize + 1] as usize
    }

    /// Notes that a block reads the register before it writes it.
    #[inline]
    pub(crate) fn note_read(&mut self, rank: u32) {
        self.accessed_words[rank as usize / 64] = self.stamp;
        self.words[rank as usize / 64] |= 1 << (rank % 64);
        self.pending.push(rank);
    }

    #[inline]
    pub(crate) fn note_write(&mut self, rank: u32) {
        self.accessed_words[rank as usize / 64] = self.stamp;
        self.stamps[rank as usize].writes = self.stamp;
    }

    #[inline]
    pub(crate) fn has_reads(&self) -> bool {
        !self.pending.is_empty()
    }

    #[inline]
    pub(crate) fn writes(&self, rank: u32) -> bool {
        self.stamps[rank as usize].writes == self.stamp
    }

    /// Whether the register is live out of a block that reads or writes it.
    #[inline]
    pub(crate) fn is_live_out(&self, rank: u32) -> bool {
        self.stamps[rank as usize].live_out == self.stamp
    }

    /// Fills `self.live_in`, and tells whether one of those blocks has no predecessor.
    pub(crate) fn walk(&mut self) -> bool {
        let (mut lowest, mut highest, mut reaches_entry) = (usize::MAX, 0, false);
        while let Some(rank) = self.pending.pop() {
            let word = rank as usize / 64;
            (lowest, highest) = (lowest.min(word), highest.max(word));
            let above = if self.shortcuts.is_empty() || self.accessed_words[word] == self.stamp {
                let places = self.places(rank);
                reaches_entry |= places.is_empty();
                &self.predecessors[places]
            } else {
                let shortcut = self.shortcut(rank);
                self.words[word] |= shortcut.blocks;
                reaches_entry |= shortcut.reaches_entry;
                &self.exits[shortcut.exits]
            };
            for &predecessor in above {
                let stamps = &mut self.stamps[predecessor as usize];
                let (word, bit) = (&mut self.words[predecessor as usize / 64], 1 << (predecessor % 64));
                stamps.live_out = self.stamp;
                if stamps.writes != self.stamp && *word & bit == 0 {
                    *word |= bit;
                    self.pending.push(predecessor);
                }
            }
        }
        self.live_in.clear();
        for index in lowest..=highest {
            let mut word = std::mem::take(&mut self.words[index]);
            while word != 0 {
                let first = word.trailing_zeros();
                let (start, length) = (index as u32 * 64 + first, (word >> first).trailing_ones());
                match self.live_in.last_mut() {
                    Some(last) if last.end == start => last.end += length,
                    _ => self.live_in.push(start..start + length),
                }
                word &= word.wrapping_add(1 << first);
            }
        }
        reaches_entry
    }

    #[inline]
    fn shortcut(&mut self, rank: u32) -> Shortcut {
        self.shortcuts[rank as usize].clone().unwrap_or_else(|| self.find_shortcut(rank))
    }

    #[cold]
    fn find_shortcut(&mut self, rank: u32) -> Shortcut {
        let (first_exit, mut reaches_entry) = (self.exits.len(), false);
        let (mut blocks, mut done) = (1u64 << (rank % 64), 0);
        while blocks != done {
            let bit = (blocks & !done).trailing_zeros();
            done |= 1 << bit;
            let places = self.places(rank / 64 * 64 + bit);
            reaches_entry |= places.is_empty();
            for &predecessor in &self.predecessors[places] {
                if predecessor / 64 == rank / 64 {
                    blocks |= 1 << (predecessor % 64);
                } else {
                    self.exits.push(predecessor);
                }
            }
        }
        let shortcut = Shortcut { blocks, exits: first_exit..self.exits.len(), reaches_entry };
        self.shortcuts[rank as usize] = Some(shortcut.clone());
        shortcut
    }
}
