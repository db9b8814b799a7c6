//! The code that is selected for small functions. Each `NAME.ll` has its assembly in `NAME.expected`.

use mir_driver::{Compiler, Format, Input, Language, Level, Options};
use mir_testing::file_tests;

/// The instructions that `text` compiles to, with the labels of functions and of branch targets.
fn listing(text: &str, adjust: impl FnOnce(&mut Options)) -> String {
    let mut options = Options::default();
    options.triple = Some("aarch64-linux-gnu".into());
    options.format = Format::Assembly;
    options.run.verify = true;
    adjust(&mut options);
    let compiled = Compiler::new(options).compile(Input::Text(Language::Llvm, text.into())).unwrap();
    let assembly = String::from_utf8(compiled.to_vec().unwrap()).unwrap();
    let is_target = |label: &str| assembly.contains(&format!(" {}\n", label.trim_end_matches(':')));
    let is_code = |line: &&str| {
        !line.is_empty()
            && !line.starts_with("\t.")
            && (!line.starts_with('.') || line.starts_with(".LBB") && is_target(line))
    };
    assembly.lines().filter(is_code).map(|line| format!("{line}\n")).collect()
}

#[test]
fn patterns_select_the_expected_code() {
    file_tests("tests/selected", "ll", |_, text| listing(text, |_| {}));
}

#[test]
fn accesses_are_merged_only_where_that_is_allowed() {
    let merges = |adjust: &dyn Fn(&mut Options)| {
        let code = listing(include_str!("selected/merging.ll"), adjust);
        (code.contains("\tldp "), code.contains("], #"))
    };
    let without = |name: &str| merges(&|options| options.disabled.push(name.into()));
    assert_eq!(merges(&|_| {}), (true, true));
    assert_eq!(without("merge-accesses.pair"), (false, true));
    assert_eq!(without("merge-accesses.update-base"), (true, false));
    assert_eq!(without("merge-accesses"), (false, false));
    assert_eq!(merges(&|options| options.level = Level::Quick), (false, false));
}
