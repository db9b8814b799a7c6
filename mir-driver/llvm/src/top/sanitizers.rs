//! Refuses IR that still waits for a sanitizer's pass. Compiled as it is, it would run without the checks.

use super::TopLevel;
use crate::names::excerpt;
use crate::syntax::function_attributes::sanitizer_runtime;
use crate::{Result, refuse};

/// The ends of names that only a sanitizer's pass brings into a module. A program may itself declare others.
const ADDED_BY_PASS: [&str; 6] =
    ["init", "ensure_initialized", "handle_no_return", "func_entry", "get_context_state", "tag_memory"];

impl TopLevel {
    /// The spans of attributes point into `text`.
    pub(crate) fn check_sanitizers(&self, text: &[u8]) -> Result {
        let mut attributes = self.bodies.iter().flat_map(|&number| &self.headers[number]);
        let Some(span) = attributes.find_map(|header| header.attributes.sanitizer) else { return Ok(()) };
        let runtime = sanitizer_runtime(span.of(text)).unwrap_or_default();
        if ADDED_BY_PASS.iter().any(|end| self.module.symbol_named(&format!("{runtime}{end}")).is_some()) {
            return Ok(());
        }
        let attribute = excerpt(span.of(text));
        refuse(span.start(), format_args!("`{attribute}` needs a pass of LLVM's that has not run on this module"))
    }
}
