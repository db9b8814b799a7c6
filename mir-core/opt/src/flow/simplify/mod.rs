//! Simplifies the control-flow graph of generic SSA, in rounds of two steps.
//!
//! 1. `prune` removes the edges that are never taken, all at once, and then the blocks that nothing reaches.
//! 2. A work list of blocks drives the local rewrites. None of them cuts a block off, so they see only code that can
//!    run, in which every definition dominates its uses.
//!
//! Another round follows only if replacing phis has made the condition of a branch constant.

mod chains;
mod common_code;
mod merge;
mod prune;
mod selects;

use std::collections::VecDeque;

use mir_core::{
    Block, BlockOrder, Context, Error, Function, IdMap, Inst, Opcode, Operand, Pass, Replacements, Transform, VReg,
};

use super::edges::{Branch, edit_cost, input_from, is_header, jump_target, terminator};
use crate::budget::Budget;
use crate::generic_pass::generic_pass;
use crate::motion::is_same_value;

const FOLD: Transform = Transform::new("simplify-flow.fold", "branches with edges that are never taken");
const CALL: Transform = Transform::new("simplify-flow.call", "invokes that became calls");
const MERGE: Transform = Transform::new("simplify-flow.merge", "blocks merged into their predecessor");
const FORWARD: Transform = Transform::new("simplify-flow.forward", "empty blocks bypassed");
const SELECT: Transform = Transform::new("simplify-flow.select", "branches that became selects");
const COMBINE: Transform = Transform::new("simplify-flow.combine", "pairs of branches that became one");
const COMMON: Transform = Transform::new("simplify-flow.common", "instructions taken out of both arms of a branch");
const SWITCH: Transform = Transform::new("simplify-flow.switch", "chains of comparisons that became switches");
const COMPARE: Transform = Transform::new("simplify-flow.compare", "switches that became comparisons");

const MAX_ROUNDS: usize = 8;

#[derive(Clone, Copy, Default)]
struct BlockState {
    /// Its place in reverse postorder when the round began.
    rank: u32,
    is_header: bool,
    is_queued: bool,
    is_removed: bool,
}

/// The pass `simplify-flow`.
#[derive(Default)]
pub struct SimplifyFlow {
    is_last: bool,
    budget: Budget,
    states: IdMap<Block, BlockState>,
    queue: VecDeque<Block>,
    /// Operands are renamed at the end of a round, so the rewrites resolve the values that they compare.
    replacements: Replacements,
    has_removed_blocks: bool,
    chain: chains::Chain,
    blocks: Vec<Block>,
    operands: Vec<Operand>,
}

impl SimplifyFlow {
    /// The pass for a place after the last [`ThreadJumps`](crate::ThreadJumps). It also makes the selects of constants
    /// that would have hidden a jump from that one.
    pub fn after_threading() -> Self {
        Self { is_last: true, ..Self::default() }
    }

    fn enqueue(&mut self, block: Block) {
        if !std::mem::replace(&mut self.states[block].is_queued, true) {
            self.queue.push_back(block);
        }
    }

    /// Drops `block`, to which no edge leads any more. No phi names it.
    fn discard(&mut self, function: &mut Function, block: Block) {
        function.clear_edges(block);
        self.states[block].is_removed = true;
        self.has_removed_blocks = true;
    }

    /// The value that `phi` takes from the predecessor `from`, under its present name.
    fn input(&mut self, function: &Function, phi: Inst, from: Block) -> VReg {
        self.replacements.resolve_and_compress(input_from(function, phi, from))
    }

    /// Whether each phi of `block` takes the same value from both predecessors.
    fn phis_agree(&mut self, function: &Function, block: Block, a: Block, b: Block) -> bool {
        self.budget.spend(edit_cost(function, block))
            && function
                .phis(block)
                .all(|phi| is_same_value(function, self.input(function, phi, a), self.input(function, phi, b)))
    }

    /// Makes one change at `block`, and returns which.
    fn improve(&mut self, function: &mut Function, context: &Context<'_>, block: Block) -> Option<Transform> {
        macro_rules! first_of {
            ($($transform:ident => $rewrite:expr,)*) => {{
                $(if context.allows($transform) && $rewrite {
                    return Some($transform);
                })*
                None
            }};
        }
        if let Some(next) = jump_target(function, block) {
            return first_of! {
                MERGE => self.absorb(function, block, next),
                FORWARD => self.bypass(function, block, next),
                COMMON => self.sink_common_code(function, next),
            };
        }
        if let Some(branch) = Branch::ending(function, block) {
            return first_of! {
                COMMON => self.hoist_common_code(function, branch),
                SWITCH => self.gather_switch(function, block),
                SELECT => self.convert_to_selects(function, block, branch),
                COMBINE => self.combine_branches(function, block, branch),
            };
        }
        match function.opcode(terminator(function, block)) {
            Opcode::G_BRANCH | Opcode::G_SWITCH if function.successors(block).len() == 1 => first_of! {
                FOLD => merge::jump_to_only_successor(function, block),
            },
            Opcode::G_SWITCH => first_of! {
                COMPARE => self.shrink_switch(function, block),
                SWITCH => self.gather_switch(function, block),
            },
            _ => None,
        }
    }

    fn rewrite_locally(&mut self, function: &mut Function, context: &mut Context<'_>) {
        self.states.reset(function.block_count(), BlockState::default());
        self.replacements.clear();
        self.has_removed_blocks = false;
        let order = context.analysis::<BlockOrder>(function);
        for &block in order.blocks() {
            self.enqueue(block);
            self.states[block].rank = order.rank(block);
            self.states[block].is_header = is_header(function, &order, block);
            self.remove_trivial_phis(function, block);
        }
        drop(order);

        while let Some(block) = self.queue.pop_front() {
            let mut has_changed = false;
            while !self.states[block].is_removed {
                let location = function.location(terminator(function, block));
                let Some(transform) = self.improve(function, context, block) else { break };
                context.record(transform, function, location);
                has_changed = true;
            }
            self.states[block].is_queued = false;
            // The block may now be an arm, or a link of a chain, for the one before it.
            if has_changed && let [only] = *function.predecessors(block) {
                self.enqueue(only);
            }
        }
        if self.has_removed_blocks {
            function.remove_blocks(|block| self.states[block].is_removed);
        }
        if !self.replacements.is_empty() {
            function.replace_uses(|value| self.replacements.resolve_and_compress(value));
            self.replacements.apply_to_debug_values(function);
        }
    }
}

impl Pass for SimplifyFlow {
    generic_pass!("simplify-flow", [FOLD, CALL, MERGE, FORWARD, SELECT, COMBINE, COMMON, SWITCH, COMPARE]);

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        self.budget = Budget::for_function(function);
        self.queue.clear();
        self.blocks.clear();
        self.end_blocks_at_last_calls(function, context);
        self.prune(function, context);
        for _ in 0..MAX_ROUNDS {
            if function.layout().len() == 1 {
                break;
            }
            self.rewrite_locally(function, context);
            let can_fold = |&block: &Block| prune::has_constant_condition(function, block);
            if !function.layout().iter().any(can_fold) || !self.prune(function, context) {
                break;
            }
        }
        Ok(())
    }
}
