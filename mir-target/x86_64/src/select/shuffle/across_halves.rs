//! Shuffles of 256 bits, with AVX2.
//!
//! Most instructions work on the two halves of a register apart. Only whole halves, quadwords and doublewords can
//! cross between them, so a shuffle is one such crossing before or after a shuffle within the halves.

use std::array::from_fn;

use mir_core::Opcode;

use super::mask::*;
use super::{CROSSING_COST, Planner, Source};
use crate::table::*;
use crate::vex::ymm;

/// What `vpblendvb` adds to the cost of a step: many processors take two or three operations for it.
const VARIABLE_BLEND_COST: u32 = 2;

/// The half of its input in which a byte of both inputs lies.
fn half_of(byte: usize) -> usize {
    byte % 32 / 16
}

impl Planner {
    pub(super) fn shuffle_across_halves(&mut self, a: Source, b: Source, mask: Mask<32>) -> Source {
        let canonical = |(at, byte): (usize, Option<usize>)| match [a, b][byte? / 32] {
            Source::Undefined => None,
            // A zero is at hand in every place.
            Source::Zero => Some(byte? / 32 * 32 + at),
            _ if a == b => Some(byte? % 32),
            _ => byte,
        };
        let mask: Mask<32> = from_fn(|at| canonical((at, mask[at])));
        let reads = |input: usize| mask.iter().flatten().any(|byte| byte / 32 == input);
        if !reads(0) || !reads(1) {
            return self
                .permute_across_halves(if reads(0) { a } else { b }, mask.map(|byte| byte.map(|byte| byte % 32)));
        }
        let best = self.cheapest(&[
            &|this| this.within_halves(a, b, &mask),
            &|this| Some(this.pick_halves([a, b], widen(&mask)?)),
            &|this| this.halves_first([a, b], &mask),
            &|this| this.halves_last(a, b, &mask),
            &|this| this.quadwords_last(a, b, &mask),
            &|this| this.quadwords_first([a, b], &mask),
            &|this| {
                let [a, b] =
                    [(a, 0), (b, 1)].map(|(value, input)| this.permute_across_halves(value, only(&mask, input)));
                this.within_halves(a, b, &in_place(&mask))
            },
        ]);
        best.expect("the last way always applies")
    }

    fn permute_across_halves(&mut self, value: Source, mask: Mask<32>) -> Source {
        if fits(&mask, |at| at) || matches!(value, Source::Zero | Source::Undefined) {
            return value;
        }
        let best = self.cheapest(&[
            &|this| this.within_halves(value, Source::Undefined, &mask),
            &|this| {
                let rows = [VPBROADCASTBrr, VPBROADCASTWrr, VPBROADCASTDrr, VPBROADCASTQrr];
                let log2 = (0..4).rev().find(|log2| fits(&mask, |at| at % (1 << log2)))?;
                Some(this.cross(ymm(rows[log2]), &[value], None))
            },
            &|this| Some(this.order_quadwords(value, widen(&mask)?)),
            &|this| {
                let indexes = widen::<8>(&mask)?.map(|lane| (lane.unwrap_or(0) as u32).to_le_bytes());
                let indexes = this.constant(indexes.as_flattened());
                Some(this.cross(VPERMDrr, &[indexes, value], None))
            },
            &|this| this.quadwords_last(value, Source::Undefined, &mask),
            &|this| this.quadwords_first([value, Source::Undefined], &mask),
            &|this| {
                // Every byte is in the right half of either the value or its mirror image.
                let mirrored = this.order_quadwords(value, [2, 3, 0, 1].map(Some));
                let within =
                    from_fn(|at| mask[at].map(|byte| if half_of(byte) == at / 16 { byte } else { 32 + (byte ^ 16) }));
                this.within_halves(value, mirrored, &within)
            },
        ]);
        best.expect("the last way always applies")
    }

    fn cross(&mut self, row: Opcode, inputs: &[Source], immediate: Option<usize>) -> Source {
        self.cost += CROSSING_COST;
        self.exact(row, self.ty, inputs, immediate.map(|number| number as i64))
    }

    fn order_quadwords(&mut self, value: Source, quadwords: Mask<4>) -> Source {
        if fits(&quadwords, |at| at) || matches!(value, Source::Zero | Source::Undefined) {
            return value;
        }
        self.cross(VPERMQrri, &[value], Some(two_bits_each(&quadwords)))
    }

    /// Two of the four halves of the inputs.
    fn pick_halves(&mut self, inputs: [Source; 2], halves: Mask<2>) -> Source {
        if let Some(input) = (0..2).find(|input| fits(&halves, |at| 2 * input + at)) {
            return inputs[input];
        }
        match [halves[0].unwrap_or(0), halves[1].unwrap_or(1)] {
            [low @ (0 | 2), high @ (1 | 3)] => self.apply_with(BLENDPSrri, &[inputs[low / 2], inputs[high / 2]], 0xf0),
            [low @ (0 | 2), high] => self.cross(VINSERTF128rri, &[inputs[low / 2], inputs[high / 2]], Some(1)),
            [low, high] => self.cross(VPERM2F128rri, &inputs, Some(high << 4 | low)),
        }
    }

