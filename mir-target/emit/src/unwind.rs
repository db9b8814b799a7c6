//! The steps that describe a frame, as DWARF's call frame instructions and as an assembler's directives.

use gimli::leb128::write::Leb128;
use mir_core::{Error, Function};

use super::{Cfi, Encoder, Text};

/// What offsets of saved registers are divided by.
pub(super) const DATA_FACTOR: i64 = -4;

/// The commonest instructions have a short form, with an operand below this in the low bits of their first byte.
const SHORT_OPERAND_LIMIT: u64 = 0x40;

/// The step of a `CFI` instruction.
pub(super) fn step_of(function: &Function, inst: mir_core::Inst) -> Result<Cfi, Error> {
    let is_encodable = |step: &Cfi| match *step {
        Cfi::DefCfa(_, offset) | Cfi::DefCfaOffset(offset) => offset >= 0,
        Cfi::Offset(_, offset) => i64::from(offset) % DATA_FACTOR == 0,
        _ => true,
    };
    let step = Cfi::from_operands(function.operands(inst)).filter(is_encodable);
    step.ok_or_else(|| Error::input("these are not the operands of a CFI step").at(function.location(inst)))
}

#[inline]
pub(super) fn push_unsigned(out: &mut Vec<u8>, value: impl Into<u64>) {
    match value.into() {
        small @ ..0x80 => out.push(small as u8),
        large => out.extend_from_slice(Leb128::unsigned(large).bytes()),
    }
}

pub(super) fn push_signed(out: &mut Vec<u8>, value: i64) {
    out.extend_from_slice(Leb128::signed(value).bytes());
}

/// Appends the DWARF instruction that moves on by `distance` units of instruction alignment.
pub(super) fn encode_advance(distance: u32, out: &mut Vec<u8>) {
    let (kind, bytes) = match u64::from(distance) {
        0 => return,
        1..SHORT_OPERAND_LIMIT => return out.push(gimli::DW_CFA_advance_loc.0 | distance as u8),
        SHORT_OPERAND_LIMIT..0x100 => (gimli::DW_CFA_advance_loc1, 1),
        0x100..0x1_0000 => (gimli::DW_CFA_advance_loc2, 2),
        _ => (gimli::DW_CFA_advance_loc4, 4),
    };
    out.push(kind.0);
    out.extend_from_slice(&distance.to_le_bytes()[..bytes]);
}

/// Appends the DWARF instruction of `step`.
pub(super) fn encode_step(step: Cfi, encoder: &dyn Encoder, out: &mut Vec<u8>) {
    let column = |register| u64::from(encoder.dwarf_register(register));
    let mut push = |kind: u8, operands: &[u64]| {
        out.push(kind);
        operands.iter().for_each(|&operand| push_unsigned(out, operand));
    };
    match step {
        Cfi::DefCfa(register, offset) => push(gimli::DW_CFA_def_cfa.0, &[column(register), offset as u64]),
        Cfi::DefCfaRegister(register) => push(gimli::DW_CFA_def_cfa_register.0, &[column(register)]),
        Cfi::DefCfaOffset(offset) => push(gimli::DW_CFA_def_cfa_offset.0, &[offset as u64]),
        Cfi::Offset(register, offset) if offset <= 0 && column(register) < SHORT_OPERAND_LIMIT => {
            push(gimli::DW_CFA_offset.0 | column(register) as u8, &[(i64::from(offset) / DATA_FACTOR) as u64]);
        }
        Cfi::Offset(register, offset) => {
            push(gimli::DW_CFA_offset_extended_sf.0, &[column(register)]);
            push_signed(out, i64::from(offset) / DATA_FACTOR);
        }
        Cfi::Based(register, base, offset) => {
            let mut address = vec![gimli::DW_OP_bregx.0];
            push_unsigned(&mut address, column(base));
            push_signed(&mut address, offset.into());
            push(gimli::DW_CFA_expression.0, &[column(register), address.len() as u64]);
            out.extend(address);
        }
        Cfi::Register(register, holder) => push(gimli::DW_CFA_register.0, &[column(register), column(holder)]),
        // Where return addresses are signed, this number means `DW_CFA_AARCH64_negate_ra_state`.
        Cfi::ToggleSigned => push(gimli::DW_CFA_GNU_window_save.0, &[]),
        Cfi::Restore(register) if column(register) < SHORT_OPERAND_LIMIT => {
            push(gimli::DW_CFA_restore.0 | column(register) as u8, &[])
        }
        Cfi::Restore(register) => push(gimli::DW_CFA_restore_extended.0, &[column(register)]),
    }
}

/// Appends the directive of `step`.
pub(super) fn print_step(step: Cfi, encoder: &dyn Encoder, text: &mut Text) {
    let column = |register| encoder.dwarf_register(register);
    match step {
        Cfi::DefCfa(register, offset) => writeln!(text, "\t.cfi_def_cfa {}, {offset}", column(register)),
        Cfi::DefCfaRegister(register) => writeln!(text, "\t.cfi_def_cfa_register {}", column(register)),
        Cfi::DefCfaOffset(offset) => writeln!(text, "\t.cfi_def_cfa_offset {offset}"),
        Cfi::Offset(register, offset) => writeln!(text, "\t.cfi_offset {}, {offset}", column(register)),
        // No directive says this.
        Cfi::Based(..) => {
            let mut bytes = Vec::new();
            encode_step(step, encoder, &mut bytes);
            writeln!(text, "\t.cfi_escape {}", bytes.iter().map(u8::to_string).collect::<Vec<_>>().join(", "))
        }
        Cfi::Register(register, holder) => writeln!(text, "\t.cfi_register {}, {}", column(register), column(holder)),
        Cfi::ToggleSigned => writeln!(text, "\t.cfi_negate_ra_state"),
        Cfi::Restore(register) => writeln!(text, "\t.cfi_restore {}", column(register)),
    }
}
