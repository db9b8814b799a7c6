//! The pass `hint-loops`: notes in each innermost loop's [`LoopHints`](mir_core::LoopHints) how long it runs.
//!
//! A front end that unrolls or vectorises a loop rounds its count down, and leaves a second loop for the last few
//! iterations. That is plain to see in generic code, until strength reduction rewrites the counters:
//!
//! ```text
//! for (i = 0; i != (n & ~7); i += 8)       unroll-factor 8
//! for (i = n & ~7; i != n; i++)            remainder
//! for (k = n & 7; k != 0; k--)             max-trips 7
//! ```
//!
//! Only the cost model reads these hints, so a wrong one costs only speed.

mod ranges;

use mir_core::{Block, Context, Error, Function, Loop, Loops, Opcode, Pass, Properties, VReg};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use ranges::{Range, rounded_down, without_offset};

/// How many values are looked at for the loop that another one finishes.
const MAX_ANCESTORS: usize = 40;
/// How many inputs of a phi that search follows.
const MAX_INPUTS: usize = 8;
/// A higher bound on the iterations says nothing that the cost model would use.
const MAX_USEFUL_TRIPS: u32 = 1 << 16;

/// A phi of a loop's header that grows by `step`, and ends the loop when it meets `bound` after `offset` is added.
struct Counter {
    header: Block,
    start: VReg,
    bound: VReg,
    step: i64,
    offset: i64,
}

impl Counter {
    /// The counter that the branch at the end of `block` tests, if that can leave the loop `id`.
    fn tested_in(function: &Function, loops: &Loops, id: Loop, block: Block) -> Option<Self> {
        function.successors(block).iter().find(|&&next| !loops.contains(id, next))?;
        let branch = function.last_inst(block).filter(|&last| function.opcode(last) == Opcode::G_BRANCH)?;
        let test = function.defined_by(function.value(branch, 0), Opcode::G_ICMP)?;
        let (left, right) = (function.value(test, 2), function.value(test, 3));
        Self::compared(function, loops, id, left, right).or_else(|| Self::compared(function, loops, id, right, left))
    }

    fn compared(function: &Function, loops: &Loops, id: Loop, tested: VReg, bound: VReg) -> Option<Self> {
        let header = loops.header(id);
        if function.definition(bound).is_some_and(|inst| loops.contains(id, function.block_of(inst))) {
            return None;
        }
        let (variable, offset) = without_offset(function, tested);
        let phi = function.defined_by(variable, Opcode::PHI).filter(|&phi| function.block_of(phi) == header)?;
        let (next, _) = function.phi_inputs(phi).find(|&(_, from)| loops.contains(id, from))?;
        let (stepped, step) = without_offset(function, next);
        // With several ways in, the phi stands for all its starts.
        let mut starts = function.phi_inputs(phi).filter(|&(_, from)| !loops.contains(id, from));
        let (first, _) = starts.next()?;
        let start = if starts.all(|(other, _)| other == first) { first } else { variable };
        (stepped == variable && step != 0).then_some(Self { header, start, bound, step, offset })
    }

    fn max_trips(&self, function: &Function) -> Option<u32> {
        let (low, high) = if self.step > 0 { (self.start, self.bound) } else { (self.bound, self.start) };
        let ahead = i128::from(self.offset) * i128::from(self.step.signum());
        let distance = u128::try_from(Range::between(function, low, high)?.max - ahead).ok()?;
        // The first iteration runs before any test.
        let trips = distance.div_ceil(self.step.unsigned_abs().into()) + 1;
        u32::try_from(trips).ok().filter(|&trips| trips <= MAX_USEFUL_TRIPS)
    }

    /// The count that was rounded down to a multiple of the step, if the counter runs up to one or down from one.
    fn rounded_count(&self, function: &Function) -> Option<VReg> {
        let count = if self.step > 0 { self.bound } else { self.start };
        rounded_down(function, count).filter(|rounding| u64::from(rounding.factor) == self.step.unsigned_abs())?;
        Some(count)
    }

    /// Whether it starts or ends by one of the `rounded_counts` of other loops, or by its own bound rounded down.
    fn is_remainder(&self, function: &Function, rounded_counts: &FxHashSet<VReg>) -> bool {
        let own = self.rounded_count(function);
        let root = |value| without_offset(function, value).0;
        let rounds_bound = |value| rounded_down(function, value).is_some_and(|it| root(it.count) == root(self.bound));
        // A breadth-first search back through what adjusts a count, or makes an address of it.
        let mut ancestors: SmallVec<[VReg; MAX_ANCESTORS]> = [self.start, self.bound].into_iter().collect();
        for place in 0..MAX_ANCESTORS {
            let Some(&value) = ancestors.get(place) else { break };
            if Some(value) != own && (rounded_counts.contains(&value) || rounds_bound(value)) {
                return true;
            }
            let Some(inst) = function.definition(value).filter(|&inst| adjusts(function.opcode(inst))) else {
                continue;
            };
            for input in function.inputs(inst).take(MAX_INPUTS).filter(|&input| function.int(input).is_none()) {
                if !ancestors.contains(&input) {
                    ancestors.push(input);
                }
            }
        }
        false
    }
}

fn adjusts(opcode: Opcode) -> bool {
    use Opcode as O;
    matches!(opcode, O::PHI | O::G_ADD | O::G_SUB | O::G_OR | O::G_SHL | O::G_MUL | O::G_TRUNC | O::G_ZEXT | O::G_SEXT)
}

/// The pass `hint-loops`, on generic SSA. It belongs before any pass that rewrites induction variables.
#[derive(Default)]
pub struct HintLoops {
    counters: Vec<Counter>,
    rounded_counts: FxHashSet<VReg>,
}

impl Pass for HintLoops {
    fn name(&self) -> &'static str {
        "hint-loops"
    }

    fn is_optional(&self) -> bool {
        true
    }

    fn requires(&self) -> Properties {
        Properties::SSA
    }

    fn precedes(&self) -> Properties {
        Properties::LEGAL
    }

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        let loops = context.analysis::<Loops>(function);
        self.counters.clear();
        for id in loops.all().filter(|&id| loops.is_innermost(id)) {
            let blocks = loops.blocks(id).iter();
            self.counters.extend(blocks.filter_map(|&block| Counter::tested_in(function, &loops, id, block)));
        }
        self.rounded_counts.clear();
        self.rounded_counts.extend(self.counters.iter().filter_map(|counter| counter.rounded_count(function)));
        for counter in &self.counters {
            let mut hints = function.block(counter.header).loop_hints;
            hints.is_remainder |= counter.is_remainder(function, &self.rounded_counts);
            hints.max_trips = hints.max_trips.into_iter().chain(counter.max_trips(function)).min();
            if counter.rounded_count(function).is_some() {
                hints.unroll_factor = u32::try_from(counter.step.unsigned_abs()).ok();
            }
            function.block_mut(counter.header).loop_hints = hints;
        }
        Ok(())
    }
}
