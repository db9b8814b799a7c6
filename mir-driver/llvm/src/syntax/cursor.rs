//! Tokens, read in place. A cursor always rests on the first byte of a token, or at the end of the text.
//!
//! Any blanks and comments may stand between two tokens, but LLVM itself writes nothing, one space, or a line end and
//! two spaces. So each method first tries those on a [window](Cursor::window) of a few bytes, which takes one check of
//! bounds, and leaves every other spelling to a function that is not inlined. Both ways give the same result.

use std::fmt::Display;

use super::skip::{skip_blanks, word_end};
use crate::names::{Name, Span, excerpt};
use crate::{Result, refuse};

const STARTS_TOKEN: u8 = 1;
const IS_IN_WORD: u8 = 2;

static CLASSES_OF_BYTE: [u8; 256] = {
    let (mut table, mut index) = ([0; 256], 0);
    while index < 256 {
        let byte = index as u8;
        if byte > b' ' && byte != b';' {
            table[index] |= STARTS_TOKEN;
        }
        if byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | b'-') {
            table[index] |= IS_IN_WORD;
        }
        index += 1;
    }
    table
};

/// Whether `byte` can be part of a keyword, a number or an unquoted name.
#[inline(always)]
pub(crate) fn is_word_byte(byte: u8) -> bool {
    CLASSES_OF_BYTE[usize::from(byte)] & IS_IN_WORD != 0
}

/// Whether `byte` is no blank, and starts no comment.
#[inline(always)]
pub(super) fn starts_token(byte: u8) -> bool {
    CLASSES_OF_BYTE[usize::from(byte)] & STARTS_TOKEN != 0
}

/// The `length` bytes of `text` from `at` on, if it has that many.
#[inline(always)]
pub(super) fn bytes_at(text: &[u8], at: usize, length: usize) -> Option<&[u8]> {
    // A text is shorter than 4 GiB. Saying so spares the check that the sum does not overflow.
    let at = at as u32 as usize;
    text.get(at..at + length)
}

/// The most digits in a [short number](Cursor::short_number).
const MAX_SHORT_DIGITS: usize = 8;

/// A number, and the place of the token that follows it.
#[derive(Clone, Copy)]
pub(crate) struct ShortNumber {
    pub(crate) value: u32,
    pub(crate) next: usize,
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

