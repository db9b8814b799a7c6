//! Joins two registers that are no tuples.
//!
//! Two registers interfere only if one is defined while the other is live, and gets another value than that holds.
//! Such a definition that gives the same value, or an arbitrary one, is erased in the join.

use mir_core::{FunctionFlags, Opcode, RegClass, RegOperand, SubReg, Transform, VReg};
use mir_liveness::{Point, Segment, Value};

use crate::work::{Drift, Move, Work};

pub(crate) const JOIN: Transform = Transform::new("coalesce.join", "copies removed by a join");
pub(crate) const SAME_VALUE: Transform =
    Transform::new("coalesce.same-value", "joins of ranges that overlap with one value");
pub(crate) const CROSS_CLASS: Transform = Transform::new("coalesce.cross-class", "joins of two classes");

/// One lane of a register.
pub(crate) type Lane = (VReg, u32);

impl Work<'_, '_> {
    pub(crate) fn join(&mut self, copy: Move, to: VReg, from: VReg) -> bool {
        let status = &self.state.status;
        if status[to].refused == Some(from) || status[from].refused == Some(to) {
            return false;
        }
        let (to_class, from_class) = (self.function.class(to), self.function.class(from));
        let Some(class) = self.registers.common_class(to_class, from_class) else { return false };
        if to_class != from_class && !self.accepts_class(copy, class) {
            return false;
        }
        let (to_len, from_len) = (self.state.ranges.len(to), self.state.ranges.len(from));
        let (short, long) = if to_len < from_len { (to, from) } else { (from, to) };
        if !self.could_afford(to_len.min(from_len)) {
            return false;
        }
        self.state.merges.clear();
        let mut steps = 0;
        let is_compatible = self.compare((short, 0), (long, 0), &mut steps);
        let overlaps = !self.state.merges.is_empty();
        if !is_compatible || overlaps && !self.context.allows(SAME_VALUE) {
            self.state.budget = self.state.budget.saturating_sub(steps);
            self.state.status[to].refused = Some(from);
            return false;
        }
        self.record(JOIN, copy.inst);
        if overlaps {
            self.record(SAME_VALUE, copy.inst);
        }
        if to_class != from_class {
            self.record(CROSS_CLASS, copy.inst);
        }

        let mut drift = self.state.status[to].drift.max(self.state.status[from].drift).max(Drift::Joined);
        let (lost, kept) = if self.size(to) <= self.size(from) { (to, from) } else { (from, to) };
        // Instructions go first, as their debug values are forwarded by the old values.
        for place in 0..self.state.merges.len() {
            let inst = self.state.ranges.definition(self.state.merges[place].0).inst;
            if inst != Some(copy.inst) {
                drift = Drift::Stale;
                inst.filter(|&inst| self.function.is_placed(inst)).inspect(|&inst| self.discard(inst));
            }
        }
        self.erase_joined_copy(copy, to, from);
        for place in 0..self.state.merges.len() {
            let (lost, kept) = self.state.merges[place];
            self.state.ranges.merge_values(lost, kept);
        }
        self.state.ranges.absorb(kept, lost);
        self.rename(lost, kept, SubReg::WHOLE, class);
        self.mark(kept, drift);
        true
    }

    /// Erases a copy whose two sides are, or are about to be, one register.
    pub(crate) fn erase_joined_copy(&mut self, copy: Move, to: VReg, from: VReg) {
        let point = self.point(copy.inst);
        let written = self.state.ranges.at(to, 0, point.register()).expect("a definition starts a segment");
        let read = self.state.ranges.at(from, 0, point).expect("an input is live");
        if written.end == point.dead() {
            [to, from].into_iter().for_each(|vreg| self.mark(vreg, Drift::Stale));
        }
        self.forward_debug_values(copy);
        self.erase(copy.inst);
        self.state.ranges.merge_values(written.value, read.value);
    }

    /// Whether the two sides of `copy` may both get `class`.
    pub(crate) fn accepts_class(&mut self, copy: Move, class: RegClass) -> bool {
        self.context.allows(CROSS_CLASS)
            && self.hooks.allows_join(self.function, copy.inst, class)
            && copy.vregs().is_some_and(|(to, from)| self.leaves_room(to, class) && self.leaves_room(from, class))
    }

