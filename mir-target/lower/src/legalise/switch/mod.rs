//! Turns each `G_SWITCH` into a search tree, balanced by probability, over comparisons, jump tables and bit tests.
//!
//! ```text
//! cases       1:a 2:b 3:c 5:d    100:e 102:e 107:e    500:f 501:f    900:g
//! clusters    [  jump table ]    [    bit test   ]    [  range  ]    [range]
//!
//! tree                        x < 500
//!                            /       \
//!         x <=u 5: table[x]           x - 500 <=u 1: f
//!         x - 100 <=u 7: bit test     x == 900: g
//!         default                     default
//! ```
//!
//! The cases are sorted as signed numbers, and neighbours with one target are joined. `clusters` groups them, and `tree`
//! bisects the clusters until few enough are left to be tested in turn, the likeliest first. The clusters' ranges do not
//! overlap, so the order of the tests changes no outcome. Last, the phis of the targets learn their new predecessors.

mod clusters;
mod tree;

use std::ops::Range;

use mir_core::{Block, BlockFlags, Function, FunctionFlags, IdMap, Inst, Opcode, Operand, VReg};

use self::clusters::{Case, Cluster, Limits};
use self::tree::Tree;
use super::Legality;

/// A jump table has at most this many entries for each case, or that many in a function that is optimised for size.
const MAX_SPARSENESS: u64 = 10;
const MAX_SPARSENESS_FOR_SIZE: u64 = 3;
/// Added to every weight, it keeps the tree balanced where the weights are all zero.
const MIN_PROBABILITY: f32 = 1e-6;

/// An edge that stands for one of a switch. Edges sort by these fields in turn.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    target: Block,
    /// The block of the switch, which the phis of `target` still name.
    origin: Block,
    /// The block that the edge leaves. None only says that the old edge is gone.
    source: Option<Block>,
}

/// The probability of one edge of a switch, and how many labels share it.
#[derive(Clone, Copy, Default)]
struct Share {
    probability: f32,
    labels: u32,
}

/// A switch whose edges have been taken out of the graph.
#[derive(Clone)]
struct Detached {
    switch: Inst,
    /// Its part of `Switches::exits`.
    exits: Range<usize>,
}

/// An edge that a switch had.
#[derive(Clone, Copy)]
struct Exit {
    target: Block,
    probability: f32,
}

#[derive(Default)]
pub(super) struct Switches {
    detached: Vec<Detached>,
    exits: Vec<Exit>,
    cases: Vec<Case>,
    /// The cases whose constants do not fit 64 bits.
    wide_cases: Vec<(VReg, Case)>,
    clusters: Vec<Cluster>,
    /// For the successors of the switch at hand.
    share_for_block: IdMap<Block, Share>,
    edges: Vec<Edge>,
    operands: Vec<Operand>,
}

impl Switches {
    pub(super) fn lower_all(&mut self, function: &mut Function, target: &dyn Legality) {
        self.detach_all(function);
        self.edges.clear();
        for place in 0..self.detached.len() {
            self.lower(function, self.detached[place].clone(), target);
        }
        self.repair_phis(function);
    }

    /// Lists the switches and removes their edges, all at once: the states of a lexer all lead to one exit.
    fn detach_all(&mut self, function: &mut Function) {
        self.detached.clear();
        self.exits.clear();
        let mut origins = Vec::new();
        for &block in function.layout() {
            let Some(switch) = function.last_inst(block).filter(|&last| function.opcode(last) == Opcode::G_SWITCH)
            else {
                continue;
            };
            let start = self.exits.len();
            let exits = function.successors(block).iter().zip(function.probabilities(block));
            self.exits.extend(exits.map(|(&target, &probability)| Exit { target, probability }));
            self.detached.push(Detached { switch, exits: start..self.exits.len() });
            origins.push(block);
        }
        if !origins.is_empty() {
            function.clear_edges_of_all(origins);
        }
    }

