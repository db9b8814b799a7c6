#![doc = include_str!("../README.md")]

mod compiled;
mod compiler;
mod dot;
mod options;
mod passes;
mod queue;
mod source;
mod statistics;
mod targets;
mod worker;

pub use compiled::Compiled;
pub use compiler::Compiler;
pub use options::{Format, Level, Options};
pub use queue::Batch;
pub use source::{Input, Language};
pub use statistics::Statistics;
pub use targets::Targets;
