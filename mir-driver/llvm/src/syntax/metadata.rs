//! Metadata nodes, which are parsed where they stand each time that something needs them.

use super::cursor::Cursor;
use crate::metadata::{Node, Operand};
use crate::outline::index::Index;
use crate::{Result, refuse};

/// The operands of a tuple, or the fields of a specialised node, in order.
pub(crate) struct Items<'a> {
    cursor: Cursor<'a>,
}

impl<'a> Items<'a> {
    /// The byte at which the next item stands.
    pub(crate) fn offset(&self) -> usize {
        self.cursor.at
    }

    /// A cursor on the next item.
    pub(crate) fn next(&mut self) -> Result<Option<Cursor<'a>>> {
        if matches!(self.cursor.peek(), b')' | b'}') || self.cursor.is_at_end() {
            return Ok(None);
        }
        let item = self.cursor;
        // Most items are a number, or the number of a node.
        self.cursor.eat_short_number(item.at + usize::from(item.peek() == b'!'));
        self.cursor.skip_item()?;
        if !self.cursor.eat(b',') {
            self.cursor.at = self.cursor.text.len();
        }
        Ok(Some(item))
    }
}

impl Node {
    /// The byte of its first `!`.
    pub(crate) fn start(self) -> usize {
        self.0 as usize
    }

    /// Such as `DILocation`; empty for a tuple.
    pub(crate) fn kind(self, text: &[u8]) -> &[u8] {
        Cursor { text, at: self.start() + 1 }.peek_word()
    }

    pub(crate) fn items(self, text: &[u8]) -> Items<'_> {
        let mut cursor = Cursor { text, at: self.start() + 1 };
        cursor.word();
        cursor.move_to(cursor.at + 1);
        Items { cursor }
    }
}

impl<'a> Cursor<'a> {
    /// Parses a reference to a node, or a node written in place.
    #[inline(always)]
    pub(crate) fn node(&mut self, index: &Index) -> Result<Node> {
        if self.peek() == b'!'
            && let Some(number) = self.short_number(self.at + 1)
            && let Some(start) = index.offset_for_node.get_small(number.value)
        {
            self.at = number.next;
            return Ok(Node(start));
        }
        self.any_node(index)
    }

    fn any_node(&mut self, index: &Index) -> Result<Node> {
        let at = self.at;
        if self.peek() != b'!' || !self.byte(at + 1).is_ascii_digit() {
            return self.node_in_place();
        }
        let name = self.name()?;
        match index.offset_for_node.get(name, self.text) {
            Some(start) => Ok(Node(start)),
            None => refuse(at, format_args!("the metadata `!{}` is not defined", name.show(self.text))),
        }
    }

    pub(crate) fn node_in_place(&mut self) -> Result<Node> {
        self.eat_word("distinct");
        let at = self.at;
        if self.peek() != b'!' {
            return self.expected("metadata");
        }
        self.move_to(self.word_end(at + 1));
        self.skip_brackets()?;
        Ok(Node(at as u32))
    }

    /// The operand of a tuple that stands here.
    pub(crate) fn as_operand(mut self, index: &Index) -> Result<Operand<'a>> {
        Ok(match self.peek() {
            b'!' if let Some(string) = self.as_string() => Operand::String(super::strings::unescape(string)),
            b'!' => Operand::Node(self.node(index)?),
            _ if let Some(number) = self.as_integer() => Operand::Int(number),
            _ if self.peek_word() == b"null" => Operand::Null,
            _ => Operand::Other,
        })
    }

    /// The string that this operand is, with its escapes, if it is one.
    pub(crate) fn as_string(mut self) -> Option<&'a [u8]> {
        // Most operands that are asked are no strings, and must not pay for the message of an error.
        let is_string = self.eat(b'!') && self.peek() == b'"';
        if is_string { self.raw_string().ok() } else { None }
    }

    /// The integer that this operand is, if it is one.
    fn as_integer(mut self) -> Option<i64> {
        self.word().first().filter(|&&letter| letter == b'i')?;
        self.small_integer().or_else(|| Some((self.word() == b"true").into()))
    }

    /// Parses `!kind`.
    #[inline]
    pub(crate) fn attachment_kind(&mut self) -> Result<&'a [u8]> {
        if self.peek() != b'!' {
            return self.expected("attached metadata");
        }
        self.at += 1;
        Ok(self.word())
    }
}
