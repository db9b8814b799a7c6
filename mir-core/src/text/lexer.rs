//! Splits a `.mir` file into tokens. Line ends are tokens; other spacing and `;` comments are not.

use super::content_start;
use crate::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A keyword, a name or a number.
    Word,
    /// Text in quotes, still escaped.
    Quoted,
    /// `%` and a word.
    Local,
    /// `@` and a name, which may be in quotes.
    Symbol,
    /// `&` and a name, which may be in quotes.
    Library,
    /// `$` and a name, which may be in quotes.
    Register,
    Punctuation,
    LineEnd,
    FileEnd,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub(super) kind: Kind,
    pub(super) start: u32,
    pub(super) end: u32,
}

pub(super) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.')
}

pub(super) fn is_word_byte(byte: u8) -> bool {
    is_name_byte(byte) || byte == b'-'
}

/// The tokens of `text`. They end with a line end and the file's end, and no line is empty.
pub(super) fn tokens(text: &str) -> Result<Vec<Token>, Error> {
    let size = u32::try_from(text.len()).map_err(|_| Error::input("a .mir file has less than 4 GiB").at_offset(0))?;
    let bytes = text.as_bytes();
    // Each of these gives the end of what starts at a byte.
    let skip = |from: usize, takes: fn(u8) -> bool| from + bytes[from..].iter().take_while(|&&b| takes(b)).count();
    let quoted_end = |open: usize| {
        let close = skip(open + 1, |byte| !matches!(byte, b'"' | b'\n'));
        let unclosed = || Error::input("this string is not closed on its line").at_offset(open);
        (bytes.get(close) == Some(&b'"')).then_some(close + 1).ok_or_else(unclosed)
    };
    let name_end = |from| if bytes.get(from) == Some(&b'"') { quoted_end(from) } else { Ok(skip(from, is_name_byte)) };

    let mut tokens = Vec::<Token>::new();
    let mut start = content_start(text);
    while let Some(&byte) = bytes.get(start) {
        let (kind, end) = match byte {
            b' ' | b'\t' | b'\x0c' => (None, start + 1),
            b';' => (None, skip(start, |byte| !matches!(byte, b'\n' | b'\r'))),
            b'\n' | b'\r' => {
                let line_has_tokens = tokens.last().is_some_and(|last| last.kind != Kind::LineEnd);
                (line_has_tokens.then_some(Kind::LineEnd), start + 1)
            }
            b'"' => (Some(Kind::Quoted), quoted_end(start)?),
            b'%' => (Some(Kind::Local), skip(start + 1, is_word_byte)),
            b'@' => (Some(Kind::Symbol), name_end(start + 1)?),
            b'&' => (Some(Kind::Library), name_end(start + 1)?),
            b'$' => (Some(Kind::Register), name_end(start + 1)?),
            _ if matches!(bytes[start..], [b'-', b'>', ..] | [b':', b':', ..]) => (Some(Kind::Punctuation), start + 2),
            _ if is_word_byte(byte) => (Some(Kind::Word), skip(start, is_word_byte)),
            _ if b"()[]{}:,=+#".contains(&byte) => (Some(Kind::Punctuation), start + 1),
            _ => {
                let found = text[start..].chars().next().unwrap_or_default();
                return Err(Error::input(format!("unexpected character {found:?}; a name that has it goes in quotes"))
                    .at_offset(start));
            }
        };
        tokens.extend(kind.map(|kind| Token { kind, start: start as u32, end: end as u32 }));
        start = end;
    }
    if tokens.last().is_some_and(|last| last.kind != Kind::LineEnd) {
        tokens.push(Token { kind: Kind::LineEnd, start: size, end: size });
    }
    tokens.push(Token { kind: Kind::FileEnd, start: size, end: size });
    Ok(tokens)
}
