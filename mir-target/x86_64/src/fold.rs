//! Which instruction does the same as another, with memory in place of a register.

use mir_core::Opcode;

use super::rows::{MemoryForm, table};

/// The form of `opcode` that has memory for the register at `operand`. It reads an input, writes a result, and updates
/// a tied pair.
#[inline]
pub(crate) fn memory_form(opcode: Opcode, operand: usize) -> Option<MemoryForm> {
    let forms = &table().memory_forms.memory_for_row[opcode.target_row()?];
    forms.iter().copied().find(|form| (form.first.into()..(form.first + form.count).into()).contains(&operand))
}

/// The opcode that does what `opcode` does with memory for the register at `operand`. It must have one.
pub(crate) fn with_memory(opcode: Opcode, operand: usize) -> Opcode {
    memory_form(opcode, operand).expect("the instruction has a form with memory there").opcode
}

/// The opcode of which `opcode` is a memory form, or else itself.
pub(crate) fn register_form(opcode: Opcode) -> Opcode {
    opcode.target_row().and_then(|row| table().memory_forms.register_for_row[row]).unwrap_or(opcode)
}
