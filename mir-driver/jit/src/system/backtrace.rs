//! Walks the running thread's stack with libgcc's unwinder.

use std::ffi::{c_int, c_void};
use std::marker::PhantomData;

const NO_REASON: c_int = 0;

unsafe extern "C" {
    fn _Unwind_Backtrace(trace: extern "C" fn(*mut c_void, *mut c_void) -> c_int, data: *mut c_void) -> c_int;
    fn _Unwind_GetIP(context: *mut c_void) -> usize;
    fn _Unwind_GetCFA(context: *mut c_void) -> usize;
    fn _Unwind_GetGR(context: *mut c_void, register: c_int) -> usize;
}

/// A function that waits in a call. The context is valid for as long as this lives.
pub(crate) struct Activation<'a> {
    context: *mut c_void,
    _during_visit: PhantomData<&'a mut c_void>,
}

impl Activation<'_> {
    pub(crate) fn return_address(&self) -> usize {
        // SAFETY: the context is valid.
        unsafe { _Unwind_GetIP(self.context) }
    }

    /// The unwinder has just left the callee, whose canonical frame address is this frame's stack pointer.
    pub(crate) fn stack_pointer(&self) -> usize {
        // SAFETY: the context is valid.
        unsafe { _Unwind_GetCFA(self.context) }
    }

    /// The value at the call of the callee-saved register with that DWARF number.
    pub(crate) fn register(&self, number: u16) -> usize {
        // SAFETY: the context is valid, and the unwinder saves every such register when it starts.
        unsafe { _Unwind_GetGR(self.context, number.into()) }
    }
}

/// Shows `visit` each frame from the newest on, as far as there are unwind tables. It must not panic.
pub(crate) fn walk(mut visit: &mut dyn FnMut(&Activation<'_>)) {
    extern "C" fn trace(context: *mut c_void, data: *mut c_void) -> c_int {
        // SAFETY: `data` is the reference that `walk` has passed, and nothing else uses it meanwhile.
        let visit = unsafe { &mut *data.cast::<&mut dyn FnMut(&Activation<'_>)>() };
        visit(&Activation { context, _during_visit: PhantomData });
        NO_REASON
    }
    // SAFETY: `trace` gets what it expects.
    unsafe { _Unwind_Backtrace(trace, (&raw mut visit).cast()) };
}
