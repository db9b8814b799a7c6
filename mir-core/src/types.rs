//! The types of generic values: integers, floats and fixed vectors of them. A pointer is an integer.

use std::fmt;

/// A floating-point format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FloatKind {
    /// IEEE binary16.
    Half,
    /// The upper half of an IEEE binary32.
    Brain,
    /// IEEE binary32.
    Single,
    /// IEEE binary64.
    Double,
    /// The 80-bit format of the x87.
    Extended,
    /// IEEE binary128.
    Quad,
    /// The sum of two doubles, as on PowerPC. The larger one is in the low 64 bits.
    DoubleDouble,
}

impl FloatKind {
    /// In the order of their declaration, which is how a `Type` numbers them.
    const ALL: [Self; 7] =
        [Self::Half, Self::Brain, Self::Single, Self::Double, Self::Extended, Self::Quad, Self::DoubleDouble];

    const fn name(self) -> &'static str {
        match self {
            Self::Half => "f16",
            Self::Brain => "bf16",
            Self::Single => "f32",
            Self::Double => "f64",
            Self::Extended => "f80",
            Self::Quad => "f128",
            Self::DoubleDouble => "ppcf128",
        }
    }

    const fn bits(self) -> u32 {
        match self {
            Self::Half | Self::Brain => 16,
            Self::Single => 32,
            Self::Double => 64,
            Self::Extended => 80,
            Self::Quad | Self::DoubleDouble => 128,
        }
    }
}

/// The type of a value, written `i32`, `f64` or `v4i32`.
///
/// From the low end the bits hold the element's width (16), the number of lanes (13) and the float kind (3). A scalar
/// has 0 lanes, and an integer has kind 0.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Type(u32);

const LANES_SHIFT: u32 = 16;
const LANES_MASK: u32 = 0x1fff << LANES_SHIFT;
const KIND_SHIFT: u32 = 29;

macro_rules! named_types {
    ($($name:ident = $value:expr;)*) => {$(
        #[doc = concat!("The type `", stringify!($name), "`.")]
        pub const $name: Self = $value;
    )*};
}

impl Type {
    /// The widest integer.
    pub const MAX_BITS: u32 = 32768;
    /// The longest vector.
    pub const MAX_LANES: u32 = 4096;
    /// The most bits in a vector that the verifier accepts. Each operation on one becomes code for all of them.
    pub const MAX_VECTOR_BITS: u32 = 1 << 16;
    /// The type of a virtual register that has only a class.
    pub const NONE: Self = Self(0);

    named_types! {
        I1 = Self::int(1);
        I8 = Self::int(8);
        I16 = Self::int(16);
        I32 = Self::int(32);
        I64 = Self::int(64);
        I128 = Self::int(128);
        F16 = Self::float(FloatKind::Half);
        BF16 = Self::float(FloatKind::Brain);
        F32 = Self::float(FloatKind::Single);
        F64 = Self::float(FloatKind::Double);
        F80 = Self::float(FloatKind::Extended);
        F128 = Self::float(FloatKind::Quad);
        PPCF128 = Self::float(FloatKind::DoubleDouble);
        V16I8 = Self::I8.vector(16);
        V8I16 = Self::I16.vector(8);
        V4I32 = Self::I32.vector(4);
        V2I64 = Self::I64.vector(2);
        V4F32 = Self::F32.vector(4);
        V2F64 = Self::F64.vector(2);
    }

    /// The integer of `bits` bits, from 1 to [`Self::MAX_BITS`].
    ///
    /// # Panics
    /// If `bits` is outside that range.
    #[inline]
    pub const fn int(bits: u32) -> Self {
        assert!(bits >= 1 && bits <= Self::MAX_BITS);
        Self(bits)
    }

    /// The float of that format.
    pub const fn float(kind: FloatKind) -> Self {
        Self((kind as u32 + 1) << KIND_SHIFT | kind.bits())
    }

