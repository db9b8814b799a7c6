//! Pins the code that selection and the late passes make. `BLESS=1` rewrites the expected files.
//!
//! The first line of a file is a comment that names the processor.

use mir_core::{Pass, Program, Session, text};
use mir_target_api::legalise::Legalise;
use mir_target_api::{Stage, Target};
use mir_testing::file_tests;

fn target_of(source: &str) -> Target {
    let processor = source.lines().next().and_then(|line| line.strip_prefix("; ")).expect("it names a processor");
    (mir_x86_64::ARCHITECTURE.configure)(processor, "").unwrap()
}

/// The blocks of each function once `passes` have run.
fn after(mut passes: Vec<Box<dyn Pass>>, mut program: Program, target: &Target) -> String {
    let mut output = String::new();
    for function in &mut program.functions {
        function.set_isa(target.isa.clone());
        for pass in &mut passes {
            pass.run(function, &mut Session::default().context(&program.module)).unwrap();
            function.properties |= pass.establishes();
        }
        function.verify(&program.module).unwrap();
        let blocks = text::print_blocks(function, &program.module).concat();
        output += &format!("@{}\n{blocks}\n", program.module[function.symbol].name());
    }
    output
}

#[test]
fn selection_makes_the_expected_code() {
    file_tests("tests/select", "ll", |_, source| {
        let target = target_of(source);
        let passes = vec![Box::new(Legalise::new(target.legality.clone())), target.select(true)];
        after(passes, mir_llvm::read(source.as_bytes()).unwrap(), &target)
    });
}

#[test]
fn the_passes_on_allocated_code_make_the_expected_code() {
    file_tests("tests/allocated", "mir", |_, source| {
        let target = target_of(source);
        let mut passes = vec![target.expand_late()];
        passes.extend(target.passes(Stage::Allocated));
        after(passes, text::parse_for(source, &target.isa).unwrap(), &target)
    });
}
