//! The instructions that have a trap code, and the table by which a linked program finds them.
//!
//! The table is the section `mirc_traps`. It holds only distances, so the loader never writes to it. An entry is five
//! words of four bytes:
//!
//! ```text
//! distance to the instruction | code | distance to the file's name, or 0 | line | column
//! ```

use std::fmt::{self, Display};

use mir_core::{File, Function, Module, SourceLine, Symbol};
use rustc_hash::FxHashMap;

use crate::EmittedFunction;
use crate::function::{Event, FunctionEmitter};
use crate::sections::{ALLOCATED, SectionKey, SectionPlan};

/// C can spell the name, so linkers mark the ends of the section with symbols.
const SECTION: SectionKey = SectionKey::bits("mirc_traps", ALLOCATED);
pub(crate) const WORD_BYTES: u64 = 4;

/// An instruction that traps, or that may fault, with a code of the front end's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TrapSite {
    /// The function that holds it.
    pub function: Symbol,
    /// The distance from that function's symbol to its first byte.
    pub offset: u32,
    /// The code.
    pub code: u32,
    /// Its file, line and column, if it was given any. For inlined code, they are in the callee.
    pub position: Option<SourceLine>,
}

impl TrapSite {
    /// The last two words of its entry.
    pub(crate) fn line_and_column(&self) -> [u32; 2] {
        self.position.map_or([0; 2], |at| [at.line, at.column])
    }
}

impl FunctionEmitter {
    /// The sites in the relaxed code of `function`, ascending.
    pub(crate) fn trap_sites(&self, function: &Function) -> Vec<TrapSite> {
        let sites = self.events.iter().filter_map(|&(point, event)| {
            let Event::Trap(inst) = event else { return None };
            let position = function.location(inst).line.map(|line| function.source_line(line));
            Some(TrapSite {
                function: function.symbol,
                offset: self.relaxer.offset(point),
                code: function.trap_code(inst)?,
                // The rest of a position means nothing without the function's tables.
                position: position.map(|at| SourceLine::new(at.file, at.line, at.column)),
            })
        });
        sites.collect()
    }
}

impl EmittedFunction {
    /// Its instructions that have a trap code, by ascending offset. There are none for assembly text, whose offsets
    /// the assembler decides.
    pub fn traps(&self) -> &[TrapSite] {
        if self.output == crate::Output::Object { &self.traps } else { &[] }
    }
}

/// The label of the site with that number in the function `owner`.
pub(crate) fn site_name(owner: Symbol, number: usize) -> impl Display {
    fmt::from_fn(move |out| write!(out, ".LTRAP{}_{number}", owner.index()))
}

/// The place of each function that has sites, with the section for their entries. The linker keeps and drops that
/// with the function's own section, and the functions of one section share it.
pub(crate) fn sections<'a>(
    plan: &SectionPlan<'a>,
    functions: &[EmittedFunction],
) -> impl Iterator<Item = (usize, SectionKey<'a>)> {
    let mut first_for_section = FxHashMap::default();
    functions.iter().enumerate().filter(|(_, function)| !function.traps.is_empty()).map(move |(place, function)| {
        let code = plan.of_symbol(function.symbol);
        let comdat = code.comdat;
        let first = *first_for_section.entry(code).or_insert(function.symbol);
        (place, SectionKey { comdat, linked_to: Some(first), ..SECTION })
    })
}

/// The name of `file` as a C string.
pub(crate) fn file_name(module: &Module, file: File) -> Vec<u8> {
    module.files[file].name.bytes().chain([0]).collect()
}
