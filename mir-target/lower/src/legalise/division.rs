//! Division by a constant as a multiplication, and of integers that are too wide for the run-time library.
//!
//! `x / d` is `x * ceil(2^p / d) >> p`, once `p` is so large that the error of rounding up, times the greatest `x`, stays
//! below `2^p` (Granlund and Montgomery, "Division by invariant integers using multiplication"). For 32 bits and 10,
//! that is `x * 0xcccccccd >> 35`: the high half of a product, shifted by three.

use mir_core::Condition::{Ne, Slt, Uge};
use mir_core::{InstFlags, Opcode as O, Type, VReg};

use super::{Emitter, Operation};

/// How often the loop of a long division goes on. It takes more than a hundred steps.
const REPEAT_PROBABILITY: f32 = 0.99;

impl Emitter<'_> {
    /// The result of a division or remainder without dividing, if its divisor is a constant that allows it.
    pub(super) fn divide_by_constant(&self, operation: &Operation) -> Option<VReg> {
        let (ty, [dividend, divisor]) = (operation.ty(), operation.first());
        let number = self.int_of(divisor).filter(|&number| number != 0)?;
        let bits = ty.element_bits();
        let is_remainder = matches!(operation.opcode, O::G_SREM | O::G_UREM);
        let is_signed =
            matches!(operation.opcode, O::G_SDIV | O::G_SREM) && (number < 0 || self.leading_zeros(dividend) == 0);
        if bits > 64 && number < 0 && !is_signed {
            return None;
        }
        let magnitude = if is_signed { number.unsigned_abs() } else { ty.zero_extend(number) };
        let shift = magnitude.trailing_zeros();
        let is_exact = operation.flags.contains(InstFlags::EXACT) && !is_remainder && bits <= 64;
        let quotient = match () {
            // A multiple of an odd number is divided by multiplying with its inverse modulo `2^bits`.
            _ if is_exact => {
                let odd = if is_signed { self.ashr(dividend, shift) } else { self.lshr(dividend, shift) };
                self.mul(odd, inverse(magnitude >> shift))
            }
            _ if magnitude == 1 => dividend,
            // A shift rounds down, so a negative dividend is first raised by one less than the divisor.
            _ if magnitude.is_power_of_two() && is_signed => {
                let sign = if shift == 1 { dividend } else { self.sign_mask(dividend) };
                let rounded = self.add(dividend, self.lshr(sign, bits - shift));
                if is_remainder {
                    return Some(self.sub(dividend, self.and(rounded, -1i64 << shift)));
                }
                self.ashr(rounded, shift)
            }
            _ if magnitude.is_power_of_two() && is_remainder => return Some(self.and(dividend, magnitude - 1)),
            _ if magnitude.is_power_of_two() => self.lshr(dividend, shift),
            // A divisor with its top bit set fits at most once.
            _ if !is_signed && number < 0 => self.zext(ty, self.compare(Uge, dividend, divisor)),
            _ if !self.multiplies_quickly(operation.opcode, ty) => return None,
            _ if is_signed => self.signed_quotient(dividend, magnitude),
            _ => self.unsigned_quotient(dividend, magnitude),
        };
        let quotient = if is_signed && number < 0 { self.negate(quotient) } else { quotient };
        Some(if is_remainder { self.sub(dividend, self.mul(quotient, divisor)) } else { quotient })
    }

    fn multiplies_quickly(&self, division: O, ty: Type) -> bool {
        let native = |opcode| self.is_native(opcode, ty, ty);
        match ty.is_vector() {
            true => self.registers.is_in_vectors(ty) && ty.element_bits() < 64,
            false if ty == self.registers.word => native(O::G_UMULH) || native(O::G_UMUL_WIDE) || !native(division),
            false => ty.bits() < self.registers.word.bits() && self.registers.holds(ty),
        }
    }

    /// Whether a product of twice the width of `ty` fits a word.
    fn has_room_to_multiply(&self, ty: Type) -> bool {
        !ty.is_vector() && ty.bits() * 2 <= self.registers.word.bits()
    }

    fn unsigned_quotient(&self, mut dividend: VReg, divisor: u64) -> VReg {
        let ty = self.ty(dividend);
        let bits = ty.element_bits();
        let significant = bits - self.leading_zeros(dividend);
        let Reciprocal { mut factor, mut power } = Reciprocal::of(divisor, bits, significant);
        // A factor that needs one bit too many gets shorter if the dividend loses the divisor's trailing zeros first.
        if factor >> bits != 0 && divisor.is_multiple_of(2) {
            let shift = divisor.trailing_zeros();
            dividend = self.lshr(dividend, shift);
            Reciprocal { factor, power } = Reciprocal::of(divisor >> shift, bits, significant.saturating_sub(shift));
        }
        let low_factor = self.int(ty, factor as i64);
        if factor >> bits != 0 {
            // The factor's top bit stands for the dividend itself, which is added without overflow.
            let high = self.apply(O::G_UMULH, &[dividend, low_factor]);
            return self.lshr(self.add(self.lshr(self.sub(dividend, high), 1), high), power - bits - 1);
        }
        if self.has_room_to_multiply(ty) {
            return self.trunc(ty, self.lshr(self.multiply_widened(false, dividend, low_factor), power));
        }
        self.lshr(self.apply(O::G_UMULH, &[dividend, low_factor]), power - bits)
    }

    fn signed_quotient(&self, dividend: VReg, divisor: u64) -> VReg {
        let ty = self.ty(dividend);
        let bits = ty.element_bits();
        let Reciprocal { factor, power } = Reciprocal::of(divisor, bits, bits - 1);
        let low_factor = self.int(ty, factor as i64);
        let floor = if factor >> (bits - 1) == 0 && self.has_room_to_multiply(ty) {
            self.trunc(ty, self.ashr(self.multiply_widened(true, dividend, low_factor), power))
        } else {
            // A factor with its top bit set counts as `2^bits` less in a signed product, which adding the dividend mends.
            let high = self.apply(O::G_SMULH, &[dividend, low_factor]);
            self.ashr(if factor >> (bits - 1) != 0 { self.add(high, dividend) } else { high }, power - bits)
        };
        // One more for a negative dividend rounds toward zero.
        self.add(floor, self.lshr(dividend, bits - 1))
    }

    /// Long division, a bit in each iteration. The dividend leaves its register at the top as the quotient enters below.
    pub(super) fn divide_in_loop(&self, operation: &Operation) -> VReg {
        let (opcode, ty, [a, b]) = (operation.opcode, operation.ty(), operation.first());
        if matches!(opcode, O::G_SDIV | O::G_SREM) {
            let unsigned = if opcode == O::G_SDIV { O::G_UDIV } else { O::G_UREM };
            let result = self.apply(unsigned, &[a, b].map(|value| self.apply(O::G_ABS, &[value])));
            let sign = self.sign_mask(if opcode == O::G_SDIV { self.xor(a, b) } else { a });
            return self.sub(self.xor(result, sign), sign);
        }
        let steps = self.int(self.registers.word, ty.bits().into());
        let [quotient, remainder, _] =
            self.emit_loop([a, self.int(ty, 0), steps], REPEAT_PROBABILITY, |[bits, remainder, left]| {
                let doubled = self.or(self.shl(remainder, 1), self.lshr(bits, ty.bits() - 1));
                let fits = self.or(self.test(Slt, remainder, 0), self.compare(Uge, doubled, b));
                let left = self.add(left, -1);
                let bits = self.or(self.shl(bits, 1), self.zext(ty, fits));
                ([bits, self.select(fits, self.sub(doubled, b), doubled), left], self.test(Ne, left, 0))
            });
        if opcode == O::G_UDIV { quotient } else { remainder }
    }
}

/// `factor / 2^power`, which is just above the reciprocal of a divisor.
struct Reciprocal {
    factor: u128,
    power: u32,
}

impl Reciprocal {
    /// The one with the least power from `bits` up that divides every number of `significant` bits exactly. The divisor
    /// is below `2^63` and no power of two.
    fn of(divisor: u64, bits: u32, significant: u32) -> Self {
        let divisor = u128::from(divisor);
        let factor = |power: u32| (1u128 << power).div_ceil(divisor);
        let is_precise = |&power: &u32| factor(power) * divisor - (1 << power) <= 1 << (power - significant);
        let power = (bits..128).find(is_precise).expect("the error is less than the divisor");
        Self { factor: factor(power), power }
    }
}

/// The inverse of an odd number modulo `2^64`, by Newton's method. The number itself is right in three bits, and each
/// step doubles those.
fn inverse(odd: u64) -> u64 {
    (0..5).fold(odd, |guess, _| guess.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(guess))))
}
