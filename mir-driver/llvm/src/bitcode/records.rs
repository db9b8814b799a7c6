//! Records that are decoded already, and the reading of their numbers.

use super::damaged;
use super::stream::{Block, Head};
use crate::{Result, refuse};

/// A record whose numbers are in a list that it shares with others.
#[derive(Clone, Copy, Debug)]
pub(super) struct Record {
    pub(super) code: u32,
    at: u32,
    first: u32,
    end: u32,
}

impl Record {
    /// Reads the record that `head` starts, and appends its numbers to `numbers`.
    #[inline(always)]
    pub(super) fn read(block: &mut Block, head: Head, numbers: &mut Vec<u64>) -> Result<Self> {
        let first = numbers.len();
        block.read(head, |number| numbers.push(number))?;
        Ok(Self::new(head, first..numbers.len()))
    }

    /// The record that has those places in its list of numbers.
    #[inline(always)]
    pub(super) fn new(head: Head, places: std::ops::Range<usize>) -> Self {
        Self { code: head.code, at: head.at() as u32, first: places.start as u32, end: places.end as u32 }
    }

    /// The byte of the input in which it starts.
    #[inline]
    pub(super) fn at(self) -> usize {
        self.at as usize
    }

    /// Its part of `numbers`.
    #[inline(always)]
    pub(super) fn fields(self, numbers: &[u64]) -> Fields<'_> {
        Fields::new(&numbers[self.first as usize..self.end as usize], self.at())
    }
}

/// The numbers of a record that are not yet read.
#[derive(Clone)]
pub(super) struct Fields<'a> {
    rest: std::slice::Iter<'a, u64>,
    /// The byte of the input to blame.
    pub(super) at: usize,
}

impl<'a> Fields<'a> {
    #[inline(always)]
    pub(super) fn new(numbers: &'a [u64], at: usize) -> Self {
        Self { rest: numbers.iter(), at }
    }

    #[inline(always)]
    pub(super) fn next(&mut self) -> Result<u64> {
        self.rest.next().map_or_else(|| too_short(self.at), |&number| Ok(number))
    }

    /// The next number, which a writer may leave out if it is 0.
    #[inline(always)]
    pub(super) fn optional(&mut self) -> u64 {
        self.rest.next().copied().unwrap_or(0)
    }

    #[inline(always)]
    pub(super) fn rest(&self) -> &'a [u64] {
        self.rest.as_slice()
    }

    #[inline(always)]
    pub(super) fn is_empty(&self) -> bool {
        self.rest().is_empty()
    }

    /// The next `count` numbers.
    pub(super) fn take(&mut self, count: u64) -> Result<&'a [u64]> {
        let parts = usize::try_from(count).ok().and_then(|count| self.rest().split_at_checked(count));
        let Some((taken, rest)) = parts else { return too_short(self.at) };
        self.rest = rest.iter();
        Ok(taken)
    }

    /// Moves past a range of integers that have so many bits.
    pub(super) fn skip_range(&mut self, bits: u64) -> Result {
        // Each wide bound has a number of words, and those two share a field.
        let counts = if bits > 64 { self.next()? } else { 1 << 32 | 1 };
        self.take((counts >> 32) + u64::from(counts as u32)).map(drop)
    }
}

#[cold]
fn too_short<T>(at: usize) -> Result<T> {
    damaged(at, "a record is too short")
}

/// The bytes of a string that has a number for each.
pub(super) fn bytes_of(numbers: &[u64]) -> Vec<u8> {
    numbers.iter().map(|&number| number as u8).collect()
}

/// A signed number has its sign in the low bit, and its magnitude above. Minus zero stands for the least number.
#[inline(always)]
pub(super) fn signed(number: u64) -> i64 {
    match number {
        1 => i64::MIN,
        _ if number & 1 == 1 => -((number >> 1) as i64),
        _ => (number >> 1) as i64,
    }
}

/// An alignment is stored as one more than its logarithm, or as 0 if it is not stated.
#[inline(always)]
pub(super) fn alignment(number: u64, at: usize) -> Result<Option<u64>> {
    match number.checked_sub(1) {
        None => Ok(None),
        Some(exponent) if exponent <= crate::MAX_ALIGN.ilog2().into() => Ok(Some(1 << exponent)),
        Some(_) => refuse(at, crate::BAD_ALIGNMENT),
    }
}
