//! Legalising, instruction selection, frames and ELF output for x86-64, PowerPC and AArch64.

pub mod emit;
mod table;

pub mod legalise;
