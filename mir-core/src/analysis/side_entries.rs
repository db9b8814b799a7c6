//! The edges into the sides of loops, kept until the search for loops comes to a block above both their ends.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::RangeInclusive;

use crate::Block;

/// An edge into a loop that bypasses its header.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct SideEntry {
    /// The preorder number of the block that it leaves.
    pub(super) source: u32,
    /// The header of a loop that it enters.
    pub(super) header: Block,
}

/// Subtrees are ranges of preorder numbers, and are visited by descending start. So the first one that reaches a
/// waiting source also holds the loop, and of the sources on either side of their loops the nearest is reached first.
/// The entry's subtree holds all, and leaves this empty.
#[derive(Default)]
pub(super) struct SideEntries {
    /// Entries whose source is numbered below the subtree of their header, highest first.
    from_before: BinaryHeap<SideEntry>,
    /// Entries whose source is numbered above it, lowest first.
    from_behind: BinaryHeap<Reverse<SideEntry>>,
}

impl SideEntries {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.from_before.is_empty() && self.from_behind.is_empty()
    }

    /// Adds an entry from outside `subtree`, which is its header's.
    pub(super) fn add(&mut self, entry: SideEntry, subtree: &RangeInclusive<u32>) {
        if entry.source < *subtree.start() {
            self.from_before.push(entry);
        } else {
            self.from_behind.push(Reverse(entry));
        }
    }

    /// Removes an entry whose source is in `subtree`.
    #[inline]
    pub(super) fn take_from(&mut self, subtree: &RangeInclusive<u32>) -> Option<SideEntry> {
        if self.from_before.peek().is_some_and(|entry| subtree.contains(&entry.source)) {
            self.from_before.pop()
        } else if self.from_behind.peek().is_some_and(|Reverse(entry)| subtree.contains(&entry.source)) {
            self.from_behind.pop().map(|Reverse(entry)| entry)
        } else {
            None
        }
    }
}
