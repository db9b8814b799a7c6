//! What the branches that lead to a block say about integers, and the pass that uses it.
//!
//! [`Facts`] follows a walk of the dominator tree. Each fact relates a value to another one or to zero, and lasts while
//! the walk stays below the block where it was learnt. Questions are answered on demand, from a value's latest facts
//! and from a few levels of the instructions that compute it.

mod counters;
mod implied;
mod query;
mod range;
mod relation;

use mir_core::{Block, Dominators, Function, IdMap, Module, Opcode, Type, VReg};

pub use implied::ImpliedConditions;
use query::Query;
use relation::Relation;

use crate::flow::edges::{Branch, cases, default_target, terminator};

/// How many levels of `&&`, `||` and `!` are taken apart.
const MAX_JUNCTION_DEPTH: u32 = 4;
/// The default of a switch learns that the value is none of the cases only if there are at most so many.
const MAX_EXCLUDED_CASES: usize = 4;

/// Whether facts and ranges are kept for values of type `ty`.
fn is_tracked(ty: Type) -> bool {
    ty.is_int() && ty.bits() <= 64
}

#[derive(Clone, Copy)]
struct Fact {
    value: VReg,
    relation: Relation,
    /// What the value is compared with; zero if this is none.
    other: Option<VReg>,
    /// The fact about the same value that was learnt before.
    previous: Option<u32>,
}

/// An edge of a switch.
#[derive(Clone, Copy)]
struct SwitchEdge {
    from: Block,
    /// Its case, if it has only one and is not the default too.
    constant: Option<VReg>,
}

/// An edge that control is taken to have passed since it left the current block.
#[derive(Clone, Copy)]
struct Step {
    from: Block,
    to: Block,
}

/// What is known in the block that a walk of the dominator tree has reached.
#[derive(Default)]
pub(crate) struct Facts {
    stack: Vec<Fact>,
    latest_for_value: IdMap<VReg, Option<u32>>,
    /// For each block from the entry down to the current one, the number of facts from above it.
    scopes: Vec<usize>,
    switch_edge_for_block: IdMap<Block, Option<SwitchEdge>>,
    path: Vec<Step>,
}

impl Facts {
    pub(crate) fn begin(&mut self, function: &Function) {
        self.stack.clear();
        self.scopes.clear();
        self.path.clear();
        self.latest_for_value.reset(function.vreg_count(), None);
        self.switch_edge_for_block.reset(function.block_count(), None);
    }

