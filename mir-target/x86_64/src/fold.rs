//! Which instruction does the same as another, with memory in place of a register. It follows from the rows' names.

use std::sync::LazyLock;

use mir_core::{Opcode, OpcodeFlags, Operand, Shape};
use smallvec::SmallVec;

use super::row::{ALIGNED, Encoding};
use super::table::isa;

/// An instruction with an address in place of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct MemoryForm {
    pub(crate) opcode: Opcode,
    /// The bytes that it reads or writes, which can be more or fewer than the register's class has.
    pub(crate) bytes: u8,
    /// The alignment that the address must have.
    pub(crate) align: u8,
    /// The first operand that the address replaces.
    pub(crate) first: u8,
    /// How many it replaces: two for a result and the input tied to it.
    pub(crate) count: u8,
}

impl MemoryForm {
    /// Its explicit operands, given those of the register form.
    pub(crate) fn operands(self, explicit: &[Operand], address: [Operand; 4]) -> SmallVec<[Operand; 8]> {
        let (before, rest) = explicit.split_at(self.first.into());
        before.iter().chain(&address).chain(&rest[self.count.into()..]).copied().collect()
    }
}

struct Forms {
    memory_for_row: Vec<SmallVec<[MemoryForm; 2]>>,
    register_for_row: Vec<Option<Opcode>>,
}

static FORMS: LazyLock<Forms> = LazyLock::new(|| {
    let count = isa().target_opcodes().len();
    let mut forms = Forms { memory_for_row: vec![SmallVec::new(); count], register_for_row: vec![None; count] };
    for (index, row) in isa().target_opcodes().map(|opcode| isa().info(opcode)).enumerate() {
        // The frame is gone when a tail call reads its operand.
        let Some(first) = row.base_operand().filter(|_| !row.flags.contains(OpcodeFlags::RETURN)) else { continue };
        let name = row.name.replacen('m', "r", 1);
        let Some(plain) = isa().opcode_named(&name).filter(|_| name != row.name) else { continue };
        let shapes = isa().info(plain).operands;
        let count = if first == 0 && matches!(shapes, [_, Shape::Tied(..), ..]) { 2 } else { 1 };
        if shapes[..first] != row.operands[..first] || shapes[first + count..] != row.operands[first + 4..] {
            continue;
        }
        let encoding = Encoding(row.bits);
        let (bytes, align) = (1 << encoding.rm_size(), if encoding.has(ALIGNED) { 16 } else { 1 });
        let form = MemoryForm { opcode: Opcode::target(index), bytes, align, first: first as u8, count: count as u8 };
        forms.memory_for_row[plain.target_row().expect("only rows of the target have small letters")].push(form);
        forms.register_for_row[index] = Some(plain);
    }
    forms
});

/// The form of `opcode` that has memory for the register at `operand`. It reads an input, writes a result, and updates
/// a tied pair.
#[inline]
pub(crate) fn memory_form(opcode: Opcode, operand: usize) -> Option<MemoryForm> {
    let forms = &FORMS.memory_for_row[opcode.target_row()?];
    forms.iter().copied().find(|form| (form.first.into()..(form.first + form.count).into()).contains(&operand))
}

/// The opcode of which `opcode` is a memory form.
pub(crate) fn register_form(opcode: Opcode) -> Option<Opcode> {
    FORMS.register_for_row[opcode.target_row()?]
}
