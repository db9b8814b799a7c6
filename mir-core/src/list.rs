//! A list that needs no allocation while it is short. It keeps the crate that does the work out of the interface.

use std::fmt;
use std::ops::{Deref, DerefMut};

use smallvec::SmallVec;

/// A vector that holds up to `N` items in place. It dereferences to a slice.
#[derive(PartialEq, Eq, Hash)]
pub struct SmallList<T, const N: usize>(SmallVec<[T; N]>);

impl<T: Copy, const N: usize> SmallList<T, N> {
    /// The empty list.
    #[inline]
    pub fn new() -> Self {
        Self(SmallVec::new())
    }

    /// The list of `count` times `item`.
    #[inline]
    pub fn repeating(item: T, count: usize) -> Self {
        Self(SmallVec::from_elem(item, count))
    }

    /// Appends `item`.
    #[inline]
    pub fn push(&mut self, item: T) {
        self.0.push(item);
    }

    /// Keeps only the first `count` items.
    #[inline]
    pub fn truncate(&mut self, count: usize) {
        self.0.truncate(count);
    }

    /// Keeps only the items for which `is_kept` holds.
    #[inline]
    pub fn retain(&mut self, mut is_kept: impl FnMut(&T) -> bool) {
        self.0.retain(|item| is_kept(item));
    }

    /// Removes all items.
    #[inline]
    pub fn clear(&mut self) {
        self.0.clear();
    }
}

impl<T, const N: usize> Default for SmallList<T, N> {
    #[inline]
    fn default() -> Self {
        Self(SmallVec::new())
    }
}

impl<T: Copy, const N: usize> Clone for SmallList<T, N> {
    #[inline]
    fn clone(&self) -> Self {
        Self(copied(&self.0))
    }
}

/// A copy of `items`. Most lists have very few, for which a loop is quicker than a call of `memcpy`.
#[inline]
pub(crate) fn copied<T: Copy, const N: usize>(items: &[T]) -> SmallVec<[T; N]> {
    match items {
        [] => SmallVec::new(),
        [first, ..] if items.len() <= N => {
            let padded = std::array::from_fn(|index| *items.get(index).unwrap_or(first));
            SmallVec::from_buf_and_len(padded, items.len())
        }
        _ => SmallVec::from_slice(items),
    }
}

impl<T: fmt::Debug, const N: usize> fmt::Debug for SmallList<T, N> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl<T, const N: usize> Deref for SmallList<T, N> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T, const N: usize> DerefMut for SmallList<T, N> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<T: Copy, const N: usize> From<&[T]> for SmallList<T, N> {
    #[inline]
    fn from(items: &[T]) -> Self {
        Self(SmallVec::from_slice(items))
    }
}

impl<T: Copy, const N: usize, const COUNT: usize> From<[T; COUNT]> for SmallList<T, N> {
    #[inline]
    fn from(items: [T; COUNT]) -> Self {
        Self::from(&items[..])
    }
}

impl<T, const N: usize> Extend<T> for SmallList<T, N> {
    #[inline]
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        self.0.extend(items);
    }
}

impl<T, const N: usize> FromIterator<T> for SmallList<T, N> {
    #[inline]
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self(items.into_iter().collect())
    }
}

impl<'a, T, const N: usize> IntoIterator for &'a SmallList<T, N> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, T, const N: usize> IntoIterator for &'a mut SmallList<T, N> {
    type Item = &'a mut T;
    type IntoIter = std::slice::IterMut<'a, T>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

impl<T, const N: usize> IntoIterator for SmallList<T, N> {
    type Item = T;
    type IntoIter = SmallListItems<T, N>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        SmallListItems(self.0.into_iter())
    }
}

/// The items of a [`SmallList`], by value.
pub struct SmallListItems<T, const N: usize>(smallvec::IntoIter<[T; N]>);

impl<T, const N: usize> Iterator for SmallListItems<T, N> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        self.0.next()
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<T, const N: usize> DoubleEndedIterator for SmallListItems<T, N> {
    #[inline]
    fn next_back(&mut self) -> Option<T> {
        self.0.next_back()
    }
}

impl<T, const N: usize> ExactSizeIterator for SmallListItems<T, N> {}
