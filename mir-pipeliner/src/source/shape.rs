//! What rules a loop out at a glance, and which of its values the code around it reads.

use fixedbitset::FixedBitSet;
use mir_core::{Block, BlockFlags, Function, Opcode, OpcodeFlags};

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

/// The exit of the loop `block`, or why its shape rules it out.
pub(crate) fn check_shape(function: &Function, block: Block) -> Result<Block, Declined> {
    let decline = |reason: &'static str| Err(Declined::because(reason));
    let exit = match *function.successors(block) {
        [own, exit] | [exit, own] if own == block => exit,
        [own] if own == block => return decline("it never ends"),
        _ => return decline("it has more than one block"),
    };
    let info = function.block(block);
    // One predecessor is the loop itself. The edges from the others must be able to move to the expansion.
    let entries = function.predecessors(block);
    if !(2..=MAX_ENTRIES + 1).contains(&entries.len())
        || info.flags.contains(BlockFlags::ADDRESS_TAKEN)
        || !entries.iter().all(|&entry| function.can_split_edge(entry, block))
    {
        return decline("it is entered by a computed jump, or from too many places");
    }
    if !info.live_ins.is_empty() || !function.block(exit).live_ins.is_empty() {
        return decline("a physical register is live across it");
    }
    // An initial value must be defined outside the loop, or it would be taken for one that changes in it.
    let is_own = |value| function.definition(value).is_some_and(|inst| function.block_of(inst) == block);
    if function.phis(block).flat_map(|phi| function.phi_inputs(phi)).any(|(value, from)| from != block && is_own(value))
    {
        return decline("an outer loop enters it again with one of its own values");
    }
    let mut accesses = 0;
    for (count, inst) in function.insts(block).enumerate() {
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
    Ok(exit)
}
