//! What the layouts share: the entry, the kernel, the interleaved epilog, the exits and the branches.
//!
//! A layout adds [pieces](super::names) and says how each ends. The terminators are written last, because completing
//! a phi may append a sum or a copy to one of its predecessors.

use mir_core::{Block, BlockFlags, Function, Inst, Opcode, Operand, Position, VReg};

use super::kernel::{Instance, Plan, Scheduled};
use super::names::{Names, does_not_encode};
use super::{Expansion, LiveOut};
use crate::source::Derived;
use crate::{Declined, Layout, NotPipelined, Schedule, SourceLoop, Term, Test};

/// The probability that a guard or a prolog block goes on toward the kernel.
pub(super) const ONWARD: f32 = 0.94;
/// The fewest passes through a kernel that frequencies assume, so that the allocator favours it.
const MIN_PASSES: f32 = 8.0;
/// The most, so that the probability of leaving does not round to zero.
const MAX_PASSES: f32 = 1e6;
/// Keeps a loop that is never entered from a division by zero.
const MIN_ENTRIES: f32 = 1e-30;

/// A conditional branch that is taken if `test` holds.
#[derive(Clone, Copy)]
pub(super) struct Branch {
    pub(super) test: Test,
    pub(super) target: Block,
    pub(super) probability: f32,
}

/// The terminators of `block`: maybe a branch, and then a jump to `otherwise`.
pub(super) struct Ending {
    pub(super) block: Block,
    pub(super) branch: Option<Branch>,
    pub(super) otherwise: Block,
}

/// A block that leads to a join, with its inputs to the join's phis.
pub(super) struct Incoming {
    pub(super) block: Block,
    pub(super) values: Vec<VReg>,
}

#[derive(Clone, Copy)]
pub(super) struct Kernel {
    pub(super) piece: usize,
    pub(super) back_edge: Branch,
}

pub(super) struct Expander<'a> {
    pub(super) names: Names<'a>,
    pub(super) plan: Plan,
    pub(super) schedule: &'a Schedule,
    pub(super) endings: Vec<Ending>,
    /// The blocks that leave the loop, each with its live-out values.
    pub(super) exits: Vec<Incoming>,
    /// The passes through the kernel for each entry into the loop.
    pub(super) passes: f32,
}

/// Builds the blocks of `layout`. On failure, the caller removes what was added.
pub(super) fn build(
    source: &SourceLoop,
    function: &mut Function,
    schedule: &Schedule,
    layout: Layout,
) -> Result<Expansion, NotPipelined> {
    let is_unrolled = matches!(layout, Layout::Unrolled(_));
    if is_unrolled && !source.is_counted() {
        return Err(Declined::because("the unrolled layout needs a counted loop").into());
    }
    if !is_unrolled && source.is_counted() && !source.hazards(schedule).is_empty() {
        return Err(Declined::because("only the unrolled layout checks pointers for overlap").into());
    }
    // A guard needs an iteration that has a successor, so there are at least two before the kernel's first test.
    if layout == Layout::Unrolled(1) && schedule.stages() == 1 {
        return Err(Declined::because("one stage that is not unrolled is the source loop").into());
    }
    let plan = Plan::new(source, function, schedule, layout);
    let entries = source.entries(function);
    let trips = function.block(source.block).frequency / entries.max(MIN_ENTRIES);
    let passes = (trips / plan.copies as f32).clamp(MIN_PASSES, MAX_PASSES);

    let first_new = function.layout().len();
    let names = Names::new(source, function, plan.biases.clone());
    let mut expander = Expander { names, plan, schedule, endings: Vec::new(), exits: Vec::new(), passes };
    let (kernel, resumption, exits) = if source.is_counted() {
        (if is_unrolled { expander.unrolled()? } else { expander.staged(layout)? }, None, Vec::new())
    } else {
        let (resumption, exits) = expander.uncounted(layout, entries)?;
        (resumption.kernel[0], Some(resumption), exits)
    };
    let live_outs = expander.finish()?;
    exits.into_iter().for_each(|exit| exit.place(function, &source.blocks));

    // So far, the new blocks' frequencies are for one entry into the loop.
    let blocks = function.layout()[first_new..].to_vec();
    for &block in &blocks {
        let info = function.block_mut(block);
        info.frequency *= entries;
        info.flags |= BlockFlags::WEIGHTED;
    }
    Ok(Expansion {
        hooks: source.hooks.clone(),
        source: source.block,
        exit: source.exit,
        blocks,
        kernel,
        live_outs,
        resumption,
        min_trips: schedule.stages() - 1 + layout.copies(),
        unrolling: layout.copies(),
    })
}

