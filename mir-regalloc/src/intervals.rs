//! Values, their live intervals, and the occurrences in those.
//!
//! A *value* is a virtual register. It starts as one *interval*, which splitting replaces by smaller ones. Each
//! interval ends up in one register or on the stack. An *occurrence* is all that one step does with one value.
//!
//! Where two intervals of a value meet inside a block there is a *split copy*. It is not in the code, but has an
//! occurrence on each side, so that weights and hints treat it as they treat a real copy. The rewriter turns it into a
//! copy, a spill, a reload or nothing, depending on where the two sides have ended up.
//!
//! ```text
//!            def     use          call          use
//! value       W-------R--------------------------R        W: writes   R: reads
//! child 1     W-------R--L                                in r0
//! child 2                 E-------------------L           on the stack
//! child 3                                      E-R        in r1
//!                        ^^                   ^^          split copies: one side leaves (L), one enters (E)
//! ```

use mir_core::{Id, IdMap, Inst, PReg, RegClass, VReg};

use crate::candidates::CandidateIndex;
use crate::numbering::{Point, PointRange, STEP};
use crate::occurrence::{Occurrence, Partner, Role};
use crate::pool::PoolRange;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct IntervalId(u32);

mir_core::impl_id!(IntervalId);

/// Rematerialising a value is taken to cost this share of reloading it.
pub(crate) const REMAT_DISCOUNT: f32 = 0.5;
/// Between intervals of equal weight, the one that a copy could vanish from wins.
const HINT_BONUS: f32 = 1.01;
/// Added to an interval's length, so that the weight of a short one depends on the number of its occurrences, and not
/// on the exact distance between them.
pub(crate) const SIZE_BIAS: Point = 25 * STEP;
/// The weight of an interval that spans no whole step: spilling it would free no register.
const TOO_SHORT_TO_SPILL: f32 = 1e30;

/// What may still be done with an interval. It only moves down this list, and its children are smaller, so allocation
/// ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    /// It may take or evict from a register.
    Assign,
    /// It has waited until all others had their turn, and is split if no register is free.
    Split,
    /// A split by regions did not shrink it, so it is only split by blocks.
    SplitBlocks,
    /// What a split left over: it is spilled if it gets no register.
    Spill,
    /// A spill temporary: it holds a spilled value during one instruction, and must have a register.
    SpillTemp,
}

/// Where an interval lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Assignment {
    /// It waits in the queue.
    Unassigned,
    /// In that register, which has that index among the candidates of its class.
    Register(PReg, CandidateIndex),
    Stack,
    /// It has been split, and its children stand for it.
    Split,
}

/// A part of a value's live range that gets one location.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Interval {
    /// Its index in [`Intervals::values`].
    pub(crate) value: u32,
    pub(crate) class: RegClass,
    pub(crate) stage: Stage,
    pub(crate) assignment: Assignment,
    /// The number of splits that led to it.
    pub(crate) depth: u8,
    /// Whether it got the register that it wanted most.
    pub(crate) has_best_hint: bool,
    /// Whether one of its occurrences is in a copy or a split copy.
    pub(crate) has_partner: bool,
    pub(crate) lane_count: u8,
    pub(crate) segments: PoolRange,
    pub(crate) occurrences: PoolRange,
    /// For a tuple that is not split, where the segments of its lanes are listed.
    pub(crate) first_lane: Option<u32>,
    /// The number of its points.
    pub(crate) size: u32,
    /// Its spill weight: the memory accesses that a register saves it, divided by its length.
    pub(crate) weight: f32,
    /// Keeps evictions from going in circles; see `assign::evict`. It is 0 until the interval takes part in one.
    pub(crate) cascade: u32,
}

impl Interval {
    #[inline]
    pub(crate) fn register(&self) -> Option<PReg> {
        if let Assignment::Register(register, _) = self.assignment { Some(register) } else { None }
    }
}

/// A virtual register. Value `i` starts as interval `i`, which keeps its whole range and all its occurrences.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ValueInfo {
    pub(crate) vreg: VReg,
    pub(crate) definitions: u32,
    /// Its only definition, if that can be run again in place of a reload.
    pub(crate) remat_def: Option<Inst>,
    /// Whether one of its intervals is on the stack.
    pub(crate) is_spilled: bool,
}

/// A copy from one interval of a value to the next.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SplitCopy {
    pub(crate) gap: Point,
    /// The occurrence at which the earlier interval ends.
    pub(crate) leaving: u32,
    /// The occurrence at which the later one starts.
    pub(crate) entering: u32,
}

/// What [`Intervals::add`] needs to know. The segments and occurrences are in the pools already.
pub(crate) struct NewInterval {
    pub(crate) value: u32,
    pub(crate) class: RegClass,
    pub(crate) lane_count: u8,
    pub(crate) stage: Stage,
    pub(crate) depth: u8,
    pub(crate) segments: PoolRange,
    pub(crate) occurrences: PoolRange,
}

/// All values and intervals of a function. Their lists lie in shared pools, which only grow.
#[derive(Default)]
pub(crate) struct Intervals {
    pub(crate) values: Vec<ValueInfo>,
    pub(crate) value_for_vreg: IdMap<VReg, Option<u32>>,
    pub(crate) all: IdMap<IntervalId, Interval>,
    pub(crate) segment_pool: Vec<PointRange>,
    pub(crate) lane_pool: Vec<PoolRange>,
    /// It opens with the occurrences of the code, each at its id, and some unused places between them.
    pub(crate) occurrence_pool: Vec<Occurrence>,
    pub(crate) interval_for_occurrence: Vec<IntervalId>,
    pub(crate) split_copies: Vec<SplitCopy>,
}

