//! The DSP's side of the shared emitter, which writes ELF32 objects and assembly text.

use std::sync::LazyLock;

use mir_core::{Error, Label, Opcode, Operand, PReg};
use mir_target::emit::{BranchForm, Code, Encoder, FixupKind, Platform, Text};

use crate::Dsp;
use crate::encoding::{WORD_BYTES, encode, row_of, set_bundle_size};
use crate::machine::*;

/// The DSP has no machine number of its own, so it takes `EM_NONE`.
const MACHINE: u16 = 0;
/// The relocation types that store an address, and an address minus their own, in a word.
pub(crate) const R_DSP_32: u32 = 1;
const R_DSP_REL32: u32 = 2;

fn has_no_encoding() -> Error {
    Error::input("the DSP has no encoding for this instruction")
}

impl Encoder for Dsp {
    fn platform(&self) -> &Platform {
        static PLATFORM: LazyLock<Platform> = LazyLock::new(|| {
            let mut platform = Platform::new(MACHINE, SP, LR.index() as u16);
            platform.address_bytes = 4;
            platform.absolute_relocations = [0, 0, R_DSP_32, 0];
            platform.relative_relocations = [0, 0, R_DSP_REL32, 0];
            platform.function_align_log2 = 2;
            platform.has_bundles = true;
            platform
        });
        &PLATFORM
    }

    fn encode(&self, opcode: Opcode, operands: &[Operand], code: &mut Code) -> Result<(), Error> {
        let words = encode(opcode, operands, 0).ok_or_else(has_no_encoding)?;
        code.word(words[0]);
        // No row has both a label and a number, so a label's word is the second.
        for operand in operands {
            if let Operand::Label { label, offset, .. } = *operand {
                code.fix_up(FixupKind::Absolute(4), label, offset.into());
            }
        }
        words[1..].iter().for_each(|&word| code.word(word));
        Ok(())
    }

    fn branch_forms(&self, opcode: Opcode) -> &'static [BranchForm] {
        const TWO_WORDS: &[BranchForm] = &[BranchForm::new(8, i32::MIN, i32::MAX)];
        const THREE_WORDS: &[BranchForm] = &[BranchForm::new(12, i32::MIN, i32::MAX)];
        if opcode == BRI { THREE_WORDS } else { TWO_WORDS }
    }

    fn encode_branch(&self, opcode: Opcode, operands: &[Operand], _: usize, distance: i32, code: &mut Code) {
        let words = encode(opcode, operands, distance).expect("a branch has an encoding");
        words.into_iter().for_each(|word| code.word(word));
    }

    /// The emitter inverts no branch of a packed function. The packer has done that.
    fn invert_branch(&self, _: Opcode, _: &mut [Operand]) -> Option<Opcode> {
        None
    }

    fn finish_bundle(&self, bytes: &mut [u8]) {
        set_bundle_size(bytes);
    }

    fn fill_with_nops(&self, padding: &mut [u8]) {
        let nop = encode(NOP, &[], 0).expect("a no-op has an encoding")[0];
        for bundle in padding.chunks_exact_mut(WORD_BYTES as usize) {
            bundle.copy_from_slice(&nop.to_le_bytes());
            set_bundle_size(bundle);
        }
    }

    fn dwarf_register(&self, register: PReg) -> u16 {
        register.index() as u16
    }

    fn print(&self, opcode: Opcode, operands: &[Operand], text: &mut Text<'_>) -> Result<(), Error> {
        let (_, row) = row_of(opcode).ok_or_else(has_no_encoding)?;
        write!(text, "  {}", row.name.to_lowercase());
        for (index, (&shape, operand)) in row.operands.iter().zip(operands).enumerate() {
            text.push(if index == 0 { " " } else { ", " });
            match *operand {
                Operand::Imm(code) if shape == CONDITION => text.push(CONDITIONS[code as usize].name()),
                Operand::Imm(number) => write!(text, "{number}"),
                Operand::Block(block) => write!(text, "{}", text.label(Label::Block(block))),
                Operand::Label { label, offset, .. } => {
                    write!(text, "{}", text.label(label));
                    text.push_offset(offset);
                }
                _ => text.push(isa().registers().registers()[operand.preg().ok_or_else(has_no_encoding)?].name()),
            }
        }
        Ok(())
    }
}
