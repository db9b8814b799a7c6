//! Compares a maintained analysis with a fresh one.

use std::collections::BTreeSet;
use std::ops::Range;

use mir_core::{Analysis, Block, Context, Error, Function, Inst, VReg};

use crate::{LiveRange, Liveness, Segment, SlotIndex};

/// A part of a range, in a form that does not depend on the numbers of values.
#[derive(Debug, PartialEq)]
struct Stretch {
    points: Range<SlotIndex>,
    /// The instruction that defines the register at its start, if one does.
    definition: Option<Inst>,
}

impl Liveness {
    /// Checks that this is what computing the analysis for `function` gives, but for the numbers of points and values,
    /// and for merges at the start of a block whose predecessors all bring the same value.
    pub fn verify(&self, function: &Function, context: &mut Context<'_>) -> Result<(), Error> {
        let points = || function.all_insts().map(|inst| self.indexes.point(inst));
        if !points().is_sorted_by(|earlier, later| earlier < later) {
            return Err(Error::internal("the slot indexes do not ascend"));
        }
        let mut renumbered = self.clone();
        renumbered.number_evenly(function);
        renumbered.compare_with_fresh(function, context)
    }

    fn compare_with_fresh(&self, function: &Function, context: &mut Context<'_>) -> Result<(), Error> {
        let mut fresh = Self::default();
        fresh.compute(function, context);
        let stale = |what: String| Err(Error::internal(what).within("the live intervals are out of date"));
        let lacks_tie = |&inst: &Inst| fresh.mentions.may_have_tie(inst) && !self.mentions.may_have_tie(inst);
        if let Some(inst) = function.all_insts().find(lacks_tie) {
            return stale(format!("the tie of {inst} is not listed"));
        }
        if self.clobbers != fresh.clobbers {
            return stale("the clobbers differ".into());
        }
        let compare = |name: &dyn Fn() -> String, own: LiveRange<'_>, right: LiveRange<'_>| {
            let (stretches, right) = (self.stretches(own), fresh.stretches(right));
            if stretches != right {
                return stale(format!("{} is {stretches:?} and should be {right:?}", name()));
            }
            let lacking = own.segments().iter().find_map(|segment| self.lacks_merge(function, own, segment));
            lacking.map_or(Ok(()), |block| stale(format!("{} merges values in {block}, and does not say so", name())))
        };
        for vreg in (0..function.vreg_count()).map(VReg::new) {
            if self.mentions.count(vreg) != fresh.mentions.count(vreg)
                || self.sites(function, vreg) != fresh.sites(function, vreg)
            {
                return stale(format!("{vreg} has other mentions"));
            }
            compare(&|| vreg.to_string(), self.range(vreg), fresh.range(vreg))?;
            for lane in 0..fresh.intervals[vreg].lane_count {
                compare(&|| format!("{vreg}.sub{lane}"), self.lane(vreg, lane), fresh.lane(vreg, lane))?;
            }
        }
        let name = |unit| format!("{unit:?}");
        fresh.tracked_units().iter().try_for_each(|unit| compare(&|| name(unit), self.unit(unit), fresh.unit(unit)))
    }

    /// The instruction and the index of each operand that is listed for `vreg`.
    fn sites(&self, function: &Function, vreg: VReg) -> BTreeSet<(Inst, usize)> {
        self.mentions.of(function, vreg).map(|mention| (mention.inst, mention.index)).collect()
    }

    /// Where `range` is live, cut only at the instructions that define it.
    fn stretches(&self, range: LiveRange<'_>) -> Vec<Stretch> {
        let mut stretches = Vec::<Stretch>::new();
        for segment in range.segments() {
            let definition = self.values[segment.value];
            let inst = definition.inst.filter(|_| definition.point == segment.start);
            let is_block_start = self.indexes.block_start(self.indexes.block_at(segment.start)) == segment.start;
            match stretches.last_mut() {
                Some(last) if is_block_start && last.points.end == segment.start => last.points.end = segment.end,
                _ => stretches.push(Stretch { points: segment.start..segment.end, definition: inst }),
            }
        }
        stretches
    }

    /// A block that `segment` enters with a value from elsewhere, though a predecessor brings another.
    fn lacks_merge(&self, function: &Function, range: LiveRange<'_>, segment: &Segment) -> Option<Block> {
        let indexes = &self.indexes;
        let ranks = indexes.rank_at(segment.start) as usize..=indexes.rank_at(segment.end.previous()) as usize;
        function.layout()[ranks].iter().copied().find(|&block| {
            let start = indexes.block_start(block);
            let brings_another = |&from: &Block| {
                range.at(indexes.block_end(from).previous()).is_none_or(|leaving| leaving.value != segment.value)
            };
            start >= segment.start
                && start != self.values[segment.value].point
                && function.predecessors(block).iter().any(brings_another)
        })
    }
}
