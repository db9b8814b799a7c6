//! Stores a large function in the order in which the passes walk it.
//!
//! They go in reverse postorder. A generated function, such as a lexer, lists its blocks in another order, and once it
//! outgrows the caches each step of each walk waits for memory.

use mir_core::{BlockOrder, Context, Error, Function, Pass, Transform};

use crate::generic_pass::generic_pass;

const ORDERED: Transform = Transform::new("order-blocks.order", "large functions stored in reverse postorder");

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
        Self::from_size(Function::MIN_BLOCKS_TO_ORDER)
    }
}

impl Pass for OrderBlocks {
    generic_pass!("order-blocks", [ORDERED]);

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        if function.layout().len() >= self.min_blocks && context.allows(ORDERED) {
            function.lay_out_in_order(&context.analysis::<BlockOrder>(function));
            function.shrink_in_layout_order();
            context.record(ORDERED, function, function.location);
        }
        Ok(())
    }
}
