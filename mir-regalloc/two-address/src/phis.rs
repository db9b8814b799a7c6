//! Phi elimination. It needs selected code, and ends SSA form.
//!
//! A *direct* phi shares one register with those of its inputs that never overlap it; `webs` finds these. Any other phi
//! gets a register of its own, which every predecessor writes and the phi, now a copy, reads.
//!
//! ```text
//! A:  ..                        A:  t = COPY a
//! B:  ..                 =>     B:  t = COPY b
//! C:  x = PHI a, A, b, B        C:  x = COPY t
//! ```
//!
//! Nothing else reads `t`, so writing it on a path that does not go on to `C` does no harm, and the copies of several
//! phis cannot overwrite one another's inputs. That makes it right on any edge and in any order. Splitting a critical
//! edge is only an optimisation, and the coalescer removes what it can.

use mir_core::{
    Block, BlockOrder, Context, DebugSource, Error, Function, FunctionFlags, IdMap, Inst, Opcode, Operand, Pass,
    Position, Properties, RegFlags, RegOperand, Transform, VReg,
};

use crate::webs::Webs;

const JOIN: Transform = Transform::new("phi-elimination.join", "phis that share a register with their inputs");
const SPLIT: Transform = Transform::new("phi-elimination.split-edge", "critical edges split");

/// The pass that replaces phis by copies. A block that it puts on an edge may end up holding only a jump.
#[derive(Default)]
pub struct PhiElimination {
    phis: Vec<Inst>,
    /// The phis that become copies.
    indirect: Vec<Inst>,
    webs: Webs,
    /// The edges to split, those into one block together.
    edges: Vec<Edge>,
    /// The new block on the edge between each block and the one at hand. All are `None` between uses.
    middle_for_block: IdMap<Block, Option<Block>>,
    layout: Vec<Block>,
}

/// A critical edge, and the block that is to split it.
#[derive(Clone, Copy)]
struct Edge {
    from: Block,
    middle: Block,
    to: Block,
}

