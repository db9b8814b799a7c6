//! One command that clang's driver would run, as it prints it.

use std::ffi::{OsStr, OsString};
use std::io::BufRead;
use std::path::Path;

use mir_driver::Format;

use crate::response;

/// A line that the driver prints.
pub(super) enum Line {
    Job(Job),
    Text(String),
}

impl Line {
    pub(super) fn read(from: &mut impl BufRead) -> Option<Self> {
        let mut bytes = Vec::new();
        // A word of a job may hold a line feed, and then its quote is still open.
        while from.read_until(b'\n', &mut bytes).ok()? != 0 {
            if !bytes.starts_with(b" \"") {
                return Some(Self::Text(String::from_utf8_lossy(&bytes).into_owned()));
            }
            if let Some(words) = response::split(&bytes) {
                return Some(Self::Job(Job { words }));
            }
        }
        None
    }
}

pub(super) struct Job {
    /// The program, and then its arguments.
    words: Vec<OsString>,
}

impl Job {
    pub(super) fn words(&self) -> &[OsString] {
        &self.words
    }

    pub(super) fn program(&self) -> &OsStr {
        &self.words[0]
    }

    pub(super) fn arguments(&self) -> &[OsString] {
        &self.words[1..]
    }

    /// Takes `word` out, and returns whether it was there.
    pub(super) fn remove(&mut self, word: &str) -> bool {
        let place = self.arguments().iter().position(|argument| argument == word);
        place.map(|place| self.words.remove(place + 1)).is_some()
    }

    /// The word after the last `flag`.
    pub(super) fn value_of(&self, flag: &str) -> Option<&OsStr> {
        self.arguments().windows(2).rev().find(|pair| pair[0] == flag).map(|pair| pair[1].as_os_str())
    }

    pub(super) fn output(&self) -> Option<&OsStr> {
        self.value_of("-o")
    }

    /// Whether it runs clang's own compiler or assembler, which explain their failures themselves.
    pub(super) fn is_of_clang(&self) -> bool {
        self.arguments().first().is_some_and(|first| first == "-cc1" || first == "-cc1as")
    }

    fn is_compiler_with(&self, has: impl Fn(&OsString) -> bool) -> bool {
        self.arguments().split_first().is_some_and(|(first, rest)| first == "-cc1" && rest.iter().any(has))
    }

    pub(super) fn is_verbose(&self) -> bool {
        self.is_compiler_with(|word| word == "-v")
    }

    /// What it makes, if it compiles to machine code.
    pub(super) fn format(&self) -> Option<Format> {
        let formats = [("-emit-obj", Format::Object), ("-S", Format::Assembly)];
        formats.into_iter().find(|(action, _)| self.is_compiler_with(|word| word == action)).map(|(_, format)| format)
    }

    /// Whether it writes bitcode for the linker to compile.
    pub(super) fn defers_to_linker(&self) -> bool {
        self.is_compiler_with(|word| word == "-emit-llvm-bc")
            && self.is_compiler_with(|word| word == "-flto" || word.as_encoded_bytes().starts_with(b"-flto="))
    }

    /// The input of a job of the compiler.
    pub(super) fn source(&self) -> &Path {
        Path::new(self.words.last().expect("a job has a program"))
    }

    pub(super) fn source_name(&self) -> String {
        crate::input::name_of(self.source())
    }

    /// The major version of clang, after which the folder of its own headers is named.
    pub(super) fn clang_version(&self) -> Option<u32> {
        Path::new(self.value_of("-resource-dir")?).file_name()?.to_str()?.split('.').next()?.parse().ok()
    }
}
