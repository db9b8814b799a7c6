//! Its fix-ups, its platform, and its instructions as bytes and as text.

use mir_core::{Error, Label, Opcode, Operand, PReg};
use mir_target::emit::{BranchForm, Code, Encoder, FixupKind, Platform, RelocationType, Text};

use super::machine::*;

const CALL: u8 = 0;
const LOW_HALF: u8 = 1;
const HIGH_HALF: u8 = 2;

const RELOCATIONS: &[RelocationType] = &[
    RelocationType::new(CALL, 28).with_implicit_addend(store_in_branch), // R_ARM_CALL
    RelocationType::new(LOW_HALF, 43).with_implicit_addend(store_in_move), // R_ARM_MOVW_ABS_NC
    RelocationType::new(HIGH_HALF, 44).with_implicit_addend(store_in_move), // R_ARM_MOVT_ABS
];

/// A branch counts its distance from this many bytes past itself.
const PC_AHEAD: i32 = 8;
const B: u32 = 0xea00_0000;
const NOP: u32 = 0xe320_f000;

fn branch_field(bytes: i32) -> u32 {
    (bytes >> 2) as u32 & 0xff_ffff
}

fn move_field(half: u16) -> u32 {
    u32::from(half >> 12) << 16 | u32::from(half & 0xfff)
}

fn store_in_branch(bytes: &mut [u8], addend: i64) -> bool {
    i16::try_from(addend).map(|addend| set_bits(bytes, branch_field(addend.into()))).is_ok()
}

fn store_in_move(bytes: &mut [u8], addend: i64) -> bool {
    i16::try_from(addend).map(|addend| set_bits(bytes, move_field(addend as u16))).is_ok()
}

fn set_bits(bytes: &mut [u8], bits: u32) {
    for (byte, added) in bytes.iter_mut().zip(bits.to_le_bytes()) {
        *byte |= added;
    }
}

pub(super) fn platform() -> Platform {
    const EM_ARM: u16 = 40;
    const EABI_VERSION_5: u32 = 5 << 24;
    let mut platform = Platform::new(EM_ARM, SP, LR.index() as u16);
    platform.header_flags = EABI_VERSION_5;
    platform.address_bytes = 4;
    platform.has_implicit_addends = true;
    platform.absolute_relocations = [8, 5, 2, 0]; // R_ARM_ABS8, _ABS16, _ABS32
    platform.relative_relocations = [0, 0, 3, 0]; // R_ARM_REL32
    platform.target_relocations = RELOCATIONS;
    platform.function_align_log2 = 2;
    platform.code_marker = Some("$a");
    platform.comment = "@";
    platform.preamble = "\t.arch armv7-a\n\t.arch_extension idiv\n";
    platform
}

pub(super) struct ArmEncoder {
    pub(super) platform: Platform,
}

fn encode_field(field: Field, operand: Operand, code: &mut Code) -> Option<u32> {
    if let Operand::Label { label, offset, .. } = operand {
        let (kind, addend) = match field {
            Field::Half { is_high } => (if is_high { HIGH_HALF } else { LOW_HALF }, offset),
            _ => (CALL, offset - PC_AHEAD),
        };
        code.fix_up(FixupKind::Target(kind), label, addend.into());
        return Some(0);
    }
    Some(match field {
        Field::Register { shift } => (operand.preg()?.index() as u32) << shift,
        Field::Number => operand.imm()? as u32,
        Field::Condition => (operand.imm()? as u32) << 28,
        Field::Half { .. } => move_field(operand.imm()? as u16),
        Field::Callee | Field::Block => 0,
    })
}

fn print_field(field: Field, operand: Operand, text: &mut Text<'_>) -> Option<()> {
    match (field, operand) {
        (Field::Half { is_high }, Operand::Label { label, offset, .. }) => {
            write!(text, ":{}16:({}{offset:+})", if is_high { "upper" } else { "lower" }, text.label(label))
        }
        (_, Operand::Label { label, .. }) => write!(text, "{}", text.label(label)),
        (_, Operand::Block(block)) => write!(text, "{}", text.label(Label::Block(block))),
        (Field::Register { .. }, _) => write!(text, "r{}", operand.preg()?.index()),
        (Field::Condition, _) => text.push(CONDITIONS[operand.imm()? as usize]),
        _ => write!(text, "{}", operand.imm()?),
    }
    Some(())
}

fn word(opcode: Opcode, operands: &[Operand], code: &mut Code) -> Result<u32, Error> {
    TEMPLATES.word(opcode, operands, |field, operand, _| encode_field(field, operand, code))
}

impl Encoder for ArmEncoder {
    fn platform(&self) -> &Platform {
        &self.platform
    }

    fn encode(&self, opcode: Opcode, operands: &[Operand], code: &mut Code) -> Result<(), Error> {
        let word = word(opcode, operands, code)?;
        code.word(word);
        Ok(())
    }

    fn branch_forms(&self, _: Opcode) -> &'static [BranchForm] {
        const { &[BranchForm::new(4, -(1 << 24), 1 << 24)] }
    }

    fn encode_branch(&self, opcode: Opcode, operands: &[Operand], _: usize, distance: i32, code: &mut Code) {
        let word = if opcode == Opcode::JUMP { B } else { word(opcode, operands, code).unwrap() };
        code.word(word | branch_field(distance - PC_AHEAD));
    }

    fn invert_branch(&self, opcode: Opcode, operands: &mut [Operand]) -> Option<Opcode> {
        operands[0] = Operand::Imm(operands[0].imm()? ^ 1);
        Some(opcode)
    }

    fn fill_with_nops(&self, padding: &mut [u8]) {
        padding.as_chunks_mut().0.fill(NOP.to_le_bytes());
    }

    fn dwarf_register(&self, register: PReg) -> u16 {
        register.index() as u16
    }

    fn print(&self, opcode: Opcode, operands: &[Operand], text: &mut Text<'_>) -> Result<(), Error> {
        match (opcode, operands) {
            (Opcode::JUMP, &[Operand::Block(block)]) => write!(text, "b {}", text.label(Label::Block(block))),
            _ => TEMPLATES.print(opcode, operands, text, print_field)?,
        }
        Ok(())
    }
}
