//! Emits the tests of one switch, in the type of its value.
//!
//! Each node of the search knows the bounds that the tests above it have proved, and leaves out any test that they
//! decide. A range is tested by one unsigned comparison: `x - low <=u high - low` fails below `low` too, as it wraps.

use std::ops::Range;

use mir_core::Condition::{self, Eq, Ne, Sge, Sle, Slt, Ule};
use mir_core::{Block, BlockFlags, Function, Label, Location, Opcode as O, Operand, Position, Type, VReg};
use smallvec::SmallVec;

use super::Edge;
use super::clusters::{Case, Cluster, Kind};

pub(super) struct Tree<'a> {
    pub(super) function: &'a mut Function,
    pub(super) value: VReg,
    pub(super) location: Location,
    pub(super) weighted: BlockFlags,
    pub(super) word: Type,
    pub(super) origin: Block,
    pub(super) default: Block,
    pub(super) default_is_reachable: bool,
    pub(super) cases: &'a [Case],
    pub(super) edges: &'a mut Vec<Edge>,
}

/// A block that is to choose among some clusters, for a value that is known to lie within bounds.
struct Node {
    block: Block,
    clusters: Range<usize>,
    low: i128,
    high: i128,
    default_probability: f32,
}

/// A successor, and its weight among those of its branch.
#[derive(Clone, Copy)]
struct Arm {
    target: Block,
    weight: f32,
}

impl Arm {
    fn new(target: Block, weight: f32) -> Self {
        Self { target, weight }
    }

    fn of(case: &Case) -> Self {
        Self::new(case.target, case.probability)
    }
}

/// The most clusters that are tested one after the other.
const MAX_CHAIN: usize = 3;
/// A case that is likelier than this is worth a test of its own before the search.
const DOMINANT: f32 = 0.66;
/// Each side of a bisection gets one in this many clusters at least, so the depth is logarithmic whatever the weights.
const MAX_IMBALANCE: usize = 16;

