//! Runs the Rust code of the manual as doctests. A test of `mir-cli` runs its commands.

#![cfg(doctest)]

#[doc = include_str!("../../../docs/writing-a-pass.md")]
mod writing_a_pass {}

#[doc = include_str!("../../../docs/writing-a-target.md")]
mod writing_a_target {}
