//! Three ways to remove a copy `b = COPY a` whose sides interfere. None works on tuples.

use mir_core::{Inst, Opcode, Operand, Position, RegFlags, RegOperand, Transform, VReg};
use mir_liveness::{Point, Segment, Value};
use smallvec::SmallVec;

use crate::work::{Drift, Move, Work};

pub(crate) const EXTEND: Transform = Transform::new("coalesce.extend-back", "copies removed by extending a range");
pub(crate) const COMMUTE: Transform = Transform::new("coalesce.commute", "copies removed by commuting a definition");
pub(crate) const HOIST: Transform = Transform::new("coalesce.hoist", "partly redundant copies hoisted");

/// The most predecessors of a block from which a copy is hoisted.
const MOST_PREDECESSORS: usize = 8;

impl Work<'_, '_> {
    /// In `a = COPY b ... b = COPY a`, lets `b` keep its value, if it is last used in the block of the second copy.
    pub(crate) fn extend_back(&mut self, copy: Move, b: VReg, a: VReg) -> bool {
        let (point, ranges) = (self.point(copy.inst), &mut self.state.ranges);
        let start = ranges.live.indexes().block_start(self.function.block_of(copy.inst));
        let Some(old) = ranges.before(b, point.register()).filter(|old| old.end > start) else { return false };
        let Some(new) = ranges.at(b, 0, point.register()) else { return false };
        if !self.context.allows(EXTEND) || !self.is_copy_of((b, 0), new.value, (b, 0), old.value) {
            return false;
        }
        self.record(EXTEND, copy.inst);
        self.forward_debug_values(copy);
        self.erase(copy.inst);
        self.state.ranges.merge_values(new.value, old.value);
        self.state.ranges.insert(b, Segment { end: new.start, ..old });
        [a, b].into_iter().for_each(|vreg| self.mark(vreg, Drift::Stale));
        true
    }

    /// Turns `a = op a(tied), b ... b = COPY a` into `b = op b(tied), a`, if `b` dies in that instruction.
    pub(crate) fn commute_definition(&mut self, copy: Move, b: VReg, a: VReg) -> bool {
        let point = self.point(copy.inst);
        let Some(value) = self.state.ranges.at(a, 0, point).map(|read| read.value) else { return false };
        let Some(inst) = self.state.ranges.definition(value).inst else { return false };
        let Some((def, tied, other)) = self.commutable_tie(inst, a, b) else { return false };
        let Some(class) = self.registers.common_class(self.function.class(a), self.function.class(b)) else {
            return false;
        };
        let mut segments = SmallVec::<[Segment; 8]>::new();
        let is_legal = self.context.allows(COMMUTE)
            && self.fits(inst, other, a)
            && self.afford_both(a, b)
            && self.can_take_over(copy, value, &mut segments)
            && (class == self.function.class(b) || self.accepts_class(copy, class));
        if !is_legal {
            return false;
        }
        let holds = |point: Point| segments.iter().any(|segment| (segment.start..segment.end).contains(&point));
        let ranges = &self.state.ranges;
        let is_moved =
            |user: Inst, operand: RegOperand| operand.is_use() && operand.reads() && holds(ranges.point(user));
        // A tied use would take its own result along, and so on.
        let mut operands = self.state.occurrences.of(self.function, a);
        if operands.any(|(user, _, operand)| is_moved(user, operand) && operand.tied_to().is_some()) {
            return false;
        }
        drop(operands);
        self.state.occurrences.rename(self.function, a, |user, mut operand| {
            operand.reg = if is_moved(user, operand) { b.into() } else { operand.reg };
            operand
        });
        self.record(COMMUTE, copy.inst);
        self.function.set_class(b, class);
        self.hooks.commute(self.function, inst);
        self.function.set_reg(inst, def, b);
        debug_assert_eq!(self.function.value(inst, tied), b);
        self.state.occurrences.add_inst(self.function, inst);
        self.state.debug.forward_to_definition(copy.inst, inst, def);
        self.erase(copy.inst);
        self.recompute_both(a, b);
        true
    }

    /// The indexes of the definition of `a`, of the input tied to it, and of an input `b` that commutes with that.
    fn commutable_tie(&self, inst: Inst, a: VReg, b: VReg) -> Option<(usize, usize, usize)> {
        let (first, second) = self.hooks.commutable(self.function, inst)?;
        let operand = |index: usize| self.function.operands(inst)[index].as_reg().filter(|input| input.reads());
        let (tied, other) = if operand(first)?.tied_to().is_some() { (first, second) } else { (second, first) };
        let def = operand(tied).filter(|input| input.reg == a.into())?.tied_to()?;
        operand(other).filter(|input| input.reg == b.into() && input.tied_to().is_none())?;
        let disturbs = |(_, def): (usize, RegOperand)| {
            def.is_def() && (def.reg == b.into() || def.flags.contains(RegFlags::EARLY_CLOBBER))
        };
        (!self.function.reg_operands(inst).any(disturbs)).then_some((def, tied, other))
    }

