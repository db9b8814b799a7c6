//! The tests before an unrolled kernel: that enough iterations will run, and that pointers are far enough apart.
//!
//! Take `q[i] = p[i] * k` with 8-byte elements, in a schedule that runs each store after the loads of the next two
//! iterations. The result is wrong only if one of those loads reads what the store was to write:
//!
//! ```text
//! load i+1 meets store i:   p - q in -15 ..=  -1
//! load i+2 meets store i:   p - q in -23 ..=  -9        guard: (p - q + 23) > 22, unsigned
//! ```
//!
//! Both pointers have the same stride, so their difference never changes and one test on entry covers the loop. Every
//! other distance passes, 0 included, so a loop that works in place keeps the kernel.

use std::collections::BTreeMap;

use mir_core::{Block, Condition};

use super::kernel::Plan;
use super::names::{Names, does_not_encode};
use crate::address::width;
use crate::source::CheckedPair;
use crate::{Declined, Schedule, SourceLoop, Sum, Term, Test};

/// The induction variables through which a load and a store go.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Pointers {
    load: usize,
    store: usize,
}

/// The least and the greatest value of a load's pointer minus a store's at which the schedule would be wrong.
#[derive(Clone, Copy)]
pub(crate) struct Hazard {
    low: i64,
    high: i64,
}

/// A test that must hold for the kernel to run, and the block that ends with it.
#[derive(Clone, Copy)]
pub(super) struct Guard {
    pub(super) block: Block,
    pub(super) test: Test,
}

impl SourceLoop {
    /// The hazard of each pair of pointers of which a load passes a store in `schedule`.
    pub(crate) fn hazards(&self, schedule: &Schedule) -> BTreeMap<Pointers, Hazard> {
        let mut hazards = BTreeMap::new();
        for &CheckedPair { store, load } in &self.checked {
            let pointers = Pointers {
                load: load.induction.expect("a checked access has a stride"),
                store: store.induction.expect("a checked access has a stride"),
            };
            // The store is passed by the loads of these iterations after its own. At equal times the older iteration
            // and then the earlier instruction go first, which is the store.
            let time = |node: usize| i64::from(schedule.times()[node]);
            let nearest = i64::from(load.node < store.node);
            let furthest = (time(store.node) - time(load.node) - 1).div_euclid(schedule.interval().into());
            if nearest > furthest {
                continue;
            }
            // The hazards of the iterations between lie between those of the two ends.
            for distance in [nearest, furthest] {
                let same_address = store.offset - load.offset - distance * self.inductions[pointers.load].step;
                let low = same_address - load.size + 1;
                let high = same_address + store.size - 1;
                let hazard = hazards.entry(pointers).or_insert(Hazard { low, high });
                hazard.low = hazard.low.min(low);
                hazard.high = hazard.high.max(high);
            }
        }
        hazards
    }
}

impl Names<'_> {
    /// The guards, in the order in which they run. The first is in the block of `entry`.
    pub(super) fn guards(&mut self, entry: usize, plan: &Plan, schedule: &Schedule) -> Result<Vec<Guard>, Declined> {
        Ok([self.count_guards(entry, plan)?, self.overlap_guards(schedule)?].concat())
    }

    /// The guards that compare pointers, each in a new block.
    pub(super) fn overlap_guards(&mut self, schedule: &Schedule) -> Result<Vec<Guard>, Declined> {
        let mut guards = Vec::new();
        let source = self.source;
        for (pointers, Hazard { low, high }) in source.hazards(schedule) {
            let load = source.inductions[pointers.load].phi;
            let store = source.inductions[pointers.store].phi;
            let block = self.function.add_block();
            let bits = width(self.function, source.phis[load].result);
            let difference = Sum::Difference { left: self.initials[load], right: self.initials[store], bits };
            let apart = self.sum(block, difference)?;
            // A distance below `low` wraps round to a large number, so one comparison excludes the whole range.
            let left = self.sum(block, Sum::Increment { left: apart, right: -low, bits })?;
            let test = Test { condition: Condition::Ugt, left, right: Term::Imm(high - low), bits };
            guards.push(Guard { block, test });
        }
        Ok(guards)
    }

    /// The guards that the loop has iterations enough for the prolog and one pass, which start `stages - 1 + copies`.
    fn count_guards(&mut self, entry: usize, plan: &Plan) -> Result<Vec<Guard>, Declined> {
        let exit_test = self.source.exit_test();
        let (step, bits) = (self.source.counter_step(), exit_test.bits);
        // The last of those iterations runs if the counter of the one before is still short of the bound. The room is
        // also at least the margin, so that the kernel's limit does not wrap.
        let last_but_one = plan.stages + plan.copies - 3;
        let room = (last_but_one * step.abs()).max(self.margin(plan).abs());
        if bits < 64 && room >> (bits - 1) != 0 {
            return Err(does_not_encode());
        }
        let first = self.derived(entry, exit_test.counter, 0)?;
        let entry = self.block(entry);
        let starts_short_of =
            |right| Guard { block: entry, test: Test { condition: exit_test.is_short, left: first, right, bits } };
        match exit_test.bound {
            Term::Imm(bound) => Ok(vec![starts_short_of(self.lessened(bound, room * step.signum())?)]),
            // `bound - room` might wrap. The distance to the bound cannot, once the first guard has held.
            Term::Reg(bound) => {
                let block = self.function.add_block();
                let (left, right) = if step > 0 { (bound, first) } else { (first, bound) };
                let distance = self.sum(block, Sum::Difference { left, right, bits })?;
                let test = Test { condition: Condition::Ugt, left: distance, right: Term::Imm(room), bits };
                Ok(vec![starts_short_of(exit_test.bound), Guard { block, test }])
            }
        }
    }

    /// How far short of the bound the kernel's tested register must be for another whole pass to follow.
    fn margin(&self, plan: &Plan) -> i64 {
        (plan.copies - 1) * self.source.counter_step() - plan.lead
    }

    /// What the kernel compares its counter with, computed in `block`.
    pub(super) fn limit(&mut self, block: Block, plan: &Plan) -> Result<Term, Declined> {
        let (margin, bits) = (self.margin(plan), self.source.exit_test().bits);
        match self.source.exit_test().bound {
            Term::Imm(bound) => self.lessened(bound, margin),
            Term::Reg(left) => self.sum(block, Sum::Increment { left, right: -margin, bits }).map(Term::Reg),
        }
    }

    /// `bound - by`, unless that wraps in the width and the signedness of the loop's comparison.
    fn lessened(&self, bound: i64, by: i64) -> Result<Term, Declined> {
        let exit_test = self.source.exit_test();
        let unused_bits = 128 - exit_test.bits;
        let extend = |number: i128| match exit_test.is_short.is_signed() {
            true => number << unused_bits >> unused_bits,
            false => ((number as u128) << unused_bits >> unused_bits) as i128,
        };
        let result = extend(bound.into()) - i128::from(by);
        if extend(result) != result {
            return Err(Declined::because("it runs too few times"));
        }
        Ok(Term::Imm(result as i64))
    }
}
