//! Rows of one bit for each point, with a summary bit for each word, so that long empty stretches are skipped.
//!
//! The words of all rows for the same 64 points lie together, as an interval asks one register after another about the
//! same points. A *column* is such a group of words.

use mir_core::UnitSet;

use crate::numbering::{Point, PointRange};

/// The first and the last of the points in a range that are set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Bounds {
    pub(crate) first: Point,
    pub(crate) last: Point,
}

#[derive(Default)]
pub(crate) struct Bitmap {
    words: Vec<u64>,
    /// For each row, one bit for each of its words, which is set if that is not zero. It is laid out as they are.
    summary: Vec<u64>,
    rows: usize,
}

/// One word of a row: the points from 64 times `column`.
#[derive(Clone, Copy)]
pub(crate) struct Word {
    pub(crate) row: u16,
    pub(crate) column: usize,
}

/// Some of the 64 points from 64 times `column`.
#[derive(Clone, Copy)]
pub(crate) struct Patch {
    pub(crate) column: usize,
    pub(crate) mask: u64,
}

/// Makes `patches` the points of the ascending `segments`, one for each column.
#[inline]
pub(crate) fn list_patches(segments: &[PointRange], patches: &mut Vec<Patch>) {
    patches.clear();
    let mut open = Patch { column: segments[0].start as usize / 64, mask: 0 };
    for segment in segments {
        let (first, last) = (segment.start as usize, segment.end as usize - 1);
        if first / 64 != open.column {
            patches.push(std::mem::replace(&mut open, Patch { column: first / 64, mask: 0 }));
        }
        let mut rest = from_bit(first);
        while open.column < last / 64 {
            patches.push(Patch { column: open.column, mask: open.mask | rest });
            (open, rest) = (Patch { column: open.column + 1, mask: 0 }, !0);
        }
        open.mask |= rest & through_bit(last);
    }
    patches.push(open);
}

/// The bits of a word from that of `bit` upward.
#[inline]
fn from_bit(bit: usize) -> u64 {
    !0 << (bit % 64)
}

/// The bits of a word up to and including that of `bit`.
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

/// The words of `row` that `segment` touches, each with its bits.
#[inline]
pub(crate) fn words_of(row: u16, segment: PointRange) -> impl Iterator<Item = (Word, u64)> {
    masks(segment.start as usize, segment.end as usize - 1).map(move |(column, mask)| (Word { row, column }, mask))
}

impl Bitmap {
    pub(crate) fn reset(&mut self, rows: usize, points: Point) {
        // One more, so that a window can always read two words.
        let columns = (points as usize).div_ceil(64) + 1;
        self.rows = rows;
        self.words.clear();
        self.words.resize(rows * columns, 0);
        self.summary.clear();
        self.summary.resize(rows * columns.div_ceil(64), 0);
    }

    pub(crate) fn copy_from(&mut self, other: &Self) {
        self.words.clone_from(&other.words);
        self.summary.clone_from(&other.summary);
        self.rows = other.rows;
    }

    pub(crate) fn word_count(&self) -> usize {
        self.words.len()
    }

    /// A number below [`Self::word_count`] for `word`.
    #[inline(always)]
    pub(crate) fn index(&self, word: Word) -> usize {
        word.column * self.rows + usize::from(word.row)
    }

    #[inline(always)]
    pub(crate) fn get(&self, word: Word) -> u64 {
        self.words[self.index(word)]
    }

    #[inline(always)]
    fn summary_index(&self, row: u16, group: usize) -> usize {
        group * self.rows + usize::from(row)
    }

    #[inline]
    pub(crate) fn set(&mut self, word: Word, mask: u64) {
        let (index, summary) = (self.index(word), self.summary_index(word.row, word.column / 64));
        self.words[index] |= mask;
        self.summary[summary] |= 1 << (word.column % 64);
    }

    /// Sets `patch` in the row of each of `units`.
    pub(crate) fn set_for_units(&mut self, units: UnitSet, Patch { column, mask }: Patch) {
        let words = &mut self.words[column * self.rows..][..self.rows];
        let summary = &mut self.summary[column / 64 * self.rows..][..self.rows];
        for unit in units.iter() {
            words[unit.index()] |= mask;
            summary[unit.index()] |= 1 << (column % 64);
        }
    }

    #[inline]
    pub(crate) fn clear(&mut self, word: Word, mask: u64) {
        let (index, summary) = (self.index(word), self.summary_index(word.row, word.column / 64));
        self.words[index] &= !mask;
        if self.words[index] == 0 {
            self.summary[summary] &= !(1 << (word.column % 64));
        }
    }

    #[inline]
    pub(crate) fn set_segment(&mut self, row: u16, segment: PointRange) {
        let (first, last) = (segment.start as usize, segment.end as usize - 1);
        if first / 64 == last / 64 {
            self.set(Word { row, column: first / 64 }, from_bit(first) & through_bit(last));
        } else {
            words_of(row, segment).for_each(|(word, mask)| self.set(word, mask));
        }
    }