impl Intervals {
    pub(crate) fn clear(&mut self, vreg_count: usize) {
        self.values.clear();
        self.value_for_vreg.reset(vreg_count, None);
        self.all.clear();
        self.segment_pool.clear();
        self.lane_pool.clear();
        self.occurrence_pool.clear();
        self.interval_for_occurrence.clear();
        self.split_copies.clear();
    }

    /// Adds an interval, computes its weight, and makes it the owner of its occurrences.
    pub(crate) fn add(&mut self, new: NewInterval) -> IntervalId {
        let NewInterval { value, class, lane_count, stage, depth, segments, occurrences } = new;
        let id = IntervalId::new(self.all.len());
        let (mut size, mut spans_a_step) = (0, false);
        for segment in &self.segment_pool[segments.range()] {
            size += segment.end - segment.start;
            spans_a_step |= segment.end - segment.start > STEP;
        }
        let (mut cost, mut roles, mut has_partner) = (0.0, Role::empty(), false);
        for occurrence in &self.occurrence_pool[occurrences.range()] {
            self.interval_for_occurrence[occurrence.id as usize] = id;
            cost += occurrence.spill_cost();
            roles |= occurrence.role;
            has_partner |= !matches!(occurrence.partner, Partner::None);
        }
        cost *= if has_partner { HINT_BONUS } else { 1.0 };
        let is_rematerialised = self.values[value as usize].remat_def.is_some();
        cost *= if is_rematerialised { REMAT_DISCOUNT } else { 1.0 };
        let gains_from_spilling =
            spans_a_step || is_rematerialised || roles.intersects(Role::SPLIT_COPY | Role::ANYWHERE);
        self.all.push(Interval {
            value,
            class,
            lane_count,
            stage,
            assignment: Assignment::Unassigned,
            depth,
            has_best_hint: false,
            has_partner,
            segments,
            occurrences,
            first_lane: None,
            size,
            weight: if gains_from_spilling { cost / (size as f32 + SIZE_BIAS as f32) } else { TOO_SHORT_TO_SPILL },
            cascade: 0,
        })
    }

    /// Adds an interval of the same value as `parent`.
    pub(crate) fn add_child(
        &mut self,
        parent: IntervalId,
        stage: Stage,
        segments: PoolRange,
        occurrences: PoolRange,
    ) -> IntervalId {
        let Interval { value, class, lane_count, depth, .. } = self.all[parent];
        self.add(NewInterval { value, class, lane_count, stage, depth: depth + 1, segments, occurrences })
    }

    #[inline]
    pub(crate) fn segments(&self, interval: IntervalId) -> &[PointRange] {
        &self.segment_pool[self.all[interval].segments.range()]
    }

    /// Where `interval` needs the row at index `lane` among those of a candidate. A row beyond its lanes, which stands
    /// for a partial clobber, is needed wherever any lane is.
    #[inline]
    pub(crate) fn lane_segments(&self, interval: &Interval, lane: usize) -> &[PointRange] {
        let run = match interval.first_lane {
            Some(first) if lane < interval.lane_count.into() => self.lane_pool[first as usize + lane],
            _ => interval.segments,
        };
        &self.segment_pool[run.range()]
    }

    /// From its first point to its last.
    #[inline]
    pub(crate) fn extent(&self, interval: IntervalId) -> PointRange {
        let segments = self.segments(interval);
        PointRange { start: segments[0].start, end: segments[segments.len() - 1].end }
    }

    #[inline]
    pub(crate) fn occurrences(&self, interval: IntervalId) -> &[Occurrence] {
        &self.occurrence_pool[self.all[interval].occurrences.range()]
    }

    /// The occurrences of `interval` that are in a copy or a split copy.
    #[inline]
    pub(crate) fn copies(&self, interval: IntervalId) -> impl Iterator<Item = &Occurrence> {
        let occurrences = if self.all[interval].has_partner { self.occurrences(interval) } else { &[] };
        occurrences.iter().filter(|occurrence| !matches!(occurrence.partner, Partner::None))
    }

    #[inline]
    pub(crate) fn value_of(&self, interval: IntervalId) -> &ValueInfo {
        &self.values[self.all[interval].value as usize]
    }

    /// The interval that holds the occurrence with that id.
    #[inline]
    pub(crate) fn owner(&self, occurrence: u32) -> &Interval {
        &self.all[self.interval_for_occurrence[occurrence as usize]]
    }

    /// Whether `occurrence` is cheaper in a register than on the stack.
    #[inline]
    pub(crate) fn wants_register(&self, occurrence: &Occurrence) -> bool {
        match occurrence.partner {
            Partner::Occurrence(other) if occurrence.is_split_copy() => {
                self.owner(other).assignment != Assignment::Stack
            }
            _ => !occurrence.role.intersects(Role::ANYWHERE | Role::REMATERIALISED),
        }
    }

    pub(crate) fn mark_spilled(&mut self, interval: IntervalId) {
        self.all[interval].assignment = Assignment::Stack;
        self.values[self.all[interval].value as usize].is_spilled = true;
    }
}
