#![doc = include_str!("../README.md")]

mod cleanup;
mod commute;
mod copy_source;
mod debug;
mod extend_back;
mod hoist;
mod hooks;
mod join;
mod lanes;
mod pass;
mod ranges;
mod rematerialise;
mod reserved;
mod work;

pub use hooks::CoalescerHooks;
pub use pass::Coalescer;
