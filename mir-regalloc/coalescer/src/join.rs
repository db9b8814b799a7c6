//! Joins two registers that are not tuples, by comparing their value numbers.
//!
//! Ranges that overlap can still share a register if they hold the same value wherever they do. An overlap begins at a
//! definition, so it is enough to look at each definition of one register at which the other is live. It is harmless if
//! it copies what the other holds already, or if its value is arbitrary. The join then erases it, and merges the two
//! value numbers.
//!
//! ```text
//!                   a     b                            a     b
//! a = LOAD ..       a0                a = LOAD ..      a0
//! b = COPY a        a0    b0          b = COPY a       a0    b0
//! use a             a0    b0          a = ADD a, 1     a1    b0
//! use b                   b0          use a, b         a1    b0
//!
//! b0 is a copy of a0: joined          a1 is defined while b0 is live, and is no copy of it: refused
//! ```
//!
//! The comparison steps through the shorter range and searches the longer, and the register with fewer operands is the
//! one that is renamed. So a join takes time in the size of its smaller side.

use mir_core::{FunctionFlags, Opcode, RegClass, RegOperand, SubReg, Transform, VReg};
use mir_liveness::{Segment, SlotIndex, ValueNumber};

use crate::work::{CopyInst, Staleness, ValueMerge, Work};

pub(crate) const JOIN: Transform = Transform::new("coalesce.join", "copies removed by a join");
pub(crate) const SAME_VALUE: Transform =
    Transform::new("coalesce.same-value", "joins of ranges that overlap with one value");
pub(crate) const CROSS_CLASS: Transform = Transform::new("coalesce.cross-class", "joins of two classes");

/// One lane of a register.
#[derive(Clone, Copy)]
pub(crate) struct Lane {
    pub(crate) vreg: VReg,
    pub(crate) index: u32,
}

impl Lane {
    /// The one lane of a register that is not a tuple.
    pub(crate) fn only(vreg: VReg) -> Self {
        Self { vreg, index: 0 }
    }
}

