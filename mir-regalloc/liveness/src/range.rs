//! Segments, values and ranges, and the pool that stores them.

use std::ops::Range;

use mir_core::Inst;

use crate::SlotIndex;

/// A value number: one definition of a register or lane, or the merging of several at the start of a block, as a phi
/// would do. Two points of a range with the same number hold the same bits. Numbers are unique in a function, and their
/// order means nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ValueNumber(u32);

mir_core::impl_id!(ValueNumber);

/// Where a value is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Definition {
    /// The early or register point of its instruction, or the start of its block.
    pub point: SlotIndex,
    /// The instruction; none for a value that is merged from a block's predecessors or that enters from outside.
    pub inst: Option<Inst>,
}

/// A stretch of points over which one value is live. It may run on through several blocks of the layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment {
    /// The first point.
    pub start: SlotIndex,
    /// The point after the last.
    pub end: SlotIndex,
    /// The value.
    pub value: ValueNumber,
}

/// Where a register, a lane or a unit is live: ascending, disjoint segments. Two that touch differ in value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LiveRange<'a> {
    pub(crate) segments: &'a [Segment],
}

impl<'a> LiveRange<'a> {
    /// Its segments.
    #[inline]
    pub fn segments(self) -> &'a [Segment] {
        self.segments
    }

    /// Whether it is live nowhere.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.segments.is_empty()
    }

    /// Its segments that end after `point`.
    #[inline]
    pub fn after(self, point: SlotIndex) -> &'a [Segment] {
        match self.segments {
            // Most ranges have one segment, and need no search.
            [first, ..] if first.end > point => self.segments,
            _ => &self.segments[self.segments.partition_point(|segment| segment.end <= point)..],
        }
    }

    /// The segment that holds `point`.
    #[inline]
    pub fn at(self, point: SlotIndex) -> Option<Segment> {
        self.after(point).first().copied().filter(|segment| segment.start <= point)
    }

    /// Whether it is live anywhere from `start` up to `end`.
    #[inline]
    pub fn is_live_within(self, start: SlotIndex, end: SlotIndex) -> bool {
        self.after(start).first().is_some_and(|segment| segment.start < end)
    }
}

/// Where one range lies in the [`Pool`].
#[derive(Clone, Copy, Default)]
pub(crate) struct PoolSlice {
    first: u32,
    len: u32,
    capacity: u32,
}

/// The segments of all ranges. One that outgrows its room moves to the end, and the hole is not used again.
#[derive(Clone, Default)]
pub(crate) struct Pool {
    segments: Vec<Segment>,
}

impl Pool {
    pub(crate) fn clear(&mut self) {
        self.segments.clear();
    }

    #[inline]
    pub(crate) fn get(&self, span: PoolSlice) -> LiveRange<'_> {
        LiveRange { segments: &self.segments[span.first as usize..][..span.len as usize] }
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, span: PoolSlice) -> &mut [Segment] {
        &mut self.segments[span.first as usize..][..span.len as usize]
    }

    /// Makes `segments` the range at `span`.
    #[inline]
    pub(crate) fn set(&mut self, span: &mut PoolSlice, segments: &[Segment]) {
        span.len = segments.len() as u32;
        if span.len <= span.capacity {
            return self.get_mut(*span).copy_from_slice(segments);
        }
        // A range that has grown once is likely to grow again.
        span.capacity = span.len.max(2 * span.capacity);
        span.first = self.segments.len() as u32;
        self.segments.extend_from_slice(segments);
        self.segments.resize((span.first + span.capacity) as usize, segments[0]);
    }

    /// Replaces the segments at `places` of the range at `span` by `segment`, or by none.
    #[inline]
    pub(crate) fn splice(&mut self, span: &mut PoolSlice, places: Range<usize>, segment: Option<Segment>) {
        let (old_len, added) = (span.len as usize, usize::from(segment.is_some()));
        let len = old_len - places.len() + added;
        if let Some(filler) = segment.filter(|_| len > span.capacity as usize) {
            let first = self.segments.len();
            self.segments.extend_from_within(span.first as usize..span.first as usize + old_len);
            (span.first, span.capacity) = (first as u32, 2 * len as u32);
            self.segments.resize(first + 2 * len, filler);
        }
        let segments = &mut self.segments[span.first as usize..][..span.capacity as usize];
        if len != old_len && places.end != old_len {
            segments.copy_within(places.end..old_len, places.start + added);
        }
        if let Some(segment) = segment {
            segments[places.start] = segment;
        }
        span.len = len as u32;
    }

    /// Adds a range of one segment.
    #[inline]
    pub(crate) fn single(&mut self, segment: Segment) -> PoolSlice {
        self.segments.push(segment);
        PoolSlice { first: self.segments.len() as u32 - 1, len: 1, capacity: 1 }
    }
}
