//! Where a function's prologue can go.
//!
//! Frame lowering moves the prologue there (shrink-wrapping). The register allocator asks earlier, so as to keep
//! callee-saved registers out of the blocks that would then run without a frame.
//!
//! ```text
//!        entry
//!        /   \
//!     exit   setup     <- the prologue: the nearest block outside the loop that dominates the call
//!              |
//!            loop <-+
//!           (call) -+
//! ```

use crate::{Block, Context, Dominators, Function, FunctionFlags, Loops};

/// The latest block that the prologue can open, or `None` if it must stay in the entry block.
///
/// The blocks that need the frame are those of `blocks` for which `needs_frame` holds; it is asked only where the
/// answer matters. The result dominates them all, so the frame exists when they run. It is in no loop, so the prologue
/// runs at most once. Whether the move pays is for the caller to judge.
pub fn prologue_block(
    function: &Function,
    context: &mut Context<'_>,
    blocks: &[Block],
    needs_frame: impl Fn(Block) -> bool,
) -> Option<Block> {
    // The second return of `setjmp` takes an edge that the graph does not show.
    if function.attributes.flags.contains(FunctionFlags::CALLS_RETURNS_TWICE) {
        return None;
    }
    let unless_entry = |block: Block| (block != function.entry()).then_some(block);
    let mut blocks = blocks.iter().copied();
    let mut start = unless_entry(blocks.find(|&block| needs_frame(block))?)?;

    let dominators = context.analysis::<Dominators>(function);
    let has_unreachable_blocks = dominators.preorder().len() < function.layout().len();
    if has_unreachable_blocks {
        return None;
    }
    for block in blocks {
        if !dominators.dominates(start, block) && needs_frame(block) {
            start = unless_entry(dominators.common_dominator(start, block))?;
        }
    }

    // A block that the unwinder or a computed jump enters is passed over too.
    let loops = context.analysis::<Loops>(function);
    let has_plain_edges = |to: Block| function.predecessors(to).iter().all(|&from| function.can_split_edge(from, to));
    while loops.innermost(start).is_some() || !has_plain_edges(start) {
        start = dominators.parent(start)?;
    }
    unless_entry(start)
}
