//! Phi elimination. It needs selected code, and ends SSA form.
//!
//! Each phi gets a register of its own, which every predecessor writes and the phi, now a copy, reads. That is right
//! on any edge and in any order, so splitting an edge is only an optimisation, and the coalescer removes what it can.

use mir_core::{
    Block, BlockOrder, Context, Error, Function, IdMap, Inst, Opcode, Operand, Pass, Position, Properties, RegOperand,
    Transform, VReg,
};

const SPLIT: Transform = Transform::new("phi-elimination.split-edge", "critical edges split");

/// The pass that replaces phis by copies. A block that it puts on an edge may end up holding only a jump.
#[derive(Default)]
pub struct PhiElimination {
    is_quick: bool,
    operands: Vec<Operand>,
    /// Whether a register is read outside the block that defines it. A phi reads at the end of the predecessor.
    escapes: IdMap<VReg, bool>,
    /// The edges to split, those into one block together.
    edges: Vec<Edge>,
    middle_for_block: IdMap<Block, Option<Block>>,
    layout: Vec<Block>,
}

#[derive(Clone, Copy)]
struct Edge {
    from: Block,
    middle: Block,
    to: Block,
}

impl PhiElimination {
    /// The pass for optimised code.
    pub fn new() -> Self {
        Self::default()
    }

    /// The pass for unoptimised code, which splits no edge.
    pub fn quick() -> Self {
        Self { is_quick: true, ..Self::default() }
    }

    fn find_escapes(&mut self, function: &Function) {
        self.escapes.reset(function.vreg_count(), false);
        let mut note = |vreg, block| self.escapes[vreg] |= !is_defined_in(function, vreg, block);
        for &block in function.layout() {
            for inst in function.insts(block) {
                if function.opcode(inst) == Opcode::PHI {
                    function.phi_inputs(inst).for_each(|(vreg, predecessor)| note(vreg, predecessor));
                } else {
                    function.inputs(inst).for_each(|vreg| note(vreg, block));
                }
            }
        }
    }

    /// Makes a block for each critical edge whose copies might stay: those of a value that lives on. A loop's back
    /// edge is left alone, as a block on it would cost a jump in each iteration.
    fn choose_edges(&mut self, function: &mut Function, context: &mut Context<'_>) {
        let mut order = None;
        self.middle_for_block.reset(function.block_count(), None);
        for place in 0..self.layout.len() {
            let (to, first_edge) = (self.layout[place], self.edges.len());
            let mut next = function.first_inst(to).filter(|_| function.predecessors(to).len() > 1);
            while let Some(phi) = next.filter(|&inst| function.opcode(inst) == Opcode::PHI) {
                next = function.next_inst(phi);
                for pair in (1..function.operands(phi).len()).step_by(2) {
                    let (input, from) = phi_input(&function.operands(phi)[pair..]);
                    if function.successors(from).len() < 2 || self.middle_for_block[from].is_some() {
                        continue;
                    }
                    let order = order.get_or_insert_with(|| {
                        self.find_escapes(function);
                        context.analysis::<BlockOrder>(function)
                    });
                    if input.reg.vreg().is_some_and(|vreg| self.escapes[vreg])
                        && !is_undefined(function, input)
                        && order.rank(from) < order.rank(to)
                        && function.can_split_edge(from, to)
                    {
                        let middle = function.add_block();
                        self.middle_for_block[from] = Some(middle);
                        self.edges.push(Edge { from, middle, to });
                        context.record(SPLIT, function, function.location(phi));
                    }
                }
            }
            if self.edges.len() > first_edge {
                function.map_phi_predecessors(to, |from| self.middle_for_block[from].or(Some(from)));
                self.edges[first_edge..].iter().for_each(|edge| self.middle_for_block[edge.from] = None);
            }
        }
    }

