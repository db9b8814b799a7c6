//! A relocatable ELF file in memory, and its writing. Long runs of zeros take no memory.

use std::borrow::Cow;
use std::io::{self, Write};

use object::write::elf::{Encoder, FileHeader, FileHeaderLayout, Rel, SectionHeader, Sym};
use object::write::{CountingBuffer, StreamingBuffer, WritableBuffer};
use object::{LittleEndian, elf};

use super::Platform;
use super::sections::{RETAINED, STRINGS, SectionKey};

pub(super) struct Section<'a> {
    pub(super) key: SectionKey<'a>,
    pub(super) size: u64,
    pub(super) align: u64,
    /// Its own symbol.
    pub(super) symbol: u32,
    /// Here `r_sym` is a place in [`File::symbols`].
    relocations: Vec<Rel>,
    /// Runs of bytes, each with its offset. All else is zero.
    runs: Vec<(u64, Cow<'a, [u8]>)>,
}

impl<'a> Section<'a> {
    pub(super) fn new(key: SectionKey<'a>, symbol: u32) -> Self {
        Self { key, size: 0, align: 1, symbol, relocations: Vec::new(), runs: Vec::new() }
    }

    /// Appends `size` zeros at that alignment, and returns their offset.
    pub(super) fn reserve(&mut self, size: u64, align: u64) -> u64 {
        let offset = self.size.next_multiple_of(align);
        (self.size, self.align) = (offset + size, self.align.max(align));
        offset
    }

    /// Sets reserved bytes, each at most once.
    pub(super) fn put(&mut self, offset: u64, bytes: impl Into<Cow<'a, [u8]>>) {
        self.runs.push((offset, bytes.into()));
    }

    pub(super) fn relocate(&mut self, offset: u64, kind: u32, (symbol, addend): (u32, i64)) {
        self.relocations.push(Rel {
            r_offset: offset,
            r_sym: symbol,
            r_type: elf::RelocationType(kind),
            r_addend: addend,
        });
    }

    fn stored_size(&self) -> u64 {
        if self.key.kind == elf::SHT_NOBITS { 0 } else { self.size }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Home {
    Undefined,
    Absolute,
    Common,
    Section(u32),
    /// The section of the group at that place.
    Group(u32),
}

#[derive(Clone, Copy)]
pub(super) struct ElfSymbol<'a> {
    /// The name, in two parts.
    pub(super) name: [&'a str; 2],
    pub(super) binding: elf::SymbolBind,
    pub(super) kind: elf::SymbolType,
    pub(super) other: u8,
    pub(super) home: Home,
    pub(super) value: u64,
    pub(super) size: u64,
    /// Whether it is written even if no relocation names it.
    pub(super) is_kept: bool,
}

impl<'a> ElfSymbol<'a> {
    pub(super) fn local(name: &'a str, kind: elf::SymbolType, home: Home) -> Self {
        Self { name: ["", name], binding: elf::STB_LOCAL, kind, other: 0, home, value: 0, size: 0, is_kept: true }
    }
}

pub(super) struct Group {
    pub(super) signature: u32,
    pub(super) is_deduplicated: bool,
    pub(super) sections: Vec<u32>,
}

#[derive(Default)]
pub(super) struct File<'a> {
    pub(super) groups: Vec<Group>,
    pub(super) sections: Vec<Section<'a>>,
    pub(super) symbols: Vec<ElfSymbol<'a>>,
}

const ENCODER_IS_64_BIT: bool = true;
const TABLE_ALIGN: u64 = 8;

/// Appends a string to a string table and returns its offset.
fn add_string(table: &mut Vec<u8>, parts: [&str; 2]) -> u32 {
    if parts == ["", ""] {
        return 0;
    }
    let offset = table.len() as u32;
    parts.iter().for_each(|part| table.extend_from_slice(part.as_bytes()));
    table.push(0);
    offset
}

impl File<'_> {
    /// Marks the symbols that relocations name as kept.
    pub(super) fn keep_named_symbols(&mut self) {
        for relocation in self.sections.iter().flat_map(|section| &section.relocations) {
            self.symbols[relocation.r_sym as usize].is_kept = true;
        }
    }

