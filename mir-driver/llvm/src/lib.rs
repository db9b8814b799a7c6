//! Reads LLVM's text IR, as clang 15 to 22 and rustc write it, into generic MIR. It does not link LLVM.
//!
//! [`Outline::scan`] reads everything but the bodies of functions. Any number of threads can then share the outline,
//! each with a [`BodyReader`] of its own. [`read`] does both on one thread.
//!
//! ```
//! use mir_core::{Function, Opcode};
//! use mir_llvm::{BodyReader, Outline};
//!
//! let text = b"define i32 @twice(i32 %x) {\n  %y = add i32 %x, %x\n  ret i32 %y\n}";
//! let outline = Outline::scan(text)?;
//! let (mut reader, mut function) = (BodyReader::default(), Function::default());
//! reader.read(&outline, text, 0, &mut function)?;
//!
//! assert_eq!(outline.module()[function.symbol].name(), "twice");
//! let opcodes: Vec<_> = function.all_insts().map(|inst| function.opcode(inst)).collect();
//! assert_eq!(opcodes, [Opcode::G_ARGUMENTS, Opcode::G_ADD, Opcode::G_RETURN]);
//! # Ok::<(), mir_core::Error>(())
//! ```

mod body;
mod intrinsics;
mod layout;
mod names;
mod outline;
mod syntax;
mod types;

pub use body::BodyReader;
use mir_core::{Error, Function, Program};
pub use outline::Outline;

type Result<T = ()> = std::result::Result<T, Error>;

/// How deeply types, constants and alias types may nest. This bounds every recursion of the reader.
const MAX_NESTING: u32 = 256;

/// Reads a whole file on this thread.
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
fn refuse<T>(offset: usize, message: impl std::fmt::Display) -> Result<T> {
    Err(Error::input(message.to_string()).at_offset(offset))
}
