#![doc = include_str!("../README.md")]

mod allocator;
mod assign;
mod bitmap;
mod candidates;
mod gather;
mod hooks;
mod intervals;
mod matrix;
mod numbering;
mod occurrence;
mod plan;
mod pool;
mod quick;
mod rewrite;
mod split;
mod stack_map;
mod transforms;
mod uncoalesce;

pub use allocator::{Allocator, AllocatorOptions};
pub use hooks::{Fold, SpillHooks};
pub use mir_coalescer as coalescer;
pub use mir_coalescer::CoalescerHooks;
pub use mir_liveness as liveness;
pub use mir_two_address as two_address;
pub use mir_two_address::TwoAddressHooks;
pub use stack_map::{StackMap, ValueLocation};
