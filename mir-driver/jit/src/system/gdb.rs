//! gdb's "JIT compilation interface": a list of object files in memory, and a function in which the debugger has a
//! breakpoint, to learn of each change.

use std::ptr;
use std::sync::{Mutex, PoisonError};

const VERSION: u32 = 1;
const NO_ACTION: u32 = 0;
const REGISTER: u32 = 1;
const UNREGISTER: u32 = 2;

#[repr(C)]
struct Entry {
    next: *mut Entry,
    previous: *mut Entry,
    object: *const u8,
    object_bytes: u64,
}

#[repr(C)]
struct Descriptor {
    version: u32,
    action: u32,
    relevant: *mut Entry,
    first: *mut Entry,
}

/// The descriptor and every entry in its list are touched only under this lock.
static LOCK: Mutex<()> = Mutex::new(());

#[unsafe(no_mangle)]
static mut __jit_debug_descriptor: Descriptor =
    Descriptor { version: VERSION, action: NO_ACTION, relevant: ptr::null_mut(), first: ptr::null_mut() };

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn __jit_debug_register_code() {
    // The call must stay, and the descriptor must be written before it.
    std::hint::black_box(&raw mut __jit_debug_descriptor);
}

/// An object file that the debugger knows for as long as this lives.
pub(crate) struct Registration {
    /// The address of its entry, which it owns.
    entry: usize,
    _object: Vec<u8>,
}

/// Lets `edit` change the list, and tells the debugger that `action` was done to `entry`.
fn change(action: u32, entry: *mut Entry, edit: impl FnOnce(&mut *mut Entry)) {
    let _guard = LOCK.lock().unwrap_or_else(PoisonError::into_inner);
    let descriptor = &raw mut __jit_debug_descriptor;
    // SAFETY: the lock is held.
    unsafe {
        edit(&mut (*descriptor).first);
        ((*descriptor).action, (*descriptor).relevant) = (action, entry);
        // A direct call on PowerPC would enter past the first instruction, where the breakpoint is.
        std::hint::black_box(__jit_debug_register_code as extern "C" fn())();
        ((*descriptor).action, (*descriptor).relevant) = (NO_ACTION, ptr::null_mut());
    }
}

impl Registration {
    pub(crate) fn new(object: Vec<u8>) -> Self {
        let (next, previous) = (ptr::null_mut(), ptr::null_mut());
        let entry = Entry { next, previous, object: object.as_ptr(), object_bytes: object.len() as u64 };
        let entry = Box::into_raw(Box::new(entry));
        // SAFETY: the lock is held, and an entry is alive while it is in the list.
        change(REGISTER, entry, |first| unsafe {
            (*entry).next = std::mem::replace(first, entry);
            if let Some(next) = (*entry).next.as_mut() {
                next.previous = entry;
            }
        });
        Self { entry: entry.expose_provenance(), _object: object }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let entry = ptr::with_exposed_provenance_mut::<Entry>(self.entry);
        // SAFETY: the lock is held, and an entry is alive while it is in the list.
        change(UNREGISTER, entry, |first| unsafe {
            let Entry { next, previous, .. } = *entry;
            *previous.as_mut().map_or(first, |previous| &mut previous.next) = next;
            if let Some(next) = next.as_mut() {
                next.previous = previous;
            }
        });
        // SAFETY: it came from a box, and nothing points to it any more.
        drop(unsafe { Box::from_raw(entry) });
    }
}
