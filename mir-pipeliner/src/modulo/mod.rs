//! The scheduling core: from a dependence graph and a model to a modulo schedule. It knows nothing of MIR.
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
pub(crate) use graph::{Edge, Value};
pub use schedule::Schedule;
pub use search::{Attempt, Outcome, Search, SearchOptions, Verdict};
