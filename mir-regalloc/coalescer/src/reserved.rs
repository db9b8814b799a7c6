//! Replaces a virtual register by the reserved physical register that it is copied from or to.

use mir_core::{Inst, Opcode, OpcodeFlags, Operand, PReg, Reg, RegOperand, SubReg, Transform, VReg};
use mir_liveness::Point;

use crate::work::{Move, Work};

pub(crate) const RESERVED: Transform = Transform::new("coalesce.reserved", "joins with a reserved register");

/// The most instructions between a definition and its copy to a reserved register.
const WINDOW: usize = 16;

impl Work<'_, '_> {
    pub(crate) fn join_reserved(&mut self, copy: Move) -> bool {
        let (vreg, reg) = match (copy.to.reg, copy.from.reg) {
            (Reg::Virtual(vreg), Reg::Physical(reg)) | (Reg::Physical(reg), Reg::Virtual(vreg)) => (vreg, reg),
            _ => return false,
        };
        let is_legal = self.registers.unit_set(reg).intersects(self.state.reserved)
            && self.context.allows(RESERVED)
            && self.lane_count(vreg) == 1
            && self.registers.class(self.function.class(vreg)).contains(reg)
            && !self.may_be_revived(vreg)
            && self.afford(self.size(vreg))
            && self.state.occurrences.of(self.function, vreg).all(|(inst, index, operand)| {
                operand.tied_to().is_none() && self.hooks.accepts_reserved(self.function, inst, index, reg)
            })
            && self.only_definition(vreg).is_some_and(|def| match copy.to.reg {
                Reg::Virtual(_) => self.is_unchanged_during(reg, vreg),
                Reg::Physical(_) => self.can_write_early(reg, vreg, def, copy.inst),
            });
        if !is_legal {
            return false;
        }
        self.record(RESERVED, copy.inst);
        if let Some(def) = self.only_definition(vreg).filter(|&def| def != copy.inst) {
            self.forward_debug_values(copy);
            let (point, writes) = (self.point(def).register(), &mut self.state.reserved_writes);
            writes.insert(writes.partition_point(|write| write.0 < point), (point, self.registers.unit_set(reg)));
        }
        self.erase(copy.inst);
        self.state.occurrences.rename(self.function, vreg, |_, mut operand: RegOperand| {
            operand.reg = reg.into();
            operand
        });
        self.state.debug.note_renaming(vreg, reg.into(), SubReg::WHOLE);
        self.state.ranges.clear(vreg);
        true
    }

    fn only_definition(&self, vreg: VReg) -> Option<Inst> {
        let mut defs = self.state.occurrences.of(self.function, vreg).filter(|(.., operand)| operand.is_def());
        defs.next().map(|(inst, ..)| inst).filter(|&first| defs.all(|(inst, ..)| inst == first))
    }

    /// Whether nothing writes `reg` while `vreg` is live.
    fn is_unchanged_during(&mut self, reg: PReg, vreg: VReg) -> bool {
        let (units, mut point) = (self.registers.unit_set(reg), Point::default());
        while let Some(segment) = self.state.ranges.after(vreg, 0, point) {
            let writes = &self.state.reserved_writes;
            let during = writes.partition_point(|write| write.0 < segment.start)
                ..writes.partition_point(|write| write.0 < segment.end);
            if !self.afford(during.len())
                || self.state.reserved_writes[during].iter().any(|write| write.1.intersects(units))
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
        let between = std::iter::successors(function.next_inst(def), |&inst| function.next_inst(inst));
        let stop = between.take(WINDOW).find(|&inst| inst == copy || may_notice(inst));
        let (start, end) = (self.point(def), self.point(copy).register());
        let is_early = self.state.ranges.at(vreg, 0, start.early()).is_some();
        stop == Some(copy)
            && !matches!(function.opcode(def), Opcode::COPY | Opcode::IMPLICIT_DEF | Opcode::STATEPOINT)
            && !is_early
            && !function.read_and_written_units(def).1.intersects(units)
            && self.state.ranges.after(vreg, 0, end).is_none()
    }
}
