#![doc = include_str!("../README.md")]

mod content;
mod effects;
mod generate;
mod interpret;
mod operations;
mod proof;
mod rewrite;
mod snapshot;
mod trace;

pub use generate::{Machine, generic_arguments, generic_program};
pub use interpret::{Argument, End, Interpreter, Outcome, Value};
pub use rewrite::{Address, Parts, Semantics, Step, check_rewrite};
pub use snapshot::Snapshot;
