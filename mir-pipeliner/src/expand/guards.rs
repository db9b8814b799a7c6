//! The tests before an unrolled kernel: that enough iterations will run, and that pointers are far enough apart.

use std::collections::BTreeMap;

use mir_core::{Block, Condition, Error};

use super::kernel::Plan;
use super::names::{Names, does_not_encode};
use crate::address::width;
use crate::source::CheckedPair;
use crate::{Schedule, SourceLoop, Sum, Term, Test};

impl SourceLoop {
    /// For each pair of induction variables of which a load passes a store in `schedule`: the least and the greatest
    /// value of the load's minus the store's at which the two could meet.
    pub(crate) fn hazards(&self, schedule: &Schedule) -> BTreeMap<(usize, usize), (i64, i64)> {
        let mut hazards = BTreeMap::new();
        for &CheckedPair { store, load } in &self.checked {
            let pointers = load.induction.zip(store.induction).expect("a checked access has a stride");
            let time = |node: usize| i64::from(schedule.times()[node]);
            // At equal times the older iteration and then the earlier instruction go first, which is the store.
            let furthest = (time(store.node) - time(load.node) - 1).div_euclid(schedule.interval().into());
            let nearest = i64::from(load.node < store.node);
            for distance in [nearest, furthest].into_iter().filter(|_| nearest <= furthest) {
                let equal = store.offset - load.offset - distance * self.inductions[pointers.0].step;
                let (low, high) = (equal - load.size + 1, equal + store.size - 1);
                let range: &mut (i64, i64) = hazards.entry(pointers).or_insert((low, high));
                *range = (range.0.min(low), range.1.max(high));
            }
        }
        hazards
    }
}

impl Names<'_> {
    /// The tests that must all hold, each computed in a block of its own. The first block is that of `entry`.
    pub(super) fn guards(
        &mut self,
        entry: usize,
        plan: &Plan,
        schedule: &Schedule,
    ) -> Result<Vec<(Block, Test)>, Error> {
        let (source, control) = (self.source, self.source.control);
        let (step, bits) = (source.inductions[control.counter.induction].step, control.bits);
        // The counter of the last iteration but one is short of the bound, and the kernel's limit does not wrap.
        let room = ((plan.stages + plan.copies - 3) * step.abs()).max(self.margin(plan).abs());
        if bits < 64 && room >> (bits - 1) != 0 {
            return Err(does_not_encode());
        }
        let first = self.induced(entry, control.counter, 0)?;
        let starts_short = |right| Test { condition: control.before, left: first, right, bits };
        let mut guards = Vec::new();
        match control.bound {
            Term::Imm(bound) => {
                guards.push((self.block(entry), starts_short(self.lessened(bound, room * step.signum())?)))
            }
            Term::Reg(bound) => {
                guards.push((self.block(entry), starts_short(control.bound)));
                let block = self.function.add_block();
                let (left, right) = if step > 0 { (bound, first) } else { (first, bound) };
                let left = self.sum(block, Sum::Difference { left, right, bits })?;
                guards.push((block, Test { condition: Condition::Ugt, left, right: Term::Imm(room), bits }));
            }
        }
        for ((load, store), (low, high)) in source.hazards(schedule) {
            let [load, store] = [load, store].map(|induction| source.inductions[induction].phi);
            let (block, bits) = (self.function.add_block(), width(self.function, source.phis[load].result));
            let apart =
                self.sum(block, Sum::Difference { left: self.initials[load], right: self.initials[store], bits })?;
            let left = self.sum(block, Sum::Increment { left: apart, right: -low, bits })?;
            guards.push((block, Test { condition: Condition::Ugt, left, right: Term::Imm(high - low), bits }));
        }
        Ok(guards)
    }

    /// How far short of the bound the kernel's tested register must be for another whole pass to follow.
    fn margin(&self, plan: &Plan) -> i64 {
        (plan.copies - 1) * self.source.inductions[self.source.control.counter.induction].step - plan.lead
    }

    /// What the kernel compares its counter with, computed in `block`.
    pub(super) fn limit(&mut self, block: Block, plan: &Plan) -> Result<Term, Error> {
        let (margin, bits) = (self.margin(plan), self.source.control.bits);
        match self.source.control.bound {
            Term::Imm(bound) => self.lessened(bound, margin),
            Term::Reg(left) => self.sum(block, Sum::Increment { left, right: -margin, bits }).map(Term::Reg),
        }
    }

    /// `bound - by`, unless that wraps in the order of the loop's comparison.
    fn lessened(&self, bound: i64, by: i64) -> Result<Term, Error> {
        let (control, unused) = (self.source.control, 128 - self.source.control.bits);
        let extend = |number: i128| match control.before.is_signed() {
            true => number << unused >> unused,
            false => ((number as u128) << unused >> unused) as i128,
        };
        let result = extend(bound.into()) - i128::from(by);
        if extend(result) == result { Ok(Term::Imm(result as i64)) } else { Err(Error::input("it runs too few times")) }
    }
}
