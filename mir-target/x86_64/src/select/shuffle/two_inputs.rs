//! Shuffles of two inputs within 128 bits.

use std::array::from_fn;

use mir_core::Opcode;

use super::mask::*;
use super::{Planner, Source};
use crate::features::Features;
use crate::table::*;

/// By the base-2 logarithm of a lane's bytes.
pub(crate) const UNPACK_LOW: [Opcode; 4] = [PUNPCKLBWrr, PUNPCKLWDrr, PUNPCKLDQrr, PUNPCKLQDQrr];
pub(crate) const UNPACK_HIGH: [Opcode; 4] = [PUNPCKHBWrr, PUNPCKHWDrr, PUNPCKHDQrr, PUNPCKHQDQrr];

/// In a mask, a byte that is known to be zero.
const ZERO_BYTE: usize = 32;

/// The shifts that move bytes within groups of some size and fill with zeros.
struct ByteShift {
    group_bytes: usize,
    down: Opcode,
    up: Opcode,
    /// The count that moves by one byte.
    unit: usize,
}

const BYTE_SHIFTS: [ByteShift; 4] = [
    ByteShift { group_bytes: 2, down: PSRLWri, up: PSLLWri, unit: 8 },
    ByteShift { group_bytes: 4, down: PSRLDri, up: PSLLDri, unit: 8 },
    ByteShift { group_bytes: 8, down: PSRLQri, up: PSLLQri, unit: 8 },
    ByteShift { group_bytes: 16, down: PSRLDQri, up: PSLLDQri, unit: 1 },
];

/// The byte of both inputs that an unpacking of lanes of `size` bytes, from byte `start` on, puts at `at`.
fn unpacked(start: usize, size: usize, at: usize) -> usize {
    let lane = at / size;
    start + lane % 2 * 16 + lane / 2 * size + at % size
}

impl Planner {
    pub(super) fn shuffle(&mut self, a: Source, b: Source, mask: Mask<16>) -> Source {
        let mask = mask.map(|byte| byte.filter(|byte| [a, b][byte / 16] != Source::Undefined));
        let reads = |input: usize| mask.iter().flatten().any(|byte| byte / 16 == input);
        if a == b || !reads(0) || !reads(1) {
            return self.permute(if reads(0) { a } else { b }, mask.map(|byte| byte.map(|byte| byte % 16)));
        }
        if a == Source::Zero {
            return self.shuffle(b, a, exchanged(&mask));
        }
        if let Some(result) = self.in_one_step(a, b, &mask).or_else(|| self.in_one_step(b, a, &exchanged(&mask))) {
            return result;
        }
        let best = self.cheapest(&[
            &|this| this.pick_doublewords([a, b], widen(&mask).filter(|_| b != Source::Zero)?),
            &|this| this.unpack_then_permute(a, b, &mask),
            &|this| this.permute_then_unpack(a, b, &mask),
            &|this| this.permute_then_unpack(b, a, &exchanged(&mask)),
            &|this| this.permute_then_blend(a, b, &mask),
            &|this| this.pick_then_permute(a, b, widen(&mask).filter(|_| b != Source::Zero)?),
            &|this| this.pack_then_permute(a, b, &mask),
            &|this| Some(this.merge_by_or(a, b, &mask)),
        ]);
        best.expect("the last way always applies")
    }

