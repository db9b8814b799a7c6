//! Unrolls the small innermost loops whose latch ends them after a constant number of iterations.
//!
//! Each iteration but the last becomes a copy in front of the loop, and the loop itself loses its back edge. Other
//! exits stay in each copy.

use mir_core::{Block, Constant, Context, Error, Function, FunctionFlags, IdMap, Loop, Loops, Pass, Transform, fold};

use super::Ends;
use super::counter::{Counter, ExitTest};
use crate::budget::Budget;
use crate::clean_up::CleanUp;
use crate::flow::duplicate::{Duplicator, size_of_copy};
use crate::flow::edges::{Branch, edit_cost, end_with, is_redirectable, terminator};
use crate::generic_pass::generic_pass;
use crate::redundancy::address::Address;

const UNROLLED: Transform = Transform::new("unroll-loops.unroll", "loops replaced by copies of their body");

const MAX_ITERATIONS: u32 = 16;
const MAX_BLOCKS: usize = 8;
/// The most instructions in all copies together.
const MAX_SIZE: u32 = 96;
/// The same for a loop that addresses a slot. With constant offsets, that may yet be split into values.
const MAX_SIZE_WITH_SLOTS: u32 = 192;
const MAX_SIZE_IF_SMALL: u32 = 4;

#[derive(Clone, Copy)]
struct Unrolling {
    id: Loop,
    ends: Ends,
    /// Where the latch goes in the end.
    exit: Block,
    iterations: u32,
}

/// The pass `unroll-loops`. By default it leaves the folding of the copies to other passes.
#[derive(Default)]
pub struct UnrollLoops {
    clean_up: Option<CleanUp>,
    unrollings: Vec<Unrolling>,
    duplicator: Duplicator,
    /// The copy of each block of the loop for the current iteration.
    copy_for_block: IdMap<Block, Option<Block>>,
}

/// How often a loop runs that `test` ends.
fn iterations(function: &Function, counter: Counter, test: ExitTest) -> Option<u32> {
    let (ty, step) = (function.ty(counter.value), function.int(counter.step)?);
    let (start, bound) = function.int(counter.start).zip(function.int(test.bound)).or_else(|| {
        // Two addresses in one object are equal if their offsets are.
        let (start, bound) = (Address::of(function, counter.start), Address::of(function, test.bound));
        let are_related = start.root == bound.root && test.condition.is_equality();
        are_related.then_some((ty.sign_extend(start.offset.into()), ty.sign_extend(bound.offset.into())))
    })?;
    (1..=MAX_ITERATIONS).filter(|_| ty.bits() <= 64).find(|&count| {
        let steps = i64::from(count) - i64::from(!test.is_after_step);
        !fold::holds(test.condition, ty.sign_extend(start.wrapping_add(step.wrapping_mul(steps))), bound)
    })
}

fn max_size(function: &Function, blocks: &[Block]) -> u32 {
    let mut inputs = blocks.iter().flat_map(|&block| function.insts(block)).flat_map(|inst| function.inputs(inst));
    if function.attributes.flags.contains(FunctionFlags::OPTIMISE_SIZE) {
        MAX_SIZE_IF_SMALL
    } else if inputs.any(|input| matches!(function.constant(input), Some(Constant::Slot(..)))) {
        MAX_SIZE_WITH_SLOTS
    } else {
        MAX_SIZE
    }
}

