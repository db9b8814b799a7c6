//! Keeping the analysis current while a pass edits instructions. Blocks and edges must stay as they are.

use std::ops::Range;

use mir_core::{Function, Inst, Position, Unit, VReg};

use crate::liveness::Interval;
use crate::{Definition, Liveness, Mentions, Segment, SlotIndex, ValueNumber};

impl Liveness {
    /// Whether [`Self::place`] can use `position` without renumbering.
    pub fn has_room(&self, function: &Function, position: Position) -> bool {
        self.indexes.free_point(function, position).is_some()
    }

    /// Puts `inst`, which is in no block, at `position` and returns its base point. No range grows or shrinks.
    ///
    /// If no point is free there, this renumbers the function, and all points held elsewhere lose their meaning.
    pub fn place(&mut self, function: &mut Function, inst: Inst, position: Position) -> SlotIndex {
        debug_assert!(!function.is_placed(inst));
        let point = self.indexes.free_point(function, position).unwrap_or_else(|| {
            self.number_evenly(function);
            self.indexes.free_point(function, position).expect("an even numbering has room everywhere")
        });
        function.place(inst, position);
        self.indexes.enter(inst, point);
        self.mentions.note(function, inst);
        point
    }

    /// Takes `inst` from its block. No range changes.
    #[inline]
    pub fn remove(&mut self, function: &mut Function, inst: Inst) {
        self.indexes.leave(function, inst);
        function.remove(inst);
        self.mentions.forget(function, inst);
    }

    /// Puts `new`, which is in no block, in the place and at the point of `old`. No range changes.
    pub fn replace(&mut self, function: &mut Function, old: Inst, new: Inst) {
        let point = self.indexes.point(old);
        self.indexes.leave(function, old);
        function.place(new, Position::Before(old));
        function.remove(old);
        self.indexes.enter(new, point);
        self.mentions.forget(function, old);
        self.mentions.note(function, new);
    }

    /// The mentions, for a pass that changes the operands of an instruction that stays.
    #[inline]
    pub fn mentions_mut(&mut self) -> &mut Mentions {
        &mut self.mentions
    }

    /// Gives every point the number that a fresh analysis would, and lists the mentions anew. A pass calls it before it
    /// hands the analysis on, unless it has kept the mentions current and the indexes are not
    /// [crowded](crate::SlotIndexes::is_crowded).
    pub fn renumber(&mut self, function: &Function) {
        self.number_evenly(function);
        self.mentions.rebuild(function);
    }

    pub(crate) fn number_evenly(&mut self, function: &Function) {
        self.translation.renumber(&mut self.indexes, function);
        let translation = &self.translation;
        let translate = |segments: &mut [Segment]| {
            for segment in segments {
                (segment.start, segment.end) = (translation.apply(segment.start), translation.apply(segment.end));
            }
        };
        self.intervals.values().iter().for_each(|interval| translate(self.pool.get_mut(interval.whole)));
        self.lanes.iter().for_each(|&span| translate(self.pool.get_mut(span)));
        self.units.segments_for_unit.values_mut().iter_mut().for_each(|segments| translate(segments));
        self.values.values_mut().iter_mut().for_each(|value| value.point = translation.apply(value.point));
        self.clobbers.iter_mut().for_each(|clobber| clobber.point = translation.apply(clobber.point));
    }

    /// Does [`Self::refresh`] for a pass that has not kept the mentions of `vreg` current. `insts` include all
    /// instructions that name it, each once.
    pub fn recompute(&mut self, function: &Function, vreg: VReg, insts: impl IntoIterator<Item = Inst>) {
        self.mentions.relist(function, vreg, insts);
        self.refresh(function, vreg);
    }

    /// A new value.
    #[inline]
    pub fn add_value(&mut self, definition: Definition) -> ValueNumber {
        self.values.push(definition)
    }

    /// Changes where `value` is made.
    #[inline]
    pub fn set_definition(&mut self, value: ValueNumber, definition: Definition) {
        self.values[value] = definition;
    }

    /// Replaces the range of `vreg`, which then has no ranges for lanes.
    #[inline]
    pub fn set_range(&mut self, vreg: VReg, segments: &[Segment]) {
        self.intervals.grow(vreg.index() + 1, Interval::default());
        let interval = &mut self.intervals[vreg];
        interval.lane_count = 0;
        self.pool.set(&mut interval.whole, segments);
    }

    /// Replaces the segments of `vreg` at `places` by `segment`, or by none. Lanes are not changed.
    #[inline]
    pub fn splice(&mut self, vreg: VReg, places: Range<usize>, segment: Option<Segment>) {
        self.intervals.grow(vreg.index() + 1, Interval::default());
        self.pool.splice(&mut self.intervals[vreg].whole, places, segment);
    }

    /// Moves the segments of `from` into one hole of the range of `to`. Neither is a tuple.
    #[inline]
    pub fn move_range(&mut self, from: VReg, to: VReg) {
        let moved = std::mem::take(&mut self.intervals[from].whole);
        for place in 0..self.pool.get(moved).segments().len() {
            let (segment, span) = (self.pool.get(moved).segments()[place], &mut self.intervals[to].whole);
            let hole = self.pool.get(*span).segments().partition_point(|earlier| earlier.end <= segment.start);
            self.pool.splice(span, hole..hole, Some(segment));
        }
    }

    /// The segment of `vreg` that holds `point`, to change. The segments must stay ascending and disjoint.
    #[inline]
    pub fn segment_mut(&mut self, vreg: VReg, point: SlotIndex) -> Option<&mut Segment> {
        let segments = self.pool.get_mut(self.intervals.get(vreg)?.whole);
        let index = segments.partition_point(|segment| segment.end <= point);
        segments.get_mut(index).filter(|segment| segment.start <= point)
    }

    /// The segments of `unit`, to change. They must stay ascending and disjoint.
    pub fn unit_segments_mut(&mut self, unit: Unit) -> &mut Vec<Segment> {
        self.units.named.insert(unit);
        &mut self.units.segments_for_unit[unit]
    }
}
