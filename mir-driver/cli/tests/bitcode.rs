//! Bitcode gives the object that its text gives.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use mir_testing::{TOOLCHAINS, Toolchain, files_in, has_tools, run};

use crate::folder::Folder;
use crate::mid_level::UNOPTIMISED;
use crate::{for_each_target, mirc};

const TOOLS: &[&str] = &["clang-22", "llvm-as-22", "llvm-dis-22"];
const CLANG_FLAGS: [&[&str]; 4] = [&["-O0", "-g"], UNOPTIMISED, &["-O2"], &["-O2", "-g"]];

/// The bitcode of `source` and its text, which are made in `folder`.
fn both_forms(toolchain: &Toolchain, source: &Path, flags: &[&str], folder: &Path) -> [PathBuf; 2] {
    let [bitcode, text] = ["module.bc", "module.ll"].map(|name| folder.join(name));
    if source.extension().is_some_and(|extension| extension == "ll") {
        run(Command::new("llvm-as-22").arg(source).arg("-o").arg(&bitcode));
    } else {
        run(toolchain
            .clang()
            .args(flags)
            .args(["-Wno-dynamic-exception-spec", "-c", "-emit-llvm"])
            .arg(source)
            .arg("-o")
            .arg(&bitcode));
    }
    run(Command::new("llvm-dis-22").arg(&bitcode).arg("-o").arg(&text));
    [bitcode, text]
}

/// The levels at which the two `forms` of a module give different objects.
fn levels_that_differ(forms: &[PathBuf; 2], toolchain: &Toolchain, folder: &Path) -> Vec<&'static str> {
    let object = |input: &Path, level| {
        let object = folder.join("module.o");
        run(mirc().args([level, "--mtriple", toolchain.triple]).arg(input).arg("-o").arg(&object));
        fs::read(object).unwrap()
    };
    ["-O0", "-O2", "-O3"].into_iter().filter(|level| object(&forms[0], *level) != object(&forms[1], *level)).collect()
}

fn both_forms_give_one_object(toolchain: &Toolchain, folder: &Path) {
    if !has_tools(TOOLS) {
        return;
    }
    let (mut failures, wanted) = (Vec::new(), std::env::var("PROGRAMS").unwrap_or_default());
    let programs = files_in("tests/programs", &["c", "ll"]).into_iter().filter(|source| {
        Path::new(source.file_stem().unwrap()).extension().is_none_or(|target| target == toolchain.name)
    });
    let others = ["objects/library.cpp", "objects/unwinding.cpp", "objects/symbols.ll"];
    let sources = programs.chain(others.map(|name| Path::new("tests").join(name)));
    for source in sources.filter(|source| wanted.split(',').any(|part| source.to_string_lossy().contains(part))) {
        let is_ir = source.extension().is_some_and(|extension| extension == "ll");
        for flags in &CLANG_FLAGS[..if is_ir { 1 } else { CLANG_FLAGS.len() }] {
            let levels = levels_that_differ(&both_forms(toolchain, &source, flags, folder), toolchain, folder);
            failures.extend(levels.iter().map(|level| format!("{} {flags:?} {level}", source.display())));
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

for_each_target!(both_forms_give_one_object);

#[test]
fn each_version_of_llvm_gives_the_object_of_its_text() {
    let folder = tempfile::tempdir().unwrap();
    for version in 15..=22 {
        let forms =
            ["bc", "ll"].map(|extension| format!("../llvm/tests/bitcode/versions/{version}.{extension}").into());
        assert_eq!(levels_that_differ(&forms, &TOOLCHAINS[0], folder.path()), [""; 0], "{version}");
    }
}

#[test]
fn so_does_what_clang_and_rustc_write_for_link_time_optimisation() {
    let (toolchain, folder) = (&TOOLCHAINS[0], tempfile::tempdir().unwrap());
    if !has_tools(TOOLS) || !cfg!(target_arch = "x86_64") {
        return;
    }
    let (programs, folder) = (Path::new("../llvm/tests/programs"), folder.path());
    for flags in [["-flto", "-O2"], ["-flto=thin", "-O2"], ["-flto=thin", "-g"]] {
        let forms = both_forms(toolchain, &programs.join("exceptions.cpp"), &flags, folder);
        assert_eq!(levels_that_differ(&forms, toolchain, folder), [""; 0], "{flags:?}");
    }
    let forms = ["library.bc", "library.ll"].map(|name| folder.join(name));
    for flags in
        [&["--emit=llvm-bc", "-g"][..], &["--emit=llvm-bc", "-O", "-g"], &["--emit=obj", "-O", "-Clinker-plugin-lto"]]
    {
        let mut rustc = Command::new("rustc");
        rustc.args(flags).args(["--edition=2024", "--crate-type=lib", "-Ccodegen-units=1"]);
        run(rustc.arg(programs.join("library.rs")).arg("-o").arg(&forms[0]));
        run(Command::new("llvm-dis-22").arg(&forms[0]).arg("-o").arg(&forms[1]));
        assert_eq!(levels_that_differ(&forms, toolchain, folder), [""; 0], "{flags:?}");
    }
}

#[test]
fn an_error_names_its_function_and_instruction_and_source_line() {
    if !has_tools(TOOLS) {
        return;
    }
    let folder = Folder::new();
    folder.write("a.c", "int fine(void) { return 1; }\nvoid odd(void) {\n    __asm__(\"\" : : \"Z\"(fine()));\n}\n");
    // The name of the file does not matter.
    let mut clang = Command::new("clang-22");
    run(clang.current_dir(folder.0.path()).args([
        "--target=x86_64-linux-gnu",
        "-g",
        "-c",
        "-emit-llvm",
        "a.c",
        "-o",
        "a.json",
    ]));
    for said in ["a.json", "instruction 2 (`call`) of block 1 of `@odd`", "in the source, this is a.c:3:5"] {
        folder.refuses("a.json -o a.o", said);
    }
}
