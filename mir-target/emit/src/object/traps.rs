//! [The table of traps](crate::traps) in an ELF file.

use mir_core::Error;
use rustc_hash::FxHashMap;

use super::Builder;
use super::functions::Placed;
use crate::sections::{READ_ONLY, SectionPlan};
use crate::traps::{self, WORD_BYTES};
use crate::{EmittedFunction, FixupKind};

const ENTRY_BYTES: u64 = 5 * WORD_BYTES;
const FILE_OFFSET: u64 = 2 * WORD_BYTES;

impl<'a> Builder<'a> {
    pub(super) fn add_trap_table(
        &mut self,
        plan: &SectionPlan<'a>,
        functions: &[EmittedFunction],
        placed: &[Placed],
    ) -> Result<(), Error> {
        let mut name_for_file = FxHashMap::default();
        for (place, section) in traps::sections(plan, functions) {
            let sites = &functions[place].traps;
            let words = sites.iter().flat_map(|site| [0, site.code, 0].into_iter().chain(site.line_and_column()));
            let mut entry = self.append(section, words.flat_map(u32::to_le_bytes).collect(), WORD_BYTES);
            for site in sites {
                let instruction = self.address_at(placed[place].code.plus(site.offset.into()));
                self.relocate(entry, FixupKind::DISTANCE, instruction)?;
                if let Some(file) = site.position.map(|at| at.file) {
                    let add_name = || self.append(READ_ONLY, traps::file_name(self.module, file), 1);
                    let name = *name_for_file.entry(file).or_insert_with(add_name);
                    self.relocate(entry.plus(FILE_OFFSET), FixupKind::DISTANCE, self.address_at(name))?;
                }
                entry = entry.plus(ENTRY_BYTES);
            }
        }
        Ok(())
    }
}
