//! DWARF line tables and function entries.
//!
//! gimli writes the sections. It knows no symbols, so each address that it meets is recorded as a [`Reference`], which
//! becomes a relocation in an object and a label in assembly.

use gimli::write::{
    Address, AttributeValue, DwarfUnit, EndianVec, FileId, LineProgram, LineString, Range, RangeList, RelocateWriter,
    Relocation, RelocationTarget, Sections,
};
use gimli::{Encoding, Format, LineEncoding, LittleEndian, SectionId};
use mir_core::{DebugUnit, Error, Module, SourceFile};

use super::emitted::Subprogram;
use super::{EmittedFunction, Output, Platform};

const DWARF_VERSION: u16 = 4;

/// What debug information refers to. A function is its place in the module's list.
#[derive(Clone, Copy)]
pub(super) enum Anchor {
    Start(usize),
    End(usize),
    Section(&'static str),
}

#[derive(Clone, Copy)]
pub(super) struct Reference {
    pub(super) offset: usize,
    pub(super) size: u8,
    pub(super) anchor: Anchor,
    pub(super) addend: i64,
}

pub(super) struct DebugSection {
    pub(super) name: &'static str,
    pub(super) bytes: Vec<u8>,
    /// Ascending.
    pub(super) references: Vec<Reference>,
}

#[derive(Clone)]
struct Buffer {
    bytes: EndianVec<LittleEndian>,
    references: Vec<Reference>,
}

impl RelocateWriter for Buffer {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, Relocation { offset, size, target, addend, .. }: Relocation) {
        let anchor = match target {
            RelocationTarget::Symbol(number) if number % 2 == 0 => Anchor::Start(number / 2),
            RelocationTarget::Symbol(number) => Anchor::End(number / 2),
            RelocationTarget::Section(section) => Anchor::Section(section.name()),
        };
        self.references.push(Reference { offset, size, anchor, addend });
    }
}

/// The start and the end of the function at `place`, as two of gimli's symbols. [`Buffer::relocate`] reads them back.
fn bounds(place: usize) -> [Address; 2] {
    [2 * place, 2 * place + 1].map(|symbol| Address::Symbol { symbol, addend: 0 })
}

/// Text as DWARF can hold it: with no zero byte, and not empty.
fn clean(text: &str) -> String {
    if text.is_empty() { "?".into() } else { text.replace('\0', "?") }
}

pub(super) fn path(file: &SourceFile) -> String {
    let stands_alone = file.directory.is_empty() || file.name.starts_with('/');
    clean(&if stands_alone { file.name.clone() } else { format!("{}/{}", file.directory, file.name) })
}

/// The debug sections; none without debug information. For assembly `.debug_line` is empty: the assembler fills it.
pub(super) fn sections(
    module: &Module,
    functions: &[EmittedFunction],
    platform: &Platform,
    output: Output,
) -> Result<Vec<DebugSection>, Error> {
    let has_entries = functions.iter().any(|function| function.subprogram.is_some());
    let Some(unit) = module.debug_unit.as_ref().filter(|_| has_entries) else { return Ok(Vec::new()) };
    let mut buffers = Sections::new(Buffer { bytes: EndianVec::new(LittleEndian), references: Vec::new() });
    let mut sections = Vec::new();
    let written = describe(module, unit, functions, platform, output).write(&mut buffers).and_then(|()| {
        buffers.for_each_mut(|id, buffer| {
            let mut section = DebugSection { name: id.name(), bytes: Vec::new(), references: Vec::new() };
            let is_needed = !buffer.bytes.slice().is_empty();
            if output == Output::Object || id != SectionId::DebugLine {
                section.bytes = buffer.bytes.take();
                section.references = std::mem::take(&mut buffer.references);
                section.references.sort_by_key(|reference| reference.offset);
            }
            if is_needed {
                sections.push(section);
            }
            Ok(())
        })
    });
    written.map_err(|error| Error::input(format!("the debug information cannot be written: {error}")))?;
    Ok(sections)
}

