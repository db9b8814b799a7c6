//! A compiler for a little language, on `mir-core` and `mir-driver`: it builds functions with mutable variables,
//! compiles them in parallel, writes an object with debug information, links it and runs it.
//!
//! `cargo run -p little-language [FILE [EXECUTABLE]]`

mod lower;
mod syntax;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;

use mir_core::SourceFile;
use mir_driver::{Compiler, Options};

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/sample.little");

fn build(source: &Path, executable: &Path) -> Result<(), Box<dyn Error>> {
    let file = SourceFile::new(std::env::current_dir()?.to_string_lossy(), source.to_string_lossy());
    let program = lower::program(&syntax::parse(&std::fs::read_to_string(source)?)?, file)?;
    let compiled = Compiler::new(Options::default()).compile(program)?;

    let object = tempfile::NamedTempFile::with_suffix(".o")?;
    std::fs::write(&object, compiled.to_vec()?)?;
    if !Command::new("cc").arg(object.path()).arg("-o").arg(executable).status()?.success() {
        return Err("linking failed".into());
    }
    Ok(())
}

/// Compiles and runs `source`, and returns what it prints.
fn run(source: &Path) -> Result<String, Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let executable = folder.path().join("program");
    build(source, &executable)?;
    let output = Command::new(executable).output()?;
    if output.status.code().is_none() {
        return Err(format!("the program ended by {}", output.status).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut paths = std::env::args_os().skip(1).map(PathBuf::from);
    let source = paths.next().unwrap_or(SAMPLE.into());
    match paths.next() {
        Some(executable) => build(&source, &executable)?,
        None => print!("{}", run(&source)?),
    }
    Ok(())
}

#[test]
fn the_sample_runs() {
    if mir_testing::has_tools(&["cc"]) {
        assert_eq!(run(Path::new(SAMPLE)).unwrap(), "111\n832040\n");
    }
}

#[test]
fn gdb_shows_the_samples_variables() {
    if !mir_testing::has_tools(&["cc", "gdb"]) {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let executable = folder.path().join("program");
    build(Path::new(SAMPLE), &executable).unwrap();
    let commands = ["break sample.little:5 if steps == 1 || steps == 2", "run", "ptype collatz", "backtrace"];
    let mut gdb = Command::new("gdb");
    gdb.args(["-nx", "-batch"]).args(commands.map(|command| format!("-ex={command}"))).arg(executable);
    let session = mir_testing::run(&mut gdb);
    // 27 becomes 82, 41 and 124. The line may have a copy for even and one for odd numbers, and gdb stops at one.
    assert!(session.contains("collatz (n=41)") || session.contains("collatz (n=124)"), "{session}");
    assert!(session.contains("type = number (number)"), "{session}");
    assert!(session.contains("main () at") && session.contains("sample.little:12"), "{session}");
}
