//! The rules for the order of instructions in a block, and that edges, terminators and phis agree.

use fixedbitset::FixedBitSet;

use super::{Verdict, Verifier, ensure};
use crate::saved::inferred_successors;
use crate::{Block, Error, IdMap, Inst, InstFlags, Label, Opcode, OpcodeFlags, Operand, Properties};

/// Where a call that may unwind goes on. A malformed one may lack either block.
pub(super) struct UnwindingEdges {
    /// Where it returns to.
    pub(super) normal: Option<Block>,
    landing_pad: Option<Block>,
}

impl Verifier<'_> {
    pub(super) fn check_flow(&self) -> Result<(), Error> {
        self.each_inst(Self::check_position)?;
        self.check_jump_tables()?;
        self.each_block(Self::check_edges)?;
        let mut last_phi_for_block = IdMap::default();
        last_phi_for_block.reset(self.function.block_count(), None);
        self.each_inst(|this, inst| match this.function.opcode(inst) {
            Opcode::PHI => this.check_phi(inst, &mut last_phi_for_block),
            Opcode::G_INLINE_ASM_GOTO => this.check_asm_goto(inst),
            _ if this.function.is_terminator(inst) => this.check_unwinding(inst),
            _ => Ok(()),
        })
    }

    fn check_position(&self, inst: Inst) -> Verdict {
        let function = self.function;
        let opcode = function.opcode(inst);
        let block = function.block_of(inst);

        // Some opcodes have a fixed place in their block.
        let previous = function.previous_inst(inst).map(|previous| function.opcode(previous));
        let follows_phis = previous.is_none_or(|previous| previous == Opcode::PHI);
        match opcode {
            Opcode::PHI => ensure!(follows_phis && block != function.entry(), "phis stand first, and not in the entry"),
            Opcode::G_ARGUMENTS => {
                ensure!(previous.is_none() && block == function.entry(), "it must open the function")
            }
            Opcode::G_LANDING_PAD => {
                ensure!(follows_phis && function.block(block).landing_pad.is_some(), "it must open a landing pad");
            }
            Opcode::G_ASM_OUTPUTS => {
                let ends_in_goto = |from| {
                    function.last_inst(from).map(|last| function.opcode(last)) == Some(Opcode::G_INLINE_ASM_GOTO)
                };
                let follows_goto = matches!(*function.predecessors(block), [from] if ends_in_goto(from));
                ensure!(previous.is_none() && follows_goto, "it must open a successor of a G_INLINE_ASM_GOTO");
            }
            Opcode::INLINE_ASM_GOTO => {
                ensure!(function.first_terminator(block) == Some(inst), "it must be the first terminator");
                let next = function.next_inst(inst).map(|next| function.opcode(next));
                ensure!(next == Some(Opcode::JUMP), "a JUMP must follow it");
            }
            _ => {}
        }

        // A block ends in a run of terminators, of which the last, and only the last, is a barrier.
        let effects = function.effects(inst);
        let next = function.next_inst(inst);
        if effects.contains(OpcodeFlags::TERMINATOR) {
            ensure!(next.is_none_or(|next| function.is_terminator(next)), "only terminators may follow a terminator");
            let has_results = function.results(inst).next().is_some();
            ensure!(!has_results || opcode == Opcode::G_INVOKE, "a terminator defines no virtual register");
        } else {
            let names_block = function.operands(inst).iter().any(|operand| operand.block().is_some());
            ensure!(!names_block || opcode == Opcode::PHI, "only terminators and phis name blocks");
        }
        let ends = effects.contains(OpcodeFlags::TERMINATOR | OpcodeFlags::BARRIER);
        ensure!(!ends || next.is_none(), "control never reaches the instruction after it");
        ensure!(ends || next.is_some(), "a block ends with a jump or a return, as none falls through");
        Ok(())
    }

    fn check_jump_tables(&self) -> Result<(), Error> {
        let function = self.function;
        if function.jump_tables().is_empty() {
            return Ok(());
        }
        let mut is_checked = FixedBitSet::with_capacity(function.jump_tables().len());
        let mut has_terminator = is_checked.clone();
        self.each_inst(|_, inst| {
            for operand in function.operands(inst) {
                let Operand::Label { label: Label::JumpTable(table), .. } = *operand else { continue };
                // Redirecting a block's edges rewrites its table, which would redirect a second owner too.
                let is_shared = function.is_terminator(inst) && has_terminator.put(table.index());
                ensure!(!is_shared, "terminators name {table} twice");
                let targets = &function.jump_tables()[table];
                let exists = |&target: &Block| self.is_in_layout.get(target) == Some(&true);
                let is_sound = is_checked.put(table.index()) || !targets.is_empty() && targets.iter().all(exists);
                ensure!(is_sound, "{table} is empty, or lists a block that is not in the function");
            }
            Ok(())
        })
    }

    fn check_edges(&self, block: Block) -> Verdict {
        let function = self.function;
        let Some(last) = function.last_inst(block) else { return Err("the block is empty".into()) };
        ensure!(block != function.entry() || function.predecessors(block).is_empty(), "the entry has a predecessor");
        let named = inferred_successors(function, block);
        for &target in &named {
            ensure!(function.predecessors(target).binary_search(&block).is_ok(), "it goes to {target} without an edge");
        }
        // A computed jump names no block, so only its edges say where it goes.
        let is_computed = function.effects(last).contains(OpcodeFlags::INDIRECT_BRANCH);
        ensure!(is_computed || named.len() == function.successors(block).len(), "no terminator takes one of its edges");
        if function.block(block).landing_pad.is_some() {
            ensure!(block != function.entry(), "the entry is a landing pad");
            for &from in function.predecessors(block) {
                let edges = function.first_terminator(from).and_then(|call| self.unwinding_edges(call));
                let landing_pad = edges.and_then(|edges| edges.landing_pad);
                ensure!(landing_pad == Some(block), "{from} enters this landing pad without unwinding");
            }
        }
        Ok(())
    }

    /// A phi has exactly one input from each predecessor. Marking each block with the phi that named it last finds
    /// repeats and gaps without clearing a set for each phi.
    fn check_phi(&self, phi: Inst, last_phi_for_block: &mut IdMap<Block, Option<Inst>>) -> Verdict {
        let predecessors = self.function.predecessors(self.function.block_of(phi));
        for (_, from) in self.function.phi_inputs(phi) {
            ensure!(predecessors.binary_search(&from).is_ok(), "{from} is no predecessor");
            ensure!(last_phi_for_block[from].replace(phi) != Some(phi), "it has two inputs from {from}");
        }
        let missing = predecessors.iter().find(|&&from| last_phi_for_block[from] != Some(phi));
        missing.map_or(Ok(()), |from| Err(format!("it has no input from {from}")))
    }

    /// Each successor is the assembly's own, and starts by taking its results.
    fn check_asm_goto(&self, goto: Inst) -> Verdict {
        let function = self.function;
        let Some(&Operand::Asm(asm)) = function.operands(goto).first() else { return Err("it lacks its text".into()) };
        let results = function.inline_asm(asm).operands.iter().filter(|operand| operand.is_result());
        for &successor in function.successors(function.block_of(goto)) {
            let is_private = function.predecessors(successor).len() == 1 && function.phis(successor).count() == 0;
            ensure!(is_private, "{successor} has a phi or another predecessor");
            let outputs =
                function.first_inst(successor).filter(|&first| function.opcode(first) == Opcode::G_ASM_OUTPUTS);
            let taken =
                outputs.into_iter().flat_map(|outputs| function.results(outputs)).map(|value| function.ty(value));
            ensure!(taken.eq(results.clone().map(|result| result.ty)), "{successor} does not take its results");
        }
        Ok(())
    }

    /// For a call that may unwind: where it returns to, and its landing pad.
    pub(super) fn unwinding_edges(&self, call: Inst) -> Option<UnwindingEdges> {
        let function = self.function;
        let blocks = |inst| function.operands(inst).iter().filter_map(Operand::block);
        if function.opcode(call) == Opcode::G_INVOKE {
            return Some(UnwindingEdges { normal: blocks(call).next(), landing_pad: blocks(call).nth(1) });
        }
        // A selected call names its landing pad, and the jump after it names the other block.
        function.flags(call).contains(InstFlags::UNWINDS).then(|| {
            let normal = function.next_inst(call).and_then(|jump| blocks(jump).next());
            UnwindingEdges { normal, landing_pad: blocks(call).next() }
        })
    }

    fn check_unwinding(&self, call: Inst) -> Verdict {
        let function = self.function;
        let Some(UnwindingEdges { normal, landing_pad: pad }) = self.unwinding_edges(call) else { return Ok(()) };
        let is_pad = |block| function.block(block).landing_pad.is_some();
        ensure!(pad.is_some_and(is_pad) && !normal.is_some_and(is_pad), "it must unwind to a landing pad, and only so");
        ensure!(function.first_terminator(function.block_of(call)) == Some(call), "it must be the first terminator");
        if !self.has(Properties::ALLOCATED) {
            // The allocator must be able to put code on either edge, and nothing can follow the call in its block.
            let jumps = function.next_inst(call).is_none_or(|next| function.opcode(next) == Opcode::JUMP);
            ensure!(jumps, "a JUMP must follow it");
            for successor in normal.into_iter().chain(pad) {
                let is_private = function.predecessors(successor).len() == 1 && function.phis(successor).count() == 0;
                ensure!(is_private, "{successor} has a phi or another predecessor");
            }
        }
        Ok(())
    }
}