/// The compilation unit: one entry for each function, and for an object their line tables.
fn describe(
    module: &Module,
    unit: &DebugUnit,
    functions: &[EmittedFunction],
    platform: &Platform,
    output: Output,
) -> DwarfUnit {
    let encoding = Encoding { address_size: platform.address_bytes, format: Format::Dwarf32, version: DWARF_VERSION };
    let line_encoding = LineEncoding { minimum_instruction_length: platform.instruction_align, ..Default::default() };
    let main = &module.files[unit.file];
    let line_string = |text: String| LineString::String(text.into_bytes());
    let string = |text: &str| AttributeValue::String(clean(text).into_bytes());
    let (directory, name) = (line_string(clean(&main.directory)), line_string(clean(&main.name)));
    let mut lines = LineProgram::new(encoding, line_encoding, directory, None, name, None);
    let files: Vec<FileId> = (module.files.iter())
        .map(|(id, file)| {
            // Equal paths would share a number, but the assembler's `.file` numbers follow the module's.
            let name = if output == Output::Object { path(file) } else { id.to_string() };
            lines.add_file(line_string(name), lines.default_directory(), None)
        })
        .collect();

    let mut dwarf = DwarfUnit::new(encoding);
    let root = dwarf.unit.root();
    let mut ranges = Vec::new();
    for (place, function) in functions.iter().enumerate() {
        let Some(subprogram) = &function.subprogram else { continue };
        let ([begin, end], info) = (bounds(place), &module[function.symbol]);
        ranges.push(Range::StartEnd { begin, end });
        let entry = dwarf.unit.add(root, gimli::DW_TAG_subprogram);
        let entry = dwarf.unit.get_mut(entry);
        let name = subprogram.source_name.as_deref().unwrap_or(info.name());
        entry.set(gimli::DW_AT_name, string(name));
        if name != info.name() {
            entry.set(gimli::DW_AT_linkage_name, string(info.name()));
        }
        entry.set(gimli::DW_AT_low_pc, AttributeValue::Address(begin));
        entry.set(gimli::DW_AT_high_pc, AttributeValue::Address(end));
        entry.set(gimli::DW_AT_decl_file, AttributeValue::FileIndex(Some(files[subprogram.position.file.index()])));
        entry.set(gimli::DW_AT_decl_line, AttributeValue::Udata(subprogram.position.line.into()));
        entry.set(gimli::DW_AT_external, AttributeValue::Flag(!info.is_local()));
        if output == Output::Object {
            add_sequence(&mut lines, &files, begin, subprogram, function.code_bytes);
        }
    }
    dwarf.unit.line_program = lines;
    // The linker may scatter the functions, so the unit lists a range for each.
    let ranges = dwarf.unit.ranges.add(RangeList(ranges));
    let root = dwarf.unit.get_mut(root);
    root.set(gimli::DW_AT_producer, string(&unit.producer));
    root.set(gimli::DW_AT_language, AttributeValue::Language(gimli::DwLang(unit.language)));
    root.set(gimli::DW_AT_name, string(&main.name));
    if !main.directory.is_empty() {
        root.set(gimli::DW_AT_comp_dir, string(&main.directory));
    }
    root.set(gimli::DW_AT_low_pc, AttributeValue::Address(Address::Constant(0)));
    root.set(gimli::DW_AT_ranges, AttributeValue::RangeListRef(ranges));
    dwarf
}

fn add_sequence(lines: &mut LineProgram, files: &[FileId], start: Address, subprogram: &Subprogram, size: u32) {
    lines.begin_sequence(Some(start));
    for &(offset, source) in &subprogram.rows {
        let row = lines.row();
        row.address_offset = offset.into();
        row.file = files[source.position.file.index()];
        row.line = source.position.line.into();
        row.column = source.position.column.into();
        row.is_statement = source.is_statement;
        row.prologue_end = source.ends_prologue;
        lines.generate_row();
    }
    lines.end_sequence(size.into());
}
