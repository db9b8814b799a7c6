//! Constants that are spelt out in full: numbers, and vectors and aggregates' punctuation.

use mir_core::Type;
use smallvec::{SmallVec, smallvec};

use super::Parser;
use crate::Result;
use crate::types::{Shape, Ty};

pub(crate) type Bits = SmallVec<[u8; 16]>;

/// The value of a scalar or a vector, in the terms of `mir_core::Constant`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Literal {
    Undef,
    /// Each lane's bits, extended by their sign.
    Int(i64),
    /// The bytes that a store would write.
    Bytes(Bits),
}

impl Literal {
    /// The scalar whose low bits are `bytes`.
    pub(super) fn of_scalar(ty: Type, mut bytes: Bits) -> Self {
        bytes.truncate(ty.bytes() as usize);
        clear_spare_bits(&mut bytes, ty);
        let low = bytes.iter().take(8).rev().fold(0, |value, &byte| value << 8 | i64::from(byte));
        let short = Self::Int(ty.sign_extend(low));
        if ty.bits() <= 64 || short.bytes(ty) == bytes { short } else { Self::Bytes(bytes) }
    }

    /// The vector of these lanes. An undefined lane takes whatever value is cheapest.
    pub(crate) fn of_lanes(ty: Type, lanes: &[Self]) -> Self {
        let mut defined = lanes.iter().filter(|&lane| *lane != Self::Undef);
        match defined.next() {
            None => Self::Undef,
            Some(first @ Self::Int(_)) if defined.all(|lane| lane == first) => first.clone(),
            Some(_) => Self::Bytes(pack(ty, lanes.iter())),
        }
    }

    /// The bytes that a store of it as a `ty` would write.
    pub(crate) fn bytes(&self, ty: Type) -> Bits {
        match *self {
            Self::Bytes(ref bytes) => bytes.clone(),
            Self::Undef | Self::Int(0) => smallvec![0; ty.bytes() as usize],
            Self::Int(_) if ty.is_vector() => pack(ty, std::iter::repeat_n(self, ty.lanes() as usize)),
            Self::Int(value) => {
                let mut bytes = Bits::from_slice(&value.to_le_bytes());
                bytes.resize(ty.bytes() as usize, (value >> 63) as u8);
                clear_spare_bits(&mut bytes, ty);
                bytes
            }
        }
    }
}

fn clear_spare_bits(bytes: &mut [u8], ty: Type) {
    if let Some(last) = bytes.last_mut() {
        *last &= 0xff >> (ty.bytes() * 8 - ty.bits());
    }
}

/// Lanes lie in memory without gaps, whatever their width.
fn pack<'a>(ty: Type, lanes: impl Iterator<Item = &'a Literal>) -> Bits {
    // Each byte of a lane may straddle two of the result, so there is a spare one until the end.
    let mut packed: Bits = smallvec![0; ty.bytes() as usize + 1];
    for (index, lane) in lanes.enumerate() {
        let first_bit = index * ty.element_bits() as usize;
        for (place, &byte) in (first_bit / 8..).zip(&lane.bytes(ty.element())) {
            let [low, high] = (u16::from(byte) << (first_bit % 8)).to_le_bytes();
            packed[place] |= low;
            packed[place + 1] |= high;
        }
    }
    packed.pop();
    packed
}

