//! Pins the code that selection and the late passes make. `BLESS=1` rewrites the expected files.
//!
//! The first line of a file is a comment that names the processor.

use mir_core::{Pass, Program, Session, text};
use mir_target_api::legalise::Legalise;
use mir_target_api::{Stage, Target, VectorIdioms};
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
fn vector_idioms_become_their_instructions() {
    file_tests("tests/idioms", "ll", |_, source| {
        let target = target_of(source);
        let idioms: Box<dyn Pass> = Box::new(VectorIdioms::new(target.legality.clone()));
        let passes = vec![idioms, Box::new(Legalise::new(target.legality.clone())), target.select(true)];
        after(passes, mir_llvm::read(source.as_bytes()).unwrap(), &target)
    });
}

#[test]
fn short_vector_loops_are_aligned_to_their_size() {
    let align_log2_of_loop = |loaded: &str| {
        let body = format!("{loaded}, align 16)\nJCC %bb.1, 5\nJUMP %bb.2\nbb.2:\nUNREACHABLE");
        let source =
            format!("mir 1\nfunction @f() -> () {{\nisa: x86_64\nbb.0:\nJUMP %bb.1\nbb.1 (frequency 9.0):\n{body}\n}}");
        let target = target_of("; x86-64");
        let mut program = text::parse_for(&source, &target.isa).unwrap();
        let function = &mut program.functions[0];
        for mut pass in target.passes(Stage::Framed) {
            pass.run(function, &mut Session::default().context(&program.module)).unwrap();
        }
        function.block(function.layout()[1]).align_log2
    };
    let load_of_vector = "$xmm0 = MOVUPSrm $rdi, _, 1, 0 :: (size 16";
    // Each load takes three bytes, and the branch two.
    let after_loads = |count| align_log2_of_loop(&("$rax = MOV64rm $rdi, _, 1, 0\n".repeat(count) + load_of_vector));
    assert_eq!([3, 4, 9, 10, 19, 20].map(after_loads), [4, 5, 5, 6, 6, 0]);
    assert_eq!(align_log2_of_loop("$rax = MOV64rm $rdi, _, 1, 0 :: (size 8"), 0);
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
