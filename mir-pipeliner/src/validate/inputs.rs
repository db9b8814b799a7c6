//! Chooses the numbers in the registers from outside the loop, so that it runs a given number of times.
//!
//! The validator does not ask the analysis for the counter and its step. It runs two iterations of the source loop and
//! watches which side of the exit test changes.

use mir_core::{Block, Error, Opcode, VReg};

use super::Validator;
use super::interpreter::{Bound, Inputs, Interpreter, Root, Shift, holds};
use super::steps::Decision;
use crate::Term;

impl Validator<'_> {
    /// Inputs with which the source loop runs `trips` times when it is entered from `entry`, if any do.
    pub(super) fn inputs(&self, entry: Block, trips: u32) -> Result<Inputs, Error> {
        let block = self.expansion.source;
        let branch = self.code.decoded[0].branches.first();
        let Some((branch, Decision { test, left, right })) = branch.and_then(|branch| Some((branch, branch.decision?)))
        else {
            return Err(Error::internal("the exit test is not understood"));
        };
        let mut inputs = Inputs::default();
        let mut interpreter = Interpreter::new(&self.code, &inputs);
        interpreter.run_block(entry, 0)?;
        let (first_left, first_right) = (interpreter.read(left)?, interpreter.read(right)?);
        interpreter.run_block(block, 0)?;
        let (second_left, second_right) = (interpreter.read(left)?, interpreter.read(right)?);
        let counter_is_left = first_left.number != second_left.number;
        let (first, second) = if counter_is_left { (first_left, second_left) } else { (first_right, second_right) };
        let step = second.number.wrapping_sub(first.number);
        let last = first.number.wrapping_add(step.wrapping_mul(u64::from(trips) - 1));

        // The bound is the counter's last value for a strict test, and one to either side for the others.
        let repeats = |counter, bound| {
            let is_taken = if counter_is_left { holds(test, counter, bound) } else { holds(test, bound, counter) };
            is_taken == (branch.target == block)
        };
        let ends_at_last = |&bound: &u64| !repeats(last, bound) && repeats(last.wrapping_sub(step), bound);
        let bound = [last, last.wrapping_sub(1), last.wrapping_add(1)].into_iter().find(ends_at_last).unwrap_or(last);

        if let Root::Outside(root) = first.root {
            inputs.counter = Some(root);
        }
        match (if counter_is_left { test.right } else { Term::Reg(test.left) }, inputs.counter) {
            (Term::Reg(register), _) => {
                inputs.bound = Some(Bound { register: self.behind_copies(register), number: bound })
            }
            // A constant bound cannot move, so the counter's start does.
            (Term::Imm(number), Some(root)) => {
                inputs.shifts.push(Shift { root, by: (number as u64).wrapping_sub(bound) })
            }
            (Term::Imm(_), None) => return Err(Error::internal("the counter is not understood")),
        }
        Ok(inputs)
    }

    /// The register from which copies inside the loop fill `register`.
    fn behind_copies(&self, mut register: VReg) -> VReg {
        let function = self.code.function;
        while let Some(copy) = function.defined_by(register, Opcode::COPY).filter(|_| self.code.is_inside(register)) {
            register = function.value(copy, 1);
        }
        register
    }
}
