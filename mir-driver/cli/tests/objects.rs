//! What is in objects and assembly beside code: symbols, sections, unwind tables and line tables.

use std::path::{Path, PathBuf};
use std::process::Command;

use mir_testing::{Toolchain, has_tools, run};

use crate::{ir_of, mirc};

crate::for_each_target!(
    symbols_and_sections_link,
    the_linker_is_told_all,
    local_definitions_link_into_a_library,
    exceptions_unwind,
    lines_are_found
);

pub(crate) fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/objects").join(name)
}

/// Compiles `ir` to an object and to assembly, each in shared and in separate sections, and checks each result.
pub(crate) fn in_every_form(toolchain: &Toolchain, ir: &Path, folder: &Path, check: impl Fn(&Path)) {
    for (name, form) in [("out.o", "--emit=obj"), ("out.s", "--emit=asm")] {
        for sections in [&[][..], &["--function-sections", "--data-sections"]] {
            let output = folder.join(name);
            run(mirc()
                .arg(ir)
                .args(["--verify", "--mtriple", toolchain.triple, form])
                .args(sections)
                .arg("-o")
                .arg(&output));
            check(&output);
        }
    }
}

fn symbols_and_sections_link(toolchain: &Toolchain, folder: &Path) {
    let expected = "1 2 3 0 0 5 6 0 7 7 8 9 10 11 12 13 14 15 16 17 1666998818 16761610 ".replace(' ', "\n");
    in_every_form(toolchain, &source("symbols.ll"), folder, |output| {
        assert!(output.metadata().unwrap().len() < 1 << 20, "zeros take no room");
        let inputs = [output, Path::new("-Wl,--gc-sections")];
        assert_eq!(toolchain.link_and_run(&inputs, &folder.join("program")), expected);
    });
}

fn the_linker_is_told_all(toolchain: &Toolchain, folder: &Path) {
    if !has_tools(&["llvm-readelf-22"]) {
        return;
    }
    let (object, program) = (folder.join("whole.o"), folder.join("program"));
    let check = |output: &Path| {
        run(toolchain.gcc().arg("-r").arg(output).arg("-o").arg(&object));
        let libraries = run(Command::new("llvm-readelf-22").arg("--dependent-libraries").arg(&object));
        assert!(libraries.contains("]  m\n") && libraries.contains("]  dl\n"), "{libraries}");
        assert_eq!(toolchain.link_and_run(&[output, Path::new("-Wl,--gc-sections")], &program), "16 1 11\n");
        let bytes = std::fs::read(&program).unwrap();
        let holds = |text: &str| bytes.windows(text.len()).any(|window| window == text.as_bytes());
        assert!(holds("about kept") && holds("about main") && !holds("about dropped"));
    };
    in_every_form(toolchain, &source("linking.ll"), folder, check);
    for form in ["mir", "json"] {
        let (saved, resumed) = (folder.join("saved"), folder.join("resumed.o"));
        let flags = ["--mtriple", toolchain.triple, "--stop-after", "input", "--emit", form, "-o"];
        run(mirc().arg(source("linking.ll")).args(flags).arg(&saved));
        run(mirc().arg(&saved).arg("-o").arg(&resumed));
        check(&resumed);
    }
}

fn local_definitions_link_into_a_library(toolchain: &Toolchain, folder: &Path) {
    let (library, main) = (folder.join("library.so"), folder.join("main.c"));
    // The library must not take this `next` for its own.
    let text = "int next(void) { return 0; } int twice(void); int main(void) { __builtin_printf(\"%d\", twice()); }";
    std::fs::write(&main, text).unwrap();
    in_every_form(toolchain, &source("local-definitions.ll"), folder, |output| {
        run(toolchain.gcc().args(["-shared", "-Wl,-z,text"]).arg(output).arg("-o").arg(&library));
        assert_eq!(toolchain.link_and_run(&[&main, &library], &folder.join("program")), "83");
    });
}

fn exceptions_unwind(toolchain: &Toolchain, folder: &Path) {
    let library = run(toolchain.gcc().arg("-print-file-name=libstdc++.so.6"));
    if !has_tools(&[library.trim()]) {
        return;
    }
    let (source, reference) = (source("unwinding.cpp"), folder.join("reference.o"));
    let link = |object: &Path| toolchain.link_and_run(&[object, Path::new(library.trim())], &folder.join("program"));
    run(toolchain.clang().args(["-std=c++14", "-c"]).arg(&source).arg("-o").arg(&reference));
    let expected = link(&reference);
    assert!(expected.contains("drop 9"));
    let ir = ir_of(toolchain, &source, &["-std=c++14", "-O2"], folder);
    in_every_form(toolchain, &ir, folder, |output| assert_eq!(link(output), expected));
}

fn lines_are_found(toolchain: &Toolchain, folder: &Path) {
    if !has_tools(&["llvm-objdump-22"]) {
        return;
    }
    let program = folder.join("program");
    in_every_form(toolchain, &ir_of(toolchain, &source("lines.c"), &["-O1", "-g"], folder), folder, |output| {
        assert_eq!(toolchain.link_and_run(&[output], &program), "1\n");
        run(Command::new("llvm-dwarfdump-22").arg("--verify").arg(&program));
        let listing = run(Command::new("llvm-objdump-22").args(["-l", "--disassemble-symbols=located"]).arg(&program));
        let mut lines: Vec<_> =
            listing.lines().filter_map(|line| Some(line.split_once("objects/lines.c:")?.1)).collect();
        lines.dedup();
        assert!(lines.contains(&"5") && lines.iter().all(|line| ["4", "5"].contains(line)), "{listing}");
    });
}

#[test]
fn inline_assembly_is_filled_in() {
    let (toolchain, folder) = (&mir_testing::TOOLCHAINS[0], tempfile::tempdir().unwrap());
    if toolchain.is_available() {
        let ir = ir_of(toolchain, &source("assembly.x86_64.c"), &["-O2"], folder.path());
        in_every_form(toolchain, &ir, folder.path(), |output| {
            assert_eq!(toolchain.link_and_run(&[output], &folder.path().join("program")), "122 122 -3 3 42\n");
        });
    }
}
