//! Runs the Rust code of the manual as doctests. `tests/pages` checks its commands and links.

#![cfg(doctest)]

#[doc = include_str!("../../../docs/debugging.md")]
mod debugging {}

#[doc = include_str!("../../../docs/writing-a-pass.md")]
mod writing_a_pass {}

#[doc = include_str!("../../../docs/writing-a-target.md")]
mod writing_a_target {}

#[doc = include_str!("../../../docs/jit.md")]
mod jit {}

#[doc = include_str!("../../../docs/builder.md")]
mod builder {}

#[doc = include_str!("../../../docs/traps.md")]
mod traps {}

#[doc = include_str!("../../../docs/gc.md")]
mod gc {}

#[doc = include_str!("../../../README.md")]
mod readme {}
