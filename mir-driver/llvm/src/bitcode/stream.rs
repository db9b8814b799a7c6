//! The bitstream: nested blocks of records, each of which is a code and some numbers.
//!
//! An entry of a block starts with an id of a few bits. It ends the block, starts an inner one, defines an
//! *abbreviation*, or starts a record. A record has all its numbers in chunks of six bits, unless its id is that of an
//! abbreviation, which says how each is stored. A block states its length, so it can be passed over unread.
//!
//! Nothing here trusts the input. Bits past its end read as zeros, and each record is checked against the end of its
//! block. A count is checked against the bits that are left, before anything loops on it.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::codes::block;
use super::damaged;
use super::encodings::{Abbreviation, Bits, MAX_WIDTH, PLAIN_CHUNK, Step, Tail, WORD_BITS, Window, read_abbreviation};
use crate::Result;

const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const UNABBREVIATED: u64 = 3;
const FIRST_ABBREVIATION: u64 = 4;

/// The abbreviations that all blocks of a kind start with.
#[derive(Debug, Default)]
pub(super) struct BlockInfo {
    for_kind: FxHashMap<u64, Vec<Abbreviation>>,
}

impl BlockInfo {
    /// Adds what the block of information at `extent` defines.
    pub(super) fn read(&mut self, bytes: &[u8], extent: Extent) -> Result {
        let (mut info, mut kind) = (Block::new(bytes, extent, &[]), None);
        loop {
            // The abbreviations that stand here are for the kind that the last record has named.
            let entry = info.next()?;
            let defined = std::mem::take(&mut info.own).into_owned();
            if let Some(kind) = kind {
                self.for_kind.entry(kind).or_default().extend(defined);
            }
            match entry {
                Entry::End => return Ok(()),
                Entry::Block(_) => {}
                Entry::Record(head) if head.code == block::SET_KIND => info.read(head, |number| kind = Some(number))?,
                Entry::Record(head) => info.skip(head)?,
            }
        }
    }

    /// A reader at the start of the block at `extent`.
    pub(super) fn open<'a>(&'a self, bytes: &'a [u8], extent: Extent) -> Block<'a> {
        Block::new(bytes, extent, self.for_kind.get(&extent.kind).map_or(&[], Vec::as_slice))
    }
}

/// Where the entries of a block stand.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    pub(super) kind: u64,
    /// In bits.
    pub(super) start: usize,
    pub(super) end: usize,
    pub(super) id_width: u32,
}

impl Extent {
    pub(super) fn bytes(self) -> Range<usize> {
        self.start / 8..self.end / 8
    }
}

/// A record whose code is read. Its numbers must be read or skipped next.
#[derive(Clone, Copy)]
pub(super) struct Head {
    pub(super) code: u32,
    /// Its first bit.
    pub(super) start: usize,
    id: u64,
}

impl Head {
    /// The byte in which it starts.
    pub(super) fn at(self) -> usize {
        self.start / 8
    }
}

pub(super) enum Entry {
    End,
    /// An inner block, which the reader has passed over.
    Block(Extent),
    Record(Head),
}

/// A reader of one block.
pub(super) struct Block<'a> {
    pub(super) bits: Bits<'a>,
    end: usize,
    id_step: Step,
    inherited: &'a [Abbreviation],
    /// The abbreviations that the block itself has defined so far.
    pub(super) own: Cow<'a, [Abbreviation]>,
}

impl<'a> Block<'a> {
    pub(super) fn new(bytes: &'a [u8], extent: Extent, inherited: &'a [Abbreviation]) -> Self {
        let Extent { start, end, id_width, .. } = extent;
        Self {
            bits: Bits { bytes, at: start },
            end,
            id_step: Step::fixed(id_width),
            inherited,
            own: Cow::Borrowed(&[]),
        }
    }

    pub(super) fn bits_left(&self) -> usize {
        self.end.saturating_sub(self.bits.at)
    }

