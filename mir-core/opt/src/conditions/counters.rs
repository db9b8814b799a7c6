//! Facts about the counters of a loop, by induction: they hold on entry, and each iteration keeps them.

use mir_core::{Block, Dominators, Function, InstFlags, Module, VReg};

use super::query::DEPTH;
use super::relation::Relation;
use super::{Facts, is_tracked};
use crate::flow::edges::Branch;
use crate::loops::counter::{Counter, ExitTest};

/// So many phis of a header are looked at.
const MAX_COUNTERS: usize = 8;

/// Whether `value` is computed before the loop that `header` heads.
pub(super) fn is_computed_before(function: &Function, dominators: &Dominators, value: VReg, header: Block) -> bool {
    match function.definition(value).map(|inst| function.block_of(inst)) {
        Some(block) => block != header && dominators.dominates(block, header),
        None => function.constant(value) != Some(mir_core::Constant::Undef),
    }
}

/// The two orders in which a counter stands to a bound that it nears one step at a time.
pub(super) fn orders_toward(step: Option<i64>) -> Option<[Relation; 2]> {
    match step? {
        1 => Some([Relation::LESS, Relation::BELOW]),
        -1 => Some([Relation::GREATER, Relation::ABOVE]),
        _ => None,
    }
}

impl Facts {
    /// Learns that `counter` stays on one side of its start, if it does not wrap.
    fn assume_direction(&mut self, function: &Function, counter: Counter) {
        let flags = function.flags(counter.sum);
        let mut relation = Relation::ANY;
        if flags.contains(InstFlags::NO_UNSIGNED_WRAP) {
            relation = Relation::ABOVE.or_equal();
        }
        if let Some(step) = function.int(counter.step).filter(|_| flags.contains(InstFlags::NO_SIGNED_WRAP)) {
            relation = relation & if step < 0 { Relation::LESS } else { Relation::GREATER }.or_equal();
        }
        if relation != Relation::ANY {
            self.add(counter.value, relation, Some(counter.start));
        }
    }

    /// Learns how `counter` relates to the bound of `test`, which every iteration passes before the next begins.
    fn assume_bound(&mut self, function: &Function, module: &Module, counter: Counter, test: ExitTest) {
        let at_start = self.about(function, module).relation(counter.start, test.bound, DEPTH);
        let to_go_on = Relation::of(test.condition);
        let mut relation = if test.is_after_step { at_start | to_go_on } else { Relation::ANY };
        // A counter that stops when it meets the bound never gets past it.
        if to_go_on.implies(Relation::UNEQUAL) {
            for order in orders_toward(function.int(counter.step)).into_iter().flatten() {
                let kept = if test.is_after_step { order } else { order.or_equal() };
                if at_start.implies(kept) {
                    relation = relation & kept;
                }
            }
        }
        if relation != Relation::ANY {
            self.add(counter.value, relation, Some(test.bound));
        }
    }

    /// Learns what holds of the counters of the loop that `header` heads, to which only `latch` leads back.
    pub(super) fn assume_counters(
        &mut self,
        function: &Function,
        module: &Module,
        dominators: &Dominators,
        header: Block,
        latch: Block,
    ) {
        let leads_on =
            |target: &Block| function.predecessors(*target).len() == 1 && dominators.dominates(*target, latch);
        let at_bottom = Branch::ending(function, latch).map(|branch| (branch, header));
        let at_top = Branch::ending(function, header)
            .and_then(|branch| Some((branch, [branch.then, branch.otherwise].into_iter().find(leads_on)?)));
        for phi in function.phis(header).take(MAX_COUNTERS) {
            let Some(counter) = Counter::of(function, phi, latch) else { continue };
            if !is_tracked(function.ty(counter.value)) {
                continue;
            }
            self.assume_direction(function, counter);
            for (branch, onward) in at_bottom.into_iter().chain(at_top) {
                if let Some(test) = ExitTest::of(function, branch, onward, counter)
                    && is_computed_before(function, dominators, test.bound, header)
                {
                    self.assume_bound(function, module, counter, test);
                }
            }
        }
    }
}
