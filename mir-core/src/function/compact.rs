//! Renumbering, so that later passes walk memory in order and their tables have no holes.
//!
//! One walk in layout order copies the headers and operands into a second set of buffers, and the two sets are then
//! swapped. A register gets its new number where it first appears in the new pool. Whatever the walk does not reach
//! is dropped: removed instructions, holes in the operand pool, and registers that no operand names.

use super::Function;
use super::instructions::InstData;
use super::tables::Tables;
use super::values::{Origin, VRegData};
use crate::{DebugSource, IdMap, Inst, Operand, Reg, Replacements, VReg};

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

impl Spare {
    /// Empties the buffers, and makes room for a function of those sizes. It shrinks now, but later passes add to it.
    fn start(&mut self, inst_count: usize, operand_count: usize, vreg_count: usize) {
        self.insts.clear();
        self.insts.reserve(2 * inst_count);
        self.operands.clear();
        self.operands.reserve(2 * operand_count);
        self.vregs.clear();
        self.vregs.reserve(vreg_count);
        self.new_for_vreg.reset(vreg_count, None);
    }

    /// Copies `first` and the instructions after it, and returns the new id of the last. Each old header remembers its
    /// new id in `previous`, for the side tables.
    #[inline]
    fn copy_block(&mut self, first: Inst, old_insts: &mut IdMap<Inst, InstData>, old_operands: &[Operand]) -> Inst {
        let (mut old, mut previous) = (&mut old_insts[first], None);
        loop {
            let new = Inst::new(self.insts.len());
            // The instructions of a block get consecutive ids, so the next one is known before it is copied.
            let next = old.next.map(|_| Inst::new(new.index() + 1));
            self.insts.push(InstData { first_operand: self.operands.len() as u32, previous, next, ..*old });
            self.operands.extend_from_slice(old.operands(old_operands));
            previous = Some(new);
            old.previous = previous;
            let Some(next) = old.next else { return new };
            old = &mut old_insts[next];
        }
    }

    /// Renames the virtual registers of the copied instructions.
    #[inline(never)]
    fn renumber_vregs(&mut self, old: &IdMap<VReg, VRegData>, replacements: &Replacements) {
        let Self { insts, operands, vregs, new_for_vreg } = self;
        let mut numbering = Numbering { old, new: vregs, new_for_vreg, replacements };
        // The pool has no holes, so one loop passes over it, and the headers follow only as far as a definition asks.
        let mut owner = 0;
        for (place, operand) in operands.iter_mut().enumerate() {
            let Operand::Reg(operand) = operand else { continue };
            let is_def = operand.is_def();
            let Reg::Virtual(vreg) = &mut operand.reg else { continue };
            *vreg = numbering.new_id(*vreg);
            if is_def {
                while insts.values()[owner].operand_range().end <= place {
                    owner += 1;
                }
                numbering.new[*vreg].origin = Origin::Inst(Inst::new(owner));
            }
        }
    }
}

/// Gives each virtual register its new id when it is first met.
struct Numbering<'a> {
    old: &'a IdMap<VReg, VRegData>,
    new: &'a mut IdMap<VReg, VRegData>,
    new_for_vreg: &'a mut IdMap<VReg, Option<VReg>>,
    replacements: &'a Replacements,
}

impl Numbering<'_> {
    #[inline(always)]
    fn new_id(&mut self, vreg: VReg) -> VReg {
        if let Some(known) = self.new_for_vreg[vreg] {
            return known;
        }
        // A replaced register takes this way each time, as it never gets an id of its own.
        let kept = self.replacements.resolve(vreg);
        *self.new_for_vreg[kept].get_or_insert_with(|| self.new.push(without_inst(self.old[kept])))
    }
}

impl Function {
    /// Renumbers instructions and virtual registers in layout order, and drops those that are not in the code.
    /// Every `Inst` and `VReg` held elsewhere becomes meaningless. Blocks keep their ids.
    pub fn compact(&mut self) {
        self.compact_replacing(&Replacements::default());
    }

    /// As [`Self::compact`], and applies `replacements` to the operands on the way. No replaced value may still have
    /// its definition.
    pub fn compact_replacing(&mut self, replacements: &Replacements) {
        self.settle_variables();
        self.code_revision += 1;
        self.spare.start(self.insts.len(), self.operands.len(), self.vregs.len());
        for &block in &self.layout {
            let block = &mut self.blocks[block];
            let Some(first) = block.first else { continue };
            block.first = Some(Inst::new(self.spare.insts.len()));
            block.last = Some(self.spare.copy_block(first, &mut self.insts, &self.operands));
        }
        self.spare.renumber_vregs(&self.vregs, replacements);

        let Spare { insts, operands, vregs, new_for_vreg } = &mut self.spare;
        // Only an instruction that is in a block was copied.
        self.tables.renumber(|old| self.insts[old].block.and(self.insts[old].previous), new_for_vreg);
        std::mem::swap(&mut self.insts, insts);
        std::mem::swap(&mut self.operands, operands);
        std::mem::swap(&mut self.vregs, vregs);
    }

    /// Does what [`Self::compact_replacing`] does to the virtual registers, and leaves the instructions where they
    /// are. One that is in no block must not be read afterwards.
    pub fn compact_vregs(&mut self, replacements: &Replacements) {
        self.settle_variables();
        self.code_revision += 1;
        self.spare.start(0, 0, self.vregs.len());
        let Spare { vregs, new_for_vreg, .. } = &mut self.spare;
        let mut numbering = Numbering { old: &self.vregs, new: vregs, new_for_vreg, replacements };
        for &block in &self.layout {
            let mut next = self.blocks[block].first;
            while let Some(inst) = next {
                let data = &self.insts[inst];
                next = data.next;
                for operand in data.operands_mut(&mut self.operands) {
                    let Operand::Reg(operand) = operand else { continue };
                    let is_def = operand.is_def();
                    let Reg::Virtual(vreg) = &mut operand.reg else { continue };
                    *vreg = numbering.new_id(*vreg);
                    if is_def {
                        numbering.new[*vreg].origin = Origin::Inst(inst);
                    }
                }
            }
        }
        self.tables.renumber(|inst| self.insts[inst].block.and(Some(inst)), new_for_vreg);
        std::mem::swap(&mut self.vregs, vregs);
    }
}

impl Tables {
    /// Follows the instructions and registers to their new ids, and drops or loses what names one that is gone.
    fn renumber(&mut self, new_inst: impl Fn(Inst) -> Option<Inst>, new_for_vreg: &IdMap<VReg, Option<VReg>>) {
        self.annotations.retain_mut(|note| new_inst(note.inst).map(|new| note.inst = new).is_some());
        for value in &mut self.debug_values {
            let survives = match &mut value.source {
                DebugSource::Def { inst, .. } | DebugSource::Before { inst, .. } | DebugSource::After { inst, .. } => {
                    new_inst(*inst).map(|new| *inst = new).is_some()
                }
                DebugSource::BlockEntry { reg: Reg::Virtual(vreg), .. } => {
                    new_for_vreg[*vreg].map(|new| *vreg = new).is_some()
                }
                _ => true,
            };
            if !survives {
                value.source = DebugSource::Lost;
            }
        }
        if let Some(variables) = &mut self.variables {
            variables.renumber(|value| new_for_vreg[value]);
        }
    }
}

/// `data` without the old id of its definition. The walk sets the new one when it meets the definition.
fn without_inst(data: VRegData) -> VRegData {
    if let Origin::Inst(_) = data.origin { VRegData { origin: Origin::Unset, ..data } } else { data }
}
