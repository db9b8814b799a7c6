//! Operations on `f32` and `f64`, rounded to nearest.
//!
//! An `f32` is computed as an `f64` and rounded again. For one sum, product, quotient or root that is exact, as an
//! `f64` has more than twice the digits.

use std::cmp::Ordering;

use crate::{Condition, Opcode as O, Type};

fn decode(ty: Type, bits: i64) -> Option<f64> {
    match ty.element() {
        Type::F32 => Some(f32::from_bits(bits as u32).into()),
        Type::F64 => Some(f64::from_bits(bits as u64)),
        _ => None,
    }
}

fn encode(ty: Type, number: f64) -> Option<i64> {
    match ty.element() {
        _ if number.is_nan() => None,
        Type::F32 => Some(((number as f32).to_bits() as i32).into()),
        Type::F64 => Some(number.to_bits() as i64),
        _ => None,
    }
}

pub(super) fn arithmetic(opcode: O, ty: Type, inputs: &[i64]) -> Option<i64> {
    let mut numbers = [0.0; 3];
    for (number, &bits) in numbers.iter_mut().zip(inputs) {
        *number = decode(ty, bits).filter(|number| !number.is_nan())?;
    }
    let fused = |a: f64, b: f64, c: f64| match ty.element() {
        Type::F32 => (a as f32).mul_add(b as f32, c as f32).into(),
        _ => a.mul_add(b, c),
    };
    let result = match (opcode, &numbers[..inputs.len()]) {
        (O::G_FNEG, &[a]) => -a,
        (O::G_FABS, &[a]) => a.abs(),
        (O::G_FSQRT, &[a]) => a.sqrt(),
        (O::G_FFLOOR, &[a]) => a.floor(),
        (O::G_FCEIL, &[a]) => a.ceil(),
        (O::G_FTRUNC, &[a]) => a.trunc(),
        (O::G_FROUND, &[a]) => a.round(),
        (O::G_FROUNDEVEN | O::G_FRINT | O::G_FNEARBYINT, &[a]) => a.round_ties_even(),
        (O::G_FADD, &[a, b]) => a + b,
        (O::G_FSUB, &[a, b]) => a - b,
        (O::G_FMUL, &[a, b]) => a * b,
        (O::G_FDIV, &[a, b]) => a / b,
        (O::G_FREM, &[a, b]) => a % b,
        (O::G_FCOPYSIGN, &[a, b]) => a.copysign(b),
        (O::G_FMINNUM | O::G_FMINIMUM, &[a, b]) => std::cmp::min_by(a, b, f64::total_cmp),
        (O::G_FMAXNUM | O::G_FMAXIMUM, &[a, b]) => std::cmp::max_by(a, b, f64::total_cmp),
        (O::G_FMA, &[a, b, c]) => fused(a, b, c),
        // The target decides whether to fuse it, so it has an answer only where that makes no difference.
        (O::G_FMULADD, &[a, b, c]) => {
            let product = decode(ty, encode(ty, a * b)?)?;
            return encode(ty, product + c).filter(|&bits| Some(bits) == encode(ty, fused(a, b, c)));
        }
        _ => return None,
    };
    encode(ty, result)
}

pub(super) fn convert(opcode: O, ty: Type, from: Type, a: i64) -> Option<i64> {
    let from_integer = |number: i128| match ty.element() {
        // A long integer would be rounded twice on its way through an `f64`.
        Type::F32 => encode(ty, (number as f32).into()),
        _ => encode(ty, number as f64),
    };
    match opcode {
        O::G_FPEXT | O::G_FPTRUNC => encode(ty, decode(from, a)?),
        O::G_SITOFP => from_integer(a.into()),
        O::G_UITOFP if a >= 0 || from.element_bits() <= 64 => from_integer(from.zero_extend(a).into()),
        O::G_FPTOSI | O::G_FPTOUI | O::G_FPTOSI_SAT | O::G_FPTOUI_SAT if (1..=64).contains(&ty.element_bits()) => {
            let number = decode(from, a)?;
            let count = 1i128 << ty.element_bits();
            let least = if matches!(opcode, O::G_FPTOSI | O::G_FPTOSI_SAT) { -count / 2 } else { 0 };
            let clamped = (number as i128).clamp(least, least + count - 1);
            let saturates = matches!(opcode, O::G_FPTOSI_SAT | O::G_FPTOUI_SAT);
            let fits = !number.is_nan() && clamped == number as i128;
            (saturates || fits).then_some(ty.sign_extend(clamped as i64))
        }
        _ => None,
    }
}

pub(super) fn holds(condition: Condition, ty: Type, a: i64, b: i64) -> Option<bool> {
    use Condition::*;
    Some(match decode(ty, a)?.partial_cmp(&decode(ty, b)?) {
        Some(Ordering::Less) => matches!(condition, FOlt | FOle | FOne | FUlt | FUle | FUne | FOrd),
        Some(Ordering::Equal) => matches!(condition, FOeq | FOle | FOge | FUeq | FUle | FUge | FOrd),
        Some(Ordering::Greater) => matches!(condition, FOgt | FOge | FOne | FUgt | FUge | FUne | FOrd),
        None => matches!(condition, FUeq | FUne | FUlt | FUle | FUgt | FUge | FUno),
    })
}
