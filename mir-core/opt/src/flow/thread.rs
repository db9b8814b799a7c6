//! Jump threading: an edge on which the outcome of a later branch is known goes straight to that branch's target.
//!
//! ```text
//! left:  jump join                          left:  jump yes
//! right: jump join                    =>    right: jump join
//! join:  c = phi(true, x)                   join:  branch x, yes, no
//!        branch c, yes, no
//! ```
//!
//! A walk of the dominator tree plans the threads. From each edge into a join it follows the path that the known
//! [facts](crate::conditions) and the inputs of phis dictate, as far as the blocks on it are small. Then each path is
//! copied into one block, which all edges with that path share. No path passes a loop header, so no loop gets a second
//! entry.

use mir_core::{
    Block, BlockFlags, BlockOrder, Context, Dominators, Error, Function, FunctionFlags, IdMap, Module, Opcode, Pass,
    Transform,
};
use smallvec::SmallVec;

use super::duplicate::{Duplicator, size_of_copy};
use super::edges::{Branch, edit_cost, is_header, is_redirectable, is_weighted, jump_target, terminator};
use crate::budget::Budget;
use crate::conditions::Facts;
use crate::generic_pass::generic_pass;

const THREADED: Transform = Transform::new("thread-jumps.thread", "edges sent past a branch whose outcome they decide");

/// The most instructions that are copied for one path, in ordinary functions and in those marked for size.
const MAX_SIZE: u32 = 6;
const MAX_SIZE_IF_SMALL: u32 = 2;
const MAX_BLOCKS: usize = 6;
/// An edge that is less likely than this hands its weight on to the edge that is threaded to it.
const UNLIKELY: f32 = 0.1;

/// An edge from `from` into the first block of `path`, on which control is sure to go on to `target`.
struct Thread {
    from: Block,
    path: SmallVec<[Block; MAX_BLOCKS]>,
    target: Block,
    /// That of the least likely edge on the path of those whose weight is known.
    probability: f32,
}

/// The pass `thread-jumps`. It leaves empty blocks for [`SimplifyFlow`](crate::SimplifyFlow) to remove.
#[derive(Default)]
pub struct ThreadJumps {
    budget: Budget,
    facts: Facts,
    max_size: u32,
    /// The size of each block that a path may pass.
    size_for_block: IdMap<Block, Option<u32>>,
    threads: Vec<Thread>,
    duplicator: Duplicator,
}

/// Makes the branch that leads to the edge from `from` to `block` as unlikely to go there as `probability`, unless it
/// has weights. So `unlikely(a || b)` still says something about `a`.
fn pass_weight_back(function: &mut Function, mut from: Block, mut block: Block, probability: f32) {
    if let (Some(_), &[above]) = (jump_target(function, from), function.predecessors(from)) {
        (from, block) = (above, from);
    }
    if Branch::ending(function, from).is_some() && !is_weighted(function, from) {
        let first = if function.successors(from)[0] == block { probability } else { 1.0 - probability };
        function.probabilities_mut(from).copy_from_slice(&[first, 1.0 - first]);
        function.block_mut(from).flags |= BlockFlags::WEIGHTED;
    }
}

impl ThreadJumps {
    /// Finds the blocks that a path may pass, and returns whether one of them is a join.
    fn measure_blocks(&mut self, function: &Function, order: &BlockOrder) -> bool {
        self.size_for_block.reset(function.block_count(), None);
        let mut has_join = false;
        for &block in order.blocks() {
            let size = size_of_copy(function, block, self.max_size).filter(|_| !is_header(function, order, block));
            self.size_for_block[block] = size;
            has_join |= size.is_some() && function.predecessors(block).len() > 1;
        }
        has_join
    }

