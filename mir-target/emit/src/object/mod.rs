//! Places a module's functions and variables in the sections of an ELF file.

mod variables;

use mir_core::{Definition, Error, Linkage, Module, Symbol, SymbolInfo, SymbolKind, Visibility};
use object::elf;
use rustc_hash::FxHashMap;

use super::debug::{self, Anchor};
use super::eh_frame::{EhFrame, Place};
use super::elf::{ElfSymbol, File, Group, Home, Section};
use super::emitted::{Destination, Part};
use super::fixup::RelocationMap;
use super::sections::{self, SectionKey, SectionPlan};
use super::{EmittedFunction, Encoder, FixupKind, Output, Platform};

/// The file's first symbols are the module's, in the same order.
struct Builder<'a> {
    module: &'a Module,
    platform: &'a Platform,
    relocations: RelocationMap<'a>,
    file: File<'a>,
    section_for_key: FxHashMap<SectionKey<'a>, u32>,
    group_for_comdat: Vec<Option<u32>>,
    symbol_for_library_name: FxHashMap<&'a str, u32>,
    pointer_for_symbol: FxHashMap<Symbol, Place>,
    local_alias_for_symbol: FxHashMap<Symbol, u32>,
}

pub(super) fn build<'a>(
    encoder: &'a dyn Encoder,
    plan: &SectionPlan<'a>,
    functions: &'a [EmittedFunction],
) -> Result<File<'a>, Error> {
    let module = plan.module;
    let mut builder = Builder {
        module,
        platform: encoder.platform(),
        relocations: RelocationMap::new(encoder.platform()),
        file: File { symbols: module.symbols().values().iter().map(declare).collect(), ..File::default() },
        section_for_key: FxHashMap::default(),
        group_for_comdat: vec![None; module.comdats().len()],
        symbol_for_library_name: FxHashMap::default(),
        pointer_for_symbol: FxHashMap::default(),
        local_alias_for_symbol: FxHashMap::default(),
    };
    let source_name = module.source_name.split('\0').next().unwrap_or_default();
    builder.add_symbol(ElfSymbol::local(source_name, elf::STT_FILE, Home::Absolute));
    let placed: Vec<_> = functions.iter().map(|function| builder.place_function(plan, function, encoder)).collect();
    let variables = || {
        module.symbols().iter().filter_map(|(symbol, info)| match &info.definition {
            Definition::Data(data) => Some((symbol, data)),
            _ => None,
        })
    };
    variables().for_each(|(symbol, data)| builder.place_variable(plan, symbol, data));
    builder.place_aliases()?;

    let mut frames = EhFrame::default();
    for (function, sections) in functions.iter().zip(&placed) {
        builder.fill_function(function, sections, encoder, &mut frames)?;
    }
    variables().try_for_each(|(symbol, data)| builder.fill_variable(symbol, data))?;
    for (key, function) in plan.initialisers() {
        builder.add_pointer(key, function);
    }
    builder.add_frames(frames);
    builder.add_debug_sections(functions, &placed)?;
    if !module.dependent_libraries.is_empty() {
        builder.append(sections::DEPENDENT_LIBRARIES, sections::dependent_libraries(module), 1);
    }
    builder.section(sections::STACK_NOTE);

    builder.file.keep_named_symbols();
    let is_missing = |(info, symbol): &(&SymbolInfo, &ElfSymbol)| {
        symbol.is_kept && symbol.home == Home::Undefined && (info.is_defined() || info.is_local())
    };
    match module.symbols().values().iter().zip(&builder.file.symbols).find(is_missing) {
        Some((info, _)) => Err(Error::input(format!("@{} is used, but nothing defines it", info.name()))),
        None => Ok(builder.file),
    }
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
    let name = [if info.linkage == Linkage::Private { ".L" } else { "" }, info.name()];
    ElfSymbol { name, binding, kind, other, home: Home::Undefined, value: 0, size: 0, is_kept: false }
}

/// The section and offset of a function's code, constants and exception table.
type Placed = [(u32, u64); 3];

impl<'a> Builder<'a> {
    fn add_symbol(&mut self, symbol: ElfSymbol<'a>) -> u32 {
        self.file.symbols.push(symbol);
        self.file.symbols.len() as u32 - 1
    }

    fn section(&mut self, key: SectionKey<'a>) -> u32 {
        if let Some(&known) = self.section_for_key.get(&key) {
            return known;
        }
        let place = self.file.sections.len() as u32;
        let own = ElfSymbol { is_kept: false, ..ElfSymbol::local("", elf::STT_SECTION, Home::Section(place)) };
        let symbol = self.add_symbol(own);
        if let Some(comdat) = key.comdat {
            let group = self.group_for_comdat[comdat.index()].unwrap_or_else(|| self.add_group(comdat));
            self.file.groups[group as usize].sections.push(place);
        }
        self.file.sections.push(Section::new(key.clone(), symbol));
        self.section_for_key.insert(key, place);
        place
    }

