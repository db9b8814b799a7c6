//! What the JSON forms of models, graphs and reports share: the version, and errors that point at their cause.
//!
//! serde gives the place of a syntax error. A file can also be well-formed and wrong, as when it names a unit that does
//! not exist. Such an error collects the keys that lead to its cause, and the text is searched for them afterwards.

use mir_core::Error;
use serde::de::{DeserializeOwned, IgnoredAny};

/// The version of the JSON forms.
pub(crate) const VERSION: u32 = 1;

pub(crate) fn check_version(version: u32) -> Result<(), Error> {
    let error = || Error::input(format!("the format version is {version}; this release reads version {VERSION}"));
    (version == VERSION).then_some(()).ok_or_else(error)
}

/// An error in one field of a description.
pub(crate) struct FieldError {
    pub(crate) error: Error,
    /// The keys and array indexes that lead to the field, the innermost first.
    path: Vec<String>,
}

impl From<Error> for FieldError {
    fn from(error: Error) -> Self {
        Self { error, path: Vec::new() }
    }
}

impl FieldError {
    /// The error with `context` before its message.
    pub(crate) fn within(self, context: String) -> Self {
        Self { error: self.error.within(context), ..self }
    }
}

/// Says where the error of a result lies.
pub(crate) trait InField<T> {
    /// The cause is in the member `key` of an object, or the element `key` of an array.
    fn in_field(self, key: impl ToString) -> Result<T, FieldError>;
}

impl<T, E: Into<FieldError>> InField<T> for Result<T, E> {
    fn in_field(self, key: impl ToString) -> Result<T, FieldError> {
        self.map_err(|error| {
            let mut error = error.into();
            error.path.push(key.to_string());
            error
        })
    }
}

/// Reads a `Form` from JSON that may start with a byte order mark, and lets `build` check it.
pub(crate) fn read_json<Form: DeserializeOwned, T>(
    text: &str,
    build: impl FnOnce(Form) -> Result<T, FieldError>,
) -> Result<T, Error> {
    let body = text.trim_start_matches('\u{feff}');
    let form = serde_json::from_str(body).map_err(|error| {
        let lines: usize = body.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        let message = error.to_string();
        let message = message.rsplit_once(" at line ").map_or(&*message, |(cause, _place)| cause);
        Error::input(message).at_offset(text.len() - body.len() + lines + error.column().saturating_sub(1))
    })?;
    build(form).map_err(|FieldError { error, path }| {
        // A field that was left out, or given in a short form, is blamed on what encloses it.
        let mut rest = body.trim_start();
        for key in path.iter().rev() {
            let Some(inner) = member(rest, key) else { break };
            rest = inner;
        }
        error.at_offset(text.len() - rest.len())
    })
}

/// The text from the value of `key` on, if `text` starts with an object or an array that has it.
fn member<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let is_object = text.starts_with('{');
    let mut rest = text.strip_prefix(['{', '['])?;
    let mut index = 0;
    loop {
        let name = if is_object { take_value::<String>(&mut rest)? } else { index.to_string() };
        if is_object {
            rest = rest.strip_prefix(':')?;
        }
        if name == key {
            return Some(rest.trim_start());
        }
        take_value::<IgnoredAny>(&mut rest)?;
        rest = rest.strip_prefix(',')?;
        index += 1;
    }
}

/// Takes one value, and the white space behind it, off the start of `text`.
fn take_value<T: DeserializeOwned>(text: &mut &str) -> Option<T> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    let value = values.next()?.ok()?;
    *text = text[values.byte_offset()..].trim_start();
    Some(value)
}
