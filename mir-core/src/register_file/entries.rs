//! What a register file says of one register, one class and one clobber set.

use fixedbitset::FixedBitSet;
use smallvec::SmallVec;

use crate::{LaneMask, PReg, SubReg, Unit, UnitSet};

/// One physical register.
#[derive(Clone, Debug)]
pub struct RegisterInfo {
    pub(super) name: String,
    pub(super) units: SmallVec<[Unit; 8]>,
    pub(super) unit_set: UnitSet,
    pub(super) parts: Vec<Part>,
}

/// A register that is a run of the lanes of a tuple.
#[derive(Clone, Copy, Debug)]
pub(super) struct Part {
    pub(super) sub: SubReg,
    pub(super) register: PReg,
}

impl RegisterInfo {
    /// Its name in the text form, without the `$`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its units, in the order of its lanes.
    #[inline]
    pub fn units(&self) -> &[Unit] {
        &self.units
    }
}

/// One register class.
///
/// Class B is a subclass of A when all of B's registers are A's and B's values are at least as wide. So a target may
/// have a 32-bit and a 64-bit class over the same registers, and a 64-bit value is accepted where 32 bits are read.
#[derive(Clone, Debug)]
pub struct ClassInfo {
    pub(super) name: String,
    pub(super) order: Vec<PReg>,
    pub(super) members: FixedBitSet,
    pub(super) units: UnitSet,
    pub(super) bytes: u32,
    pub(super) lanes: u32,
}

impl ClassInfo {
    /// Its name in the text form.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its registers, in the order in which an allocator tries them. Reserved ones are listed too.
    #[inline]
    pub fn registers(&self) -> &[PReg] {
        &self.order
    }

    /// Whether `register` is in the class.
    #[inline]
    pub fn contains(&self, register: PReg) -> bool {
        self.members.contains(register.index())
    }

    /// The units of all its registers.
    #[inline]
    pub fn units(&self) -> UnitSet {
        self.units
    }

    /// The size of a value, which a copy or a spill preserves.
    #[inline]
    pub fn bytes(&self) -> u32 {
        self.bytes
    }

    /// The alignment of a spill slot.
    pub fn spill_align(&self) -> u32 {
        (self.bytes / self.lanes).next_power_of_two().min(16)
    }

    /// The number of lanes: 1, unless its registers are tuples.
    #[inline]
    pub fn lane_count(&self) -> u32 {
        self.lanes
    }

    /// All lanes of a value.
    #[inline]
    pub fn lanes(&self) -> LaneMask {
        LaneMask::first(self.lanes)
    }

    pub(super) fn is_subclass_of(&self, other: &Self) -> bool {
        self.bytes >= other.bytes && self.members.is_subset(&other.members)
    }
}

/// What a call overwrites.
#[derive(Clone, Debug)]
pub struct Clobbers {
    pub(super) name: String,
    pub(super) whole: UnitSet,
    pub(super) whole_or_part: UnitSet,
    pub(super) kept_bytes: u32,
}

impl Clobbers {
    /// Its name in the text form.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The units in which a value of `class` does not survive.
    #[inline]
    pub fn for_class(&self, class: &ClassInfo) -> UnitSet {
        if class.bytes > self.kept_bytes * class.lanes { self.whole_or_part } else { self.whole }
    }

    /// How many low bytes survive in a unit that is overwritten only in part.
    #[inline]
    pub fn kept_bytes(&self) -> u32 {
        self.kept_bytes
    }

    /// The units of which nothing survives.
    #[inline]
    pub fn whole(&self) -> UnitSet {
        self.whole
    }

    /// The units of which not everything survives.
    #[inline]
    pub fn whole_or_part(&self) -> UnitSet {
        self.whole_or_part
    }
}