    /// The shuffles that one instruction does. The inputs may be the same.
    pub(super) fn in_one_step(&mut self, a: Source, b: Source, mask: &Mask<16>) -> Option<Source> {
        // Bytes that are known to be equal get one number.
        let canonical = |byte: usize| match [a, b][byte / 16] {
            Source::Zero => ZERO_BYTE,
            _ if a == b => byte % 16,
            _ => byte,
        };
        let wanted = mask.map(|byte| byte.map(canonical));
        let is = |expected: &dyn Fn(usize) -> usize| fits(&wanted, |at| canonical(expected(at)));

        if let Some(result) = self.blend(a, b, mask) {
            return Some(result);
        }
        for (rows, start) in [(UNPACK_LOW, 0), (UNPACK_HIGH, 8)] {
            if let Some(log2) = (0..4).rev().find(|log2| is(&|at| unpacked(start, 1 << log2, at))) {
                return Some(self.apply(rows[log2], &[a, b]));
            }
        }
        if let Some(result) = self.shift(a, &wanted) {
            return Some(result);
        }
        if self.has(Features::SSSE3)
            && let Some(count) = (1..16).find(|count| is(&|at| at + count))
        {
            return Some(self.apply_with(PALIGNRrri, &[b, a], count));
        }
        let replaces_first = |bytes: usize| is(&|at| if at < bytes { at + 16 } else { at });
        let row = [(MOVSSrr, 4), (MOVSDrr, 8)].into_iter().find(|&(_, bytes)| !self.is_wide() && replaces_first(bytes));
        row.map(|(row, _)| self.apply(row, &[a, b]))
    }

    /// A shift of `value`. `mask` may hold [`ZERO_BYTE`].
    fn shift(&mut self, value: Source, mask: &Mask<16>) -> Option<Source> {
        let (at, byte) = (0..16).find_map(|at| Some((at, mask[at].filter(|&byte| byte < 16)?)))?;
        let moves = |shift: &&ByteShift| {
            let within = |to: usize| {
                (to + byte).checked_sub(at).filter(|from| from / shift.group_bytes == to / shift.group_bytes)
            };
            byte != at && fits(mask, |to| within(to).unwrap_or(ZERO_BYTE))
        };
        let shift = BYTE_SHIFTS.iter().find(moves)?;
        Some(self.apply_with(if byte > at { shift.down } else { shift.up }, &[value], byte.abs_diff(at) * shift.unit))
    }

    fn blend(&mut self, a: Source, b: Source, mask: &Mask<16>) -> Option<Source> {
        if !self.has(Features::SSE4_1) {
            return None;
        }
        if let Some(bits) = blend_bits::<4>(mask) {
            let both_halves = if self.is_wide() { bits << 4 | bits } else { bits };
            return Some(self.apply_with(BLENDPSrri, &[a, b], both_halves));
        }
        blend_bits::<8>(mask).map(|bits| self.apply_with(PBLENDWrri, &[a, b], bits))
    }

    /// `shufps` takes each half of its result from one register, so a mixed half is gathered first.
    fn pick_doublewords(&mut self, inputs: [Source; 2], mut lanes: Mask<4>) -> Option<Source> {
        let halves = [0, 2].map(|at| match (lanes[at], lanes[at + 1]) {
            (Some(first), Some(second)) if first / 4 != second / 4 => {
                lanes[at] = Some(0);
                lanes[at + 1] = Some(2);
                let picks = two_bits_each(&[Some(first), None, Some(second), None]);
                self.apply_with(SHUFPSrri, &[inputs[first / 4], inputs[second / 4]], picks)
            }
            (first, second) => inputs[first.or(second).unwrap_or(0) / 4],
        });
        Some(self.apply_with(SHUFPSrri, &halves, two_bits_each(&lanes)))
    }

    /// If each input gives at most two doublewords, one `shufps` gathers them.
    fn pick_then_permute(&mut self, a: Source, b: Source, lanes: Mask<4>) -> Option<Source> {
        let mut picked = [None; 4];
        let mut order = [None; 4];
        for (at, lane) in lanes.into_iter().enumerate() {
            let Some(lane) = lane else { continue };
            let start = lane / 4 * 2;
            order[at] = Some(start + claim(&mut picked[start..start + 2], lane)?);
        }
        let gathered = self.apply_with(SHUFPSrri, &[a, b], two_bits_each(&picked));
        Some(self.permute(gathered, in_bytes(&order)))
    }

    /// If only the lower or only the upper halves of the inputs matter, one unpacking gathers them.
    fn unpack_then_permute(&mut self, a: Source, b: Source, mask: &Mask<16>) -> Option<Source> {
        let half = mask.iter().flatten().next()? % 16 / 8;
        if b == Source::Zero || mask.iter().flatten().any(|byte| byte % 16 / 8 != half) {
            return None;
        }
        let both = self.apply([PUNPCKLQDQrr, PUNPCKHQDQrr][half], &[a, b]);
        Some(self.permute(both, mask.map(|byte| byte.map(|byte| byte / 16 * 8 + byte % 8))))
    }

