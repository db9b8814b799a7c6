//! Patchable entries: nops before and after a function's entry, and the record by which a tracer finds them.

use mir_core::{Error, Function, Module, Symbol};

use super::Encoder;
use super::sections::{ALLOCATED, SectionKey, WRITABLE};
use super::text::byte_list;

const USUAL_SECTION: &str = "__patchable_function_entries";

/// What is kept of a function's patchable entry.
#[derive(Clone, Debug)]
pub(super) struct PatchSite {
    /// The distance from the function's symbol to the place that its record names.
    pub(super) offset: i64,
    section: String,
}

impl PatchSite {
    /// The site of `function`, if it asks for one. `after_mark` is the offset that follows its landing mark, or 0.
    pub(super) fn of(function: &Function, encoder: &dyn Encoder, after_mark: usize) -> Result<Option<Self>, Error> {
        let patchable = &function.attributes.patchable;
        if patchable.nops_before == 0 && patchable.nops_after == 0 {
            return Ok(None);
        }
        let section = patchable.section.as_deref().unwrap_or(USUAL_SECTION).to_owned();
        if section.is_empty() || section.contains('\0') {
            return Err(Error::input("the section for patchable entries needs a name without a zero byte"));
        }
        let offset = match patchable.nops_before {
            0 => after_mark as i64,
            count => -i64::from(count) * i64::from(encoder.platform().instruction_align),
        };
        Ok(Some(Self { offset, section }))
    }

    /// The section of the record, which the linker keeps and drops with `function`.
    pub(super) fn section<'a>(&'a self, module: &Module, function: Symbol) -> SectionKey<'a> {
        let plain = SectionKey::bits(&self.section, ALLOCATED | WRITABLE);
        SectionKey { comdat: module[function].comdat, linked_to: Some(function), ..plain }
    }

    /// How many bytes at the start of the function's prefix are nops.
    pub(super) fn prefix_bytes(&self) -> usize {
        usize::try_from(-self.offset).unwrap_or(0)
    }
}

/// `count` of the shortest nop. A tracer may jump to any of those before an entry.
pub(super) fn short_nops(count: u16, encoder: &dyn Encoder) -> Vec<u8> {
    if count == 0 { Vec::new() } else { long_nops(1, encoder).repeat(count.into()) }
}

/// As few nops as take the room of `count` short ones. Those after an entry run at every call.
pub(super) fn long_nops(count: u16, encoder: &dyn Encoder) -> Vec<u8> {
    let mut bytes = vec![0; usize::from(count) * usize::from(encoder.platform().instruction_align)];
    encoder.fill_with_nops(&mut bytes);
    bytes
}

/// The text of that many short nops.
pub(super) fn short_nops_text(count: usize) -> String {
    "\tnop\n".repeat(count)
}

/// The text of [`long_nops`]. An assembler's own choice among long nops may differ, so those are given as bytes.
pub(super) fn long_nops_text(count: u16, encoder: &dyn Encoder) -> String {
    let bytes = long_nops(count, encoder);
    if bytes == short_nops(count, encoder) { short_nops_text(count.into()) } else { byte_list(&bytes).to_string() }
}
