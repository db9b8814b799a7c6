//! List scheduling of a run that does not repeat: the operation with the longest path ahead takes the first cycle that
//! its dependences and its units allow.
//!
//! Delay slots need no step of their own. A branch may issue that many cycles before any operation that it does not
//! depend on, so the last cycles of the run become its slots.

use mir_core::Function;

use super::borders::InFlight;
use super::reservations::Reservations;
use super::run::Run;
use crate::Model;

/// Schedules `run` behind the operations that are in flight when it starts.
pub(super) fn schedule(function: &Function, model: &Model, run: &mut Run, in_flight: &InFlight) {
    let dependences = run.dependences(function, model);
    let mut reservations = Reservations::straight(model);
    run.times = vec![0; run.operations.len()];
    for index in dependences.by_height(run) {
        let operation = &run.operations[index];
        let mut time = dependences.earliest(index, &run.times).max(in_flight.wait_of(operation, function, model));
        while !reservations.take(operation.class, time) {
            time += 1;
        }
        run.times[index] = time;
        run.length = run.length.max(time + 1 + operation.delay_slots().unwrap_or(0));
    }
}
