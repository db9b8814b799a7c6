//! The allocator on generated and on hand-written functions, each result proved by the checker.

mod files;
mod generated;
mod harness;
