//! Removes dead, undefined and identity copies, and makes the ranges exact again after a round of joins.

use mir_core::{Inst, LaneMask, Opcode, PReg, Reg, RegFlags, Transform, VReg};

use crate::work::{CopyInst, Staleness, Work};

pub(crate) const DEAD: Transform = Transform::new("coalesce.dead", "dead copies and definitions removed");
pub(crate) const UNDEFINED: Transform = Transform::new("coalesce.undefined", "copies of undefined values removed");
pub(crate) const IDENTITY: Transform = Transform::new("coalesce.identity", "copies of a register to itself removed");

/// How long a chain of definitions is removed whose last one has died. Each link recomputes some ranges.
const MAX_DEAD_CHAIN: usize = 6;

impl Work<'_, '_> {
    /// Removes `copy` if nothing reads its result, which is not a tuple.
    #[inline]
    pub(crate) fn remove_dead(&mut self, copy: CopyInst) -> bool {
        let Some(to) = copy.to.reg.vreg().filter(|&to| self.lane_count(to) == 1) else { return false };
        let point = self.point(copy.inst);
        let written = self.state.ranges.at(to, 0, point.register());
        let Some(written) = written.filter(|written| written.end == point.dead() && self.context.allows(DEAD)) else {
            return false;
        };
        self.record(DEAD, copy.inst);
        self.discard(copy.inst);
        self.state.ranges.remove(to, written);
        self.mark(to, Staleness::TooLong);
        true
    }

    /// Turns `copy` into an `IMPLICIT_DEF` if all lanes that it reads are undefined.
    #[inline]
    pub(crate) fn remove_undefined(&mut self, copy: CopyInst) -> bool {
        let point = self.point(copy.inst);
        let suspect = copy.from.reg.vreg().filter(|&from| self.state.has_implicit_defs || self.lane_count(from) > 1);
        let is_undefined = !copy.from.reads()
            || suspect.is_some_and(|from| {
                let lanes = copy.from.sub.lanes(LaneMask::first(self.lane_count(from)));
                lanes.iter().all(|lane| {
                    let read = self.state.ranges.at(from, lane, point);
                    read.is_some_and(|read| self.is_undefined(from, lane, read.value))
                })
            });
        if !is_undefined || !self.context.allows(UNDEFINED) {
            return false;
        }
        self.record(UNDEFINED, copy.inst);
        self.edit(copy.inst, |function| function.rewrite(copy.inst, Opcode::IMPLICIT_DEF, &[copy.to.into()]));
        self.state.has_implicit_defs = true;
        copy.from.reg.vreg().inspect(|&from| self.mark(from, Staleness::TooLong));
        true
    }

    /// Removes a copy of `vreg`, or of a part of it, to itself.
    pub(crate) fn remove_identity(&mut self, copy: CopyInst, vreg: VReg) -> bool {
        let is_tuple = self.lane_count(vreg) > 1;
        if copy.to.sub != copy.from.sub || !self.context.allows(IDENTITY) || is_tuple && !self.charge(self.size(vreg)) {
            return false;
        }
        self.record(IDENTITY, copy.inst);
        if is_tuple {
            self.discard(copy.inst);
            self.recompute(vreg);
        } else {
            self.erase_joined_copy(copy, vreg, vreg);
        }
        self.mark(vreg, Staleness::TooLong);
        true
    }

    /// Erases `inst`, whose inputs may then die sooner.
    pub(crate) fn discard(&mut self, inst: Inst) {
        if let Some(copy) = CopyInst::of(self.function, inst) {
            self.forward_debug_values(copy);
        }
        for index in 0..self.function.operands(inst).len() {
            match self.function.operands(inst)[index].as_reg().filter(|input| input.reads()).map(|input| input.reg) {
                Some(Reg::Virtual(vreg)) => self.mark(vreg, Staleness::TooLong),
                Some(Reg::Physical(reg)) => self.shrink_units(reg, inst),
                None => {}
            }
        }
        self.erase(inst);
    }

    /// Ends the ranges of `reg` that `inst` ended at the read before it.
    fn shrink_units(&mut self, reg: PReg, inst: Inst) {
        let (function, point, live) = (&*self.function, self.point(inst), &mut self.state.ranges.live);
        for unit in (self.registers.unit_set(reg) & live.tracked_units()).iter() {
            let Some(segment) = live.unit(unit).at(point).filter(|segment| segment.end < point.dead()) else {
                continue;
            };
            let mut within =
                function.insts_before(inst).take_while(|&earlier| live.indexes().point(earlier) > segment.start);
            let reader = within.find(|&earlier| function.read_units(earlier).contains(unit));
            let end = reader.map_or(segment.start.dead(), |reader| live.indexes().point(reader).register());
            let segments = live.unit_segments_mut(unit);
            let place = segments.partition_point(|earlier| earlier.end < segment.end);
            segments[place].end = end;
        }
    }

    /// Makes every range exact, and removes the definitions that have lost their last reader.
    pub(crate) fn clean_up(&mut self, batch: &mut Vec<VReg>, dead: &mut Vec<Inst>) {
        // Removing a definition may leave those of its inputs unread, so this repeats.
        for link in 0.. {
            batch.clear();
            std::mem::swap(batch, &mut self.state.stale);
            dead.clear();
            for &vreg in batch.iter() {
                let staleness = std::mem::take(&mut self.state.status[vreg].staleness);
                if self.state.ranges.live.mentions().count(vreg) == 0 {
                    self.state.ranges.clear(vreg);
                    self.state.debug.note_range(self.function, &self.state.ranges.live, vreg);
                } else if staleness == Staleness::Joined {
                    self.state.ranges.write_back(vreg);
                } else {
                    self.recompute(vreg);
                    let live = &self.state.ranges.live;
                    let unread =
                        live.range(vreg).segments().iter().filter(|segment| segment.end == segment.start.dead());
                    dead.extend(unread.filter_map(|segment| live.definition(segment.value).inst));
                }
            }
            if dead.is_empty() || link == MAX_DEAD_CHAIN || !self.context.allows(DEAD) {
                break;
            }
            for &inst in dead.iter() {
                if self.function.is_placed(inst) && self.is_removable(inst) {
                    self.record(DEAD, inst);
                    self.mark(self.function.value(inst, 0), Staleness::TooLong);
                    self.discard(inst);
                }
            }
        }
    }

    /// Whether `inst` does nothing but define its first operand.
    fn is_removable(&self, inst: Inst) -> bool {
        let (function, tracked) = (&*self.function, self.state.ranges.live.tracked_units());
        !function.has_effects(inst)
            && function.reg_operands(inst).filter(|&(index, operand)| index > 0 && operand.is_def()).all(|(_, def)| {
                def.reg.preg().zip(function.next_inst(inst)).is_some_and(|(reg, next)| {
                    !self.registers.unit_set(reg).intersects(tracked)
                        && (def.flags.contains(RegFlags::DEAD) || !function.may_be_live_before(next, reg))
                })
            })
    }
}
