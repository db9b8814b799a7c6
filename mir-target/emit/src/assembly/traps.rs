//! [The table of traps](crate::traps) as assembly.

use std::collections::BTreeSet;
use std::io;

use super::Printer;
use crate::EmittedFunction;
use crate::sections::{READ_ONLY, SectionPlan};
use crate::text::byte_list;
use crate::traps::{self, WORD_BYTES};

impl Printer<'_> {
    pub(super) fn trap_table(&mut self, plan: &SectionPlan, functions: &[EmittedFunction]) -> io::Result<()> {
        let mut files = BTreeSet::new();
        for (place, section) in traps::sections(plan, functions) {
            self.section(&section)?;
            writeln!(self.out, "\t.balign {WORD_BYTES}")?;
            for (number, site) in functions[place].traps.iter().enumerate() {
                let file = site.position.map(|at| at.file);
                files.extend(file);
                let name = file.map_or("0".into(), |file| format!(".LTRAPFILE{}-.", file.index()));
                let [line, column] = site.line_and_column();
                writeln!(self.out, "\t.4byte {}-., {}", traps::site_name(site.function, number), site.code)?;
                writeln!(self.out, "\t.4byte {name}, {line}, {column}")?;
            }
        }
        for file in files {
            self.section(&READ_ONLY)?;
            write!(self.out, ".LTRAPFILE{}:\n{}", file.index(), byte_list(&traps::file_name(self.module, file)))?;
        }
        Ok(())
    }
}
