//! Calls between mirc's code and llc's, both ways, with generated signatures in every calling convention.
//!
//! Both compile the same callers and callees, and a driver joins each caller with each callee. A callee checks its
//! arguments and overwrites every register. A caller checks the result, and values that it held across the call.
//! Some callees unwind, probe their frame, or make a tail call in another convention. Where llc's caller and llc's callee do not agree, there is nothing to agree with.

mod program;
mod signatures;

use std::fs;
use std::path::Path;
use std::process::Command;

use mir_testing::{Random, Toolchain, has_tools, run, seeds};

use crate::{for_each_target, mirc};
use signatures::Case;

const CASES_PER_SEED: usize = 50;

/// The processors that the seeds take in turn.
fn processors(toolchain: &Toolchain) -> &'static [&'static str] {
    #[cfg(target_arch = "x86_64")]
    if toolchain.name == "x86_64" && is_x86_feature_detected!("avx2") {
        return &["x86-64", "haswell"];
    }
    match toolchain.name {
        "ppc64le" => &["pwr9", "pwr8"],
        "aarch64" => &["generic"],
        _ => &["x86-64"],
    }
}

/// Compiles `cases` to `mirc.o`, and drops those that are refused.
fn compile_with_mirc(toolchain: &Toolchain, cases: &mut Vec<Case>, flags: &[&str], folder: &Path) {
    let (source, object) = (folder.join("mirc.ll"), folder.join("mirc.o"));
    loop {
        let text = program::module("mirc", toolchain.name, cases);
        fs::write(&source, &text).unwrap();
        let output = mirc().args(flags).arg("--verify").arg(&source).arg("-o").arg(&object).output().unwrap();
        if output.status.success() {
            return;
        }
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{message}");
        let line = message.split_once("mirc.ll:").and_then(|(_, place)| place.split(':').next()?.parse().ok());
        let line: usize = line.unwrap_or_else(|| panic!("the refusal has no place: {message}"));
        let begun = text.lines().take(line).filter(|line| line.starts_with(program::CASE_MARK)).count();
        let refused = cases.remove(begun - 1);
        assert!(refused.may_be_refused(toolchain.name), "{refused}: {message}");
    }
}

/// Compiles `cases` to `llc.o`. If llc crashes on one, returns its index.
fn compile_with_llc(toolchain: &Toolchain, cases: &[Case], flags: &[&str], folder: &Path) -> Option<usize> {
    let (source, object) = (folder.join("llc.ll"), folder.join("llc.o"));
    fs::write(&source, program::module("llc", toolchain.name, cases)).unwrap();
    let mut llc = Command::new("llc-22");
    llc.env("LLVM_DISABLE_SYMBOLIZATION", "1").args(flags).args(["-O1", "-relocation-model=pic", "-filetype=obj"]);
    let output = llc.arg(&source).arg("-o").arg(&object).output().unwrap();
    if output.status.success() {
        return None;
    }
    let message = String::from_utf8_lossy(&output.stderr);
    let name = message.split_once("on function '@").and_then(|(_, rest)| rest.split('\'').next());
    let index = name.and_then(|name| name.trim_start_matches(char::is_alphabetic).parse().ok());
    Some(index.unwrap_or_else(|| panic!("{message}")))
}

fn calls_agree_with_llcs(toolchain: &Toolchain, folder: &Path) {
    if !has_tools(&["llc-22"]) {
        return;
    }
    let driver = folder.join("driver.o");
    run(toolchain.clang().args(["-O1", "-fPIE", "-c", "tests/conventions/driver.c", "-o"]).arg(&driver));
    let mut failures = Vec::new();
    for seed in seeds(3) {
        let mut random = Random::new(seed);
        let mut cases: Vec<_> = (0..CASES_PER_SEED).map(|_| Case::generate(&mut random, toolchain.name)).collect();
        let processors = processors(toolchain);
        let processor = format!("-mcpu={}", processors[seed as usize % processors.len()]);
        let triple = format!("-mtriple={}", toolchain.triple);
        let level = if seed % 3 == 2 { "-O0" } else { "-O2" };
        loop {
            compile_with_mirc(toolchain, &mut cases, &[&triple, &processor, level], folder);
            let Some(fatal) = compile_with_llc(toolchain, &cases, &[&triple, &processor], folder) else { break };
            cases.remove(fatal);
        }

        let inputs: [&Path; 3] = [&driver, &folder.join("llc.o"), &folder.join("mirc.o")];
        let output = toolchain.link_and_run(&inputs, &folder.join("program"));
        assert_eq!(output.lines().count(), cases.len());
        let mut compared = 0;
        for (case, verdict) in cases.iter().zip(output.lines()) {
            compared += usize::from(verdict != "llc differs from itself");
            if !matches!(verdict, "agreed" | "llc differs from itself") {
                failures.push(format!("seed {seed}, {processor} {level}: {case}: {verdict}"));
            }
        }
        assert!(3 * compared >= 2 * CASES_PER_SEED, "seed {seed}: only {compared} signatures were compared");
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

for_each_target!(calls_agree_with_llcs);
