//! The tables that a builder needs only while it works. Each thread keeps those of its last one, as allocating them
//! anew is much of the time that a small function takes.

use std::cell::Cell;

use super::variables::{Merges, Variables};
use super::{DirectCall, Maker};
use crate::{BlockOrder, IdMap, Inst};

/// Those of a function with more values are freed. They would hold much memory, and take long to clear.
const MAX_VALUES: usize = 2048;

#[derive(Default)]
pub(super) struct Tables {
    pub(super) variables: Variables,
    /// The place in the front end that asked for an instruction; none for one that was added in another way.
    pub(super) maker_for_inst: IdMap<Inst, Option<&'static Maker<'static>>>,
    pub(super) direct_calls: Vec<DirectCall>,
    pub(super) order: BlockOrder,
    pub(super) merges: Merges,
}

thread_local! {
    static KEPT: Cell<Option<Box<Tables>>> = const { Cell::new(None) };
}

impl Tables {
    /// Empty tables. A thread that is ending has kept none.
    pub(super) fn take() -> Box<Self> {
        KEPT.try_with(Cell::take).ok().flatten().unwrap_or_default()
    }

    /// Keeps the tables of a function that had `value_count` values for the next one.
    pub(super) fn keep(mut self: Box<Self>, value_count: usize) {
        if value_count <= MAX_VALUES {
            self.variables.clear();
            self.maker_for_inst.clear();
            self.direct_calls.clear();
            self.merges.clear();
            _ = KEPT.try_with(|kept| kept.set(Some(self)));
        }
    }
}
