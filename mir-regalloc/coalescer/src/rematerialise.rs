//! Rematerialisation: replaces a copy by the cheap instruction that made its value.
//!
//! ```text
//! a = LI 7                a = LI 7        removed later, if nothing else reads it
//! ..               =>     ..
//! b = COPY a              b = LI 7
//! ```
//!
//! The instruction reads no virtual register and no memory that can change, so it gives the same result anywhere. What
//! it writes besides, such as the flags, must be dead at the copy.

use mir_core::{Inst, Opcode, OpcodeFlags, Operand, Reg, RegFlags, RegOperand, Transform};
use mir_liveness::{Definition, Segment};
use smallvec::SmallVec;

use crate::work::{CopyInst, Staleness, Work};

pub(crate) const REMATERIALISE: Transform =
    Transform::new("coalesce.rematerialise", "copies replaced by a cheap definition");

impl Work<'_, '_> {
    /// Replaces `copy` by the definition of its source, if that is as cheap.
    #[inline]
    pub(crate) fn rematerialise(&mut self, copy: CopyInst) -> bool {
        copy.from.reg.vreg().is_some_and(|from| self.state.status[from].may_be_cheap) && self.replace_by_origin(copy)
    }

    fn replace_by_origin(&mut self, copy: CopyInst) -> bool {
        let Some(original) = self.cheap_origin(copy).filter(|_| self.context.allows(REMATERIALISE)) else {
            return false;
        };
        let Some(needed) = self.function.info(original).operands.first().and_then(|shape| shape.class()) else {
            return false;
        };
        // The destination must be able to stand as that instruction's result, if need be in a narrower class.
        let class = match copy.to.reg {
            Reg::Physical(reg) if self.registers.class(needed).contains(reg) => None,
            Reg::Physical(_) => return false,
            Reg::Virtual(vreg) => {
                match self.registers.class_with_part(self.function.class(vreg), copy.to.sub, needed) {
                    Some(class) if self.leaves_room(vreg, class) => Some((vreg, class)),
                    _ => return false,
                }
            }
        };
        if !self.function.reg_operands(original).skip(1).all(|(_, operand)| self.is_harmless_at(operand, copy)) {
            return false;
        }
        self.record(REMATERIALISE, copy.inst);
        class.inspect(|&(vreg, class)| self.function.set_class(vreg, class));
        let mut operands = SmallVec::<[Operand; 8]>::from_slice(self.function.operands(original));
        operands[0] = copy.to.into();
        for operand in &mut operands[1..] {
            if let Operand::Reg(def) = operand
                && def.is_def()
            {
                def.flags |= RegFlags::DEAD;
                self.add_dead_units(*def, copy.inst);
            }
        }
        // In place, so that it keeps the copy's location and debug values.
        self.function.set_opcode(copy.inst, self.function.opcode(original));
        self.edit(copy.inst, |function| function.set_operands(copy.inst, &operands));
        self.function.set_flags(copy.inst, self.function.flags(original));
        self.function.set_memory(copy.inst, self.function.memory(original).copied());
        copy.from.reg.vreg().inspect(|&from| self.mark(from, Staleness::TooLong));
        true
    }

    /// The cheap instruction whose whole result `copy` reads, perhaps through other copies.
    fn cheap_origin(&mut self, copy: CopyInst) -> Option<Inst> {
        let (from, point) = (copy.from.reg.vreg()?, self.point(copy.inst));
        let (first, width) = (copy.from.sub.first(), self.width(copy.from)?);
        let value = self.state.ranges.at(from, first, point)?.value;
        // Lanes could be shuffled on the way, so a run of several is not followed back.
        let value = if width == 1 { self.origin(from, first, value).value } else { value };
        let definition = self.state.ranges.definition(value);
        let (function, inst) = (&*self.function, definition.inst?);
        if !function.effects(inst).contains(OpcodeFlags::REMATERIALISABLE)
            || function.effects(inst).contains(OpcodeFlags::NOT_DUPLICABLE)
            || function.opcode(inst) == Opcode::IMPLICIT_DEF
            || function.has_effects(inst)
            || function.reads_changeable_memory(inst)
            || function.reg_operands(inst).skip(1).any(|(_, operand)| operand.reg.vreg().is_some())
        {
            return None;
        }
        let def = function.operands(inst)[0].as_reg().filter(|def| !def.flags.contains(RegFlags::EARLY_CLOBBER))?;
        let to_width = copy.to.reg.preg().map(|reg| self.registers.units(reg).len() as u32).or(self.width(copy.to));
        // The copy must move exactly what the instruction writes: no lane more, and none that another has written
        // since.
        let is_whole_result = self.width(def) == Some(width)
            && to_width == Some(width)
            && (width == 1 || (def.reg, def.sub) == (copy.from.reg, copy.from.sub))
            && (1..width).all(|lane| {
                let read = self.state.ranges.at(from, first + lane, point);
                read.is_some_and(|read| self.state.ranges.definition(read.value) == definition)
            });
        (is_whole_result && self.hooks.is_as_cheap_as_a_copy(self.function, inst)).then_some(inst)
    }

    /// Whether a physical operand of a rematerialised instruction can be read or written at `copy`.
    fn is_harmless_at(&self, operand: RegOperand, copy: CopyInst) -> bool {
        let Some(reg) = operand.reg.preg() else { return false };
        let (units, live) = (self.registers.unit_set(reg), &self.state.ranges.live);
        if operand.is_use() {
            return units.intersects(self.function.reserved_units());
        }
        // A dead definition of a register that can be allocated must leave some for the result.
        let takes_result = units.intersects(live.tracked_units())
            && copy.to.reg.vreg().is_some_and(|to| {
                let mut candidates = self.registers.class(self.function.class(to)).registers().iter();
                candidates
                    .all(|&candidate| self.registers.unit_set(candidate).intersects(units | !live.tracked_units()))
            });
        !takes_result
            && !operand.flags.contains(RegFlags::EARLY_CLOBBER)
            && copy.to.reg.preg().is_none_or(|to| !self.registers.overlap(to, reg))
            && self.function.next_inst(copy.inst).is_some_and(|next| !self.function.may_be_live_before(next, reg))
    }

    /// Adds to the ranges of its units the dead definition `def`, which `inst` now has.
    fn add_dead_units(&mut self, def: RegOperand, inst: Inst) {
        let (point, live) = (self.point(inst).register(), &mut self.state.ranges.live);
        for unit in (self.registers.units_of_all(def.reg.preg().as_slice()) & live.tracked_units()).iter() {
            let value = live.add_value(Definition { point, inst: Some(inst) });
            let segments = live.unit_segments_mut(unit);
            let place = segments.partition_point(|segment| segment.end <= point);
            if segments.get(place).is_none_or(|next| next.start != point) {
                segments.insert(place, Segment { start: point, end: point.dead(), value });
            }
        }
    }
}
