//! Replaces each virtual register by the register or slot of its interval.

use mir_core::{Function, Inst, Opcode, Operand, PReg, RegClass, RegFlags, RegOperand, RegisterFile, SubReg, UnitSet};

use super::Editor;
use super::slots::{Slots, slot_memory};
use crate::gather::OperandSite;
use crate::intervals::{Interval, IntervalId};
use crate::occurrence::{Occurrence, Role};
use crate::plan::Plan;
use crate::{Fold, SpillHooks, transforms};

/// A definition whose result no instruction reads.
struct Unread {
    inst: Inst,
    /// The value, if it is rematerialised for its uses. If not, the instruction is an `IMPLICIT_DEF`.
    rematerialised: Option<u32>,
}

#[derive(Default)]
pub(super) struct OperandWriter {
    /// The operands of the instruction at hand that name an interval on the stack.
    indexes: Vec<usize>,
    folded: Vec<Operand>,
    /// These do nothing now, but stay until the gaps next to them are filled.
    unread: Vec<Unread>,
    idle_copies: Vec<Inst>,
}

impl OperandWriter {
    /// Rewrites every instruction that names a virtual register.
    pub(super) fn write(
        &mut self,
        editor: &mut Editor<'_, '_>,
        plan: &Plan,
        sites: &[OperandSite],
        slots: &Slots,
        hooks: &dyn SpillHooks,
    ) {
        let isa = editor.function.isa().clone();
        for sites in sites.chunk_by(|a, b| a.inst == b.inst) {
            let (function, inst) = (&mut *editor.function, sites[0].inst);
            let opcode = function.opcode(inst);
            // The class of a copy must be read while its operands are still virtual.
            let moved = if opcode == Opcode::COPY { moved_class(function, inst) } else { None };
            let mut on_stack = None;
            self.indexes.clear();
            for site in sites {
                let index = site.operand as usize;
                let interval = site.occurrence.map(|occurrence| plan.intervals.owner(occurrence));
                let register = match interval.map(|interval| (interval, interval.register())) {
                    Some((_, Some(register))) => register,
                    Some((interval, None)) if opcode == Opcode::STATEPOINT => {
                        function.operands_mut(inst)[index] = slots.of(interval.value).into();
                        continue;
                    }
                    Some((interval, None)) => {
                        on_stack = Some(interval);
                        self.indexes.push(index);
                        continue;
                    }
                    None => any_register(function, plan, inst, index),
                };
                name_register(isa.registers(), &mut function.operands_mut(inst)[index], register);
            }
            let first =
                sites[0].occurrence.map(|occurrence| plan.intervals.interval_for_occurrence[occurrence as usize]);
            if let Some(first) = first.filter(|&first| is_rematerialised_for_every_use(plan, first, inst)) {
                self.unread.push(Unread { inst, rematerialised: Some(plan.interval(first).value) });
            } else if let Some(interval) = on_stack {
                self.fold(editor, inst, interval, slots, hooks);
            } else if opcode == Opcode::COPY && !finish_copy(function, inst, moved) {
                self.idle_copies.push(inst);
            }
        }
    }

    /// Makes `inst` work on the slot of `interval`, which its operands at `self.indexes` name.
    fn fold(
        &mut self,
        editor: &mut Editor<'_, '_>,
        inst: Inst,
        interval: &Interval,
        slots: &Slots,
        hooks: &dyn SpillHooks,
    ) {
        let function = &mut *editor.function;
        let opcode = function.opcode(inst);
        if opcode == Opcode::IMPLICIT_DEF {
            return self.unread.push(Unread { inst, rematerialised: None });
        }
        if opcode == Opcode::COPY && self.indexes == [1] {
            // A copy from the slot: a transfer turns it into a reload.
            return;
        }
        let slot = slots.of(interval.value);
        if opcode == Opcode::COPY {
            editor.debug.trace_back(function, inst, 1);
            let source = function.operands(inst)[1];
            function.rewrite(inst, Opcode::SPILL, &[source, slot.into(), Operand::Class(interval.class)]);
        } else {
            if function.operands(inst)[self.indexes[0]].is_def() {
                editor.debug.lose(inst);
            }
            self.folded.clear();
            let fold = Fold { inst, operands: &self.indexes, slot, class: interval.class };
            let folded = hooks.fold(function, fold, &mut self.folded).expect("the target folds what it said it would");
            self.refold(function, inst, folded);
            editor.context.record(transforms::FOLD, function, function.location(inst));
        }
        function.set_memory(inst, slot_memory(function, slot));
    }

