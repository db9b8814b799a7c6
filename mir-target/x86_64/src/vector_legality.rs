//! The vector operations that SSE has, and the others in terms of those.

use mir_core::Condition::{Eq, FOeq, FOne, FUeq, FUno, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
use mir_core::{Condition, InstFlags, Opcode as O, Type, VReg};

use super::features::Features;
use super::select::packed_opcode;
use super::target::X86;
use mir_target_api::legalise::{Action, Emitter, Intrinsic, Lowered, Operation, Values};
use mir_target_api::widths::is_full_vector;

impl X86 {
    fn has_packed(&self, opcode: O, ty: Type) -> bool {
        packed_opcode(opcode, ty).is_some_and(|(_, needs)| self.has(needs))
    }

    pub(super) fn vector_action(&self, opcode: O, ty: Type, from: Type) -> Option<Action> {
        Some(match opcode {
            _ if conversion_of_pairs(opcode, ty, from).is_some() => Action::Custom,
            O::G_BITCAST | O::G_LOAD | O::G_STORE => return None,
            _ if !is_full_vector(ty) || ty != from && from != Type::I1 && !is_full_vector(from) => return None,
            O::G_EXTRACT_LANE | O::G_INSERT_LANE | O::G_SHUFFLE | O::G_SPLAT | O::G_MASK_BITS => Action::Legal,
            O::G_SELECT if from == Type::I1 => Action::Legal,
            _ if self.has_packed(opcode, ty) => Action::Legal,
            O::G_ICMP | O::G_FCMP | O::G_SHL | O::G_LSHR | O::G_ASHR | O::G_MUL => Action::Custom,
            O::G_ZEXT_HALF | O::G_SEXT_HALF | O::G_TRUNC_PAIR => Action::Custom,
            O::G_UMULH | O::G_SMULH if ty == Type::V4I32 => Action::Custom,
            O::G_UITOFP if ty == Type::V4F32 => Action::Custom,
            O::G_SMULH | O::G_UMULH | O::G_CTLZ | O::G_CTTZ if ty == Type::V2I64 => Action::Scalarise,
            _ if (O::G_SDIV..=O::G_UREM).contains(&opcode) || (O::G_FPEXT..=O::G_UITOFP).contains(&opcode) => {
                return None;
            }
            _ => Action::Expand,
        })
    }

    pub(super) fn lower_vector(&self, e: &Emitter<'_>, operation: &Operation) -> Lowered {
        let (opcode, ty, inputs) = (operation.opcode, operation.ty(), operation.inputs());
        let (a, b) = (inputs[0], inputs[inputs.len() - 1]);
        let legal = Lowered::As(Action::Legal);
        Lowered::Value(match opcode {
            _ if let Some(name) = conversion_of_pairs(opcode, ty, e.ty(a)) => convert_pairs(e, name, ty, a),
            O::G_ICMP => match self.compare(e, operation.condition(), a, b) {
                Some(mask) => mask,
                None => return legal,
            },
            O::G_FCMP if matches!(operation.condition(), FUeq | FOne) => {
                let either = e.or(mask(e, FOeq, a, b), mask(e, FUno, a, b));
                if operation.condition() == FUeq { either } else { e.not(either) }
            }
            O::G_FCMP => return legal,
            O::G_SHL | O::G_LSHR | O::G_ASHR => match shift(e, opcode, a, b) {
                Some(shifted) => shifted,
                None => return legal,
            },
            O::G_MUL => self.multiply(e, a, b),
            O::G_UMULH => multiply_doublewords(e, a, b, 1),
            O::G_SMULH => {
                // A negative factor counts 2^32 too much in the unsigned product.
                let excess = e.add(e.and(e.sign_mask(a), b), e.and(e.sign_mask(b), a));
                e.sub(multiply_doublewords(e, a, b, 1), excess)
            }
            O::G_UITOFP => {
                // Both halves convert exactly, so only the sum is rounded.
                let [high, low] = [e.lshr(a, 16), e.and(a, 0xffff)].map(|half| e.convert(O::G_SITOFP, ty, half));
                e.apply(O::G_FADD, &[e.apply(O::G_FMUL, &[high, e.like(high, 65536f32.to_bits())]), low])
            }
            O::G_TRUNC_PAIR if operation.flags.contains(InstFlags::NO_SIGNED_WRAP) && ty != Type::V4I32 => {
                let name = if ty == Type::V16I8 { "x86.sse2.packsswb.128" } else { "x86.sse2.packssdw.128" };
                e.intrinsic(name, &[ty], inputs)[0]
            }
            _ if operation.detail.imm() == Some(0) && self.has(Features::SSE4_1) => return legal,
            _ => return Lowered::As(Action::Expand),
        })
    }

    /// The mask of an integer comparison, unless one instruction gives it.
    fn compare(&self, e: &Emitter<'_>, condition: Condition, a: VReg, b: VReg) -> Option<VReg> {
        let ty = e.ty(a);
        let halves = |value| e.bitcast(Type::V4I32, value);
        let spread = |value, lanes: [u32; 4]| e.bitcast(ty, e.shuffle(value, value, lanes.map(Some)));
        Some(match condition {
            Eq if ty == Type::V2I64 && !self.has(Features::SSE4_1) => {
                let equal = mask(e, Eq, halves(a), halves(b));
                e.and(e.bitcast(ty, equal), spread(equal, [1, 0, 3, 2]))
            }
            Sgt if ty == Type::V2I64 && !self.has(Features::SSE4_2) => {
                if e.int_of(a) == Some(0) {
                    return Some(e.sign_mask(b));
                }
                // Where the upper halves are equal, the borrow of the lower ones fills the difference's.
                let borrowed = e.and(halves(e.sub(b, a)), mask(e, Eq, halves(a), halves(b)));
                spread(e.or(borrowed, mask(e, Sgt, halves(a), halves(b))), [1, 1, 3, 3])
            }
            Eq | Sgt => return None,
            Slt | Ult | Uge => mask(e, condition.swapped(), b, a),
            Ule if self.has_packed(O::G_UMIN, ty) => mask(e, Eq, e.apply(O::G_UMIN, &[a, b]), a),
            Ule if self.has_packed(O::G_USUBSAT, ty) => mask(e, Eq, e.apply(O::G_USUBSAT, &[a, b]), e.like(a, 0)),
            Ugt if e.leading_zeros(a) > 0 && e.leading_zeros(b) > 0 => mask(e, Sgt, a, b),
            Ugt => mask(e, Sgt, e.xor(a, e.sign_bit(ty)), e.xor(b, e.sign_bit(ty))),
            Ne | Sge | Sle | Ule => e.not(mask(e, condition.inverse(), a, b)),
            _ => return None,
        })
    }

    fn multiply(&self, e: &Emitter<'_>, a: VReg, b: VReg) -> VReg {
        let ty = e.ty(a);
        let beside_power = |step: i64| {
            let power = e.int_of(b)?.checked_sub(step).filter(|&power| power > 1 && power.count_ones() == 1)?;
            Some(e.shl(a, power.ilog2()))
        };
        match ty {
            _ if let Some(shifted) = beside_power(1) => e.add(shifted, a),
            _ if let Some(shifted) = beside_power(-1) => e.sub(shifted, a),
            Type::V16I8 => {
                let [a, b] = [a, b].map(|bytes| e.bitcast(Type::V8I16, bytes));
                e.bitcast(ty, e.or(e.and(e.mul(a, b), 0xff), e.mul(e.lshr(a, 8), e.and(b, -0x100))))
            }
            Type::V4I32 if e.leading_zeros(a).min(e.leading_zeros(b)) > 16 => {
                e.intrinsic("x86.sse2.pmadd.wd", &[ty], &[a, b].map(|value| e.bitcast(Type::V8I16, value)))[0]
            }
            Type::V4I32 => multiply_doublewords(e, a, b, 0),
            _ if self.has(Features::SSE4_1) && e.sign_bits(a).min(e.sign_bits(b)) > 32 => {
                e.intrinsic("x86.sse41.pmuldq", &[ty], &[a, b])[0]
            }
            _ => {
                let cross =
                    |x, y| if e.leading_zeros(x) >= 32 { e.int(ty, 0) } else { multiply_even(e, e.lshr(x, 32), y) };
                e.add(multiply_even(e, a, b), e.shl(e.add(cross(a, b), cross(b, a)), 32))
            }
        }
    }
}

/// A comparison with lanes as wide as its inputs'.
fn mask(e: &Emitter<'_>, condition: Condition, a: VReg, b: VReg) -> VReg {
    e.convert(O::G_SEXT, e.ty(a).as_int(), e.compare(condition, a, b))
}

/// The products of the lower 32 bits of each 64.
fn multiply_even(e: &Emitter<'_>, a: VReg, b: VReg) -> VReg {
    e.intrinsic("x86.sse2.pmulu.dq", &[Type::V2I64], &[a, b])[0]
}

/// The lower (0) or upper (1) halves of the unsigned products of four doublewords.
fn multiply_doublewords(e: &Emitter<'_>, a: VReg, b: VReg, half: u32) -> VReg {
    let odd =
        |value| if e.int_of(value).is_some() { value } else { e.shuffle(value, value, [Some(1), None, Some(3), None]) };
    let gathered = [(a, b), (odd(a), odd(b))].map(|(a, b)| {
        let products = e.bitcast(Type::V4I32, multiply_even(e, a, b));
        e.shuffle(products, products, [Some(half), Some(half + 2), None, None])
    });
    e.shuffle(gathered[0], gathered[1], [0, 4, 1, 5].map(Some))
}

/// Shifts every lane by the low 64 bits of `count`.
fn shift_all(e: &Emitter<'_>, opcode: O, value: VReg, count: VReg) -> VReg {
    let ty = e.ty(value);
    let kind = ["psll", "psrl", "psra"][opcode.index() - O::G_SHL.index()];
    let size = ["w", "d", "q"][ty.element_bits().ilog2() as usize - 4];
    e.intrinsic(&format!("x86.sse2.{kind}.{size}"), &[ty], &[value, count])[0]
}

fn in_low_lane(e: &Emitter<'_>, count: VReg) -> VReg {
    e.insert_lane(e.int(Type::V4I32, 0), e.zext(Type::I32, count), 0)
}

/// A shift, unless one instruction with an immediate does it.
fn shift(e: &Emitter<'_>, opcode: O, value: VReg, count: VReg) -> Option<VReg> {
    let (ty, number) = (e.ty(value), e.int_of(count));
    let bits = ty.element_bits();
    Some(match (opcode, bits, number) {
        (O::G_ASHR, 8, Some(7)) => mask(e, Slt, value, e.int(ty, 0)),
        (O::G_ASHR, 64, Some(63)) => {
            let signs = e.sign_mask(e.bitcast(Type::V4I32, value));
            e.bitcast(ty, e.shuffle(signs, signs, [1, 1, 3, 3].map(Some)))
        }
        (O::G_ASHR, 8 | 64, _) => {
            let sign = e.lshr(e.sign_bit(ty), count);
            e.sub(e.xor(e.lshr(value, count), sign), sign)
        }
        (_, 8, Some(number)) => {
            let words = e.bitcast(Type::V8I16, value);
            let kept = if opcode == O::G_SHL { 0xff << (number & 7) } else { 0xff >> (number & 7) };
            e.and(e.bitcast(ty, e.apply(opcode, &[words, e.like(words, number & 7)])), kept)
        }
        (.., Some(_)) => return None,
        (_, 16.., _) if let Some(count) = e.uniform_lane(count) => shift_all(e, opcode, value, in_low_lane(e, count)),
        (O::G_SHL, ..64, _) if e.constant_of(count).is_some() => e.mul(
            value,
            e.build(ty, &e.lanes(count).into_iter().map(|lane| e.shl(e.like(lane, 1), lane)).collect::<Values>()),
        ),
        (_, 32.., _) => {
            let by_lane = |lane: u32| {
                let alone =
                    (0..ty.lanes()).map(|at| (at * bits < 64).then_some(if at == 0 { lane } else { ty.lanes() }));
                match e.known_lane(count, lane).and_then(|own| e.int_of(own)) {
                    Some(own) => e.apply(opcode, &[value, e.int(ty, own)]),
                    None => shift_all(e, opcode, value, e.shuffle(count, e.int(ty, 0), alone)),
                }
            };
            match bits {
                64 => e.shuffle(by_lane(0), by_lane(1), [0, 3].map(Some)),
                _ => {
                    let pair = |first: u32| {
                        e.shuffle(by_lane(first), by_lane(first + 1), [Some(first), None, Some(first + 5), None])
                    };
                    e.shuffle(pair(0), pair(2), [0, 2, 4, 6].map(Some))
                }
            }
        }
        _ => (0..bits.ilog2()).map(|step| 1u32 << step).fold(value, |value, step| {
            e.select(e.test(Eq, e.and(count, step), step), e.apply(opcode, &[value, e.like(value, step)]), value)
        }),
    })
}

/// The intrinsic that does a conversion between 32-bit lanes and doubles, two lanes at a time.
fn conversion_of_pairs(opcode: O, ty: Type, from: Type) -> Option<&'static str> {
    Some(match (opcode, ty.element(), from.element()) {
        _ if !matches!(ty.lanes(), 2 | 4) => return None,
        (O::G_FPEXT, Type::F64, Type::F32) => "x86.sse2.cvtps2pd",
        (O::G_SITOFP, Type::F64, Type::I32) => "x86.sse2.cvtdq2pd",
        (O::G_FPTRUNC, Type::F32, Type::F64) => "x86.sse2.cvtpd2ps",
        (O::G_FPTOSI, Type::I32, Type::F64) => "x86.sse2.cvttpd2dq",
        _ => return None,
    })
}

