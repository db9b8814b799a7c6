//! The table against assemblers.

use mir_core::{Opcode, Operand, Shape};

use super::encode::Aarch64Encoder;
use super::immediates::logical;
use super::registers::{SP, ZR};
use super::table::modifier::*;
use super::table::*;
use mir_row_check::RowCheck;

fn modifiers(opcode: Opcode, index: usize) -> &'static [u8] {
    match (opcode, isa().info(opcode).operands[index]) {
        (ADRP, Shape::Label) => &[0, GOT, GOTTPREL],
        (_, Shape::Label) => &[0],
        (ADDXri, Shape::Offset { .. }) => &[LO12, TPREL_LO12],
        (ADDXrh, Shape::Imm { .. }) => &[TPREL_HI12],
        (LDRXui, Shape::Offset { .. }) => &[LO12, GOT_LO12, GOTTPREL_LO12],
        (_, Shape::Offset { .. }) if BY_SCALED_OFFSET.contains(&opcode) => &[LO12],
        _ => &[],
    }
}

fn accepts(opcode: Opcode, operands: &mut [Operand]) -> bool {
    let row = isa().info(opcode);
    if let (true, Some(Operand::Imm(mask))) = (row.mnemonic.contains("{logical}"), operands.last_mut()) {
        return logical(*mask as u64, 32 << row.format).is_some() && !operands.iter().any(is_number_31);
    }
    // The extension from 64 bits reads another view of its register, and has rows of its own.
    if row.mnemonic.contains("{extension}") && operands[operands.len() - 2] == Operand::Imm(3) {
        return false;
    }
    if let Some(Operand::Label { offset, .. }) = operands.last_mut() {
        *offset = 0;
    }
    // A pair may not load one register twice, nor an access move the base that it steps.
    let registers: Vec<_> = (operands.iter().zip(row.operands))
        .filter(|(_, shape)| !matches!(shape, Shape::Tied(..)))
        .filter_map(|(operand, _)| operand.preg())
        .collect();
    let is_access = row.flags.intersects(mir_core::OpcodeFlags::LOADS | mir_core::OpcodeFlags::STORES);
    let repeats = (1..registers.len()).any(|index| registers[..index].contains(&registers[index]));
    let is_stack_base =
        |index: usize| matches!(row.operands[index], Shape::Base(_)) && operands[index].preg() == Some(SP);
    !(is_access && repeats)
        && (0..operands.len())
            .all(|index| operands[index] != Operand::None && (!is_number_31(&operands[index]) || is_stack_base(index)))
}

/// Which of the two a field means depends on the row, and selection takes care of that.
fn is_number_31(operand: &Operand) -> bool {
    matches!(operand.preg(), Some(SP | ZR))
}

#[test]
fn every_row_encodes_as_the_assemblers_encode_it() {
    let (triple, modifiers, accepts) = ("aarch64-linux-gnu", &modifiers, &accepts);
    let check =
        RowCheck { isa: isa(), encoder: &Aarch64Encoder, triple, llvm_flags: &[], nop: NOP, modifiers, accepts };
    if mir_testing::has_tools(&check.tools().each_ref().map(String::as_str)) {
        check.run();
    }
}
