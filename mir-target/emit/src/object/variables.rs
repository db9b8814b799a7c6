//! Variables and aliases in an ELF file.

use mir_core::{Data, DataRelocation, Definition, Error, Symbol};
use object::elf;

use super::{Builder, Spot};
use crate::FixupKind;
use crate::elf::{ElfSymbol, Home};
use crate::sections::{self, SectionPlan};

/// The bits of `st_other` that an alias has for itself. The others describe the code at its address.
const VISIBILITY_BITS: u8 = 3;

/// A difference of two addresses that needs no relocation, at its offset in a variable.
struct KnownDifference {
    offset: u64,
    bytes: Vec<u8>,
}

impl<'a> Builder<'a> {
    pub(super) fn place_variable(&mut self, plan: &SectionPlan<'a>, symbol: Symbol, data: &Data) {
        let info = &self.module[symbol];
        let size = sections::room_for(info, data);
        if sections::is_common(info) {
            // The value of a common symbol is its alignment.
            self.define(symbol, Home::Common, info.align, size);
        } else {
            let start = self.reserve(plan.of_symbol(symbol), size, info.align);
            self.define(symbol, Home::Section(start.section), start.offset, data.size);
        }
    }

    /// Defines each alias and indirect function at the place of what it names.
    pub(super) fn place_aliases(&mut self) -> Result<(), Error> {
        let module = self.module;
        let mut chain = Vec::new();
        for mut symbol in module.symbols().keys() {
            // Follow the aliases to something that is placed. Only a cycle is longer than the list of symbols.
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
            // Place the whole chain on the way back, so that no link is followed twice.
            let mut target = self.file.symbols[symbol.index()];
            for &(alias, offset) in chain.iter().rev() {
                let Home::Section(_) = target.home else {
                    let name = module[alias].name();
                    return Err(Error::input(format!("@{name} names nothing that the module places")));
                };
                let size = target.size.saturating_sub(offset as u64);
                let entry = self.define(alias, target.home, target.value.wrapping_add_signed(offset), size);
                let is_indirect = matches!(module[alias].definition, Definition::Indirect { .. });
                entry.kind = if is_indirect { elf::STT_GNU_IFUNC } else { target.kind };
                if offset == 0 {
                    entry.other |= target.other & !VISIBILITY_BITS;
                }
                target = *entry;
            }
        }
        Ok(())
    }

    pub(super) fn fill_variable(&mut self, symbol: Symbol, data: &'a Data) -> Result<(), Error> {
        let ElfSymbol { home: Home::Section(section), value: start, .. } = self.file.symbols[symbol.index()] else {
            return Ok(());
        };
        let mut differences = Vec::new();
        for relocation in &data.relocations {
            let field = Spot { section, offset: start + relocation.offset };
            let known = self.add_data_relocation(field, relocation);
            let known = known.map_err(|error| error.within(format_args!("@{}", self.module[symbol].name())))?;
            if let Some(number) = known {
                let bytes = number.to_le_bytes()[..relocation.size.into()].to_vec();
                differences.push(KnownDifference { offset: relocation.offset, bytes });
            }
        }

        // No byte may be put twice, so the variable's own bytes leave a hole for each known difference.
        let section = &mut self.file.sections[section as usize];
        let mut holes =
            differences.iter().map(|known| known.offset..known.offset + known.bytes.len() as u64).peekable();
        for (first, bytes) in &data.chunks {
            let end = first + bytes.len() as u64;
            let mut from = *first;
            while from < end {
                while holes.next_if(|hole| hole.end <= from).is_some() {}
                let hole = holes.peek().cloned().unwrap_or(end..end);
                if from < hole.start {
                    section.put(start + from, &bytes[(from - first) as usize..(hole.start.min(end) - first) as usize]);
                }
                from = hole.end;
            }
        }
        for known in differences {
            section.put(start + known.offset, known.bytes);
        }
        Ok(())
    }

    /// Adds a relocation of `field`, or returns its value if that is already known.
    fn add_data_relocation(&mut self, field: Spot, relocation: &DataRelocation) -> Result<Option<i64>, Error> {
        let Some(minus) = relocation.minus else {
            let address = self.address_of(relocation.symbol).plus(relocation.addend);
            self.relocate(field, FixupKind::Absolute(relocation.size), address)?;
            return Ok(None);
        };
        let address = self.near_address_of(relocation.symbol).plus(relocation.addend);
        let [plus, minus] = [relocation.symbol, minus].map(|symbol| self.file.symbols[symbol.index()]);
        // Two places in one section keep their distance, unless the linker may choose another definition.
        if plus.home == minus.home && self.moves_as_one(plus.home) && plus.binding != elf::STB_WEAK {
            return Ok(Some((plus.value.wrapping_sub(minus.value) as i64).wrapping_add(relocation.addend)));
        }
        // A relocation can subtract only the field's own address, so `a - b` is written `(a - field) + (field - b)`.
        if minus.home != Home::Section(field.section) {
            return Err(Error::input("ELF cannot hold the difference of two addresses in other sections"));
        }
        let address = address.plus(field.offset.wrapping_sub(minus.value) as i64);
        self.relocate(field, FixupKind::Relative(relocation.size), address)?;
        Ok(None)
    }

    /// Whether `home` is a section that the linker does not take apart.
    fn moves_as_one(&self, home: Home) -> bool {
        matches!(home, Home::Section(place) if self.file.sections[place as usize].key.flags & sections::STRINGS == 0)
    }
}
