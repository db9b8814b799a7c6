//! Lays an ELF file out, then writes it from front to back.
//!
//! ```text
//! file header | groups | contents | relocations | .symtab | .strtab | .symtab_shndx | section headers
//! ```
//!
//! Sections are numbered in that order too, after the null section. Every size is known beforehand, so the destination
//! need not seek, and a file that its format cannot hold is refused before a byte is written.

use std::io::{self, Write};

use mir_core::Error;
use object::write::elf::{Encoder, FileHeader, FileHeaderLayout, Rel, SectionHeader};
use object::write::{CountingBuffer, StreamingBuffer, WritableBuffer};
use object::{LittleEndian, elf};

use super::symbols::{StringTable, SymbolTable};
use super::{File, Home, Section};
use crate::sections::{RETAINED, STRINGS};
use crate::{Platform, WriteError};

const HEADERS_ALIGN: u64 = 8;
/// A section's offset in the file need not have its alignment in memory, and more than this would only waste room.
const MAX_FILE_ALIGN: u64 = 16;
/// So many relocations are encoded for each call of the destination.
const RELOCATIONS_PER_WRITE: usize = 1024;

/// A relocation of ELF32 has 24 bits for its symbol and 8 for its type.
const ELF32_MAX_SYMBOLS: u32 = 1 << 24;
const ELF32_MAX_TYPE: u32 = 0xff;

/// The section headers, and the tables that exist only in the written file.
struct Layout {
    encoder: Encoder<LittleEndian>,
    is_rela: bool,
    /// The section index of the first of [`File::sections`].
    first_content: u32,
    /// The section index of `.symtab`, which `.strtab` follows.
    symbol_table: u32,
    group_contents: Vec<Vec<u8>>,
    symbols: SymbolTable,
    strings: StringTable,
    headers: Vec<SectionHeader>,
    /// The offset after the last section so far.
    end: u64,
}

impl Layout {
    fn new(file: &File, platform: &Platform) -> Self {
        let encoder = Encoder::new(LittleEndian, platform.is_64_bit(), elf::Machine(platform.machine));
        let first_content = 1 + file.groups.len() as u32;
        let mut next_index = first_content + file.sections.len() as u32;
        let mut relocations_for_section = Vec::with_capacity(file.sections.len());
        for section in &file.sections {
            let has_relocations = !section.relocations.is_empty();
            relocations_for_section.push(has_relocations.then_some(next_index));
            next_index += u32::from(has_relocations);
        }
        let mut strings = StringTable::new();
        let mut layout = Self {
            encoder,
            is_rela: !platform.has_implicit_addends,
            first_content,
            symbol_table: next_index,
            group_contents: Vec::new(),
            symbols: SymbolTable::new(&file.symbols, encoder, first_content, &mut strings),
            strings,
            headers: Vec::new(),
            end: encoder.file_header_size(),
        };
        layout.add_groups(file, &relocations_for_section);
        layout.add_contents_and_relocations(file);
        layout.add_tables();
        layout
    }

    /// Places a section after the others.
    fn add(&mut self, header: SectionHeader, sh_name: u32, sh_size: u64) {
        let sh_offset = self.end.next_multiple_of(header.sh_addralign.clamp(1, MAX_FILE_ALIGN));
        self.end = if header.sh_type == elf::SHT_NOBITS { sh_offset } else { sh_offset + sh_size };
        self.headers.push(SectionHeader { sh_name, sh_offset, sh_size, ..header });
    }

