//! Makes a tied input die at its instruction, by sinking that below the input's last use or hoisting the last use.
//!
//! ```text
//! a = SUB b(tied), c           d = NOT b
//! d = NOT b             =>     a = SUB b(tied), c        b dies here now, so a can take its register
//! ```
//!
//! An instruction may pass another if neither writes a register that the other names, and no load passes an instruction
//! with effects. Flags need care, as most arithmetic writes them: a write that nothing reads may pass other writes, but
//! must not land between a comparison and its reader.

use mir_core::{Function, Inst, Opcode, OpcodeFlags, Position, Reg, RegFlags, RegOperand};
use mir_liveness::Definition;

use crate::work::{Work, reads};

/// The most instructions that one is moved past.
const MAX_DISTANCE: usize = 10;
/// A loaded value is not ready for this many instructions.
const LOAD_SHADOW: usize = 2;

impl Work<'_> {
    /// Moves `inst` below the last use of its tied input `tied`.
    pub(crate) fn sink(&mut self, inst: Inst, tied: Reg) -> bool {
        let Some(last) = self.last_use(inst, tied) else { return false };
        let function = &*self.function;
        let after_last = function.next_inst(last);
        let passed = || function.insts_after(inst).take_while(|&passed| Some(passed) != after_last);
        let is_legal = after_last.is_some_and(|next| self.can_move(inst, passed(), next, tied));
        if is_legal {
            self.relocate(inst, Position::After(last));
        }
        is_legal
    }

    /// Moves the last use of `tied`, the tied input of `inst`, above `inst`.
    pub(crate) fn hoist(&mut self, inst: Inst, tied: Reg) -> bool {
        let Some(last) = self.last_use(inst, tied) else { return false };
        let function = &*self.function;
        let between = || function.insts_before(last).take_while(|&passed| passed != inst);
        // Hoisting it to just behind a load that it reads would trade a copy for a stall.
        let is_too_close = function.insts_before(inst).take(LOAD_SHADOW).any(|load| {
            function.effects(load).contains(OpcodeFlags::LOADS)
                && function.results(load).any(|loaded| tied != loaded.into() && reads(function, last, loaded.into()))
        });
        let is_legal = !is_too_close
            && !between().any(|passed| reads(function, passed, tied))
            && self.can_move(last, between().chain([inst]), inst, tied);
        if is_legal {
            self.relocate(last, Position::Before(inst));
        }
        is_legal
    }

    /// The instruction, a little after `inst`, at which `tied` dies, unless that can itself reuse the register.
    fn last_use(&self, inst: Inst, tied: Reg) -> Option<Inst> {
        let function = &*self.function;
        let end = self.live().range(tied.vreg()?).at(self.point(inst))?.end;
        let last = function.insts_after(inst).take(MAX_DISTANCE).find(|&last| self.point(last).register() == end)?;
        let is_tied = function.reg_operands(last).any(|(_, input)| input.reg == tied && input.tied_to().is_some());
        (function.opcode(last) != Opcode::COPY && !is_tied).then_some(last)
    }

    /// Whether `inst` can pass the instructions `passed` and stand before `next`.
    fn can_move(&self, inst: Inst, mut passed: impl Iterator<Item = Inst>, next: Inst, tied: Reg) -> bool {
        let function = &*self.function;
        if function.has_effects(inst) || is_pinned(function, inst) || self.names_tracked_units(inst) {
            return false;
        }
        let (read, written) = function.read_and_written_units(inst);
        // A dead write of the flags may pass others, but must land where the flags are dead.
        let mut is_written_live = false;
        for (_, def) in function.reg_operands(inst).filter(|(_, operand)| operand.is_def()) {
            match def.reg {
                Reg::Physical(_) if !self.is_dead(inst, def) => is_written_live = true,
                Reg::Physical(reg) if function.may_be_live_before(next, reg) => return false,
                Reg::Virtual(_) if def.flags.contains(RegFlags::EARLY_CLOBBER) => return false,
                Reg::Virtual(_) if reads(function, inst, def.reg) => return false,
                _ => {}
            }
        }
        let is_sensitive =
            function.reads_changeable_memory(inst) || function.effects(inst).contains(OpcodeFlags::MAY_TRAP);
        passed.all(|other| {
            let (other_read, other_written) = function.read_and_written_units(other);
            !(is_pinned(function, other)
                || is_sensitive && function.has_effects(other)
                || read.intersects(other_written)
                || is_written_live && written.intersects(other_read | other_written)
                || share_a_register(function, inst, other, tied))
        })
    }

    /// Moves `inst` to `position` in its block, and adjusts the ranges of its registers.
    fn relocate(&mut self, inst: Inst, position: Position) {
        let Some(live) = self.live.as_deref_mut() else { return };
        // A placeholder keeps the old point meaningful, should placing renumber the function.
        let marker = self.function.create(Opcode::IMPLICIT_DEF, &[], self.function.location(inst));
        live.place(self.function, marker, position);
        let (old, new) = (live.indexes().point(inst), live.indexes().point(marker));
        live.remove(self.function, inst);
        live.replace(self.function, marker, inst);
        for index in 0..self.function.operands(inst).len() {
            let Some(operand) = self.function.operands(inst)[index].as_reg() else { continue };
            // If it has moved up, an instruction that it passed may now be the last to read an input.
            let passed = self.function.insts_from(inst).take_while(|&passed| self.point(passed) < old);
            let last_read = passed.filter(|&passed| reads(self.function, passed, operand.reg)).last();
            let end = last_read.map_or(new, |last| self.point(last)).register();
            let Some((vreg, live)) = self.editable(operand.reg) else { continue };
            if operand.is_def() {
                let segment = live.segment_mut(vreg, old.register()).expect("a definition starts a segment");
                segment.start = new.register();
                segment.end = if segment.end == old.dead() { new.dead() } else { segment.end };
                let value = segment.value;
                live.set_definition(value, Definition { point: new.register(), inst: Some(inst) });
            } else if let Some(segment) = live.segment_mut(vreg, old).filter(|_| operand.reads()) {
                segment.end = if segment.end == old.register() { end } else { segment.end.max(end) };
            }
        }
    }
}

/// Whether nothing moves past `inst`, nor it past anything.
fn is_pinned(function: &Function, inst: Inst) -> bool {
    const FENCES: OpcodeFlags = OpcodeFlags::CALL
        .union(OpcodeFlags::SIDE_EFFECTS)
        .union(OpcodeFlags::TERMINATOR)
        .union(OpcodeFlags::RESERVES)
        .union(OpcodeFlags::STORES_CONDITIONALLY);
    function.effects(inst).intersects(FENCES)
        || matches!(function.opcode(inst), Opcode::REG_SEQUENCE | Opcode::INSERT_SUBREG | Opcode::INLINE_ASM)
        || function.reg_operands(inst).any(|(_, operand)| operand.is_def() && !operand.sub.is_whole())
}

/// Whether one of the two writes a virtual register of the other, or would need a copy for a tie if they changed
/// places.
fn share_a_register(function: &Function, a: Inst, b: Inst, tied: Reg) -> bool {
    let conflict = |x: RegOperand, y: RegOperand| {
        let is_other_tie = x.reg != tied && (x.tied_to().is_some() || y.tied_to().is_some());
        x.reg == y.reg && (x.is_def() || y.is_def() || is_other_tie)
    };
    let mut virtual_operands = function.reg_operands(a).filter(|(_, x)| x.reg.vreg().is_some());
    virtual_operands.any(|(_, x)| function.reg_operands(b).any(|(_, y)| conflict(x, y)))
}