impl Tree<'_> {
    pub(super) fn emit(mut self, wide_cases: &[(VReg, Case)], clusters: &mut [Cluster], default_probability: f32) {
        let mut block = self.origin;
        for &(constant, case) in wide_cases {
            block = self.peel(block, constant, case);
        }
        let is_dominant = |case: &&Case| case.low == case.high && case.probability > DOMINANT;
        let is_searched = clusters.len() > MAX_CHAIN || clusters.iter().any(|cluster| cluster.kind != Kind::Range);
        if let Some(&case) = self.cases.iter().find(is_dominant).filter(|_| is_searched && !self.weighted.is_empty()) {
            let constant = self.constant(self.value, case.low);
            block = self.peel(block, constant, case);
        }
        let high = i128::MAX >> 128u32.saturating_sub(self.function.ty(self.value).bits());
        let mut nodes = SmallVec::<[Node; 8]>::new();
        nodes.push(Node { block, clusters: 0..clusters.len(), low: !high, high, default_probability });
        while let Some(node) = nodes.pop() {
            match node.clusters.len() {
                ..=MAX_CHAIN => self.chain(&node, &mut clusters[node.clusters.clone()]),
                _ => nodes.extend(self.bisect(&node, &clusters[node.clusters.clone()])),
            }
        }
    }

    /// Ends `block` with a test for one case, and returns the block for all others.
    fn peel(&mut self, block: Block, constant: VReg, case: Case) -> Block {
        let (matches, rest) = (self.compare(block, Eq, self.value, constant), self.new_block());
        self.branch(block, matches, Arm::of(&case), Arm::new(rest, (1.0 - case.probability).max(0.0)));
        rest
    }

    /// Ends the node's block with a comparison that halves the probability of its clusters, and returns the two sides.
    fn bisect(&mut self, node: &Node, clusters: &[Cluster]) -> [Node; 2] {
        let total: f32 = clusters.iter().map(|cluster| cluster.probability).sum();
        let margin = clusters.len().div_ceil(MAX_IMBALANCE);
        let (mut pivot, mut below) = (0, 0.0);
        while pivot < margin
            || pivot + margin < clusters.len() && below + clusters[pivot].probability / 2.0 < total / 2.0
        {
            below += clusters[pivot].probability;
            pivot += 1;
        }
        let (bound, middle, default_probability) =
            (clusters[pivot].low, node.clusters.start + pivot, node.default_probability / 2.0);
        let is_below = self.test(node.block, Slt, self.value, bound);
        let [left, right] = [self.new_block(), self.new_block()];
        let above = (total - below).max(0.0);
        self.branch(
            node.block,
            is_below,
            Arm::new(left, below + default_probability),
            Arm::new(right, above + default_probability),
        );
        [
            Node { block: right, clusters: middle..node.clusters.end, low: bound.into(), default_probability, ..*node },
            Node {
                block: left,
                clusters: node.clusters.start..middle,
                high: i128::from(bound) - 1,
                default_probability,
                ..*node
            },
        ]
    }

    /// Tests the clusters one after the other, the likeliest first.
    fn chain(&mut self, node: &Node, clusters: &mut [Cluster]) {
        let Some(last) = clusters.len().checked_sub(1) else { return self.jump(node.block, self.default) };
        let is_covered = i128::from(clusters[0].low) == node.low
            && i128::from(clusters[last].high) == node.high
            && clusters.windows(2).all(|pair| pair[0].high + 1 == pair[1].low);
        clusters.sort_by(|a, b| b.probability.total_cmp(&a.probability));
        let mut block = node.block;
        for (index, cluster) in clusters.iter().enumerate() {
            let later =
                node.default_probability + clusters[index + 1..].iter().map(|next| next.probability).sum::<f32>();
            let is_certain = index == last && (is_covered || !self.default_is_reachable);
            let miss =
                (!is_certain).then(|| Arm::new(if index == last { self.default } else { self.new_block() }, later));
            match cluster.kind {
                Kind::Range => self.range(block, node, self.cases[cluster.cases.start], miss),
                _ => self.indexed(block, cluster, miss, node.default_probability),
            }
            block = miss.map_or(block, |miss| miss.target);
        }
    }

    /// Ends `block` with the test for `case`. Without an arm for a `miss`, the value is sure to match.
    fn range(&mut self, block: Block, node: &Node, case: Case, miss: Option<Arm>) {
        let Some(miss) = miss else { return self.jump(block, case.target) };
        let matches = if case.low == case.high {
            self.test(block, Eq, self.value, case.low)
        } else if i128::from(case.low) == node.low {
            self.test(block, Sle, self.value, case.high)
        } else if i128::from(case.high) == node.high {
            self.test(block, Sge, self.value, case.low)
        } else {
            let offset = self.offset(block, case.low);
            self.test(block, Ule, offset, case.high - case.low)
        };
        self.branch(block, matches, Arm::of(&case), miss);
    }

    /// Emits a jump table or bit tests, behind a test of the bounds.
    fn indexed(&mut self, mut block: Block, cluster: &Cluster, miss: Option<Arm>, default_probability: f32) {
        let cases = &self.cases[cluster.cases.clone()];
        // Starting at zero saves the subtraction, but the values below the cluster must then be the default's.
        let room = if cluster.kind == Kind::Bits {
            i64::from(self.word.bits()) - 1
        } else {
            cluster.high.saturating_sub(cluster.low).saturating_add(2)
        };
        let is_first = cluster.cases.start.checked_sub(1).is_none_or(|before| self.cases[before].high < 0);
        let base = if is_first && cluster.low > 0 && cluster.high <= room { 0 } else { cluster.low };
        let offset = self.offset(block, base);
        let values: i64 = cases.iter().map(|case| case.high - case.low + 1).sum();
        let has_holes = values <= cluster.high - base && self.default_is_reachable;
        let hole_probability = if has_holes { default_probability / 2.0 } else { 0.0 };
        if let Some(miss) = miss {
            let is_inside = self.test(block, Ule, offset, cluster.high - base);
            let inside = self.new_block();
            let hit = Arm::new(inside, cluster.probability + hole_probability);
            self.branch(block, is_inside, hit, Arm::new(miss.target, miss.weight - hole_probability));
            self.function.block_mut(block).flags |= BlockFlags::WEIGHTED;
            block = inside;
        }
        let index = match self.function.ty(offset).bits().cmp(&self.word.bits()) {
            std::cmp::Ordering::Less => self.define(block, O::G_ZEXT, self.word, &[offset.into()]),
            std::cmp::Ordering::Equal => offset,
            std::cmp::Ordering::Greater => self.define(block, O::G_TRUNC, self.word, &[offset.into()]),
        };
        let mut arms = arms_by_target(cases);
        if cluster.kind == Kind::Bits {
            arms.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        }
        arms.extend(has_holes.then_some(Arm::new(self.default, hole_probability)));
        if cluster.kind == Kind::Bits {
            return self.bit_tests(block, index, base, cases, &arms);
        }
        let mut targets =
            vec![if has_holes { self.default } else { cases[0].target }; (cluster.high - base) as usize + 1];
        cases
            .iter()
            .for_each(|case| targets[(case.low - base) as usize..=(case.high - base) as usize].fill(case.target));
        let table = Label::JumpTable(self.function.add_jump_table(targets));
        self.end(block, O::G_JUMP_TABLE, &[index.into(), table.into()], &arms);
    }

    /// Tests bit `index` of a mask for each arm but the last, which takes what is left.
    fn bit_tests(&mut self, mut block: Block, index: VReg, base: i64, cases: &[Case], arms: &[Arm]) {
        if let [only] = *arms {
            return self.jump(block, only.target);
        }
        for (place, &arm) in arms[..arms.len() - 1].iter().enumerate() {
            let own = cases.iter().filter(|case| case.target == arm.target);
            let mask = own.flat_map(|case| case.low..=case.high).fold(0i64, |mask, value| mask | 1 << (value - base));
            let matches = if mask.count_ones() == 1 {
                self.test(block, Eq, index, mask.trailing_zeros().into())
            } else {
                let [mask, one] = [mask, 1].map(|bits| self.constant(index, bits));
                let shifted = self.define(block, O::G_LSHR, self.word, &[mask.into(), index.into()]);
                let bit = self.define(block, O::G_AND, self.word, &[shifted.into(), one.into()]);
                self.test(block, Ne, bit, 0)
            };
            let later = &arms[place + 1..];
            let next = if later.len() == 1 { later[0].target } else { self.new_block() };
            self.branch(block, matches, arm, Arm::new(next, later.iter().map(|arm| arm.weight).sum()));
            block = next;
        }
    }

    fn constant(&mut self, like: VReg, bits: i64) -> VReg {
        self.function.new_int(self.function.ty(like), bits)
    }

    fn define(&mut self, block: Block, opcode: O, ty: Type, inputs: &[Operand]) -> VReg {
        let value = self.function.new_value(ty);
        let operands: SmallVec<[Operand; 4]> =
            std::iter::once(Operand::def(value)).chain(inputs.iter().copied()).collect();
        self.function.insert(Position::End(block), opcode, &operands, self.location);
        value
    }

    /// The value less `base`.
    fn offset(&mut self, block: Block, base: i64) -> VReg {
        let (opcode, operand) = match base.checked_neg() {
            Some(0) => return self.value,
            Some(negated) => (O::G_ADD, negated),
            None => (O::G_SUB, base),
        };
        let operand = self.constant(self.value, operand);
        self.define(block, opcode, self.function.ty(self.value), &[self.value.into(), operand.into()])
    }

    fn compare(&mut self, block: Block, condition: Condition, a: VReg, b: VReg) -> VReg {
        self.define(block, O::G_ICMP, Type::I1, &[condition.into(), a.into(), b.into()])
    }

    fn test(&mut self, block: Block, condition: Condition, value: VReg, bits: i64) -> VReg {
        let constant = self.constant(value, bits);
        self.compare(block, condition, value, constant)
    }

    fn new_block(&mut self) -> Block {
        let block = self.function.add_block();
        // The one edge that leads to it gives it its frequency.
        self.function.block_mut(block).frequency = f32::NAN;
        self.function.block_mut(block).flags |= self.weighted;
        block
    }

    fn jump(&mut self, block: Block, target: Block) {
        self.end(block, O::JUMP, &[target.into()], &[Arm::new(target, 1.0)]);
    }

    fn branch(&mut self, block: Block, condition: VReg, then: Arm, otherwise: Arm) {
        self.end(
            block,
            O::G_BRANCH,
            &[condition.into(), then.target.into(), otherwise.target.into()],
            &[then, otherwise],
        );
    }

    /// Appends the terminator of `block`, with its edges.
    fn end(&mut self, block: Block, opcode: O, operands: &[Operand], arms: &[Arm]) {
        self.function.insert(Position::End(block), opcode, operands, self.location);
        let total: f32 = arms.iter().map(|arm| arm.weight).sum();
        for &Arm { target, weight } in arms {
            self.function.add_edge(block, target, weight / total);
            if self.function.block(target).frequency.is_nan() {
                self.function.block_mut(target).frequency = self.function.block(block).frequency * weight / total;
            } else {
                self.edges.push(Edge { target, origin: self.origin, source: Some(block) });
            }
        }
    }
}

/// One arm for each target of `cases`.
fn arms_by_target(cases: &[Case]) -> Vec<Arm> {
    let mut arms: Vec<Arm> = cases.iter().map(Arm::of).collect();
    arms.sort_by_key(|arm| arm.target);
    arms.dedup_by(|next, kept| {
        let is_same = next.target == kept.target;
        if is_same {
            kept.weight += next.weight;
        }
        is_same
    });
    arms
}
