//! How often a loop is likely to run. Only the cost model uses this, so a wrong guess costs only speed.

use mir_core::{Function, OpcodeFlags, VReg};

use super::{Induction, SourceLoop};
use crate::Term;
use crate::address::{copied, root};

/// How many copies and extensions are followed back.
const MAX_CHAIN: usize = 4;
/// The iterations that the source is assumed to run if nothing bounds them: a block of samples, or a row of pixels.
const ASSUMED_TRIPS: u32 = 256;
/// The most that is assumed in another loop, where the two share the work.
const ASSUMED_INNER_TRIPS: u32 = 64;
/// Such a loop is often short: the taps of a filter, or a row of a block. Its runs are taken to have these shares of
/// that length, and each to do as many of the iterations.
const INNER_SHARES: [f64; 4] = [0.125, 0.25, 0.5, 1.0];
/// The least that is assumed of a loop that was unrolled or vectorised, which someone took to be long.
const MIN_ASSUMED_TRIPS: u32 = 16;

/// The iterations of a loop, each time that it is entered.
#[derive(Clone, Copy)]
pub(crate) struct Trips {
    pub(crate) count: f64,
    pub(crate) certainty: Certainty,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Certainty {
    /// The loop always runs that many.
    Constant,
    /// It runs about that many.
    Assumed,
    /// It runs that many at most, and often far fewer.
    OftenShorter,
}

impl Trips {
    /// The lengths of the runs that the loop is judged by.
    pub(crate) fn lengths(self) -> impl ExactSizeIterator<Item = f64> {
        let shares = if self.certainty == Certainty::OftenShorter { &INNER_SHARES[..] } else { &[1.0] };
        shares.iter().map(move |share| (share * self.count).ceil())
    }
}

impl std::fmt::Display for Trips {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{} iteration{}", self.count, if self.count == 1.0 { "" } else { "s" })?;
        match self.lengths().next().filter(|&shortest| shortest < self.count) {
            Some(shortest) => write!(out, " in runs of {shortest} or more"),
            None => Ok(()),
        }
    }
}

/// The start or the bound of a counter: a number, plus a register that is not known to be constant.
struct Limit {
    register: Option<VReg>,
    number: i64,
}

impl SourceLoop {
    /// The number of iterations if it looks constant, and else what is assumed within the loop's hints.
    pub(crate) fn likely_trips(&self, function: &Function) -> Trips {
        match self.constant_trips(function) {
            Some(count) => Trips { count: count as f64, certainty: Certainty::Constant },
            None => self.assumed_trips(function),
        }
    }

    /// Whether it lies in another loop, as a block that runs more than once in a call does.
    pub(crate) fn is_nested(&self, function: &Function) -> bool {
        self.entry_blocks(function).any(|entry| function.block(entry).frequency > 1.0)
    }

    fn assumed_trips(&self, function: &Function) -> Trips {
        let (hints, is_nested) = (function.block(self.block).loop_hints, self.is_nested(function));
        let of_source = if is_nested { ASSUMED_INNER_TRIPS } else { ASSUMED_TRIPS };
        let assumed = of_source / hints.unroll_factor.unwrap_or(1).max(1);
        let assumed = assumed.max(MIN_ASSUMED_TRIPS);
        match hints.max_trips.filter(|&bound| bound < assumed) {
            Some(bound) => Trips { count: bound.into(), certainty: Certainty::Assumed },
            None if is_nested => Trips { count: assumed.into(), certainty: Certainty::OftenShorter },
            None => Trips { count: assumed.into(), certainty: Certainty::Assumed },
        }
    }

    fn constant_trips(&self, function: &Function) -> Option<u64> {
        let Induction { phi, step } = self.inductions[self.exit_test().counter.induction];
        let start = self.limit(function, self.phis[phi].initial?);
        let end = match self.exit_test().bound {
            Term::Reg(bound) => self.limit(function, bound),
            Term::Imm(number) => Limit { register: None, number },
        };
        let distance = end.number.wrapping_sub(start.number).wrapping_sub(self.exit_test().counter.offset);
        let steps = distance.checked_div(step).filter(|_| start.register == end.register)?;
        // The first iteration runs before any test.
        u64::try_from(steps).ok().map(|steps| steps + 1)
    }

    fn limit(&self, function: &Function, value: VReg) -> Limit {
        let root = root(function, &*self.hooks, unextended(function, value));
        let register = unextended(function, root.register);
        match constant(function, register) {
            Some(number) => Limit { register: None, number: number.wrapping_add(root.offset) },
            None => Limit { register: Some(register), number: root.offset },
        }
    }
}

/// The number that `value` seems to be.
fn constant(function: &Function, value: VReg) -> Option<i64> {
    let inst = function.definition(value).filter(|&at| function.effects(at).contains(OpcodeFlags::REMATERIALISABLE))?;
    match *function.operands(inst) {
        [_, number] => number.imm(),
        // A number and a shift of it. Whether the row complements it is not known.
        [_, number, shift] if shift.imm() == Some(0) => number.imm(),
        _ => None,
    }
}

/// What `value` is a copy or a zero extension of, or else itself.
fn unextended(function: &Function, value: VReg) -> VReg {
    let source = |&value: &VReg| {
        let inst = function.definition(value)?;
        let row = function.info(inst);
        let extends = row.flags.contains(OpcodeFlags::ZERO_EXTENDS) && row.zero_above >= 32;
        copied(function, inst).or_else(|| function.inputs(inst).next().filter(|_| extends))
    };
    std::iter::successors(Some(value), source).take(MAX_CHAIN).last().unwrap_or(value)
}
