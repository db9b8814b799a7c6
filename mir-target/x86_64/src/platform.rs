//! The kinds of fix-up in x86-64 code, and what the psABI says of ELF objects.

use mir_target_api::emit::linking::Reference::{Call, Slot};
use mir_target_api::emit::linking::patch_distance;
use mir_target_api::emit::{FixupKind, Platform, RelocationType, ThreadOffset};

use super::linking::LINKING;
use super::registers::RSP;

/// What a field of four bytes holds, besides a plain address or distance.
#[derive(Clone, Copy)]
pub(super) enum Fixup {
    /// An address that the processor extends by its sign.
    SignedAbsolute,
    /// The distance to a function, or to its entry in the procedure linkage table.
    Call,
    /// The distance to a symbol's entry in the global offset table.
    Got,
    /// The same, where the linker may rewrite the instruction to reach the symbol directly.
    RelaxableGot,
    /// The same, in an instruction that has a REX prefix.
    RelaxableGotWithRex,
    /// The distance to the argument of `__tls_get_addr`.
    GeneralDynamic,
    /// The distance to the entry that holds a variable's offset from the thread pointer.
    InitialExec,
    /// A variable's offset from the thread pointer.
    LocalExec,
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
    row(Fixup::SignedAbsolute, 11),                                       // R_X86_64_32S
    row(Fixup::Call, 4).with_patch(Call, patch_distance),                 // R_X86_64_PLT32
    row(Fixup::Got, 9).with_patch(Slot, patch_distance),                  // R_X86_64_GOTPCREL
    row(Fixup::RelaxableGot, 41).with_patch(Slot, patch_distance),        // R_X86_64_GOTPCRELX
    row(Fixup::RelaxableGotWithRex, 42).with_patch(Slot, patch_distance), // R_X86_64_REX_GOTPCRELX
    row(Fixup::GeneralDynamic, 19),                                       // R_X86_64_TLSGD
    row(Fixup::InitialExec, 22),                                          // R_X86_64_GOTTPOFF
    row(Fixup::LocalExec, 23),                                            // R_X86_64_TPOFF32
];

const EM_X86_64: u16 = 62;
const RETURN_ADDRESS_COLUMN: u16 = 16;
const FRAME_POINTER_COLUMN: u16 = 6;

pub(super) static PLATFORM: Platform = {
    let mut platform = Platform::new(EM_X86_64, RSP, RETURN_ADDRESS_COLUMN);
    platform.frame_pointer_column = Some(FRAME_POINTER_COLUMN);
    platform.absolute_relocations = [14, 12, 10, 1]; // R_X86_64_8, _16, _32, _64
    platform.relative_relocations = [15, 13, 2, 24]; // R_X86_64_PC8, _PC16, _PC32, _PC64
    platform.target_relocations = RELOCATIONS;
    platform.thread_offset = Some(ThreadOffset::new(17, "@dtpoff", 0)); // R_X86_64_DTPOFF64
    platform.linking = Some(LINKING);
    platform.instruction_align = 1;
    platform.longest_statement = 15;
    platform.pushes_return_address = true;
    platform
};
