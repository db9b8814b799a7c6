//! The interference matrix: what occupies each register unit at each point.
//!
//! ```text
//! points   0         1         2
//!          0123456789012345678901234567
//! r0       ##....aaaaaaa#...bbbb.......     #: fixed, as the code names the register or a call clobbers it
//! r1       ..cccccccccc.#.....dddddd...     a to e: assigned intervals
//! r2       ....eeeeeeeeeeeeeeeeeee.....
//! ```
//!
//! Whether a register is free is read from bits alone. Only eviction and local splitting ask who is there, and for
//! them each word of bits heads a short linked list of its occupants.

use std::ops::ControlFlow;

use mir_core::UnitSet;

use crate::bitmap::{Bitmap, Bounds, Patch, Word, list_patches, words_of};
use crate::candidates::Candidate;
use crate::intervals::{Interval, IntervalId, Intervals};
use crate::numbering::PointRange;

/// An entry in the list of one word: an interval, and the bits of the word that it takes.
#[derive(Clone, Copy)]
struct Occupant {
    mask: u64,
    interval: IntervalId,
    next: u32,
}

const END: u32 = u32::MAX;

/// An interval with more points is probed segment by segment, as most probes end at the first few.
const MAX_FOOTPRINT_SIZE: u32 = 1024;

/// The words of a row that one interval would take. They are worked out once, for all the registers that are probed.
#[derive(Default)]
pub(crate) struct Footprint {
    /// Empty if the interval is long or is a tuple.
    patches: Vec<Patch>,
}

impl Footprint {
    #[inline]
    pub(crate) fn measure(&mut self, intervals: &Intervals, id: IntervalId) {
        let interval = &intervals.all[id];
        if interval.lane_count == 1 && interval.size <= MAX_FOOTPRINT_SIZE {
            list_patches(intervals.segments(id), &mut self.patches);
        } else {
            self.patches.clear();
        }
    }
}

#[derive(Default)]
pub(crate) struct Matrix {
    /// What the code's own physical registers and clobbers take.
    pub(crate) fixed: Bitmap,
    /// That, and what assigned intervals take.
    busy: Bitmap,
    first_occupant_for_word: Vec<u32>,
    occupants: Vec<Occupant>,
    /// The head of the list of entries that are free again.
    first_free_entry: u32,
    /// The callee-saved units that are written anyway.
    pub(crate) saved: UnitSet,
}

impl Matrix {
    /// Starts with no interval assigned, once `fixed` is complete.
    pub(crate) fn open(&mut self) {
        self.busy.copy_from(&self.fixed);
        self.first_occupant_for_word.clear();
        self.first_occupant_for_word.resize(self.fixed.word_count(), END);
        self.occupants.clear();
        self.first_free_entry = END;
    }

    /// Whether taking `candidate` makes the function save one more register.
    #[inline]
    pub(crate) fn needs_saving(&self, candidate: &Candidate) -> bool {
        candidate.callee_saved.intersects(!self.saved)
    }

    #[inline]
    pub(crate) fn is_free(&self, intervals: &Intervals, interval: &Interval, candidate: &Candidate) -> bool {
        !meets(&self.busy, intervals, interval, candidate)
    }

    /// The position of the first of `candidates` that is free for `interval`, whose footprint is given.
    #[inline]
    pub(crate) fn first_free(
        &self,
        intervals: &Intervals,
        interval: &Interval,
        footprint: &Footprint,
        candidates: &[Candidate],
    ) -> Option<usize> {
        let patches = &footprint.patches[..];
        if patches.is_empty() {
            return candidates.iter().position(|candidate| self.is_free(intervals, interval, candidate));
        }
        candidates.iter().position(|candidate| {
            !self.busy.meets_patches(candidate.first_unit.index() as u16, patches)
                && !candidate.rows[1..].iter().any(|&row| self.busy.meets_patches(row, patches))
        })
    }

    /// True only if the code itself takes `candidate` somewhere in `footprint`.
    #[inline]
    pub(crate) fn is_surely_fixed(&self, footprint: &Footprint, candidate: &Candidate) -> bool {
        self.fixed.meets_patches(candidate.first_unit.index() as u16, &footprint.patches)
    }

    /// Whether the code itself takes `candidate` somewhere in `interval`, so that no eviction could free it.
    #[inline]
    pub(crate) fn meets_fixed(&self, intervals: &Intervals, interval: &Interval, candidate: &Candidate) -> bool {
        meets(&self.fixed, intervals, interval, candidate)
    }

    #[inline]
    pub(crate) fn is_free_in(&self, candidate: &Candidate, segment: PointRange) -> bool {
        candidate.rows.iter().all(|&row| self.busy.first(row, segment).is_none())
    }

    /// How crowded `candidate` is in `segments`, each of at most 64 points.
    pub(crate) fn taken_points(&self, candidate: &Candidate, segments: &[PointRange]) -> u32 {
        candidate.rows.iter().map(|&row| self.busy.count(row, segments)).sum()
    }

    /// The first and the last point of `segment` at which `candidate` is taken.
    #[inline(always)]
    pub(crate) fn taken_in(&self, candidate: &Candidate, segment: PointRange) -> Option<Bounds> {
        match candidate.rows[..] {
            [row] => self.busy.bounds(row, segment),
            _ => self.taken_in_rows(&candidate.rows, segment),
        }
    }

    fn taken_in_rows(&self, rows: &[u16], segment: PointRange) -> Option<Bounds> {
        let bounds = rows.iter().filter_map(|&row| self.busy.bounds(row, segment));
        bounds.reduce(|a, b| Bounds { first: a.first.min(b.first), last: a.last.max(b.last) })
    }

