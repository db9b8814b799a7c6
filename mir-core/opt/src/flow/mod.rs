//! The passes that change the control flow of generic SSA, and the edits that they share with the passes on loops.

pub(crate) mod duplicate;
pub(crate) mod edges;
mod repair;
mod simplify;
mod tables;
mod thread;

pub use simplify::SimplifyFlow;
pub use tables::SwitchTables;
pub use thread::ThreadJumps;