    fn lower(&mut self, function: &mut Function, Detached { switch, exits }: Detached, target: &dyn Legality) {
        let (block, flags) = (function.block_of(switch), function.attributes.flags);
        let (default, default_probability) = self.read_cases(function, switch, exits.clone());
        let limits = Limits {
            word_bits: target.word().bits(),
            min_table_cases: target.min_jump_table_cases().filter(|_| !flags.contains(FunctionFlags::NO_JUMP_TABLES)),
            max_sparseness: if flags.contains(FunctionFlags::OPTIMISE_SIZE) {
                MAX_SPARSENESS_FOR_SIZE
            } else {
                MAX_SPARSENESS
            },
        };
        clusters::find(&self.cases, limits, &mut self.clusters);
        self.edges.extend(self.exits[exits].iter().map(|exit| Edge {
            target: exit.target,
            origin: block,
            source: None,
        }));
        function.remove(switch);
        let default_is_reachable =
            function.first_inst(default).is_none_or(|first| function.opcode(first) != Opcode::UNREACHABLE);
        let tree = Tree {
            value: function.value(switch, 0),
            location: function.location(switch),
            weighted: function.block(block).flags & BlockFlags::WEIGHTED,
            word: target.word(),
            function,
            origin: block,
            default,
            default_is_reachable,
            cases: &self.cases,
            edges: &mut self.edges,
        };
        tree.emit(&self.wide_cases, &mut self.clusters, default_probability);
    }

    /// Sorts the cases and joins neighbours. Returns the default and its probability.
    fn read_cases(&mut self, function: &Function, switch: Inst, exits: Range<usize>) -> (Block, f32) {
        let operands = function.operands(switch);
        let default = operands[1].block().expect("a switch has a default");
        let labels = operands[2..].chunks_exact(2).filter_map(|pair| pair[0].vreg().zip(pair[1].block()));
        let labels = labels.filter(|&(_, target)| target != default);
        self.share_for_block.grow(function.block_count(), Share::default());
        for &Exit { target, probability } in &self.exits[exits] {
            self.share_for_block[target] = Share { probability, labels: 0 };
        }
        labels.clone().for_each(|(_, target)| self.share_for_block[target].labels += 1);
        self.cases.clear();
        self.wide_cases.clear();
        for (constant, target) in labels {
            let share = self.share_for_block[target];
            let probability = share.probability / share.labels as f32 + MIN_PROBABILITY;
            let case = |value| Case { low: value, high: value, target, probability };
            match function.int(constant) {
                Some(value) => self.cases.push(case(value)),
                None => self.wide_cases.push((constant, case(0))),
            }
        }
        self.cases.sort_by_key(|case| case.low);
        self.cases.dedup_by(|next, last| {
            let continues = next.target == last.target && next.low.abs_diff(last.high) == 1;
            let is_repeated = next.low == last.high;
            if continues {
                last.high = next.high;
                last.probability += next.probability;
            }
            continues || is_repeated
        });
        (default, self.share_for_block[default].probability + MIN_PROBABILITY)
    }

    /// Gives each phi an input for each new edge, once for all the switches that lead to it.
    fn repair_phis(&mut self, function: &mut Function) {
        self.edges.sort_unstable();
        self.edges.dedup();
        for edges in self.edges.chunk_by(|a, b| a.target == b.target) {
            let mut cursor = function.cursor(edges[0].target);
            while let Some(phi) = cursor.next_phi(function) {
                self.operands.clear();
                self.operands.push(function.operands(phi)[0]);
                for (value, predecessor) in function.phi_inputs(phi) {
                    let start = edges.partition_point(|edge| edge.origin < predecessor);
                    let mut new_edges = edges[start..].iter().take_while(|edge| edge.origin == predecessor).peekable();
                    // An input that comes from no switch stays as it is.
                    if new_edges.peek().is_none() {
                        self.operands.extend([value.into(), Operand::Block(predecessor)]);
                    }
                    let sources = new_edges.filter_map(|edge| edge.source);
                    self.operands.extend(sources.flat_map(|source| [value.into(), Operand::Block(source)]));
                }
                function.set_operands(phi, &self.operands);
            }
        }
    }
}
