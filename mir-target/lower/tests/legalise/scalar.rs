//! What each generic operation computes on one lane. It shares nothing with the legaliser.

use std::cmp::Ordering;

use mir_core::{Condition, Opcode as O, Type};
use num_bigint::BigInt;
use num_traits::{FromPrimitive, Signed, ToPrimitive, Zero};

/// The bits of one lane as an unsigned number.
pub(crate) type Lane = BigInt;

pub(crate) fn wrap(number: impl Into<BigInt>, bits: u32) -> Lane {
    number.into() & ((BigInt::from(1) << bits) - 1)
}

pub(crate) fn signed(lane: &Lane, bits: u32) -> BigInt {
    if lane.bit(u64::from(bits) - 1) { lane - (BigInt::from(1) << bits) } else { lane.clone() }
}

pub(crate) fn to_float(lane: &Lane, ty: Type) -> f64 {
    let bits = lane.to_u64().unwrap();
    if ty.element_bits() == 32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}

/// All NaNs that arithmetic makes are one, so that results can be compared.
pub(crate) fn from_float(number: f64, ty: Type) -> Lane {
    let number = if number.is_nan() { f64::NAN } else { number };
    if ty.element_bits() == 32 { (number as f32).to_bits().into() } else { number.to_bits().into() }
}

pub(crate) fn compare(condition: Condition, ty: Type, a: &Lane, b: &Lane) -> bool {
    let (name, bits) = (condition.name(), ty.element_bits());
    let order = match () {
        _ if condition.is_float() => to_float(a, ty).partial_cmp(&to_float(b, ty)),
        _ if condition.is_signed() => Some(signed(a, bits).cmp(&signed(b, bits))),
        _ => Some(a.cmp(b)),
    };
    match (order, &name[name.len() - 2..]) {
        (None, _) => name.starts_with("fu"),
        (Some(order), "eq") => order == Ordering::Equal,
        (Some(order), "ne") => order != Ordering::Equal,
        (Some(order), "lt") => order.is_lt(),
        (Some(order), "le") => order.is_le(),
        (Some(order), "gt") => order.is_gt(),
        (Some(order), "ge") => order.is_ge(),
        _ => condition == Condition::FOrd,
    }
}

