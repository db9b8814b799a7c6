//! Taking a register from lighter pieces, which go back into the queue.

use std::ops::ControlFlow;

use super::hints::Hints;
use crate::pieces::{Piece, PieceId, Stage};
use crate::plan::Plan;

/// Among more rivals than this, one is almost surely too heavy.
const MAX_RIVALS: usize = 10;
/// Moving a piece costs time in its size, so one with more points than this gives way only to a clearly heavier one.
pub(super) const LONG: u32 = 4096;

#[derive(Default)]
pub(super) struct Evictor {
    next_cascade: u32,
    /// The pieces that were last evicted.
    pub(super) victims: Vec<PieceId>,
}

fn outweighs(piece: &Piece, rival: &Piece) -> bool {
    piece.weight > rival.weight * if rival.size > LONG { 1.1 } else { 1.0 }
}

impl Evictor {
    pub(super) fn begin_function(&mut self) {
        self.next_cascade = 1;
    }

    /// The choice whose tenants are cheapest to evict.
    pub(super) fn cheapest(&mut self, plan: &Plan, id: PieceId, hints: &Hints) -> Option<u16> {
        let mut bound = f32::INFINITY;
        if let Some(hint) = hints.places().find(|&place| self.cost(plan, id, place, false, bound).is_some()) {
            return Some(hint);
        }
        let mut best = None;
        for place in 0..plan.choices.of(plan.piece(id).class).len() as u16 {
            if let Some(cost) = self.cost(plan, id, place, false, bound) {
                (best, bound) = (Some(place), cost);
            }
        }
        best
    }

    /// Whether the tenants of a hinted register should make room, though another register is free.
    pub(super) fn can_clear_hint(&mut self, plan: &Plan, id: PieceId, place: u16) -> bool {
        plan.piece(id).stage != Stage::Carrier && self.cost(plan, id, place, true, f32::INFINITY).is_some()
    }

    /// The weight of the heaviest rival, if all can be evicted and it is below `bound`.
    fn cost(&mut self, plan: &Plan, id: PieceId, place: u16, is_for_hint: bool, bound: f32) -> Option<f32> {
        let (piece, choice) = (plan.piece(id), plan.choice(id, place));
        let cascade = if piece.cascade == 0 { self.next_cascade } else { piece.cascade };
        let mut cost = 0.0f32;
        self.victims.clear();
        let outcome = plan.matrix.visit_rivals(&plan.pieces, piece, choice, |other| {
            if self.victims.contains(&other) {
                return ControlFlow::Continue(());
            }
            self.victims.push(other);
            let rival = plan.piece(other);
            cost = cost.max(rival.weight);
            let gives_way = if is_for_hint {
                !rival.is_content && (outweighs(piece, rival) || rival.stage < Stage::Spill && rival.size <= LONG)
            } else {
                outweighs(piece, rival)
            };
            let is_allowed = gives_way && rival.cascade < cascade && self.victims.len() <= MAX_RIVALS;
            if rival.stage != Stage::Carrier && (piece.stage == Stage::Carrier || is_allowed) && cost < bound {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        });
        outcome.is_continue().then_some(cost)
    }

    /// Clears the choice at `place` for `id`.
    pub(super) fn evict(&mut self, plan: &mut Plan, id: PieceId, place: u16) {
        if plan.piece(id).cascade == 0 {
            plan.pieces.all[id].cascade = self.next_cascade;
            self.next_cascade += 1;
        }
        self.victims.clear();
        unassign_rivals(plan, id, place, &mut self.victims);
        for &victim in &self.victims {
            plan.pieces.all[victim].cascade = plan.piece(victim).cascade.max(plan.piece(id).cascade);
        }
    }
}

/// Takes their register from the pieces that keep `id` from the choice at `place`, and appends them to `victims`.
pub(super) fn unassign_rivals(plan: &mut Plan, id: PieceId, place: u16, victims: &mut Vec<PieceId>) {
    let first = victims.len();
    let _ = plan.matrix.visit_rivals(&plan.pieces, plan.piece(id), plan.choice(id, place), |rival| {
        if !victims[first..].contains(&rival) {
            victims.push(rival);
        }
        ControlFlow::Continue(())
    });
    victims[first..].iter().for_each(|&victim| plan.unassign(victim));
}