    /// A group's section is a word of flags and the indexes of its members, among which their relocations count.
    fn add_groups(&mut self, file: &File, relocations_for_section: &[Option<u32>]) {
        if file.groups.is_empty() {
            return;
        }
        let name = self.strings.add("", ".group");
        for group in &file.groups {
            let mut bytes = u32::from(group.is_deduplicated).to_le_bytes().to_vec();
            for &member in &group.sections {
                bytes.extend((self.first_content + member).to_le_bytes());
                if let Some(relocations) = relocations_for_section[member as usize] {
                    bytes.extend(relocations.to_le_bytes());
                }
            }
            let header = SectionHeader {
                sh_link: self.symbol_table,
                sh_info: self.symbols.index_for_symbol[group.signature as usize],
                ..self.encoder.comdat_section_header()
            };
            self.add(header, name, bytes.len() as u64);
            self.group_contents.push(bytes);
        }
    }

    fn add_contents_and_relocations(&mut self, file: &File) {
        let group_flag = |section: &Section| if section.key.comdat.is_some() { elf::SHF_GROUP.0 } else { 0 };
        let relocations_prefix = if self.is_rela { ".rela" } else { ".rel" };
        let mut names = Vec::with_capacity(file.sections.len());
        for section in &file.sections {
            // One string serves for both: `.text` is the end of `.rela.text`.
            let prefix = if section.relocations.is_empty() { "" } else { relocations_prefix };
            let name = self.strings.add(prefix, &section.key.name);
            let linked = file.linked_section(section);
            let order_flag = if linked.is_some() { elf::SHF_LINK_ORDER.0 } else { 0 };
            let header = SectionHeader {
                sh_type: section.key.kind,
                sh_flags: elf::SectionFlags(section.key.flags | group_flag(section) | order_flag),
                sh_link: linked.map_or(0, |place| self.first_content + place),
                sh_addr: section.address,
                sh_addralign: section.align,
                sh_entsize: u64::from(section.key.flags & STRINGS != 0),
                ..SectionHeader::default()
            };
            self.add(header, name + prefix.len() as u32, section.size);
            names.push(name);
        }
        for (place, section) in file.sections.iter().enumerate() {
            if section.relocations.is_empty() {
                continue;
            }
            let header = SectionHeader {
                sh_flags: elf::SectionFlags(elf::SHF_INFO_LINK.0 | group_flag(section)),
                sh_link: self.symbol_table,
                sh_info: self.first_content + place as u32,
                ..self.encoder.relocation_section_header(self.is_rela)
            };
            self.add(header, names[place], section.relocations.len() as u64 * self.encoder.rel_size(self.is_rela));
        }
    }

    fn add_tables(&mut self) {
        // The string table holds these names too, so they go in before its size is taken.
        let [symbols_name, strings_name, indexes_name] =
            [".symtab", ".strtab", ".symtab_shndx"].map(|name| self.strings.add("", name));
        let header = self.encoder.symtab_section_header(self.symbol_table + 1, self.symbols.local_count);
        self.add(header, symbols_name, self.symbols.entries.len() as u64);
        self.add(self.encoder.strtab_section_header(), strings_name, self.strings.bytes.len() as u64);
        if self.symbols.has_large_indexes() {
            let header = self.encoder.symtab_shndx_section_header(self.symbol_table);
            self.add(header, indexes_name, self.symbols.large_indexes.len() as u64);
        }
    }

    fn headers_offset(&self) -> u64 {
        self.end.next_multiple_of(HEADERS_ALIGN)
    }

    /// Refuses what the narrower fields of ELF32 would cut off.
    fn check_for_elf32(&self, file: &File) -> Result<(), Error> {
        let fits = |bytes: u64| u32::try_from(bytes).is_ok();
        if !fits(self.headers_offset()) || !file.sections.iter().all(|section| fits(section.size)) {
            return Err(Error::input("the module is larger than the 4 GiB that a 32-bit object can hold"));
        }
        if self.symbols.count > ELF32_MAX_SYMBOLS {
            return Err(Error::input(format!("a 32-bit object can hold only {ELF32_MAX_SYMBOLS} symbols")));
        }
        let mut relocations = file.sections.iter().flat_map(|section| &section.relocations);
        match relocations.find(|relocation| relocation.r_type.0 > ELF32_MAX_TYPE) {
            Some(wide) => Err(Error::internal(format!("ELF32 has no relocation type {}", wide.r_type.0))),
            None => Ok(()),
        }
    }
}