    /// The vector of `lanes` of this type's elements, from 1 to [`Self::MAX_LANES`].
    ///
    /// # Panics
    /// If `lanes` is outside that range.
    #[inline]
    pub const fn vector(self, lanes: u32) -> Self {
        assert!(lanes >= 1 && lanes <= Self::MAX_LANES);
        Self(self.element().0 | lanes << LANES_SHIFT)
    }

    /// A vector's element, or a scalar itself.
    #[inline]
    pub const fn element(self) -> Self {
        Self(self.0 & !LANES_MASK)
    }

    /// The type with as many lanes as this one, of `element`.
    #[inline]
    pub const fn with_element(self, element: Self) -> Self {
        Self(self.0 & LANES_MASK | element.element().0)
    }

    /// The integer type with this type's lanes and widths.
    #[inline]
    pub const fn as_int(self) -> Self {
        Self(self.0 & ((1 << KIND_SHIFT) - 1))
    }

    /// The number of lanes; 1 for a scalar.
    #[inline]
    pub const fn lanes(self) -> u32 {
        if self.is_vector() { (self.0 & LANES_MASK) >> LANES_SHIFT } else { 1 }
    }

    /// The width of one element.
    #[inline]
    pub const fn element_bits(self) -> u32 {
        self.0 & 0xffff
    }

    /// The width of the whole value.
    #[inline]
    pub const fn bits(self) -> u32 {
        self.element_bits() * self.lanes()
    }

    /// The bytes that a load or store touches. A vector's elements are packed bit by bit.
    #[inline]
    pub const fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// Whether this is a vector.
    #[inline]
    pub const fn is_vector(self) -> bool {
        self.0 & LANES_MASK != 0
    }

    /// Whether this is a scalar integer.
    #[inline]
    pub const fn is_int(self) -> bool {
        self.0 != 0 && self.0 >> LANES_SHIFT == 0
    }

    /// Whether this is a scalar float.
    #[inline]
    pub const fn is_float(self) -> bool {
        self.has_floats() && !self.is_vector()
    }

    /// Whether this is a float or a vector of floats.
    #[inline]
    pub const fn has_floats(self) -> bool {
        self.0 >> KIND_SHIFT != 0
    }

    /// The format of the elements, if they are floats.
    pub fn float_kind(self) -> Option<FloatKind> {
        (self.0 >> KIND_SHIFT).checked_sub(1).map(|kind| FloatKind::ALL[kind as usize])
    }

    /// `value` cut to the element's width and extended by its sign.
    #[inline]
    pub const fn sign_extend(self, value: i64) -> i64 {
        let spare = 64u32.saturating_sub(self.element_bits()) % 64;
        value << spare >> spare
    }

    /// `value` cut to the element's width and extended with zeros.
    #[inline]
    pub const fn zero_extend(self, value: i64) -> u64 {
        let spare = 64u32.saturating_sub(self.element_bits()) % 64;
        (value as u64) << spare >> spare
    }

    /// The bits of both. That is no real type, but it [is a vector](Self::is_vector) if either is.
    #[inline]
    pub(crate) const fn overlaid(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// The type that prints as `name`, if it is within the limits.
    pub(crate) fn from_name(name: &str) -> Option<Self> {
        let number = |digits: &str, max: u32| digits.parse().ok().filter(|number| (1..=max).contains(number));
        let scalar = |name: &str| match name.strip_prefix('i') {
            Some(bits) => number(bits, Self::MAX_BITS).map(Self::int),
            None => FloatKind::ALL.into_iter().find(|kind| kind.name() == name).map(Self::float),
        };
        let Some(rest) = name.strip_prefix('v') else { return scalar(name) };
        let (lanes, element) = rest.split_at(rest.find(|letter: char| !letter.is_ascii_digit())?);
        Some(scalar(element)?.vector(number(lanes, Self::MAX_LANES)?)).filter(|ty| ty.bits() <= Self::MAX_VECTOR_BITS)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_vector() {
            write!(out, "v{}", self.lanes())?;
        }
        match self.float_kind() {
            Some(kind) => out.write_str(kind.name()),
            None if *self == Self::NONE => out.write_str("_"),
            None => write!(out, "i{}", self.element_bits()),
        }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}
