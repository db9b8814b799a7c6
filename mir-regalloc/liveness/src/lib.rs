#![doc = include_str!("../README.md")]

mod build;
mod compare;
mod edit;
mod indexes;
mod liveness;
mod long_shortcut;
mod range;
mod units;
mod upward;

pub use indexes::{SlotIndex, SlotIndexes};
pub use liveness::{Clobber, Liveness};
pub use range::{Definition, LiveRange, Segment, ValueNumber};
