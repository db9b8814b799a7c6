//! The bits that numerals stand for.

use mir_core::{FloatKind, Type};

use super::cursor::Cursor;
use crate::literal::{Bits, Literal};
use crate::{Result, refuse};

impl Cursor<'_> {
    /// A decimal integer of up to 18 digits, if one stands here.
    #[inline(always)]
    pub(crate) fn small_integer(&mut self) -> Option<i64> {
        match self.eat_short_number(self.at) {
            Some(number) => Some(number.into()),
            None if self.peek() == b'%' => None,
            None => self.signed_integer(),
        }
    }

    fn signed_integer(&mut self) -> Option<i64> {
        let is_negative = self.peek() == b'-';
        let (magnitude, end) = self.digits(self.at + usize::from(is_negative))?;
        let value = i64::try_from(magnitude).ok()?;
        self.move_to(end);
        Some(if is_negative { -value } else { value })
    }

    /// An integer of any length, cut to the width of `ty`.
    pub(super) fn integer(&mut self, ty: Type) -> Result<Literal> {
        if let Some(value) = self.small_integer() {
            return Ok(Literal::Int(ty.sign_extend(value)));
        }
        let word = self.peek_word();
        let (digits, radix, is_negative) = match word {
            [b'u', b'0', b'x', digits @ ..] => (digits, 16, false),
            [b'-', digits @ ..] => (digits, 10, true),
            digits => (digits, 10, false),
        };
        let is_numeral = digits.iter().all(|&digit| char::from(digit).is_digit(radix));
        if !is_numeral || digits.is_empty() || digits.len() > ty.bits() as usize + 20 {
            return self.expected(format_args!("a value of type `{ty}`"));
        }
        // Horner's rule on words of 64 bits. What overflows the last is cut off.
        let mut limbs = vec![0u64; ty.bits().div_ceil(64) as usize];
        for &digit in digits {
            let mut carry = u128::from(char::from(digit).to_digit(radix).unwrap_or(0));
            for limb in &mut limbs {
                carry += u128::from(*limb) * u128::from(radix);
                (*limb, carry) = (carry as u64, carry >> 64);
            }
        }
        if is_negative {
            // Two's complement: invert, and add one.
            let mut carry = true;
            for limb in &mut limbs {
                (*limb, carry) = (!*limb).overflowing_add(carry.into());
            }
        }
        self.pass(word);
        Ok(Literal::of_scalar(ty, limbs.iter().flat_map(|limb| limb.to_le_bytes()).collect()))
    }

    pub(super) fn float(&mut self, ty: Type) -> Result<Literal> {
        let mut end = self.word_end(self.at);
        if self.byte(end) == b'+' {
            end = self.word_end(end + 1);
        }
        let numeral = str::from_utf8(&self.text[self.at..end]).unwrap_or_default();
        let Some(bits) = ty.float_kind().and_then(|kind| float_bits(numeral, kind)) else {
            return match double_bits(numeral) {
                Some(_) => refuse(self.at, format_args!("the constant is not exactly a value of type `{ty}`")),
                None => self.expected("a floating-point value"),
            };
        };
        self.move_to(end);
        Ok(Literal::of_scalar(ty, Bits::from_slice(&bits.to_le_bytes())))
    }
}

fn hexadecimal(digits: &str, max_length: usize) -> Option<u128> {
    let is_fit = digits.len() <= max_length && !digits.starts_with('+');
    u128::from_str_radix(digits, 16).ok().filter(|_| is_fit)
}

/// Any type of at most 64 bits may be written as a double, in decimal or as its bits.
fn double_bits(numeral: &str) -> Option<u64> {
    match numeral.strip_prefix("0x") {
        Some(digits) => hexadecimal(digits, 16).map(|bits| bits as u64),
        None if numeral.contains('.') => numeral.parse().ok().map(f64::to_bits),
        None => None,
    }
}

fn float_bits(numeral: &str, kind: FloatKind) -> Option<u128> {
    let own = |prefix, length| hexadecimal(numeral.strip_prefix(prefix).filter(|rest| rest.len() == length)?, length);
    let narrowed = |exponent, fraction| narrow(double_bits(numeral)?, exponent, fraction).map(u128::from);
    match kind {
        FloatKind::Half => own("0xH", 4).or_else(|| narrowed(5, 10)),
        FloatKind::Brain => own("0xR", 4).or_else(|| narrowed(8, 7)),
        FloatKind::Single => narrowed(8, 23),
        FloatKind::Double => double_bits(numeral).map(u128::from),
        FloatKind::Extended => own("0xK", 20),
        // These two are written with their low half first.
        FloatKind::Quad => own("0xL", 32).map(|bits| bits.rotate_left(64)),
        FloatKind::DoubleDouble => own("0xM", 32).map(|bits| bits.rotate_left(64)),
        _ => None,
    }
}

/// The double `bits` in a narrower IEEE format, if nothing is lost. A NaN keeps its payload and stays signalling.
fn narrow(bits: u64, exponent_bits: u32, fraction_bits: u32) -> Option<u64> {
    const FRACTION_BITS: u32 = 52;
    const MAX_EXPONENT: i64 = 0x7ff;
    const BIAS: i64 = 1023;
    let sign = bits >> 63 << (exponent_bits + fraction_bits);
    let exponent = (bits >> FRACTION_BITS) as i64 & MAX_EXPONENT;
    let fraction = bits & ((1 << FRACTION_BITS) - 1);
    let all_ones = (1i64 << exponent_bits) - 1;
    let biased = exponent - BIAS + all_ones / 2;
    let (field, significand, extra_shift) = match exponent {
        0 if fraction == 0 => (0, 0, 0),
        // Infinity or a NaN.
        MAX_EXPONENT => (all_ones, fraction, 0),
        _ if biased >= all_ones => return None,
        _ if biased > 0 => (biased, fraction, 0),
        // It becomes subnormal, so its leading one is written out.
        _ => (0, fraction | 1 << FRACTION_BITS, (1 - biased) as u32),
    };
    let shift = FRACTION_BITS - fraction_bits + extra_shift;
    let is_exact = shift < 64 && significand.trailing_zeros() >= shift;
    is_exact.then(|| sign | (field as u64) << fraction_bits | significand >> shift)
}
