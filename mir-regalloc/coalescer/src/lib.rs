#![doc = include_str!("../README.md")]

mod cleanup;
mod debug;
mod hooks;
mod join;
mod lanes;
mod occurrences;
mod pass;
mod ranges;
mod remake;
mod rescue;
mod reserved;
mod work;

pub use hooks::CoalescerHooks;
pub use pass::Coalescer;
