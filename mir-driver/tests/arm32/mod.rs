//! A target with 32-bit pointers, written against the public interface alone. Its code is linked and run.

mod encode;
mod lower;
mod machine;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use mir_core::{Builder, Data, DataRelocation, Error, Module, Program, Signature, Type};
use mir_driver::{Compiler, Format, Input, Level, Options, Targets};
use mir_target::{Architecture, Target};
use mir_testing::{has_tools, run};
use tempfile::TempDir;

use crate::llvm;

const TRIPLE: &str = "armv7ve-unknown-linux-gnueabihf";
const TOOLS: [&str; 6] =
    ["clang-22", "ld.lld-22", "qemu-arm", "llvm-objdump-22", "llvm-readelf-22", "llvm-dwarfdump-22"];

/// The feature `+rela` moves the addends into the relocations, and `+elf64` is a target's mistake.
fn configure(_cpu: &str, features: &str) -> Result<Target, Error> {
    let mut platform = encode::platform();
    platform.has_implicit_addends = !features.contains("+rela");
    if features.contains("+elf64") {
        platform.address_bytes = 8;
    }
    let mut target = Target::new(machine::ISA.clone(), Arc::new(lower::Arm));
    target.encoder = Some(Arc::new(encode::ArmEncoder { platform }));
    Ok(target)
}

fn compile(input: Input, change: impl FnOnce(&mut Options)) -> Result<Vec<u8>, Error> {
    let mut options = Options::default();
    options.run.verify = true;
    change(&mut options);
    let targets = Targets::default().with(Architecture::new("arm32", |triple| triple == TRIPLE, configure));
    Compiler::new(options).with_targets(targets).compile(input)?.to_vec()
}

fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/arm32").join(name)
}

fn clang() -> Command {
    let mut clang = Command::new("clang-22");
    clang.args(["-target", TRIPLE, "-ffreestanding", "-fno-pic", "-fno-vectorize", "-fno-slp-vectorize", "-w"]);
    clang
}

/// The two modules of the test program, as IR.
fn modules(level: &str) -> [String; 2] {
    let program = run(clang().args([level, "-g", "-S", "-emit-llvm", "-o", "-"]).arg(source("program.c")));
    [program, std::fs::read_to_string(source("pointers.ll")).unwrap()]
}

/// A linked program, in a folder with its objects.
struct Executable {
    folder: TempDir,
}

impl Executable {
    /// Links `files`, which are all of the kind that `extension` says. clang makes objects of those that are none.
    fn link(extension: &str, files: &[impl AsRef<[u8]>]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut command = clang();
        command
            .args(["-nostdlib", "-static", "--ld-path=ld.lld-22", "-T"])
            .args([source("link.ld"), source("start.s")]);
        for (number, contents) in files.iter().enumerate() {
            let path = folder.path().join(format!("{number}.{extension}"));
            std::fs::write(&path, contents).unwrap();
            command.arg(path);
        }
        run(command.arg("-o").arg(folder.path().join("program")));
        Self { folder }
    }

    fn build(modules: &[String], change: impl Fn(&mut Options)) -> Self {
        let mut options = Options::default();
        change(&mut options);
        let files: Vec<_> = modules.iter().map(|text| compile(llvm(text), &change).unwrap()).collect();
        Self::link(if options.format == Format::Assembly { "s" } else { "o" }, &files)
    }

    /// What `tool` prints for one of its files.
    fn inspect(&self, file: &str, tool: &str, arguments: &[&str]) -> String {
        run(Command::new(tool).args(arguments).arg(file).current_dir(self.folder.path()))
    }

    fn output(&self) -> String {
        self.inspect("./program", "qemu-arm", &[])
    }
}

#[test]
fn programs_print_what_clangs_do() {
    if !has_tools(&TOOLS) {
        return;
    }
    let (plain, optimised) = (modules("-O0"), modules("-O2"));
    let expected = Executable::link("ll", &plain).output();
    assert!(expected.starts_with("00000001\n0000000c\n") && expected.ends_with("00000321\n"), "{expected}");

    assert_eq!(Executable::build(&plain, |options| options.level = Level::Quick).output(), expected);
    for (features, relocations) in [("", ".rel.text"), ("+rela", ".rela.text")] {
        let program = Executable::build(&optimised, |options| options.features = Some(features.into()));
        let headers = program.inspect("0.o", "llvm-readelf-22", &["--file-header", "--sections"]);
        assert!(headers.contains("ELF32") && headers.contains(relocations), "{headers}");
        assert_eq!(program.output(), expected, "{relocations}");
    }
}

/// The assembler makes its own relocations, and its own unwind and line tables, so it is a second opinion on them.
/// `dump` with a name for the file in each row of lines, as an object and an assembler number the files differently.
fn with_names_of_files(dump: &str) -> String {
    const FILE_COLUMN: usize = 3;
    let (mut names, mut named) = (Vec::new(), String::new());
    for line in dump.lines() {
        let mut words: Vec<_> = line.split_whitespace().collect();
        match words[..] {
            ["file_names[", "0]:"] => names.clear(),
            ["name:", path] => names.push(path.trim_matches('"').rsplit('/').next().unwrap()),
            _ if line.starts_with("0x") => words[FILE_COLUMN] = names[words[FILE_COLUMN].parse::<usize>().unwrap()],
            _ => {}
        }
        named += &if line.starts_with("0x") { words.join(" ") } else { line.into() };
        named.push('\n');
    }
    named
}

