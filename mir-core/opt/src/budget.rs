//! A limit on the steps of one pass on one function, which keeps its time linear in the function's size.

use mir_core::Function;

/// Work of this many steps is always allowed, as it cannot make a pass slower than linear.
const FREE_STEPS: usize = 32;

/// The steps that are left.
#[derive(Clone, Copy, Default)]
pub(crate) struct Budget {
    left: usize,
}

impl Budget {
    /// A budget that no ordinary function uses up.
    pub(crate) fn for_function(function: &Function) -> Self {
        Self::new(function, 1 << 18, 32)
    }

    /// `base` steps, and `per_item` more for each value and block. Saving a function keeps the numbers of those.
    pub(crate) fn new(function: &Function, base: usize, per_item: usize) -> Self {
        Self { left: base + per_item * (function.vreg_count() + function.block_count()) }
    }

    /// Takes `steps` from the budget, or returns false if there are not so many.
    #[inline]
    pub(crate) fn spend(&mut self, steps: usize) -> bool {
        if steps <= FREE_STEPS {
            return true;
        }
        let Some(left) = self.left.checked_sub(steps) else { return false };
        self.left = left;
        true
    }

    /// Takes one step for each of `items`. They are counted only as far as the budget goes, and a refusal ends it.
    #[inline]
    pub(crate) fn spend_on<T>(&mut self, items: impl Iterator<Item = T>) -> bool {
        let is_affordable = self.spend(items.take(self.left + FREE_STEPS + 1).count());
        if !is_affordable {
            self.left = 0;
        }
        is_affordable
    }
}
