//! How x86-64 code is linked in memory. Every field is a distance of four bytes.

use mir_target_api::emit::linking::{Linking, Site, Stub, patch_distance};

/// `jmp *0(%rip)`, and `int3` twice.
const STUB: [u8; 8] = [0xff, 0x25, 0, 0, 0, 0, 0xcc, 0xcc];
const FIELD_OFFSET: usize = 2;
/// The distance counts from the end of the jump.
const JUMP_BYTES: u64 = 6;

pub(super) const LINKING: Linking = Linking::new(1 << 31, STUB.len() as u64, write_stub);

fn write_stub(_: Stub, code: &mut [u8], site: Site) {
    code.copy_from_slice(&STUB);
    let fits = patch_distance(&mut code[FIELD_OFFSET..], Site::new(site.place + JUMP_BYTES, site.value, site.base));
    assert!(fits, "a stub is near its slot");
}
