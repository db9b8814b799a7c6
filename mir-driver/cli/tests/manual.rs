//! The manual, the READMEs and `--help`: their commands run, their links lead somewhere, and they name every flag.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use mir_testing::{files_in, has_tools, run, run_with_input};
use tempfile::TempDir;

use crate::{DEMO, mirc};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(Path::new(ROOT).join(path)).unwrap()
}

fn pages() -> Vec<PathBuf> {
    let readmes = ["README.md", "mir-driver/cli/README.md"].map(|name| Path::new(ROOT).join(name));
    [files_in(Path::new(ROOT).join("docs"), &["md"]), readmes.into()].concat()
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
            symlink(mirc().get_program(), path("bin/mirc")).unwrap();
            symlink(run(Command::new("sh").args(["-c", "command -v clang-22"])).trim(), path("bin/clang")).unwrap();
            symlink(Path::new(ROOT).join("mir-pipeliner"), path("mir-pipeliner")).unwrap();
            fs::write(path("graph.json"), read("mir-pipeliner/examples/fir.json")).unwrap();
            fs::write(path("hello.c"), "int puts(const char *); int main(void) { puts(\"hello\"); }").unwrap();
            for name in ["a.ll", "kernel.ll", "src/one.ll", "src/two.ll"] {
                fs::copy(DEMO, path(name)).unwrap();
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
fn every_page_is_listed_and_its_rust_is_a_doctest() {
    let (readme, doctests) = (read("README.md"), read("xtask/manual/src/lib.rs"));
    for page in files_in(Path::new(ROOT).join("docs"), &["md"]) {
        let (name, text) = (format!("docs/{}", page.file_name().unwrap().display()), read(&page));
        assert!(readme.contains(&name), "{name}");
        assert!(!text.contains("```rust,") && text.contains("```rust") == doctests.contains(&name), "{name}");
    }
}

#[test]
fn links_lead_to_files_and_headings() {
    let anchor = |heading: &str| heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
    for page in pages() {
        for link in read(&page).split("](").skip(1).filter_map(|rest| rest.split(')').next()) {
            let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let is_wanted = |line: &str| line.starts_with('#') && anchor(line).replace(['\'', '`', ','], "") == wanted;
            let leads_somewhere = target.exists() && (wanted.is_empty() || read(&target).lines().any(is_wanted));
            assert!(link.contains("://") || leads_somewhere, "{}: {link}", page.display());
        }
    }
}

#[test]
fn the_manual_names_every_flag() {
    let (help, manual) = (run(mirc().arg("-h")), read("docs/command.md"));
    let flags = help.lines().filter_map(|line| line.strip_prefix("      --")?.split([' ', '=', '[']).next());
    let missing: Vec<_> = flags.filter(|flag| !flag.is_empty() && !manual.contains(&format!("-{flag}"))).collect();
    assert!(missing.is_empty(), "{missing:?}");
}
