//! Gathers a chain of tests of one value into a switch, and turns a switch with two ways back into a comparison.

use mir_core::{Block, BlockFlags, Condition, Function, Inst, InstFlags, Opcode, Position, VReg};
use rustc_hash::{FxHashMap, FxHashSet};

use super::SimplifyFlow;
use crate::emit::Emitter;
use crate::flow::edges::{
    Branch, Case, cases, default_target, drop_stale_inputs, edit_cost, is_narrow_switch, is_private, is_weighted,
    normalise_probabilities, rename_predecessor, terminator,
};

/// Fewer comparisons are best left in the order of the source.
const MIN_CASES: usize = 3;

/// A terminator that compares a value with numbers: a switch, or a branch on an equality.
#[derive(Clone, Copy)]
struct Test {
    inst: Inst,
    value: VReg,
    /// The one case of a branch.
    case: Option<Case>,
    default: Block,
}

impl Test {
    fn ending(function: &Function, block: Block) -> Option<Self> {
        let inst = terminator(function, block);
        if function.opcode(inst) == Opcode::G_SWITCH {
            let default = default_target(function, inst);
            return Some(Self { inst, value: function.value(inst, 0), case: None, default });
        }
        let branch = Branch::ending(function, block)?;
        let compare = function.defined_by(branch.condition, Opcode::G_ICMP)?;
        let target = match function.condition(compare) {
            Condition::Eq => branch.then,
            Condition::Ne => branch.otherwise,
            _ => return None,
        };
        let case = Some(Case { constant: function.value(compare, 3), target });
        Some(Self { inst, value: function.value(compare, 2), case, default: branch.other(target) })
    }

    fn cases(self, function: &Function) -> impl Iterator<Item = Case> {
        let of_switch = self.case.is_none().then(|| cases(function, self.inst));
        self.case.into_iter().chain(of_switch.into_iter().flatten())
    }
}

/// The tests that are gathered so far.
#[derive(Default)]
pub(super) struct Chain {
    /// Their blocks. Each is the default of the one before.
    links: Vec<Block>,
    cases: Vec<Case>,
    numbers: FxHashSet<i64>,
    /// The first link that leads to each target.
    link_for_target: FxHashMap<Block, Block>,
}

impl Chain {
    fn clear(&mut self) {
        // Clearing a table takes time in its capacity, which one huge switch must not leave to all that follow.
        const MAX_KEPT_CAPACITY: usize = 256;
        self.links.clear();
        self.cases.clear();
        self.numbers.clear();
        self.numbers.shrink_to(MAX_KEPT_CAPACITY);
        self.link_for_target.clear();
        self.link_for_target.shrink_to(MAX_KEPT_CAPACITY);
    }
}

impl SimplifyFlow {
    /// The test that follows `test` if that fails, if it is one of the same value and its block does nothing else.
    fn next_test(&self, function: &Function, test: Test) -> Option<Test> {
        let block = Some(test.default).filter(|&block| is_private(function, block))?;
        let next = Test::ending(function, block)?;
        let first = function.first_inst(block)?;
        let is_bare = first == next.inst
            || function.opcode(first) == Opcode::G_ICMP && function.next_inst(first) == Some(next.inst);
        (is_bare && self.replacements.resolve(next.value) == self.replacements.resolve(test.value)).then_some(next)
    }

    /// Adds `test` to the chain, unless it repeats a number or brings another value to a phi than an earlier one.
    fn add_link(&mut self, function: &Function, test: Test) -> bool {
        let block = function.block_of(test.inst);
        let is_new = |case: Case| {
            case.target != test.default
                && function.int(case.constant).is_some_and(|number| !self.chain.numbers.contains(&number))
        };
        if !self.budget.spend(function.operands(test.inst).len()) || !test.cases(function).all(is_new) {
            return false;
        }
        for &target in function.successors(block) {
            let fits = match self.chain.link_for_target.get(&target) {
                Some(&earlier) => self.phis_agree(function, target, earlier, block),
                None => self.budget.spend(edit_cost(function, target)),
            };
            if !fits {
                return false;
            }
        }
        let chain = &mut self.chain;
        chain.links.push(block);
        chain.cases.extend(test.cases(function));
        chain.numbers.extend(test.cases(function).filter_map(|case| function.int(case.constant)));
        for &target in function.successors(block) {
            chain.link_for_target.entry(target).or_insert(block);
        }
        true
    }

