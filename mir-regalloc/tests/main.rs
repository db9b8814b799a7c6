//! The allocator on generated and on hand-written functions, each result proved by the checker.

mod generated;
mod harness;