    /// If lanes of some size come from the two inputs in turn, each input is put in order by itself.
    fn permute_then_unpack(&mut self, a: Source, b: Source, mask: &Mask<16>) -> Option<Source> {
        let inputs = mask.map(|byte| byte.map(|byte| byte / 16));
        let log2 = (0..4).rev().find(|log2| fits(&inputs, |at| at >> log2 & 1))?;
        let mut ordered = [[None; 16]; 2];
        for (at, byte) in mask.iter().enumerate() {
            let from = unpacked(0, 1 << log2, at);
            ordered[from / 16][from % 16] = byte.map(|byte| byte % 16);
        }
        let inputs = [self.permute(a, ordered[0]), self.permute(b, ordered[1])];
        Some(self.apply(UNPACK_LOW[log2], &inputs))
    }

    fn permute_then_blend(&mut self, a: Source, b: Source, mask: &Mask<16>) -> Option<Source> {
        let blend = in_place(mask);
        blend_bits::<8>(&blend).filter(|_| self.has(Features::SSE4_1))?;
        let [a, b] = [self.permute(a, only(mask, 0)), self.permute(b, only(mask, 1))];
        self.blend(a, b, &blend)
    }

    /// If only the even or only the odd bytes or words matter, a packing brings them into one register.
    pub(super) fn pack_then_permute(&mut self, a: Source, b: Source, mask: &Mask<16>) -> Option<Source> {
        let first = *mask.iter().flatten().next()?;
        let size = [2, 1].into_iter().find(|size| mask.iter().flatten().all(|byte| byte & size == first & size))?;
        let is_odd = first & size != 0;
        // The packing saturates, so each lane is first made to fit.
        let narrow = |this: &mut Self, value: Source| match (size, is_odd) {
            _ if value == Source::Zero => value,
            (1, true) => this.apply_with(PSRLWri, &[value], 8),
            (1, false) => {
                let low_bytes = this.constant(&[0xff, 0]);
                this.apply(PANDrr, &[value, low_bytes])
            }
            (_, true) => this.apply_with(PSRADri, &[value], 16),
            (_, false) => {
                let raised = this.apply_with(PSLLDri, &[value], 16);
                this.apply_with(PSRADri, &[raised], 16)
            }
        };
        let packed_place = |byte: usize| byte / (2 * size) * size + byte % size;
        let rest: Mask<16> = from_fn(|at| mask[at].map(packed_place));
        // A mask that names only the first lane would come back unchanged.
        if a == b && rest == *mask {
            return None;
        }
        let low = narrow(self, a);
        let high = if a == b { low } else { narrow(self, b) };
        let packed = self.apply(if size == 1 { PACKUSWBrr } else { PACKSSDWrr }, &[low, high]);
        Some(self.permute(packed, rest))
    }

    /// Moves the bytes of each input to their places with zeros between them, and joins the two.
    fn merge_by_or(&mut self, a: Source, b: Source, mask: &Mask<16>) -> Source {
        let first = self.permute_and_clear(a, only(mask, 0));
        if b == Source::Zero {
            return first;
        }
        let second = self.permute_and_clear(b, only(mask, 1));
        self.apply(PORrr, &[first, second])
    }

    /// A shuffle of one input in which each byte that `mask` leaves open is zero.
    fn permute_and_clear(&mut self, value: Source, mask: Mask<16>) -> Source {
        if let Some(shifted) = self.shift(value, &mask.map(|byte| byte.or(Some(ZERO_BYTE)))) {
            return shifted;
        }
        if self.has(Features::SSSE3) && !fits(&mask, |at| at) {
            let indexes = self.constant(&look_up_indexes(&mask));
            return self.apply(PSHUFBrr, &[value, indexes]);
        }
        let moved = self.permute(value, mask);
        let kept = self.constant(&kept_bytes(&mask));
        self.apply(PANDrr, &[moved, kept])
    }
}
