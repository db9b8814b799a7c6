//! Which instructions can have a trap code.

use super::{Verdict, Verifier, ensure};
use crate::{Inst, MemoryFlags, Opcode, OpcodeFlags, Ordering};

impl Verifier<'_> {
    pub(super) fn check_trap(&self, inst: Inst) -> Verdict {
        let Some(memory) = self.function.memory(inst).filter(|memory| memory.trap_code().is_some()) else {
            return Ok(());
        };
        let can_trap = match self.function.opcode(inst) {
            Opcode::G_LOAD | Opcode::G_STORE | Opcode::G_TRAP => true,
            opcode => opcode.target_row().is_some() && self.function.info(inst).flags.can_trap(),
        };
        ensure!(can_trap, "only a trap, a load or a store can have a trap code");
        ensure!(memory.ordering == Ordering::NotAtomic, "an atomic access cannot have a trap code");
        let cannot_fault = memory.flags.intersects(MemoryFlags::INVARIANT | MemoryFlags::DEREFERENCEABLE);
        ensure!(!cannot_fault, "an access that is invariant or dereferenceable cannot have a trap code");
        Ok(())
    }
}

impl OpcodeFlags {
    /// Whether a target's row with these flags can have a trap code. It is encoded as it stands, so the code stays with
    /// the address at which it faults.
    pub fn can_trap(self) -> bool {
        self.intersects(Self::LOADS | Self::STORES | Self::SIDE_EFFECTS)
            && !self.intersects(Self::PSEUDO | Self::CALL | Self::TERMINATOR)
    }
}
