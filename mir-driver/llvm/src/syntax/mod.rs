//! The grammar that the top level and the bodies of functions share.

mod attributes;
pub(crate) mod cursor;
pub(crate) mod debug;
pub(crate) mod function_attributes;
mod literals;
pub(crate) mod metadata;
mod numbers;
mod skip;
mod strings;
mod types;

use std::ops::{Deref, DerefMut};

use cursor::Cursor;

use crate::metadata::Metadata;
use crate::outline::index::Index;
use crate::types::{Ty, Types};
use crate::{MAX_NESTING, Result, refuse};

/// A cursor that can look up what the file's names stand for.
pub(crate) struct Parser<'a> {
    pub(crate) cursor: Cursor<'a>,
    pub(crate) index: &'a Index,
    pub(crate) types: Types<'a>,
    /// The type `ptr`.
    pub(crate) pointer: Ty,
    /// The number of types and initial values around the cursor.
    depth: u32,
}

impl<'a> Deref for Parser<'a> {
    type Target = Cursor<'a>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.cursor
    }
}

impl DerefMut for Parser<'_> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.cursor
    }
}

impl<'a> Parser<'a> {
    pub(crate) fn new(cursor: Cursor<'a>, index: &'a Index, types: Types<'a>) -> Self {
        Self { cursor, index, pointer: types.pointer(), types, depth: 0 }
    }

    #[inline]
    pub(crate) fn metadata(&self) -> Metadata<'a> {
        Metadata::Text { text: self.text, index: self.index }
    }

    /// Starts on something that may nest. An error ends the parse, so only success needs `leave`.
    #[inline]
    pub(crate) fn enter(&mut self) -> Result {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return refuse(self.at, format_args!("types or constants nest deeper than the limit of {MAX_NESTING}"));
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn leave(&mut self) {
        self.depth -= 1;
    }

    /// Parses a type that must be `wanted`.
    #[inline]
    pub(crate) fn expect_type(&mut self, wanted: Ty) -> Result {
        let (at, found) = (self.at, self.ty()?);
        self.types.check_same(at, wanted, found)
    }

    /// Parses a type for which `is_fit` holds; `wanted` describes these.
    #[inline(always)]
    pub(crate) fn type_that(&mut self, is_fit: impl Fn(Ty) -> bool, wanted: &str) -> Result<Ty> {
        let at = self.at;
        let ty = self.ty()?;
        if is_fit(ty) { Ok(ty) } else { self.types.wrong_type(at, wanted, ty) }
    }

    pub(crate) fn sized_type(&mut self) -> Result<Ty> {
        self.type_that(Ty::is_sized, "a type that has a size")
    }

    /// Parses `@name`, and returns its place in the index.
    #[inline]
    pub(crate) fn global(&mut self) -> Result<usize> {
        let at = self.at;
        if self.peek() != b'@' {
            return self.expected("the name of a function or variable");
        }
        let name = self.name()?;
        match self.index.global_for_name.get(name, self.text) {
            Some(global) => Ok(global as usize),
            None => refuse(at, format_args!("`@{}` is not declared", name.show(self.text))),
        }
    }
}
