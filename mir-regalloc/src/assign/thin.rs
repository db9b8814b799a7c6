//! Spills beforehand the lightest of the long values, if there are far more of them than registers.
//!
//! Trying a register takes time in a piece's length. With thousands of values live across one huge function that
//! would be quadratic, and nearly all of them end up on the stack anyway.

use std::cmp::Ordering;

use super::evict::LONG;
use crate::pieces::{PieceId, Place};
use crate::plan::Plan;

/// The long pieces of a class that stay could fill its registers so many times, and have so many points in any case.
const ALLOWANCE: (u64, u64) = (2, 1 << 23);

/// The pieces to spill.
pub(super) fn surplus(plan: &Plan) -> Vec<PieceId> {
    if plan.line.end() <= LONG {
        return Vec::new();
    }
    let is_long = |&id: &PieceId| plan.piece(id).size > LONG && plan.piece(id).place == Place::Open;
    let mut long = Vec::from_iter(plan.pieces.all.keys().filter(is_long));
    let heaviest_first = |&a: &PieceId, &b: &PieceId| -> Ordering {
        let (a, b) = (plan.piece(a), plan.piece(b));
        a.class.cmp(&b.class).then(b.weight.total_cmp(&a.weight))
    };
    long.sort_by(heaviest_first);
    let (mut class, mut total) = (None, 0);
    long.retain(|&id| {
        let piece = plan.piece(id);
        total = if class.replace(piece.class) == Some(piece.class) { total } else { 0 } + u64::from(piece.size);
        let room = plan.choices.of(piece.class).len() as u64 * u64::from(plan.line.end());
        total > ALLOWANCE.0 * room + ALLOWANCE.1
    });
    // In the order of the code, as their carriers are then placed in that order.
    long.sort_unstable();
    long
}
