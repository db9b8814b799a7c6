//! A unit's line table, and its list of files.

use std::io::{self, Write};

use gimli::write::{FileId, LineProgram, LineString};
use gimli::{Encoding, LineEncoding};
use mir_core::{DebugTag, File, Module, SourceFile};

use super::unit::UnitWriter;
use super::{Mark, Subject, Subprogram, clean};
use crate::Output;
use crate::text::string;

/// Whether lines are written as `.loc`. The assembler makes one table of those, so this serves only a single unit.
pub(crate) fn assembler_writes_lines(module: &Module, output: Output) -> bool {
    let first_units = module.debug.roots.iter().take(2).filter(|&&id| module.debug[id].tag == DebugTag::Unit);
    output == Output::Assembly && first_units.count() < 2
}

/// The name of `file` in a unit that was compiled in the folder `base`.
fn path(file: &SourceFile, base: &str) -> Vec<u8> {
    let stands_alone = file.directory.is_empty() || file.directory == base || file.name.starts_with('/');
    if stands_alone { clean(&file.name) } else { clean(&format!("{}/{}", file.directory, file.name)) }
}

fn folder(main: &SourceFile) -> Vec<u8> {
    clean(if main.directory.is_empty() { "." } else { &main.directory })
}

/// Writes the `.file` directives that give `.loc` its numbers.
pub(crate) fn file_directives(module: &Module, out: &mut dyn Write) -> io::Result<()> {
    let Some(unit) = &module.debug_unit else { return Ok(()) };
    let main = &module.files[unit.file];
    for (id, file) in module.files.iter() {
        writeln!(out, "\t.file {} {}", id.index() + 1, string(&path(file, &main.directory)))?;
    }
    // It comes last, as LLVM's assembler gives no number to a later file of the same name.
    if unit.version >= 5 {
        writeln!(out, "\t.file 0 {} {}", string(&folder(main)), string(&clean(&main.name)))?;
    }
    Ok(())
}

pub(super) fn new_program(subject: Subject, encoding: Encoding, main: &SourceFile) -> LineProgram {
    let steps = LineEncoding { minimum_instruction_length: subject.platform.instruction_align, ..Default::default() };
    let (directory, name) = (LineString::String(folder(main)), LineString::String(clean(&main.name)));
    LineProgram::new(encoding, steps, directory, None, name, None)
}

impl UnitWriter<'_> {
    /// Numbers the files as the `.file` directives do. The table that lists them here is not written.
    pub(super) fn add_assemblers_files(&mut self) {
        let lines = &mut self.dwarf.unit.line_program;
        let directory = lines.add_directory(LineString::String(b"\t".into()));
        for file in self.subject.module.files.keys() {
            let id = lines.add_file(LineString::String(file.to_string().into()), directory, None);
            self.id_for_file.insert(file, id);
        }
    }

    /// The unit's number for `file`.
    pub(super) fn file(&mut self, file: File) -> FileId {
        *self.id_for_file.entry(file).or_insert_with(|| {
            let lines = &mut self.dwarf.unit.line_program;
            let name = path(&self.subject.module.files[file], &self.main.directory);
            lines.add_file(LineString::String(name), lines.default_directory(), None)
        })
    }

    /// Adds the rows of the function at `place`.
    pub(super) fn add_sequence(&mut self, place: usize, subprogram: &Subprogram) {
        if subprogram.rows.is_empty() {
            return;
        }
        let start = self.address(place, Mark::START);
        self.dwarf.unit.line_program.begin_sequence(Some(start));
        let mut last_file = None;
        for &(mark, source) in &subprogram.rows {
            let file =
                last_file.filter(|&(last, _)| last == source.file).map_or_else(|| self.file(source.file), |(_, id)| id);
            last_file = Some((source.file, file));
            let address_offset = self.advance(place, mark);
            let lines = &mut self.dwarf.unit.line_program;
            let row = lines.row();
            row.address_offset = address_offset;
            row.file = file;
            row.line = source.line.into();
            row.column = source.column.into();
            row.is_statement = source.is_statement;
            row.prologue_end = source.ends_prologue;
            lines.generate_row();
        }
        let end = self.advance(place, Mark::END);
        self.dwarf.unit.line_program.end_sequence(end);
    }

    /// The offset of `mark` from the address that was set last. Where offsets are not known, it sets the mark's own.
    fn advance(&mut self, place: usize, mark: Mark) -> u64 {
        self.offset(place, mark).unwrap_or_else(|| {
            let address = self.address(place, mark);
            self.dwarf.unit.line_program.set_address(address);
            0
        })
    }
}
