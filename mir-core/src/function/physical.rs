//! The liveness of physical registers, which follows from operands and from blocks' live-ins.
//!
//! It is tracked by register unit, so that registers which overlap need no special case. Walking backward, the units
//! that are live before an instruction are those live after it, less those it writes, plus those it reads.

use super::Function;
use crate::{Block, Inst, Operand, PReg, Reg, RegFlags, UnitSet};

impl Function {
    /// The units that the allocator may not use in this function. They count as live everywhere.
    #[inline]
    pub fn reserved_units(&self) -> UnitSet {
        let registers = self.isa.registers();
        registers.reserved() | registers.units_of_all(&self.frame.reserved)
    }

    /// The units that this function must save before it writes them, unless they carry its results.
    pub fn callee_saved(&self) -> UnitSet {
        self.isa.registers().callee_saved_in(self.signature.convention)
    }

    /// The units that are live at the end of `block`, by its successors' live-ins.
    ///
    /// After allocation, blocks list only their flags and fixed live-ins. So a register that the allocator gave out may
    /// be live and yet be missing here.
    #[inline]
    pub fn live_out_units(&self, block: Block) -> UnitSet {
        let mut live = UnitSet::EMPTY;
        for &successor in self.successors(block) {
            for &register in &self.block(successor).live_ins {
                live |= self.isa.registers().unit_set(register);
            }
        }
        live
    }

    /// The units of the physical registers that `inst` reads.
    #[inline]
    pub fn read_units(&self, inst: Inst) -> UnitSet {
        let (read, _) = self.read_and_written_units(inst);
        read
    }

    /// The units of the physical registers that `inst` writes or clobbers.
    #[inline]
    pub fn written_units(&self, inst: Inst) -> UnitSet {
        let (_, written) = self.read_and_written_units(inst);
        written
    }

    /// The units that `inst` reads, and those of which it leaves nothing, by a definition or a clobber.
    #[inline]
    pub fn read_and_written_units(&self, inst: Inst) -> (UnitSet, UnitSet) {
        let registers = self.isa.registers();
        let (mut read, mut written) = (UnitSet::EMPTY, UnitSet::EMPTY);
        for operand in self.operands(inst) {
            match *operand {
                Operand::Reg(operand) => match operand.reg {
                    Reg::Physical(reg) if operand.is_def() => written |= registers.unit_set(reg),
                    Reg::Physical(reg) if operand.reads() => read |= registers.unit_set(reg),
                    _ => {}
                },
                Operand::Clobbers(set) => written |= registers.clobber_sets()[set].whole(),
                _ => {}
            }
        }
        (read, written)
    }

    /// Whether the value in `reg` just before `inst` may still be read. It looks a few instructions ahead, and says
    /// yes if that does not settle it.
    ///
    /// At the end of the block it asks [`Self::live_out_units`]. So after allocation it is sound only for registers
    /// that the allocator does not give out, such as the flags.
    pub fn may_be_live_before(&self, inst: Inst, reg: PReg) -> bool {
        const MAX_LOOK_AHEAD: usize = 32;
        let mut units = self.isa.registers().unit_set(reg);
        if units.intersects(self.reserved_units()) {
            return true;
        }
        for (distance, ahead) in self.insts_from(inst).enumerate() {
            let (read, written) = self.read_and_written_units(ahead);
            if distance == MAX_LOOK_AHEAD || read.intersects(units) {
                return true;
            }
            units &= !written;
            if units.is_empty() {
                return false;
            }
        }
        self.live_out_units(self.block_of(inst)).intersects(units)
    }

    /// Sets or clears the dead flag of each physical definition in `block`.
    pub fn mark_dead_definitions(&mut self, block: Block) {
        let (registers, reserved) = (self.isa.registers(), self.reserved_units());
        let mut live = self.live_out_units(block) | reserved;
        let mut next = self.last_inst(block);
        while let Some(inst) = next {
            let data = &self.insts[inst];
            next = data.previous;
            let (mut read, mut written) = (reserved, UnitSet::EMPTY);
            for operand in data.operands_mut(&mut self.operands) {
                match operand {
                    Operand::Reg(operand) => {
                        let Reg::Physical(register) = operand.reg else { continue };
                        let units = registers.unit_set(register);
                        if operand.is_def() {
                            operand.flags.set(RegFlags::DEAD, !units.intersects(live));
                            written |= units;
                        } else if operand.reads() {
                            read |= units;
                        }
                    }
                    Operand::Clobbers(set) => written |= registers.clobber_sets()[*set].whole(),
                    _ => {}
                }
            }
            live = live & !written | read;
        }
    }
}
