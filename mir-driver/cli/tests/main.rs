//! The tests of the `mirc` command, which run it as a user would.

mod aarch64_atomics;
mod atomics;
mod avx;
mod bitcode;
mod cargo;
mod cc;
mod command;
mod conventions;
mod cores;
mod determinism;
mod dwarf;
mod execution;
mod finds;
mod flags;
mod folder;
mod frames;
mod gc;
mod generated;
mod inline_asm;
mod limits;
mod loop_shapes;
mod messages;
mod mid_level;
mod names;
mod neon;
mod objects;
mod outputs;
mod own_assembly;
mod pipelining;
mod powerpc;
mod processors;
mod projects;
mod protections;
mod rewrites;
mod traps;
mod unique_calls;
mod values;
mod variables;
mod version1;

use std::path::{Path, PathBuf};
use std::process::Command;

use mir_testing::{Toolchain, run};

const DEMO: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../xtask/demo/primes.ll");

fn mirc() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mirc"));
    command.env_remove("MAKEFLAGS").env_remove("CARGO_MAKEFLAGS");
    command
}

/// The IR of `source`, which clang makes in `folder` with `flags` unless it is IR already.
fn ir_of(toolchain: &Toolchain, source: &Path, flags: &[&str], folder: &Path) -> PathBuf {
    if source.extension().is_some_and(|extension| extension == "ll") {
        return source.into();
    }
    let ir = folder.join(format!("{}{}.ll", source.file_stem().unwrap().display(), flags.concat()));
    run(toolchain
        .clang()
        .args(flags)
        .args(["-Xclang", "-disable-O0-optnone", "-S", "-emit-llvm"])
        .arg(source)
        .arg("-o")
        .arg(&ir));
    ir
}

/// A module of tests for each target.
macro_rules! for_each_target {
    ($($test:ident),*) => {
        crate::for_each_target!(@one x86_64 0 $($test)*);
        crate::for_each_target!(@one ppc64le 1 $($test)*);
        crate::for_each_target!(@one aarch64 2 $($test)*);
    };
    (@one $target:ident $place:literal $($test:ident)*) => {
        mod $target {$(
            #[test]
            fn $test() {
                let toolchain = &mir_testing::TOOLCHAINS[$place];
                if toolchain.is_available() {
                    super::$test(toolchain, tempfile::tempdir().unwrap().path());
                }
            }
        )*}
    };
}
use for_each_target;
