#![doc = include_str!("../README.md")]

mod catalogue;
pub mod pipeliner_helpers;
mod target;
pub mod target_names;

pub use catalogue::{Catalogue, Processor};
pub use mir_check as check;
pub use mir_emit as emit;
pub use mir_lower::*;
pub use mir_opt::{Addressing, BranchPolicy, PointerBudget};
pub use target::{Architecture, Stage, Target};
