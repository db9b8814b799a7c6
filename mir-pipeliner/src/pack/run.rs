//! A run: the instructions of a block up to a branch or a call, with the cycle of each.

use std::cmp::Reverse;

use mir_core::{Block, Error, Function, Inst, InstFlags, Location, Opcode, Position};

use super::operation::{Operation, Role};
use super::reservations::Reservations;
use super::{PackerHooks, pointers};
use crate::Model;

/// Each pair of operations in a run is compared, so a longer one is cut.
const MAX_OPERATIONS: usize = 512;

#[derive(Clone, Default)]
pub(super) struct Run {
    /// In the order of the program. There is at least one, and only the last may be a branch.
    pub(super) operations: Vec<Operation>,
    /// The cycle in which each issues.
    pub(super) times: Vec<u32>,
    /// Its cycles, delay slots included.
    pub(super) length: u32,
}

/// An earlier operation of the same run, and the fewest cycles that lie between the two.
#[derive(Clone, Copy)]
pub(super) struct Dependence {
    pub(super) from: usize,
    pub(super) gap: i32,
}

/// The dependences of each operation of a run.
pub(super) struct Dependences {
    pub(super) inputs: Vec<Vec<Dependence>>,
}

impl Dependences {
    /// The first cycle in which the operation at `index` may issue, if those before it have these times.
    pub(super) fn earliest(&self, index: usize, times: &[u32]) -> u32 {
        self.inputs[index].iter().map(|input| times[input.from].saturating_add_signed(input.gap)).max().unwrap_or(0)
    }

    /// The operations, those with the longest path ahead of them first. Each follows those that it depends on.
    pub(super) fn by_height(&self, run: &Run) -> Vec<usize> {
        let mut heights: Vec<u32> = run.operations.iter().map(|operation| operation.span).collect();
        for (index, inputs) in self.inputs.iter().enumerate().rev() {
            for input in inputs {
                let height = heights[index] + input.gap.max(0).unsigned_abs();
                heights[input.from] = heights[input.from].max(height);
            }
        }
        let mut order: Vec<usize> = (0..heights.len()).collect();
        order.sort_by_key(|&index| Reverse(heights[index]));
        order
    }
}

impl Run {
    /// The runs of `block`, not yet scheduled. A `CFI` that would open one is in none, and stays where it is.
    pub(super) fn all_in(
        function: &Function,
        block: Block,
        model: &Model,
        hooks: &dyn PackerHooks,
    ) -> Result<Vec<Self>, Error> {
        let mut runs = Vec::new();
        let mut run = Self::default();
        for inst in function.insts(block).filter(|&inst| !function.is_silent_end(inst)) {
            if run.operations.is_empty() && function.opcode(inst) == Opcode::CFI {
                continue;
            }
            let operation = Operation::new(function, inst, model, hooks);
            let operation = operation.map_err(|error| error.at(function.location(inst)))?;
            run.operations.push(operation);
            if operation.delay_slots().is_some() || run.operations.len() == MAX_OPERATIONS {
                runs.push(std::mem::take(&mut run));
            }
        }
        if !run.operations.is_empty() {
            runs.push(run);
        }
        runs.iter_mut().for_each(|run| pointers::analyse(function, model, run));
        Ok(runs)
    }

    /// The number of delay slots of the branch that ends it, if one does.
    pub(super) fn delay_slots(&self) -> Option<u32> {
        self.operations.last()?.delay_slots()
    }

    /// Whether it can be scheduled as a whole loop.
    pub(super) fn can_repeat(&self) -> bool {
        let is_special = |operation: &Operation| matches!(operation.role, Role::Fence | Role::Marker);
        self.delay_slots().is_some() && !self.operations.iter().any(is_special)
    }

    pub(super) fn dependences(&self, function: &Function, model: &Model) -> Dependences {
        let inputs_of = |(index, later): (usize, &Operation)| {
            let earlier = self.operations[..index].iter().enumerate();
            let dependence = |(from, earlier): (usize, &Operation)| {
                earlier.gap(later, function, model).map(|gap| Dependence { from, gap })
            };
            earlier.filter_map(dependence).collect()
        };
        Dependences { inputs: self.operations.iter().enumerate().map(inputs_of).collect() }
    }

    /// Makes it at least `cycles` longer. Only its branch moves.
    pub(super) fn lengthen(&mut self, model: &Model, cycles: u32) {
        self.length += cycles;
        let Some(delay_slots) = self.delay_slots() else { return };
        let branch = self.operations.len() - 1;
        let mut reservations = Reservations::straight(model);
        for (operation, &time) in self.operations[..branch].iter().zip(&self.times) {
            reservations.take_every_way(operation.class, time);
        }
        while !reservations.take(self.operations[branch].class, self.length - delay_slots - 1) {
            self.length += 1;
        }
        self.times[branch] = self.length - delay_slots - 1;
    }

    /// Puts its instructions in the order of their cycles, but its branch last, and marks the bundles.
    pub(super) fn write(&self, function: &mut Function, hooks: &dyn PackerHooks) {
        let last = self.operations.len() - 1;
        let last_inst = self.operations[last].inst;
        let branch_time = self.delay_slots().map(|_| self.times[last]);
        // A block ends in a terminator, so something follows a run that has no branch.
        let end = if branch_time.is_some() { Some(last_inst) } else { function.next_inst(last_inst) };
        let end = Position::Before(end.expect("the block has a terminator"));

        pointers::correct_offsets(function, self);
        // In a bundle, a step is listed behind the accesses that read its old value.
        let mut timed: Vec<_> = self.operations.iter().zip(&self.times).collect();
        timed.sort_by_key(|(operation, _)| match operation.role {
            Role::Plain | Role::Fence => u8::from(pointers::is_step(function, operation.inst)),
            Role::Marker => 2,
            Role::Branch { .. } => 3,
        });
        let mut bundles: Vec<Vec<Inst>> = vec![Vec::new(); self.length as usize];
        for (operation, &time) in timed {
            bundles[time as usize].push(operation.inst);
        }
        for (cycle, bundle) in (0..).zip(&bundles) {
            let is_slot = branch_time.is_some_and(|time| cycle > time);
            let mut flags = if is_slot { InstFlags::DELAY_SLOT } else { InstFlags::empty() };
            if bundle.is_empty() && (is_slot || !hooks.has_interlocks()) {
                let nop = function.insert(end, hooks.nop(), &[], Location::default());
                function.set_flags(nop, flags);
            }
            for &inst in bundle {
                if end != Position::Before(inst) {
                    function.place(inst, end);
                }
                function.set_flags(inst, function.flags(inst) | flags);
                flags |= InstFlags::BUNDLED;
            }
        }
    }
}
