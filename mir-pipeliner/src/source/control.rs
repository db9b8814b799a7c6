//! The exit test of a counted loop.

use mir_core::{Block, Condition, Error, Function, Opcode, VReg};
use rustc_hash::FxHashMap;

use super::{Induced, Induction, Origin, Phi};
use crate::address::{copied, width};
use crate::{PipelinerHooks, Term};

/// Another iteration follows while `counter` and `bound` meet `condition`.
#[derive(Clone, Copy)]
pub(crate) struct Control {
    pub(crate) counter: Induced,
    pub(crate) condition: Condition,
    pub(crate) bound: Term,
    pub(crate) bits: u32,
    /// A strict order that implies `condition`, and holds while the counter has not reached the bound.
    pub(crate) before: Condition,
}

impl Control {
    pub(super) fn find(
        function: &Function,
        hooks: &dyn PipelinerHooks,
        block: Block,
        phis: &[Phi],
        inductions: &[Induction],
        origins: &FxHashMap<VReg, Origin>,
    ) -> Result<Self, Error> {
        let found = || {
            let branch = function.first_terminator(block)?;
            function.next_inst(branch).filter(|&jump| function.opcode(jump) == Opcode::JUMP)?;
            let test = hooks.as_test(function, branch).filter(|test| (1..=64).contains(&test.bits))?;
            let goes_on = function.operands(branch).iter().any(|operand| operand.block() == Some(block));
            let condition = if goes_on { test.condition } else { test.condition.inverse() };
            // A copy in the loop may narrow the counter or the bound.
            let source = |value: VReg| {
                let inner = |value: &VReg| {
                    let copy =
                        function.definition(*value).filter(|_| matches!(origins.get(value), Some(Origin::Result)))?;
                    copied(function, copy).filter(|&source| width(function, source) >= test.bits)
                };
                std::iter::successors(Some(value), inner).last().unwrap_or(value)
            };
            let left = source(test.left);
            let (counter, bound, condition) = match test.right {
                Term::Reg(right) if !origins.contains_key(&left) => {
                    (source(right), Term::Reg(left), condition.swapped())
                }
                Term::Reg(right) => (left, Term::Reg(source(right)), condition),
                number => (left, number, condition),
            };
            let Some(&Origin::Induced(counter)) = origins.get(&counter) else { return None };
            let Induction { phi, step } = inductions[counter.induction];
            let is_unusable =
                |bound| origins.contains_key(&bound) || function.inputs(phis[phi].inst).any(|at| at == bound);
            if matches!(bound, Term::Reg(bound) if is_unusable(bound)) || test.bits < 32 && step.abs() > 1 {
                return None;
            }
            // A counter that heads for a small number from the far side of zero is a signed one.
            let is_negative = |number: i64| number << (64 - test.bits) < 0;
            let crosses = matches!(bound, Term::Imm(number) if is_negative(number) || number == 0 && step > 0);
            let before = match if step > 0 { condition } else { condition.swapped() } {
                Condition::Ne if crosses => Condition::Slt,
                Condition::Slt | Condition::Sle => Condition::Slt,
                Condition::Ne | Condition::Ult | Condition::Ule => Condition::Ult,
                _ => return None,
            };
            let before = if step > 0 { before } else { before.swapped() };
            Some(Self { counter, condition, bound, bits: test.bits, before })
        };
        found().ok_or_else(|| Error::input("its number of iterations is not known on entry"))
    }
}
