//! Pairs the rows that have an address with those that have a register in its place.
//!
//! A line of the table is one instruction in all its forms. So a row with an address is the memory form of the row on
//! its line that has the same size and, but for the address, the same operands.

use std::ops::{Deref, Range};

use mir_core::{Opcode, OpcodeFlags, OpcodeInfo, Operand, Shape};
use smallvec::SmallVec;

use crate::row::{ALIGNED, Encoding, MAX_OPERANDS};

/// A base, an index, a scale and an offset.
const ADDRESS_OPERANDS: usize = 4;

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
    /// `with_address`, whose address starts at the operand `first`, as a form of `plain`, if it is one.
    fn between(plain: &OpcodeInfo, with_address: &OpcodeInfo, first: usize, opcode: Opcode) -> Option<Self> {
        let (encoding, plain_encoding) = (Encoding(with_address.bits), Encoding(plain.bits));
        let is_stored = with_address.flags.contains(OpcodeFlags::STORES);
        let count = match plain.operands.get(first..)? {
            [Shape::Def(_), Shape::Tied(..), ..] if is_stored => 2,
            [Shape::Def(_), ..] if is_stored => 1,
            [Shape::Use(_), ..] if !is_stored => 1,
            _ => return None,
        };
        let is_same_operation = encoding.size() == plain_encoding.size()
            && encoding.rm_size() == plain_encoding.rm_size()
            && with_address.mnemonic == plain.mnemonic
            && with_address.implicit_uses == plain.implicit_uses;
        let has_same_operands = || {
            plain.operands[..first] == with_address.operands[..first]
                && plain.operands[first + count..] == with_address.operands[first + ADDRESS_OPERANDS..]
        };
        let (bytes, align) = (1 << encoding.rm_size(), if encoding.has(ALIGNED) { 16 } else { 1 });
        (is_same_operation && has_same_operands()).then_some(Self {
            opcode,
            bytes,
            align,
            first: first as u8,
            count: count as u8,
        })
    }

    /// Its explicit operands, given those of the register form.
    pub(crate) fn operands(self, explicit: &[Operand], address: [Operand; ADDRESS_OPERANDS]) -> Operands {
        let (before, rest) = explicit.split_at(self.first.into());
        Operands::around(before, address, &rest[self.count.into()..])
    }
}

/// The explicit operands of an instruction that has an address.
pub(crate) struct Operands {
    operands: [Operand; MAX_OPERANDS],
    count: usize,
}

impl Operands {
    #[inline(always)]
    pub(crate) fn around(before: &[Operand], address: [Operand; ADDRESS_OPERANDS], after: &[Operand]) -> Self {
        let mut all = Self { operands: [Operand::None; MAX_OPERANDS], count: 0 };
        for run in [before, &address, after] {
            all.operands[all.count..][..run.len()].copy_from_slice(run);
            all.count += run.len();
        }
        all
    }
}

impl Deref for Operands {
    type Target = [Operand];

    #[inline]
    fn deref(&self) -> &[Operand] {
        &self.operands[..self.count]
    }
}

pub(crate) struct MemoryForms {
    pub(crate) memory_for_row: Vec<SmallVec<[MemoryForm; 2]>>,
    pub(crate) register_for_row: Vec<Option<Opcode>>,
}

impl MemoryForms {
    pub(crate) fn of(rows: &[OpcodeInfo], lines: &[Range<usize>]) -> Self {
        let mut forms = Self {
            memory_for_row: rows.iter().map(|_| SmallVec::new()).collect(),
            register_for_row: vec![None; rows.len()],
        };
        for line in lines {
            // The frame is gone when a tail call reads its operand.
            for row in line.clone().filter(|&row| !rows[row].flags.contains(OpcodeFlags::RETURN)) {
                let Some(first) = rows[row].base_operand() else { continue };
                let form_of = |plain: usize| {
                    Some((plain, MemoryForm::between(&rows[plain], &rows[row], first, Opcode::target(row))?))
                };
                if let Some((plain, form)) = line.clone().find_map(form_of) {
                    forms.memory_for_row[plain].push(form);
                    forms.register_for_row[row] = Some(Opcode::target(plain));
                }
            }
        }
        forms
    }
}
