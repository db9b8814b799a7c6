//! Gives each part of an image its offset, and finds which names need a slot or a stub.

use mir_core::{Definition, Error, Linkage, SymbolKind};

use super::{Image, Name, Place, PlacedFunction, Segment};
use crate::eh_frame::Handling;
use crate::elf::Address;
use crate::emitted::{Destination, Part};
use crate::linking::{Patch, Reference};
use crate::{EmittedFunction, FixupKind, sections};

/// The length of zero that ends `.eh_frame`.
const FRAMES_END_BYTES: u64 = 4;

/// The sections whose contents the C library would call.
const RUN_AT_START_OR_EXIT: [&str; 5] = [".init_array", ".fini_array", ".preinit_array", ".ctors", ".dtors"];

impl<'a> Image<'a> {
    pub(super) fn lay_out(&mut self) -> Result<(), Error> {
        self.place_variables()?;
        self.form_islands();
        self.place_code()?;
        self.place_aliases();
        self.place_tables();
        for initialiser in self.module.constructors.iter().chain(&self.module.destructors) {
            for symbol in initialiser.associated.into_iter().chain([initialiser.function]) {
                self.names[symbol.index()].is_used = true;
            }
        }
        self.check_size()
    }

    fn check_size(&self) -> Result<(), Error> {
        if self.extents.iter().map(|extent| extent.bytes + extent.align).sum::<u64>() > Self::MAX_BYTES {
            return Err(Error::input("the module takes more than 1 GiB, which is too much to link in memory"));
        }
        Ok(())
    }

    fn reserve_code(&mut self, bytes: u64, align: u64) -> u64 {
        self.extents[Segment::Code as usize].reserve(bytes, align)
    }

    fn place_variables(&mut self) -> Result<(), Error> {
        for (symbol, info) in self.module.symbols().iter() {
            let refuse = |what: &str| {
                Err(Error::input(format!("`{}` {what}, which cannot be linked in memory", info.name().escape_debug())))
            };
            let section = info.section.as_deref().unwrap_or_default();
            let data = match &info.definition {
                Definition::Indirect { .. } => return refuse("is an indirect function"),
                Definition::Data(_) if info.kind == SymbolKind::ThreadLocal => return refuse("is thread-local"),
                Definition::Data(_) if RUN_AT_START_OR_EXIT.iter().any(|name| section.starts_with(name)) => {
                    return refuse(&format!("is in the section `{section}`"));
                }
                Definition::Data(data) => data,
                _ => continue,
            };
            let segment = if data.is_constant { Segment::Constants } else { Segment::Variables };
            let offset = self.extents[segment as usize].reserve(sections::room_for(info, data), info.align);
            self.names[symbol.index()].place = Some(Place { segment, offset, bytes: data.size });
            self.check_size()?;
            for relocation in &data.relocations {
                for named in relocation.minus.into_iter().chain([relocation.symbol]) {
                    self.names[named.index()].is_used = true;
                }
            }
        }
        Ok(())
    }

    /// Cuts the functions into islands, as if each fix-up needed a stub of its own.
    fn form_islands(&mut self) {
        let (mut island, mut island_bytes) = (0, 0);
        for emitted in self.emitted {
            let stubs = (emitted.code.relocations.len() as u64 + 1) * self.linking.stub_bytes;
            let most = emitted.code.align + emitted.prefix_room() + u64::from(emitted.code_bytes) + stubs;
            if island_bytes + most > self.linking.call_reach {
                (island, island_bytes) = (island + 1, 0);
            }
            island_bytes += most;
            let name = &mut self.names[emitted.symbol.index()];
            (name.island, name.symbol_other) = (Some(island), emitted.symbol_other);
            self.functions.push(PlacedFunction { emitted, island, code: 0, constants: 0, exceptions: 0 });
        }
    }

    fn place_code(&mut self) -> Result<(), Error> {
        let mut first_of_island = 0;
        for place in 0..self.functions.len() {
            self.place_function(place);
            let island = self.functions[place].island;
            if self.functions.get(place + 1).is_none_or(|next| next.island != island) {
                for emitted in &self.emitted[first_of_island..=place] {
                    self.survey(emitted, island)?;
                }
                first_of_island = place + 1;
            }
        }
        Ok(())
    }

    fn place_function(&mut self, place: usize) {
        let emitted = &self.emitted[place];
        let bytes = u64::from(emitted.code_bytes);
        let entry = self.reserve_code(emitted.prefix_room() + bytes, emitted.code.align) + emitted.prefix_room();
        self.functions[place].code = entry;
        self.names[emitted.symbol.index()].place = Some(Place { segment: Segment::Code, offset: entry, bytes });
        for label in &emitted.block_symbols {
            let offset = entry + u64::from(label.offset);
            self.names[label.symbol.index()].place = Some(Place { segment: Segment::Code, offset, bytes: 0 });
        }
    }

