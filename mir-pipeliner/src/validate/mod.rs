//! Translation validation: checks an expansion against its source loop by running both. It reads only their code, and
//! nothing of the analysis, the schedule or the expanders, so it does not share their mistakes.
//!
//! It need not know what an instruction computes. Sums, copies and tests run on real numbers, so that addresses and
//! branches are exact. Any other result is a hash of the instruction and its inputs, and a load's also covers the
//! earlier stores that may touch its bytes:
//!
//! ```text
//! source loop                      an expansion that takes the wrong iteration's value
//! x0 = hash(LOAD, p)               x0 = hash(LOAD, p)
//! y0 = hash(MUL, x0)               x1 = hash(LOAD, p + 8)
//! STORE y0 to q                    y0 = hash(MUL, x1)
//!                                  STORE y0 to q                 another hash, so it is rejected
//! ```
//!
//! Two hashes are equal only if the same expression was computed, but for a chance of about one in 2^64. So a run
//! stands for all data. The stores and the live-out values must agree, and the expansion may load nothing new.
//!
//! A run does not stand for all trip counts or addresses, so this is a strong test and not a proof. The counts are
//! chosen to take every way through the blocks. Where a load has passed a store through another pointer, further runs
//! make the two just touch, from either side, and the guards must turn those away.
//!
//! `exits` extends this to loops that are not counted, and `paths` checks the conversion of an `if` to selects.

mod collisions;
mod decode;
mod exits;
mod inputs;
mod interpreter;
mod paths;
mod steps;

use mir_core::{Block, Error, Function};
use rustc_hash::FxHashSet;

use crate::expand::LiveOut;
use crate::{Declined, Expansion, NotPipelined};
use decode::Code;
use interpreter::{Inputs, Interpreter, TracedAccess};
pub(crate) use paths::Paths;
use steps::Cell;

/// The longest run goes on for about this many iterations after the first pass, or for two passes if that is more.
/// It lets a value come through a chain of phis.
const LONG_RUN: u32 = 6;

/// One of the two loops that are compared.
#[derive(Clone, Copy)]
enum Side {
    Source,
    Expanded,
}

/// What one run did.
struct Run {
    accesses: Vec<TracedAccess>,
    /// The sum of the hashes of its writes. Each covers the writes that it must follow, so their order counts only
    /// where they may overlap.
    writes: u64,
    risks: Vec<u64>,
    live_outs: Vec<u64>,
    kernel_passes: u32,
}

impl Run {
    /// What `interpreter` has done, and holds in the cells `live_outs`.
    fn new(
        interpreter: Interpreter<'_>,
        live_outs: impl Iterator<Item = Cell>,
        kernel_passes: u32,
    ) -> Result<Self, Error> {
        let live_outs = live_outs.map(|cell| Ok(interpreter.read(cell)?.identity())).collect::<Result<_, Error>>()?;
        let writes = interpreter.writes.iter().fold(0u64, |sum, write| sum.wrapping_add(write.hash));
        Ok(Self { accesses: interpreter.accesses, writes, risks: interpreter.risks, live_outs, kernel_passes })
    }
}

/// `failure`, as found in a run whose pointers touch.
fn within_overlap(failure: NotPipelined) -> NotPipelined {
    match failure {
        NotPipelined::Error(error) => error.within("with overlapping pointers").into(),
        declined => declined,
    }
}

/// The runs of both loops on the same inputs.
struct Runs {
    source: Run,
    expanded: Run,
}

/// The cells that hold one live-out value.
struct LiveOutCells {
    source: Cell,
    expanded: Cell,
}

struct Validator<'a> {
    expansion: &'a Expansion,
    /// The source loop, then the expansion.
    code: Code<'a>,
    live_outs: Vec<LiveOutCells>,
}

impl Expansion {
    /// Checks that it stores and returns what the source loop does, and loads nothing else. A difference is an error
    /// of kind `Internal`. It is declined if no run can repeat the kernel, as in a loop that is always too short.
    pub fn validate(&self, function: &Function) -> Result<(), NotPipelined> {
        let resumption = self.resumption.as_ref();
        let source = resumption.map_or(std::slice::from_ref(&self.source), |resumption| &resumption.source);
        let blocks = [source, &self.blocks].concat();
        let is_on_data = |block| resumption.is_some_and(|resumption| !resumption.guards.contains(&block));
        let mut code = Code::new(function, &*self.hooks, &blocks, is_on_data)?;
        let cells = |&LiveOut { value, phi }| LiveOutCells {
            source: code.cell(value),
            expanded: code.cell(function.value(phi, 0)),
        };
        let validator = Validator { expansion: self, live_outs: self.live_outs.iter().map(cells).collect(), code };
        let entries: Vec<Block> =
            function.predecessors(self.source).iter().copied().filter(|block| !source.contains(block)).collect();
        if let Some(resumption) = resumption {
            return validator.check_exits(resumption, &entries);
        }
        validator.check_trip_counts(entries[0])?;
        entries.into_iter().try_for_each(|entry| validator.check_entry(entry))
    }
}

