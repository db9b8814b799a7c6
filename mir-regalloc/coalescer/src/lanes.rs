//! Joins a register, or a smaller tuple, into a tuple. Each lane is judged on its own.

use mir_core::{Inst, LaneMask, Opcode, Operand, RegFlags, SubReg, Transform, VReg};
use smallvec::SmallVec;

use crate::join::{CROSS_CLASS, JOIN};
use crate::work::{Drift, Move, Work};

pub(crate) const SUBREGISTER: Transform = Transform::new("coalesce.subregister", "joins of tuples or into their parts");

/// A join: `part` becomes the lanes `place` of `whole`.
#[derive(Clone, Copy)]
struct Nesting {
    whole: VReg,
    part: VReg,
    place: SubReg,
}

impl Work<'_, '_> {
    pub(crate) fn join_lanes(&mut self, copy: Move) -> bool {
        let Some(nesting @ Nesting { whole, part, place }) = self.nesting(copy) else { return false };
        let (whole_class, part_class) = (self.function.class(whole), self.function.class(part));
        let Some(class) = self.registers.class_with_part(whole_class, place, part_class) else { return false };
        let is_across = class != whole_class || place.is_whole() && class != part_class;
        self.state.merges.clear();
        let is_legal = self.context.allows(SUBREGISTER)
            && (!is_across || self.context.allows(CROSS_CLASS))
            && (whole_class == part_class || self.hooks.allows_join(self.function, copy.inst, class))
            && self.afford_both(whole, part)
            && self.leaves_room(whole, class)
            && self.leaves_room(part, class)
            && (0..self.lane_count(part)).all(|lane| self.compare((part, lane), (whole, place.first() + lane), &mut 0));
        if !is_legal {
            return false;
        }
        self.record(JOIN, copy.inst);
        self.record(SUBREGISTER, copy.inst);
        if is_across {
            self.record(CROSS_CLASS, copy.inst);
        }
        self.forward_debug_values(copy);
        self.erase(copy.inst);

        // The old ranges tell which lanes pass each definition.
        let mut defs = SmallVec::<[(Inst, usize, bool); 16]>::new();
        for vreg in [whole, part] {
            let operands = self.state.occurrences.of(self.function, vreg).filter(|(.., operand)| operand.is_def());
            defs.extend(operands.map(|(inst, index, _)| (inst, index, false)));
        }
        let mut arbitrary = SmallVec::<[Inst; 4]>::new();
        for (inst, _, keeps_lanes) in &mut defs {
            let passing = self.passing_lanes(nesting, *inst);
            let written = self.written_lanes(nesting, *inst);
            *keeps_lanes = !(passing & !written).is_empty();
            if self.function.opcode(*inst) == Opcode::IMPLICIT_DEF && !(passing & written).is_empty() {
                arbitrary.push(*inst);
            }
        }
        self.rename(part, whole, place, class);
        for (inst, index, keeps_lanes) in defs {
            if let Operand::Reg(def) = &mut self.function.operands_mut(inst)[index] {
                def.flags.set(RegFlags::UNDEF, !keeps_lanes && !def.sub.is_whole());
            }
        }
        for inst in arbitrary {
            if self.function.is_placed(inst) {
                self.erase(inst);
            }
        }
        self.state.ranges.clear(part);
        self.recompute(whole);
        self.mark(whole, Drift::Stale);
        true
    }

    fn nesting(&self, copy: Move) -> Option<Nesting> {
        let (to, from) = copy.vregs().filter(|_| self.width(copy.to) == self.width(copy.from))?;
        let (mut whole, mut part) = ((to, copy.to.sub), (from, copy.from.sub));
        if self.lane_count(to) < self.lane_count(from) {
            std::mem::swap(&mut whole, &mut part);
        }
        let (first, count) = (whole.1.first().checked_sub(part.1.first())?, self.lane_count(part.0));
        let spare = self.lane_count(whole.0).checked_sub(first + count)?;
        let place = if first + spare == 0 { SubReg::WHOLE } else { SubReg::new(first, count) };
        Some(Nesting { whole: whole.0, part: part.0, place })
    }

    /// The lanes of the joined register in which a value from before `inst` lives on after it.
    fn passing_lanes(&mut self, nesting: Nesting, inst: Inst) -> LaneMask {
        let (point, mut lanes) = (self.point(inst), LaneMask::NONE);
        for (vreg, first) in [(nesting.whole, 0), (nesting.part, nesting.place.first())] {
            for lane in 0..self.lane_count(vreg) {
                if self.state.ranges.at(vreg, lane, point.dead()).is_some_and(|segment| segment.start <= point) {
                    lanes.0 |= 1 << (first + lane);
                }
            }
        }
        lanes
    }

    /// The lanes of the joined register that `inst` writes.
    fn written_lanes(&self, nesting: Nesting, inst: Inst) -> LaneMask {
        let all = LaneMask::first(self.lane_count(nesting.whole));
        let lanes =
            self.function.reg_operands(inst).filter(|(_, def)| def.is_def()).map(|(_, def)| match def.reg.vreg() {
                Some(vreg) if vreg == nesting.whole => def.sub.lanes(all),
                Some(vreg) if vreg == nesting.part => nesting.place.compose(def.sub).lanes(all),
                _ => LaneMask::NONE,
            });
        lanes.fold(LaneMask::NONE, |all, lanes| all | lanes)
    }
}
