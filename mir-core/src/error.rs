//! The one error type of readers and passes.

use crate::{Function, Line, Location, Module, SourceLine};

/// Whose fault an error is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input is malformed, unsupported or past a limit.
    Input,
    /// A verifier, checker or validator found a fault in the compiler's own work.
    Internal,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    message: String,
    offset: Option<u32>,
    /// The source line of the place, which means something only in the function that it belongs to.
    line: Option<Line>,
    source_position: Option<String>,
    is_panic: bool,
}

/// Why something was not compiled, and where in the input the cause stands. A warning has this type too.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", .0.message)]
pub struct Error(Box<Details>);

impl Error {
    /// A fault of the input.
    #[cold]
    pub fn input(message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind: ErrorKind::Input,
            message: message.into(),
            offset: None,
            line: None,
            source_position: None,
            is_panic: false,
        }))
    }

    /// A fault in the compiler's own work.
    #[cold]
    pub fn internal(message: impl Into<String>) -> Self {
        Self::input(message).with_kind(ErrorKind::Internal)
    }

    /// The fault that a caught panic reports.
    pub fn of_panic(payload: &(dyn std::any::Any + Send)) -> Self {
        let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        let mut error = Self::internal(format!("panicked: {}", message.unwrap_or("no message")));
        error.0.is_panic = true;
        error
    }

    /// Whether it comes from [`Self::of_panic`], and not from a check.
    pub fn is_panic(&self) -> bool {
        self.0.is_panic
    }

    /// The error with the blame laid elsewhere: a verifier's finding in a file just read is the input's fault.
    pub fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    /// The error at that byte of the input, unless it has a place already.
    pub fn at_offset(self, offset: usize) -> Self {
        self.at(Location::at_offset(offset))
    }

    /// The error at the input that an instruction came from, unless it has a place already.
    pub fn at(mut self, location: Location) -> Self {
        if self.0.offset.is_none() {
            self.0.offset = location.input_offset();
            self.0.line = self.0.line.or(location.line);
        }
        self
    }

    /// The error at that line of the source program, unless it has one already.
    pub fn on_line(mut self, line: Option<Line>) -> Self {
        self.0.line = self.0.line.or(line);
        self
    }

    /// The error with its [position in the source](Self::source_position), if it is at a location in `function` that
    /// has one.
    pub fn with_source_position(mut self, function: &Function, module: &Module) -> Self {
        let position = self.0.line.take().map(|line| function.source_line(line));
        self.at_position(position, module)
    }

    pub(crate) fn at_position(mut self, position: Option<SourceLine>, module: &Module) -> Self {
        if let Some(position) = position.filter(|position| position.line != 0)
            && let Some(file) = module.files.get(position.file)
        {
            self.0.source_position = Some(match position.column {
                0 => format!("{}:{}", file.name, position.line),
                column => format!("{}:{}:{column}", file.name, position.line),
            });
        }
        self
    }

    /// The error with `details` on the lines after its message.
    pub fn with_details(mut self, details: &str) -> Self {
        self.0.message = format!("{}\n{details}", self.0.message);
        self
    }

    /// The error with `context` and a colon before its message.
    pub fn within(mut self, context: impl std::fmt::Display) -> Self {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }

    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// `FILE:LINE:COLUMN` of the cause in the source program, if the input has debug information.
    pub fn source_position(&self) -> Option<&str> {
        self.0.source_position.as_deref()
    }

    /// The byte of the input at which the cause stands.
    pub fn offset(&self) -> Option<usize> {
        self.0.offset.map(|offset| offset as usize)
    }
}
