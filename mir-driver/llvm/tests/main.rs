//! The reader's tests.

mod bitcode;
mod constants;
mod debug;
mod front_ends;
mod refusals;
mod respelling;
mod targets;

use std::path::{Path, PathBuf};

use mir_core::{Program, text};

fn folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(name)
}

/// What `source` reads as. It must read and verify.
fn read(source: &str) -> Program {
    let program = mir_llvm::read(source.as_bytes())
        .unwrap_or_else(|error| panic!("{error}, at `{}`", line_at(source, error.offset().unwrap())));
    program.verify().unwrap_or_else(|error| panic!("{error}\n{}", text::print(&program)));
    program
}

/// The rest of the line from byte `offset` on.
fn line_at(source: &str, offset: usize) -> &str {
    source[offset..].lines().next().unwrap_or_default()
}

/// The paths and texts of the `.ll` files in `cases`.
fn cases() -> Vec<(PathBuf, String)> {
    let paths = mir_testing::files_in(folder("cases"), &["ll"]);
    paths.into_iter().map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

#[test]
fn cases_read_as_expected() {
    mir_testing::file_tests(folder("cases"), "ll", |_, source| text::print(&read(source)));
}

#[test]
fn threads_share_an_outline_and_a_reader_survives_an_error() {
    let good = "define i8 @good(i8 %x) {\n switch i8 %x, label %a [ i8 1, label %a ]\na:\n ret i8 %x\n}\n";
    let source = format!("{good}define i8 @bad(i8 %x) {{\n switch i8 %x, label %a [ i8 1, label %b i9 ]\n}}");
    let outline = mir_llvm::Outline::scan(source.as_bytes()).unwrap();
    let work = || {
        let (mut reader, mut function) = (mir_llvm::BodyReader::default(), mir_core::Function::default());
        reader.read(&outline, source.as_bytes(), 1, &mut function).unwrap_err();
        reader.read(&outline, source.as_bytes(), 0, &mut function).unwrap();
        text::print_function(&function, outline.module())
    };
    let alone = read(good);
    let printed =
        std::thread::scope(|scope| [scope.spawn(work), scope.spawn(work)].map(|thread| thread.join().unwrap()));
    assert_eq!(printed, [(); 2].map(|()| text::print_function(&alone.functions[0], &alone.module)));
}
