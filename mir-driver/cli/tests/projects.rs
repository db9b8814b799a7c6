//! What whole projects need: C++ and Rust with their libraries, each way of linking, hardening, and a debugger.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use mir_testing::{TOOLCHAINS, Toolchain, has_tools, run};

use crate::mid_level::UNOPTIMISED;
use crate::objects::source;
use crate::{ir_of, mirc};

crate::for_each_target!(
    the_cpp_library_works,
    every_way_of_linking_works,
    the_stack_is_guarded,
    va_arg_is_expanded,
    instrumented_code_calls_and_checks,
    float_exceptions_are_exact
);

fn object_of(toolchain: &Toolchain, ir: &Path, flags: &[&str], folder: &Path) -> PathBuf {
    let object = folder.join(ir.file_name().unwrap()).with_extension("o");
    run(mirc().args(["--verify", "--mtriple", toolchain.triple]).args(flags).arg(ir).arg("-o").arg(&object));
    object
}

fn the_cpp_library_works(toolchain: &Toolchain, folder: &Path) {
    if !has_tools(&[&format!("{}-g++", toolchain.triple)]) {
        return;
    }
    let (other, reference) = (folder.join("other.o"), folder.join("reference.o"));
    run(toolchain.gcc().arg("-c").arg(source("library.other.cpp")).arg("-o").arg(&other));
    let protection = if toolchain.name == "aarch64" { "-mbranch-protection=standard" } else { "-g" };
    let ir = ir_of(toolchain, &source("library.cpp"), &["-O1", protection], folder);
    run(toolchain.clang().arg("-c").arg(&ir).arg("-o").arg(&reference));
    let newest = toolchain.on_newest_processor();
    let output = |object: &Path| newest.link_and_run(&[object, &other, Path::new("-lstdc++")], &folder.join("program"));
    let expected = output(&reference);
    assert!(expected.contains("long 12"), "{expected}");
    for level in ["-O0", "-O2"] {
        assert_eq!(output(&object_of(toolchain, &ir, &[level], folder)), expected);
    }
    let unoptimised = ir_of(toolchain, &source("library.cpp"), UNOPTIMISED, folder);
    assert_eq!(output(&object_of(toolchain, &unoptimised, &["-O3"], folder)), expected);
}

fn every_way_of_linking_works(toolchain: &Toolchain, folder: &Path) {
    if !has_tools(&["ld.lld-22"]) {
        return;
    }
    let compile = |flags: &[&str]| {
        let ir = ir_of(toolchain, &source("shared.c"), flags, folder);
        object_of(toolchain, &ir, &["-function-sections", "-data-sections"], folder)
    };
    let (library, main) = (compile(&["-O2", "-fPIC", "-DLIBRARY"]), compile(&["-O2"]));
    // GCC looks for the linker by this name.
    let lld = run(Command::new("clang-22").arg("-print-prog-name=ld.lld-22"));
    fs::create_dir(folder.join("lld")).unwrap();
    std::os::unix::fs::symlink(lld.trim(), folder.join("lld/ld")).unwrap();
    for linker in ["-fuse-ld=bfd".into(), format!("-B{}", folder.join("lld").display())] {
        let shared = folder.join("libshared.so");
        run(toolchain.gcc().args([&linker, "-shared", "-Wl,-z,text"]).arg(&library).arg("-o").arg(&shared));
        for (library, flag) in [(&shared, "-pie"), (&shared, "-no-pie"), (&library, "-static")] {
            let inputs = [&main, library, Path::new(flag), Path::new(&linker), Path::new("-Wl,--gc-sections")];
            let output = toolchain.link_and_run(&inputs, &folder.join("program"));
            assert_eq!(output, "244 248 1 -7\n7 43 -5\n", "{linker} {flag}");
        }
    }
}

fn instrumented_code_calls_and_checks(toolchain: &Toolchain, folder: &Path) {
    for hooks in ["-pg", "-finstrument-functions-after-inlining"] {
        let flags = ["-O1", "-fsanitize=function", "-fsanitize-trap=function", hooks];
        let ir = ir_of(toolchain, &source("instrumented.c"), &flags, folder);
        let [reference, text, saved] = ["reference.o", "code.s", "saved.mir"].map(|name| folder.join(name));
        run(toolchain.clang().arg("-c").arg(&ir).arg("-o").arg(&reference));
        let output = |code: &Path| toolchain.link_and_run(&[code], &folder.join("program"));
        let expected = output(&reference);
        assert!(expected.contains("entered") && expected.ends_with("trapped\n"), "{expected}");
        run(mirc().arg("-stop-after=legalise").arg(&ir).arg("-o").arg(&saved));
        run(mirc().arg("-S").arg(&saved).arg("-o").arg(&text));
        assert_eq!(output(&text), expected);
        assert_eq!(output(&object_of(toolchain, &ir, &[], folder)), expected);
    }
}

