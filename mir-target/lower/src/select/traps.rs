//! Selects an instruction that has a trap code, so that the code reaches whatever may fault in its place.

use mir_core::{Error, Inst};

use super::{Selection, Selector};

/// A target's pattern need not know of traps. What it emits without a memory operand gets that of `inst`, if it could
/// fault. What has one of its own, as a load from the constant pool has, is left alone.
#[cold]
#[inline(never)]
pub(super) fn select(s: &mut Selector<'_>, hooks: &dyn Selection, inst: Inst) -> Result<(), Error> {
    let (earlier, location) = (s.previous_inst(inst), s.location(inst));
    hooks.select(s, inst).map_err(|error| error.at(location))?;
    let mut is_kept = false;
    let mut last = inst;
    while let Some(emitted) = s.previous_inst(last).filter(|&emitted| Some(emitted) != earlier) {
        if s.info(emitted).flags.can_trap() {
            if s.memory(emitted).is_none() {
                s.copy_memory(emitted, inst);
            }
            is_kept |= s.trap_code(emitted).is_some();
        }
        last = emitted;
    }
    if is_kept { Ok(()) } else { Err(s.unsupported(inst).within("with a trap code").at(location)) }
}
