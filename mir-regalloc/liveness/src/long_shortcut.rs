//! The shortcuts of the upward walk that cross a whole *group* of 64 words.
//!
//! With as many long ranges as blocks, as in a chain of cleanups, even a step for each word is quadratic. So a shortcut
//! that is taken often is continued through the other words of its group, once.

pub(crate) const GROUP_WORDS: usize = 64;

/// Some blocks of one word.
#[derive(Clone, Copy)]
pub(crate) struct Blocks {
    pub(crate) word: u32,
    pub(crate) bits: u64,
}

/// The blocks of one group that lead to a block in it.
#[derive(Clone)]
pub(crate) struct LongShortcut {
    pub(crate) words: [u64; GROUP_WORDS],
    /// Their predecessors in other groups, by ascending word.
    pub(crate) exits: Vec<Blocks>,
    pub(crate) reaches_entry: bool,
}

/// What a shortcut within one word finds, beside its exits.
pub(crate) struct Step {
    pub(crate) blocks: u64,
    pub(crate) reaches_entry: bool,
}

impl LongShortcut {
    /// Walks up from `start` within its group. `step` takes the shortcut from a word's bit, and appends its exits.
    #[cold]
    pub(crate) fn find(start: Blocks, mut step: impl FnMut(u32, u32, &mut Vec<Blocks>) -> Step) -> Self {
        let group = start.word as usize / GROUP_WORDS;
        let mut found = Self { words: [0; GROUP_WORDS], exits: Vec::new(), reaches_entry: false };
        let mut frontier = vec![start];
        while let Some(next) = frontier.pop() {
            if next.word as usize / GROUP_WORDS != group {
                found.exits.push(next);
                continue;
            }
            let known = &mut found.words[next.word as usize % GROUP_WORDS];
            while let Some(bit) = (next.bits & !*known).checked_ilog2() {
                let taken = step(next.word, bit, &mut frontier);
                *known |= taken.blocks;
                found.reaches_entry |= taken.reaches_entry;
            }
        }
        found.exits.sort_unstable_by_key(|exit| exit.word);
        found.exits.dedup_by(|later, kept| {
            let is_same_word = later.word == kept.word;
            if is_same_word {
                kept.bits |= later.bits;
            }
            is_same_word
        });
        found
    }
}
