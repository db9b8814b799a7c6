//! The numbers that instructions can hold.

use mir_core::{Opcode, Operand};
use smallvec::{SmallVec, smallvec};

use crate::table::*;

/// An addition takes a number of 12 bits, which may be shifted by 12. A negative number makes it a subtraction.
pub(super) const LOW_REACH: i64 = 1 << 12;
pub(super) const HIGH_REACH: i64 = 1 << 24;

pub(super) fn is_low_addend(number: i64) -> bool {
    number.unsigned_abs() < LOW_REACH as u64
}

pub(super) fn is_high_addend(number: i64) -> bool {
    number % LOW_REACH == 0 && number.unsigned_abs() < HIGH_REACH as u64
}

/// The 13 bits `N:immr:imms` for a mask of `bits` bits: a rotated run of ones, repeated.
pub(super) fn logical(mask: u64, bits: u32) -> Option<u32> {
    let mask = if bits == 32 { (mask & 0xffff_ffff) * 0x1_0000_0001 } else { mask };
    if mask == 0 || mask == u64::MAX {
        return None;
    }
    // Turn it so that a run of ones starts at bit 0; the zeros at the top then end one period.
    let turn = (mask & mask.wrapping_add(1)).trailing_zeros() % 64;
    let turned = mask.rotate_right(turn);
    let (ones, period) = (turned.trailing_ones(), turned.trailing_ones() + turned.leading_zeros());
    if mask.rotate_right(period % 64) != mask {
        return None;
    }
    let is_one_period = period / 64;
    let rotation = turn.wrapping_neg() & (period - 1);
    // Leading ones, ended by a zero, tell the period. The length of the run takes the bits that are left.
    let length = ((2 * period).wrapping_neg() | (ones - 1)) & 0x3f;
    Some(is_one_period << 12 | rotation << 6 | length)
}

/// The bits of the float of `bits` bits that `fmov` makes of `code`: a sign, three bits of exponent and four of
/// fraction.
pub(super) fn float_of_code(code: u8, bits: u32) -> u64 {
    let (code, fraction_bits) = (u64::from(code), if bits == 32 { 23 } else { 52 });
    let middle = 1 << (bits - fraction_bits - 2);
    let exponent = if code & 0x40 == 0 { middle } else { middle - 4 } + (code >> 4 & 3);
    (code >> 7) << (bits - 1) | exponent << fraction_bits | (code & 15) << (fraction_bits - 4)
}

/// The code from which `fmov` makes that float.
pub(super) fn code_of_float(float: u64, bits: u32) -> Option<u8> {
    let code = ((float >> (bits - 1)) << 7 | float >> (if bits == 32 { 19 } else { 48 }) & 0x7f) as u8;
    (float_of_code(code, bits) == float).then_some(code)
}

/// The doubleword with a byte of ones for each set bit of `mask`.
pub(super) fn bytes_of_mask(mask: u8) -> u64 {
    u64::from_le_bytes(std::array::from_fn(|byte| if mask >> byte & 1 != 0 { 0xff } else { 0 }))
}

/// The one instruction that makes `number` in both halves of a vector, with its operands after the result.
pub(super) fn one_vector_move(number: u64) -> Option<(Opcode, SmallVec<[Operand; 2]>)> {
    let repeats = |bits: u32| number.rotate_right(bits) == number;
    let immediate = |byte: u8| Operand::Imm(byte.into());
    if repeats(8) {
        return Some((MOVIvB, smallvec![immediate(number as u8)]));
    }
    for (row, bits, value) in [(MOVIvH, 16, number), (MVNIvH, 16, !number), (MOVIvS, 32, number), (MVNIvS, 32, !number)]
    {
        let lane = value & ((1 << bits) - 1);
        let shift = lane.trailing_zeros() / 8 * 8;
        if repeats(bits)
            && let Ok(byte) = u8::try_from(lane >> shift)
        {
            return Some((row, smallvec![immediate(byte), i64::from(shift).into()]));
        }
    }
    let mask = (0..8).map(|byte| (number >> (8 * byte) & 1) << byte).sum::<u64>() as u8;
    let (row, code) = match code_of_float(number & 0xffff_ffff, 32) {
        _ if bytes_of_mask(mask) == number => (MOVIvD, mask),
        Some(code) if repeats(32) => (FMOVvS, code),
        _ => (FMOVvD, code_of_float(number, 64)?),
    };
    Some((row, smallvec![immediate(code)]))
}

/// The places of the 16-bit pieces of `value` that differ from `filler`.
pub(super) fn pieces_unlike(value: u64, bits: u32, filler: u16) -> impl Iterator<Item = u32> + Clone {
    (0..bits).step_by(16).filter(move |shift| (value >> shift) as u16 != filler)
}

/// The one instruction that makes `number` in `bits` bits, with its operands after the result.
pub(super) fn one_move(number: u64, bits: u32) -> Option<(Opcode, SmallVec<[Operand; 2]>)> {
    for (family, value, filler) in [(MOVZ, number, 0), (MOVN, !number, u16::MAX)] {
        let mut pieces = pieces_unlike(number, bits, filler);
        let shift = pieces.next().unwrap_or(0);
        if pieces.next().is_none() {
            let piece = i64::from((value >> shift) as u16);
            return Some((family.by_bits(bits), smallvec![piece.into(), i64::from(shift).into()]));
        }
    }
    logical(number, bits).map(|_| (MOVL.by_bits(bits), smallvec![(number as i64).into()]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_logical_mask_has_its_own_code_and_others_have_none() {
        let mut codes = std::collections::BTreeSet::new();
        for period in [2u32, 4, 8, 16, 32, 64] {
            for (ones, turn) in (1..period).flat_map(|ones| (0..period).map(move |turn| (ones, turn))) {
                let run = (0..64).step_by(period as usize).fold(0, |mask, shift| mask | ((1u64 << ones) - 1) << shift);
                let code = logical(run.rotate_right(turn), 64).unwrap();
                assert_eq!((code >> 6 & 63, code & (period - 1)), (turn, ones - 1));
                codes.insert(code);
            }
        }
        assert_eq!(codes.len(), 5334);
        assert_eq!([0, 5, 0x1234, u64::MAX].map(|mask| logical(mask, 64)), [None; 4]);
    }

    #[test]
    fn float_codes_round_trip() {
        assert_eq!(code_of_float(1.0f64.to_bits(), 64), Some(0x70));
        assert_eq!(code_of_float((-2.5f32).to_bits().into(), 32), Some(0x84));
        assert_eq!(code_of_float(0.1f64.to_bits(), 64), None);
    }
}