    /// The way to ask questions.
    pub(crate) fn about<'a>(&'a self, function: &'a Function, module: &'a Module) -> Query<'a> {
        Query { facts: self, function, module }
    }

    /// The facts about `value`, latest first.
    #[inline]
    fn of(&self, value: VReg) -> impl Iterator<Item = &Fact> {
        const MAX_CONSULTED: usize = 8;
        let at = |index: Option<u32>| Some(&self.stack[index? as usize]);
        let latest = at(self.latest_for_value.get(value).copied().flatten());
        std::iter::successors(latest, move |fact| at(fact.previous)).take(MAX_CONSULTED)
    }

    fn add(&mut self, value: VReg, relation: Relation, other: Option<VReg>) {
        self.latest_for_value.grow(value.index() + 1, None);
        let previous = self.latest_for_value[value].replace(self.stack.len() as u32);
        self.stack.push(Fact { value, relation, other, previous });
    }

    /// Forgets all facts but the first `count`.
    fn truncate(&mut self, count: usize) {
        for fact in self.stack.drain(count..).rev() {
            self.latest_for_value[fact.value] = fact.previous;
        }
    }

    /// Learns that the `i1` value `condition` is true, or that it is false.
    fn assume(&mut self, function: &Function, condition: VReg, holds: bool, depth: u32) {
        let Some(inst) = function.definition(condition) else { return };
        self.add(condition, if holds { Relation::UNEQUAL } else { Relation::EQUAL }, None);
        let input = |index| function.value(inst, index);
        let (parts, parts_hold) = match function.opcode(inst) {
            Opcode::G_ICMP if is_tracked(function.ty(input(2))) => {
                let relation = Relation::of(function.condition(inst));
                let relation = if holds { relation } else { relation.complement() };
                for (value, relation, other) in
                    [(input(2), relation, input(3)), (input(3), relation.swapped(), input(2))]
                {
                    if function.constant(value).is_none() {
                        self.add(value, relation, Some(other));
                    }
                }
                return;
            }
            Opcode::G_AND if holds => ([input(1), input(2)], true),
            Opcode::G_OR if !holds => ([input(1), input(2)], false),
            Opcode::G_SELECT if holds && function.int(input(3)) == Some(0) => ([input(1), input(2)], true),
            Opcode::G_SELECT if !holds && function.int(input(2)) == Some(-1) => ([input(1), input(3)], false),
            Opcode::G_XOR if function.int(input(2)) == Some(-1) => ([input(1), input(2)], !holds),
            _ => return,
        };
        if depth < MAX_JUNCTION_DEPTH {
            parts.into_iter().for_each(|part| self.assume(function, part, parts_hold, depth + 1));
        }
    }

    /// Learns what holds on the edge from `from`, which has been entered, to `to`.
    fn assume_edge(&mut self, function: &Function, from: Block, to: Block) {
        if let Some(branch) = Branch::ending(function, from) {
            return self.assume(function, branch.condition, to == branch.then, 0);
        }
        let Some(edge) = self.switch_edge_for_block[to].filter(|edge| edge.from == from) else { return };
        let switch = terminator(function, from);
        let value = function.value(switch, 0);
        if edge.constant.is_some() {
            self.add(value, Relation::EQUAL, edge.constant);
        } else if to == default_target(function, switch) && cases(function, switch).nth(MAX_EXCLUDED_CASES).is_none() {
            for case in cases(function, switch).filter(|case| case.target != to) {
                self.add(value, Relation::UNEQUAL, Some(case.constant));
            }
        }
    }

    /// Notes the case of each edge, if `block` ends in a switch. Searching the cases for each would take too long.
    fn note_switch_edges(&mut self, function: &Function, block: Block) {
        let switch = terminator(function, block);
        if function.opcode(switch) != Opcode::G_SWITCH {
            return;
        }
        let value = function.value(switch, 0);
        if !is_tracked(function.ty(value)) || function.constant(value).is_some() {
            return;
        }
        self.switch_edge_for_block[default_target(function, switch)] = Some(SwitchEdge { from: block, constant: None });
        for case in cases(function, switch) {
            let edge = &mut self.switch_edge_for_block[case.target];
            let is_first = edge.is_none_or(|edge| edge.from != block);
            *edge = Some(SwitchEdge { from: block, constant: is_first.then_some(case.constant) });
        }
    }

    /// Moves on to `block`, which is the next one in the preorder of `dominators`.
    pub(crate) fn enter(&mut self, function: &Function, module: &Module, dominators: &Dominators, block: Block) {
        let depth = dominators.depth(block) as usize;
        if let Some(&count) = self.scopes.get(depth) {
            self.truncate(count);
            self.scopes.truncate(depth);
        }
        self.scopes.push(self.stack.len());

        // What holds on the only way into a loop holds in all of it, as the values in question lie outside.
        let predecessors = function.predecessors(block);
        let mut entries = predecessors.iter().filter(|&&from| !dominators.dominates(block, from));
        if let (Some(&entry), None) = (entries.next(), entries.next()) {
            self.assume_edge(function, entry, block);
            if let [first, second] = *predecessors {
                let latch = if first == entry { second } else { first };
                self.assume_counters(function, module, dominators, block, latch);
            }
        }
        self.note_switch_edges(function, block);
    }

    /// Takes control to leave the current block, `from`, for `to`. The result is for [`Self::end_path`].
    pub(crate) fn begin_path(&mut self, function: &Function, from: Block, to: Block) -> usize {
        let count = self.stack.len();
        self.assume_edge(function, from, to);
        count
    }

    /// Takes the phis of `to`, which is no loop header, to have their inputs from `from`.
    pub(crate) fn pass(&mut self, from: Block, to: Block) {
        self.path.push(Step { from, to });
    }

    /// Returns to the current block.
    pub(crate) fn end_path(&mut self, count: usize) {
        self.truncate(count);
        self.path.clear();
    }
}
