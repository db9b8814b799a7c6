//! The one error type of readers and passes.

use crate::Location;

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
    is_panic: bool,
}

/// Why something was not compiled, and where in the input the cause stands.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", .0.message)]
pub struct Error(Box<Details>);

impl Error {
    /// A fault of the input.
    #[cold]
    pub fn input(message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind: ErrorKind::Input, message: message.into(), offset: None, is_panic: false }))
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
        self.0.offset = self.0.offset.or(location.input_offset());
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

    /// The byte of the input at which the cause stands.
    pub fn offset(&self) -> Option<usize> {
        self.0.offset.map(|offset| offset as usize)
    }
}