impl Validator<'_> {
    /// Compares the loops at counts that take every path, apart from the shortest through the kernel.
    fn check_trip_counts(&self, entry: Block) -> Result<(), NotPipelined> {
        let Expansion { min_trips, unrolling, .. } = *self.expansion;
        let compare_at = |trips| self.compare(entry, trips, &self.inputs(entry, trips)?);
        // Each short count leaves from a prolog block of its own. Behind a guard, they all take one path.
        let shortest = if unrolling == 1 { 1 } else { min_trips - 1 };
        for trips in shortest..min_trips {
            compare_at(trips)?;
        }
        if unrolling > 2 {
            // Two passes and a remainder of one.
            compare_at(min_trips + unrolling + 1)?;
        }
        // One short of another whole pass.
        let longest = min_trips + (2 * unrolling).max(LONG_RUN) - 1;
        if compare_at(longest)?.expanded.kernel_passes < 2 {
            return Err(Declined::because("it runs too few times").into());
        }
        Ok(())
    }

    /// Compares the loops at the least count that reaches the kernel from `entry`, with pointers apart and touching.
    fn check_entry(&self, entry: Block) -> Result<(), NotPipelined> {
        let mut trips = self.expansion.min_trips;
        let mut inputs = self.inputs(entry, trips)?;
        let mut runs = self.compare(entry, trips, &inputs)?;
        if runs.expanded.kernel_passes == 0 {
            // A guard may ask for a few iterations more than the kernel needs.
            trips += self.expansion.unrolling;
            inputs = self.inputs(entry, trips)?;
            runs = self.compare(entry, trips, &inputs)?;
        }
        for shift in self.collisions(&runs, inputs.counter) {
            inputs.shifts.push(shift);
            self.compare(entry, trips, &inputs).map_err(within_overlap)?;
            inputs.shifts.pop();
        }
        Ok(())
    }

    /// Runs one side from `entry`. Returns `None` if that takes more than `fuel` blocks.
    fn run(&self, entry: Block, side: Side, fuel: usize, inputs: &Inputs) -> Result<Option<Run>, Error> {
        let own_blocks = match side {
            Side::Source => 0..1,
            Side::Expanded => 1..self.code.blocks.len(),
        };
        let mut interpreter = Interpreter::new(&self.code, inputs);
        let mut previous = entry;
        let mut place = own_blocks.start;
        let mut kernel_passes = 0;
        for _ in 0..fuel {
            let next = interpreter.run_block(previous, place)?;
            previous = self.code.blocks[place];
            kernel_passes += u32::from(previous == self.expansion.kernel);
            if let Some(found) = own_blocks.clone().find(|&place| self.code.blocks[place] == next) {
                place = found;
                continue;
            }
            // It has left the loop.
            let cells = self.live_outs.iter().map(|cells| match side {
                Side::Source => cells.source,
                Side::Expanded => cells.expanded,
            });
            return Run::new(interpreter, cells, kernel_passes).map(Some);
        }
        Ok(None)
    }

    /// Runs both sides on `inputs`, which are meant to give `trips` iterations, and compares what they did.
    fn compare(&self, entry: Block, trips: u32, inputs: &Inputs) -> Result<Runs, NotPipelined> {
        let fault = |what: &str| NotPipelined::from(Error::internal(format!("in {trips} iterations, {what}")));
        let source = self.run(entry, Side::Source, trips as usize, inputs)?;
        let source = source.ok_or_else(|| Declined::because("its counter wraps"))?;
        // Only the kernel and the remainder repeat, and each of their passes starts an iteration.
        let expanded = self.run(entry, Side::Expanded, trips as usize + self.code.blocks.len(), inputs)?;
        let expanded = expanded.ok_or_else(|| fault("it does not end"))?;
        match self.difference(&source, &expanded) {
            Some(difference) => Err(fault(&difference)),
            None => Ok(Runs { source, expanded }),
        }
    }

    /// What the expansion has done wrong, if anything.
    fn difference(&self, source: &Run, expanded: &Run) -> Option<String> {
        let keys: FxHashSet<u64> = source.accesses.iter().map(|access| access.key).collect();
        if let Some(place) = source.live_outs.iter().zip(&expanded.live_outs).position(|(a, b)| a != b) {
            Some(format!("{} is wrong after the loop", self.expansion.live_outs[place].value))
        } else if source.writes != expanded.writes {
            Some("the stores differ in their values, addresses or order".into())
        } else if expanded.accesses.iter().any(|access| !keys.contains(&access.key)) {
            Some("it loads what the source loop does not".into())
        } else if expanded.risks.iter().any(|risk| !source.risks.contains(risk)) {
            Some("it may trap where the source loop does not".into())
        } else {
            None
        }
    }
}
