#![doc = include_str!("../README.md")]

mod batch;
mod blame;
mod checker;
mod compiled;
mod compiler;
mod dot;
mod further_runs;
mod guards;
mod inlining;
mod input;
mod mid_level;
mod options;
mod outcome;
mod passes;
mod queue;
mod setup;
mod source;
mod statistics;
mod targets;
mod worker;

pub use batch::Batch;
pub use compiled::Compiled;
pub use compiler::Compiler;
pub use input::{Input, Language};
pub use mir_llvm::{is_bitcode, place_in_bitcode};
pub use mir_target::emit::{FrameBase, FramePlace, StackMap, StateValue, TrapSite};
pub use options::{Format, FramePointer, Level, Options};
pub use statistics::Statistics;
pub use targets::Targets;
