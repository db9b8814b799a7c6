//! One thing to compile: text in any of three languages, or a program in memory.

use std::path::Path;

use mir_core::{Function, Program};

/// What a text is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// LLVM's IR, as text or as bitcode.
    Llvm,
    /// This compiler's IR as text.
    Mir,
    /// This compiler's IR as JSON.
    Json,
}

impl Language {
    /// The language of the file `name`, by how `text` starts and otherwise by the name's extension.
    pub fn detect(name: &Path, text: &[u8]) -> Self {
        if mir_llvm::is_bitcode(text) {
            return Self::Llvm;
        }
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        let mut lines = text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
        let first = lines.find(|line| !line.is_empty() && !line.starts_with(b";")).unwrap_or_default();
        match (first, name.extension().and_then(|extension| extension.to_str())) {
            ([b'm', b'i', b'r', b' ' | b'\t', ..], _) => Self::Mir,
            // LLVM's own `.mir` is YAML, and its reader says so.
            ([b'-', b'-', b'-', ..] | [b'#', ..], _) | (_, Some("ll")) => Self::Llvm,
            ([b'{', ..], _) | (_, Some("json")) => Self::Json,
            (_, Some("mir")) => Self::Mir,
            _ => Self::Llvm,
        }
    }
}

/// One thing to compile.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Input {
    /// The bytes of a file.
    Text(Language, Vec<u8>),
    /// A program that a front end built.
    Program(Box<Program>),
}

impl Input {
    /// Whether one thread is done with it in about the time that it takes to wake others and to wait for them.
    pub(crate) fn is_small(&self) -> bool {
        const FEW_BYTES: usize = 4096;
        const FEW_INSTRUCTIONS: usize = 100;
        match self {
            Self::Text(_, text) => text.len() <= FEW_BYTES,
            Self::Program(program) => {
                let sizes = program.functions.iter().map(Function::inst_count);
                program.functions.len() <= 1 || sizes.sum::<usize>() <= FEW_INSTRUCTIONS
            }
        }
    }
}

impl From<Program> for Input {
    fn from(program: Program) -> Self {
        Self::Program(Box::new(program))
    }
}
