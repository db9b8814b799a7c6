//! What the JSON forms of models, graphs and reports share.

use mir_core::Error;
use serde::de::DeserializeOwned;

/// The version of the JSON forms.
pub(crate) const VERSION: u32 = 1;

pub(crate) fn check_version(version: u32) -> Result<(), Error> {
    let error = || Error::input(format!("the format version is {version}; this release reads version {VERSION}"));
    (version == VERSION).then_some(()).ok_or_else(error)
}

/// Reads JSON that may start with a byte order mark; an error has the offset of its cause.
pub(crate) fn parse_json<T: DeserializeOwned>(text: &str) -> Result<T, Error> {
    let body = text.trim_start_matches('\u{feff}');
    serde_json::from_str(body).map_err(|error| {
        let lines: usize = body.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        let message = error.to_string();
        let message = message.rsplit_once(" at line ").map_or(&*message, |parts| parts.0);
        Error::input(message).at_offset(text.len() - body.len() + lines + error.column().saturating_sub(1))
    })
}
