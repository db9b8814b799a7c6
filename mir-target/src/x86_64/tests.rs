//! The table against assemblers, and the map of memory forms.

use mir_core::{Opcode, Operand, Shape};

use super::encode::X86Encoder;
use super::fold::{memory_form, register_form};
use super::registers::RSP;
use super::table::modifier::*;
use super::table::*;
use crate::emit::row_check::RowCheck;

fn modifiers(opcode: Opcode, index: usize) -> &'static [u8] {
    match (opcode, isa().info(opcode).operands[index]) {
        (TLS_GD, _) => &[TLSGD],
        (_, Shape::Label) => &[0, PLT],
        (MOV64rm, Shape::Offset { .. }) => &[0, GOTPCREL, GOTTPOFF, TPOFF],
        (CALL64m | TAILJMP64m, Shape::Offset { .. }) => &[0, GOTPCREL],
        (LEA64r | MOV32rm | MOV64rm_FS, Shape::Offset { .. }) | (MOV64ri, _) => &[0, TPOFF],
        // Assemblers do not sign-extend the address in a 32-bit `lea`.
        (LEA32r, _) => &[],
        (_, Shape::Offset { .. }) | (MOV32ri, _) => &[0],
        _ => &[],
    }
}

fn accepts(opcode: Opcode, operands: &mut [Operand]) -> bool {
    let Some(first) = isa().info(opcode).base_operand() else {
        return !matches!(operands, [Operand::Label { offset: 1.., .. }, ..]);
    };
    let [base, index, Operand::Imm(scale), offset, ..] = &mut operands[first..] else { unreachable!() };
    *scale = 1 << scale.ilog2();
    if let Operand::Label { modifier: GOTPCREL | GOTTPOFF, offset, .. } = offset {
        (*base, *index, *offset) = (Operand::None, Operand::None, 0);
    }
    index.preg() != Some(RSP) || *scale == 1 && base != index
}

#[test]
fn every_row_encodes_as_the_assemblers_encode_it() {
    let triple = "x86_64-linux-gnu";
    RowCheck {
        isa: isa(),
        encoder: &X86Encoder,
        triple,
        llvm_flags: &[],
        nop: NOP,
        modifiers: &modifiers,
        accepts: &accepts,
    }
    .run();
}

#[test]
fn memory_forms_read_write_or_update_the_right_bytes() {
    let form = |opcode, operand| memory_form(opcode, operand).map(|form| (form.opcode, form.bytes, form.align));
    assert_eq!(form(ADD32rr, 2), Some((ADD32rm, 4, 1)));
    assert_eq!([form(ADD16rr, 0), form(ADD16rr, 1)], [Some((ADD16mr, 2, 1)); 2]);
    assert_eq!([form(CMP64rr, 0), form(CMP64rr, 1)], [Some((CMP64mr, 8, 1)), Some((CMP64rm, 8, 1))]);
    assert_eq!(form(MOVSX64rr8, 1), Some((MOVSX64rm8, 1, 1)));
    assert_eq!(form(ANDSSrr, 2), Some((ANDSSrm, 16, 16)));
    assert_eq!(register_form(IMUL32rmi), Some(IMUL32rri));
    // These have a form with memory that does something else, or none at all.
    for (opcode, operand) in [(MOV64ri, 0), (MOVSSrr, 2), (BT32rr, 0), (TAILJMP64r, 0), (IMUL32rr, 0), (MOVZX32rr8, 0)]
    {
        assert_eq!(form(opcode, operand), None);
    }
}
