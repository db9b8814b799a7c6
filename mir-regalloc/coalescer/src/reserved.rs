//! Replaces a virtual register by the reserved physical register that it is copied from or to.
//!
//! ```text
//! a = COPY $sp                                        a = ADD $sp, 16
//! LOAD [a]         =>     LOAD [$sp]                  $sp = COPY a        =>     $sp = ADD $sp, 16
//! ```
//!
//! The first is right if nothing writes the reserved register while `a` is live. The second writes it earlier than
//! before, and is right if nothing in between could notice. Other physical registers are never joined, as that would
//! take the choice away from the allocator.

use mir_core::{Inst, Opcode, OpcodeFlags, Operand, PReg, Reg, RegFlags, RegOperand, SubReg, Transform, VReg};
use mir_liveness::{Mention, SlotIndex};

use crate::work::{CopyInst, ReservedWrite, Work};

pub(crate) const RESERVED: Transform = Transform::new("coalesce.reserved", "joins with a reserved register");

/// The most instructions between a definition and its copy to a reserved register.
const MAX_DISTANCE: usize = 16;

impl Work<'_, '_> {
    pub(crate) fn join_reserved(&mut self, copy: CopyInst) -> bool {
        let (vreg, reg) = match (copy.to.reg, copy.from.reg) {
            (Reg::Virtual(vreg), Reg::Physical(reg)) | (Reg::Physical(reg), Reg::Virtual(vreg)) => (vreg, reg),
            _ => return false,
        };
        let is_legal = self.registers.unit_set(reg).intersects(self.state.reserved)
            && self.context.allows(RESERVED)
            && self.lane_count(vreg) == 1
            && self.registers.class(self.function.class(vreg)).contains(reg)
            && !self.is_live_across_setjmp(vreg)
            && self.charge(self.size(vreg))
            && self.mentions(vreg).all(|Mention { inst, index, operand }| {
                // A stack map cannot name such a register.
                let is_kept = self.function.opcode(inst) == Opcode::STATEPOINT;
                operand.tied_to().is_none() && !is_kept && self.hooks.accepts_reserved(self.function, inst, index, reg)
            })
            && self.only_definition(vreg).is_some_and(|def| match copy.to.reg {
                Reg::Virtual(_) => self.is_unchanged_during(reg, vreg),
                Reg::Physical(_) => self.can_write_early(reg, vreg, def, copy.inst),
            });
        if !is_legal {
            return false;
        }
        self.record(RESERVED, copy.inst);
        // Its definition now writes the reserved register, which later joins must see.
        if let Some(def) = self.only_definition(vreg).filter(|&def| def != copy.inst) {
            self.forward_debug_values(copy);
            self.list_reserved_writes();
            let (point, writes) = (self.point(def).register(), &mut self.state.reserved_writes);
            writes.insert(
                writes.partition_point(|write| write.point < point),
                ReservedWrite { point, units: self.registers.unit_set(reg) },
            );
        }
        self.erase(copy.inst);
        self.state.ranges.live.mentions_mut().rename(self.function, vreg, |_, mut operand: RegOperand| {
            operand.reg = reg.into();
            operand
        });
        self.state.debug.note_renaming(vreg, reg.into(), SubReg::WHOLE);
        self.state.ranges.clear(vreg);
        true
    }

    fn only_definition(&self, vreg: VReg) -> Option<Inst> {
        let mut defs = self.mentions(vreg).filter(|mention| mention.operand.is_def()).map(|def| def.inst);
        defs.next().filter(|&first| defs.all(|inst| inst == first))
    }

    /// Lists the writes to reserved units, unless that has been done.
    fn list_reserved_writes(&mut self) {
        if std::mem::replace(&mut self.state.has_listed_reserved_writes, true) {
            return;
        }
        self.state.reserved_writes.clear();
        for inst in self.function.all_insts() {
            let base = self.point(inst);
            for operand in self.function.operands(inst) {
                let (units, is_early) = match *operand {
                    Operand::Reg(def @ RegOperand { reg: Reg::Physical(reg), .. }) if def.is_def() => {
                        (self.registers.unit_set(reg), def.flags.contains(RegFlags::EARLY_CLOBBER))
                    }
                    Operand::Clobbers(set) => (self.registers.clobber_sets()[set].whole_or_part(), false),
                    _ => continue,
                };
                if units.intersects(self.state.reserved) {
                    let point = if is_early { base.early() } else { base.register() };
                    self.state.reserved_writes.push(ReservedWrite { point, units });
                }
            }
        }
        self.state.reserved_writes.sort_by_key(|write| write.point);
    }

    /// Whether nothing writes `reg` while `vreg` is live.
    fn is_unchanged_during(&mut self, reg: PReg, vreg: VReg) -> bool {
        self.list_reserved_writes();
        let (units, mut point) = (self.registers.unit_set(reg), SlotIndex::default());
        while let Some(segment) = self.state.ranges.after(vreg, 0, point) {
            let writes = &self.state.reserved_writes;
            let during = writes.partition_point(|write| write.point < segment.start)
                ..writes.partition_point(|write| write.point < segment.end);
            if !self.charge(during.len())
                || self.state.reserved_writes[during].iter().any(|write| write.units.intersects(units))
            {
                return false;
            }
            point = segment.end;
        }
        true
    }

    /// Whether `def` can write `reg` itself: `vreg` dies in the copy, and nothing between could notice.
    fn can_write_early(&mut self, reg: PReg, vreg: VReg, def: Inst, copy: Inst) -> bool {
        let (function, units) = (&*self.function, self.registers.unit_set(reg));
        let touches = |inst| {
            let (read, written) = function.read_and_written_units(inst);
            (read | written).intersects(units)
        };
        // Frame accesses and calls use reserved registers without naming them.
        let may_notice = |inst| {
            touches(inst)
                || function.effects(inst).intersects(OpcodeFlags::LOADS)
                || function.has_effects(inst)
                || function.operands(inst).iter().any(|operand| matches!(operand, Operand::Slot(_)))
        };
        let stop = function.insts_after(def).take(MAX_DISTANCE).find(|&inst| inst == copy || may_notice(inst));
        let (start, end) = (self.point(def), self.point(copy).register());
        let is_early = self.state.ranges.at(vreg, 0, start.early()).is_some();
        stop == Some(copy)
            && !matches!(function.opcode(def), Opcode::COPY | Opcode::IMPLICIT_DEF | Opcode::STATEPOINT)
            && !is_early
            && !function.written_units(def).intersects(units)
            && self.state.ranges.after(vreg, 0, end).is_none()
    }
}
