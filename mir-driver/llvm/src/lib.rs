#![doc = include_str!("../README.md")]

mod attributes;
mod bitcode;
mod body;
mod debug;
mod intrinsics;
mod layout;
mod literal;
mod lower;
mod metadata;
mod names;
mod outline;
mod parameters;
mod reader;
mod syntax;
mod target;
mod top;
mod types;

pub use bitcode::{is_bitcode, place_in_bitcode};
use mir_core::{Error, Function, Program};
pub use reader::{BodyReader, Outline};
pub use target::TargetFacts;

type Result<T = ()> = std::result::Result<T, Error>;

/// How deeply types, constants and alias types may nest. This bounds every recursion of the reader.
const MAX_NESTING: u32 = 256;

const MAX_ALIGN: u64 = 1 << 30;
const BAD_ALIGNMENT: &str = "an alignment must be a power of two, up to the limit of 1073741824";
/// Places in a file are 32-bit numbers.
const FILE_TOO_LARGE: &str = "the file is larger than the limit of 4 GiB";

/// Reads a whole file, of text or bitcode, on this thread.
pub fn read(text: &[u8]) -> std::result::Result<Program, Error> {
    let outline = Outline::scan(text)?;
    let mut reader = BodyReader::default();
    let mut functions = vec![Function::default(); outline.body_count()];
    for (index, function) in functions.iter_mut().enumerate() {
        reader.read(&outline, text, index, function)?;
    }
    Ok(Program { module: outline.into_module(), functions })
}

/// A fault of the input at byte `offset`.
#[cold]
#[inline(never)]
fn fault(offset: usize, message: impl std::fmt::Display) -> Error {
    Error::input(message.to_string()).at_offset(offset)
}

#[inline(always)]
fn refuse<T>(offset: usize, message: impl std::fmt::Display) -> Result<T> {
    Err(fault(offset, message))
}
