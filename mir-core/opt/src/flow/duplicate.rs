//! Copies blocks, and restores SSA form once all copies are made.
//!
//! Until then, a value of a copied block is like a variable with several assignments. Code elsewhere goes on naming
//! the original, and means whichever of it and its copies ran last. Phis also keep the inputs of the edges that they
//! have lost, so a block can be copied for an edge that an earlier edit has already moved.

use mir_core::{
    Block, BlockFlags, BlockOrder, Context, Dominators, Function, IdMap, Inst, Opcode, Operand, Position, Replacements,
    VReg,
};
use smallvec::SmallVec;

use super::edges::{drop_all_stale_inputs, input_from, is_address_taken, is_redirectable, is_weighted, terminator};
use super::repair::Repair;
use crate::budget::Budget;
use crate::motion::is_copyable;

/// What a call weighs in the size of a block, beside a simple instruction.
const CALL_SIZE: u32 = 4;

/// About how many machine instructions a copy of `block` takes without its terminator, if it can be copied and they
/// are at most `limit`.
pub(crate) fn size_of_copy(function: &Function, block: Block, limit: u32) -> Option<u32> {
    if is_address_taken(function, block) || !is_redirectable(function, block) {
        return None;
    }
    let last = terminator(function, block);
    let tested = function.operands(last)[0].vreg().and_then(|value| function.definition(value));
    let mut size = 0;
    // Free instructions take time to copy all the same.
    for inst in function.insts(block).take(4 * limit as usize + 32) {
        size += match function.opcode(inst) {
            _ if inst == last => return Some(size),
            Opcode::PHI => 0,
            _ if !is_copyable(function, inst) => return None,
            Opcode::G_LIFETIME_START | Opcode::G_LIFETIME_END | Opcode::G_TRUNC | Opcode::G_FREEZE => 0,
            Opcode::G_ICMP if Some(inst) == tested => 0,
            Opcode::G_CALL | Opcode::G_MEMCPY | Opcode::G_MEMMOVE | Opcode::G_MEMSET => CALL_SIZE,
            _ => 1,
        };
        if size > limit {
            return None;
        }
    }
    None
}

/// The state of one batch of copies, from [`Self::begin`] to [`Self::finish`].
#[derive(Default)]
pub(crate) struct Duplicator {
    /// For the repair, which may walk all blocks for each value.
    budget: Budget,
    repair: Repair,
    /// The latest copy of each value in `copied`.
    copy_for_value: IdMap<VReg, Option<VReg>>,
    copied: Vec<VReg>,
    /// The `COPY` instructions that stand for phis.
    moves: Vec<Inst>,
    bypassed: Vec<Block>,
    replacements: Replacements,
    operands: Vec<Operand>,
}

impl Duplicator {
    pub(crate) fn begin(&mut self, function: &Function) {
        self.budget = Budget::new(function, 1 << 23, 64);
        self.repair.begin(function);
        self.copy_for_value.reset(function.vreg_count(), None);
        self.copied.clear();
        self.moves.clear();
        self.bypassed.clear();
    }

    /// Whether there is time to repair the uses of the values of `blocks`.
    pub(crate) fn affords(&mut self, function: &Function, blocks: &[Block]) -> bool {
        let results = blocks.iter().flat_map(|&block| function.insts(block)).flat_map(|inst| function.results(inst));
        let count = results.filter(|&value| !self.repair.is_variable(value)).count();
        self.budget.spend(count * function.layout().len())
    }

    /// Starts a copy that does not follow on from the earlier ones.
    pub(crate) fn forget_names(&mut self) {
        for value in self.copied.drain(..) {
            self.copy_for_value[value] = None;
        }
    }

    /// The name of `value` in the current copy.
    fn renamed(&self, value: VReg) -> VReg {
        self.copy_for_value.get(value).copied().flatten().unwrap_or(value)
    }

    /// Gives the results of `inst`, which is a copy of an instruction of `original`, names of their own.
    fn rename_results(&mut self, function: &mut Function, inst: Inst, original: Block) {
        for index in 0..function.results(inst).count() {
            let old = function.value(inst, index);
            let new = function.new_vreg_like(old);
            function.set_reg(inst, index, new);
            self.repair.add_definition(old, original, function.block_of(inst), new);
            self.copy_for_value[old] = Some(new);
            self.copied.push(old);
        }
    }

    /// Appends to `copy` a duplicate of `inst` that reads the copied values.
    fn append(&mut self, function: &mut Function, inst: Inst, copy: Block) -> Inst {
        let new = function.duplicate(inst);
        for operand in function.operands_mut(new).iter_mut().filter(|operand| !operand.is_def()) {
            if let Some(value) = operand.vreg() {
                *operand = self.renamed(value).into();
            }
        }
        function.place(new, Position::End(copy));
        new
    }

