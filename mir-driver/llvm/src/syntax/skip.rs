//! Passing over text without parsing it. This is most of the serial scan, so it looks at many bytes at once.

use super::cursor::{Cursor, is_word_byte, line_end};
use crate::{Result, refuse};

const CHUNK: usize = 16;

/// The first of `open`, `close`, a quote and a semicolon from `at` on.
#[inline(always)]
fn find_delimiter(text: &[u8], mut at: usize, open: u8, close: u8) -> Option<usize> {
    let is_delimiter = |byte: u8| (byte == open) | (byte == close) | (byte == b'"') | (byte == b';');
    // The compiler turns each chunk into a few vector instructions.
    while let Some(chunk) = text[at..].first_chunk::<CHUNK>() {
        let mut marks = [0; CHUNK];
        for index in 0..CHUNK {
            marks[index] = if is_delimiter(chunk[index]) { 0xff } else { 0 };
        }
        let marks = u128::from_le_bytes(marks);
        if marks != 0 {
            return Some(at + marks.trailing_zeros() as usize / 8);
        }
        at += CHUNK;
    }
    text[at..].iter().position(|&byte| is_delimiter(byte)).map(|length| at + length)
}

impl Cursor<'_> {
    /// Moves past the bracket here and the one that closes it.
    ///
    /// Only brackets of the same kind are counted, as the others nest properly in any file that will parse. Strings
    /// and comments are jumped over, since they may hold any bracket.
    pub(crate) fn skip_brackets(&mut self) -> Result {
        let open = self.peek();
        let close = match open {
            b'(' => b')',
            b'[' => b']',
            b'{' => b'}',
            b'<' => b'>',
            _ => return self.expected("an opening bracket"),
        };
        let (mut at, mut depth) = (self.at + 1, 1usize);
        while depth != 0 {
            let Some(found) = find_delimiter(self.text, at, open, close) else {
                return self.unclosed(close);
            };
            at = found + 1;
            match self.text[found] {
                b'"' => at = self.closing_quote(found)? + 1,
                b';' => at = line_end(self.text, found),
                byte if byte == open => depth += 1,
                _ => depth -= 1,
            }
        }
        self.move_to(at);
        Ok(())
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
