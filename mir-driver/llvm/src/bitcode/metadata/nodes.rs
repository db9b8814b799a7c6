//! Decodes a node of metadata from the place that the scan has noted.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::{Entry, Scope};
use crate::Result;
use crate::bitcode::codes::node as code;
use crate::bitcode::constants::Form;
use crate::bitcode::stream::Extent;
use crate::bitcode::{Tables, damaged};
use crate::metadata::{Node, Operand};
use crate::types::Ty;

/// The metadata of a file, with all that it takes to decode it.
#[derive(Clone, Copy)]
pub(crate) struct Nodes<'a> {
    pub(in crate::bitcode) bytes: &'a [u8],
    pub(in crate::bitcode) tables: &'a Tables,
}

/// The operands of a tuple, in order.
pub(crate) struct Items<'a> {
    nodes: Nodes<'a>,
    ids: smallvec::IntoIter<[u64; 8]>,
    scope: Scope,
    /// What is added to each number. In a list with a name, none can be null.
    bias: u64,
    pub(crate) offset: usize,
}

impl<'a> Nodes<'a> {
    pub(crate) fn offset(self, node: Node) -> usize {
        match self.tables.metadata.entry(node) {
            Entry::String(span) => span.start(),
            Entry::Record { start, .. } => start / 8,
        }
    }

    pub(crate) fn is_location(self, node: Node) -> bool {
        self.tables.metadata.code(node) == code::LOCATION
    }

    /// Passes each number of the record of `node` to `take`, and returns the scope of those that name metadata.
    #[inline(always)]
    pub(in crate::bitcode) fn decode(self, node: Node, take: impl FnMut(u64)) -> Result<Scope> {
        let Entry::Record { start, block, .. } = self.tables.metadata.entry(node) else {
            return damaged(self.offset(node), "a string stands where a node should");
        };
        let block = &self.tables.metadata.blocks[block as usize];
        let mut reader = self.tables.info.open(self.bytes, Extent { start, ..block.extent });
        reader.own = Cow::Borrowed(&block.abbreviations);
        let head = reader.next_record()?.expect("the scan has found a record here");
        reader.read(head, take).map(|()| block.scope)
    }

    /// The operands of `tuple`. A node of another kind has none.
    pub(crate) fn items(self, tuple: Node) -> Result<Items<'a>> {
        let (kind, mut ids, mut scope) = (self.tables.metadata.code(tuple), SmallVec::new(), Scope::default());
        if matches!(kind, code::TUPLE | code::DISTINCT_TUPLE | code::NAMED) {
            scope = self.decode(tuple, |id| ids.push(id))?;
        }
        let bias = u64::from(kind == code::NAMED);
        Ok(Items { nodes: self, ids: ids.into_iter(), scope, bias, offset: self.offset(tuple) })
    }

    /// The numbers of the type and of the value that `node` wraps, if it is such a one.
    pub(in crate::bitcode) fn typed_value(self, node: Node) -> Result<Option<[u64; 2]>> {
        if self.tables.metadata.code(node) != code::VALUE {
            return Ok(None);
        }
        let mut pair = [u64::MAX; 2];
        self.decode(node, |number| pair = [pair[1], number]).map(|_| Some(pair))
    }

    pub(in crate::bitcode) fn value(self, node: Node) -> Result<Option<u64>> {
        Ok(self.typed_value(node)?.map(|[_, value]| value))
    }

    /// What `node` lists if it is a `DIArgList`, and else itself.
    pub(in crate::bitcode) fn arguments(self, node: Node) -> Result<SmallVec<[Node; 2]>> {
        if self.tables.metadata.code(node) != code::ARGUMENT_LIST {
            return Ok(smallvec::smallvec![node]);
        }
        let mut ids = SmallVec::<[u64; 8]>::new();
        let scope = self.decode(node, |id| ids.push(id))?;
        ids.into_iter().map(|id| self.tables.metadata.resolve(id, scope, self.offset(node))).collect()
    }

    /// The value that the tuple `node` starts with, if it does.
    pub(in crate::bitcode) fn first_value(self, node: Node) -> Result<Option<u64>> {
        self.items(node)?.next_entry()?.flatten().map_or(Ok(None), |first| self.value(first))
    }

    /// What `node` is as an operand of another.
    pub(in crate::bitcode) fn operand(self, node: Node) -> Result<Operand<'a>> {
        if let Entry::String(span) = self.tables.metadata.entry(node) {
            return Ok(Operand::String(span.of(self.bytes).into()));
        }
        let Some(value) = self.value(node)? else { return Ok(Operand::Node(node)) };
        Ok(match self.tables.constants().find(value).map(|constant| (constant.ty, constant.form)) {
            Some((Ty::I1, Form::Int(bits))) => Operand::Int(bits & 1),
            Some((ty, Form::Int(bits))) if ty.is_int() => Operand::Int(bits),
            _ => Operand::Other,
        })
    }
}

impl<'a> Items<'a> {
    /// The next operand, which is none if it is null.
    fn next_entry(&mut self) -> Result<Option<Option<Node>>> {
        let resolve = |id: u64| {
            self.nodes.tables.metadata.resolve_optional(id.saturating_add(self.bias), self.scope, self.offset)
        };
        self.ids.next().map(resolve).transpose()
    }

    pub(crate) fn next(&mut self) -> Result<Option<Operand<'a>>> {
        self.next_entry()?.map(|entry| entry.map_or(Ok(Operand::Null), |node| self.nodes.operand(node))).transpose()
    }
}
