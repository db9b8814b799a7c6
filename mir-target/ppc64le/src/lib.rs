#![doc = include_str!("../README.md")]
mod altivec;
mod conventions;
mod direct;
mod encode;
mod features;
mod fences;
mod fields;
mod frame;
mod idioms;
mod late;
mod legality;
mod linking;
mod modifier;
mod numbers;
mod pair_atomics;
mod passes;
mod pipelining;
mod platform;
mod pseudos;
mod registers;
mod reservation_loops;
mod rows;
mod select;
mod semantics;
mod table;
mod target;
#[cfg(test)]
mod tests;

pub use target::ARCHITECTURE;
