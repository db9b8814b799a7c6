//! The exit status.

use std::fmt::Display;

use mir_core::{Error, ErrorKind};

use crate::diagnostics;

/// How the command ends. A batch ends with the greatest status of its files; clap exits with 2 by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Status {
    Done = 0,
    /// Bad input, or a failed output.
    Refused = 1,
    /// A fault that mirc found in its own work.
    Fault = 3,
}

impl Status {
    pub(crate) fn after(error: &Error) -> Self {
        if error.kind() == ErrorKind::Input { Self::Refused } else { Self::Fault }
    }
}

/// Why a command that runs other programs ends early.
#[derive(Debug)]
pub(crate) struct Failure {
    /// There is none if another program has given the reason.
    message: Option<String>,
    pub(crate) code: u8,
}

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

impl Failure {
    pub(crate) fn new(message: impl Display) -> Self {
        Self { message: Some(message.to_string()), code: Status::Refused as u8 }
    }

    pub(crate) fn misuse(message: impl Display) -> Self {
        Self { code: 2, ..Self::new(message) }
    }

    /// A fault that mirc found in its own work on `subject`.
    pub(crate) fn fault(subject: &str, error: &Error) -> Self {
        let message = format!("{subject}: {error}\nmirc: note: this is a fault in mirc, not in the input");
        Self { code: Status::Fault as u8, ..Self::new(message) }
    }

    /// A failure whose reason has been printed.
    pub(crate) fn reported(code: u8) -> Self {
        Self { message: None, code }
    }

    /// Prints the reason as a compiler driver does, and returns the exit status.
    pub(crate) fn report(self) -> u8 {
        if let Some(message) = self.message {
            diagnostics::print(&format!("mirc: error: {message}\n"));
        }
        self.code
    }
}