fn plan(function: &Function, loops: &Loops, id: Loop) -> Option<Unrolling> {
    let (header, blocks) = (loops.header(id), loops.blocks(id));
    let ends = Ends::of(function, loops, id).filter(|_| loops.is_innermost(id) && blocks.len() <= MAX_BLOCKS)?;
    let branch = Branch::ending(function, ends.latch)?;
    let exit = Some(branch.other(header)).filter(|&exit| !loops.contains(id, exit))?;
    // Who asks for an initiation interval wants a loop.
    if function.block(header).loop_hints.initiation_interval.is_some() || !is_redirectable(function, ends.entry) {
        return None;
    }
    // Unrolling a loop that leads straight into this one would change the ways in.
    if loops.innermost(ends.entry).is_some_and(|other| loops.is_innermost(other)) {
        return None;
    }
    let mut counters = function.phis(header).filter_map(|phi| Counter::of(function, phi, ends.latch));
    let iterations =
        counters.find_map(|counter| iterations(function, counter, ExitTest::of(function, branch, header, counter)?))?;
    if iterations > 1 {
        let limit = max_size(function, blocks);
        let bodies: u32 = blocks.iter().map(|&block| size_of_copy(function, block, limit)).sum::<Option<_>>()?;
        // The step of the counter and the branch of the latch fold away.
        let size = bodies.saturating_sub(1) + blocks.len() as u32 - 1;
        if size * iterations > limit {
            return None;
        }
    }
    Some(Unrolling { id, ends, exit, iterations })
}

impl UnrollLoops {
    /// The pass that also simplifies each function in which it has found a loop to unroll.
    pub fn with_clean_up() -> Self {
        Self { clean_up: Some(CleanUp::default()), ..Self::default() }
    }

    fn unroll(&mut self, function: &mut Function, blocks: &[Block], unrolling: Unrolling) {
        let Unrolling { ends: Ends { entry, latch }, exit, iterations, .. } = unrolling;
        let header = blocks[0];
        let duplicator = &mut self.duplicator;
        duplicator.forget_names();
        let mut previous_latch = None;
        for _ in 1..iterations {
            for &block in blocks {
                self.copy_for_block[block] = Some(function.add_block());
            }
            let copy_of = |block: Block| self.copy_for_block.get(block).copied().flatten();
            for (block, copy) in blocks.iter().filter_map(|&block| Some((block, copy_of(block)?))) {
                if block == header {
                    match previous_latch {
                        Some(previous) => duplicator.jump(function, latch, previous, copy),
                        None => duplicator.redirect(function, entry, header, copy),
                    }
                    duplicator.enter(function, if previous_latch.is_some() { latch } else { entry }, header, copy);
                } else {
                    duplicator.copy_phis(function, block, copy, copy_of);
                }
                duplicator.copy_body(function, block, copy);
                if block != latch {
                    duplicator.copy_terminator(function, block, copy, copy_of);
                }
            }
            previous_latch = copy_of(latch);
        }
        blocks.iter().for_each(|&block| self.copy_for_block[block] = None);
        if let Some(previous) = previous_latch {
            duplicator.jump(function, latch, previous, header);
            duplicator.add_inputs(function, header, latch, previous);
        }
        end_with(function, latch, Some(exit));
        duplicator.note_lost_edge(header);
        function.block_mut(header).loop_hints = Default::default();
    }
}

impl Pass for UnrollLoops {
    generic_pass!("unroll-loops", [UNROLLED]);

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        if function.layout().len() == 1 || !context.allows(UNROLLED) {
            return Ok(());
        }
        let loops = context.analysis::<Loops>(function);
        self.unrollings.clear();
        self.unrollings.extend(loops.all().filter_map(|id| plan(function, &loops, id)));
        if self.unrollings.is_empty() {
            return Ok(());
        }
        let mut budget = Budget::for_function(function);
        self.duplicator.begin(function);
        self.copy_for_block.reset(function.block_count(), None);
        for place in 0..self.unrollings.len() {
            let unrolling = self.unrollings[place];
            let blocks = loops.blocks(unrolling.id);
            let targets = blocks.iter().flat_map(|&block| function.successors(block));
            let steps = targets.map(|&target| edit_cost(function, target)).sum::<usize>()
                * unrolling.iterations as usize
                + function.successors(unrolling.ends.entry).len();
            if budget.spend(steps) && self.duplicator.affords(function, blocks) {
                context.record(UNROLLED, function, function.location(terminator(function, unrolling.ends.latch)));
                self.unroll(function, blocks, unrolling);
            }
        }
        drop(loops);
        self.duplicator.finish(function, context);
        self.clean_up.as_mut().map_or(Ok(()), |clean_up| clean_up.run_among_loops(function, context))
    }
}
