//! `cargo xtask bootstrap`: mirc compiles the IR of its own crates, and the result must write the same objects.
//!
//! It does so twice: at `-O2` from the IR that LLVM has optimised, and at `-O3` from IR that no pass has seen.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::{Failure, Outcome, cargo, output_of, root, run, target_folder};

const TRIPLE: &str = "x86_64-unknown-linux-gnu";

/// Builds the command, keeping each crate's IR. Returns that of our crates, and the others' libraries.
fn emit_ir(folder: &Path, rust_flags: &str) -> Outcome<(Vec<PathBuf>, Vec<PathBuf>)> {
    let mut build = cargo();
    build.args(["build", "--release", "--package", "mir-cli", "--message-format=json-render-diagnostics"]);
    build.args(["--target", TRIPLE, "--target-dir"]).arg(folder);
    build.env("RUSTFLAGS", rust_flags).env("CARGO_PROFILE_RELEASE_LTO", "off");
    build.env("CARGO_PROFILE_RELEASE_CODEGEN_UNITS", "1");
    let objects = folder.join(TRIPLE).join("release/deps");
    let (mut ours, mut others) = (Vec::new(), Vec::new());
    for line in output_of(&mut build)?.lines() {
        let message: Value = serde_json::from_str(line)?;
        let files = message["filenames"].as_array().into_iter().flatten().filter_map(Value::as_str).map(Path::new);
        for library in files.filter(|file| file.starts_with(&objects) && file.extension() == Some("rlib".as_ref())) {
            match library.file_stem().and_then(|stem| stem.to_str()?.strip_prefix("libmir_")) {
                Some(name) => ours.push(objects.join(format!("mir_{name}.ll"))),
                None => others.push(library.into()),
            }
        }
    }
    // Cargo does not say which hash the command's own files have.
    let is_command = |file: &PathBuf| {
        file.file_name()
            .and_then(|name| name.to_str())
            .is_some_and(|name| name.starts_with("mirc-") && name.ends_with(".ll"))
    };
    let files = fs::read_dir(&objects)?.filter_map(|entry| Some(entry.ok()?.path())).filter(is_command);
    ours.extend(files.max_by_key(|file| file.metadata().and_then(|metadata| metadata.modified()).ok()));
    Ok((ours, others))
}

pub(crate) fn bootstrap() -> Outcome {
    let folder = target_folder()?.join("bootstrap");
    let first = folder.join("O2").join(TRIPLE).join("release/mirc");
    bootstrap_at("-O2", "--emit=llvm-ir", &first, &folder.join("O2"))?;
    bootstrap_at("-O3", "--emit=llvm-ir -Cno-prepopulate-passes", &first, &folder.join("O3"))
}

/// Compiles the IR that `rust_flags` give with `first`, and then with the result.
fn bootstrap_at(level: &str, rust_flags: &str, first: &Path, folder: &Path) -> Outcome {
    let (mut modules, libraries) = emit_ir(folder, rust_flags)?;
    let objects_in = |stage: &str, modules: &[PathBuf]| -> Vec<PathBuf> {
        let names = modules.iter().filter_map(|module| module.file_name());
        names.map(|name| folder.join(stage).join(name).with_extension("o")).collect()
    };
    let own_objects = objects_in("first", &modules);
    modules.push(root().join("xtask/demo/primes.ll"));
    run(Command::new(first).arg(level).args(&modules).arg("--out-dir").arg(folder.join("first")))?;

    // An empty static library holds all of the standard library.
    let (empty, standard, second) = (folder.join("empty.rs"), folder.join("libstandard.a"), folder.join("mirc"));
    fs::write(&empty, "")?;
    run(Command::new("rustc").current_dir(root()).arg("--crate-type=staticlib").arg(&empty).arg("-o").arg(&standard))?;
    let mut link = Command::new("cc");
    link.args(own_objects).arg("-Wl,--start-group").args(libraries).arg(standard).arg("-Wl,--end-group");
    // The command's own allocator comes first, and so wins over the one in that library.
    link.arg("-Wl,--allow-multiple-definition");
    run(link.args(["-Wl,--gc-sections", "-lm", "-pthread", "-o"]).arg(&second))?;

    run(Command::new(&second).arg(level).args(&modules).arg("--out-dir").arg(folder.join("second")))?;
    for (before, after) in objects_in("first", &modules).iter().zip(objects_in("second", &modules)) {
        if fs::read(before)? != fs::read(&after)? {
            return Err(Failure(format!("{} and {} differ", before.display(), after.display()), 1));
        }
    }
    println!("{} was compiled by mirc {level}, and writes the same {} objects.", second.display(), modules.len());
    Ok(())
}
