//! Replaces branches around cheap code by selects.
//!
//! ```text
//! block: branch c, arm, join
//! arm:   y = x + 1                    =>    block: y = x + 1
//! join:  z = phi(y, x)                             z = select c, y, x
//! ```
//!
//! The arms keep their flags: a select is not poison because of the value that it does not choose.

use mir_core::{Block, Function, Inst, InstFlags, Opcode, OpcodeGroup, Position, Type, VReg};

use super::SimplifyFlow;
use crate::emit::Emitter;
use crate::flow::edges::{
    Branch, drop_stale_inputs, edit_cost, end_with, is_private, is_weighted, jump_target, rename_predecessor,
    terminator,
};
use crate::motion::{is_same_value, is_speculable, speculate};

/// How much may be done needlessly, in simple instructions and in selects.
struct Allowance {
    cost: u32,
    selects: usize,
}

/// For a branch whose two ways are the only ones into the block where they meet, which is then merged too.
const WHOLE: Allowance = Allowance { cost: 4, selects: 3 };
const PARTIAL: Allowance = Allowance { cost: 1, selects: 2 };
/// What a second test may cost, with its comparison, to be made together with the first.
const MAX_TEST_COST: u32 = 2;
/// Some instructions are free, so their number has a limit of its own.
const MAX_INSTRUCTIONS: usize = 8;

/// Whether operations on `ty` are single instructions on the usual processor.
fn is_native(ty: Type) -> bool {
    let element = ty.element();
    (element.is_int() && element.bits() <= 64 || matches!(element, Type::F32 | Type::F64)) && ty.bits() <= 128
}

/// What it costs to run `inst` needlessly, if that is harmless and cheap.
fn speculation_cost(function: &Function, inst: Inst) -> Option<u32> {
    let opcode = function.opcode(inst);
    let cost = match opcode {
        Opcode::G_TRUNC | Opcode::G_FREEZE => 0,
        Opcode::G_FADD | Opcode::G_FSUB | Opcode::G_FMUL => 2,
        Opcode::G_FNEG | Opcode::G_FABS | Opcode::G_LOAD | Opcode::G_BITCAST | Opcode::G_SELECT => 1,
        Opcode::G_CTPOP | Opcode::G_BITREVERSE => return None,
        _ => match opcode.group() {
            OpcodeGroup::Integer | OpcodeGroup::Logic | OpcodeGroup::Shift => 1,
            OpcodeGroup::Comparison | OpcodeGroup::Resize => 1,
            _ => return None,
        },
    };
    let mut values = function.operands(inst).iter().filter_map(|operand| operand.vreg());
    (is_speculable(function, inst) && values.all(|value| is_native(function.ty(value)))).then_some(cost)
}

/// What it costs to run all of `block` but its terminator needlessly.
fn block_cost(function: &Function, block: Block) -> Option<u32> {
    let last = terminator(function, block);
    let mut total = 0;
    for inst in function.insts(block).take(MAX_INSTRUCTIONS) {
        if inst == last {
            return Some(total);
        }
        total += speculation_cost(function, inst)?;
    }
    None
}

/// Moves all of `block` but its terminator before `inst`.
fn speculate_block(function: &mut Function, block: Block, inst: Inst) {
    while let Some(first) = function.first_inst(block).filter(|&first| function.next_inst(first).is_some()) {
        speculate(function, first, Position::Before(inst));
    }
}

/// Where `block` goes on to, if it could be an arm of a branch.
fn end_of_arm(function: &Function, block: Block) -> Option<Block> {
    jump_target(function, block).filter(|_| is_private(function, block))
}

/// Whether the source says that the branch of `block` nearly always goes one way.
fn is_predictable(function: &Function, block: Block) -> bool {
    is_weighted(function, block) && function.probabilities(block).iter().any(|&edge| edge < InstFlags::RARE_PROBABILITY)
}

/// Whether the terminator of `block` tests `value`, by itself or extended or compared.
fn is_tested(function: &Function, block: Block, value: VReg) -> bool {
    const MAX_STEPS: usize = 4;
    let last = terminator(function, block);
    let source = |&tested: &VReg| {
        let inst = function.definition(tested)?;
        let opcode = function.opcode(inst);
        function.inputs(inst).next().filter(|_| opcode == Opcode::G_ICMP || opcode.is_resize())
    };
    matches!(function.opcode(last), Opcode::G_BRANCH | Opcode::G_SWITCH)
        && std::iter::successors(Some(function.value(last, 0)), source).take(MAX_STEPS).any(|tested| tested == value)
}

/// The value that `condition` orders against a number.
fn bounded_value(function: &Function, condition: VReg) -> Option<VReg> {
    let compare = function.defined_by(condition, Opcode::G_ICMP)?;
    let is_bound = !function.condition(compare).is_equality() && function.int(function.value(compare, 3)).is_some();
    is_bound.then(|| function.value(compare, 2))
}

impl SimplifyFlow {
    /// Whether the phis of `join` are worth the selects between their inputs from `ends`.
    fn are_selects_cheap(&mut self, function: &Function, join: Block, ends: [Block; 2], most: usize) -> bool {
        let has_other_ways = function.predecessors(join).len() > 2;
        let mut count = 0;
        for phi in function.phis(join) {
            let inputs = ends.map(|end| self.input(function, phi, end));
            if is_same_value(function, inputs[0], inputs[1]) {
                continue;
            }
            // An edge that brings a constant may yet be threaded, here or once the function is inlined.
            let result = function.value(phi, 0);
            let may_be_threaded = !self.is_last
                && inputs.iter().any(|&input| function.int(input).is_some())
                && (has_other_ways || is_tested(function, join, result));
            count += 1;
            if count > most || may_be_threaded || !is_native(function.ty(result)) {
                return false;
            }
        }
        true
    }

