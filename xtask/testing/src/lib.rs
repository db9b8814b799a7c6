//! What the tests of all crates share: outside tools, random numbers and programs, and files of expected output.

mod expect;
pub mod heap;
mod random;
mod toolchain;
mod tools;

pub use expect::{expect_file, file_tests, files_in};
pub use random::{Random, seeds};
pub use toolchain::{TOOLCHAINS, Toolchain};
pub use tools::{has_tools, is_installed, missing_packages, run, run_with_input};
