//! Replaces each virtual register by the register or slot of its interval.

use mir_core::{Function, Inst, Opcode, Operand, PReg, RegClass, RegFlags, RegOperand, RegisterFile, SubReg, UnitSet};

use super::Editor;
use super::slots::{Slots, slot_memory};
use crate::gather::{Gatherer, OperandSite};
use crate::intervals::Interval;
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
    /// The operands whose interval has no register, or that have no interval.
    deferred: Vec<OperandSite>,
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
        gathered: &Gatherer,
        slots: &Slots,
        hooks: &dyn SpillHooks,
    ) {
        let isa = editor.function.isa().clone();
        let mut deferred = std::mem::take(&mut self.deferred);
        deferred.clear();
        for site in &gathered.sites {
            match site.occurrence.and_then(|occurrence| plan.intervals.owner(occurrence).register()) {
                Some(register) => {
                    let operand = &mut editor.function.operands_mut(site.inst)[site.operand as usize];
                    name_register(isa.registers(), operand, register);
                }
                None => deferred.push(*site),
            }
        }
        for sites in deferred.chunk_by(|a, b| a.inst == b.inst) {
            self.write_deferred(editor, plan, sites, slots, hooks);
        }
        self.deferred = deferred;
        for (value, info) in (0..).zip(&plan.intervals.values).filter(|(_, info)| info.is_spilled) {
            if let Some(inst) = info.remat_def.filter(|_| is_rematerialised_for_every_use(plan, value)) {
                self.unread.push(Unread { inst, rematerialised: Some(value) });
            }
        }
        for copy in &gathered.copies {
            // Folding has dealt with a copy from or to a slot.
            let is_between_registers =
                matches!(editor.function.operands(copy.inst), [_, from, ..] if from.preg().is_some());
            if is_between_registers && !copy.finish(editor.function) {
                self.idle_copies.push(copy.inst);
            }
        }
    }

    /// Rewrites those operands of one instruction that are undefined or on the stack.
    fn write_deferred(
        &mut self,
        editor: &mut Editor<'_, '_>,
        plan: &Plan,
        sites: &[OperandSite],
        slots: &Slots,
        hooks: &dyn SpillHooks,
    ) {
        let (function, inst) = (&mut *editor.function, sites[0].inst);
        let mut on_stack = None;
        self.indexes.clear();
        for site in sites {
            let index = site.operand as usize;
            match site.occurrence.map(|occurrence| plan.intervals.owner(occurrence)) {
                Some(interval) if function.opcode(inst) == Opcode::STATEPOINT => {
                    function.operands_mut(inst)[index] = slots.of(interval.value).into();
                }
                Some(interval) => {
                    on_stack = Some(interval);
                    self.indexes.push(index);
                }
                None => {
                    let mut operand = function.operands(inst)[index];
                    name_register(function.isa().registers(), &mut operand, any_register(function, plan, inst, index));
                    function.operands_mut(inst)[index] = operand;
                }
            }
        }
        // A definition that can be rematerialised is dropped instead.
        let is_folded = |interval: &&Interval| plan.intervals.values[interval.value as usize].remat_def != Some(inst);
        if let Some(interval) = on_stack.filter(is_folded) {
            self.fold(editor, inst, interval, slots, hooks);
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

/// Whether no use of `value`, which can be rematerialised, gets it from its definition.
fn is_rematerialised_for_every_use(plan: &Plan, value: u32) -> bool {
    let mut occurrences = plan.intervals.occurrences(Plan::whole(value)).iter();
    let definition = occurrences.find(|occurrence| occurrence.role.contains(Role::WRITES));
    let interval = plan.intervals.interval_for_occurrence[definition.expect("it has one definition").id as usize];
    let passes_on = |occurrence: &Occurrence| {
        occurrence.role.contains(Role::READS) || occurrence.is_split_copy() && plan.intervals.wants_register(occurrence)
    };
    plan.interval(interval).register().is_none() || !plan.intervals.occurrences(interval).iter().any(passes_on)
}

/// Makes `operand` name its part of `register`.
#[inline]
pub(crate) fn name_register(registers: &RegisterFile, operand: &mut Operand, register: PReg) {
    let Operand::Reg(operand) = operand else { return };
    operand.reg = register.into();
    if !operand.sub.is_whole() {
        let part = registers.sub_register(register, std::mem::replace(&mut operand.sub, SubReg::WHOLE));
        operand.reg = part.expect("every register of a class has the parts that operands name").into();
    }
    if operand.is_def() {
        operand.flags.remove(RegFlags::UNDEF | RegFlags::DEAD);
    }
}

/// A copy, and what must be known of it from the time when its operands were virtual.
#[derive(Clone, Copy)]
pub(crate) struct CopyInst {
    pub(crate) inst: Inst,
    /// The narrower class of its two sides.
    class: Option<RegClass>,
}

impl CopyInst {
    #[inline(always)]
    pub(crate) fn of(function: &Function, inst: Inst) -> Self {
        let registers = function.isa().registers();
        let [Operand::Reg(to), Operand::Reg(from), ..] = function.operands(inst) else { panic!("{inst} is no copy") };
        let class = |side: &RegOperand| {
            let class = function.class(side.reg.vreg()?);
            if side.sub.is_whole() { Some(class) } else { registers.class_of_part(class, side.sub) }
        };
        let bytes = |class| registers.class(class).bytes();
        match (class(to), class(from)) {
            (Some(to), Some(from)) if to != from && bytes(from) < bytes(to) => Self { inst, class: Some(from) },
            (to, from) => Self { inst, class: to.or(from) },
        }
    }

    /// Completes it once its operands are physical, and tells whether it is needed.
    #[inline]
    pub(crate) fn finish(&self, function: &mut Function) -> bool {
        let &[Operand::Reg(to), Operand::Reg(from), ..] = function.operands(self.inst) else { return true };
        if !from.reads() {
            function.rewrite(self.inst, Opcode::IMPLICIT_DEF, &[to.into()]);
        } else if to.reg == from.reg {
            return false;
        } else if let Some(class) = self.class {
            function.set_operands(self.inst, &[to.into(), from.into(), Operand::Class(class)]);
        }
        true
    }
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
