//! Positions in the source program, and the inlined calls that they lie in.

use super::Function;
use crate::{DebugId, File, IdMap, InlinedCall, Line, Moment, Symbol};

/// A position in the source program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct SourceLine {
    /// The file.
    pub file: File,
    /// The line, from 1; 0 if there is none.
    pub line: u32,
    /// The column, from 1; 0 if there is none.
    pub column: u32,
    /// The call that brought the code here, if it was inlined.
    pub inlined_by: Option<InlinedCall>,
    /// The function or the lexical block of the source that it lies in.
    pub scope: Option<DebugId>,
    /// What the [source variables](crate::Variables) hold there. Without one, it is as for the instructions around it.
    pub moment: Option<Moment>,
}

impl SourceLine {
    /// That line and column of `file`.
    #[inline]
    pub const fn new(file: File, line: u32, column: u32) -> Self {
        Self { file, line, column, inlined_by: None, scope: None, moment: None }
    }

    /// The same position, in that function or lexical block.
    #[inline]
    #[must_use]
    pub const fn in_scope(self, scope: DebugId) -> Self {
        Self { scope: Some(scope), ..self }
    }
}

/// A call that was inlined. Its line may be inlined code in turn, which gives the chain of calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InlinedCallInfo {
    /// The function whose body took its place, if the module has a symbol for it. A debugger goes by the scopes of the
    /// inlined lines.
    pub callee: Option<Symbol>,
    /// Where it stood.
    pub line: Option<Line>,
}

impl InlinedCallInfo {
    /// The call of `callee` on that line.
    pub const fn new(callee: Symbol, line: Option<Line>) -> Self {
        Self { callee: Some(callee), line }
    }

    /// The call on that line of a function that has no symbol.
    pub const fn without_symbol(line: Option<Line>) -> Self {
        Self { callee: None, line }
    }
}

impl Function {
    /// Stores a source position.
    #[inline]
    pub fn add_source_line(&mut self, line: SourceLine) -> Line {
        self.tables.lines.push(line)
    }

    /// A source position.
    #[inline]
    pub fn source_line(&self, id: Line) -> SourceLine {
        self.tables.lines[id]
    }

    pub(crate) fn source_lines_mut(&mut self) -> &mut IdMap<Line, SourceLine> {
        &mut self.tables.lines
    }

    /// Notes a call that is inlined. The line of the call was stored before.
    pub fn add_inlined_call(&mut self, call: InlinedCallInfo) -> InlinedCall {
        self.tables.inlined_calls.push(call)
    }

    /// The calls that source positions name as inlined.
    pub fn inlined_calls(&self) -> &IdMap<InlinedCall, InlinedCallInfo> {
        &self.tables.inlined_calls
    }
}
