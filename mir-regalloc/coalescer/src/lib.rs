//! A register coalescer that joins by value and by lane.

mod hooks;

pub use hooks::CoalescerHooks;
