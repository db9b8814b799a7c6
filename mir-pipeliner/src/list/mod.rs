//! The list scheduler: orders the instructions of a block, cycle by cycle, on the pipeliner's model.
//!
//! It needs selected SSA form. Calls, side effects and allocatable physical registers stay where they are, and divide
//! a block into regions. `region` finds the dependences within one, and `arrange` picks an order that keeps them all.
//!
//! A loop of one block is judged in the steady state, where a pass also waits for the one before. No one priority is
//! best for that, so a few orders are simulated and the fastest is kept. The pipeliner uses the same figure to compare
//! a loop with its kernels.

mod arrange;
mod chain;
mod clock;
mod pressure;
mod region;
mod simulate;

use std::sync::Arc;

use mir_core::{
    Block, Context, Error, Function, FunctionFlags, Inst, Opcode, OpcodeFlags, Operand, Pass, Position, Properties,
    Residents, Transform,
};

use crate::model::FREE;
use crate::{Issue, Model, PipelinerHooks};
use arrange::{ItemState, Priority};
use clock::Clock;
use pressure::Pressure;
use region::Region;
use simulate::Simulator;

const REORDER: Transform = Transform::new("schedule-blocks.reorder", "blocks reordered");
/// A block that runs less often than this is not worth the time.
const RARE: f32 = 0.25;
/// A run of fewer instructions, terminators apart, leaves too little choice.
const MIN_REGION: usize = 4;
/// The most instructions in a region, unless it is a whole loop.
const MAX_REGION: usize = 64;
/// The most instructions in a loop that is scheduled as a whole.
const MAX_LOOP: usize = 256;
/// The results that may be computed ahead of their turn, in an ordinary block and in a kernel.
const REACH: usize = 10;
const KERNEL_REACH: usize = 3;
/// No such limit, so that only the registers hold results back.
const ANY_REACH: usize = usize::MAX;
/// No further order is tried once a loop takes only this many times the cycles that it needs to issue.
const GOOD_ENOUGH: f64 = 1.15;
/// The instructions, such as stores, that can fill the wait between a kernel's comparison and its branch.
const BRANCH_FILLERS: usize = 2;

/// The pass `schedule-blocks`. On a processor that issues out of order it touches only loops of one block.
pub struct BlockScheduler {
    hooks: Arc<dyn PipelinerHooks>,
    model: Arc<Model>,
    insts: Vec<Inst>,
    region: Region,
    pressure: Pressure,
    clock: Clock,
    simulator: Simulator,
    states: Vec<ItemState>,
    /// The items whose inputs are all scheduled, in order of rank.
    candidates: Vec<usize>,
    /// The order that was arranged last.
    order: Vec<usize>,
    best: Vec<usize>,
}

impl BlockScheduler {
    /// The pass for that target and processor.
    pub fn new(hooks: Arc<dyn PipelinerHooks>, model: Arc<Model>) -> Self {
        let (insts, region, pressure, clock, simulator, states, candidates, order, best) = Default::default();
        Self { hooks, model, insts, region, pressure, clock, simulator, states, candidates, order, best }
    }

    /// The cycles for each pass through the loop `block` in the best order found, which it keeps in `self.best`.
    pub(crate) fn loop_cycles(&mut self, function: &Function, block: Block) -> f64 {
        self.insts.clear();
        self.insts.extend(function.insts(block).filter(|&inst| function.opcode(inst) != Opcode::PHI));
        self.region.build(function, &*self.hooks, &self.model, &self.insts, true);
        self.pressure.count(function, block, &self.insts);
        self.best.clear();
        self.best.extend(0..self.insts.len());
        let mut least =
            self.simulator.cycles(&self.model, &self.region, &self.best) + self.pressure.cost(&self.model, &self.best);
        let hints = function.block(block).loop_hints;
        let variants: &[_] = match (hints.is_kernel, self.model.kind) {
            // A few iterations are not worth a choice.
            (false, _) if hints.is_remainder => &[(Priority::Height, REACH)],
            (true, Issue::InOrder) => &[
                (Priority::Place, KERNEL_REACH),
                (Priority::PlaceSaving(BRANCH_FILLERS), KERNEL_REACH),
                (Priority::Place, ANY_REACH),
                (Priority::Height, ANY_REACH),
                (Priority::Latency, ANY_REACH),
            ],
            // Another order would only lengthen lifetimes that the schedule has counted.
            (true, _) => &[],
            (false, Issue::InOrder) => {
                &[(Priority::Height, ANY_REACH), (Priority::Place, REACH), (Priority::Latency, ANY_REACH)]
            }
            (false, _) => &[(Priority::Height, REACH), (Priority::Place, REACH)],
        };
        let slots: u32 = self
            .region
            .items
            .iter()
            .filter(|item| item.class != FREE)
            .map(|item| self.model.classes[item.class].slots)
            .sum();
        let good_enough = GOOD_ENOUGH * f64::from(slots) / f64::from(self.model.issue_width());
        for &(priority, reach) in variants {
            if least <= good_enough {
                break;
            }
            self.arrange(priority, reach);
            if self.order == self.best {
                continue;
            }
            let cycles = self.simulator.cycles(&self.model, &self.region, &self.order)
                + self.pressure.cost(&self.model, &self.order);
            if cycles < least {
                least = cycles;
                std::mem::swap(&mut self.best, &mut self.order);
            }
        }
        least
    }

