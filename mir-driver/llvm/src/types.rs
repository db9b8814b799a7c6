//! LLVM's types: MIR's, with pointers told apart from integers, and aggregates with their layout.
//!
//! MIR has no aggregates, so a value of one is *flattened* into its scalars and vectors, which are called its *leaves*:
//!
//! ```text
//! { i8, [2 x float], ptr }     leaves   i8  f32  f32  i64
//!                              offsets  0   4    8    16
//! ```
//!
//! Aggregates are interned, so types compare as two numbers. The scan fills one table, which threads then only read.
//! An aggregate that a body spells out for the first time goes to that thread's own table, and is numbered after them.

use mir_core::{Data, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::MAX_NESTING;
use crate::layout::Layout;

/// The most scalars and vectors in an aggregate that is used as a value.
pub(crate) const MAX_LEAVES: u32 = 1024;
/// The most bytes in such an aggregate.
pub(crate) const MAX_VALUE_BYTES: u64 = 1 << 16;

/// A type. Equal types have equal handles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Ty {
    /// The type of the MIR value; `Type::NONE` unless it is a scalar or a vector.
    pub(crate) mir: Type,
    /// What kind of type it is. From `FIRST_AGGREGATE` on, it numbers the aggregates.
    tag: u32,
}

const PLAIN: u32 = 0;
const POINTER: u32 = 1;
const FIRST_AGGREGATE: u32 = 8;

/// The most bytes in a type: its size in bits must still be a `u64`.
const MAX_TYPE_BYTES: u64 = u64::MAX >> 3;

impl Ty {
    pub(crate) const VOID: Self = Self { mir: Type::NONE, tag: 2 };
    pub(crate) const LABEL: Self = Self { mir: Type::NONE, tag: 3 };
    pub(crate) const METADATA: Self = Self { mir: Type::NONE, tag: 4 };
    /// A structure of unknown members, or a type that only declarations may mention.
    pub(crate) const OPAQUE: Self = Self { mir: Type::NONE, tag: 5 };
    pub(crate) const I1: Self = Self::plain(Type::I1);
    pub(crate) const I8: Self = Self::plain(Type::I8);
    pub(crate) const I32: Self = Self::plain(Type::I32);
    pub(crate) const I64: Self = Self::plain(Type::I64);

    pub(crate) const fn plain(mir: Type) -> Self {
        Self { mir, tag: PLAIN }
    }

    /// `ptr`, where addresses are of type `mir`.
    pub(crate) const fn pointer(mir: Type) -> Self {
        Self { mir, tag: POINTER }
    }

    /// Whether it is a scalar or a vector, and so one MIR value.
    #[inline]
    pub(crate) fn is_leaf(self) -> bool {
        self.tag <= POINTER
    }

    #[inline]
    pub(crate) fn is_aggregate(self) -> bool {
        self.tag >= FIRST_AGGREGATE
    }

    /// Whether values and memory can have this type.
    #[inline]
    pub(crate) fn is_sized(self) -> bool {
        self.is_leaf() || self.is_aggregate()
    }

    #[inline]
    pub(crate) fn has_ints(self) -> bool {
        self.tag == PLAIN && !self.mir.has_floats()
    }

    #[inline]
    pub(crate) fn has_floats(self) -> bool {
        self.mir.has_floats()
    }

    #[inline]
    pub(crate) fn has_pointers(self) -> bool {
        self.tag == POINTER
    }

    #[inline]
    pub(crate) fn is_pointer(self) -> bool {
        self.tag == POINTER && !self.mir.is_vector()
    }

    #[inline]
    pub(crate) fn is_int(self) -> bool {
        self.tag == PLAIN && self.mir.is_int()
    }

    #[inline]
    pub(crate) fn is_vector(self) -> bool {
        self.mir.is_vector()
    }

    #[inline]
    pub(crate) fn element(self) -> Self {
        Self { mir: self.mir.element(), ..self }
    }

    /// The type with as many lanes as this one, of `element`.
    #[inline]
    pub(crate) fn with_element(self, element: Self) -> Self {
        Self { mir: self.mir.with_element(element.mir), ..element }
    }

    pub(crate) fn vector(self, lanes: u32) -> Self {
        Self { mir: self.mir.vector(lanes), ..self }
    }

