//! Replaces each virtual register by the register or slot of its piece.

use mir_core::{Function, Inst, Opcode, Operand, PReg, RegClass, RegFlags, RegOperand, RegisterFile, SubReg, UnitSet};

use super::Editor;
use super::slots::{Slots, access};
use crate::gather::Site;
use crate::pieces::{Mention, Piece, PieceId, Role};
use crate::plan::Plan;
use crate::{Fold, SpillHooks, transforms};

#[derive(Default)]
pub(super) struct OperandWriter {
    /// The operands of the instruction at hand that name a piece on the stack.
    indexes: Vec<usize>,
    folded: Vec<Operand>,
    /// These do nothing now, but stay until the gaps next to them are filled.
    unread: Vec<(Inst, Option<u32>)>,
    idle_copies: Vec<Inst>,
}

impl OperandWriter {
    pub(super) fn write(
        &mut self,
        editor: &mut Editor<'_, '_>,
        plan: &Plan,
        sites: &[Site],
        slots: &Slots,
        hooks: &dyn SpillHooks,
    ) {
        let isa = editor.function.isa().clone();
        for sites in sites.chunk_by(|a, b| a.inst == b.inst) {
            let (function, inst) = (&mut *editor.function, sites[0].inst);
            let opcode = function.opcode(inst);
            let moved = if opcode == Opcode::COPY { moved_class(function, inst) } else { None };
            let mut on_stack = None;
            self.indexes.clear();
            for site in sites {
                let index = site.operand as usize;
                let piece = site.mention.map(|mention| plan.pieces.owner(mention));
                let register = match piece.map(|piece| (piece, piece.register())) {
                    Some((_, Some(register))) => register,
                    Some((piece, None)) if opcode == Opcode::STATEPOINT => {
                        function.operands_mut(inst)[index] = slots.of(piece.value).into();
                        continue;
                    }
                    Some((piece, None)) => {
                        on_stack = Some(piece);
                        self.indexes.push(index);
                        continue;
                    }
                    None => any_register(function, plan, inst, index),
                };
                name_register(isa.registers(), &mut function.operands_mut(inst)[index], register);
            }
            let first = sites[0].mention.map(|mention| plan.pieces.piece_for_mention[mention as usize]);
            if let Some(first) = first.filter(|&first| is_remade_for_every_use(plan, first, inst)) {
                self.unread.push((inst, Some(plan.piece(first).value)));
            } else if let Some(piece) = on_stack {
                self.fold(editor, inst, piece, slots, hooks);
            } else if opcode == Opcode::COPY && !finish_copy(function, inst, moved) {
                self.idle_copies.push(inst);
            }
        }
    }

    fn fold(&mut self, editor: &mut Editor<'_, '_>, inst: Inst, piece: &Piece, slots: &Slots, hooks: &dyn SpillHooks) {
        let function = &mut *editor.function;
        let opcode = function.opcode(inst);
        if opcode == Opcode::IMPLICIT_DEF {
            return self.unread.push((inst, None));
        }
        if opcode == Opcode::COPY && self.indexes == [1] {
            // It is among the transfers.
            return;
        }
        let slot = slots.of(piece.value);
        if opcode == Opcode::COPY {
            editor.debug.trace_back(function, inst, 1);
            let source = function.operands(inst)[1];
            function.rewrite(inst, Opcode::SPILL, &[source, slot.into(), Operand::Class(piece.class)]);
        } else {
            if function.operands(inst)[self.indexes[0]].is_def() {
                editor.debug.lose(inst);
            }
            self.folded.clear();
            let fold = Fold { inst, operands: &self.indexes, slot, class: piece.class };
            let folded = hooks.fold(function, fold, &mut self.folded).expect("the target folds what it said it would");
            self.refold(function, inst, folded);
            editor.context.record(transforms::FOLD, function, function.location(inst));
        }
        function.set_memory(inst, access(function, slot));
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
        for (inst, value) in self.unread.drain(..) {
            // Where live flags forbade a remake, the value is stored after all.
            if value.is_none_or(|value| slots.get(value).is_none()) {
                editor.function.remove(inst);
            }
        }
        self.idle_copies.drain(..).for_each(|inst| editor.remove_move(inst));
    }
}

/// Whether `inst` makes a value that can be remade, and no use gets it from there.
#[inline]
fn is_remade_for_every_use(plan: &Plan, piece: PieceId, inst: Inst) -> bool {
    let value = plan.pieces.value_of(piece);
    let passes_on = |mention: &Mention| {
        mention.role.contains(Role::READS) || mention.is_joint() && plan.pieces.wants_register(mention)
    };
    value.is_spilled
        && value.remake == Some(inst)
        && (plan.piece(piece).register().is_none() || !plan.pieces.mentions(piece).iter().any(passes_on))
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
    let early = function.reg_operands(inst).filter(|operand| operand.1.flags.contains(RegFlags::EARLY_CLOBBER));
    let early =
        early.filter_map(|operand| operand.1.reg.preg()).fold(UnitSet::EMPTY, |all, reg| all | registers.unit_set(reg));
    let class = function.class(function.value(inst, index));
    let mut usable = plan.choices.all_of(class).iter().map(|choice| choice.register);
    usable
        .find(|&register| !registers.unit_set(register).intersects(early))
        .unwrap_or(registers.class(class).registers()[0])
}
