//! What the tests of the allocator and of the passes before it share.
//!
//! There are two kinds of test target. The *toy* machine is fixed, and its functions can be executed, which also shows
//! what their debug values hold. `mir_check::Machine` generates register files, and its functions are only proved.

mod execute;
mod files;
mod generate;
mod generated_machine;
mod harness;
mod meaning;
mod toy;

pub use files::{Expectations, check_toy_files};
pub use generate::toy_function;
pub use generated_machine::{MachineHooks, assert_checker_accepts};
pub use harness::{assert_no_faults, count, pipeline, run, toy_pipeline};
pub use meaning::{assert_meaning_is_kept, toy_module};
pub use toy::ISA;
