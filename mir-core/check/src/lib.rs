#![doc = include_str!("../README.md")]

mod content;
mod effects;
mod generate;
mod operations;
mod proof;
mod snapshot;
mod trace;

pub use generate::Machine;
pub use snapshot::Snapshot;
