//! Tokens, read in place. A cursor always rests on the first byte of a token, or at the end of the text.

use std::borrow::Cow;
use std::fmt::Display;

use crate::names::{Name, Span, excerpt};
use crate::{Result, refuse};

/// Whether each byte can be part of a keyword, a number or an unquoted name.
static IS_WORD_BYTE: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < 256 {
        table[byte] = (byte as u8).is_ascii_alphanumeric() || matches!(byte as u8, b'_' | b'.' | b'$' | b'-');
        byte += 1;
    }
    table
};

#[inline(always)]
pub(crate) fn is_word_byte(byte: u8) -> bool {
    IS_WORD_BYTE[usize::from(byte)]
}

#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    pub(crate) text: &'a [u8],
    pub(crate) at: usize,
}

impl<'a> Cursor<'a> {
    /// A cursor on the first token from byte `at` on.
    #[inline]
    pub(crate) fn new(text: &'a [u8], at: usize) -> Self {
        let mut cursor = Self { text, at };
        cursor.move_to(at);
        cursor
    }

    /// The byte at `at`; 0 past the end.
    #[inline(always)]
    pub(crate) fn byte(&self, at: usize) -> u8 {
        self.text.get(at).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub(crate) fn peek(&self) -> u8 {
        self.byte(self.at)
    }

    pub(crate) fn is_at_end(&self) -> bool {
        self.at >= self.text.len()
    }

    /// Moves to the first token from byte `at` on.
    #[inline(always)]
    pub(crate) fn move_to(&mut self, mut at: usize) {
        let mut byte = self.byte(at);
        if byte == b' ' {
            at += 1;
            byte = self.byte(at);
        }
        self.at = if byte <= b' ' || byte == b';' { skip_blanks(self.text, at) } else { at };
    }

    #[inline(always)]
    pub(crate) fn eat(&mut self, byte: u8) -> bool {
        let is_there = self.peek() == byte;
        if is_there {
            self.move_to(self.at + 1);
        }
        is_there
    }

    #[inline(always)]
    pub(crate) fn expect(&mut self, byte: u8) -> Result {
        if self.eat(byte) { Ok(()) } else { Err(self.missing_byte(byte)) }
    }

    #[cold]
    fn missing_byte(&self, byte: u8) -> mir_core::Error {
        self.expected::<()>(format_args!("`{}`", char::from(byte))).unwrap_err()
    }

    /// Eats a comma that continues a list, but not one that starts the attached metadata.
    #[inline]
    pub(crate) fn eat_list_comma(&mut self) -> bool {
        let mut ahead = *self;
        let continues = ahead.eat(b',') && ahead.peek() != b'!';
        if continues {
            self.at = ahead.at;
        }
        continues
    }

    #[inline(always)]
    pub(crate) fn word_end(&self, mut at: usize) -> usize {
        while is_word_byte(self.byte(at)) {
            at += 1;
        }
        at
    }

    /// The word here; empty if the token is none.
    #[inline(always)]
    pub(crate) fn peek_word(&self) -> &'a [u8] {
        &self.text[self.at..self.word_end(self.at)]
    }

    /// Moves past `word`, which was just peeked.
    #[inline(always)]
    pub(crate) fn pass(&mut self, word: &[u8]) {
        self.move_to(self.at + word.len());
    }

