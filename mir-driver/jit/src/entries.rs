//! The fixed addresses of functions that can be redefined.
//!
//! An *entry* is a stub that jumps to the address in a word of writable memory. So a redefinition changes no code. It
//! is one store, and a thread that races with it runs either the whole old body or the whole new one.

use std::sync::atomic::{AtomicU64, Ordering};

use mir_core::Error;
use mir_target::emit::Platform;
use mir_target::emit::image::{Extent, Segment};
use mir_target::emit::linking::{Linking, Site, Stub};

use crate::loaded::no_memory;
use crate::system::memory::{Memory, Sealed};

/// Code cannot be added to a page that is executable, so so many entries are made at a time.
const ENTRIES_PER_TABLE: usize = 512;
const WORD_BYTES: u64 = size_of::<AtomicU64>() as u64;

#[derive(Default)]
pub(crate) struct Entries {
    linking: Option<Linking>,
    tables: Vec<Sealed>,
    count: usize,
}

extern "C" fn has_no_body() -> ! {
    eprintln!("mir-jit: a function that can be redefined was called while it had no definition");
    std::process::abort()
}

fn no_body() -> u64 {
    has_no_body as *const () as u64
}

impl Entries {
    /// The number and the address of the first entry that is not in use.
    pub(crate) fn next(
        &mut self,
        memory: &mut Memory,
        platform: impl FnOnce() -> Result<Platform, Error>,
    ) -> Result<(usize, u64), Error> {
        if self.linking.is_none() {
            self.linking = platform()?.linking;
        }
        let linking = self.linking.expect("each built-in target can be linked in memory");
        let (table, place) = (self.count / ENTRIES_PER_TABLE, self.count % ENTRIES_PER_TABLE);
        if table == self.tables.len() {
            self.tables.push(new_table(memory, &linking).map_err(no_memory)?);
        }
        Ok((self.count, self.tables[table].starts()[Segment::Code as usize] + place as u64 * linking.stub_bytes))
    }

    pub(crate) fn take_next(&mut self) {
        self.count += 1;
    }

    fn word(&self, entry: usize) -> &AtomicU64 {
        &self.tables[entry / ENTRIES_PER_TABLE].words()[entry % ENTRIES_PER_TABLE]
    }

    /// Sends later calls to `body`, which every core must already be able to run.
    pub(crate) fn redirect(&self, entry: usize, body: u64) {
        self.word(entry).store(body, Ordering::SeqCst);
    }

    /// Leaves the entry without a body, if it still has that one.
    pub(crate) fn forget(&self, entry: usize, body: u64) {
        _ = self.word(entry).compare_exchange(body, no_body(), Ordering::SeqCst, Ordering::SeqCst);
    }
}

fn new_table(memory: &mut Memory, linking: &Linking) -> std::io::Result<Sealed> {
    let extent = |bytes: u64| Extent { bytes: ENTRIES_PER_TABLE as u64 * bytes, align: bytes };
    let mut table = memory.allocate([extent(linking.stub_bytes), Extent { bytes: 0, align: 1 }, extent(WORD_BYTES)])?;
    let [first_stub, _, first_word] = table.starts();
    let [code, _, words] = table.segments();
    let stubs = code.chunks_exact_mut(linking.stub_bytes as usize).take(ENTRIES_PER_TABLE);
    for (place, (stub, word)) in (0..).zip(stubs.zip(words.as_chunks_mut().0)) {
        let site = Site::new(first_stub + place * linking.stub_bytes, first_word + place * WORD_BYTES, 0);
        (linking.write_stub)(Stub::Entry, stub, site);
        *word = no_body().to_ne_bytes();
    }
    table.seal()
}
