//! Rewrites generic code until only the types and operations that a target selects are left.

mod legality;

pub use legality::{Action, Legality};
