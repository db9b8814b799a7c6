//! Addends that lie in the relocated field, for a platform whose relocations are `REL` and have no room for one.
//!
//! The field of an instruction may hold only a small addend. But a constant or a block is named by its section and its
//! offset there, which can be large. Such a place gets a local symbol of its own, from which the addend is zero.

use mir_core::Error;
use object::elf;

use super::{Builder, PRIVATE_PREFIX};
use crate::FixupKind;
use crate::elf::{ElfSymbol, Home};

/// A relocation whose addend is still to be stored.
pub(super) struct ImplicitAddend {
    pub(super) section: u32,
    /// Its place among the section's relocations.
    pub(super) relocation: usize,
    pub(super) kind: FixupKind,
}

impl Builder<'_> {
    /// Stores every addend in its field. The sections must have all their contents.
    pub(super) fn store_implicit_addends(&mut self) -> Result<(), Error> {
        for pending in std::mem::take(&mut self.implicit_addends) {
            let is_stored =
                self.store_addend(&pending) || (self.name_the_place(&pending) && self.store_addend(&pending));
            if !is_stored {
                return Err(self.unfit_addend(&pending));
            }
        }
        Ok(())
    }

    /// Returns whether the addend fits.
    fn store_addend(&mut self, pending: &ImplicitAddend) -> bool {
        let section = &mut self.file.sections[pending.section as usize];
        let relocation = &section.relocations[pending.relocation];
        let (offset, addend) = (relocation.r_offset as usize, relocation.r_addend);
        self.relocation_map.store_addend(pending.kind, &mut section.contents_mut()[offset..], addend)
    }

    /// If the relocation names a section and an offset, makes it name a new symbol at that offset, and returns true.
    fn name_the_place(&mut self, pending: &ImplicitAddend) -> bool {
        let new_symbol = self.file.symbols.len() as u32;
        let relocation = &mut self.file.sections[pending.section as usize].relocations[pending.relocation];
        let base = self.file.symbols[relocation.r_sym as usize];
        if base.kind != elf::STT_SECTION {
            return false;
        }
        let value = std::mem::take(&mut relocation.r_addend) as u64;
        relocation.r_sym = new_symbol;
        let place = ElfSymbol::local("PLACE", elf::STT_NOTYPE, base.home);
        self.file.add_symbol(ElfSymbol { prefix: PRIVATE_PREFIX, value, ..place });
        true
    }

    #[cold]
    fn unfit_addend(&self, pending: &ImplicitAddend) -> Error {
        let relocation = &self.file.sections[pending.section as usize].relocations[pending.relocation];
        let (name, addend) = (self.file.symbols[relocation.r_sym as usize].name, relocation.r_addend);
        let error = Error::input(format!("the offset {addend} from @{name} does not fit the field of its relocation"));
        let holds_field = |symbol: &&ElfSymbol| {
            symbol.home == Home::Section(pending.section)
                && relocation.r_offset.wrapping_sub(symbol.value) < symbol.size
        };
        match self.file.symbols.iter().find(holds_field) {
            Some(owner) => error.within(format_args!("@{}", owner.name)),
            None => error,
        }
    }
}
