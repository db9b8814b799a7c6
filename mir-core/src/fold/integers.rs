//! Operations on integers of up to 128 bits.

use crate::{Condition, Opcode as O, Type};

/// The width of an integer that fits in an `i128`.
#[derive(Clone, Copy)]
struct Width {
    bits: u32,
}

impl Width {
    fn of(ty: Type) -> Option<Self> {
        let bits = ty.element_bits();
        (1..=128).contains(&bits).then_some(Self { bits })
    }

    /// The bits of an `i128` that lie above the integer.
    fn spare(self) -> u32 {
        128 - self.bits
    }

    fn signed(self, bits: i128) -> i128 {
        bits << self.spare() >> self.spare()
    }

    fn unsigned(self, number: i64) -> u128 {
        (i128::from(number) as u128) << self.spare() >> self.spare()
    }

    fn signed_max(self) -> i128 {
        i128::MAX >> self.spare()
    }

    fn signed_min(self) -> i128 {
        i128::MIN >> self.spare()
    }

    /// The low bits of `bits`, as the number of a constant.
    fn number(self, bits: i128) -> Option<i64> {
        self.signed(bits).try_into().ok()
    }
}

/// Whether an integer condition holds between two numbers of one type.
#[inline]
pub fn holds(condition: Condition, a: i64, b: i64) -> bool {
    // Extending two numbers by their signs keeps their unsigned order too.
    match condition {
        Condition::Eq => a == b,
        Condition::Ne => a != b,
        Condition::Slt => a < b,
        Condition::Sle => a <= b,
        Condition::Sgt => a > b,
        Condition::Sge => a >= b,
        Condition::Ult => (a as u64) < b as u64,
        Condition::Ule => a as u64 <= b as u64,
        Condition::Ugt => a as u64 > b as u64,
        Condition::Uge => a as u64 >= b as u64,
        _ => panic!("`{}` compares floats", condition.name()),
    }
}

pub(super) fn unary(opcode: O, ty: Type, from: Type, a: i64) -> Option<i64> {
    match opcode {
        O::G_TRUNC | O::G_SEXT | O::G_ANYEXT => return Some(ty.sign_extend(a)),
        O::G_ZEXT if a >= 0 => return Some(a),
        O::G_ZEXT => return Width::of(from)?.unsigned(a).try_into().ok(),
        _ => {}
    }
    let width = Width::of(ty)?;
    let unsigned = width.unsigned(a);
    let result = match opcode {
        O::G_ABS => a.unsigned_abs().into(),
        O::G_CTLZ => (unsigned.leading_zeros() - width.spare()).into(),
        O::G_CTTZ => unsigned.trailing_zeros().min(width.bits).into(),
        O::G_CTPOP => unsigned.count_ones().into(),
        O::G_BSWAP if width.bits.is_multiple_of(8) => unsigned.swap_bytes() >> width.spare(),
        O::G_BITREVERSE => unsigned.reverse_bits() >> width.spare(),
        _ => return None,
    };
    width.number(result as i128)
}

pub(super) fn binary(opcode: O, ty: Type, a: i64, b: i64) -> Option<i64> {
    let width = Width::of(ty)?;
    // The inputs have 64 bits at most, so no signed operation on them overflows an `i128`.
    let (x, y) = (i128::from(a), i128::from(b));
    let (unsigned_x, unsigned_y) = (width.unsigned(a), width.unsigned(b));
    let count = || u32::try_from(unsigned_y).ok().filter(|&count| count < width.bits);
    let result = match opcode {
        O::G_ADD => x + y,
        O::G_SUB => x - y,
        O::G_MUL => x * y,
        O::G_AND => x & y,
        O::G_OR => x | y,
        O::G_XOR => x ^ y,
        O::G_SHL => x << count()?,
        O::G_LSHR => (unsigned_x >> count()?) as i128,
        O::G_ASHR => x >> count()?,
        O::G_SDIV | O::G_SREM if x == width.signed_min() && y == -1 => return None,
        O::G_SDIV => x.checked_div(y)?,
        O::G_SREM => x.checked_rem(y)?,
        O::G_UDIV => unsigned_x.checked_div(unsigned_y)? as i128,
        O::G_UREM => unsigned_x.checked_rem(unsigned_y)? as i128,
        O::G_ROTL => return funnel_shift(O::G_FSHL, ty, [a, a, b]),
        O::G_ROTR => return funnel_shift(O::G_FSHR, ty, [a, a, b]),
        O::G_SMULH => (x * y).checked_shr(width.bits)?,
        O::G_UMULH => unsigned_x.checked_mul(unsigned_y)?.checked_shr(width.bits)? as i128,
        O::G_SMIN => x.min(y),
        O::G_SMAX => x.max(y),
        O::G_UMIN => unsigned_x.min(unsigned_y) as i128,
        O::G_UMAX => unsigned_x.max(unsigned_y) as i128,
        O::G_SADDSAT => (x + y).clamp(width.signed_min(), width.signed_max()),
        O::G_SSUBSAT => (x - y).clamp(width.signed_min(), width.signed_max()),
        O::G_UADDSAT => unsigned_x.saturating_add(unsigned_y).min(width.unsigned(-1)) as i128,
        O::G_USUBSAT => unsigned_x.saturating_sub(unsigned_y) as i128,
        _ => return None,
    };
    width.number(result)
}

pub(super) fn funnel_shift(opcode: O, ty: Type, inputs: [i64; 3]) -> Option<i64> {
    let width = Width::of(ty)?;
    let [high, low, count] = inputs.map(|input| width.unsigned(input));
    let count = (count % u128::from(width.bits)) as u32;
    let leftwards = match opcode {
        O::G_FSHL => count,
        O::G_FSHR => width.bits - count,
        _ => return None,
    };
    width.number((high.unbounded_shl(leftwards) | low.unbounded_shr(width.bits - leftwards)) as i128)
}

/// The two results of an operation such as `G_SADDO`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Overflowing {
    /// The wrapped result.
    pub number: i64,
    /// Whether it differs from the true one.
    pub overflows: bool,
}

/// The results of an operation of the group `Overflow` on two numbers of type `ty`.
pub fn overflowing(opcode: O, ty: Type, a: i64, b: i64) -> Option<Overflowing> {
    let width = Width::of(ty)?;
    let (x, y) = (i128::from(a), i128::from(b));
    let (unsigned_x, unsigned_y) = (width.unsigned(a), width.unsigned(b));
    let fits_signed = |exact: i128| width.signed(exact) == exact;
    let fits_unsigned = |exact: Option<u128>| exact.is_some_and(|exact| exact <= width.unsigned(-1));
    let (result, fits) = match opcode {
        O::G_SADDO => (x + y, fits_signed(x + y)),
        O::G_SSUBO => (x - y, fits_signed(x - y)),
        O::G_SMULO => (x * y, fits_signed(x * y)),
        O::G_UADDO => (x + y, fits_unsigned(unsigned_x.checked_add(unsigned_y))),
        O::G_USUBO => (x - y, fits_unsigned(unsigned_x.checked_sub(unsigned_y))),
        O::G_UMULO => (x * y, fits_unsigned(unsigned_x.checked_mul(unsigned_y))),
        _ => return None,
    };
    Some(Overflowing { number: width.number(result)?, overflows: !fits })
}
