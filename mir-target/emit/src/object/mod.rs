//! Places a module's functions and variables in the sections of an ELF file.
//!
//! It takes two rounds. The first *places* everything: it reserves room in a section, and defines the symbol there. The
//! second *fills* that room with bytes and relocations. Only then is it known where each symbol is, which decides
//! whether a relocation names the symbol or its section, and whether a difference of addresses needs one at all.

mod addends;
mod for_debugger;
mod functions;
mod traps;
mod variables;

use mir_core::{Definition, Error, Linkage, Module, Symbol, SymbolInfo, SymbolKind, Visibility};
use object::elf;
use object::write::elf::Rel;
use rustc_hash::FxHashMap;

use self::addends::ImplicitAddend;
pub(crate) use self::for_debugger::describe;
use crate::debug::DebugSection;
use crate::eh_frame::EhFrame;
use crate::elf::{Address, ElfSymbol, File, Group, Home, Section};
use crate::fixup::RelocationMap;
use crate::sections::{self, SectionKey, SectionPlan};
use crate::{EmittedFunction, Encoder, FixupKind, Platform};

/// Linkers drop the local symbols whose names start with this.
const PRIVATE_PREFIX: &str = ".L";

/// A byte of one of the file's sections.
#[derive(Clone, Copy)]
struct Spot {
    section: u32,
    offset: u64,
}

impl Spot {
    fn plus(self, bytes: u64) -> Self {
        Self { offset: self.offset + bytes, ..self }
    }
}

struct Builder<'a> {
    module: &'a Module,
    encoder: &'a dyn Encoder,
    platform: &'a Platform,
    relocation_map: RelocationMap<'a>,
    file: File<'a>,
    section_for_key: FxHashMap<SectionKey<'a>, u32>,
    group_for_comdat: Vec<Option<u32>>,
    symbol_for_library_name: FxHashMap<&'a str, u32>,
    pointer_for_symbol: FxHashMap<Symbol, Address>,
    local_alias_for_symbol: FxHashMap<Symbol, u32>,
    implicit_addends: Vec<ImplicitAddend>,
}

pub(super) fn build<'a>(
    encoder: &'a dyn Encoder,
    plan: &SectionPlan<'a>,
    functions: &'a [EmittedFunction],
    debug_sections: Vec<DebugSection>,
) -> Result<File<'a>, Error> {
    let module = plan.module;
    let mut builder = Builder::new(encoder, module);
    let variables = || {
        module.symbols().iter().filter_map(|(symbol, info)| match &info.definition {
            Definition::Data(data) => Some((symbol, data)),
            _ => None,
        })
    };
    let placed: Vec<_> = functions.iter().map(|function| builder.place_function(plan, function)).collect();
    for (symbol, data) in variables() {
        builder.place_variable(plan, symbol, data);
    }
    builder.place_aliases()?;

    builder.reserve_relocations(functions, &placed);
    let mut frames = EhFrame::default();
    for (function, placed) in functions.iter().zip(&placed) {
        builder.fill_function(function, placed, &mut frames)?;
    }
    for (symbol, data) in variables() {
        builder.fill_variable(symbol, data)?;
    }
    for (key, function) in plan.initialisers() {
        builder.append_address(key, builder.address_of(function))?;
    }
    builder.add_trap_table(plan, functions, &placed)?;
    builder.add_frames(frames)?;
    builder.add_stack_maps(functions, &placed)?;
    builder.add_debug_sections(debug_sections, &placed)?;
    if !module.dependent_libraries.is_empty() {
        builder.append(sections::DEPENDENT_LIBRARIES, sections::dependent_libraries(module), 1);
    }
    builder.section(sections::STACK_NOTE);
    builder.store_implicit_addends()?;
    builder.finish()
}

