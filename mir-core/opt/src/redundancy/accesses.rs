//! The accesses that show what memory holds, by their address.

use mir_core::{Block, Dominators, Inst, VReg};
use rustc_hash::FxHashMap;

use super::address::{Address, Root};
use super::history::State;
use super::objects::Place;

/// Accesses are listed under the aligned group of this many bytes in which they start.
const GROUP_BYTES: i32 = 8;
/// The most accesses of one list that are looked at.
const MAX_SEARCHED: usize = 32;

/// What the bytes of an access are.
#[derive(Clone, Copy)]
pub(super) enum Content {
    Loaded(VReg),
    Stored(VReg),
    /// Those that the access, a block fill or copy, writes.
    Block,
}

#[derive(Clone, Copy)]
pub(super) struct Access {
    /// It may have been removed since.
    pub(super) inst: Inst,
    pub(super) block: Block,
    /// The state of memory after it.
    pub(super) state: State,
    pub(super) offset: i32,
    pub(super) size: u32,
    pub(super) content: Content,
}

struct Entry {
    access: Access,
    /// The one before it in its list.
    previous: Option<u32>,
}

/// The name of a list. Block operations have one for all of their root.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    root: Root,
    group: Option<i32>,
}

#[derive(Default)]
pub(super) struct Accesses {
    entries: Vec<Entry>,
    latest_for_key: FxHashMap<Key, u32>,
    has_block_operations: bool,
}

impl Accesses {
    pub(super) fn clear(&mut self) {
        // Clearing takes time in the capacity, which one huge function must not leave to all that follow.
        const MAX_KEPT_CAPACITY: usize = 1024;
        self.entries.clear();
        self.latest_for_key.clear();
        self.latest_for_key.shrink_to(MAX_KEPT_CAPACITY);
        self.has_block_operations = false;
    }

    fn key(address: Address, is_block: bool) -> Key {
        Key { root: address.root, group: (!is_block).then_some(address.offset.div_euclid(GROUP_BYTES)) }
    }

    /// Adds `inst`, which is the latest of its block so far.
    pub(super) fn add(&mut self, inst: Inst, block: Block, state: State, place: &Place, content: Content) {
        let is_block = matches!(content, Content::Block);
        self.has_block_operations |= is_block;
        let previous = self.latest_for_key.insert(Self::key(place.address, is_block), self.entries.len() as u32);
        let access = Access { inst, block, state, offset: place.address.offset, size: place.size as u32, content };
        self.entries.push(Entry { access, previous });
    }

    pub(super) fn get(&self, number: u32) -> Access {
        self.entries[number as usize].access
    }

    /// The number of the latest access that covers `place`, in a dominator of `block`, of those numbered below `limit`.
    pub(super) fn latest(&self, dominators: &Dominators, place: &Place, block: Block, limit: u32) -> Option<u32> {
        let start = i64::from(place.address.offset);
        let fits = |&number: &u32| {
            let access = &self.entries[number as usize].access;
            let own_start = i64::from(access.offset);
            number < limit
                && own_start <= start
                && start + place.size as i64 <= own_start + i64::from(access.size)
                && dominators.dominates(access.block, block)
        };
        let search = |is_block| {
            let latest = self.latest_for_key.get(&Self::key(place.address, is_block)).copied();
            std::iter::successors(latest, |&number| self.entries[number as usize].previous)
                .take(MAX_SEARCHED)
                .find(fits)
        };
        search(false).max(self.has_block_operations.then(|| search(true)).flatten())
    }
}
