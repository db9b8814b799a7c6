//! Renumbering, so that later passes walk memory in order and their tables have no holes.
//!
//! One walk in layout order copies the headers, operands and virtual registers into a second set of buffers, and the
//! two sets are then swapped. A register gets its new number where it first appears. Whatever the walk does not reach
//! is dropped: removed instructions, holes in the operand pool, and registers that no operand names.

use super::Function;
use super::instructions::InstData;
use super::values::{Origin, VRegData};
use crate::{DebugSource, IdMap, Inst, Operand, Reg, RegFlags, RegOperand, VReg};

/// The buffers that the last compaction left, for the next one to fill.
#[derive(Debug, Default)]
pub(super) struct Spare {
    insts: IdMap<Inst, InstData>,
    operands: Vec<Operand>,
    vregs: IdMap<VReg, VRegData>,
    new_for_vreg: IdMap<VReg, Option<VReg>>,
}

impl Clone for Spare {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Function {
    /// Renumbers instructions and virtual registers in layout order, and drops those that are not in the code.
    /// Every `Inst` and `VReg` held elsewhere becomes meaningless. Blocks keep their ids.
    pub fn compact(&mut self) {
        self.code_revision += 1;
        let Spare { insts, operands, vregs, new_for_vreg } = &mut self.spare;
        insts.clear();
        operands.clear();
        vregs.clear();
        new_for_vreg.reset(self.vregs.len(), None);
        for &block in &self.layout {
            let mut next = self.blocks[block].first.take();
            let mut previous = None;
            while let Some(old) = next {
                let data = self.insts[old];
                next = data.next;
                let new = Inst::new(insts.len());
                let first_operand = operands.len();
                for &operand in &self.operands[data.operand_range()] {
                    let operand = operands.push_mut(operand);
                    let Operand::Reg(RegOperand { reg: Reg::Virtual(vreg), flags, .. }) = operand else { continue };
                    *vreg = *new_for_vreg[*vreg].get_or_insert_with(|| vregs.push(without_inst(self.vregs[*vreg])));
                    if flags.contains(RegFlags::DEF) {
                        vregs[*vreg].origin = Origin::Inst(new);
                    }
                }
                // The instructions of a block get consecutive ids, so the next one is known before it is copied.
                let following = next.map(|_| Inst::new(new.index() + 1));
                insts.push(InstData { first_operand: first_operand as u32, previous, next: following, ..data });
                // The old header remembers its new id, for the side tables below.
                self.insts[old].previous = Some(new);
                self.blocks[block].first.get_or_insert(new);
                previous = Some(new);
            }
            self.blocks[block].last = previous;
        }

        // Only an instruction that is in a block was copied.
        let new_inst = |old: Inst| self.insts[old].block.and(self.insts[old].previous);
        self.tables.annotations.retain_mut(|note| new_inst(note.inst).map(|new| note.inst = new).is_some());
        for value in &mut self.tables.debug_values {
            let survives = match &mut value.source {
                DebugSource::Def { inst, .. } => new_inst(*inst).map(|new| *inst = new).is_some(),
                DebugSource::BlockEntry { reg: Reg::Virtual(vreg), .. } => {
                    new_for_vreg[*vreg].map(|new| *vreg = new).is_some()
                }
                _ => true,
            };
            if !survives {
                value.source = DebugSource::Lost;
            }
        }
        std::mem::swap(&mut self.insts, insts);
        std::mem::swap(&mut self.operands, operands);
        std::mem::swap(&mut self.vregs, vregs);
    }
}

/// `data` without the old id of its definition. The walk sets the new one when it meets the definition.
fn without_inst(data: VRegData) -> VRegData {
    if let Origin::Inst(_) = data.origin { VRegData { origin: Origin::Unset, ..data } } else { data }
}
