//! The commands of the manual, the READMEs and `--help` run, and the manual names every flag.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use mir_testing::{has_tools, run, run_with_input};
use tempfile::TempDir;

use crate::{ROOT, pages, read};

/// The command. Cargo tells only a package's own tests where its programs are, so this asks cargo to build it.
fn mirc() -> Command {
    static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
        // This test is TARGET/PROFILE/deps/NAME.
        let test = std::env::current_exe().unwrap();
        let folder = test.ancestors().nth(2).unwrap();
        let profile = folder.file_name().filter(|&name| name != "debug").unwrap_or("dev".as_ref());
        // With a test among them, these get the features that `cargo test --workspace` has built already.
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--offline", "--workspace", "--bin=mirc", "--test=pages", "--profile"]).arg(profile);
        run(cargo.arg("--target-dir").arg(folder.parent().unwrap()));
        folder.join("mirc")
    });
    let mut command = Command::new(&*PROGRAM);
    command.env_remove("MAKEFLAGS").env_remove("CARGO_MAKEFLAGS");
    command
}

/// The text of each block in `language` on any page. There must be some.
fn blocks(language: &str) -> Vec<String> {
    let (text, fence) = (pages().iter().map(read).collect::<String>(), format!("```{language}\n"));
    let blocks: Vec<_> = text.split(&fence).skip(1).map(|rest| rest.split("```").next().unwrap().into()).collect();
    assert!(!blocks.is_empty());
    blocks
}

/// A user's folder, with the files that the examples name, and `mirc` and `clang` on the path.
struct Desk(TempDir);

impl Desk {
    fn new() -> Option<Self> {
        has_tools(&["clang-22", "cc", "make"]).then(|| {
            let folder = tempfile::tempdir().unwrap();
            let path = |name: &str| folder.path().join(name);
            ["bin", "src"].iter().for_each(|name| fs::create_dir(path(name)).unwrap());
            for name in ["bin/mirc", "bin/mirc-cc"] {
                symlink(mirc().get_program(), path(name)).unwrap();
            }
            symlink(run(Command::new("sh").args(["-c", "command -v clang-22"])).trim(), path("bin/clang")).unwrap();
            symlink(Path::new(ROOT).join("mir-pipeliner"), path("mir-pipeliner")).unwrap();
            fs::write(path("graph.json"), read("mir-pipeliner/examples/fir.json")).unwrap();
            fs::write(path("hello.c"), "int puts(const char *); int main(void) { puts(\"hello\"); }").unwrap();
            for name in ["a.ll", "kernel.ll", "src/one.ll", "src/two.ll"] {
                fs::write(path(name), read("xtask/demo/primes.ll")).unwrap();
            }
            Self(folder)
        })
    }

    fn shell(&self, script: &str) -> String {
        let mut shell = Command::new("sh");
        shell.current_dir(&self.0).env_remove("MAKEFLAGS").env_remove("CARGO_MAKEFLAGS");
        run(shell.arg("-ec").arg(format!("PATH=\"$PWD/bin:$PATH\"\n{script}")))
    }
}

/// Cargo's commands cannot run under `cargo test`. `cargo xtask test` runs those of the examples.
#[test]
fn the_commands_run() {
    let Some(desk) = Desk::new() else { return };
    for line in blocks("sh").iter().flat_map(|block| block.lines()).filter(|line| !line.starts_with("cargo ")) {
        desk.shell(line);
    }
    assert_eq!(desk.shell("./a.out; mirc a.ll -o whole.o; cmp a.o whole.o"), "hello\n");
}

#[test]
fn the_examples_in_the_help_run() {
    let (Some(desk), help) = (Desk::new(), run(mirc().arg("--help"))) else { return };
    for line in help.split("Examples:\n").nth(1).unwrap().lines().take_while(|line| !line.is_empty()) {
        desk.shell(line);
    }
    assert_eq!(desk.shell("./a.out; ls build loops.html"), "hello\nloops.html\n\nbuild:\none.o\ntwo.o\n");
}

#[test]
fn the_makefile_builds_under_a_jobserver() {
    let Some(desk) = Desk::new() else { return };
    let rules = format!("program: hello.o src/one.o\n\tcc hello.o -o $@\n{}", blocks("make").concat());
    fs::write(desk.0.path().join("Makefile"), rules).unwrap();
    assert!(desk.shell("make -j2 'MIRC=mirc -j8'").contains("mirc -j8 -O2 hello.ll"));
    assert_eq!(desk.shell("./program"), "hello\n");
}

#[test]
fn the_mir_compiles() {
    for block in blocks("mir") {
        assert!(run_with_input(mirc().args(["--verify", "-"]), block.as_bytes()).starts_with(b"\x7fELF"));
    }
}

#[test]
fn the_manual_names_every_flag() {
    let (help, manual) = (run(mirc().arg("-h")), read("docs/command.md"));
    let flags = help.lines().filter_map(|line| line.strip_prefix("      --")?.split([' ', '=', '[']).next());
    let missing: Vec<_> = flags.filter(|flag| !flag.is_empty() && !manual.contains(&format!("-{flag}"))).collect();
    assert!(missing.is_empty(), "{missing:?}");
}
