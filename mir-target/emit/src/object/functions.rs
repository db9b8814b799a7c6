//! Functions in an ELF file, with their unwind and line tables.

use mir_core::Error;
use object::elf;

use super::{Builder, Spot};
use crate::debug::{Anchor, DebugSection};
use crate::eh_frame::{EhFrame, Handling};
use crate::elf::{ElfSymbol, Home};
use crate::emitted::{Destination, Part};
use crate::sections::{self, SectionKey, SectionPlan};
use crate::{EmittedFunction, FixupKind, stack_maps};

/// A longer gap between two functions stays zeros, which take no memory.
const MAX_NOP_PADDING: u64 = 4095;

/// Where the parts of a function start. A part that it lacks is said to start with the code.
pub(super) struct Placed {
    pub(super) code: Spot,
    constants: Spot,
    exceptions: Spot,
}

impl Placed {
    pub(super) fn of_code(code: Spot) -> Self {
        Self { code, constants: code, exceptions: code }
    }
}

impl<'a> Builder<'a> {
    pub(super) fn place_function(&mut self, plan: &SectionPlan<'a>, function: &'a EmittedFunction) -> Placed {
        let code = self.place_code(plan.of_symbol(function.symbol), function);
        let mut place = |part: &Part, key: &dyn Fn() -> SectionKey<'a>| {
            if part.is_absent() { code } else { self.reserve(key(), part.bytes.len() as u64, part.align) }
        };
        Placed {
            code,
            constants: place(&function.constants, &|| plan.of_constants(function.symbol)),
            exceptions: place(&function.exceptions, &|| plan.of_exceptions(function.symbol)),
        }
    }

    /// Makes room for the code, defines its symbols, and returns its entry.
    ///
    /// ```text
    /// earlier code | nops | zeros | prefix | code
    ///                     ^ aligned        ^ aligned too: the entry
    /// ```
    fn place_code(&mut self, key: SectionKey<'a>, function: &'a EmittedFunction) -> Spot {
        let text = self.section(key);
        let section = &mut self.file.sections[text as usize];
        let earlier_end = section.size;
        let size = function.code.bytes.len() as u64;
        let first = section.reserve(function.prefix_room() + size, function.code.align);
        let entry = first + function.prefix_room();
        // Nothing runs the padding, but disassemblers read it.
        if (1..=MAX_NOP_PADDING).contains(&(first - earlier_end)) {
            let mut padding = vec![0; (first - earlier_end) as usize];
            self.encoder.fill_with_nops(&mut padding);
            section.put(earlier_end, padding);
        }
        if !function.prefix.is_empty() {
            section.put(entry - function.prefix.len() as u64, &function.prefix);
        }

        let home = Home::Section(text);
        if let Some(marker) = self.platform.code_marker.filter(|_| first == 0) {
            self.file.add_symbol(ElfSymbol::local(marker, elf::STT_NOTYPE, home));
        }
        let symbol = self.define(function.symbol, home, entry, size);
        symbol.kind = elf::STT_FUNC;
        symbol.other |= function.symbol_other;
        for label in &function.block_symbols {
            self.define(label.symbol, home, entry + u64::from(label.offset), 0);
        }
        Spot { section: text, offset: entry }
    }

    /// Sizes the list of relocations of each section of code once.
    pub(super) fn reserve_relocations(&mut self, functions: &[EmittedFunction], placed: &[Placed]) {
        let mut count_for_section = vec![0; self.file.sections.len()];
        for (function, placed) in functions.iter().zip(placed) {
            count_for_section[placed.code.section as usize] += function.code.relocations.len();
        }
        for (section, count) in self.file.sections.iter_mut().zip(count_for_section) {
            section.relocations.reserve(count);
        }
    }

    pub(super) fn fill_function(
        &mut self,
        function: &'a EmittedFunction,
        placed: &Placed,
        frames: &mut EhFrame,
    ) -> Result<(), Error> {
        let [code, constants] = [placed.code, placed.constants].map(|start| self.address_at(start));
        let parts = [
            (&function.code, placed.code),
            (&function.constants, placed.constants),
            (&function.exceptions, placed.exceptions),
        ];
        for (part, start) in parts {
            if !part.bytes.is_empty() {
                self.file.sections[start.section as usize].put(start.offset, &part.bytes);
            }
            for relocation in &part.relocations {
                let address = match relocation.destination {
                    Destination::Symbol(symbol) => self.near_address_of(symbol),
                    Destination::Library(name) => self.library_address(&function.library_names[name as usize]),
                    Destination::Code => code,
                    Destination::Constants => constants,
                    Destination::Pointer(symbol) => self.pointer_to(symbol)?,
                };
                self.relocate(start.plus(relocation.offset.into()), relocation.kind, address.plus(relocation.addend))?;
            }
        }
        if let Some(site) = &function.patch_site {
            self.append_address(site.section(self.module, function.symbol), code.plus(site.offset))?;
        }
        if let Some(steps) = &function.frame_steps {
            let personality = function.personality.map(|personality| self.pointer_to(personality)).transpose()?;
            let handling =
                personality.map(|personality| Handling { personality, table: self.address_at(placed.exceptions) });
            frames.add(self.encoder, code, function.code_bytes, steps, handling);
        }
        Ok(())
    }

    pub(super) fn add_frames(&mut self, frames: EhFrame) -> Result<(), Error> {
        if frames.bytes.is_empty() {
            return Ok(());
        }
        let key = SectionKey::bits(".eh_frame", sections::ALLOCATED);
        let start = self.append(key, frames.bytes, self.platform.address_bytes.into());
        for distance in frames.distances {
            self.relocate(start.plus(distance.offset), FixupKind::DISTANCE, distance.to)?;
        }
        Ok(())
    }

    pub(super) fn add_stack_maps(&mut self, functions: &[EmittedFunction], placed: &[Placed]) -> Result<(), Error> {
        let Some(mut table) = stack_maps::Table::of(functions, self.platform)? else { return Ok(()) };
        let start = self.append(stack_maps::SECTION, std::mem::take(&mut table.bytes), stack_maps::Table::ALIGN);
        let label = ElfSymbol::local(stack_maps::SYMBOL, elf::STT_NOTYPE, Home::Section(start.section));
        self.file.add_symbol(ElfSymbol { value: start.offset, ..label });
        for (offset, function) in table.addresses() {
            // Another module may take the symbol over, with other code. Only a group's own sections may be dropped.
            let symbol = functions[function].symbol;
            let is_grouped = self.module[symbol].comdat.is_some();
            let address = if is_grouped { self.address_of(symbol) } else { self.address_at(placed[function].code) };
            self.relocate(start.plus(offset), FixupKind::Absolute(self.platform.address_bytes), address)?;
        }
        Ok(())
    }

    pub(super) fn add_debug_sections(&mut self, all: Vec<DebugSection>, placed: &[Placed]) -> Result<(), Error> {
        let spots: Vec<_> = all.iter().map(|own| (own.id, self.section(DebugSection::key(own.id)))).collect();
        for DebugSection { id, bytes, references } in all {
            let start = self.append(DebugSection::key(id), bytes, 1);
            self.file.sections[start.section as usize].relocations.reserve(references.len());
            for reference in references {
                let absolute = FixupKind::Absolute(reference.size);
                let (kind, address) = match reference.anchor {
                    Anchor::Code(place, _) => (absolute, self.address_at(placed[place as usize].code)),
                    Anchor::Symbol(symbol) => (absolute, self.address_of(symbol)),
                    Anchor::ThreadOffset(symbol) => {
                        let offset = self.platform.thread_offset.expect("nothing else asks for such an offset");
                        (FixupKind::Elf(offset.relocation), self.address_of(symbol))
                    }
                    Anchor::Section(wanted) => {
                        let found = spots.iter().find(|&&(id, _)| id == wanted);
                        let &(_, section) = found.expect("a section that is referred to has bytes");
                        (absolute, self.address_at(Spot { section, offset: 0 }))
                    }
                };
                self.relocate(start.plus(reference.offset as u64), kind, address.plus(reference.addend))?;
            }
        }
        Ok(())
    }
}
