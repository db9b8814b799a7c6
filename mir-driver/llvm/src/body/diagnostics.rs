//! Warnings about a body, and the source lines that warnings and errors name.

use mir_core::{Error, FunctionFlags, Line, Opcode, Operand};

use super::Body;
use crate::names::Span;
use crate::syntax::cursor::Cursor;
use crate::{Result, refuse};

impl Body<'_> {
    /// Reports something about byte `offset` that does not stop compilation.
    #[cold]
    pub(super) fn warn(&mut self, offset: usize, message: impl std::fmt::Display) {
        let warning = self.with_source_position(Error::input(message.to_string()).at_offset(offset));
        self.warnings.push(warning);
    }

    /// Warns, in llc's words, of a call of `callee`, which is marked `"dontcall-warn"="note"`.
    #[cold]
    pub(super) fn warn_of_call(&mut self, callee: &str, note: Span) {
        let note = self.parser.decode(note).unwrap_or_default();
        let colon = if note.is_empty() { "" } else { ": " };
        let message = format!("call to {callee} marked \"dontcall-warn\"{colon}{note}");
        if self.top.keeps_facts { self.defer("warning", &message) } else { self.warn(self.start, message) }
    }

    /// Refuses the instruction being read, unless the optimiser may yet find that it never runs.
    #[cold]
    pub(super) fn refuse_if_reached(&mut self, message: String) -> Result {
        if !self.top.keeps_facts {
            return refuse(self.start, message);
        }
        self.defer("error", &message);
        Ok(())
    }

    /// Leaves an intrinsic that reports `message` if it is still there after inlining.
    fn defer(&mut self, severity: &str, message: &str) {
        let name = self.function.add_name(&format!("{severity}: {message}"));
        self.emit(Opcode::G_INTRINSIC, &[Operand::Name(name)]);
        self.function.attributes.flags |= FunctionFlags::AWAITS_INLINING;
    }

    /// `error` with the source line of the instruction that it points into, or else with the function's.
    #[cold]
    pub(super) fn with_source_position(&mut self, error: Error) -> Error {
        let line = error.offset().and_then(|offset| self.line_ahead(offset)).or(self.function.location.line);
        error.on_line(line).with_source_position(self.function, &self.top.module)
    }

    /// The line of the `!dbg` that ends the instruction around byte `offset`. The parser has not got that far.
    fn line_ahead(&mut self, offset: usize) -> Option<Line> {
        const ATTACHMENT: &[u8] = b", !dbg ";
        // LLVM prints these parts of an `invoke`, a `landingpad` and a `switch` on lines of their own.
        const CONTINUATIONS: [&[u8]; 6] = [b"to ", b"catch ", b"filter ", b"cleanup", b"i", b"]"];
        let text = self.parser.text;
        let mut start = offset;
        for row in text.get(offset..)?.split_inclusive(|&byte| byte == b'\n') {
            let words = row.trim_ascii_start();
            let is_instruction = words.starts_with(b"invoke") || words.starts_with(b"indirectbr");
            if start != offset && (is_instruction || !CONTINUATIONS.iter().any(|word| words.starts_with(word))) {
                break;
            }
            if let Some(column) = row.windows(ATTACHMENT.len()).rposition(|window| window == ATTACHMENT) {
                let node = Cursor::new(text, start + column + ATTACHMENT.len()).node(self.parser.index).ok()?;
                return self.line(node).ok()?;
            }
            start += row.len();
        }
        None
    }
}