    /// Writes the file. Its sections are in the order: groups, contents, relocations, symbols, strings.
    pub(super) fn write(mut self, platform: &Platform, out: &mut dyn Write) -> io::Result<()> {
        let encoder = Encoder::new(LittleEndian, ENCODER_IS_64_BIT, elf::Machine(platform.machine));
        let first_content = 1 + self.groups.len() as u32;
        let mut symbol_table = first_content + self.sections.len() as u32;
        let mut relocations_for_section = Vec::with_capacity(self.sections.len());
        for section in &self.sections {
            relocations_for_section.push((!section.relocations.is_empty()).then_some(symbol_table));
            symbol_table += u32::from(!section.relocations.is_empty());
        }
        let mut strings = vec![0];
        let symbols = self.symbol_table(encoder, first_content, &mut strings);

        let mut headers = Vec::new();
        let mut end = encoder.file_header_size();
        let mut add = |header: SectionHeader, sh_name: u32, sh_size: u64, stored_size: u64| {
            let sh_offset = end.next_multiple_of(header.sh_addralign.clamp(1, 16));
            end = sh_offset + stored_size;
            headers.push(SectionHeader { sh_name, sh_offset, sh_size, ..header });
        };
        let mut group_contents = Vec::new();
        let group_name = add_string(&mut strings, ["", if self.groups.is_empty() { "" } else { ".group" }]);
        for group in &self.groups {
            let members =
                group.sections.iter().flat_map(|&at| [Some(first_content + at), relocations_for_section[at as usize]]);
            let words = [u32::from(group.is_deduplicated)].into_iter().chain(members.flatten());
            let bytes: Vec<u8> = words.flat_map(u32::to_le_bytes).collect();
            let sh_info = symbols.index_for_symbol[group.signature as usize];
            let header = SectionHeader { sh_link: symbol_table, sh_info, ..encoder.comdat_section_header() };
            add(header, group_name, bytes.len() as u64, bytes.len() as u64);
            group_contents.push(bytes);
        }
        let group_flag = |section: &Section| if section.key.comdat.is_some() { elf::SHF_GROUP.0 } else { 0 };
        let mut names = Vec::with_capacity(self.sections.len());
        for section in &self.sections {
            let prefix = if section.relocations.is_empty() { "" } else { ".rela" };
            let name = add_string(&mut strings, [prefix, &section.key.name]);
            let linked = self.linked_section(section);
            let order_flag = if linked.is_some() { elf::SHF_LINK_ORDER.0 } else { 0 };
            let header = SectionHeader {
                sh_type: section.key.kind,
                sh_flags: elf::SectionFlags(section.key.flags | group_flag(section) | order_flag),
                sh_link: linked.map_or(0, |place| first_content + place),
                sh_addralign: section.align,
                sh_entsize: u64::from(section.key.flags & STRINGS != 0),
                ..SectionHeader::default()
            };
            add(header, name + prefix.len() as u32, section.size, section.stored_size());
            names.push(name);
        }
        for (place, section) in self.sections.iter().enumerate().filter(|(_, section)| !section.relocations.is_empty())
        {
            let header = SectionHeader {
                sh_flags: elf::SectionFlags(elf::SHF_INFO_LINK.0 | group_flag(section)),
                sh_link: symbol_table,
                sh_info: first_content + place as u32,
                ..encoder.relocation_section_header(true)
            };
            let size = section.relocations.len() as u64 * encoder.rel_size(true);
            add(header, names[place], size, size);
        }
        let [symbols_name, strings_name, indexes_name] =
            [".symtab", ".strtab", ".symtab_shndx"].map(|name| add_string(&mut strings, ["", name]));
        let mut tables = vec![
            (encoder.symtab_section_header(symbol_table + 1, symbols.local_count), symbols_name, &symbols.entries),
            (encoder.strtab_section_header(), strings_name, &strings),
        ];
        if symbols.large_indexes.iter().any(|&byte| byte != 0) {
            tables.push((encoder.symtab_shndx_section_header(symbol_table), indexes_name, &symbols.large_indexes));
        }
        for (header, name, bytes) in &tables {
            add(header.clone(), *name, bytes.len() as u64, bytes.len() as u64);
        }

        let layout = FileHeaderLayout {
            e_phoff: 0,
            segment_num: 0,
            e_shoff: end.next_multiple_of(TABLE_ALIGN),
            section_num: headers.len() as u32 + 1,
            shstrtab_index: symbol_table + 1,
        };
        let mut out = CountingBuffer::new(StreamingBuffer::new(out));
        encoder.file_header(&mut out, &self.header(platform), &layout).map_err(io::Error::other)?;
        let mut offsets = headers.iter().map(|header| header.sh_offset);
        let mut start_section = |out: &mut CountingBuffer<_>| out.resize(offsets.next().expect("each has a header"));
        for bytes in &group_contents {
            start_section(&mut out);
            out.write_bytes(bytes);
        }
        for section in &mut self.sections {
            start_section(&mut out);
            write_contents(section, &mut out);
        }
        let mut buffer = Vec::new();
        for section in self.sections.iter().filter(|section| !section.relocations.is_empty()) {
            start_section(&mut out);
            for batch in section.relocations.chunks(1024) {
                buffer.clear();
                for relocation in batch {
                    let r_sym = symbols.index_for_symbol[relocation.r_sym as usize];
                    encoder.relocation(&mut buffer, true, &Rel { r_sym, ..*relocation });
                }
                out.write_bytes(&buffer);
            }
        }
        for (_, _, bytes) in &tables {
            start_section(&mut out);
            out.write_bytes(bytes);
        }
        out.resize(layout.e_shoff);
        encoder.null_section_header(&mut out, &layout);
        headers.iter().for_each(|header| encoder.section_header(&mut out, header));
        out.into_inner().result()
    }