    #[inline(always)]
    pub(crate) fn word(&mut self) -> &'a [u8] {
        let word = self.peek_word();
        self.pass(word);
        word
    }

    #[inline(always)]
    pub(crate) fn eat_word(&mut self, word: &str) -> bool {
        let end = self.at + word.len();
        let is_there = self.text.get(self.at..end) == Some(word.as_bytes()) && !is_word_byte(self.byte(end));
        if is_there {
            self.move_to(end);
        }
        is_there
    }

    #[inline(always)]
    pub(crate) fn expect_word(&mut self, word: &str) -> Result {
        if self.eat_word(word) { Ok(()) } else { self.expected(format_args!("`{word}`")) }
    }

    /// The value of up to 19 digits from `start` on, and where they end.
    #[inline(always)]
    pub(crate) fn digits(&self, start: usize) -> Option<(u64, usize)> {
        let (mut value, mut end) = (0u64, start);
        while let digit @ 0..=9 = self.byte(end).wrapping_sub(b'0') {
            value = value.wrapping_mul(10).wrapping_add(digit.into());
            end += 1;
        }
        ((1..=19).contains(&(end - start)) && !is_word_byte(self.byte(end))).then_some((value, end))
    }

    #[inline]
    pub(crate) fn number(&mut self) -> Result<u64> {
        let Some((value, end)) = self.digits(self.at) else { return self.expected("a number of at most 19 digits") };
        self.move_to(end);
        Ok(value)
    }

    /// The number after `align`.
    #[inline]
    pub(crate) fn alignment(&mut self) -> Result<u64> {
        const MAX_ALIGN: u64 = 1 << 30;
        let at = self.at;
        match self.number()? {
            align if align.is_power_of_two() && align <= MAX_ALIGN => Ok(align),
            _ => refuse(at, format_args!("an alignment must be a power of two, up to the limit of {MAX_ALIGN}")),
        }
    }

    /// The name that follows the sigil here.
    #[inline(always)]
    pub(crate) fn name(&mut self) -> Result<Name> {
        self.name_from(self.at + 1)
    }

    #[inline(always)]
    pub(crate) fn name_from(&mut self, start: usize) -> Result<Name> {
        match self.digits(start) {
            Some((number, end)) if number < u32::MAX.into() => {
                self.move_to(end);
                Ok(Name::Number(number as u32))
            }
            _ => self.text_name(start),
        }
    }

    fn text_name(&mut self, start: usize) -> Result<Name> {
        if self.byte(start) == b'"' {
            self.at = start;
            return self.string().map(Name::Text);
        }
        let end = self.word_end(start);
        if end == start {
            return refuse(start, "expected a name");
        }
        self.move_to(end);
        Ok(Name::Text(Span::new(start, end)))
    }

    /// What stands between the quotes here.
    pub(crate) fn string(&mut self) -> Result<Span> {
        if self.peek() != b'"' {
            return self.expected("a string");
        }
        let (start, end) = (self.at + 1, self.closing_quote(self.at)?);
        self.move_to(end + 1);
        Ok(Span::new(start, end))
    }

    pub(crate) fn closing_quote(&self, opening: usize) -> Result<usize> {
        match memchr::memchr(b'"', &self.text[opening + 1..]) {
            Some(length) => Ok(opening + 1 + length),
            None => refuse(opening, "the string has no closing quote"),
        }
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
        let text = match unescape(span.of(self.text)) {
            Cow::Borrowed(bytes) => str::from_utf8(bytes).ok().map(Cow::Borrowed),
            Cow::Owned(bytes) => String::from_utf8(bytes).ok().map(Cow::Owned),
        };
        match text {
            Some(text) if !text.contains('\0') => Ok(text),
            _ => refuse(span.start(), "names and assembly text must be UTF-8 without a null byte"),
        }
    }

    /// The string here, which only describes the program, so that bytes that are no text may be replaced.
    pub(crate) fn lossy_string(&mut self) -> Result<String> {
        Ok(String::from_utf8_lossy(&unescape(self.raw_string()?)).replace('\0', "\u{fffd}"))
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn expected<T>(&self, what: impl Display) -> Result<T> {
        if self.is_at_end() {
            return refuse(self.text.len(), format_args!("expected {what}, but the file ends"));
        }
        let has_word = is_word_byte(self.peek()) || matches!(self.peek(), b'%' | b'@' | b'!' | b'#' | 0x80..);
        let end = if has_word { self.word_end(self.at + 1) } else { self.at + 1 };
        refuse(self.at, format_args!("expected {what}, found `{}`", excerpt(&self.text[self.at..end])))
    }
}

fn skip_blanks(text: &[u8], mut at: usize) -> usize {
    loop {
        match text.get(at) {
            Some(b' ' | b'\n' | b'\r' | b'\t') => at += 1,
            Some(b';') => at = line_end(text, at),
            _ => return at,
        }
    }
}

#[inline(never)]
pub(super) fn line_end(text: &[u8], at: usize) -> usize {
    memchr::memchr2(b'\n', b'\r', &text[at..]).map_or(text.len(), |length| at + length)
}

/// The bytes that a string spells with `\\` and `\XX`.
pub(crate) fn unescape(raw: &[u8]) -> Cow<'_, [u8]> {
    if !raw.contains(&b'\\') {
        return Cow::Borrowed(raw);
    }
    let hex = |byte: &u8| char::from(*byte).to_digit(16);
    let (mut bytes, mut rest) = (Vec::with_capacity(raw.len()), raw);
    loop {
        let (byte, length) = match rest {
            [] => return Cow::Owned(bytes),
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] if let (Some(high), Some(low)) = (hex(high), hex(low)) => {
                ((high * 16 + low) as u8, 3)
            }
            [byte, ..] => (*byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}
