//! The allocation as it stands: what the phases hand to one another.

use mir_core::{Id, Inst};

use crate::candidates::{Candidate, CandidateIndex, Candidates};
use crate::intervals::{Assignment, Interval, IntervalId, Intervals};
use crate::matrix::{Footprint, Matrix};
use crate::numbering::{Numbering, Point, STEP};

#[derive(Default)]
pub(crate) struct Plan {
    pub(crate) numbering: Numbering,
    pub(crate) candidates: Candidates,
    pub(crate) intervals: Intervals,
    pub(crate) matrix: Matrix,
    /// For each step, whether a spill slot takes the place of one of its registers.
    pub(crate) is_folded: Vec<bool>,
}

impl Plan {
    #[inline]
    pub(crate) fn interval(&self, id: IntervalId) -> &Interval {
        &self.intervals.all[id]
    }

    /// The interval with the whole range and all the occurrences of a value.
    #[inline]
    pub(crate) fn whole(value: u32) -> IntervalId {
        IntervalId::new(value as usize)
    }

    #[inline]
    pub(crate) fn candidate(&self, id: IntervalId, index: CandidateIndex) -> &Candidate {
        &self.candidates.all_of(self.interval(id).class)[usize::from(index)]
    }

    /// Whether nothing else occupies the candidate at `index` anywhere in the interval.
    #[inline]
    pub(crate) fn is_free(&self, id: IntervalId, index: CandidateIndex) -> bool {
        self.matrix.is_free(&self.intervals, self.interval(id), self.candidate(id, index))
    }

    /// Whether the interval lies in one block, and touches neither of its borders.
    #[inline]
    pub(crate) fn is_local(&self, id: IntervalId) -> bool {
        let extent = self.intervals.extent(id);
        let block = self.numbering.block_at(extent.start);
        block.start < extent.start && extent.end < block.end
    }

    /// The first of `hints` that is free for the interval, or else the first of all its candidates that is.
    #[inline]
    pub(crate) fn first_free(
        &self,
        id: IntervalId,
        footprint: &Footprint,
        mut hints: impl Iterator<Item = CandidateIndex>,
    ) -> Option<CandidateIndex> {
        let (interval, candidates) = (self.interval(id), self.candidates.of(self.interval(id).class));
        let search = |among: &[Candidate]| self.matrix.first_free(&self.intervals, interval, footprint, among);
        let hint = hints.find(|&index| search(std::slice::from_ref(&candidates[usize::from(index)])).is_some());
        hint.or_else(|| Some(search(candidates)? as CandidateIndex))
    }

    /// Gives the interval the register at `index` among the candidates of its class.
    pub(crate) fn assign(&mut self, id: IntervalId, index: CandidateIndex) {
        self.assign_measured(id, &Footprint::default(), index);
    }

    /// As [`Self::assign`], and quicker by the interval's footprint.
    #[inline]
    pub(crate) fn assign_measured(&mut self, id: IntervalId, footprint: &Footprint, index: CandidateIndex) {
        let candidate = &self.candidates.all_of(self.interval(id).class)[usize::from(index)];
        self.matrix.occupy(&self.intervals, id, footprint, candidate);
        self.intervals.all[id].assignment = Assignment::Register(candidate.register, index);
    }

    /// Takes the interval's register away, if it has one.
    pub(crate) fn unassign(&mut self, id: IntervalId) {
        if let Assignment::Register(_, index) =
            std::mem::replace(&mut self.intervals.all[id].assignment, Assignment::Unassigned)
        {
            let candidate = &self.candidates.all_of(self.interval(id).class)[usize::from(index)];
            self.matrix.vacate(&self.intervals, id, candidate);
        }
    }

    /// Whether the step at `point` has a folded operand. An instruction can have only one.
    pub(crate) fn is_folded_at(&mut self, point: Point) -> &mut bool {
        &mut self.is_folded[(point / STEP) as usize]
    }

    /// The instruction to which remarks on an interval refer.
    pub(crate) fn inst_near(&self, id: IntervalId) -> Inst {
        let start = self.intervals.extent(id).start;
        self.numbering.inst_at(start.max(self.numbering.block_at(start).first_gap()))
    }
}
