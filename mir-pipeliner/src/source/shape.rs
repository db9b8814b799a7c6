//! What rules a loop out at a glance, and which of its values the code around it reads.

use fixedbitset::FixedBitSet;
use mir_core::{Block, BlockFlags, Function, Opcode, OpcodeFlags};

use super::chain::{Chain, chain_at, ends_plainly, insts_of};
use crate::Declined;
use crate::address::accesses_memory;

/// The schedulers take more than linear time, and a longer body has work enough to overlap within one iteration.
const MAX_INSTRUCTIONS: usize = 256;
/// Every two accesses are compared.
const MAX_ACCESSES: usize = 64;
/// The validator runs the loop for each way into it.
const MAX_ENTRIES: usize = 8;

/// The virtual registers that are read outside the block that defines them.
pub(crate) fn escaping_values(function: &Function) -> FixedBitSet {
    let mut escaping = FixedBitSet::with_capacity(function.vreg_count());
    for &block in function.layout() {
        for value in function.insts(block).flat_map(|inst| function.inputs(inst)) {
            if function.definition(value).is_some_and(|def| function.is_placed(def) && function.block_of(def) != block)
            {
                escaping.insert(value.index());
            }
        }
    }
    escaping
}

/// The blocks of the loop that `header` starts, or why its shape rules it out.
pub(crate) fn check_shape(function: &Function, header: Block) -> Result<Chain, Declined> {
    let decline = |reason: &'static str| Err(Declined::because(reason));
    let Some(blocks) = chain_at(function, header) else { return decline("it has an `if`, or is no loop") };
    let latch = blocks[blocks.len() - 1];
    if blocks.iter().all(|&block| function.successors(block).len() == 1) {
        return decline("it never ends");
    }
    // One predecessor is the loop itself. The edges from the others must be able to move to the expansion.
    let entries = function.predecessors(header);
    if !(2..=MAX_ENTRIES + 1).contains(&entries.len())
        || blocks.iter().any(|&block| function.block(block).flags.contains(BlockFlags::ADDRESS_TAKEN))
        || !entries.iter().all(|&entry| function.can_split_edge(entry, header))
    {
        return decline("it is entered by a computed jump, or from too many places");
    }
    if blocks
        .iter()
        .flat_map(|&block| function.successors(block))
        .any(|&next| !function.block(next).live_ins.is_empty())
    {
        return decline("a physical register is live across it");
    }
    // An initial value must be defined outside the loop, or it would be taken for one that changes in it.
    let is_own = |value| function.definition(value).is_some_and(|inst| blocks.contains(&function.block_of(inst)));
    if function
        .phis(header)
        .flat_map(|phi| function.phi_inputs(phi))
        .any(|(value, from)| from != latch && is_own(value))
    {
        return decline("an outer loop enters it again with one of its own values");
    }
    let mut accesses = 0;
    for (count, inst) in insts_of(function, &blocks).enumerate() {
        let effects = function.effects(inst);
        accesses += usize::from(accesses_memory(function, inst));
        if count == MAX_INSTRUCTIONS || accesses > MAX_ACCESSES {
            let reason = format!("it has over {MAX_INSTRUCTIONS} instructions or {MAX_ACCESSES} memory accesses");
            return Err(Declined::because(reason));
        } else if effects.contains(OpcodeFlags::CALL) {
            return decline("it makes a call");
        } else if function.opcode(inst) == Opcode::INLINE_ASM
            || effects.intersects(OpcodeFlags::SIDE_EFFECTS | OpcodeFlags::NOT_DUPLICABLE | OpcodeFlags::RESERVES)
                && !function.is_terminator(inst)
        {
            return Err(Declined::because(format!("it holds {}, which cannot be moved", function.info(inst).name)));
        }
    }
    if blocks.iter().any(|&block| function.successors(block).len() > 2) {
        return decline("it has a `switch`");
    }
    let has_phi = |&block: &Block| function.phis(block).next().is_some();
    if !blocks.iter().all(|&block| ends_plainly(function, block)) || blocks[1..].iter().any(has_phi) {
        return decline("one of its exits is more than a branch");
    }
    Ok(blocks)
}
