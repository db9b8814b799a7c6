//! An instruction's operands as the encoder and the printer both see them.

use mir_core::{Error, Label, Opcode, OpcodeInfo, Operand, PReg, Shape};

use super::registers::{RAX, RSP};
use super::table::{isa, modifier};

/// A number, or the address of a label plus that number.
#[derive(Clone, Copy)]
pub(super) struct Value {
    pub(super) number: i64,
    pub(super) label: Option<Label>,
    pub(super) modifier: u8,
}

#[derive(Clone, Copy)]
pub(super) struct Address {
    pub(super) base: Option<PReg>,
    pub(super) index: Option<PReg>,
    pub(super) scale: u8,
    pub(super) offset: Value,
}

impl Address {
    pub(super) fn is_rip_relative(&self) -> bool {
        let has_registers = self.base.is_some() || self.index.is_some();
        self.offset.label.is_some() && !has_registers && self.offset.modifier != modifier::TPOFF
    }
}

/// What the assembly names: all explicit operands but tied inputs.
pub(super) struct Fields {
    /// The registers, in order. The address has a place among them, which holds `rax`.
    pub(super) registers: [PReg; 3],
    pub(super) count: usize,
    pub(super) address: Option<Address>,
    pub(super) immediate: Option<Value>,
}

#[inline]
fn value(operand: &Operand, shape: Shape) -> Option<Value> {
    match *operand {
        Operand::Imm(number) if shape.accepts(number) => Some(Value { number, label: None, modifier: 0 }),
        Operand::Label { label, offset, modifier } if modifier as usize <= modifier::NAMES.len() => {
            Some(Value { number: offset.into(), label: Some(label), modifier })
        }
        _ => None,
    }
}

#[inline]
fn address(operands: &[Operand], offset_shape: Shape) -> Option<Address> {
    let optional = |operand: &Operand| if let Operand::None = operand { Some(None) } else { operand.preg().map(Some) };
    let [base, index, Operand::Imm(scale @ (1 | 2 | 4 | 8)), offset, ..] = operands else { return None };
    let (mut base, mut index) = (optional(base)?, optional(index)?);
    if index == Some(RSP) {
        // The stack pointer has no encoding as an index.
        if *scale != 1 || base == index {
            return None;
        }
        (base, index) = (index, base);
    }
    Some(Address { base, index, scale: *scale as u8, offset: value(offset, offset_shape)? })
}

#[inline(always)]
fn gather(row: &OpcodeInfo, operands: &[Operand], fields: &mut Fields) -> Option<()> {
    let operands = operands.get(..row.operands.len())?;
    let mut place = 0;
    while let Some(&shape) = row.operands.get(place) {
        match shape {
            Shape::Def(_) | Shape::Use(_) => {
                fields.registers[fields.count] = operands[place].preg()?;
                fields.count += 1;
            }
            Shape::Tied(..) if operands[place].preg()? != fields.registers[0] => return None,
            Shape::Base(_) => {
                fields.address = Some(address(&operands[place..], row.operands[place + 3])?);
                fields.count += 1;
                place += 3;
            }
            Shape::Imm { .. } | Shape::Label => fields.immediate = Some(value(&operands[place], shape)?),
            _ => {}
        }
        place += 1;
    }
    Some(())
}

impl Fields {
    pub(super) const EMPTY: Self = Self { registers: [RAX; 3], count: 0, address: None, immediate: None };

    /// Takes the operands of an instruction, and returns its row. Moving the fields would cost as much as filling them.
    #[inline(always)]
    pub(super) fn fill(&mut self, opcode: Opcode, operands: &[Operand]) -> Result<&'static OpcodeInfo, Error> {
        let row = opcode.target_row().map(|_| isa().info(opcode));
        let row = row.ok_or_else(|| Error::internal(format!("{opcode:?} has no encoding")))?;
        let unfit = || Error::internal(format!("{} cannot be encoded with the operands {operands:?}", row.name));
        gather(row, operands, self).map(|()| row).ok_or_else(unfit)
    }
}
