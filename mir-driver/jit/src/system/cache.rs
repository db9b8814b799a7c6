//! Makes bytes that were written as data visible to every core as instructions.
//!
//! This is the one place that names processors: it is the host's own assembly, not code that a target writes.

/// Its instruction fetches see all stores, and the code was not executable before it was complete.
#[cfg(not(any(target_arch = "aarch64", target_arch = "powerpc64")))]
pub(super) fn make_fetchable(_: &[u8]) {}

#[cfg(any(target_arch = "aarch64", target_arch = "powerpc64"))]
pub(super) fn make_fetchable(code: &[u8]) {
    if !code.is_empty() {
        flush(code);
        synchronise_cores();
    }
}

#[cfg(target_arch = "aarch64")]
fn flush(code: &[u8]) {
    unsafe extern "C" {
        fn __clear_cache(start: *const u8, end: *const u8);
    }
    let range = code.as_ptr_range();
    // SAFETY: the range is readable, and cleaning caches changes no memory.
    unsafe { __clear_cache(range.start, range.end) };
}

/// On this processor, libgcc's `__clear_cache` does nothing. The sequence is that of the Power ISA, Book II, for
/// modified instructions.
#[cfg(target_arch = "powerpc64")]
fn flush(code: &[u8]) {
    use std::arch::asm;

    /// POWER8 and later have blocks of 128 bytes. A smaller step only repeats some work.
    const BLOCK_BYTES: usize = 32;
    let blocks = || code.chunks(BLOCK_BYTES).map(<[u8]>::as_ptr);
    // SAFETY: each address is readable, and these instructions change neither memory nor a register.
    unsafe {
        blocks().for_each(|block| asm!("dcbst 0, {}", in(reg) block, options(nostack)));
        asm!("sync", options(nostack));
        blocks().for_each(|block| asm!("icbi 0, {}", in(reg) block, options(nostack)));
        asm!("sync", "isync", options(nostack));
    }
}

/// Makes each core that runs this process drop what it has fetched, which may be a freed module's code at the same
/// address. It also orders the module's data before the store that publishes its code.
#[cfg(any(target_arch = "aarch64", target_arch = "powerpc64"))]
fn synchronise_cores() {
    // SAFETY: the call has no pointers.
    let membarrier = |command: libc::c_int| unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) };
    // A process has to register first, and so has the child of a `fork`.
    if membarrier(libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE) != 0 {
        membarrier(libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE);
        membarrier(libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE);
    }
}
