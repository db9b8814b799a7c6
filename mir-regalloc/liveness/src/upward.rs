//! Finds the blocks that a register is live into, by walking up from those that read it before they write it.
//!
//! A register that is live into a block is live out of its predecessors, and so into those that do not write it. Blocks
//! are named by their rank in the layout, and the result is a bit set of ranks, in words of 64.
//!
//! In a large function, many long ranges cross the same blocks, and walking each would be quadratic. But in a word
//! whose blocks neither read nor write the register, the walk depends only on where it enters. So it is worked out once
//! for all registers, as a *shortcut*, and then taken in one step.
//!
//! Tables are not cleared between registers. An entry counts only if it carries the current *stamp*.

use std::ops::Range;

use mir_core::Function;

use crate::SlotIndexes;
use crate::long_shortcut::{Blocks, GROUP_WORDS, LongShortcut, Step};

/// With fewer blocks, shortcuts cost more than they save.
const MIN_BLOCKS_FOR_SHORTCUTS: usize = 1024;
/// A shortcut gets a long form when it has been taken this often, which bounds the time and memory that those take.
const USES_BEFORE_LONG: u32 = 64;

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
    /// How often it was taken where a long form would have served.
    uses: u32,
    /// The place of its long form in [`Upward::long_shortcuts`].
    long: Option<u32>,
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
    /// The same for each group of words.
    accessed_groups: Vec<u32>,
    /// A bit for each rank; all clear between ranges.
    words: Vec<u64>,
    /// Blocks that the register is live into, and whose predecessors have yet to be visited.
    pending: Vec<u32>,
    /// By bit and then by word, as a walk tends to enter each word at the same bit. Empty in a small function.
    shortcuts: Vec<Option<Shortcut>>,
    exits: Vec<Blocks>,
    long_shortcuts: Vec<LongShortcut>,
    /// Blocks that the register is live out of, and that have yet to be entered.
    frontier: Vec<Blocks>,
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
        self.accessed_groups.clear();
        self.accessed_groups.resize(self.words.len().div_ceil(GROUP_WORDS), 0);
        self.long_shortcuts.clear();
        self.exits.clear();
        self.shortcuts.clear();
        self.shortcuts.resize(if count < MIN_BLOCKS_FOR_SHORTCUTS { 0 } else { 64 * self.words.len() }, None);
    }

    #[inline]
    pub(crate) fn predecessors(&self, rank: u32) -> &[u32] {
        &self.predecessors[self.predecessor_range(rank)]
    }

    #[inline]
    fn predecessor_range(&self, rank: u32) -> Range<usize> {
        self.predecessor_starts[rank as usize] as usize..self.predecessor_starts[rank as usize + 1] as usize
    }

    /// Notes that a block reads the register before it writes it.
    #[inline]
    pub(crate) fn note_read(&mut self, rank: u32) {
        self.note_access(rank);
        self.words[rank as usize / 64] |= 1 << (rank % 64);
        self.pending.push(rank);
    }

    #[inline]
    pub(crate) fn note_write(&mut self, rank: u32) {
        self.note_access(rank);
        self.stamps[rank as usize].writes = self.stamp;
    }

    #[inline]
    fn note_access(&mut self, rank: u32) {
        let word = rank as usize / 64;
        self.accessed_words[word] = self.stamp;
        self.accessed_groups[word / GROUP_WORDS] = self.stamp;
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
    #[inline]
    pub(crate) fn walk(&mut self) -> bool {
        if self.shortcuts.is_empty() { self.walk_blocks() } else { self.walk_with_shortcuts() }
    }

    fn walk_blocks(&mut self) -> bool {
        let (stamp, stamps, words) = (self.stamp, &mut self.stamps[..], &mut self.words[..]);
        let (starts, predecessors) = (&self.predecessor_starts[..], &self.predecessors[..]);
        let mut reaches_entry = false;
        while let Some(rank) = self.pending.pop() {
            let edges = starts[rank as usize] as usize..starts[rank as usize + 1] as usize;
            reaches_entry |= edges.is_empty();
            for &predecessor in &predecessors[edges] {
                if leave(predecessor, stamp, stamps, words) {
                    self.pending.push(predecessor);
                }
            }
        }
        self.collect_runs(0..self.words.len());
        reaches_entry
    }

    fn walk_with_shortcuts(&mut self) -> bool {
        let (mut lowest, mut highest, mut reaches_entry) = (usize::MAX, 0, false);
        loop {
            // Block by block, in the words that name the register.
            while let Some(rank) = self.pending.pop() {
                let (word, edges) = (rank as usize / 64, self.predecessor_range(rank));
                (lowest, highest) = (lowest.min(word), highest.max(word));
                reaches_entry |= edges.is_empty();
                for edge in edges {
                    let (predecessor, word) = (self.predecessors[edge], self.predecessors[edge] / 64);
                    if self.is_accessed(word) {
                        self.leave(predecessor);
                    } else {
                        self.frontier.push(Blocks { word, bits: 1 << (predecessor % 64) });
                    }
                }
            }
            // By shortcuts, in the others.
            let Some(Blocks { word, bits }) = self.frontier.pop() else { break };
            if self.is_accessed(word) {
                ranks(word, bits).for_each(|rank| self.leave(rank));
                continue;
            }
            (lowest, highest) = (lowest.min(word as usize), highest.max(word as usize));
            // The last block tends to lead up to the others.
            while let Some(bit) = (bits & !self.words[word as usize]).checked_ilog2() {
                if let Some(place) = self.long_shortcut(word, bit) {
                    let long = &self.long_shortcuts[place];
                    let first = word as usize / GROUP_WORDS * GROUP_WORDS;
                    let end = self.words.len().min(first + GROUP_WORDS);
                    self.words[first..end].iter_mut().zip(&long.words).for_each(|(own, found)| *own |= found);
                    (lowest, highest) = (lowest.min(first), highest.max(end - 1));
                    reaches_entry |= long.reaches_entry;
                    self.frontier.extend_from_slice(&long.exits);
                } else {
                    let shortcut = self.shortcut(word, bit).clone();
                    self.words[word as usize] |= shortcut.blocks;
                    reaches_entry |= shortcut.reaches_entry;
                    self.exits[shortcut.exits].iter().for_each(|&exit| self.frontier.push(exit));
                }
            }
        }
        self.collect_runs(lowest..highest + 1);
        reaches_entry
    }

    /// Turns the bits of those words into `self.live_in`, and clears them.
    #[inline]
    fn collect_runs(&mut self, words: Range<usize>) {
        self.live_in.clear();
        for index in words {
            let mut word = std::mem::take(&mut self.words[index]);
            if word == u64::MAX
                && let Some(last) = self.live_in.last_mut().filter(|last| last.end == index as u32 * 64)
            {
                last.end += 64;
                continue;
            }
            while word != 0 {
                let first = word.trailing_zeros();
                let (start, length) = (index as u32 * 64 + first, (word >> first).trailing_ones());
                match self.live_in.last_mut() {
                    Some(last) if last.end == start => last.end += length,
                    _ => self.live_in.push(start..start + length),
                }
                // The carry clears the lowest run of ones.
                word &= word.wrapping_add(1 << first);
            }
        }
    }

    #[inline]
    fn is_accessed(&self, word: u32) -> bool {
        self.accessed_words[word as usize] == self.stamp
    }

    #[inline(always)]
    fn leave(&mut self, rank: u32) {
        if leave(rank, self.stamp, &mut self.stamps, &mut self.words) {
            self.pending.push(rank);
        }
    }

    #[inline]
    fn shortcut(&mut self, word: u32, bit: u32) -> &mut Shortcut {
        let place = bit as usize * self.words.len() + word as usize;
        if self.shortcuts[place].is_none() {
            self.shortcuts[place] = Some(self.find_shortcut(word, bit));
        }
        self.shortcuts[place].as_mut().expect("it has been found")
    }

    /// The place of the long shortcut from a block, if its group does not name the register and it is worth having.
    #[inline]
    fn long_shortcut(&mut self, word: u32, bit: u32) -> Option<usize> {
        if self.accessed_groups[word as usize / GROUP_WORDS] == self.stamp {
            return None;
        }
        let short = self.shortcut(word, bit);
        if short.long.is_none() {
            short.uses += 1;
            if short.uses < USES_BEFORE_LONG {
                return None;
            }
            let long = LongShortcut::find(Blocks { word, bits: 1 << bit }, |word, bit, frontier| {
                let Shortcut { blocks, exits, reaches_entry, .. } = self.shortcut(word, bit).clone();
                frontier.extend_from_slice(&self.exits[exits]);
                Step { blocks, reaches_entry }
            });
            self.shortcut(word, bit).long = Some(self.long_shortcuts.len() as u32);
            self.long_shortcuts.push(long);
        }
        self.shortcut(word, bit).long.map(|place| place as usize)
    }

    /// Walks up from one block, within its word.
    #[cold]
    fn find_shortcut(&mut self, word: u32, bit: u32) -> Shortcut {
        let (mut blocks, mut done, mut reaches_entry, mut outside) = (1u64 << bit, 0, false, Vec::new());
        while let Some(rank) = ranks(word, blocks & !done).next() {
            done |= 1 << (rank % 64);
            reaches_entry |= self.predecessors(rank).is_empty();
            for &predecessor in self.predecessors(rank) {
                if predecessor / 64 == word {
                    blocks |= 1 << (predecessor % 64);
                } else {
                    outside.push(predecessor);
                }
            }
        }
        outside.sort_unstable();
        let first_exit = self.exits.len();
        self.exits.extend(outside.chunk_by(|a, b| a / 64 == b / 64).map(|ranks| Blocks {
            word: ranks[0] / 64,
            bits: ranks.iter().fold(0, |bits, rank| bits | 1 << (rank % 64)),
        }));
        Shortcut { blocks, exits: first_exit..self.exits.len(), reaches_entry, uses: 0, long: None }
    }
}

/// Notes that the register is live out of a block, and so into it unless it is written there. Tells whether the latter
/// is new.
#[inline(always)]
fn leave(rank: u32, stamp: u32, stamps: &mut [Stamps], words: &mut [u64]) -> bool {
    let stamps = &mut stamps[rank as usize];
    if std::mem::replace(&mut stamps.live_out, stamp) == stamp || stamps.writes == stamp {
        return false;
    }
    let (word, bit) = (&mut words[rank as usize / 64], 1 << (rank % 64));
    let is_new = *word & bit == 0;
    *word |= bit;
    is_new
}

/// The ranks of those `bits` of a word, ascending.
fn ranks(word: u32, bits: u64) -> impl Iterator<Item = u32> {
    let rests = std::iter::successors(Some(bits), |&bits| Some(bits & bits.wrapping_sub(1)));
    rests.take_while(|&bits| bits != 0).map(move |bits| 64 * word + bits.trailing_zeros())
}
