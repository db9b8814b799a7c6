//! A table of the units that are taken in each cycle of a run. That of a loop wraps round.

use crate::Model;
use crate::model::{Claim, ISSUE_SLOTS};

pub(super) struct Reservations<'a> {
    model: &'a Model,
    /// The number of cycles after which the rows repeat.
    period: u32,
    /// How much of each unit is taken, by row and then by unit.
    used: Vec<u32>,
}

impl<'a> Reservations<'a> {
    pub(super) fn straight(model: &'a Model) -> Self {
        Self::repeating(model, u32::MAX)
    }

    pub(super) fn repeating(model: &'a Model, period: u32) -> Self {
        Self { model, period, used: Vec::new() }
    }

    /// Takes the units for an operation of `class` that issues in `cycle`, if some way of running it is free.
    pub(super) fn take(&mut self, class: usize, cycle: u32) -> bool {
        let class = &self.model.classes[class];
        class.alternatives.iter().any(|claims| {
            let fits = self.add(class.slots, claims, cycle);
            if !fits {
                self.cells(class.slots, claims, cycle).for_each(|cell| self.used[cell] -= 1);
            }
            fits
        })
    }

    /// Enters an operation whose way of running is not known, as if it took all of them.
    pub(super) fn take_every_way(&mut self, class: usize, cycle: u32) {
        let class = &self.model.classes[class];
        self.add(class.slots, &class.alternatives.concat(), cycle);
    }

    /// Takes those slots and claims whether they are free or not, and returns whether they were.
    fn add(&mut self, slots: u32, claims: &[Claim], cycle: u32) -> bool {
        let units = &self.model.units;
        let mut fits = true;
        for cell in self.cells(slots, claims, cycle) {
            if cell >= self.used.len() {
                self.used.resize(cell + 1, 0);
            }
            self.used[cell] += 1;
            fits &= self.used[cell] <= units[cell % units.len()].count;
        }
        fits
    }

    /// The places in `used` that those slots and claims take, each as often as it is taken.
    fn cells<'c>(&self, slots: u32, claims: &'c [Claim], cycle: u32) -> impl Iterator<Item = usize> + use<'c> {
        let (period, units) = (self.period, self.model.units.len());
        let cell = move |unit: usize, delay: u32| ((cycle + delay) % period) as usize * units + unit;
        let held = claims
            .iter()
            .flat_map(move |claim| (claim.start..claim.start + claim.cycles).map(move |delay| cell(claim.unit, delay)));
        std::iter::repeat_n(cell(ISSUE_SLOTS, 0), slots as usize).chain(held)
    }
}
