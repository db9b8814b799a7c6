//! The symbol table and the string table, as bytes.

use object::write::elf::{Encoder, Sym};
use object::{LittleEndian, elf};

use super::{ElfSymbol, Home};

/// The names of symbols and of sections, which share one table.
pub(super) struct StringTable {
    pub(super) bytes: Vec<u8>,
}

impl StringTable {
    /// A table with only the empty string, at offset 0.
    pub(super) fn new() -> Self {
        Self { bytes: vec![0] }
    }

    /// Appends `prefix` and `name` as one string, and returns its offset.
    pub(super) fn add(&mut self, prefix: &str, name: &str) -> u32 {
        if prefix.is_empty() && name.is_empty() {
            return 0;
        }
        let offset = self.bytes.len() as u32;
        self.bytes.extend_from_slice(prefix.as_bytes());
        self.bytes.extend_from_slice(name.as_bytes());
        self.bytes.push(0);
        offset
    }
}

/// ELF wants the file's name first, then the other local symbols, then the rest.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Rank {
    FileName,
    Local,
    Global,
}

fn rank(symbol: &ElfSymbol) -> Rank {
    match (symbol.kind, symbol.binding) {
        (elf::STT_FILE, _) => Rank::FileName,
        (_, elf::STB_LOCAL) => Rank::Local,
        _ => Rank::Global,
    }
}

#[derive(Default)]
pub(super) struct SymbolTable {
    pub(super) entries: Vec<u8>,
    /// The contents of `.symtab_shndx`: for each entry, its section's index if that is too large for the entry.
    pub(super) large_indexes: Vec<u8>,
    /// The index of the entry of each symbol that is kept.
    pub(super) index_for_symbol: Vec<u32>,
    pub(super) local_count: u32,
    pub(super) count: u32,
}

impl SymbolTable {
    /// The table of those `symbols` that are kept. `first_content` is the index of the file's first section.
    pub(super) fn new(
        symbols: &[ElfSymbol],
        encoder: Encoder<LittleEndian>,
        first_content: u32,
        strings: &mut StringTable,
    ) -> Self {
        let mut table = Self { index_for_symbol: vec![0; symbols.len()], count: 1, ..Self::default() };
        encoder.null_symbol(&mut table.entries);
        table.large_indexes.extend(0u32.to_le_bytes());
        for wanted in [Rank::FileName, Rank::Local, Rank::Global] {
            if wanted == Rank::Global {
                table.local_count = table.count;
            }
            for (place, symbol) in symbols.iter().enumerate() {
                if symbol.is_kept && rank(symbol) == wanted {
                    let entry = entry_of(symbol, first_content, strings);
                    let large_index = encoder.symbol(&mut table.entries, &entry);
                    table.large_indexes.extend(large_index.unwrap_or(0).to_le_bytes());
                    table.index_for_symbol[place] = table.count;
                    table.count += 1;
                }
            }
        }
        table
    }

    pub(super) fn has_large_indexes(&self) -> bool {
        self.large_indexes.iter().any(|&byte| byte != 0)
    }
}

fn entry_of(symbol: &ElfSymbol, first_content: u32, strings: &mut StringTable) -> Sym {
    let (section, st_shndx) = match symbol.home {
        Home::Undefined => (None, elf::SHN_UNDEF),
        Home::Absolute => (None, elf::SHN_ABS),
        Home::Common => (None, elf::SHN_COMMON),
        Home::Section(place) => (Some(first_content + place), elf::SHN_UNDEF),
        // The groups' sections follow the null section.
        Home::Group(place) => (Some(1 + place), elf::SHN_UNDEF),
    };
    Sym {
        section,
        st_name: strings.add(symbol.prefix, symbol.name),
        st_info: elf::SymbolInfo::new(symbol.binding, symbol.kind),
        st_other: elf::SymbolOther(symbol.other),
        st_shndx,
        st_value: symbol.value,
        st_size: symbol.size,
    }
}