    /// Enters the interval in the rows of `candidate`, where it must be free.
    pub(crate) fn occupy(
        &mut self,
        intervals: &Intervals,
        id: IntervalId,
        footprint: &Footprint,
        candidate: &Candidate,
    ) {
        self.saved |= candidate.callee_saved;
        for &Patch { column, mask } in &footprint.patches {
            let word = Word { row: candidate.first_unit.index() as u16, column };
            self.busy.set(word, mask);
            self.link(self.busy.index(word), id, mask);
        }
        if footprint.patches.is_empty() {
            self.occupy_by_segments(intervals, id, candidate);
        }
    }

    #[inline(never)]
    fn occupy_by_segments(&mut self, intervals: &Intervals, id: IntervalId, candidate: &Candidate) {
        let interval = &intervals.all[id];
        for (lane, &row) in candidate.rows[..interval.lane_count.into()].iter().enumerate() {
            for &segment in intervals.lane_segments(interval, lane) {
                for (word, mask) in words_of(row, segment) {
                    self.busy.set(word, mask);
                    self.link(self.busy.index(word), id, mask);
                }
            }
        }
    }

    /// Undoes [`Self::occupy`].
    pub(crate) fn vacate(&mut self, intervals: &Intervals, id: IntervalId, candidate: &Candidate) {
        let interval = &intervals.all[id];
        for (lane, &row) in candidate.rows[..interval.lane_count.into()].iter().enumerate() {
            for &segment in intervals.lane_segments(interval, lane) {
                for (word, mask) in words_of(row, segment) {
                    self.busy.clear(word, mask & !self.fixed.get(word));
                    self.unlink(self.busy.index(word), id);
                }
            }
        }
    }

    /// Adds the bits `mask` of the interval `id` to the list of `word`.
    #[inline(always)]
    fn link(&mut self, word: usize, id: IntervalId, mask: u64) {
        let first = &mut self.first_occupant_for_word[word];
        // An earlier segment of the same interval in this word would have been the last to be entered.
        if let Some(occupant) = self.occupants.get_mut(*first as usize).filter(|occupant| occupant.interval == id) {
            occupant.mask |= mask;
            return;
        }
        let occupant = Occupant { mask, interval: id, next: *first };
        if let Some(free) = self.occupants.get_mut(self.first_free_entry as usize) {
            *first = std::mem::replace(&mut self.first_free_entry, free.next);
            *free = occupant;
        } else {
            *first = self.occupants.len() as u32;
            self.occupants.push(occupant);
        }
    }

    /// Removes the interval `id` from the list of `word`, if it is still there.
    fn unlink(&mut self, word: usize, id: IntervalId) {
        let (mut previous, mut current) = (END, self.first_occupant_for_word[word]);
        while let Some(&Occupant { interval, next, .. }) = self.occupants.get(current as usize) {
            if interval == id {
                match self.occupants.get_mut(previous as usize) {
                    Some(before) => before.next = next,
                    None => self.first_occupant_for_word[word] = next,
                }
                self.occupants[current as usize].next = std::mem::replace(&mut self.first_free_entry, current);
                return;
            }
            (previous, current) = (current, next);
        }
    }

    /// Visits the intervals in `row` that overlap `segment`, some more than once, and `None` where the code itself
    /// takes it.
    #[inline]
    pub(crate) fn visit_occupants(
        &self,
        row: u16,
        mut segment: PointRange,
        visit: &mut impl FnMut(Option<IntervalId>) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        while let Some(start) = self.busy.first(row, segment) {
            // One word at a time: `mask` is the rest of the segment within the word of `start`.
            let end = segment.end.min((start | 63) + 1);
            let mask = !0 >> (64 - (end - start)) << (start % 64);
            let word = Word { row, column: start as usize / 64 };
            if self.fixed.get(word) & mask != 0 {
                visit(None)?;
            }
            let mut next = self.first_occupant_for_word[self.busy.index(word)];
            while let Some(occupant) = self.occupants.get(next as usize) {
                if occupant.mask & mask != 0 {
                    visit(Some(occupant.interval))?;
                }
                next = occupant.next;
            }
            if end == segment.end {
                break;
            }
            segment.start = end;
        }
        ControlFlow::Continue(())
    }

    /// Visits the intervals that keep `interval` from `candidate`, some more than once. It breaks off where the code
    /// itself takes the register.
    #[inline]
    pub(crate) fn visit_interference(
        &self,
        intervals: &Intervals,
        interval: &Interval,
        candidate: &Candidate,
        mut visit: impl FnMut(IntervalId) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        for (lane, &row) in candidate.rows[..interval.lane_count.into()].iter().enumerate() {
            for &segment in intervals.lane_segments(interval, lane) {
                self.visit_occupants(row, segment, &mut |occupant| {
                    occupant.map_or(ControlFlow::Break(()), &mut visit)
                })?;
            }
        }
        // The remaining rows stand for partial clobbers, which have no occupants.
        let mut clobbers = candidate.rows[interval.lane_count.into()..].iter();
        let is_clobbered = clobbers.any(|&row| self.fixed.meets(row, intervals.lane_segments(interval, usize::MAX)));
        if is_clobbered { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

#[inline]
fn meets(bitmap: &Bitmap, intervals: &Intervals, interval: &Interval, candidate: &Candidate) -> bool {
    candidate.rows.iter().enumerate().any(|(lane, &row)| bitmap.meets(row, intervals.lane_segments(interval, lane)))
}
