//! Constants that are spelt out in full: numbers, and vectors and aggregates' punctuation.

use smallvec::{SmallVec, smallvec};

use super::Parser;
use crate::Result;
use crate::literal::Literal;
use crate::types::{AddressFlags, Form, Ty};

impl Parser<'_> {
    /// A constant that any type has, if one stands here.
    pub(crate) fn blank(&mut self) -> Option<Literal> {
        if self.eat_word("zeroinitializer") {
            return Some(Literal::Int(0));
        }
        (self.eat_word("poison") || self.eat_word("undef")).then_some(Literal::Undef)
    }

    /// The scalar or vector constant here, unless it involves an address or an expression.
    pub(crate) fn literal(&mut self, ty: Ty) -> Result<Option<Literal>> {
        let is_numeral = matches!(self.text[self.at..], [b'0'..=b'9' | b'-', ..] | [b'u', b'0', b'x', ..]);
        Ok(Some(match ty {
            _ if is_numeral && ty.is_int() => self.integer(ty.mir)?,
            _ if is_numeral && ty.mir.is_float() => self.float(ty.mir)?,
            _ if ty.is_pointer() && self.eat_word("null") => Literal::Int(0),
            Ty::I1 if self.eat_word("true") => Literal::Int(-1),
            Ty::I1 if self.eat_word("false") => Literal::Int(0),
            _ if let Some(blank) = self.blank() => blank,
            _ if ty.is_vector() => return Ok(self.lanes(ty)?.map(|lanes| Literal::of_lanes(ty.mir, &lanes))),
            _ => return Ok(None),
        }))
    }

    /// The lanes of the vector here. If one is no literal, the cursor stays.
    pub(crate) fn lanes(&mut self, ty: Ty) -> Result<Option<SmallVec<[Literal; 16]>>> {
        let (start, count) = (self.at, ty.mir.lanes() as usize);
        if let Some(blank) = self.blank() {
            return Ok(Some(smallvec![blank; count]));
        }
        let is_splat = self.eat_word("splat");
        let (open, close, spelt) = if is_splat { (b'(', b')', 1) } else { (b'<', b'>', count) };
        let mut lanes = SmallVec::<[Literal; 16]>::new();
        if self.eat(open) {
            for index in 0..spelt {
                self.start_item(index as u64, ty.element())?;
                let Some(lane) = self.literal(ty.element())? else { break };
                lanes.push(lane);
            }
        }
        if lanes.len() != spelt {
            self.at = start;
            return Ok(None);
        }
        self.expect(close)?;
        lanes.resize(count, lanes[0].clone());
        Ok(Some(lanes))
    }

    /// Parses what precedes the value of item `index` in a list.
    #[inline]
    pub(crate) fn start_item(&mut self, index: u64, ty: Ty) -> Result {
        if index != 0 {
            self.expect(b',')?;
        }
        self.expect_type(ty)
    }

    /// Parses the opening of a constant of the aggregate type `ty`, and returns the bytes that must close it.
    pub(crate) fn open_aggregate(&mut self, ty: Ty) -> Result<&'static [u8]> {
        let (opening, closing): (&[u8], &[u8]) = match self.types.form(ty) {
            Some(Form::Array { .. }) => (b"[", b"]"),
            Some(Form::Struct { is_packed: true, .. }) => (b"<{", b"}>"),
            _ => (b"{", b"}"),
        };
        if self.peek() != opening[0] {
            return self.expected_value(ty);
        }
        self.expect_each(opening).map(|()| closing)
    }

    pub(crate) fn expect_each(&mut self, bytes: &[u8]) -> Result {
        bytes.iter().try_for_each(|&byte| self.expect(byte))
    }

    /// The bytes of the `c"..."` here, if there is one. It must fill `ty`.
    pub(crate) fn byte_string(&mut self, ty: Ty) -> Result<Option<Vec<u8>>> {
        let at = self.at;
        if !self.eat_word("c") {
            return Ok(None);
        }
        let bytes = super::strings::unescape(self.raw_string()?).into_owned();
        let count = bytes.len() as u64;
        if self.types.form(ty) != Some(Form::Array { element: Ty::I8, count }) {
            return self.types.wrong_type(at, &format!("type `[{count} x i8]` for this string"), ty);
        }
        Ok(Some(bytes))
    }

    #[cold]
    pub(crate) fn expected_value<T>(&self, ty: Ty) -> Result<T> {
        self.expected(format_args!("a value of type `{}`", self.types.show(ty)))
    }

    /// Parses `(@function, %block)` after `blockaddress`.
    pub(crate) fn block_address(&mut self) -> Result<(usize, crate::names::Name)> {
        self.expect(b'(')?;
        let function = self.global()?;
        self.expect(b',')?;
        if self.peek() != b'%' {
            return self.expected("a block");
        }
        let block = self.name()?;
        self.expect(b')')?;
        Ok((function, block))
    }

    /// Parses the words after `getelementptr`.
    #[inline]
    pub(crate) fn address_flags(&mut self) -> Result<AddressFlags> {
        let mut flags =
            AddressFlags { no_signed_wrap: self.eat_word("inbounds"), no_unsigned_wrap: self.eat_word("nuw") };
        // That is all that LLVM writes, but for rare cases.
        if self.peek() != b'n' && !self.starts_with("in") {
            return Ok(flags);
        }
        loop {
            if self.eat_word("inbounds") || self.eat_word("nusw") {
                flags.no_signed_wrap = true;
            } else if self.eat_word("nuw") {
                flags.no_unsigned_wrap = true;
            } else if self.eat_word("inrange") {
                self.skip_brackets()?;
            } else {
                return Ok(flags);
            }
        }
    }
}
