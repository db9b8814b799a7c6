//! Joins a register, or a smaller tuple, into a tuple.
//!
//! ```text
//! a = LOAD ..                      undef t.sub0 = LOAD ..
//! undef t.sub0 = COPY a     =>
//! ```
//!
//! Each lane of the smaller side is compared with the lane that it would become, as in a plain join. Other lanes do not
//! matter. Afterwards a write of the smaller side is a write to a part, and must say whether the other lanes pass
//! through it: if none does, it is marked undefined.

use mir_core::{Inst, LaneMask, Opcode, Operand, RegClass, RegFlags, SubReg, Transform, VReg};
use smallvec::SmallVec;

use crate::join::{CROSS_CLASS, JOIN, Lane};
use crate::work::{CopyInst, Staleness, Work};

pub(crate) const SUBREGISTER: Transform = Transform::new("coalesce.subregister", "joins of tuples or into their parts");

/// A join: `part` becomes the lanes `place` of `whole`.
#[derive(Clone, Copy)]
struct Nesting {
    whole: VReg,
    part: VReg,
    place: SubReg,
}

impl Work<'_, '_> {
    /// Joins the two sides of `copy`, of which at least one is a tuple.
    pub(crate) fn join_lanes(&mut self, copy: CopyInst) -> bool {
        let Some(nesting @ Nesting { whole, part, place }) = self.nesting(copy) else { return false };
        let (whole_class, part_class) = (self.function.class(whole), self.function.class(part));
        let Some(class) = self.registers.class_with_part(whole_class, place, part_class) else { return false };
        let is_cross_class = class != whole_class || place.is_whole() && class != part_class;
        self.state.merges.clear();
        let is_legal = self.context.allows(SUBREGISTER)
            && (!is_cross_class || self.context.allows(CROSS_CLASS))
            && (whole_class == part_class || self.hooks.allows_join(self.function, copy.inst, class))
            && self.charge_both(whole, part)
            && self.leaves_room(whole, class)
            && self.leaves_room(part, class)
            && (0..self.lane_count(part)).all(|lane| {
                let in_whole = Lane { vreg: whole, index: place.first() + lane };
                self.compare(Lane { vreg: part, index: lane }, in_whole, &mut 0)
            });
        if !is_legal {
            return false;
        }
        self.record(JOIN, copy.inst);
        self.record(SUBREGISTER, copy.inst);
        if is_cross_class {
            self.record(CROSS_CLASS, copy.inst);
        }
        self.forward_debug_values(copy);
        self.erase(copy.inst);

        self.nest(nesting, class);
        true
    }

    /// Renames the part into the whole, which gets `class`, and repairs the marks on their definitions.
    fn nest(&mut self, nesting: Nesting, class: RegClass) {
        let Nesting { whole, part, place } = nesting;
        // The old ranges tell which lanes pass each definition.
        let mut defs = SmallVec::<[(Inst, usize, bool); 16]>::new();
        for vreg in [whole, part] {
            let own = self.mentions(vreg).filter(|mention| mention.operand.is_def());
            defs.extend(own.map(|def| (def.inst, def.index, false)));
        }
        // An `IMPLICIT_DEF` must go if it would now overwrite a lane that has a value.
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
        self.mark(whole, Staleness::TooLong);
    }

    /// Where the smaller side of `copy` would lie in the larger, if it fits.
    fn nesting(&self, copy: CopyInst) -> Option<Nesting> {
        let (to, from) = copy.vregs().filter(|_| self.width(copy.to) == self.width(copy.from))?;
        let ((whole, whole_sub), (part, part_sub)) = if self.lane_count(to) < self.lane_count(from) {
            ((from, copy.from.sub), (to, copy.to.sub))
        } else {
            ((to, copy.to.sub), (from, copy.from.sub))
        };
        let lanes_before = whole_sub.first().checked_sub(part_sub.first())?;
        let count = self.lane_count(part);
        let lanes_after = self.lane_count(whole).checked_sub(lanes_before + count)?;
        let place = if lanes_before + lanes_after == 0 { SubReg::WHOLE } else { SubReg::new(lanes_before, count) };
        Some(Nesting { whole, part, place })
    }

    /// The lanes of the joined register in which a value from before `inst` lives on after it.
    fn passing_lanes(&mut self, nesting: Nesting, inst: Inst) -> LaneMask {
        let (point, mut lanes) = (self.point(inst), LaneMask::NONE);
        for (vreg, first) in [(nesting.whole, 0), (nesting.part, nesting.place.first())] {
            for lane in 0..self.lane_count(vreg) {
                if self.state.ranges.at(vreg, lane, point.dead()).is_some_and(|segment| segment.start <= point) {
                    lanes |= LaneMask::single(first + lane);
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
