//! LLVM's types: MIR's, with pointers told apart from integers, and aggregates with their layout.
//!
//! MIR has no aggregates, so a value of one is *flattened* into its scalars and vectors, which are called its *leaves*:
//!
//! ```text
//! { i8, [2 x float], ptr }     leaves   i8  f32  f32  i64
//!                              offsets  0   4    8    16
//! ```

mod table;

use mir_core::Type;
pub(crate) use table::{AddressFlags, Form, Leaf, Member, Shape, Step, TypeTable, Types};

/// The most scalars and vectors in an aggregate that is used as a value.
pub(crate) const MAX_LEAVES: u32 = 1024;
/// The most bytes in such an aggregate.
pub(crate) const MAX_VALUE_BYTES: u64 = 1 << 16;

pub(crate) const TYPED_POINTERS: &str = "this is IR with typed pointers, from LLVM 14 or older: make it with clang 15 \
    or later, or convert it with a recent `opt -S`";
pub(crate) const SCALABLE_VECTORS: &str =
    "scalable vectors are not supported; add `+nosve` to clang's `-march` or `-mcpu`";
pub(crate) const OTHER_ADDRESS_SPACE: &str =
    "address spaces other than 0 are not supported, but for pointers into 1, the heap of a garbage collector";

/// A type. Equal types have equal handles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Ty {
    /// The type of the MIR value; `Type::NONE` unless it is a scalar or a vector.
    pub(crate) mir: Type,
    /// What kind of type it is. From `FIRST_AGGREGATE` on, it numbers the aggregates.
    tag: u32,
}

const PLAIN: u32 = 0;
const TOKEN: u32 = 1;
const POINTER: u32 = 2;
/// A pointer into address space 1.
const MANAGED: u32 = 3;
const FIRST_AGGREGATE: u32 = 8;

impl Ty {
    pub(crate) const VOID: Self = Self { mir: Type::NONE, tag: 4 };
    pub(crate) const LABEL: Self = Self { mir: Type::NONE, tag: 5 };
    pub(crate) const METADATA: Self = Self { mir: Type::NONE, tag: 6 };
    /// A structure of unknown members, or a type that only declarations may mention.
    pub(crate) const OPAQUE: Self = Self { mir: Type::NONE, tag: 7 };
    /// It names a statepoint, through a value that nothing reads in the end.
    pub(crate) const TOKEN: Self = Self { mir: Type::I1, tag: TOKEN };
    pub(crate) const I1: Self = Self::plain(Type::I1);
    pub(crate) const I8: Self = Self::plain(Type::I8);
    pub(crate) const I16: Self = Self::plain(Type::I16);
    pub(crate) const I32: Self = Self::plain(Type::I32);
    pub(crate) const I64: Self = Self::plain(Type::I64);

    pub(crate) const fn plain(mir: Type) -> Self {
        Self { mir, tag: PLAIN }
    }

    /// The integer of that many bits, or why there is none.
    pub(crate) fn integer(bits: u64) -> Result<Self, String> {
        if !(1..=Type::MAX_BITS.into()).contains(&bits) {
            return Err(format!("an integer's width must be from 1 to the limit of {}", Type::MAX_BITS));
        }
        Ok(Self::plain(Type::int(bits as u32)))
    }

    /// The vector of that many of this scalar, or why there is none.
    pub(crate) fn checked_vector(self, lanes: u64) -> Result<Self, String> {
        if !(1..=Type::MAX_LANES.into()).contains(&lanes) {
            return Err(format!("a vector's length must be from 1 to the limit of {}", Type::MAX_LANES));
        }
        let vector = self.vector(lanes as u32);
        if vector.mir.bits() > Type::MAX_VECTOR_BITS {
            return Err(format!("the vector is larger than the limit of {} bits", Type::MAX_VECTOR_BITS));
        }
        Ok(vector)
    }

    /// `ptr`, where addresses are of type `mir`.
    pub(crate) const fn pointer(mir: Type) -> Self {
        Self { mir, tag: POINTER }
    }

    /// This pointer in address space 1.
    pub(crate) const fn managed(self) -> Self {
        Self { tag: MANAGED, ..self }
    }

    /// Whether it is a scalar or a vector, and so one MIR value.
    #[inline]
    pub(crate) fn is_leaf(self) -> bool {
        self.tag <= MANAGED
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
        matches!(self.tag, POINTER | MANAGED)
    }

    #[inline]
    pub(crate) fn is_pointer(self) -> bool {
        self.has_pointers() && !self.mir.is_vector()
    }

    /// Whether it is `ptr addrspace(1)`, or a vector of that.
    #[inline]
    pub(crate) fn is_managed(self) -> bool {
        self.tag == MANAGED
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

/// The types that one word names, but for `ptr`, which depends on the layout.
pub(crate) const TYPE_WORDS: [(&str, Ty); 11] = [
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
    ("token", Ty::TOKEN),
];

fn show_briefly(ty: Ty) -> String {
    match TYPE_WORDS.iter().find(|&&(_, named)| named == ty) {
        Some((word, _)) => (*word).into(),
        None if ty.is_vector() => format!("<{} x {}>", ty.mir.lanes(), show_briefly(ty.element())),
        None if ty.is_managed() => "ptr addrspace(1)".into(),
        None if ty.is_pointer() => "ptr".into(),
        None if ty.is_aggregate() => "...".into(),
        None if ty == Ty::OPAQUE => "opaque".into(),
        None => ty.mir.to_string(),
    }
}