impl Work<'_, '_> {
    /// Gives `to` and `from`, the two sides of `copy`, one register if they do not interfere.
    pub(crate) fn join(&mut self, copy: CopyInst, to: VReg, from: VReg) -> bool {
        // Many copies may connect the same two registers.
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
        if !self.could_charge(to_len.min(from_len)) {
            return false;
        }
        self.state.merges.clear();
        let mut steps = 0;
        let is_compatible = self.compare(Lane::only(short), Lane::only(long), &mut steps);
        let overlaps = !self.state.merges.is_empty();
        if !is_compatible || overlaps && !self.context.allows(SAME_VALUE) {
            // Only a refusal is charged. A join pays for itself, as it leaves one register fewer.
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

        self.merge_registers(copy, to, from, class);
        true
    }

    /// Carries out a join that `compare` has allowed.
    #[inline]
    fn merge_registers(&mut self, copy: CopyInst, to: VReg, from: VReg, class: RegClass) {
        let mut staleness =
            self.state.status[to].staleness.max(self.state.status[from].staleness).max(Staleness::Joined);
        let (lost, kept) = if self.size(to) <= self.size(from) { (to, from) } else { (from, to) };
        // Instructions go first, as their debug values are forwarded by the old values.
        for place in 0..self.state.merges.len() {
            let inst = self.state.ranges.definition(self.state.merges[place].lost).inst;
            if inst != Some(copy.inst) {
                staleness = Staleness::TooLong;
                inst.filter(|&inst| self.function.is_placed(inst)).inspect(|&inst| self.discard(inst));
            }
        }
        self.erase_joined_copy(copy, to, from);
        for place in 0..self.state.merges.len() {
            let ValueMerge { lost, kept } = self.state.merges[place];
            self.state.ranges.merge_values(lost, kept);
        }
        self.state.ranges.absorb(kept, lost);
        self.rename(lost, kept, SubReg::WHOLE, class);
        self.mark(kept, staleness);
    }

    /// Erases a copy whose two sides are, or are about to be, one register.
    pub(crate) fn erase_joined_copy(&mut self, copy: CopyInst, to: VReg, from: VReg) {
        let point = self.point(copy.inst);
        let written = self.state.ranges.at(to, 0, point.register()).expect("a definition starts a segment");
        let read = self.state.ranges.at(from, 0, point).expect("an input is live");
        // Nothing read the result, so the source may now die sooner.
        if written.end == point.dead() {
            [to, from].into_iter().for_each(|vreg| self.mark(vreg, Staleness::TooLong));
        }
        self.forward_debug_values(copy);
        self.erase(copy.inst);
        self.state.ranges.merge_values(written.value, read.value);
    }

    /// Whether the two sides of `copy` may both get `class`.
    pub(crate) fn accepts_class(&mut self, copy: CopyInst, class: RegClass) -> bool {
        self.context.allows(CROSS_CLASS)
            && self.hooks.allows_join(self.function, copy.inst, class)
            && copy.vregs().is_some_and(|(to, from)| self.leaves_room(to, class) && self.leaves_room(from, class))
    }

    /// Makes `lost` the part `sub` of `kept`, which gets `class`.
    #[inline]
    pub(crate) fn rename(&mut self, lost: VReg, kept: VReg, sub: SubReg, class: RegClass) {
        self.state.ranges.live.mentions_mut().rename(self.function, lost, |_, mut operand: RegOperand| {
            operand.reg = kept.into();
            operand.with_sub(sub.compose(operand.sub))
        });
        self.function.set_class(kept, class);
        self.state.debug.note_renaming(lost, kept.into(), sub);
    }

    /// Whether two lanes can be one. Adds to the merges each value that is defined where the other lane is live.
    pub(crate) fn compare(&mut self, short: Lane, long: Lane, steps: &mut usize) -> bool {
        let mut point = SlotIndex::default();
        while let Some(a) = self.state.ranges.after(short.vreg, short.index, point) {
            let Some(b) = self.state.ranges.after(long.vreg, long.index, point.max(a.start)) else { break };
            *steps += 1;
            if b.start >= a.end {
                point = b.start;
                continue;
            }
            if !self.is_reconcilable(short, a, long, b) || !self.is_reconcilable(long, b, short, a) {
                return false;
            }
            point = a.end.min(b.end);
        }
        true
    }

    /// Whether the value of `own` is defined outside its overlap with `other`, or its definition there is harmless.
    fn is_reconcilable(&mut self, lane: Lane, own: Segment, other_lane: Lane, other: Segment) -> bool {
        let definition = self.state.ranges.definition(own.value);
        if !(own.start.max(other.start)..own.end.min(other.end)).contains(&definition.point) {
            return true;
        }
        // Where values merge, any conflict shows in a predecessor.
        let is_harmless = definition.inst.is_none_or(|inst| {
            let is_in_tuple = self.lane_count(lane.vreg) > 1 || self.lane_count(other_lane.vreg) > 1;
            self.is_undefined(lane.vreg, lane.index, own.value)
                || is_in_tuple && self.is_undefined(other_lane.vreg, other_lane.index, other.value)
                || self.function.opcode(inst) == Opcode::COPY
                    && self.is_copy_of(lane, own.value, other_lane, other.value)
        });
        self.state.merges.push(ValueMerge { lost: own.value, kept: other.value });
        is_harmless
    }

    /// Whether the copy that defines `value` writes what `other` already holds.
    pub(crate) fn is_copy_of(&mut self, lane: Lane, value: ValueNumber, other_lane: Lane, other: ValueNumber) -> bool {
        let copy = self.state.ranges.definition(value).inst.and_then(|inst| CopyInst::of(self.function, inst));
        let Some(copy) = copy.filter(|copy| self.width(copy.to) == self.width(copy.from)) else { return false };
        let (source_lane, point) = (lane.index - copy.to.sub.first() + copy.from.sub.first(), self.point(copy.inst));
        // Either it copies that very value, or both are copies of a third.
        if (copy.from.reg, source_lane) == (other_lane.vreg.into(), other_lane.index)
            && self.state.ranges.at(other_lane.vreg, other_lane.index, point).is_some_and(|read| read.value == other)
        {
            return true;
        }
        let origin = self.origin(lane.vreg, lane.index, value);
        let other_origin = self.origin(other_lane.vreg, other_lane.index, other);
        origin.value == other_origin.value && origin.bytes <= other_origin.bytes
    }

    /// Whether a second return from a call such as `setjmp` may read `vreg` again. It must then keep its spill slot to
    /// itself, even where it seems to be dead.
    pub(crate) fn is_live_across_setjmp(&mut self, vreg: VReg) -> bool {
        if !self.function.attributes.flags.contains(FunctionFlags::CALLS_RETURNS_TWICE) {
            return false;
        }
        let live = &self.state.ranges.live;
        // This is first asked before the register's first join, and a join never spans a call that neither side did.
        *self.state.status[vreg].crosses_call.get_or_insert_with(|| {
            live.range(vreg).segments().iter().any(|segment| {
                let next = live.clobbers().partition_point(|call| call.point <= segment.start);
                live.clobbers().get(next).is_some_and(|call| call.point < segment.end)
            })
        })
    }
}
