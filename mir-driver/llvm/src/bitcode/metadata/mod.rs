//! Metadata. The scan notes where each node stands, and a node is decoded only when something needs it.
//!
//! Strings, values and nodes are numbered together. The numbers of a body's own continue those of the module's, so
//! each body uses them anew. A [`Node`] is a place in one list of them all, which any thread can read.

mod nodes;

pub(crate) use nodes::{Items, Nodes};

use super::codes::node as code;
use super::damaged;
use super::encodings::{Abbreviation, Bits};
use super::records::{Fields, bytes_of};
use super::stream::{Block, BlockInfo, Extent, Head};
use crate::Result;
use crate::metadata::Node;
use crate::names::Span;

/// No writer has nearly as many kinds of attachments.
const MAX_KINDS: u64 = 1 << 16;

#[derive(Clone, Copy, Debug)]
enum Entry {
    String(Span),
    /// With its first bit, and its block's place in the list of blocks.
    Record {
        code: u8,
        start: usize,
        block: u32,
    },
}

#[derive(Debug)]
struct MetadataBlock {
    extent: Extent,
    abbreviations: Vec<Abbreviation>,
    scope: Scope,
}

/// The part of the list that has the own metadata of a body.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Scope {
    first: u32,
    count: u32,
}

/// Something that is attached to a global other than a defined function.
#[derive(Clone, Copy, Debug)]
pub(super) struct GlobalAttachment {
    pub(super) value: u64,
    pub(super) kind: u64,
    pub(super) id: u64,
}

#[derive(Debug, Default)]
pub(super) struct MetadataTable {
    entries: Vec<Entry>,
    /// The number of entries that are the module's.
    shared_count: u32,
    blocks: Vec<MetadataBlock>,
    /// The lists that have names. Nothing refers to them, so they become entries after all others.
    named: Vec<(Vec<u8>, Entry)>,
    /// The names of the kinds of attachments.
    kinds: Vec<Option<Vec<u8>>>,
    /// By their values.
    attachments: Vec<GlobalAttachment>,
    /// The tuples that have one operand.
    single_tuples: Vec<Node>,
}

impl MetadataTable {
    pub(super) fn read_kinds(&mut self, mut block: Block) -> Result {
        let mut numbers = Vec::new();
        while let Some(head) = block.next_record()? {
            block.read_into(head, &mut numbers)?;
            let &[kind @ ..MAX_KINDS, ref name @ ..] = &numbers[..] else {
                return damaged(head.at(), "a kind of metadata is malformed");
            };
            self.kinds.resize(self.kinds.len().max(kind as usize + 1), None);
            self.kinds[kind as usize] = Some(bytes_of(name));
        }
        Ok(())
    }

    /// Notes the entries of the module's own `blocks`. This comes first.
    pub(super) fn add_shared(
        &mut self,
        bytes: &[u8],
        info: &BlockInfo,
        blocks: impl Iterator<Item = Extent>,
    ) -> Result {
        for extent in blocks {
            self.add_block(info.open(bytes, extent), extent)?;
        }
        self.shared_count = self.entries.len() as u32;
        self.attachments.sort_by_key(|attachment| attachment.value);
        Ok(())
    }

    /// Notes the entries of the `blocks` of one body.
    pub(super) fn add_own(&mut self, bytes: &[u8], info: &BlockInfo, blocks: &[Extent]) -> Result<Scope> {
        let (first, first_block) = (self.entries.len() as u32, self.blocks.len());
        for &extent in blocks {
            self.add_block(info.open(bytes, extent), extent)?;
        }
        let scope = Scope { first, count: self.entries.len() as u32 - first };
        self.blocks[first_block..].iter_mut().for_each(|block| block.scope = scope);
        Ok(scope)
    }

