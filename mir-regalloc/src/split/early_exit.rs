//! Keeps callee-saved registers off the paths that return before any call, so that those need no prologue.
//!
//! Each value that lives across a call is cut where the calling part of the function begins.

use mir_core::{Block, Context, Dominators, Function, Id, OpcodeFlags, Operand, prologue_block};

use super::Cutter;
use crate::line::segment_at;
use crate::pieces::{PieceId, Stage};
use crate::plan::Plan;
use crate::transforms;

/// An exit that is taken less often than this is not worth a move.
const LEAST_SHARE: f32 = 0.05;
/// Each cut walks all the blocks of its value.
const MOST_CUTS: usize = 32;

/// The block, outside all loops, that dominates all that need a frame; none if hardly a run avoids it.
fn frame_start(function: &Function, context: &mut Context<'_>, plan: &Plan) -> Option<Block> {
    let needs_frame = |block: Block| {
        function.insts(block).any(|inst| {
            let effects = function.effects(inst);
            effects.contains(OpcodeFlags::CALL) && !effects.contains(OpcodeFlags::RETURN)
                || function.operands(inst).iter().any(|operand| matches!(operand, Operand::Slot(_)))
        })
    };
    let start = prologue_block(function, context, function.layout(), needs_frame)?;
    (plan.line.block(start).frequency < (1.0 - LEAST_SHARE) * plan.line.blocks[0].frequency).then_some(start)
}

pub(crate) fn spare_early_exits(function: &Function, context: &mut Context<'_>, plan: &mut Plan, cutter: &mut Cutter) {
    let Some(start) = frame_start(function, context, plan) else { return };
    let (dominators, opening) = (context.analysis::<Dominators>(function), *plan.line.block(start));
    let is_live_at = |plan: &Plan, id, point| segment_at(plan.pieces.segments(id), point).is_some();
    let needs_saved_register = |&id: &PieceId| {
        let (piece, choices) = (plan.piece(id), plan.choices.of(plan.piece(id).class));
        let mut unsaved = choices.iter().filter(|choice| choice.callee_saved.is_empty());
        is_live_at(plan, id, opening.start)
            && unsaved.all(|choice| plan.matrix.meets_fixed(&plan.pieces, piece, choice))
    };
    let crossing: smallvec::SmallVec<[PieceId; MOST_CUTS]> =
        (0..plan.pieces.values.len()).map(PieceId::new).filter(needs_saved_register).take(MOST_CUTS + 1).collect();
    let inside = function.layout().iter().filter(|&&block| dominators.dominates(start, block));
    let mut joins =
        inside.flat_map(|&block| function.successors(block)).filter(|&&to| !dominators.dominates(start, to));
    if crossing.len() > MOST_CUTS
        || joins.any(|&join| crossing.iter().any(|&id| is_live_at(plan, id, plan.line.block(join).start)))
    {
        return;
    }
    plan.line.prologue_frequency = opening.frequency;
    for block in &mut plan.line.blocks {
        block.is_frameless = !dominators.dominates(start, block.block);
    }
    for id in crossing {
        cutter.begin();
        let [before, after] = [(); 2].map(|()| cutter.add_child(Stage::Assign));
        for block in &plan.line.blocks {
            cutter.cut(block.start, if block.is_frameless || block.block == start { before } else { after });
            if block.block == start {
                cutter.cut(block.first_gap(), after);
            }
        }
        if cutter.finish(plan, id) {
            context.record(transforms::SPARE_EARLY_EXIT, function, function.location(plan.inst_near(id)));
        }
    }
}
