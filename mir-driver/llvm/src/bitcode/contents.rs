//! The first pass over a file: the records of its module, and where its blocks stand.

use std::ops::Range;

use super::codes::{block, identification, module};
use super::damaged;
use super::records::{Fields, Record, bytes_of};
use super::stream::{Block, BlockInfo, Entry, Extent};
use crate::names::{Span, excerpt};
use crate::types::TYPED_POINTERS;
use crate::{Result, refuse};

const MAGIC: &[u8] = b"BC\xc0\xde";
const WRAPPER_MAGIC: &[u8] = b"\xde\xc0\x17\x0b";
/// A later version may add numbers to a record, and what they ask for would be lost.
const NEWEST_VERSION: u32 = 22;
/// That of a module whose names are in a table of strings, and whose instructions count back to their operands.
const MODULE_VERSION: u64 = 2;

/// Whether `bytes` start as LLVM's bitcode does, with or without its wrapper.
pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || bytes.starts_with(WRAPPER_MAGIC)
}

#[derive(Default)]
pub(super) struct Contents {
    pub(super) info: BlockInfo,
    /// The module's own records.
    pub(super) records: Vec<Record>,
    pub(super) numbers: Vec<u64>,
    /// The blocks in the module.
    blocks: Vec<Extent>,
    /// The bytes of the table that has the names of globals and comdats.
    names: Option<Range<usize>>,
}

/// A variable, a function, an alias or an indirect function.
#[derive(Clone, Copy, Debug)]
pub(super) struct Global {
    pub(super) record: Record,
    pub(super) name: Span,
    pub(super) body: Option<Extent>,
}

impl Contents {
    pub(super) fn read(bytes: &[u8]) -> Result<Self> {
        let stream = unwrap(bytes)?;
        let whole = Extent { kind: 0, start: 8 * (stream.start + MAGIC.len()), end: 8 * stream.end, id_width: 2 };
        let (mut file, mut contents, mut has_module) = (Block::new(bytes, whole, &[]), Self::default(), false);
        // Zeros may follow the last block, and an archive may leave a few other bytes there.
        while file.bits_left() > 64 && bytes[file.bits.at / 8] != 0 {
            let at = file.bits.at / 8;
            let Entry::Block(extent) = file.next()? else { return damaged(at, "a block should start here") };
            match extent.kind {
                block::INFO => contents.info.read(bytes, extent)?,
                block::IDENTIFICATION => check_producer(contents.info.open(bytes, extent))?,
                block::MODULE if has_module => {
                    return refuse(at, "a file with several modules is not supported: add -fno-split-lto-unit");
                }
                block::MODULE => {
                    has_module = true;
                    contents.read_module(bytes, extent)?;
                }
                block::STRINGS => {
                    let mut table = contents.info.open(bytes, extent);
                    contents.names =
                        table.next_record()?.map(|head| table.read_blob(head, &mut Vec::new())).transpose()?;
                }
                _ => {}
            }
        }
        if !has_module {
            return damaged(stream.end, "it ends before its module");
        }
        Ok(contents)
    }

    fn read_module(&mut self, bytes: &[u8], extent: Extent) -> Result {
        let (mut entries, mut version, mut has_constants) = (Block::new(bytes, extent, &[]), 0, false);
        loop {
            match entries.next()? {
                Entry::End if version == MODULE_VERSION => return Ok(()),
                Entry::End if version < MODULE_VERSION => return refuse(extent.start / 8, TYPED_POINTERS),
                Entry::End => return damaged(extent.start / 8, "the module has an unknown version"),
                Entry::Block(inner) if inner.kind == block::INFO => self.info.read(bytes, inner)?,
                Entry::Block(inner) => {
                    has_constants |= inner.kind == block::CONSTANTS;
                    self.blocks.push(inner);
                }
                // Values are numbered in the order of the file, and the scan numbers the globals first.
                Entry::Record(head) if has_constants && is_global(head.code) => {
                    return damaged(head.at(), "a global follows the constants");
                }
                Entry::Record(head) => {
                    let record = Record::read(&mut entries, head, &mut self.numbers)?;
                    if record.code == module::VERSION {
                        version = self.fields(record).next()?;
                    }
                    self.records.push(record);
                }
            }
        }
    }

