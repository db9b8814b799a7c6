//! Phi elimination and the two-address pass.
//!
//! [`PhiElimination`] takes a selected function out of SSA form. [`TwoAddress`] then gives each tied input the
//! register of its result, with a copy only where commuting, moving an instruction, a three-address form and an
//! unfolded load all fail, and turns `REG_SEQUENCE` and `INSERT_SUBREG` into copies to parts of a tuple. A target
//! describes its instructions in an [`Isa`](mir_core::Isa), and may add [`TwoAddressHooks`].

mod forms;
mod hints;
mod hooks;
mod motion;
mod pass;
mod phis;
mod statepoints;
mod ties;
mod tuples;
mod work;

pub use hooks::TwoAddressHooks;
pub use pass::TwoAddress;
pub use phis::PhiElimination;

use mir_core::{Function, FunctionFlags};

fn is_optimised(function: &Function) -> bool {
    !function.attributes.flags.contains(FunctionFlags::NO_OPTIMISATION)
}
