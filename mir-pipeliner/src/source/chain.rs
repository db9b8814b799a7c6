//! The blocks of a loop that has no `if`: each leads on to the next, and may leave the loop.

use mir_core::{Block, Function, Inst, Opcode, OpcodeFlags, Operand};
use smallvec::SmallVec;

use crate::Declined;

/// Each exit adds blocks to each row of an expansion, and runs to its validation.
const MAX_BLOCKS: usize = 8;

/// The blocks in the order in which they run, the header first.
pub(crate) type Chain = SmallVec<[Block; 2]>;

/// The chain that starts at `header` and comes back to it, if there is just one.
pub(crate) fn chain_at(function: &Function, header: Block) -> Option<Chain> {
    if function.successors(header).contains(&header) {
        return Some(Chain::from_slice(&[header]));
    }
    let mut chains = function.predecessors(header).iter().filter_map(|&latch| chain_to(function, header, latch));
    chains.next().filter(|_| chains.next().is_none())
}

/// The blocks from `header` to `latch`, if each but the first has one predecessor.
fn chain_to(function: &Function, header: Block, latch: Block) -> Option<Chain> {
    let mut chain = Chain::from_slice(&[latch]);
    let mut block = latch;
    while block != header {
        let &[before] = function.predecessors(block) else { return None };
        if chain.len() == MAX_BLOCKS {
            return None;
        }
        chain.push(before);
        block = before;
    }
    chain.reverse();
    Some(chain)
}

/// The instructions of `blocks`, in order.
pub(crate) fn insts_of<'a>(function: &'a Function, blocks: &'a [Block]) -> impl Iterator<Item = Inst> + Clone + 'a {
    blocks.iter().flat_map(|&block| function.insts(block))
}

/// Whether `block` ends in a jump, after at most one branch that does nothing else.
pub(super) fn ends_plainly(function: &Function, block: Block) -> bool {
    let Some(first) = function.first_terminator(block) else { return false };
    if function.opcode(first) == Opcode::JUMP {
        return true;
    }
    let operands = function.operands(first);
    let acts = OpcodeFlags::CALL | OpcodeFlags::SIDE_EFFECTS | OpcodeFlags::LOADS | OpcodeFlags::STORES;
    function.successors(block).len() == 2
        && function.next_inst(first).is_some_and(|jump| function.opcode(jump) == Opcode::JUMP)
        && !function.effects(first).intersects(acts | OpcodeFlags::NOT_DUPLICABLE)
        && operands.iter().filter_map(Operand::block).count() == 1
        && !operands.iter().any(Operand::is_def)
}

/// Why the loop of `blocks` is no chain. A call comes first, as it would rule the loop out in any shape.
pub(crate) fn why_no_chain(function: &Function, blocks: &[Block]) -> Declined {
    let forks =
        |&block: &Block| matches!(function.successors(block), [a, b] if blocks.contains(a) && blocks.contains(b));
    if insts_of(function, blocks).any(|inst| function.effects(inst).contains(OpcodeFlags::CALL)) {
        Declined::because("it makes a call")
    } else if blocks.iter().any(|&block| function.successors(block).len() > 2) {
        Declined::because("it has a `switch`")
    } else if blocks.iter().any(forks) {
        Declined::because("it has an `if` that was not converted to selects")
    } else {
        Declined::because(format!("it has early exits in over {MAX_BLOCKS} blocks"))
    }
}
