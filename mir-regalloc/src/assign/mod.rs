//! The greedy loop. It takes intervals from a queue, long ones first, and tries these for each, in order:
//!
//! 1. A free register, above all one that a copy suggests (`hints`).
//! 2. A register whose occupants are lighter. Those are evicted, and go back into the queue (`evict`).
//! 3. Waiting until all others have had their turn. The interference that it is then split around is close to final.
//! 4. Splitting (`crate::split`). The children go into the queue.
//! 5. Spilling, which leaves a tiny interval at each instruction that needs the value in a register (`spill`).
//!
//! Long intervals go first because short ones fit into the holes that they leave. Eviction corrects that order by
//! weight, so that a short, hot interval still gets its register.
//!
//! The loop ends: an interval's `Stage` only advances, splits nest at most `MAX_DEPTH` deep, and cascade numbers keep
//! evictions from going in circles.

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
use crate::candidates::CandidateIndex;
use crate::intervals::{Assignment, IntervalId, Stage};
use crate::matrix::Footprint;
use crate::occurrence::Occurrence;
use crate::plan::Plan;
use crate::split::{Goal, LocalSplitter, RegionSplitter, SplitEditor, spare_early_exits, split_blocks};
use crate::{SpillHooks, transforms};

/// An interval is split at most this often, which bounds the work on any one point of a value.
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

    fn record(&mut self, transform: Transform, plan: &Plan, interval: IntervalId) {
        self.context.record(transform, self.function, self.function.location(plan.inst_near(interval)));
    }
}

#[derive(Default)]
pub(crate) struct Assigner {
    queue: Queue,
    hints: Hints,
    /// That of the interval at hand.
    footprint: Footprint,
    evictor: Evictor,
    spiller: Spiller,
    editor: SplitEditor,
    regions: RegionSplitter,
    locals: LocalSplitter,
}

impl Assigner {
    /// Leaves every occurrence in an interval that has a register or is on the stack.
    pub(crate) fn run(&mut self, plan: &mut Plan, job: &mut Job<'_, '_>) -> Result<(), Error> {
        if job.allows(transforms::SPARE_EARLY_EXIT) {
            spare_early_exits(job.function, job.context, plan, &mut self.editor);
        }
        let surplus = if job.context.allows(transforms::THIN) { thin::surplus(plan) } else { Vec::new() };
        for id in surplus {
            job.record(transforms::THIN, plan, id);
            self.spiller.spill(plan, job, id);
        }
        self.queue.fill(plan);
        self.evictor.begin_function();
        self.regions.begin_function(plan);
        while let Some(id) = self.queue.pop() {
            if plan.interval(id).assignment == Assignment::Unassigned {
                self.decide(plan, job, id)?;
            }
        }
        release_idle_intervals(plan);
        if job.allows(transforms::RECOLOUR) {
            self.hints.recolour(plan, job);
        }
        Ok(())
    }

    /// Takes one step with the interval `id`: it is assigned, queued again, split or spilled.
    fn decide(&mut self, plan: &mut Plan, job: &mut Job<'_, '_>, id: IntervalId) -> Result<(), Error> {
        let stage = plan.interval(id).stage;
        // The neighbours of a child may have been spilled since it was queued.
        if stage != Stage::SpillTemp && plan.interval(id).depth > 0 && is_better_on_stack(plan, id) {
            plan.intervals.mark_spilled(id);
            return Ok(());
        }
        self.hints.collect(plan, job.function, id);
        let favourite = self.hints.indexes().next();
        self.footprint.measure(&plan.intervals, id);
        let mut chosen = plan.first_free(id, &self.footprint, self.hints.indexes());
        if let Some(free) = chosen {
            // A free register is not always the best: it may leave a copy, or need saving in the prologue.
            if let Some(favourite) = favourite
                && self.hints.indexes().all(|index| index != free)
                && job.allows(transforms::EVICT)
                && !plan.matrix.is_surely_fixed(&self.footprint, plan.candidate(id, favourite))
                && self.evictor.can_clear_hint(plan, id, favourite)
            {
                chosen = Some(favourite);
                self.evict(plan, job, id, favourite);
            } else if plan.matrix.needs_saving(plan.candidate(id, free)) && self.spare_callee_saved(plan, job, id) {
                return Ok(());
            }
        } else if stage == Stage::SpillTemp || stage != Stage::Split && job.context.allows(transforms::EVICT) {
            // An interval in the `Split` stage has just failed to evict, and would fail again.
            chosen = self.evictor.cheapest(plan, id, &self.footprint, &self.hints);
            if let Some(index) = chosen {
                self.evict(plan, job, id, index);
            }
        }
        if let Some(index) = chosen {
            plan.assign_measured(id, &self.footprint, index);
            plan.intervals.all[id].has_best_hint = chosen == favourite;
            return Ok(());
        }

        // No register is to be had for the interval as it stands.
        match stage {
            Stage::SpillTemp => {
                self.spiller.rearrange_temps(plan, job, id, &mut self.evictor.victims)?;
                self.evictor.victims.iter().for_each(|&victim| self.queue.push(plan, victim));
            }
            Stage::Assign if !job.is_quick => {
                plan.intervals.all[id].stage = Stage::Split;
                self.queue.push(plan, id);
            }
            Stage::Split | Stage::SplitBlocks if self.split(plan, job, id) => {}
            _ => self.spill(plan, job, id),
        }
        Ok(())
    }

