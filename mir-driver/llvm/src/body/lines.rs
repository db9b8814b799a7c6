//! The source lines of instructions, and those that warnings and errors name.

use mir_core::{Error, Line};

use super::Body;
use crate::Result;
use crate::debug::Source;
use crate::metadata::Node;
use crate::syntax::cursor::Cursor;

impl<'a> Body<'a> {
    #[inline(always)]
    pub(super) fn debug_source(&self) -> Source<'a> {
        Source { top: self.top, metadata: self.parser.metadata() }
    }

    /// Gives the line of `location` to all that the current instruction has become.
    #[inline(never)]
    pub(super) fn locate(&mut self, location: Node) -> Result {
        if self.lower.has_emitted() {
            let (source, line) = (self.debug_source(), self.line(location)?);
            let line = self.buffers.lines.labelled(source, self.lower.function, line);
            self.lower.set_line(line);
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn line(&mut self, location: Node) -> Result<Option<Line>> {
        let source = self.debug_source();
        self.buffers.lines.line(source, self.lower.function, location)
    }

    pub(super) fn describe_subprogram(&mut self, subprogram: Node) -> Result {
        let source = self.debug_source();
        self.buffers.lines.subprogram(source, self.lower.function, subprogram)
    }

    /// Parses the operands of a `#dbg_label`.
    pub(super) fn label_record(&mut self) -> Result {
        self.parser.expect(b'(')?;
        let label = self.parser.cursor.node(self.parser.index)?;
        self.parser.expect(b',')?;
        let location = self.parser.cursor.node(self.parser.index)?;
        self.parser.expect(b')')?;
        let (source, line) = (self.debug_source(), self.line(location)?);
        self.buffers.lines.label(source, self.lower.function, label, line)
    }

    /// `error` with the source line of the instruction that it points into, or else with the function's.
    #[cold]
    pub(super) fn with_source_position(&mut self, error: Error) -> Error {
        let line = error.offset().and_then(|offset| self.line_ahead(offset)).or(self.lower.function.location.line);
        error.on_line(line).with_source_position(self.lower.function, &self.top.module)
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
