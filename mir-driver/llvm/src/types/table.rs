//! The tables of aggregates, and their layout.
//!
//! Aggregates are interned, so types compare as two numbers. The scan fills one table, which threads then only read.
//! An aggregate that a body spells out for the first time goes to that thread's own table, and is numbered after them.

use std::cell::RefCell;

use mir_core::{Data, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{FIRST_AGGREGATE, MAX_LEAVES, MAX_VALUE_BYTES, Ty, show_briefly};
use crate::layout::Layout;
use crate::{MAX_NESTING, refuse};

/// The most bytes in a type: its size in bits must still be a `u64`.
const MAX_TYPE_BYTES: u64 = u64::MAX >> 3;

/// What an aggregate is made of.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Shape {
    Array { element: Ty, count: u64 },
    Struct { fields: SmallVec<[Ty; 4]>, is_packed: bool },
}

/// The outermost level of an aggregate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Array { element: Ty, count: u64 },
    Struct { count: usize, is_packed: bool },
}

/// What a `getelementptr` promises of its offset.
#[derive(Clone, Copy, Default)]
pub(crate) struct AddressFlags {
    pub(crate) no_signed_wrap: bool,
    pub(crate) no_unsigned_wrap: bool,
}

/// What one index of a `getelementptr` adds.
#[derive(Clone, Copy)]
pub(crate) enum Step {
    /// That many bytes.
    Field(i64),
    /// That many bytes times the index.
    Element(i64),
}

/// One element or field of an aggregate.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Member {
    pub(crate) ty: Ty,
    pub(crate) offset: u64,
    /// The number of scalars and vectors before it.
    pub(crate) first_leaf: u32,
}

/// A scalar or a vector within an aggregate.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Leaf {
    pub(crate) ty: Ty,
    pub(crate) offset: u64,
}

#[derive(Debug)]
struct Aggregate {
    form: Form,
    /// A structure's members start here in its table's list.
    first_member: usize,
    size: u64,
    align: u64,
    /// The number of its leaves, which saturates.
    leaves: u32,
    depth: u32,
    has_array: bool,
    /// The size of the largest array of bytes in it.
    longest_text: u64,
}

/// A list of aggregates: the module's, or those that only one body spells out.
#[derive(Debug, Default)]
pub(crate) struct TypeTable {
    aggregates: Vec<Aggregate>,
    members: Vec<Member>,
    literals: FxHashMap<Shape, Ty>,
    /// The types that have a name, once they are parsed.
    pub(crate) named: Vec<Option<Ty>>,
}

impl TypeTable {
    pub(crate) fn clear(&mut self) {
        self.aggregates.clear();
        self.members.clear();
        self.literals.clear();
    }
}

/// The types at hand: a table that threads share, continued by one that takes new types.
///
/// The parser and the lowering of a body each have a copy, and either may add a type.
#[derive(Clone, Copy)]
pub(crate) struct Types<'a> {
    pub(crate) layout: &'a Layout,
    pub(crate) shared: &'a TypeTable,
    pub(crate) own: &'a RefCell<TypeTable>,
}

