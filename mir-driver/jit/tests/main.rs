//! The tests of the JIT. `cargo xtask cross` also builds them for the other hosts, and runs them under qemu.

#![cfg(target_os = "linux")]
#![allow(unsafe_code)]

mod collector;
mod distances;
mod front_ends;
mod linking;
mod protection;
mod redefinition;
mod tools;
mod traps;
mod unwinding;

use std::process::Command;

use mir_jit::{Input, Jit, Language, Level, Settings};

const LEVELS: [Level; 4] = [Level::Quick, Level::Optimised, Level::Small, Level::Full];
/// It is set in a process that a test starts to run its other half.
const IS_CHILD: &str = "JIT_TEST_IS_CHILD";

fn jit() -> Jit {
    Jit::new(Settings::default()).unwrap()
}

fn llvm(text: &str) -> Input {
    Input::Text(Language::Llvm, text.into())
}

/// The function `name` of one integer, which the test has defined.
fn function(jit: &Jit, name: &str) -> extern "C-unwind" fn(i64) -> i64 {
    // SAFETY: the tests ask only for such functions, and call none after its module is freed.
    unsafe { jit.function(name) }.unwrap()
}

/// A function that adds `number` to its argument.
fn adding(name: &str, number: i64) -> Input {
    llvm(&format!("define i64 @{name}(i64 %x) {{\n %y = add i64 %x, {number}\n ret i64 %y\n}}"))
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(outcome: Result<T, mir_core::Error>, words: &str) {
    let message = outcome.expect_err(words).to_string();
    assert!(message.contains(words), "{message}");
}

/// The emulator that runs these tests, with its arguments; nothing on the machine itself.
fn emulator() -> Vec<String> {
    std::env::var("JIT_TEST_EMULATOR").unwrap_or_default().split_whitespace().map(String::from).collect()
}

fn is_child() -> bool {
    std::env::var_os(IS_CHILD).is_some()
}

/// The command that runs the current test again, as a child of the program `launcher` if that is not empty.
fn child_under(launcher: &[impl AsRef<str>]) -> Command {
    let mut command = Command::new("timeout");
    command.arg("300").args(launcher.iter().map(AsRef::as_ref)).arg(std::env::current_exe().unwrap());
    command.args(["--exact", "--nocapture", std::thread::current().name().unwrap()]).env(IS_CHILD, "1");
    command
}

/// What the current test says on its standard error as it dies in a process of its own.
fn last_words_of_child() -> String {
    let folder = tempfile::tempdir().unwrap();
    let output = child_under(&emulator()).current_dir(&folder).output().unwrap();
    assert!(!output.status.success());
    String::from_utf8_lossy(&output.stderr).into()
}
