//! `mirc cc` and `mirc c++`, run from a shell as a build would run them.

mod builds;
mod driver;
mod flags;
mod levels;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use mir_testing::has_tools;

const HELLO: &str = "int puts(const char *);\nint main(void) { puts(\"hello\"); }\n";

/// A user's folder with `hello.c`, and with mirc's programs on the path.
pub(crate) struct Desk(tempfile::TempDir);

impl Desk {
    pub(crate) fn with(tools: &[&str]) -> Option<Self> {
        has_tools(tools).then(|| {
            let desk = Self(tempfile::tempdir().unwrap());
            desk.write("hello.c", HELLO);
            fs::create_dir(desk.path("tmp")).unwrap();
            desk
        })
    }

    fn new() -> Option<Self> {
        Self::with(&["clang-22", "gcc", "g++", "llvm-objdump-22"])
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    /// Writes a shell script that can be run.
    fn write_program(&self, name: &str, script: &str) {
        // Another test's child would hold the file open for a moment if this process wrote it, and it could not start.
        self.write("script", &format!("#!/bin/sh\n{script}\n"));
        self.succeeds(&format!("cp script {name} && chmod +x {name} && rm script"));
    }

    pub(crate) fn command(&self, program: &str) -> Command {
        let programs = Path::new(env!("CARGO_BIN_EXE_mirc")).parent().unwrap().into();
        let others = std::env::var_os("PATH").unwrap();
        let path = std::env::join_paths([programs].into_iter().chain(std::env::split_paths(&others))).unwrap();
        let mut command = Command::new(program);
        command.current_dir(&self.0).env("PATH", path).env("TMPDIR", self.path("tmp"));
        command.env("TESTS", concat!(env!("CARGO_MANIFEST_DIR"), "/tests"));
        for variable in ["MAKEFLAGS", "CARGO_MAKEFLAGS", "MIRC_CLANG", "MIRC_OPTIMISER", "MIRC_STRICT"] {
            command.env_remove(variable);
        }
        command
    }

    /// The exit status, the output and the messages of `script`.
    pub(crate) fn shell(&self, script: &str) -> (i32, String, String) {
        let output = self.command("sh").arg("-ec").arg(script).output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into();
        (output.status.code().unwrap(), text(&output.stdout), text(&output.stderr))
    }

    /// The output and then the messages of `script`.
    #[track_caller]
    pub(crate) fn succeeds(&self, script: &str) -> String {
        let (status, output, messages) = self.shell(script);
        assert_eq!(status, 0, "{script}\n{output}{messages}");
        output + &messages
    }

    #[track_caller]
    pub(crate) fn fails(&self, script: &str, expected_status: i32, cause: &str) {
        let (status, _, messages) = self.shell(script);
        assert!(status == expected_status && messages.contains(cause), "{script}: {status}: {messages}");
    }

    /// Clang gives each of its objects this section, and mirc none.
    fn is_made_by_clang(&self, object: &str) -> bool {
        self.succeeds(&format!("llvm-objdump-22 -h {object}")).contains(".llvm_addrsig")
    }
}
