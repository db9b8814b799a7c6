//! Fences, as the published mapping of C++ to Power places them, with a leading `sync`.

use mir_core::{Inst, MemoryFlags, Ordering};

use super::table::*;
use mir_target_api::{Selector, emit};

/// The ordering of `inst` as other processors see it.
fn ordering(s: &Selector<'_>, inst: Inst) -> Ordering {
    match s.memory(inst) {
        Some(memory) if memory.flags.contains(MemoryFlags::SINGLE_THREAD) => Ordering::Relaxed,
        memory => memory.map_or(Ordering::Sequential, |memory| memory.ordering),
    }
}

/// Emits the fence that goes before the access `inst`.
pub(super) fn fence_before(s: &mut Selector<'_>, inst: Inst) {
    match ordering(s, inst) {
        Ordering::Sequential => _ = emit!(s, SYNC),
        order if order.releases() => _ = emit!(s, LWSYNC),
        _ => {}
    }
}

/// Emits what keeps later accesses behind the load `inst`.
pub(super) fn fence_after_load(s: &mut Selector<'_>, inst: Inst) {
    if ordering(s, inst).acquires() {
        emit!(s, AWAIT_LOAD, s.value(inst, 0));
    }
}

/// A loop ends in a branch on what it loaded, which `isync` then waits for.
pub(super) fn fence_after_loop(s: &mut Selector<'_>, inst: Inst) {
    if ordering(s, inst).acquires() {
        emit!(s, ISYNC);
    }
}

pub(super) fn select_fence(s: &mut Selector<'_>, inst: Inst) {
    let row = match ordering(s, inst) {
        Ordering::Sequential => SYNC,
        Ordering::NotAtomic | Ordering::Relaxed => COMPILER_FENCE,
        _ => LWSYNC,
    };
    emit!(s, row);
}