    fn add_block(&mut self, mut block: Block, extent: Extent) -> Result {
        let (mut numbers, mut name) = (Vec::new(), Vec::new());
        while let Some(head) = block.next_record()? {
            let code = head.code.min(u8::MAX.into()) as u8;
            let entry = Entry::Record { code, start: head.start, block: self.blocks.len() as u32 };
            match head.code {
                code::STRINGS => self.add_strings(&mut block, head)?,
                code::NAME => block.read_into(head, &mut numbers).map(|()| name = bytes_of(&numbers))?,
                code::NAMED => block.skip(head).map(|()| self.named.push((std::mem::take(&mut name), entry)))?,
                code::GLOBAL_ATTACHMENT => {
                    block.read_into(head, &mut numbers)?;
                    let mut fields = Fields::new(&numbers, head.at());
                    let value = fields.next()?;
                    while !fields.is_empty() {
                        self.attachments.push(GlobalAttachment { value, kind: fields.next()?, id: fields.next()? });
                    }
                }
                code::KIND | code::INDEX | code::INDEX_OFFSET => block.skip(head)?,
                _ => {
                    if block.skip_and_count(head)? == 1 && matches!(head.code, code::TUPLE | code::DISTINCT_TUPLE) {
                        self.single_tuples.push(Node(self.entries.len() as u32));
                    }
                    self.entries.push(entry);
                }
            }
        }
        if self.entries.len() > i32::MAX as usize {
            return damaged(extent.start / 8, "it has too much metadata");
        }
        self.blocks.push(MetadataBlock { extent, abbreviations: block.own.into_owned(), scope: Scope::default() });
        Ok(())
    }

    /// The blob of the record has the lengths of all strings, and from some offset on their bytes.
    fn add_strings(&mut self, block: &mut Block, head: Head) -> Result {
        let malformed = || damaged(head.at(), "the strings of metadata are malformed");
        let mut numbers = Vec::new();
        let blob = block.read_blob(head, &mut numbers)?;
        let &[count, offset] = &numbers[..] else { return malformed() };
        if offset > blob.len() as u64 || count > offset * 8 / 6 {
            return malformed();
        }
        let mut lengths = Bits { bytes: &block.bits.bytes[blob.start..][..offset as usize], at: 0 };
        let mut start = blob.start + offset as usize;
        for _ in 0..count {
            let length = lengths.chunked(6);
            if length > (blob.end - start) as u64 {
                return malformed();
            }
            self.entries.push(Entry::String(Span::new(start, start + length as usize)));
            start += length as usize;
        }
        Ok(())
    }

    /// The list that is called `name`, such as `llvm.module.flags`.
    pub(super) fn named(&self, name: &str) -> Option<Node> {
        let place = self.named.iter().position(|(known, _)| known == name.as_bytes())?;
        Some(Node((self.entries.len() + place) as u32))
    }

    /// The name of a kind of attachment.
    #[inline]
    pub(super) fn kind(&self, kind: u64, at: usize) -> Result<&[u8]> {
        let name = self.kinds.get(kind.min(MAX_KINDS) as usize).and_then(Option::as_deref);
        name.map_or_else(|| damaged(at, "a kind of metadata is not defined"), Ok)
    }

    /// What has the number `id` within `scope`, and is named at byte `at`.
    #[inline]
    pub(super) fn resolve(&self, id: u64, scope: Scope, at: usize) -> Result<Node> {
        match id.checked_sub(self.shared_count.into()) {
            None => Ok(Node(id as u32)),
            Some(own) if own < scope.count.into() => Ok(Node(scope.first + own as u32)),
            Some(_) => damaged(at, "some metadata is not defined"),
        }
    }

    /// As [`Self::resolve`], for a number that is one more, or 0 for none.
    #[inline]
    pub(super) fn resolve_optional(&self, id: u64, scope: Scope, at: usize) -> Result<Option<Node>> {
        id.checked_sub(1).map(|id| self.resolve(id, scope, at)).transpose()
    }

    fn entry(&self, node: Node) -> Entry {
        let place = node.0 as usize;
        self.entries.get(place).copied().unwrap_or_else(|| self.named[place - self.entries.len()].1)
    }

    /// The code of the record of `node`; 0 for a string.
    pub(super) fn code(&self, node: Node) -> u32 {
        if let Entry::Record { code, .. } = self.entry(node) { code.into() } else { 0 }
    }

    /// All strings, values and nodes that have numbers.
    pub(super) fn all(&self) -> impl Iterator<Item = Node> + use<> {
        (0..self.entries.len() as u32).map(Node)
    }

    pub(super) fn single_tuples(&self) -> impl Iterator<Item = Node> {
        self.single_tuples.iter().copied()
    }

    /// What is attached to the global whose value has that number.
    pub(super) fn attached_to(&self, value: u64) -> impl Iterator<Item = &GlobalAttachment> {
        let first = self.attachments.partition_point(|attachment| attachment.value < value);
        self.attachments[first..].iter().take_while(move |attachment| attachment.value == value)
    }
}
