//! Segments, values and ranges, and the pool that stores them.

use std::ops::Range;

use mir_core::{Id, Inst};

use crate::Point;

/// A value number: one definition of a register or lane, or the merging of several at the start of a block.
/// Numbers are unique in a function, and their order means nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value(u32);

impl Id for Value {
    #[inline]
    fn new(index: usize) -> Self {
        Self(index as u32)
    }

    #[inline]
    fn index(self) -> usize {
        self.0 as usize
    }
}

/// Where a value is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Definition {
    /// The early or register point of its instruction, or the start of its block.
    pub point: Point,
    /// The instruction; none for a value that is merged from a block's predecessors or that enters from outside.
    pub inst: Option<Inst>,
}

/// A stretch of points over which one value is live. It may run on through several blocks of the layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment {
    /// The first point.
    pub start: Point,
    /// The point after the last.
    pub end: Point,
    /// The value.
    pub value: Value,
}

/// Where a register, a lane or a unit is live: ascending, disjoint segments. Two that touch differ in value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LiveRange<'a>(pub(crate) &'a [Segment]);

impl<'a> LiveRange<'a> {
    /// Its segments.
    #[inline]
    pub fn segments(self) -> &'a [Segment] {
        self.0
    }

    /// Whether it is live nowhere.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    /// Its segments that end after `point`.
    #[inline]
    pub fn after(self, point: Point) -> &'a [Segment] {
        &self.0[self.0.partition_point(|segment| segment.end <= point)..]
    }

    /// The segment that holds `point`.
    #[inline]
    pub fn at(self, point: Point) -> Option<Segment> {
        self.after(point).first().copied().filter(|segment| segment.start <= point)
    }

    /// Whether it is live anywhere from `start` up to `end`.
    #[inline]
    pub fn is_live_within(self, start: Point, end: Point) -> bool {
        self.after(start).first().is_some_and(|segment| segment.start < end)
    }
}

/// The place of one range in a [`Pool`].
#[derive(Clone, Copy, Default)]
pub(crate) struct Span {
    first: u32,
    len: u32,
    capacity: u32,
}

/// The segments of all ranges.
#[derive(Clone, Default)]
pub(crate) struct Pool(Vec<Segment>);

impl Pool {
    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }

    #[inline]
    pub(crate) fn get(&self, span: Span) -> LiveRange<'_> {
        LiveRange(&self.0[span.first as usize..][..span.len as usize])
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, span: Span) -> &mut [Segment] {
        &mut self.0[span.first as usize..][..span.len as usize]
    }

    #[inline]
    pub(crate) fn set(&mut self, span: &mut Span, segments: &[Segment]) {
        span.len = segments.len() as u32;
        if span.len <= span.capacity {
            return self.get_mut(*span).copy_from_slice(segments);
        }
        // A range that has grown once is likely to grow again.
        span.capacity = span.len.max(2 * span.capacity);
        span.first = self.0.len() as u32;
        self.0.extend_from_slice(segments);
        self.0.resize((span.first + span.capacity) as usize, segments[0]);
    }

    #[inline]
    pub(crate) fn splice(&mut self, span: &mut Span, places: Range<usize>, segment: Option<Segment>) {
        let (old_len, added) = (span.len as usize, usize::from(segment.is_some()));
        let len = old_len - places.len() + added;
        if let Some(filler) = segment.filter(|_| len > span.capacity as usize) {
            let first = self.0.len();
            self.0.extend_from_within(span.first as usize..span.first as usize + old_len);
            (span.first, span.capacity) = (first as u32, 2 * len as u32);
            self.0.resize(first + 2 * len, filler);
        }
        let segments = &mut self.0[span.first as usize..][..span.capacity as usize];
        if len != old_len && places.end != old_len {
            segments.copy_within(places.end..old_len, places.start + added);
        }
        if let Some(segment) = segment {
            segments[places.start] = segment;
        }
        span.len = len as u32;
    }

    #[inline]
    pub(crate) fn single(&mut self, segment: Segment) -> Span {
        self.0.push(segment);
        Span { first: self.0.len() as u32 - 1, len: 1, capacity: 1 }
    }
}