    fn evict(&mut self, plan: &mut Plan, job: &mut Job<'_, '_>, id: IntervalId, index: CandidateIndex) {
        self.evictor.evict(plan, id, index);
        for &victim in &self.evictor.victims {
            if plan.interval(id).stage != Stage::SpillTemp {
                job.record(transforms::EVICT, plan, victim);
            }
            self.queue.push(plan, victim);
        }
    }

    /// Spills or splits an interval if that is cheaper than saving one more register.
    fn spare_callee_saved(&mut self, plan: &mut Plan, job: &mut Job<'_, '_>, id: IntervalId) -> bool {
        let interval = plan.interval(id);
        let cost = job.hooks.callee_saved_cost() * plan.numbering.prologue_frequency;
        if interval.stage == Stage::SpillTemp || !job.allows(transforms::SPARE_CALLEE_SAVED) {
            return false;
        }
        if plan.intervals.occurrences(id).iter().map(Occurrence::spill_cost).sum::<f32>() < cost {
            self.spill(plan, job, id);
        } else if interval.stage == Stage::Assign
            && interval.depth == 0
            && !plan.is_local(id)
            && self.regions.split(job.function, plan, &mut self.editor, id, Goal::AvoidCalleeSaved(cost))
        {
            self.queue_children(plan);
        } else {
            return false;
        }
        job.record(transforms::SPARE_CALLEE_SAVED, plan, id);
        true
    }

    /// Tries the kinds of split that suit the interval, and tells whether one was made.
    fn split(&mut self, plan: &mut Plan, job: &mut Job<'_, '_>, id: IntervalId) -> bool {
        use transforms::{SPLIT_BLOCKS, SPLIT_LOCAL, SPLIT_REGION};
        let (interval, editor) = (*plan.interval(id), &mut self.editor);
        let applied = if interval.depth >= MAX_DEPTH {
            None
        } else if plan.is_local(id) {
            (job.allows(SPLIT_LOCAL) && self.locals.split(plan, editor, id)).then_some(SPLIT_LOCAL)
        } else if interval.stage == Stage::Split
            && job.allows(SPLIT_REGION)
            && self.regions.split(job.function, plan, editor, id, Goal::AvoidSpill)
        {
            Some(SPLIT_REGION)
        } else {
            (job.allows(SPLIT_BLOCKS) && split_blocks(plan, editor, id)).then_some(SPLIT_BLOCKS)
        };
        let Some(transform) = applied else { return false };
        job.record(transform, plan, id);
        self.queue_children(plan);
        true
    }

    fn queue_children(&mut self, plan: &mut Plan) {
        // Children that go straight to the stack come first, as that changes what their neighbours want.
        self.editor.made.sort_by_key(|&child| Reverse(plan.interval(child).stage));
        for &child in &self.editor.made {
            if is_better_on_stack(plan, child) {
                plan.intervals.mark_spilled(child);
            } else {
                self.queue.push(plan, child);
            }
        }
    }

    /// Spills the interval and queues its spill temporaries.
    fn spill(&mut self, plan: &mut Plan, job: &mut Job<'_, '_>, id: IntervalId) {
        let first_temp = plan.intervals.all.len();
        self.spiller.spill(plan, job, id);
        (first_temp..plan.intervals.all.len()).for_each(|temp| self.queue.push(plan, IntervalId::new(temp)));
    }
}

/// Whether no occurrence of the interval is served better by a register.
fn is_idle(plan: &Plan, id: IntervalId) -> bool {
    !plan.intervals.occurrences(id).iter().any(|occurrence| plan.intervals.wants_register(occurrence))
}

/// Whether a child of a split would gain nothing from a register.
///
/// A value that is written once is stored once. So a remainder that only connects two other intervals costs one reload
/// on the stack, and up to two copies in a register.
fn is_better_on_stack(plan: &Plan, id: IntervalId) -> bool {
    let only_connects =
        |occurrence: &Occurrence| occurrence.is_split_copy() || !plan.intervals.wants_register(occurrence);
    is_idle(plan, id)
        || plan.interval(id).stage == Stage::Spill
            && plan.intervals.value_of(id).definitions == 1
            && plan.intervals.occurrences(id).iter().all(only_connects)
}

/// Moves to the stack the intervals whose neighbours have all ended up there.
fn release_idle_intervals(plan: &mut Plan) {
    // The first intervals are the whole values, which have no neighbours.
    for id in plan.intervals.all.keys().skip(plan.intervals.values.len()) {
        if plan.interval(id).register().is_some() && plan.interval(id).stage != Stage::SpillTemp && is_idle(plan, id) {
            plan.unassign(id);
            plan.intervals.mark_spilled(id);
        }
    }
}
