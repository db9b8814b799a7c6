//! How PowerPC code is linked in memory. Each module has a TOC pointer of its own, which points to its slots.

use mir_target_api::emit::linking::{Linking, ModuleBase, Site, Stub, patch_word};

use super::encode::NOP_WORD;

const CALL_REACH: i64 = 1 << 25;
const STUB_BYTES: u64 = 32;

const SAVE_TOC: u32 = 0xf841_0018; // std r2, 24(r1)
const RESTORE_TOC: u32 = 0xe841_0018; // ld r2, 24(r1)
const HIGH_FROM_TOC: u32 = 0x3d82_0000; // addis r12, r2, 0
const HIGH_FROM_ENTRY: u32 = 0x3d8c_0000; // addis r12, r12, 0
const LOAD_CALLEE: u32 = 0xe98c_0000; // ld r12, 0(r12)
const MOVE_TO_COUNTER: u32 = 0x7d89_03a6; // mtctr r12
const JUMP_TO_COUNTER: u32 = 0x4e80_0420; // bctr

pub(super) const LINKING: Linking = {
    let mut linking = Linking::new(CALL_REACH as u64, STUB_BYTES, write_stub);
    linking.base = Some(ModuleBase { name: ".TOC.", local_entry, restore_after });
    linking
};

/// The three highest bits of `st_other` hold the logarithm of the distance, where 0 and 1 stand for none.
fn local_entry(symbol_other: u8) -> u64 {
    (1 << (symbol_other >> 5)) & !3
}

fn restore_after(call: &mut [u8]) -> bool {
    let Some(next) = call.get_mut(4..8).filter(|next| **next == NOP_WORD.to_le_bytes()) else { return false };
    next.copy_from_slice(&RESTORE_TOC.to_le_bytes());
    true
}

/// The callee is entered at its global entry, with its own address in r12. So is a stub that is an entry itself.
fn write_stub(kind: Stub, code: &mut [u8], site: Site) {
    let (first, high, offset) = match kind {
        // This may be a tail call, and then the word for the TOC pointer is in use by the caller's caller.
        Stub::WithinModule => (NOP_WORD, HIGH_FROM_TOC, site.offset_from_base()),
        Stub::ToOtherModule => (SAVE_TOC, HIGH_FROM_TOC, site.offset_from_base()),
        Stub::Entry => (NOP_WORD, HIGH_FROM_ENTRY, site.distance()),
    };
    let words = [first, high, LOAD_CALLEE, MOVE_TO_COUNTER, JUMP_TO_COUNTER].map(u32::to_le_bytes);
    code[..size_of_val(&words)].copy_from_slice(words.as_flattened());
    assert!(high_half(&mut code[4..], offset) && low_half(&mut code[8..], offset, 4), "a stub is near its slot");
}

/// It makes up for the sign of the low half.
fn high_half(code: &mut [u8], offset: i64) -> bool {
    let high = offset.wrapping_add(0x8000) >> 16;
    patch_word(code, (high as u16).into(), i16::try_from(high).is_ok())
}

fn low_half(code: &mut [u8], offset: i64, step: i64) -> bool {
    patch_word(code, (offset as u16).into(), offset % step == 0)
}

pub(super) fn patch_branch(code: &mut [u8], site: Site) -> bool {
    let distance = site.distance();
    let fits = (-CALL_REACH..CALL_REACH).contains(&distance) && distance % 4 == 0;
    patch_word(code, distance as u32 & 0x03ff_fffc, fits)
}

pub(super) fn patch_relative_high(code: &mut [u8], site: Site) -> bool {
    high_half(code, site.distance())
}

pub(super) fn patch_relative_low(code: &mut [u8], site: Site) -> bool {
    low_half(code, site.distance(), 1)
}

pub(super) fn patch_toc_high(code: &mut [u8], site: Site) -> bool {
    high_half(code, site.offset_from_base())
}

/// For an instruction whose offset is a multiple of `STEP`.
pub(super) fn patch_toc_low<const STEP: i64>(code: &mut [u8], site: Site) -> bool {
    low_half(code, site.offset_from_base(), STEP)
}
