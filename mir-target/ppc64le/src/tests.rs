//! The table against assemblers.

use mir_core::{Opcode, Operand, Shape};

use super::encode::PowerEncoder;
use super::registers::number;
use super::table::modifier::*;
use super::table::*;
use mir_row_check::RowCheck;

/// The modifiers with which a label may stand as operand `index`.
fn modifiers(opcode: Opcode, index: usize) -> &'static [u8] {
    match (opcode, isa().info(opcode).operands[index]) {
        (_, Shape::Label) => &[0],
        (TOC_HIGH, _) => &[IN_TOC, GOT, GOT_TPREL, GOT_TLSGD],
        (ADDIS, _) => &[TPREL],
        (ADDI, _) => &[IN_TOC + 1, TPREL + 1, GOT_TLSGD + 1],
        (LD, _) => &[IN_TOC + 1, GOT + 1, TPREL + 1, GOT_TPREL + 1],
        (_, Shape::Offset { step: 1 | 4, .. }) => &[IN_TOC + 1],
        _ => &[],
    }
}

/// Whether the assemblers take those operands, once an offset that they would refuse is dropped.
fn accepts(opcode: Opcode, operands: &mut [Operand]) -> bool {
    for operand in operands.iter_mut() {
        if let Operand::Label { offset, modifier, .. } = operand {
            *offset *= i32::from(matches!(*modifier, 1 | 2));
        }
    }
    // A base that is stepped is neither register 0 nor the one that is loaded.
    let numbers = || operands.iter().map(|operand| operand.preg().map(number));
    let is_valid_update = match isa().info(opcode).operands {
        [Shape::Def(_), Shape::EarlyDef(_), ..] => {
            numbers().nth(1) != Some(Some(0)) && numbers().next() != numbers().nth(1)
        }
        _ if UPDATING_STORES.contains(&opcode) || opcode == STDUX => numbers().next() != Some(Some(0)),
        _ => true,
    };
    is_valid_update && !operands.contains(&Operand::None)
}

#[test]
fn every_row_encodes_as_the_assemblers_encode_it() {
    let (triple, llvm_flags) = ("powerpc64le-linux-gnu", &["-mcpu=pwr9"]);
    let (modifiers, accepts) = (&modifiers, &accepts);
    let check = RowCheck { isa: isa(), encoder: &PowerEncoder, triple, llvm_flags, nop: NOP, modifiers, accepts };
    if mir_testing::has_tools(&check.tools().each_ref().map(String::as_str)) {
        check.run();
    }
}