    /// Whether both are scalars, or vectors of one length.
    #[inline]
    pub(crate) fn has_lanes_of(self, other: Self) -> bool {
        self.mir.with_element(Type::I1) == other.mir.with_element(Type::I1)
    }
}

/// What an aggregate is made of.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Shape {
    Array { element: Ty, count: u64 },
    Struct { fields: SmallVec<[Ty; 4]>, is_packed: bool },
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
    shape: Shape,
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
pub(crate) struct Types<'a> {
    pub(crate) layout: &'a Layout,
    pub(crate) shared: &'a TypeTable,
    pub(crate) own: &'a mut TypeTable,
}

impl Types<'_> {
    #[inline]
    fn aggregate(&self, ty: Ty) -> Option<(&Aggregate, &TypeTable)> {
        let index = ty.tag.checked_sub(FIRST_AGGREGATE)? as usize;
        Some(match index.checked_sub(self.shared.aggregates.len()) {
            Some(index) => (&self.own.aggregates[index], self.own),
            None => (&self.shared.aggregates[index], self.shared),
        })
    }

    pub(crate) fn shape(&self, ty: Ty) -> Option<&Shape> {
        self.aggregate(ty).map(|(aggregate, _)| &aggregate.shape)
    }

    pub(crate) fn is_array(&self, ty: Ty) -> bool {
        matches!(self.shape(ty), Some(Shape::Array { .. }))
    }

    /// The distance between two of a sized type in an array.
    #[inline]
    pub(crate) fn size(&self, ty: Ty) -> u64 {
        match self.aggregate(ty) {
            Some((aggregate, _)) => aggregate.size,
            None if ty == Ty::I8 => 1,
            None => u64::from(ty.mir.bytes()).next_multiple_of(self.leaf_align(ty)),
        }
    }

    pub(crate) fn align(&self, ty: Ty) -> u64 {
        self.aggregate(ty).map_or_else(|| self.leaf_align(ty), |(aggregate, _)| aggregate.align)
    }

    #[inline]
    fn leaf_align(&self, ty: Ty) -> u64 {
        if ty.is_pointer() { self.layout.pointer_align } else { self.layout.align(ty.mir) }
    }

    /// The number of MIR values that hold one `ty`.
    #[inline]
    pub(crate) fn leaf_count(&self, ty: Ty) -> u32 {
        self.aggregate(ty).map_or(ty.is_leaf().into(), |(aggregate, _)| aggregate.leaves)
    }

    /// Whether `ty` is an aggregate that is too large to be flattened.
    #[inline]
    pub(crate) fn is_large(&self, ty: Ty) -> bool {
        let is_large = |aggregate: &Aggregate| aggregate.leaves > MAX_LEAVES || aggregate.size > MAX_VALUE_BYTES;
        self.aggregate(ty).is_some_and(|(aggregate, _)| is_large(aggregate))
    }

    pub(crate) fn has_array(&self, ty: Ty) -> bool {
        self.aggregate(ty).is_some_and(|(aggregate, _)| aggregate.has_array)
    }

    /// The size of the largest array of bytes in `ty`.
    pub(crate) fn longest_text(&self, ty: Ty) -> u64 {
        self.aggregate(ty).map_or(0, |(aggregate, _)| aggregate.longest_text)
    }

    /// Member `index` of an aggregate, if it has one.
    #[inline]
    pub(crate) fn member(&self, ty: Ty, index: u64) -> Option<Member> {
        let (aggregate, table) = self.aggregate(ty)?;
        match aggregate.shape {
            Shape::Array { element, count } => (index < count).then(|| Member {
                ty: element,
                offset: index * self.size(element),
                first_leaf: (index as u32).saturating_mul(self.leaf_count(element)),
            }),
            Shape::Struct { ref fields, .. } => {
                (index < fields.len() as u64).then(|| table.members[aggregate.first_member + index as usize])
            }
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
            for member in (0..).map_while(|index| self.member(ty, index)) {
                self.collect_leaves(member.ty, offset + member.offset, leaves);
            }
        }
    }

    /// The one aggregate without a name that has `shape`.
    pub(crate) fn literal(&mut self, shape: Shape) -> Result<Ty, String> {
        if let Some(&ty) = self.shared.literals.get(&shape).or_else(|| self.own.literals.get(&shape)) {
            return Ok(ty);
        }
        let ty = self.distinct(shape.clone())?;
        self.own.literals.insert(shape, ty);
        Ok(ty)
    }

    /// A new aggregate, equal to no other.
    pub(crate) fn distinct(&mut self, shape: Shape) -> Result<Ty, String> {
        // An array is laid out as one part that repeats, and a structure as many parts that stand once.
        let (parts, count, is_packed) = match &shape {
            Shape::Array { element, count } => (std::slice::from_ref(element), *count, false),
            Shape::Struct { fields, is_packed } => (&fields[..], 1, *is_packed),
        };
        if !parts.iter().all(|part| part.is_sized()) {
            return Ok(Ty::OPAQUE);
        }
        let too_large = || format!("the type is larger than the limit of {MAX_TYPE_BYTES} bytes");
        let first_member = self.own.members.len();
        let (mut size, mut align, mut leaves, mut depth) = (0u64, 1, 0u32, 1);
        for &ty in parts {
            let own_align = if is_packed { 1 } else { self.align(ty) };
            let offset = size.next_multiple_of(own_align);
            self.own.members.push(Member { ty, offset, first_leaf: leaves });
            let end = self.size(ty).checked_mul(count).and_then(|bytes| bytes.checked_add(offset));
            size = end.filter(|&end| end <= MAX_TYPE_BYTES).ok_or_else(too_large)?;
            align = align.max(own_align);
            leaves = leaves.saturating_add(self.leaf_count(ty).saturating_mul(count.min(u32::MAX.into()) as u32));
            depth = depth.max(self.aggregate(ty).map_or(0, |(aggregate, _)| aggregate.depth) + 1);
        }
        if depth > MAX_NESTING {
            return Err(format!("types nest deeper than the limit of {MAX_NESTING}"));
        }
        // The stack protector asks whether a variable has arrays in it.
        let is_array = matches!(shape, Shape::Array { .. });
        let has_array = is_array || parts.iter().any(|&part| self.has_array(part));
        let text = |&part: &Ty| if is_array && part == Ty::I8 { count } else { self.longest_text(part) };
        let longest_text = parts.iter().map(text).max().unwrap_or(0).min(Data::MAX_BYTES);
        let tag = FIRST_AGGREGATE + (self.shared.aggregates.len() + self.own.aggregates.len()) as u32;
        let size = size.next_multiple_of(align);
        self.own.aggregates.push(Aggregate {
            shape,
            first_member,
            size,
            align,
            leaves,
            depth,
            has_array,
            longest_text,
        });
        Ok(Ty { mir: Type::NONE, tag })
    }

    /// `ty` for a message; the members of members are left out.
    pub(crate) fn show(&self, ty: Ty) -> String {
        const SHOWN_FIELDS: usize = 8;
        match self.shape(ty) {
            Some(Shape::Array { element, count }) => format!("[{count} x {}]", show_briefly(*element)),
            Some(Shape::Struct { fields, .. }) => {
                let shown: Vec<_> = fields.iter().take(SHOWN_FIELDS).map(|&field| show_briefly(field)).collect();
                format!("{{ {}{} }}", shown.join(", "), if fields.len() > SHOWN_FIELDS { ", ..." } else { "" })
            }
            None => show_briefly(ty),
        }
    }
}

/// The types that one word names, but for `ptr`, which depends on the layout.
pub(crate) const TYPE_WORDS: [(&str, Ty); 10] = [
    ("void", Ty::VOID),
    ("double", Ty::plain(Type::F64)),
    ("float", Ty::plain(Type::F32)),
    ("label", Ty::LABEL),
    ("metadata", Ty::METADATA),
    ("half", Ty::plain(Type::F16)),
    ("bfloat", Ty::plain(Type::BF16)),
    ("x86_fp80", Ty::plain(Type::F80)),
    ("fp128", Ty::plain(Type::F128)),
    ("ppc_fp128", Ty::plain(Type::PPCF128)),
];

fn show_briefly(ty: Ty) -> String {
    match TYPE_WORDS.iter().find(|&&(_, named)| named == ty) {
        Some((word, _)) => (*word).into(),
        None if ty.is_vector() => format!("<{} x {}>", ty.mir.lanes(), show_briefly(ty.element())),
        None if ty.is_pointer() => "ptr".into(),
        None if ty.is_aggregate() => "...".into(),
        None if ty == Ty::OPAQUE => "opaque".into(),
        None => ty.mir.to_string(),
    }
}
