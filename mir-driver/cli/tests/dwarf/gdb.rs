//! Asks gdb about a program, which runs under qemu if it is for another processor.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use mir_testing::{Toolchain, has_tools, run};

const SEPARATOR: &str = "@@";

pub(super) struct Debugger<'a> {
    toolchain: &'a Toolchain,
    folder: &'a Path,
    is_native: bool,
}

impl<'a> Debugger<'a> {
    /// None if the tools are missing.
    pub(super) fn new(toolchain: &'a Toolchain, folder: &'a Path) -> Option<Self> {
        let is_native = toolchain.triple.starts_with(std::env::consts::ARCH);
        let debugger = Self { toolchain, folder, is_native };
        (toolchain.is_available() && has_tools(&[debugger.name()])).then_some(debugger)
    }

    fn name(&self) -> &'static str {
        if self.is_native { "gdb" } else { "gdb-multiarch" }
    }

    pub(super) fn link(&self, inputs: &[&Path]) -> PathBuf {
        let program = self.folder.join("program");
        run(self.toolchain.gcc().args(inputs).args((!self.is_native).then_some("-static")).arg("-o").arg(&program));
        program
    }

    /// The answers to `questions` about the program that `inputs` link to. It does not run.
    pub(super) fn ask(&self, inputs: &[&Path], questions: &[&str]) -> Vec<String> {
        self.session(&self.link(inputs), &[], questions)
    }

    /// The answers once the program has stopped, by a fault or at a breakpoint that the commands of `setup` make.
    pub(super) fn ask_when_stopped(&self, inputs: &[&Path], setup: &[&str], questions: &[&str]) -> Vec<String> {
        let program = self.link(inputs);
        if self.is_native {
            return self.session(&program, &[setup, &["run"]].concat(), questions);
        }
        let socket_folder = tempfile::tempdir().unwrap();
        let socket = socket_folder.path().join("gdb");
        let mut qemu = Command::new(format!("qemu-{}", self.toolchain.name));
        let mut qemu =
            qemu.arg("-g").arg(&socket).arg(&program).current_dir(self.folder).stderr(Stdio::null()).spawn().unwrap();
        while !socket.exists() {
            assert!(qemu.try_wait().unwrap().is_none(), "qemu has ended before gdb came");
            std::thread::sleep(Duration::from_millis(10));
        }
        let connect = format!("target remote {}", socket.display());
        let answers = self.session(&program, &[&[connect.as_str()], setup, &["continue"]].concat(), questions);
        _ = qemu.kill();
        qemu.wait().unwrap();
        answers
    }

    fn session(&self, program: &Path, first: &[&str], questions: &[&str]) -> Vec<String> {
        // Errors are answers too, so both streams go to one file.
        let log = self.folder.join("gdb.log");
        let out = std::fs::File::create(&log).unwrap();
        let mut gdb = Command::new(self.name());
        gdb.args(["-nx", "-batch", "-iex=set debuginfod enabled off", "-ex=set filename-display basename"]);
        gdb.args(first.iter().map(|command| format!("-ex={command}")));
        gdb.args(questions.iter().flat_map(|question| [format!("-ex=echo {SEPARATOR}"), format!("-ex={question}")]));
        gdb.arg(program).stdin(Stdio::null()).stdout(out.try_clone().unwrap()).stderr(out).status().unwrap();
        std::fs::read_to_string(log).unwrap().split(SEPARATOR).skip(1).map(without_addresses).collect()
    }
}

/// `answer` without the number of its value, and without what differs from build to build.
fn without_addresses(answer: &str) -> String {
    let answer = answer.strip_prefix('$').and_then(|rest| rest.split_once(" = ")).map_or(answer, |(_, value)| value);
    let mut words = Vec::new();
    for word in answer.split_whitespace().filter(|&word| word != "in") {
        match word.split_once("0x") {
            Some(("", digits)) if digits.bytes().all(|digit| digit.is_ascii_hexdigit()) => {}
            Some((before, rest)) => {
                words.push([before, rest.trim_start_matches(|c: char| c.is_ascii_hexdigit())].concat())
            }
            None => words.push(word.into()),
        }
    }
    words.join(" ")
}
