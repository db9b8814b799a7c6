//! Turns each `G_SWITCH` into a search tree, balanced by probability, over comparisons, jump tables and bit tests.

mod clusters;
mod tree;

use mir_core::{Block, BlockFlags, Function, FunctionFlags, IdMap, Inst, Opcode, Operand, VReg};

use self::clusters::{Case, Cluster, Limits};
use self::tree::Tree;
use super::Legality;

/// An edge that stands for one of a switch: its target, the switch's block, and the block that it leaves. One that
/// leaves no block only says that the old edge is gone.
type Edge = (Block, Block, Option<Block>);

#[derive(Default)]
pub(super) struct Switches {
    cases: Vec<Case>,
    /// The cases whose constants do not fit 64 bits.
    wide_cases: Vec<(VReg, Case)>,
    clusters: Vec<Cluster>,
    /// For the successors of the switch at hand: the edge's probability, and how many labels share it.
    share_for_block: IdMap<Block, (f32, u32)>,
    edges: Vec<Edge>,
    operands: Vec<Operand>,
}

impl Switches {
    pub(super) fn lower_all(&mut self, function: &mut Function, target: &dyn Legality) {
        let original_count = function.layout().len();
        self.edges.clear();
        for place in 0..original_count {
            let last = function.last_inst(function.layout()[place]);
            if let Some(switch) = last.filter(|&last| function.opcode(last) == Opcode::G_SWITCH) {
                self.lower(function, switch, target);
            }
        }
        self.repair_phis(function);
    }

    fn lower(&mut self, function: &mut Function, switch: Inst, target: &dyn Legality) {
        let (block, flags) = (function.block_of(switch), function.attributes.flags);
        let (default, default_probability) = self.read_cases(function, switch);
        let limits = Limits {
            word_bits: target.word().bits(),
            least_table: target.least_jump_table().filter(|_| !flags.contains(FunctionFlags::NO_JUMP_TABLES)),
            sparseness: if flags.contains(FunctionFlags::OPTIMISE_SIZE) { 3 } else { 10 },
        };
        clusters::find(&self.cases, limits, &mut self.clusters);
        self.edges.extend(function.successors(block).iter().map(|&successor| (successor, block, None)));
        function.clear_edges(block);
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
    fn read_cases(&mut self, function: &Function, switch: Inst) -> (Block, f32) {
        /// Keeps the tree balanced where the weights are all zero.
        const LEAST: f32 = 1e-6;
        let (block, operands) = (function.block_of(switch), function.operands(switch));
        let default = operands[1].block().expect("a switch has a default");
        let labels = operands[2..].chunks_exact(2).filter_map(|pair| pair[0].vreg().zip(pair[1].block()));
        let labels = labels.filter(|&(_, target)| target != default);
        self.share_for_block.grow(function.block_count(), (0.0, 0));
        for (&successor, &probability) in function.successors(block).iter().zip(function.probabilities(block)) {
            self.share_for_block[successor] = (probability, 0);
        }
        labels.clone().for_each(|(_, target)| self.share_for_block[target].1 += 1);
        self.cases.clear();
        self.wide_cases.clear();
        for (constant, target) in labels {
            let (probability, sharers) = self.share_for_block[target];
            let case =
                |value| Case { low: value, high: value, target, probability: probability / sharers as f32 + LEAST };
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
        (default, self.share_for_block[default].0 + LEAST)
    }

    /// Gives each phi an input for each new edge, once for all the switches that lead to it.
    fn repair_phis(&mut self, function: &mut Function) {
        self.edges.sort_unstable();
        self.edges.dedup();
        for edges in self.edges.chunk_by(|a, b| a.0 == b.0) {
            let mut next = function.first_inst(edges[0].0);
            while let Some(phi) = next.filter(|&inst| function.opcode(inst) == Opcode::PHI) {
                next = function.next_inst(phi);
                self.operands.clear();
                self.operands.push(function.operands(phi)[0]);
                for (value, predecessor) in function.phi_inputs(phi) {
                    let later = &edges[edges.partition_point(|edge| edge.1 < predecessor)..];
                    if later.first().is_none_or(|edge| edge.1 != predecessor) {
                        self.operands.extend([value.into(), Operand::Block(predecessor)]);
                    }
                    let sources = later.iter().take_while(|edge| edge.1 == predecessor).filter_map(|edge| edge.2);
                    self.operands.extend(sources.flat_map(|source| [value.into(), Operand::Block(source)]));
                }
                function.set_operands(phi, &self.operands);
            }
        }
    }
}
