//! An interpreter of generic MIR, which tells whether a transformed function may stand for the original.
//!
//! An undefined bit allows many executions. So there are two kinds of run:
//!
//! - One *covers* all executions. An operation on undefined bits gives undefined bits, or poison if any choice would,
//!   and what is undefined behaviour for any choice ends the run. It may allow more than the function can do.
//! - A *single execution* picks the undefined bits anew for each operation that reads them.
//!
//! A function is refused only if a single execution of it lies outside the covering run of the original. So each
//! refusal is a real fault.

mod accesses;
mod calls;
mod floats;
mod integers;
mod memory;
mod operations;
mod outcome;
mod run;
mod value;

use mir_core::{Bodies, Error, Function, Module};

use crate::generate::Random;
pub use outcome::{End, Outcome};
use run::Run;
pub use value::Value;

/// A run of more instructions than this is given up.
const MAX_STEPS: u64 = 5_000;
/// A transformed function may take this many times the steps of the original, and [`MAX_STEPS`] more.
const MAX_SLOWDOWN: u64 = 4;
const SINGLE_EXECUTIONS: u64 = 4;

/// What a function is called with.
#[derive(Clone, Debug)]
pub enum Argument {
    /// That value.
    Value(Value),
    /// The address of a new object that holds these bytes, and is aligned to 16.
    Buffer(Vec<u8>),
}

/// Runs verified generic functions whose addresses have 64 bits.
#[derive(Clone, Copy)]
pub struct Interpreter<'a> {
    module: &'a Module,
    bodies: &'a dyn Bodies,
}

impl<'a> Interpreter<'a> {
    /// The interpreter for functions of `module`, which find their callees in `bodies`.
    pub fn new(module: &'a Module, bodies: &'a dyn Bodies) -> Self {
        Self { module, bodies }
    }

    /// All that `function` may do for `arguments`, of which there is one for each parameter.
    pub fn run(self, function: &Function, arguments: &[Argument]) -> Outcome {
        Run::new(self.module, self.bodies, None, MAX_STEPS).outcome(function, arguments)
    }

    /// As [`Self::run`], but fails if `function` does something that `original`, the outcome of another function for
    /// the same arguments, does not allow.
    pub fn check(self, function: &Function, arguments: &[Argument], original: &Outcome) -> Result<Outcome, Error> {
        if !original.is_defined() {
            return Ok(self.run(function, arguments));
        }
        let max_steps = MAX_STEPS + MAX_SLOWDOWN * original.steps;
        let run = |chooser| Run::new(self.module, self.bodies, chooser, max_steps).outcome(function, arguments);
        let covering = run(None);
        if covering.difference_from(original).is_none() {
            return Ok(covering);
        }
        let difference = (0..SINGLE_EXECUTIONS).find_map(|seed| run(Some(Random(seed))).difference_from(original));
        difference.map_or(Ok(covering), |difference| Err(Error::internal(difference)))
    }
}
