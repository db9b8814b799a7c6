//! The symbols, the exit handlers and the clock of the running process.

use std::ffi::{CStr, CString, c_void};
use std::fs::File;
use std::os::fd::AsRawFd;
use std::sync::OnceLock;
use std::{io, ptr};

/// The libraries that compiled code may call without a word in its source, and that the host need not have loaded.
const RUN_TIME_LIBRARIES: [&CStr; 3] = [c"libm.so.6", c"libgcc_s.so.1", c"libatomic.so.1"];

/// What the dynamic linker finds for `name` in the process, or else in one of the run-time libraries.
pub(crate) fn address_of(name: &str) -> Option<u64> {
    static HANDLES: [OnceLock<usize>; RUN_TIME_LIBRARIES.len()] = [const { OnceLock::new() }; _];
    let name = CString::new(name).ok()?;
    // SAFETY: the name ends in a zero, and the handle is `RTLD_DEFAULT` or that of a library which is never closed.
    let find =
        |handle| Some(unsafe { libc::dlsym(handle, name.as_ptr()) }.expose_provenance() as u64).filter(|&at| at != 0);
    // SAFETY: these libraries of the system can be loaded at any time.
    let open = |library: &CStr| unsafe { libc::dlopen(library.as_ptr(), libc::RTLD_NOW) }.expose_provenance();
    let handles =
        RUN_TIME_LIBRARIES.iter().zip(&HANDLES).map(|(library, handle)| *handle.get_or_init(|| open(library)));
    let mut handles = handles.filter(|&handle| handle != 0).map(ptr::with_exposed_provenance_mut);
    find(libc::RTLD_DEFAULT).or_else(|| handles.find_map(find))
}

/// Calls a constructor or a destructor.
///
/// # Safety
/// `address` is that of a function without parameters that is safe to call now.
pub(crate) unsafe fn call(address: u64) {
    let address = ptr::with_exposed_provenance::<()>(address as usize);
    // SAFETY: the caller promises it.
    unsafe { std::mem::transmute::<*const (), extern "C-unwind" fn()>(address)() }
}

/// Runs and forgets what was given to `__cxa_atexit` with `handle`.
///
/// # Safety
/// Those handlers are safe to call now.
pub(crate) unsafe fn run_exit_handlers(handle: u64) {
    unsafe extern "C" {
        fn __cxa_finalize(handle: *mut c_void);
    }
    // SAFETY: the caller promises it. The handle is only compared, and it is not null, which would stand for all.
    unsafe { __cxa_finalize(ptr::without_provenance_mut(handle as usize)) }
}

/// The clock of `perf record -k mono`.
pub(crate) fn monotonic_nanoseconds() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call writes only `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

pub(crate) fn thread_id() -> u32 {
    // SAFETY: the call only reads a number.
    unsafe { libc::gettid() as u32 }
}

/// `perf` finds a dump by an executable mapping of its file. The mapping stays, for a `perf` that attaches later.
pub(crate) fn show_to_perf(file: &File) -> io::Result<()> {
    let protection = libc::PROT_READ | libc::PROT_EXEC;
    // SAFETY: a new mapping at an address of the kernel's choice touches nothing that exists.
    let address = unsafe { libc::mmap(ptr::null_mut(), 1, protection, libc::MAP_PRIVATE, file.as_raw_fd(), 0) };
    if address == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(()) }
}
