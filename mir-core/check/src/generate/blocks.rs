//! A generated function's graph of blocks, with its phis and terminators.
//!
//! The graph comes first. Blocks are then filled in the order of the dominator tree, each reading only values of its
//! dominators, which makes the function valid SSA. Phis get their inputs last, when all predecessors have values.

use mir_core::{
    Block, BlockFlags, Dominators, Function, FunctionFlags, IdMap, Inst, InstFlags, Label, Module, Opcode, Operand,
    Program, Properties, RegFlags, RegOperand, Session, Signature, SourceFile, SymbolKind, VReg,
};

use super::instructions::Writer;
use super::table::*;
use super::{Machine, Random};

/// How many of the latest values a block hands to those that it dominates.
const INHERITED_VALUES: usize = 48;

pub(super) fn generate(machine: &Machine, seed: u64, block_count: usize) -> Program {
    let mut module = Module::default();
    let symbol = module.define_function("f");
    let callee = module.declare("g", SymbolKind::Function);
    module.files.push(SourceFile::new("", "generated"));
    let mut function = Function::new(symbol, Signature::default());
    function.set_isa(machine.isa().clone());
    function.properties |= Properties::LEGAL | Properties::SELECTED;
    function.attributes.personality = Some(callee);
    function.attributes.flags |= FunctionFlags::HAS_FREQUENCIES;
    let mut random = Random(seed);
    add_graph(&mut function, &mut random, block_count);
    let dominators = Session::default().context(&module).analysis::<Dominators>(&function);

    let mut writer = Writer::new(machine, function, random, callee);
    let mut values_for_block = IdMap::<Block, Vec<VReg>>::default();
    values_for_block.reset(writer.function.block_count(), Vec::new());
    let mut phis = Vec::new();
    for &block in dominators.preorder() {
        let inherited = dominators.parent(block).map_or(&[][..], |parent| &values_for_block[parent]);
        writer.values = inherited[inherited.len().saturating_sub(INHERITED_VALUES)..].to_vec();
        writer.block = block;
        writer.open_block(&mut phis);
        writer.fill_block();
        writer.close_block();
        values_for_block[block] = std::mem::take(&mut writer.values);
    }
    for phi in phis {
        let (block, class) = (writer.function.block_of(phi), writer.function.class(writer.function.value(phi, 0)));
        for from in writer.function.predecessors(block).to_vec() {
            writer.values.clone_from(&values_for_block[from]);
            let input = writer.existing(class).unwrap_or_else(|| writer.undefined(class));
            writer.function.push_operands(phi, &[input.into(), from.into()]);
        }
    }
    let mut function = writer.function;
    function.layout().to_vec().into_iter().for_each(|block| function.mark_dead_definitions(block));
    Program { module, functions: vec![function] }
}

/// Adds `count` blocks and random edges, and some more blocks for calls that unwind.
fn add_graph(function: &mut Function, random: &mut Random, count: usize) {
    let blocks: Vec<_> = (0..count).map(|_| function.add_block()).collect();
    // An edge from an earlier block makes each reachable.
    for index in 1..count {
        let back = if random.one_in(2) { 0 } else { random.below(index.min(4)) };
        function.add_edge(blocks[index - 1 - back], blocks[index], 0.0);
    }
    // Edges to nearby blocks, in both directions, make joins and loops, some of them irreducible.
    for index in (0..count).filter(|_| count > 1) {
        for _ in 0..random.pick(&[0, 0, 1, 1, 1, 2]) {
            let near = (index + random.below(9)).saturating_sub(4).clamp(1, count - 1);
            function.add_edge(blocks[index], blocks[near], 0.0);
        }
    }
    for block in blocks {
        if let (&[a, b], true) = (function.successors(block), random.one_in(6)) {
            // A call that unwinds has two successors of its own.
            function.clear_edges(block);
            for (target, is_pad) in [(a, false), (b, true)] {
                let private = function.add_block();
                function.block_mut(private).landing_pad = is_pad.then(Default::default);
                function.block_mut(private).live_ins.push(R0);
                function.add_edge(block, private, 0.0);
                function.add_edge(private, target, 1.0);
            }
        }
        let probabilities = function.probabilities_mut(block);
        probabilities.fill(1.0 / probabilities.len() as f32);
        function.block_mut(block).frequency = random.pick(&[0.1, 1.0, 1.0, 8.0, 64.0]);
    }
    let entry = function.block_mut(function.entry());
    entry.frequency = 1.0;
    entry.live_ins.extend([R0, R1]);
}

impl Writer<'_> {
    /// Starts the block with copies of its live-ins, or with phis that have no inputs yet.
    fn open_block(&mut self, phis: &mut Vec<Inst>) {
        for register in self.function.block(self.block).live_ins.clone() {
            self.copy(WORD, register.into());
        }
        if self.function.block(self.block).live_ins.is_empty() {
            let most = if self.function.predecessors(self.block).len() > 1 { 6 } else { 2 };
            for _ in 0..self.random.below(most) {
                let class = self.any_class();
                let result = self.function.new_vreg(class);
                phis.push(self.emit(Opcode::PHI, &[Operand::def(result)]));
            }
        }
    }

    /// Ends the block with terminators that suit its successors.
    fn close_block(&mut self) {
        match *self.function.successors(self.block).to_vec() {
            [] => {
                let result = self.input(WORD);
                self.emit(Opcode::COPY, &[Operand::def(R0), result.into()]);
                self.emit(RETURN, &[Operand::implicit_use(R0)]);
            }
            [only] => _ = self.emit(Opcode::JUMP, &[only.into()]),
            [normal, pad] if self.function.block(pad).landing_pad.is_some() => {
                let call = self.call(Some(pad));
                self.function.set_flags(call, InstFlags::UNWINDS);
                self.emit(Opcode::JUMP, &[normal.into()]);
            }
            [taken, other] if !self.random.one_in(12) => {
                if self.random.one_in(2) {
                    self.set_flags();
                    self.emit(BRANCH, &[taken.into()]);
                } else {
                    let operands = [self.input(WORD).into(), self.input(WORD).into(), taken.into()];
                    self.emit(BRANCH_LESS, &operands);
                }
                self.emit(Opcode::JUMP, &[other.into()]);
            }
            ref targets => {
                let index = self.input(WORD).into();
                if self.random.one_in(2) {
                    let table = self.function.add_jump_table([targets, &targets[..1]].concat());
                    self.emit(JUMP_TABLE, &[index, Label::JumpTable(table).into()]);
                } else {
                    targets.iter().for_each(|&to| self.function.block_mut(to).flags |= BlockFlags::ADDRESS_TAKEN);
                    self.emit(JUMP_INDIRECT, &[index]);
                }
            }
        }
    }

    pub(super) fn undefined(&mut self, class: mir_core::RegClass) -> RegOperand {
        RegOperand::new(self.function.new_vreg(class), RegFlags::UNDEF)
    }
}