    /// Follows the edge from `from` to `join` up to the last branch that it decides.
    fn follow(&mut self, function: &Function, module: &Module, from: Block, join: Block) -> Option<Thread> {
        let mut path = SmallVec::new();
        let (mut previous, mut block) = (from, join);
        let (mut size, mut probability) = (0, 1.0f32);
        let mut decided = None;
        while let Some(more) = self.size_for_block[block].filter(|more| size + more <= self.max_size) {
            let last = terminator(function, block);
            let steps = function.predecessors(block).len() + function.operands(last).len();
            if path.len() == MAX_BLOCKS || !self.budget.spend(steps) {
                break;
            }
            size += more;
            path.push(block);
            self.facts.pass(previous, block);
            let Some(next) = self.facts.about(function, module).successor(block) else { break };
            if function.opcode(last) != Opcode::JUMP {
                decided = Some((path.len(), next));
                if is_weighted(function, block) && function.successors(block).len() == 2 {
                    probability = probability.min(function.probability(block, next));
                }
            }
            (previous, block) = (block, next);
        }
        let (length, target) = decided?;
        path.truncate(length);
        Some(Thread { from, path, target, probability })
    }

    fn plan(&mut self, function: &Function, context: &mut Context<'_>) {
        let (dominators, module) = (context.analysis::<Dominators>(function), context.module());
        self.facts.begin(function);
        for &block in dominators.preorder() {
            self.facts.enter(function, module, &dominators, block);
            for &join in function.successors(block) {
                if self.size_for_block[join].is_some()
                    && function.predecessors(join).len() > 1
                    && is_redirectable(function, block)
                {
                    let mark = self.facts.begin_path(function, block, join);
                    let thread = self.follow(function, module, block, join);
                    self.threads.extend(thread);
                    self.facts.end_path(mark);
                }
            }
        }
    }

    /// Copies the path that `threads` share, which are sorted by their first block.
    fn apply(&mut self, function: &mut Function, threads: &[Thread]) -> bool {
        let Thread { from, ref path, target, .. } = threads[0];
        let redirection = |thread: &Thread| function.operands(terminator(function, thread.from)).len();
        let phi_cost = path.iter().chain([&target]).map(|&block| edit_cost(function, block));
        let steps = phi_cost.chain(threads.iter().map(redirection)).sum();
        if !self.budget.spend(steps) || !self.duplicator.affords(function, path) {
            return false;
        }
        let duplicator = &mut self.duplicator;
        let copy = function.add_block();
        duplicator.forget_names();
        let mut previous = from;
        for &block in path {
            if block == path[0] && threads.len() > 1 {
                let is_threaded = |from: &Block| threads.binary_search_by_key(from, |thread| thread.from).is_ok();
                duplicator.copy_phis(function, block, copy, |from| Some(from).filter(is_threaded));
            } else {
                duplicator.enter(function, previous, block, copy);
            }
            duplicator.copy_body(function, block, copy);
            previous = block;
        }
        duplicator.jump(function, previous, copy, target);
        duplicator.add_inputs(function, target, previous, copy);
        for thread in threads {
            if thread.probability < UNLIKELY {
                pass_weight_back(function, thread.from, path[0], thread.probability);
            }
            duplicator.redirect(function, thread.from, path[0], copy);
        }
        true
    }
}

impl Pass for ThreadJumps {
    generic_pass!("thread-jumps", [THREADED]);

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        const FEWEST_BLOCKS: usize = 4;
        if function.layout().len() < FEWEST_BLOCKS || !context.allows(THREADED) {
            return Ok(());
        }
        let is_small = function.attributes.flags.contains(FunctionFlags::OPTIMISE_SIZE);
        self.max_size = if is_small { MAX_SIZE_IF_SMALL } else { MAX_SIZE };
        if !self.measure_blocks(function, &context.analysis::<BlockOrder>(function)) {
            return Ok(());
        }
        self.budget = Budget::for_function(function);
        self.threads.clear();
        self.plan(function, context);
        if self.threads.is_empty() {
            return Ok(());
        }

        let mut threads = std::mem::take(&mut self.threads);
        threads.sort_unstable_by(|a, b| (&a.path, a.target, a.from).cmp(&(&b.path, b.target, b.from)));
        self.duplicator.begin(function);
        for alike in threads.chunk_by(|a, b| a.path == b.path && a.target == b.target) {
            if self.apply(function, alike) {
                let location = function.location(terminator(function, alike[0].path[0]));
                alike.iter().for_each(|_| context.record(THREADED, function, location));
            }
        }
        self.duplicator.finish(function, context);
        self.threads = threads;
        Ok(())
    }
}
