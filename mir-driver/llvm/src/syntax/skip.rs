//! Passing over text without parsing it. This is most of the serial scan, so it looks at many bytes at once.

use super::cursor::{Cursor, bytes_at, is_word_byte};
use crate::{Result, refuse};

const CHUNK: usize = 16;

/// The first byte from `at` on that `is_wanted`; the end of the text if there is none.
///
/// The compiler turns each chunk into a few vector instructions, if `is_wanted` has no branch. For the few bytes that
/// most searches cover, that beats a call of `memchr`.
#[inline(always)]
fn find(text: &[u8], mut at: usize, is_wanted: impl Fn(u8) -> bool) -> usize {
    while let Some(chunk) = bytes_at(text, at, CHUNK) {
        let marks = u128::from_le_bytes(std::array::from_fn(|index| if is_wanted(chunk[index]) { 0xff } else { 0 }));
        if marks != 0 {
            return at + marks.trailing_zeros() as usize / 8;
        }
        at += CHUNK;
    }
    find_near_end(text, at, &is_wanted)
}

#[cold]
fn find_near_end(text: &[u8], at: usize, is_wanted: &dyn Fn(u8) -> bool) -> usize {
    (at..text.len()).find(|&place| is_wanted(text[place])).unwrap_or(text.len().max(at))
}

/// The end of the word from `at` on.
pub(super) fn word_end(text: &[u8], mut at: usize) -> usize {
    while let Some(chunk) = bytes_at(text, at, CHUNK) {
        if let Some(length) = chunk.iter().position(|&byte| !is_word_byte(byte)) {
            return at + length;
        }
        at += CHUNK;
    }
    find_near_end(text, at, &|byte| !is_word_byte(byte))
}

#[inline(always)]
fn line_end(text: &[u8], at: usize) -> usize {
    find(text, at, |byte| (byte == b'\n') | (byte == b'\r'))
}

/// The first byte from `at` on that is no blank, and in no comment.
#[inline(never)]
pub(super) fn skip_blanks(text: &[u8], mut at: usize) -> usize {
    // LLVM pads each label with many spaces, so they are taken eight at a time.
    const ALL_SPACES: u64 = u64::from_le_bytes([b' '; 8]);
    loop {
        match text.get(at) {
            Some(b'\n' | b'\r' | b'\t') => at += 1,
            Some(b' ') => {
                at += 1;
                while let Some(&bytes) = bytes_at(text, at, 8).and_then(<[u8]>::first_chunk) {
                    let others = u64::from_le_bytes(bytes) ^ ALL_SPACES;
                    if others != 0 {
                        at += others.trailing_zeros() as usize / 8;
                        break;
                    }
                    at += 8;
                }
            }
            Some(b';') => at = line_end(text, at),
            _ => return at,
        }
    }
}

impl Cursor<'_> {
    /// Moves past the bracket here and the one that closes it.
    ///
    /// Only brackets of the same kind are counted, as the others nest properly in any file that will parse. Strings
    /// and comments are jumped over, since they may hold any bracket.
    pub(crate) fn skip_brackets(&mut self) -> Result {
        match self.peek() {
            b'(' => self.skip_pair::<b'(', b')'>(),
            b'[' => self.skip_pair::<b'[', b']'>(),
            b'{' => self.skip_pair::<b'{', b'}'>(),
            b'<' => self.skip_pair::<b'<', b'>'>(),
            _ => self.expected("an opening bracket"),
        }
    }

    #[inline(always)]
    fn skip_pair<const OPEN: u8, const CLOSE: u8>(&mut self) -> Result {
        let is_delimiter = |byte: u8| (byte == OPEN) | (byte == CLOSE) | (byte == b'"') | (byte == b';');
        let (text, mut at, mut depth) = (self.text, self.at + 1, 1usize);
        while depth != 0 {
            let found = find(text, at, is_delimiter);
            at = found + 1;
            match text.get(found) {
                None => return self.unclosed(CLOSE),
                Some(b'"') => at = self.closing_quote(found)? + 1,
                Some(b';') => at = line_end(text, found),
                Some(&byte) if byte == OPEN => depth += 1,
                Some(_) => depth -= 1,
            }
        }
        self.move_to(at);
        Ok(())
    }

    /// As [`Self::skip_brackets`], for the braces of a function's body.
    ///
    /// Each block has a comment, but few comments hold a brace or a quote. So only those are searched for, and then a
    /// look back along the line tells whether one stands in a comment.
    pub(crate) fn skip_body(&mut self) -> Result {
        let (text, mut at, mut depth) = (self.text, self.at + 1, 1usize);
        while depth != 0 {
            let Some(length) = memchr::memchr3(b'{', b'}', b'"', &text[at..]) else { return self.unclosed(b'}') };
            let (passed, found) = (&text[at..at + length], at + length);
            let is_in_comment = memchr::memrchr3(b';', b'\n', b'\r', passed).is_some_and(|last| passed[last] == b';');
            at = found + 1;
            match text[found] {
                _ if is_in_comment => at = line_end(text, found),
                b'"' => at = self.closing_quote(found)? + 1,
                b'{' => depth += 1,
                _ => depth -= 1,
            }
        }
        self.move_to(at);
        Ok(())
    }

    #[inline]
    pub(super) fn closing_quote(&self, opening: usize) -> Result<usize> {
        match find(self.text, opening + 1, |byte| byte == b'"') {
            closing if closing < self.text.len() => Ok(closing),
            _ => refuse(opening, "the string has no closing quote"),
        }
    }

    #[cold]
    fn unclosed(&self, close: u8) -> Result {
        let (open, close) = (char::from(self.peek()), char::from(close));
        refuse(self.at, format_args!("the file ends before the `{close}` that closes this `{open}`"))
    }

    /// Moves past one token, or one pair of brackets with all that it holds.
    pub(crate) fn skip_token(&mut self) -> Result {
        match self.peek() {
            b'(' | b'[' | b'{' | b'<' => return self.skip_brackets(),
            b'"' => drop(self.string()?),
            b'%' | b'@' | b'$' => drop(self.name()?),
            b'!' | b'#' | b'^' => self.move_to(self.word_end(self.at + 1)),
            b',' | b'=' | b':' | b'|' | b'*' | b'+' => self.move_to(self.at + 1),
            byte if is_word_byte(byte) => drop(self.word()),
            _ => return self.expected("LLVM IR"),
        }
        Ok(())
    }

    /// Moves to the comma or the bracket that ends an item of a list.
    pub(crate) fn skip_item(&mut self) -> Result {
        while !matches!(self.peek(), b',' | b')' | b'}' | b']') {
            self.skip_token()?;
        }
        Ok(())
    }
}