    /// Puts the loop `block` into the best order found, and returns its cycles for each pass.
    pub(crate) fn schedule_loop(&mut self, function: &mut Function, block: Block) -> f64 {
        let cycles = self.loop_cycles(function, block);
        self.apply(function);
        cycles
    }

    /// Moves the region's instructions into the order `self.best`, and returns whether that changed anything.
    fn apply(&self, function: &mut Function) -> bool {
        let order = &self.best[..self.region.movable];
        if order.is_sorted() {
            return false;
        }
        let end = function.next_inst(self.insts[order.len() - 1]).expect("a terminator follows");
        order.iter().for_each(|&index| function.place(self.insts[index], Position::Before(end)));
        true
    }

    /// Returns whether the order of `block` changed.
    fn schedule_block(&mut self, function: &mut Function, block: Block) -> bool {
        let body = function.insts_reversed(block).skip_while(|&inst| function.is_terminator(inst));
        if body.take_while(|&inst| function.opcode(inst) != Opcode::PHI).nth(MIN_REGION - 1).is_none() {
            return false;
        }
        if function.successors(block).contains(&block)
            && function.block(block).frequency >= 1.0
            && function.insts(block).nth(MAX_LOOP).is_none()
            && function.insts(block).all(|inst| function.opcode(inst) == Opcode::PHI || !is_barrier(function, inst))
        {
            self.loop_cycles(function, block);
            return self.apply(function);
        }
        // A core that issues out of order reorders straight-line code by itself.
        let mut next = function.first_inst(block).filter(|_| self.model.kind != Issue::OutOfOrder);
        let mut changed = false;
        while next.is_some() {
            self.insts.clear();
            while let Some(inst) = next.filter(|_| self.insts.len() < MAX_REGION) {
                next = function.next_inst(inst);
                if is_barrier(function, inst) {
                    break;
                }
                self.insts.push(inst);
            }
            if self.insts.get(MIN_REGION - 1).is_some_and(|&inst| !function.is_terminator(inst)) {
                self.region.build(function, &*self.hooks, &self.model, &self.insts, false);
                self.pressure.clear();
                self.arrange(Priority::Height, REACH);
                std::mem::swap(&mut self.best, &mut self.order);
                changed |= self.apply(function);
            }
        }
        changed
    }
}

/// Whether nothing may move across `inst`. One that names an allocatable register is part of a call or of a fixed
/// sequence, and that register must stay live only briefly.
fn is_barrier(function: &Function, inst: Inst) -> bool {
    let registers = function.isa().registers();
    let is_pinned = |operand: &Operand| match *operand {
        Operand::Clobbers(_) => true,
        _ => operand.preg().is_some_and(|register| registers.unit_set(register).intersects(registers.allocatable())),
    };
    let fixed =
        OpcodeFlags::CALL | OpcodeFlags::SIDE_EFFECTS | OpcodeFlags::RESERVES | OpcodeFlags::STORES_CONDITIONALLY;
    matches!(function.opcode(inst), Opcode::PHI | Opcode::INLINE_ASM)
        || function.effects(inst).intersects(fixed)
        || function.operands(inst).iter().any(is_pinned)
}

impl Pass for BlockScheduler {
    fn name(&self) -> &'static str {
        "schedule-blocks"
    }

    fn is_optional(&self) -> bool {
        true
    }

    fn requires(&self) -> Properties {
        Properties::SSA | Properties::SELECTED
    }

    fn transforms(&self) -> &'static [Transform] {
        &[REORDER]
    }

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        if function.attributes.flags.contains(FunctionFlags::STRICT_FLOAT) || !context.allows(REORDER) {
            return Ok(());
        }
        let residents = Residents::of(function);
        for place in 0..function.layout().len() {
            let block = function.layout()[place];
            let info = function.block(block);
            let old: Option<Vec<Inst>> = residents.as_ref().map(|_| function.insts(block).collect());
            if !info.loop_hints.is_kernel && info.frequency >= RARE && self.schedule_block(function, block) {
                if let Some((residents, old)) = residents.as_ref().zip(old) {
                    residents.hide_at_passed_stores(function, block, &old);
                }
                context.record(
                    REORDER,
                    function,
                    function.last_inst(block).map(|last| function.location(last)).unwrap_or_default(),
                );
            }
        }
        Ok(())
    }
}