    /// Whether `vreg` can stand as the operand at `index` of `inst`.
    fn fits(&self, inst: Inst, index: usize, vreg: VReg) -> bool {
        let needed = self.function.info(inst).operands.get(index).and_then(|shape| shape.class());
        needed.is_none_or(|needed| self.registers.is_subclass(self.function.class(vreg), needed))
    }

    /// Whether the destination of `copy` is free wherever `value` is live in its source, and no value is merged from
    /// that one. Lists those segments.
    fn can_take_over(&mut self, copy: Move, value: Value, segments: &mut SmallVec<[Segment; 8]>) -> bool {
        const MOST_BLOCKS: usize = 32;
        let Some((b, a)) = copy.vregs() else { return false };
        let (ranges, mut point, mut blocks) = (&mut self.state.ranges, Point::default(), 0);
        while let Some(segment) = ranges.after(a, 0, point) {
            point = segment.end;
            if segment.value != value {
                continue;
            }
            segments.push(segment);
            let mut from = segment.start;
            while let Some(other) = ranges.after(b, 0, from).filter(|other| other.start.max(from) < segment.end) {
                if ranges.definition(other.value).inst != Some(copy.inst) {
                    return false;
                }
                from = other.end;
            }
            let mut from = segment.start;
            while from < segment.end {
                let block = ranges.live.indexes().block_at(from);
                from = ranges.live.indexes().block_end(block);
                let successors = if from <= segment.end { self.function.successors(block) } else { &[] };
                blocks += successors.len().max(1);
                let mut merges = |&successor| {
                    let start = ranges.live.indexes().block_start(successor);
                    ranges.at(a, 0, start).is_some_and(|entering| entering.value != value)
                };
                if blocks > MOST_BLOCKS || successors.iter().any(&mut merges) {
                    return false;
                }
            }
        }
        true
    }

    /// If `a` is merged from the predecessors, and all but one of them have just copied it from `b`, moves the copy
    /// to the end of that one.
    pub(crate) fn hoist(&mut self, copy: Move, b: VReg, a: VReg) -> bool {
        let (block, point) = (self.function.block_of(copy.inst), self.point(copy.inst));
        let (predecessors, ranges) = (self.function.predecessors(block), &mut self.state.ranges);
        let start = ranges.live.indexes().block_start(block);
        if !(2..=MOST_PREDECESSORS).contains(&predecessors.len())
            || self.function.class(a) != self.function.class(b)
            || ranges.at(a, 0, point).is_none_or(|read| ranges.definition(read.value).point != start)
            || ranges.after(b, 0, start).is_some_and(|segment| segment.start < point)
        {
            return false;
        }
        let mut needy = None;
        for &predecessor in predecessors {
            let end = ranges.live.indexes().block_end(predecessor);
            let def = ranges.at(a, 0, end.previous()).and_then(|leaving| ranges.definition(leaving.value).inst);
            let opposite = def.and_then(|def| Move::of(self.function, def)).filter(|opposite| {
                opposite.vregs() == Some((a, b))
                    && opposite.from.reads()
                    && self.function.is_placed(opposite.inst)
                    && self.function.block_of(opposite.inst) == predecessor
            });
            let is_redundant = opposite.is_some_and(|opposite| {
                let read = ranges.at(b, 0, ranges.point(opposite.inst));
                read.is_some_and(|read| {
                    read.end >= end || ranges.after(b, 0, read.end).is_none_or(|next| next.start >= end)
                })
            });
            if !is_redundant
                && (needy.replace(predecessor).is_some() || self.function.successors(predecessor).len() > 1)
            {
                return false;
            }
        }
        let position = needy.map(|needy| self.function.before_terminators(needy));
        if let Some(position) = position {
            let (Position::Before(terminator), live) = (position, &ranges.live) else { return false };
            let (from, end) = (ranges.point(terminator), live.indexes().block_end(self.function.block_of(terminator)));
            if !live.has_room(self.function, position) || ranges.after(b, 0, from).is_some_and(|read| read.start < end)
            {
                return false;
            }
        }
        if !self.context.allows(HOIST) || !self.afford_both(a, b) {
            return false;
        }
        self.record(HOIST, copy.inst);
        self.state.debug.forward_to_entry(copy.inst, block, b);
        self.erase(copy.inst);
        if let Some(position) = position {
            let hoisted =
                self.function.create(Opcode::COPY, &[Operand::def(b), a.into()], self.function.location(copy.inst));
            self.state.ranges.live.place(self.function, hoisted, position);
            self.state.occurrences.add_inst(self.function, hoisted);
            self.state.refused_copies.push(hoisted);
        }
        self.recompute_both(a, b);
        true
    }

    fn recompute_both(&mut self, a: VReg, b: VReg) {
        for vreg in [a, b] {
            self.recompute(vreg);
            // So that the clean-up looks for definitions that have died.
            self.mark(vreg, Drift::Stale);
        }
    }
}
