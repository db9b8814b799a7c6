//! `cargo xtask cross`: builds the JIT's tests for the other two hosts, and runs them under qemu.
//!
//! That needs Rust's standard library for those hosts. If the toolchain lacks it, Debian's compiler and libraries are
//! unpacked in the build folder, which changes nothing on the machine.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use mir_testing::{TOOLCHAINS, Toolchain, is_installed};

use crate::{Failure, Outcome, cargo, output_of, run, target_folder};

/// Debian's newest Rust is the one that it keeps for web browsers.
const DEBIAN_COMPILER: &str = "rustc-web";
const DEBIAN_LIBRARY: &str = "libstd-rust-web-dev";
const DEBIAN_ARCHITECTURES: [&str; 3] = ["amd64", "arm64", "ppc64el"];

fn rust_triple(toolchain: &Toolchain) -> String {
    toolchain.triple.replace("-linux", "-unknown-linux")
}

fn has_standard_library(toolchain: &Toolchain) -> Outcome<bool> {
    let words = ["--print=target-libdir", "--target", &rust_triple(toolchain)];
    Ok(Path::new(output_of(Command::new("rustc").args(words))?.trim()).exists())
}

/// Debian's compiler, with a library for each host.
fn debian_compiler(folder: &Path) -> Outcome<PathBuf> {
    let compiler = folder.join("rustc");
    if compiler.exists() {
        return Ok(compiler);
    }
    eprintln!("Unpacking Debian's {DEBIAN_COMPILER} in {}", folder.display());
    let downloads = tempfile::tempdir()?;
    fs::create_dir(downloads.path().join("partial"))?;
    // The lists of packages are private too, as the machine's have only its own architecture.
    let apt = |program: &str| {
        let mut command = Command::new(program);
        let folders = ["Dir::State::Lists", "Dir::Cache"].map(|key| format!("{key}={}", downloads.path().display()));
        let architectures = DEBIAN_ARCHITECTURES.map(|name| format!("APT::Architectures::={name}"));
        command.current_dir(&downloads).args(folders.iter().chain(&architectures).flat_map(|option| ["-o", option]));
        command
    };
    run(apt("apt-get").args(["-qq", "update"]))?;
    // The package of the compiler's own shared library has the version in its name.
    let needs = output_of(apt("apt-cache").args(["depends", "--important", DEBIAN_LIBRARY]))?;
    let shared = needs.lines().filter_map(|line| line.trim().strip_prefix("Depends: "));
    let libraries = DEBIAN_ARCHITECTURES.map(|name| format!("{DEBIAN_LIBRARY}:{name}"));
    run(apt("apt-get").args(["-qq", "download", DEBIAN_COMPILER]).args(shared).args(libraries))?;
    fs::create_dir_all(folder)?;
    for entry in fs::read_dir(&downloads)? {
        let package = entry?.path();
        if package.extension().is_some_and(|extension| extension == "deb") {
            run(Command::new("dpkg-deb").arg("--extract").arg(package).arg(folder))?;
        }
    }
    // It comes last, so it also says that all else is there.
    std::os::unix::fs::symlink("usr/bin/rustc", &compiler)?;
    Ok(compiler)
}

pub(crate) fn cross(arguments: &[OsString]) -> Outcome {
    for toolchain in TOOLCHAINS.iter().filter(|toolchain| !toolchain.is_native() && toolchain.is_available()) {
        let (triple, emulator) = (rust_triple(toolchain), toolchain.emulator().join(" "));
        let setting = |name: &str| format!("CARGO_TARGET_{}_{name}", triple.to_uppercase().replace('-', "_"));
        let folder = target_folder()?.join("cross");
        let mut tests = cargo();
        tests.args(["test", "--locked", "--package=mir-jit", "--test=main", "--target", &triple, "--target-dir"]);
        tests.arg(&folder).args(arguments).env(setting("LINKER"), toolchain.gcc_name());
        tests.env(setting("RUNNER"), &emulator).env("JIT_TEST_EMULATOR", &emulator);
        if !has_standard_library(toolchain)? {
            if !is_installed("apt-get") {
                return Err(Failure(format!("Rust has no library for this host; run `rustup target add {triple}`"), 1));
            }
            let debian = folder.join("debian");
            tests.env("RUSTC", debian_compiler(&debian)?);
            tests.env("LD_LIBRARY_PATH", debian.join(format!("usr/lib/{}-linux-gnu", std::env::consts::ARCH)));
        }
        run(&mut tests)?;
    }
    Ok(())
}
