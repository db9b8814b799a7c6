//! Who occupies each register unit at each point.
//!
//! A probe reads only bits. Each word also heads a short list of the pieces in it, for eviction.

use std::ops::ControlFlow;

use mir_core::UnitSet;

use crate::bitmap::{Bitmap, Word, words_of};
use crate::choices::Choice;
use crate::line::{Point, Segment};
use crate::pieces::{Piece, PieceId, Pieces};

#[derive(Clone, Copy)]
struct Tenant {
    mask: u64,
    piece: PieceId,
    next: u32,
}

const END: u32 = u32::MAX;

#[derive(Default)]
pub(crate) struct Matrix {
    /// What the code's own physical registers and clobbers take.
    pub(crate) fixed: Bitmap,
    /// That, and what assigned pieces take.
    busy: Bitmap,
    first_tenant_for_word: Vec<u32>,
    tenants: Vec<Tenant>,
    /// The head of the list of entries that are free again.
    first_spare: u32,
    /// The callee-saved units that are written anyway.
    pub(crate) saved: UnitSet,
}

impl Matrix {
    /// Starts with no piece assigned, once `fixed` is complete.
    pub(crate) fn open(&mut self) {
        self.busy.copy_from(&self.fixed);
        self.first_tenant_for_word.clear();
        self.first_tenant_for_word.resize(self.fixed.word_count(), END);
        self.tenants.clear();
        self.first_spare = END;
    }

    /// Whether taking `choice` makes the function save one more register.
    #[inline]
    pub(crate) fn needs_saving(&self, choice: &Choice) -> bool {
        choice.callee_saved.intersects(!self.saved)
    }

    #[inline]
    pub(crate) fn is_free(&self, pieces: &Pieces, piece: &Piece, choice: &Choice) -> bool {
        !meets(&self.busy, pieces, piece, choice)
    }

    #[inline]
    pub(crate) fn meets_fixed(&self, pieces: &Pieces, piece: &Piece, choice: &Choice) -> bool {
        meets(&self.fixed, pieces, piece, choice)
    }

    #[inline]
    pub(crate) fn is_free_in(&self, choice: &Choice, segment: Segment) -> bool {
        choice.rows.iter().all(|&row| self.busy.first(row, segment).is_none())
    }

    /// How crowded `choice` is in `segments`, each of at most 64 points.
    pub(crate) fn taken_points(&self, choice: &Choice, segments: &[Segment]) -> u32 {
        choice.rows.iter().map(|&row| self.busy.count(row, segments)).sum()
    }

    /// The first and the last point of `segment` at which `choice` is taken.
    #[inline(always)]
    pub(crate) fn taken_in(&self, choice: &Choice, segment: Segment) -> Option<(Point, Point)> {
        match choice.rows[..] {
            [row] => self.busy.bounds(row, segment),
            _ => self.taken_in_rows(&choice.rows, segment),
        }
    }

    fn taken_in_rows(&self, rows: &[u16], segment: Segment) -> Option<(Point, Point)> {
        let bounds = rows.iter().filter_map(|&row| self.busy.bounds(row, segment));
        bounds.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    }

    pub(crate) fn occupy(&mut self, pieces: &Pieces, id: PieceId, choice: &Choice) {
        let piece = &pieces.all[id];
        self.saved |= choice.callee_saved;
        for (lane, &row) in choice.rows[..piece.lane_count.into()].iter().enumerate() {
            for &segment in pieces.lane_segments(piece, lane) {
                for (word, mask) in words_of(row, segment) {
                    self.busy.set(word, mask);
                    let first = &mut self.first_tenant_for_word[self.busy.index(word)];
                    match self.tenants.get_mut(*first as usize) {
                        Some(tenant) if tenant.piece == id => tenant.mask |= mask,
                        _ => {
                            let (tenant, count) = (Tenant { mask, piece: id, next: *first }, self.tenants.len());
                            if let Some(spare) = self.tenants.get_mut(self.first_spare as usize) {
                                *first = std::mem::replace(&mut self.first_spare, spare.next);
                                *spare = tenant;
                            } else {
                                *first = count as u32;
                                self.tenants.push(tenant);
                            }
                        }
                    }
                }
            }
        }
    }

    pub(crate) fn vacate(&mut self, pieces: &Pieces, id: PieceId, choice: &Choice) {
        let piece = &pieces.all[id];
        for (lane, &row) in choice.rows[..piece.lane_count.into()].iter().enumerate() {
            for &segment in pieces.lane_segments(piece, lane) {
                for (word, mask) in words_of(row, segment) {
                    self.busy.clear(word, mask & !self.fixed.get(word));
                    self.unlink(self.busy.index(word), id);
                }
            }
        }
    }

    fn unlink(&mut self, word: usize, id: PieceId) {
        let (mut previous, mut current) = (END, self.first_tenant_for_word[word]);
        while let Some(&Tenant { piece, next, .. }) = self.tenants.get(current as usize) {
            if piece == id {
                match self.tenants.get_mut(previous as usize) {
                    Some(before) => before.next = next,
                    None => self.first_tenant_for_word[word] = next,
                }
                self.tenants[current as usize].next = std::mem::replace(&mut self.first_spare, current);
                return;
            }
            (previous, current) = (current, next);
        }
    }

    /// Visits the pieces in `row` that overlap `segment`, some more than once, and `None` where the code itself takes it.
    #[inline]
    pub(crate) fn visit_tenants(
        &self,
        row: u16,
        mut segment: Segment,
        visit: &mut impl FnMut(Option<PieceId>) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        while let Some(start) = self.busy.first(row, segment) {
            let end = segment.end.min((start | 63) + 1);
            let mask = !0 >> (64 - (end - start)) << (start % 64);
            let word = Word { row, column: start as usize / 64 };
            if self.fixed.get(word) & mask != 0 {
                visit(None)?;
            }
            let mut next = self.first_tenant_for_word[self.busy.index(word)];
            while let Some(tenant) = self.tenants.get(next as usize) {
                if tenant.mask & mask != 0 {
                    visit(Some(tenant.piece))?;
                }
                next = tenant.next;
            }
            if end == segment.end {
                break;
            }
            segment.start = end;
        }
        ControlFlow::Continue(())
    }

    /// Visits the pieces that keep `piece` from `choice`, some more than once. It breaks off where the code
    /// itself takes the register.
    #[inline]
    pub(crate) fn visit_rivals(
        &self,
        pieces: &Pieces,
        piece: &Piece,
        choice: &Choice,
        mut visit: impl FnMut(PieceId) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        for (lane, &row) in choice.rows[..piece.lane_count.into()].iter().enumerate() {
            for &segment in pieces.lane_segments(piece, lane) {
                self.visit_tenants(row, segment, &mut |tenant| tenant.map_or(ControlFlow::Break(()), &mut visit))?;
            }
        }
        let mut clobbers = choice.rows[piece.lane_count.into()..].iter();
        let is_clobbered = clobbers.any(|&row| self.fixed.meets(row, pieces.lane_segments(piece, usize::MAX)));
        if is_clobbered { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

#[inline]
fn meets(bitmap: &Bitmap, pieces: &Pieces, piece: &Piece, choice: &Choice) -> bool {
    choice.rows.iter().enumerate().any(|(lane, &row)| bitmap.meets(row, pieces.lane_segments(piece, lane)))
}
