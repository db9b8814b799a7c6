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
fn a_realigned_frame_tells_where_it_saves_the_registers_of_its_convention() {
    let (toolchain, folder) = (&TOOLCHAINS[0], tempfile::tempdir().unwrap());
    if !toolchain.is_available() || !has_tools(&["llvm-objdump-22"]) {
        return;
    }
    let ir = ir_of(toolchain, &source("realigned.c"), &["-O2"], folder.path());
    let [text, assembled, direct] = ["code.s", "assembled.o", "direct.o"].map(|name| folder.path().join(name));
    run(mirc().arg(&ir).arg("-o").arg(&direct));
    run(mirc().arg(&ir).args(["-S", "-o"]).arg(&text));
    run(toolchain.gcc().arg("-c").arg(&text).arg("-o").arg(&assembled));
    for object in [direct, assembled] {
        let dump =
            run(Command::new("llvm-objdump-22").args(["-d", "--dwarf=frames", "--no-print-imm-hex"]).arg(object));
        let (offset, _) = dump.split_once("movaps\t%xmm6, ").unwrap().1.split_once("(%rsp)").unwrap();
        assert!(dump.contains(&format!("reg23=[DW_OP_bregx 0x7 +{offset}]")), "{dump}");
    }
}
