#![doc = include_str!("../README.md")]

mod build;
mod compare;
mod edit;
mod indexes;
mod liveness;
mod range;
mod units;
mod upward;

pub use indexes::{Point, SlotIndexes};
pub use liveness::Liveness;
pub use range::{Definition, LiveRange, Segment, Value};
