//! What the JIT asks of the operating system and of the C run time. All `unsafe` code is here, apart from the public
//! functions that pass their caller's promise on.

#![allow(unsafe_code)]

pub(crate) mod backtrace;
mod cache;
#[cfg(feature = "gdb")]
pub(crate) mod gdb;
pub(crate) mod memory;
pub(crate) mod process;
pub(crate) mod unwind;
