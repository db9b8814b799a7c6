//! Products of vectors. Only lanes of 16 bits have a quick instruction; the others are made of partial products.

use mir_core::{Opcode as O, Type, VReg};
use mir_target_api::legalise::Emitter;

use super::{in_each_128_bits, view, viewed_as};
use crate::features::Features;
use crate::target::X86;

/// The 64-bit products of the lower 32 bits of each 64.
fn multiply_even(e: &Emitter<'_>, is_signed: bool, a: VReg, b: VReg) -> VReg {
    let name = if is_signed { "x86.sse41.pmuldq" } else { "x86.sse2.pmulu.dq" };
    e.intrinsic(name, &[viewed_as(e.ty(a), Type::I64)], &[a, b])[0]
}

/// The lower (0) or upper (1) halves of the products of doublewords.
fn multiply_doublewords(e: &Emitter<'_>, is_signed: bool, a: VReg, b: VReg, half: u32) -> VReg {
    let odd = |value: VReg| match e.int_of(value) {
        Some(_) => value,
        None => in_each_128_bits(e, value, value, [Some(1), None, Some(3), None]),
    };
    let [even, odd] = [(a, b), (odd(a), odd(b))].map(|(a, b)| view(e, multiply_even(e, is_signed, a, b), Type::I32));
    in_each_128_bits(e, even, odd, [half, half + 4, half + 2, half + 6].map(Some))
}

/// The even bytes and the odd ones are each extended within their words, and multiplied there.
fn multiply_bytes_high(e: &Emitter<'_>, is_signed: bool, a: VReg, b: VReg) -> VReg {
    let odd = |words: VReg| if is_signed { e.ashr(words, 8) } else { e.lshr(words, 8) };
    let even = |words: VReg| if is_signed { odd(e.shl(words, 8)) } else { e.and(words, 0xff) };
    let [x, y] = [a, b].map(|bytes| view(e, bytes, Type::I16));
    e.bitcast(e.ty(a), e.or(e.lshr(e.mul(even(x), even(y)), 8), e.and(e.mul(odd(x), odd(y)), -0x100)))
}

/// Doublewords that are half of the words of a register, extended.
#[derive(Clone, Copy)]
struct ExtendedWords {
    extension: O,
    words: VReg,
    half: u32,
}

impl ExtendedWords {
    fn of(e: &Emitter<'_>, value: VReg) -> Option<Self> {
        let function = e.function();
        let inst = function.definition(value)?;
        let extension =
            Some(function.opcode(inst)).filter(|opcode| matches!(*opcode, O::G_SEXT_HALF | O::G_ZEXT_HALF))?;
        Some(Self { extension, words: function.value(inst, 1), half: function.operands(inst)[2].imm()? as u32 })
    }

    /// Doublewords made of this half of the words of `low` and `high`.
    fn interleave(self, e: &Emitter<'_>, low: VReg, high: VReg) -> VReg {
        let pairs = (4 * self.half..4 * self.half + 4).flat_map(|lane| [Some(lane), Some(lane + 8)]);
        view(e, e.shuffle(low, high, pairs), Type::I32)
    }
}

/// The whole products of extended words, from their low and high halves. Both halves of a register share those.
fn multiply_extended_words(e: &Emitter<'_>, a: VReg, b: VReg) -> Option<VReg> {
    let a = ExtendedWords::of(e, a)?;
    let is_signed = a.extension == O::G_SEXT_HALF;
    let b = match e.int_of(b) {
        Some(number @ 0x8000..=0xffff) if !is_signed => e.like(a.words, number),
        Some(0..0x8000) if !is_signed && e.leading_zeros(a.words) == 0 => e.like(a.words, e.int_of(b)?),
        _ => ExtendedWords::of(e, b).filter(|b| (b.extension, b.half) == (a.extension, a.half))?.words,
    };
    let high = e.apply(if is_signed { O::G_SMULH } else { O::G_UMULH }, &[a.words, b]);
    Some(a.interleave(e, e.mul(a.words, b), high))
}

