//! Shrink-wrapping: paths that need no frame run no prologue.
//!
//! The prologue opens a block outside all loops that dominates every block that needs the frame. The frame then
//! lasts through all that this block dominates, and ends at the returns there and on the edges that lead elsewhere.
//!
//! ```text
//!     entry                      entry
//!     /   \                      /   \
//!    |   slow: call      =>     |   slow: PROLOGUE, call
//!     \   /                     |    bridge: EPILOGUE
//!     return                     \   /
//!                                return
//! ```
//!
//! A path can enter the dominated blocks only through the prologue, and once it has left them it cannot come back, as
//! the prologue is in no loop. So each path runs both prologue and epilogue once, or neither.

use mir_core::{Block, Context, Dominators, Function, Inst, Opcode, Position, Transform, prologue_block};
use smallvec::SmallVec;

pub(super) const SHRINK_WRAP: Transform = Transform::new("frame.shrink-wrap", "prologues moved off an early exit");

/// Each block outside that the frame's blocks lead to costs an epilogue.
const MAX_NEW_EPILOGUES: usize = 2;
/// The prologue moves only to a block that runs less often than the entry. The margin covers rounding errors.
const MAX_FREQUENCY_RATIO: f32 = 0.99;

/// An edge on which the frame ends.
struct Exit {
    from: Block,
    to: Block,
}

/// Returns the block for the prologue, and leaves in `exits` the instructions that an epilogue goes before.
pub(super) fn narrow_frame(
    function: &mut Function,
    context: &mut Context<'_>,
    needs_frame: impl Fn(&Function, Block) -> bool,
    exits: &mut Vec<Inst>,
) -> Block {
    let entry = function.entry();
    if !context.allows(SHRINK_WRAP) {
        return entry;
    }
    let Some(start) = prologue_block(function, context, function.layout(), |block| needs_frame(function, block)) else {
        return entry;
    };
    let dominators = context.analysis::<Dominators>(function);
    let is_inside = |block: Block| dominators.dominates(start, block);
    // Prologue and epilogue may change the flags.
    let flags = !function.isa().registers().allocatable();
    let has_live_flags =
        |block: Block| function.isa().registers().units_of_all(&function.block(block).live_ins).intersects(flags);
    if has_live_flags(start) || function.block(start).frequency >= function.block(entry).frequency * MAX_FREQUENCY_RATIO
    {
        return entry;
    }
    let (mut leaving, mut targets) = (Vec::new(), SmallVec::<[Block; MAX_NEW_EPILOGUES]>::new());
    for &block in function.layout().iter().filter(|&&block| is_inside(block)) {
        for &target in function.successors(block).iter().filter(|&&target| !is_inside(target)) {
            if !targets.contains(&target) {
                targets.push(target);
            }
            if targets.len() > MAX_NEW_EPILOGUES || !function.can_split_edge(block, target) || has_live_flags(target) {
                return entry;
            }
            leaving.push(Exit { from: block, to: target });
        }
    }

    exits.retain(|&exit| is_inside(function.block_of(exit)));
    // All edges to one target share a block for their epilogue.
    for target in targets {
        let bridge = function.add_block();
        let mut frequency = 0.0;
        for &Exit { from: block, .. } in leaving.iter().filter(|edge| edge.to == target) {
            frequency += function.block(block).frequency * function.probability(block, target);
            function.redirect_edges(block, |old| if old == target { bridge } else { old });
        }
        function.block_mut(bridge).frequency = frequency;
        exits.push(function.insert(Position::End(bridge), Opcode::JUMP, &[target.into()], Default::default()));
        function.add_edge(bridge, target, 1.0);
    }
    context.record(SHRINK_WRAP, function, function.location);
    start
}
