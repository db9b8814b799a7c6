//! Debug information: what gdb answers, beside its answers for llc's build of the same module.

mod builder;
mod gdb;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use gdb::Debugger;
use mir_testing::{TOOLCHAINS, Toolchain, has_tools, run};

use crate::mid_level::UNOPTIMISED;
use crate::{ir_of, mirc};

crate::for_each_target!(a_crash_shows_frames_and_variables, types_and_globals_are_described, units_stay_apart);

const MISSING: &str = "optimized out";

fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/dwarf").join(name)
}

/// What mirc makes of `input` with `flags`, in a file beside it that has that `extension`.
fn compiled(input: &Path, flags: &[&str], extension: &str) -> PathBuf {
    let output = input.with_added_extension(extension);
    run(mirc().arg("--verify").args(flags).arg(input).arg("-o").arg(&output));
    output
}

/// The object of `ir` at `level`, and the one that is assembled from its text. Both pass LLVM's verifier.
fn both_objects(toolchain: &Toolchain, ir: &Path, level: &str) -> [PathBuf; 2] {
    let assembled = ir.with_added_extension("s.o");
    run(toolchain.gcc().arg("-c").arg(compiled(ir, &[level, "-S"], "s")).arg("-o").arg(&assembled));
    [compiled(ir, &[level], "o"), assembled].map(|object| {
        run(Command::new("llvm-dwarfdump-22").arg("--verify").arg(&object));
        object
    })
}

fn llcs_object(ir: &Path, level: &str) -> PathBuf {
    let object = ir.with_added_extension("llc.o");
    run(Command::new("llc-22").args([level, "-filetype=obj", "-relocation-model=pic"]).arg(ir).arg("-o").arg(&object));
    object
}

fn dump(file: &Path, flags: &[&str]) -> String {
    run(Command::new("llvm-dwarfdump-22").args(flags).arg(file))
}

/// Each answer is the `expected` one. If `may_be_missing`, it may also be that the value is optimised out.
fn assert_agree(questions: &[&str], answers: &[String], expected: &[String], may_be_missing: bool, case: &str) {
    assert_eq!(answers.len(), questions.len(), "{case}: {answers:?}");
    for ((question, answer), expected) in questions.iter().zip(answers).zip(expected) {
        if !(may_be_missing && answer.contains(MISSING)) {
            assert_eq!(answer, expected, "{case}: `{question}`");
        }
    }
}

fn a_crash_shows_frames_and_variables(toolchain: &Toolchain, folder: &Path) {
    #[rustfmt::skip]
    const QUESTIONS: [&str; 16] = [
        "bt -frame-arguments none", "p counter", "p greeting", "ptype Node", "p *node", "up-silently 2", "p limit", "p flags",
        "p total", "p name", "p lengths[1]", "p calls", "p is_odd", "up-silently", "p colour", "p first.next->real",
    ];
    let Some(debugger) = Debugger::new(toolchain, folder) else { return };
    let ir = |flags: &[&str]| ir_of(toolchain, &source("crash.c"), flags, folder);
    let plain = ir(&["-O0", "-g"]);
    let expected = debugger.ask_when_stopped(&[&llcs_object(&plain, "-O0")], &[], &QUESTIONS);
    assert!(expected[0].contains("key_of") && expected[7] == "{small = 5, large = 1000}", "{expected:?}");
    let for_our_inliner = ir(&[UNOPTIMISED, &["-g"]].concat());
    for (ir, level) in [(plain, "-O0"), (ir(&["-O2", "-gdwarf-4"]), "-O2"), (for_our_inliner, "-O3")] {
        for object in both_objects(toolchain, &ir, level) {
            let answers = debugger.ask_when_stopped(&[&object], &[], &QUESTIONS);
            assert_agree(&QUESTIONS, &answers, &expected, level != "-O0", &format!("{level} {}", object.display()));
            let has_inlined_calls = dump(&object, &["--debug-info"]).contains("DW_TAG_inlined_subroutine");
            assert_eq!(has_inlined_calls, level != "-O0");
        }
    }
}