    /// Rewrites `inst`, and keeps the operands that no row lists, such as a call's arguments and clobbers.
    fn refold(&mut self, function: &mut Function, inst: Inst, opcode: Opcode) {
        let (row, explicit) = (function.info(inst), self.folded.len());
        let listed = row.operands.len() + row.implicit_defs.len() + row.implicit_uses.len();
        let extra = function.operands(inst).iter().skip(listed);
        self.folded.extend(extra.filter(|operand| operand.is_implicit() || matches!(operand, Operand::Clobbers(_))));
        function.rewrite(inst, opcode, &self.folded[..explicit]);
        function.push_operands(inst, &self.folded[explicit..]);
    }

    /// Removes the instructions that do nothing.
    pub(super) fn finish(&mut self, editor: &mut Editor<'_, '_>, slots: &Slots) {
        for Unread { inst, rematerialised } in self.unread.drain(..) {
            // Where live flags forbade rematerialising it, the value is stored after all.
            if rematerialised.is_none_or(|value| slots.get(value).is_none()) {
                editor.function.remove(inst);
            }
        }
        self.idle_copies.drain(..).for_each(|inst| editor.remove_move(inst));
    }
}

/// Whether `inst` makes a value that can be rematerialised, and no use gets it from there.
#[inline]
fn is_rematerialised_for_every_use(plan: &Plan, interval: IntervalId, inst: Inst) -> bool {
    let value = plan.intervals.value_of(interval);
    let passes_on = |occurrence: &Occurrence| {
        occurrence.role.contains(Role::READS) || occurrence.is_split_copy() && plan.intervals.wants_register(occurrence)
    };
    value.is_spilled
        && value.remat_def == Some(inst)
        && (plan.interval(interval).register().is_none() || !plan.intervals.occurrences(interval).iter().any(passes_on))
}

/// Makes `operand` name its part of `register`.
#[inline]
pub(crate) fn name_register(registers: &RegisterFile, operand: &mut Operand, register: PReg) {
    let Operand::Reg(operand) = operand else { return };
    let part = registers.sub_register(register, operand.sub);
    operand.reg = part.expect("every register of a class has the parts that operands name").into();
    operand.sub = SubReg::WHOLE;
    if operand.is_def() {
        operand.flags.remove(RegFlags::UNDEF | RegFlags::DEAD);
    }
}

/// Completes a copy between physical registers that moves a value of class `moved`, and tells whether it is needed.
#[inline]
pub(crate) fn finish_copy(function: &mut Function, inst: Inst, moved: Option<RegClass>) -> bool {
    let (to, from) = (function.operands(inst)[0], function.operands(inst)[1]);
    if from.as_reg().is_some_and(|from| !from.reads()) {
        function.rewrite(inst, Opcode::IMPLICIT_DEF, &[to]);
    } else if to.preg() == from.preg() {
        return false;
    } else if let Some(class) = moved {
        function.set_operands(inst, &[to, from, Operand::Class(class)]);
    }
    true
}

/// The narrower class of the two sides of a copy.
pub(crate) fn moved_class(function: &Function, copy: Inst) -> Option<RegClass> {
    let registers = function.isa().registers();
    let class = |(_, side): (usize, RegOperand)| registers.class_of_part(function.class(side.reg.vreg()?), side.sub);
    function.reg_operands(copy).filter_map(class).min_by_key(|&class| registers.class(class).bytes())
}

/// A register for an input whose value does not matter: any that the instruction does not write early.
fn any_register(function: &Function, plan: &Plan, inst: Inst, index: usize) -> PReg {
    let registers = function.isa().registers();
    let early = function.reg_operands(inst).filter(|(_, operand)| operand.flags.contains(RegFlags::EARLY_CLOBBER));
    let early = early
        .filter_map(|(_, operand)| operand.reg.preg())
        .fold(UnitSet::EMPTY, |all, reg| all | registers.unit_set(reg));
    let class = function.class(function.value(inst, index));
    let mut usable = plan.candidates.all_of(class).iter().map(|candidate| candidate.register);
    usable
        .find(|&register| !registers.unit_set(register).intersects(early))
        .unwrap_or(registers.class(class).registers()[0])
}
