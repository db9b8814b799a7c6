//! What can happen to a value in a gap.

use mir_core::PReg;

use crate::numbering::Point;

/// In the order in which they happen in one gap, so that each reads its register before another overwrites it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Action {
    Store,
    /// From that register. All moves of a gap happen at once.
    Move(PReg),
    Load,
    Rematerialise,
    /// The step after the gap is a copy from the value, and is replaced.
    LoadForCopy,
    RematerialiseForCopy,
}

/// One action on `value`. `register` is the source of a store, and otherwise the destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Transfer {
    pub(super) gap: Point,
    pub(super) action: Action,
    pub(super) register: PReg,
    pub(super) value: u32,
}