    /// Makes `lost` the part `sub` of `kept`, which gets `class`.
    #[inline]
    pub(crate) fn rename(&mut self, lost: VReg, kept: VReg, sub: SubReg, class: RegClass) {
        self.state.occurrences.rename(self.function, lost, |_, mut operand: RegOperand| {
            operand.reg = kept.into();
            operand.with_sub(sub.compose(operand.sub))
        });
        self.function.set_class(kept, class);
        self.state.debug.note_renaming(lost, kept.into(), sub);
    }

    /// Whether two lanes can be one. Adds to the merges each value that is defined where the other lane is live.
    pub(crate) fn compare(&mut self, short: Lane, long: Lane, steps: &mut usize) -> bool {
        let mut point = Point::default();
        while let Some(a) = self.state.ranges.after(short.0, short.1, point) {
            let Some(b) = self.state.ranges.after(long.0, long.1, point.max(a.start)) else { break };
            *steps += 1;
            if b.start >= a.end {
                point = b.start;
                continue;
            }
            if !self.settles(short, a, long, b) || !self.settles(long, b, short, a) {
                return false;
            }
            point = a.end.min(b.end);
        }
        true
    }

    /// Whether the value of `own` can be defined, if that happens where it overlaps `other`.
    fn settles(&mut self, lane: Lane, own: Segment, other_lane: Lane, other: Segment) -> bool {
        let definition = self.state.ranges.definition(own.value);
        if !(own.start.max(other.start)..own.end.min(other.end)).contains(&definition.point) {
            return true;
        }
        // Where values merge, any conflict shows in a predecessor.
        let is_harmless = definition.inst.is_none_or(|inst| {
            let is_in_tuple = self.lane_count(lane.0) > 1 || self.lane_count(other_lane.0) > 1;
            self.is_undefined(lane.0, lane.1, own.value)
                || is_in_tuple && self.is_undefined(other_lane.0, other_lane.1, other.value)
                || self.function.opcode(inst) == Opcode::COPY
                    && self.is_copy_of(lane, own.value, other_lane, other.value)
        });
        self.state.merges.push((own.value, other.value));
        is_harmless
    }

    /// Whether the copy that defines `value` writes what `other` already holds.
    pub(crate) fn is_copy_of(&mut self, lane: Lane, value: Value, other_lane: Lane, other: Value) -> bool {
        let copy = self.state.ranges.definition(value).inst.and_then(|inst| Move::of(self.function, inst));
        let Some(copy) = copy.filter(|copy| self.width(copy.to) == self.width(copy.from)) else { return false };
        let (source_lane, point) = (lane.1 - copy.to.sub.first() + copy.from.sub.first(), self.point(copy.inst));
        if (copy.from.reg, source_lane) == (other_lane.0.into(), other_lane.1)
            && self.state.ranges.at(other_lane.0, other_lane.1, point).is_some_and(|read| read.value == other)
        {
            return true;
        }
        let (origin, bytes) = self.origin(lane.0, lane.1, value);
        let (other_origin, other_bytes) = self.origin(other_lane.0, other_lane.1, other);
        origin == other_origin && bytes <= other_bytes
    }

    /// Whether a second return from a call such as `setjmp` may read `vreg` again. It must then keep its spill slot to
    /// itself, even where it seems to be dead.
    pub(crate) fn may_be_revived(&mut self, vreg: VReg) -> bool {
        if !self.function.attributes.flags.contains(FunctionFlags::CALLS_RETURNS_TWICE) {
            return false;
        }
        let live = &self.state.ranges.live;
        // This is first asked before the register's first join, and a join never spans a call that neither side did.
        *self.state.status[vreg].crosses_call.get_or_insert_with(|| {
            live.range(vreg).segments().iter().any(|segment| {
                let next = live.clobbers().partition_point(|&(point, _)| point <= segment.start);
                live.clobbers().get(next).is_some_and(|&(point, _)| point < segment.end)
            })
        })
    }
}
