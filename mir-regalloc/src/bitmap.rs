//! Rows of one bit for each point, with a summary bit for each word, so that long empty stretches are skipped.

use crate::line::{Point, Segment};

#[derive(Default)]
pub(crate) struct Bitmap {
    words: Vec<u64>,
    /// Bit `i` is set if `words[i]` is not zero.
    summary: Vec<u64>,
    row_words: usize,
}

#[inline]
fn from_bit(bit: usize) -> u64 {
    !0 << (bit % 64)
}

#[inline]
fn through_bit(bit: usize) -> u64 {
    !0 >> (63 - bit % 64)
}

/// Each word that holds some of the bits `first..=last`, with those bits.
#[inline]
fn masks(first: usize, last: usize) -> impl DoubleEndedIterator<Item = (usize, u64)> {
    (first / 64..last / 64 + 1).map(move |word| {
        let low = if word == first / 64 { from_bit(first) } else { !0 };
        (word, if word == last / 64 { low & through_bit(last) } else { low })
    })
}

impl Bitmap {
    pub(crate) fn reset(&mut self, rows: usize, points: Point) {
        self.row_words = (points as usize).div_ceil(64);
        self.words.clear();
        // One more, so that a window can always read two words.
        self.words.resize(rows * self.row_words + 1, 0);
        self.summary.clear();
        self.summary.resize(self.words.len().div_ceil(64), 0);
    }

    pub(crate) fn copy_from(&mut self, other: &Self) {
        self.words.clone_from(&other.words);
        self.summary.clone_from(&other.summary);
        self.row_words = other.row_words;
    }

    pub(crate) fn word_count(&self) -> usize {
        self.words.len()
    }

    #[inline]
    fn bits(&self, row: u16, segment: Segment) -> (usize, usize) {
        let base = row as usize * self.row_words * 64;
        (base + segment.start as usize, base + segment.end as usize - 1)
    }

    /// The words of `row` that `segment` touches, each with its bits.
    #[inline]
    pub(crate) fn words_of(&self, row: u16, segment: Segment) -> impl Iterator<Item = (usize, u64)> + use<> {
        let (first, last) = self.bits(row, segment);
        masks(first, last)
    }

    /// The word of `row` that holds `point`.
    #[inline]
    pub(crate) fn word_at(&self, row: u16, point: Point) -> usize {
        row as usize * self.row_words + point as usize / 64
    }

    #[inline]
    pub(crate) fn word(&self, word: usize) -> u64 {
        self.words[word]
    }

    #[inline]
    pub(crate) fn set(&mut self, word: usize, mask: u64) {
        self.words[word] |= mask;
        self.summary[word / 64] |= 1 << (word % 64);
    }

    #[inline]
    pub(crate) fn clear(&mut self, word: usize, mask: u64) {
        self.words[word] &= !mask;
        if self.words[word] == 0 {
            self.summary[word / 64] &= !(1 << (word % 64));
        }
    }

    pub(crate) fn set_segment(&mut self, row: u16, segment: Segment) {
        self.words_of(row, segment).for_each(|(word, mask)| self.set(word, mask));
    }

    /// The bits of `segment` from its start, if they fit a word. Most probes are that short.
    #[inline(always)]
    fn window(&self, row: u16, segment: Segment) -> Option<u64> {
        let length = Some(segment.end - segment.start).filter(|&length| length <= 64)?;
        let pair = &self.words[self.word_at(row, segment.start)..][..2];
        let bits = (u128::from(pair[1]) << 64 | u128::from(pair[0])) >> (segment.start % 64);
        Some(bits as u64 & !0 >> (64 - length))
    }

    /// The first and the last point of `segment` that are set in `row`.
    #[inline(always)]
    pub(crate) fn bounds(&self, row: u16, segment: Segment) -> Option<(Point, Point)> {
        match self.window(row, segment) {
            Some(0) => None,
            Some(bits) => Some((segment.start + bits.trailing_zeros(), segment.start + bits.ilog2())),
            None => Some((self.first_far(row, segment)?, self.last(row, segment)?)),
        }
    }

    /// The first point of `segment` that is set in `row`.
    #[inline(always)]
    pub(crate) fn first(&self, row: u16, segment: Segment) -> Option<Point> {
        match self.window(row, segment) {
            Some(bits) => (bits != 0).then(|| segment.start + bits.trailing_zeros()),
            None => self.first_far(row, segment),
        }
    }

    fn first_far(&self, row: u16, segment: Segment) -> Option<Point> {
        let (first, last) = self.bits(row, segment);
        let head = self.words[first / 64] >> (first % 64);
        let found = if head != 0 {
            first + head.trailing_zeros() as usize
        } else if first / 64 == last / 64 {
            return None;
        } else {
            self.first_in_words(first / 64 + 1, last / 64)?
        };
        (found <= last).then(|| segment.start + (found - first) as Point)
    }

    fn first_in_words(&self, first: usize, last: usize) -> Option<usize> {
        let word = masks(first, last).find_map(|(group, mask)| {
            let used = self.summary[group] & mask;
            (used != 0).then(|| group * 64 + used.trailing_zeros() as usize)
        })?;
        Some(word * 64 + self.words[word].trailing_zeros() as usize)
    }

    /// The last point of `segment` that is set in `row`.
    fn last(&self, row: u16, segment: Segment) -> Option<Point> {
        let highest = |word: usize, bits: u64| word * 64 + bits.ilog2() as usize;
        let (first, last) = self.bits(row, segment);
        let tail = self.words[last / 64] & through_bit(last);
        let found = if tail != 0 {
            highest(last / 64, tail)
        } else if first / 64 == last / 64 {
            return None;
        } else {
            let word = masks(first / 64, last / 64 - 1).rev().find_map(|(group, mask)| {
                let used = self.summary[group] & mask;
                (used != 0).then(|| highest(group, used))
            })?;
            highest(word, self.words[word])
        };
        (found >= first).then(|| segment.start + (found - first) as Point)
    }

    /// The number of points that are set in `row`, in those of `segments` that fit a word.
    #[inline]
    pub(crate) fn count(&self, row: u16, segments: &[Segment]) -> u32 {
        segments.iter().map(|&segment| self.window(row, segment).map_or(0, u64::count_ones)).sum()
    }

    #[inline]
    pub(crate) fn meets(&self, row: u16, segments: &[Segment]) -> bool {
        segments.iter().any(|&segment| self.first(row, segment).is_some())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_first_and_last_point_across_words_and_summaries() {
        let mut bitmap = Bitmap::default();
        bitmap.reset(3, 10_000);
        bitmap.set_segment(0, Segment { start: 0, end: 10_000 });
        bitmap.set_segment(2, Segment { start: 0, end: 10_000 });
        let set = [63, 64, 200, 4095, 4096, 9000];
        set.iter().for_each(|&start| bitmap.set_segment(1, Segment { start, end: start + 1 }));
        let borders = [0, 1, 63, 64, 65, 128, 200, 201, 4095, 4096, 4097, 8999, 9000, 9001, 10_000];
        for (place, &start) in borders.iter().enumerate() {
            for &end in &borders[place + 1..] {
                let inside = || set.iter().copied().filter(|point| (start..end).contains(point));
                assert_eq!(bitmap.first(1, Segment { start, end }), inside().min());
                assert_eq!(bitmap.bounds(1, Segment { start, end }), inside().min().zip(inside().max()));
            }
        }
    }
}
