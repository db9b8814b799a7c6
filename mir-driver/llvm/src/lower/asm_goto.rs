//! `callbr`: inline assembly that may jump.
//!
//! Each block that it names gets an *edge block* before it, which takes the assembly's outputs and jumps on. So what
//! the input calls one value has a definition on each edge, and phis join these once the whole body is read.
//!
//! ```text
//!                 +--> edge: v1 = G_ASM_OUTPUTS --> next  --+
//! asm goto (%v) --+                                         +--> join: v3 = PHI v1, v2
//!                 +--> edge: v2 = G_ASM_OUTPUTS --> label --+
//! ```

use mir_core::{AsmRole, Block, BlockFlags, BlockOrder, Dominators, Function, Inst, Opcode, Operand, Position, VReg};
use rustc_hash::FxHashMap;

use super::calls::Call;
use super::inline_asm::{AsmCall, Assembly};
use super::values::Value;
use super::{Lowerer, Operands};
use crate::{Result, refuse};

/// Labels are mostly for errors and for paths that are switched off.
const PROBABILITY_OF_JUMPING: f32 = 0.125;

pub(super) struct AsmGoto {
    /// The block that it ends.
    block: Block,
    /// The outputs where it does not jump. Until they are joined, all uses name these.
    outputs: Vec<VReg>,
    edge_for_target: FxHashMap<Block, Block>,
}

impl AsmGoto {
    /// The edge block that leads to `target`.
    pub(super) fn edge_to(&self, target: Block) -> Option<Block> {
        self.edge_for_target.get(&target).copied()
    }
}

impl Lowerer<'_> {
    /// Ends the block with a `callbr`. The first of `targets` is where the assembly goes on if it does not jump.
    pub(super) fn asm_goto(&mut self, call: &Call, assembly: Assembly, targets: &[Block]) -> Result<Value> {
        let AsmCall { asm, arguments, result, definitions, .. } = self.asm_call(call, assembly)?;
        let label_count = asm.operands.iter().filter(|operand| operand.role == AsmRole::Label).count();
        if targets.len() != 1 + label_count {
            return refuse(self.start, "the constraints do not fit the labels of the assembly");
        }

        let block = self.block;
        let outputs: Vec<VReg> = definitions.iter().filter_map(Operand::vreg).collect();
        let mut edge_for_target = FxHashMap::default();
        let mut edges = Vec::with_capacity(targets.len());
        for (place, &target) in targets.iter().enumerate() {
            let is_next = place == 0;
            let edge = *edge_for_target.entry(target).or_insert_with(|| self.edge_block(target, &outputs, is_next));
            let probability =
                if is_next { 1.0 - PROBABILITY_OF_JUMPING } else { PROBABILITY_OF_JUMPING / label_count as f32 };
            self.function.add_edge(block, edge, if label_count == 0 { 1.0 } else { probability });
            edges.push(Operand::Block(edge));
        }
        self.function.block_mut(block).flags |= BlockFlags::WEIGHTED;
        self.block = block;

        let mut arguments = arguments.into_iter().map(Operand::from);
        let mut labels = edges[1..].iter().copied();
        let mut operands = Operands::new();
        for operand in asm.operands.iter().filter(|operand| !operand.is_result()) {
            operands.extend(if operand.role == AsmRole::Label { labels.next() } else { arguments.next() });
        }
        operands.insert(0, Operand::Asm(self.function.add_inline_asm(asm)));
        operands.push(edges[0]);
        self.terminate(Opcode::G_INLINE_ASM_GOTO, &operands);
        self.flow.blocks[block].asm_goto = Some(self.flow.asm_gotos.len() as u32);
        self.flow.asm_gotos.push(AsmGoto { block, outputs, edge_for_target });
        Ok(result)
    }

    /// Makes the edge block that leads to `target`. It defines `outputs` if it `is_next`, and else values like them.
    fn edge_block(&mut self, target: Block, outputs: &[VReg], is_next: bool) -> Block {
        let edge = self.new_block();
        self.enter_block(edge);
        let function = &mut *self.function;
        let own = |&output: &VReg| Operand::def(if is_next { output } else { function.new_value(function.ty(output)) });
        let definitions: Operands = outputs.iter().map(own).collect();
        if !definitions.is_empty() {
            self.emit(Opcode::G_ASM_OUTPUTS, &definitions);
        }
        self.jump(target);
        edge
    }

    /// Makes each use of an output read the definition on the edge by which control came.
    pub(super) fn join_asm_outputs(&mut self, dominators: &Dominators, order: &BlockOrder) {
        let mut output_for_value = FxHashMap::default();
        for goto in self.flow.asm_gotos.iter().filter(|goto| order.is_reachable(goto.block)) {
            let numbered = goto.outputs.iter().enumerate();
            output_for_value.extend(numbered.map(|(number, &value)| (value, Output { home: goto.block, number })));
        }
        if output_for_value.is_empty() {
            return;
        }
        let insts: Vec<Inst> = self.function.all_insts().collect();
        let mut joiner =
            Joiner { function: self.function, dominators, phi_for_join: FxHashMap::default(), unfilled: Vec::new() };
        for inst in insts {
            for index in 0..joiner.function.operands(inst).len() {
                let operand = joiner.function.operands(inst)[index];
                let used = operand.vreg().filter(|_| !operand.is_def());
                if let Some(&output) = used.and_then(|value| output_for_value.get(&value)) {
                    joiner.redirect_use(inst, index, output);
                }
            }
        }
        joiner.fill_phis();
    }
}

