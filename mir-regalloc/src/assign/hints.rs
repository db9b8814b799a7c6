//! The registers that would make a piece's copies and joints vanish.

use mir_core::{Function, IdMap, PReg};

use super::Job;
use crate::pieces::{Mention, Partner, PieceId, Place};
use crate::plan::Plan;
use crate::transforms;

#[derive(Default)]
pub(super) struct Hints {
    /// Places among the choices of the class, each with the frequency of the moves that it saves; the best first.
    ranked: Vec<(u16, f32)>,
    pending: Vec<PieceId>,
    visitor_for_piece: IdMap<PieceId, Option<PieceId>>,
}

/// The register that `id` would need for the copy or joint at `mention` to do nothing.
#[inline(always)]
fn wanted(plan: &Plan, function: &Function, id: PieceId, mention: &Mention) -> Option<PReg> {
    let other = match mention.partner {
        Partner::None => return None,
        Partner::Fixed(register) => register,
        Partner::Mention(other) => plan.pieces.owner(other).register()?,
    };
    let registers = function.isa().registers();
    if registers.unit_set(other).intersects(registers.callee_saved())
        && plan.line.block_at(plan.pieces.hull(id).start).is_frameless
    {
        return None;
    }
    let part = registers.sub_register(other, mention.subs[1])?;
    if mention.subs[0].is_whole() {
        Some(part)
    } else {
        registers.super_register(part, mention.subs[0], plan.piece(id).class)
    }
}

impl Hints {
    #[inline]
    pub(super) fn collect(&mut self, plan: &Plan, function: &Function, id: PieceId) {
        self.ranked.clear();
        let class = plan.piece(id).class;
        for mention in plan.pieces.mentions(id) {
            let register = wanted(plan, function, id, mention);
            let Some(place) = register.and_then(|register| plan.choices.place_of(class, register)) else { continue };
            match self.ranked.iter_mut().find(|known| known.0 == place) {
                Some(known) => known.1 += mention.frequency,
                None => self.ranked.push((place, mention.frequency)),
            }
        }
        if self.ranked.len() > 1 {
            self.ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        }
    }

    pub(super) fn places(&self) -> impl Iterator<Item = u16> {
        self.ranked.iter().map(|hint| hint.0)
    }

    fn gain(&self, place: u16) -> f32 {
        self.ranked.iter().find(|hint| hint.0 == place).map_or(0.0, |hint| hint.1)
    }

    /// Evictions and splits free registers after others were placed. From each piece that has a move left, this
    /// spreads a register along copies and joints for as long as it is free and no more is moved than before.
    pub(super) fn recolour(&mut self, plan: &mut Plan, job: &mut Job<'_, '_>) {
        self.visitor_for_piece.reset(plan.pieces.all.len(), None);
        let mut budget = 8 * (plan.pieces.piece_for_mention.len() + plan.pieces.segment_pool.len());
        for id in plan.pieces.all.keys() {
            let Some(own) = plan.piece(id).register() else { continue };
            let mentions = plan.pieces.mentions(id).iter();
            let hints =
                mentions.filter_map(|mention| Some((wanted(plan, job.function, id, mention)?, mention.frequency)));
            let Some((best, _)) = hints.filter(|hint| hint.0 != own).max_by(|a, b| a.1.total_cmp(&b.1)) else {
                continue;
            };
            self.pending.clear();
            self.pending.push(id);
            self.visitor_for_piece[id] = Some(id);
            while let Some(piece) = self.pending.pop() {
                let work = plan.pieces.mentions(piece).len() + plan.pieces.segments(piece).len();
                let Some(left) = budget.checked_sub(work) else { return };
                budget = left;
                if self.try_move(plan, job, piece, best) {
                    self.push_partners(plan, piece, id);
                }
            }
        }
    }

    fn try_move(&mut self, plan: &mut Plan, job: &mut Job<'_, '_>, id: PieceId, register: PReg) -> bool {
        let piece = plan.piece(id);
        let (Place::Register(_, old), Some(new)) = (piece.place, plan.choices.place_of(piece.class, register)) else {
            return false;
        };
        let is_frameless = plan.line.block_at(plan.pieces.hull(id).start).is_frameless;
        if old == new
            || is_frameless && !plan.choice(id, new).callee_saved.is_empty()
            || plan.matrix.needs_saving(plan.choice(id, new))
            || !plan.is_free(id, new)
        {
            return false;
        }
        self.collect(plan, job.function, id);
        if self.gain(new) < self.gain(old) {
            return false;
        }
        plan.unassign(id);
        plan.assign(id, new);
        job.record(transforms::RECOLOUR, plan, id);
        true
    }

    fn push_partners(&mut self, plan: &Plan, id: PieceId, visitor: PieceId) {
        for mention in plan.pieces.mentions(id) {
            let Partner::Mention(other) = mention.partner else { continue };
            let partner = plan.pieces.piece_for_mention[other as usize];
            if self.visitor_for_piece[partner].replace(visitor) != Some(visitor) {
                self.pending.push(partner);
            }
        }
    }
}
