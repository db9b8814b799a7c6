//! Tests of phi elimination, the two-address pass and the coalescer, on targets that are not the project's own.

mod files;
mod harness;
mod toy;
