//! The cursor over tokens, with the pieces that all parts of the grammar read: words, numbers, strings and lists.

use rustc_hash::FxHashMap;

use super::lexer::{Kind, Token, tokens};
use crate::Error;
use crate::saved::{self, Spelling, Word, Words, byte_of_digits};

pub(super) type Parsed<T = ()> = Result<T, Error>;

/// Gives numbers to a function's named registers or blocks, above all that it spells as numbers.
#[derive(Default)]
pub(super) struct Numbering<'a> {
    next: u32,
    number_for_name: FxHashMap<&'a str, u32>,
}

impl<'a> Numbering<'a> {
    /// If `name` is a number, keeps it from being given to a name.
    pub(super) fn avoid(&mut self, name: &str) {
        self.next = name.parse().map_or(self.next, |number: u32| self.next.max(number.saturating_add(1)));
    }

    pub(super) fn fresh(&mut self) -> u32 {
        let number = self.next;
        self.next = number.saturating_add(1);
        number
    }

    /// The number that `name` spells, or else the one that it is given.
    pub(super) fn number(&mut self, name: &'a str) -> u32 {
        name.parse().ok().or_else(|| self.number_for_name.get(name).copied()).unwrap_or_else(|| {
            let number = self.fresh();
            self.number_for_name.insert(name, number);
            number
        })
    }
}

pub(super) struct Parser<'a> {
    source: &'a str,
    tokens: Vec<Token>,
    next: usize,
    pub(super) vreg_numbers: Numbering<'a>,
    pub(super) block_numbers: Numbering<'a>,
    /// What the current function has said of its registers so far.
    pub(super) declarations: Vec<saved::VReg>,
}

impl<'a> Parser<'a> {
    pub(super) fn new(source: &'a str) -> Parsed<Self> {
        let first_line = source.lines().find(|line| !line.starts_with('#') && !line.trim().is_empty());
        if first_line.is_some_and(|line| line.starts_with("---")) {
            let advice =
                "this is LLVM's YAML form of MIR, which is another format; give the .ll file that it came from";
            return Err(Error::input(advice).at_offset(0));
        }
        let (vreg_numbers, block_numbers) = Default::default();
        Ok(Self { source, tokens: tokens(source)?, next: 0, vreg_numbers, block_numbers, declarations: Vec::new() })
    }

    /// The kind and text of the token that is `distance` after the next.
    pub(super) fn ahead(&self, distance: usize) -> (Kind, &'a str) {
        let token = self.tokens[(self.next + distance).min(self.tokens.len() - 1)];
        (token.kind, &self.source[token.start as usize..token.end as usize])
    }

