//! Short lists that lie one after another in a shared vector, a pool, so that none needs an allocation.

/// The entries from `start` up to `end` of one of the pools.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PoolRange {
    pub(crate) start: u32,
    pub(crate) end: u32,
}

impl PoolRange {
    #[inline]
    pub(crate) fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    /// The middle step of a counting sort. Takes `end` as a count, reserves that many entries at `pool_end`, and
    /// becomes the empty range there, which is then filled by advancing `end`.
    #[inline]
    pub(crate) fn reserve_counted(&mut self, pool_end: &mut u32) {
        let count = self.end;
        *self = Self { start: *pool_end, end: *pool_end };
        *pool_end += count;
    }

    #[inline]
    pub(crate) fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}
