//! Which definitions can be rematerialised: run again in place of a reload.

use mir_core::{Function, Inst, OpcodeFlags, Reg, UnitSet};

/// How an instruction can be run again for its one result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Remat {
    Anywhere,
    /// It also writes a register such as the flags.
    WhereFlagsAreDead,
}

/// How `inst` can be run again, if it can. It must read nothing that may change: no virtual register, no memory that is
/// written, and of the physical registers only reserved ones.
pub(super) fn rematerialisability(function: &Function, inst: Inst, reserved: UnitSet) -> Option<Remat> {
    if !function.effects(inst).contains(OpcodeFlags::REMATERIALISABLE)
        || function.has_effects(inst)
        || function.reads_changeable_memory(inst)
    {
        return None;
    }
    let registers = function.isa().registers();
    let mut remat = Remat::Anywhere;
    for (index, operand) in function.reg_operands(inst) {
        let is_harmless = match operand.reg {
            Reg::Virtual(_) => index == 0 && operand.is_def() && operand.sub.is_whole(),
            Reg::Physical(register) if operand.is_def() => {
                remat = Remat::WhereFlagsAreDead;
                !registers.unit_set(register).intersects(registers.allocatable())
                    && function.next_inst(inst).is_some_and(|next| !function.may_be_live_before(next, register))
            }
            Reg::Physical(register) => registers.unit_set(register).intersects(reserved),
        };
        if !is_harmless {
            return None;
        }
    }
    Some(remat)
}
