//! A naked function gets no frame, and saves no register.

use mir_core::{Error, Function, FunctionFlags, Inst, OpcodeFlags, Operand};

use super::{Finishing, branch_targets};

pub(super) fn finish(function: &mut Function, hooks: &dyn Finishing) -> Result<(), Error> {
    let needs_frame = |&inst: &Inst| {
        let flags = function.info(inst).flags;
        let calls = flags.contains(OpcodeFlags::CALL) && !flags.contains(OpcodeFlags::RETURN);
        calls || function.operands(inst).iter().any(|operand| matches!(operand, Operand::Slot(_)))
    };
    let culprit = function.all_insts().find(needs_frame).map(|inst| function.location(inst));
    if let Some(location) = culprit.or(function.frame.is_dynamic.then_some(function.location)) {
        let error = Error::input("a naked function has no frame, so it can neither call nor keep a value on the stack");
        return Err(error.at(location).at(function.location));
    }
    if function.attributes.flags.contains(FunctionFlags::MARK_BRANCH_TARGETS) {
        branch_targets::mark(function, hooks);
    }
    Ok(())
}
