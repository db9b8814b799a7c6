//! `-O3` and `always_inline`, on IR that no optimiser has seen.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use mir_testing::{TOOLCHAINS, Toolchain, has_tools, run, run_with_input};

use crate::execution::assert_same_lines;
use crate::folder::Folder;
use crate::{for_each_target, ir_of, mirc};

/// The flags with which clang gives what it would hand to its optimiser.
pub(crate) const UNOPTIMISED: &[&str] = &["-O2", "-Xclang", "-disable-llvm-passes"];

for_each_target!(inlining_keeps_what_programs_print, protections_survive_inlining);

fn unoptimised(toolchain: &Toolchain, name: &str, flags: &[&str], folder: &Path) -> PathBuf {
    ir_of(toolchain, &Path::new("tests/mid_level").join(name), &[UNOPTIMISED, flags].concat(), folder)
}

fn output_at(level: &str, toolchain: &Toolchain, ir: &Path, libraries: &[&str], folder: &Path) -> String {
    let object = folder.join("code.o");
    run(mirc().args([level, "--verify"]).arg(ir).arg("-o").arg(&object));
    let inputs: Vec<_> = [object.as_path()].into_iter().chain(libraries.iter().map(Path::new)).collect();
    toolchain.link_and_run(&inputs, &folder.join("program"))
}

fn inlining_keeps_what_programs_print(toolchain: &Toolchain, folder: &Path) {
    if !has_tools(&[&format!("{}-g++", toolchain.triple)]) {
        return;
    }
    for name in ["inlining.c", "exceptions.cpp"] {
        let (ir, reference) = (unoptimised(toolchain, name, &["-g"], folder), folder.join("reference.o"));
        run(toolchain.clang().args(["-O1", "-c"]).arg(&ir).arg("-o").arg(&reference));
        let expected = toolchain.link_and_run(&[&reference, Path::new("-lstdc++")], &folder.join("program"));
        assert!(expected.ends_with("done\n"), "{expected}");
        for level in ["-O0", "-O2", "-O3"] {
            assert_same_lines(&output_at(level, toolchain, &ir, &["-lstdc++"], folder), &expected, (name, level));
        }
    }
}

fn protections_survive_inlining(toolchain: &Toolchain, folder: &Path) {
    for (fortify, on_the_heap) in [("-D_FORTIFY_SOURCE=2", "missed"), ("-D_FORTIFY_SOURCE=3", "stopped")] {
        let ir = unoptimised(toolchain, "protections.c", &[fortify, "-fstack-protector-strong"], folder);
        let expected = format!("fits: missed\ncopy: stopped\nheap: {on_the_heap}\nloop: stopped\n");
        assert_eq!(output_at("-O3", toolchain, &ir, &[], folder), expected, "{fortify}");
    }
}

#[test]
fn threads_change_nothing_and_each_pass_can_be_resumed() {
    let (toolchain, folder) = (&TOOLCHAINS[0], tempfile::tempdir().unwrap());
    if !toolchain.is_available() || !has_tools(&[&format!("{}-g++", toolchain.triple)]) {
        return;
    }
    let folder = folder.path();
    let ir = unoptimised(toolchain, "exceptions.cpp", &["-g"], folder);
    let output = |flags: &[&str], input: &[u8]| run_with_input(mirc().arg("-O3").args(flags).arg("-"), input);
    let (input, expected) = (fs::read(&ir).unwrap(), output_at("-O3", toolchain, &ir, &["-lstdc++"], folder));
    let whole = output(&["-j1"], &input);
    assert!(output(&["-j2"], &input) == whole && output(&["-j7"], &input) == whole);

    for (pass, form) in
        [("input", "mir"), ("promote-slots", "json"), ("inline", "mir"), ("inline", "json"), ("settle", "mir")]
    {
        let saved = output(&["--stop-after", pass, "--emit", form], &input);
        let resumed = output(&["--start-after", pass], &saved);
        // A run that stops just after `inline` has inlined bodies that were less simplified.
        assert!(pass == "inline" || resumed == whole, "as {form} after {pass}");
        fs::write(folder.join("resumed.o"), resumed).unwrap();
        let inputs = [&folder.join("resumed.o"), Path::new("-lstdc++")];
        assert_eq!(toolchain.link_and_run(&inputs, &folder.join("program")), expected, "as {form} after {pass}");
    }
}

