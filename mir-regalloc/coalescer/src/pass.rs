//! The coalescer's work list. It needs resolved ties, and keeps the live intervals current.
//!
//! Copies are taken hottest first, since one join can make another impossible. For each, `visit` tries to give both
//! sides one register (`join`, `lanes`, `reserved`). If they interfere, it tries to be rid of the copy in another way
//! (`rematerialise`, `extend_back`, `commute`, `hoist`).
//!
//! Within a round, ranges may be longer than they need be, which can refuse a join but never allow a wrong one.
//! `cleanup` makes them exact after each round, and the refused copies are then tried again.

use std::cmp::Reverse;
use std::sync::Arc;

use mir_core::{Commute, Context, Error, Function, Inst, Opcode, OpcodeFlags, Pass, Properties, Transform, VReg};
use mir_liveness::Liveness;

use crate::CoalescerHooks;
use crate::cleanup::{DEAD, IDENTITY, UNDEFINED};
use crate::commute::COMMUTE;
use crate::extend_back::EXTEND_BACK;
use crate::hoist::HOIST;
use crate::join::{CROSS_CLASS, JOIN, SAME_VALUE};
use crate::lanes::SUBREGISTER;
use crate::rematerialise::REMATERIALISE;
use crate::reserved::RESERVED;
use crate::work::{CopyInst, State, Status, Work};

/// How often a copy is tried. Ranges shrink between the rounds, which lets a few more joins succeed.
const MAX_ROUNDS: usize = 3;
/// The steps that refused joins and the rewriting of large ranges may take: this many, and some more for each
/// instruction of the function.
const BASE_BUDGET: usize = 1 << 16;
const BUDGET_PER_INST: usize = 32;
/// The copies of a block that has nothing else count this much more: if they all go, so does its jump.
const EDGE_BLOCK_WEIGHT: f32 = 2.0;

struct QueuedCopy {
    /// Sorts the hottest first. The bits of frequencies, which are not negative, are ordered as their values are.
    urgency: Reverse<u32>,
    inst: Inst,
}

struct NoHooks;

impl Commute for NoHooks {}
impl CoalescerHooks for NoHooks {}

/// The pass that removes copies. It leaves a function that is not to be optimised as it is.
pub struct Coalescer {
    hooks: Arc<dyn CoalescerHooks>,
    state: State,
    queue: Vec<QueuedCopy>,
    copies: Vec<Inst>,
    batch: Vec<VReg>,
}

impl Default for Coalescer {
    /// The pass for a target that has only its instruction table.
    fn default() -> Self {
        Self::new(Arc::new(NoHooks))
    }
}

impl Coalescer {
    /// The pass for a target with these hooks.
    pub fn new(hooks: Arc<dyn CoalescerHooks>) -> Self {
        Self { hooks, state: State::default(), queue: Vec::new(), copies: Vec::new(), batch: Vec::new() }
    }
}

impl Work<'_, '_> {
    /// Lists the copies, hottest first.
    fn survey(&mut self, queue: &mut Vec<QueuedCopy>) {
        let (function, state) = (&*self.function, &mut *self.state);
        state.ranges.reset();
        state.status.reset(function.vreg_count(), Status::default());
        state.debug.reset(function, &state.ranges.live);
        state.stale.clear();
        state.refused_copies.clear();
        state.hoists_for_block.clear();
        state.has_listed_reserved_writes = false;
        state.has_implicit_defs = false;
        state.reserved = function.reserved_units();
        queue.clear();
        let mut inst_count = 0;
        for &block in function.layout() {
            let is_edge =
                function.insts(block).all(|inst| matches!(function.opcode(inst), Opcode::COPY | Opcode::JUMP));
            let weight = if is_edge { EDGE_BLOCK_WEIGHT } else { 1.0 };
            let urgency = Reverse((function.block(block).frequency * weight).to_bits());
            for inst in function.insts(block) {
                inst_count += 1;
                match function.opcode(inst) {
                    Opcode::COPY => {
                        queue.push(QueuedCopy { urgency, inst });
                        if let [to, from, ..] = function.operands(inst)
                            && let (Some(to), Some(from)) = (to.vreg(), from.vreg())
                        {
                            state.status[to].may_be_cheap = true;
                            state.status[from].may_be_cheap = true;
                        }
                    }
                    Opcode::IMPLICIT_DEF => state.has_implicit_defs = true,
                    _ if function.effects(inst).contains(OpcodeFlags::REMATERIALISABLE) => {
                        function.results(inst).for_each(|result| state.status[result].may_be_cheap = true);
                    }
                    _ => {}
                }
            }
        }
        state.budget = BASE_BUDGET + BUDGET_PER_INST * (inst_count + function.layout().len());
        queue.sort_by_key(|copy| copy.urgency);
    }

    /// Tries each way to be rid of `inst`, and tells whether there is nothing to try again.
    fn visit(&mut self, inst: Inst) -> bool {
        let Some(copy) = CopyInst::of(self.function, inst).filter(|_| self.function.is_placed(inst)) else {
            return true;
        };
        if self.remove_dead(copy) || self.remove_undefined(copy) || !copy.from.reads() {
            return true;
        }
        let Some((to, from)) = copy.vregs() else {
            // Other copies from and to physical registers stay, as hints for the allocator.
            _ = self.join_reserved(copy) || self.rematerialise(copy);
            return true;
        };
        if to == from {
            return self.remove_identity(copy, to) || self.rematerialise(copy);
        }
        if self.is_live_across_setjmp(to) || self.is_live_across_setjmp(from) {
            return self.rematerialise(copy);
        }
        let may_join = self.context.allows(JOIN);
        if self.lane_count(to) > 1 || self.lane_count(from) > 1 {
            return may_join && self.join_lanes(copy) || self.rematerialise(copy);
        }
        may_join && self.join(copy, to, from)
            || self.rematerialise(copy)
            || self.extend_back(copy, to, from)
            || self.commute_definition(copy, to, from)
            || self.hoist(copy, to, from)
    }
}

impl Pass for Coalescer {
    fn name(&self) -> &'static str {
        "coalesce"
    }

    fn is_optional(&self) -> bool {
        true
    }

    fn requires(&self) -> Properties {
        Properties::SELECTED | Properties::NO_PHIS | Properties::TIES_RESOLVED
    }

    fn breaks(&self) -> Properties {
        Properties::SSA
    }

    fn transforms(&self) -> &'static [Transform] {
        &[
            JOIN,
            SAME_VALUE,
            CROSS_CLASS,
            SUBREGISTER,
            RESERVED,
            DEAD,
            UNDEFINED,
            IDENTITY,
            REMATERIALISE,
            EXTEND_BACK,
            COMMUTE,
            HOIST,
        ]
    }

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        self.state.ranges.live = context.take::<Liveness>(function);
        let isa = function.isa().clone();
        let mut work =
            Work { function, context, registers: isa.registers(), hooks: &*self.hooks, state: &mut self.state };
        work.survey(&mut self.queue);
        work.state.refused_copies.extend(self.queue.iter().map(|copy| copy.inst));
        for _ in 0..MAX_ROUNDS {
            self.copies.clear();
            std::mem::swap(&mut self.copies, &mut work.state.refused_copies);
            for &copy in &self.copies {
                if !work.visit(copy) {
                    work.state.refused_copies.push(copy);
                }
            }
            let is_changed = !work.state.stale.is_empty();
            work.clean_up(&mut self.batch, &mut self.copies);
            if !is_changed {
                break;
            }
        }
        let live = std::mem::take(&mut self.state.ranges.live);
        self.state.debug.finish(function);
        context.put_back(function, live);
        Ok(())
    }
}
