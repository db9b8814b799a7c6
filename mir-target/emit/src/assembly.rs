//! Writes a module as GNU assembly.
//!
//! Each function brings its own text. This adds what stands around it, with the same [`SectionPlan`] as an object has.

mod traps;

use std::fmt::Display;
use std::io::{self, Write};

use gimli::SectionId;
use mir_core::{Data, DataRelocation, Definition, Error, Linkage, Module, Symbol, SymbolKind, Visibility};
use object::elf;
use rustc_hash::FxHashSet;

use super::debug::{self, Anchor, DebugSection};
use super::listing::mark_name;
use super::patchable::{PatchSite, short_nops_text};
use super::sections::{self, SectionKey, SectionPlan};
use super::text::{
    byte_list, is_unspellable, local_alias_name, needs_stand_in, pointer_name, quoted, stand_in_name, string,
    symbol_name,
};
use super::{EmittedFunction, Output, Platform, WriteError, blame, stack_maps};

struct Printer<'a> {
    module: &'a Module,
    platform: &'a Platform,
    out: &'a mut dyn Write,
}

pub(super) fn write(
    platform: &Platform,
    plan: &SectionPlan,
    functions: &[EmittedFunction],
    debug_sections: &[DebugSection],
    out: &mut dyn Write,
) -> Result<(), WriteError> {
    let module = plan.module;
    let global_names = module.symbols().values().iter().filter(|info| !info.is_local()).map(|info| info.name());
    let group_names = module.comdats().values().iter().map(|comdat| comdat.name.as_str());
    if let Some(name) = global_names.chain(group_names).find(|name| is_unspellable(name)) {
        return Err(Error::input(format!("assembly cannot spell the name {name:?}; write an object instead")).into());
    }

    let stack_maps = stack_maps::Table::of(functions, platform)?;
    let mut printer = Printer { module, platform, out };
    printer.file_names(!debug_sections.is_empty() && debug::assembler_writes_lines(module, Output::Assembly))?;
    printer.stand_ins(functions)?;
    write!(printer.out, "\t.text\n{}", blame::of_module(&in_gnu_dialect(&module.assembly), platform))?;
    for function in functions {
        printer.function(function, plan)?;
    }
    for symbol in module.symbols().keys() {
        printer.symbol(symbol, plan)?;
    }
    for symbol in module.symbols().keys().filter(|&symbol| sections::has_local_alias(module, symbol)) {
        writeln!(printer.out, "\t.set {}, {}", local_alias_name(symbol), symbol_name(module, symbol))?;
    }
    if !module.dependent_libraries.is_empty() {
        printer.section(&sections::DEPENDENT_LIBRARIES)?;
        write!(printer.out, "{}", byte_list(&sections::dependent_libraries(module)))?;
    }
    for (section, function) in plan.initialisers() {
        printer.address(&section, "", symbol_name(module, function))?;
    }
    printer.pointers(functions)?;
    printer.trap_table(plan, functions)?;
    if let Some(table) = stack_maps {
        printer.section(&stack_maps::SECTION)?;
        table.print(module, functions, platform, printer.out)?;
    }
    for section in debug_sections {
        printer.debug_section(section, functions)?;
    }
    Ok(printer.section(&sections::STACK_NOTE)?)
}

/// LLVM's assembler never wants `%` before a register in Intel syntax, so rustc does not say so.
fn in_gnu_dialect(assembly: &str) -> String {
    assembly.replace(".intel_syntax\n", ".intel_syntax noprefix\n")
}