    /// The `N` bytes from `at` on; none near the end of the text.
    #[inline(always)]
    pub(crate) fn window<const N: usize>(&self, at: usize) -> Option<&'a [u8; N]> {
        bytes_at(self.text, at, N)?.first_chunk()
    }

    #[inline(always)]
    pub(crate) fn starts_with(&self, bytes: &str) -> bool {
        bytes_at(self.text, self.at, bytes.len()) == Some(bytes.as_bytes())
    }

    /// Moves to the first token from byte `at` on.
    #[inline(always)]
    pub(crate) fn move_to(&mut self, at: usize) {
        self.at = match self.window(at) {
            Some(&[first, _]) if starts_token(first) => at,
            Some(&[b' ', second]) if starts_token(second) => at + 1,
            _ => skip_blanks(self.text, at),
        };
    }

    #[inline(always)]
    pub(crate) fn eat(&mut self, byte: u8) -> bool {
        match self.window::<3>(self.at) {
            Some(&[first, ..]) if first != byte => return false,
            Some(&[_, b' ', third]) if starts_token(third) => self.at += 2,
            Some(&[_, second, _]) if starts_token(second) => self.at += 1,
            _ if self.peek() != byte => return false,
            _ => self.at = skip_blanks(self.text, self.at + 1),
        }
        true
    }

    /// Eats several tokens at once, if they are spelt exactly as `phrase`, which ends in a space.
    ///
    /// This is a short cut: if it fails, the same tokens may still be there, with other blanks between them.
    #[inline(always)]
    pub(crate) fn eat_phrase(&mut self, phrase: &str) -> bool {
        let ahead = bytes_at(self.text, self.at, phrase.len() + 1).and_then(<[u8]>::split_last);
        let is_there = ahead.is_some_and(|(&next, spelt)| spelt == phrase.as_bytes() && starts_token(next));
        if is_there {
            self.at += phrase.len();
        }
        is_there
    }

    /// As [`Self::eat_phrase`], for a `phrase` that ends in the sigil of a name. The cursor stays on that.
    #[inline(always)]
    pub(crate) fn eat_up_to_sigil(&mut self, phrase: &str) -> bool {
        let is_there = self.starts_with(phrase);
        if is_there {
            self.at += phrase.len() - 1;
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
    #[inline(always)]
    pub(crate) fn eat_list_comma(&mut self) -> bool {
        let mut ahead = *self;
        let continues = ahead.eat(b',') && ahead.peek() != b'!';
        if continues {
            self.at = ahead.at;
        }
        continues
    }

    #[inline(always)]
    pub(crate) fn word_end(&self, at: usize) -> usize {
        word_end(self.text, at)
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
        match bytes_at(self.text, self.at, word.len() + 2).map(|ahead| ahead.split_at(word.len())) {
            Some((spelt, _)) if spelt != word.as_bytes() => false,
            Some((_, &[b' ', next])) if starts_token(next) => {
                self.at += word.len() + 1;
                true
            }
            _ => self.eat_word_however_spaced(word),
        }
    }

    #[inline(never)]
    fn eat_word_however_spaced(&mut self, word: &str) -> bool {
        let is_there = self.peek_word() == word.as_bytes();
        if is_there {
            self.pass(word.as_bytes());
        }
        is_there
    }

    #[inline(always)]
    pub(crate) fn expect_word(&mut self, word: &str) -> Result {
        if self.eat_word(word) { Ok(()) } else { self.missing_word(word) }
    }

    #[cold]
    fn missing_word(&self, word: &str) -> Result {
        self.expected(format_args!("`{word}`"))
    }

    /// The word from `start` on, if it is a number of a few digits, as nearly all are.
    #[inline(always)]
    pub(crate) fn short_number(&self, start: usize) -> Option<ShortNumber> {
        let window = self.window::<{ MAX_SHORT_DIGITS + 4 }>(start)?;
        let digit = |index: usize| Some(u32::from(window[index]).wrapping_sub(b'0'.into())).filter(|&digit| digit < 10);
        let (mut value, mut length) = (digit(0)?, 1);
        while length < MAX_SHORT_DIGITS
            && let Some(digit) = digit(length)
        {
            value = value * 10 + digit;
            length += 1;
        }
        let end = start + length;
        let next = match window[length..] {
            [b',', ..] => end,
            [b' ', next, ..] if starts_token(next) => end + 1,
            [b'\n', b' ', b' ', next, ..] if starts_token(next) => end + 3,
            [b')', ..] => end,
            [byte, ..] if is_word_byte(byte) => return None,
            _ => skip_blanks(self.text, end),
        };
        Some(ShortNumber { value, next })
    }

    /// Moves past the [short number](Self::short_number) from `start` on, if there is one.
    #[inline(always)]
    pub(crate) fn eat_short_number(&mut self, start: usize) -> Option<u32> {
        let number = self.short_number(start)?;
        self.at = number.next;
        Some(number.value)
    }

    /// The value of up to 19 digits from `start` on, and where they end.
    pub(crate) fn digits(&self, start: usize) -> Option<(u64, usize)> {
        let (mut value, mut end) = (0u64, start);
        while let digit @ 0..=9 = self.byte(end).wrapping_sub(b'0') {
            value = value.wrapping_mul(10).wrapping_add(digit.into());
            end += 1;
        }
        ((1..=19).contains(&(end - start)) && !is_word_byte(self.byte(end))).then_some((value, end))
    }

    /// Moves past the word from `start` on, if it is a number of up to 19 digits.
    pub(crate) fn eat_digits(&mut self, start: usize) -> Option<u64> {
        self.eat_short_number(start).map(u64::from).or_else(|| {
            let (value, end) = self.digits(start)?;
            self.move_to(end);
            Some(value)
        })
    }

    pub(crate) fn number(&mut self) -> Result<u64> {
        self.eat_digits(self.at).map_or_else(|| self.expected("a number of at most 19 digits"), Ok)
    }

    /// The number after `align`.
    #[inline(always)]
    pub(crate) fn alignment(&mut self) -> Result<u64> {
        match self.short_number(self.at) {
            Some(ShortNumber { value, next }) if value.is_power_of_two() => {
                self.at = next;
                Ok(value.into())
            }
            _ => self.large_alignment(),
        }
    }

    #[cold]
    fn large_alignment(&mut self) -> Result<u64> {
        let at = self.at;
        match self.number()? {
            align if align.is_power_of_two() && align <= crate::MAX_ALIGN => Ok(align),
            _ => refuse(at, crate::BAD_ALIGNMENT),
        }
    }

    /// The name that follows the sigil here.
    #[inline(always)]
    pub(crate) fn name(&mut self) -> Result<Name> {
        self.name_from(self.at + 1)
    }

    #[inline(always)]
    pub(crate) fn name_from(&mut self, start: usize) -> Result<Name> {
        match self.eat_short_number(start) {
            Some(number) => Ok(Name::Number(number)),
            None => self.long_name(start),
        }
    }

    fn long_name(&mut self, start: usize) -> Result<Name> {
        match self.byte(start) {
            b'"' => {
                self.at = start;
                return self.string().map(Name::Text);
            }
            b'0'..=b'9'
                if let Some((number, end)) = self.digits(start).filter(|&(number, _)| number < u32::MAX.into()) =>
            {
                self.move_to(end);
                return Ok(Name::Number(number as u32));
            }
            _ => {}
        }
        let end = self.word_end(start);
        if end == start {
            return refuse(start, "expected a name");
        }
        self.move_to(end);
        Ok(Name::Text(Span::new(start, end)))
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
