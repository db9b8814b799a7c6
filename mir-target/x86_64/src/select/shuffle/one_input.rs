//! Shuffles of one input within 128 bits. With SSSE3 each is one instruction; most of this is for SSE2.

use std::array::from_fn;

use mir_core::Type;

use super::mask::*;
use super::{Planner, Source};
use crate::features::Features;
use crate::table::*;

impl Planner {
    pub(super) fn permute(&mut self, value: Source, mask: Mask<16>) -> Source {
        if fits(&mask, |at| at) || matches!(value, Source::Zero | Source::Undefined) {
            return value;
        }
        if let Some(lanes) = widen::<4>(&mask) {
            return self.apply_with(PSHUFDrri, &[value], two_bits_each(&lanes));
        }
        if let Some(result) = self.in_one_step(value, value, &mask) {
            return result;
        }
        let words = widen::<8>(&mask);
        let stays_in_quadwords = |words: &Mask<8>| fits(&words.map(|word| word.map(|word| word / 4)), |at| at / 4);
        let in_quadwords = |this: &mut Self| Some(this.permute_quadwords(value, words.filter(stays_in_quadwords)?));
        let best = if self.has(Features::SSSE3) {
            self.cheapest(&[&in_quadwords, &|this| this.broadcast(value, &mask), &|this| {
                let indexes = this.constant(&look_up_indexes(&mask));
                Some(this.apply(PSHUFBrr, &[value, indexes]))
            }])
        } else {
            self.cheapest(&[
                &in_quadwords,
                &|this| Some(this.permute_words(value, words?)),
                &|this| this.pack_then_permute(value, value, &mask),
                &|this| words.is_none().then(|| this.permute_bytes(value, mask)),
            ])
        };
        best.expect("there is a way for words and one for bytes")
    }

    /// The first byte or word everywhere.
    fn broadcast(&mut self, value: Source, mask: &Mask<16>) -> Option<Source> {
        if !self.has(Features::AVX2) || self.is_wide() {
            return None;
        }
        let rows = [(VPBROADCASTBrr, 1), (VPBROADCASTWrr, 2)];
        let (row, _) = rows.into_iter().find(|(_, size)| fits(mask, |at| at % size))?;
        Some(self.apply(row, &[value]))
    }

    /// Orders the words within each quadword.
    fn permute_quadwords(&mut self, mut value: Source, words: Mask<8>) -> Source {
        for (row, start) in [(PSHUFLWrri, 0), (PSHUFHWrri, 4)] {
            let own = &words[start..start + 4];
            if !fits(own, |at| start + at) {
                value = self.apply_with(row, &[value], two_bits_each(own));
            }
        }
        value
    }

    /// Brings two doublewords to each quadword and orders their words. Any other word is moved by itself.
    fn permute_words(&mut self, value: Source, words: Mask<8>) -> Source {
        let mut brought: Mask<4> = [None; 4];
        let within: Mask<8> = from_fn(|at| {
            let word = words[at]?;
            let mut places = at / 4 * 2..at / 4 * 2 + 2;
            let place = places.find(|&place| *brought[place].get_or_insert(word / 2) == word / 2)?;
            Some(place * 2 + word % 2)
        });
        let gathered = self.permute(value, in_bytes(&brought));
        let mut result = self.permute_quadwords(gathered, within);
        for at in 0..8 {
            if let (Some(word), None) = (words[at], within[at]) {
                let moved = self.exact(PEXTRWrri, Type::I32, &[value], Some(word as i64));
                result = self.apply_with(PINSRWrri, &[result, moved], at);
            }
        }
        result
    }

    /// Makes each byte a word, shuffles those, and packs them again.
    fn permute_bytes(&mut self, value: Source, mask: Mask<16>) -> Source {
        // If each byte is wanted twice in a row, the words are the result.
        let pairs: Mask<8> = from_fn(|word| mask[word * 2].or(mask[word * 2 + 1]));
        let is_doubling = fits(&mask, |at| pairs[at / 2].unwrap_or(0));
        let filler = if is_doubling { value } else { Source::Zero };
        let [low, high] = [(PUNPCKLBWrr, 0), (PUNPCKHBWrr, 1)].map(|(row, half)| {
            let is_read = mask.iter().flatten().any(|byte| byte / 8 == half);
            if is_read { self.apply(row, &[value, filler]) } else { Source::Undefined }
        });
        if is_doubling {
            return self.shuffle_words(low, high, &pairs);
        }
        let first = self.shuffle_words(low, high, &mask[..8]);
        let second = if mask[8..] == [None; 8] { first } else { self.shuffle_words(low, high, &mask[8..]) };
        self.apply(PACKUSWBrr, &[first, second])
    }

    fn shuffle_words(&mut self, low: Source, high: Source, words: &[Option<usize>]) -> Source {
        self.shuffle(low, high, in_bytes(words))
    }
}
