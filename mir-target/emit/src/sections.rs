//! Which section each part of a module goes to. Objects and assembly share this.
//!
//! A symbol goes to the section that the source names, or else to the one that suits its contents: `.text`, `.rodata`,
//! `.data.rel.ro`, `.data`, `.bss`, `.tdata` or `.tbss`. If the linker must be able to drop or keep it alone, the
//! section is its own, with its name as a suffix.

use std::borrow::Cow;

use mir_core::{
    Comdat, Data, Definition, Error, Initialiser, Linkage, Module, Symbol, SymbolInfo, SymbolKind, Visibility,
};
use object::elf::{self, SectionType};
use rustc_hash::FxHashMap;

use super::{Options, Platform};

pub(super) const ALLOCATED: u64 = elf::SHF_ALLOC.0;
pub(super) const WRITABLE: u64 = elf::SHF_WRITE.0;
pub(super) const EXECUTABLE: u64 = elf::SHF_EXECINSTR.0;
pub(super) const THREAD_LOCAL: u64 = elf::SHF_TLS.0;
pub(super) const RETAINED: u64 = elf::SHF_GNU_RETAIN.0;
/// It holds C strings, of which the linker keeps one copy each.
pub(super) const STRINGS: u64 = elf::SHF_MERGE.0 | elf::SHF_STRINGS.0;

/// The most bytes of variables that a file may hold. Zeroed writable ones do not count.
const MAX_STORED_BYTES: u64 = 1 << 32;
/// The greatest alignment of a symbol.
const MAX_ALIGN: u64 = 1 << 29;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct SectionKey<'a> {
    pub(super) name: Cow<'a, str>,
    pub(super) kind: SectionType,
    pub(super) flags: u64,
    pub(super) comdat: Option<Comdat>,
    /// The symbol whose section the linker orders and drops it with (`SHF_LINK_ORDER`).
    pub(super) linked_to: Option<Symbol>,
}

impl<'a> SectionKey<'a> {
    pub(super) const fn new(name: &'a str, kind: SectionType, flags: u64) -> Self {
        Self { name: Cow::Borrowed(name), kind, flags, comdat: None, linked_to: None }
    }

    pub(super) const fn bits(name: &'a str, flags: u64) -> Self {
        Self::new(name, elf::SHT_PROGBITS, flags)
    }
}

/// For data that only the loader writes.
pub(super) const RELOCATED: SectionKey = SectionKey::bits(".data.rel.ro", ALLOCATED | WRITABLE);
/// Its presence says that the stack need not be executable.
pub(super) const STACK_NOTE: SectionKey = SectionKey::bits(".note.GNU-stack", 0);
/// It lists the libraries that lld is to add. The type is `SHT_LLVM_DEPENDENT_LIBRARIES`.
pub(super) const DEPENDENT_LIBRARIES: SectionKey = SectionKey::new(".deplibs", SectionType(0x6fff_4c04), STRINGS);
pub(super) const READ_ONLY: SectionKey = SectionKey::bits(".rodata", ALLOCATED);
const TEXT: SectionKey = SectionKey::bits(".text", ALLOCATED | EXECUTABLE);
const DATA: SectionKey = SectionKey::bits(".data", ALLOCATED | WRITABLE);
const ZEROS: SectionKey = SectionKey::new(".bss", elf::SHT_NOBITS, ALLOCATED | WRITABLE);
const THREAD_DATA: SectionKey = SectionKey::bits(".tdata", ALLOCATED | WRITABLE | THREAD_LOCAL);
const THREAD_ZEROS: SectionKey = SectionKey::new(".tbss", elf::SHT_NOBITS, ALLOCATED | WRITABLE | THREAD_LOCAL);
const CONSTRUCTORS: SectionKey = SectionKey::new(".init_array", elf::SHT_INIT_ARRAY, ALLOCATED | WRITABLE);
const DESTRUCTORS: SectionKey = SectionKey::new(".fini_array", elf::SHT_FINI_ARRAY, ALLOCATED | WRITABLE);

/// The sections whose names imply a type and flags, with or without a suffix.
static WELL_KNOWN: [SectionKey; 9] = [
    TEXT,
    DATA,
    ZEROS,
    THREAD_DATA,
    THREAD_ZEROS,
    CONSTRUCTORS,
    DESTRUCTORS,
    SectionKey::new(".preinit_array", elf::SHT_PREINIT_ARRAY, ALLOCATED | WRITABLE),
    SectionKey::new(".note", elf::SHT_NOTE, ALLOCATED),
];

fn is_zero(data: &Data) -> bool {
    data.relocations.is_empty() && data.chunks.iter().all(|(_, bytes)| bytes.iter().all(|&byte| byte == 0))
}

fn is_c_string(data: &Data) -> bool {
    let [(0, bytes)] = &data.chunks[..] else { return false };
    let length = bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len());
    data.relocations.is_empty() && length as u64 + 1 == data.size
}

