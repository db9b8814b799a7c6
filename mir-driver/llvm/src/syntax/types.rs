//! The spelling of types.

use smallvec::SmallVec;

use super::Parser;
use super::cursor::starts_token;
use crate::types::{OTHER_ADDRESS_SPACE, SCALABLE_VECTORS, Shape, TYPE_WORDS, TYPED_POINTERS, Ty};
use crate::{Result, refuse};

impl Parser<'_> {
    #[inline(always)]
    pub(crate) fn ty(&mut self) -> Result<Ty> {
        match self.common_type() {
            Some(ty) => Ok(ty),
            None => self.any_type(),
        }
    }

    /// Parses the type here if it is one of the few that nearly all are, and is spaced as LLVM does.
    #[inline(always)]
    pub(crate) fn common_type(&mut self) -> Option<Ty> {
        let (ty, length) = match *self.window::<6>(self.at)? {
            // An address space may follow `ptr`.
            [b'p', b't', b'r', b' ', b'%' | b'@' | b'n' | b'[', _] => (self.pointer, 4),
            [b'p', b't', b'r', b',', ..] => (self.pointer, 3),
            [b'i', b'3', b'2', b' ', next, _] if starts_token(next) => (Ty::I32, 4),
            [b'i', b'3', b'2', b',', ..] => (Ty::I32, 3),
            [b'i', b'6', b'4', b' ', next, _] if starts_token(next) => (Ty::I64, 4),
            [b'i', b'6', b'4', b',', ..] => (Ty::I64, 3),
            [b'i', b'8', b' ', next, ..] if starts_token(next) => (Ty::I8, 3),
            [b'i', b'8', b',', ..] => (Ty::I8, 2),
            [b'i', b'1', b' ', next, ..] if starts_token(next) => (Ty::I1, 3),
            [b'i', b'1', b'6', b',', ..] => (Ty::I16, 3),
            [b'v', b'o', b'i', b'd', b' ', b'@'] => (Ty::VOID, 5),
            _ => return None,
        };
        self.at += length;
        Some(ty)
    }

    fn any_type(&mut self) -> Result<Ty> {
        let at = self.at;
        let ty = match self.peek() {
            b'%' => self.type_by_name()?,
            b'[' | b'{' | b'<' => self.bracketed_type(false)?,
            _ => self.type_by_word()?,
        };
        if self.peek() == b'*' {
            return refuse(at, TYPED_POINTERS);
        }
        Ok(ty)
    }

    fn type_by_word(&mut self) -> Result<Ty> {
        let at = self.at;
        if self.peek() == b'i'
            && let Some(bits) = self.eat_digits(at + 1)
        {
            return Ty::integer(bits).or_else(|why| refuse(at, why));
        }
        if self.eat_word("ptr") {
            return self.pointer_type();
        }
        let word = self.peek_word();
        let Some(&(name, ty)) = TYPE_WORDS.iter().find(|(name, _)| name.as_bytes() == word) else {
            return match word {
                b"x86_mmx" | b"x86_amx" | b"target" => {
                    refuse(at, format_args!("the type `{}` is not supported", word.escape_ascii()))
                }
                _ => self.expected("a type"),
            };
        };
        self.pass(name.as_bytes());
        Ok(ty)
    }

    /// Parses what follows `ptr`.
    #[inline]
    fn pointer_type(&mut self) -> Result<Ty> {
        let at = self.at;
        if self.eat_word("addrspace") && self.eat(b'(') && self.eat_word("1") && self.eat(b')') {
            return Ok(self.pointer.managed());
        }
        if self.at != at {
            self.at = at;
            self.address_space()?;
        }
        Ok(self.pointer)
    }

    /// Parses the parameters of a function's type, and returns their number if more may follow them.
    pub(crate) fn parameter_types(&mut self, types: &mut SmallVec<[Ty; 8]>) -> Result<Option<usize>> {
        let mut fixed_count = None;
        self.expect(b'(')?;
        while fixed_count.is_none() && self.peek() != b')' {
            if !types.is_empty() {
                self.expect(b',')?;
            }
            if self.eat_word("...") {
                fixed_count = Some(types.len());
            } else {
                types.push(self.ty()?);
            }
        }
        self.expect(b')').map(|()| fixed_count)
    }

    /// Parses `addrspace(0)`, if it is there.
    #[inline]
    pub(crate) fn address_space(&mut self) -> Result {
        let at = self.at;
        if self.eat_word("addrspace") && !(self.eat(b'(') && self.eat_word("0") && self.eat(b')')) {
            return refuse(at, OTHER_ADDRESS_SPACE);
        }
        Ok(())
    }

    fn type_by_name(&mut self) -> Result<Ty> {
        let at = self.at;
        let name = self.name()?;
        if self.peek() == b'*' {
            return refuse(at, TYPED_POINTERS);
        }
        match self.index.type_for_name.get(name, self.text) {
            Some(number) => self.named_type(number as usize),
            None => refuse(at, format_args!("the type `%{}` is not defined", name.show(self.text))),
        }
    }

    /// The named type of that number. The scan parses each, when it is first needed.
    #[inline]
    pub(crate) fn named_type(&mut self, number: usize) -> Result<Ty> {
        let known =
            self.types.shared.named.get(number).copied().unwrap_or_else(|| self.types.own.borrow().named[number]);
        known.map_or_else(|| self.parse_named_type(number), Ok)
    }

    #[inline(never)]
    fn parse_named_type(&mut self, number: usize) -> Result<Ty> {
        // A type that holds itself runs into the limit of nesting.
        let resume = std::mem::replace(&mut self.cursor.at, self.index.named_types[number]);
        let ty = match self.peek() {
            b'[' | b'{' | b'<' => self.bracketed_type(true)?,
            _ if self.eat_word("opaque") => Ty::OPAQUE,
            _ => self.type_by_word()?,
        };
        self.types.own.borrow_mut().named[number] = Some(ty);
        self.at = resume;
        Ok(ty)
    }

    /// Parses a structure, a vector or an array. Structures that have names differ even if their fields are alike.
    fn bracketed_type(&mut self, has_name: bool) -> Result<Ty> {
        let at = self.at;
        self.enter()?;
        let is_angled = self.eat(b'<');
        let made = if self.eat(b'{') {
            let shape = Shape::Struct { fields: self.field_types()?, is_packed: is_angled };
            if has_name { self.types.distinct(&shape) } else { self.types.literal(shape) }
        } else if is_angled {
            Ok(self.vector_type()?)
        } else {
            self.expect(b'[')?;
            let count = self.number()?;
            self.expect_word("x")?;
            let element = self.member_type()?;
            self.expect(b']')?;
            self.types.literal(Shape::Array { element, count })
        };
        if is_angled {
            self.expect(b'>')?;
        }
        self.leave();
        made.or_else(|why| refuse(at, why))
    }

    fn member_type(&mut self) -> Result<Ty> {
        self.type_that(|ty| ty.is_sized() || ty == Ty::OPAQUE, "the type of a member")
    }

    fn field_types(&mut self) -> Result<SmallVec<[Ty; 4]>> {
        let mut fields = SmallVec::new();
        while !self.eat(b'}') {
            if !fields.is_empty() {
                self.expect(b',')?;
            }
            fields.push(self.member_type()?);
        }
        Ok(fields)
    }

    fn vector_type(&mut self) -> Result<Ty> {
        let at = self.at;
        if self.eat_word("vscale") {
            return refuse(at, SCALABLE_VECTORS);
        }
        let lanes = self.number()?;
        self.expect_word("x")?;
        let element = self.type_that(|ty| ty.is_leaf() && !ty.is_vector(), "a scalar type")?;
        element.checked_vector(lanes).or_else(|why| refuse(at, why))
    }
}
