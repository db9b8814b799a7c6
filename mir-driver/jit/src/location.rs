//! The way from an address in compiled code to its function and its place in the source.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use mir_core::{File, IdMap, SourceFile};
use mir_target::emit::TrapSite;
use mir_target::emit::image::Image;

use crate::loaded::ModuleId;

/// From here on, up to the next row, the code comes from that place.
pub(crate) struct Row {
    /// From the function's entry.
    pub(crate) offset: u32,
    file: File,
    line: u32,
    column: u32,
}

pub(crate) struct FunctionMap {
    pub(crate) name: Box<str>,
    pub(crate) code: Range<u64>,
    /// Ascending.
    pub(crate) rows: Vec<Row>,
    /// Ascending.
    traps: Box<[TrapSite]>,
}

/// What is kept of an image once it is loaded.
pub(crate) struct CodeMap {
    module: ModuleId,
    start: u64,
    /// Ascending.
    pub(crate) functions: Vec<FunctionMap>,
    files: IdMap<File, SourceFile>,
}

impl CodeMap {
    /// The map of `image`, whose segment of code is at `start`.
    pub(crate) fn new(module: ModuleId, image: &Image<'_>, start: u64) -> Self {
        let functions = image.functions().iter().map(|function| {
            let entry = start + function.offset();
            let rows =
                function.lines().map(|(offset, at)| Row { offset, file: at.file, line: at.line, column: at.column });
            FunctionMap {
                name: image.module()[function.symbol()].name().into(),
                code: entry..entry + u64::from(function.bytes()),
                rows: rows.collect(),
                traps: function.traps().into(),
            }
        });
        Self { module, start, functions: functions.collect(), files: image.module().files.clone() }
    }

    pub(crate) fn start(&self) -> u64 {
        self.start
    }

    pub(crate) fn has_functions(&self) -> bool {
        !self.functions.is_empty()
    }

    pub(crate) fn locate(self: &Arc<Self>, address: u64) -> Option<Location> {
        let function = self.functions.partition_point(|function| function.code.end <= address);
        let code = &self.functions.get(function)?.code;
        code.contains(&address).then(|| Location { map: self.clone(), function, offset: (address - code.start) as u32 })
    }

    /// There is none for code that belongs to no line.
    pub(crate) fn position_of(&self, row: &Row) -> Option<SourcePosition<'_>> {
        (row.line != 0).then(|| SourcePosition { file: &self.files[row.file], line: row.line, column: row.column })
    }
}

/// A place in the source program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourcePosition<'a> {
    /// The file.
    pub file: &'a SourceFile,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1; 0 if there is none.
    pub column: u32,
}

impl fmt::Display for SourcePosition<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", self.file.name, self.line)?;
        if self.column == 0 { Ok(()) } else { write!(out, ":{}", self.column) }
    }
}

/// A byte of a compiled function, as [`Jit::locate`](crate::Jit::locate) finds it. It outlives the module.
#[derive(Clone)]
pub struct Location {
    map: Arc<CodeMap>,
    function: usize,
    offset: u32,
}

impl Location {
    fn function_map(&self) -> &FunctionMap {
        &self.map.functions[self.function]
    }

    /// The function's module.
    pub fn module(&self) -> ModuleId {
        self.map.module
    }

    /// The name of the function's symbol.
    pub fn function(&self) -> &str {
        &self.function_map().name
    }

    /// The distance from the function's entry.
    pub fn offset(&self) -> usize {
        self.offset as usize
    }

    fn trap(&self) -> Option<&TrapSite> {
        let traps = &self.function_map().traps;
        traps.get(traps.binary_search_by_key(&self.offset, |site| site.offset).ok()?)
    }

    /// The code of the trap, or of the access that may fault, whose instruction starts here.
    pub fn trap_code(&self) -> Option<u32> {
        self.trap().map(|site| site.code)
    }

    /// Where the instruction comes from, if the input said so. For inlined code, that is in the callee.
    pub fn source(&self) -> Option<SourcePosition<'_>> {
        if let Some(site) = self.trap() {
            let at = site.position?;
            return self.map.position_of(&Row { offset: site.offset, file: at.file, line: at.line, column: at.column });
        }
        let rows = &self.function_map().rows;
        self.map.position_of(rows[..rows.partition_point(|row| row.offset <= self.offset)].last()?)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}+{:#x}", self.function(), self.offset)?;
        self.source().map_or(Ok(()), |position| write!(out, " at {position}"))
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Location({self})")
    }
}
