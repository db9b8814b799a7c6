//! Any shuffle of two vectors, in few SSE instructions.
//!
//! Masks are on bytes. The single instructions are tried first; the general ways reduce a shuffle to ones of wider
//! lanes or of one input.

use std::array::from_fn;

use mir_core::{Constant, Opcode, Operand, Type, VReg};

use super::address::emit_folding;
use super::vector::first_lane;
use crate::features::Features;
use crate::table::*;
use crate::target::X86;
use mir_target_api::Selector;

/// For each lane of the result a lane of both inputs in a row, or none.
type Mask<const LANES: usize> = [Option<usize>; LANES];

const UNPACK_LOW: [Opcode; 4] = [PUNPCKLBWrr, PUNPCKLWDrr, PUNPCKLDQrr, PUNPCKLQDQrr];
const UNPACK_HIGH: [Opcode; 4] = [PUNPCKHBWrr, PUNPCKHWDrr, PUNPCKHDQrr, PUNPCKHQDQrr];

pub(super) struct Shuffler<'s, 'a> {
    pub(super) s: &'s mut Selector<'a>,
    pub(super) target: &'s X86,
}

/// The same mask on wider lanes, if it moves them whole.
fn widen<const LANES: usize>(mask: &Mask<16>) -> Option<Mask<LANES>> {
    let size = 16 / LANES;
    let wide: Mask<LANES> = from_fn(|lane| mask[lane * size..][..size].iter().flatten().next().map(|byte| byte / size));
    fits(mask, |at| wide[at / size].unwrap_or(0) * size + at % size).then_some(wide)
}

fn fits(mask: &[Option<usize>], expected: impl Fn(usize) -> usize) -> bool {
    mask.iter().enumerate().all(|(at, lane)| lane.is_none_or(|lane| lane == expected(at)))
}

/// The immediate of `pshufd` and its like.
fn two_bits_each(lanes: &[Option<usize>]) -> Operand {
    Operand::Imm(lanes.iter().enumerate().map(|(at, lane)| (lane.unwrap_or(at) as i64 & 3) << (2 * at)).sum())
}

fn in_bytes(lanes: &[Option<usize>]) -> Mask<16> {
    let size = 16 / lanes.len();
    from_fn(|at| lanes[at / size].map(|lane| lane * size + at % size))
}

impl Shuffler<'_, '_> {
    pub(super) fn of_lanes(&mut self, a: VReg, b: VReg, lanes: &[Option<u32>]) -> VReg {
        let lanes: smallvec::SmallVec<[_; 16]> = lanes.iter().map(|lane| lane.map(|lane| lane as usize)).collect();
        self.shuffle(a, b, in_bytes(&lanes))
    }

    fn apply(&mut self, row: Opcode, inputs: &[Operand]) -> VReg {
        self.s.compute(row, Type::V16I8, inputs)
    }

    fn with_count(&mut self, row: Opcode, value: VReg, count: usize) -> VReg {
        self.apply(row, &[value.into(), Operand::Imm(count as i64)])
    }

    /// Applies `row` to `value` and constant bytes.
    fn with_bytes(&mut self, row: Opcode, value: VReg, bytes: [u8; 16]) -> VReg {
        let bytes = Constant::Bytes(self.s.add_bytes(&bytes));
        let (result, constant) = (self.s.temporary(Type::V16I8), self.s.new_constant(Type::V16I8, bytes));
        emit_folding(self.s, row, &[result.into(), value.into(), constant.into()], 2);
        result
    }

