//! Damaged and hostile bitcode gets an error, and soon.

use std::fs;

use mir_core::ErrorKind;
use mir_testing::{Random, has_tools, seeds};

use super::writer::Writer;
use crate::folder;

const CONSTANTS: u64 = 11;
const FUNCTION: u64 = 12;
const TYPES: u64 = 17;

#[track_caller]
fn assert_refused(bitcode: &[u8], cause: &str) {
    let error = mir_llvm::read(bitcode).expect_err("it is refused");
    assert!(error.to_string().contains(cause), "{error}");
    assert!(error.kind() == ErrorKind::Input && error.offset().is_some_and(|offset| offset <= bitcode.len()));
}

#[test]
fn a_file_that_is_cut_short_is_refused() {
    if !has_tools(super::TOOLS) {
        return;
    }
    let bitcode = super::assemble(&fs::read(folder("bitcode/records.ll")).unwrap());
    let whole = mir_core::text::print(&mir_llvm::read(&bitcode).unwrap());
    for length in 4..bitcode.len() {
        match mir_llvm::read(&bitcode[..length]) {
            // A table for linkers may be last, and nothing needs it.
            Ok(program) => assert_eq!(mir_core::text::print(&program), whole),
            Err(_) => assert_refused(&bitcode[..length], "the bitcode is damaged"),
        }
    }
}

#[test]
fn flipped_bits_give_an_error_or_a_sound_program() {
    if !has_tools(super::TOOLS) {
        return;
    }
    let read = |name| fs::read(folder("bitcode").join(name)).unwrap();
    let samples = [super::assemble(&read("records.ll")), read("versions/15.bc"), read("versions/22.bc")];
    for seed in seeds(3000) {
        let mut random = Random::new(seed);
        let mut bitcode = random.pick(&samples);
        let place = 4 + random.below(bitcode.len() - 4);
        bitcode[place] ^= 1 << random.below(8);
        match mir_llvm::read(&bitcode) {
            Ok(program) => program.verify().unwrap_or_else(|error| panic!("seed {seed}: {error}")),
            Err(error) => drop(mir_llvm::place_in_bitcode(&bitcode, error.offset().expect("it has a place"))),
        }
    }
}

#[test]
fn other_versions_are_named() {
    assert!(mir_llvm::read(&Writer::file("another writer 30.0", |_| ())).is_ok());
    assert_refused(&Writer::file("LLVM23.1.0", |_| ()), "from `LLVM23.1.0`");
    let typed = Writer::file("LLVM14.0.6", |module| {
        module.block(TYPES, |types| [(7, &[8][..]), (8, &[0, 0])].iter().for_each(|&(code, of)| types.record(code, of)))
    });
    assert_refused(&typed, "typed pointers");
    let one = Writer::file("", |_| ());
    assert_refused(&[&one, &one[4..]].concat(), "several modules");
}

#[test]
fn a_count_is_not_believed() {
    assert_refused(&Writer::file("", |module| module.record_that_claims(1 << 60, 2, &[])), "past the end of its block");
    let many_blocks = function_that_returns(|body| body.record(1, &[1 << 40]), |_| ());
    assert_refused(&many_blocks, "wrong number of blocks");
}

/// A function that returns the last of its constants. They are of type `i64`, and the first has the number 1.
fn function_that_returns(start: impl FnOnce(&mut Writer), constants: impl FnOnce(&mut Writer)) -> Vec<u8> {
    Writer::file("", |module| {
        module.block(TYPES, |types| {
            types.record(7, &[64]);
            types.record(21, &[0, 0]);
        });
        module.record(8, &[0, 0, 1, 0, 0, 0, 0, 0, 0, 0]);
        module.block(FUNCTION, |body| {
            start(body);
            body.block(CONSTANTS, |block| {
                block.record(1, &[0]);
                block.record(4, &[2]);
                constants(block);
            });
            body.record(10, &[1]);
        });
    })
}

#[test]
fn constants_that_share_their_parts_or_hold_themselves_are_refused() {
    let one_block = |body: &mut Writer| body.record(1, &[1]);
    let sums =
        |count| function_that_returns(one_block, |block| (1..=count).for_each(|id| block.record(10, &[0, id, id])));
    assert_eq!(mir_llvm::read(&sums(3)).unwrap().functions[0].all_insts().count(), 2 + 7);
    assert_refused(&sums(31), "expand past the limit");
    assert_refused(&function_that_returns(one_block, |block| block.record(10, &[0, 1, 2])), "nests deeper");

    // Each array has two of the one before it.
    const DEPTH: u64 = 28;
    let arrays = Writer::file("", |module| {
        module.block(TYPES, |types| {
            types.record(7, &[8]);
            (0..DEPTH).for_each(|element| types.record(11, &[2, element]));
        });
        module.record(7, &[0, 0, DEPTH, 2, DEPTH + 2, 0, 0, 0]);
        module.block(CONSTANTS, |block| {
            block.record(1, &[0]);
            block.record(2, &[]);
            for level in 1..=DEPTH {
                block.record(1, &[level]);
                block.record(7, &[level, level]);
            }
        });
    });
    assert_refused(&arrays, "initial values are past the limit");
    assert_refused(&Writer::file("", |module| module.block(TYPES, |types| types.record(11, &[1, 0]))), "nest deeper");
}
