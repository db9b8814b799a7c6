//! A processor's units, cycle by cycle, as straight-line code issues: a reservation table that does not wrap.
//!
//! Some cores write results in program order. There, a quick instruction behind a slow one waits until it would not
//! finish first. The clock keeps the cycle of the last such write to model that.

use crate::Model;
use crate::model::{Claim, Class, FREE};

/// The cells by which the table grows at once.
const GROWTH: usize = 256;

#[derive(Default)]
pub(super) struct Clock {
    /// How much of each unit is taken, by cycle and then by unit.
    used: Vec<u8>,
    /// The cycle of the last issue.
    pub(super) now: u32,
    /// When the last result that waits its turn is written.
    last_write: u32,
    /// The same for the instructions that issued before the present cycle.
    last_write_of_earlier: u32,
}

impl Clock {
    pub(super) fn reset(&mut self) {
        self.used.clear();
        self.now = 0;
        self.last_write = 0;
        self.last_write_of_earlier = 0;
    }

    /// Whether `claims` fit if they start in the cycle whose cells begin at `row`.
    #[inline]
    fn are_free(&self, claims: &[Claim], row: usize, units: usize) -> bool {
        for claim in claims {
            for cycle in claim.start..claim.start + claim.cycles {
                let used = self.used.get(row + cycle as usize * units + claim.unit);
                if used.is_some_and(|&used| u32::from(used) >= claim.room) {
                    return false;
                }
            }
        }
        true
    }

    #[inline]
    fn is_free(&self, model: &Model, class: &Class, cycle: u32) -> bool {
        let row = cycle as usize * model.units.len();
        let Some(&slots) = self.used.get(row) else { return true };
        u32::from(slots) + class.slots <= model.issue_width()
            && (slots == 0 || !class.leads)
            && class.alternatives.iter().any(|claims| self.are_free(claims, row, model.units.len()))
    }

    /// The first cycle from `ready` on in which an instruction of `class` finds its units, out of order.
    #[inline]
    pub(super) fn first_free(&self, model: &Model, class: usize, mut ready: u32) -> u32 {
        while !self.is_free(model, &model.classes[class], ready) {
            ready += 1;
        }
        ready
    }

    /// The same in order. With `may_lead`, it will be put before the slower instructions of the present cycle.
    #[inline]
    pub(super) fn first_in_order(&self, model: &Model, class: usize, ready: u32, may_lead: bool) -> u32 {
        let info = &model.classes[class];
        // The first cycle in which it can issue and not write before that.
        let turn = |written: u32| if info.writes_in_order { written.saturating_sub(info.latency) } else { 0 };
        if may_lead && ready.max(turn(self.last_write_of_earlier)) <= self.now && self.is_free(model, info, self.now) {
            return self.now;
        }
        self.first_free(model, class, ready.max(self.now).max(turn(self.last_write)))
    }

    #[inline]
    fn cell(&mut self, index: usize) -> &mut u8 {
        if index >= self.used.len() {
            self.used.resize(index + GROWTH, 0);
        }
        &mut self.used[index]
    }

    /// Issues an instruction in a cycle that one of the methods above gave.
    pub(super) fn issue(&mut self, model: &Model, class: usize, cycle: u32) {
        if class == FREE {
            return;
        }
        let (info, units) = (&model.classes[class], model.units.len());
        let row = cycle as usize * units;
        let claims = match &info.alternatives[..] {
            [only] => only,
            ways => ways.iter().find(|claims| self.are_free(claims, row, units)).expect("the cycle is free"),
        };
        *self.cell(row) += info.slots as u8;
        for claim in claims {
            for cycle in claim.start..claim.start + claim.cycles {
                *self.cell(row + cycle as usize * units + claim.unit) += 1;
            }
        }
        if cycle > self.now {
            self.now = cycle;
            self.last_write_of_earlier = self.last_write;
        }
        if info.writes_in_order {
            self.last_write = self.last_write.max(cycle + info.latency);
        }
        // Nothing of its cycle can be put before it.
        if info.leads {
            self.last_write_of_earlier = self.last_write;
        }
    }
}
