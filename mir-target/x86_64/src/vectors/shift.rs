//! Shifts, rotations and byte swaps of vectors.

use mir_core::Condition::{Eq, Slt};
use mir_core::{Opcode as O, Type, VReg};
use mir_target_api::legalise::{Emitter, Operation, Values};

use super::compare::mask;
use super::{in_each_128_bits, view};
use crate::features::Features;
use crate::target::X86;

/// Shifts every lane by the low 64 bits of `count`.
pub(crate) fn shift_all(e: &Emitter<'_>, opcode: O, value: VReg, count: VReg) -> VReg {
    let ty = e.ty(value);
    let kind = match opcode {
        O::G_SHL => "psll",
        O::G_LSHR => "psrl",
        _ => "psra",
    };
    let size = match ty.element_bits() {
        16 => 'w',
        32 => 'd',
        _ => 'q',
    };
    e.intrinsic(&format!("x86.sse2.{kind}.{size}"), &[ty], &[value, count])[0]
}

/// The scalar `count` as [`shift_all`] takes it.
pub(crate) fn in_low_lane(e: &Emitter<'_>, count: VReg) -> VReg {
    e.insert_lane(e.int(Type::V4I32, 0), e.zext(Type::I32, count), 0)
}

/// A shift, unless one instruction with an immediate does it.
pub(super) fn shift(e: &Emitter<'_>, opcode: O, value: VReg, count: VReg) -> Option<VReg> {
    let (ty, number) = (e.ty(value), e.int_of(count));
    let bits = ty.element_bits();
    Some(match (opcode, bits, number) {
        (O::G_ASHR, 8, Some(7)) => mask(e, Slt, value, e.int(ty, 0)),
        (O::G_ASHR, 64, Some(63)) => {
            let signs = e.sign_mask(view(e, value, Type::I32));
            e.bitcast(ty, in_each_128_bits(e, signs, signs, [1, 1, 3, 3].map(Some)))
        }
        // After a logical shift, subtracting the moved sign bit twice extends it.
        (O::G_ASHR, 8 | 64, _) => {
            let sign = e.lshr(e.sign_bit(ty), count);
            e.sub(e.xor(e.lshr(value, count), sign), sign)
        }
        // More of the processor's ports add than shift.
        (O::G_SHL, _, Some(1)) => e.add(value, value),
        // Bytes are shifted as words, and the bits that cross over are cleared.
        (_, 8, Some(number)) => {
            let words = view(e, value, Type::I16);
            let kept = if opcode == O::G_SHL { 0xff << (number & 7) } else { 0xff >> (number & 7) };
            e.and(e.bitcast(ty, e.apply(opcode, &[words, e.like(words, number & 7)])), kept)
        }
        (.., Some(_)) => return None,
        (_, 16.., _) if let Some(count) = e.uniform_lane(count) => shift_all(e, opcode, value, in_low_lane(e, count)),
        (O::G_SHL, ..64, _) if e.constant_of(count).is_some() => {
            let powers: Values = e.lanes(count).into_iter().map(|lane| e.shl(e.like(lane, 1), lane)).collect();
            e.mul(value, e.build(ty, &powers))
        }
        (_, 32.., _) => shift_lane_by_lane(e, opcode, value, count),
        // One conditional shift for each bit of the count.
        _ => (0..bits.ilog2()).map(|step| 1u32 << step).fold(value, |value, step| {
            e.select(e.test(Eq, e.and(count, step), step), e.apply(opcode, &[value, e.like(value, step)]), value)
        }),
    })
}