    /// The place of the section that `section` is linked to. The file's first symbols are the module's.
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

    fn symbol_table(&self, encoder: Encoder<LittleEndian>, first_content: u32, strings: &mut Vec<u8>) -> SymbolTable {
        let mut table = SymbolTable { index_for_symbol: vec![0; self.symbols.len()], ..SymbolTable::default() };
        encoder.null_symbol(&mut table.entries);
        table.large_indexes.extend([0; 4]);
        // The file's name comes first, then the other local symbols, then the rest.
        let rank =
            |symbol: &ElfSymbol| u8::from(symbol.kind != elf::STT_FILE) + u8::from(symbol.binding != elf::STB_LOCAL);
        let mut count = 1;
        for round in 0..3 {
            table.local_count = count;
            for (place, symbol) in self.symbols.iter().enumerate().filter(|(_, it)| it.is_kept && rank(it) == round) {
                let (section, st_shndx) = match symbol.home {
                    Home::Undefined => (None, elf::SHN_UNDEF),
                    Home::Absolute => (None, elf::SHN_ABS),
                    Home::Common => (None, elf::SHN_COMMON),
                    Home::Section(place) => (Some(first_content + place), elf::SHN_UNDEF),
                    Home::Group(place) => (Some(1 + place), elf::SHN_UNDEF),
                };
                let entry = Sym {
                    section,
                    st_name: add_string(strings, symbol.name),
                    st_info: elf::SymbolInfo::new(symbol.binding, symbol.kind),
                    st_other: elf::SymbolOther(symbol.other),
                    st_shndx,
                    st_value: symbol.value,
                    st_size: symbol.size,
                };
                table.large_indexes.extend(encoder.symbol(&mut table.entries, &entry).unwrap_or(0).to_le_bytes());
                table.index_for_symbol[place] = count;
                count += 1;
            }
        }
        table
    }
}

#[derive(Default)]
struct SymbolTable {
    entries: Vec<u8>,
    /// The section numbers that do not fit an entry.
    large_indexes: Vec<u8>,
    index_for_symbol: Vec<u32>,
    local_count: u32,
}

fn write_contents(section: &mut Section, out: &mut CountingBuffer<impl WritableBuffer>) {
    if section.stored_size() == 0 {
        return;
    }
    let start = out.count();
    section.runs.sort_by_key(|run| run.0);
    for (offset, bytes) in &section.runs {
        out.resize(start + offset);
        out.write_bytes(bytes);
    }
    out.resize(start + section.size);
}