    /// The shuffles in which no byte leaves its half.
    fn within_halves(&mut self, a: Source, b: Source, mask: &Mask<32>) -> Option<Source> {
        if !fits(&mask.map(|byte| byte.map(half_of)), |at| at / 16) {
            return None;
        }
        let in_half = mask.map(|byte| byte.map(|byte| byte / 32 * 16 + byte % 16));
        let either: Mask<16> = from_fn(|at| in_half[at].or(in_half[16 + at]));
        let is_alike_in_both = fits(&in_half, |at| either[at % 16].unwrap_or(0));
        self.cheapest(&[
            &|this| is_alike_in_both.then(|| this.shuffle(a, b, either)),
            &|this| Some(this.apply_with(BLENDPSrri, &[a, b], blend_bits::<8>(mask)?)),
            &|this| (a != Source::Undefined && b != Source::Undefined).then(|| this.blend_bytes([a, b], mask)),
            &|this| {
                let mut result = None;
                for (value, own) in [(a, only(mask, 0)), (b, only(mask, 1))] {
                    if value != Source::Zero && own != [None; 32] {
                        let indexes = this.constant(&look_up_indexes(&own));
                        let moved = this.apply(PSHUFBrr, &[value, indexes]);
                        result = Some(result.map_or(moved, |earlier| this.apply(PORrr, &[earlier, moved])));
                    }
                }
                Some(result.unwrap_or(Source::Zero))
            },
        ])
    }

    /// Puts the bytes of each input in their places, unless they are there, and blends the two.
    fn blend_bytes(&mut self, inputs: [Source; 2], mask: &Mask<32>) -> Source {
        let [a, b] = [0, 1].map(|input| {
            let own = only(mask, input);
            if fits(&own, |at| at) {
                return inputs[input];
            }
            let indexes = self.constant(&look_up_indexes(&own));
            self.apply(PSHUFBrr, &[inputs[input], indexes])
        });
        let takes_second = self.constant(&kept_bytes(&only(mask, 1)));
        self.cost += VARIABLE_BLEND_COST;
        self.apply(VPBLENDVBrrr, &[a, b, takes_second])
    }

    /// If each half of the result draws on two halves of the inputs, two registers are made that have those in place.
    fn halves_first(&mut self, inputs: [Source; 2], mask: &Mask<32>) -> Option<Source> {
        let mut drawn = [[None; 2]; 2];
        let mut within = [None; 32];
        for (at, byte) in mask.iter().enumerate() {
            let Some(byte) = *byte else { continue };
            let register = claim(&mut drawn[at / 16], byte / 16)?;
            within[at] = Some(register * 32 + at / 16 * 16 + byte % 16);
        }
        let [a, b] = [0, 1].map(|register| self.pick_halves(inputs, [drawn[0][register], drawn[1][register]]));
        self.within_halves(a, b, &within)
    }

    /// If the whole result draws on one half of the inputs, each of its halves is made there. The shuffle that takes
    /// the other half of the inputs, as the second of an interleaving does, then shares those two instructions.
    fn halves_last(&mut self, a: Source, b: Source, mask: &Mask<32>) -> Option<Source> {
        let half = half_of(*mask.iter().flatten().next()?);
        if mask.iter().flatten().any(|&byte| half_of(byte) != half) {
            return None;
        }
        let made = [0, 16]
            .map(|start| self.shuffle(a, b, from_fn(|at| mask[start + at].map(|byte| byte / 32 * 16 + byte % 16))));
        Some(self.pick_halves(made, [Some(half), Some(2 + half)]))
    }

    /// If each half of the result draws on two quadwords of each input, those are brought there first.
    fn quadwords_first(&mut self, inputs: [Source; 2], mask: &Mask<32>) -> Option<Source> {
        let mut brought = [[None; 4]; 2];
        let mut within = [None; 32];
        for (at, byte) in mask.iter().enumerate() {
            let Some(byte) = *byte else { continue };
            let (input, half) = (byte / 32, at / 16);
            let place = claim(&mut brought[input][2 * half..][..2], byte % 32 / 8)?;
            within[at] = Some(input * 32 + half * 16 + place * 8 + byte % 8);
        }
        let [a, b] = [0, 1].map(|input| self.order_quadwords(inputs[input], brought[input]));
        self.within_halves(a, b, &within)
    }

    /// If each quadword of the result draws on one half of the inputs, it is made there and then moved.
    fn quadwords_last(&mut self, a: Source, b: Source, mask: &Mask<32>) -> Option<Source> {
        let mut made = [None; 4];
        let mut within = [None; 32];
        let mut order = [None; 4];
        for (quadword, bytes) in mask.chunks(8).enumerate() {
            let Some(half) = bytes.iter().flatten().next().map(|&byte| half_of(byte)) else { continue };
            let place = 2 * half + claim(&mut made[2 * half..][..2], quadword)?;
            within[8 * place..][..8].copy_from_slice(bytes);
            order[quadword] = Some(place);
        }
        let unordered = self.within_halves(a, b, &within)?;
        Some(self.order_quadwords(unordered, order))
    }
}
