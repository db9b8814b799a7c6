//! A modulo scheduler and software pipeliner that validates every loop.

mod hooks;
#[allow(dead_code)]
mod model;

pub use hooks::{Hooks, Sum, Term, Test};
pub use model::{Issue, Model, ModelBuilder, Reservation};
