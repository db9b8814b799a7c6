//! What the shared emitter asks of x86-64. The bytes of instructions other than branches are in `encode`.

use mir_core::{Error, InlineAsm, Opcode, Operand, PReg};

use super::platform::PLATFORM;
use super::registers::{XMM, XMM0};
use super::table::JCC;
use super::{encode, print};
use mir_target_api::emit::{BranchForm, Code, Encoder, Move, Platform, Text};

/// Encodes and prints the instructions of any x86-64 processor.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct X86Encoder;

impl Encoder for X86Encoder {
    fn platform(&self) -> &Platform {
        &PLATFORM
    }

    fn encode(&self, opcode: Opcode, operands: &[Operand], code: &mut Code) -> Result<(), Error> {
        encode::instruction(opcode, operands, code)
    }

    fn branch_forms(&self, opcode: Opcode) -> &'static [BranchForm] {
        const SHORT: BranchForm = BranchForm::new(2, -126, 129);
        const LONG: BranchForm = BranchForm::new(5, i32::MIN + 6, i32::MAX);
        const LONG_CONDITIONAL: BranchForm = BranchForm::new(6, LONG.min, LONG.max);
        if opcode == JCC { &[SHORT, LONG_CONDITIONAL] } else { &[SHORT, LONG] }
    }

    fn encode_branch(&self, opcode: Opcode, operands: &[Operand], form: usize, distance: i32, code: &mut Code) {
        let condition = operands.get(1).and_then(Operand::imm).map_or(0, |condition| condition as u8 & 15);
        match (opcode == JCC, form) {
            (true, 0) => code.extend(&[0x70 | condition, (distance - 2) as u8]),
            (false, 0) => code.extend(&[0xeb, (distance - 2) as u8]),
            (true, _) => {
                code.extend(&[0x0f, 0x80 | condition]);
                code.word((distance - 6) as u32);
            }
            (false, _) => {
                code.byte(0xe9);
                code.word((distance - 5) as u32);
            }
        }
    }

    fn invert_branch(&self, opcode: Opcode, operands: &mut [Operand]) -> Option<Opcode> {
        let (JCC, [_, Operand::Imm(condition), ..]) = (opcode, operands) else { return None };
        *condition ^= 1;
        Some(JCC)
    }

    fn fill_with_nops(&self, padding: &mut [u8]) {
        const NOPS: [&[u8]; 10] = [
            &[0x90],
            &[0x66, 0x90],
            &[0x0f, 0x1f, 0],
            &[0x0f, 0x1f, 0x40, 0],
            &[0x0f, 0x1f, 0x44, 0, 0],
            &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
            &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
            &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
            &[0x66, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
            &[0x66, 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
        ];
        for part in padding.chunks_mut(NOPS.len()) {
            part.copy_from_slice(NOPS[part.len() - 1]);
        }
    }

    fn is_landing_mark(&self, opcode: Opcode, _: &[Operand]) -> bool {
        opcode == super::table::ENDBR64
    }

    fn shows_register(&self, register: PReg) -> bool {
        register < XMM0 || XMM.contains(&register)
    }

    fn plain_move(&self, opcode: Opcode, operands: &[Operand]) -> Option<Move> {
        super::finish::plain_move(opcode, operands)
    }

    fn dwarf_register(&self, register: PReg) -> u16 {
        match register.index() {
            low @ 0..8 => [0, 2, 1, 3, 7, 6, 4, 5][low],
            other => other as u16 + u16::from(register >= XMM0),
        }
    }

    fn print(&self, opcode: Opcode, operands: &[Operand], text: &mut Text) -> Result<(), Error> {
        print::instruction(opcode, operands, text)
    }

    fn print_asm_operand(
        &self,
        asm: &InlineAsm,
        index: usize,
        modifier: Option<char>,
        operand: Operand,
        text: &mut Text,
    ) -> Result<(), Error> {
        super::asm_operand::print(asm, &asm.operands[index], modifier, operand, text)
    }
}
