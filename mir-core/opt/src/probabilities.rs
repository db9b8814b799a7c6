//! Static branch prediction: guesses the probability of each edge of generic code that the source gives no weights for.
//!
//! Three rules apply. An edge is unlikely if all paths from it reach `unreachable`, a landing pad or a cold call. An
//! edge that leaves a loop is unlikely. If those leave a branch even, its comparison decides, after the heuristics of
//! Ball and Larus: values are rarely equal, null or negative.

use mir_core::{
    Block, BlockFlags, BlockOrder, Condition, Function, IdMap, InstFlags, Loops, Opcode, OpcodeFlags, VReg,
};

/// How likely a block is to run, beside an ordinary one, from what must follow it.
const NEVER: f32 = 1.0 / (1 << 20) as f32;
const COLD: f32 = 1.0 / 16.0;
/// How often a loop is taken to repeat for each time that it is left.
const REPEATS: f32 = 31.0;
/// The probability of the likelier outcome of a comparison. It is weak evidence, hence 5 to 3.
const LIKELY: f32 = 0.625;

/// The buffers for guessing probabilities.
#[derive(Default)]
pub(crate) struct Probabilities {
    /// For each block: 1, `COLD` or `NEVER`, by the warmest path that leads on from it.
    warmth: IdMap<Block, f32>,
    weights: Vec<f32>,
}

impl Probabilities {
    /// Sets the probabilities of all edges.
    pub(crate) fn guess(&mut self, function: &mut Function, order: &BlockOrder, loops: &Loops) {
        self.warmth.reset(function.block_count(), 1.0);
        for inst in function.insts_where(|_, flags| flags.contains(InstFlags::COLD)) {
            if function.effects(inst).contains(OpcodeFlags::CALL) {
                self.warmth[function.block_of(inst)] = COLD;
            }
        }
        for &block in order.blocks().iter().rev() {
            // The target of a back edge is not solved yet, and counts as ordinary.
            let warmth_of = |&to: &Block| if order.rank(to) > order.rank(block) { self.warmth[to] } else { 1.0 };
            let ahead = function.successors(block).iter().map(warmth_of).reduce(f32::max).unwrap_or(1.0);
            self.warmth[block] = if is_never_run(function, block) { NEVER } else { self.warmth[block].min(ahead) };
        }
        for &block in order.blocks() {
            if let [only] = function.probabilities_mut(block) {
                *only = 1.0;
                continue;
            }
            self.weights.clear();
            if function.block(block).flags.contains(BlockFlags::WEIGHTED) {
                self.weights.extend(function.probabilities(block).iter().map(|weight| weight.max(NEVER)));
            } else {
                self.weigh(function, loops, block);
            }
            let total: f32 = self.weights.iter().sum();
            for (probability, weight) in function.probabilities_mut(block).iter_mut().zip(&self.weights) {
                *probability = weight / total;
            }
        }
    }

    /// Fills `weights` with one for each successor of `block`.
    fn weigh(&mut self, function: &Function, loops: &Loops, block: Block) {
        let successors = function.successors(block);
        let leaves = |successor| loops.innermost(block).is_some_and(|inner| !loops.contains(inner, successor));
        let weight = |&successor: &Block| self.warmth[successor] / if leaves(successor) { REPEATS } else { 1.0 };
        self.weights.extend(successors.iter().map(weight));
        if let [first, second] = &mut self.weights[..]
            && first == second
            && let Some(branch) = function.last_inst(block).filter(|&last| function.opcode(last) == Opcode::G_BRANCH)
            && let Some(holds) = probability_of(function, function.value(branch, 0))
        {
            *first = if function.operands(branch)[1].block() == Some(successors[0]) { holds } else { 1.0 - holds };
            *second = 1.0 - *first;
        }
    }
}

fn is_never_run(function: &Function, block: Block) -> bool {
    let ends = function.last_inst(block).is_some_and(|last| function.opcode(last) == Opcode::UNREACHABLE);
    ends || function.block(block).landing_pad.is_some()
}

/// How likely `condition` is to hold: values are rarely equal, null, negative or NaN.
fn probability_of(function: &Function, condition: VReg) -> Option<f32> {
    use Condition::*;
    let compare = function.definition(condition)?;
    if !matches!(function.opcode(compare), Opcode::G_ICMP | Opcode::G_FCMP) {
        return None;
    }
    let (left, right) = (function.value(compare, 2), function.value(compare, 3));
    // A test of a single bit says nothing: a flag is as likely set as clear.
    let mask = function.defined_by(left, Opcode::G_AND).and_then(|and| function.int(function.value(and, 2)));
    if mask.is_some_and(|mask| function.ty(left).zero_extend(mask).is_power_of_two()) {
        return None;
    }
    let constant = function.int(right);
    // Integers and pointers have one type, so two wide values are taken for pointers.
    let are_pointers = constant.is_none() && function.ty(left).bits() == 64;
    let guess = |condition| match (condition, constant) {
        (Eq, Some(0 | -1)) | (Slt, Some(0 | 1)) | (Sle, Some(0 | -1)) | (FOeq | FUeq, _) => Some(1.0 - LIKELY),
        (Eq, None) if are_pointers => Some(1.0 - LIKELY),
        (FUno, _) => Some(NEVER),
        _ => None,
    };
    let condition = function.condition(compare);
    guess(condition).or_else(|| Some(1.0 - guess(condition.inverse())?))
}
