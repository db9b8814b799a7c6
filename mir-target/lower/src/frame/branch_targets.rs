//! Marks each place where an indirect call or jump, the unwinder or `longjmp` may arrive.

use mir_core::{Block, BlockFlags, Function, FunctionFlags, Inst, Label, OpcodeFlags, Operand};

use super::Finishing;
use crate::Inserter;

pub(super) fn mark(function: &mut Function, hooks: &dyn Finishing) {
    let names_table = |operand: &Operand| matches!(operand, Operand::Label { label: Label::JumpTable(_), .. });
    let jumps_by_table =
        |&block: &Block| function.last_inst(block).is_some_and(|last| function.operands(last).iter().any(names_table));
    let is_target = |&&block: &&Block| {
        let info = function.block(block);
        info.flags.contains(BlockFlags::ADDRESS_TAKEN)
            || info.landing_pad.is_some()
            || function.predecessors(block).iter().any(jumps_by_table)
    };
    let mut targets: Vec<Inst> =
        function.layout().iter().filter(is_target).filter_map(|&block| function.first_inst(block)).collect();
    if function.attributes.flags.contains(FunctionFlags::CALLS_RETURNS_TWICE) {
        let returns =
            |&inst: &Inst| function.effects(inst).contains(OpcodeFlags::CALL) && !function.is_terminator(inst);
        targets.extend(function.all_insts().filter(returns).filter_map(|call| function.next_inst(call)));
    }
    for inst in targets {
        hooks.mark_branch_target(&mut Inserter::before(function, inst), false);
    }
    let first = function.first_inst(function.entry()).expect("a block has a terminator");
    hooks.mark_branch_target(&mut Inserter::before(function, first), true);
}
