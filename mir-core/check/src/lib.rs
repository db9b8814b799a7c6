#![doc = include_str!("../README.md")]

mod content;
mod effects;
mod generate;
mod operations;
mod proof;
mod rewrite;
mod snapshot;
mod trace;

pub use generate::Machine;
pub use rewrite::{Address, Parts, Semantics, Step, check_rewrite};
pub use snapshot::Snapshot;