fn convert_pairs(e: &Emitter<'_>, name: &str, ty: Type, value: VReg) -> VReg {
    let piece = ty.vector(128 / ty.element_bits());
    let convert = |pair: u32| e.intrinsic(name, &[piece], &[e.slice(value, pair * 2, 2)])[0];
    let converted: Values = (0..ty.lanes() / 2).map(convert).collect();
    match converted[..] {
        [low, high] if ty.element_bits() == 32 => e.shuffle(low, high, [0, 1, 4, 5].map(Some)),
        _ => e.join(ty, &converted),
    }
}

/// Writes the intrinsics that generic operations express.
pub(super) fn lower_intrinsic(e: &Emitter<'_>, call: &Intrinsic<'_>) -> Option<Values> {
    let (_, name) = call.name.strip_prefix("x86.sse")?.split_once('.')?;
    let (&[ty], stem) = (call.results, name.split('.').next()?) else { return None };
    let is_packed = |value| e.ty(value).is_vector() && e.ty(value).bits() == 128;
    let value = match (stem, call.arguments) {
        ("pslli" | "psrli" | "psrai", &[value, count])
            if e.ty(value) == ty
                && matches!(ty, Type::V8I16 | Type::V4I32 | Type::V2I64)
                && e.ty(count) == Type::I32 =>
        {
            let opcode =
                [O::G_SHL, O::G_LSHR, O::G_ASHR][["pslli", "psrli", "psrai"].iter().position(|&own| own == stem)?];
            match e.int_of(count).map(|count| count as u32) {
                Some(count) if count < ty.element_bits() => e.apply(opcode, &[value, e.like(value, count)]),
                _ => shift_all(e, opcode, value, in_low_lane(e, count)),
            }
        }
        ("pblendvb" | "blendvps" | "blendvpd", &[otherwise, then, signs])
            if is_packed(then) && call.arguments.iter().all(|&argument| e.ty(argument) == ty) =>
        {
            e.select(e.test(Slt, e.as_int(signs), 0), then, otherwise)
        }
        (_, &[a, b]) if is_packed(a) && e.ty(a).has_floats() && e.ty(a) == e.ty(b) && ty == Type::I32 => {
            let relation = stem.trim_start_matches('u').strip_prefix("comi")?;
            let condition =
                Condition::from_name(&if relation == "neq" { "fune".into() } else { format!("fo{relation}") })?;
            e.zext(ty, e.compare(condition, e.extract_lane(a, 0), e.extract_lane(b, 0)))
        }
        _ => return None,
    };
    Some(Values::from([value]))
}
