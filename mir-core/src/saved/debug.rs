//! Debug entries and source positions in the saved model.

use serde::{Deserialize, Serialize};

use super::load_module::symbol;
use super::{Hex, Word, Words, id, number, symbol_name};
use crate::{DebugDatum, DebugEntry, DebugId, Error, Module, saved};

/// A source position. In JSON it is a list of these numbers.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(into = "Vec<u32>", try_from = "Vec<u32>")]
pub(crate) struct Line {
    pub(crate) file: u32,
    pub(crate) line: u32,
    pub(crate) column: u32,
    pub(crate) scope: Option<u32>,
}

impl From<Line> for Vec<u32> {
    fn from(Line { file, line, column, scope }: Line) -> Self {
        [file, line, column].into_iter().chain(scope).collect()
    }
}

impl TryFrom<Vec<u32>> for Line {
    type Error = &'static str;

    fn try_from(numbers: Vec<u32>) -> Result<Self, Self::Error> {
        match *numbers {
            [file, line, column] => Ok(Self { file, line, column, scope: None }),
            [file, line, column, scope] => Ok(Self { file, line, column, scope: Some(scope) }),
            _ => Err("a source position is a file, a line, a column and perhaps a scope"),
        }
    }
}

pub(super) fn save_entries(module: &Module) -> Vec<saved::DebugEntry> {
    let datum = |datum: &DebugDatum| match datum {
        DebugDatum::Number(number) => saved::DebugDatum::Number(*number),
        DebugDatum::Text(text) => saved::DebugDatum::Text(text.to_string()),
        DebugDatum::Bytes(bytes) => saved::DebugDatum::Bytes(Hex(bytes.to_vec())),
        DebugDatum::Entry(id) => saved::DebugDatum::Entry(number(*id)),
        DebugDatum::List(ids) => saved::DebugDatum::List(ids.iter().copied().map(number).collect()),
        DebugDatum::Symbol(symbol) => saved::DebugDatum::Symbol(symbol_name(module, *symbol)),
    };
    let entry = |(id, entry): (DebugId, &DebugEntry)| saved::DebugEntry {
        flags: Words(entry.flags),
        fields: entry.fields().iter().map(|(field, held)| (Word(*field), datum(held))).collect(),
        ..saved::DebugEntry::new(number(id), Word(entry.tag))
    };
    module.debug.iter().map(entry).collect()
}

/// Defines `entries` in `module`. Their numbers ascend, and may have gaps up to `max_number`.
pub(super) fn load_entries(
    module: &mut Module,
    entries: Vec<saved::DebugEntry>,
    max_number: usize,
) -> Result<(), Error> {
    let mut batch = Vec::with_capacity(entries.len());
    let mut places = Vec::<(DebugId, usize)>::with_capacity(entries.len());
    for saved in entries {
        let own: DebugId = id(saved.number);
        if own.index() > max_number || places.last().is_some_and(|&(last, _)| last >= own) {
            let message = format!("the number of debug entry {own} is too large, or not above the one before");
            return Err(Error::input(message).at_offset(saved.place));
        }
        module.debug.reserve(own.index() + 1);
        let fields = saved.fields.into_iter().map(|(field, datum)| (field.0, load_datum(module, datum)));
        batch.push((own, DebugEntry::with_fields(saved.describes.0, saved.flags.0, fields.collect())));
        places.push((own, saved.place));
    }
    module.define_debug_entries(&mut batch).map_err(|fault| {
        let place = places.iter().find(|&&(own, _)| own == fault.id).map_or(0, |&(_, place)| place);
        Error::input(fault.to_string()).at_offset(place)
    })
}

fn load_datum(module: &mut Module, saved: saved::DebugDatum) -> DebugDatum {
    match saved {
        saved::DebugDatum::Number(number) => DebugDatum::Number(number),
        saved::DebugDatum::Text(text) => DebugDatum::Text(text.into()),
        saved::DebugDatum::Bytes(bytes) => DebugDatum::Bytes(bytes.0.into()),
        saved::DebugDatum::Entry(number) => DebugDatum::Entry(id(number)),
        saved::DebugDatum::List(numbers) => DebugDatum::List(numbers.into_iter().map(id).collect()),
        saved::DebugDatum::Symbol(name) => DebugDatum::Symbol(symbol(module, &name)),
    }
}