    pub(super) fn fields(&self, record: Record) -> Fields<'_> {
        record.fields(&self.numbers)
    }

    pub(super) fn records_of(&self, code: u32) -> impl Iterator<Item = Fields<'_>> {
        self.records.iter().filter(move |record| record.code == code).map(|&record| self.fields(record))
    }

    pub(super) fn blocks_of(&self, kind: u64) -> impl Iterator<Item = Extent> {
        self.blocks.iter().copied().filter(move |extent| extent.kind == kind)
    }

    /// Reads the offset and the length of a name, and returns where in the file it is.
    pub(super) fn name(&self, fields: &mut Fields) -> Result<Span> {
        let (offset, length) = (fields.next()?, fields.next()?);
        match &self.names {
            Some(table) if offset.saturating_add(length) <= table.len() as u64 => {
                let start = table.start + offset as usize;
                Ok(Span::new(start, start + length as usize))
            }
            Some(_) => damaged(fields.at, "a name lies outside the table of names"),
            None => damaged(fields.at, "it is cut short, and has no table of names"),
        }
    }

    /// The globals, in the order of their values. The functions that are defined have the bodies in that order.
    pub(super) fn globals(&self) -> Result<Vec<Global>> {
        let (mut globals, mut bodies) = (Vec::new(), self.blocks_of(block::FUNCTION));
        for &record in self.records.iter().filter(|record| is_global(record.code)) {
            let mut fields = self.fields(record);
            let name = self.name(&mut fields)?;
            let mut body = None;
            if let (module::FUNCTION, [_type, _convention, 0, ..]) = (record.code, fields.rest()) {
                body = Some(bodies.next().map_or_else(|| damaged(record.at(), "a function lacks its body"), Ok)?);
            }
            globals.push(Global { record, name, body });
        }
        bodies.next().map_or(Ok(globals), |body| damaged(body.start / 8, "a body belongs to no function"))
    }
}

fn is_global(code: u32) -> bool {
    matches!(code, module::VARIABLE | module::FUNCTION | module::ALIAS | module::INDIRECT_FUNCTION)
}

/// The bytes of the stream. A wrapper has five words: its magic, a version, this offset and size, and a processor.
fn unwrap(bytes: &[u8]) -> Result<Range<usize>> {
    if bytes.len() >= (u32::MAX as usize).min(usize::MAX / 16) {
        return refuse(0, crate::FILE_TOO_LARGE);
    }
    if !bytes.starts_with(WRAPPER_MAGIC) {
        return Ok(0..bytes.len());
    }
    let &[_, _, offset, size, ..] = bytes.as_chunks().0 else { return damaged(0, "its wrapper is cut short") };
    let [offset, size] = [offset, size].map(|word| u32::from_le_bytes(word) as usize);
    let stream = offset..offset.saturating_add(size);
    match bytes.get(stream.clone()) {
        Some(inside) if inside.starts_with(MAGIC) && offset.is_multiple_of(4) => Ok(stream),
        Some(_) => damaged(0, "its wrapper points at no bitcode"),
        None => damaged(0, "it is cut short, or its wrapper points past its end"),
    }
}

fn check_producer(mut records: Block) -> Result {
    let (mut numbers, mut producer) = (Vec::new(), Vec::new());
    while let Some(head) = records.next_record()? {
        records.read_into(head, &mut numbers)?;
        let is_too_new = match head.code {
            identification::PRODUCER => {
                producer = bytes_of(&numbers);
                major_version(&producer).is_some_and(|version| version > NEWEST_VERSION)
            }
            identification::EPOCH => numbers != [0],
            _ => false,
        };
        if is_too_new {
            let producer = excerpt(&producer);
            let why = format!("this bitcode is from `{producer}`, and mirc reads that of LLVM 15 to {NEWEST_VERSION}");
            return refuse(head.at(), format_args!("{why}: try its text, which `llvm-dis` writes"));
        }
    }
    Ok(())
}

/// The 22 of `LLVM22.1.8`. Other writers have names of their own.
fn major_version(producer: &[u8]) -> Option<u32> {
    str::from_utf8(producer).ok()?.strip_prefix("LLVM")?.split('.').next()?.parse().ok()
}
