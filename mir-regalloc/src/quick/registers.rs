//! Which value each register holds, and until when it is needed.
//!
//! Nothing is ever released. A register is free once the time has passed its holder's last read.

use mir_core::{PReg, RegisterFile, Unit, UnitSet, VReg};

use super::Time;
use crate::candidates::Candidate;

/// As many as a [`UnitSet`] can hold.
pub(super) const MAX_UNITS: usize = 256;

/// A register, with what spares a look into the register file unless it is a tuple.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Home {
    pub(super) register: PReg,
    pub(super) first_unit: Unit,
    is_tuple: bool,
}

impl Home {
    #[inline]
    pub(super) fn of(candidate: &Candidate) -> Self {
        Self { register: candidate.register, first_unit: candidate.first_unit, is_tuple: candidate.is_tuple }
    }

    /// Whether `holds` is true of each of its units.
    #[inline(always)]
    fn all(self, file: &RegisterFile, holds: impl Fn(Unit) -> bool) -> bool {
        holds(self.first_unit) && (!self.is_tuple || file.units(self.register).iter().all(|&unit| holds(unit)))
    }

    #[inline(always)]
    fn for_each(self, file: &RegisterFile, mut visit: impl FnMut(Unit)) {
        if self.is_tuple { file.units(self.register).iter().copied().for_each(visit) } else { visit(self.first_unit) }
    }
}

#[derive(Clone, Copy, Default)]
struct UnitState {
    holder: Option<VReg>,
    /// Up to and including this time an instruction needs it, so it cannot be taken. 0 if it was never used.
    locked_until: Time,
    /// Up to and including this time, which is no earlier, taking it is likely to cost a reload.
    wanted_until: Time,
}

pub(super) struct Registers {
    units: [UnitState; MAX_UNITS],
    /// At least the units that have a holder.
    held: UnitSet,
}

impl Default for Registers {
    fn default() -> Self {
        Self { units: [UnitState::default(); MAX_UNITS], held: UnitSet::EMPTY }
    }
}

impl Registers {
    pub(super) fn reset(&mut self, file: &RegisterFile) {
        self.units[..file.unit_count()].fill(UnitState::default());
        self.held = UnitSet::EMPTY;
    }

    #[inline(always)]
    pub(super) fn holds(&self, file: &RegisterFile, home: Home, value: VReg) -> bool {
        home.all(file, |unit| self.units[unit.index()].holder == Some(value))
    }

    /// Whether `home` can be taken at `time` from no value that is still wanted.
    #[inline(always)]
    pub(super) fn is_free(&self, file: &RegisterFile, home: Home, time: Time) -> bool {
        home.all(file, |unit| self.units[unit.index()].wanted_until < time)
    }

    /// The last time at which an instruction needs `home`; 0 if none has yet.
    #[inline]
    pub(super) fn locked_until(&self, file: &RegisterFile, home: Home) -> Time {
        let mut latest = 0;
        home.for_each(file, |unit| latest = latest.max(self.units[unit.index()].locked_until));
        latest
    }

    /// Keeps `home` for its holder up to and including `time`.
    #[inline(always)]
    pub(super) fn lock(&mut self, file: &RegisterFile, home: Home, time: Time) {
        home.for_each(file, |unit| self.units[unit.index()].lock(time));
    }

    /// Makes `value` the holder of `home`, whose last holder thereby loses it.
    #[inline(always)]
    pub(super) fn give(&mut self, file: &RegisterFile, home: Home, value: VReg, locked_until: Time, last_read: Time) {
        let state = UnitState { holder: Some(value), locked_until, wanted_until: locked_until.max(last_read) };
        home.for_each(file, |unit| {
            self.units[unit.index()] = state;
            self.held.insert(unit);
        });
    }

    /// Keeps `unit` for the code itself up to and including `time`.
    #[inline]
    pub(super) fn reserve(&mut self, unit: Unit, time: Time) {
        self.units[unit.index()].vacate();
        self.units[unit.index()].lock(time);
    }

    /// Takes from their holders those of `units` that `keeps` refuses.
    #[inline]
    pub(super) fn retain(&mut self, units: UnitSet, mut keeps: impl FnMut(&Self, Unit, VReg) -> bool) {
        (self.held & units).iter().for_each(|unit| {
            if !self.units[unit.index()].holder.is_some_and(|holder| keeps(self, unit, holder)) {
                self.units[unit.index()].vacate();
                self.held.remove(unit);
            }
        });
    }
}

impl UnitState {
    #[inline(always)]
    fn lock(&mut self, time: Time) {
        self.locked_until = self.locked_until.max(time);
        self.wanted_until = self.wanted_until.max(time);
    }

    #[inline(always)]
    fn vacate(&mut self) {
        self.holder = None;
        self.wanted_until = self.locked_until;
    }
}