impl Parser<'_> {
    /// A constant that any type has, if one stands here.
    pub(crate) fn blank(&mut self) -> Option<Literal> {
        if self.eat_word("zeroinitializer") {
            return Some(Literal::Int(0));
        }
        (self.eat_word("poison") || self.eat_word("undef")).then_some(Literal::Undef)
    }

    /// The scalar or vector constant here, unless it involves an address or an expression.
    pub(crate) fn literal(&mut self, ty: Ty) -> Result<Option<Literal>> {
        let is_numeral = matches!(self.text[self.at..], [b'0'..=b'9' | b'-', ..] | [b'u', b'0', b'x', ..]);
        Ok(Some(match ty {
            _ if is_numeral && ty.is_int() => self.integer(ty.mir)?,
            _ if is_numeral && ty.mir.is_float() => self.float(ty.mir)?,
            _ if ty.is_pointer() && self.eat_word("null") => Literal::Int(0),
            Ty::I1 if self.eat_word("true") => Literal::Int(-1),
            Ty::I1 if self.eat_word("false") => Literal::Int(0),
            _ if let Some(blank) = self.blank() => blank,
            _ if ty.is_vector() => return Ok(self.lanes(ty)?.map(|lanes| Literal::of_lanes(ty.mir, &lanes))),
            _ => return Ok(None),
        }))
    }

    /// The lanes of the vector here. If one is no literal, the cursor stays.
    pub(crate) fn lanes(&mut self, ty: Ty) -> Result<Option<SmallVec<[Literal; 16]>>> {
        let (start, count) = (self.at, ty.mir.lanes() as usize);
        if let Some(blank) = self.blank() {
            return Ok(Some(smallvec![blank; count]));
        }
        let is_splat = self.eat_word("splat");
        let (open, close, spelt) = if is_splat { (b'(', b')', 1) } else { (b'<', b'>', count) };
        let mut lanes = SmallVec::<[Literal; 16]>::new();
        if self.eat(open) {
            for index in 0..spelt {
                self.start_item(index as u64, ty.element())?;
                let Some(lane) = self.literal(ty.element())? else { break };
                lanes.push(lane);
            }
        }
        if lanes.len() != spelt {
            self.at = start;
            return Ok(None);
        }
        self.expect(close)?;
        lanes.resize(count, lanes[0].clone());
        Ok(Some(lanes))
    }

    /// Parses what precedes the value of item `index` in a list.
    #[inline]
    pub(crate) fn start_item(&mut self, index: u64, ty: Ty) -> Result {
        if index != 0 {
            self.expect(b',')?;
        }
        self.expect_type(ty)
    }

    /// Parses the opening of a constant of the aggregate type `ty`, and returns the bytes that must close it.
    pub(crate) fn open_aggregate(&mut self, ty: Ty) -> Result<&'static [u8]> {
        let (opening, closing): (&[u8], &[u8]) = match self.types.shape(ty) {
            Some(Shape::Array { .. }) => (b"[", b"]"),
            Some(Shape::Struct { is_packed: true, .. }) => (b"<{", b"}>"),
            _ => (b"{", b"}"),
        };
        if self.peek() != opening[0] {
            return self.expected_value(ty);
        }
        self.expect_each(opening).map(|()| closing)
    }

    pub(crate) fn expect_each(&mut self, bytes: &[u8]) -> Result {
        bytes.iter().try_for_each(|&byte| self.expect(byte))
    }

    /// The bytes of the `c"..."` here, if there is one. It must fill `ty`.
    pub(crate) fn byte_string(&mut self, ty: Ty) -> Result<Option<Vec<u8>>> {
        let at = self.at;
        if !self.eat_word("c") {
            return Ok(None);
        }
        let bytes = super::cursor::unescape(self.raw_string()?).into_owned();
        let count = bytes.len() as u64;
        if self.types.shape(ty) != Some(&Shape::Array { element: Ty::I8, count }) {
            return self.wrong_type(at, &format!("type `[{count} x i8]` for this string"), ty);
        }
        Ok(Some(bytes))
    }

    #[cold]
    pub(crate) fn expected_value<T>(&self, ty: Ty) -> Result<T> {
        self.expected(format_args!("a value of type `{}`", self.types.show(ty)))
    }

    /// Parses `(@function, %block)` after `blockaddress`.
    pub(crate) fn block_address(&mut self) -> Result<(usize, crate::names::Name)> {
        self.expect(b'(')?;
        let function = self.global()?;
        self.expect(b',')?;
        if self.peek() != b'%' {
            return self.expected("a block");
        }
        let block = self.name()?;
        self.expect(b')')?;
        Ok((function, block))
    }

    /// Parses the words after `getelementptr`.
    #[inline]
    pub(crate) fn address_flags(&mut self) -> Result<AddressFlags> {
        let mut flags = AddressFlags::default();
        loop {
            if self.eat_word("inbounds") || self.eat_word("nusw") {
                flags.no_signed_wrap = true;
            } else if self.eat_word("nuw") {
                flags.no_unsigned_wrap = true;
            } else if self.eat_word("inrange") {
                self.skip_brackets()?;
            } else {
                return Ok(flags);
            }
        }
    }

    /// Takes one more index of a `getelementptr` into `ty`, which becomes the member's type.
    #[inline]
    pub(crate) fn step_into(&self, ty: &mut Ty, index_type: Ty, index: Option<i64>, at: usize) -> Result<Step> {
        let element = match self.types.shape(*ty) {
            Some(Shape::Array { element, .. }) => *element,
            Some(Shape::Struct { .. }) => {
                let index = index.filter(|_| index_type.element() == Ty::I32);
                let Some(member) = index.and_then(|index| self.types.member(*ty, index as u64)) else {
                    return crate::refuse(at, "expected the number of a field, as a constant `i32`");
                };
                *ty = member.ty;
                return Ok(Step::Field(member.offset as i64));
            }
            None if ty.is_vector() && ty.mir.element_bits().is_multiple_of(8) => {
                *ty = ty.element();
                return Ok(Step::Element(ty.mir.bytes().into()));
            }
            None => return self.wrong_type(at, "an aggregate for this index", *ty),
        };
        *ty = element;
        Ok(Step::Element(self.types.size(element) as i64))
    }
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
