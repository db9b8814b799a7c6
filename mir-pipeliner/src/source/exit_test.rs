//! The exit test of a counted loop: a comparison of an induction variable with an invariant.
//!
//! Such a test can be made for any iteration without running it. So an expander knows that an iteration will run
//! before it starts it.

use mir_core::{Block, Condition, Function, Opcode, VReg};
use rustc_hash::FxHashMap;

use super::{Derived, Induction, Origin, Phi};
use crate::address::{copied, width};
use crate::{PipelinerHooks, Term, Test};

/// A counter that is compared in fewer bits may only step by one, as a larger step soon wraps past the bound.
const MIN_BITS_FOR_LARGE_STEPS: u32 = 32;

/// Another iteration follows while `counter` and `bound` meet `condition`.
#[derive(Clone, Copy)]
pub(crate) struct ExitTest {
    pub(crate) counter: Derived,
    pub(crate) condition: Condition,
    pub(crate) bound: Term,
    pub(crate) bits: u32,
    /// A strict order that implies `condition`, and holds while the counter is short of the bound. Unlike `!=`, it
    /// still works for a kernel that steps over several values at once.
    pub(crate) is_short: Condition,
}

impl ExitTest {
    /// The test that ends the loop `block`, if it has that form.
    pub(super) fn find(
        function: &Function,
        hooks: &dyn PipelinerHooks,
        block: Block,
        phis: &[Phi],
        inductions: &[Induction],
        origins: &FxHashMap<VReg, Origin>,
    ) -> Option<Self> {
        let branch = function.first_terminator(block)?;
        function.next_inst(branch).filter(|&jump| function.opcode(jump) == Opcode::JUMP)?;
        let test = hooks.as_test(function, branch).filter(|test| (1..=64).contains(&test.bits))?;
        let repeats_if_taken = function.operands(branch).iter().any(|operand| operand.block() == Some(block));
        let condition = if repeats_if_taken { test.condition } else { test.condition.inverse() };

        // A copy in the loop may narrow the counter or the bound.
        let source_of_copy = |value: &VReg| {
            let copy = function.definition(*value).filter(|_| matches!(origins.get(value), Some(Origin::Result)))?;
            copied(function, copy).filter(|&source| width(function, source) >= test.bits)
        };
        let behind_copies = |value| std::iter::successors(Some(value), source_of_copy).last().unwrap_or(value);
        let left = behind_copies(test.left);
        let (counter, bound, condition) = match test.right {
            Term::Reg(right) if !origins.contains_key(&left) => {
                (behind_copies(right), Term::Reg(left), condition.swapped())
            }
            Term::Reg(right) => (left, Term::Reg(behind_copies(right)), condition),
            number => (left, number, condition),
        };
        let Some(&Origin::Derived(counter)) = origins.get(&counter) else { return None };
        let Induction { phi, step } = inductions[counter.induction];
        // The bound is invariant. Nor is it the counter's start, or the validator could not choose the trip count.
        if let Term::Reg(bound) = bound
            && (origins.contains_key(&bound) || function.inputs(phis[phi].inst).any(|input| input == bound))
        {
            return None;
        }
        if test.bits < MIN_BITS_FOR_LARGE_STEPS && step.abs() > 1 {
            return None;
        }
        let is_short = strict_order(condition, step, bound, test.bits)?;
        Some(Self { counter, condition, bound, bits: test.bits, is_short })
    }

    /// The test, with `counter` as the register that holds the counter.
    pub(crate) fn on(self, counter: VReg) -> Test {
        Test { condition: self.condition, left: counter, right: self.bound, bits: self.bits }
    }
}

/// [`ExitTest::is_short`], unless the counter moves away from the bound.
fn strict_order(condition: Condition, step: i64, bound: Term, bits: u32) -> Option<Condition> {
    // For `!=` either signedness is right, but the wrong one would turn every run away at the guard. A counter that
    // heads for a negative number, or up to zero, is taken to be signed.
    let is_negative = |number: i64| number << (64 - bits) < 0;
    let looks_signed = matches!(bound, Term::Imm(number) if is_negative(number) || number == 0 && step > 0);
    let as_if_rising = |condition: Condition| if step > 0 { condition } else { condition.swapped() };
    let rising = match as_if_rising(condition) {
        Condition::Ne if looks_signed => Condition::Slt,
        Condition::Slt | Condition::Sle => Condition::Slt,
        Condition::Ne | Condition::Ult | Condition::Ule => Condition::Ult,
        _ => return None,
    };
    Some(as_if_rising(rising))
}
