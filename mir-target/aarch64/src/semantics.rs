//! The meaning of the instructions that late passes touch, for the checker of those passes.

use mir_core::{Function, Inst, Opcode, Operand, PReg};
use mir_target_api::check::{Address, Semantics, Step};
use mir_target_api::opcode_families::Family;

use crate::table::*;

pub(crate) struct Aarch64Semantics;

/// The load or store of `data` that the row `single`, by scaled offset, does.
fn transfer(single: Opcode, data: Operand, base: PReg, offset: i64) -> Option<Step> {
    let kind = Access::by_scaled_offset(single)?;
    let (register, address) = (data.preg()?, Address::Offset(base, offset));
    let (bytes, format) = (kind.bytes() as u32, Some(single));
    Some(match kind.is_load {
        true => Step::Load { to: register, address, bytes, format },
        false => Step::Store { from: register, address, bytes, format },
    })
}

/// The access that a pair does twice.
fn half_of_pair(opcode: Opcode) -> Option<Opcode> {
    let of_stores = STP.place_of(opcode).map(|place| [STRWui, STRXui, STRSui, STRDui, STRQui][place]);
    of_stores.or_else(|| LDP.place_of(opcode).map(|place| [LDRWui, LDRXui, LDRSui, LDRDui, LDRQui][place]))
}

/// The access that a post-indexed pair does twice.
fn half_of_stepping_pair(opcode: Opcode) -> Option<Opcode> {
    Some(match opcode {
        STPXpost => STRXui,
        STPDpost => STRDui,
        STPQpost => STRQui,
        LDPXpost => LDRXui,
        LDPDpost => LDRDui,
        LDPQpost => LDRQui,
        _ => return None,
    })
}

/// A post-indexed access of a structure is the plain one, and adds the bytes that it moves to its base.
fn steps_of_structure(opcode: Opcode, operands: &[Operand]) -> Option<Vec<Step>> {
    let families = [(LD2post, LD2), (LD3post, LD3), (LD4post, LD4), (ST2post, ST2), (ST3post, ST3), (ST4post, ST4)];
    let row = families.into_iter().find_map(|(stepping, fixed)| Some(fixed[stepping.place_of(opcode)?]))?;
    let &[first, second, base] = operands else { return None };
    let base = base.preg()?;
    let tuple = if first.preg() == Some(base) { second } else { first };
    let vector_bytes = if isa().info(row).bits & Q != 0 { 16 } else { 8 };
    let amount = vector_bytes * parts_of(tuple.preg()?).len() as i64;
    Some(vec![Step::Like { row, operands: vec![tuple, base.into()] }, Step::Add { to: base, from: base, amount }])
}

fn steps(opcode: Opcode, operands: &[Operand]) -> Option<Vec<Step>> {
    let &[ref registers @ .., base, Operand::Imm(offset)] = operands else {
        return steps_of_structure(opcode, operands);
    };
    let base = base.preg()?;
    match *registers {
        [to] if opcode == ADDXri => Some(vec![Step::Add { to: to.preg()?, from: base, amount: offset }]),
        [data] => Some(vec![transfer(opcode, data, base, offset)?]),
        [low, high] if let Some(single) = half_of_pair(opcode) => {
            let bytes = Access::by_scaled_offset(single)?.bytes() as i64;
            Some(vec![transfer(single, low, base, offset)?, transfer(single, high, base, offset + bytes)?])
        }
        [first, second] => {
            let (place, accessed) = match PRE_INDEXED.place_of(opcode) {
                Some(place) => (place, offset),
                None => (POST_INDEXED.place_of(opcode)?, 0),
            };
            // Definitions come first, and a store defines only its base.
            let data = if ACCESSES[place].is_load { first } else { second };
            let update = Step::Add { to: base, from: base, amount: offset };
            Some(vec![transfer(BY_SCALED_OFFSET[place], data, base, accessed)?, update])
        }
        [first, second, third] => {
            let single = half_of_stepping_pair(opcode)?;
            let kind = Access::by_scaled_offset(single)?;
            let [low, high] = if kind.is_load { [first, second] } else { [second, third] };
            let update = Step::Add { to: base, from: base, amount: offset };
            Some(vec![transfer(single, low, base, 0)?, transfer(single, high, base, kind.bytes() as i64)?, update])
        }
        _ => None,
    }
}

impl Semantics for Aarch64Semantics {
    fn steps(&self, function: &Function, inst: Inst) -> Vec<Step> {
        steps(function.opcode(inst), function.operands(inst)).unwrap_or_default()
    }
}