impl File<'_> {
    pub(crate) fn write(mut self, platform: &Platform, out: &mut dyn Write) -> Result<(), WriteError> {
        let layout = Layout::new(&self, platform);
        if !platform.is_64_bit() {
            layout.check_for_elf32(&self)?;
        }
        let encoder = layout.encoder;
        let summary = FileHeaderLayout {
            e_phoff: 0,
            segment_num: 0,
            e_shoff: layout.headers_offset(),
            section_num: layout.headers.len() as u32 + 1,
            shstrtab_index: layout.symbol_table + 1,
        };
        let mut out = CountingBuffer::new(StreamingBuffer::new(out));
        encoder.file_header(&mut out, &self.header(platform), &summary).map_err(io::Error::other)?;
        self.write_sections(&layout, &mut out);
        out.resize(summary.e_shoff);
        encoder.null_section_header(&mut out, &summary);
        for header in &layout.headers {
            encoder.section_header(&mut out, header);
        }
        // The buffer keeps the first error of the destination until now.
        Ok(out.into_inner().result()?)
    }

    /// Writes what each header describes, in the order of the headers.
    fn write_sections<W: WritableBuffer>(&mut self, layout: &Layout, out: &mut CountingBuffer<W>) {
        let mut offsets = layout.headers.iter().map(|header| header.sh_offset);
        let mut start_section = |out: &mut CountingBuffer<W>| out.resize(offsets.next().expect("each has a header"));
        for bytes in &layout.group_contents {
            start_section(out);
            out.write_bytes(bytes);
        }
        for section in &mut self.sections {
            start_section(out);
            write_contents(section, out);
        }
        let mut buffer = Vec::new();
        for section in self.sections.iter().filter(|section| !section.relocations.is_empty()) {
            start_section(out);
            for batch in section.relocations.chunks(RELOCATIONS_PER_WRITE) {
                buffer.clear();
                for relocation in batch {
                    let r_sym = layout.symbols.index_for_symbol[relocation.r_sym as usize];
                    layout.encoder.relocation(&mut buffer, layout.is_rela, &Rel { r_sym, ..*relocation });
                }
                out.write_bytes(&buffer);
            }
        }
        // The last of these has a header only if it is needed.
        let tables = [&layout.symbols.entries, &layout.strings.bytes, &layout.symbols.large_indexes];
        for (bytes, offset) in tables.into_iter().zip(offsets) {
            out.resize(offset);
            out.write_bytes(bytes);
        }
    }

    /// The place of the section that `section` is linked to.
    fn linked_section(&self, section: &Section) -> Option<u32> {
        match self.symbols[section.key.linked_to?.index()].home {
            Home::Section(place) => Some(place),
            _ => None,
        }
    }

    fn header(&self, platform: &Platform) -> FileHeader {
        let uses_gnu_extensions = self.symbols.iter().any(|symbol| symbol.kind == elf::STT_GNU_IFUNC)
            || self.sections.iter().any(|section| section.key.flags & RETAINED != 0);
        FileHeader {
            os_abi: if uses_gnu_extensions { elf::ELFOSABI_GNU } else { elf::ELFOSABI_NONE },
            abi_version: 0,
            e_type: elf::ET_REL,
            e_machine: elf::Machine(platform.machine),
            e_entry: 0,
            e_flags: elf::FileFlags(platform.header_flags),
        }
    }
}

fn write_contents(section: &mut Section, out: &mut CountingBuffer<impl WritableBuffer>) {
    if section.stored_size() == 0 {
        return;
    }
    let start = out.count();
    section.runs.sort_by_key(|run| run.offset);
    for run in &section.runs {
        out.resize(start + run.offset);
        out.write_bytes(&run.bytes);
    }
    out.resize(start + section.size);
}