impl Types<'_> {
    /// The type `ptr`.
    pub(crate) fn pointer(&self) -> Ty {
        Ty::pointer(self.layout.pointer_type)
    }

    /// What `query` says of the aggregate `ty` and the members of its table, if it is one.
    #[inline(always)]
    fn ask<T>(&self, ty: Ty, query: impl FnOnce(&Aggregate, &[Member]) -> T) -> Option<T> {
        let index = ty.tag.checked_sub(FIRST_AGGREGATE)? as usize;
        Some(match self.shared.aggregates.get(index) {
            Some(aggregate) => query(aggregate, &self.shared.members),
            None => {
                let own = self.own.borrow();
                query(&own.aggregates[index - self.shared.aggregates.len()], &own.members)
            }
        })
    }

    #[inline]
    pub(crate) fn form(&self, ty: Ty) -> Option<Form> {
        self.ask(ty, |aggregate, _| aggregate.form)
    }

    pub(crate) fn is_array(&self, ty: Ty) -> bool {
        matches!(self.form(ty), Some(Form::Array { .. }))
    }

    /// The distance between two of a sized type in an array.
    #[inline]
    pub(crate) fn size(&self, ty: Ty) -> u64 {
        match self.ask(ty, |aggregate, _| aggregate.size) {
            Some(size) => size,
            None if ty == Ty::I8 => 1,
            None => self.leaf_size(ty),
        }
    }

    fn leaf_size(&self, ty: Ty) -> u64 {
        // An alignment is a power of two, so rounding up needs no division.
        let spare = self.leaf_align(ty) - 1;
        (u64::from(ty.mir.bytes()) + spare) & !spare
    }

    pub(crate) fn align(&self, ty: Ty) -> u64 {
        self.ask(ty, |aggregate, _| aggregate.align).unwrap_or_else(|| self.leaf_align(ty))
    }

    #[inline]
    fn leaf_align(&self, ty: Ty) -> u64 {
        if ty.is_pointer() { self.layout.pointer_align } else { self.layout.align(ty.mir) }
    }

    /// The number of MIR values that hold one `ty`.
    #[inline]
    pub(crate) fn leaf_count(&self, ty: Ty) -> u32 {
        self.ask(ty, |aggregate, _| aggregate.leaves).unwrap_or(ty.is_leaf().into())
    }

    /// Whether `ty` is an aggregate that is too large to be flattened.
    #[inline]
    pub(crate) fn is_large(&self, ty: Ty) -> bool {
        self.ask(ty, |aggregate, _| aggregate.leaves > MAX_LEAVES || aggregate.size > MAX_VALUE_BYTES) == Some(true)
    }

    pub(crate) fn has_array(&self, ty: Ty) -> bool {
        self.ask(ty, |aggregate, _| aggregate.has_array) == Some(true)
    }

    /// The size of the largest array of bytes in `ty`.
    pub(crate) fn longest_text(&self, ty: Ty) -> u64 {
        self.ask(ty, |aggregate, _| aggregate.longest_text).unwrap_or(0)
    }

    /// Field `index` of a structure, if `ty` is one that has it.
    #[inline(always)]
    fn field(&self, ty: Ty, index: u64) -> Option<Member> {
        self.ask(ty, |aggregate, members| match aggregate.form {
            Form::Struct { count, .. } if index < count as u64 => {
                Some(members[aggregate.first_member + index as usize])
            }
            _ => None,
        })?
    }

    /// Member `index` of an aggregate, if it has one.
    #[inline]
    pub(crate) fn member(&self, ty: Ty, index: u64) -> Option<Member> {
        let Form::Array { element, count } = self.form(ty)? else { return self.field(ty, index) };
        (index < count).then(|| Member {
            ty: element,
            offset: index * self.size(element),
            first_leaf: (index as u32).saturating_mul(self.leaf_count(element)),
        })
    }

    pub(crate) fn members(&self, ty: Ty) -> impl Iterator<Item = Member> {
        (0..).map_while(move |index| self.member(ty, index))
    }

    /// Takes one more index of a `getelementptr` into `ty`, which becomes the member's type. It stands at byte `at`.
    #[inline(always)]
    pub(crate) fn step_into(&self, ty: &mut Ty, index_type: Ty, index: Option<i64>, at: usize) -> crate::Result<Step> {
        if index_type.element() == Ty::I32
            && let Some(field) = index.and_then(|index| self.field(*ty, index as u64))
        {
            *ty = field.ty;
            return Ok(Step::Field(field.offset as i64));
        }
        let (element, size) = self.element_of(*ty, at)?;
        *ty = element;
        Ok(Step::Element(size as i64))
    }

    /// The element of the array or vector `ty`, and the distance between two.
    fn element_of(&self, ty: Ty, at: usize) -> crate::Result<(Ty, u64)> {
        match self.form(ty) {
            Some(Form::Array { element, .. }) => Ok((element, self.size(element))),
            Some(Form::Struct { .. }) => refuse(at, "expected the number of a field, as a constant `i32`"),
            None if ty.is_vector() && ty.mir.element_bits().is_multiple_of(8) => {
                Ok((ty.element(), ty.mir.element().bytes().into()))
            }
            None => self.wrong_type(at, "an aggregate for this index", ty),
        }
    }

    /// The scalars and vectors in `ty`, which has at most `MAX_LEAVES`.
    pub(crate) fn leaves(&self, ty: Ty) -> SmallVec<[Leaf; 4]> {
        let mut leaves = SmallVec::new();
        self.collect_leaves(ty, 0, &mut leaves);
        leaves
    }

    fn collect_leaves(&self, ty: Ty, offset: u64, leaves: &mut SmallVec<[Leaf; 4]>) {
        if ty.is_leaf() {
            leaves.push(Leaf { ty, offset });
        } else if self.leaf_count(ty) != 0 {
            for member in self.members(ty) {
                self.collect_leaves(member.ty, offset + member.offset, leaves);
            }
        }
    }

    /// The one aggregate without a name that has `shape`.
    pub(crate) fn literal(&self, shape: Shape) -> Result<Ty, String> {
        let known =
            self.shared.literals.get(&shape).copied().or_else(|| self.own.borrow().literals.get(&shape).copied());
        if let Some(ty) = known {
            return Ok(ty);
        }
        let ty = self.distinct(&shape)?;
        self.own.borrow_mut().literals.insert(shape, ty);
        Ok(ty)
    }

    /// A new aggregate, equal to no other.
    pub(crate) fn distinct(&self, shape: &Shape) -> Result<Ty, String> {
        // An array is laid out as one part that repeats, and a structure as many parts that stand once.
        let (parts, count, is_packed) = match shape {
            Shape::Array { element, count } => (std::slice::from_ref(element), *count, false),
            Shape::Struct { fields, is_packed } => (&fields[..], 1, *is_packed),
        };
        if !parts.iter().all(|part| part.is_sized()) {
            return Ok(Ty::OPAQUE);
        }
        let too_large = || format!("the type is larger than the limit of {MAX_TYPE_BYTES} bytes");
        let first_member = self.own.borrow().members.len();
        let (mut size, mut align, mut leaves, mut depth) = (0u64, 1, 0u32, 1);
        for &ty in parts {
            let own_align = if is_packed { 1 } else { self.align(ty) };
            let offset = size.next_multiple_of(own_align);
            self.own.borrow_mut().members.push(Member { ty, offset, first_leaf: leaves });
            let end = self.size(ty).checked_mul(count).and_then(|bytes| bytes.checked_add(offset));
            size = end.filter(|&end| end <= MAX_TYPE_BYTES).ok_or_else(too_large)?;
            align = align.max(own_align);
            leaves = leaves.saturating_add(self.leaf_count(ty).saturating_mul(count.min(u32::MAX.into()) as u32));
            depth = depth.max(self.ask(ty, |aggregate, _| aggregate.depth).unwrap_or(0) + 1);
        }
        if depth > MAX_NESTING {
            return Err(format!("types nest deeper than the limit of {MAX_NESTING}"));
        }
        // The stack protector asks whether a variable has arrays in it.
        let is_array = matches!(shape, Shape::Array { .. });
        let has_array = is_array || parts.iter().any(|&part| self.has_array(part));
        let text = |&part: &Ty| if is_array && part == Ty::I8 { count } else { self.longest_text(part) };
        let longest_text = parts.iter().map(text).max().unwrap_or(0).min(Data::MAX_BYTES);
        let form = match *shape {
            Shape::Array { element, count } => Form::Array { element, count },
            Shape::Struct { .. } => Form::Struct { count: parts.len(), is_packed },
        };
        let own = &mut *self.own.borrow_mut();
        let tag = FIRST_AGGREGATE + (self.shared.aggregates.len() + own.aggregates.len()) as u32;
        let size = size.next_multiple_of(align);
        own.aggregates.push(Aggregate { form, first_member, size, align, leaves, depth, has_array, longest_text });
        Ok(Ty { mir: Type::NONE, tag })
    }

    /// Refuses `found`, at byte `at`, where `wanted` is needed.
    #[cold]
    #[inline(never)]
    pub(crate) fn wrong_type<T>(&self, at: usize, wanted: &str, found: Ty) -> crate::Result<T> {
        refuse(at, format_args!("expected {wanted}, found type `{}`", self.show(found)))
    }

    /// Refuses `found`, at byte `at`, unless it is `wanted`.
    #[inline(always)]
    pub(crate) fn check_same(&self, at: usize, wanted: Ty, found: Ty) -> crate::Result {
        if found == wanted { Ok(()) } else { self.other_type(at, wanted, found) }
    }

    #[cold]
    #[inline(never)]
    fn other_type(&self, at: usize, wanted: Ty, found: Ty) -> crate::Result {
        self.wrong_type(at, &format!("type `{}`", self.show(wanted)), found)
    }

    /// `ty` for a message; the members of members are left out.
    pub(crate) fn show(&self, ty: Ty) -> String {
        const SHOWN_FIELDS: usize = 8;
        match self.form(ty) {
            Some(Form::Array { element, count }) => format!("[{count} x {}]", show_briefly(element)),
            Some(Form::Struct { count, .. }) => {
                let shown: Vec<_> = self.members(ty).take(SHOWN_FIELDS).map(|field| show_briefly(field.ty)).collect();
                format!("{{ {}{} }}", shown.join(", "), if count > SHOWN_FIELDS { ", ..." } else { "" })
            }
            None => show_briefly(ty),
        }
    }
}
