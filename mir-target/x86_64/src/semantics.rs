//! The meaning of the instructions that late passes touch, for the checker of those passes.

use mir_core::{Function, Inst, Opcode, OpcodeFlags, Operand, Shape};
use mir_target_api::check::{Address, Parts, Semantics, Step};
use mir_target_api::opcode_families::Family;

use crate::fold::{memory_form, register_form, with_memory};
use crate::registers::{EFLAGS, UPPER_HALVES, VEC256, XMM};
use crate::row::{self, Encoding};
use crate::sizes::{ADD, DEC, INC};
use crate::table::*;
use crate::vex::{has_tied_input, vex, written};

/// A base, an index, a scale and an offset.
const ADDRESS_OPERANDS: usize = 4;

pub(crate) struct X86Semantics;

/// `inc` and `dec` are additions, but for the carry.
fn step_by_one(opcode: Opcode, operands: &[Operand]) -> Option<Vec<Step>> {
    let on_register = register_form(opcode);
    let (size, amount) = match INC.place_of(on_register) {
        Some(size) => (size, 1),
        None => (DEC.place_of(on_register)?, -1),
    };
    let addition = ADD.on_immediate[size];
    let row = if opcode == on_register { addition } else { with_memory(addition, 0) };
    let mut operands = operands.to_vec();
    operands.insert(isa().info(opcode).operands.len(), Operand::Imm(amount));
    Some(vec![Step::Like { row, operands }, Step::Spoil { register: EFLAGS, parts: Parts::CARRY }])
}

/// An instruction with VEX that reads memory is a plain load, or its register form on what it loads.
fn load_with_vex(opcode: Opcode, operands: &[Operand]) -> Option<Step> {
    let info = isa().info(opcode);
    let encoding = Encoding(info.bits);
    let effects = info.flags & (OpcodeFlags::LOADS | OpcodeFlags::STORES | OpcodeFlags::SIDE_EFFECTS);
    let place = info.base_operand().filter(|_| encoding.has(row::VEX) && effects == OpcodeFlags::LOADS)?;
    let address = Address::Operands(operands[place..][..ADDRESS_OPERANDS].to_vec());
    if matches!(written(opcode), MOVAPSrm | MOVUPSrm | MOVSSrm | MOVSDrm) {
        return Some(Step::Load { to: operands[0].preg()?, address, bytes: 1 << encoding.rm_size(), format: None });
    }
    let row = register_form(opcode);
    let form = memory_form(row, place).filter(|form| form.opcode == opcode)?;
    let operands = [&operands[..place], &[Operand::None], &operands[place + ADDRESS_OPERANDS..]].concat();
    Some(Step::LikeWithLoad { row, operands, place, address, bytes: form.bytes.into() })
}

/// The condition code of an instruction that has one.
fn condition(row: Opcode, operands: &[Operand]) -> Option<i64> {
    let info = isa().info(row);
    let place = info.operands.iter().position(|shape| matches!(shape, Shape::Imm { min: 0, max: 15, .. }))?;
    operands[place].imm().filter(|_| Encoding(info.bits).has(row::CONDITION))
}

impl Semantics for X86Semantics {
    fn steps(&self, function: &Function, inst: Inst) -> Vec<Step> {
        let (opcode, operands) = (function.opcode(inst), function.operands(inst));
        match opcode {
            MOV32r0 => vec![
                Step::Like { row: MOV32ri, operands: vec![operands[0], Operand::Imm(0)] },
                Step::Spoil { register: EFLAGS, parts: Parts::all() },
            ],
            VZEROUPPER => XMM.map(|register| Step::Spoil { register, parts: Parts::UPPER }).into(),
            // Both encodings compute the same 128 bits, and code of format version 1 needs SSE's in places.
            _ if vex(opcode) != opcode && !has_tied_input(opcode) => {
                let row = vex(opcode);
                vec![load_with_vex(row, operands).unwrap_or_else(|| Step::Like { row, operands: operands.to_vec() })]
            }
            _ => step_by_one(opcode, operands).unwrap_or_else(|| load_with_vex(opcode, operands).into_iter().collect()),
        }
    }

    fn parts_read(&self, function: &Function, row: Opcode, operands: &[Operand], index: usize) -> Parts {
        let register = operands[index].preg();
        if register == Some(EFLAGS) {
            return match condition(row, operands) {
                None | Some(cc::B | cc::AE | cc::BE | cc::A) => Parts::all(),
                Some(_) => Parts::all() - Parts::CARRY,
            };
        }
        // A call or a return passes a whole `ymm` register if it names the upper half too.
        let upper_half =
            XMM.iter().zip(UPPER_HALVES).find(|&(&lower, _)| Some(lower) == register).map(|(_, upper)| upper);
        let makes_it_wide = |operand: &Operand| match *operand {
            Operand::Asm(asm) => function.inline_asm(asm).operands.iter().any(|named| named.ty.bits() > 128),
            _ => upper_half.is_some() && operand.preg() == upper_half,
        };
        let class = isa().info(row).operands.get(index).and_then(|shape| shape.class());
        if class == Some(VEC256) || operands.iter().any(makes_it_wide) {
            Parts::all()
        } else {
            Parts::all() - Parts::UPPER
        }
    }
}
