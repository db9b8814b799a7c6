//! Gives a module's unwind table to libgcc, which Rust's panics, C++'s exceptions and backtraces all use.

use mir_target::emit::image::Image;

use super::memory::Sealed;

unsafe extern "C" {
    fn __register_frame(table: *const u8);
    fn __deregister_frame(table: *const u8);
}

/// It must be dropped before the memory of the table.
pub(crate) struct Registration {
    table: usize,
}

impl Registration {
    /// There is none if `image`, which is linked in `memory`, has no table.
    pub(crate) fn of(image: &Image<'_>, memory: &Sealed) -> Option<Self> {
        let table = memory.code()[image.unwind_table()? as usize..].as_ptr();
        // SAFETY: this is a whole `.eh_frame` with its end mark, and it cannot change until this is dropped.
        unsafe { __register_frame(table) };
        Some(Self { table: table.expose_provenance() })
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        // SAFETY: the table is registered, and still mapped.
        unsafe { __deregister_frame(std::ptr::with_exposed_provenance(self.table)) };
    }
}
