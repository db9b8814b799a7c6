#![doc = include_str!("../README.md")]
// Opcodes are named as in LLVM, also in patterns.
#![allow(non_upper_case_globals)]

mod allocation;
mod asm_operand;
mod assemble;
mod conventions;
mod encode;
mod families;
mod features;
mod fields;
mod finish;
mod fold;
mod indexed_intrinsics;
mod later_intrinsics;
mod legality;
mod pipelining;
mod print;
mod registers;
mod row;
mod rows;
mod select;
mod table;
mod target;
#[cfg(test)]
mod tests;
mod vector_legality;
mod zeroing;

pub use target::ARCHITECTURE;
