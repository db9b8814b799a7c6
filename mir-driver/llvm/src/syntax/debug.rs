//! The [view](crate::debug::view) of debug metadata that is text.

use mir_core::Type;

use super::cursor::Cursor;
use super::strings::unescape;
use crate::debug::numbers;
use crate::debug::view::{Field, FieldValue, Kind, Place};
use crate::metadata::Node;
use crate::outline::index::Index;
use crate::{Result, refuse};

/// The nodes that may become entries. One may stand within another, or in a body, so the whole text is searched. What
/// only looks like one, in a string or a comment, is never named and does no harm.
pub(crate) fn nodes(text: &[u8]) -> Vec<(Node, Kind)> {
    let starts = memchr::memmem::find_iter(text, "!DI").filter(|&at| !text[at..].starts_with(b"!DILocation"));
    let nodes = starts.map(|at| Node(at as u32)).map(|node| (node, Kind::named(node.kind(text))));
    nodes.filter(|(_, kind)| kind.is_listed()).collect()
}

/// A cursor within the brackets of `node`.
fn inside(node: Node, text: &[u8]) -> Result<Cursor<'_>> {
    let mut cursor = Cursor { text, at: node.start() + 1 };
    cursor.word();
    cursor.expect(b'(').map(|()| cursor)
}

pub(crate) fn fields<'a>(node: Node, text: &'a [u8], index: &Index, out: &mut Vec<(Field, FieldValue<'a>)>) -> Result {
    out.clear();
    let mut cursor = inside(node, text)?;
    while cursor.peek() != b')' {
        let field = Field::named(cursor.word());
        cursor.expect(b':')?;
        match field {
            Field::Other => cursor.skip_item()?,
            _ => out.push((field, cursor.field_value(index)?)),
        }
        if cursor.peek() != b')' {
            cursor.expect(b',')?;
        }
    }
    Ok(())
}

pub(crate) fn expression(node: Node, text: &[u8], words: &mut Vec<u64>) -> Result {
    if Kind::named(node.kind(text)) != Kind::Expression {
        return refuse(node.start(), "this metadata is used as a `DIExpression`, but is none");
    }
    words.clear();
    let mut cursor = inside(node, text)?;
    while cursor.peek() != b')' {
        let Some(word) = cursor.numeral().or_else(|| cursor.named_number().map(i128::from)) else {
            return cursor.expected("an operation or a number");
        };
        words.push(word as u64);
        if cursor.peek() != b')' {
            cursor.expect(b',')?;
        }
    }
    Ok(())
}

#[inline(always)]
pub(crate) fn place(location: Node, text: &[u8], index: &Index) -> Result<Place> {
    usual_place(location, text, index).map_or_else(|| any_place(location, text, index), Ok)
}

/// The place of `location`, if that is spelt as LLVM does.
#[inline(always)]
fn usual_place(location: Node, text: &[u8], index: &Index) -> Option<Place> {
    let mut cursor = Cursor { text, at: location.start() };
    cursor.eat_phrase("!DILocation(line: ").then_some(())?;
    let line = cursor.eat_short_number(cursor.at)?;
    let column = if cursor.eat_phrase(", column: ") { cursor.eat_short_number(cursor.at)? } else { 0 };
    cursor.eat_phrase(", scope: ").then_some(())?;
    let scope = cursor.node(index).ok()?;
    let inlined_at = if cursor.eat_phrase(", inlinedAt: ") { Some(cursor.node(index).ok()?) } else { None };
    (cursor.peek() == b')').then_some(Place { line, column, scope, inlined_at })
}

#[inline(never)]
fn any_place(location: Node, text: &[u8], index: &Index) -> Result<Place> {
    if Kind::named(location.kind(text)) != Kind::Location {
        return refuse(location.start(), "this metadata is used as a `DILocation`, but is none");
    }
    let mut all = Vec::new();
    fields(location, text, index, &mut all)?;
    let (mut line, mut column, mut scope, mut inlined_at) = (0, 0, None, None);
    for field in all {
        match field {
            (Field::Line, FieldValue::Int(number)) => line = number as u32,
            (Field::Column, FieldValue::Int(number)) => column = number as u32,
            (Field::Scope, FieldValue::Node(node)) => scope = Some(node),
            (Field::InlinedAt, FieldValue::Node(node)) => inlined_at = Some(node),
            (_, FieldValue::Null) => {}
            _ => return refuse(location.start(), "a field of this location is of the wrong kind"),
        }
    }
    match scope {
        Some(scope) => Ok(Place { line, column, scope, inlined_at }),
        None => refuse(location.start(), "this location has no `scope`"),
    }
}

impl<'a> Cursor<'a> {
    fn field_value(&mut self, index: &Index) -> Result<FieldValue<'a>> {
        Ok(match self.peek() {
            b'!' if self.byte(self.at + 1) != b'"' => FieldValue::Node(self.node(index)?),
            b'!' | b'"' => {
                self.eat(b'!');
                FieldValue::String(unescape(self.raw_string()?))
            }
            _ if let Some(number) = self.numeral() => FieldValue::Int(number),
            _ if self.eat_word("null") => FieldValue::Null,
            _ if self.peek_word() == b"distinct" => FieldValue::Node(self.node(index)?),
            _ if let Some(bits) = self.flag_words() => FieldValue::Int(bits.into()),
            _ => {
                let mut constant = *self;
                self.skip_item()?;
                constant.wrapped_constant(index).unwrap_or(FieldValue::Other)
            }
        })
    }

    /// A decimal integer of up to 128 bits, or a truth value.
    fn numeral(&mut self) -> Option<i128> {
        if let Some(number) = self.eat_short_number(self.at) {
            return Some(number.into());
        }
        let word = self.peek_word();
        let number = match word {
            b"true" => 1,
            b"false" => 0,
            [b'-', ..] => str::from_utf8(word).ok()?.parse().ok()?,
            [b'0'..=b'9', ..] => str::from_utf8(word).ok()?.parse::<u128>().ok()? as i128,
            _ => return None,
        };
        self.pass(word);
        Some(number)
    }

    fn named_number(&mut self) -> Option<u32> {
        let word = self.peek_word();
        numbers::of_word(str::from_utf8(word).ok()?).inspect(|_| self.pass(word))
    }

    /// A named number, or several with `|` between them.
    fn flag_words(&mut self) -> Option<u32> {
        let mut bits = self.named_number()?;
        while self.eat(b'|') {
            bits |= self.named_number().or_else(|| Some(self.numeral()? as u32))?;
        }
        Some(bits)
    }

    /// A constant with its type.
    fn wrapped_constant(&mut self, index: &Index) -> Option<FieldValue<'a>> {
        let ty = match self.word() {
            [b'i', b'0'..=b'9', ..] => return self.numeral().map(FieldValue::Int),
            b"ptr" if self.peek() == b'@' => {
                let global = index.global_for_name.get(self.name().ok()?, self.text)?;
                return index.globals[global as usize].symbol.map(FieldValue::Symbol);
            }
            b"float" => Type::F32,
            b"double" => Type::F64,
            _ => return None,
        };
        let bytes = self.float(ty).ok()?.bytes(ty);
        Some(FieldValue::Int(bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | i128::from(byte))))
    }
}
