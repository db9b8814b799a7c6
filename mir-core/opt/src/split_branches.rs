//! Turns a branch on the conjunction or disjunction of two comparisons into two branches, so that neither truth value
//! is put into a register.
//!
//! ```text
//! block: c = a & b                    block:  branch a, second, early
//!        branch c, late, early   =>   second: branch b, late, early
//! ```
//!
//! Both conditions are still computed where they were, so no effect moves. Either half may be split again.

use mir_core::{
    Block, BlockFlags, Context, Error, Function, Inst, InstFlags, Opcode, Pass, Position, Transform, UseCounts, VReg,
};

use crate::generic_pass::generic_pass;

const SPLIT: Transform = Transform::new("split-branches.split", "branches on two conditions split in two");

/// Each split copies the phis of a successor, so it is not done if they have more inputs than this.
const MAX_PHI_INPUTS: usize = 128;
/// It also takes time in the number of a successor's predecessors.
const MAX_PREDECESSORS: usize = 2048;

/// The pass `split-branches`, on generic SSA before frequencies are estimated.
#[derive(Default)]
pub struct SplitBranches {
    uses: UseCounts,
    pending: Vec<Block>,
}

/// Two conditions, of which the second matters only if the first does not decide.
struct Junction {
    inst: Inst,
    conditions: [VReg; 2],
    is_conjunction: bool,
}

/// `value` as an and or an or. A front end writes `a && b` as `a ? b : false`, and `a || b` as `a ? true : b`.
fn junction(function: &Function, value: VReg) -> Option<Junction> {
    let inst = function.definition(value)?;
    let input = |index| function.value(inst, index);
    let (second, is_conjunction) = match function.opcode(inst) {
        Opcode::G_AND => (input(2), true),
        Opcode::G_OR => (input(2), false),
        Opcode::G_SELECT if function.int(input(3)) == Some(0) => (input(2), true),
        Opcode::G_SELECT if function.int(input(2)) == Some(-1) => (input(3), false),
        _ => return None,
    };
    Some(Junction { inst, conditions: [input(1), second], is_conjunction })
}

/// The branch that ends `block`, and the junction that it tests.
fn candidate(function: &Function, block: Block) -> Option<(Inst, Junction)> {
    let branch = function.last_inst(block).filter(|&last| function.opcode(last) == Opcode::G_BRANCH)?;
    let junction = junction(function, function.value(branch, 0))?;
    let is_test = |&value: &VReg| {
        let compares = |inst| matches!(function.opcode(inst), Opcode::G_ICMP | Opcode::G_FCMP);
        function.definition(value).is_some_and(compares) || self::junction(function, value).is_some()
    };
    (junction.conditions.iter().any(is_test)
        && junction.conditions.iter().all(|&condition| function.constant(condition).is_none())
        && function.successors(block).len() == 2
        && !function.flags(branch).contains(InstFlags::UNPREDICTABLE))
    .then_some((branch, junction))
}

impl SplitBranches {
    /// Splits the branch of `block`, which is or was part of `home`, and returns the new block.
    fn split(&mut self, function: &mut Function, home: Block, block: Block) -> Option<Block> {
        let (branch, Junction { inst, conditions, is_conjunction }) = candidate(function, block)?;
        let targets = [function.operands(branch)[1].block()?, function.operands(branch)[2].block()?];
        // The first condition alone can lead to `early`; both are needed to reach `late`.
        let (early, late) = if is_conjunction { (targets[1], targets[0]) } else { (targets[0], targets[1]) };
        let most = |target| if function.phis(target).next().is_some() { MAX_PHI_INPUTS } else { MAX_PREDECESSORS };
        let is_crowded = |target| function.predecessors(target).len() > most(target);
        let is_local = self.uses.of(function.value(inst, 0)) == 1 && function.block_of(inst) == home;
        if !is_local || targets.into_iter().any(is_crowded) {
            return None;
        }
        let leaving = function.probability(block, early);
        let frequency = function.block(block).frequency;
        let is_weighted = function.block(block).flags & BlockFlags::WEIGHTED;
        function.remove(inst);
        let second = function.split_block(branch);
        function.set_reg(branch, 0, conditions[1]);
        let ahead = if is_conjunction { [second, early] } else { [early, second] };
        let operands = [conditions[0].into(), ahead[0].into(), ahead[1].into()];
        function.insert(Position::End(block), Opcode::G_BRANCH, &operands, function.location(branch));

        // Each condition takes half of the flow that leaves early.
        let going_on = 1.0 - leaving / 2.0;
        ahead.iter().for_each(|&to| function.add_edge(block, to, if to == early { 1.0 - going_on } else { going_on }));
        function.block_mut(block).flags |= is_weighted;
        function.block_mut(second).frequency = frequency * going_on;
        let late_share = ((1.0 - leaving) / going_on).min(1.0);
        let first_share = if function.successors(second)[0] == late { late_share } else { 1.0 - late_share };
        function.probabilities_mut(second).copy_from_slice(&[first_share, 1.0 - first_share]);

        // `early` has one more predecessor, which brings the same values as the old one.
        let mut cursor = function.cursor(early);
        while let Some(phi) = cursor.next_phi(function) {
            let (value, _) = function.phi_inputs(phi).find(|&(_, from)| from == second)?;
            function.push_operands(phi, &[value.into(), block.into()]);
        }
        Some(second)
    }
}

impl Pass for SplitBranches {
    generic_pass!("split-branches", [SPLIT]);

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        if function.layout().iter().all(|&block| candidate(function, block).is_none()) || !context.allows(SPLIT) {
            return Ok(());
        }
        self.uses.count(function);
        let mut layout = Vec::with_capacity(function.layout().len());
        let original = function.layout().to_vec();
        for home in original {
            self.pending.push(home);
            while let Some(block) = self.pending.pop() {
                match self.split(function, home, block) {
                    Some(second) => {
                        context.record(SPLIT, function, function.location);
                        self.pending.extend([second, block]);
                    }
                    None => layout.push(block),
                }
            }
        }
        function.set_layout(&layout);
        Ok(())
    }
}
