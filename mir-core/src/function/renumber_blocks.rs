//! Giving the blocks the numbers of their places, so that a walk in layout order reads their tables in order.

use super::Function;
use crate::{Block, Constant, DebugSource, IdMap, Label, Operand};

impl Function {
    /// As [`Self::compact`], and renumbers the blocks too. Every `Block` held elsewhere becomes meaningless.
    pub fn compact_with_blocks(&mut self) {
        self.compact();
        self.control_flow_revision += 1;

        // Side tables may still name a removed block, so those keep a number, after all others.
        let mut is_laid_out = IdMap::<Block, bool>::default();
        is_laid_out.reset(self.blocks.len(), false);
        self.layout.iter().for_each(|&block| is_laid_out[block] = true);
        let removed = self.blocks.keys().filter(|&block| !is_laid_out[block]);
        let mut new_for_old = IdMap::<Block, Block>::default();
        new_for_old.reset(self.blocks.len(), self.entry());
        let mut blocks = IdMap::default();
        blocks.reserve(self.blocks.len());
        for old in self.layout.iter().copied().chain(removed) {
            new_for_old[old] = blocks.push(self.blocks[old].clone());
        }
        self.blocks = blocks;

        let rename = |block: &mut Block| *block = new_for_old[*block];
        self.layout.iter_mut().for_each(rename);
        for data in self.blocks.values_mut() {
            data.successors.iter_mut().chain(&mut data.predecessors).for_each(rename);
            data.predecessors.sort_unstable();
        }
        self.insts.values_mut().iter_mut().flat_map(|data| &mut data.block).for_each(rename);
        for operand in &mut self.operands {
            if let Operand::Block(block) | Operand::Label { label: Label::Block(block), .. } = operand {
                rename(block);
            }
        }
        for constant in &mut self.constants {
            if let Constant::Address(Label::Block(block), _) = constant {
                rename(block);
            }
        }
        self.tables.jump_tables.values_mut().iter_mut().flatten().for_each(rename);
        for value in &mut self.tables.debug_values {
            if let DebugSource::BlockEntry { block, .. } | DebugSource::InSlot { block, .. } = &mut value.source {
                rename(block);
            }
        }
    }
}
