//! How the uses and the interference in one block bear on its borders.
//!
//! ```text
//! entry                          #: the register is taken
//!   | ### use .. use             forbidden: no copy fits before the interference
//!   | .. ### use .. use          does not want the register, and needs a copy
//!   | .. use ### use             wants the register, and still needs a copy
//!   | .. use .. use ###          wants the register
//! ```
//!
//! The exit is the mirror image.

use super::spans::Span;
use crate::bitmap::Bounds;
use crate::numbering::{Point, gap_after};

/// What a use span means for the node at one of its borders.
pub(super) struct Constraint {
    /// No copy fits between the border and the interference.
    pub(super) is_forbidden: bool,
    /// The register is free from the border to the nearest use.
    pub(super) wants_register: bool,
    /// The register is taken between the border and the farthest use, so the block needs a copy in any case.
    pub(super) needs_copy: bool,
}

impl Constraint {
    /// `taken` is where the register is taken in `span`, and `uses` are the span's.
    #[inline(always)]
    pub(super) fn at_entry(span: &Span, uses: &[Point], taken: Option<Bounds>) -> Self {
        let Some(Bounds { first, .. }) = taken else { return Self::unhindered(uses) };
        let is_taken_before = |&point: &Point| first < gap_after(point);
        let is_forbidden = first < span.first_gap;
        let wants_register = !is_forbidden && !uses.first().is_none_or(is_taken_before);
        let needs_copy = uses.last().is_some_and(|farthest| !wants_register || is_taken_before(farthest));
        Self { is_forbidden, wants_register, needs_copy }
    }

    #[inline(always)]
    pub(super) fn at_exit(span: &Span, uses: &[Point], taken: Option<Bounds>) -> Self {
        let Some(Bounds { last, .. }) = taken else { return Self::unhindered(uses) };
        let is_taken_after = |&point: &Point| gap_after(last) > point;
        let is_forbidden = last >= span.last_gap;
        let wants_register = !is_forbidden && !uses.last().is_none_or(is_taken_after);
        let needs_copy = uses.first().is_some_and(|farthest| !wants_register || is_taken_after(farthest));
        Self { is_forbidden, wants_register, needs_copy }
    }

    #[inline(always)]
    fn unhindered(uses: &[Point]) -> Self {
        Self { is_forbidden: false, wants_register: !uses.is_empty(), needs_copy: false }
    }
}
