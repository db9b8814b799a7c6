//! Which value each register holds at the walk's position.

use mir_core::{Unit, UnitSet, VReg};

#[derive(Clone, Copy)]
struct Occupant {
    value: VReg,
    /// The time at which an instruction last named it.
    named_at: u32,
}

/// As many as a [`UnitSet`] can hold.
const MAX_UNITS: usize = 256;

pub(super) struct Registers {
    /// The units that the code itself names as live.
    pub(super) fixed: UnitSet,
    /// The units that values hold.
    pub(super) taken: UnitSet,
    /// Meaningful only for the taken units.
    occupants: [Occupant; MAX_UNITS],
    /// Counts the instructions walked.
    pub(super) time: u32,
}

impl Default for Registers {
    fn default() -> Self {
        Self {
            fixed: UnitSet::EMPTY,
            taken: UnitSet::EMPTY,
            occupants: [Occupant { value: VReg::new(0), named_at: 0 }; MAX_UNITS],
            time: 0,
        }
    }
}

impl Registers {
    /// Gives `units` to `value`, which the instruction at hand names.
    #[inline]
    pub(super) fn hold(&mut self, units: &[Unit], value: VReg) {
        for &unit in units {
            self.taken.insert(unit);
            self.occupants[unit.index()] = Occupant { value, named_at: self.time };
        }
    }

    #[inline]
    pub(super) fn release(&mut self, units: &[Unit]) {
        units.iter().for_each(|&unit| self.taken.remove(unit));
    }

    #[inline]
    pub(super) fn occupant(&self, unit: Unit) -> Option<VReg> {
        self.taken.contains(unit).then(|| self.occupants[unit.index()].value)
    }

    /// How many instructions ago an occupant of `units` was last named.
    pub(super) fn age(&self, units: &[Unit]) -> u32 {
        let taken = units.iter().filter(|&&unit| self.taken.contains(unit));
        taken.map(|unit| self.time - self.occupants[unit.index()].named_at).min().unwrap_or(u32::MAX)
    }
}