/// A module's symbol before it is placed.
fn declare(info: &SymbolInfo) -> ElfSymbol<'_> {
    let kind = match info.kind {
        SymbolKind::ThreadLocal => elf::STT_TLS,
        SymbolKind::Function if info.is_defined() => elf::STT_FUNC,
        SymbolKind::Data if info.is_defined() => elf::STT_OBJECT,
        _ => elf::STT_NOTYPE,
    };
    let binding = match info.linkage {
        Linkage::Internal | Linkage::Private => elf::STB_LOCAL,
        Linkage::Common if sections::is_common(info) => elf::STB_GLOBAL,
        Linkage::Weak | Linkage::Common => elf::STB_WEAK,
        _ => elf::STB_GLOBAL,
    };
    let other = match info.visibility {
        Visibility::Hidden if !info.is_local() => elf::STV_HIDDEN.0,
        Visibility::Protected if !info.is_local() => elf::STV_PROTECTED.0,
        _ => elf::STV_DEFAULT.0,
    };
    let prefix = if info.linkage == Linkage::Private { PRIVATE_PREFIX } else { "" };
    ElfSymbol { prefix, binding, other, is_kept: false, ..ElfSymbol::local(info.name(), kind, Home::Undefined) }
}

impl<'a> Builder<'a> {
    fn new(encoder: &'a dyn Encoder, module: &'a Module) -> Self {
        let mut file = File { symbols: module.symbols().values().iter().map(declare).collect(), ..File::default() };
        let source_name = module.source_name.split('\0').next().unwrap_or_default();
        file.add_symbol(ElfSymbol::local(source_name, elf::STT_FILE, Home::Absolute));
        Self {
            module,
            encoder,
            platform: encoder.platform(),
            relocation_map: RelocationMap::new(encoder.platform()),
            file,
            section_for_key: FxHashMap::default(),
            group_for_comdat: vec![None; module.comdats().len()],
            symbol_for_library_name: FxHashMap::default(),
            pointer_for_symbol: FxHashMap::default(),
            local_alias_for_symbol: FxHashMap::default(),
            implicit_addends: Vec::new(),
        }
    }

