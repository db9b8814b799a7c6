//! The kinds of type that the operands of instructions may have.

use mir_core::AtomicOp;

use crate::types::Ty;

/// A set of types, and its name in a message.
#[derive(Clone, Copy)]
pub(crate) struct Kind<Test = fn(Ty) -> bool> {
    pub(crate) fits: Test,
    pub(crate) name: &'static str,
}

pub(crate) const VALUE: Kind = Kind { fits: Ty::is_sized, name: "the type of a value" };
pub(crate) const SIZED: Kind = Kind { fits: Ty::is_sized, name: "a type that has a size" };
pub(crate) const MEMBER: Kind = Kind { fits: Ty::is_sized, name: "the type of a member" };
pub(crate) const AGGREGATE: Kind = Kind { fits: Ty::is_aggregate, name: "an aggregate type" };
pub(crate) const LEAF: Kind = Kind { fits: Ty::is_leaf, name: "a scalar or vector type" };
pub(crate) const VECTOR: Kind = Kind { fits: Ty::is_vector, name: "a vector type" };
pub(crate) const INTEGER: Kind = Kind { fits: Ty::is_int, name: "an integer type" };
pub(crate) const INTEGERS: Kind = Kind { fits: Ty::has_ints, name: "an integer type" };
pub(crate) const FLOATS: Kind = Kind { fits: Ty::has_floats, name: "a floating-point type" };
pub(crate) const POINTERS: Kind = Kind { fits: Ty::has_pointers, name: "a pointer type" };
/// What `icmp` compares.
pub(crate) const ORDERED: Kind =
    Kind { fits: |ty| ty.is_leaf() && !ty.has_floats(), name: "an integer or pointer type" };
/// What `cmpxchg` compares.
pub(crate) const EXCHANGED: Kind = Kind { fits: |ty| ty.mir.is_int(), name: "an integer or pointer type" };
pub(crate) const CONDITION: Kind = Kind { fits: |ty| ty.element() == Ty::I1, name: "`i1` or a vector of it" };
pub(crate) const MASK: Kind = Kind { fits: |ty| ty.is_vector() && ty.element() == Ty::I32, name: "a vector of `i32`" };
pub(crate) const CATCH_CLAUSE: Kind = Kind { fits: Ty::is_pointer, name: "a clause's type" };
pub(crate) const FILTER_CLAUSE: Kind = Kind { fits: Ty::is_aggregate, name: "a clause's type" };

/// What a select on a `condition` of that type chooses between.
pub(crate) fn chosen_by(condition: Ty) -> Kind<impl Fn(Ty) -> bool> {
    let fits = move |ty: Ty| ty.is_sized() && (condition == Ty::I1 || ty.has_lanes_of(condition));
    Kind { fits, name: "a type with the lanes of the condition" }
}

/// The indexes of a `getelementptr` whose `address` has that type so far.
#[inline(always)]
pub(super) fn index_for(address: Ty) -> Kind<impl Fn(Ty) -> bool> {
    let fits = move |ty: Ty| ty.has_ints() && (!ty.is_vector() || address.is_pointer() || ty.has_lanes_of(address));
    Kind { fits, name: "an integer type with the lanes of the pointer" }
}

/// The input of an `atomicrmw`.
pub(crate) fn input_of(operation: AtomicOp) -> Kind<impl Fn(Ty) -> bool> {
    let fits = move |ty: Ty| match operation {
        AtomicOp::Swap => ty.is_leaf() && !ty.is_vector(),
        _ if operation.is_float() => ty.mir.is_float(),
        _ => ty.is_int(),
    };
    Kind { fits, name: "a scalar type that this operation takes" }
}
