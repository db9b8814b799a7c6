//! Moving lanes: to and from scalars, and within vectors.
//!
//! Lane 0 is the one that the processor numbers last. A float register is the upper half of a VSX register, and every
//! scalar passes through one. `xxpermdi t, a, b, n` takes the upper half of `t` from `a` and the lower from `b`; the
//! two bits of `n` say for each whether that is the source's lower half.

use mir_core::{Constant, Opcode, Operand, Type, VReg};

use super::rotate;
use crate::table::*;
use crate::target::Power;
use mir_target_api::opcode_families::Family;
use mir_target_api::{Selector, emit};

/// The rows that copy one lane to all.
const SPLAT: [Opcode; 3] = [VSPLT8, VSPLT16, VSPLT32];

/// The vector constant with those bytes, counted as in memory.
fn constant(s: &mut Selector<'_>, byte: impl FnMut(usize) -> u8) -> VReg {
    let bytes = s.add_bytes(&std::array::from_fn::<u8, 16, _>(byte));
    s.new_constant(Type::V16I8, Constant::Bytes(bytes))
}

pub(super) fn splat(power: &Power, s: &mut Selector<'_>, result: VReg, value: VReg) {
    if power.load_splat(s, result, value) {
        return;
    }
    let ty = s.ty(result);
    let value = s.register(value);
    match ty.element() {
        Type::F64 => emit!(s, FLOAT_TO_VECTOR, result, value, value),
        // A single is at the top of its doubleword.
        Type::F32 => {
            let single = s.compute(XSCVDPSPN, Type::F64, &[value.into()]);
            let doubled = s.compute(FLOAT_TO_VECTOR, ty, &[single.into(), single.into()]);
            emit!(s, VSPLT32, result, doubled, 0)
        }
        Type::I64 if power.is_power9 => emit!(s, MTVSRDD, result, value, value),
        Type::I32 if power.is_power9 => emit!(s, MTVSRWS, result, value),
        Type::I64 => {
            let scalar = s.compute(MTVSRD, Type::F64, &[value.into()]);
            emit!(s, FLOAT_TO_VECTOR, result, scalar, scalar)
        }
        // The integer arrives at the bottom of the upper doubleword.
        _ => {
            let moved = s.compute(INTEGER_TO_VECTOR, ty, &[value.into()]);
            emit!(s, SPLAT.by_size(ty), result, moved, i64::from(ty.lanes() / 2 - 1))
        }
    };
}

/// The control of `xxpermdi` that brings the doubleword with that bit of a vector into a float register.
pub(super) fn control_for_doubleword(bit: u32) -> i64 {
    if bit < 64 { 0b10 } else { 0b00 }
}

pub(super) fn extract(s: &mut Selector<'_>, result: VReg, vector: VReg, lane: i64) {
    let ty = s.ty(result);
    let vector = Operand::from(s.register(vector));
    if ty == Type::F32 {
        // The vector is turned until the single is at its top.
        let turned = s.compute(WORD_TO_FLOAT, Type::F64, &[vector, vector, (3 - lane).into()]);
        emit!(s, XSCVSPDPN, result, turned);
        return;
    }
    let first_bit = lane as u32 * ty.bits();
    let control = control_for_doubleword(first_bit);
    if ty == Type::F64 {
        emit!(s, VECTOR_TO_FLOAT, result, vector, vector, control);
        return;
    }
    let half = s.compute(VECTOR_TO_FLOAT, Type::F64, &[vector, vector, control.into()]);
    match first_bit % 64 {
        0 => _ = emit!(s, MFVSRD, result, half),
        bits_below => {
            let bits = s.compute(MFVSRD, Type::I64, &[half.into()]);
            rotate::shift_right(s, result, bits, 64, bits_below);
        }
    }
}

/// Puts `value` in every lane of another vector, and takes one lane from that.
pub(super) fn insert(power: &Power, s: &mut Selector<'_>, result: VReg, vector: VReg, value: VReg, lane: i64) {
    let ty = s.ty(result);
    if s.constant(vector) == Some(Constant::Undef) {
        return splat(power, s, result, value);
    }
    let everywhere = s.temporary(ty);
    splat(power, s, everywhere, value);
    match (ty.lanes(), lane) {
        (2, 0) => emit!(s, XXPERMDI, result, vector, everywhere, 0b01),
        (2, _) => emit!(s, XXPERMDI, result, everywhere, vector, 0b01),
        _ => {
            let is_in_lane = |byte: usize| byte as i64 / i64::from(ty.element().bytes()) == lane;
            let mask = constant(s, |byte| if is_in_lane(byte) { 0xff } else { 0 });
            emit!(s, XXSEL, result, vector, everywhere, mask)
        }
    };
}

