//! Operands of any type, and the MIR values that hold them.

use mir_core::{Operand, VReg};
use smallvec::SmallVec;

use super::{Body, Operands};
use crate::Result;
use crate::syntax::attributes::check_value_type;
use crate::types::Ty;

/// A value of any type.
#[derive(Clone, Copy, Debug)]
pub(super) struct Value {
    pub(super) ty: Ty,
    /// The index of its MIR value, of its block, or of its first part in the list of parts; for metadata, its byte.
    /// The MIR value of a large aggregate is the address of a copy.
    pub(super) id: u32,
}

pub(super) type Parts = SmallVec<[VReg; 4]>;

impl Value {
    pub(super) const VOID: Self = Self { ty: Ty::VOID, id: 0 };

    #[inline]
    pub(super) fn of(ty: Ty, leaf: VReg) -> Self {
        Self { ty, id: leaf.index() as u32 }
    }

    /// The MIR value of a scalar or a vector.
    #[inline]
    pub(super) fn leaf(self) -> VReg {
        debug_assert!(self.ty.is_leaf());
        VReg::new(self.id as usize)
    }
}

impl Body<'_> {
    /// The MIR values that hold `value`.
    pub(super) fn parts(&self, value: Value) -> Parts {
        if value.ty.is_leaf() || self.parser.types.is_large(value.ty) {
            return smallvec::smallvec![VReg::new(value.id as usize)];
        }
        Parts::from_slice(&self.locals.parts[value.id as usize..][..self.parser.types.leaf_count(value.ty) as usize])
    }

    /// One of the MIR values that hold an aggregate.
    pub(super) fn part(&self, aggregate: Value, index: usize) -> VReg {
        self.locals.parts[aggregate.id as usize + index]
    }

    /// The value of type `ty` that `parts` hold.
    pub(super) fn gather(&mut self, ty: Ty, parts: &[VReg]) -> Value {
        if ty.is_leaf() {
            return Value::of(ty, parts[0]);
        }
        let id = self.locals.parts.len() as u32;
        self.locals.parts.extend_from_slice(parts);
        Value { ty, id }
    }

    /// Appends the uses of `value` to `operands`.
    #[inline]
    pub(super) fn push_uses(&self, value: Value, operands: &mut Operands) {
        if value.ty.is_leaf() {
            operands.push(value.leaf().into());
        } else {
            operands.extend(self.parts(value).into_iter().map(Operand::from));
        }
    }

    /// A value of type `ty` with each part made by `make`.
    #[inline]
    pub(super) fn build(&mut self, ty: Ty, mut make: impl FnMut(&mut Self, Ty) -> VReg) -> Result<Value> {
        if ty.is_leaf() {
            return Ok(Value::of(ty, make(self, ty)));
        }
        check_value_type(&self.parser.types, ty, self.start)?;
        let parts: Parts = self.parser.types.leaves(ty).into_iter().map(|leaf| make(self, leaf.ty)).collect();
        Ok(self.gather(ty, &parts))
    }

    /// A new value of type `ty`, or nothing for `void`, whose definitions are appended to `operands`.
    #[inline]
    pub(super) fn new_results(&mut self, ty: Ty, operands: &mut Operands) -> Result<Value> {
        if ty == Ty::VOID {
            return Ok(Value::VOID);
        }
        self.build(ty, |body, leaf| {
            let part = body.function.new_value(leaf.mir);
            operands.push(Operand::def(part));
            part
        })
    }

    /// Parses a value of type `ty`.
    #[inline]
    pub(super) fn value(&mut self, ty: Ty) -> Result<Value> {
        if ty.is_aggregate() {
            check_value_type(&self.parser.types, ty, self.parser.at)?;
        }
        self.value_of_any_size(ty)
    }

    /// The same, but a local may be a large aggregate.
    #[inline]
    pub(super) fn value_of_any_size(&mut self, ty: Ty) -> Result<Value> {
        let id = if self.parser.peek() == b'%' { self.local(ty)? } else { self.constant(ty)?.id };
        Ok(Value { ty, id })
    }

    /// Parses a value of the scalar or vector type `ty`.
    #[inline]
    pub(super) fn leaf(&mut self, ty: Ty) -> Result<VReg> {
        self.value(ty).map(Value::leaf)
    }

    /// Parses a type for which `is_fit` holds, and a value of it.
    #[inline(always)]
    pub(super) fn typed(&mut self, is_fit: impl Fn(Ty) -> bool, wanted: &str) -> Result<Value> {
        let ty = self.parser.type_that(is_fit, wanted)?;
        self.value(ty)
    }

    /// Parses the type `ty` and a value of it.
    #[inline]
    pub(super) fn typed_as(&mut self, ty: Ty) -> Result<Value> {
        self.parser.expect_type(ty)?;
        self.value(ty)
    }

    /// Parses a comma, the type `ty` and a value of it.
    #[inline]
    pub(super) fn next_typed_as(&mut self, ty: Ty) -> Result<Value> {
        self.parser.expect(b',')?;
        self.typed_as(ty)
    }
}