/// The results of `opcode`, whose first result has type `ty` and whose first input `from`; none if they are undefined.
pub(crate) fn evaluate(opcode: O, ty: Type, from: Type, inputs: &[Lane]) -> Option<[Lane; 2]> {
    let bits = from.element_bits();
    let (a, b, c) = (&inputs[0], inputs.get(1).unwrap_or(&inputs[0]), &inputs[inputs.len() - 1]);
    let (x, y, modulus) = (signed(a, bits), signed(b, bits), BigInt::from(1) << bits);
    let signed_range = |bits: u32| (-(BigInt::from(1) << (bits - 1)), (BigInt::from(1) << (bits - 1)) - 1);
    let unsigned_range = |bits: u32| (BigInt::zero(), wrap(-1, bits));
    let clamp = |number: BigInt, (least, most): (BigInt, BigInt)| number.clamp(least, most);
    let checked =
        |number: BigInt, range| Some([wrap(number.clone(), bits), (clamp(number.clone(), range) != number).into()]);
    let halves = |number: BigInt| Some([wrap(number.clone(), bits), wrap(number >> bits, bits)]);
    let count = || b.to_u32().filter(|&count| count < bits);
    let funnel = |low: &Lane, is_left: bool| {
        let count = (c % bits).to_u32().unwrap();
        ((a << bits) | low) >> if is_left { bits - count } else { count }
    };
    let reverse =
        |field: u32| (0..bits / field).fold(BigInt::zero(), |all, at| all << field | wrap(a >> (at * field), field));
    let to_integer = |range: (BigInt, BigInt)| {
        BigInt::from_f64(to_float(a, from).trunc()).filter(|number| (&range.0..=&range.1).contains(&number))
    };
    let saturate = |range: (BigInt, BigInt)| match to_float(a, from) {
        number if number.is_nan() => BigInt::zero(),
        number => to_integer(range.clone()).unwrap_or(if number < 0.0 { range.0 } else { range.1 }),
    };
    // Parsing decimal digits rounds correctly to either precision.
    let to_nearest = |number: &BigInt| match ty.element_bits() {
        32 => from_float(number.to_string().parse::<f32>().unwrap().into(), ty),
        _ => from_float(number.to_string().parse().unwrap(), ty),
    };
    let result = match opcode {
        O::G_ADD => a + b,
        O::G_SUB => a - b,
        O::G_MUL => a * b,
        O::G_SDIV | O::G_UDIV | O::G_SREM | O::G_UREM if b.is_zero() => return None,
        O::G_SDIV | O::G_SREM if x == signed_range(bits).0 && y == (-1).into() => return None,
        O::G_SDIV => x / y,
        O::G_SREM => x % y,
        O::G_UDIV => a / b,
        O::G_UREM => a % b,
        O::G_AND => a & b,
        O::G_OR => a | b,
        O::G_XOR => a ^ b,
        O::G_SHL => a << count()?,
        O::G_LSHR => a >> count()?,
        O::G_ASHR => x >> count()?,
        O::G_ROTL | O::G_ROTR => funnel(a, opcode == O::G_ROTL),
        O::G_FSHL | O::G_FSHR => funnel(b, opcode == O::G_FSHL),
        O::G_SMULH => (x * y) >> bits,
        O::G_UMULH => (a * b) >> bits,
        O::G_SMIN => x.min(y),
        O::G_SMAX => x.max(y),
        O::G_UMIN => a.min(b).clone(),
        O::G_UMAX => a.max(b).clone(),
        O::G_SADDSAT => clamp(x + y, signed_range(bits)),
        O::G_SSUBSAT => clamp(x - y, signed_range(bits)),
        O::G_UADDSAT => clamp(a + b, unsigned_range(bits)),
        O::G_USUBSAT => clamp(a - b, unsigned_range(bits)),
        O::G_SAVG_FLOOR => (x + y) >> 1,
        O::G_UAVG_FLOOR => (a + b) >> 1,
        O::G_SAVG_CEIL => (x + y + 1) >> 1,
        O::G_UAVG_CEIL => (a + b + 1) >> 1,
        O::G_SABD => (x - y).abs(),
        O::G_UABD => (a - b).abs(),
        O::G_SMULH_ROUND => (x * y + (modulus >> 2)) >> (bits - 1),
        O::G_PACK_SSAT => clamp(x, signed_range(bits / 2)),
        O::G_PACK_SUSAT => clamp(x, unsigned_range(bits / 2)),
        O::G_PACK_USAT => clamp(a.clone(), unsigned_range(bits / 2)),
        // For these, the term that one narrow lane adds.
        O::G_SADD_GROUPS => x,
        O::G_UADD_GROUPS => a.clone(),
        O::G_UABD_GROUPS => (a - b).abs(),
        O::G_SDOT => x * y,
        O::G_UDOT => a * b,
        O::G_USDOT => a * y,
        O::G_ABS => x.abs(),
        O::G_CTLZ => (u64::from(bits) - a.bits()).into(),
        O::G_CTTZ => a.trailing_zeros().unwrap_or(bits.into()).into(),
        O::G_CTPOP => a.magnitude().count_ones().into(),
        O::G_BSWAP => reverse(8),
        O::G_BITREVERSE => reverse(1),
        O::G_SADDO => return checked(x + y, signed_range(bits)),
        O::G_SSUBO => return checked(x - y, signed_range(bits)),
        O::G_SMULO => return checked(x * y, signed_range(bits)),
        O::G_UADDO => return checked(a + b, unsigned_range(bits)),
        O::G_USUBO => return checked(a - b, unsigned_range(bits)),
        O::G_UMULO => return checked(a * b, unsigned_range(bits)),
        O::G_ADD_WIDE => return halves(a + &inputs[2] + (b + c) * modulus),
        O::G_SUB_WIDE => return halves(a - &inputs[2] + (b - c) * modulus),
        O::G_UMUL_WIDE => return halves(a * b),
        O::G_FREEZE | O::G_TRUNC | O::G_ZEXT => a.clone(),
        O::G_SEXT => x,
        O::G_ANYEXT => a | BigInt::from(0x5a3c_96e1_b487_d2ebu64) << bits,
        O::G_FNEG => a ^ modulus >> 1,
        O::G_FABS => wrap(a.clone(), bits - 1),
        O::G_FCOPYSIGN => wrap(a.clone(), bits - 1) | b & modulus >> 1,
        O::G_FPTOSI => to_integer(signed_range(ty.element_bits()))?,
        O::G_FPTOUI => to_integer(unsigned_range(ty.element_bits()))?,
        O::G_FPTOSI_SAT => saturate(signed_range(ty.element_bits())),
        O::G_FPTOUI_SAT => saturate(unsigned_range(ty.element_bits())),
        O::G_SITOFP => to_nearest(&x),
        O::G_UITOFP => to_nearest(a),
        _ => from_float(float_arithmetic(opcode, to_float(a, from), to_float(b, from))?, ty),
    };
    Some([wrap(result, ty.element_bits()), BigInt::zero()])
}

fn float_arithmetic(opcode: O, a: f64, b: f64) -> Option<f64> {
    Some(match opcode {
        O::G_FADD => a + b,
        O::G_FSUB => a - b,
        O::G_FMUL => a * b,
        O::G_FDIV => a / b,
        O::G_FREM => a % b,
        O::G_FSQRT => a.sqrt(),
        O::G_FFLOOR => a.floor(),
        O::G_FPEXT | O::G_FPTRUNC => a,
        // Either zero and either NaN may be the result.
        O::G_FMINNUM | O::G_FMAXNUM if a == 0.0 && b == 0.0 || a.is_nan() && b.is_nan() => return None,
        O::G_FMINNUM => a.min(b),
        O::G_FMAXNUM => a.max(b),
        O::G_FMINIMUM | O::G_FMAXIMUM if a.is_nan() || b.is_nan() => f64::NAN,
        O::G_FMINIMUM => std::cmp::min_by(a, b, f64::total_cmp),
        O::G_FMAXIMUM => std::cmp::max_by(a, b, f64::total_cmp),
        _ => panic!("{opcode:?} is not interpreted"),
    })
}
