//! Stores a large function in the order in which the passes walk it.
//!
//! They go in reverse postorder. A generated function, such as a lexer, lists its blocks in another order, and once it
//! outgrows the caches each step of each walk waits for memory.

use mir_core::{BlockOrder, Context, Error, Function, Pass, Transform};

use crate::generic_pass::generic_pass;

const ORDERED: Transform = Transform::new("order-blocks.order", "large functions stored in reverse postorder");

/// A function of fewer blocks fits the caches in any order.
const MIN_BLOCKS: usize = 8192;

/// The pass `order-blocks`.
pub struct OrderBlocks {
    min_blocks: usize,
}

impl OrderBlocks {
    /// The pass for the functions of at least that many blocks.
    pub fn from_size(min_blocks: usize) -> Self {
        Self { min_blocks }
    }
}

impl Default for OrderBlocks {
    fn default() -> Self {
        Self::from_size(MIN_BLOCKS)
    }
}

/// Lays the blocks out in reverse postorder, and removes those that nothing reaches.
pub(crate) fn lay_out_in_order(function: &mut Function, context: &mut Context<'_>) {
    let order = context.analysis::<BlockOrder>(function);
    function.remove_unreachable(&order);
    let addressed = function.layout().iter().copied().filter(|&block| !order.is_reachable(block));
    let layout: Vec<_> = order.blocks().iter().copied().chain(addressed).collect();
    function.set_layout(&layout);
}

impl Pass for OrderBlocks {
    generic_pass!("order-blocks", [ORDERED]);

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        if function.layout().len() >= self.min_blocks && context.allows(ORDERED) {
            lay_out_in_order(function, context);
            function.shrink_in_layout_order();
            context.record(ORDERED, function, function.location);
        }
        Ok(())
    }
}
