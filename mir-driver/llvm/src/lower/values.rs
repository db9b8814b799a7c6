//! Operands of any type, and the MIR values that hold them.

use mir_core::{Block, Operand, VReg};
use smallvec::SmallVec;

use super::{Lowerer, Operands};
use crate::Result;
use crate::parameters::check_value_type;
use crate::types::Ty;

/// A value of any type.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Value {
    pub(crate) ty: Ty,
    /// The index of its MIR value, of its block, or of its first part in the list of parts. For metadata it is
    /// the parser's to choose.
    /// The MIR value of a large aggregate is the address of a copy.
    pub(crate) id: u32,
}

pub(super) type Parts = SmallVec<[VReg; 4]>;

impl Value {
    pub(crate) const VOID: Self = Self { ty: Ty::VOID, id: 0 };

    #[inline]
    pub(crate) fn of(ty: Ty, leaf: VReg) -> Self {
        Self { ty, id: leaf.index() as u32 }
    }

    #[inline]
    pub(super) fn of_block(block: Block) -> Self {
        Self { ty: Ty::LABEL, id: block.index() as u32 }
    }

    /// The MIR value of a scalar or a vector.
    #[inline]
    pub(crate) fn leaf(self) -> VReg {
        debug_assert!(self.ty.is_leaf());
        VReg::new(self.id as usize)
    }
}

impl Lowerer<'_> {
    /// The MIR values that hold `value`.
    pub(super) fn parts(&self, value: Value) -> Parts {
        if value.ty.is_leaf() || self.types.is_large(value.ty) {
            return smallvec::smallvec![VReg::new(value.id as usize)];
        }
        Parts::from_slice(&self.locals.parts[value.id as usize..][..self.types.leaf_count(value.ty) as usize])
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
            self.push_parts(value, operands);
        }
    }

    #[inline(never)]
    fn push_parts(&self, value: Value, operands: &mut Operands) {
        operands.extend(self.parts(value).into_iter().map(Operand::from));
    }

    /// A value of type `ty` with each part made by `make`.
    #[inline]
    pub(super) fn build(&mut self, ty: Ty, mut make: impl FnMut(&mut Self, Ty) -> VReg) -> Result<Value> {
        if ty.is_leaf() {
            return Ok(Value::of(ty, make(self, ty)));
        }
        self.build_aggregate(ty, &mut make)
    }

    #[inline(never)]
    fn build_aggregate(&mut self, ty: Ty, make: &mut dyn FnMut(&mut Self, Ty) -> VReg) -> Result<Value> {
        check_value_type(&self.types, ty, self.start)?;
        let parts: Parts = self.types.leaves(ty).into_iter().map(|leaf| make(self, leaf.ty)).collect();
        Ok(self.gather(ty, &parts))
    }

    /// A new value of type `ty`, for instructions to define.
    #[inline]
    pub(super) fn new_value(&mut self, ty: Ty) -> Result<Value> {
        self.build(ty, |this, leaf| this.function.new_value(leaf.mir))
    }

    /// A new value of type `ty`, or nothing for `void`, whose definitions are appended to `operands`.
    #[inline]
    pub(super) fn new_results(&mut self, ty: Ty, operands: &mut Operands) -> Result<Value> {
        if ty == Ty::VOID {
            return Ok(Value::VOID);
        }
        self.build(ty, |this, leaf| {
            let part = this.function.new_value(leaf.mir);
            operands.push(Operand::def(part));
            part
        })
    }
}