    fn shuffle(&mut self, a: VReg, b: VReg, mask: Mask<16>) -> VReg {
        let is_defined = [a, b].map(|input| self.s.constant(input) != Some(Constant::Undef));
        let mask = mask.map(|byte| byte.filter(|byte| is_defined[byte / 16]));
        let reads = |input: usize| mask.iter().flatten().any(|byte| byte / 16 == input);
        if a == b || !reads(0) || !reads(1) {
            return self.permute(if reads(0) { a } else { b }, mask.map(|byte| byte.map(|byte| byte % 16)));
        }
        let exchanged = mask.map(|byte| byte.map(|byte| byte ^ 16));
        if let Some(result) = self.in_one_step(a, b, &mask).or_else(|| self.in_one_step(b, a, &exchanged)) {
            return result;
        }
        let is_zero = [a, b].map(|input| self.s.int(input) == Some(0));
        if let Some(lanes) = widen::<4>(&mask).filter(|_| is_zero == [false; 2]) {
            return self.pick_doublewords([a, b], lanes);
        }
        let alone = |input: usize| mask.map(|byte| byte.filter(|byte| byte / 16 == input).map(|byte| byte % 16));
        let mut result = None;
        for input in (0..2).filter(|&input| !is_zero[input]) {
            let moved = self.permute([a, b][input], alone(input));
            let kept = self.with_bytes(PANDrr, moved, alone(input).map(|byte| if byte.is_some() { 0xff } else { 0 }));
            result = Some(result.map_or(kept, |other: VReg| self.apply(PORrr, &[other.into(), kept.into()])));
        }
        result.unwrap_or(a)
    }

    /// The shuffles that one instruction does, and truncations. The inputs may be the same.
    fn in_one_step(&mut self, a: VReg, b: VReg, mask: &Mask<16>) -> Option<VReg> {
        let is_zero = self.s.int(b) == Some(0);
        let canonical = |byte: usize| {
            if a == b {
                byte % 16
            } else if is_zero {
                byte.min(16)
            } else {
                byte
            }
        };
        let is = |expected: &dyn Fn(usize) -> usize| {
            fits(&mask.map(|byte| byte.map(canonical)), |at| canonical(expected(at)))
        };
        for (rows, start) in [(UNPACK_LOW, 0), (UNPACK_HIGH, 8)] {
            let interleaves = |size: usize| is(&|at| start + at / size % 2 * 16 + at / size / 2 * size + at % size);
            if let Some(log2) = (0..4).rev().find(|log2| interleaves(1 << log2)) {
                return Some(self.apply(rows[log2], &[a.into(), b.into()]));
            }
        }
        let is_free = |at: usize| mask[at].is_none_or(|byte| is_zero && byte >= 16);
        for count in 1..16 {
            if (16 - count..16).all(is_free) && fits(&mask[..16 - count], |at| at + count) {
                return Some(self.with_count(PSRLDQri, a, count));
            } else if (0..count).all(is_free) && fits(&mask[count..], |at| at) {
                return Some(self.with_count(PSLLDQri, a, count));
            } else if self.target.has(Features::SSSE3) && is(&|at| at + count) {
                return Some(self.apply(PALIGNRrri, &[b.into(), a.into(), Operand::Imm(count as i64)]));
            }
        }
        if let Some((row, ty)) = [(MOVSSrr, Type::F32), (MOVSDrr, Type::F64)]
            .into_iter()
            .find(|(_, ty)| is(&|at| if at < ty.bytes() as usize { at + 16 } else { at }))
        {
            let first = first_lane(self.s, b, ty);
            return Some(self.apply(row, &[a.into(), first.into()]));
        }
        let (row, narrow): (Opcode, fn(&mut Self, VReg) -> VReg) = match () {
            _ if a == b && self.target.has(Features::SSSE3) => return None,
            _ if is(&|at| at * 2) => {
                (PACKUSWBrr, |this, words| this.with_bytes(PANDrr, words, from_fn(|at| [0xff, 0][at % 2])))
            }
            _ if is(&|at| at * 2 + 1) => (PACKUSWBrr, |this, words| this.with_count(PSRLWri, words, 8)),
            _ if is(&|at| at / 2 * 4 + 2 + at % 2) => (PACKSSDWrr, |this, pairs| this.with_count(PSRADri, pairs, 16)),
            _ if is(&|at| at / 2 * 4 + at % 2) => (PACKSSDWrr, |this, pairs| {
                let raised = this.with_count(PSLLDri, pairs, 16);
                this.with_count(PSRADri, raised, 16)
            }),
            _ => return None,
        };
        let low = narrow(self, a);
        let high = if a == b { low } else { narrow(self, b) };
        Some(self.apply(row, &[low.into(), high.into()]))
    }