    /// The text of the token that is `distance` after the next.
    pub(super) fn text_ahead(&self, distance: usize) -> &'a str {
        let (_, text) = self.ahead(distance);
        text
    }

    pub(super) fn kind(&self) -> Kind {
        self.tokens[self.next].kind
    }

    pub(super) fn peek(&self) -> &'a str {
        self.text_ahead(0)
    }

    pub(super) fn place(&self) -> usize {
        self.tokens[self.next].start as usize
    }

    pub(super) fn advance(&mut self) -> &'a str {
        let text = self.peek();
        self.next = (self.next + 1).min(self.tokens.len() - 1);
        text
    }

    pub(super) fn expected(&self, what: &str) -> Error {
        let found = match self.ahead(0) {
            (Kind::LineEnd, _) => "the end of the line".into(),
            (Kind::FileEnd, _) => "the end of the file".into(),
            (_, text) => format!("`{}`", text[..text.floor_char_boundary(60)].escape_debug()),
        };
        Error::input(format!("expected {what}, found {found}")).at_offset(self.place())
    }

    /// As [`Self::expected`], for the token just taken.
    pub(super) fn expected_instead(&mut self, what: &str) -> Error {
        self.next -= 1;
        self.expected(what)
    }

    /// Takes the next token if `read` makes something of it.
    pub(super) fn take<T>(&mut self, read: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        read(self.peek()).inspect(|_| _ = self.advance())
    }

    /// As [`Self::take`], and otherwise fails with "expected `what`".
    pub(super) fn need<T>(&mut self, what: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Parsed<T> {
        self.take(read).ok_or_else(|| self.expected(what))
    }

    /// Takes the next token if it is `text`.
    pub(super) fn eat(&mut self, text: &str) -> bool {
        self.take(|next| (next == text).then_some(())).is_some()
    }

    pub(super) fn expect(&mut self, text: &str) -> Parsed {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub(super) fn end_line(&mut self) -> Parsed {
        if self.kind() != Kind::LineEnd {
            return Err(self.expected("the end of the line"));
        }
        self.advance();
        Ok(())
    }

    /// Takes `key:`.
    pub(super) fn eat_key(&mut self, key: &str) -> bool {
        self.text_ahead(1) == ":" && self.eat(key) && self.eat(":")
    }

    pub(super) fn spelled<T: Spelling>(&mut self) -> Parsed<Word<T>> {
        self.need(T::WHAT, T::from_word).map(Word)
    }

    /// Takes the next word into `value`, if it names one.
    pub(super) fn eat_spelled<T: Spelling>(&mut self, value: &mut Word<T>) -> bool {
        self.take(T::from_word).map(|found| value.0 = found).is_some()
    }

    pub(super) fn eat_flag<T: bitflags::Flags + Copy>(&mut self, flags: &mut Words<T>) -> bool {
        self.take(|word| flags.add(word).then_some(())).is_some()
    }

    pub(super) fn number<T: TryFrom<i128>>(&mut self) -> Parsed<T> {
        self.need("a number in range", |word| integer(word)?.try_into().ok())
    }

    /// A 64-bit number, which may be spelled without a sign.
    pub(super) fn bits(&mut self) -> Parsed<i64> {
        let fit = |value: i128| i64::try_from(value).or(u64::try_from(value).map(|bits| bits as i64)).ok();
        self.need("a number of 64 bits", |word| fit(integer(word)?))
    }

    pub(super) fn float(&mut self) -> Parsed<f32> {
        self.need("a number", |word| word.parse().ok())
    }

    pub(super) fn align_log2(&mut self) -> Parsed<u8> {
        let power = |word| u64::try_from(integer(word)?).ok().filter(|align| align.is_power_of_two());
        self.need("a power of two", power).map(|align| align.trailing_zeros() as u8)
    }

    /// `+ 8`, `- 8` or nothing.
    pub(super) fn offset<T: TryFrom<i128> + Default>(&mut self) -> Parsed<T> {
        if self.eat("-") {
            self.need("an offset in range", |word| (-integer(word)?).try_into().ok())
        } else if self.eat("+") || self.peek().starts_with('-') {
            self.number()
        } else {
            Ok(T::default())
        }
    }

    /// The number of something like `%stack.3`, if that comes next.
    pub(super) fn take_numbered(&mut self, prefix: &str) -> Option<u32> {
        self.take(|text| text.strip_prefix(prefix)?.parse().ok())
    }

    pub(super) fn numbered(&mut self, prefix: &str) -> Parsed<u32> {
        self.take_numbered(prefix).ok_or_else(|| self.expected(&format!("`{prefix}` and a number")))
    }

    /// Reads the number and colon that open an entry of a table, which must be the `count`th.
    pub(super) fn table_key(&mut self, prefix: &str, count: usize) -> Parsed {
        self.expect(&format!("{prefix}{count}"))?;
        self.expect(":")
    }

    pub(super) fn line(&mut self) -> Parsed<saved::Line> {
        let file = self.number()?;
        self.expect(":")?;
        let line = self.number()?;
        let column = if self.eat(":") { self.number()? } else { 0 };
        let scope = self.eat("scope").then(|| self.debug_reference()).transpose()?;
        Ok(saved::Line { file, line, column, scope })
    }

    pub(super) fn bytes(&mut self) -> Parsed<Vec<u8>> {
        self.need("a string, in which two hexadecimal digits follow each `\\`", unquote)
    }

    /// A word, or any text in quotes.
    pub(super) fn string(&mut self) -> Parsed<String> {
        if self.kind() == Kind::Word {
            Ok(self.advance().into())
        } else {
            self.need("a name or UTF-8 string", unquote_text)
        }
    }

    /// The name after `sigil`.
    pub(super) fn name(&mut self, sigil: char) -> Parsed<String> {
        let name = self.take(|text| match text.strip_prefix(sigil)? {
            "" => None,
            name if name.starts_with('"') => unquote_text(name),
            name => Some(name.into()),
        });
        name.ok_or_else(|| self.expected(&format!("`{sigil}` and a name")))
    }

    /// Items with commas between them, up to the end of the line or a closing bracket, which is not taken.
    pub(super) fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        let mut has_more = self.kind() != Kind::LineEnd && !matches!(self.peek(), ")" | "]");
        while has_more {
            items.push(item(self)?);
            has_more = self.eat(",");
        }
        Ok(items)
    }

    /// Calls `option` after each comma.
    pub(super) fn options(&mut self, mut option: impl FnMut(&mut Self) -> Parsed) -> Parsed {
        while self.eat(",") {
            option(self)?;
        }
        Ok(())
    }

    pub(super) fn parenthesised<T>(&mut self, inside: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect("(")?;
        let value = inside(self)?;
        self.expect(")").map(|()| value)
    }
}

/// A decimal or hexadecimal number of at most 64 bits and a sign.
pub(super) fn integer(word: &str) -> Option<i128> {
    let (sign, digits) = word.strip_prefix('-').map_or((1, word), |digits| (-1, digits));
    let (radix, digits) = digits.strip_prefix("0x").map_or((10, digits), |digits| (16, digits));
    u64::from_str_radix(digits, radix).ok().map(|magnitude| sign * i128::from(magnitude))
}

fn unquote(text: &str) -> Option<Vec<u8>> {
    let mut pieces = text.strip_prefix('"')?.strip_suffix('"')?.as_bytes().split(|&byte| byte == b'\\');
    let mut bytes = pieces.next()?.to_vec();
    for piece in pieces {
        let (digits, rest) = piece.split_at_checked(2)?;
        bytes.push(byte_of_digits(digits)?);
        bytes.extend_from_slice(rest);
    }
    Some(bytes)
}

fn unquote_text(text: &str) -> Option<String> {
    String::from_utf8(unquote(text)?).ok()
}
