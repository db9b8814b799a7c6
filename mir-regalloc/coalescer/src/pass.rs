//! The coalescer's work list. It needs resolved ties, and keeps the live intervals current.

use std::sync::Arc;

use mir_core::{
    Commute, Context, Error, Function, Inst, Opcode, Operand, Pass, Properties, Reg, RegFlags, Transform, UnitSet, VReg,
};
use mir_liveness::Liveness;

use crate::CoalescerHooks;
use crate::cleanup::{DEAD, IDENTITY, UNDEFINED};
use crate::join::{CROSS_CLASS, JOIN, SAME_VALUE};
use crate::lanes::SUBREGISTER;
use crate::remake::REMATERIALISE;
use crate::rescue::{COMMUTE, EXTEND, HOIST};
use crate::reserved::RESERVED;
use crate::work::{Move, State, Status, Work};

/// How often a copy is tried. Ranges shrink between the rounds, which lets a few more joins succeed.
const ROUNDS: usize = 3;
/// The steps that refused joins and the rewriting of large ranges may take, for each instruction and in any case.
const BUDGET: (usize, usize) = (32, 1 << 16);

struct NoHooks;

impl Commute for NoHooks {}
impl CoalescerHooks for NoHooks {}

/// The pass that removes copies. It leaves a function that is not to be optimised as it is.
pub struct Coalescer {
    hooks: Arc<dyn CoalescerHooks>,
    state: State,
    /// Each copy, after the number by which the more urgent sorts first.
    queue: Vec<(u32, Inst)>,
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
    /// Indexes the function, and lists its copies, hottest first.
    fn survey(&mut self, queue: &mut Vec<(u32, Inst)>) {
        let (function, state) = (&*self.function, &mut *self.state);
        state.ranges.reset(function.vreg_count());
        state.occurrences.reset(function.vreg_count());
        state.status.reset(function.vreg_count(), Status::default());
        state.debug.reset(function, &state.ranges.live);
        state.drifted.clear();
        state.refused_copies.clear();
        state.reserved_writes.clear();
        state.has_implicit_defs = false;
        state.reserved = function.reserved_units();
        state.budget = BUDGET.0 * state.ranges.live.indexes().ordinal(state.ranges.live.indexes().end()) + BUDGET.1;
        queue.clear();
        for &block in function.layout() {
            // If all its copies go, so does the jump of a block that has nothing else.
            let is_edge =
                function.insts(block).all(|inst| matches!(function.opcode(inst), Opcode::COPY | Opcode::JUMP));
            let urgency = !(function.block(block).frequency * if is_edge { 2.0 } else { 1.0 }).to_bits();
            for inst in function.insts(block) {
                for (index, operand) in function.operands(inst).iter().enumerate() {
                    let (written, is_early) = match *operand {
                        Operand::Reg(operand) => match operand.reg {
                            Reg::Virtual(vreg) => {
                                state.occurrences.add(vreg, inst, index);
                                continue;
                            }
                            Reg::Physical(reg) if operand.is_def() => {
                                (self.registers.unit_set(reg), operand.flags.contains(RegFlags::EARLY_CLOBBER))
                            }
                            Reg::Physical(_) => continue,
                        },
                        Operand::Clobbers(set) => (self.registers.clobber_sets()[set].whole_or_part(), false),
                        _ => continue,
                    };
                    if written.intersects(state.reserved) {
                        note_write(state, inst, written, is_early);
                    }
                }
                state.has_implicit_defs |= function.opcode(inst) == Opcode::IMPLICIT_DEF;
                if function.opcode(inst) == Opcode::COPY {
                    queue.push((urgency, inst));
                }
            }
        }
        queue.sort_by_key(|&(urgency, _)| urgency);
    }

    /// Tries each way to be rid of `inst`, and tells whether there is nothing to try again.
    fn visit(&mut self, inst: Inst) -> bool {
        let Some(copy) = Move::of(self.function, inst).filter(|_| self.function.is_placed(inst)) else { return true };
        if self.remove_dead(copy) || self.remove_undefined(copy) || !copy.from.reads() {
            return true;
        }
        let Some((to, from)) = copy.vregs() else {
            _ = self.join_reserved(copy) || self.rematerialise(copy);
            return true;
        };
        if to == from {
            return self.remove_identity(copy, to) || self.rematerialise(copy);
        }
        if self.may_be_revived(to) || self.may_be_revived(from) {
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

#[cold]
fn note_write(state: &mut State, inst: Inst, units: UnitSet, is_early: bool) {
    let (point, writes) = (state.ranges.point(inst), &mut state.reserved_writes);
    let point = if is_early { point.early() } else { point.register() };
    writes.insert(writes.partition_point(|write| write.0 <= point), (point, units));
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
            EXTEND,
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
        work.state.refused_copies.extend(self.queue.iter().map(|&(_, copy)| copy));
        for _ in 0..ROUNDS {
            self.copies.clear();
            std::mem::swap(&mut self.copies, &mut work.state.refused_copies);
            for &copy in &self.copies {
                if !work.visit(copy) {
                    work.state.refused_copies.push(copy);
                }
            }
            let is_changed = !work.state.drifted.is_empty();
            work.clean_up(&mut self.batch, &mut self.copies);
            if !is_changed {
                break;
            }
        }
        let mut live = std::mem::take(&mut self.state.ranges.live);
        self.state.debug.finish(function);
        live.renumber(function);
        context.put_back(function, live);
        Ok(())
    }
}
