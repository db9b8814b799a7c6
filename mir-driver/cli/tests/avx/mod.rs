//! x86-64's vector extensions, by running the code. The tests that run need a host with AVX2.

mod intrinsics;
mod shuffles;

use std::path::{Path, PathBuf};

use mir_testing::{TOOLCHAINS, Toolchain, run};

use crate::execution::assert_same_lines;
use crate::{ir_of, mirc};

const X86_64: &Toolchain = &TOOLCHAINS[0];

/// The ways in which mirc compiles each program.
const LEVELS: [&[&str]; 4] = [&["-O0"], &["-O2"], &["-O2", "--stress-regalloc=4"], &["-O0", "--stress-regalloc=4"]];

/// AVX alone, AVX2, and AVX-512, whose code needs no more than AVX2.
const PROCESSORS: [&str; 3] = ["sandybridge", "x86-64-v3", "x86-64-v4"];

pub(crate) fn can_run() -> bool {
    #[cfg(target_arch = "x86_64")]
    if !is_x86_feature_detected!("avx2") || !is_x86_feature_detected!("fma") || !is_x86_feature_detected!("bmi2") {
        return false;
    }
    X86_64.is_available()
}

fn source(name: &str) -> PathBuf {
    Path::new("tests/avx").join(name)
}

/// What `input` prints when mirc compiles it with `flags`, and it is linked with `others`.
fn output_of(input: &Path, flags: &[&str], others: &[&Path], folder: &Path) -> String {
    let object = folder.join("mirc.o");
    run(mirc().arg("--verify").args(flags).arg(input).arg("-o").arg(&object));
    X86_64.link_and_run(&[&[object.as_path()], others].concat(), &folder.join("program"))
}

/// Clang's object of `input`.
fn clangs_object(input: &Path, flags: &[&str], folder: &Path) -> PathBuf {
    let object = folder.join(input.with_extension("clang.o").file_name().unwrap());
    run(X86_64.clang().args(flags).args(["-fPIE", "-c"]).arg(input).arg("-o").arg(&object));
    object
}

/// Compares the program `name` with clang's build of it, on each of `processors`.
fn check(name: &str, processors: &[&str], clang_flags: &[&str]) {
    if !can_run() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let (folder, source, library) = (folder.path(), source(name), Path::new("-lstdc++"));
    let reference = clangs_object(&source, &[clang_flags, &["-O0", "-march=x86-64-v3"]].concat(), folder);
    let expected = X86_64.link_and_run(&[&reference, library], &folder.join("program"));
    assert!(!expected.is_empty());
    for processor in processors {
        let march = format!("-march={processor}");
        let ir = ir_of(X86_64, &source, &[clang_flags, &["-O2", &march]].concat(), folder);
        for flags in LEVELS {
            assert_same_lines(&output_of(&ir, flags, &[library], folder), &expected, (processor, flags));
        }
    }
}

#[test]
fn wide_values_outlive_calls_spills_and_exceptions() {
    check("wide-values.cpp", &PROCESSORS, &[]);
}

#[test]
fn inline_assembly_takes_ymm_registers() {
    check("operands.c", &PROCESSORS, &[]);
}

#[test]
fn masked_lanes_touch_no_memory() {
    check("guard-pages.c", &PROCESSORS, &[]);
}

#[test]
fn strict_operations_raise_what_their_lanes_do() {
    check("strict.c", &PROCESSORS[..2], &["-fno-math-errno", "-ffp-exception-behavior=strict"]);
}

#[test]
fn bit_manipulations_compute_what_plain_logic_does() {
    check("bits.c", &["x86-64-v3"], &[]);
}

#[test]
fn avx512_is_computed_with_avx2() {
    if !can_run() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let flags = ["-O0", "-march=x86-64-v4", "-mavx512vbmi", "-mavx512vnni"];
    let ir = ir_of(X86_64, &source("avx512.c"), &flags, folder.path());
    for flags in LEVELS {
        assert_eq!(output_of(&ir, flags, &[], folder.path()), "0 wrong\n", "{flags:?}");
    }
}

/// These files pass `ymm` registers in halves. Each is named for the pass after which it was saved.
#[test]
fn saved_code_of_version_1_keeps_upper_halves() {
    if !can_run() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let caller = clangs_object(Path::new("tests/version1/avx/caller.c"), &["-O1", "-mavx"], folder.path());
    for saved in mir_testing::files_in("tests/version1/avx", &["mir"]) {
        let start = format!("--start-after={}", saved.file_stem().unwrap().display());
        for flags in LEVELS {
            let output = output_of(&saved, &[flags, &[&start]].concat(), &[&caller], folder.path());
            assert_eq!(output, "6 5 4 3 2 1 0 -1 3c00 \n", "{} {flags:?}", saved.display());
        }
    }
}
