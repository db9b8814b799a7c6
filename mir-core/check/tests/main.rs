//! The tests of mir-check.

mod cases;
mod generated;
