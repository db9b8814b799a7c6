//! The greedy loop: long pieces first, each into a free register, or in place of lighter ones, or split, or spilled.

mod evict;
mod hints;
mod queue;
mod spill;
mod thin;

use std::cmp::Reverse;

use mir_core::{Context, Error, Function, Id, Transform};

use self::evict::Evictor;
use self::hints::Hints;
use self::queue::Queue;
use self::spill::Spiller;
use crate::pieces::{Mention, PieceId, Place, Stage};
use crate::plan::Plan;
use crate::split::{Cutter, Goal, LocalSplitter, RegionSplitter, spare_early_exits, split_blocks};
use crate::{SpillHooks, transforms};

/// A piece is split at most this often, which bounds the work on any one point of a value.
const MAX_DEPTH: u8 = 6;

/// What the loop reads beside the plan.
pub(crate) struct Job<'a, 'b> {
    pub(crate) function: &'a Function,
    pub(crate) context: &'a mut Context<'b>,
    pub(crate) hooks: &'a dyn SpillHooks,
    pub(crate) is_quick: bool,
}

impl Job<'_, '_> {
    fn allows(&self, transform: Transform) -> bool {
        !self.is_quick && self.context.allows(transform)
    }

    fn record(&mut self, transform: Transform, plan: &Plan, piece: PieceId) {
        self.context.record(transform, self.function, self.function.location(plan.inst_near(piece)));
    }
}

#[derive(Default)]
pub(crate) struct Assigner {
    queue: Queue,
    hints: Hints,
    evictor: Evictor,
    spiller: Spiller,
    cutter: Cutter,
    regions: RegionSplitter,
    locals: LocalSplitter,
}

impl Assigner {
    /// Leaves every mention in a piece that has a register or is on the stack.
    pub(crate) fn run(&mut self, plan: &mut Plan, job: &mut Job<'_, '_>) -> Result<(), Error> {
        if job.allows(transforms::SPARE_EARLY_EXIT) {
            spare_early_exits(job.function, job.context, plan, &mut self.cutter);
        }
        for id in if job.context.allows(transforms::THIN) { thin::surplus(plan) } else { Vec::new() } {
            job.record(transforms::THIN, plan, id);
            self.spiller.spill(plan, job, id);
        }
        self.queue.fill(plan);
        self.evictor.begin_function();
        self.regions.begin_function(plan);
        while let Some(id) = self.queue.pop() {
            if plan.piece(id).place == Place::Open {
                self.decide(plan, job, id)?;
            }
        }
        release_idle_pieces(plan);
        if job.allows(transforms::RECOLOUR) {
            self.hints.recolour(plan, job);
        }
        Ok(())
    }

    fn decide(&mut self, plan: &mut Plan, job: &mut Job<'_, '_>, id: PieceId) -> Result<(), Error> {
        let stage = plan.piece(id).stage;
        if stage != Stage::Carrier && plan.piece(id).depth > 0 && is_better_on_stack(plan, id) {
            plan.pieces.mark_spilled(id);
            return Ok(());
        }
        self.hints.collect(plan, job.function, id);
        let favourite = self.hints.places().next();
        let choice_count = plan.choices.of(plan.piece(id).class).len() as u16;
        let mut chosen = self.hints.places().chain(0..choice_count).find(|&place| plan.is_free(id, place));
        if let Some(free) = chosen {
            if let Some(favourite) = favourite
                && self.hints.places().all(|place| place != free)
                && job.allows(transforms::EVICT)
                && self.evictor.can_clear_hint(plan, id, favourite)
            {
                chosen = Some(favourite);
                self.evict(plan, job, id, favourite);
            } else if plan.matrix.needs_saving(plan.choice(id, free)) && self.spare_callee_saved(plan, job, id) {
                return Ok(());
            }
        } else if stage == Stage::Carrier || stage != Stage::Split && job.context.allows(transforms::EVICT) {
            chosen = self.evictor.cheapest(plan, id, &self.hints);
            if let Some(place) = chosen {
                self.evict(plan, job, id, place);
            }
        }
        if let Some(place) = chosen {
            plan.assign(id, place);
            plan.pieces.all[id].is_content = chosen == favourite;
            return Ok(());
        }
        match stage {
            Stage::Carrier => {
                self.spiller.rearrange_carriers(plan, job, id, &mut self.evictor.victims)?;
                self.evictor.victims.iter().for_each(|&victim| self.queue.push(plan, victim));
            }
            Stage::Assign if !job.is_quick => {
                plan.pieces.all[id].stage = Stage::Split;
                self.queue.push(plan, id);
            }
            Stage::Split | Stage::SplitBlocks if self.split(plan, job, id) => {}
            _ => self.spill(plan, job, id),
        }
        Ok(())
    }

