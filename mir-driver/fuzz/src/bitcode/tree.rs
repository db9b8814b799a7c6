//! Bitcode as a tree of blocks and records. It shares no code with the reader that it tests.

use std::collections::HashMap;

const MAGIC: u64 = 0xdec0_4342;
const BLOCK_INFO: u64 = 0;
/// The width of the ids that are written. Only a record with a blob gets an abbreviation.
const ID_WIDTH: u64 = 5;
const MAX_DEPTH: u32 = 8;

#[derive(Clone)]
pub(super) enum Item {
    Block { kind: u64, items: Vec<Item> },
    Record { code: u64, numbers: Vec<u64>, blob: Option<Vec<u64>> },
}

#[derive(Clone, Copy)]
enum Encoding {
    Literal(u64),
    Fixed(u64),
    Chunked(u64),
    Array,
    Character,
    Blob,
}

struct Parser<'a> {
    bytes: &'a [u8],
    at: usize,
    abbreviations_for_kind: HashMap<u64, Vec<Vec<Encoding>>>,
}

pub(super) fn parse(bytes: &[u8]) -> Option<Vec<Item>> {
    let (mut parser, mut items) = (Parser { bytes, at: 0, abbreviations_for_kind: HashMap::new() }, Vec::new());
    (parser.fixed(32)? == MAGIC).then_some(())?;
    while parser.fixed(2) == Some(1) {
        items.push(parser.block(0)?);
    }
    Some(items)
}

impl Parser<'_> {
    fn fixed(&mut self, width: u64) -> Option<u64> {
        let start = self.at;
        self.at += (width <= 32).then_some(width as usize)?;
        let bytes = self.bytes.get(start / 8..self.at.div_ceil(8))?;
        Some(bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)) >> (start % 8) & ((1 << width) - 1))
    }

    fn chunked(&mut self, width: u64) -> Option<u64> {
        let (mut number, more) = (0, 1u64.checked_shl(width.checked_sub(1)? as u32)?);
        for shift in (0..64).step_by((width as usize - 1).max(1)) {
            let chunk = self.fixed(width)?;
            number |= (chunk & (more - 1)) << shift;
            if chunk < more {
                return Some(number);
            }
        }
        None
    }

    fn align(&mut self) {
        self.at = self.at.next_multiple_of(32);
    }

    fn scalar(&mut self, encoding: Encoding) -> Option<u64> {
        const CHARACTERS: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
        match encoding {
            Encoding::Literal(number) => Some(number),
            Encoding::Fixed(width) => self.fixed(width),
            Encoding::Chunked(width) => self.chunked(width),
            Encoding::Character => Some(CHARACTERS[self.fixed(6)? as usize].into()),
            Encoding::Array | Encoding::Blob => None,
        }
    }

    fn count(&mut self) -> Option<u64> {
        self.chunked(6).filter(|&count| count < 8 * self.bytes.len() as u64)
    }

    fn encoding(&mut self) -> Option<Encoding> {
        if self.fixed(1)? == 1 {
            return self.chunked(8).map(Encoding::Literal);
        }
        match self.fixed(3)? {
            1 => self.chunked(5).map(Encoding::Fixed),
            2 => self.chunked(5).map(Encoding::Chunked),
            3 => Some(Encoding::Array),
            4 => Some(Encoding::Character),
            _ => Some(Encoding::Blob),
        }
    }

    fn record(&mut self, abbreviation: &[Encoding]) -> Option<Item> {
        let (mut encodings, mut numbers, mut blob) = (abbreviation.iter().copied(), Vec::new(), None);
        let code = self.scalar(encodings.next()?)?;
        while let Some(encoding) = encodings.next() {
            match encoding {
                Encoding::Array => {
                    let element = encodings.next()?;
                    (0..self.count()?).try_for_each(|_| self.scalar(element).map(|number| numbers.push(number)))?;
                }
                Encoding::Blob => {
                    let count = self.count()?;
                    self.align();
                    blob = Some((0..count).map(|_| self.fixed(8)).collect::<Option<_>>()?);
                    self.align();
                }
                _ => numbers.push(self.scalar(encoding)?),
            }
        }
        Some(Item::Record { code, numbers, blob })
    }

    fn block(&mut self, depth: u32) -> Option<Item> {
        let (kind, id_width) = (self.chunked(8)?, self.chunked(4)?);
        self.align();
        let _length = self.fixed(32)?;
        let (mut items, mut abbreviations) =
            (Vec::new(), self.abbreviations_for_kind.get(&kind).cloned().unwrap_or_default());
        loop {
            match self.fixed(id_width)? {
                0 => break,
                1 if depth < MAX_DEPTH => items.push(self.block(depth + 1)?),
                2 => {
                    let abbreviation = (0..self.chunked(5)?).map(|_| self.encoding()).collect::<Option<_>>()?;
                    match items.last() {
                        Some(Item::Record { numbers, .. }) if kind == BLOCK_INFO => {
                            self.abbreviations_for_kind.entry(*numbers.first()?).or_default().push(abbreviation);
                        }
                        _ => abbreviations.push(abbreviation),
                    }
                }
                3 => items.push(self.record(&[Encoding::Chunked(6), Encoding::Array, Encoding::Chunked(6)])?),
                id => items.push(self.record(abbreviations.get(id.checked_sub(4)? as usize)?)?),
            }
        }
        self.align();
        Some(Item::Block { kind, items })
    }
}

