//! Compacting the tables that [`Function::compact`] leaves: blocks, constants, memory operands and call sites.

use super::Function;
use super::values::Origin;
use crate::{Block, Constant, DebugSource, IdMap, Label, Operand};

impl Function {
    /// A function of fewer blocks fits the caches in any order, and gains nothing from [`Self::shrink_in_layout_order`].
    pub const MIN_BLOCKS_TO_ORDER: usize = 8192;

    /// As [`Self::compact`], and drops all else that the code no longer names, for a function that is to be kept.
    /// Every `Block` and `CallSite` held elsewhere becomes meaningless, but the blocks' numbers keep their order.
    pub fn shrink(&mut self) {
        let mut blocks = self.layout.clone();
        blocks.sort_unstable();
        self.shrink_to_blocks(&blocks);
    }

    /// As [`Self::shrink`], but numbers the blocks by their places, so that a walk reads their tables in order.
    pub fn shrink_in_layout_order(&mut self) {
        self.shrink_to_blocks(&self.layout.clone());
    }

    fn shrink_to_blocks(&mut self, blocks: &[Block]) {
        self.compact();
        self.drop_unused_entries();
        let is_numbered = blocks.len() == self.blocks.len() && blocks.is_sorted();
        // A table whose branch is gone may still name removed blocks.
        if self.tables.jump_tables.is_empty() && !is_numbered {
            self.renumber_blocks(blocks);
        }
    }

    /// All instructions and values are in use by now.
    fn drop_unused_entries(&mut self) {
        let constants = std::mem::take(&mut self.constants);
        self.constants.reserve(constants.len());
        for data in self.vregs.values_mut() {
            if let Origin::Constant(index) = &mut data.origin {
                self.constants.push(constants[*index as usize]);
                *index = self.constants.len() as u32 - 1;
            }
        }
        let memories = std::mem::take(&mut self.memories);
        self.memories.reserve(memories.len());
        for data in self.insts.values_mut().iter_mut().filter(|data| data.memory != 0) {
            self.memories.push(memories[data.memory as usize - 1]);
            data.memory = self.memories.len() as u32;
        }
        let call_sites = std::mem::take(&mut self.tables.call_sites);
        self.tables.call_sites.reserve(call_sites.len());
        for operand in &mut self.operands {
            if let Operand::CallSite(site) = operand {
                *site = self.tables.call_sites.push(call_sites[*site].clone());
            }
        }
    }

    /// Numbers `blocks`, which are those of the layout, in that order.
    fn renumber_blocks(&mut self, blocks: &[Block]) {
        self.control_flow_revision += 1;
        let mut new_for_old = IdMap::<Block, Option<Block>>::default();
        new_for_old.reset(self.blocks.len(), None);
        let old_blocks = std::mem::take(&mut self.blocks);
        self.blocks.reserve(old_blocks.len());
        for &old in blocks {
            new_for_old[old] = Some(self.blocks.push(old_blocks[old].clone()));
        }

        let rename = |block: &mut Block| *block = new_for_old[*block].expect("the code names no removed block");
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
        for value in &mut self.tables.debug_values {
            if let DebugSource::BlockEntry { block, .. } | DebugSource::InSlot { block, .. } = &mut value.source {
                match new_for_old[*block] {
                    Some(new) => *block = new,
                    None => value.source = DebugSource::Lost,
                }
            }
        }
    }
}
