//! The list scheduler: orders the instructions of a block, cycle by cycle, on the pipeliner's model.
//!
//! It needs selected SSA form. Calls, side effects and allocatable physical registers stay where they are, and divide
//! a block into regions. Only so many results are computed ahead of their turn, which bounds the added pressure.

mod clock;
mod region;
mod simulate;

use std::sync::Arc;

use mir_core::{
    Block, Context, Error, Function, FunctionFlags, Inst, Opcode, OpcodeFlags, Operand, Pass, Position, Properties,
    Transform,
};

use crate::model::FREE;
use crate::{Issue, Model, PipelinerHooks};
use clock::Clock;
use region::Region;
use simulate::Simulator;

const REORDER: Transform = Transform::new("schedule-blocks.reorder", "blocks reordered");
/// A block that runs less often than this is not worth the time.
const RARE: f32 = 0.25;
/// A run of fewer instructions, terminators apart, leaves too little choice.
const LEAST_REGION: usize = 4;
/// The most instructions in a region, unless it is a whole loop.
const MAX_REGION: usize = 64;
const MAX_LOOP: usize = 256;
/// The results that may be computed ahead of their turn, in an ordinary block and in a kernel.
const REACH: usize = 10;
const KERNEL_REACH: usize = 3;

/// Which of the instructions that can issue soonest goes first.
#[derive(Clone, Copy)]
enum Priority {
    /// The one with the longest path to the end.
    Height,
    /// The one that came first, though what the branch waits for gains a few places.
    Place,
    /// The same, but that many of the last instructions that do not hold up the branch are saved until just before it.
    PlaceSaving(usize),
}

#[derive(Clone, Copy, Default)]
struct State {
    rank: i64,
    takes_register: bool,
    waiting: u32,
    ready: u32,
    /// The last slot of what it depends on. Within a cycle it follows that, and otherwise goes by latency.
    after: (u32, u32),
    /// Its cycle, then its place within the cycle.
    slot: Option<(u32, u32)>,
}

/// The pass `schedule-blocks`. On a processor that issues out of order it touches only loops of one block.
pub struct BlockScheduler {
    hooks: Arc<dyn PipelinerHooks>,
    model: Arc<Model>,
    insts: Vec<Inst>,
    region: Region,
    clock: Clock,
    simulator: Simulator,
    states: Vec<State>,
    candidates: Vec<usize>,
    order: Vec<usize>,
    best: Vec<usize>,
}

impl BlockScheduler {
    /// The pass for that target and processor.
    pub fn new(hooks: Arc<dyn PipelinerHooks>, model: Arc<Model>) -> Self {
        let (insts, region, clock, simulator, states, candidates, order, best) = Default::default();
        Self { hooks, model, insts, region, clock, simulator, states, candidates, order, best }
    }