    /// Splits the edges of one block at a time, since a switch may have thousands.
    fn split_edges(&mut self, function: &mut Function, context: &mut Context<'_>) {
        self.edges.clear();
        self.layout.clear();
        self.layout.extend_from_slice(function.layout());
        self.choose_edges(function, context);
        if self.edges.is_empty() {
            return;
        }
        self.edges.sort_by_key(|edge| edge.from);
        let old_layout = std::mem::take(&mut self.layout);
        for &from in &old_layout {
            self.layout.push(from);
            let edges = &self.edges[self.edges.partition_point(|edge| edge.from < from)..];
            let edges = &edges[..edges.iter().take_while(|edge| edge.from == from).count()];
            if edges.is_empty() {
                continue;
            }
            edges.iter().for_each(|edge| self.middle_for_block[edge.to] = Some(edge.middle));
            for place in 0..function.successors(from).len() {
                if let Some(middle) = self.middle_for_block[function.successors(from)[place]] {
                    let frequency = function.block(from).frequency * function.probabilities(from)[place];
                    function.block_mut(middle).frequency = frequency;
                }
            }
            function.redirect_edges(from, |to| self.middle_for_block[to].unwrap_or(to));
            let location = function.last_inst(from).map(|last| function.location(last)).unwrap_or_default();
            for &Edge { middle, to, .. } in edges {
                self.middle_for_block[to] = None;
                function.block_mut(middle).live_ins = function.block(to).live_ins.clone();
                function.insert(Position::End(middle), Opcode::JUMP, &[to.into()], location);
                function.add_edge(middle, to, 1.0);
                self.layout.push(middle);
            }
        }
        function.set_layout(&self.layout);
    }

    fn replace_by_copies(&mut self, function: &mut Function, phi: Inst) {
        self.operands.clear();
        self.operands.extend_from_slice(function.operands(phi));
        let (result, location) = (self.operands[0], function.location(phi));
        if self.operands[1..].chunks_exact(2).all(|pair| is_undefined(function, phi_input(pair).0)) {
            return function.rewrite(phi, Opcode::IMPLICIT_DEF, &[result]);
        }
        let merged = function.new_vreg_like(function.value(phi, 0));
        for (input, from) in self.operands[1..].chunks_exact(2).map(phi_input) {
            let position = function.before_terminators(from);
            if is_undefined(function, input) {
                function.insert(position, Opcode::IMPLICIT_DEF, &[Operand::def(merged)], location);
            } else {
                function.insert(position, Opcode::COPY, &[Operand::def(merged), input.into()], location);
            }
        }
        // In place, so that debug values still find it.
        function.set_opcode(phi, Opcode::COPY);
        function.set_operands(phi, &[result, merged.into()]);
    }
}

fn phi_input(pair: &[Operand]) -> (RegOperand, Block) {
    pair[0].as_reg().zip(pair[1].block()).expect("a phi has pairs of a register and a block")
}

fn is_defined_in(function: &Function, vreg: VReg, block: Block) -> bool {
    function.definition(vreg).is_some_and(|inst| function.is_placed(inst) && function.block_of(inst) == block)
}

fn is_undefined(function: &Function, input: RegOperand) -> bool {
    !input.reads() || input.reg.vreg().is_some_and(|vreg| function.defined_by(vreg, Opcode::IMPLICIT_DEF).is_some())
}

impl Pass for PhiElimination {
    fn name(&self) -> &'static str {
        "phi-elimination"
    }

    fn requires(&self) -> Properties {
        Properties::SSA | Properties::SELECTED
    }

    fn establishes(&self) -> Properties {
        Properties::NO_PHIS
    }

    fn breaks(&self) -> Properties {
        Properties::SSA
    }

    fn transforms(&self) -> &'static [Transform] {
        &[SPLIT]
    }

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        if !self.is_quick && crate::is_optimised(function) && context.allows(SPLIT) {
            self.split_edges(function, context);
        }
        for place in 0..function.layout().len() {
            let mut next = function.first_inst(function.layout()[place]);
            while let Some(phi) = next.filter(|&inst| function.opcode(inst) == Opcode::PHI) {
                next = function.next_inst(phi);
                self.replace_by_copies(function, phi);
            }
        }
        Ok(())
    }
}
