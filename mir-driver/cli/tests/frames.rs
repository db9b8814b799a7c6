//! Frames of every size class, watched while they run: their stack probes and their unwind tables.

use std::path::{Path, PathBuf};
use std::process::Command;

use mir_testing::{TOOLCHAINS, Toolchain, has_tools, run};

use crate::{ir_of, mirc};

crate::for_each_target!(no_guard_page_is_passed_over, unwind_tables_hold_at_every_instruction);

pub(crate) fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/frames").join(name)
}

/// What the program `watcher` prints of the shapes, which clang and mirc compile with these flags.
fn watch(toolchain: &Toolchain, watcher: &Path, clang_flags: &[&str], mirc_flags: &[&str], folder: &Path) -> String {
    let ir = ir_of(toolchain, &source("shapes.c"), &[&["-O2"], clang_flags].concat(), folder);
    let shapes = folder.join(if mirc_flags.contains(&"-S") { "shapes.s" } else { "shapes.o" });
    run(mirc().arg(ir).arg("--verify").args(mirc_flags).arg("-o").arg(&shapes));
    toolchain.link_and_run(&[&shapes, watcher], &folder.join("program"))
}

fn build_watcher(toolchain: &Toolchain, name: &str, flags: &[&str], folder: &Path) -> PathBuf {
    let object = folder.join("watcher.o");
    run(toolchain.gcc().args(flags).arg("-c").arg(source(name)).arg("-o").arg(&object));
    object
}

fn no_guard_page_is_passed_over(toolchain: &Toolchain, folder: &Path) {
    // Only x86-64 has gaps as narrow as one word, and it needs no emulator.
    let step = if toolchain.name == "x86_64" { "-DSTEP=16" } else { "-DSTEP=208" };
    let watcher = build_watcher(toolchain, "probes.c", &[step], folder);
    for (frame_pointer, level) in [("-fomit-frame-pointer", "-O2"), ("-fno-omit-frame-pointer", "-O0")] {
        let printed = watch(toolchain, &watcher, &["-fstack-clash-protection", frame_pointer], &[level], folder);
        assert_eq!(printed, "probed\n", "{frame_pointer} {level}");
    }
}

fn unwind_tables_hold_at_every_instruction(toolchain: &Toolchain, folder: &Path) {
    let watcher = build_watcher(toolchain, "stepper.c", &[], folder);
    let variants: [(&[&str], &[&str]); 4] = [
        (&["-fomit-frame-pointer"], &[]),
        (&["-fomit-frame-pointer", "-DHUGE"], &[]),
        (&["-fomit-frame-pointer", "-fstack-clash-protection"], &["-S"]),
        (&["-fno-omit-frame-pointer", "-fstack-clash-protection"], &[]),
    ];
    for (clang_flags, mirc_flags) in variants {
        let printed = watch(toolchain, &watcher, clang_flags, mirc_flags, folder);
        assert_eq!(printed, "unwound\n", "{clang_flags:?} {mirc_flags:?}");
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_realigned_frame_shows_the_registers_that_its_convention_keeps() {
    let (toolchain, folder) = (&TOOLCHAINS[0], tempfile::tempdir().unwrap());
    if !toolchain.is_available() || !has_tools(&["gdb"]) {
        return;
    }
    let ir = ir_of(toolchain, &source("realigned.c"), &["-O2"], folder.path());
    let program = folder.path().join("program");
    for (name, flags) in [("code.o", &[][..]), ("code.s", &["-S"])] {
        let code = folder.path().join(name);
        run(mirc().arg(&ir).args(flags).arg("-o").arg(&code));
        run(toolchain.gcc().arg(&code).arg("-o").arg(&program));
        let commands = ["run", "up 2", "print $xmm6.v2_int64[0]"].map(|command| ["-ex", command]);
        let printed = run(Command::new("gdb").args(["-nx", "-batch"]).args(commands.as_flattened()).arg(&program));
        assert!(printed.ends_with("= 1234\n"), "{printed}");
    }
}
