//! Metadata, however the input stores it. A node is decoded each time that something needs it.

pub(crate) mod attachments;

use std::borrow::Cow;

use crate::Result;
use crate::debug::view::{Field, FieldValue, Kind, Place};
use crate::outline::index::Index;
use crate::{bitcode, syntax};

/// A node, by a number that tells it apart from all others of its file. No output may depend on that number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Node(pub(crate) u32);

/// An operand of a node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Operand<'a> {
    Null,
    Node(Node),
    String(Cow<'a, [u8]>),
    Int(i64),
    /// A value that is no integer.
    Other,
}

impl Operand<'_> {
    pub(crate) fn node(&self) -> Option<Node> {
        if let Self::Node(node) = *self { Some(node) } else { None }
    }

    pub(crate) fn string(&self) -> Option<&[u8]> {
        if let Self::String(bytes) = self { Some(bytes) } else { None }
    }

    pub(crate) fn int(&self) -> Option<i64> {
        if let Self::Int(number) = *self { Some(number) } else { None }
    }
}

/// All the nodes of a file.
#[derive(Clone, Copy)]
pub(crate) enum Metadata<'a> {
    Text { text: &'a [u8], index: &'a Index },
    Bitcode(bitcode::metadata::Nodes<'a>),
}

/// The operands of a tuple, in order.
pub(crate) enum Items<'a> {
    Text(syntax::metadata::Items<'a>, &'a Index),
    Bitcode(bitcode::metadata::Items<'a>),
}

impl<'a> Metadata<'a> {
    pub(crate) fn items(self, tuple: Node) -> Result<Items<'a>> {
        match self {
            Self::Text { text, index } => Ok(Items::Text(tuple.items(text), index)),
            Self::Bitcode(nodes) => nodes.items(tuple).map(Items::Bitcode),
        }
    }

    /// Whether `node` is a `DILocation`.
    pub(crate) fn is_location(self, node: Node) -> bool {
        match self {
            Self::Text { text, .. } => node.kind(text) == b"DILocation",
            Self::Bitcode(nodes) => nodes.is_location(node),
        }
    }

    /// The byte of the input at which `node` stands.
    pub(crate) fn offset(self, node: Node) -> usize {
        match self {
            Self::Text { .. } => node.start(),
            Self::Bitcode(nodes) => nodes.offset(node),
        }
    }
}

/// The [view](crate::debug::view) of debug metadata.
impl<'a> Metadata<'a> {
    /// All nodes whose kind [is listed](Kind::is_listed), in ascending order.
    pub(crate) fn debug_nodes(self) -> Vec<(Node, Kind)> {
        match self {
            Self::Text { text, .. } => syntax::debug::nodes(text),
            Self::Bitcode(nodes) => nodes.debug_nodes(),
        }
    }

    pub(crate) fn debug_kind(self, node: Node) -> Kind {
        match self {
            Self::Text { text, .. } => Kind::named(node.kind(text)),
            Self::Bitcode(nodes) => nodes.debug_kind(node),
        }
    }

    /// Sets `fields` to those of `node`, in any order.
    pub(crate) fn debug_fields(self, node: Node, fields: &mut Vec<(Field, FieldValue<'a>)>) -> Result {
        match self {
            Self::Text { text, index } => syntax::debug::fields(node, text, index, fields),
            Self::Bitcode(nodes) => nodes.debug_fields(node, fields),
        }
    }

    /// Sets `words` to the operations and operands of `node`. It is refused unless it is a `DIExpression`.
    pub(crate) fn expression(self, node: Node, words: &mut Vec<u64>) -> Result {
        match self {
            Self::Text { text, .. } => syntax::debug::expression(node, text, words),
            Self::Bitcode(nodes) => nodes.expression(node, words),
        }
    }

    /// The fields of `node`. It is refused unless it is a `DILocation`.
    #[inline(always)]
    pub(crate) fn place(self, node: Node) -> Result<Place> {
        match self {
            Self::Text { text, index } => syntax::debug::place(node, text, index),
            Self::Bitcode(nodes) => nodes.place(node),
        }
    }
}

impl<'a> Items<'a> {
    pub(crate) fn next(&mut self) -> Result<Option<Operand<'a>>> {
        match self {
            Self::Text(items, index) => items.next()?.map(|item| item.as_operand(index)).transpose(),
            Self::Bitcode(items) => items.next(),
        }
    }

    /// The next operand; null past the last.
    pub(crate) fn next_or_null(&mut self) -> Result<Operand<'a>> {
        Ok(self.next()?.unwrap_or(Operand::Null))
    }

    /// The byte of the input to blame for the next operand.
    pub(crate) fn offset(&self) -> usize {
        match self {
            Self::Text(items, _) => items.offset(),
            Self::Bitcode(items) => items.offset,
        }
    }
}
