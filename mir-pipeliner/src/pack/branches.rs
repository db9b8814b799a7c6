//! Settles the branches of a function whose blocks have their final order.
//!
//! An emitter cannot leave out or invert a branch once it has a cycle and delay slots, so that is done first. A second
//! branch gets a block of its own, as nothing may stand between two terminators, not even a no-op:
//!
//! ```text
//! the block ends with      the next block is      it becomes
//! JUMP b                   b                      falls-through JUMP b
//! branch a; JUMP b         a                      inverse b; falls-through JUMP a
//! branch a; JUMP b         another                branch a; falls-through JUMP new      new: JUMP b
//! ```

use mir_core::{Block, Function, Inst, InstFlags, Label, Opcode, OpcodeFlags, Operand, Position};

use super::PackerHooks;

pub(super) fn settle(function: &mut Function, hooks: &dyn PackerHooks) {
    let old_layout = function.layout().to_vec();
    let mut layout = Vec::new();
    for (place, &block) in old_layout.iter().enumerate() {
        if let Some(&next) = old_layout.get(place + 1) {
            fall_through(function, hooks, block, next);
        }
        let mut rest = Some(block);
        while let Some(block) = rest {
            layout.push(block);
            rest = split_second_branch(function, block);
        }
    }
    function.set_layout(&layout);
}

/// Makes `block` fall through to `next`, if it can.
fn fall_through(function: &mut Function, hooks: &dyn PackerHooks, block: Block, next: Block) {
    let Some(jump) = function.last_inst(block).filter(|&last| function.opcode(last) == Opcode::JUMP) else { return };
    let target = function.operands(jump)[0];
    if target != next.into() {
        let Some(branch) = function.previous_inst(jump) else { return };
        let explicit = function.operands(branch).iter().take_while(|operand| !operand.is_implicit());
        let mut operands: Vec<Operand> = explicit.copied().collect();
        let Some(index) = operands.iter().position(|&operand| operand == next.into()) else { return };
        let Some(inverse) = hooks.invert_branch(function.opcode(branch), &mut operands) else { return };
        operands[index] = target;
        function.rewrite(branch, inverse, &operands);
        function.operands_mut(jump)[0] = next.into();
    }
    function.set_flags(jump, function.flags(jump) | InstFlags::FALLS_THROUGH);
}

/// The blocks that `inst` names, itself or in a jump table.
fn targets(function: &Function, inst: Inst) -> Vec<Block> {
    let mut targets = Vec::new();
    for operand in function.operands(inst) {
        match *operand {
            Operand::Block(target) => targets.push(target),
            Operand::Label { label: Label::JumpTable(table), .. } => targets.extend(&function.jump_tables()[table]),
            _ => {}
        }
    }
    targets
}

/// Moves the branches after the first of `head` to a new block, if there are any, and returns that.
fn split_second_branch(function: &mut Function, head: Block) -> Option<Block> {
    let first = function.first_terminator(head)?;
    let second = function.next_inst(first).filter(|&second| !function.is_silent_end(second))?;
    let tail = function.split_block(second);

    // The tail has taken all edges. The head gets back those of its branch.
    let is_computed = function.insts(tail).any(|inst| function.effects(inst).contains(OpcodeFlags::INDIRECT_BRANCH));
    let kept: Vec<Block> = function.insts(tail).flat_map(|inst| targets(function, inst)).collect();
    let mut onward = 1.0;
    for target in targets(function, first) {
        let is_shared = is_computed || kept.contains(&target);
        let probability = if is_shared { 0.0 } else { function.probability(tail, target) };
        if !is_shared {
            function.remove_edge(tail, target);
        }
        function.add_edge(head, target, probability);
        onward -= probability;
    }
    let onward = f32::max(onward, 0.0);
    let jump = function.insert(Position::End(head), Opcode::JUMP, &[tail.into()], function.location(second));
    function.set_flags(jump, InstFlags::FALLS_THROUGH);
    function.add_edge(head, tail, onward);
    let share_of_each = 1.0 / function.successors(tail).len() as f32;
    for probability in function.probabilities_mut(tail) {
        *probability = if onward > 0.0 { (*probability / onward).min(1.0) } else { share_of_each };
    }

    let mut live = function.live_out_units(tail);
    for inst in function.insts_reversed(tail) {
        let (read, written) = function.read_and_written_units(inst);
        live = live & !written | read;
    }
    // After allocation, blocks list only the registers that the allocator does not give out.
    let isa = function.isa().clone();
    let listed = live & !(isa.registers().allocatable() | function.reserved_units());
    let info = function.block_mut(tail);
    info.frequency *= onward;
    for unit in listed.iter() {
        info.live_ins.push(isa.registers().register_of_unit(unit));
    }
    Some(tail)
}
