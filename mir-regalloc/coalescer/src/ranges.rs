//! The live ranges while they are being joined.
//!
//! A join must take time in the size of its smaller side, or a register that absorbs thousands of others would be
//! quadratic. So merged values are not renumbered in their segments, but looked up in a union-find, and a long range
//! moves from its sorted list into a tree. `write_back` undoes both after each round.

use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Unbounded};

use mir_core::{DisjointSets, Function, IdMap, Inst, VReg};
use mir_liveness::{Definition, Liveness, Segment, SlotIndex, ValueNumber};

/// A range with more segments than this is edited as a tree.
const MAX_LIST_LEN: usize = 512;

/// A range is merged into one with up to this many times its segments in one sweep, and into a longer one by search.
const MAX_SWEEP_RATIO: usize = 8;

#[derive(Default)]
pub(crate) struct Ranges {
    pub(crate) live: Liveness,
    /// The value numbers that joins have made equal. A set's leader is the one whose definition is left.
    equal_values: DisjointSets<ValueNumber>,
    /// It reaches only as far as the last register that has had a tree.
    tree_for_vreg: IdMap<VReg, Option<u32>>,
    /// Segments by their ends.
    trees: Vec<BTreeMap<SlotIndex, Segment>>,
    segments: Vec<Segment>,
    others: Vec<Segment>,
    merged: Vec<Segment>,
}

impl Ranges {
    pub(crate) fn reset(&mut self) {
        self.equal_values.clear();
        self.tree_for_vreg.clear();
        self.trees.clear();
    }

    #[inline]
    pub(crate) fn point(&self, inst: Inst) -> SlotIndex {
        self.live.indexes().point(inst)
    }

    /// The value that `value` has become.
    #[inline]
    pub(crate) fn find(&mut self, value: ValueNumber) -> ValueNumber {
        self.equal_values.find(value)
    }

    /// Makes `lost`, whose definition is gone, the same value as `kept`.
    #[inline]
    pub(crate) fn merge_values(&mut self, lost: ValueNumber, kept: ValueNumber) {
        self.equal_values.merge_into(lost, kept);
    }

    #[inline]
    pub(crate) fn definition(&self, value: ValueNumber) -> Definition {
        self.live.definition(value)
    }

    #[inline]
    fn tree_index(&self, vreg: VReg) -> Option<usize> {
        Some((*self.tree_for_vreg.get(vreg)?)? as usize)
    }

    #[inline]
    fn tree(&self, vreg: VReg) -> Option<&BTreeMap<SlotIndex, Segment>> {
        Some(&self.trees[self.tree_index(vreg)?])
    }

    /// The number of segments of `vreg`.
    #[inline]
    pub(crate) fn len(&self, vreg: VReg) -> usize {
        self.tree(vreg).map_or_else(|| self.live.range(vreg).segments().len(), BTreeMap::len)
    }

    /// The first segment of a lane that ends after `point`, with its current value.
    #[inline(always)]
    pub(crate) fn after(&mut self, vreg: VReg, lane: u32, point: SlotIndex) -> Option<Segment> {
        let segment = match self.tree(vreg) {
            Some(tree) => first_after(tree, point)?,
            None => *self.live.lane(vreg, lane).after(point).first()?,
        };
        Some(Segment { value: self.find(segment.value), ..segment })
    }

    /// The segment of a lane that holds `point`.
    #[inline(always)]
    pub(crate) fn at(&mut self, vreg: VReg, lane: u32, point: SlotIndex) -> Option<Segment> {
        self.after(vreg, lane, point).filter(|segment| segment.start <= point)
    }

    /// The last segment that ends at or before `point`, of a register that is not a tuple.
    pub(crate) fn before(&mut self, vreg: VReg, point: SlotIndex) -> Option<Segment> {
        let range = self.live.range(vreg);
        let segment = match self.tree(vreg) {
            Some(tree) => tree.range(..=point).next_back().map(|(_, &segment)| segment)?,
            None => *range.segments()[..range.segments().len() - range.after(point).len()].last()?,
        };
        Some(Segment { value: self.find(segment.value), ..segment })
    }

    /// Adds `new` to a register that is not a tuple. What it overlaps has the same value.
    #[inline]
    pub(crate) fn insert(&mut self, vreg: VReg, mut new: Segment) {
        new.value = self.find(new.value);
        if self.len(vreg) > MAX_LIST_LEN || self.tree_index(vreg).is_some() {
            return self.insert_in_tree(vreg, new);
        }
        // `first..end` become the segments that `new` swallows. One with another value can only touch it.
        let mut first = self.live.range(vreg).segments().partition_point(|old| old.end < new.start);
        let mut end = first;
        while let Some(&old) = self.live.range(vreg).segments().get(end).filter(|old| old.start <= new.end) {
            if self.find(old.value) == new.value {
                (new.start, new.end) = (new.start.min(old.start), new.end.max(old.end));
            } else if old.end == new.start {
                first += 1;
            } else {
                debug_assert!(old.start == new.end, "two values overlap");
                break;
            }
            end += 1;
        }
        self.live.splice(vreg, first..end, Some(new));
    }