/// Whether the linker allocates the variable, so that it is in no section.
pub(super) fn is_common(info: &SymbolInfo) -> bool {
    let is_plain = info.kind == SymbolKind::Data && info.section.is_none() && info.comdat.is_none();
    info.linkage == Linkage::Common && is_plain && matches!(&info.definition, Definition::Data(data) if is_zero(data))
}

/// The bytes that a variable takes. An empty one still has an address of its own, but not in a section that the source
/// names: programs walk such a section as an array.
pub(super) fn room_for(info: &SymbolInfo, data: &Data) -> u64 {
    if info.section.is_some() { data.size } else { data.size.max(1) }
}

/// Whether code reaches `symbol` through a local symbol for the same place. The source promises that no other module
/// replaces it, but a linker that makes a shared library cannot see that, and refuses a fixed distance to it.
pub(super) fn has_local_alias(module: &Module, symbol: Symbol) -> bool {
    let info = &module[symbol];
    // The linker may drop a group, and with it the local symbols in it.
    let may_be_dropped = |info: &SymbolInfo| info.comdat.is_some_and(|comdat| module.comdats()[comdat].is_deduplicated);
    !module.is_for_executable
        && info.is_dso_local
        && info.linkage == Linkage::External
        && info.visibility == Visibility::Default
        && matches!(info.kind, SymbolKind::Function | SymbolKind::Data)
        && owner_of(module, symbol).is_some_and(|owner| !may_be_dropped(&module[owner]))
}

/// The function or variable that holds the place which `symbol` names, if that is in a section of this module.
fn owner_of(module: &Module, symbol: Symbol) -> Option<Symbol> {
    let target = |&alias: &Symbol| match module[alias].definition {
        Definition::Alias { target, .. } => Some(target),
        _ => None,
    };
    let owner = std::iter::successors(Some(symbol), target).take(module.symbols().len()).last()?;
    let is_placed = matches!(module[owner].definition, Definition::Code | Definition::Data(_));
    (is_placed && !is_common(&module[owner])).then_some(owner)
}

/// The contents of [`DEPENDENT_LIBRARIES`].
pub(super) fn dependent_libraries(module: &Module) -> Vec<u8> {
    module.dependent_libraries.iter().flat_map(|name| name.bytes().chain([0])).collect()
}

/// The section that a symbol's contents ask for.
fn natural_section(info: &SymbolInfo) -> SectionKey<'static> {
    let Definition::Data(data) = &info.definition else { return TEXT };
    match (info.kind == SymbolKind::ThreadLocal, data.is_constant) {
        (true, _) if is_zero(data) => THREAD_ZEROS,
        (true, _) => THREAD_DATA,
        // The linker settles distances, but the loader must write an address, even in a constant.
        (false, true) if data.relocations.iter().all(|relocation| relocation.minus.is_some()) => READ_ONLY,
        (false, true) => RELOCATED,
        (false, false) if is_zero(data) => ZEROS,
        (false, false) => DATA,
    }
}

#[derive(Clone, Copy)]
struct Header {
    kind: SectionType,
    flags: u64,
}

impl Header {
    /// What the `name` of a section says of it, whatever is put in it.
    fn implied_by(name: &str) -> Self {
        let has_prefix = |known: &&SectionKey| {
            name.strip_prefix(&*known.name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        match WELL_KNOWN.iter().find(has_prefix) {
            Some(known) => Self { kind: known.kind, flags: known.flags },
            None => Self { kind: elf::SHT_PROGBITS, flags: 0 },
        }
    }
}

pub(super) struct SectionPlan<'a> {
    pub(super) module: &'a Module,
    options: &'a Options,
    /// The type and flags of each section that the source names: they suit all that is in it.
    header_for_name: FxHashMap<&'a str, Header>,
}

impl<'a> SectionPlan<'a> {
    /// Plans the sections, and checks that a file can hold the module's symbols.
    pub(super) fn new(module: &'a Module, options: &'a Options, platform: &Platform) -> Result<Self, Error> {
        let mut header_for_name = FxHashMap::default();
        let mut stored_bytes = 0u64;
        for info in module.symbols().values() {
            let refuse = |why: &str| Err(Error::input(format!("@{}: {why}", info.name().escape_debug())));
            if info.name().contains('\0') || info.section.as_ref().is_some_and(|name| name.contains('\0')) {
                return refuse("ELF cannot hold a name with a zero byte");
            }
            if !info.align.is_power_of_two() || info.align > MAX_ALIGN {
                return refuse("its alignment is not a power of two up to 2^29");
            }
            let size = match &info.definition {
                Definition::Data(data) if !is_well_formed(data) => {
                    return refuse("its parts overlap or lie outside it");
                }
                Definition::Data(data) => data.size,
                Definition::Code => 0,
                _ => continue,
            };
            if !platform.is_64_bit() && size > u32::MAX.into() {
                return refuse("it is larger than the target's address space");
            }
            let natural = natural_section(info);
            let mut kind = natural.kind;
            if let Some(name) = info.section.as_deref() {
                let header = header_for_name.entry(name).or_insert_with(|| Header::implied_by(name));
                if header.flags != 0 && (header.flags ^ natural.flags) & THREAD_LOCAL != 0 {
                    return refuse("its section would hold both thread-local and other contents");
                }
                header.flags |= natural.flags;
                kind = header.kind;
                if kind == elf::SHT_NOBITS && !matches!(&info.definition, Definition::Data(data) if is_zero(data)) {
                    return refuse("its section can hold only zeros");
                }
            }
            stored_bytes += if kind == elf::SHT_NOBITS { 0 } else { size + info.align };
            if stored_bytes > MAX_STORED_BYTES {
                return refuse("the module's initialised variables take more than 4 GiB");
            }
        }
        Ok(Self { module, options, header_for_name })
    }

