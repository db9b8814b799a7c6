//! The metadata that ends an instruction, and what it says of branches and loops.

use super::Body;
use crate::Result;
use crate::lower::{Odds, StatedLoopHints};
use crate::syntax::metadata::Node;

/// What is attached to the instruction being read.
#[derive(Clone, Copy, Default)]
pub(super) struct Attached {
    pub(super) location: Option<Node>,
    pub(super) access_tag: Option<Node>,
    pub(super) loop_node: Option<Node>,
    profile: Option<Node>,
    is_unpredictable: bool,
}

impl Attached {
    /// The odds of a branch, for which [`Body::branch_attachments`] has read `weights`.
    #[inline]
    pub(super) fn odds(self, weights: &[u32]) -> Odds<'_> {
        Odds { weights: self.profile.map(|_| weights), is_unpredictable: self.is_unpredictable }
    }
}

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
            match kind {
                b"tbaa" => attached.access_tag = Some(node),
                b"dbg" => attached.location = Some(node),
                b"prof" => attached.profile = Some(node),
                b"llvm.loop" => attached.loop_node = Some(node),
                b"unpredictable" => attached.is_unpredictable = true,
                _ => {}
            }
        }
        Ok(())
    }

    /// Parses the metadata that ends an instruction with several ways, and reads the weights of its profile.
    #[inline(always)]
    pub(super) fn branch_attachments(&mut self) -> Result {
        self.attachments()?;
        self.attached.profile.map_or(Ok(()), |profile| self.read_weights(profile))
    }

    #[inline(never)]
    fn read_weights(&mut self, profile: Node) -> Result {
        let (mut items, weights) = (profile.items(self.parser.text), &mut self.buffers.weights);
        weights.clear();
        if items.next()?.and_then(|kind| kind.as_string()) == Some(b"branch_weights") {
            while let Some(item) = items.next()? {
                weights.extend(item.as_integer().map(|weight| weight as u32));
            }
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn loop_hints(&mut self, node: Node) -> Result<StatedLoopHints> {
        let (text, mut hints) = (self.parser.text, StatedLoopHints::default());
        let mut items = node.items(text);
        while let Some(item) = items.next()? {
            let Some(property) = item.as_node(self.parser.index)?.filter(|&property| property != node) else {
                continue;
            };
            if property.kind(text) == b"DILocation" {
                hints.line = if hints.line.is_some() { hints.line } else { self.line(property)? };
                continue;
            }
            let mut parts = property.items(text);
            let (name, value) = (parts.next()?.and_then(|name| name.as_string()), parts.next()?);
            let value = value.and_then(|value| value.as_integer());
            match name {
                Some(b"llvm.loop.pipeline.disable") => hints.no_pipelining = Some(value != Some(0)),
                Some(b"llvm.loop.pipeline.initiationinterval") => {
                    hints.initiation_interval = Some(value.and_then(|value| value.try_into().ok()).unwrap_or(0));
                }
                _ => {}
            }
        }
        Ok(hints)
    }
}
