//! Tests of phi elimination and the two-address pass, on targets that are not the project's own.

use mir_core::FunctionFlags;
use mir_regalloc_testing::{assert_checker_accepts, assert_meaning_is_kept, check_toy_files};
use mir_two_address::{PhiElimination, TwoAddress};

#[test]
fn each_transformation_fires_where_it_must_and_not_elsewhere() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files");
    check_toy_files(folder, &[&PhiElimination::new(), &TwoAddress::default()]);
}

#[test]
fn generated_functions_keep_their_meaning() {
    assert_meaning_is_kept("two-address", FunctionFlags::empty());
}

#[test]
fn unoptimised_functions_keep_their_meaning() {
    assert_meaning_is_kept("two-address", FunctionFlags::NO_OPTIMISATION);
}

#[test]
fn the_checker_accepts_the_result_on_generated_machines() {
    assert_checker_accepts("two-address");
}
