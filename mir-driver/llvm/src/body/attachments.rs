//! The metadata that ends an instruction.

use super::Body;
use crate::Result;

impl Body<'_> {
    /// Parses the metadata that ends an instruction.
    #[inline(always)]
    pub(super) fn attachments(&mut self) -> Result {
        if self.parser.peek() == b',' { self.attachment_list() } else { Ok(()) }
    }

    #[inline(never)]
    fn attachment_list(&mut self) -> Result {
        let (cursor, index, attached) = (&mut self.parser.cursor, self.parser.index, &mut self.attached);
        while cursor.peek() == b',' {
            if cursor.eat_phrase(", !dbg ") {
                attached.location = Some(cursor.node(index)?);
                continue;
            }
            if cursor.eat_phrase(", !tbaa ") {
                attached.access_tag = Some(cursor.node(index)?);
                continue;
            }
            cursor.eat(b',');
            let (kind, node) = (cursor.attachment_kind()?, cursor.node(index)?);
            attached.add(kind, node);
            if kind == b"DIAssignID" {
                self.lower.note_store_id(node);
            }
        }
        Ok(())
    }

    /// Parses the metadata that ends an instruction with several ways, and reads the weights of its profile.
    #[inline(always)]
    pub(super) fn branch_attachments(&mut self) -> Result {
        self.attachments()?;
        self.attached
            .profile
            .map_or(Ok(()), |profile| self.parser.metadata().read_weights(profile, &mut self.buffers.weights))
    }
}