    /// Turns the test that ends `head`, and those of the same value that follow when it fails, into one switch.
    pub(super) fn gather_switch(&mut self, function: &mut Function, head: Block) -> bool {
        let Some(first) = Test::ending(function, head) else { return false };
        let ty = function.ty(first.value);
        if !ty.is_int() || ty.bits() > 64 || self.next_test(function, first).is_none() {
            return false;
        }
        self.chain.clear();
        let mut default = first.default;
        let mut upcoming = Some(first);
        while let Some(test) = upcoming.filter(|&test| self.add_link(function, test)) {
            default = test.default;
            upcoming = self.next_test(function, test);
        }
        if self.chain.links.len() < 2 || self.chain.cases.len() < MIN_CASES {
            return false;
        }

        // Each link hands its edges to the head, scaled by how often it is reached.
        let mut share = 1.0;
        for place in 1..self.chain.links.len() {
            let link = self.chain.links[place];
            share *= function.probability(self.chain.links[place - 1], link);
            for edge in 0..function.successors(link).len() {
                let target = function.successors(link)[edge];
                if self.chain.links.get(place + 1) == Some(&target) {
                    continue;
                }
                function.add_edge(head, target, share * function.probabilities(link)[edge]);
                if self.chain.link_for_target[&target] == link {
                    rename_predecessor(function, target, link, head);
                }
            }
        }
        function.remove_edge(head, first.default);
        normalise_probabilities(function, head);
        for place in 1..self.chain.links.len() {
            let link = self.chain.links[place];
            if is_weighted(function, link) {
                function.block_mut(head).flags |= BlockFlags::WEIGHTED;
            }
            // Something else may read the comparison.
            if let Some(compare) = function.previous_inst(terminator(function, link)) {
                function.place(compare, Position::Before(first.inst));
            }
            self.discard(function, link);
        }
        for edge in 0..function.successors(head).len() {
            drop_stale_inputs(function, function.successors(head)[edge]);
        }
        self.set_switch(function, first.inst, first.value, default);
        true
    }

    /// Makes `inst` a switch on `value` with the cases of the chain.
    fn set_switch(&mut self, function: &mut Function, inst: Inst, value: VReg, default: Block) {
        self.operands.clear();
        self.operands.push(value.into());
        self.operands.push(default.into());
        for case in self.chain.cases.iter().filter(|case| case.target != default) {
            self.operands.push(case.constant.into());
            self.operands.push(case.target.into());
        }
        function.set_opcode(inst, Opcode::G_SWITCH);
        function.set_operands(inst, &self.operands);
        function.set_flags(inst, function.flags(inst) & InstFlags::UNPREDICTABLE);
    }

    /// Drops the cases that go where the default does. If the rest are one range with one target, compares instead.
    pub(super) fn shrink_switch(&mut self, function: &mut Function, block: Block) -> bool {
        let switch = terminator(function, block);
        if !self.budget.spend(function.operands(switch).len()) || !is_narrow_switch(function, switch) {
            return false;
        }
        let (value, default) = (function.value(switch, 0), default_target(function, switch));
        if cases(function, switch).any(|case| case.target == default) {
            self.chain.cases.clear();
            self.chain.cases.extend(cases(function, switch));
            self.set_switch(function, switch, value, default);
            return true;
        }
        if function.successors(block).len() != 2 {
            return false;
        }
        let numbers = cases(function, switch).filter_map(|case| function.int(case.constant));
        let (Some(low), Some(high)) = (numbers.clone().min(), numbers.clone().max()) else { return false };
        if high.abs_diff(low) != numbers.count() as u64 - 1 {
            return false;
        }
        let target = function.operands(switch)[3];
        let mut out = Emitter::before(function, switch);
        let condition = if low == high {
            out.compare(Condition::Eq, value, low)
        } else {
            let distance = out.with_number(Opcode::G_ADD, value, low.wrapping_neg());
            out.compare(Condition::Ule, distance, high - low)
        };
        function.rewrite(switch, Opcode::G_BRANCH, &[condition.into(), target, default.into()]);
        true
    }
}
