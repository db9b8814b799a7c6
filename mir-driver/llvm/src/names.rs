//! Tables of names that stand in the text. They hold no copy of a name, and no borrow of the text.

use std::hash::Hasher;

use mir_core::Error;
use rustc_hash::FxHasher;

/// A range of the text.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    start: u32,
    end: u32,
}

impl Span {
    #[inline]
    pub(crate) fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    #[inline]
    pub(crate) fn start(self) -> usize {
        self.start as usize
    }

    pub(crate) fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }

    pub(crate) fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    #[inline]
    pub(crate) fn of(self, text: &[u8]) -> &[u8] {
        &text[self.start as usize..self.end as usize]
    }
}

/// What follows `%`, `@` or `$`, or stands before a label's colon.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Name {
    Number(u32),
    /// Without its quotes, and with its escapes.
    Text(Span),
}

/// The longest part of a user's text that a message repeats.
const MAX_QUOTED: usize = 120;

/// `bytes` as they may stand in a message.
pub(crate) fn excerpt(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_QUOTED)]).replace(char::is_control, "?");
    if bytes.len() > MAX_QUOTED { text + "..." } else { text }
}

/// The name or the assembly text that stands at byte `at`.
pub(crate) fn as_text(bytes: &[u8], at: usize) -> Result<&str, Error> {
    let text = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    text.ok_or_else(|| crate::fault(at, "names and assembly text must be UTF-8 without a null byte"))
}

/// A string that only describes the program, so that bytes that are no text may be replaced.
pub(crate) fn as_lossy_text(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    if bytes.contains(&0) { text.replace('\0', "\u{fffd}") } else { text.into_owned() }
}

impl Name {
    pub(crate) fn show(self, text: &[u8]) -> String {
        match self {
            Self::Number(number) => number.to_string(),
            Self::Text(span) => excerpt(span.of(text)),
        }
    }

    #[inline]
    fn hash(self, text: &[u8]) -> u32 {
        let mut hasher = FxHasher::default();
        match self {
            Self::Number(number) => hasher.write_u32(number),
            Self::Text(span) => hasher.write(span.of(text)),
        }
        hasher.finish() as u32
    }

    #[inline]
    pub(crate) fn is(self, other: Self, text: &[u8]) -> bool {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => a == b,
            (Self::Text(a), Self::Text(b)) => a.of(text) == b.of(text),
            _ => false,
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    hash: u32,
    value: u32,
    name: Name,
}

/// A map from names to numbers. Small numbered names index a vector; the others are hashed.
///
/// The hash table is probed linearly and is at most half full. It is not a `HashMap` because a key is a span, which
/// can be hashed and compared only beside the text.
#[derive(Debug, Default)]
pub(crate) struct NameTable {
    /// One more than the value; 0 for none.
    by_number: Vec<u32>,
    /// Numbers below this are small.
    dense_limit: u32,
    /// One more than an index of `entries`; 0 for none. The length is a power of two, or zero.
    slots: Vec<u32>,
    entries: Vec<Entry>,
}

/// Each definition takes at least this many bytes of text, so numbers that are given in order stay small.
const MIN_DEFINITION_BYTES: usize = 4;
/// The vector of small numbers grows by this many at a time.
const NUMBERS_AHEAD: usize = 128;
const MIN_SLOTS: usize = 256;

impl NameTable {
    /// Empties the table for the names in `text_bytes` of text, which bound its memory.
    pub(crate) fn reset(&mut self, text_bytes: usize) {
        self.by_number.clear();
        self.slots.clear();
        self.entries.clear();
        self.dense_limit = (text_bytes / MIN_DEFINITION_BYTES + NUMBERS_AHEAD) as u32;
    }

    /// The value of `number`, if that is small and has one.
    #[inline(always)]
    pub(crate) fn get_small(&self, number: u32) -> Option<u32> {
        self.by_number.get(number as usize)?.checked_sub(1)
    }

    #[inline(always)]
    pub(crate) fn get(&self, name: Name, text: &[u8]) -> Option<u32> {
        match name {
            Name::Number(number) if number < self.dense_limit => self.get_small(number),
            _ => self.get_hashed(name, text),
        }
    }

    fn get_hashed(&self, name: Name, text: &[u8]) -> Option<u32> {
        if self.slots.is_empty() { None } else { self.probe(name.hash(text), name, text).ok() }
    }

    /// The value of `name`, or else the empty slot that it would take.
    #[inline(always)]
    fn probe(&self, hash: u32, name: Name, text: &[u8]) -> Result<u32, usize> {
        let mask = self.slots.len() - 1;
        let mut slot = hash as usize & mask;
        loop {
            let entry = &self.entries[self.slots[slot].checked_sub(1).ok_or(slot)? as usize];
            if entry.hash == hash && entry.name.is(name, text) {
                return Ok(entry.value);
            }
            slot = (slot + 1) & mask;
        }
    }

    /// The value of `name`. If it has none, it gets `value`, and none is returned.
    #[inline(always)]
    pub(crate) fn get_or_insert(&mut self, name: Name, value: u32, text: &[u8]) -> Option<u32> {
        if let Name::Number(number) = name
            && let Some(place) = self.by_number.get_mut(number as usize)
        {
            let known = place.checked_sub(1);
            *place = known.unwrap_or(value) + 1;
            return known;
        }
        self.get_or_insert_elsewhere(name, value, text)
    }

    fn get_or_insert_elsewhere(&mut self, name: Name, value: u32, text: &[u8]) -> Option<u32> {
        if let Name::Number(number) = name
            && number < self.dense_limit
        {
            self.by_number.resize((number as usize + NUMBERS_AHEAD).min(self.dense_limit as usize), 0);
            self.by_number[number as usize] = value + 1;
            return None;
        }
        if self.entries.len() * 2 >= self.slots.len() {
            self.grow();
        }
        let hash = name.hash(text);
        match self.probe(hash, name, text) {
            Ok(known) => Some(known),
            Err(slot) => {
                self.entries.push(Entry { hash, value, name });
                self.slots[slot] = self.entries.len() as u32;
                None
            }
        }
    }

    /// Makes more slots, and places every entry again.
    #[inline(never)]
    fn grow(&mut self) {
        let size = (self.slots.len() * 4).max(MIN_SLOTS);
        self.slots.clear();
        self.slots.resize(size, 0);
        for (index, entry) in self.entries.iter().enumerate() {
            let mut slot = entry.hash as usize & (size - 1);
            while self.slots[slot] != 0 {
                slot = (slot + 1) & (size - 1);
            }
            self.slots[slot] = index as u32 + 1;
        }
    }
}
