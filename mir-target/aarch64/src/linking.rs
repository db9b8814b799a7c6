//! How AArch64 code is linked in memory.

use mir_target_api::emit::linking::{Linking, Site, Stub, patch_word};

const CALL_REACH: i64 = 1 << 27;
const PAGE_BITS: u32 = 12;
/// `adrp` reaches this many pages each way.
const PAGE_REACH: i64 = 1 << 20;

/// The ABI leaves `x16` to stubs, and a branch through it may arrive where a call may.
const STUB: [u32; 4] = [
    0x9000_0010, // adrp x16, slot
    0xf940_0210, // ldr x16, [x16, :lo12:slot]
    0xd61f_0200, // br x16
    0x0000_0000, // udf #0
];

pub(super) const LINKING: Linking = Linking::new(CALL_REACH as u64, size_of_val(&STUB) as u64, write_stub);

fn write_stub(_: Stub, code: &mut [u8], site: Site) {
    code.copy_from_slice(STUB.map(u32::to_le_bytes).as_flattened());
    assert!(patch_page(code, site) && patch_low::<3>(&mut code[4..], site), "a stub is near its slot");
}

/// `b` and `bl`.
pub(super) fn patch_branch(code: &mut [u8], site: Site) -> bool {
    let distance = site.distance();
    let fits = (-CALL_REACH..CALL_REACH).contains(&distance) && distance % 4 == 0;
    patch_word(code, (distance >> 2) as u32 & 0x03ff_ffff, fits)
}

/// `adrp`, which has the two lowest bits of its number apart from the others.
pub(super) fn patch_page(code: &mut [u8], site: Site) -> bool {
    let pages = (site.value >> PAGE_BITS) as i64 - (site.place >> PAGE_BITS) as i64;
    let (low, high) = (pages as u32 & 3, (pages >> 2) as u32 & 0x7_ffff);
    patch_word(code, low << 29 | high << 5, (-PAGE_REACH..PAGE_REACH).contains(&pages))
}

/// The offset in a page, in units of two to the power `SCALE` bytes.
pub(super) fn patch_low<const SCALE: u32>(code: &mut [u8], site: Site) -> bool {
    let offset = site.value as u32 & ((1 << PAGE_BITS) - 1);
    patch_word(code, offset >> SCALE << 10, offset.is_multiple_of(1 << SCALE))
}
