//! A register coalescer that joins by value and by lane.
//!
//! [`Coalescer`] gives both sides of a copy one virtual register, hottest copy first, unless they would hold different
//! values in the same lane at the same time. Where they would, it tries to remove the copy in other ways. A target
//! describes its instructions in an [`Isa`](mir_core::Isa), and may add [`CoalescerHooks`].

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
