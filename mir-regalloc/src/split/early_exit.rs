//! Keeps callee-saved registers off the paths that return before any call, so that those need no prologue.
//!
//! An argument that lives across a call would be copied to a callee-saved register in the entry block, which would pin
//! the prologue there. So each such value is split where the prologue could go instead.
//!
//! ```text
//! entry:  if n == 0 return      n stays in its argument register
//! body:   prologue              the split copy moves n to a callee-saved register
//!         call f
//!         use n
//! ```

use mir_core::{Block, Context, Dominators, Function, Id, OpcodeFlags, Operand, prologue_block};

use super::SplitEditor;
use crate::intervals::{IntervalId, Stage};
use crate::numbering::segment_at;
use crate::plan::Plan;
use crate::transforms;

/// An exit that is taken less often than this is not worth a move.
const MIN_EXIT_SHARE: f32 = 0.05;
/// Each cut walks all the blocks of its value.
const MAX_CUTS: usize = 32;

/// The block that shrink-wrapping is expected to put the prologue in, unless hardly a run would avoid it.
fn frame_start(function: &Function, context: &mut Context<'_>, plan: &Plan) -> Option<Block> {
    let needs_frame = |block: Block| {
        function.insts(block).any(|inst| {
            let effects = function.effects(inst);
            effects.contains(OpcodeFlags::CALL) && !effects.contains(OpcodeFlags::RETURN)
                || function.operands(inst).iter().any(|operand| matches!(operand, Operand::Slot(_)))
        })
    };
    let start = prologue_block(function, context, function.layout(), needs_frame)?;
    (plan.numbering.block(start).frequency < (1.0 - MIN_EXIT_SHARE) * plan.numbering.blocks[0].frequency)
        .then_some(start)
}

/// Splits the values that would need a callee-saved register before the prologue, and marks the blocks without a frame.
pub(crate) fn spare_early_exits(
    function: &Function,
    context: &mut Context<'_>,
    plan: &mut Plan,
    editor: &mut SplitEditor,
) {
    let Some(start) = frame_start(function, context, plan) else { return };
    let (dominators, opening) = (context.analysis::<Dominators>(function), *plan.numbering.block(start));
    let is_live_at = |plan: &Plan, id, point| segment_at(plan.intervals.segments(id), point).is_some();
    let needs_saved_register = |&id: &IntervalId| {
        let (interval, candidates) = (plan.interval(id), plan.candidates.of(plan.interval(id).class));
        let mut unsaved = candidates.iter().filter(|candidate| candidate.callee_saved.is_empty());
        is_live_at(plan, id, opening.start)
            && unsaved.all(|candidate| plan.matrix.meets_fixed(&plan.intervals, interval, candidate))
    };
    let crossing: smallvec::SmallVec<[IntervalId; MAX_CUTS]> =
        (0..plan.intervals.values.len()).map(IntervalId::new).filter(needs_saved_register).take(MAX_CUTS + 1).collect();
    // Where paths with and without a frame meet again, a value would have to be in both of its children at once.
    let inside = function.layout().iter().filter(|&&block| dominators.dominates(start, block));
    let mut joins =
        inside.flat_map(|&block| function.successors(block)).filter(|&&to| !dominators.dominates(start, to));
    if crossing.len() > MAX_CUTS
        || joins.any(|&join| crossing.iter().any(|&id| is_live_at(plan, id, plan.numbering.block(join).start)))
    {
        return;
    }
    plan.numbering.prologue_frequency = opening.frequency;
    for block in &mut plan.numbering.blocks {
        block.is_frameless = !dominators.dominates(start, block.block);
    }
    for id in crossing {
        editor.begin();
        let [before, after] = [(); 2].map(|()| editor.add_child(Stage::Assign));
        // The copy goes inside `start`, as the edges into that block belong to the earlier child.
        for block in &plan.numbering.blocks {
            editor.cut(block.start, if block.is_frameless || block.block == start { before } else { after });
            if block.block == start {
                editor.cut(block.first_gap(), after);
            }
        }
        if editor.finish(plan, id) {
            context.record(transforms::SPARE_EARLY_EXIT, function, function.location(plan.inst_near(id)));
        }
    }
}
