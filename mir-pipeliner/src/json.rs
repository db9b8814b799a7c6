//! What the JSON forms of models, graphs and reports share.

use std::collections::BTreeMap;

use mir_core::Error;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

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

/// Where a value stands in a JSON file, for an error that is found after parsing. Each step parses the value again.
/// A step to something that the file leaves out stays where it is.
#[derive(Clone, Copy, Default)]
pub(crate) struct Place<'a> {
    /// Empty for what was not read from a file.
    file: &'a str,
    /// A slice of `file`.
    value: &'a str,
}

impl<'a> Place<'a> {
    /// The outermost value of `file`.
    pub(crate) fn of_file(file: &'a str) -> Self {
        Self { file, value: file.trim_start_matches('\u{feff}').trim_start() }
    }

    /// The value that this object has for `key`.
    pub(crate) fn field(self, key: &str) -> Self {
        let fields: BTreeMap<String, &RawValue> = serde_json::from_str(self.value).unwrap_or_default();
        fields.get(key).map_or(self, |value| Self { value: value.get(), ..self })
    }

    /// The items of the list that this object has for `key`, and then its own place without end.
    pub(crate) fn items_of(self, key: &str) -> impl Iterator<Item = Self> + use<'a> {
        let items: Vec<&RawValue> = serde_json::from_str(self.field(key).value).unwrap_or_default();
        items.into_iter().map(move |item| Self { value: item.get(), ..self }).chain(std::iter::repeat(self))
    }

    /// The byte of the file at which the value starts.
    pub(crate) fn offset(self) -> Option<usize> {
        (!self.file.is_empty()).then(|| self.value.as_ptr().addr() - self.file.as_ptr().addr())
    }

    /// `error` at this place, unless it has one already.
    pub(crate) fn mark(self, error: Error) -> Error {
        match self.offset() {
            Some(offset) => error.at_offset(offset),
            None => error,
        }
    }
}
