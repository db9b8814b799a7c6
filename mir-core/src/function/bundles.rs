//! Bundles: the instructions of a [packed](crate::Properties::PACKED) function that issue in one cycle.
//!
//! Packing adds only flags and no-ops, so a block still means what it means when read from top to bottom, and still
//! ends in its terminators. That is why a branch is listed behind its delay slots, although it issues before them:
//!
//! ```text
//! in the block                    cycle   what issues
//! $r1 = LOAD $r0, 0                 0     LOAD, ADDI and BR
//! $r2 = bundled ADDI $r2, -1
//! $r0 = delay-slot ADDI $r0, 4      1     ADDI
//! delay-slot NOP                    2     NOP
//! bundled BR $r3, %bb.1
//! falls-through JUMP %bb.2
//! ```

use super::Function;
use crate::{Block, Inst, InstFlags, Opcode, OpcodeFlags, UnitSet};

impl Function {
    /// The bundles of `block`, in the order in which they issue. An end of the block that takes no code is in none.
    /// A `CFI` is in the bundle that it follows, or alone in one that takes no cycle.
    pub fn bundles(&self, block: Block) -> Vec<Vec<Inst>> {
        let mut bundles: Vec<Vec<Inst>> = Vec::new();
        // The delay slots that wait for their branch.
        let mut slots = Vec::new();
        for inst in self.insts(block).filter(|&inst| !self.is_silent_end(inst)) {
            let flags = self.flags(inst);
            let is_in_slot = flags.contains(InstFlags::DELAY_SLOT);
            let list = if is_in_slot { &mut slots } else { &mut bundles };
            match list.last_mut() {
                Some(bundle) if flags.contains(InstFlags::BUNDLED) => bundle.push(inst),
                _ => list.push(vec![inst]),
            }
            if !is_in_slot {
                bundles.append(&mut slots);
            }
        }
        bundles
    }

    /// Whether `inst` ends its block without any code: it is `UNREACHABLE`, or a jump that falls through.
    pub fn is_silent_end(&self, inst: Inst) -> bool {
        self.opcode(inst) == Opcode::UNREACHABLE || self.flags(inst).contains(InstFlags::FALLS_THROUGH)
    }

    /// The units that `inst` reads and writes when it issues. For a call or a return, those are the units of its
    /// explicit operands and of its row. Arguments, results and clobbers matter only once its delay slots have run.
    pub fn units_at_issue(&self, inst: Inst) -> (UnitSet, UnitSet) {
        let row = self.info(inst);
        if !row.flags.intersects(OpcodeFlags::CALL | OpcodeFlags::RETURN) {
            return self.read_and_written_units(inst);
        }
        let registers = self.isa.registers();
        let mut read = registers.units_of_all(row.implicit_uses);
        let mut written = registers.units_of_all(row.implicit_defs);
        for operand in self.operands(inst).iter().filter(|operand| !operand.is_implicit()) {
            let Some(register) = operand.preg() else { continue };
            if operand.is_def() {
                written |= registers.unit_set(register);
            } else {
                read |= registers.unit_set(register);
            }
        }
        (read, written)
    }
}
