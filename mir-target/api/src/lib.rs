#![doc = include_str!("../README.md")]

pub mod pipelining;
pub mod spelling;
mod target;

pub use mir_emit as emit;
pub use mir_lower::*;
pub use mir_opt::Addressing;
pub use target::{Architecture, Stage, Target};
