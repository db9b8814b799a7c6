//! Runs generated programs through each target's real selector, and compares what they print with LLVM's builds.
//!
//! A program prints one checksum for each of its functions. `SEEDS` chooses the programs, and a failure names the seed
//! and the functions, whose text it keeps in a file.

mod idioms;
mod loops;
mod operations;

use std::fs;
use std::path::Path;
use std::process::Command;

use mir_testing::{TOOLCHAINS, Toolchain, has_tools, run, seeds};

use crate::{for_each_target, ir_of, mirc};

/// The processors to try. Each seed takes the next.
fn processors(toolchain: &Toolchain) -> Vec<&'static str> {
    match toolchain.name {
        "x86_64" if has_avx2() => vec!["x86-64", "x86-64-v3", "x86-64-v2", "sandybridge", "x86-64-v4"],
        "x86_64" => vec!["x86-64"],
        "aarch64" => vec!["cortex-a55", "cortex-a53"],
        _ => vec!["pwr9", "pwr8"],
    }
}

fn has_avx2() -> bool {
    fs::read_to_string("/proc/cpuinfo").is_ok_and(|info| info.contains("avx2"))
}

/// The lines that `module` prints when `compiler` has compiled it.
fn lines_from(compiler: &mut Command, toolchain: &Toolchain, module: &Path) -> Vec<String> {
    let object = module.with_extension("o");
    run(compiler.arg(format!("-mtriple={}", toolchain.triple)).arg(module).arg("-o").arg(&object));
    toolchain.link_and_run(&[&object], &module.with_extension("exe")).lines().map(Into::into).collect()
}

fn llc(level: &str) -> Command {
    let mut command = Command::new("llc-22");
    command.args([level, "-relocation-model=pic", "-filetype=obj"]);
    command
}

/// Fails unless mirc's build of `module` with `flags` prints each line that is known.
fn assert_prints(toolchain: &Toolchain, module: &Path, flags: &[&str], expected: &[Option<String>]) {
    let lines = lines_from(mirc().arg("--verify").args(flags), toolchain, module);
    assert_eq!(lines.len(), expected.len());
    let is_wrong = |&function: &usize| expected[function].as_ref().is_some_and(|right| *right != lines[function]);
    let wrong: Vec<usize> = (0..lines.len()).filter(is_wrong).collect();
    if !wrong.is_empty() {
        let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(module.file_name().unwrap());
        fs::copy(module, &kept).unwrap();
        panic!("{} with {flags:?}: the functions {wrong:?} of {} are wrong", toolchain.name, kept.display());
    }
}

/// LLVM has faults of its own on such input, so a function counts only where two of its back ends agree.
#[test]
fn operations_compute_what_llvms_builds_agree_on() {
    const FUNCTIONS: usize = 60;
    let [x86_64, _, aarch64] = &TOOLCHAINS;
    if !has_tools(&["llc-22"]) || !TOOLCHAINS.iter().all(Toolchain::is_available) {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    for seed in seeds(4) {
        let module = folder.path().join(format!("operations-{seed}.ll"));
        fs::write(&module, operations::module(seed, FUNCTIONS)).unwrap();
        let first = lines_from(&mut llc("-O0"), x86_64, &module);
        let second = lines_from(&mut llc("-O1"), aarch64, &module);
        let agreed: Vec<_> = first.into_iter().zip(second).map(|(a, b)| (a == b).then_some(a)).collect();
        assert!(agreed.iter().flatten().count() >= FUNCTIONS * 9 / 10, "too few functions of seed {seed} count");
        for toolchain in &TOOLCHAINS {
            let processors = processors(toolchain);
            let processor = format!("-mcpu={}", processors[seed as usize % processors.len()]);
            for level in ["-O0", "-O2"] {
                assert_prints(toolchain, &module, &[level, &processor], &agreed);
            }
        }
    }
}

#[test]
fn vector_shapes_compute_what_llvms_do_on_aarch64() {
    const SETTINGS: [&[&str]; 4] =
        [&["-O0"], &["-O2"], &["-mcpu=cortex-a55", "--pipeline=always"], &["-mcpu=neoverse-n1", "--stress-regalloc=4"]];
    let [x86_64, _, aarch64] = &TOOLCHAINS;
    if !has_tools(&["llc-22"]) || !x86_64.is_available() || !aarch64.is_available() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    for seed in seeds(1) {
        let module = folder.path().join(format!("shapes-{seed}.ll"));
        fs::write(&module, operations::module_of_shapes(seed)).unwrap();
        let expected: Vec<_> = lines_from(&mut llc("-O0"), x86_64, &module).into_iter().map(Some).collect();
        for flags in SETTINGS {
            assert_prints(aarch64, &module, flags, &expected);
        }
    }
}

fn loops_compute_what_llvms_do(toolchain: &Toolchain, folder: &Path) {
    const FUNCTIONS: usize = 24;
    if !has_tools(&["llc-22"]) {
        return;
    }
    for seed in seeds(1) {
        let source = folder.join(format!("loops-{seed}.c"));
        fs::write(&source, loops::program(seed, FUNCTIONS)).unwrap();
        let module = ir_of(toolchain, &source, &["-O2", "-fno-strict-aliasing"], folder);
        let expected: Vec<_> = lines_from(&mut llc("-O0"), toolchain, &module).into_iter().map(Some).collect();
        assert_eq!(expected.len(), FUNCTIONS);
        assert_prints(toolchain, &module, &["-O2"], &expected);
        for expander in ["--expander=staged", "--expander=peeled", "--expander=unrolled"] {
            assert_prints(toolchain, &module, &["--pipeline=always", expander], &expected);
        }
    }
}

for_each_target!(loops_compute_what_llvms_do);
