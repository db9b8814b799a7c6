//! The pass, and a map of this crate.
//!
//! The allocator is greedy, in the manner of LLVM's. It decides everything on a `Plan` and edits the code only at the
//! end, so a decision is undone by changing a table.
//!
//! | phase | modules | result |
//! |---|---|---|
//! | gather | `gather`, `numbering`, `candidates` | an interval for each value, and the fixed interference |
//! | assign | `assign`, `split`, `matrix` | every interval in a register, on the stack, or split into others that are |
//! | rewrite | `rewrite` | physical operands, with copies, spills and reloads between the instructions |
//!
//! `intervals` defines the terms that all three share. `quick` is a separate, much simpler allocator for unoptimised
//! code, and `uncoalesce` is the last resort when registers run out.

use std::sync::Arc;

use mir_core::{Context, Error, Function, Pass, Properties, Transform};
use mir_liveness::Liveness;

use crate::assign::{Assigner, Job};
use crate::gather::Gatherer;
use crate::plan::Plan;
use crate::quick::QuickAllocator;
use crate::rewrite::Rewriter;
use crate::uncoalesce::uncoalesce;
use crate::{SpillHooks, StackMap, transforms};

/// How the allocator works.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct AllocatorOptions {
    /// Do less: keep values in registers only within blocks. A function that is
    /// [not optimised](Context::is_optimising) is always allocated so.
    pub quick: bool,
    /// For stress tests: use only so many registers of each class, and others only where one instruction needs them.
    pub register_limit: Option<usize>,
}

/// The greedy register allocator, `allocate`. It adds no block and no edge, and leaves blocks' live-ins as they are.
pub struct Allocator {
    hooks: Arc<dyn SpillHooks>,
    options: AllocatorOptions,
    plan: Plan,
    gatherer: Gatherer,
    assigner: Assigner,
    rewriter: Rewriter,
    quick: QuickAllocator,
}

impl Allocator {
    /// An allocator for the target that `hooks` belong to.
    pub fn new(hooks: Arc<dyn SpillHooks>, options: AllocatorOptions) -> Self {
        let (plan, gatherer, assigner, rewriter, quick) = Default::default();
        Self { hooks, options, plan, gatherer, assigner, rewriter, quick }
    }

    fn make_plan(&mut self, function: &Function, context: &mut Context<'_>, is_quick: bool) -> Result<(), Error> {
        let live = context.analysis::<Liveness>(function);
        self.gatherer.gather(function, &live, &mut self.plan, context.allows(transforms::REMATERIALISE));
        self.assigner.run(&mut self.plan, &mut Job { function, context, hooks: &*self.hooks, is_quick })
    }
}

impl Pass for Allocator {
    fn name(&self) -> &'static str {
        "allocate"
    }

    fn requires(&self) -> Properties {
        Properties::SELECTED | Properties::NO_PHIS | Properties::TIES_RESOLVED
    }

    fn precedes(&self) -> Properties {
        Properties::ALLOCATED
    }

    fn establishes(&self) -> Properties {
        Properties::ALLOCATED
    }

    fn breaks(&self) -> Properties {
        Properties::SSA
    }

    fn transforms(&self) -> &'static [Transform] {
        transforms::ALL
    }

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        let is_quick = self.options.quick || !context.is_optimising();
        self.plan.candidates.compute(function, self.options.register_limit.unwrap_or(usize::MAX));
        if is_quick && context.allows(transforms::BY_BLOCKS) && self.quick.run(function, &self.plan.candidates) {
            context.record(transforms::BY_BLOCKS, function, function.location);
            return Ok(());
        }
        if let Err(error) = self.make_plan(function, context, is_quick) {
            // Planning fails only where one instruction needs more registers than there are. Coalescing may have
            // caused that, by narrowing a class or by putting a value into a tuple.
            if !context.allows(transforms::UNCOALESCE) || !uncoalesce(function) {
                return Err(error);
            }
            context.record(transforms::UNCOALESCE, function, function.location);
            self.make_plan(function, context, is_quick)?;
        }
        self.rewriter.run(function, context, &self.plan, &self.gatherer, &*self.hooks, is_quick);
        let maps = self.gatherer.statepoints.iter().filter_map(|&inst| StackMap::of(function, inst));
        maps.for_each(|map| context.publish(map));
        Ok(())
    }
}
