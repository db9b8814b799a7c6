//! A relocatable ELF file in memory. It is the same for ELF32 and ELF64 until it is written.
//!
//! Sections and symbols are known by their places in this file's lists. They get ELF's own numbers only when they are
//! written, since those depend on which symbols are kept and on which sections have relocations.

mod symbols;
mod write;

use std::borrow::Cow;

use object::elf;
use object::write::elf::Rel;

use crate::sections::SectionKey;

/// One of the file's symbols, plus a number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Address {
    pub(crate) symbol: u32,
    pub(crate) addend: i64,
}

impl Address {
    pub(crate) fn of(symbol: u32) -> Self {
        Self { symbol, addend: 0 }
    }

    pub(crate) fn plus(self, bytes: i64) -> Self {
        Self { addend: self.addend.wrapping_add(bytes), ..self }
    }
}

/// Some bytes of a section. They are mostly borrowed from a function or a variable, and so are never copied.
struct Run<'a> {
    offset: u64,
    bytes: Cow<'a, [u8]>,
}

pub(crate) struct Section<'a> {
    pub(crate) key: SectionKey<'a>,
    pub(crate) size: u64,
    pub(crate) align: u64,
    /// Where it is in memory, in a file that describes code which is loaded already.
    pub(crate) address: u64,
    /// Its own symbol.
    pub(crate) symbol: u32,
    /// Here `r_sym` is a place in [`File::symbols`].
    pub(crate) relocations: Vec<Rel>,
    /// In any order. All else is zero, so that long stretches of zeros take no memory.
    runs: Vec<Run<'a>>,
}

impl<'a> Section<'a> {
    pub(crate) fn new(key: SectionKey<'a>, symbol: u32) -> Self {
        Self { key, size: 0, align: 1, address: 0, symbol, relocations: Vec::new(), runs: Vec::new() }
    }

    /// Appends `size` zeros at that alignment, and returns their offset.
    pub(crate) fn reserve(&mut self, size: u64, align: u64) -> u64 {
        let offset = self.size.next_multiple_of(align);
        self.size = offset + size;
        self.align = self.align.max(align);
        offset
    }

    /// Sets reserved bytes, each at most once.
    pub(crate) fn put(&mut self, offset: u64, bytes: impl Into<Cow<'a, [u8]>>) {
        self.runs.push(Run { offset, bytes: bytes.into() });
    }

    /// All its bytes in one piece, to change. Nothing may be put in it afterwards.
    pub(crate) fn contents_mut(&mut self) -> &mut [u8] {
        if !matches!(&self.runs[..], [only] if only.bytes.len() as u64 == self.size) {
            let mut contents = vec![0; self.size as usize];
            for run in &self.runs {
                contents[run.offset as usize..][..run.bytes.len()].copy_from_slice(&run.bytes);
            }
            self.runs = vec![Run { offset: 0, bytes: contents.into() }];
        }
        self.runs[0].bytes.to_mut()
    }

    /// The bytes that it takes in the file.
    fn stored_size(&self) -> u64 {
        if self.key.kind == elf::SHT_NOBITS { 0 } else { self.size }
    }
}

/// Where a symbol is defined.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Home {
    Undefined,
    Absolute,
    Common,
    Section(u32),
    /// The section of the group at that place.
    Group(u32),
}

#[derive(Clone, Copy)]
pub(crate) struct ElfSymbol<'a> {
    /// What goes before the name, such as `.L`.
    pub(crate) prefix: &'static str,
    pub(crate) name: &'a str,
    pub(crate) binding: elf::SymbolBind,
    pub(crate) kind: elf::SymbolType,
    /// `st_other`: the visibility, and bits of the target's.
    pub(crate) other: u8,
    pub(crate) home: Home,
    pub(crate) value: u64,
    pub(crate) size: u64,
    /// Whether it is written even if no relocation names it.
    pub(crate) is_kept: bool,
}

impl<'a> ElfSymbol<'a> {
    pub(crate) fn local(name: &'a str, kind: elf::SymbolType, home: Home) -> Self {
        Self { prefix: "", name, binding: elf::STB_LOCAL, kind, other: 0, home, value: 0, size: 0, is_kept: true }
    }
}

/// Sections that the linker keeps or drops together.
pub(crate) struct Group {
    /// The symbol whose name is the group's.
    pub(crate) signature: u32,
    pub(crate) is_deduplicated: bool,
    pub(crate) sections: Vec<u32>,
}

#[derive(Default)]
pub(crate) struct File<'a> {
    pub(crate) groups: Vec<Group>,
    pub(crate) sections: Vec<Section<'a>>,
    /// The first are the module's, in the same order.
    pub(crate) symbols: Vec<ElfSymbol<'a>>,
}

impl<'a> File<'a> {
    pub(crate) fn add_symbol(&mut self, symbol: ElfSymbol<'a>) -> u32 {
        self.symbols.push(symbol);
        self.symbols.len() as u32 - 1
    }

    /// Marks the symbols that relocations name as kept.
    pub(crate) fn keep_named_symbols(&mut self) {
        for relocation in self.sections.iter().flat_map(|section| &section.relocations) {
            self.symbols[relocation.r_sym as usize].is_kept = true;
        }
    }
}
