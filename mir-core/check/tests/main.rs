//! The tests of mir-check.

mod cases;
mod corruption;
mod generated;
mod generic;
mod interpreter;