/// Extends the first lanes of `input` with zeros, in one permutation. That also does a shuffle that brought them there.
pub(super) fn zero_extend(s: &mut Selector<'_>, result: VReg, input: VReg) {
    let (to, from) = (s.ty(result), s.ty(input));
    let shuffled = s.foldable(input, Opcode::G_SHUFFLE).and_then(|shuffle| {
        let Operand::Mask(mask) = s.operands(shuffle)[3] else { return None };
        let lanes = s.shuffle_mask(mask).take(to.lanes() as usize).map(|lane| lane.filter(|&at| at < from.lanes()));
        Some((s.value(shuffle, 1), lanes.collect::<Option<Vec<u32>>>()?))
    });
    let (source, lanes) = shuffled.unwrap_or_else(|| (input, (0..to.lanes()).collect()));
    let (wide, narrow) = (to.element().bytes() as usize, from.element().bytes() as usize);
    // `vperm` numbers the bytes from the other end, so that the first is one of the zeros.
    let control = constant(s, |byte| match byte % wide {
        within if within < narrow => 31 - (lanes[byte / wide] as usize * narrow + within) as u8,
        _ => 0,
    });
    emit!(s, VPERM, result, s.new_int(from, 0), source, control);
}

/// A shuffle that takes the lanes of one half of two vectors in turn.
struct Merge {
    row: Opcode,
    /// The places among the inputs of those that fill the even and the odd lanes.
    even: usize,
    odd: usize,
}

impl Merge {
    fn of(ty: Type, mask: &[Option<u32>]) -> Option<Self> {
        let count = ty.lanes();
        // Which input fills every second lane from `parity` on, with its lanes from `start` on?
        let input_for = |parity: usize, start: u32| {
            let takes = |&input: &u32| {
                let wanted = input * count + start..;
                mask[parity..]
                    .iter()
                    .step_by(2)
                    .zip(wanted)
                    .all(|(lane, wanted)| lane.is_none_or(|lane| lane == wanted))
            };
            (0..2).find(takes).map(|input| input as usize)
        };
        [(VMRGL, 0), (VMRGH, count / 2)].into_iter().find_map(|(rows, start)| {
            Some(Self { row: rows.by_size(ty), even: input_for(0, start)?, odd: input_for(1, start)? })
        })
    }
}

pub(super) fn shuffle(s: &mut Selector<'_>, result: VReg, inputs: [VReg; 2], mask: &[Option<u32>]) {
    let ty = s.ty(result);
    let count = ty.lanes();
    // A lane that does not matter is filled like the first that does.
    let first = mask.iter().flatten().next().copied().unwrap_or(0);
    let lane_at = |place: usize| mask[place].unwrap_or(first);
    let input_with = |lane: u32| inputs[(lane / count) as usize];
    let number_of = |lane: u32| i64::from(count - 1 - lane % count);
    if count == 2 {
        let [low, high] = [0, 1].map(lane_at);
        emit!(s, XXPERMDI, result, input_with(high), input_with(low), 2 * number_of(high) + number_of(low));
    } else if mask.iter().flatten().all(|&lane| lane == first) {
        emit!(s, SPLAT.by_size(ty), result, input_with(first), number_of(first));
    } else if let Some(Merge { row, even, odd }) = Merge::of(ty, mask) {
        emit!(s, row, result, inputs[odd], inputs[even]);
    } else {
        // An input of which no lane is taken need not stay alive.
        let is_used = |input: u32| mask.iter().flatten().any(|lane| lane / count == input);
        let low = if is_used(0) { inputs[0] } else { inputs[1] };
        let high = if is_used(1) { inputs[1] } else { inputs[0] };
        // `vperm` numbers the 32 bytes of its inputs from the other end too.
        let size = ty.element().bytes() as usize;
        let control = constant(s, |byte| 31 - (lane_at(byte / size) as usize * size + byte % size) as u8);
        emit!(s, VPERM, result, high, low, control);
    }
}
