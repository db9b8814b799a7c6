//! The control-flow graph. Edges are kept beside the terminators, once for each pair of blocks.
//!
//! Three things must agree: a block's edges, the blocks that its terminators name, and the inputs of its successors'
//! phis. Each method says which of them it keeps right. The two that split keep all three.

use super::{Cursor, Function};
use crate::{Block, BlockFlags, Inst, Label, Opcode, OpcodeFlags, Operand, Position};

impl Function {
    /// The blocks that `block` can branch or unwind to, each once.
    #[inline]
    pub fn successors(&self, block: Block) -> &[Block] {
        &self.blocks[block].successors
    }

    /// The blocks that can branch or unwind to `block`, each once, by ascending id.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.blocks[block].predecessors
    }

    /// The probability of each of [`Self::successors`].
    #[inline]
    pub fn probabilities(&self, block: Block) -> &[f32] {
        &self.blocks[block].probabilities
    }

    /// The probability of each of [`Self::successors`], to change.
    #[inline]
    pub fn probabilities_mut(&mut self, block: Block) -> &mut [f32] {
        &mut self.blocks[block].probabilities
    }

    /// The probability that `from` goes on to `to`. It takes time in the number of successors.
    #[inline]
    pub fn probability(&self, from: Block, to: Block) -> f32 {
        let place = self.successors(from).iter().position(|&successor| successor == to);
        place.map_or(0.0, |place| self.probabilities(from)[place])
    }

    /// Adds an edge, or adds to its probability if it is there.
    pub fn add_edge(&mut self, from: Block, to: Block, probability: f32) {
        self.control_flow_revision += 1;
        let predecessors = &mut self.blocks[to].predecessors;
        // Edges are mostly added in the order of their sources.
        if predecessors.last().is_none_or(|&last| last < from) {
            predecessors.push(from);
        } else if let Err(place) = predecessors.binary_search(&from) {
            predecessors.insert(place, from);
        } else {
            let data = &mut self.blocks[from];
            let place = data.successors.iter().rposition(|&successor| successor == to);
            data.probabilities[place.expect("both ends know an edge")] += probability;
            return;
        }
        let data = &mut self.blocks[from];
        data.successors.push(to);
        data.probabilities.push(probability);
    }

    /// Removes an edge. Terminators and phis are not changed.
    pub fn remove_edge(&mut self, from: Block, to: Block) {
        let data = &mut self.blocks[from];
        if let Some(place) = data.successors.iter().position(|&successor| successor == to) {
            data.successors.remove(place);
            data.probabilities.remove(place);
            self.forget_predecessor(to, from);
        }
    }

    /// Removes all edges that leave `from`. Terminators and phis are not changed.
    pub fn clear_edges(&mut self, from: Block) {
        self.blocks[from].probabilities.clear();
        for to in std::mem::take(&mut self.blocks[from].successors) {
            self.forget_predecessor(to, from);
        }
    }

    /// Like [`Self::clear_edges`] for each of `blocks`, but walks the predecessors of a successor only once. Thousands
    /// of blocks may share one, and removing them singly would move its list each time.
    pub fn clear_edges_of_all(&mut self, blocks: impl IntoIterator<Item = Block>) {
        self.detach_successors(blocks);
    }

    /// Removes the edges that leave `blocks`, and returns the blocks that they led to, each once.
    pub(super) fn detach_successors(&mut self, blocks: impl IntoIterator<Item = Block>) -> Vec<Block> {
        let mut successors = Vec::new();
        for from in blocks {
            self.control_flow_revision += 1;
            self.blocks[from].probabilities.clear();
            successors.extend(self.blocks[from].successors.drain(..));
        }
        successors.sort_unstable();
        successors.dedup();
        for &to in &successors {
            let mut predecessors = std::mem::take(&mut self.blocks[to].predecessors);
            predecessors.retain(|from| !self.blocks[*from].successors.is_empty());
            self.blocks[to].predecessors = predecessors;
        }
        successors
    }

    fn forget_predecessor(&mut self, block: Block, predecessor: Block) {
        self.control_flow_revision += 1;
        let predecessors = &mut self.blocks[block].predecessors;
        predecessors.remove(predecessors.binary_search(&predecessor).expect("both ends know an edge"));
    }

    /// Makes `from` go to `target(old)` wherever it went to `old`: in its edges, its terminators and their jump
    /// tables. Phis are not changed. It takes time in the number of successors, so redirect many edges in one call.
    pub fn redirect_edges(&mut self, from: Block, target: impl Fn(Block) -> Block) {
        // All old edges go before any new one comes, since a new target may be another edge's old one.
        let successors = std::mem::take(&mut self.blocks[from].successors);
        let probabilities = std::mem::take(&mut self.blocks[from].probabilities);
        successors.iter().for_each(|&old| self.forget_predecessor(old, from));
        for (old, probability) in successors.into_iter().zip(probabilities) {
            self.add_edge(from, target(old), probability);
        }

        let mut terminators = Cursor::at(self.first_terminator(from));
        while let Some(inst) = terminators.next(self) {
            for operand in &mut self.operands[self.insts[inst].operand_range()] {
                match operand {
                    Operand::Block(block) => *block = target(*block),
                    Operand::Label { label: Label::JumpTable(table), .. } => {
                        self.tables.jump_tables[*table].iter_mut().for_each(|block| *block = target(*block));
                    }
                    _ => {}
                }
            }
        }
    }

    /// Renames the predecessor of each phi input of `block`, and drops the inputs for which `rename` gives none.
    pub fn map_phi_predecessors(&mut self, block: Block, rename: impl Fn(Block) -> Option<Block>) {
        let mut cursor = self.cursor(block);
        while let Some(phi) = cursor.next_phi(self) {
            // The result comes first, then pairs of a value and a block. The pairs that stay move to the front.
            let operands = self.operands_mut(phi);
            let mut kept = 1;
            for pair in (1..operands.len()).step_by(2) {
                if let Some(predecessor) = operands[pair + 1].block().and_then(&rename) {
                    operands[kept] = operands[pair];
                    operands[kept + 1] = predecessor.into();
                    kept += 2;
                }
            }
            self.truncate_operands(phi, kept);
        }
    }

    /// Whether a block can be put on the edge: it is no computed jump, and does not lead to a landing pad.
    pub fn can_split_edge(&self, from: Block, to: Block) -> bool {
        self.block(to).landing_pad.is_none()
            && self.last_inst(from).is_none_or(|last| !self.effects(last).contains(OpcodeFlags::INDIRECT_BRANCH))
    }

    /// Puts a new block that only jumps on an edge, and repairs the phis. It takes time in the number of successors
    /// of `from` and of phi inputs of `to`.
    ///
    /// Code in the new block runs on this edge alone. On a critical edge, such as the one below, neither end will do.
    ///
    /// ```text
    ///     from    other             from     other
    ///    /    \   /                /    \      |
    ///  ...     to         =>     ...   middle  |
    ///                                       \  |
    ///                                        to
    ///  PHI %a, from, %b, other       PHI %a, middle, %b, other
    /// ```
    pub fn split_edge(&mut self, from: Block, to: Block) -> Block {
        debug_assert!(self.can_split_edge(from, to));
        let middle = self.add_block();
        self.blocks[middle].info.frequency = self.block(from).frequency * self.probability(from, to);
        self.blocks[middle].info.live_ins = self.block(to).live_ins.clone();
        let location = self.last_inst(from).map(|last| self.location(last)).unwrap_or_default();
        self.redirect_edges(from, |old| if old == to { middle } else { old });
        self.insert(Position::End(middle), Opcode::JUMP, &[to.into()], location);
        self.add_edge(middle, to, 1.0);
        self.map_phi_predecessors(to, |old| Some(if old == from { middle } else { old }));
        middle
    }

    /// Moves `first` and all that follows it in its block into a new block, which takes over the successors, and
    /// repairs their phis. The old block is left without terminator or edge, and the new one without live-ins.
    /// It takes time in the number of instructions moved, so split a block from its end backward.
    pub fn split_block(&mut self, first: Inst) -> Block {
        let head = self.block_of(first);
        let tail = self.add_block();
        // Cut the list before `first`, and give both ends of the cut-off part to the new block.
        let last = self.last_inst(head);
        self.link(head, self.previous_inst(first), None);
        self.link(tail, None, Some(first));
        self.link(tail, last, None);
        let mut moved = Cursor::at(Some(first));
        while let Some(inst) = moved.next(self) {
            self.insts[inst].block = Some(tail);
        }
        self.blocks[tail].info.frequency = self.block(head).frequency;
        self.move_edges(head, tail);
        tail
    }

    /// Gives the edges that leave `from` to `to`, which has none, and repairs the successors' phis.
    pub(crate) fn move_edges(&mut self, from: Block, to: Block) {
        let is_weighted = self.block(from).flags.contains(BlockFlags::WEIGHTED);
        self.blocks[to].info.flags.set(BlockFlags::WEIGHTED, is_weighted);
        self.blocks[from].info.flags.remove(BlockFlags::WEIGHTED);
        let successors = std::mem::take(&mut self.blocks[from].successors);
        let probabilities = std::mem::take(&mut self.blocks[from].probabilities);
        for (successor, probability) in successors.into_iter().zip(probabilities) {
            self.forget_predecessor(successor, from);
            self.add_edge(to, successor, probability);
            self.map_phi_predecessors(successor, |old| Some(if old == from { to } else { old }));
        }
    }
}