    /// The cycles for each pass through the loop `block` in the best order found, which it keeps in `self.best`.
    pub(crate) fn loop_cycles(&mut self, function: &Function, block: Block) -> f64 {
        self.insts.clear();
        self.insts.extend(function.insts(block).filter(|&inst| function.opcode(inst) != Opcode::PHI));
        self.region.build(function, &*self.hooks, &self.model, &self.insts, true);
        self.best.clear();
        self.best.extend(0..self.insts.len());
        let mut least = self.simulator.cycles(&self.model, &self.region, &self.best);
        let variants: &[_] = match (function.block(block).loop_hints.is_kernel, self.model.kind) {
            (true, Issue::InOrder) => &[(Priority::Place, KERNEL_REACH), (Priority::PlaceSaving(2), KERNEL_REACH)],
            // Another order would only lengthen lifetimes that the schedule has counted.
            (true, _) => &[],
            (false, _) => &[(Priority::Height, REACH), (Priority::Place, REACH)],
        };
        for &(priority, reach) in variants {
            self.arrange(priority, reach);
            if self.order == self.best {
                continue;
            }
            let cycles = self.simulator.cycles(&self.model, &self.region, &self.order);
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

    fn apply(&self, function: &mut Function) -> bool {
        let order = &self.best[..self.region.movable];
        if order.is_sorted() {
            return false;
        }
        let end = function.next_inst(self.insts[order.len() - 1]).expect("a terminator follows");
        order.iter().for_each(|&index| function.place(self.insts[index], Position::Before(end)));
        true
    }

    fn rank(&mut self, priority: Priority) {
        let (items, movable, width) = (&self.region.items, self.region.movable, self.model.issue_width());
        self.states.clear();
        self.states.resize(items.len(), State::default());
        let mut saved = if let Priority::PlaceSaving(count) = priority { count } else { 0 };
        for (index, item) in items.iter().enumerate().rev() {
            let (info, state) = (&self.model.classes[item.class], &mut self.states[index]);
            state.takes_register = self.region.takes_register(index);
            // Until now the rank was the longest path to the end, or to the branch.
            let path =
                if matches!(priority, Priority::Height) { state.rank.max(info.latency.into()) } else { state.rank };
            state.rank =
                if matches!(priority, Priority::Height) { -path } else { index as i64 - path * i64::from(width) };
            if saved > 0
                && !info.writes_in_order
                && !item.has_result
                && self.region.readers(index).next().is_none()
                && index < movable
            {
                (state.rank, saved) = (i64::MAX, saved - 1);
            }
            for input in self.region.inputs(index) {
                if input.distance == 0 {
                    self.states[index].waiting += 1;
                    if matches!(priority, Priority::Height) || path > 0 && !input.is_order || index >= movable {
                        let from = &mut self.states[input.from];
                        from.rank = from.rank.max(path + i64::from(input.latency));
                    }
                } else if input.distance == 1 {
                    let since = (items.len() - input.from).div_ceil(width as usize) as u32;
                    self.states[index].ready = self.states[index].ready.max(input.latency.saturating_sub(since));
                }
            }
        }
    }

    /// Fills `self.order`.
    fn arrange(&mut self, priority: Priority, reach: usize) {
        self.rank(priority);
        let (model, items, movable, states) = (&*self.model, &self.region.items, self.region.movable, &mut self.states);
        self.clock.reset();
        self.order.clear();
        self.candidates.clear();
        let (region, candidates) = (&self.region, &mut self.candidates);
        candidates.extend((0..movable).filter(|&index| states[index].waiting == 0));
        candidates.sort_unstable_by_key(|&index| (states[index].rank, index));
        let is_saved = |state: &State| state.rank == i64::MAX;
        let (mut oldest, mut ahead) = (0, 0);
        while !candidates.is_empty() {
            // The candidates are in order of rank, so a later one must issue sooner to win.
            let (now, mut cycle, mut place) = (self.clock.now, u32::MAX, 0);
            for (at, &index) in candidates.iter().enumerate() {
                let (item, state) = (&items[index], &states[index]);
                if cycle == now || cycle != u32::MAX && is_saved(state) && !is_saved(&states[candidates[place]]) {
                    break;
                }
                let is_allowed = index == oldest
                    || !state.takes_register
                    || ahead < reach && !(item.class == FREE && region.inputs(index).next().is_none());
                let soonest = match item.class {
                    _ if !is_allowed => continue,
                    FREE => now,
                    _ if state.ready >= cycle => continue,
                    class => {
                        let may_lead = state.after <= (now, model.classes[class].latency);
                        self.clock.first_in_order(model, class, state.ready, may_lead)
                    }
                };
                if soonest < cycle {
                    (cycle, place) = (soonest, at);
                }
            }
            assert!(cycle != u32::MAX, "the oldest instruction is ready");
            let index = candidates.remove(place);
            let (item, info) = (&items[index], &model.classes[items[index].class]);
            let slot = states[index].after.max((cycle, if info.writes_in_order { info.latency } else { 0 }));
            self.clock.issue(model, item.class, cycle);
            self.order.push(index);
            states[index].slot = Some(slot);
            ahead += usize::from(states[index].takes_register);
            while oldest < movable && (states[oldest].slot.is_some() || is_saved(&states[oldest])) {
                ahead -= usize::from(states[oldest].takes_register);
                oldest += 1;
            }
            for input in region.readers(index) {
                let state = &mut states[input.to];
                state.ready = state.ready.max(cycle + input.latency);
                (state.waiting, state.after) = (state.waiting - 1, state.after.max(slot));
                if state.waiting == 0 && input.to < movable {
                    let key = (state.rank, input.to);
                    candidates.insert(candidates.partition_point(|&other| (states[other].rank, other) < key), input.to);
                }
            }
        }
        self.order.sort_by_key(|&index| states[index].slot);
        self.order.extend(movable..items.len());
    }

    fn schedule_block(&mut self, function: &mut Function, block: Block) -> bool {
        let body = function.insts_reversed(block).skip_while(|&inst| function.is_terminator(inst));
        if body.take_while(|&inst| function.opcode(inst) != Opcode::PHI).nth(LEAST_REGION - 1).is_none() {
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
            if self.insts.get(LEAST_REGION - 1).is_some_and(|&inst| !function.is_terminator(inst)) {
                self.region.build(function, &*self.hooks, &self.model, &self.insts, false);
                self.arrange(Priority::Height, REACH);
                std::mem::swap(&mut self.best, &mut self.order);
                changed |= self.apply(function);
            }
        }
        changed
    }
}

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
        for place in 0..function.layout().len() {
            let block = function.layout()[place];
            let info = function.block(block);
            if !info.loop_hints.is_kernel && info.frequency >= RARE && self.schedule_block(function, block) {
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
