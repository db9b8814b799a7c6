//! The bytes of debug sections, and the references in them.

use gimli::write::{EndianVec, RelocateWriter, Relocation, RelocationTarget, Writer};
use gimli::{LittleEndian, SectionId};
use mir_core::{Error, Symbol};

use super::Mark;
use crate::sections::{STRINGS, SectionKey};

/// What debug information refers to.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Anchor {
    /// A mark of the function at that place in the module's list. In an object it is always the start.
    Code(u32, Mark),
    Symbol(Symbol),
    /// The offset of a thread-local variable among those of its module.
    ThreadOffset(Symbol),
    Section(SectionId),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Reference {
    pub(crate) offset: usize,
    pub(crate) size: u8,
    pub(crate) anchor: Anchor,
    pub(crate) addend: i64,
}

#[derive(Clone, Debug)]
pub(crate) struct DebugSection {
    pub(crate) id: SectionId,
    pub(crate) bytes: Vec<u8>,
    /// Ascending.
    pub(crate) references: Vec<Reference>,
}

impl DebugSection {
    pub(crate) fn key(id: SectionId) -> SectionKey<'static> {
        SectionKey::bits(id.name(), if id == SectionId::DebugStr { STRINGS } else { 0 })
    }
}

/// One section, while gimli writes it.
#[derive(Clone)]
pub(super) struct Buffer<'a> {
    bytes: EndianVec<LittleEndian>,
    references: Vec<Reference>,
    /// By gimli's numbers of symbols.
    anchors: &'a [Anchor],
}

impl<'a> Buffer<'a> {
    pub(super) fn new(anchors: &'a [Anchor]) -> Self {
        Self { bytes: EndianVec::new(LittleEndian), references: Vec::new(), anchors }
    }

    /// What has been written, unless that is nothing.
    pub(super) fn take(&mut self, id: SectionId) -> Option<DebugSection> {
        self.references.sort_by_key(|reference| reference.offset);
        let (bytes, references) = (self.bytes.take(), std::mem::take(&mut self.references));
        (!bytes.is_empty()).then_some(DebugSection { id, bytes, references })
    }
}

impl RelocateWriter for Buffer<'_> {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, Relocation { offset, size, target, addend, .. }: Relocation) {
        let anchor = match target {
            RelocationTarget::Symbol(number) => self.anchors[number],
            RelocationTarget::Section(section) => Anchor::Section(section),
        };
        if let Anchor::ThreadOffset(_) = anchor {
            // gimli relocates only the operand of `DW_OP_addr`. A debugger would add the load address to that.
            let constant = if size == 8 { gimli::DW_OP_const8u } else { gimli::DW_OP_const4u };
            self.bytes.write_u8_at(offset - 1, constant.0).expect("the operation has just been written");
        }
        self.references.push(Reference { offset, size, anchor, addend });
    }
}

/// Appends the sections of one `unit` to those of the units before it.
pub(super) fn append(joined: &mut Vec<DebugSection>, unit: &[DebugSection]) -> Result<(), Error> {
    let starts: Vec<_> = joined.iter().map(|section| (section.id, section.bytes.len())).collect();
    let start_of = |wanted| starts.iter().find(|&&(id, _)| id == wanted).map_or(0, |&(_, start)| start);
    for part in unit {
        let place = joined.iter().position(|section| section.id == part.id).unwrap_or_else(|| {
            joined.push(DebugSection { id: part.id, bytes: Vec::new(), references: Vec::new() });
            joined.len() - 1
        });
        let section = &mut joined[place];
        let start = section.bytes.len();
        section.bytes.extend_from_slice(&part.bytes);
        section.references.extend(part.references.iter().map(|reference| {
            let shift = if let Anchor::Section(id) = reference.anchor { start_of(id) } else { 0 };
            Reference { offset: start + reference.offset, addend: reference.addend + shift as i64, ..*reference }
        }));
        if section.bytes.len() > u32::MAX as usize {
            return Err(Error::input(format!("`{}` is larger than the limit of 4 GiB", part.id.name())));
        }
    }
    Ok(())
}
