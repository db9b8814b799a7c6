//! Moves a partly redundant copy into the one predecessor that needs it.
//!
//! ```text
//! entry:  a = ..                   entry:  a = ..
//!                                          b = COPY a
//! loop:   b = COPY a        =>     loop:
//!         ..                               ..
//!         a = COPY b                       a = COPY b
//!         jump loop                        jump loop
//! ```
//!
//! On an edge from a block that has just copied `b` to `a`, the two are equal already. The predecessor that gets the
//! copy has no other successor, so the copy never runs more often than before. This does not work on tuples.

use mir_core::{Block, Opcode, Operand, Position, Transform, VReg};

use crate::work::{CopyInst, Work};

pub(crate) const HOIST: Transform = Transform::new("coalesce.hoist", "partly redundant copies hoisted");

/// The most predecessors of a block from which a copy is hoisted.
const MAX_PREDECESSORS: usize = 8;
/// The most copies that are hoisted into one block. So many fit between slot indexes that are not crowded, and so the
/// result does not depend on how an earlier pass has left those.
const MAX_HOISTS: u8 = 16;

impl Work<'_, '_> {
    /// Removes `b = COPY a` from its block, if at most one predecessor needs it.
    pub(crate) fn hoist(&mut self, copy: CopyInst, b: VReg, a: VReg) -> bool {
        let (block, point) = (self.function.block_of(copy.inst), self.point(copy.inst));
        let (predecessor_count, ranges) = (self.function.predecessors(block).len(), &mut self.state.ranges);
        let start = ranges.live.indexes().block_start(block);
        // The copy must read what `a` merges at the start of the block, and `b` must be unused up to the copy.
        if !(2..=MAX_PREDECESSORS).contains(&predecessor_count)
            || self.function.class(a) != self.function.class(b)
            || ranges.at(a, 0, point).is_none_or(|read| ranges.definition(read.value).point != start)
            || ranges.after(b, 0, start).is_some_and(|segment| segment.start < point)
        {
            return false;
        }
        let mut needy = None;
        for index in 0..predecessor_count {
            let predecessor = self.function.predecessors(block)[index];
            if self.leaves_equal(predecessor, a, b) {
                continue;
            }
            if needy.is_some() || self.function.successors(predecessor).len() > 1 {
                return false;
            }
            needy = Some(predecessor);
        }
        let position = needy.map(|needy| self.function.before_terminators(needy));
        if position.is_some_and(|position| !self.can_write_at(position, b))
            || !self.context.allows(HOIST)
            || !self.charge_both(a, b)
        {
            return false;
        }

        self.record(HOIST, copy.inst);
        self.state.debug.forward_to_entry(copy.inst, block, b);
        self.erase(copy.inst);
        if let Some(position) = position {
            let location = self.function.location(copy.inst);
            let hoisted = self.function.create(Opcode::COPY, &[Operand::def(b), a.into()], location);
            self.state.ranges.live.place(self.function, hoisted, position);
            self.state.hoists_for_block.grow(self.function.block_count(), 0);
            self.state.hoists_for_block[self.function.block_of(hoisted)] += 1;
            self.state.refused_copies.push(hoisted);
        }
        self.recompute_both(a, b);
        true
    }

    /// Whether `block` has `a = COPY b`, and writes neither of the two after that.
    fn leaves_equal(&mut self, block: Block, a: VReg, b: VReg) -> bool {
        let (function, ranges) = (&*self.function, &mut self.state.ranges);
        let end = ranges.live.indexes().block_end(block);
        let def = ranges.at(a, 0, end.previous()).and_then(|leaving| ranges.definition(leaving.value).inst);
        let Some(opposite) = def.and_then(|def| CopyInst::of(function, def)) else { return false };
        let is_opposite = opposite.vregs() == Some((a, b))
            && opposite.from.reads()
            && function.is_placed(opposite.inst)
            && function.block_of(opposite.inst) == block;
        if !is_opposite {
            return false;
        }
        let Some(read) = ranges.at(b, 0, ranges.point(opposite.inst)) else { return false };
        read.end >= end || ranges.after(b, 0, read.end).is_none_or(|next| next.start >= end)
    }

    /// Whether a copy to `vreg` can go at `position`, before a block's terminators. They must not read `vreg`, and a
    /// slot index must be free there, as renumbering would outdate those that the coalescer holds.
    fn can_write_at(&mut self, position: Position, vreg: VReg) -> bool {
        let Position::Before(terminator) = position else { return false };
        let (block, ranges) = (self.function.block_of(terminator), &mut self.state.ranges);
        let end = ranges.live.indexes().block_end(block);
        self.state.hoists_for_block.get(block).is_none_or(|&hoists| hoists < MAX_HOISTS)
            && ranges.live.has_room(self.function, position)
            && ranges.after(vreg, 0, ranges.point(terminator)).is_none_or(|segment| segment.start >= end)
    }
}
