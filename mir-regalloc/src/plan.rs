//! The allocation as it stands: what the phases hand to one another.

use mir_core::{Id, Inst};

use crate::choices::{Choice, Choices};
use crate::line::{Line, Point, STEP};
use crate::matrix::Matrix;
use crate::pieces::{Piece, PieceId, Pieces, Place};

#[derive(Default)]
pub(crate) struct Plan {
    pub(crate) line: Line,
    pub(crate) choices: Choices,
    pub(crate) pieces: Pieces,
    pub(crate) matrix: Matrix,
    /// For each step, whether a spill slot takes the place of one of its registers.
    pub(crate) is_folded: Vec<bool>,
}

impl Plan {
    #[inline]
    pub(crate) fn piece(&self, id: PieceId) -> &Piece {
        &self.pieces.all[id]
    }

    /// The piece with the whole range and all the mentions of a value.
    #[inline]
    pub(crate) fn whole(value: u32) -> PieceId {
        PieceId::new(value as usize)
    }

    #[inline]
    pub(crate) fn choice(&self, id: PieceId, place: u16) -> &Choice {
        &self.choices.all_of(self.piece(id).class)[usize::from(place)]
    }

    #[inline]
    pub(crate) fn is_free(&self, id: PieceId, place: u16) -> bool {
        self.matrix.is_free(&self.pieces, self.piece(id), self.choice(id, place))
    }

    /// Whether the piece lies in one block, and touches neither of its borders.
    #[inline]
    pub(crate) fn is_local(&self, id: PieceId) -> bool {
        let hull = self.pieces.hull(id);
        let block = self.line.block_at(hull.start);
        block.start < hull.start && hull.end < block.end
    }

    /// Gives the piece the register at `place` among the choices of its class.
    #[inline]
    pub(crate) fn assign(&mut self, id: PieceId, place: u16) {
        let choice = &self.choices.all_of(self.piece(id).class)[usize::from(place)];
        self.matrix.occupy(&self.pieces, id, choice);
        self.pieces.all[id].place = Place::Register(choice.register, place);
    }

    pub(crate) fn unassign(&mut self, id: PieceId) {
        if let Place::Register(_, place) = std::mem::replace(&mut self.pieces.all[id].place, Place::Open) {
            let choice = &self.choices.all_of(self.piece(id).class)[usize::from(place)];
            self.matrix.vacate(&self.pieces, id, choice);
        }
    }

    pub(crate) fn is_folded_at(&mut self, point: Point) -> &mut bool {
        &mut self.is_folded[(point / STEP) as usize]
    }

    /// The instruction to which remarks on a piece refer.
    pub(crate) fn inst_near(&self, id: PieceId) -> Inst {
        let start = self.pieces.hull(id).start;
        self.line.inst_at(start.max(self.line.block_at(start).first_gap()))
    }
}
