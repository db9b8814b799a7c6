//! A rough frequency for each block, which decides how much code a call there is worth.

use mir_core::{Block, BlockFlags, BlockOrder, Context, Function, IdMap, Loops, Opcode};

/// An edge with less weight than this leads to cold code.
const RARE_PROBABILITY: f32 = 0.02;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Heat {
    /// It handles an exception, cannot return, or lies behind a branch that the source calls unlikely.
    Cold,
    Usual,
    InLoop,
}

/// It is computed when first asked, which must be before the blocks change.
#[derive(Default)]
pub(super) struct HeatMap {
    heat_for_block: IdMap<Block, Heat>,
}

impl HeatMap {
    pub(super) fn forget(&mut self) {
        self.heat_for_block.clear();
    }

    pub(super) fn of(&mut self, function: &Function, context: &mut Context<'_>, block: Block) -> Heat {
        if self.heat_for_block.is_empty() {
            self.compute(function, context);
        }
        self.heat_for_block[block]
    }

    fn compute(&mut self, function: &Function, context: &mut Context<'_>) {
        self.heat_for_block.reset(function.block_count(), Heat::Cold);
        self.heat_for_block[function.entry()] = Heat::Usual;
        if function.layout().len() == 1 {
            return;
        }
        let order = context.analysis::<BlockOrder>(function);
        let loops = context.analysis::<Loops>(function);
        // Warmth spreads forward from the entry, along the edges that are not rare.
        for &block in order.blocks() {
            if self.heat_for_block[block] == Heat::Cold {
                continue;
            }
            let is_weighted = function.block(block).flags.contains(BlockFlags::WEIGHTED);
            for (&successor, &probability) in function.successors(block).iter().zip(function.probabilities(block)) {
                let is_dead_end =
                    function.last_inst(successor).is_some_and(|last| function.opcode(last) == Opcode::UNREACHABLE);
                let is_pad = function.block(successor).landing_pad.is_some();
                if !(is_dead_end || is_pad || (is_weighted && probability < RARE_PROBABILITY)) {
                    self.heat_for_block[successor] = loops.innermost(successor).map_or(Heat::Usual, |_| Heat::InLoop);
                }
            }
        }
    }
}