    #[cold]
    fn insert_in_tree(&mut self, vreg: VReg, mut new: Segment) {
        self.tree_for_vreg.grow(vreg.index() + 1, None);
        let tree = *self.tree_for_vreg[vreg].get_or_insert_with(|| {
            self.trees.push(self.live.range(vreg).segments().iter().map(|&segment| (segment.end, segment)).collect());
            self.trees.len() as u32 - 1
        }) as usize;
        let mut point = if new.start == SlotIndex::default() { new.start } else { new.start.previous() };
        while let Some(old) = self.after(vreg, 0, point).filter(|old| old.start <= new.end) {
            if old.value == new.value {
                (new.start, new.end) = (new.start.min(old.start), new.end.max(old.end));
                self.trees[tree].remove(&old.end);
            }
            point = old.end;
        }
        self.trees[tree].insert(new.end, new);
    }

    /// Removes one segment of a register that is not a tuple.
    pub(crate) fn remove(&mut self, vreg: VReg, segment: Segment) {
        match self.tree_index(vreg) {
            Some(tree) => _ = self.trees[tree].remove(&segment.end),
            None => {
                let place = self.live.range(vreg).segments().partition_point(|old| old.end < segment.end);
                self.live.splice(vreg, place..place + 1, None);
            }
        }
    }

    /// Moves all segments of `from` to `to`. Neither is a tuple.
    #[inline]
    pub(crate) fn absorb(&mut self, to: VReg, from: VReg) {
        let (mut own, mut others) = (std::mem::take(&mut self.segments), std::mem::take(&mut self.others));
        self.list(from, &mut others);
        if others.len() * MAX_SWEEP_RATIO < self.len(to) || others.len() == 1 {
            others.iter().for_each(|&segment| self.insert(to, segment));
        } else {
            self.list(to, &mut own);
            self.merged.clear();
            let mut rest = &own[..];
            for &other in &others {
                while let [first, later @ ..] = rest
                    && first.start <= other.start
                {
                    append(&mut self.merged, *first);
                    rest = later;
                }
                append(&mut self.merged, other);
            }
            rest.iter().for_each(|&segment| append(&mut self.merged, segment));
            self.forget_tree(to);
            self.live.set_range(to, &self.merged);
        }
        (self.segments, self.others) = (own, others);
        self.clear(from);
    }

    #[inline]
    pub(crate) fn clear(&mut self, vreg: VReg) {
        self.forget_tree(vreg);
        self.live.set_range(vreg, &[]);
    }

    #[inline]
    fn forget_tree(&mut self, vreg: VReg) {
        if let Some(tree) = self.tree_index(vreg) {
            self.trees[tree].clear();
            self.tree_for_vreg[vreg] = None;
        }
    }

    /// Computes the range of `vreg` anew.
    pub(crate) fn recompute(&mut self, function: &Function, vreg: VReg) {
        self.forget_tree(vreg);
        self.live.refresh(function, vreg);
    }

    /// Writes the range of a register that is not a tuple back to the analysis, with its current values.
    pub(crate) fn write_back(&mut self, vreg: VReg) {
        let mut segments = std::mem::take(&mut self.segments);
        self.list(vreg, &mut segments);
        self.forget_tree(vreg);
        self.live.set_range(vreg, &segments);
        self.segments = segments;
    }

    /// Makes `segments` those of a register that is not a tuple, with their current values.
    #[inline]
    fn list(&mut self, vreg: VReg, segments: &mut Vec<Segment>) {
        segments.clear();
        let (tree, equal_values) = (self.tree_index(vreg), &mut self.equal_values);
        let add = |segment: &Segment| append(segments, Segment { value: equal_values.find(segment.value), ..*segment });
        match tree {
            Some(tree) => self.trees[tree].values().for_each(add),
            None => self.live.range(vreg).segments().iter().for_each(add),
        }
    }
}

/// Adds a segment that starts no sooner than the last. What it overlaps has the same value.
#[inline]
fn append(segments: &mut Vec<Segment>, segment: Segment) {
    match segments.last_mut() {
        Some(last) if last.end >= segment.start && last.value == segment.value => last.end = last.end.max(segment.end),
        _ => segments.push(segment),
    }
}

#[cold]
fn first_after(tree: &BTreeMap<SlotIndex, Segment>, point: SlotIndex) -> Option<Segment> {
    tree.range((Excluded(point), Unbounded)).next().map(|(_, &segment)| segment)
}
