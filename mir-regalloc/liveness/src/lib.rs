#![doc = include_str!("../README.md")]

mod build;
mod compare;
mod edit;
mod indexes;
mod liveness;
mod long_shortcut;
mod mentions;
mod range;
mod sweep;
mod units;
mod upward;

pub use indexes::{Owner, SlotIndex, SlotIndexes};
pub use liveness::{Clobber, Liveness};
pub use mentions::{Mention, Mentions};
pub use range::{Definition, LiveRange, Segment, ValueNumber};