impl PhiElimination {
    /// The pass. In a function that is not optimised it splits no edge, and joins phis only if they outweigh the code.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes a block for each critical edge that gets a copy which might stay: one of a value that lives on. A loop's
    /// back edge is left alone, as a block on it would cost a jump in each iteration.
    fn choose_edges(&mut self, function: &mut Function, context: &mut Context<'_>) {
        let mut order = None;
        self.middle_for_block.reset(function.block_count(), None);
        for place in 0..self.layout.len() {
            let (to, first_edge) = (self.layout[place], self.edges.len());
            if function.predecessors(to).len() < 2 {
                continue;
            }
            let mut cursor = function.cursor(to);
            while let Some(phi) = cursor.next_phi(function) {
                for pair in (1..function.operands(phi).len()).step_by(2) {
                    let PhiInput { value: input, from } = phi_input(&function.operands(phi)[pair..]);
                    if function.successors(from).len() < 2 || self.middle_for_block[from].is_some() {
                        continue;
                    }
                    let order = order.get_or_insert_with(|| context.analysis::<BlockOrder>(function));
                    if input.reg.vreg().is_some_and(|vreg| self.webs.may_keep_copy(function.value(phi, 0), vreg))
                        && input.reads()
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
        // Predecessors are sorted, so they leave a join from the last, and their middles enter it from the first.
        for edges in self.edges.chunk_by(|a, b| a.from == b.from).rev() {
            let from = edges[0].from;
            edges.iter().for_each(|edge| self.middle_for_block[edge.to] = Some(edge.middle));
            for place in 0..function.successors(from).len() {
                if let Some(middle) = self.middle_for_block[function.successors(from)[place]] {
                    let frequency = function.block(from).frequency * function.probabilities(from)[place];
                    function.block_mut(middle).frequency = frequency;
                }
            }
            function.redirect_edges(from, |to| self.middle_for_block[to].unwrap_or(to));
            edges.iter().for_each(|edge| self.middle_for_block[edge.to] = None);
        }
        // Each new block is laid out just after its predecessor.
        for from in std::mem::take(&mut self.layout) {
            self.layout.push(from);
            let edges = &self.edges[self.edges.partition_point(|edge| edge.from < from)..];
            for &Edge { middle, to, .. } in edges.iter().take_while(|edge| edge.from == from) {
                let location = function.last_inst(from).map(|last| function.location(last)).unwrap_or_default();
                function.block_mut(middle).live_ins = function.block(to).live_ins.clone();
                function.insert(Position::End(middle), Opcode::JUMP, &[to.into()], location);
                function.add_edge(middle, to, 1.0);
                self.layout.push(middle);
            }
        }
        function.set_layout(&self.layout);
    }

    /// Whether the phis have at least as many operands as the function has instructions.
    fn outweigh_the_code(&self, function: &Function) -> bool {
        let operand_count = self.phis.iter().map(|&phi| function.operands(phi).len()).sum();
        function.all_insts().nth(operand_count).is_none()
    }

    /// Lists the phis, and marks their undefined inputs as such while definitions can still be looked up.
    fn list_phis(&mut self, function: &mut Function) {
        self.phis.clear();
        for &block in function.layout() {
            function.phis(block).for_each(|phi| self.phis.push(phi));
        }
        for &phi in &self.phis {
            for index in (1..function.operands(phi).len()).step_by(2) {
                let input = function.operands(phi)[index].vreg();
                if input.is_some_and(|vreg| function.defined_by(vreg, Opcode::IMPLICIT_DEF).is_some())
                    && let Operand::Reg(input) = &mut function.operands_mut(phi)[index]
                {
                    input.flags |= RegFlags::UNDEF;
                }
            }
        }
    }
}

/// Makes each predecessor write the input of `phi` to `merged`, unless it is there already.
fn write_inputs(function: &mut Function, phi: Inst, merged: VReg) {
    for pair in (1..function.operands(phi).len()).step_by(2) {
        let PhiInput { value: input, from } = phi_input(&function.operands(phi)[pair..]);
        if input.reads() && input.reg == merged.into() {
            continue;
        }
        let (position, location) = (function.before_terminators(from), function.location(phi));
        let write = if input.reads() {
            function.create(Opcode::COPY, &[Operand::def(merged), input.into()], location)
        } else {
            function.create(Opcode::IMPLICIT_DEF, &[Operand::def(merged)], location)
        };
        function.place(write, position);
    }
}

/// Gives `phi` a register of its own, which the predecessors write and the phi copies.
fn replace_by_copies(function: &mut Function, phi: Inst) {
    let result = function.operands(phi)[0];
    if !function.operands(phi)[1..].chunks_exact(2).map(phi_input).any(|input| input.value.reads()) {
        return function.rewrite(phi, Opcode::IMPLICIT_DEF, &[result]);
    }
    let merged = function.new_vreg_like(function.value(phi, 0));
    write_inputs(function, phi, merged);
    // In place, so that debug values still find it.
    function.set_opcode(phi, Opcode::COPY);
    function.set_operands(phi, &[result, merged.into()]);
}

/// What a phi takes from one predecessor.
#[derive(Clone, Copy)]
pub(crate) struct PhiInput {
    pub(crate) value: RegOperand,
    pub(crate) from: Block,
}

/// The input whose two operands open `pair`.
pub(crate) fn phi_input(pair: &[Operand]) -> PhiInput {
    let (value, from) = pair[0].as_reg().zip(pair[1].block()).expect("a phi has pairs of a register and a block");
    PhiInput { value, from }
}

/// Points the debug values of the phis that are left, which are about to go, at their registers.
fn move_debug_values(function: &mut Function) {
    for index in 0..function.debug_values().len() {
        if let DebugSource::Def { inst, sub, .. } = function.debug_values()[index].source
            && function.opcode(inst) == Opcode::PHI
            && function.is_placed(inst)
        {
            let (block, reg) = (function.block_of(inst), function.value(inst, 0).into());
            function.debug_values_mut()[index].source = DebugSource::BlockEntry { block, reg, sub };
        }
    }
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
        &[SPLIT, JOIN]
    }

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        function.track_variables();
        self.list_phis(function);
        if self.phis.is_empty() {
            return Ok(());
        }
        // Finding the webs costs more than the copies that they save, unless most of the function is phis.
        if !context.is_optimising() && !self.outweigh_the_code(function) {
            self.phis.iter().for_each(|&phi| replace_by_copies(function, phi));
            return Ok(());
        }
        self.webs.collect(function, &self.phis);
        // A second return from `setjmp` may read a value that seems to be dead.
        if context.allows(JOIN) && !function.attributes.flags.contains(FunctionFlags::CALLS_RETURNS_TWICE) {
            self.webs.join(function);
        }
        if context.is_optimising() && context.allows(SPLIT) {
            self.split_edges(function, context);
        }
        self.indirect.clear();
        self.indirect.extend(self.phis.extract_if(.., |phi| !self.webs.is_direct(function.value(*phi, 0))));
        self.webs.rename(function);
        self.indirect.iter().for_each(|&phi| replace_by_copies(function, phi));
        // The phis that are left are direct. They need copies only for the inputs that were not renamed.
        move_debug_values(function);
        for &phi in &self.phis {
            context.record(JOIN, function, function.location(phi));
            write_inputs(function, phi, function.value(phi, 0));
            function.remove(phi);
        }
        Ok(())
    }
}