fn types_and_globals_are_described(toolchain: &Toolchain, folder: &Path) {
    #[rustfmt::skip]
    const QUESTIONS: [&str; 17] = [
        "p wide", "p all_bits", "p packed", "ptype/o struct packed", "ptype open_ended", "p vector", "p matrix", "whatis qualified",
        "p complex", "p huge", "whatis callback", "p split.x", "p split.y", "p shrunk", "p constant", "p sum::calls", "ptype main",
    ];
    let Some(debugger) = Debugger::new(toolchain, folder) else { return };
    for (level, version) in [("-O0", 4), ("-O2", 5)] {
        let ir = ir_of(toolchain, &source("shapes.c"), &[level, &format!("-gdwarf-{version}")], folder);
        let expected = debugger.ask(&[&llcs_object(&ir, level)], &QUESTIONS);
        assert_eq!([&expected[0], &expected[12], &expected[13]], ["LOW", "13", "20"]);
        for object in both_objects(toolchain, &ir, level) {
            assert_agree(&QUESTIONS, &debugger.ask(&[&object], &QUESTIONS), &expected, false, level);
            assert!(dump(&object, &["--debug-info"]).contains(&format!("version = 0x000{version}")));
            assert_eq!(debugger.ask(&[&object], &["ptype sum"]), ["type = int (int, ...)"]);
            let program = debugger.link(&[&object]);
            assert!(level != "-O0" || dump(&program, &["--name=again"]).contains("DW_AT_low_pc"));

            // The symbol table has a thread-local variable's offset too. GNU's tools for AArch64 cannot relocate one.
            let symbols = run(Command::new("llvm-nm-22").arg(&program));
            let offset = symbols.lines().find_map(|line| line.strip_suffix(" D per_thread")).unwrap();
            let operation = format!("DW_OP_const8u {:#x}, ", u64::from_str_radix(offset, 16).unwrap());
            assert_eq!(dump(&program, &["--name=per_thread"]).contains(&operation), toolchain.name != "aarch64");
        }
    }
}

/// Two units that each have their own `counter` and their own `struct item`, in one module.
fn linked_units(toolchain: &Toolchain, folder: &Path) -> PathBuf {
    let units = [("one", "int", "int two(void); int main(void) { return one() + two() != 4; }"), ("two", "double", "")];
    let modules = units.map(|(name, ty, rest)| {
        let file = folder.join(format!("{name}.c"));
        let counter = format!("static volatile struct item {{ {ty} {name}; }} counter = {{ 2 }};");
        fs::write(&file, format!("{counter}\nint {name}(void) {{\n  return counter.{name};\n}}\n{rest}\n")).unwrap();
        ir_of(toolchain, &file, &["-O1", "-g"], folder)
    });
    let linked = folder.join("linked.ll");
    run(Command::new("llvm-link-22").arg("-S").args(modules).arg("-o").arg(&linked));
    linked
}

fn units_stay_apart(toolchain: &Toolchain, folder: &Path) {
    let Some(debugger) = Debugger::new(toolchain, folder) else { return };
    let linked = linked_units(toolchain, folder);
    // At `-O3`, one unit's function is inlined into the other's.
    for level in ["-O2", "-O3"] {
        for object in both_objects(toolchain, &linked, level) {
            let answers =
                debugger.ask_when_stopped(&[&object], &["break two.c:3"], &["p counter", "bt", "up", "p counter"]);
            assert_eq!([&answers[0], &answers[3]], ["{two = 2}", "{one = 2}"], "{level}");
            assert_eq!(answers[1], "#0 two () at two.c:3 #1 main () at one.c:5", "{level}");
            assert_eq!(dump(&object, &["--debug-info"]).matches("DW_TAG_compile_unit").count(), 2);
        }
    }
}

