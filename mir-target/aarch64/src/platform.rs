//! The kinds of fix-up in AArch64 code, and what its ABI says of ELF objects.

use mir_target_api::emit::linking::Reference::{Address, Call, Slot};
use mir_target_api::emit::{FixupKind, Platform, RelocationType};

use super::linking::{LINKING, patch_branch, patch_low, patch_page};
use super::registers::SP;

/// What the field of an instruction holds. An address is the distance to its page of 4 KiB, and its low twelve bits.
#[derive(Clone, Copy)]
pub(super) enum Fixup {
    Call,
    Jump,
    Page,
    /// The low bits, for an addition.
    Low,
    /// The low bits, scaled for an access of so many bits.
    Low8,
    Low16,
    Low32,
    Low64,
    Low128,
    /// The address of a symbol's entry in the global offset table.
    GotPage,
    GotLow,
    /// The address of the entry that holds a variable's offset from the thread pointer.
    InitialExecPage,
    InitialExecLow,
    /// A variable's offset from the thread pointer, twelve bits at a time.
    LocalExecHigh,
    LocalExecLow,
    /// The four steps of a call through a TLS descriptor.
    DescriptorPage,
    DescriptorLoad,
    DescriptorAdd,
    DescriptorCall,
}

impl Fixup {
    /// The low bits of an address, for an access of two to the power `size_log2` bytes.
    pub(super) fn low_for_access(size_log2: u8) -> Self {
        [Self::Low8, Self::Low16, Self::Low32, Self::Low64, Self::Low128][usize::from(size_log2)]
    }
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
    row(Fixup::Call, 283).with_patch(Call, patch_branch), // R_AARCH64_CALL26
    row(Fixup::Jump, 282).with_patch(Call, patch_branch), // R_AARCH64_JUMP26
    row(Fixup::Page, 275).with_patch(Address, patch_page), // R_AARCH64_ADR_PREL_PG_HI21
    row(Fixup::Low, 277).with_patch(Address, patch_low::<0>), // R_AARCH64_ADD_ABS_LO12_NC
    row(Fixup::Low8, 278).with_patch(Address, patch_low::<0>), // R_AARCH64_LDST8_ABS_LO12_NC
    row(Fixup::Low16, 284).with_patch(Address, patch_low::<1>), // R_AARCH64_LDST16_ABS_LO12_NC
    row(Fixup::Low32, 285).with_patch(Address, patch_low::<2>), // R_AARCH64_LDST32_ABS_LO12_NC
    row(Fixup::Low64, 286).with_patch(Address, patch_low::<3>), // R_AARCH64_LDST64_ABS_LO12_NC
    row(Fixup::Low128, 299).with_patch(Address, patch_low::<4>), // R_AARCH64_LDST128_ABS_LO12_NC
    row(Fixup::GotPage, 311).with_patch(Slot, patch_page), // R_AARCH64_ADR_GOT_PAGE
    row(Fixup::GotLow, 312).with_patch(Slot, patch_low::<3>), // R_AARCH64_LD64_GOT_LO12_NC
    row(Fixup::InitialExecPage, 541),                     // R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21
    row(Fixup::InitialExecLow, 542),                      // R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC
    row(Fixup::LocalExecHigh, 549),                       // R_AARCH64_TLSLE_ADD_TPREL_HI12
    row(Fixup::LocalExecLow, 551),                        // R_AARCH64_TLSLE_ADD_TPREL_LO12_NC
    row(Fixup::DescriptorPage, 562),                      // R_AARCH64_TLSDESC_ADR_PAGE21
    row(Fixup::DescriptorLoad, 563),                      // R_AARCH64_TLSDESC_LD64_LO12
    row(Fixup::DescriptorAdd, 564),                       // R_AARCH64_TLSDESC_ADD_LO12
    row(Fixup::DescriptorCall, 569),                      // R_AARCH64_TLSDESC_CALL
];

const EM_AARCH64: u16 = 183;
const RETURN_ADDRESS_COLUMN: u16 = 30;
const FRAME_POINTER_COLUMN: u16 = 29;

pub(super) static PLATFORM: Platform = {
    let mut platform = Platform::new(EM_AARCH64, SP, RETURN_ADDRESS_COLUMN);
    platform.frame_pointer_column = Some(FRAME_POINTER_COLUMN);
    platform.absolute_relocations = [0, 259, 258, 257]; // none, R_AARCH64_ABS16, _ABS32, _ABS64
    platform.relative_relocations = [0, 262, 261, 260]; // none, R_AARCH64_PREL16, _PREL32, _PREL64
    platform.target_relocations = RELOCATIONS;
    platform.linking = Some(LINKING);
    platform.function_align_log2 = 2;
    platform.code_marker = Some("$x");
    platform.comment = "//";
    // The assembler only has to know the instructions; selection decides which appear.
    platform.preamble = "\t.arch armv8.5-a+crc+crypto+fp16\n";
    platform
};
