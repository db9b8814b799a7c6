#![doc = include_str!("../README.md")]
// Opcodes are named as in LLVM, also in patterns.
#![allow(non_upper_case_globals)]

mod allocation;
mod asm_operand;
mod assemble;
mod conventions;
mod direct;
mod encode;
mod encoder;
mod families;
mod features;
mod fields;
mod finish;
mod fold;
mod forms;
mod intrinsics;
mod legality;
mod linking;
mod peepholes;
mod pipelining;
mod platform;
mod print;
mod registers;
mod row;
mod rows;
mod select;
mod semantics;
mod short_loops;
mod sizes;
mod table;
mod target;
#[cfg(test)]
mod tests;
mod upper_halves;
mod vectors;
mod vex;
mod zeroing;

pub use target::ARCHITECTURE;
