//! Tests of the coalescer, on targets that are not the project's own.

mod large;
mod saving;

use mir_coalescer::Coalescer;
use mir_core::FunctionFlags;
use mir_regalloc_testing::{assert_checker_accepts, assert_meaning_is_kept, check_toy_files};

#[test]
fn each_transformation_fires_where_it_must_and_not_elsewhere() {
    check_toy_files(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files"), &[&Coalescer::default()]);
}

#[test]
fn generated_functions_keep_their_meaning() {
    assert_meaning_is_kept("coalesce", FunctionFlags::empty());
}

#[test]
fn the_checker_accepts_the_result_on_generated_machines() {
    assert_checker_accepts("coalesce");
}
