//! The kinds of fix-up in PowerPC code, and what the ELFv2 ABI says of objects.

use mir_target_api::emit::linking::Reference::{Address, Call, Slot};
use mir_target_api::emit::{FixupKind, Platform, RelocationType, ThreadOffset};

use super::linking::{LINKING, patch_branch, patch_relative_high, patch_relative_low, patch_toc_high, patch_toc_low};
use super::registers::SP;

/// What the field of an instruction holds.
///
/// An offset comes in two halves of sixteen bits. The high half makes up for the low one's sign. A `Ds` low half is for
/// a DS-form instruction, whose two lowest bits belong to the opcode.
#[derive(Clone, Copy)]
pub(super) enum Fixup {
    Call,
    /// The distance from the instruction.
    RelativeHigh,
    RelativeLow,
    /// The offset from the TOC pointer.
    TocHigh,
    TocLow,
    TocLowDs,
    /// The offset of a symbol's entry in the global offset table.
    GotHigh,
    GotLowDs,
    /// A variable's offset from the thread pointer.
    LocalExecHigh,
    LocalExecLow,
    LocalExecLowDs,
    /// The offset of the entry that holds that, and the mark on the instruction that adds the thread pointer to it.
    InitialExecHigh,
    InitialExecLowDs,
    InitialExecMark,
    /// The offset of the argument of `__tls_get_addr`, and the mark on the call.
    GeneralDynamicHigh,
    GeneralDynamicLow,
    GeneralDynamicMark,
}

impl From<Fixup> for FixupKind {
    fn from(fixup: Fixup) -> Self {
        Self::Target(fixup as u8)
    }
}

const fn row(fixup: Fixup, number: u32) -> RelocationType {
    RelocationType::new(fixup as u8, number)
}

const RELOCATIONS: &[RelocationType] = &[
    row(Fixup::Call, 10).with_patch(Call, patch_branch), // R_PPC64_REL24
    row(Fixup::RelativeHigh, 252).with_patch(Address, patch_relative_high), // R_PPC64_REL16_HA
    row(Fixup::RelativeLow, 250).with_patch(Address, patch_relative_low), // R_PPC64_REL16_LO
    row(Fixup::TocHigh, 50).with_patch(Address, patch_toc_high), // R_PPC64_TOC16_HA
    row(Fixup::TocLow, 48).with_patch(Address, patch_toc_low::<1>), // R_PPC64_TOC16_LO
    row(Fixup::TocLowDs, 64).with_patch(Address, patch_toc_low::<4>), // R_PPC64_TOC16_LO_DS
    row(Fixup::GotHigh, 17).with_patch(Slot, patch_toc_high), // R_PPC64_GOT16_HA
    row(Fixup::GotLowDs, 59).with_patch(Slot, patch_toc_low::<4>), // R_PPC64_GOT16_LO_DS
    row(Fixup::LocalExecHigh, 72),                       // R_PPC64_TPREL16_HA
    row(Fixup::LocalExecLow, 70),                        // R_PPC64_TPREL16_LO
    row(Fixup::LocalExecLowDs, 96),                      // R_PPC64_TPREL16_LO_DS
    row(Fixup::InitialExecHigh, 90),                     // R_PPC64_GOT_TPREL16_HA
    row(Fixup::InitialExecLowDs, 88),                    // R_PPC64_GOT_TPREL16_LO_DS
    row(Fixup::InitialExecMark, 67),                     // R_PPC64_TLS
    row(Fixup::GeneralDynamicHigh, 82),                  // R_PPC64_GOT_TLSGD16_HA
    row(Fixup::GeneralDynamicLow, 80),                   // R_PPC64_GOT_TLSGD16_LO
    row(Fixup::GeneralDynamicMark, 107),                 // R_PPC64_TLSGD
];

const EM_PPC64: u16 = 21;
const ELF_V2_ABI: u32 = 2;
const RETURN_ADDRESS_COLUMN: u16 = 65;
const FRAME_POINTER_COLUMN: u16 = 31;

pub(super) static PLATFORM: Platform = {
    let mut platform = Platform::new(EM_PPC64, SP, RETURN_ADDRESS_COLUMN);
    platform.frame_pointer_column = Some(FRAME_POINTER_COLUMN);
    platform.header_flags = ELF_V2_ABI;
    platform.keeps_singles_as_doubles = true;
    platform.absolute_relocations = [0, 3, 1, 38]; // none, R_PPC64_ADDR16, _ADDR32, _ADDR64
    platform.relative_relocations = [0, 249, 26, 44]; // none, R_PPC64_REL16, _REL32, _REL64
    platform.target_relocations = RELOCATIONS;
    platform.thread_offset = Some(ThreadOffset::new(78, "@dtprel", 0x8000)); // R_PPC64_DTPREL64
    platform.linking = Some(LINKING);
    // Without `.machine` the assembler takes `lxvx` for another instruction. Selection decides which ones appear.
    platform.preamble = "\t.abiversion 2\n\t.machine power9\n";
    platform
};
