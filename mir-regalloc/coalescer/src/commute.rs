//! Removes a copy by commuting the instruction that defines its source, so that the result lands in the destination.
//!
//! ```text
//! a = ADD a(tied), b            b = ADD b(tied), a
//! use a                  =>     use b
//! b = COPY a
//! ```
//!
//! This one value of `a` moves to `b`, with all its reads. That is right if `b` holds nothing else while the value is
//! live, and if the value is not merged with another value of `a`. It does not work on tuples.

use mir_core::{Inst, RegFlags, RegOperand, Transform, VReg};
use mir_liveness::{Mention, Segment, SlotIndex, ValueNumber};
use smallvec::SmallVec;

use crate::work::{CopyInst, Work};

pub(crate) const COMMUTE: Transform = Transform::new("coalesce.commute", "copies removed by commuting a definition");

/// The most blocks and edges that the moved value may cover.
const MAX_BLOCKS: usize = 32;

/// The positions of three operands of `a = op a(tied), b`.
struct CommutableTie {
    def: usize,
    tied: usize,
    other: usize,
}

impl Work<'_, '_> {
    /// Turns `a = op a(tied), b ... b = COPY a` into `b = op b(tied), a`, if `b` dies in that instruction.
    pub(crate) fn commute_definition(&mut self, copy: CopyInst, b: VReg, a: VReg) -> bool {
        let point = self.point(copy.inst);
        let Some(value) = self.state.ranges.at(a, 0, point).map(|read| read.value) else { return false };
        let Some(inst) = self.state.ranges.definition(value).inst else { return false };
        let Some(CommutableTie { def, tied, other }) = self.commutable_tie(inst, a, b) else { return false };
        let Some(class) = self.registers.common_class(self.function.class(a), self.function.class(b)) else {
            return false;
        };
        let mut segments = SmallVec::<[Segment; 8]>::new();
        let is_legal = self.context.allows(COMMUTE)
            && self.fits(inst, other, a)
            && self.charge_both(a, b)
            && self.can_take_over(copy, value, &mut segments)
            && (class == self.function.class(b) || self.accepts_class(copy, class));
        if !is_legal {
            return false;
        }
        let holds = |point: SlotIndex| segments.iter().any(|segment| (segment.start..segment.end).contains(&point));
        let is_moved =
            |mention: &Mention| mention.operand.is_use() && mention.operand.reads() && holds(self.point(mention.inst));
        let mut moved: SmallVec<[Mention; 8]> = self.mentions(a).filter(is_moved).collect();
        // A tied use would take its own result along, and so on.
        if moved.iter().any(|read| read.operand.tied_to().is_some()) {
            return false;
        }
        // Nothing has changed so far. The reads of the value move first, and then its definition.
        moved.sort_unstable_by_key(|read| read.inst);
        self.state.ranges.live.mentions_mut().rename(self.function, a, |user, mut operand| {
            if operand.is_use() && operand.reads() && moved.binary_search_by_key(&user, |read| read.inst).is_ok() {
                operand.reg = b.into();
            }
            operand
        });
        self.record(COMMUTE, copy.inst);
        self.function.set_class(b, class);
        let hooks = self.hooks;
        self.edit(inst, |function| {
            hooks.commute(function, inst);
            function.set_reg(inst, def, b);
        });
        debug_assert_eq!(self.function.value(inst, tied), b);
        self.state.debug.forward_to_definition(copy.inst, inst, def);
        self.erase(copy.inst);
        self.recompute_both(a, b);
        true
    }

    /// The operands of `inst` that matter, if it defines `a` from a tied `a` and from a `b` that commutes with that.
    fn commutable_tie(&self, inst: Inst, a: VReg, b: VReg) -> Option<CommutableTie> {
        let (first, second) = self.hooks.commutable(self.function, inst)?;
        let operand = |index: usize| self.function.operands(inst)[index].as_reg().filter(|input| input.reads());
        let (tied, other) = if operand(first)?.tied_to().is_some() { (first, second) } else { (second, first) };
        let def = operand(tied).filter(|input| input.reg == a.into())?.tied_to()?;
        operand(other).filter(|input| input.reg == b.into() && input.tied_to().is_none())?;
        let disturbs = |(_, def): (usize, RegOperand)| {
            def.is_def() && (def.reg == b.into() || def.flags.contains(RegFlags::EARLY_CLOBBER))
        };
        (!self.function.reg_operands(inst).any(disturbs)).then_some(CommutableTie { def, tied, other })
    }

    /// Whether `vreg` can stand as the operand at `index` of `inst`.
    fn fits(&self, inst: Inst, index: usize, vreg: VReg) -> bool {
        let needed = self.function.info(inst).operands.get(index).and_then(|shape| shape.class());
        needed.is_none_or(|needed| self.registers.is_subclass(self.function.class(vreg), needed))
    }

    /// Whether the destination of `copy` is free wherever `value` is live in its source, and no value is merged from
    /// that one. Lists those segments.
    fn can_take_over(&mut self, copy: CopyInst, value: ValueNumber, segments: &mut SmallVec<[Segment; 8]>) -> bool {
        let Some((b, a)) = copy.vregs() else { return false };
        let (ranges, mut point, mut blocks) = (&mut self.state.ranges, SlotIndex::default(), 0);
        while let Some(segment) = ranges.after(a, 0, point) {
            point = segment.end;
            if segment.value != value {
                continue;
            }
            segments.push(segment);
            // The only value that `b` may hold here is the copy's own.
            let mut from = segment.start;
            while let Some(other) = ranges.after(b, 0, from).filter(|other| other.start.max(from) < segment.end) {
                if ranges.definition(other.value).inst != Some(copy.inst) {
                    return false;
                }
                from = other.end;
            }
            // Wherever the value leaves a block, it must still be itself in the successors.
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
                if blocks > MAX_BLOCKS || successors.iter().any(&mut merges) {
                    return false;
                }
            }
        }
        true
    }
}