    /// The file, unless it needs a symbol that only this module could define, and that was never placed.
    fn finish(mut self) -> Result<File<'a>, Error> {
        self.file.keep_named_symbols();
        for (info, symbol) in self.module.symbols().values().iter().zip(&self.file.symbols) {
            if symbol.is_kept && symbol.home == Home::Undefined && (info.is_defined() || info.is_local()) {
                return Err(Error::input(format!("@{} is used, but nothing defines it", info.name())));
            }
        }
        Ok(self.file)
    }

    /// The place of the section `key`, which is added if need be.
    fn section(&mut self, key: SectionKey<'a>) -> u32 {
        if let Some(&known) = self.section_for_key.get(&key) {
            return known;
        }
        let place = self.file.sections.len() as u32;
        let own = ElfSymbol { is_kept: false, ..ElfSymbol::local("", elf::STT_SECTION, Home::Section(place)) };
        let symbol = self.file.add_symbol(own);
        if let Some(comdat) = key.comdat {
            let group = self.group_for_comdat[comdat.index()].unwrap_or_else(|| self.add_group(comdat));
            self.file.groups[group as usize].sections.push(place);
        }
        self.file.sections.push(Section::new(key.clone(), symbol));
        self.section_for_key.insert(key, place);
        place
    }

    fn add_group(&mut self, comdat: mir_core::Comdat) -> u32 {
        let module = self.module;
        let info = &module.comdats()[comdat];
        let place = self.file.groups.len() as u32;
        // A group's name is that of a symbol. If no member has it, a symbol is made only for that.
        let can_sign =
            |symbol: &Symbol| module[*symbol].comdat == Some(comdat) && module[*symbol].linkage != Linkage::Private;
        let signature = match module.symbol_named(&info.name).filter(can_sign) {
            Some(symbol) => symbol.index() as u32,
            None => self.file.add_symbol(ElfSymbol::local(&info.name, elf::STT_NOTYPE, Home::Group(place))),
        };
        self.file.symbols[signature as usize].is_kept = true;
        self.file.groups.push(Group { signature, is_deduplicated: info.is_deduplicated, sections: Vec::new() });
        self.group_for_comdat[comdat.index()] = Some(place);
        place
    }

    fn define(&mut self, symbol: Symbol, home: Home, value: u64, size: u64) -> &mut ElfSymbol<'a> {
        let entry = &mut self.file.symbols[symbol.index()];
        entry.home = home;
        entry.value = value;
        entry.size = size;
        entry.is_kept |= self.module[symbol].linkage != Linkage::Private;
        entry
    }

    /// Appends `size` zeros to a section.
    fn reserve(&mut self, key: SectionKey<'a>, size: u64, align: u64) -> Spot {
        let section = self.section(key);
        Spot { section, offset: self.file.sections[section as usize].reserve(size, align) }
    }

    /// Appends `bytes` to a section.
    fn append(&mut self, key: SectionKey<'a>, bytes: Vec<u8>, align: u64) -> Spot {
        let start = self.reserve(key, bytes.len() as u64, align);
        self.file.sections[start.section as usize].put(start.offset, bytes);
        start
    }

    /// Appends a word that holds `address` to a section.
    fn append_address(&mut self, key: SectionKey<'a>, address: Address) -> Result<Spot, Error> {
        let bytes = self.platform.address_bytes;
        let word = self.reserve(key, bytes.into(), bytes.into());
        self.relocate(word, FixupKind::Absolute(bytes), address)?;
        Ok(word)
    }

    /// Asks the linker to fill in the `field` from `address`.
    #[inline]
    fn relocate(&mut self, field: Spot, kind: FixupKind, address: Address) -> Result<(), Error> {
        let r_type = elf::RelocationType(self.relocation_map.number(kind)?);
        let relocations = &mut self.file.sections[field.section as usize].relocations;
        if self.platform.has_implicit_addends {
            self.implicit_addends.push(ImplicitAddend { section: field.section, relocation: relocations.len(), kind });
        }
        relocations.push(Rel { r_offset: field.offset, r_sym: address.symbol, r_type, r_addend: address.addend });
        Ok(())
    }

    /// The address of `spot`, from the symbol of its section.
    fn address_at(&self, spot: Spot) -> Address {
        Address { symbol: self.file.sections[spot.section as usize].symbol, addend: spot.offset as i64 }
    }

    fn address_of(&self, symbol: Symbol) -> Address {
        let (info, entry) = (&self.module[symbol], &self.file.symbols[symbol.index()]);
        match entry.home {
            // A symbol inside a function would make profilers cut the function in two.
            Home::Section(section) if info.kind == SymbolKind::Label && info.is_local() => {
                self.address_at(Spot { section, offset: entry.value })
            }
            _ => Address::of(symbol.index() as u32),
        }
    }

    /// The address of `symbol` for code, or for a distance: that of its local alias, if it has one.
    fn near_address_of(&mut self, symbol: Symbol) -> Address {
        if !sections::has_local_alias(self.module, symbol) {
            return self.address_of(symbol);
        }
        let alias = self.local_alias_for_symbol.entry(symbol).or_insert_with(|| {
            let original = self.file.symbols[symbol.index()];
            self.file.add_symbol(ElfSymbol { prefix: PRIVATE_PREFIX, binding: elf::STB_LOCAL, ..original })
        });
        Address::of(*alias)
    }

    /// The module's one word that holds the address of `symbol`. Read-only tables reach other modules through these.
    fn pointer_to(&mut self, symbol: Symbol) -> Result<Address, Error> {
        if let Some(&known) = self.pointer_for_symbol.get(&symbol) {
            return Ok(known);
        }
        let word = self.append_address(sections::RELOCATED, self.address_of(symbol))?;
        let pointer = self.address_at(word);
        self.pointer_for_symbol.insert(symbol, pointer);
        Ok(pointer)
    }

    /// The address of something that the code names, though the module does not declare it.
    fn library_address(&mut self, name: &'a str) -> Address {
        let symbol = self.symbol_for_library_name.entry(name).or_insert_with(|| {
            let undefined = ElfSymbol::local(name, elf::STT_NOTYPE, Home::Undefined);
            self.file.add_symbol(ElfSymbol { binding: elf::STB_GLOBAL, ..undefined })
        });
        Address::of(*symbol)
    }
}