    /// `shufps` takes each half of its result from one register, so a mixed half is gathered first.
    fn pick_doublewords(&mut self, inputs: [VReg; 2], mut lanes: Mask<4>) -> VReg {
        let halves = [0, 2].map(|at| match (lanes[at], lanes[at + 1]) {
            (Some(first), Some(second)) if first / 4 != second / 4 => {
                (lanes[at], lanes[at + 1]) = (Some(0), Some(2));
                let picks = two_bits_each(&[Some(first), None, Some(second), None]);
                self.apply(SHUFPSrri, &[inputs[first / 4].into(), inputs[second / 4].into(), picks])
            }
            (first, second) => inputs[first.or(second).unwrap_or(0) / 4],
        });
        self.apply(SHUFPSrri, &[halves[0].into(), halves[1].into(), two_bits_each(&lanes)])
    }

    /// A shuffle of one input.
    fn permute(&mut self, value: VReg, mask: Mask<16>) -> VReg {
        if fits(&mask, |at| at) {
            return value;
        } else if let Some(lanes) = widen::<4>(&mask) {
            return self.apply(PSHUFDrri, &[value.into(), two_bits_each(&lanes)]);
        }
        let words = widen::<8>(&mask);
        let stays_in_halves =
            |words: &Mask<8>| words.iter().enumerate().all(|(at, word)| word.is_none_or(|word| word / 4 == at / 4));
        if let Some(words) = words.filter(stays_in_halves) {
            return self.permute_halves(value, words);
        } else if let Some(result) = self.in_one_step(value, value, &mask) {
            return result;
        } else if self.target.has(Features::SSSE3) {
            return self.with_bytes(PSHUFBrr, value, mask.map(|byte| byte.map_or(0x80, |byte| byte as u8)));
        }
        match words {
            Some(words) => self.permute_words(value, words),
            None => self.permute_bytes(value, mask),
        }
    }

    fn permute_halves(&mut self, value: VReg, words: Mask<8>) -> VReg {
        [(PSHUFLWrri, 0), (PSHUFHWrri, 4)].into_iter().fold(value, |value, (row, start)| {
            match &words[start..start + 4] {
                half if fits(half, |at| start + at) => value,
                half => self.apply(row, &[value.into(), two_bits_each(half)]),
            }
        })
    }

    /// Brings two doublewords to each half and orders their words. Any others are moved one by one.
    fn permute_words(&mut self, value: VReg, words: Mask<8>) -> VReg {
        let mut brought: Mask<4> = [None; 4];
        let within: Mask<8> = from_fn(|at| {
            let word = words[at]?;
            let place =
                (at / 4 * 2..at / 4 * 2 + 2).find(|&place| *brought[place].get_or_insert(word / 2) == word / 2)?;
            Some(place * 2 + word % 2)
        });
        let gathered = self.permute(value, in_bytes(&brought));
        let ordered = self.permute_halves(gathered, within);
        (0..8).filter_map(|at| Some((at, words[at].filter(|_| within[at].is_none())?))).fold(
            ordered,
            |vector, (at, word)| {
                let moved = self.s.compute(PEXTRWrri, Type::I32, &[value.into(), Operand::Imm(word as i64)]);
                self.apply(PINSRWrri, &[vector.into(), moved.into(), Operand::Imm(at as i64)])
            },
        )
    }

    /// Makes each byte a word, shuffles those, and packs them again.
    fn permute_bytes(&mut self, value: VReg, mask: Mask<16>) -> VReg {
        let pairs: Mask<8> = from_fn(|word| mask[word * 2].or(mask[word * 2 + 1]));
        let is_doubling = fits(&mask, |at| pairs[at / 2].unwrap_or(0));
        let filler = if is_doubling { value } else { self.s.new_int(Type::V16I8, 0) };
        let [low, high] = [0, 1].map(|half| match mask.iter().flatten().any(|byte| byte / 8 == half) {
            true => self.apply([UNPACK_LOW, UNPACK_HIGH][half][0], &[value.into(), filler.into()]),
            false => self.s.new_constant(Type::V16I8, Constant::Undef),
        });
        if is_doubling {
            return self.shuffle(low, high, in_bytes(&pairs));
        }
        let first = self.shuffle(low, high, in_bytes(&mask[..8]));
        let second = if mask[8..] == [None; 8] { first } else { self.shuffle(low, high, in_bytes(&mask[8..])) };
        self.apply(PACKUSWBrr, &[first.into(), second.into()])
    }
}
