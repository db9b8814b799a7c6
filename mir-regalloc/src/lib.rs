//! A greedy register allocator with splitting, rematerialisation and subregisters.

mod hooks;

pub use hooks::{Fold, SpillHooks};
pub use mir_coalescer::CoalescerHooks;
pub use mir_two_address::TwoAddressHooks;
