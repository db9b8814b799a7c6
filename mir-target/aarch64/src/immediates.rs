//! The numbers that instructions can hold.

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
    (mask.rotate_right(period % 64) == mask).then(|| {
        (period / 64) << 12
            | (turn.wrapping_neg() & (period - 1)) << 6
            | ((2 * period).wrapping_neg() | (ones - 1)) & 0x3f
    })
}

/// The bits of the float of `bits` bits that `fmov` makes of `code`.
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

/// The places of the 16-bit pieces of `value` that differ from `filler`.
pub(super) fn pieces_unlike(value: u64, bits: u32, filler: u16) -> impl Iterator<Item = u32> + Clone {
    (0..bits).step_by(16).filter(move |shift| (value >> shift) as u16 != filler)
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
