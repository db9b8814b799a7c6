//! The small pieces that all printers write: strings, names and lists.

use std::fmt::{self, Display, Write};

use super::lexer::{is_name_byte, is_word_byte};
use crate::saved::{self, Words};

/// Appends formatted text to a `String`.
macro_rules! put {
    ($out:expr, $($format:tt)*) => {{
        use std::fmt::Write;
        write!($out, $($format)*).expect("a string accepts any text")
    }};
}
pub(super) use put;

/// Bytes in quotes. All but printable ASCII is escaped, so no name can act on a terminal or break a line.
pub(super) fn quoted(bytes: &(impl AsRef<[u8]> + ?Sized)) -> impl Display {
    fmt::from_fn(move |out| {
        out.write_char('"')?;
        for &byte in bytes.as_ref() {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => out.write_char(byte.into())?,
                _ => write!(out, "\\{byte:02X}")?,
            }
        }
        out.write_char('"')
    })
}

fn quoted_unless(is_plain: bool, text: &str) -> impl Display {
    fmt::from_fn(move |out| if is_plain && !text.is_empty() { out.write_str(text) } else { quoted(text).fmt(out) })
}

/// A name that stands alone, in quotes if it needs them.
pub(super) fn word(text: &str) -> impl Display {
    quoted_unless(text.bytes().all(is_word_byte), text)
}

/// A name after `@`, `&` or `$`, in quotes if it needs them.
pub(super) fn named(sigil: char, text: &str) -> impl Display {
    fmt::from_fn(move |out| write!(out, "{sigil}{}", quoted_unless(text.bytes().all(is_name_byte), text)))
}

/// ` + 8`, ` - 8` or nothing.
pub(super) fn offset(offset: impl Into<i64>) -> impl Display {
    let offset = offset.into();
    fmt::from_fn(move |out| match offset {
        0 => Ok(()),
        _ => write!(out, " {} {}", if offset < 0 { '-' } else { '+' }, offset.unsigned_abs()),
    })
}

pub(super) fn line(saved::Line { file, line, column, scope }: saved::Line) -> impl Display {
    fmt::from_fn(move |out| {
        write!(out, "{file}:{line}:{column}")?;
        scope.map_or(Ok(()), |scope| write!(out, " scope #{scope}"))
    })
}

pub(super) fn alignment(log2: u8) -> u64 {
    1 << log2.min(63)
}

pub(super) fn joined(items: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    let mut text = String::new();
    for (index, item) in items.into_iter().enumerate() {
        put!(text, "{}{item}", if index == 0 { "" } else { separator });
    }
    text
}

/// Items with commas between them, of which those with their default value are left out.
#[derive(Default)]
pub(super) struct List {
    pub(super) text: String,
}

impl List {
    pub(super) fn item(&mut self, item: impl Display) -> &mut Self {
        let comma = if self.text.is_empty() { "" } else { ", " };
        put!(self.text, "{comma}{item}");
        self
    }

    pub(super) fn when(&mut self, holds: bool, item: impl Display) -> &mut Self {
        if holds { self.item(item) } else { self }
    }

    pub(super) fn unless_default<T: Display + Default + PartialEq>(&mut self, item: T) -> &mut Self {
        self.when(!saved::is_default(&item), item)
    }

    pub(super) fn keyed(&mut self, key: &str, value: Option<impl Display>) -> &mut Self {
        match value {
            Some(value) => self.item(format_args!("{key} {value}")),
            None => self,
        }
    }

    pub(super) fn flags<T: bitflags::Flags + Copy>(&mut self, flags: Words<T>) -> &mut Self {
        flags.iter().fold(self, Self::item)
    }
}

/// Writes the line `key: value`, if there is a value.
pub(super) fn entry(out: &mut String, key: impl Display, value: Option<impl Display>) {
    if let Some(value) = value {
        put!(out, "{key}: {value}\n");
    }
}

/// `value`, unless it is its type's default.
pub(super) fn given<T: Default + PartialEq>(value: &T) -> Option<&T> {
    (!saved::is_default(value)).then_some(value)
}
