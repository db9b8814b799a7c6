//! What the tests of all crates share: outside tools, and files of expected output.

mod expect;
mod toolchain;
mod tools;

pub use expect::{expect_file, file_tests, files_in};
pub use toolchain::{TOOLCHAINS, Toolchain};
pub use tools::{has_tools, is_installed, missing_packages, run, run_with_input};
