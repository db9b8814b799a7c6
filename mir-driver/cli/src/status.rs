//! The exit status.

use mir_core::{Error, ErrorKind};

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
