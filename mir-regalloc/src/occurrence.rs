//! What one step does with one value, and what that costs if the value is on the stack.

use bitflags::bitflags;
use mir_core::{PReg, SubReg};

use crate::numbering::Point;

bitflags! {
    /// What an occurrence does with its value.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Role: u8 {
        const READS = 1;
        const WRITES = 1 << 1;
        /// An early clobber: it is written before the inputs are read.
        const EARLY = 1 << 2;
        /// An operand of a statepoint, for which a slot is as good as a register.
        const ANYWHERE = 1 << 3;
        /// The side of a split copy at which an interval starts.
        const ENTERS = 1 << 4;
        /// The side of a split copy at which an interval ends.
        const LEAVES = 1 << 5;
        /// A definition that is dropped if its interval is on the stack, as it is run again where it is needed.
        const REMATERIALISED = 1 << 6;
        const SPLIT_COPY = Self::ENTERS.bits() | Self::LEAVES.bits();
    }
}

/// The other side of a copy or a split copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Partner {
    None,
    /// A physical register that the code names.
    Fixed(PReg),
    /// The occurrence with that id.
    Occurrence(u32),
}

/// All that one step does with one value, or one side of a split copy.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Occurrence {
    /// Stays the same in the copies that child intervals hold.
    pub(crate) id: u32,
    /// The first point of its step; for the leaving side of a split copy, the last point before the gap.
    pub(crate) point: Point,
    pub(crate) frequency: f32,
    pub(crate) partner: Partner,
    pub(crate) role: Role,
    /// The part of this value that a copy moves.
    pub(crate) own_part: SubReg,
    /// The part of the partner that it moves.
    pub(crate) partner_part: SubReg,
}

/// The share of a memory access that is charged to an occurrence which may well need none: a statepoint's operand, a
/// split copy whose other side may be spilled too, or a definition that can be rematerialised.
const UNCERTAIN_ACCESS: f32 = 0.5;

impl Occurrence {
    /// One that belongs to no step yet.
    pub(crate) const UNUSED: Self = Self {
        id: 0,
        point: 0,
        frequency: 0.0,
        partner: Partner::None,
        role: Role::empty(),
        own_part: SubReg::WHOLE,
        partner_part: SubReg::WHOLE,
    };

    #[inline]
    pub(crate) fn is_split_copy(&self) -> bool {
        self.role.intersects(Role::SPLIT_COPY)
    }

    /// How often memory is accessed for it if its interval is on the stack.
    #[inline]
    pub(crate) fn spill_cost(&self) -> f32 {
        if self.role.contains(Role::READS | Role::WRITES) && !self.role.contains(Role::ANYWHERE) {
            // A reload and a spill.
            2.0 * self.frequency
        } else if self.role.intersects(Role::ANYWHERE | Role::SPLIT_COPY | Role::REMATERIALISED) {
            UNCERTAIN_ACCESS * self.frequency
        } else {
            self.frequency
        }
    }
}