#[test]
fn objects_agree_with_the_assembled_text() {
    if !has_tools(&TOOLS) {
        return;
    }
    let modules = modules("-O2");
    let [direct, assembled] =
        [Format::Object, Format::Assembly].map(|format| Executable::build(&modules, |options| options.format = format));
    for section in [
        ".text",
        ".rodata",
        ".gcc_except_table",
        ".data.rel.ro",
        ".init_array",
        ".data",
        "__patchable_function_entries",
    ] {
        let contents = |program: &Executable| program.inspect("program", "llvm-objdump-22", &["-s", "-j", section]);
        assert!(contents(&direct).contains("Contents of section"), "{section}");
        assert!(contents(&direct) == contents(&assembled), "{section}");
    }
    for (table, start_of_row) in [("--eh-frame", "  0x"), ("--debug-line", "0x")] {
        let rows = |program: &Executable| -> Vec<String> {
            let dump = with_names_of_files(&program.inspect("program", "llvm-dwarfdump-22", &[table]));
            // The assembler ends a sequence of lines at the end of a section, not of each function.
            let is_row = |line: &&str| line.starts_with(start_of_row) && !line.contains("end_sequence");
            dump.lines().filter(is_row).map(Into::into).collect()
        };
        assert!(rows(&direct).len() > 50, "{table}");
        assert_eq!(rows(&direct), rows(&assembled), "{table}");
    }
    direct.inspect("program", "llvm-dwarfdump-22", &["--verify"]);
}

/// A `main` that writes a text, which it finds through a pointer in a variable and another in its frame.
fn greeting(address_type: Type) -> Input {
    let mut module = Module::new(TRIPLE);
    let text = module.define_data("text", Data::constant(b"..hello"), 1);
    let mut pointer = Data::zeroed(address_type.bytes().into());
    pointer.relocations.push(DataRelocation::new(0, address_type.bytes() as u8, text));
    let pointer = module.define_data("pointer", pointer, 4);
    let write_out = module.declare("write_out", mir_core::SymbolKind::Function);

    let signature = Signature::new(&[], &[Type::I32]);
    let mut b = Builder::new(module.define_function("main"), signature).with_address_type(address_type);
    let (variable, slot) = (b.address_of(pointer), b.stack_slot(8, 4));
    let start = b.load(address_type, variable);
    b.store(start, slot);
    let start = b.load(address_type, slot);
    let arguments = [b.add(start, 2), b.int(Type::I32, 5)];
    b.call(write_out, &arguments, &[]);
    let status = b.int(Type::I32, 0);
    b.ret(&[status]);
    let functions = vec![b.finish(&module).unwrap()];
    Input::Program(Box::new(Program { module, functions }))
}

#[test]
fn the_builder_makes_addresses_of_32_bits() {
    let object = compile(greeting(Type::I32), |_| {}).unwrap();
    if has_tools(&TOOLS) {
        assert_eq!(Executable::link("o", &[object]).output(), "hello");
    }
}

#[test]
fn pointers_of_another_width_are_refused() {
    for (triple, layout, message) in [
        (TRIPLE, "e-i64:64", "the module has 64-bit pointers, but the target has 32-bit pointers"),
        ("x86_64-linux-gnu", "e-p:32:32", "the module has 32-bit pointers, but the target has 64-bit pointers"),
    ] {
        let text = format!("target triple = \"{triple}\"\ntarget datalayout = \"{layout}\"");
        let error = compile(llvm(&text), |_| {}).unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
        assert_eq!(error.offset(), text.find("\"e-"));
    }
    let error = compile(greeting(Type::I64), |_| {}).unwrap_err().to_string();
    assert!(error.contains("main") && error.contains("are of type i32"), "{error}");
    let error = compile(greeting(Type::I32), |options| options.features = Some("+elf64".into())).unwrap_err();
    assert!(error.to_string().contains("`Platform::address_bytes` is 8"), "{error}");
}

#[test]
fn what_elf32_cannot_hold_is_refused() {
    for (globals, message) in [
        ("@v = global [4294967296 x i8] zeroinitializer", "@v: it is larger than the target's address space"),
        ("@a = global [3000000000 x i8] undef @b = global [3000000000 x i8] undef", "larger than the 4 GiB"),
        ("@v = global i64 ptrtoint (ptr @v to i64)", "no relocation can compute"),
    ] {
        let error = compile(llvm(&format!("target triple = \"{TRIPLE}\"\n{globals}")), |_| {}).unwrap_err();
        assert!(error.to_string().contains(message), "{globals}: {error}");
    }

    let mut module = Module::new(TRIPLE);
    let elsewhere = module.declare("elsewhere", mir_core::SymbolKind::Data);
    let mut short = Data::zeroed(2);
    short.relocations.push(DataRelocation::new(0, 2, elsewhere));
    short.relocations[0].addend = 40_000;
    module.define_data("short", short, 2);
    let error = compile(Input::Program(Box::new(Program { module, functions: Vec::new() })), |_| {}).unwrap_err();
    assert!(error.to_string().contains("@short: the offset 40000 from @elsewhere does not fit"), "{error}");
}
