//! Which value each register holds at the walk's place.

use mir_core::{Unit, UnitSet, VReg};

pub(super) struct Registers {
    /// The units that the code itself names as live.
    pub(super) fixed: UnitSet,
    /// The units that values hold.
    pub(super) taken: UnitSet,
    /// For each taken unit, its value and the time at which an instruction last named it.
    tenants: [(VReg, u32); 256],
    /// Counts the instructions walked.
    pub(super) time: u32,
}

impl Default for Registers {
    fn default() -> Self {
        Self { fixed: UnitSet::EMPTY, taken: UnitSet::EMPTY, tenants: [(VReg::new(0), 0); 256], time: 0 }
    }
}

impl Registers {
    /// Gives `unit` to `value`, which the instruction at hand names.
    #[inline]
    pub(super) fn hold(&mut self, unit: Unit, value: VReg) {
        self.taken.insert(unit);
        self.tenants[unit.index()] = (value, self.time);
    }

    #[inline]
    pub(super) fn tenant(&self, unit: Unit) -> VReg {
        self.tenants[unit.index()].0
    }

    /// How many instructions ago the tenant of `unit` was named.
    #[inline]
    pub(super) fn age(&self, unit: Unit) -> u32 {
        self.time - self.tenants[unit.index()].1
    }
}