/// One output of the `asm goto` that ends the block `home`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Output {
    home: Block,
    number: usize,
}

/// Every path from the assembly to a use passes the child of its block, in the dominator tree, that dominates the use.
/// That child is an edge block, or else it is a join that needs a phi. No other block needs one.
struct Joiner<'a> {
    function: &'a mut Function,
    dominators: &'a Dominators,
    phi_for_join: FxHashMap<(Block, Output), VReg>,
    /// The phis that have no inputs yet.
    unfilled: Vec<(Inst, Output)>,
}

impl Joiner<'_> {
    fn redirect_use(&mut self, inst: Inst, index: usize, output: Output) {
        let block = match self.function.opcode(inst) {
            Opcode::PHI => self.function.operands(inst)[index + 1].block().expect("a phi has pairs"),
            _ => self.function.block_of(inst),
        };
        let value = self.value_in(block, output);
        self.function.set_reg(inst, index, value);
    }

    fn fill_phis(&mut self) {
        while let Some((phi, output)) = self.unfilled.pop() {
            for from in self.function.predecessors(self.function.block_of(phi)).to_vec() {
                let value = self.value_in(from, output);
                self.function.push_operands(phi, &[value.into(), from.into()]);
            }
        }
    }

    /// The value of `output` in a `block` that the assembly's block strictly dominates.
    fn value_in(&mut self, block: Block, output: Output) -> VReg {
        let mut ancestors = std::iter::successors(Some(block), |&below| self.dominators.parent(below));
        let child = ancestors.find(|&above| self.dominators.parent(above) == Some(output.home));
        let child = child.expect("a definition dominates its uses");
        if self.function.predecessors(child) == [output.home] {
            return self.value_on_edge(child, output);
        }
        if let Some(&known) = self.phi_for_join.get(&(child, output)) {
            return known;
        }
        let sample = self.value_on_edge(self.function.successors(output.home)[0], output);
        let value = self.function.new_value(self.function.ty(sample));
        let first = self.function.first_inst(child).expect("a block has a terminator");
        let location = self.function.location(first);
        let phi = self.function.insert(Position::Before(first), Opcode::PHI, &[Operand::def(value)], location);
        self.unfilled.push((phi, output));
        self.phi_for_join.insert((child, output), value);
        value
    }

    fn value_on_edge(&self, edge: Block, output: Output) -> VReg {
        let outputs = self.function.first_inst(edge).expect("an edge block takes the outputs");
        self.function.value(outputs, output.number)
    }
}