/// The product of doublewords that fit signed words. `pmaddwd` adds the product of the upper words, so one of those
/// must be zero. The other then does not matter.
fn multiply_as_words(e: &Emitter<'_>, a: VReg, b: VReg) -> VReg {
    let is_positive = |value: VReg| e.leading_zeros(value) > 16;
    let (any, cleared) = match () {
        _ if is_positive(b) => (a, b),
        _ if is_positive(a) => (b, a),
        _ => (a, e.and(b, 0xffff)),
    };
    let extended = ExtendedWords::of(e, any).filter(|extended| extended.extension == O::G_SEXT_HALF);
    let any = extended.map_or(any, |extended| extended.interleave(e, extended.words, extended.words));
    e.intrinsic("x86.sse2.pmadd.wd", &[e.ty(a)], &[any, cleared].map(|value| view(e, value, Type::I16)))[0]
}

impl X86 {
    /// A product, unless `pmulld` is the best way.
    pub(super) fn multiply(&self, e: &Emitter<'_>, a: VReg, b: VReg) -> Option<VReg> {
        let ty = e.ty(a);
        let beside_power = |step: i64| {
            let power = e.int_of(b)?.checked_sub(step).filter(|&power| power > 1 && power.count_ones() == 1)?;
            Some(e.shl(a, power.ilog2()))
        };
        let sign_bits = e.sign_bits(a).min(e.sign_bits(b));
        Some(match ty.element_bits() {
            32 if !self.has(Features::SSE4_1)
                && let Some(product) = multiply_extended_words(e, a, b) =>
            {
                product
            }
            32 if sign_bits > 16 => multiply_as_words(e, a, b),
            _ if let Some(shifted) = beside_power(1) => e.add(shifted, a),
            _ if let Some(shifted) = beside_power(-1) => e.sub(shifted, a),
            8 => {
                let [a, b] = [a, b].map(|bytes| view(e, bytes, Type::I16));
                e.bitcast(ty, e.or(e.and(e.mul(a, b), 0xff), e.mul(e.lshr(a, 8), e.and(b, -0x100))))
            }
            32 if self.has_row(O::G_MUL, ty) => return None,
            32 => multiply_doublewords(e, false, a, b, 0),
            _ if self.has(Features::SSE4_1) && sign_bits > 32 => multiply_even(e, true, a, b),
            _ => {
                let cross = |x, y| {
                    if e.leading_zeros(x) >= 32 { e.int(ty, 0) } else { multiply_even(e, false, e.lshr(x, 32), y) }
                };
                let [low_a, low_b] = [a, b].map(|factor| without_low_mask(e, factor));
                e.add(multiply_even(e, false, low_a, low_b), e.shl(e.add(cross(a, low_b), cross(b, low_a)), 32))
            }
        })
    }

    /// The upper halves of the products of bytes or doublewords.
    pub(super) fn multiply_high(&self, e: &Emitter<'_>, is_signed: bool, a: VReg, b: VReg) -> VReg {
        if e.ty(a).element() == Type::I8 {
            return multiply_bytes_high(e, is_signed, a, b);
        }
        if !is_signed || self.has(Features::SSE4_1) {
            return multiply_doublewords(e, is_signed, a, b, 1);
        }
        // A negative factor counts 2^32 too much in the unsigned product.
        let excess = e.add(e.and(e.sign_mask(a), b), e.and(e.sign_mask(b), a));
        e.sub(multiply_doublewords(e, false, a, b, 1), excess)
    }
}

/// A value with the same lower 32 bits in each lane: `x`, if `factor` is `x & 0xffffffff`.
fn without_low_mask(e: &Emitter<'_>, factor: VReg) -> VReg {
    let function = e.function();
    let mask =
        function.defined_by(factor, O::G_AND).filter(|&and| function.int(function.value(and, 2)) == Some(0xffff_ffff));
    mask.map_or(factor, |and| function.value(and, 1))
}