    /// Appends to `copy` what the phis of `block` do on the edge from `from`.
    pub(crate) fn enter(&mut self, function: &mut Function, from: Block, block: Block, copy: Block) {
        // Phis read all their inputs before any of them is assigned.
        let read = |phi| (phi, self.renamed(input_from(function, phi, from)));
        let inputs: SmallVec<[(Inst, VReg); 8]> = function.phis(block).map(read).collect();
        for (phi, input) in inputs {
            let inst = function.duplicate(phi);
            function.place(inst, Position::End(copy));
            self.rename_results(function, inst, block);
            function.rewrite(inst, Opcode::COPY, &[function.operands(inst)[0], input.into()]);
            self.moves.push(inst);
        }
    }

    /// Copies the phis of `block`, which is no loop header, with the inputs to whose blocks `source` gives a new one.
    pub(crate) fn copy_phis(
        &mut self,
        function: &mut Function,
        block: Block,
        copy: Block,
        source: impl Fn(Block) -> Option<Block>,
    ) {
        let mut cursor = function.cursor(block);
        while let Some(phi) = cursor.next_phi(function) {
            self.operands.clear();
            for (input, from) in function.phi_inputs(phi) {
                if let Some(from) = source(from) {
                    self.operands.push(self.renamed(input).into());
                    self.operands.push(from.into());
                }
            }
            let inst = function.duplicate(phi);
            function.truncate_operands(inst, 1);
            function.push_operands(inst, &self.operands);
            function.place(inst, Position::End(copy));
            self.rename_results(function, inst, block);
        }
    }

    /// Appends to `copy` the instructions of `block` between its phis and its terminator.
    pub(crate) fn copy_body(&mut self, function: &mut Function, block: Block, copy: Block) {
        let last = terminator(function, block);
        let mut cursor = function.cursor(block);
        while let Some(inst) = cursor.next(function).filter(|&inst| inst != last) {
            if function.opcode(inst) != Opcode::PHI {
                let new = self.append(function, inst, copy);
                self.rename_results(function, new, block);
            }
        }
    }

    /// Ends `copy` as `block` ends. It goes to the copy of a successor if `copy_of` gives one.
    pub(crate) fn copy_terminator(
        &mut self,
        function: &mut Function,
        block: Block,
        copy: Block,
        copy_of: impl Fn(Block) -> Option<Block>,
    ) {
        let last = self.append(function, terminator(function, block), copy);
        for operand in function.operands_mut(last) {
            if let Some(target) = operand.block().and_then(&copy_of) {
                *operand = target.into();
            }
        }
        for edge in 0..function.successors(block).len() {
            let target = function.successors(block)[edge];
            function.add_edge(copy, copy_of(target).unwrap_or(target), function.probabilities(block)[edge]);
            if copy_of(target).is_none() {
                self.add_inputs(function, target, block, copy);
            }
        }
        let has_weights = is_weighted(function, block);
        function.block_mut(copy).flags.set(BlockFlags::WEIGHTED, has_weights);
    }

    /// Ends `copy`, which stands for `block`, with a jump. Phis are not changed.
    pub(crate) fn jump(&mut self, function: &mut Function, block: Block, copy: Block, target: Block) {
        let location = function.location(terminator(function, block));
        function.insert(Position::End(copy), Opcode::JUMP, &[target.into()], location);
        function.add_edge(copy, target, 1.0);
    }

    /// Lets the phis of `target` take from `copy` what they take from `block`.
    pub(crate) fn add_inputs(&mut self, function: &mut Function, target: Block, block: Block, copy: Block) {
        let mut cursor = function.cursor(target);
        while let Some(phi) = cursor.next_phi(function) {
            let input = self.renamed(input_from(function, phi, block));
            function.push_operands(phi, &[input.into(), copy.into()]);
        }
    }

    /// Lets `from` go to `copy` in place of `block`.
    pub(crate) fn redirect(&mut self, function: &mut Function, from: Block, block: Block, copy: Block) {
        function.redirect_edges(from, |old| if old == block { copy } else { old });
        self.note_lost_edge(block);
    }

    /// Notes that `block` has lost a predecessor, for which its phis still have inputs.
    pub(crate) fn note_lost_edge(&mut self, block: Block) {
        self.bypassed.push(block);
    }

    /// Removes the blocks that nothing reaches any more, and gives each use the definition that reaches it.
    pub(crate) fn finish(&mut self, function: &mut Function, context: &mut Context<'_>) {
        if self.bypassed.is_empty() {
            return;
        }
        drop_all_stale_inputs(function, &mut self.bypassed);
        let order = context.analysis::<BlockOrder>(function);
        function.remove_unreachable(&order);
        self.repair.run(function, &order);
        if function.variables().is_some() {
            let dominators = context.analysis::<Dominators>(function);
            self.repair.rename_in_variables(function, &dominators);
        }

        self.replacements.clear();
        for inst in self.moves.drain(..) {
            if function.is_placed(inst) {
                let source = self.replacements.resolve_and_compress(function.value(inst, 1));
                self.replacements.add(function.value(inst, 0), source);
                function.remove(inst);
            }
        }
        if !self.replacements.is_empty() {
            function.replace_uses(|value| self.replacements.resolve_and_compress(value));
        }
    }
}