    /// The section of a function or variable.
    pub(super) fn of_symbol(&self, symbol: Symbol) -> SectionKey<'a> {
        let info = &self.module[symbol];
        let named = info.section.as_deref().and_then(|name| Some((name, *self.header_for_name.get(name)?)));
        let mut key = match (named, &info.definition) {
            (Some((name, Header { kind, flags })), _) => {
                SectionKey { comdat: info.comdat, ..SectionKey::new(name, kind, flags) }
            }
            (None, Definition::Data(data)) => {
                // The linker keeps one copy of equal strings, if nothing depends on their addresses.
                let is_plain = info.is_local() && info.align == 1 && !needs_own_section(info);
                if info.is_mergeable
                    && is_plain
                    && info.kind == SymbolKind::Data
                    && data.is_constant
                    && is_c_string(data)
                {
                    return SectionKey::bits(".rodata.str1.1", ALLOCATED | STRINGS);
                }
                separate(natural_section(info), info, self.options.data_sections)
            }
            (None, _) => separate(TEXT, info, self.options.function_sections),
        };
        key.flags |= if info.is_retained { RETAINED } else { 0 };
        key.linked_to = info.associated.and_then(|associated| owner_of(self.module, associated));
        key
    }

    /// The section of a function's constant pool and jump tables.
    pub(super) fn of_constants(&self, function: Symbol) -> SectionKey<'a> {
        separate(READ_ONLY, &self.module[function], self.options.function_sections)
    }

    /// The section of a function's exception table.
    pub(super) fn of_exceptions(&self, function: Symbol) -> SectionKey<'a> {
        separate(
            SectionKey::bits(".gcc_except_table", ALLOCATED),
            &self.module[function],
            self.options.function_sections,
        )
    }

    /// The constructors and destructors, each with the section that lists it.
    pub(super) fn initialisers(&self) -> impl Iterator<Item = (SectionKey<'a>, Symbol)> {
        let module = self.module;
        let place = move |mut key: SectionKey<'a>, entry: &Initialiser| {
            if entry.priority != u16::MAX {
                key.name = format!("{}.{:05}", key.name, entry.priority).into();
            }
            key.comdat = entry.associated.and_then(|symbol| module[symbol].comdat);
            (key, entry.function)
        };
        let constructors = module.constructors.iter().map(move |entry| place(CONSTRUCTORS, entry));
        constructors.chain(module.destructors.iter().map(move |entry| place(DESTRUCTORS, entry)))
    }
}

fn needs_own_section(info: &SymbolInfo) -> bool {
    info.comdat.is_some() || info.is_retained || info.associated.is_some()
}

/// `key`, or a section like it for `owner` alone if that is asked for or if the linker must tell it from others.
fn separate<'a>(mut key: SectionKey<'a>, owner: &SymbolInfo, is_asked_for: bool) -> SectionKey<'a> {
    if is_asked_for || needs_own_section(owner) {
        // The suffix must not make the name that of another kind of section.
        let is_ambiguous = ["rel.ro", "str", "cst"].iter().any(|start| owner.name().starts_with(start));
        key.name = [&*key.name, if is_ambiguous { ".." } else { "." }, owner.name()].concat().into();
        key.comdat = owner.comdat;
    }
    key
}

/// Whether the bytes of `data` ascend without overlap and stay inside it, and its relocations too.
fn is_well_formed(data: &Data) -> bool {
    let fit = |spans: &mut dyn Iterator<Item = (u64, u64)>| {
        let mut end = 0;
        for (start, size) in spans {
            if start < end || start > data.size || size > data.size - start {
                return false;
            }
            end = start + size;
        }
        true
    };
    data.size <= Data::MAX_BYTES
        && fit(&mut data.chunks.iter().map(|(start, bytes)| (*start, bytes.len() as u64)))
        && fit(&mut data.relocations.iter().map(|relocation| (relocation.offset, relocation.size.into())))
        && data.relocations.iter().all(|relocation| matches!(relocation.size, 1 | 2 | 4 | 8))
}