    /// Notes the names that a function uses, and appends the stubs that its island does not have yet.
    fn survey(&mut self, emitted: &'a EmittedFunction, island: u32) -> Result<(), Error> {
        for text in &emitted.library_names {
            self.index_for_library_name.entry(text).or_insert_with(|| {
                self.names.push(Name { text, ..Name::default() });
                self.names.len() - 1
            });
        }
        if let Some(personality) = emitted.personality {
            self.need_slot(personality.index());
        }
        for relocation in emitted.code.relocations.iter().chain(&emitted.exceptions.relocations) {
            let Some(name) = self.name_of(emitted, relocation.destination) else { continue };
            self.names[name].is_used = true;
            let Some(reference) = self.reference_of(relocation.kind, relocation.destination) else {
                let (function, name) = (self.module[emitted.symbol].name(), self.names[name].text);
                return Err(Error::input(format!(
                    "in function `{function}`: `{name}` is thread-local, or is reached in another way that cannot be \
                     linked in memory"
                )));
            };
            match reference {
                Reference::Slot => self.need_slot(name),
                Reference::Call if self.names[name].island != Some(island) || self.is_bound_by_name(name) => {
                    self.need_slot(name);
                    let (code, bytes) = (&mut self.extents[Segment::Code as usize], self.linking.stub_bytes);
                    self.stub_for_call.entry((island, name)).or_insert_with(|| code.reserve(bytes, bytes));
                }
                Reference::Call | Reference::Address => {}
            }
        }
        Ok(())
    }

    fn need_slot(&mut self, name: usize) {
        self.names[name].is_used = true;
        self.names[name].slot.get_or_insert_with(|| {
            self.slot_count += 1;
            self.slot_count - 1
        });
    }

    /// The index of the name that `destination` is, unless it is a part of the function.
    pub(super) fn name_of(&self, emitted: &EmittedFunction, destination: Destination) -> Option<usize> {
        match destination {
            Destination::Symbol(symbol) | Destination::Pointer(symbol) => Some(symbol.index()),
            Destination::Library(place) => Some(self.index_for_library_name[&*emitted.library_names[place as usize]]),
            Destination::Code | Destination::Constants => None,
        }
    }

    /// Whether another module's definition may be the one that counts.
    pub(super) fn is_bound_by_name(&self, name: usize) -> bool {
        let info = self.module.symbols().values().get(name);
        info.is_none_or(|info| !info.is_defined() || matches!(info.linkage, Linkage::Weak | Linkage::Common))
    }

    /// What a fix-up refers to; nothing if it cannot be filled in.
    pub(super) fn reference_of(&self, kind: FixupKind, destination: Destination) -> Option<Reference> {
        match (kind, destination) {
            (_, Destination::Pointer(_)) => Some(Reference::Slot),
            (FixupKind::Absolute(_) | FixupKind::Relative(_), _) => Some(Reference::Address),
            _ => self.patch_of(kind).map(|(reference, _)| reference),
        }
    }

    pub(super) fn patch_of(&self, kind: FixupKind) -> Option<(Reference, Patch)> {
        self.platform().target_relocations.iter().find(|row| row.is_of(kind))?.patch
    }

    /// The verifier has made sure that each chain of aliases ends.
    fn place_aliases(&mut self) {
        let mut chain = Vec::new();
        for mut symbol in self.module.symbols().keys() {
            while let (None, &Definition::Alias { target, offset }) =
                (self.place_of(symbol), &self.module[symbol].definition)
            {
                chain.push((symbol, offset));
                symbol = target;
            }
            // Place the whole chain on the way back, so that no link is followed twice.
            while let Some((alias, offset)) = chain.pop() {
                let target = self.names[symbol.index()];
                let name = &mut self.names[alias.index()];
                name.place = target.place.map(|place| Place {
                    offset: place.offset.wrapping_add_signed(offset),
                    bytes: place.bytes.saturating_sub(offset as u64),
                    ..place
                });
                name.symbol_other = if offset == 0 { target.symbol_other } else { 0 };
                symbol = alias;
            }
        }
    }

    pub(super) fn address_bytes(&self) -> u64 {
        self.platform().address_bytes.into()
    }

    pub(super) fn slot_of(&self, name: usize) -> u64 {
        self.slots + u64::from(self.names[name].slot.expect("the survey gave it a slot")) * self.address_bytes()
    }

    /// Places what follows the last island.
    fn place_tables(&mut self) {
        let word = self.address_bytes();
        self.slots = self.reserve_code(u64::from(self.slot_count) * word, word);
        let in_code = |offset: u64| Address::of(0).plus(offset as i64);
        for (place, emitted) in self.emitted.iter().enumerate() {
            let mut reserve = |part: &Part| self.reserve_code(part.bytes.len() as u64, part.align.max(1));
            let (constants, exceptions) = (reserve(&emitted.constants), reserve(&emitted.exceptions));
            let placed = &mut self.functions[place];
            (placed.constants, placed.exceptions) = (constants, exceptions);
            let code = in_code(placed.code);
            if let Some(steps) = &emitted.frame_steps {
                let personality = emitted.personality.map(|personality| in_code(self.slot_of(personality.index())));
                let handling = personality.map(|personality| Handling { personality, table: in_code(exceptions) });
                self.frames.add(self.encoder, code, emitted.code_bytes, steps, handling);
            }
        }
        if !self.frames.bytes.is_empty() {
            self.frames_offset = self.reserve_code(self.frames.bytes.len() as u64 + FRAMES_END_BYTES, word);
        }
    }
}