#[test]
fn threads_and_saved_forms_give_the_same_object() {
    let (toolchain, folder) = (&TOOLCHAINS[0], tempfile::tempdir().unwrap());
    if !toolchain.is_available() || !has_tools(&["g++"]) {
        return;
    }
    let classes = ir_of(toolchain, &source("classes.cpp"), &["-O1", "-g"], folder.path());
    let shapes = ir_of(toolchain, &source("shapes.c"), &["-O2", "-g"], folder.path());
    for ir in [classes, shapes, linked_units(toolchain, folder.path())] {
        let object = |input: &Path, flags: &[&str]| fs::read(compiled(input, flags, "o")).unwrap();
        let expected = object(&ir, &["-j1"]);
        assert!(object(&ir, &["-j4"]) == expected, "{}", ir.display());
        for form in ["mir", "json"] {
            let saved = compiled(&ir, &[&format!("--emit={form}"), "--stop-after=select"], form);
            assert!(object(&saved, &[]) == expected, "{}", saved.display());
        }
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn gdb_prints_classes_and_a_vector() {
    #[rustfmt::skip]
    const QUESTIONS: [&str; 13] = [
        "up-silently", "p numbers", "p text", "p triangle", "p member", "p Shape::made", "p Shape::ratio", "p Shape::offset",
        "p triangle.count", "ptype triangle", "ptype short_name::Shape", "p triangle.sides()", "ptype Kind",
    ];
    let (toolchain, folder) = (&TOOLCHAINS[0], tempfile::tempdir().unwrap());
    let Some(debugger) = Debugger::new(toolchain, folder.path()).filter(|_| has_tools(&["g++"])) else { return };
    let ask = |object: &Path| debugger.ask_when_stopped(&[object, Path::new("-lstdc++")], &["break stop"], &QUESTIONS);
    for (level, version) in [("-O0", "-gdwarf-5"), ("-O2", "-gdwarf-4")] {
        let ir = ir_of(toolchain, &source("classes.cpp"), &[level, version, "-fstandalone-debug"], folder.path());
        let expected = ask(&llcs_object(&ir, level));
        for object in both_objects(toolchain, &ir, level) {
            let answers = ask(&object);
            assert_eq!(answers[1], "std::vector of length 3, capacity 3 = {1, 2, 3}");
            assert_agree(&QUESTIONS, &answers, &expected, level != "-O0", level);
        }
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn gdb_prints_variants_and_an_optional_string() {
    const QUESTIONS: [&str; 6] =
        ["select-frame function variants::main", "p name", "p nothing", "p shapes", "p variants::LIMIT", "p signed"];
    let (toolchain, folder) = (&TOOLCHAINS[0], tempfile::tempdir().unwrap());
    let Some(debugger) = Debugger::new(toolchain, folder.path()) else { return };
    let path = |name: &str| folder.path().join(name);
    fs::write(path("empty.rs"), "").unwrap();
    run(Command::new("rustc").arg("--crate-type=staticlib").arg(path("empty.rs")).arg("-o").arg(path("std.a")));
    let scripts = Path::new(run(Command::new("rustc").arg("--print=sysroot")).trim()).join("lib/rustlib/etc");
    let setup = [
        &format!("python import sys; sys.path.append({scripts:?})"),
        "python import gdb_lookup; gdb_lookup.register_printers(gdb.objfiles()[0])",
        "break stop",
    ];
    for (rust_level, level) in [("-Copt-level=0", "-O0"), ("-Copt-level=2", "-O2")] {
        let flags = ["-g", rust_level, "-Awarnings", "--edition=2024", "--crate-type=lib", "--emit=llvm-ir"];
        run(Command::new("rustc").args(flags).arg(source("variants.rs")).arg("-o").arg(path("variants.ll")));
        let ask = |object: &Path| debugger.ask_when_stopped(&[object, &path("std.a")], &setup, &QUESTIONS);
        let [object, _] = both_objects(toolchain, &path("variants.ll"), level);
        let answers = ask(&object);
        assert!(answers[1].contains("Option<alloc::string::String>::Some(\"mirc\")"), "{level}: {answers:?}");
        assert!(answers[2].ends_with("::None") && answers[5].contains("Below(1)"), "{level}: {answers:?}");
        // gdb cannot find the negative variant in llc's build, so the last question is left out.
        let expected = ask(&llcs_object(&path("variants.ll"), level));
        assert_agree(&QUESTIONS[..5], &answers[..5], &expected, level != "-O0", level);
    }
}