#[derive(Default)]
struct Writer {
    bytes: Vec<u8>,
    /// The bits that do not fill a byte yet, and their number.
    pending: (u64, u64),
}

pub(super) fn write(items: &[Item]) -> Vec<u8> {
    let mut writer = Writer::default();
    writer.fixed(MAGIC, 32);
    writer.items(items, 2);
    writer.bytes
}

impl Writer {
    fn fixed(&mut self, number: u64, width: u64) {
        let (bits, count) = &mut self.pending;
        *bits |= (number & ((1 << width) - 1)) << *count;
        *count += width;
        while *count >= 8 {
            self.bytes.push(*bits as u8);
            (*bits, *count) = (*bits >> 8, *count - 8);
        }
    }

    fn chunked(&mut self, mut number: u64, width: u64) {
        let more = 1 << (width - 1);
        while number >= more {
            self.fixed(number | more, width);
            number >>= width - 1;
        }
        self.fixed(number, width);
    }

    fn align(&mut self) {
        self.fixed(0, (8 - self.pending.1) % 8);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
    }

    fn items(&mut self, items: &[Item], id_width: u64) {
        let mut next_abbreviation = 4;
        for item in items {
            match item {
                Item::Block { kind, items } => self.block(*kind, items, id_width),
                Item::Record { code, numbers, blob: None } => {
                    self.fixed(3, id_width);
                    [*code, numbers.len() as u64].iter().chain(numbers).for_each(|&number| self.chunked(number, 6));
                }
                Item::Record { code, numbers, blob: Some(blob) } => {
                    self.abbreviation_with_blob(1 + numbers.len() as u64, id_width);
                    self.fixed(next_abbreviation, id_width);
                    next_abbreviation += 1;
                    [code].into_iter().chain(numbers).for_each(|&number| self.chunked(number, 6));
                    self.chunked(blob.len() as u64, 6);
                    self.align();
                    blob.iter().for_each(|&byte| self.fixed(byte, 8));
                    self.align();
                }
            }
        }
    }

    /// Defines `count` numbers in chunks of six bits, and then a blob.
    fn abbreviation_with_blob(&mut self, count: u64, id_width: u64) {
        self.fixed(2, id_width);
        self.chunked(count + 1, 5);
        for _ in 0..count {
            self.fixed(2 << 1, 4);
            self.chunked(6, 5);
        }
        self.fixed(5 << 1, 4);
    }

    fn block(&mut self, kind: u64, items: &[Item], outer_id_width: u64) {
        self.fixed(1, outer_id_width);
        self.chunked(kind, 8);
        self.chunked(ID_WIDTH, 4);
        self.align();
        self.fixed(0, 32);
        let start = self.bytes.len();
        self.items(items, ID_WIDTH);
        self.fixed(0, ID_WIDTH);
        self.align();
        let words = (self.bytes.len() - start) as u32 / 4;
        self.bytes[start - 4..start].copy_from_slice(&words.to_le_bytes());
    }
}