    #[inline(always)]
    pub(super) fn next(&mut self) -> Result<Entry> {
        loop {
            let start = self.bits.at;
            let id = self.bits.fixed(self.id_step.least_bits() as u32);
            let code = match id {
                END_BLOCK => return self.end_block(start),
                ENTER_BLOCK => return self.inner_block(start).map(Entry::Block),
                DEFINE_ABBREVIATION => {
                    self.define_abbreviation(start)?;
                    continue;
                }
                UNABBREVIATED => self.bits.chunked(PLAIN_CHUNK),
                _ => match abbreviation(self.inherited, &self.own, id) {
                    Some(abbreviation) => self.bits.scalar(abbreviation.code),
                    None => return damaged(start / 8, "a record has an abbreviation that is not defined"),
                },
            };
            return Ok(Entry::Record(Head { code: code.min(u32::MAX.into()) as u32, start, id }));
        }
    }

    /// As [`Self::next`], and a record's numbers are appended to `numbers`. This is the quick way through a body.
    #[inline(always)]
    pub(super) fn next_with_numbers(&mut self, numbers: &mut Vec<u64>) -> Result<Entry> {
        let (start, mut window) = (self.bits.at, Window::new(self.bits));
        let id = window.take(self.id_step);
        let (code, element) = match abbreviation(self.inherited, &self.own, id) {
            Some(Abbreviation { steps: Some(steps), .. }) => {
                let code = window.take(steps.code);
                for &step in &steps.scalars {
                    numbers.push(window.take(step));
                }
                (code, steps.element)
            }
            None if id == UNABBREVIATED => (window.take(Step::PLAIN), Some(Step::PLAIN)),
            _ => return self.unusual_entry(numbers),
        };
        let head = Head { code: code.min(u32::MAX.into()) as u32, start, id };
        if let Some(element) = element {
            let count = window.take(Step::PLAIN);
            if count.saturating_mul(element.least_bits() as u64) > self.end.saturating_sub(window.at()) as u64 {
                return overrun(head);
            }
            for _ in 0..count {
                numbers.push(window.take(element));
            }
        }
        self.bits.at = window.at();
        self.check_end(head).map(|()| Entry::Record(head))
    }

    #[inline(never)]
    fn unusual_entry(&mut self, numbers: &mut Vec<u64>) -> Result<Entry> {
        let entry = self.next()?;
        if let Entry::Record(head) = entry {
            self.read(head, |number| numbers.push(number))?;
        }
        Ok(entry)
    }

    /// The next record. Inner blocks are passed over.
    pub(super) fn next_record(&mut self) -> Result<Option<Head>> {
        loop {
            match self.next()? {
                Entry::End => return Ok(None),
                Entry::Block(_) => {}
                Entry::Record(head) => return Ok(Some(head)),
            }
        }
    }

    #[inline(never)]
    fn end_block(&mut self, start: usize) -> Result<Entry> {
        self.bits.align();
        if self.bits.at == self.end { Ok(Entry::End) } else { damaged(start / 8, "a block is not as long as it says") }
    }

    #[inline(never)]
    fn inner_block(&mut self, entry: usize) -> Result<Extent> {
        let (kind, id_width) = (self.bits.chunked(8), self.bits.chunked(4));
        self.bits.align();
        let words = self.bits.fixed(32) as usize;
        if !(2..=MAX_WIDTH).contains(&id_width) {
            return damaged(entry / 8, "the header of a block is malformed");
        }
        if self.bits.at > self.end || words > self.bits_left() / WORD_BITS {
            return damaged(entry / 8, "it is cut short, or a block is longer than what holds it");
        }
        let start = self.bits.at;
        self.bits.at += words * WORD_BITS;
        Ok(Extent { kind, start, end: self.bits.at, id_width: id_width as u32 })
    }

    #[inline(never)]
    fn define_abbreviation(&mut self, start: usize) -> Result {
        match read_abbreviation(&mut self.bits, self.end) {
            Some(abbreviation) => self.own.to_mut().push(abbreviation),
            None => return damaged(start / 8, "an abbreviation is malformed"),
        }
        Ok(())
    }

