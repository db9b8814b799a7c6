//! The counters of a loop, and the tests that end it by them.

use mir_core::{Block, Condition, Constant, Function, Inst, Opcode, VReg};

use crate::flow::edges::Branch;

/// `value = phi(start, next)` with `next = value + step`. The step need not be invariant.
#[derive(Clone, Copy)]
pub(crate) struct Counter {
    pub(crate) value: VReg,
    pub(crate) start: VReg,
    pub(crate) step: VReg,
    pub(crate) next: VReg,
    pub(crate) sum: Inst,
}

impl Counter {
    /// `phi` as a counter, if it has one input from `latch` and one other.
    pub(crate) fn of(function: &Function, phi: Inst, latch: Block) -> Option<Self> {
        let mut inputs = function.phi_inputs(phi);
        let (start, next) = match (inputs.next()?, inputs.next()?, inputs.next()) {
            ((start, _), (next, from), None) | ((next, from), (start, _), None) if from == latch => (start, next),
            _ => return None,
        };
        let (value, sum) = (function.value(phi, 0), function.defined_by(next, Opcode::G_ADD)?);
        let step = match [function.value(sum, 1), function.value(sum, 2)] {
            [own, step] | [step, own] if own == value => step,
            _ => return None,
        };
        let is_sound = function.ty(value).is_int() && function.constant(start) != Some(Constant::Undef);
        is_sound.then_some(Self { value, start, step, next, sum })
    }
}

/// A branch that goes on with the loop if `counter condition bound` holds. The bound need not be invariant.
#[derive(Clone, Copy)]
pub(crate) struct ExitTest {
    pub(crate) compare: Inst,
    pub(crate) condition: Condition,
    pub(crate) bound: VReg,
    /// Whether it tests the next value of the counter, and not the present one.
    pub(crate) is_after_step: bool,
}

impl ExitTest {
    /// `branch` as a test of `counter`, where the loop goes on at its target `onward`.
    pub(crate) fn of(function: &Function, branch: Branch, onward: Block, counter: Counter) -> Option<Self> {
        let compare = function.defined_by(branch.condition, Opcode::G_ICMP)?;
        let mut condition = function.condition(compare);
        if onward != branch.then {
            condition = condition.inverse();
        }
        let (mut tested, mut bound) = (function.value(compare, 2), function.value(compare, 3));
        let is_counter = |value| value == counter.value || value == counter.next;
        if !is_counter(tested) {
            (tested, bound, condition) = (bound, tested, condition.swapped());
        }
        is_counter(tested).then_some(Self { compare, condition, bound, is_after_step: tested == counter.next })
    }
}