#[test]
fn what_is_unused_is_dropped_and_what_is_needed_stays() {
    let folder = Folder::new();
    folder.write("module.ll", include_str!("mid_level/unused.ll"));
    let defined = |level: &str| {
        let text = folder.succeeds(&format!("{level} --verify -S module.ll -o -"));
        let mut names: Vec<_> =
            text.lines().filter_map(|line| line.strip_suffix(':')).filter(|name| !name.starts_with('.')).collect();
        names.sort_unstable();
        names.join(" ")
    };
    assert_eq!(defined("-O3"), "constructor exported group in_group in_table marked_used table");
    let all = "constructor dead_table exported group in_group in_table inlined marked_used only_in_dead_table table";
    assert_eq!([defined("-O0"), defined("-O2")], [all; 2]);
}

#[test]
fn a_forbidden_call_is_refused_only_if_it_is_left() {
    let folder = Folder::new();
    let module = |argument: &str| {
        format!(
            "declare void @forbidden() \"dontcall-error\"=\"too large\"\n\
            define internal void @check(i1 %is_wrong) alwaysinline {{\n\
              br i1 %is_wrong, label %wrong, label %right\nwrong:\ncall void @forbidden()\nret void\nright:\nret void\n}}\n\
            define void @f() {{\ncall void @check(i1 {argument})\nret void\n}}"
        )
    };
    folder.write("right.ll", &module("false"));
    folder.write("wrong.ll", &module("true"));
    for level in ["-O0", "-O3"] {
        folder.succeeds(&format!("{level} right.ll"));
        folder.refuses(&format!("{level} wrong.ll"), "forbids this call: too large");
    }
}

#[test]
fn a_callee_is_inlined_if_its_features_are_implied() {
    let is_inlined = |of_caller: &str, of_callee: &str| {
        let module = format!(
            "target triple = \"x86_64-linux-gnu\"\n\
            define internal i32 @inner(i32 %x) \"target-features\"=\"{of_callee}\" {{\nret i32 %x\n}}\n\
            define i32 @outer(i32 %x) {of_caller} {{\n%y = call i32 @inner(i32 %x)\nret i32 %y\n}}"
        );
        let text = run_with_input(mirc().args(["-O3", "-S", "-"]), module.as_bytes());
        !String::from_utf8(text).unwrap().contains("inner")
    };
    assert!(is_inlined("", "+sse,+sse2"));
    assert!(is_inlined(r#""target-features"="+avx2""#, "+ssse3"));
    assert!(is_inlined(r#""target-cpu"="haswell""#, "+bmi2"));
    assert!(!is_inlined("", "+ssse3"));
    assert!(!is_inlined(r#""target-cpu"="haswell" "target-features"="-avx""#, "+avx2"));
}

#[test]
fn a_sanitizer_that_has_not_run_is_refused() {
    let folder = Folder::new();
    let function = "define void @f() sanitize_address {\nret void\n}\n";
    folder.write("before.ll", function);
    folder.write("after.ll", &format!("{function}declare void @__asan_init()"));
    folder.refuses("-O3 before.ll", "`sanitize_address` needs a pass");
    folder.succeeds("-O3 after.ll");
}

#[test]
fn a_fault_in_a_callee_ends_the_wait_of_its_callers() {
    let folder = Folder::new();
    let mut module =
        String::from("declare void @outside()\ndefine void @f0() alwaysinline {\ncall void @outside()\nret void\n}\n");
    // Each level calls the one below 1,024 times.
    for level in 1..6 {
        let calls = format!("call void @f{}()\n", level - 1).repeat(1024);
        writeln!(module, "define void @f{level}() alwaysinline {{\n{calls}ret void\n}}").unwrap();
    }
    folder.write("huge.ll", &module);
    folder.refuses("-O0 -j4 huge.ll", "more instructions than the limit");
}

#[test]
fn a_pass_that_is_switched_off_does_not_clean_up_either() {
    let folder = Folder::new();
    folder.write(
        "a.ll",
        "define void @f(ptr %p) {\nentry:\n  br label %loop\n\
        loop:\n  %i = phi i32 [0, %entry], [%next, %loop]\n  store volatile i32 %i, ptr %p\n\
          %next = add i32 %i, 1\n  %c = icmp eq i32 %next, 3\n  br i1 %c, label %exit, label %loop\n\
        exit:\n  ret void\n}",
    );
    let has_sums = |flags| {
        let command = format!("-O3 -mtriple=x86_64-linux-gnu{flags} --stop-after unroll-loops --emit mir a.ll -o -");
        folder.succeeds(&command).contains("G_ADD")
    };
    assert!(!has_sums("") && has_sums(" --disable simplify"));
}
