//! Constants that involve no address and no expression.

use mir_core::Type;
use smallvec::{SmallVec, smallvec};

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
    pub(crate) fn of_scalar(ty: Type, mut bytes: Bits) -> Self {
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
