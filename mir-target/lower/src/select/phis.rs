//! Gives the constant inputs of phis an instruction each.
//!
//! A generic constant has none, but a selected phi reads only registers. So each constant gets a copy at the end of the
//! predecessor that it comes from, which selection then turns into the target's way of making it. If that predecessor
//! is in a loop and the phi is not, the copy would run in every iteration, so the edge gets a block for it:
//!
//! ```text
//! loop: G_BRANCH %c, loop, exit            loop: G_BRANCH %c, loop, edge
//! exit: PHI 7, loop, ...             =>    edge: %k = COPY 7
//!                                          exit: PHI %k, edge, ...
//! ```

use mir_core::{Block, Constant, Context, Function, Inst, Location, Opcode, OpcodeFlags, Operand, Position};

use crate::transforms::SPLIT_PHI_EDGE;

/// Splitting an edge takes time in the number of phi inputs, so longer phis keep their constants where they are.
const MAX_PREDECESSORS: usize = 32;
/// An edge leaves a loop if its source runs this many times as often as its target.
const MIN_FREQUENCY_RATIO: f32 = 2.0;
/// A target that hardly runs counts as running this often in a call, or every rare branch would pass for a loop's exit.
const MIN_TARGET_FREQUENCY: f32 = 0.5;
/// The new block costs a jump, so the edge must be less likely than this.
const MAX_PROBABILITY: f32 = 0.25;

/// Makes the copies for `phis`. Edges are split only if `may_split`.
pub(super) fn copy_constants(function: &mut Function, context: &mut Context<'_>, phis: &[Inst], may_split: bool) {
    let may_split = may_split && context.allows(SPLIT_PHI_EDGE);
    for &phi in phis {
        let block = function.block_of(phi);
        // After the result, values and predecessors alternate.
        for index in (1..function.operands(phi).len()).step_by(2) {
            let input = function.value(phi, index);
            let Some(constant) = function.constant(input) else { continue };
            let Some(mut from) = function.operands(phi)[index + 1].block() else { continue };
            if may_split && constant != Constant::Undef && is_rare_exit(function, from, block) {
                from = function.split_edge(from, block);
                context.record(SPLIT_PHI_EDGE, function, function.location(phi));
            }
            let copy = function.new_vreg_like(input);
            let position = before_call_setup(function, from);
            function.insert(position, Opcode::COPY, &[Operand::def(copy), input.into()], Location::default());
            function.set_reg(phi, index, copy);
        }
    }
}

fn is_rare_exit(function: &Function, from: Block, to: Block) -> bool {
    function.successors(from).len() == 2
        && function.predecessors(to).len() <= MAX_PREDECESSORS
        && function.block(from).frequency > MIN_FREQUENCY_RATIO * function.block(to).frequency.max(MIN_TARGET_FREQUENCY)
        && function.probability(from, to) < MAX_PROBABILITY
        && function.can_split_edge(from, to)
}

/// The place before the terminators of `block` and the copies that feed them physical registers.
fn before_call_setup(function: &Function, block: Block) -> Position {
    let sets_up = |&inst: &Inst| {
        function.effects(inst).contains(OpcodeFlags::TERMINATOR)
            || function.opcode(inst) == Opcode::COPY && function.operands(inst)[0].preg().is_some()
    };
    function.insts_reversed(block).take_while(sets_up).last().map_or(Position::End(block), Position::Before)
}
