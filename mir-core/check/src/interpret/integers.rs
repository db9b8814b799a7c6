//! The operations on one lane of integers, all of whose bits are known.

use mir_core::{Condition, InstFlags, Opcode as O};

use super::End;
use super::value::{mask, signed};

/// A wrapped sum, difference or product, and the ways in which it has wrapped.
pub(super) struct Wrapped {
    pub(super) bits: u128,
    pub(super) wraps_signed: bool,
    pub(super) wraps_unsigned: bool,
}

pub(super) fn wrapping(opcode: O, width: u32, a: u128, b: u128) -> Wrapped {
    let (x, y) = (signed(a, width), signed(b, width));
    let ((bits, carries), exact) = match opcode {
        O::G_ADD => (a.overflowing_add(b), x.checked_add(y)),
        O::G_SUB => (a.overflowing_sub(b), x.checked_sub(y)),
        _ => (a.overflowing_mul(b), x.checked_mul(y)),
    };
    Wrapped {
        bits: bits & mask(width),
        wraps_signed: exact != Some(signed(bits, width)),
        wraps_unsigned: carries || bits > mask(width),
    }
}

pub(super) fn compare(condition: Condition, width: u32, a: u128, b: u128) -> bool {
    let order = if condition.is_signed() { signed(a, width).cmp(&signed(b, width)) } else { a.cmp(&b) };
    match condition {
        Condition::Eq => order.is_eq(),
        Condition::Ne => order.is_ne(),
        Condition::Slt | Condition::Ult => order.is_lt(),
        Condition::Sle | Condition::Ule => order.is_le(),
        Condition::Sgt | Condition::Ugt => order.is_gt(),
        _ => order.is_ge(),
    }
}

/// The result of an operation whose inputs have `width` bits, or `None` for poison. It is still to be cut to
/// `result_width`. A division is known not to trap.
pub(super) fn compute(
    opcode: O,
    flags: InstFlags,
    width: u32,
    result_width: u32,
    [a, b, c]: [u128; 3],
) -> Result<Option<u128>, End> {
    let (x, y) = (signed(a, width), signed(b, width));
    let unless = |flag: InstFlags, is_broken: bool, bits: u128| (!(is_broken && flags.contains(flag))).then_some(bits);
    let unless_wrapped = |wrapped: Wrapped| {
        let bits = unless(InstFlags::NO_SIGNED_WRAP, wrapped.wraps_signed, wrapped.bits)?;
        unless(InstFlags::NO_UNSIGNED_WRAP, wrapped.wraps_unsigned, bits)
    };
    let funnel_left = |high: u128, low: u128, count: u32| high.unbounded_shl(count) | low.unbounded_shr(width - count);
    let modulo_width = |count: u128| (count % u128::from(width)) as u32;
    let spare = 128 - width;

    Ok(match opcode {
        O::G_ADD | O::G_SUB | O::G_MUL => unless_wrapped(wrapping(opcode, width, a, b)),
        O::G_UDIV => unless(InstFlags::EXACT, a % b != 0, a / b),
        O::G_SDIV => unless(InstFlags::EXACT, x % y != 0, (x / y) as u128),
        O::G_UREM => Some(a % b),
        O::G_SREM => Some((x % y) as u128),
        O::G_AND => Some(a & b),
        O::G_OR => unless(InstFlags::DISJOINT, a & b != 0, a | b),
        O::G_XOR => Some(a ^ b),

        O::G_SHL | O::G_LSHR | O::G_ASHR if b >= width.into() => None,
        O::G_SHL => {
            let bits = a << b & mask(width);
            unless_wrapped(Wrapped {
                bits,
                wraps_signed: signed(bits, width) >> b != x,
                wraps_unsigned: bits >> b != a,
            })
        }
        O::G_LSHR => unless(InstFlags::EXACT, a >> b << b != a, a >> b),
        O::G_ASHR => unless(InstFlags::EXACT, a >> b << b != a, (x >> b) as u128),
        O::G_ROTL => Some(funnel_left(a, a, modulo_width(b))),
        O::G_ROTR => Some(funnel_left(a, a, width - modulo_width(b))),
        O::G_FSHL => Some(funnel_left(a, b, modulo_width(c))),
        O::G_FSHR => Some(funnel_left(a, b, width - modulo_width(c))),

        O::G_SMULH if width <= 64 => Some(((x * y) >> width) as u128),
        O::G_UMULH if width <= 64 => Some((a * b) >> width),
        O::G_SMIN => Some(x.min(y) as u128),
        O::G_SMAX => Some(x.max(y) as u128),
        O::G_UMIN => Some(a.min(b)),
        O::G_UMAX => Some(a.max(b)),
        O::G_SADDSAT => Some(x.saturating_add(y).clamp(i128::MIN >> spare, i128::MAX >> spare) as u128),
        O::G_SSUBSAT => Some(x.saturating_sub(y).clamp(i128::MIN >> spare, i128::MAX >> spare) as u128),
        O::G_UADDSAT => Some(a.saturating_add(b).min(mask(width))),
        O::G_USUBSAT => Some(a.saturating_sub(b)),

        O::G_ABS => Some(x.unsigned_abs()),
        O::G_CTLZ => unless(InstFlags::ZERO_IS_POISON, a == 0, (a.leading_zeros() - spare).into()),
        O::G_CTTZ => unless(InstFlags::ZERO_IS_POISON, a == 0, a.trailing_zeros().min(width).into()),
        O::G_CTPOP => Some(a.count_ones().into()),
        O::G_BSWAP => Some(a.swap_bytes() >> spare),
        O::G_BITREVERSE => Some(a.reverse_bits() >> spare),

        O::G_ZEXT => unless(InstFlags::NON_NEGATIVE, x < 0, a),
        O::G_SEXT => Some(x as u128),
        O::G_TRUNC => unless_wrapped(Wrapped {
            bits: a,
            wraps_signed: signed(a, result_width) != x,
            wraps_unsigned: a > mask(result_width),
        }),
        _ => return Err(End::UNKNOWN_OPCODE),
    })
}
