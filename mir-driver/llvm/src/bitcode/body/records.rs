//! The records of debug information that stand between instructions.

use super::Body;
use crate::Result;
use crate::bitcode::codes::inst;
use crate::bitcode::records::{Fields, Record};
use crate::metadata::Node;

impl Body<'_> {
    /// Reads the number of some metadata.
    fn node(&self, fields: &mut Fields) -> Result<Node> {
        self.tables.metadata.resolve(fields.next()?, self.scope, fields.at)
    }

    /// Takes a record that stands before the next instruction.
    #[inline(never)]
    pub(super) fn debug_record(&mut self, record: Record) -> Result {
        if record.code != inst::DEBUG_LABEL {
            return Ok(());
        }
        let fields = &mut record.fields(&self.decoded.numbers);
        let (location, label) = (self.node(fields)?, self.node(fields)?);
        let (source, line) = (self.debug_source(), self.line_of_node(location)?);
        self.buffers.lines.label(source, self.lower.function, label, line)
    }
}