    fn add_group(&mut self, comdat: mir_core::Comdat) -> u32 {
        let (module, place) = (self.module, self.file.groups.len() as u32);
        let info = &module.comdats()[comdat];
        let can_sign =
            |symbol: &Symbol| module[*symbol].comdat == Some(comdat) && module[*symbol].linkage != Linkage::Private;
        let signature = match module.symbol_named(&info.name).filter(can_sign) {
            Some(symbol) => symbol.index() as u32,
            None => self.add_symbol(ElfSymbol::local(&info.name, elf::STT_NOTYPE, Home::Group(place))),
        };
        self.file.symbols[signature as usize].is_kept = true;
        self.file.groups.push(Group { signature, is_deduplicated: info.is_deduplicated, sections: Vec::new() });
        self.group_for_comdat[comdat.index()] = Some(place);
        place
    }

    fn define(&mut self, symbol: Symbol, home: Home, value: u64, size: u64) -> &mut ElfSymbol<'a> {
        let entry = &mut self.file.symbols[symbol.index()];
        (entry.home, entry.value, entry.size) = (home, value, size);
        entry.is_kept |= self.module[symbol].linkage != Linkage::Private;
        entry
    }

    fn place_function(
        &mut self,
        plan: &SectionPlan<'a>,
        function: &'a EmittedFunction,
        encoder: &dyn Encoder,
    ) -> Placed {
        let text = self.section(plan.of_symbol(function.symbol));
        let section = &mut self.file.sections[text as usize];
        let (end, size) = (section.size, function.code.bytes.len() as u64);
        let (room, prefix) = (function.prefix_room(), &function.prefix[..]);
        let first = section.reserve(room + size, function.code.align);
        let start = first + room;
        // Nothing runs the padding, but disassemblers read it.
        if (1..4096).contains(&(first - end)) {
            let mut padding = vec![0; (first - end) as usize];
            encoder.fill_with_nops(&mut padding);
            section.put(end, padding);
        }
        if !prefix.is_empty() {
            section.put(start - prefix.len() as u64, prefix);
        }
        if let Some(marker) = self.platform.code_marker.filter(|_| first == 0) {
            self.add_symbol(ElfSymbol::local(marker, elf::STT_NOTYPE, Home::Section(text)));
        }
        let entry = self.define(function.symbol, Home::Section(text), start, size);
        (entry.kind, entry.other) = (elf::STT_FUNC, entry.other | function.symbol_other);
        for &(symbol, offset) in &function.block_symbols {
            self.define(symbol, Home::Section(text), start + u64::from(offset), 0);
        }
        let mut place = |part: &Part, key: &dyn Fn() -> SectionKey<'a>| {
            if part.align == 0 {
                return (text, start);
            }
            let section = self.section(key());
            (section, self.file.sections[section as usize].reserve(part.bytes.len() as u64, part.align))
        };
        let constants = place(&function.constants, &|| plan.of_constants(function.symbol));
        [(text, start), constants, place(&function.exceptions, &|| plan.of_exceptions(function.symbol))]
    }

    fn in_section(&self, (section, offset): (u32, u64)) -> Place {
        (self.file.sections[section as usize].symbol, offset as i64)
    }

    fn address_of(&self, symbol: Symbol) -> Place {
        let (info, entry) = (&self.module[symbol], &self.file.symbols[symbol.index()]);
        match entry.home {
            // A symbol inside a function would make profilers cut the function in two.
            Home::Section(section) if info.kind == SymbolKind::Label && info.is_local() => {
                self.in_section((section, entry.value))
            }
            _ => (symbol.index() as u32, 0),
        }
    }

    /// The address of `symbol` for code, or for a distance: that of its local alias, if it has one.
    fn near_address_of(&mut self, symbol: Symbol) -> Place {
        if !sections::has_local_alias(self.module, symbol) {
            return self.address_of(symbol);
        }
        let symbols = &mut self.file.symbols;
        let alias = *self.local_alias_for_symbol.entry(symbol).or_insert_with(|| {
            let name = [".L", self.module[symbol].name()];
            symbols.push(ElfSymbol { name, binding: elf::STB_LOCAL, ..symbols[symbol.index()] });
            symbols.len() as u32 - 1
        });
        (alias, 0)
    }

    /// Appends the address of `symbol` to a section.
    fn add_pointer(&mut self, key: SectionKey<'a>, symbol: Symbol) -> Place {
        self.add_address(key, self.address_of(symbol))
    }

    fn add_address(&mut self, key: SectionKey<'a>, address: Place) -> Place {
        let place = self.section(key);
        let section = &mut self.file.sections[place as usize];
        let offset = section.reserve(8, 8);
        section.relocate(offset, self.platform.absolute_relocations[3], address);
        (section.symbol, offset as i64)
    }

    fn pointer_to(&mut self, symbol: Symbol) -> Place {
        let known = self.pointer_for_symbol.get(&symbol).copied();
        let pointer = known.unwrap_or_else(|| self.add_pointer(sections::RELOCATED, symbol));
        *self.pointer_for_symbol.entry(symbol).or_insert(pointer)
    }

    fn library_symbol(&mut self, name: &'a str) -> u32 {
        let symbols = &mut self.file.symbols;
        *self.symbol_for_library_name.entry(name).or_insert_with(|| {
            symbols.push(ElfSymbol {
                binding: elf::STB_GLOBAL,
                ..ElfSymbol::local(name, elf::STT_NOTYPE, Home::Undefined)
            });
            symbols.len() as u32 - 1
        })
    }

    fn fill_function(
        &mut self,
        function: &'a EmittedFunction,
        placed: &Placed,
        encoder: &dyn Encoder,
        frames: &mut EhFrame,
    ) -> Result<(), Error> {
        let [code, constants, exceptions] = placed.map(|place| self.in_section(place));
        for (part, &(section, start)) in
            [&function.code, &function.constants, &function.exceptions].into_iter().zip(placed)
        {
            if !part.bytes.is_empty() {
                self.file.sections[section as usize].put(start, &part.bytes);
            }
            for relocation in &part.relocations {
                let (symbol, offset) = match relocation.destination {
                    Destination::Symbol(symbol) => self.near_address_of(symbol),
                    Destination::Library(name) => (self.library_symbol(&function.library_names[name as usize]), 0),
                    Destination::Code => code,
                    Destination::Constants => constants,
                    Destination::Pointer(symbol) => self.pointer_to(symbol),
                };
                let at = start + u64::from(relocation.offset);
                self.file.sections[section as usize].relocate(
                    at,
                    self.relocations.number(relocation.kind)?,
                    (symbol, offset + relocation.addend),
                );
            }
        }
        if let Some(site) = &function.patch_site {
            let (text, start) = code;
            self.add_address(site.section(self.module, function.symbol), (text, start + site.offset));
        }
        if let Some(steps) = &function.frame_steps {
            let handling = function.personality.map(|personality| [self.pointer_to(personality), exceptions]);
            frames.add(encoder, code, function.code_bytes, steps, handling);
        }
        Ok(())
    }

    /// Appends `bytes` to a section, and returns that with their offset.
    fn append(&mut self, key: SectionKey<'a>, bytes: Vec<u8>, align: u64) -> (u32, u64) {
        let place = self.section(key);
        let section = &mut self.file.sections[place as usize];
        let start = section.reserve(bytes.len() as u64, align);
        section.put(start, bytes);
        (place, start)
    }

    fn add_frames(&mut self, frames: EhFrame) {
        if !frames.bytes.is_empty() {
            let (section, start) = self.append(SectionKey::bits(".eh_frame", sections::ALLOCATED), frames.bytes, 8);
            for (offset, place) in frames.distances {
                self.file.sections[section as usize].relocate(
                    start + offset,
                    self.platform.relative_relocations[2],
                    place,
                );
            }
        }
    }

    fn add_debug_sections(&mut self, functions: &[EmittedFunction], placed: &[Placed]) -> Result<(), Error> {
        for contents in debug::sections(self.module, functions, self.platform, Output::Object)? {
            let (section, start) = self.append(SectionKey::bits(contents.name, 0), contents.bytes, 1);
            for reference in contents.references {
                let (home, offset) = match reference.anchor {
                    Anchor::Start(place) => placed[place][0],
                    Anchor::End(place) => {
                        (placed[place][0].0, placed[place][0].1 + u64::from(functions[place].code_bytes))
                    }
                    Anchor::Section(name) => (self.section(SectionKey::bits(name, 0)), 0),
                };
                let place = self.in_section((home, offset.wrapping_add_signed(reference.addend)));
                let kind = self.relocations.number(FixupKind::Absolute(reference.size))?;
                self.file.sections[section as usize].relocate(start + reference.offset as u64, kind, place);
            }
        }
        Ok(())
    }
}
