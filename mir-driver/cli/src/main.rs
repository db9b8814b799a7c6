//! The mirc command: LLVM IR in, ELF objects out.

fn main() {}
