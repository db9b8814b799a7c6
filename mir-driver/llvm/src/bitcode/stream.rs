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
use crate::Result;

const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const UNABBREVIATED: u64 = 3;
const FIRST_ABBREVIATION: u64 = 4;

/// The most bits in a number of fixed width, and in a chunk.
const MAX_WIDTH: u64 = 32;
/// The width of the chunks of a record that has no abbreviation.
const PLAIN_CHUNK: u32 = 6;
/// Blocks and blobs start and end at a multiple of this many bits.
const WORD_BITS: usize = 32;
/// An abbreviation may give this many more numbers than it takes bits. That bounds the memory for a block's records.
const MAX_FREE_NUMBERS: usize = 4;

const CHARACTERS: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

/// A place among the bits of a file. The low bit of a byte comes first.
#[derive(Clone, Copy)]
pub(super) struct Bits<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) at: usize,
}

impl Bits<'_> {
    /// The next 57 bits or more.
    #[inline(always)]
    fn peek(&self) -> u64 {
        let byte = self.at / 8;
        let word = match self.bytes.get(byte..byte + 8).and_then(<[u8]>::first_chunk) {
            Some(&bytes) => u64::from_le_bytes(bytes),
            None => last_word(self.bytes, byte),
        };
        word >> (self.at % 8)
    }

    #[inline(always)]
    fn fixed(&mut self, width: u32) -> u64 {
        let number = self.peek() & ((1 << width) - 1);
        self.at += width as usize;
        number
    }

    /// A number in chunks, the top bit of which says that another follows. What is past 64 bits is dropped.
    #[inline(always)]
    pub(super) fn chunked(&mut self, width: u32) -> u64 {
        let more = 1 << (width - 1);
        let mut chunk = self.fixed(width);
        if chunk < more {
            return chunk;
        }
        let (mut number, mut shift) = (chunk - more, 0u32);
        while chunk >= more {
            chunk = self.fixed(width);
            shift = shift.saturating_add(width - 1);
            number |= (chunk & (more - 1)).unbounded_shl(shift);
        }
        number
    }

    /// Moves past `count` numbers in plain chunks, nine chunks at a time.
    fn skip_plain(&mut self, mut count: usize) {
        const TOP_BITS: u64 = 0o404040404040404040;
        while count != 0 {
            let mut last_chunks = !self.peek() & TOP_BITS;
            while last_chunks != 0 && count > 1 {
                last_chunks &= last_chunks - 1;
                count -= 1;
            }
            if last_chunks != 0 {
                self.at += last_chunks.trailing_zeros() as usize + 1;
                return;
            }
            self.at += 9 * PLAIN_CHUNK as usize;
        }
    }

    #[inline(always)]
    fn scalar(&mut self, encoding: Scalar) -> u64 {
        match encoding {
            Scalar::Literal(number) => number,
            Scalar::Fixed(width) => self.fixed(width),
            Scalar::Chunked(width) => self.chunked(width),
            Scalar::Character => CHARACTERS[self.fixed(6) as usize].into(),
        }
    }

    fn align(&mut self) {
        self.at = self.at.next_multiple_of(WORD_BITS);
    }
}

#[cold]
fn last_word(bytes: &[u8], start: usize) -> u64 {
    bytes.get(start..).unwrap_or_default().iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

/// How one number is stored.
#[derive(Clone, Copy, Debug)]
enum Scalar {
    Literal(u64),
    Fixed(u32),
    Chunked(u32),
    Character,
}

impl Scalar {
    fn least_bits(self) -> usize {
        match self {
            Self::Literal(_) => 0,
            Self::Fixed(width) | Self::Chunked(width) => width as usize,
            Self::Character => 6,
        }
    }
}

/// What follows the single numbers of a record.
#[derive(Clone, Copy, Debug)]
enum Tail {
    None,
    Array(Scalar),
    /// Whole bytes.
    Blob,
    /// No record can have the abbreviation. Zig defines such a one, and never uses it.
    Unusable,
}

#[derive(Clone, Debug)]
pub(super) struct Abbreviation {
    code: Scalar,
    scalars: Vec<Scalar>,
    tail: Tail,
}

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
    id_width: u32,
    inherited: &'a [Abbreviation],
    /// The abbreviations that the block itself has defined so far.
    pub(super) own: Cow<'a, [Abbreviation]>,
}

impl<'a> Block<'a> {
    pub(super) fn new(bytes: &'a [u8], extent: Extent, inherited: &'a [Abbreviation]) -> Self {
        let Extent { start, end, id_width, .. } = extent;
        Self { bits: Bits { bytes, at: start }, end, id_width, inherited, own: Cow::Borrowed(&[]) }
    }

    pub(super) fn bits_left(&self) -> usize {
        self.end.saturating_sub(self.bits.at)
    }

    #[inline(always)]
    pub(super) fn next(&mut self) -> Result<Entry> {
        loop {
            let start = self.bits.at;
            let id = self.bits.fixed(self.id_width);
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

fn read_abbreviation(bits: &mut Bits, end: usize) -> Option<Abbreviation> {
    const FIXED: u64 = 1;
    const CHUNKED: u64 = 2;
    const ARRAY: u64 = 3;
    const CHARACTER: u64 = 4;
    const BLOB: u64 = 5;
    let count = bits.chunked(5);
    let (mut scalars, mut has_array, mut has_blob, mut is_usable) = (Vec::new(), false, false, true);
    for remaining in (0..count).rev() {
        let is_literal = bits.fixed(1) == 1;
        match if is_literal { None } else { Some(bits.fixed(3)) } {
            _ if bits.at > end => return None,
            None => scalars.push(Scalar::Literal(bits.chunked(8))),
            Some(encoding @ (FIXED | CHUNKED)) => scalars.push(match (encoding, bits.chunked(5)) {
                (_, 0) => Scalar::Literal(0),
                (FIXED, width @ ..=MAX_WIDTH) => Scalar::Fixed(width as u32),
                (_, width @ 2..=MAX_WIDTH) => Scalar::Chunked(width as u32),
                _ => return None,
            }),
            Some(CHARACTER) => scalars.push(Scalar::Character),
            // It must be last but for the encoding of its elements.
            Some(ARRAY) => (has_array, is_usable) = (true, is_usable && remaining == 1),
            Some(BLOB) => (has_blob, is_usable) = (true, is_usable && remaining == 0 && !has_array),
            Some(_) => return None,
        }
    }
    let tail = match scalars.pop_if(|_| has_array) {
        Some(element) if element.least_bits() == 0 => Tail::Unusable,
        Some(element) => Tail::Array(element),
        None if has_blob => Tail::Blob,
        None => Tail::None,
    };
    let (&code, scalars) = scalars.split_first()?;
    let least_bits: usize = scalars.iter().map(|scalar| scalar.least_bits()).sum();
    Some(match is_usable && scalars.len() <= least_bits + MAX_FREE_NUMBERS {
        true => Abbreviation { code, scalars: scalars.into(), tail },
        false => Abbreviation { code, scalars: Vec::new(), tail: Tail::Unusable },
    })
}
