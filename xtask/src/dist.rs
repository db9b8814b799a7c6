//! `cargo xtask dist`: a release binary that is optimised by a profile of mirc's own runs.
//!
//! A profile ages with every edit, so none is kept. The task builds mirc with counters, compiles a training set with it,
//! and builds mirc again by those counts. Both builds must write the same objects.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::bench::corpus::{FrontEnd, PROGRAMS, TRIPLES};
use crate::{Failure, Outcome, cargo, output_of, root, run, target_folder};

/// The benchmark's other programs stay out, so that they show what the profile does for code that it has not seen.
const TRAINING_PROGRAMS: [&str; 3] = ["zlib", "bzip2", "zstd"];
/// Code that training never runs is optimised for size, so these give each target a turn.
const KERNEL_FILES: [&str; 3] = ["kernels", "everyday", "media"];
/// The command does other jobs under these names.
const OTHER_NAMES: [&str; 4] = ["mirc-cc", "mirc-c++", "mirc-cxx", "cargo-mirc"];

/// One compilation of the training set.
struct Exercise {
    module: PathBuf,
    level: &'static str,
}

fn training_set(folder: &Path) -> Outcome<Vec<Exercise>> {
    let mut exercises = Vec::new();
    let mut add = |module: PathBuf, levels: &[&'static str]| {
        exercises.extend(levels.iter().map(|&level| Exercise { module: module.clone(), level }));
    };
    for program in PROGRAMS.iter().filter(|program| TRAINING_PROGRAMS.contains(&program.name)) {
        let work = target_folder()?.join("bench").join(program.name);
        fs::create_dir_all(&work)?;
        add(program.module(&work, FrontEnd::Optimised)?, &["-O0", "-O2"]);
        add(program.module(&work, FrontEnd::Unoptimised)?, &["-O0", "-O3"]);
    }
    for (triple, name) in TRIPLES.into_iter().flat_map(|triple| KERNEL_FILES.map(|name| (triple, name))) {
        let source = root().join("xtask/workloads/kernels").join(name).with_extension("c");
        let module = folder.join(format!("{name}-{triple}.ll"));
        let mut clang = Command::new("clang-22");
        clang.args(["-O2", "-g", "-ffreestanding", "-S", "-emit-llvm", "-target", triple]);
        run(clang.arg(source).arg("-o").arg(&module))?;
        add(module, &["-O0", "-O2"]);
    }
    Ok(exercises)
}

/// Builds the command with one more flag for rustc, whose value is `path`.
fn build(folder: &Path, flag: &str, path: &Path) -> Outcome<PathBuf> {
    let mut build = cargo();
    // With a target, the flag does not reach build scripts and macros.
    build
        .args(["build", "--release", "--package", "mir-cli", "--bin", "mirc", "--target", "host-tuple", "--target-dir"])
        .arg(folder);
    // This variable, unlike `RUSTFLAGS`, is not split at blanks.
    run(build.env("CARGO_ENCODED_RUSTFLAGS", format!("{flag}={}", path.display())))?;
    let host = output_of(Command::new("rustc").current_dir(root()).args(["--print", "host-tuple"]))?;
    Ok(folder.join(host.trim()).join("release/mirc"))
}

/// The objects that `mirc` writes for `exercises`.
fn compile_all(mirc: &Path, exercises: &[Exercise], object: &Path) -> Outcome<Vec<Vec<u8>>> {
    let compile = |Exercise { module, level }: &Exercise| {
        // Threads would race for the counters.
        run(Command::new(mirc).args([level, "-j1", "-o"]).arg(object).arg(module))?;
        Ok(fs::read(object)?)
    };
    exercises.iter().map(compile).collect()
}

pub(crate) fn dist() -> Outcome {
    if !["clang-22", "llvm-link-22", "llvm-profdata-22"].into_iter().all(mir_testing::is_installed) {
        return Err(Failure("training needs the Debian packages clang-22 and llvm-22".into(), 1));
    }
    let folder = target_folder()?.join("dist");
    let [counts, profile, object, result] =
        ["counts", "mirc.profdata", "trained.o", "mirc"].map(|name| folder.join(name));
    if counts.exists() {
        fs::remove_dir_all(&counts)?;
    }
    fs::create_dir_all(&counts)?;
    let exercises = training_set(&folder)?;

    let counting = build(&folder, "-Cprofile-generate", &counts)?;
    let expected = compile_all(&counting, &exercises, &object)?;
    run(Command::new("llvm-profdata-22").arg("merge").arg(&counts).arg("-o").arg(&profile))?;

    let optimised = build(&folder, "-Cprofile-use", &profile)?;
    if compile_all(&optimised, &exercises, &object)? != expected {
        return Err(Failure(format!("{} writes other objects than the build with counters", optimised.display()), 1));
    }
    fs::copy(optimised, &result)?;
    for name in OTHER_NAMES.map(|name| folder.join(name)) {
        if !name.is_symlink() {
            std::os::unix::fs::symlink("mirc", name)?;
        }
    }
    println!("{} is optimised by a profile of {} compilations.", result.display(), exercises.len());
    Ok(())
}
