//! The scheduling core: from a dependence graph and a model to a modulo schedule. It knows nothing of MIR.
//!
//! A modulo schedule gives each operation a time within its iteration. Iterations start one *initiation interval* (II)
//! apart, so an operation at time `t` holds its units in row `t mod II` of the *modulo reservation table*, and is in
//! *stage* `t / II`. A schedule is valid if no row needs more of a unit than there is, and for each dependence
//!
//! ```text
//! time(to) + distance * II  >=  time(from) + latency
//! ```
//!
//! With one memory unit, a load of latency 2, a product of latency 3, a store, and II = 2:
//!
//! ```text
//! operation   time   stage   row            row   memory   multiplier
//! load          0      0      0              0    load     multiply
//! multiply      2      1      0              1    store
//! store         5      2      1
//! ```
//!
//! `bounds` finds the II that no schedule can beat, and `search` tries intervals from there up with `swing`,
//! `iterative` and `exact`. `lifetimes` then shortens what they found. A *way* is one choice among the units that can
//! run an operation.
//!
//! Time is counted in ticks. A tick is a cycle, except on a processor that issues in order without bundles: there it
//! is one issue slot, so that three instructions on a dual-issue core get an interval of a cycle and a half.

mod bounds;
mod exact;
mod graph;
mod iterative;
mod lifetimes;
mod problem;
mod schedule;
mod search;
mod swing;
mod table;

pub use bounds::Bounds;
pub use graph::Graph;
pub(crate) use graph::{Edge, LiveValue};
pub use schedule::Schedule;
pub use search::{Attempt, Outcome, Search, SearchOptions, Verdict};
