//! What is still in flight where one run ends and another begins, and the waits that follow from that.
//!
//! A block that is no header is scheduled behind all that its predecessors may leave in flight. A header is not. So on
//! each edge into one, every path onward is followed until the last operation in flight has finished, and the block
//! before the edge is lengthened by the longest wait that is missing. A longer block never makes another wait too short.

use mir_core::{Block, Function, IdMap};
use rustc_hash::FxHashMap;

use super::PackedBlock;
use super::operation::Operation;
use super::run::Run;
use crate::Model;

#[derive(Clone, Copy)]
struct Unfinished {
    operation: Operation,
    /// The cycles since it issued.
    age: u32,
}

/// The operations that may be unfinished at some point.
#[derive(Clone, Default)]
pub(super) struct InFlight {
    unfinished: Vec<Unfinished>,
}

impl InFlight {
    /// What may be unfinished where those paths meet.
    pub(super) fn of_any<'a>(paths: impl Iterator<Item = &'a Self>) -> Self {
        let mut unfinished: Vec<Unfinished> = paths.flat_map(|path| &path.unfinished).copied().collect();
        // Of an operation that comes by several paths, the youngest counts.
        unfinished.sort_by_key(|entry| (entry.operation.inst, entry.age));
        unfinished.dedup_by_key(|entry| entry.operation.inst);
        Self { unfinished }
    }

    /// Moves the point from the start of `run`, which is scheduled, to its end.
    pub(super) fn pass_through(&mut self, run: &Run) {
        self.unfinished.iter_mut().for_each(|entry| entry.age += run.length);
        for (operation, time) in run.operations.iter().zip(&run.times) {
            self.unfinished.push(Unfinished { operation: operation.seen_from_afar(), age: run.length - time });
        }
        self.unfinished.retain(|entry| entry.age < entry.operation.span);
    }

    /// The cycles from the point before `later` may issue.
    pub(super) fn wait_of(&self, later: &Operation, function: &Function, model: &Model) -> u32 {
        let wait = |Unfinished { operation, age }: &Unfinished| {
            let gap = operation.gap(later, function, model).max(operation.unit_gap(later, model))?;
            u32::try_from(gap).ok()?.checked_sub(*age)
        };
        self.unfinished.iter().filter_map(wait).max().unwrap_or(0)
    }

    /// The cycles from the point until all have finished.
    fn remaining(&self) -> u32 {
        self.unfinished.iter().map(|entry| entry.operation.span - entry.age).max().unwrap_or(0)
    }
}

/// Lengthens `block` until no header that follows it starts too soon.
pub(super) fn wait_for_headers(
    function: &Function,
    model: &Model,
    block: Block,
    packed: &mut IdMap<Block, PackedBlock>,
) {
    let missing_before = |&header: &Block| missing_wait(function, model, block, header, packed);
    let headers = || function.successors(block).iter().filter(|&&successor| packed[successor].is_header);
    // A kernel is right behind itself, but only as long as it keeps its length.
    let is_open = |&&header: &&Block| header != block || !packed[block].is_kernel;
    if headers().filter(is_open).all(|header| missing_before(header) == 0) {
        return;
    }
    let cycles = headers().map(missing_before).max().unwrap_or(0);
    match packed[block].runs.last_mut() {
        Some(run) => run.lengthen(model, cycles),
        None => packed[block].idle_cycles = cycles,
    }
}

/// By how many cycles some operation on a path from `header` is too early for what `block` leaves in flight.
fn missing_wait(
    function: &Function,
    model: &Model,
    block: Block,
    header: Block,
    packed: &IdMap<Block, PackedBlock>,
) -> u32 {
    let in_flight = &packed[block].in_flight_at_end;
    let remaining = in_flight.remaining();
    let mut missing = 0;
    let mut soonest_for_block = FxHashMap::default();
    let mut pending = vec![(header, 0)];
    while let Some((next, mut elapsed)) = pending.pop() {
        let soonest = soonest_for_block.entry(next).or_insert(remaining);
        if elapsed >= *soonest {
            continue;
        }
        *soonest = elapsed;
        for run in &packed[next].runs {
            for (later, time) in run.operations.iter().zip(&run.times) {
                missing = missing.max(in_flight.wait_of(later, function, model).saturating_sub(elapsed + time));
            }
            elapsed += run.length;
        }
        pending.extend(function.successors(next).iter().map(|&successor| (successor, elapsed)));
    }
    missing
}
