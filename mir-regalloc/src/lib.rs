//! A greedy register allocator with splitting, rematerialisation and subregisters.

mod hooks;

pub use hooks::{Fold, SpillHooks};
