//! Why a loop is not pipelined. Most loops are not, and that is nobody's fault, so it is kept apart from errors.

use std::borrow::Cow;

use mir_core::Error;

/// The reason why a valid loop is left as it is, such as "it makes a call".
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{reason}")]
pub struct Declined {
    reason: Cow<'static, str>,
}

impl Declined {
    pub(crate) fn because(reason: impl Into<Cow<'static, str>>) -> Self {
        Self { reason: reason.into() }
    }

    /// The reason, as a clause about the loop.
    pub fn reason(&self) -> &str {
        &self.reason
    }
}

/// The failure of a step that can both decline a loop and find a fault.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NotPipelined {
    /// Nothing is wrong, but the loop stays as it is.
    #[error(transparent)]
    Declined(#[from] Declined),
    /// The given schedule is wrong (kind `Input`), or the expansion is (kind `Internal`).
    #[error(transparent)]
    Error(#[from] Error),
}

/// For a caller that requires its loop to be pipelined, a loop that cannot be is bad input.
impl From<Declined> for Error {
    fn from(declined: Declined) -> Self {
        Self::input(declined.reason)
    }
}

impl From<NotPipelined> for Error {
    fn from(failure: NotPipelined) -> Self {
        match failure {
            NotPipelined::Declined(declined) => declined.into(),
            NotPipelined::Error(error) => error,
        }
    }
}
