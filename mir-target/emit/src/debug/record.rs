//! What is noted of a function's code while it is walked, and what is kept of that for its unit.

use fixedbitset::FixedBitSet;
use mir_core::{DebugId, Function, InlinedCall, Line, Module, SourceLine};

use super::scopes::{self, Scope};
use crate::relax::{Point, Relaxer};

/// A place between two instructions of a function. It becomes an offset in an object, and a label in assembly, where
/// offsets are not known. Marks ascend with their addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Mark(u32);

impl Mark {
    pub(crate) const START: Self = Self::new(0);
    pub(crate) const END: Self = Self(u32::MAX - 1);

    /// The lowest bit is left for [`Self::next_byte`].
    const fn new(number: usize) -> Self {
        Self((number as u32) << 1)
    }

    /// The place one byte into the instruction that starts here.
    pub(crate) const fn next_byte(self) -> Self {
        Self(self.0 | 1)
    }

    /// The number of its label, or none for the end.
    pub(crate) fn number(self) -> Option<usize> {
        (self != Self::END).then_some(self.0 as usize >> 1)
    }

    /// How far past its label it is.
    pub(super) fn extra_bytes(self) -> u32 {
        self.0 & 1
    }
}

/// A row of the line table.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LineRow {
    pub(crate) file: mir_core::File,
    pub(crate) line: u32,
    pub(crate) column: u32,
    pub(crate) is_statement: bool,
    pub(crate) ends_prologue: bool,
}

impl LineRow {
    fn new(SourceLine { file, line, column, .. }: SourceLine, is_statement: bool, ends_prologue: bool) -> Self {
        Self { file, line, column, is_statement, ends_prologue }
    }
}

/// Where one variable of a function, or of one call that is inlined there, can be found.
#[derive(Clone, Debug)]
pub(crate) struct VariableLocation {
    pub(crate) variable: DebugId,
    pub(crate) inlined_by: Option<InlinedCall>,
    /// The DWARF expression, if one serves for all of its scope. Its frame base is the canonical frame address.
    pub(crate) whole: Option<Vec<u8>>,
    /// Otherwise, the start, the end and the expression of each stretch of code in which it has a place.
    pub(crate) ranges: Vec<(Mark, Mark, Vec<u8>)>,
}

/// What debug information says of a function.
#[derive(Clone, Debug)]
pub(crate) struct Subprogram {
    pub(super) source_name: Option<String>,
    /// Its scope is the function's entry, if that has one.
    pub(super) position: SourceLine,
    /// Empty if the assembler writes the lines.
    pub(super) rows: Vec<(Mark, LineRow)>,
    /// The function's own comes first, and each comes after the one that it lies in.
    pub(super) scopes: Vec<Scope>,
    /// By the numbers of the marks; empty in assembly.
    pub(super) offsets: Vec<u32>,
}

impl Subprogram {
    /// The rows of a function of an object, each with its offset.
    pub(crate) fn lines(&self) -> impl Iterator<Item = (u32, SourceLine)> {
        self.rows.iter().filter_map(|&(mark, row)| {
            Some((self.offsets[mark.number()?], SourceLine::new(row.file, row.line, row.column)))
        })
    }

    /// The marks that need labels in assembly, by their numbers.
    pub(crate) fn marks_in_use(&self) -> FixedBitSet {
        let of_scopes = self.scopes.iter().flat_map(|scope| {
            let of_variables =
                scope.variables.iter().flat_map(|variable| &variable.ranges).map(|range| (range.0, range.1));
            let ranges = scope.ranges.iter().copied().chain(of_variables).flat_map(<[Mark; 2]>::from);
            ranges.chain(scope.labels.iter().map(|&(_, mark)| mark))
        });
        self.rows.iter().map(|&(mark, _)| mark).chain(of_scopes).filter_map(Mark::number).collect()
    }
}

/// The buffers for one function's lines and scopes.
#[derive(Debug, Default)]
pub(crate) struct Recorder {
    /// By the numbers of the marks.
    points: Vec<Point>,
    rows: Vec<(Mark, LineRow)>,
    /// Each place at which the scope or the inlined call changes.
    runs: Vec<(Mark, SourceLine)>,
    /// The last line that was looked at.
    line: Option<Line>,
    /// The position of the last row, and that of the last which had a line number.
    last: Option<(SourceLine, SourceLine)>,
    is_in_prologue: bool,
}

/// What a new position of the code asks for.
#[derive(Default)]
pub(crate) struct Change {
    pub(crate) row: Option<LineRow>,
    pub(crate) run: Option<SourceLine>,
}

impl Recorder {
    /// Starts on a function that is defined at `position`, and returns its first row.
    pub(crate) fn start(&mut self, position: SourceLine) -> LineRow {
        self.points.clear();
        self.points.push(Point::default());
        self.rows.clear();
        self.runs.clear();
        self.line = None;
        self.last = Some((position, position));
        self.is_in_prologue = true;
        LineRow::new(position, true, false)
    }

    /// The mark for `point`, which is not before the last, and whether it is new.
    #[inline]
    pub(crate) fn mark(&mut self, point: Point) -> (Mark, bool) {
        let is_new = self.points.last() != Some(&point);
        if is_new {
            self.points.push(point);
        }
        (Mark::new(self.points.len() - 1), is_new)
    }

    /// What changes if the next instruction has `line`. The first new row ends the prologue.
    #[inline]
    pub(crate) fn change(&mut self, function: &Function, line: Line) -> Change {
        let Some((previous, numbered)) = self.last.filter(|_| self.line.replace(line) != Some(line)) else {
            return Change::default();
        };
        let position = function.source_line(line);
        let scope_of = |position: &SourceLine| (position.scope, position.inlined_by);
        let is_in_scope = self.runs.last().is_some_and(|(_, last)| scope_of(last) == scope_of(&position));
        let run = (!is_in_scope).then_some(position);

        let line_of = |position: SourceLine| (position.file, position.line, position.inlined_by);
        let row = if position.line == 0 {
            // Such code counts as the line before it, unless that would put it on a line of another function.
            (position.inlined_by != previous.inlined_by).then(|| {
                self.last = Some((position, numbered));
                LineRow::new(position, false, false)
            })
        } else {
            (line_of(position) != line_of(previous) || position.column != previous.column).then(|| {
                self.last = Some((position, position));
                let ends_prologue = std::mem::take(&mut self.is_in_prologue);
                // A debugger stops at each new line, but not at each column.
                LineRow::new(position, ends_prologue || line_of(position) != line_of(numbered), ends_prologue)
            })
        };
        Change { row, run }
    }

    #[inline]
    pub(crate) fn add_row(&mut self, mark: Mark, row: LineRow) {
        self.rows.push((mark, row));
    }

    #[inline]
    pub(crate) fn add_run(&mut self, mark: Mark, position: SourceLine) {
        self.runs.push((mark, position));
    }

    /// What is kept of the function that is defined at `position`. `relaxer` gives the offsets, if they are known.
    pub(crate) fn finish(
        &self,
        module: &Module,
        function: &Function,
        position: SourceLine,
        variables: Vec<VariableLocation>,
        relaxer: Option<&Relaxer>,
    ) -> Subprogram {
        let offsets = relaxer.map(|relaxer| self.points.iter().map(|&point| relaxer.offset(point)).collect());
        Subprogram {
            source_name: function.attributes.source_name.clone().filter(|_| position.scope.is_none()),
            position,
            rows: self.rows.clone(),
            scopes: scopes::build(&module.debug, function, position.scope, &self.runs, variables),
            offsets: offsets.unwrap_or_default(),
        }
    }
}