    /// Turns the diamond or triangle that `branch` opens into selects.
    pub(super) fn convert_to_selects(&mut self, function: &mut Function, block: Block, branch: Branch) -> bool {
        let Branch { then, otherwise, .. } = branch;
        // Each way reaches the join from its arm, or straight from the branch.
        let (join, ends) = match (end_of_arm(function, then), end_of_arm(function, otherwise)) {
            (Some(join), Some(other)) if join == other => (join, [then, otherwise]),
            (Some(join), _) if join == otherwise => (join, [then, block]),
            (_, Some(join)) if join == then => (join, [block, otherwise]),
            _ => return false,
        };
        let arms = ends.into_iter().filter(|&end| end != block);
        let allowance = if function.predecessors(join).len() == 2 { WHOLE } else { PARTIAL };
        let cost: Option<u32> = arms.clone().map(|arm| block_cost(function, arm)).sum();
        if cost.is_none_or(|cost| cost > allowance.cost)
            || is_predictable(function, block)
            || !self.budget.spend(edit_cost(function, join))
            || !self.are_selects_cheap(function, join, ends, allowance.selects)
        {
            return false;
        }

        arms.clone().for_each(|arm| speculate_block(function, arm, branch.inst));
        let flags = function.flags(branch.inst) & InstFlags::UNPREDICTABLE;
        let mut cursor = function.cursor(join);
        while let Some(phi) = cursor.next_phi(function) {
            let [mut chosen, other] = ends.map(|end| self.input(function, phi, end));
            if !is_same_value(function, chosen, other) {
                let (ty, inputs) = (function.ty(chosen), [branch.condition, chosen, other]);
                chosen = Emitter::before(function, branch.inst).compute_flagged(Opcode::G_SELECT, flags, ty, &inputs);
            }
            let place = function.phi_inputs(phi).position(|(_, from)| from == ends[0]);
            function.set_reg(phi, 1 + 2 * place.expect("each edge has an input"), chosen);
        }
        function.map_phi_predecessors(join, |from| match from {
            _ if from == ends[0] => Some(block),
            _ => Some(from).filter(|&from| from != ends[1]),
        });
        end_with(function, block, Some(join));
        arms.for_each(|arm| self.discard(function, arm));
        true
    }

    /// Whether one test in place of two would pay: as a check of a range, or because selects can follow. Elsewhere the
    /// back end would only split it again.
    fn is_worth_combining(&self, function: &Function, tests: [Branch; 2], common: Block) -> bool {
        let bounded = tests.map(|test| bounded_value(function, test.condition));
        if let [Some(first), Some(second)] = bounded
            && self.replacements.resolve(first) == self.replacements.resolve(second)
        {
            return true;
        }
        let arm = tests[1].other(common);
        let Some(join) = end_of_arm(function, arm) else { return false };
        let other_cost = match function.predecessors(common).len() {
            3 if join == common => Some(0),
            2 if jump_target(function, common) == Some(join) && function.predecessors(join).len() == 2 => {
                block_cost(function, common)
            }
            _ => None,
        };
        other_cost.zip(block_cost(function, arm)).is_some_and(|(a, b)| a + b <= WHOLE.cost)
    }

    /// Turns `branch`, and a second one that shares a target with it, into one branch on both conditions.
    pub(super) fn combine_branches(&mut self, function: &mut Function, block: Block, branch: Branch) -> bool {
        for middle in [branch.then, branch.otherwise] {
            let common = branch.other(middle);
            if is_private(function, middle)
                && let Some(second) = Branch::ending(function, middle)
                && [second.then, second.otherwise].contains(&common)
                && !is_weighted(function, block)
                && !is_weighted(function, middle)
                && block_cost(function, middle).is_some_and(|cost| cost <= MAX_TEST_COST)
                && self.is_worth_combining(function, [branch, second], common)
                && self.phis_agree(function, common, block, middle)
                && self.budget.spend(edit_cost(function, second.other(common)))
            {
                speculate_block(function, middle, branch.inst);
                let condition = combined_condition(function, branch, second, common);
                function.set_reg(branch.inst, 0, condition);
                let far = second.other(common);
                function.redirect_edges(block, |old| if old == middle { far } else { old });
                rename_predecessor(function, far, middle, block);
                self.discard(function, middle);
                drop_stale_inputs(function, common);
                self.remove_trivial_phis(function, common);
                return true;
            }
        }
        false
    }
}

/// The condition for `first` if it is to go where `second` would. A select, unlike an and, ignores a poisoned second
/// condition when the first one decides.
fn combined_condition(function: &mut Function, first: Branch, second: Branch, common: Block) -> VReg {
    let is_disjunction = first.then == common;
    let decided = function.new_int(Type::I1, is_disjunction.into());
    let mut out = Emitter::before(function, first.inst);
    let mut later = second.condition;
    if (second.then == common) != is_disjunction {
        later = out.with_number(Opcode::G_XOR, later, -1);
    }
    let inputs = if is_disjunction { [first.condition, decided, later] } else { [first.condition, later, decided] };
    out.compute(Opcode::G_SELECT, Type::I1, &inputs)
}
