//! `cargo xtask test`: runs every check, and installs the outside tools that they need where it can.

use std::ffi::OsString;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use mir_testing::{is_installed, missing_packages};

use crate::{Failure, Outcome, cargo, run, target_folder};

fn apt_get() -> Command {
    let is_root = Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout.trim_ascii() == b"0");
    let mut command = Command::new(if is_root { "env" } else { "sudo" });
    command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]);
    command
}

fn install_tools() -> Outcome {
    let missing = missing_packages();
    if !missing.is_empty() && Path::new("/etc/debian_version").exists() && is_installed("apt-get") {
        eprintln!("Installing {}", missing.join(" "));
        let install = || run(apt_get().args(["install", "--yes", "--no-install-recommends"]).args(&missing));
        if let Err(Failure(message, _)) = run(apt_get().arg("update")).and_then(|()| install()) {
            eprintln!("{message}");
        }
    }
    match missing_packages().join(" ") {
        missing if missing.is_empty() => {}
        missing if std::env::var("CI").as_deref() == Ok("true") => {
            return Err(Failure(format!("missing: {missing}"), 1));
        }
        missing => eprintln!("The tests that need the tools of these Debian packages will be skipped: {missing}"),
    }
    Ok(())
}

/// Formatting, types, lints and documentation, and lints again with each target alone and with none.
fn lint() -> Outcome {
    let clippy = |words: &[&str]| run(cargo().arg("clippy").args(words).args(["--locked", "--", "--deny", "warnings"]));
    run(cargo().args(["fmt", "--all", "--check"]))?;
    run(cargo().args(["check", "--locked"]))?;
    clippy(&["--workspace", "--all-targets"])?;
    for target in ["", "x86_64", "ppc64le", "aarch64"] {
        clippy(&["--package", "mir-cli", "--no-default-features", "--features", target])?;
    }
    clippy(&["--package", "dsp", "--no-default-features"])?;
    let fuzz = "--manifest-path=mir-driver/fuzz/Cargo.toml";
    run(cargo().args(["fmt", fuzz, "--check"]))?;
    run(cargo().args(["fmt", crate::bench::JIT_MANIFEST, "--check"]))?;
    let words = ["clippy", fuzz, "--no-default-features", "--", "--deny", "warnings"];
    run(cargo().args(words).env("CARGO_TARGET_DIR", target_folder()?))?;
    run(cargo().args(["doc", "--no-deps", "--locked"]).env("RUSTDOCFLAGS", "--deny warnings"))
}

/// Runs the demo and the examples. They are built as for the tests, so nothing is compiled twice.
fn run_programs() -> Outcome {
    run(cargo().args(["build", "--workspace", "--all-targets", "--locked", "--profile", "checked"]))?;
    let built = target_folder()?.join("checked");
    crate::demo::demo(&built.join("mirc"))?;
    let mut examples = ["little-language", "dsp-passes", "dsp-driver", "scheduler", "jit"].into_iter();
    examples.try_for_each(|example| run(&mut Command::new(built.join(example))))
}

fn cargo_test(arguments: &[OsString]) -> Command {
    let mut command = cargo();
    command.args(["test", "--workspace", "--locked", "--no-fail-fast", "--profile", "checked"]).args(arguments);
    command
}

/// Runs some tests with the tools that there are, and returns whether any was skipped for lack of one.
fn skips_tests(arguments: &[OsString]) -> Outcome<bool> {
    // In CI a test would fail instead of saying that it is skipped.
    let mut tests = cargo_test(arguments).env_remove("CI").stderr(Stdio::piped()).spawn()?;
    let mut has_skipped = false;
    for line in BufReader::new(tests.stderr.take().expect("it is piped")).split(b'\n') {
        let line = String::from_utf8_lossy(&line?).into_owned();
        has_skipped |= line.contains("SKIPPED ") && line.ends_with("is not installed");
        eprintln!("{line}");
    }
    let status = tests.wait()?;
    if status.success() || has_skipped { Ok(has_skipped) } else { Err(Failure(format!("tests failed: {status}"), 101)) }
}

pub(crate) fn test(arguments: &[OsString]) -> Outcome {
    if arguments.is_empty() {
        install_tools()?;
        lint()?;
        run_programs()?;
    } else if !missing_packages().is_empty() {
        // Only the tests themselves know whether they need a tool.
        if !skips_tests(arguments)? {
            return Ok(());
        }
        install_tools()?;
    }
    let tested = run(&mut cargo_test(arguments));
    if arguments.is_empty() { tested.and(crate::cross::cross(&[])) } else { tested }
}
