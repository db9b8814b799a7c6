//! The operations on one lane of `f32` or `f64`, all of whose bits are known. Rounding is to nearest.

use std::cmp::Ordering;

use mir_core::{Condition, InstFlags, Opcode as O, Type};

use super::End;
use super::value::{Value, mask, signed};

const UNKNOWN_FORMAT: End = End::Undecided("a float that is neither `f32` nor `f64`");

/// Each `f32` is an `f64` too.
fn number(ty: Type, bits: u128) -> Result<f64, End> {
    match ty {
        Type::F32 => Ok(f32::from_bits(bits as u32).into()),
        Type::F64 => Ok(f64::from_bits(bits as u64)),
        _ => Err(UNKNOWN_FORMAT),
    }
}

/// `number`, rounded to `ty`. The sign and the payload of a NaN are undefined.
fn rounded(ty: Type, number: f64) -> Result<Value, End> {
    let (bits, exponent) = match ty {
        Type::F32 => ((number as f32).to_bits().into(), f32::INFINITY.to_bits().into()),
        Type::F64 => (number.to_bits().into(), f64::INFINITY.to_bits().into()),
        _ => return Err(UNKNOWN_FORMAT),
    };
    let any_nan = Value { bits: exponent, undefined: mask(ty.bits()) & !exponent, poison: 0 };
    Ok(if number.is_nan() { any_nan } else { Value::exactly(bits) })
}

pub(super) fn compare(condition: Condition, ty: Type, a: u128, b: u128) -> Result<bool, End> {
    use Condition::*;
    let order = number(ty, a)?.partial_cmp(&number(ty, b)?);
    let accepts: fn(Ordering) -> bool = match condition {
        FOeq | FUeq => Ordering::is_eq,
        FOne | FUne => Ordering::is_ne,
        FOlt | FUlt => Ordering::is_lt,
        FOle | FUle => Ordering::is_le,
        FOgt | FUgt => Ordering::is_gt,
        FOge | FUge => Ordering::is_ge,
        _ => return Ok(order.is_some() == (condition == FOrd)),
    };
    Ok(order.map_or(matches!(condition, FUeq | FUne | FUlt | FUle | FUgt | FUge), accepts))
}

/// An operation of the group `Float`.
pub(super) fn compute(opcode: O, ty: Type, [a, b, c]: [u128; 3]) -> Result<Value, End> {
    macro_rules! in_format {
        ($float:ty) => {{
            let [x, y, z] = [a, b, c].map(|bits| <$float>::from_bits(bits as _));
            f64::from(match opcode {
                O::G_FADD => x + y,
                O::G_FSUB => x - y,
                O::G_FMUL => x * y,
                O::G_FDIV => x / y,
                O::G_FREM => x % y,
                O::G_FMA => x.mul_add(y, z),
                O::G_FSQRT => x.sqrt(),
                O::G_FFLOOR => x.floor(),
                O::G_FCEIL => x.ceil(),
                O::G_FTRUNC => x.trunc(),
                O::G_FROUND => x.round(),
                O::G_FROUNDEVEN | O::G_FRINT | O::G_FNEARBYINT => x.round_ties_even(),
                _ => return Err(End::UNKNOWN_OPCODE),
            })
        }};
    }
    let sign = 1 << (ty.bits() - 1);
    match (opcode, ty) {
        (O::G_FNEG, _) => Ok(Value::exactly(a ^ sign)),
        (O::G_FABS, _) => Ok(Value::exactly(a & !sign)),
        (O::G_FCOPYSIGN, _) => Ok(Value::exactly(a & !sign | b & sign)),
        (_, Type::F32) => rounded(ty, in_format!(f32)),
        (_, Type::F64) => rounded(ty, in_format!(f64)),
        _ => Err(UNKNOWN_FORMAT),
    }
}

/// An operation of the group `FloatConversion`.
pub(super) fn convert(opcode: O, flags: InstFlags, from: Type, to: Type, a: u128) -> Result<Value, End> {
    let integer = signed(a, from.bits());
    match opcode {
        O::G_FPEXT | O::G_FPTRUNC => rounded(to, number(from, a)?),
        O::G_UITOFP if integer < 0 && flags.contains(InstFlags::NON_NEGATIVE) => Ok(Value::poison(to)),
        O::G_UITOFP => rounded(to, if to == Type::F32 { (a as f32).into() } else { a as f64 }),
        O::G_SITOFP => rounded(to, if to == Type::F32 { (integer as f32).into() } else { integer as f64 }),
        O::G_FPTOSI | O::G_FPTOUI => {
            let whole = number(from, a)?.trunc();
            let count = 2f64.powi(to.bits() as i32);
            let range = if opcode == O::G_FPTOSI { -count / 2.0..count / 2.0 } else { 0.0..count };
            let bits = if whole < 0.0 { whole as i128 as u128 } else { whole as u128 };
            Ok(if range.contains(&whole) { Value::new(to, bits) } else { Value::poison(to) })
        }
        _ => Err(End::UNKNOWN_OPCODE),
    }
}