/// Before AVX2, the whole of 128 bits is shifted by each lane's count in turn, and that lane is kept.
fn shift_lane_by_lane(e: &Emitter<'_>, opcode: O, value: VReg, count: VReg) -> VReg {
    let ty = e.ty(value);
    let by_lane = |lane: u32| {
        if let Some(known) = e.known_lane(count, lane).and_then(|known| e.int_of(known)) {
            return e.apply(opcode, &[value, e.int(ty, known)]);
        }
        let zero_extended = |at: u32| (at * ty.element_bits() < 64).then_some(if at == 0 { lane } else { ty.lanes() });
        shift_all(e, opcode, value, e.shuffle(count, e.int(ty, 0), (0..ty.lanes()).map(zero_extended)))
    };
    if ty.lanes() == 2 {
        return e.shuffle(by_lane(0), by_lane(1), [0, 3].map(Some));
    }
    let pair = |first: u32| e.shuffle(by_lane(first), by_lane(first + 1), [Some(first), None, Some(first + 5), None]);
    e.shuffle(pair(0), pair(2), [0, 2, 4, 6].map(Some))
}

/// Rearranges the units of type `unit` within each lane. `source` is given a unit's place and the units in a lane.
fn rearrange(e: &Emitter<'_>, value: VReg, unit: Type, source: impl Fn(u32, u32) -> u32) -> VReg {
    let (ty, units) = (e.ty(value), view(e, value, unit));
    let group = ty.element_bits() / unit.bits();
    let mask = (0..e.ty(units).lanes()).map(|at| Some(at / group * group + source(at % group, group)));
    e.bitcast(ty, e.shuffle(units, units, mask))
}

impl X86 {
    /// AVX2 shifts each doubleword by its own count. Words with counts of their own take one such shift for the even
    /// lanes and one for the odd.
    pub(super) fn shift_words_by_lane(&self, e: &Emitter<'_>, opcode: O, value: VReg, count: VReg) -> Option<VReg> {
        let ty = e.ty(value);
        let is_product = opcode == O::G_SHL && e.constant_of(count).is_some();
        if ty.element() != Type::I16 || !self.has(Features::AVX2) || is_product || e.int_of(count).is_some() {
            return None;
        }
        if e.uniform_lane(count).is_some() {
            return None;
        }
        let [pairs, counts] = [value, count].map(|words| view(e, words, Type::I32));
        let (even_count, odd_count) = (e.and(counts, 0xffff), e.lshr(counts, 16));
        let [even, odd] = match opcode {
            O::G_SHL => [e.shl(pairs, even_count), e.shl(e.and(pairs, -0x10000), odd_count)],
            O::G_LSHR => [e.lshr(e.and(pairs, 0xffff), even_count), e.lshr(pairs, odd_count)],
            _ => [e.lshr(e.ashr(e.shl(pairs, 16), even_count), 16), e.ashr(pairs, odd_count)],
        };
        let in_turn = (0..ty.lanes()).map(|lane| Some(lane + lane % 2 * ty.lanes()));
        Some(e.shuffle(e.bitcast(ty, even), e.bitcast(ty, odd), in_turn))
    }

    /// The least unit that one or two instructions can move freely.
    fn shuffle_unit(&self) -> Type {
        if self.has(Features::SSSE3) { Type::I8 } else { Type::I16 }
    }

    /// A rotation by whole bytes or words as a shuffle, if it is one.
    pub(super) fn rotate_bytes(&self, e: &Emitter<'_>, operation: &Operation) -> Option<VReg> {
        let (&count, values) = operation.inputs().split_last()?;
        let (bits, unit) = (operation.ty().element_bits(), self.shuffle_unit());
        let count = e.int_of(count)? as u32 % bits;
        if values.first() != values.last() || count == 0 || !count.is_multiple_of(unit.bits()) {
            return None;
        }
        let to_the_right = if matches!(operation.opcode, O::G_ROTR | O::G_FSHR) { count } else { bits - count };
        Some(rearrange(e, values[0], unit, |at, group| (at + to_the_right / unit.bits()) % group))
    }

    pub(super) fn swap_bytes(&self, e: &Emitter<'_>, value: VReg) -> VReg {
        let (ty, unit) = (e.ty(value), self.shuffle_unit());
        if ty.element() == Type::I8 {
            return value;
        }
        let reversed = rearrange(e, value, unit, |at, group| group - 1 - at);
        if unit == Type::I8 {
            return reversed;
        }
        let words = view(e, reversed, Type::I16);
        e.bitcast(ty, e.or(e.shl(words, 8), e.lshr(words, 8)))
    }
}
