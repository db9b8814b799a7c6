//! Carries out a split: deals an interval's segments and occurrences to its children, and adds the split copies.
//!
//! A splitter calls `begin`, adds children, names the child for each stretch of the function with `cut`, and calls
//! `finish`. A cut inside a block, where the parent is live, becomes a split copy. One at the start of a block needs
//! none, as the splitter gives a whole edge bundle to one child.
//!
//! ```text
//! parent      [---------------)      [---------)
//! cuts        A        B                  A
//! child A     [--------)                  [----)
//! child B              [------)      [----)
//! ```

use mir_core::{Id, SubReg};

use crate::intervals::{Assignment, IntervalId, SplitCopy, Stage};
use crate::numbering::{Point, PointRange};
use crate::occurrence::{Occurrence, Partner, Role};
use crate::plan::Plan;
use crate::pool::PoolRange;

#[derive(Clone, Copy)]
struct Child {
    stage: Stage,
    /// Counts at first, and then ranges in the pools.
    segments: PoolRange,
    occurrences: PoolRange,
}

/// From `point`, a gap or the start of a block, up to the next cut, the parent belongs to `child`.
#[derive(Clone, Copy)]
struct Cut {
    point: Point,
    child: u32,
}

#[derive(Default)]
pub(crate) struct SplitEditor {
    children: Vec<Child>,
    cuts: Vec<Cut>,
    /// The parent's segments as cut, in order, each with its child.
    segments: Vec<(u32, PointRange)>,
    /// Likewise its occurrences, with those of the new split copies.
    occurrences: Vec<(u32, Occurrence)>,
    /// The intervals that the last split made.
    pub(crate) made: Vec<IntervalId>,
}

impl SplitEditor {
    pub(super) fn begin(&mut self) {
        self.children.clear();
        self.cuts.clear();
    }

    /// Returns the number of a new child, which will start in `stage`.
    pub(super) fn add_child(&mut self, stage: Stage) -> u32 {
        self.children.push(Child { stage, segments: PoolRange::default(), occurrences: PoolRange::default() });
        self.children.len() as u32 - 1
    }

    pub(super) fn set_stage(&mut self, child: u32, stage: Stage) {
        self.children[child as usize].stage = stage;
    }

    /// Gives `child` all from `point` to the next cut. Points must not descend.
    #[inline]
    pub(super) fn cut(&mut self, point: Point, child: u32) {
        debug_assert!(self.cuts.last().is_none_or(|last| last.point <= point));
        self.cuts.pop_if(|last| last.point == point);
        if self.cuts.last().is_none_or(|last| last.child != child) {
            self.cuts.push(Cut { point, child });
        }
    }

    /// Splits `parent`, unless one child would get all of it.
    pub(super) fn finish(&mut self, plan: &mut Plan, parent: IntervalId) -> bool {
        self.deal(plan, parent);
        let (first_child, first_segment) = self.segments[0];
        if self.segments.iter().all(|&(child, _)| child == first_child) {
            return false;
        }

        // A counting sort moves each child's segments and occurrences to a range of their own in the pools.
        let intervals = &mut plan.intervals;
        self.segments.iter().for_each(|&(child, _)| self.children[child as usize].segments.end += 1);
        self.occurrences.iter().for_each(|&(child, _)| self.children[child as usize].occurrences.end += 1);
        let mut segments_end = intervals.segment_pool.len() as u32;
        let mut occurrences_end = intervals.occurrence_pool.len() as u32;
        for child in &mut self.children {
            child.segments.reserve_counted(&mut segments_end);
            child.occurrences.reserve_counted(&mut occurrences_end);
        }
        intervals.segment_pool.resize(segments_end as usize, first_segment);
        for &(child, segment) in &self.segments {
            let run = &mut self.children[child as usize].segments;
            intervals.segment_pool[run.end as usize] = segment;
            run.end += 1;
        }
        intervals.occurrence_pool.extend(self.occurrences.iter().map(|&(_, occurrence)| occurrence));
        for &(child, occurrence) in &self.occurrences {
            let run = &mut self.children[child as usize].occurrences;
            intervals.occurrence_pool[run.end as usize] = occurrence;
            run.end += 1;
        }
        intervals.all[parent].assignment = Assignment::Split;
        self.made.clear();
        for child in self.children.iter().filter(|child| !child.segments.range().is_empty()) {
            self.made.push(intervals.add_child(parent, child.stage, child.segments, child.occurrences));
        }
        true
    }

    /// Walks the parent's segments and the cuts together, and lists what goes to which child.
    fn deal(&mut self, plan: &mut Plan, parent: IntervalId) {
        self.segments.clear();
        self.occurrences.clear();
        let (numbering, intervals) = (&plan.numbering, &mut plan.intervals);
        let mut occurrences = intervals.all[parent].occurrences.range().peekable();
        let mut cut = 0;
        for place in intervals.all[parent].segments.range() {
            let PointRange { mut start, end } = intervals.segment_pool[place];
            while self.cuts.get(cut + 1).is_some_and(|next| next.point <= start) {
                cut += 1;
            }
            loop {
                let child = self.cuts[cut].child;
                let next = self.cuts.get(cut + 1).copied().filter(|next| next.point < end);
                let until = next.map_or(end, |next| next.point);
                self.segments.push((child, PointRange { start, end: until }));
                // An occurrence's point may lie just before the segment that its instruction starts.
                while let Some(occurrence) =
                    occurrences.next_if(|&occurrence| intervals.occurrence_pool[occurrence].point < until)
                {
                    self.occurrences.push((child, intervals.occurrence_pool[occurrence]));
                }
                let Some(Cut { point: gap, child: following }) = next else { break };
                let block = numbering.block_at(gap);
                if gap != block.start {
                    let leaving = intervals.interval_for_occurrence.len() as u32;
                    let entering = leaving + 1;
                    // The owners are set when the children are added.
                    intervals.interval_for_occurrence.extend([IntervalId::new(0); 2]);
                    intervals.split_copies.push(SplitCopy { gap, leaving, entering });
                    let side = |id, partner, point, role| Occurrence {
                        id,
                        point,
                        frequency: block.frequency,
                        partner: Partner::Occurrence(partner),
                        role,
                        own_part: SubReg::WHOLE,
                        partner_part: SubReg::WHOLE,
                    };
                    self.occurrences.push((child, side(leaving, entering, gap - 1, Role::LEAVES)));
                    self.occurrences.push((following, side(entering, leaving, gap, Role::ENTERS)));
                }
                (start, cut) = (gap, cut + 1);
            }
        }
        debug_assert!(occurrences.next().is_none());
    }
}
