#![doc = include_str!("../README.md")]
// Opcodes are named as in LLVM, also in patterns.
#![allow(non_upper_case_globals)]

mod assemble;
mod atomics;
mod conventions;
mod direct;
mod encode;
mod features;
mod fields;
mod frame;
mod immediates;
mod late;
mod legality;
mod linking;
mod merge_accesses;
mod neon;
mod pair_atomics;
mod pipelining;
mod platform;
mod registers;
mod select;
mod semantics;
mod shorten;
mod table;
mod target;
#[cfg(test)]
mod tests;
mod tune_loops;

pub use target::ARCHITECTURE;
