//! Replaces a group of selects by a branch, its arms and phis.
//!
//! A select on poison only gives poison, but a branch on poison is undefined behaviour. So the condition is frozen.

use mir_core::{Block, BlockFlags, Function, Inst, InstFlags, Location, Opcode, Operand, Position, Type, VReg};
use smallvec::SmallVec;

use super::arms::{Arm, Side, condition_of};

/// Replaces `group` by a branch and phis, and returns the new blocks in their order.
pub(super) fn convert(function: &mut Function, group: &[Inst], [then, otherwise]: &[Arm; 2]) -> SmallVec<[Block; 3]> {
    let (head, location) = (function.block_of(group[0]), function.location(group[0]));
    let join = function.split_block(group[0]);
    let probability = match (then.is_rare, otherwise.is_rare) {
        (true, false) => InstFlags::RARE_PROBABILITY,
        (false, true) => 1.0 - InstFlags::RARE_PROBABILITY,
        _ => 0.5,
    };

    // An empty arm is only an edge. But the phis need two predecessors, so the rarer of two such gets a block.
    let then_has_block = !then.slice.is_empty() || otherwise.slice.is_empty() && then.is_rare;
    let otherwise_has_block = !otherwise.slice.is_empty() || !then_has_block;
    let then_block = then_has_block.then(|| place_arm(function, then, join, probability, location));
    let otherwise_block =
        otherwise_has_block.then(|| place_arm(function, otherwise, join, 1.0 - probability, location));

    let frozen = function.new_value(Type::I1);
    let freeze = [Operand::def(frozen), condition_of(function, group[0]).into()];
    function.insert(Position::End(head), Opcode::G_FREEZE, &freeze, location);
    let (if_true, if_false) = (then_block.unwrap_or(join), otherwise_block.unwrap_or(join));
    function.insert(Position::End(head), Opcode::G_BRANCH, &[frozen.into(), if_true.into(), if_false.into()], location);
    function.add_edge(head, if_true, probability);
    function.add_edge(head, if_false, 1.0 - probability);
    function.block_mut(head).flags.set(BlockFlags::WEIGHTED, then.is_rare != otherwise.is_rare);

    // The last select becomes a phi first, so that those which it reads are still selects.
    for (place, &select) in group.iter().enumerate().rev() {
        let earlier = &group[..place];
        let operands = [
            function.operands(select)[0],
            phi_input(function, earlier, select, then.side).into(),
            then_block.unwrap_or(head).into(),
            phi_input(function, earlier, select, otherwise.side).into(),
            otherwise_block.unwrap_or(head).into(),
        ];
        function.rewrite(select, Opcode::PHI, &operands);
        function.set_flags(select, InstFlags::empty());
    }
    [then_block, otherwise_block, Some(join)].into_iter().flatten().collect()
}

/// A new block that runs the slice of `arm`, `probability` times as often as `join`, and then goes there.
fn place_arm(function: &mut Function, arm: &Arm, join: Block, probability: f32, location: Location) -> Block {
    let block = function.add_block();
    function.block_mut(block).frequency = function.block(join).frequency * probability;
    arm.slice.iter().rev().for_each(|&inst| function.place(inst, Position::End(block)));
    function.insert(Position::End(block), Opcode::JUMP, &[join.into()], location);
    function.add_edge(block, join, 1.0);
    block
}

/// What `select` gives on that side. Where it reads one of the `earlier` selects of its group, that took the same side.
fn phi_input(function: &Function, earlier: &[Inst], select: Inst, side: Side) -> VReg {
    let mut value = side.value(function, select);
    while let Some(inner) = function.definition(value).filter(|inner| earlier.contains(inner)) {
        value = side.value(function, inner);
    }
    value
}
