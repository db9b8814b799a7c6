//! Turns a select into a branch, where that skips costly work or the branch is sure to be predicted.
//!
//! A conditional move waits for its condition and for both of its values. A predicted branch waits only for the value
//! that is chosen, and the other need not be computed at all.
//!
//! ```text
//! head: %q = G_FDIV %a, %b               head: %f = G_FREEZE %c
//!       %x = G_SELECT %c, %q, %a    =>         G_BRANCH %f, then, join
//!       %y = G_SELECT %c, %b, %z         then: %q = G_FDIV %a, %b
//!                                        join: %x = PHI %q, then, %a, head
//!                                              %y = PHI %b, then, %z, head
//! ```
//!
//! Neighbouring selects on one condition form a *group*, and share a branch. Into each arm moves its *slice*: the
//! instructions of the block that nothing but that arm needs. They have no effects, so they need not run on the other
//! path. A load moves only if no effect lies between it and the group, so it reads the same memory.

mod arms;
mod rewrite;

use mir_core::{Block, Context, Error, Function, FunctionFlags, Inst, Opcode, Pass, Transform, UseCounts, VReg};

use self::arms::{Arm, Side, arm, condition_of, group_ending_at, is_convertible};
use self::rewrite::convert;
use crate::generic_pass::generic_pass;

const COSTLY: Transform = Transform::new("select-to-branch.costly", "selects made branches to skip costly work");
const LOPSIDED: Transform = Transform::new("select-to-branch.lopsided", "selects made branches for their weights");
const INEVITABLE: Transform =
    Transform::new("select-to-branch.inevitable", "selects of floats made branches early, to skip an arm's work");

/// Which selects a processor runs more quickly as branches. The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct BranchPolicy {
    /// Those with a division or a square root that only one arm needs.
    pub skips_divisions: bool,
    /// Those with an indexed load that only one arm needs, as that may miss the cache.
    pub skips_loads: bool,
    /// Those that nearly always take the same value, even if nothing is skipped.
    pub follows_weights: bool,
    /// Whether a loop of one block stays one block whatever the above say, so that it can be pipelined.
    pub keeps_simple_loops: bool,
    /// Whether a select of floats ends as a branch in any case. Any work of its arms is then worth skipping.
    pub lacks_float_selects: bool,
}

/// The pass `select-to-branch`, on generic SSA with frequencies.
#[derive(Default)]
pub struct SelectToBranch {
    policy: BranchPolicy,
    uses: UseCounts,
    /// The blocks that are worth a closer look, by ascending id.
    candidates: Vec<Block>,
}

impl SelectToBranch {
    /// The pass for a processor with that policy.
    pub fn new(policy: BranchPolicy) -> Self {
        Self { policy, ..Self::default() }
    }

    fn is_costly(&self, function: &Function, inst: Inst) -> bool {
        let is_variable = |value: VReg| function.constant(value).is_none();
        match function.opcode(inst) {
            Opcode::G_FDIV | Opcode::G_FREM | Opcode::G_FSQRT => self.policy.skips_divisions,
            // A division by a constant becomes a multiplication.
            opcode if opcode.is_division() => self.policy.skips_divisions && is_variable(function.value(inst, 2)),
            // A variable, or a field of an object that is at hand, is most likely in the cache.
            Opcode::G_LOAD => {
                let sum = function.defined_by(function.value(inst, 1), Opcode::G_ADD);
                self.policy.skips_loads && sum.is_some_and(|sum| is_variable(function.value(sum, 2)))
            }
            _ => false,
        }
    }

    fn branches_anyway(&self, function: &Function, select: Inst) -> bool {
        self.policy.lacks_float_selects && function.ty(function.value(select, 0)).float_kind().is_some()
    }

    /// Why a branch with these arms is better than the group that ends with `select`, if it is.
    fn reason(&self, function: &Function, select: Inst, [then, otherwise]: &[Arm; 2]) -> Option<Transform> {
        if self.branches_anyway(function, select) && !(then.slice.is_empty() && otherwise.slice.is_empty()) {
            return Some(INEVITABLE);
        }
        let is_costly = |arm: &Arm| arm.slice.iter().any(|&inst| self.is_costly(function, inst));
        // Nothing is saved in an arm that nearly always runs.
        let saves = |arm: &Arm, other: &Arm| is_costly(arm) && !other.is_rare;
        if saves(then, otherwise) || saves(otherwise, then) {
            return Some(COSTLY);
        }
        (self.policy.follows_weights && then.is_rare != otherwise.is_rare).then_some(LOPSIDED)
    }

    /// Finds the blocks with a select that might be converted. Most functions have none, and this spares them the
    /// count of uses and any walk along blocks.
    fn find_candidates(&mut self, function: &Function) {
        self.candidates.clear();
        for inst in function.insts_where(|opcode, _| opcode == Opcode::G_SELECT) {
            if is_convertible(function, inst) {
                let block = function.block_of(inst);
                let is_kept = self.policy.keeps_simple_loops
                    && function.successors(block).contains(&block)
                    && !self.branches_anyway(function, inst);
                let arms = [Side::Then, Side::Otherwise].map(|side| arm(function, &[inst], side, |_| true));
                if !is_kept && self.reason(function, inst, &arms).is_some() {
                    self.candidates.push(block);
                }
            }
        }
        self.candidates.sort_unstable();
    }

    /// Converts the groups of `block`, and returns the new blocks in their order. It goes backward, so that splitting
    /// moves no instruction twice.
    fn convert_in(&mut self, function: &mut Function, context: &mut Context<'_>, block: Block) -> Vec<Block> {
        let mut new_blocks = Vec::new();
        let mut next = function.last_inst(block);
        while let Some(last) = next {
            next = function.previous_inst(last);
            if !is_convertible(function, last) {
                continue;
            }
            let group = group_ending_at(function, last);
            next = function.previous_inst(group[0]);
            let has_one_use = |value| self.uses.of(value) == 1;
            let arms = [Side::Then, Side::Otherwise].map(|side| arm(function, &group, side, has_one_use));
            if let Some(reason) = self.reason(function, last, &arms).filter(|&reason| context.allows(reason)) {
                context.record(reason, function, function.location(last));
                // A phi may read other values than its select did.
                group.iter().flat_map(|&select| function.inputs(select)).for_each(|input| _ = self.uses.remove(input));
                self.uses.add(condition_of(function, last));
                new_blocks.extend(convert(function, &group, &arms).into_iter().rev());
                group.iter().flat_map(|&phi| function.inputs(phi)).for_each(|input| self.uses.add(input));
                next = function.last_inst(block);
            }
        }
        new_blocks.reverse();
        new_blocks
    }
}

impl Pass for SelectToBranch {
    generic_pass!("select-to-branch", [COSTLY, LOPSIDED, INEVITABLE]);

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        // A strict function must raise the exceptions of both arms.
        let exempt = FunctionFlags::OPTIMISE_SIZE | FunctionFlags::COLD | FunctionFlags::STRICT_FLOAT;
        let is_wanted = BranchPolicy { keeps_simple_loops: false, ..self.policy } != BranchPolicy::default();
        if !is_wanted || function.attributes.flags.intersects(exempt) {
            return Ok(());
        }
        self.find_candidates(function);
        if self.candidates.is_empty() {
            return Ok(());
        }
        self.uses.count(function);
        let original = function.layout().to_vec();
        let mut layout = Vec::with_capacity(original.len());
        for block in original {
            layout.push(block);
            if self.candidates.binary_search(&block).is_ok() {
                layout.extend(self.convert_in(function, context, block));
            }
        }
        function.set_layout(&layout);
        Ok(())
    }
}
