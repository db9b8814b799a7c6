//! Operands: a type, and a local or a constant of it.

use super::Body;
use crate::Result;
use crate::lower::Value;
use crate::lower::kinds::Kind;
use crate::parameters::check_value_type;
use crate::types::Ty;

impl Body<'_> {
    /// Parses a type of that kind.
    #[inline(always)]
    pub(super) fn type_of(&mut self, kind: Kind<impl Fn(Ty) -> bool>) -> Result<Ty> {
        self.parser.type_that(kind.fits, kind.name)
    }

    /// Parses a value of the scalar or vector type `ty`, or a large aggregate.
    #[inline(always)]
    pub(super) fn unchecked_value(&mut self, ty: Ty) -> Result<Value> {
        let value = if self.parser.peek() == b'%' { self.local(ty)? } else { self.constant(ty)? };
        Ok(Value { ty, ..value })
    }

    /// Parses a value of type `ty`, in one of the most common instructions.
    #[inline(always)]
    pub(super) fn inline_value(&mut self, ty: Ty) -> Result<Value> {
        if ty.is_aggregate() {
            check_value_type(&self.parser.types, ty, self.parser.at)?;
        }
        self.unchecked_value(ty)
    }

    /// Parses a value of type `ty`.
    #[inline(never)]
    pub(super) fn value(&mut self, ty: Ty) -> Result<Value> {
        self.inline_value(ty)
    }

    /// Parses a type of that kind, and a value of it.
    pub(super) fn typed(&mut self, kind: Kind<impl Fn(Ty) -> bool>) -> Result<Value> {
        let ty = self.type_of(kind)?;
        self.value(ty)
    }

    /// Parses the type `ty` and a value of it.
    pub(super) fn typed_as(&mut self, ty: Ty) -> Result<Value> {
        self.parser.expect_type(ty)?;
        self.value(ty)
    }

    /// Parses a comma, a type of that kind, and a value of it.
    pub(super) fn next_typed(&mut self, kind: Kind<impl Fn(Ty) -> bool>) -> Result<Value> {
        self.parser.expect(b',')?;
        self.typed(kind)
    }

    /// Parses a comma, the type `ty` and a value of it.
    pub(super) fn next_typed_as(&mut self, ty: Ty) -> Result<Value> {
        self.parser.expect(b',')?;
        self.typed_as(ty)
    }

    /// Parses a comma and the address of an access, whose address space does not matter.
    #[inline(always)]
    pub(super) fn next_pointer(&mut self) -> Result<Value> {
        let ty = self.parser.pointer;
        let value = if self.parser.eat_up_to_sigil(", ptr %") { self.local(ty)? } else { self.next_other_pointer()? };
        Ok(Value { ty, ..value })
    }

    #[inline(never)]
    fn next_other_pointer(&mut self) -> Result<Value> {
        self.parser.expect(b',')?;
        self.pointer()
    }

    /// Parses the type of a pointer, and a value of it.
    pub(super) fn pointer(&mut self) -> Result<Value> {
        let ty = self.parser.type_that(Ty::is_pointer, "type `ptr`")?;
        self.value(ty)
    }
}
