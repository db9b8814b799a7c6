//! The tests of mir-check.

mod generated;
