//! The description of a source program, for debuggers: its units, types, scopes and variables.
//!
//! All of it is one table of the module, in which entries name each other by their ids. A function holds only such
//! ids, in its source lines and its variables, so inlining has nothing to translate.
//!
//! ```text
//! instruction -> line 7, scope #4          #4 block, scope #3            #3 subprogram "sum", type #2
//!                                          #5 variable "i", scope #4, type #1
//! ```
//!
//! A reader need not look at an entry before a function uses it. It [reserves](DebugInfo::reserve) ids for all, and the
//! thread that first meets one [defines](Module::define_debug_entries) it, with all that it names. An id has the same
//! entry whoever defines it, so the timing of threads does not show.

mod check;
mod describe;
mod entry;
mod vocabulary;

use std::ops::{Index, IndexMut};
use std::sync::{Arc, Mutex, OnceLock};

pub use check::DebugFault;
pub use describe::DebugEncoding;
pub use entry::{DebugDatum, DebugEntry};
pub use vocabulary::{DebugField, DebugFlags, DebugTag};

use crate::{DebugId, IdMap, Module};

/// A type is followed through at most this many typedefs and qualifiers, so that no input makes the work quadratic.
const MAX_WRAPPERS: usize = 256;

/// The entries that describe a module's source program. `module.debug[id]` is one of them.
#[derive(Clone, Debug, Default)]
pub struct DebugInfo {
    /// What is written even if no function names it: units, and the types and placements of the module's own unit.
    pub roots: Vec<DebugId>,
    entries: IdMap<DebugId, OnceLock<DebugEntry>>,
    /// Held while entries that name each other are defined, one after another.
    defining: Arc<Mutex<()>>,
}

impl PartialEq for DebugInfo {
    fn eq(&self, other: &Self) -> bool {
        self.roots == other.roots && self.iter().eq(other.iter())
    }
}

impl Eq for DebugInfo {}

impl DebugInfo {
    /// Adds an entry.
    pub fn add(&mut self, entry: DebugEntry) -> DebugId {
        self.entries.push(entry.into())
    }

    /// Makes the first `count` ids exist, so that they can be [defined](Module::define_debug_entries) later.
    pub fn reserve(&mut self, count: usize) {
        self.entries.grow(count, OnceLock::new());
    }

    /// Whether `id` has its entry yet. Unlike [`Self::get`], this never waits for another thread.
    #[inline]
    pub fn is_defined(&self, id: DebugId) -> bool {
        self.entries.get(id).is_some_and(|slot| slot.get().is_some())
    }

    /// The entry `id`, if there is one.
    #[inline]
    pub fn get(&self, id: DebugId) -> Option<&DebugEntry> {
        let slot = self.entries.get(id)?;
        slot.get().or_else(|| {
            // The id may come from an entry that another thread has just defined, and be the next that it defines.
            drop(self.defining.lock());
            slot.get()
        })
    }

    /// All entries, in the order of their ids.
    pub fn iter(&self) -> impl Iterator<Item = (DebugId, &DebugEntry)> {
        self.entries.iter().filter_map(|(id, slot)| Some((id, slot.get()?)))
    }

    /// The type `id` without its typedefs and qualifiers; none for `void`.
    pub fn bare_type(&self, id: DebugId) -> Option<&DebugEntry> {
        use DebugTag::{Const, Restrict, Typedef, Volatile};
        let wrapped = |entry: &&DebugEntry| self.get(entry.entry(DebugField::Type)?);
        let mut chain = std::iter::successors(self.get(id), wrapped).take(MAX_WRAPPERS);
        chain.find(|entry| !matches!(entry.tag, Typedef | Const | Volatile | Restrict | DebugTag::Atomic))
    }

    /// The size of a variable, if its type tells that.
    pub fn variable_bits(&self, variable: DebugId) -> Option<u64> {
        self.bare_type(self.get(variable)?.entry(DebugField::Type)?)?.number(DebugField::Bits)
    }
}

impl Index<DebugId> for DebugInfo {
    type Output = DebugEntry;

    #[inline]
    fn index(&self, id: DebugId) -> &DebugEntry {
        self.get(id).expect("the debug entry is defined")
    }
}

impl IndexMut<DebugId> for DebugInfo {
    fn index_mut(&mut self, id: DebugId) -> &mut DebugEntry {
        self.entries[id].get_mut().expect("the debug entry is defined")
    }
}

impl Module {
    /// Gives [reserved](DebugInfo::reserve) ids their entries, which are taken out of `batch`. They may name each other,
    /// and those that are defined already. If one breaks a rule, none is defined. An id that has an entry keeps it.
    ///
    /// # Panics
    /// If an id is not reserved.
    pub fn define_debug_entries(&self, batch: &mut Vec<(DebugId, DebugEntry)>) -> Result<(), DebugFault> {
        batch.sort_unstable_by_key(|&(id, _)| id);
        check::check_batch(self, batch)?;
        let _guard = self.debug.defining.lock();
        for (id, entry) in batch.drain(..) {
            self.debug.entries[id].get_or_init(|| entry);
        }
        Ok(())
    }

    /// The rules for all entries.
    pub(crate) fn check_debug_entries(&self) -> Result<(), String> {
        let all: Vec<_> = self.debug.iter().collect();
        check::check_batch(self, &all).map_err(|fault| fault.to_string())?;
        let is_root = |entry: &DebugEntry| entry.tag == DebugTag::Unit || check::is_element(DebugTag::Unit, entry.tag);
        match self.debug.roots.iter().find(|&&id| !self.debug.get(id).is_some_and(is_root)) {
            Some(id) => Err(format!("the debug root {id} is neither a unit nor what a unit may list")),
            None => Ok(()),
        }
    }
}
