#![doc = include_str!("../README.md")]

mod forms;
mod hints;
mod hooks;
mod join;
mod motion;
mod pass;
mod phis;
mod statepoints;
mod ties;
mod tuples;
mod webs;
mod work;

pub use hooks::TwoAddressHooks;
pub use pass::TwoAddress;
pub use phis::PhiElimination;