    /// The bits of `segment` from its start, if they fit a word. Most probes are that short.
    #[inline(always)]
    fn window(&self, row: u16, segment: PointRange) -> Option<u64> {
        let length = Some(segment.end - segment.start).filter(|&length| length <= 64)?;
        let index = self.index(Word { row, column: segment.start as usize / 64 });
        let (low, high) = (self.words[index], self.words[index + self.rows]);
        let bits = (u128::from(high) << 64 | u128::from(low)) >> (segment.start % 64);
        let within_length = !0 >> (64 - length);
        Some(bits as u64 & within_length)
    }

    /// The first and the last point of `segment` that are set in `row`.
    #[inline(always)]
    pub(crate) fn bounds(&self, row: u16, segment: PointRange) -> Option<Bounds> {
        match self.window(row, segment) {
            Some(0) => None,
            Some(bits) => {
                Some(Bounds { first: segment.start + bits.trailing_zeros(), last: segment.start + bits.ilog2() })
            }
            None => Some(Bounds { first: self.first_far(row, segment)?, last: self.last_far(row, segment)? }),
        }
    }

    /// The first point of `segment` that is set in `row`.
    #[inline(always)]
    pub(crate) fn first(&self, row: u16, segment: PointRange) -> Option<Point> {
        match self.window(row, segment) {
            Some(bits) => (bits != 0).then(|| segment.start + bits.trailing_zeros()),
            None => self.first_far(row, segment),
        }
    }

    /// The words of `row` in `first..=last` that are not zero, in groups of 64, each with the column of its first.
    #[inline]
    fn used(&self, row: u16, first: usize, last: usize) -> impl DoubleEndedIterator<Item = (usize, u64)> {
        let groups = masks(first, last)
            .map(move |(group, mask)| (64 * group, self.summary[self.summary_index(row, group)] & mask));
        groups.filter(|&(_, used)| used != 0)
    }

    /// As [`Self::first`], for a segment of more than a word.
    fn first_far(&self, row: u16, segment: PointRange) -> Option<Point> {
        let (first, last) = (segment.start as usize, segment.end as usize - 1);
        let head = self.get(Word { row, column: first / 64 }) >> (first % 64);
        if head != 0 {
            return Some(segment.start + head.trailing_zeros());
        }
        let (base, used) = self.used(row, first / 64 + 1, last / 64).next()?;
        let column = base + used.trailing_zeros() as usize;
        Some(64 * column as Point + self.get(Word { row, column }).trailing_zeros())
            .filter(|&found| found < segment.end)
    }

    /// The last point that is set in `row`, of a segment of more than a word.
    fn last_far(&self, row: u16, segment: PointRange) -> Option<Point> {
        let (first, last) = (segment.start as usize, segment.end as usize - 1);
        let (mut column, mut bits) = (last / 64, self.get(Word { row, column: last / 64 }) & through_bit(last));
        if bits == 0 {
            let (base, used) = self.used(row, first / 64, last / 64 - 1).next_back()?;
            column = base + used.ilog2() as usize;
            bits = self.get(Word { row, column });
        }
        Some(64 * column as Point + bits.ilog2()).filter(|&found| found >= segment.start)
    }

    /// The number of points that are set in `row`, in those of `segments` that fit a word.
    #[inline]
    pub(crate) fn count(&self, row: u16, segments: &[PointRange]) -> u32 {
        segments.iter().map(|&segment| self.window(row, segment).map_or(0, u64::count_ones)).sum()
    }

    /// Whether any point of `patches` is set in `row`.
    #[inline(always)]
    pub(crate) fn meets_patches(&self, row: u16, patches: &[Patch]) -> bool {
        patches.iter().any(|patch| self.get(Word { row, column: patch.column }) & patch.mask != 0)
    }

    /// Whether any point of `segments` is set in `row`.
    #[inline]
    pub(crate) fn meets(&self, row: u16, segments: &[PointRange]) -> bool {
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
        bitmap.set_segment(0, PointRange { start: 0, end: 10_000 });
        bitmap.set_segment(2, PointRange { start: 0, end: 10_000 });
        let set = [63, 64, 200, 4095, 4096, 9000];
        set.iter().for_each(|&start| bitmap.set_segment(1, PointRange { start, end: start + 1 }));
        let borders = [0, 1, 63, 64, 65, 128, 200, 201, 4095, 4096, 4097, 8999, 9000, 9001, 10_000];
        for (place, &start) in borders.iter().enumerate() {
            for &end in &borders[place + 1..] {
                let inside = || set.iter().copied().filter(|point| (start..end).contains(point));
                assert_eq!(bitmap.first(1, PointRange { start, end }), inside().min());
                let bounds = inside().min().zip(inside().max()).map(|(first, last)| Bounds { first, last });
                assert_eq!(bitmap.bounds(1, PointRange { start, end }), bounds);
            }
        }
    }
}
