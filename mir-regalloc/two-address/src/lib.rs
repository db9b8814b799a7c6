//! Phi elimination and the two-address pass.

mod hooks;

pub use hooks::TwoAddressHooks;
