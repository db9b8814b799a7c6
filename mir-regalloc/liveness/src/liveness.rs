//! The analysis and its queries. `sweep` computes it, and `edit` keeps it current.

use mir_core::{ClobberSet, IdMap, Unit, UnitSet, VReg};

use crate::build::{Builder, ReadOrWrite};
use crate::indexes::Translation;
use crate::range::{Pool, PoolSlice};
use crate::sweep::SimpleRange;
use crate::units::Units;
use crate::{Definition, LiveRange, Mentions, SlotIndex, SlotIndexes, ValueNumber};

/// The live intervals of a selected function without phis.
///
/// An input is live up to its instruction's register point, or to the early point if that instruction clobbers the
/// same register early. A result starts at the register or early point, and ends at the dead point if nothing reads
/// it. An undefined input is not read, so a register's range may be empty.
///
/// In the range of a whole tuple, a write to a part reads the old value, unless it is marked undefined, and makes a
/// new one. Each lane has its own range too, which such a write to other lanes leaves alone.
#[derive(Clone, Default)]
pub struct Liveness {
    pub(crate) indexes: SlotIndexes,
    pub(crate) values: IdMap<ValueNumber, Definition>,
    pub(crate) pool: Pool,
    pub(crate) intervals: IdMap<VReg, Interval>,
    pub(crate) lanes: Vec<PoolSlice>,
    pub(crate) units: Units,
    pub(crate) clobbers: Vec<Clobber>,
    pub(crate) mentions: Mentions,
    pub(crate) translation: Translation,
    pub(crate) builder: Builder,
    pub(crate) accesses: Vec<ReadOrWrite>,
    pub(crate) simple_ranges: IdMap<VReg, SimpleRange>,
}

/// A clobber operand, such as a call has. It hits a segment that starts before its point and ends after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Clobber {
    /// The register point of its instruction.
    pub point: SlotIndex,
    /// What it overwrites.
    pub set: ClobberSet,
}

/// The live interval of a virtual register: the range of the whole, and for a tuple one for each lane.
#[derive(Clone, Copy, Default)]
pub(crate) struct Interval {
    pub(crate) whole: PoolSlice,
    /// The index of its first lane in [`Liveness::lanes`].
    pub(crate) first_lane: u32,
    /// 0 unless it is a tuple.
    pub(crate) lane_count: u32,
}

impl Liveness {
    /// The numbering of instructions and blocks.
    #[inline]
    pub fn indexes(&self) -> &SlotIndexes {
        &self.indexes
    }

    /// The operands that name each virtual register.
    #[inline]
    pub fn mentions(&self) -> &Mentions {
        &self.mentions
    }

    /// Where `vreg` is live.
    #[inline]
    pub fn range(&self, vreg: VReg) -> LiveRange<'_> {
        self.intervals.get(vreg).map_or(LiveRange { segments: &[] }, |interval| self.pool.get(interval.whole))
    }

    /// Where one lane of `vreg` is live. A register that is not a tuple has lane 0 only.
    ///
    /// A lane that is read though never written is live from the partial write that left it undefined.
    #[inline(always)]
    pub fn lane(&self, vreg: VReg, lane: u32) -> LiveRange<'_> {
        match self.intervals.get(vreg) {
            Some(interval) if lane < interval.lane_count => {
                self.pool.get(self.lanes[(interval.first_lane + lane) as usize])
            }
            _ => self.range(vreg),
        }
    }

    /// Where the code names `unit` as holding a value. Calls' clobbers are apart, in [`Self::clobbers`].
    #[inline]
    pub fn unit(&self, unit: Unit) -> LiveRange<'_> {
        LiveRange { segments: &self.units.segments_for_unit[unit] }
    }

    /// The units that have ranges: those that are in a class and not reserved.
    #[inline]
    pub fn tracked_units(&self) -> UnitSet {
        self.units.tracked
    }

    /// Those of them whose ranges may not be empty.
    #[inline]
    pub fn named_units(&self) -> UnitSet {
        self.units.named
    }

    /// All clobber operands, ascending.
    #[inline]
    pub fn clobbers(&self) -> &[Clobber] {
        &self.clobbers
    }

    /// Where `value` is made.
    #[inline]
    pub fn definition(&self, value: ValueNumber) -> Definition {
        self.values[value]
    }

    /// One more than the greatest index of a value.
    #[inline]
    pub fn value_count(&self) -> usize {
        self.values.len()
    }
}
