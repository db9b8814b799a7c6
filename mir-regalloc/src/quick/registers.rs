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
    /// Gives `units` to `value`, which the instruction at hand names.
    #[inline]
    pub(super) fn hold(&mut self, units: &[Unit], value: VReg) {
        for &unit in units {
            self.taken.insert(unit);
            self.tenants[unit.index()] = (value, self.time);
        }
    }

    #[inline]
    pub(super) fn release(&mut self, units: &[Unit]) {
        units.iter().for_each(|&unit| self.taken.remove(unit));
    }

    #[inline]
    pub(super) fn tenant(&self, unit: Unit) -> Option<VReg> {
        self.taken.contains(unit).then(|| self.tenants[unit.index()].0)
    }

    /// How many instructions ago a tenant of `units` was last named.
    pub(super) fn age(&self, units: &[Unit]) -> u32 {
        let taken = units.iter().filter(|&&unit| self.taken.contains(unit));
        taken.map(|unit| self.time - self.tenants[unit.index()].1).min().unwrap_or(u32::MAX)
    }
}
