//! The reader of LLVM's bitcode. It decodes records, and leaves their meaning to what the reader of text uses too:
//! [`top`](crate::top), [`metadata`](crate::metadata) and the [lowering](crate::lower).
//!
//! The [scan] reads the module's types, attributes, constants and globals into [`Tables`], and notes where its nodes
//! and bodies stand. After that nothing changes, so any thread can read any [body].
//!
//! Both readers give the same object for one module. So symbols are declared in the order in which text has them, and
//! operands are lowered in that order too. The place of an error is the byte in which its record starts.

mod attributes;
pub(crate) mod body;
mod codes;
mod constants;
mod contents;
mod debug;
mod encodings;
pub(crate) mod metadata;
mod place;
mod records;
pub(crate) mod scan;
mod stream;
mod types;

use std::fmt::Display;
use std::ops::Range;

use codes::block;
use constants::{ConstantTable, Constants};
pub use contents::is_bitcode;
use mir_core::{Error, Symbol};
pub use place::place_in_bitcode;
use stream::{Entry, Extent};

use crate::metadata::Metadata;
use crate::{Result, fault, refuse};

/// What the records of a file refer to by number.
#[derive(Debug)]
pub(crate) struct Tables {
    info: stream::BlockInfo,
    types: types::TypeList,
    /// By their ids. The first is empty.
    attribute_lists: Vec<attributes::List>,
    /// What the spans of attributes and of intrinsics point into.
    strings: Vec<u8>,
    constants: ConstantTable,
    metadata: metadata::MetadataTable,
    /// In the order in which text has them, which gives them their numbers.
    globals: Vec<Global>,
    /// The byte of the target triple.
    pub(crate) triple: Option<usize>,
}

#[derive(Debug)]
struct Global {
    stated: contents::Global,
    /// The number of its value.
    value: u64,
    /// None for LLVM's own, whose names start with `llvm.`.
    symbol: Option<Symbol>,
    /// Its name among the strings, if it is an intrinsic.
    intrinsic: Option<crate::names::Span>,
    /// The own metadata of its body.
    scope: metadata::Scope,
}

impl Tables {
    fn constants(&self) -> Constants<'_> {
        Constants { module: &self.constants, own: None }
    }

    pub(crate) fn metadata<'a>(&'a self, bytes: &'a [u8]) -> Metadata<'a> {
        Metadata::Bitcode(self.nodes(bytes))
    }

    fn nodes<'a>(&'a self, bytes: &'a [u8]) -> metadata::Nodes<'a> {
        metadata::Nodes { bytes, tables: self }
    }

    #[inline]
    fn attribute_list(&self, id: u64, at: usize) -> Result<&attributes::List> {
        let list = usize::try_from(id).ok().and_then(|id| self.attribute_lists.get(id));
        list.map_or_else(|| damaged(at, "a list of attributes is not defined"), Ok)
    }

    pub(crate) fn symbol(&self, global: usize) -> Option<Symbol> {
        self.globals[global].symbol
    }

    fn body(&self, global: usize) -> Extent {
        self.globals[global].stated.body.expect("the function is defined")
    }

    pub(crate) fn body_range(&self, global: usize) -> Range<usize> {
        self.body(global).bytes()
    }

    /// Whether the body of `global` has inline assembly among its constants.
    pub(crate) fn has_assembly(&self, bytes: &[u8], global: usize) -> Result<bool> {
        for extent in leading_blocks(self.info.open(bytes, self.body(global)), block::CONSTANTS)? {
            let mut constants = self.info.open(bytes, extent);
            while let Some(head) = constants.next_record()? {
                if head.code == codes::constant::ASSEMBLY {
                    return Ok(true);
                }
                constants.skip(head)?;
            }
        }
        Ok(false)
    }
}

/// The blocks of that `kind` that precede the instructions of `body`.
fn leading_blocks(mut body: stream::Block, kind: u64) -> Result<smallvec::SmallVec<[Extent; 1]>> {
    let mut found = smallvec::SmallVec::new();
    loop {
        match body.next()? {
            Entry::Block(extent) => found.extend((extent.kind == kind).then_some(extent)),
            Entry::Record(head) if head.code == codes::inst::BLOCK_COUNT => body.skip(head)?,
            _ => return Ok(found),
        }
    }
}

/// Refuses what no writer of bitcode writes.
#[cold]
#[inline(never)]
fn damaged<T>(at: usize, what: impl Display) -> Result<T> {
    refuse(at, format_args!("the bitcode is damaged: {what}"))
}

/// `error` at the byte `at` of the file. Its own place may be in the [strings](Tables::strings).
#[cold]
fn moved(error: &Error, at: usize) -> Error {
    fault(at, error)
}
