//! A processor's units, cycle by cycle, as straight-line code issues.

use crate::Model;
use crate::model::{Claim, FREE};

#[derive(Default)]
pub(super) struct Clock {
    /// How much of each unit is taken, by cycle and then by unit.
    used: Vec<u8>,
    /// The cycle of the last issue.
    pub(super) now: u32,
    /// When the last result that waits its turn is written, of those issued before this cycle and of all.
    written: [u32; 2],
}

impl Clock {
    pub(super) fn reset(&mut self) {
        self.used.clear();
        (self.now, self.written) = (0, [0; 2]);
    }

    fn free_way<'a>(&self, model: &'a Model, class: usize, cycle: u32, slots: u32) -> Option<&'a [Claim]> {
        let used = |cycle: u32, unit| {
            self.used.get(cycle as usize * model.units.len() + unit).map_or(0, |&used| u32::from(used))
        };
        let is_free = |claims: &&Vec<Claim>| {
            claims.iter().enumerate().all(|(place, claim)| {
                let own = claims[..place]
                    .iter()
                    .filter(|other| (other.unit, other.start) == (claim.unit, claim.start))
                    .count();
                (claim.start..claim.start + claim.cycles)
                    .all(|at| used(cycle + at, claim.unit) + (own as u32) < model.units[claim.unit].1)
            })
        };
        let way = model.classes[class].alternatives.iter().find(is_free);
        way.filter(|_| used(cycle, 0) + slots <= model.issue_width()).map(Vec::as_slice)
    }

    /// The first cycle from `ready` on in which an instruction of `class` finds its units, out of order.
    pub(super) fn first_free(&self, model: &Model, class: usize, ready: u32) -> u32 {
        let slots = model.classes[class].slots;
        (ready..).find(|&cycle| self.free_way(model, class, cycle, slots).is_some()).expect("the future is free")
    }

    /// The same in order. With `may_lead`, it will be put before the slower instructions of the present cycle.
    pub(super) fn first_in_order(&self, model: &Model, class: usize, ready: u32, may_lead: bool) -> u32 {
        let info = &model.classes[class];
        let turn = |written: u32| if info.writes_in_order { written.saturating_sub(info.latency) } else { 0 };
        if may_lead
            && ready.max(turn(self.written[0])) <= self.now
            && self.free_way(model, class, self.now, info.slots).is_some()
        {
            return self.now;
        }
        self.first_free(model, class, ready.max(self.now).max(turn(self.written[1])))
    }

    /// Issues an instruction in a cycle that one of the methods above gave.
    pub(super) fn issue(&mut self, model: &Model, class: usize, cycle: u32) {
        if class == FREE {
            return;
        }
        let (info, units) = (&model.classes[class], model.units.len());
        let claims = self.free_way(model, class, cycle, 0).expect("the cycle is free");
        let end = cycle + claims.iter().map(|claim| claim.start + claim.cycles).max().unwrap_or(1);
        self.used.resize(self.used.len().max(end as usize * units), 0);
        self.used[cycle as usize * units] += info.slots as u8;
        for claim in claims {
            (0..claim.cycles).for_each(|at| self.used[(cycle + claim.start + at) as usize * units + claim.unit] += 1);
        }
        if cycle > self.now {
            (self.now, self.written[0]) = (cycle, self.written[1]);
        }
        if info.writes_in_order {
            self.written[1] = self.written[1].max(cycle + info.latency);
        }
    }
}
