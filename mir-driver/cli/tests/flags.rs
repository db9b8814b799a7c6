//! The flags that llc has too, and those that choose the output and the passes.

use std::fs;

use mir_testing::run_with_input;

use crate::folder::{Folder, GOOD};
use crate::{DEMO, mirc};

#[test]
fn the_extension_chooses_the_output_unless_a_flag_does() {
    let folder = Folder::new();
    for (name, start) in
        [("a.o", "\x7fELF"), ("a", "\x7fELF"), ("a.mir", "mir 1"), ("a.json", "{"), ("a.dot", "digraph")]
    {
        folder.succeeds(&format!("good.ll -o {name}"));
        assert!(folder.read(name).starts_with(start), "{name}");
    }
    folder.succeeds("good.ll -o a.s");
    assert_eq!(folder.read("a.s"), folder.succeeds("good.ll -S -o -"));
    folder.succeeds("good.ll -filetype=obj -o a.s");
    assert!(folder.read("a.s").starts_with("\x7fELF"));
    folder.succeeds("good.ll -stop-after=select -o b.json");
    assert!(folder.read("b.json").starts_with('{'));
    folder.refuses("good.ll -o b.ll", "does not write LLVM IR");
}

#[test]
fn march_replaces_the_architecture_of_the_triple() {
    let folder = Folder::new();
    for (architecture, triple) in [("arm64", "aarch64"), ("ppc64le", "powerpc64le"), ("x86-64", "x86_64")] {
        let expected = folder.succeeds(&format!("good.ll -S -o - -mtriple={triple}-linux-gnu"));
        assert_eq!(folder.succeeds(&format!("good.ll -S -o - -march={architecture}")), expected);
        assert_eq!(folder.succeeds(&format!("good.ll -S -o - -mtriple=arm64-linux -march={architecture}")), expected);
    }
    folder.succeeds("good.ll -code-model=small");
    folder.calls_misuse("good.ll -code-model=large", "small");
}

#[test]
fn a_frame_pointer_is_kept_where_the_flag_says() {
    let folder = Folder::new();
    let caller = "define i32 @g() {\n  %x = call i32 @f(i32 1)\n  ret i32 %x\n}\n";
    folder.write("two.ll", &format!("{GOOD}{caller}"));
    for (which, count) in [("all", 2), ("non-leaf", 1), ("none", 0)] {
        let code = folder.succeeds(&format!("two.ll -S -o - -frame-pointer={which}"));
        assert_eq!(code.matches("%rsp, %rbp").count(), count, "{which}\n{code}");
    }
}

#[test]
fn the_small_levels_compile_as_optsize_does() {
    let folder = Folder::new();
    folder.write("small.ll", &GOOD.replace(") {", ") optsize {"));
    let expected = folder.succeeds("small.ll -S -o -");
    assert_ne!(folder.succeeds("good.ll -S -o -"), expected);
    assert_eq!(folder.succeeds("good.ll -Os -S -o -"), expected);
    assert_eq!(folder.succeeds("good.ll -Oz -S -o -"), expected);
}

#[test]
fn a_switch_takes_true_or_false_and_the_last_wins() {
    let folder = Folder::new();
    let has_own_section = |flags: &str| folder.succeeds(&format!("good.ll -S -o - {flags}")).contains(".text.f");
    assert!(has_own_section("-function-sections=true"));
    assert!(has_own_section("-function-sections=0 --function-sections=1"));
    assert!(!has_own_section("-function-sections -function-sections=false"));
    assert!(!has_own_section("-verify-machineinstrs=true"));
    folder.calls_misuse("good.ll -function-sections=maybe", "maybe");
}

#[test]
fn standard_input_needs_no_dash() {
    let compile = |words: &[&str]| run_with_input(mirc().args(words), GOOD.as_bytes());
    assert_eq!(compile(&["-S"]), compile(&["-S", "-"]));
}

#[test]
fn each_pass_is_switched_off_or_refused_with_a_reason() {
    let folder = Folder::new();
    fs::copy(DEMO, folder.path("demo.ll")).unwrap();
    assert!(folder.succeeds("demo.ll -stats").contains("split-branches.split"));
    assert!(!folder.succeeds("demo.ll -stats --disable=cse,split-branches").contains("split-branches.split"));
    folder.calls_misuse("demo.ll --disable=select", "needs the property SELECTED");
    let list = folder.succeeds("--list-passes");
    for pass in list.lines().skip(1).take_while(|line| !line.is_empty()) {
        let (status, _, said) = folder.mirc(&format!("demo.ll --verify --disable={}", pass.trim()));
        assert!(status == 0 || (status == 2 && said.contains("cannot be switched off")), "{pass}: {said}");
    }
}
