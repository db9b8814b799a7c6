//! Tests of phi elimination, the two-address pass and the coalescer, on targets that are not the project's own.

mod execute;
mod files;
mod generate;
mod harness;
mod intervals;
mod large;
mod proved;
mod random;
mod toy;
