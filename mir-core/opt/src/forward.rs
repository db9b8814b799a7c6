//! Jump forwarding: sends branches past blocks that only jump, and drops the branches that then decide nothing.
//!
//! Such blocks are mostly split edges whose copies were coalesced away. Each is linked to the end of its chain of
//! jumps, and then all edges are redirected in one sweep. There are no phis, so no block cares which way it was
//! entered.

use mir_core::{
    Block, BlockFlags, Context, Error, Function, IdMap, Inst, Opcode, OpcodeFlags, Operand, Pass, Properties, Transform,
};

const FORWARDED: Transform = Transform::new("forward-blocks.empty", "blocks removed that only jumped");

/// The pass `forward-blocks`, after allocation.
#[derive(Default)]
pub struct ForwardBlocks {
    /// Where a branch to each block should go instead; the block itself if it stays.
    target: IdMap<Block, Block>,
    /// The blocks that stay, and lead to one that does not.
    redirected: Vec<Block>,
}

/// Whether something beside the branches of the function leads to `block`.
pub(crate) fn is_pinned(function: &Function, block: Block) -> bool {
    let info = function.block(block);
    block == function.entry()
        || info.flags.contains(BlockFlags::ADDRESS_TAKEN)
        || info.symbol.is_some()
        || info.landing_pad.is_some()
}

/// The jump that ends `block` and its target, if the block has no other terminator.
#[inline]
pub(crate) fn plain_jump(function: &Function, block: Block) -> Option<(Inst, Block)> {
    let jump = function.last_inst(block).filter(|&last| function.opcode(last) == Opcode::JUMP)?;
    if function.previous_inst(jump).is_some_and(|previous| function.is_terminator(previous)) {
        return None;
    }
    Some((jump, function.operands(jump)[0].block()?))
}

/// Removes the conditional branches that lead where the jump behind them does.
fn drop_idle_branches(function: &mut Function, block: Block) {
    let Some(jump) = function.last_inst(block).filter(|&last| function.opcode(last) == Opcode::JUMP) else { return };
    let target = function.operands(jump)[0];
    while let Some(branch) = function.previous_inst(jump)
        && function.is_terminator(branch)
        && !function.effects(branch).intersects(OpcodeFlags::CALL | OpcodeFlags::SIDE_EFFECTS | OpcodeFlags::STORES)
        && function.operands(branch).contains(&target)
        && !function.operands(branch).iter().any(Operand::is_def)
    {
        function.remove(branch);
    }
}

impl ForwardBlocks {
    /// The end of the chain of empty blocks that starts at `block`. Each walk halves the chain.
    fn resolve(&mut self, mut block: Block) -> Block {
        while self.target[block] != block {
            self.target[block] = self.target[self.target[block]];
            block = self.target[block];
        }
        block
    }
}

impl Pass for ForwardBlocks {
    fn name(&self) -> &'static str {
        "forward-blocks"
    }

    fn is_optional(&self) -> bool {
        true
    }

    fn requires(&self) -> Properties {
        Properties::NO_PHIS | Properties::ALLOCATED
    }

    fn transforms(&self) -> &'static [Transform] {
        &[FORWARDED]
    }

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        if !context.allows(FORWARDED) {
            return Ok(());
        }
        self.target.clear();
        (0..function.block_count()).for_each(|index| _ = self.target.push(Block::new(index)));
        let mut is_changed = false;
        for &block in function.layout() {
            if let Some(jump) = function.first_inst(block).filter(|&first| function.opcode(first) == Opcode::JUMP)
                && let Some(target) = function.operands(jump)[0].block()
                && !is_pinned(function, block)
            {
                // In a cycle of empty blocks, the last one finds itself and stays.
                self.target[block] = self.resolve(target);
                is_changed = true;
                context.record(FORWARDED, function, function.location(jump));
            }
        }
        if !is_changed {
            return Ok(());
        }
        for &block in function.layout() {
            self.target[block] = self.resolve(block);
        }
        let is_bypassed = |block: Block| self.target[block] != block;
        self.redirected.clear();
        for &block in function.layout().iter().filter(|&&block| is_bypassed(block)) {
            self.redirected.extend(function.predecessors(block).iter().filter(|&&from| !is_bypassed(from)));
        }
        self.redirected.sort_unstable();
        self.redirected.dedup();
        for &block in &self.redirected {
            function.redirect_edges(block, |old| self.target[old]);
            drop_idle_branches(function, block);
        }
        function.remove_blocks(is_bypassed);
        Ok(())
    }
}
