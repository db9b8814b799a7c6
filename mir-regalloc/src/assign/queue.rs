//! The order in which pieces get their turn.

use std::collections::BinaryHeap;

use mir_core::Id;

use crate::line::STEP;
use crate::pieces::{Partner, PieceId, Stage};
use crate::plan::Plan;

/// Gives out the piece of highest priority, and of those the oldest.
#[derive(Default)]
pub(super) struct Queue {
    /// The first pieces, ascending.
    sorted: Vec<u64>,
    heap: BinaryHeap<u64>,
}

fn key(plan: &Plan, id: PieceId) -> u64 {
    const AMOUNT_BITS: u32 = 27;
    const MOST: u32 = (1 << AMOUNT_BITS) - 1;
    let piece = plan.piece(id);
    let priority = match piece.stage {
        Stage::Carrier => u32::MAX - 16 + u32::from(piece.lane_count),
        Stage::Split => piece.size.min(MOST),
        _ => {
            // Short local pieces go in the order of the code, which colours a block as well as can be.
            let is_short = piece.size <= 2 * STEP * plan.choices.of(piece.class).len() as u32;
            let is_local = piece.stage == Stage::Assign && is_short && plan.is_local(id);
            let amount = if is_local { plan.line.end() - plan.pieces.hull(id).start } else { piece.size };
            let is_hinted = plan.pieces.mentions(id).iter().any(|mention| match mention.partner {
                Partner::Fixed(register) => plan.choices.place_of(piece.class, register).is_some(),
                _ => false,
            });
            let rank = 8 | u32::from(piece.lane_count > 1) << 2 | u32::from(is_hinted) << 1 | u32::from(!is_local);
            rank << AMOUNT_BITS | amount.min(MOST)
        }
    };
    u64::from(priority) << 32 | u64::from(!(id.index() as u32))
}

impl Queue {
    pub(super) fn fill(&mut self, plan: &Plan) {
        self.heap.clear();
        self.sorted.clear();
        self.sorted.extend(plan.pieces.all.keys().map(|id| key(plan, id)));
        self.sorted.sort_unstable();
    }

    pub(super) fn push(&mut self, plan: &Plan, id: PieceId) {
        self.heap.push(key(plan, id));
    }

    pub(super) fn pop(&mut self) -> Option<PieceId> {
        let key = if self.heap.peek() > self.sorted.last() { self.heap.pop() } else { self.sorted.pop() }?;
        Some(PieceId::new(!(key as u32) as usize))
    }
}
