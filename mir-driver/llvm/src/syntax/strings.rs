//! Strings, and their escapes.

use std::borrow::Cow;

use super::cursor::Cursor;
use crate::Result;
use crate::names::{Span, as_lossy_text, as_text};

impl<'a> Cursor<'a> {
    /// What stands between the quotes here.
    pub(crate) fn string(&mut self) -> Result<Span> {
        if self.peek() != b'"' {
            return self.expected("a string");
        }
        let (start, end) = (self.at + 1, self.closing_quote(self.at)?);
        self.move_to(end + 1);
        Ok(Span::new(start, end))
    }

    /// The string here, with its escapes.
    pub(crate) fn raw_string(&mut self) -> Result<&'a [u8]> {
        Ok(self.string()?.of(self.text))
    }

    /// The string here, which is a name or assembly text.
    pub(crate) fn text_string(&mut self) -> Result<String> {
        let span = self.string()?;
        Ok(self.decode(span)?.into_owned())
    }

    /// The text that `span` spells.
    pub(crate) fn decode(&self, span: Span) -> Result<Cow<'a, str>> {
        let raw = span.of(self.text);
        // One search rules out both an escape and a null byte, for nearly every name.
        if memchr::memchr2(b'\\', 0, raw).is_none()
            && let Ok(text) = str::from_utf8(raw)
        {
            return Ok(Cow::Borrowed(text));
        }
        Ok(Cow::Owned(as_text(&unescape(raw), span.start())?.into()))
    }

    /// The string here, which only describes the program, so that bytes that are no text may be replaced.
    pub(crate) fn lossy_string(&mut self) -> Result<String> {
        Ok(as_lossy_text(&unescape(self.raw_string()?)))
    }
}

/// The bytes that a string spells with `\\` and `\XX`.
pub(super) fn unescape(raw: &[u8]) -> Cow<'_, [u8]> {
    let Some(mut plain) = memchr::memchr(b'\\', raw) else { return Cow::Borrowed(raw) };
    let hex = |byte: &u8| char::from(*byte).to_digit(16);
    let (mut bytes, mut rest) = (Vec::with_capacity(raw.len()), raw);
    loop {
        bytes.extend_from_slice(&rest[..plain]);
        let (byte, length) = match &rest[plain..] {
            [] => return Cow::Owned(bytes),
            [_, b'\\', ..] => (b'\\', 2),
            [_, high, low, ..] if let (Some(high), Some(low)) = (hex(high), hex(low)) => ((high * 16 + low) as u8, 3),
            _ => (b'\\', 1),
        };
        bytes.push(byte);
        rest = &rest[plain + length..];
        plain = rest.iter().position(|&byte| byte == b'\\').unwrap_or(rest.len());
    }
}