fn the_stack_is_guarded(toolchain: &Toolchain, folder: &Path) {
    for size in ["-DSIZE=past_guard", "-DSIZE=640000"] {
        let flags = ["-O1", "-fstack-protector-strong", "-fstack-clash-protection", size];
        let object = object_of(toolchain, &ir_of(toolchain, &source("guards.c"), &flags, folder), &[], folder);
        assert_eq!(toolchain.link_and_run(&[&object], &folder.join("program")), "smashed probed\n", "{size}");
    }
}

/// The program checks itself, as clang's build for PowerPC fails it.
fn float_exceptions_are_exact(toolchain: &Toolchain, folder: &Path) {
    let ir = ir_of(toolchain, &source("float-exceptions.c"), &["-O2"], folder);
    for level in ["-O0", "-O2", "-O3"] {
        let object = object_of(toolchain, &ir, &[level], folder);
        assert_eq!(toolchain.link_and_run(&[&object], &folder.join("program")), "exact\n");
    }
}

fn va_arg_is_expanded(toolchain: &Toolchain, folder: &Path) {
    let expected: String = (1..12).map(|number| format!("{number} {number}.5 ")).collect();
    let object = object_of(toolchain, &source("va-arg.ll"), &[], folder);
    assert_eq!(toolchain.link_and_run(&[&object], &folder.join("program")), expected);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn rust_panics_are_caught() {
    let (toolchain, folder) = (&TOOLCHAINS[0], tempfile::tempdir().unwrap());
    if !toolchain.is_available() {
        return;
    }
    let path = |name: &str| folder.path().join(name);
    fs::write(path("empty.rs"), "").unwrap();
    run(Command::new("rustc").arg("--crate-type=staticlib").arg(path("empty.rs")).arg("-o").arg(path("std.a")));
    for (rust_flags, level) in [("-g", "-O2"), ("-O", "-O2"), ("-O -Cno-prepopulate-passes", "-O3")] {
        let flags = ["--edition=2024", "--crate-type=lib", "--emit=llvm-ir"];
        run(Command::new("rustc")
            .args(rust_flags.split(' '))
            .args(flags)
            .arg(source("panics.rs"))
            .arg("-o")
            .arg(path("panics.ll")));
        let object = object_of(toolchain, &path("panics.ll"), &[level], folder.path());
        let dropped = |key: u128| ((key * key) << 80) / 3;
        let expected = format!("drop {}\nSome(10.5)\ndrop {}\nNone\nSome(42)\n", dropped(7), dropped(50));
        assert_eq!(toolchain.link_and_run(&[&object, &path("std.a")], &path("program")), expected);
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn gdb_stops_at_a_line_and_shows_the_callers() {
    let (toolchain, folder) = (&TOOLCHAINS[0], tempfile::tempdir().unwrap());
    if !toolchain.is_available() || !has_tools(&["gdb"]) {
        return;
    }
    let (folder, program) = (folder.path(), folder.path().join("program"));
    let object = object_of(toolchain, &ir_of(toolchain, &source("lines.c"), &["-O1", "-g"], folder), &[], folder);
    toolchain.link_and_run(&[&object], &program);
    let session =
        run(Command::new("gdb").args(["-nx", "-batch", "-ex=break lines.c:5", "-ex=run", "-ex=bt"]).arg(program));
    let frames: Vec<_> = session.lines().filter(|line| line.starts_with('#')).collect();
    let shows = |frame: &str, name, line| frame.contains(name) && frame.ends_with(line);
    assert!(shows(frames[0], "located", "lines.c:5") && shows(frames[1], "main", "lines.c:9"), "{session}");
}

#[test]
#[cfg(target_arch = "x86_64")]
fn wide_and_aligned_arguments_reach_gccs_code() {
    let (toolchain, folder) = (&TOOLCHAINS[0], tempfile::tempdir().unwrap());
    if !toolchain.is_available() || !is_x86_feature_detected!("avx") {
        return;
    }
    let (folder, source) = (folder.path(), source("wide-vectors.c"));
    for level in ["-O0", "-O2"] {
        let object = object_of(toolchain, &ir_of(toolchain, &source, &[level, "-mavx"], folder), &[level], folder);
        let output = toolchain.link_and_run(&[&object, &source, Path::new("-mavx")], &folder.join("program"));
        assert_eq!(output, "1009 2011 3018 4029\n3333");
    }
}