    /// Passes each number of the record to `take`.
    #[inline(always)]
    pub(super) fn read(&mut self, head: Head, mut take: impl FnMut(u64)) -> Result {
        // A copy stays in registers.
        let mut bits = self.bits;
        match abbreviation(self.inherited, &self.own, head.id) {
            None => {
                for _ in 0..count(&mut bits, PLAIN_CHUNK as usize, self.end, head)? {
                    take(bits.chunked(PLAIN_CHUNK));
                }
            }
            Some(abbreviation) => {
                for &encoding in &abbreviation.scalars {
                    take(bits.scalar(encoding));
                }
                match abbreviation.tail {
                    Tail::None => {}
                    Tail::Unusable => return damaged(head.at(), "a record has a malformed abbreviation"),
                    Tail::Array(element) => {
                        for _ in 0..count(&mut bits, element.least_bits(), self.end, head)? {
                            take(bits.scalar(element));
                        }
                    }
                    Tail::Blob => {
                        bits.bytes[blob(&mut bits, self.end, head)?].iter().for_each(|&byte| take(byte.into()))
                    }
                }
            }
        }
        self.bits = bits;
        self.check_end(head)
    }

    /// Sets `numbers` to those of the record.
    pub(super) fn read_into(&mut self, head: Head, numbers: &mut Vec<u64>) -> Result {
        numbers.clear();
        self.read(head, |number| numbers.push(number))
    }

    /// As [`Self::read_into`], for a record that ends in a blob. Returns where its bytes are.
    pub(super) fn read_blob(&mut self, head: Head, numbers: &mut Vec<u64>) -> Result<Range<usize>> {
        let Some(Abbreviation { scalars, tail: Tail::Blob, .. }) = abbreviation(self.inherited, &self.own, head.id)
        else {
            return damaged(head.at(), "a table of strings has no bytes");
        };
        numbers.clear();
        numbers.extend(scalars.iter().map(|&encoding| self.bits.scalar(encoding)));
        blob(&mut self.bits, self.end, head)
    }

    /// Moves past the record.
    pub(super) fn skip(&mut self, head: Head) -> Result {
        self.skip_and_count(head).map(drop)
    }

    /// Moves past the record, and returns how many numbers it has.
    pub(super) fn skip_and_count(&mut self, head: Head) -> Result<usize> {
        if head.id != UNABBREVIATED {
            let mut count = 0;
            return self.read(head, |_| count += 1).map(|()| count);
        }
        let count = count(&mut self.bits, PLAIN_CHUNK as usize, self.end, head)?;
        self.bits.skip_plain(count);
        self.check_end(head).map(|()| count)
    }

    #[inline(always)]
    fn check_end(&self, head: Head) -> Result {
        if self.bits.at <= self.end { Ok(()) } else { overrun(head) }
    }
}

/// None for the id of a record that has no abbreviation.
#[inline(always)]
fn abbreviation<'a>(inherited: &'a [Abbreviation], own: &'a [Abbreviation], id: u64) -> Option<&'a Abbreviation> {
    let place = id.checked_sub(FIRST_ABBREVIATION)? as usize;
    inherited.get(place).or_else(|| own.get(place - inherited.len()))
}

/// Reads the length of a list whose items take `item_bits` or more, and that must stop before the bit `end`.
#[inline(always)]
fn count(bits: &mut Bits, item_bits: usize, end: usize, head: Head) -> Result<usize> {
    let count = bits.chunked(PLAIN_CHUNK);
    let fits = count.saturating_mul(item_bits as u64) <= end.saturating_sub(bits.at) as u64;
    if fits { Ok(count as usize) } else { overrun(head) }
}

#[inline(never)]
fn blob(bits: &mut Bits, end: usize, head: Head) -> Result<Range<usize>> {
    let length = count(bits, 8, end, head)?;
    bits.align();
    let start = bits.at / 8;
    bits.at += 8 * length;
    bits.align();
    if bits.at <= end { Ok(start..start + length) } else { overrun(head) }
}

#[cold]
fn overrun<T>(head: Head) -> Result<T> {
    damaged(head.at(), "a record runs past the end of its block")
}