    fn evict(&mut self, plan: &mut Plan, job: &mut Job<'_, '_>, id: PieceId, place: u16) {
        self.evictor.evict(plan, id, place);
        for &victim in &self.evictor.victims {
            if plan.piece(id).stage != Stage::Carrier {
                job.record(transforms::EVICT, plan, victim);
            }
            self.queue.push(plan, victim);
        }
    }

    /// Spills or splits a piece if that is cheaper than saving one more register.
    fn spare_callee_saved(&mut self, plan: &mut Plan, job: &mut Job<'_, '_>, id: PieceId) -> bool {
        let (piece, cost) = (plan.piece(id), job.hooks.callee_saved_cost() * plan.line.prologue_frequency);
        if piece.stage == Stage::Carrier || !job.allows(transforms::SPARE_CALLEE_SAVED) {
            return false;
        }
        if plan.pieces.mentions(id).iter().map(Mention::spill_cost).sum::<f32>() < cost {
            self.spill(plan, job, id);
        } else if piece.stage == Stage::Assign
            && piece.depth == 0
            && !plan.is_local(id)
            && self.regions.split(job.function, plan, &mut self.cutter, id, Goal::Undercut(cost))
        {
            self.queue_children(plan);
        } else {
            return false;
        }
        job.record(transforms::SPARE_CALLEE_SAVED, plan, id);
        true
    }

    fn split(&mut self, plan: &mut Plan, job: &mut Job<'_, '_>, id: PieceId) -> bool {
        use transforms::{SPLIT_BLOCKS, SPLIT_LOCAL, SPLIT_REGION};
        let (piece, cutter) = (*plan.piece(id), &mut self.cutter);
        let applied = if piece.depth >= MAX_DEPTH {
            None
        } else if plan.is_local(id) {
            (job.allows(SPLIT_LOCAL) && self.locals.split(plan, cutter, id)).then_some(SPLIT_LOCAL)
        } else if piece.stage == Stage::Split
            && job.allows(SPLIT_REGION)
            && self.regions.split(job.function, plan, cutter, id, Goal::Relieve)
        {
            Some(SPLIT_REGION)
        } else {
            (job.allows(SPLIT_BLOCKS) && split_blocks(plan, cutter, id)).then_some(SPLIT_BLOCKS)
        };
        let Some(transform) = applied else { return false };
        job.record(transform, plan, id);
        self.queue_children(plan);
        true
    }

    fn queue_children(&mut self, plan: &mut Plan) {
        // Children that go straight to the stack come first, as that changes what their neighbours want.
        self.cutter.made.sort_by_key(|&child| Reverse(plan.piece(child).stage));
        for &child in &self.cutter.made {
            if is_better_on_stack(plan, child) {
                plan.pieces.mark_spilled(child);
            } else {
                self.queue.push(plan, child);
            }
        }
    }

    fn spill(&mut self, plan: &mut Plan, job: &mut Job<'_, '_>, id: PieceId) {
        let first_carrier = plan.pieces.all.len();
        self.spiller.spill(plan, job, id);
        (first_carrier..plan.pieces.all.len()).for_each(|carrier| self.queue.push(plan, PieceId::new(carrier)));
    }
}

/// Whether no mention of the piece is served better by a register.
fn is_idle(plan: &Plan, id: PieceId) -> bool {
    !plan.pieces.mentions(id).iter().any(|mention| plan.pieces.wants_register(mention))
}

/// A value that is written once is stored once, so a leftover that only waits costs one reload instead of two moves.
fn is_better_on_stack(plan: &Plan, id: PieceId) -> bool {
    let waits = |mention: &Mention| mention.is_joint() || !plan.pieces.wants_register(mention);
    is_idle(plan, id)
        || plan.piece(id).stage == Stage::Spill
            && plan.pieces.value_of(id).definitions == 1
            && plan.pieces.mentions(id).iter().all(waits)
}

/// Moves to the stack the pieces whose neighbours have all ended up there.
fn release_idle_pieces(plan: &mut Plan) {
    for id in plan.pieces.all.keys().skip(plan.pieces.values.len()) {
        if plan.piece(id).register().is_some() && plan.piece(id).stage != Stage::Carrier && is_idle(plan, id) {
            plan.unassign(id);
            plan.pieces.mark_spilled(id);
        }
    }
}
