//! The metadata that is attached to instructions, functions and variables, and what it says.

use super::{Metadata, Node};
use crate::lower::{Odds, StatedLoopHints};
use crate::{Result, refuse};

/// What is attached to an instruction.
#[derive(Clone, Copy, Default)]
pub(crate) struct OnInstruction {
    pub(crate) location: Option<Node>,
    pub(crate) access_tag: Option<Node>,
    pub(crate) loop_node: Option<Node>,
    pub(crate) profile: Option<Node>,
    /// Its `DIAssignID`.
    pub(crate) store_id: Option<Node>,
    is_unpredictable: bool,
}

impl OnInstruction {
    #[inline]
    pub(crate) fn add(&mut self, kind: &[u8], node: Node) {
        match kind {
            b"tbaa" => self.access_tag = Some(node),
            b"dbg" => self.location = Some(node),
            b"prof" => self.profile = Some(node),
            b"llvm.loop" => self.loop_node = Some(node),
            b"DIAssignID" => self.store_id = Some(node),
            b"unpredictable" => self.is_unpredictable = true,
            _ => {}
        }
    }

    /// The odds of a branch, for which [`Metadata::read_weights`] has read `weights`.
    #[inline]
    pub(crate) fn odds(self, weights: &[u32]) -> Odds<'_> {
        Odds { weights: self.profile.map(|_| weights), is_unpredictable: self.is_unpredictable }
    }
}

/// What is attached to a function.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct OnFunction {
    pub(crate) subprogram: Option<Node>,
    /// The signature and the hash of its type, which `-fsanitize=function` looks for before its entry.
    pub(crate) prefix: Option<[[u8; 4]; 2]>,
}

impl OnFunction {
    /// Takes the attachment at byte `at`.
    pub(crate) fn add(&mut self, kind: &[u8], node: Node, metadata: Metadata, at: usize) -> Result {
        match kind {
            b"dbg" => self.subprogram = Some(node),
            b"func_sanitize" => {
                let mut items = metadata.items(node)?;
                let Some(words) = items.next_or_null()?.int().zip(items.next_or_null()?.int()) else {
                    return refuse(at, "this form of `!func_sanitize` is not supported: add -fno-sanitize=function");
                };
                self.prefix = Some(<[i64; 2]>::from(words).map(|word| (word as u32).to_le_bytes()));
            }
            b"kcfi_type" | b"pcsections" => return unsupported(kind, at),
            _ => {}
        }
        Ok(())
    }
}

/// Refuses the attachment at byte `at` if a variable cannot be compiled with it.
pub(crate) fn check_on_variable(kind: &[u8], at: usize) -> Result {
    if matches!(kind, b"absolute_symbol" | b"exclude") { unsupported(kind, at) } else { Ok(()) }
}

fn unsupported(kind: &[u8], at: usize) -> Result {
    refuse(at, format_args!("`!{}` is not supported", kind.escape_ascii()))
}

impl Metadata<'_> {
    /// Sets `weights` to those of a branch's `profile`.
    #[inline(never)]
    pub(crate) fn read_weights(self, profile: Node, weights: &mut Vec<u32>) -> Result {
        let mut items = self.items(profile)?;
        weights.clear();
        if items.next_or_null()?.string() == Some(b"branch_weights") {
            while let Some(item) = items.next()? {
                weights.extend(item.int().map(|weight| weight as u32));
            }
        }
        Ok(())
    }

    /// What the `!llvm.loop` of a branch says, and the location of the loop, which the hints still lack.
    #[inline(never)]
    pub(crate) fn loop_hints(self, node: Node) -> Result<(StatedLoopHints, Option<Node>)> {
        let (mut hints, mut location) = (StatedLoopHints::default(), None);
        let mut items = self.items(node)?;
        while let Some(item) = items.next()? {
            let Some(property) = item.node().filter(|&property| property != node) else { continue };
            if self.is_location(property) {
                location = location.or(Some(property));
                continue;
            }
            let mut parts = self.items(property)?;
            match parts.next_or_null()?.string() {
                Some(b"llvm.loop.pipeline.disable") => {
                    hints.no_pipelining = Some(parts.next_or_null()?.int() != Some(0))
                }
                Some(b"llvm.loop.pipeline.initiationinterval") => {
                    let cycles = parts.next_or_null()?.int().and_then(|cycles| cycles.try_into().ok());
                    hints.initiation_interval = Some(cycles.unwrap_or(0));
                }
                _ => {}
            }
        }
        Ok((hints, location))
    }
}
