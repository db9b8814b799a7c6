//! `cargo xtask test`: installs the outside tools where it can, then runs every check.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use test_support::{is_installed, missing_packages};

use crate::{Failure, Outcome, cargo, run};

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

pub(crate) fn test(arguments: &[OsString]) -> Outcome {
    install_tools()?;
    if arguments.is_empty() {
        run(cargo().args(["fmt", "--all", "--check"]))?;
        run(cargo().args(["clippy", "--workspace", "--all-targets", "--locked", "--", "--deny", "warnings"]))?;
        for target in ["x86_64", "ppc64le", "aarch64"] {
            run(cargo().args(["check", "--package", "mir-driver", "--no-default-features", "--features", target]))?;
        }
    }
    run(cargo().args(["test", "--workspace", "--locked", "--no-fail-fast", "--profile", "checked"]).args(arguments))
}