impl Printer<'_> {
    /// Opens the file. `.loc` directives name source files by number, so those are listed if it `has_lines`.
    fn file_names(&mut self, has_lines: bool) -> io::Result<()> {
        writeln!(self.out, "\t.file {}", string(self.module.source_name.as_bytes()))?;
        writeln!(self.out, "{}", self.platform.preamble.trim_end())?;
        if has_lines {
            debug::file_directives(self.module, self.out)?;
        }
        Ok(())
    }

    /// Gives a second name to each symbol whose own cannot stand in an instruction.
    fn stand_ins(&mut self, functions: &[EmittedFunction]) -> io::Result<()> {
        let module = self.module;
        let asked_for: FxHashSet<Symbol> = functions.iter().flat_map(|function| &function.stand_ins).copied().collect();
        let has_stand_in = |symbol: &Symbol| needs_stand_in(module, *symbol) || asked_for.contains(symbol);
        for symbol in module.symbols().keys().filter(has_stand_in) {
            let name = symbol_name(module, symbol);
            writeln!(self.out, "\t.weakref {}, {name}", stand_in_name(symbol))?;
            // What is named only through `.weakref` would be weak.
            if !module[symbol].is_defined() && module[symbol].linkage == Linkage::External {
                writeln!(self.out, "\t.globl {name}")?;
            }
        }
        Ok(())
    }

    fn function(&mut self, function: &EmittedFunction, plan: &SectionPlan) -> io::Result<()> {
        self.section(&plan.of_symbol(function.symbol))?;
        self.attributes(function.symbol, "function")?;
        writeln!(self.out, "\t.balign {}", function.code.align)?;
        if !function.prefix.is_empty() {
            let padding = function.prefix_room() - function.prefix.len() as u64;
            let nop_bytes = function.patch_site.as_ref().map_or(0, PatchSite::prefix_bytes);
            let nops = short_nops_text(nop_bytes / usize::from(self.platform.instruction_align));
            write!(self.out, "\t.fill {padding}\n{nops}{}", byte_list(&function.prefix[nop_bytes..]))?;
        }
        self.out.write_all(&function.code.bytes)?;
        if let Some(site) = &function.patch_site {
            let section = site.section(self.module, function.symbol);
            self.address(&section, "", format_args!(".LFUNC{}{:+}", function.symbol.index(), site.offset))?;
        }
        if !function.constants.bytes.is_empty() {
            self.section(&plan.of_constants(function.symbol))?;
            self.out.write_all(&function.constants.bytes)?;
        }
        if !function.exceptions.bytes.is_empty() {
            self.section(&plan.of_exceptions(function.symbol))?;
            self.out.write_all(&function.exceptions.bytes)?;
        }
        Ok(())
    }

    /// Writes the words through which exception tables reach personalities and types.
    fn pointers(&mut self, functions: &[EmittedFunction]) -> io::Result<()> {
        let mut symbols: Vec<Symbol> = functions.iter().flat_map(|function| &function.pointers).copied().collect();
        symbols.sort_unstable();
        symbols.dedup();
        for symbol in symbols {
            let label = format_args!("{}:\n", pointer_name(symbol));
            self.address(&sections::RELOCATED, label, symbol_name(self.module, symbol))?;
        }
        Ok(())
    }

    /// Appends a word that holds `address` to a section. `label` is empty, or the line that names the word.
    fn address(&mut self, section: &SectionKey, label: impl Display, address: impl Display) -> io::Result<()> {
        let bytes = self.platform.address_bytes;
        self.section(section)?;
        writeln!(self.out, "\t.balign {bytes}\n{label}\t.{bytes}byte {address}")
    }

    fn section(&mut self, key: &SectionKey) -> io::Result<()> {
        use sections::*;
        let letters = [
            (ALLOCATED, "a"),
            (WRITABLE, "w"),
            (EXECUTABLE, "x"),
            (STRINGS, "MS"),
            (THREAD_LOCAL, "T"),
            (RETAINED, "R"),
        ];
        let flags: String =
            letters.iter().filter(|(flag, _)| key.flags & flag != 0).map(|&(_, letter)| letter).collect();
        let kind = match key.kind {
            elf::SHT_NOBITS => "nobits",
            elf::SHT_NOTE => "note",
            elf::SHT_INIT_ARRAY => "init_array",
            elf::SHT_FINI_ARRAY => "fini_array",
            elf::SHT_PREINIT_ARRAY => "preinit_array",
            elf::SHT_PROGBITS => "progbits",
            other => &format!("{:#x}", other.0),
        };
        let linked = if key.linked_to.is_some() { "o" } else { "" };
        let grouped = if key.comdat.is_some() { "G" } else { "" };
        let sigil = self.platform.type_sigil();
        write!(self.out, "\n\t.section {},\"{flags}{linked}{grouped}\",{sigil}{kind}", quoted(&key.name))?;
        if key.flags & STRINGS != 0 {
            write!(self.out, ",1")?;
        }
        if let Some(symbol) = key.linked_to {
            write!(self.out, ",{}", symbol_name(self.module, symbol))?;
        }
        if let Some(comdat) = key.comdat.map(|comdat| &self.module.comdats()[comdat]) {
            write!(self.out, ",{}{}", quoted(&comdat.name), if comdat.is_deduplicated { ",comdat" } else { "" })?;
        }
        writeln!(self.out)
    }

    /// Writes the binding and the visibility of `symbol`, and its type unless `kind` is empty.
    fn attributes(&mut self, symbol: Symbol, kind: &str) -> io::Result<()> {
        let (info, name) = (&self.module[symbol], symbol_name(self.module, symbol));
        match info.linkage {
            Linkage::Internal | Linkage::Private => {}
            Linkage::Common if sections::is_common(info) => {}
            Linkage::Weak | Linkage::Common => writeln!(self.out, "\t.weak {name}")?,
            _ if info.is_defined() => writeln!(self.out, "\t.globl {name}")?,
            _ => {}
        }
        if info.visibility != Visibility::Default && !info.is_local() {
            writeln!(self.out, "\t.{} {name}", info.visibility.name())?;
        }
        if kind.is_empty() {
            Ok(())
        } else {
            writeln!(self.out, "\t.type {name}, {}{kind}", self.platform.type_sigil())
        }
    }

    /// Writes what the functions' text does not say about `symbol`.
    fn symbol(&mut self, symbol: Symbol, plan: &SectionPlan) -> io::Result<()> {
        let (info, name) = (&self.module[symbol], symbol_name(self.module, symbol));
        match info.definition {
            Definition::Data(ref data) if sections::is_common(info) => {
                self.attributes(symbol, "object")?;
                writeln!(self.out, "\t.comm {name}, {}, {}", data.size.max(1), info.align)
            }
            Definition::Data(ref data) => {
                self.section(&plan.of_symbol(symbol))?;
                self.attributes(symbol, "object")?;
                writeln!(self.out, "\t.balign {}\n{name}:", info.align)?;
                self.data(data, sections::room_for(info, data))?;
                writeln!(self.out, "\t.size {name}, {}", data.size)
            }
            Definition::Alias { target, offset } => {
                self.attributes(symbol, "")?;
                let offset = if offset == 0 { String::new() } else { format!("{offset:+}") };
                writeln!(self.out, "\t.set {name}, {}{offset}", symbol_name(self.module, target))
            }
            Definition::Indirect { resolver } => {
                self.attributes(symbol, "gnu_indirect_function")?;
                writeln!(self.out, "\t.set {name}, {}", symbol_name(self.module, resolver))
            }
            Definition::Code if info.kind != SymbolKind::Label => Ok(()),
            _ => self.attributes(symbol, ""),
        }
    }

    /// Writes `room` bytes: the bytes and zeros up to each relocation, that relocation, and so on.
    fn data(&mut self, data: &Data, room: u64) -> io::Result<()> {
        let mut chunks = data.chunks.iter().map(|(start, bytes)| (*start, &bytes[..])).peekable();
        let mut written = 0;
        for relocation in data.relocations.iter().map(Some).chain([None]) {
            let end = relocation.map_or(room, |relocation| relocation.offset);
            while written < end {
                while chunks.next_if(|&(start, bytes)| start + bytes.len() as u64 <= written).is_some() {}
                let (start, bytes) = chunks.peek().copied().unwrap_or((end, &[]));
                let next = if start > written { start } else { start + bytes.len() as u64 }.min(end);
                if start > written {
                    writeln!(self.out, "\t.zero {}", next - written)?;
                } else {
                    write!(self.out, "{}", byte_list(&bytes[(written - start) as usize..(next - start) as usize]))?;
                }
                written = next;
            }
            let Some(relocation) = relocation else { break };
            self.data_relocation(relocation)?;
            written += u64::from(relocation.size);
        }
        Ok(())
    }

    fn data_relocation(&mut self, relocation: &DataRelocation) -> io::Result<()> {
        let directive = ["byte", "2byte", "4byte", "8byte"][relocation.size.trailing_zeros() as usize];
        if relocation.minus.is_some() && sections::has_local_alias(self.module, relocation.symbol) {
            write!(self.out, "\t.{directive} {}", local_alias_name(relocation.symbol))?;
        } else {
            write!(self.out, "\t.{directive} {}", symbol_name(self.module, relocation.symbol))?;
        }
        if let Some(minus) = relocation.minus {
            write!(self.out, "-{}", symbol_name(self.module, minus))?;
        }
        if relocation.addend != 0 {
            write!(self.out, "{:+}", relocation.addend)?;
        }
        writeln!(self.out)
    }

    fn debug_section(&mut self, section: &DebugSection, functions: &[EmittedFunction]) -> io::Result<()> {
        self.section(&DebugSection::key(section.id))?;
        if section.id == SectionId::DebugStr {
            return self.debug_strings(&section.bytes);
        }
        writeln!(self.out, ".LSECTION{}:", section.id.name())?;
        let mut written = 0;
        for reference in &section.references {
            write!(self.out, "{}\t.{}byte ", byte_list(&section.bytes[written..reference.offset]), reference.size)?;
            let mut addend = reference.addend;
            match reference.anchor {
                Anchor::Code(place, mark) => write!(self.out, "{}", mark_name(functions[place as usize].symbol, mark))?,
                Anchor::Symbol(symbol) => write!(self.out, "{}", symbol_name(self.module, symbol))?,
                Anchor::ThreadOffset(symbol) => {
                    let suffix = self.platform.thread_offset.map_or("", |offset| offset.suffix);
                    write!(self.out, "{}{suffix}", symbol_name(self.module, symbol))?;
                }
                Anchor::Section(SectionId::DebugStr) => write!(self.out, ".LSTRING{}", std::mem::take(&mut addend))?,
                Anchor::Section(id) => write!(self.out, ".LSECTION{}", id.name())?,
            }
            writeln!(self.out, "{addend:+}")?;
            written = reference.offset + usize::from(reference.size);
        }
        write!(self.out, "{}", byte_list(&section.bytes[written..]))
    }

    /// The linker moves each string by itself, so each needs a label of its own. That is named for its offset.
    fn debug_strings(&mut self, bytes: &[u8]) -> io::Result<()> {
        let mut offset = 0;
        for text in bytes.split_inclusive(|&byte| byte == 0) {
            writeln!(self.out, ".LSTRING{offset}:\n\t.asciz {}", string(&text[..text.len() - 1]))?;
            offset += text.len();
        }
        Ok(())
    }
}
