//! Bytes and assembly text for AArch64.

use mir_core::{Error, InlineAsm, Label, Opcode, Operand, PReg};

use super::fields::print_register;
use super::platform::{Fixup, PLATFORM};
use super::registers::*;
use super::table::*;
use mir_target_api::emit::{BranchForm, Code, Encoder, Move, Platform, Text};

const NOP: u32 = 0xd503_201f;
const B: u32 = 0x1400_0000;

/// The call through a TLS descriptor. The linker knows these very instructions.
const DESCRIPTOR_CALL: [(u32, Fixup); 4] = [
    (0x9000_0000, Fixup::DescriptorPage), // adrp x0, :tlsdesc:variable
    (0xf940_0001, Fixup::DescriptorLoad), // ldr x1, [x0, :tlsdesc_lo12:variable]
    (0x9100_0000, Fixup::DescriptorAdd),  // add x0, x0, :tlsdesc_lo12:variable
    (0xd63f_0020, Fixup::DescriptorCall), // blr x1
];

pub(super) struct Aarch64Encoder;

/// The width of a branch's distance in words, and its first bit.
fn distance_field(opcode: Opcode) -> (u32, u32) {
    match opcode {
        Opcode::JUMP => (26, 0),
        TBZW | TBZX | TBNZW | TBNZX => (14, 5),
        _ => (19, 5),
    }
}

#[inline(always)]
fn word(opcode: Opcode, operands: &[Operand], code: &mut Code) -> Result<u32, Error> {
    TEMPLATES.word(
        opcode,
        operands,
        #[inline(always)]
        |field, operand, shape| field.encode(operand, shape, code),
    )
}

impl Encoder for Aarch64Encoder {
    fn platform(&self) -> &Platform {
        &PLATFORM
    }

    fn encode(&self, opcode: Opcode, operands: &[Operand], code: &mut Code) -> Result<(), Error> {
        if let (TLS_DESCRIPTOR, [Operand::Label { label, .. }, ..]) = (opcode, operands) {
            for (word, fixup) in DESCRIPTOR_CALL {
                code.fix_up(fixup, *label, 0);
                code.word(word);
            }
        } else {
            let word = word(opcode, operands, code)?;
            code.word(word);
        }
        Ok(())
    }

    fn branch_forms(&self, opcode: Opcode) -> &'static [BranchForm] {
        const fn reaching(width: u32) -> BranchForm {
            BranchForm::new(4, -(2 << width), (2 << width) - 4)
        }
        match distance_field(opcode).0 {
            26 => const { &[reaching(26)] },
            19 => const { &[reaching(19)] },
            _ => const { &[reaching(14)] },
        }
    }

    fn encode_branch(&self, opcode: Opcode, operands: &[Operand], _: usize, distance: i32, code: &mut Code) {
        let (width, shift) = distance_field(opcode);
        let word = if opcode == Opcode::JUMP {
            B
        } else {
            word(opcode, operands, code).expect("a branch's operands are verified")
        };
        code.word(word | ((distance / 4) as u32 & ((1 << width) - 1)) << shift);
    }

    fn invert_branch(&self, opcode: Opcode, operands: &mut [Operand]) -> Option<Opcode> {
        if let (BCC, [Operand::Imm(code), ..]) = (opcode, operands) {
            *code = cc::inverse(*code);
            return Some(BCC);
        }
        let opposites = [(CBZ, CBNZ), (CBNZ, CBZ), (TBZ, TBNZ), (TBNZ, TBZ)];
        opposites.into_iter().find_map(|(family, opposite)| Some(opposite[family.place_of(opcode)?]))
    }

    fn fill_with_nops(&self, padding: &mut [u8]) {
        padding.as_chunks_mut().0.fill(NOP.to_le_bytes());
    }

    fn is_landing_mark(&self, opcode: Opcode, operands: &[Operand]) -> bool {
        opcode == HINT && operands.first() == Some(&Operand::Imm(hint::BTI_C))
    }

    fn shows_register(&self, register: PReg) -> bool {
        parts_of(register).len() == 1
    }

    fn plain_move(&self, opcode: Opcode, operands: &[Operand]) -> Option<Move> {
        super::late::plain_move(opcode, operands)
    }

    fn dwarf_register(&self, register: PReg) -> u16 {
        number(register) as u16 + if is_vector(register) { 64 } else { 0 }
    }

    fn print(&self, opcode: Opcode, operands: &[Operand], text: &mut Text<'_>) -> Result<(), Error> {
        match (opcode, operands) {
            (Opcode::JUMP, [Operand::Block(block), ..]) => write!(text, "b {}", text.label(Label::Block(*block))),
            (TLS_DESCRIPTOR, [Operand::Label { label, .. }, ..]) => {
                let name = text.label(*label);
                write!(text, "adrp x0, :tlsdesc:{name}\n\tldr x1, [x0, :tlsdesc_lo12:{name}]\n\t");
                write!(text, "add x0, x0, :tlsdesc_lo12:{name}\n\t.tlsdesccall {name}\n\tblr x1");
            }
            _ => TEMPLATES.print(opcode, operands, text, super::fields::Field::print)?,
        }
        Ok(())
    }

    fn print_asm_operand(
        &self,
        asm: &InlineAsm,
        index: usize,
        modifier: Option<char>,
        operand: Operand,
        text: &mut Text<'_>,
    ) -> Result<(), Error> {
        match (operand, operand.preg(), modifier) {
            (_, Some(base), _) if asm.operands[index].is_memory() || modifier == Some('a') => {
                text.push("[");
                print_register(base, 'x', text);
                text.push("]");
            }
            (_, Some(register), None) => print_register(register, if is_vector(register) { 'v' } else { 'x' }, text),
            (_, Some(register), Some(view)) if (if is_vector(register) { "bhsdq" } else { "wx" }).contains(view) => {
                print_register(register, view, text);
            }
            (Operand::Imm(0), _, Some(view @ ('w' | 'x'))) => print_register(ZR, view, text),
            (Operand::Imm(number), _, Some('w' | 'x')) => write!(text, "{number}"),
            _ => text.push_asm_constant(operand, modifier)?,
        }
        Ok(())
    }
}
