//! Variables and aliases in an ELF file.

use mir_core::{Data, DataRelocation, Definition, Error, Symbol};
use object::elf;

use super::Builder;
use crate::elf::{ElfSymbol, Home};
use crate::sections::{self, SectionPlan};

const VISIBILITY_BITS: u8 = 3;

impl<'a> Builder<'a> {
    pub(super) fn place_variable(&mut self, plan: &SectionPlan<'a>, symbol: Symbol, data: &Data) {
        let info = &self.module[symbol];
        let size = sections::room_for(info, data);
        if sections::is_common(info) {
            self.define(symbol, Home::Common, info.align, size);
        } else {
            let section = self.section(plan.of_symbol(symbol));
            let offset = self.file.sections[section as usize].reserve(size, info.align);
            self.define(symbol, Home::Section(section), offset, data.size);
        }
    }

    pub(super) fn place_aliases(&mut self) -> Result<(), Error> {
        let module = self.module;
        let mut chain = Vec::new();
        for mut symbol in module.symbols().keys() {
            chain.clear();
            while self.file.symbols[symbol.index()].home == Home::Undefined && chain.len() <= module.symbols().len() {
                let (target, offset) = match module[symbol].definition {
                    Definition::Alias { target, offset } => (target, offset),
                    Definition::Indirect { resolver } => (resolver, 0),
                    _ => break,
                };
                chain.push((symbol, offset));
                symbol = target;
            }
            let mut target = self.file.symbols[symbol.index()];
            for &(alias, offset) in chain.iter().rev() {
                let Home::Section(_) = target.home else {
                    return Err(Error::input(format!(
                        "@{} names nothing that the module places",
                        module[alias].name()
                    )));
                };
                let size = target.size.saturating_sub(offset as u64);
                let entry = self.define(alias, target.home, target.value.wrapping_add_signed(offset), size);
                let is_indirect = matches!(module[alias].definition, Definition::Indirect { .. });
                entry.kind = if is_indirect { elf::STT_GNU_IFUNC } else { target.kind };
                entry.other |= if offset == 0 { target.other & !VISIBILITY_BITS } else { 0 };
                target = *entry;
            }
        }
        Ok(())
    }

    pub(super) fn fill_variable(&mut self, symbol: Symbol, data: &'a Data) -> Result<(), Error> {
        let ElfSymbol { home: Home::Section(section), value: start, .. } = self.file.symbols[symbol.index()] else {
            return Ok(());
        };
        // The differences that are plain numbers, each with its offset.
        let mut numbers = Vec::new();
        for relocation in &data.relocations {
            let number = self.add_data_relocation(section, start + relocation.offset, relocation);
            let number = number.map_err(|error| error.within(format_args!("@{}", self.module[symbol].name())))?;
            numbers.extend(
                number.map(|number| (relocation.offset, number.to_le_bytes()[..relocation.size.into()].to_vec())),
            );
        }
        let section = &mut self.file.sections[section as usize];
        let mut holes = numbers.iter().map(|(offset, bytes)| *offset..offset + bytes.len() as u64).peekable();
        for (first, bytes) in &data.chunks {
            let (mut from, end) = (*first, first + bytes.len() as u64);
            while from < end {
                while holes.next_if(|hole| hole.end <= from).is_some() {}
                let hole = holes.peek().cloned().unwrap_or(end..end);
                if from < hole.start {
                    section.put(start + from, &bytes[(from - first) as usize..(hole.start.min(end) - first) as usize]);
                }
                from = hole.end;
            }
        }
        numbers.into_iter().for_each(|(offset, bytes)| section.put(start + offset, bytes));
        Ok(())
    }

    /// Adds a relocation at that offset of `section`, or returns its value if that is already known.
    fn add_data_relocation(
        &mut self,
        section: u32,
        at: u64,
        relocation: &DataRelocation,
    ) -> Result<Option<i64>, Error> {
        let is_distance = relocation.minus.is_some();
        let (symbol, offset) =
            if is_distance { self.near_address_of(relocation.symbol) } else { self.address_of(relocation.symbol) };
        let mut addend = offset.wrapping_add(relocation.addend);
        let mut kinds = self.platform.absolute_relocations;
        if let Some(minus) = relocation.minus {
            let [plus, minus] = [relocation.symbol, minus].map(|symbol| self.file.symbols[symbol.index()]);
            let is_fixed = |home| matches!(home, Home::Section(place) if self.file.sections[place as usize].key.flags & sections::STRINGS == 0);
            if plus.home == minus.home && is_fixed(plus.home) && plus.binding != elf::STB_WEAK {
                return Ok(Some((plus.value.wrapping_sub(minus.value) as i64).wrapping_add(relocation.addend)));
            }
            if minus.home != Home::Section(section) {
                return Err(Error::input("ELF cannot hold the difference of two addresses in other sections"));
            }
            addend = addend.wrapping_add(at.wrapping_sub(minus.value) as i64);
            kinds = self.platform.relative_relocations;
        }
        let kind = kinds[relocation.size.trailing_zeros() as usize];
        if kind == 0 {
            return Err(Error::input(format!("the target cannot put an address in {} bytes", relocation.size)));
        }
        self.file.sections[section as usize].relocate(at, kind, (symbol, addend));
        Ok(None)
    }
}
