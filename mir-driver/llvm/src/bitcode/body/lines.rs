//! The source lines of instructions, and those that warnings and errors name.

use mir_core::{Error, Line};

use super::Body;
use crate::Result;
use crate::debug::Source;
use crate::metadata::Node;

impl<'a> Body<'a> {
    #[inline(always)]
    pub(super) fn debug_source(&self) -> Source<'a> {
        Source { top: self.top, metadata: self.metadata() }
    }

    /// Gives its line to all that the current instruction has become.
    #[inline(never)]
    pub(super) fn locate(&mut self) -> Result {
        if self.lower.has_emitted() {
            let (source, line) = (self.debug_source(), self.line_of(self.place)?);
            let line = self.buffers.lines.labelled(source, self.lower.function, line);
            self.lower.set_line(line);
        }
        Ok(())
    }

    /// The line of the place with that `index`, if there is one.
    #[inline(always)]
    pub(super) fn line_of(&mut self, index: u32) -> Result<Option<Line>> {
        let Some(&place) = self.decoded.places.get(index as usize) else { return Ok(None) };
        if self.last_line.0 != index {
            let source = self.debug_source();
            self.last_line = (index, self.buffers.lines.line_at(source, self.lower.function, place)?);
        }
        Ok(self.last_line.1)
    }

    pub(super) fn line_of_node(&mut self, location: Node) -> Result<Option<Line>> {
        let source = self.debug_source();
        self.buffers.lines.line(source, self.lower.function, location)
    }

    /// `error` with the source line of the instruction that it points at, or else with the function's.
    #[cold]
    pub(super) fn with_source_position(&mut self, error: Error) -> Error {
        let instructions = &self.decoded.instructions;
        let place = instructions.binary_search_by_key(&error.offset(), |instruction| Some(instruction.record.at()));
        let line = place.ok().and_then(|place| self.line_of(instructions[place].place).ok()?);
        error
            .on_line(line.or(self.lower.function.location.line))
            .with_source_position(self.lower.function, &self.top.module)
    }
}