impl Expander<'_> {
    /// A new piece behind `predecessors` that starts that many iterations.
    pub(super) fn piece(&mut self, predecessors: &[usize], starts: i64) -> usize {
        let block = self.names.function.add_block();
        self.names.add_piece(block, predecessors, starts, false)
    }

    /// The first piece. It has a phi for each initial value that depends on the way in.
    pub(super) fn entry(&mut self) -> usize {
        let entry = self.piece(&[], 0);
        let source = self.names.source;
        for phi in &source.phis {
            let initial = phi.initial.unwrap_or_else(|| {
                let inputs = self.names.function.phi_inputs(phi.inst);
                let inputs: Vec<_> = inputs.filter(|&(_, from)| !source.blocks.contains(&from)).collect();
                let merged = self.names.phi(self.names.block(entry), phi.result, inputs);
                self.names.function.value(merged, 0)
            });
            self.names.initials.push(initial);
        }
        entry
    }

    /// Appends one row of the picture to `piece`: the kernel's operations, each for the iteration that
    /// `iteration_of_stage` gives. A stage that has none is idle.
    pub(super) fn emit_row(
        &mut self,
        piece: usize,
        iteration_of_stage: impl Fn(i64) -> Option<i64>,
    ) -> Result<(), NotPipelined> {
        for &Scheduled { node, stage } in &self.plan.order {
            if let Some(iteration) = iteration_of_stage(stage) {
                self.names.emit(piece, Instance { node, iteration })?;
            }
        }
        Ok(())
    }

    /// The kernel, behind the piece `before`. It repeats while its counter is short of `limit`, or without one, while
    /// the source's test holds for the newest iteration.
    pub(super) fn kernel(&mut self, before: usize, limit: Option<Term>) -> Result<Kernel, NotPipelined> {
        let block = self.names.function.add_block();
        let piece = self.names.add_piece(block, &[before], self.plan.copies, true);
        for (place, instance) in self.plan.operations().enumerate() {
            self.names.step_inductions(piece, &self.plan, place)?;
            self.names.emit(piece, instance)?;
        }
        self.names.step_inductions(piece, &self.plan, self.plan.len())?;
        self.mark_as_kernel(block);

        let exit_test = self.names.source.exit_test();
        let counter = Derived { offset: exit_test.counter.offset + self.plan.lead, ..exit_test.counter };
        let left = self.names.derived(piece, counter, self.plan.copies - 1)?;
        let test = match limit {
            Some(limit) => Test { condition: exit_test.is_short, left, right: limit, bits: exit_test.bits },
            None => exit_test.on(left),
        };
        Ok(Kernel { piece, back_edge: Branch { test, target: block, probability: 1.0 - 1.0 / self.passes } })
    }

    /// Gives `block` the hints and the frequency of a kernel.
    pub(super) fn mark_as_kernel(&mut self, block: Block) {
        let mut hints = self.names.function.block(self.names.source.block).loop_hints;
        hints.no_pipelining = true;
        hints.is_kernel = true;
        let info = self.names.function.block_mut(block);
        info.loop_hints = hints;
        info.frequency = self.passes;
    }

    /// Gives `piece` the frequency of one that only a short loop reaches.
    pub(super) fn make_rare(&mut self, piece: usize) {
        let block = self.names.block(piece);
        self.names.function.block_mut(block).frequency = 1.0 - ONWARD;
    }

    /// An epilog that keeps the kernel's interleaving: each row has one more idle stage than the one before.
    pub(super) fn interleaved_epilog(&mut self, predecessors: &[usize]) -> Result<usize, NotPipelined> {
        let epilog = self.piece(predecessors, 0);
        for row in 1..self.plan.stages {
            // The newest iteration, -1, is in stage `row`.
            self.emit_row(epilog, |stage| (stage >= row).then_some(row - stage - 1))?;
        }
        Ok(epilog)
    }

    /// The source's test of whether an iteration follows `iteration`.
    pub(super) fn has_successor(&mut self, piece: usize, iteration: i64) -> Result<Test, Declined> {
        let exit_test = self.names.source.exit_test();
        Ok(exit_test.on(self.names.derived(piece, exit_test.counter, iteration)?))
    }

    /// Notes that `piece` ends with `branch`, if there is one, and a jump to the piece `otherwise`.
    pub(super) fn end(&mut self, piece: usize, branch: Option<Branch>, otherwise: usize) {
        self.endings.push(Ending { block: self.names.block(piece), branch, otherwise: self.names.block(otherwise) });
    }

    /// Each of `values` in `iteration`, at the end of `piece`, in a register of its own class.
    pub(super) fn values_at_end(
        &mut self,
        piece: usize,
        values: impl Iterator<Item = VReg>,
        iteration: i64,
    ) -> Result<Incoming, NotPipelined> {
        let block = self.names.block(piece);
        let mut found = Vec::new();
        for value in values {
            let register = self.names.value(piece, value, iteration)?;
            found.push(self.names.in_class(block, register, self.names.function.class(value)));
        }
        Ok(Incoming { block, values: found })
    }

    /// Makes `piece` leave the loop, with the values of the last iteration.
    pub(super) fn leave(&mut self, piece: usize) -> Result<(), NotPipelined> {
        let exit = self.values_at_end(piece, self.names.source.live_outs.iter().copied(), -1)?;
        self.exits.push(exit);
        Ok(())
    }

    /// Completes the phis, joins the exits in one last block, and writes the terminators.
    fn finish(mut self) -> Result<Vec<LiveOut>, NotPipelined> {
        self.names.close_phis()?;
        let (source, location) = (self.names.source, self.names.location);
        let join = self.names.function.add_block();
        let mut live_outs = Vec::new();
        for (place, &value) in source.live_outs.iter().enumerate() {
            let inputs = self.exits.iter().map(|exit| (exit.values[place], exit.block));
            live_outs.push(LiveOut { value, phi: self.names.phi(join, value, inputs) });
        }
        self.endings.extend(self.exits.iter().map(|exit| Ending { block: exit.block, branch: None, otherwise: join }));

        let function = self.names.function;
        for Ending { block, branch, otherwise } in self.endings {
            if let Some(Branch { test, target, probability }) = branch {
                if !source.hooks.insert_branch(function, block, test, target, location) {
                    return Err(does_not_encode().into());
                }
                function.add_edge(block, target, probability);
            }
            function.insert(Position::End(block), Opcode::JUMP, &[otherwise.into()], location);
            function.add_edge(block, otherwise, 1.0 - branch.map_or(0.0, |branch| branch.probability));
        }
        // This jump gets its edge when the expansion is committed.
        function.insert(Position::End(join), Opcode::JUMP, &[source.exit.into()], location);
        Ok(live_outs)
    }
}

impl Names<'_> {
    /// Adds a phi to `block` whose inputs are known, and whose result is a new register like `like`.
    pub(super) fn phi(&mut self, block: Block, like: VReg, inputs: impl IntoIterator<Item = (VReg, Block)>) -> Inst {
        let mut operands = vec![Operand::def(self.function.new_vreg_like(like))];
        operands.extend(inputs.into_iter().flat_map(|(value, from)| [Operand::from(value), from.into()]));
        self.function.insert(self.function.after_phis(block), Opcode::PHI, &operands, self.location)
    }
}
