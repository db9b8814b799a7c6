#![doc = include_str!("../README.md")]
mod altivec;
mod atomics;
mod conventions;
mod encode;
mod features;
mod fields;
mod frame;
mod late;
mod legality;
mod loops;
mod pair_atomics;
mod pipelining;
mod platform;
mod pseudos;
mod registers;
mod select;
mod table;
mod target;
#[cfg(test)]
mod tests;

pub use target::ARCHITECTURE;
