//! An instruction's operands as the encoder and the printer both see them.

use mir_core::{Error, Label, Opcode, OpcodeInfo, Operand, PReg, Shape};

use super::registers::{RAX, RSP, XMM0};
use super::row::{self, Encoding, format};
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

/// Whether the number of `register` needs a fourth bit.
#[inline]
pub(super) fn is_high(register: PReg) -> bool {
    register.index() & 8 != 0
}

/// The fields of an encoding, each with the place among [`Fields::registers`] of the operand that it holds.
#[derive(Clone, Copy)]
pub(super) struct Places {
    /// None if ModRM.reg holds a fixed digit.
    pub(super) reg: Option<usize>,
    pub(super) rm: usize,
    pub(super) vvvv: Option<usize>,
}

/// What the assembly names: all explicit operands but tied inputs.
pub(super) struct Fields {
    /// The registers, in order. The address has a place among them, which holds `rax`.
    pub(super) registers: [PReg; 4],
    pub(super) count: usize,
    pub(super) address: Option<Address>,
    pub(super) immediate: Option<Value>,
}

#[inline(always)]
pub(super) fn value(operand: &Operand, shape: &Shape) -> Option<Value> {
    match *operand {
        Operand::Imm(number) if shape.accepts(number) => Some(Value { number, label: None, modifier: 0 }),
        Operand::Label { label, offset, modifier } if modifier as usize <= modifier::NAMES.len() => {
            Some(Value { number: offset.into(), label: Some(label), modifier })
        }
        _ => None,
    }
}

#[inline(always)]
pub(super) fn address(operands: &[Operand]) -> Option<Address> {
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
    Some(Address { base, index, scale: *scale as u8, offset: value(offset, &row::OFFSET)? })
}

#[inline(always)]
fn gather(row: &OpcodeInfo, operands: &[Operand], fields: &mut Fields) -> Option<()> {
    let operands = operands.get(..row.operands.len())?;
    let mut place = 0;
    while let Some(&shape) = row.operands.get(place) {
        match shape {
            Shape::Def(_) | Shape::EarlyDef(_) | Shape::Use(_) => {
                fields.registers[fields.count] = operands[place].preg()?;
                fields.count += 1;
            }
            Shape::Tied(_, result) if operands[place].preg()? != fields.registers[usize::from(result)] => return None,
            Shape::Base(_) => {
                fields.address = Some(address(&operands[place..])?);
                fields.count += 1;
                place += 3;
            }
            Shape::Imm { .. } | Shape::Label => fields.immediate = Some(value(&operands[place], &shape)?),
            _ => {}
        }
        place += 1;
    }
    Some(())
}

impl Fields {
    pub(super) const EMPTY: Self = Self { registers: [RAX; 4], count: 0, address: None, immediate: None };

    /// The fields of an instruction with those registers, and no address yet.
    #[inline(always)]
    pub(super) fn new(named: &[PReg], immediate: Option<Value>) -> Self {
        let mut registers = [RAX; 4];
        registers[..named.len()].copy_from_slice(named);
        Self { registers, count: named.len(), address: None, immediate }
    }

    /// Takes the operands of an instruction, and returns its row. Moving the fields would cost as much as filling them.
    #[inline(always)]
    pub(super) fn fill(&mut self, opcode: Opcode, operands: &[Operand]) -> Result<&'static OpcodeInfo, Error> {
        let row = opcode.target_row().map(|_| isa().info(opcode));
        let row = row.ok_or_else(|| Error::internal(format!("{opcode:?} has no encoding")))?;
        let unfit = || Error::internal(format!("{} cannot be encoded with the operands {operands:?}", row.name));
        gather(row, operands, self).ok_or_else(unfit)?;
        // The short VEX prefix can name a high register in VEX.vvvv, but not in ModRM.rm.
        let may_be_short = row.format == format::REG_VVVV_RM && Encoding(row.bits).map() == 1;
        if may_be_short && row.commutes.is_some() && !is_high(self.registers[1]) && is_high(self.registers[2]) {
            self.registers.swap(1, 2);
        }
        Ok(row)
    }

    /// Where each operand goes in an instruction of that format.
    #[inline(always)]
    pub(super) fn places(&self, format: u8, encoding: Encoding) -> Places {
        let last = self.count.saturating_sub(1);
        let (reg, rm, vvvv) = match format {
            format::REG_RM if encoding.has(row::VEX) && encoding.has(row::MERGES) => {
                // The input is ready when it is needed anyway, and the result's old value may not be.
                (Some(0), last, Some(if self.registers[last] >= XMM0 { last } else { 0 }))
            }
            format::REG_RM => (Some(0), last, None),
            format::RM_REG => (Some(last), 0, None),
            format::REG_RM_VVVV => (Some(0), 1, Some(2)),
            format::REG_VVVV_RM => (Some(0), 2, Some(1)),
            format::VVVV_RM => (None, 1, Some(0)),
            format::RM_VVVV_REG => (Some(2), 0, Some(1)),
            _ => (None, 0, None),
        };
        Places { reg, rm, vvvv }
    }
}

/// The forms of a move that puts a value in a whole register, the shortest first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum WideMove {
    /// A move of 32 bits, which clears the rest.
    ZeroExtended,
    /// A move of 64 bits with an immediate of 32.
    SignExtended,
    /// A move with an immediate of 64 bits.
    Whole,
}

impl WideMove {
    /// The shortest form for `value`.
    pub(super) fn of(value: Value) -> Self {
        match value.label {
            None if u32::try_from(value.number).is_ok() => Self::ZeroExtended,
            None if i32::try_from(value.number).is_ok() => Self::SignExtended,
            Some(_) if value.modifier != 0 => Self::SignExtended,
            _ => Self::Whole,
        }
    }
}
